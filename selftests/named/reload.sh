#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl reload-modules. It unloads the modules, so no other test may run beside it.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/named/reloading.sh
. "$(dirname "$0")/reloading.sh"

version=$(sed -n 's/^PACKAGE_VERSION=//p' "$top/dkms.conf")

# The last test's namespace ends in the background.
is_unused() {
	[[ $(</sys/module/bloom/parameters/used_bytes) == 0 ]]
}

set_up_a_rule() {
	eventually is_unused
	prepare_host
	bloomctl create bad --key ip
	bloomctl add bad 127.0.1.1
	iptables-legacy -A INPUT -m bloom --test bad --src -j DROP
}

# gives_up PATTERN
gives_up() {
	local load

	load=$(this_load)
	refused "$1" bloomctl reload-modules
	same "$load" "$(this_load)"
	blocked 127.0.1.1
	same '1 ' "$(iptables-legacy -S | grep -c bloom) $(ls /var/lib/bloom)"
}

test_it_keeps_everything() {
	local before load

	eventually is_unused
	prepare_host
	# shellcheck disable=SC2064
	trap "echo $(</sys/module/bloom/parameters/max_windows) >/sys/module/bloom/parameters/max_windows" EXIT
	set_up_everything
	before=$(everything) load=$(this_load)
	same "The modules are now version $version." "$(bloomctl reload-modules)"
	[[ $(this_load) != "$load" ]]
	same "$before" "$(everything)"
	expect_everything_to_work
	bloom-firewall restore /dev/null
	bloom-xdp detach span0 span1 wan0
}

test_it_refuses_what_it_cannot_keep() {
	set_up_a_rule
	refused 'takes root' setpriv --bounding-set -sys_module bloomctl reload-modules
	refused 'has a filter open' bloomctl lend bad -- bloomctl reload-modules

	touch other
	unshare --net=other bloomctl create theirs
	gives_up 'another network namespace has filters'
	nsenter --net=other bloomctl destroy theirs

	# With its pins hidden, this is a stranger's program. That shows only once the rules are off.
	bloom-firewall attach bad --dst --dev lo
	mount -t bpf bpf /sys/fs/bpf
	gives_up 'a BPF program'
	umount /sys/fs/bpf
	bloom-firewall detach bad

	mount --bind /dev/null /run/modprobe.d/bloom.conf
	gives_up 'is not installed for this kernel'
}

test_ports_that_are_down_or_gone() {
	set_up_a_rule
	bloomctl create pkts --key packet -n 1k --window 1h
	add_port span0
	add_port ids0
	bloom-xdp attach pkts span0 --to ids0 --generic
	ip link set ids0 down
	gives_up "'ids0', which is down or gone"
	# libxdp's files now keep bloom_bpf loaded, and no port is left to detach.
	ip link delete span0
	bloomctl reload-modules
}

# JSON shows the first two names alike.
test_names_that_are_not_utf8() {
	local before

	set_up_a_rule
	bloomctl create pkts --key packet -n 1k --window 1h
	add_port $'a\xff'
	add_port 'a\xff'
	add_port $'b\xff'
	bloom-xdp attach pkts $'a\xff' --to $'b\xff' --generic
	before=$(bloom-xdp status | head -n 1)
	bloomctl reload-modules
	same "$before" "$(bloom-xdp status | head -n 1)"
	bloom-xdp detach $'a\xff'
}

# The filter is large, so that keys come while it is being saved.
test_every_key_that_was_added_meanwhile_is_kept() {
	local key

	set_up_a_rule
	bloomctl create busy --kind bits -n 10M
	for ((key = 0; ; key++)); do
		[[ ! -e stop ]] || break
		! bloomctl add busy $key 2>/dev/null || echo $key
	done >added &
	eventually test -s added
	bloomctl reload-modules
	touch stop
	wait
	same "$(wc -l <added)" "$(bloomctl test -c busy -i added)"
}

test_a_full_disk_loses_nothing() {
	set_up_a_rule
	bloomctl create large -n 1M
	bloomctl add large key
	mount -o remount,size=2M /var/lib
	gives_up 'No space left'
	bloomctl test large key
}

test_a_second_run_finishes_after_the_new_module_did_not_load() {
	set_up_a_rule
	echo 'install bloom /bin/false' >broken.conf
	grep -v '^install bloom ' /run/modprobe.d/bloom.conf >>broken.conf
	mount --bind broken.conf /run/modprobe.d/bloom.conf
	refused "kept in /var/lib/bloom/reload-*run 'bloomctl reload-modules' again" bloomctl reload-modules
	[[ ! -e /sys/module/bloom ]]
	umount /run/modprobe.d/bloom.conf
	bloomctl reload-modules
	blocked 127.0.1.1
	same '' "$(ls /var/lib/bloom)"
}

run_tests "$@"
