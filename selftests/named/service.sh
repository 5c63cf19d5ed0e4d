#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The service's script and bash completion. "make test-install" has them installed.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/ages.sh
. "$top/selftests/ages.sh"

filters() {
	CONFIGURATION_DIRECTORY=etc STATE_DIRECTORY=lib RUNTIME_DIRECTORY=run \
		"$top/tools/package/filters" "$1"
}

test_declared_filters_come_back() {
	mkdir etc lib
	printf '\xef\xbb\xbf# A list\r\n--key ip  # one a line\r\n-n 1k' >etc/list.conf
	echo '-n 1k' >etc/hurt.conf
	echo '-n 1k --window 1h' >etc/window.conf
	filters start
	bloomctl add list 192.0.2.1
	filters start
	filters save
	same 'hurt.bloom list.bloom window.bloom' "$(cd lib; echo *)"

	printf '%s\n' list hurt window | xargs -n 1 bloomctl destroy
	echo rubbish >lib/hurt.bloom
	echo '-n none' >etc/bad.conf
	says 'cannot start the filter of etc/bad.conf' 1 filters start >log
	same 192.0.2.1 "$(bloomctl test list 192.0.2.1)"
	same '0 rubbish' "$(field hurt set_bits) $(cat lib/hurt.bloom.damaged-*)"
	[[ $(<log) == 'hurt starts empty'* ]]
	same 3600000000000 "$(field window window_ns)"
}

test_after_a_failed_start_the_other_filters_are_saved() {
	mkdir etc lib
	echo '-n 1k' >etc/list.conf
	ln -s nowhere etc/broken.conf
	says 'cannot read etc/broken.conf' 1 filters start
	bloomctl add list key
	filters save-if-failed
	same key "$(bloomctl test lib/list.bloom key)"

	# After a good start, bloom.service does the saving itself.
	rm etc/broken.conf lib/list.bloom
	filters start
	filters save-if-failed
	same '' "$(ls lib)"
}

# Leaves a snapshot of "list" that holds "old", and no filter.
last_boot() {
	mkdir etc lib
	echo '-n 1k' >etc/list.conf
	bloomctl create list -n 1M
	bloomctl add list old
	bloomctl save list good
	bloomctl destroy list
	cp good lib/list.bloom
}

# With a filter "list" that did not come from the snapshot.
expect_the_snapshot_to_outlast_it() {
	[[ $(filters save) == 'list is not saved'* ]]
	cmp good lib/list.bloom
	bloomctl add list new
	[[ $(filters save) == 'list did not come from lib/list.bloom, which is kept as lib/list.bloom.kept-'* ]]
	same '' "$(filters save)"
	cmp good lib/list.bloom.kept-*
	bloomctl save list - | cmp - lib/list.bloom
}

test_a_filter_that_was_there_first() {
	last_boot
	bloomctl create list -n 1k
	[[ $(exits 1 filters start) == 'list exists already'* ]]
	expect_the_snapshot_to_outlast_it
}

test_a_snapshot_that_is_damaged_in_its_first_bytes_is_saved_over() {
	last_boot
	echo rubbish | tee good >lib/list.bloom
	bloomctl create list -n 1k
	expect_the_snapshot_to_outlast_it
}

test_a_filter_that_was_made_anew_and_an_edited_declaration() {
	last_boot
	[[ $(filters start) == 'list keeps its keys and its definition, and differs from etc/list.conf in capacity'* ]]
	bloomctl destroy list
	bloomctl create list -n 1k
	expect_the_snapshot_to_outlast_it
}

test_a_directory_that_was_mounted_late() {
	last_boot
	mv lib disk
	mkdir lib
	filters start
	mount --bind disk lib
	expect_the_snapshot_to_outlast_it
}

test_lack_of_memory_is_not_damage() {
	local parameters=/sys/module/bloom/parameters

	last_boot
	# shellcheck disable=SC2064
	trap "echo $(<$parameters/max_bytes) >$parameters/max_bytes" EXIT
	echo $(($(<$parameters/used_bytes) + 1000000)) >$parameters/max_bytes
	says 'memory cap' 1 filters start
	# Starting again does not hide that the keys are missing.
	says 'cannot start' 1 filters start
	same lib/list.bloom "$(echo lib/*)"
	expect_the_snapshot_to_outlast_it
}

test_nothing_is_overwritten_that_could_not_be_kept() {
	last_boot
	truncate -s -1 good lib/list.bloom
	mount --bind -o ro lib lib
	says 'truncated*Read-only' 1 filters start
	umount lib
	bloomctl add list new
	mkdir bin
	ln -s /bin/false bin/ln
	PATH=$PWD/bin:$PATH says 'cannot save' 1 filters save
	cmp good lib/list.bloom
}

test_keeping_a_snapshot_takes_no_space() {
	last_boot
	mount -t tmpfs -o size=$(($(stat -c %s good) + 200000)) tmpfs lib
	cp good lib/list.bloom
	echo '-n 1k' >etc/other.conf
	bloomctl create list -n 1k
	bloomctl add list new
	filters start
	filters save
	cmp good lib/list.bloom.kept-*
	bloomctl save list - | cmp - lib/list.bloom
	bloomctl save other - | cmp - lib/other.bloom
}

test_a_snapshot_behind_a_link_is_kept_on_its_own_disk() {
	last_boot
	mkdir disk
	mount -t tmpfs tmpfs disk
	mv lib/list.bloom disk
	ln -s ../disk/list.bloom lib
	bloomctl create list -n 1k
	bloomctl add list new
	filters save
	cmp good disk/list.bloom.kept-*
	bloomctl save list - | cmp - disk/list.bloom
}

