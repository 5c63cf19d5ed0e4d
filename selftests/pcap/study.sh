#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-pcap study, which needs no module and so runs here. The right answers follow from how
# each capture is made.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"
# shellcheck source=selftests/pcap/acks.sh
. "$top/selftests/pcap/acks.sh"
# shellcheck source=selftests/pcap/traffic.sh
. "$top/selftests/pcap/traffic.sh"

without_guest

# scene FILE PROGRAM: a capture of what an awk program sends with scene.awk.
scene() {
	awk -f "$top/selftests/pcap/scene.awk" -f <(echo "BEGIN { $2 }") | sort -sn |
		{ echo A1B2C3D40002000400000000000000000000FFFF00000065; cut -d ' ' -f 2; } |
		basenc --base16 -d >"$1"
}

# study FIELDS ARGUMENT...: those fields of each window.
study() {
	bloom-pcap study --json "${@:2}" | jq -c "[.windows[] | [$1]]"
}

# advice ARGUMENT...: the recommended options but for the capacity, or why there are none.
advice() {
	bloom-pcap study --json "$@" 2>/dev/null | jq -r '.recommended // .verdict' |
		sed 's/.*--key packet//; s/ -n [^ ]*//; s/^ //'
}

test_a_study_finds_the_truth() {
	traffic | capture in.pcap
	same '[[100000,7500,7500,0,0],[1000000,15000,15000,0,0],[10000000,22500,22500,0,0],[0,22500,22500,0,0]]' \
		"$(study .window_ns,.copies,.found,.missed,.wrongly_dropped in.pcap --windows 10ms,none,100us,1ms)"
	same '[[1001],[30000]]' "$(study .peak_keys in.pcap --windows 10ms,none)"
	bloom-pcap study in.pcap --windows 100us,10ms --json >study.json
	same '[52500,0,[[50000,7500],[500000,7500],[5000000,7500]]]' "$(jq -c '[.packets, .unkeyed,
		[.delays[] | select(.repeats > 0) | [.up_to_ns, .repeats]]]' study.json)"
	same 'bloomctl create pkts --key packet -n 5k --window 10ms' \
		"$(bloom-pcap study in.pcap --windows 1ms,10ms,1s | tail -n 1)"
	same 'bloomctl create pkts --key packet --inner -n 1k --window 100us' \
		"$(bloom-pcap study in.pcap --inner --window 100us | tail -n 1)"
	same '303 52500 22500' "$(bloom-pcap study in.pcap --window 10ms --csv |
		awk -F, 'NR > 1 { packets += $3; copies += $4 } END { print NR - 1, packets, copies }')"
}

test_a_study_shows_a_filter_going_wrong() {
	traffic | capture in.pcap
	says 'over the capacity' 0 bloom-pcap study in.pcap -n 20 --window 10ms --json >small.json
	jq -e '.windows[0] | .copies == 22500 and .missed > 7000 and .wrongly_dropped == 0' small.json

	awk 'BEGIN { for (i = 1; i <= 100000; i++) print i * 1000, i }' | capture unique.pcap
	bloom-pcap study unique.pcap --kind bits -n 1k -p 0.1 --windows 900us --json >loose.json
	jq -e '.windows[0] | .copies == 0 and .predicted > 1000 and
		(.wrongly_dropped / .predicted - 1 | fabs) < 0.1' loose.json
	bloom-pcap study unique.pcap --kind bits -n 1k -p 0.1 --windows 900us --json | cmp - loose.json
	refused 'unique packets were taken for copies' \
		bloom-pcap dedup unique.pcap --kind bits -n 1k --window none -w out.pcap

	# After the window, but within the eighth that slots may add.
	printf '%s\n' "0 1" "$((1050 * US)) 1" | capture late.pcap
	same '[[0,1,0]]' "$(study .copies,.late,.wrongly_dropped late.pcap --window 1ms)"
}

test_a_study_of_connections() {
	awk -v ms=$MS 'BEGIN { for (i = 1; i <= 3000; i++) printf "%.0f %d 8 %d\n", i * ms, i, 2000 + i % 50 }' |
		capture in.pcap
	same '[[0,11],[2950,50]]' "$(study .copies,.peak_keys in.pcap --key biflow --refresh --windows 10ms,1s)"
	[[ $(bloom-pcap study in.pcap --key biflow --refresh --windows 10ms,1s) == *'create conns'*'1s --refresh' ]]
}

