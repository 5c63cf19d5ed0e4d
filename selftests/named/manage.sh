#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: making, describing, lending and removing the kernel's filters.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_a_filter_from_start_to_end() {
	same '[]' "$(bloomctl list --json | jq -c .)"
	bloomctl create f --kind bits -n 100k -p 0.1% --seed 1
	bloomctl create g -n 1e3 --key ip --layout classic --hash siphash --window 5m --refresh
	bloomctl add f a b c
	same '["f",100000,0.001,8,3,"blocked",true]' "$(bloomctl info f --json | jq -c '[.name,
		.capacity, .fp_rate, .hashes, .estimated_keys, .layout,
		.bits == .bytes * 8 and .estimated_fp_rate < 1e-9]')"
	same '["g","ip","classic","siphash",300000000000,true]' "$(bloomctl list --json |
		jq -c '.[1] | [.name, .key, .layout, .hash, .window_ns, .refresh]')"
	[[ $(bloomctl list) == NAME*$'\nf '*$'\ng '*5m ]]
	[[ $(bloomctl info g) == *rotations*overloads*lag_ns* ]]
	bloomctl clear f
	exits 1 bloomctl test f a
	bloomctl destroy f
	refused "no filter named 'f'" bloomctl info f
}

test_like_copies_a_definition() {
	bloomctl create f --hash siphash --kind slots -n 1k -p 1e-6 --window 30d --refresh
	bloomctl create g --like f
	same 'slots siphash 1e-06' "$(field g kind) $(field g hash) $(field g fp_rate)"
}

test_a_few_keys_show_in_a_large_filter() {
	local kind

	for kind in bits growing slots; do
		bloomctl create $kind --kind $kind -n 10M --seed 1
		seq 16 | bloomctl uniq $kind >/dev/null
	done
	same '[16,16,16]' "$(bloomctl list --json | jq -c 'map(.estimated_keys)')"
	same '[16,16,16]' "$(bloomctl stats --json | jq -c 'map(.estimated_keys)')"
	same '[16,16]' "$(bloomctl stats --zero --json bits | jq -c '.[0] | [.estimated_keys, .new]')"
}

# The name, then NEW, SEEN, EVICTIONS and STATE, of each row.
stats_rows() {
	awk '$1 != "NAME" { print $1, $3, $4, $10, $11 }' | paste -sd,
}

test_stats() {
	local line

	same '[]' "$(bloomctl stats --json | jq -c .)$(bloomctl stats)"
	bloomctl create f --kind bits -n 1k -p 1e-9
	bloomctl create g --kind slots -n 1 --window 1h
	printf 'a\nb\na\n' | bloomctl uniq f
	seq 100 | exits 2 bloomctl uniq g 2>&1
	same 'f 2 1 0 ok,g 100 0 52 full' "$(bloomctl stats | stats_rows)"
	bloomctl stats --prometheus >metrics
	same 3 "$(grep -cFx -e 'bloom_seen_total{filter="f"} 1' -e 'bloom_full{filter="g"} 1' \
		-e '# TYPE bloom_evictions_total counter' metrics)"

	refused 'no filter named' bloomctl stats --zero g none
	same 'g 100 0 52 full' "$(bloomctl stats --zero g | stats_rows)"
	same 'g 0 0 0 full,f 2 1 0 ok' "$(bloomctl stats g f | stats_rows)"

	coproc STATS { exec bloomctl stats f --interval 100ms; }
	read -r line <&"${STATS[0]}"
	read -r line <&"${STATS[0]}"
	same 'f 2 1 0 ok' "$(stats_rows <<<"$line")"
	read -r line <&"${STATS[0]}"
	same 'f 0 0 0 ok' "$(stats_rows <<<"$line")"
	bloomctl uniq f <<<c
	grep -m 1 -E '^f +3 +1 +0 ' <&"${STATS[0]}"
}

has_seen_one() {
	grep -qsFx 'bloom_seen_total{filter="f"} 1' metrics/bloom.prom
}