test_an_empty_declaration_gives_the_defaults() {
	mkdir etc lib
	: >etc/plain.conf
	filters start
	same 'growing nh 1e-09' "$(field plain kind) $(field plain hash) $(field plain fp_rate)"
}

test_it_skips_missing_filters_and_clears_killed_saves() {
	mkdir etc lib
	echo '-n 1k --win 1h' >etc/short.conf
	[[ $(filters save) == 'short is not saved: there is no such filter'* ]]
	touch lib/.bloomctl.abc123
	filters start
	filters save
	same short.bloom "$(ls -A lib)"
}

# reboot_for HOURS: with the filter "bans".
reboot_for() {
	filters save
	bloomctl destroy bans
	rm -r run
	pass_hours lib/bans.bloom "$1"
	filters start
}

test_a_window_keeps_its_keys_across_a_reboot() {
	mkdir etc lib
	echo '-n 1k --window 8h' >etc/bans.conf
	filters start
	bloomctl add bans old
	same '' "$(reboot_for 5)"
	bloomctl add bans young
	echo '-n 1k --window 1h' >etc/bans.conf
	[[ $(reboot_for 5) == *'differs from etc/bans.conf in window_ns'* ]]
	same young "$(held bans old young)"
	# Once it has no key to lose, it follows the declaration.
	reboot_for 5
	filters save
	same '3600000000000 bans.bloom' "$(field bans window_ns) $(ls lib)"
}

test_a_declared_window_does_not_load_keys_that_never_expire() {
	last_boot
	echo '-n 1k --window 1h' >etc/list.conf
	[[ $(filters start) == 'list starts empty'*'declares a window'* ]]
	bloomctl add list new
	filters save
	same 3600000000000 "$(field list window_ns)"
	cmp good lib/list.bloom.kept-*
}

restart() {
	filters save
	filters start
}

test_an_edited_window_of_packets_is_applied_under_its_rule() {
	mkdir etc lib
	ip link set lo up
	echo '--key packet -n 1k --window 1h' >etc/pkts.conf
	filters start
	iptables-legacy -A INPUT -p udp -m bloom --add pkts -j DROP
	echo >/dev/udp/127.0.0.1/9
	same '' "$(restart)"
	same 1 "$(field pkts estimated_keys)"

	echo '--key packet -n 2k --window 2h' >etc/pkts.conf
	same 'pkts starts empty: etc/pkts.conf has changed in window_ns, capacity' "$(restart)"
	same '2000 7200000000000 1' "$(field pkts capacity) $(field pkts window_ns) $(field pkts users)"
	same '' "$(restart)"

	echo '--key packet -n 2k --window soon' >etc/pkts.conf
	says '--window*cannot start' 1 restart
	echo '--key packet -n 2k --window 2h --vlan' >etc/pkts.conf
	says 'differs in --vlan*detach*cannot start' 1 restart

	# At boot no rule is in the way, and the snapshot's packets do not count.
	echo >/dev/udp/127.0.0.1/9
	filters save
	iptables-legacy -F
	bloomctl destroy pkts
	rm -r run
	filters start
	filters save
	same 'true pkts.bloom' "$(field pkts vlan) $(ls lib)"
}

test_an_edited_list_keeps_its_keys_and_says_what_to_run() {
	local said

	mkdir etc lib
	echo '--key net' >etc/bad.conf
	filters start
	bloomctl replace bad - <<<192.0.2.0/24
	same '' "$(restart)"
	echo '--key net -p 1e-6' >etc/bad.conf
	said=$(restart)
	[[ $said == *'differs from etc/bad.conf in fp_rate'* ]]
	bloomctl test bad 192.0.2.1

	echo 198.51.100.0/24 >FILE
	sed -n 's/.*load a list, run: //p' <<<"$said" | bash -e
	same '1e-06 198.51.100.1' "$(field bad fp_rate) $(bloomctl test bad 198.51.100.1)"
	same '' "$(restart)"
	sed -n 's/.*forget the keys, run: //p' <<<"$said" | bash -e
	same 0 "$(field bad set_bits)"
}

# offers_of FUNCTION WORD...: what completion makes of the last.
offers_of() {
	COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) COMPREPLY=()
	"$1" "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

offers() {
	offers_of _bloom bloomctl "$@"
}

test_completion() {
	# shellcheck source=tools/package/completion.bash
	. "$top/tools/package/completion.bash"
	bloomctl create first -n 1
	same 'create clear check' "$(offers c)"
	same first "$(offers info '')"
	same --window "$(offers create x --w)"
	same 'packet payload' "$(offers create x --key p)"
	same 'bits growing slots' "$(offers create x --kind '')"
	same 'jhash nh siphash' "$(offers create x --hash '')"
	same '' "$(offers save first '')$(offers uniq -i '')$(offers replace first '')"
	same 'first first' "$(offers replace '') $(offers lend --add '')"
	same '' "$(offers check '')"
	same first "$(offers stats first '')"
	same 'reload-modules first first' "$(offers rel) $(offers test --why '') $(offers create --replace '')"
	same 'dedup study' "$(offers_of _bloom bloom-pcap '')"
	same '--windows --window' "$(offers_of _bloom bloom-pcap study --wi)"
	same 'attach detach status' "$(offers_of _bloom bloom-xdp '')"
}

run_tests "$@"