test_only_copies_bring_a_recommendation() {
	printf '%s\n' '0 1' "$((5 * MS)) 1" | capture in.pcap
	bloom-pcap study in.pcap --window 1ms | tail -n 1 | grep 'no filter is recommended'
	same null "$(bloom-pcap study --json in.pcap --window 1ms | jq .recommended)"
	same 'bloomctl create pkts --kind bits --key packet -n 1k --layout classic --window 10ms' \
		"$(bloom-pcap study --kind bits --layout classic --window 10ms in.pcap | tail -n 1)"
}

test_a_plot() {
	traffic | capture in.pcap
	bloom-pcap study in.pcap --windows 1ms,10ms --plot "it's \$(a) plot.svg" >/dev/null
	grep -c -e '>500us<' -e 'repeats in 10ms' -e 'Peak keys' ./*.svg | grep -vx '[012]'
	bloom-pcap study in.pcap --plot plot.png >/dev/null
	same PNG "$(head -c 4 plot.png | tail -c 3)"
}

test_a_plot_of_no_keys_brings_no_warning() {
	capture empty.pcap </dev/null
	echo '1000 0' | capture arp.pcap
	same '' "$(bloom-pcap study empty.pcap --plot empty.svg 2>&1 >/dev/null)"
	same '' "$(bloom-pcap study arp.pcap --plot arp.svg 2>&1 >/dev/null)"
	grep -q 'Peak keys' empty.svg
	grep -q 'Peak keys' arp.svg
}

test_the_default_is_a_ladder_of_windows() {
	scene in.pcap 'for (i = 1; i <= 10; i++) { udp(500 * i, i); hops = 1; udp(500 * i + 8000, i); hops = 0 }'
	same '[[100000,0],[1000000,0],[10000000,10],[100000000,10],[1000000000,10]]' \
		"$(study .window_ns,.copies - <in.pcap)"
	same '--window 10ms' "$(advice in.pcap)"
}

test_one_host_gets_no_recommendation() {
	local pause

	for pause in 60 3000 204000; do
		scene in.pcap "transfer($pause)"
		same no_copies "$(advice in.pcap)"
		# 20 retransmissions, 60 duplicate ACKs and 4 more RSTs.
		same '[[84,84]]' "$(study .copies,.meant in.pcap --window 1s)"
		bloom-pcap study in.pcap | tail -n 1 | grep 'no filter is recommended'
	done
	scene resets.pcap 'for (i = 0; i < 60; i++) tcp(20 * i, int(i / 2), 0, RST)'
	scene lone.pcap 'tcp(0, 1, 10, ACK); tcp(5000, 1, 10, ACK)'
	scene beacon.pcap 'for (i = 0; i < 500; i++) udp(2000 * i, 1)'
	scene retries.pcap 'for (i = 0; i < 50; i++) { udp(i, i); udp(i + 500000, i) }'
	scene fan-out.pcap 'for (i = 0; i < 200; i++) { source = i % 4; udp(10 * i, int(i / 4)) }'
	for name in resets lone beacon retries fan-out; do
		same "$name no_copies" "$name $(advice $name.pcap)"
	done
	scene traceroute.pcap 'transfer(3000); for (hops = 0; hops < 5; hops++) udp(1000 * hops, 1)'
	same few_copies "$(advice traceroute.pcap)"
}

test_the_window_finds_copies_and_spares_retransmissions() {
	local mirror pause

	for mirror in 'copies = 1; mirror_hops = 1' 'copies = 1' 'copies = 2'; do
		for pause in 3000 204000; do
			scene in.pcap "$mirror; lag = 200; transfer($pause)"
			same "$mirror $pause --window 1ms" "$mirror $pause $(advice in.pcap)"
			bloom-pcap study --json in.pcap | jq -e --argjson pause $pause \
				'.soonest_retransmission_ns / 1000 | . <= $pause and . >= $pause - 400'
		done
	done
}

test_no_window_is_recommended_that_takes_a_retransmission() {
	local mirror

	for mirror in 0 1; do
		scene in.pcap "copies = 1; mirror_hops = $mirror; lag = 200; transfer(700)"
		same no_safe_window "$(advice in.pcap)"
		same '--window 300us' "$(advice in.pcap --windows 300us,1ms)"
		# Bits have no window under 10 ms.
		same no_safe_window "$(advice in.pcap --windows 300us --kind bits)"
	done
	# Slots keep a key for up to an eighth longer than the window.
	scene late.pcap 'copies = mirror_hops = 1; lag = 20; transfer(1070)'
	same no_safe_window "$(advice late.pcap --window 1ms)"

	scene mixed.pcap 'copies = mirror_hops = 1; lag = 20; transfer(3000)
		lag = 5000; for (i = 1; i <= 50; i++) udp(100 * i, i)'
	same '--window 100us' "$(advice mixed.pcap)"
	bloom-pcap study mixed.pcap | grep 'leaves 50 of the'
}

test_duplicate_acks_do_not_lengthen_the_window() {
	scene in.pcap 'copies = mirror_hops = 1; lag = 40
		for (i = 0; i < 30; i++) tcp(5000 * int(i / 3) + 100 * (i % 3), int(i / 3), 0, ACK)'
	same '--window 100us' "$(advice in.pcap)"
	same 30 "$(bloom-pcap study --json in.pcap | jq .mirrored)"
}

test_a_study_takes_the_same_acks_for_copies_as_dedup() {
	{ judged_segments; judged_tunnelled_segments; } >lines
	capture_of_ports in <lines
	same "$(grep -c ^copy lines)" "$(bloom-pcap study --json --inner in | jq .mirrored)"
}

# refusals FILE SYN-TIMES RST-TIMES VARIABLES: 100 refused connections, among data that comes once.
refusals() {
	scene "$1" "$4; lag = 3; for (i = 1; i <= 100; i++) {
		source = i % hosts; copies = $2 - 1; tcp(5000 * i, i, 0, SYN)
		reply = 1; copies = $3 - 1; tcp(5000 * i + 200, i, 0, RST)
		reply = copies = 0; source = 500; udp(5000 * i + 300, i); udp(5000 * i + 400, 1000 + i) }"
}

test_doubled_syns_show_that_doubled_resets_are_copies() {
	local setting

	for setting in 'ipv4 = 1; hosts = 1' 'ipv4 = 1; hosts = 100' 'hosts = 1'; do
		refusals in.pcap 2 2 "$setting"
		same "$setting 200 --window 100us" \
			"$setting $(bloom-pcap study --json in.pcap | jq .mirrored) $(advice in.pcap)"
		refusals in.pcap 3 3 "$setting"
		same "$setting 400" "$setting $(bloom-pcap study --json in.pcap | jq .mirrored)"
		refusals in.pcap 1 2 "$setting"
		same "$setting no_copies" "$setting $(advice in.pcap)"
	done
	# The host sent each RST twice, and the mirror doubled that.
	refusals in.pcap 2 4 'ipv4 = 1; hosts = 100'
	same '[[400,100]]' "$(study .copies,.meant in.pcap --window 1ms)"
}

test_exact_copies_of_a_part_of_the_traffic() {
	scene one-pair.pcap 'transfer(204000); copies = 1; lag = 30; source = 7
		for (i = 1; i <= 40; i++) udp(100 * i, i)'
	scene many-pairs.pcap 'copies = 1; lag = 30; for (source = 1; source <= 200; source++) udp(100 * source, source)'
	scene numbered.pcap 'ipv4 = 1; lag = 30; for (i = 1; i <= 200; i++) { copies = i % 10 == 0; udp(100 * i, i) }'
	for name in one-pair many-pairs numbered; do
		same "$name --window 100us" "$name $(advice $name.pcap)"
	done
}

test_a_better_key_is_found() {
	local send='copies = 1; lag = 30; transfer(204000)'

	scene nat.pcap "ipv4 = mirror_hops = mirror_nat = 1; $send"
	same '--across-nat --window 100us' "$(advice nat.pcap)"
	same '["ip.ttl","ip.src","tcp.srcport"]' "$(bloom-pcap study --json nat.pcap | jq -c .differ_in)"
	bloom-pcap study nat.pcap | grep -x 'The copies differ in ip.ttl, ip.src, tcp.srcport.'

	scene tunnel.pcap "mirror_tunnel = 1; $send"
	same '--inner --window 100us' "$(advice tunnel.pcap)"
	# The first original comes before any tunnel, and its copy counts too.
	same '[889,["tunnel headers"]]' "$(bloom-pcap study --json tunnel.pcap | jq -c '[.mirrored, .differ_in]')"

	scene both.pcap "mirror_tunnel = mirror_hops = mirror_nat = 1; $send"
	same '--inner --across-nat --window 100us' "$(advice both.pcap)"
	same '--inner --across-nat --window 100us' "$(advice both.pcap --inner)"
	scene plain.pcap "mirror_hops = 1; $send"
	same '--window 100us' "$(advice plain.pcap)"
	scene fast.pcap 'mirror_tunnel = copies = 1; lag = 200; transfer(700)'
	same no_safe_window "$(advice fast.pcap)"
}

test_fields_to_ignore_are_found() {
	local send='copies = 1; lag = 30; transfer(204000)'

	scene mss.pcap "mirror_hops = mirror_mss = 1; $send"
	same '--ignore tcp.options --window 100us' "$(advice mss.pcap)"
	bloom-pcap study mss.pcap >report
	grep -x 'With --ignore tcp.options there are 889 copies, and without only 0.' report
	grep -x 'The copies differ in ipv6.hlim, tcp.options.' report

	scene id.pcap "ipv4 = mirror_hops = mirror_id = 1; $send"
	same '--ignore ip.id --window 100us' "$(advice id.pcap)"
	# A bridging firewall leaves the TTL alone, so only the IP id shows the copies.
	scene seq.pcap "ipv4 = mirror_seq = mirror_mss = 1; $send"
	same '--ignore tcp.seq,tcp.options --window 100us' "$(advice seq.pcap)"
	says '889 written, 889 dropped' 0 bloom-pcap dedup --ignore tcp.seq,tcp.options --window 100us seq.pcap -w out
	scene short.pcap 'ipv4 = mirror_mss = copies = 1; lag = 30
		for (source = 1; source <= 50; source++) tcp(1000 * source, source, 10, ACK)'
	same '--ignore tcp.options --window 100us' "$(advice short.pcap)"
	scene nat.pcap "ipv4 = mirror_hops = mirror_nat = mirror_mss = mirror_tunnel = 1; $send"
	same '--inner --across-nat --ignore tcp.options --window 100us' "$(advice nat.pcap)"
	scene both.pcap "ipv4 = mirror_hops = mirror_nat = mirror_seq = 1; $send"
	same '--across-nat --ignore tcp.seq --window 100us' "$(advice both.pcap --across-nat)"
}

test_ignoring_is_not_advised_where_it_loses_packets() {
	# With no IP id, these segments differ only in their sequence numbers.
	scene close.pcap 'mirror_hops = mirror_seq = copies = 1; lag = 10
		for (i = 1; i <= 200; i++) tcp(50 * i, i, 0, ACK)'
	same no_safe_window "$(advice close.pcap)"
	scene equal.pcap 'ipv4 = 1; for (i = 1; i <= 200; i++) udp(20 * i, int((i + 1) / 2))'
	same no_copies "$(advice equal.pcap)"
	scene hosts.pcap 'ipv4 = 1; for (source = 1; source <= 200; source++) { hops = source % 2; udp(20 * source, int((source + 1) / 2)) }'
	same no_copies "$(advice hosts.pcap --across-nat)"
}

test_a_study_of_addresses() {
	scene in.pcap 'for (i = 0; i < 100; i++) { source = i % 20; udp(1000 * i, i) }'
	same '[[0,11],[80,20]]' "$(study .copies,.peak_keys in.pcap --key ip --windows 10ms,1s)"
	same 'bloomctl create hosts --key ip -n 1k --window 100ms' "$(bloom-pcap study in.pcap --key ip | tail -n 1)"
	refused 'cannot be studied' bloom-pcap study in.pcap --key text
	refused 'does not tell copies apart' bloom-pcap dedup in.pcap --key ip -w out.pcap
}

# Each quiet flow outlives a million packets of the busy ones.
test_memory_follows_the_live_keys() {
	awk 'BEGIN { for (i = 0; i < 1500000; i++)
		printf "%.0f 1 8 %d\n", i * 1000, i % 100000 ? 2000 + i % 100 : 3000 + i / 100000 }' >lines
	ulimit -v 30000
	same '[[115],[115],[115]]' "$(study .peak_keys -n 10k --key flow --refresh --windows 2s,5s,10s \
		<("$top/build/capture" <lines))"
}

test_memory_does_not_grow_with_the_capture() {
	awk 'BEGIN { for (i = 1; i <= 1500000; i++) printf "%.0f %d\n", i * 1000, i }' >lines
	ulimit -v 50000
	same '[[1001]]' "$(study .peak_keys -n 10k --window 1ms <("$top/build/capture" <lines))"
}

# flows COUNT: so many sources send a packet each, a microsecond apart, and a mirror doubles it.
flows() {
	awk -v count="$1" 'BEGIN { for (i = 0; i < 2 * count; i++) print i * 500, 1, 8, 9, int(i / 2) }' |
		"$top/build/capture"
}

# The limit leaves about 200 bytes a flow, beside the program, its filter and its buffer.
test_a_flow_takes_little_memory() {
	flows 400000 >in.pcap
	ulimit -v 120000
	same '[[400000,400000,400000]]' "$(study .copies,.found,.peak_keys -n 500k --window 1s in.pcap)"
}

test_running_out_of_memory_is_an_error() {
	flows 400000 >in.pcap
	ulimit -v 45000
	refused 'out of memory*shorter --windows' bloom-pcap study -n 1k --window 1s in.pcap >report
	same '' "$(<report)"
}

test_a_packet_with_no_time_does_not_start_the_clock() {
	binary in <<<"$(section; interface 101; block 3 "$(number 4 29; pad "$(udp 1)")"
		packet 0 9000000 "$(udp 1)"; packet 0 9000050 "$(udp 1)")"
	same '[3,1,50000]' "$(bloom-pcap study --json in | jq -c '[.packets, .unkeyed, .duration_ns]')"
}

# Progress starts after half a second, so the input pauses.
test_progress_shows_on_a_terminal() {
	local command='{ head -c 1000000 in.pcap; sleep 1; tail -c +1000001 in.pcap; } | bloom-pcap study - >/dev/null'

	traffic | capture in.pcap
	script -qec "$command" /dev/null | grep -a '[0-9] packets'
	same '' "$(sh -c "$command" 2>&1)"
}

# A stand-in for gnuplot keeps what it is sent.
test_a_plot_has_room_for_its_labels_and_no_dip_at_the_end() {
	printf '#!/bin/sh\ncat\n' >gnuplot
	chmod +x gnuplot
	scene in.pcap 'for (i = 0; i <= 10001; i++) udp(100 * i, i); udp(1, 0); udp(900000, 1)'
	PATH=$PWD:$PATH bloom-pcap study in.pcap --plot sent.svg >/dev/null
	same '1us 10us 100us 1ms 10ms 100ms 1s' "$(grep -o '"[^"]\+"$' sent.svg | xargs)"
	grep -B 1 -x END sent.svg | tail -n 2 | awk 'NR == 1 { exit !($2 > 9500 && $2 < 10500 && $NF > 9900) }'
}

test_errors_name_their_cause() {
	echo '1000 1' | capture in.pcap
	ln -s in.pcap in.svg
	refused 'too few arguments' bloom-pcap study
	refused 'not both' bloom-pcap study in.pcap --window 1us --windows 1ms
	refused '1us to 30d' bloom-pcap study in.pcap --windows 1ms,0.5us
	refused 'cannot read' bloom-pcap study in.pcap --windows 1ms,
	refused '--inner needs' bloom-pcap study in.pcap --key payload --inner
	refused '--across-nat needs' bloom-pcap study in.pcap --key flow --across-nat
	refused '.svg, .png or .pdf' bloom-pcap study in.pcap --plot picture.gif
	refused 'needs gnuplot' env PATH=/none "$top/build/bloom-pcap" study in.pcap --plot picture.svg
	refused 'also an input' bloom-pcap study in.pcap --plot in.svg
	refused 'No space left' bloom-pcap study in.pcap >/dev/full
}

test_empty_cut_and_snapped_captures() {
	capture empty.pcap </dev/null
	bloom-pcap study empty.pcap | grep '^0 packets'
	printf '%s\n' '1000 1 100' '2000 1 100' '3000 2 100' '4000 3 100' | capture whole.pcap
	head -c -5 whole.pcap >cut.pcap
	refused 'cut off' bloom-pcap study cut.pcap --json >study.json
	same 3 "$(jq .packets study.json)"
	editcap -s 60 whole.pcap short.pcap
	says 'snap length cut short 4 of' 0 bloom-pcap study short.pcap
	same '' "$(bloom-pcap study whole.pcap 2>&1 >/dev/null)"
	same '' "$(bloom-pcap study --key flow short.pcap 2>&1 >/dev/null)"
}

# Unlike a guest's, this /tmp outlives the tests.
if (($# == 0)); then
	TMPDIR=$(mktemp -d)
	export TMPDIR
	trap 'rm -rf "$TMPDIR"' EXIT
fi
run_tests "$@"