# promtool is slow to start under emulation, so each run covers several cases.
test_promtool_accepts_the_metrics() {
	bloomctl create f
	bloomctl create a-b.c_9 --kind slots -n 1 --window 1h
	bloomctl create full --kind bits -n 1
	seq 1000 | bloomctl add full 2>&1
	bloomctl stats --prometheus f full a-b.c_9 f >printed
	same 3 "$(grep -c '^bloom_full' printed)"
	promtool check metrics <printed

	refused 'only one reading*--output' bloomctl stats --prometheus --interval 1s
	mkdir metrics
	umask 022
	bloomctl stats --prometheus --interval 100ms --output metrics/bloom.prom &
	eventually test -e metrics/bloom.prom
	bloomctl uniq f <<<$'a\na'
	eventually has_seen_one
	kill $!
	exits 143 wait $!
	same '644 metrics/bloom.prom' "$(stat -c '%a %n' metrics/*)"
	promtool check metrics <metrics/bloom.prom

	refused 'cannot write' bloomctl stats --prometheus --zero --output none/bloom.prom
	refused 'not a regular file' bloomctl stats --prometheus --output metrics
	refused 'no filter named' bloomctl stats none --prometheus --output metrics/bloom.prom
	has_seen_one
	same '1 bloom.prom' "$(field f seen) $(ls metrics)"
}

test_a_saturated_filter_says_that_it_is_full() {
	bloomctl create f --kind bits -n 100
	seq 100 | bloomctl add f
	same false "$(field f full)"
	seq 50000 | bloomctl add f 2>&1
	same true "$(field f full)"
	[[ $(bloomctl info f) == *'is full, and takes 100% of new keys'* && $(bloomctl list) == *' full' ]]
}

test_keys_for_real_feeds() {
	bloomctl create f --kind bits -n 1 --key packet --inner --across-nat --vlan
	bloomctl create g --kind bits -n 1 --key packet --inner --vlan
	bloomctl save f - | bloomctl load copy -
	same '["packet",true,true,true]' "$(bloomctl info copy --json | jq -c '[.key, .inner, .across_nat, .vlan]')"
	refused 'differ in --across-nat;' bloomctl swap f g
	refused '--inner needs' bloomctl create h -n 1 --key ip --inner
	refused '--vlan needs' bloomctl create h -n 1 --key flow --vlan
}

test_errors_name_a_remedy() {
	local cap=/sys/module/bloom/parameters/max_bytes

	bloomctl create f --kind bits -n 1
	refused 'is taken*destroy it' bloomctl create f -n 1
	refused "bad name 'a?x1b?31m'" bloomctl create $'a\e[31m' -n 1
	refused 'bad name' bloomctl create '' -n 1
	refused "memory cap*$cap" bloomctl create g --kind bits -n 2G -p 0.001
	refused 'no permission*CAP_NET_ADMIN' setpriv --bounding-set -net_admin bloomctl list
	chmod 755 .
	cp "$top/build/bloomctl" .
	refused 'no permission to open /dev/bloom' setpriv --reuid 65534 ./bloomctl list
	mount -t tmpfs tmpfs /dev
	refused 'module is loaded*container' bloomctl list
	mount -t tmpfs tmpfs /sys/module
	refused 'not loaded*modprobe bloom' bloomctl list
}

# "says" holds descriptor 3 open.
lend() {
	bloomctl lend "$@" 3>&-
}

# shellcheck disable=SC2016
test_a_lent_filter_needs_no_privilege_and_allows_little() {
	local nobody=(setpriv --reuid 65534 --clear-groups --regid 65534 unshare --user --net)

	chmod 755 .
	cp "$top/build/bloomctl" .
	bloomctl create f --kind slots -n 100
	bloomctl add f a
	same a "$(bloomctl lend f -- "${nobody[@]}" sh -c './bloomctl test "$BLOOM_FILTER" a b')"
	same b "$(printf 'a\nb\n' | bloomctl lend --add f -- "${nobody[@]}" ./bloomctl uniq /dev/fd/3)"
	same 1 "$(bloomctl lend f -- ls -l /proc/self/fd | grep -c bloom)"
	exits 7 bloomctl lend f -- sh -c 'exit 7'

	for command in 'add /dev/fd/3 c' 'clear /dev/fd/3' 'remove /dev/fd/3 a' 'swap f /dev/fd/3' \
		'save /dev/fd/3 file' 'create g --like /dev/fd/3' 'lend --add /dev/fd/3 true'; do
		# shellcheck disable=SC2086
		refused 'lent without the right' lend f -- bloomctl $command
	done
	bloomctl create w --kind bits -n 100 --window 1h
	refused 'lent without the right' lend w -- bloomctl save /dev/fd/3 file
	refused 'not an open descriptor' lend --add f -- bloomctl lend /dev/fd/3 -- bloomctl add /dev/fd/3 c
	refused "not a filter's descriptor*-i" bloomctl uniq <(echo a)
	refused "cannot run 'none'" bloomctl lend f none
	same $'a\nb' "$(bloomctl test f a b c)"
}

test_create_replaces_a_filter_under_its_rules() {
	local id

	ip link set lo up
	bloomctl create --replace f --key flow -n 1k --window 1h
	id=$(field f id)
	iptables-legacy -A INPUT -p udp -m bloom --add f -j DROP
	echo >/dev/udp/127.0.0.1/9
	same 1 "$(field f estimated_keys)"
	bloomctl create --replace f --key flow -n 5k --window 2h
	same "$id 5000 7200000000000 0" "$(field f id) $(field f capacity) $(field f window_ns) $(field f set_bits)"
	echo >/dev/udp/127.0.0.1/9
	same 1 "$(field f estimated_keys)"

	refused 'window of 2h*--force' bloomctl create --replace f --key flow -n 1k
	refused 'differs in --inner*detach' bloomctl create --replace f --key flow --inner -n 1k --window 1h
	same '5000 1' "$(field f capacity) $(field f estimated_keys)"
	bloomctl create --replace f --key flow -n 1k --force
	same "$id 0" "$(field f id) $(field f window_ns)"
	iptables-legacy -F
	bloomctl create --replace f --key flow --inner -n 1k --window 1h
	same true "$(field f inner)"
	bloomctl create --replace f --key flow --inner -n 1k
	same 0 "$(field f window_ns)"
}

test_no_swap_takes_the_window_from_a_filter_under_a_rule() {
	bloomctl create f --key flow -n 1k --window 1h
	bloomctl create ageless --key flow
	bloomctl save ageless saved
	iptables-legacy -A INPUT -p udp -m bloom --add f -j DROP
	refused 'window of 1h*--force' bloomctl swap f ageless
	refused 'window of 1h*--force' bloomctl swap ageless f
	refused 'window of 1h*--force' bloomctl load --replace f saved
	same 3600000000000 "$(field f window_ns)"
	bloomctl swap f ageless --force
	same 0 "$(field f window_ns)"
	bloomctl swap f ageless
	bloomctl load --replace f saved --force
	same 0 "$(field f window_ns)"
	iptables-legacy -F
}

test_a_32_bit_bloomctl() {
	local narrow=$top/build/device32/bloomctl

	[[ -x $narrow ]] || skip 'there is no 32-bit bloomctl'
	"$narrow" create f --kind bits -n 1k --key u64 -p 1e-9
	"$narrow" add f 1 18446744073709551615
	same 18446744073709551615 "$(bloomctl test f 2 18446744073709551615)"
	same "$(bloomctl info f --json)" "$("$narrow" info f --json)"
	"$narrow" save f - | cmp - <(bloomctl save f -)
	bloomctl save f - | "$narrow" load g -
	same 2 "$(seq 2 | "$narrow" uniq g)"
}

run_tests "$@"
