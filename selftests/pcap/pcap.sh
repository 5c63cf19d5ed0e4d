#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-pcap, which needs no module and so runs here. The right answers come from awk.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

isolation=()
PATH=$top/build:$PATH
US=1000 MS=1000000

# capture FILE [LINKTYPE [ns]]: see capture.c.
capture() {
	"$top/build/capture" "${@:2}" >"$1"
}

# 30,000 packets, 10 us apart. Three in four come again: after 20 us, 400 us or 3 ms.
traffic() {
	awk -v us=$US 'BEGIN {
		split("20 400 3000", delays)
		for (i = 1; i <= 30000; i++) {
			print 10 * i * us, i, 8 + i % 100
			if (i % 4)
				print (10 * i + delays[i % 4] + i % 4) * us, i, 8 + i % 100
		}
	}' | sort -n
}

# kept ARGUMENT...: the packets kept, by their times.
kept() {
	bloom-pcap dedup "$@" -w - 2>counts | packet_times
}

# In nanoseconds, as capture.c takes them.
packet_times() {
	tcpdump -Z "$(id -un)" -ntt --nano -r - 2>/dev/null |
		awk -F '[. ]' '/^[0-9]/ { printf "%.0f\n", ($1 - 1767225600) * 1e9 + $2 }' | xargs
}

# study FIELDS ARGUMENT...: those fields of each window.
study() {
	bloom-pcap study --json "${@:2}" | jq -c "[.windows[] | [$1]]"
}

test_dedup_keeps_the_first_of_each_packet_unchanged() {
	local window

	traffic >lines
	capture in.pcap <lines
	for window in 100 1000 10000; do
		awk -v window=$((window * US)) '{
			file = $2 in first && $1 - first[$2] <= window ? "copies" : "firsts"
			if (file == "firsts")
				first[$2] = $1
			print NR >file
		}' lines
		for definition in '' '--kind bits -n 5k -p 1e-9' '--kind bits -n 2M --hash siphash'; do
			# shellcheck disable=SC2086
			says "52500 packets read, $(wc -l <firsts) written, $(wc -l <copies) dropped" 0 \
				bloom-pcap dedup $definition --window ${window}us in.pcap -w out.pcap --dropped copies.pcap
			same "$(awk 'NR == FNR { wanted[$1]; next } FNR in wanted { print $1 }' firsts lines | xargs)" \
				"$(packet_times <out.pcap)"
			mergecap -F pcap -w - out.pcap copies.pcap | tail -c +25 | cmp - <(tail -c +25 in.pcap)
		done
	done
	bloom-pcap dedup --window 1us in.pcap -w - | cmp - in.pcap
}

test_a_study_finds_the_truth() {
	traffic | capture in.pcap
	same '[[100000,7500,7500,0,0],[1000000,15000,15000,0,0],[10000000,22500,22500,0,0],[0,22500,22500,0,0]]' \
		"$(study .window_ns,.copies,.found,.missed,.wrongly_dropped in.pcap --windows 10ms,none,100us,1ms)"
	same '[[1001],[30000]]' "$(study .peak_keys in.pcap --windows 10ms,none)"
	bloom-pcap study in.pcap --windows 100us,10ms --json >study.json
	same '[52500,0,[[50000,7500],[500000,7500],[5000000,7500]]]' "$(jq -c '[.packets, .unkeyed,
		[.delays[] | select(.repeats > 0) | [.up_to_ns, .repeats]]]' study.json)"
	same 'bloomctl create pkts --kind slots --key packet -n 5k --window 10ms' \
		"$(bloom-pcap study in.pcap --windows 1ms,10ms,1s | tail -n 1)"
	same 'bloomctl create pkts --kind slots --key packet --inner -n 1k --window 100us' \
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
	same '[[0,1,0]]' "$(study .copies,.late,.wrongly_dropped late.pcap)"
}

test_a_study_of_connections() {
	awk -v ms=$MS 'BEGIN { for (i = 1; i <= 3000; i++) printf "%.0f %d 8 %d\n", i * ms, i, 2000 + i % 50 }' |
		capture in.pcap
	same '[[0,11],[2950,50]]' "$(study .copies,.peak_keys in.pcap --key biflow --refresh --windows 10ms,1s)"
	[[ $(bloom-pcap study in.pcap --key biflow --refresh --windows 10ms,1s) == *'create conns'*'1s --refresh' ]]
}

test_every_link_type_and_format() {
	local link

	for link in 1 0 108 101 228 113 276; do
		printf '%s\n' '1000 1' '2000 0' '3000 1' '4000 0' '5000 2' | capture $link.pcap $link
		bloom-pcap study --json $link.pcap | jq -e '.windows[0].found == 1 and .unkeyed_by_reason.not_ip == 2'
		says '4 written, 1 dropped as copies, 2 unkeyed' 0 bloom-pcap dedup $link.pcap -w out.pcap
		cmp -n 24 $link.pcap out.pcap
	done
	editcap -F pcapng 276.pcap in.pcapng
	says '1 dropped' 0 bloom-pcap dedup - -w out.pcap < <(cat in.pcapng)
	same '[[7]]' "$(study .found 1.pcap 101.pcap 276.pcap)"
	refused 'EN10MB*RAW*one link type' bloom-pcap dedup 1.pcap 101.pcap -w out.pcap
}

test_files_merge_by_time_and_keep_their_precision() {
	printf '%s\n' '1001 1' '5001 3' '9001 2' | capture a.pcap 1 ns
	printf '%s\n' '2000 1' '3000 2' | capture b.pcap
	printf '%s\n' '0 4' '4000 3' '20000 5' | capture c.pcap
	capture empty.pcap </dev/null
	same '0 1001 3000 4000 20000' "$(kept a.pcap empty.pcap b.pcap c.pcap)"
	same '' "$(kept empty.pcap)"
	bloom-pcap study empty.pcap | grep '^0 packets'
}

# One UDP packet in VXLAN, sent from two ports.
test_tunnels_get_a_warning_unless_they_are_taken_off() {
	local vxlan='08 00 00 00 00 00 01 00' ethernet='02 00 00 00 00 01 02 00 00 00 00 02 08 00'
	local ip='45 00 00 1c 00 01 00 00 40 11 00 00 c0 00 02 01 c0 00 02 02' udp='00 09 00 09 00 08 00 00'
	local port command

	for port in 1000 1001; do
		text2pcap -q -u $port,4789 - $port.pcap <<<"0000 $vxlan $ethernet $ip $udp" &>/dev/null
	done
	for command in study 'dedup -w /dev/null'; do
		read -ra command <<<"$command --window none 1000.pcap 1001.pcap"
		says '2 of the 2 packets are in tunnels' 0 bloom-pcap "${command[@]}"
		says 'try --key packet --inner' 0 bloom-pcap "${command[@]}" --key payload
		[[ $(bloom-pcap "${command[@]}" --inner 2>&1) != *warning* ]]
	done
	says '1 written, 1 dropped' 0 bloom-pcap "${command[@]}" --inner
}

test_time_may_step_back() {
	local hour=$((3600000 * MS))

	printf '%s\n' "$((100 * US)) 1" "$((90 * US)) 1" "$((200 * US)) 2" | capture disorder.pcap
	same '100000 200000' "$(kept disorder.pcap)"
	# After the clock is set back, the window still runs.
	printf '%s\n' "$hour 1" '0 1' "$US 1" "$((5 * MS)) 1" | capture reset.pcap
	same "$hour 0 $((5 * MS))" "$(kept reset.pcap)"
	grep 'went back' counts
}

# Each packet is windows away from the last, so every key has expired each time.
test_a_sparse_capture_forgets_as_a_dense_one_does() {
	local kind

	awk 'BEGIN { for (i = 0; i < 20000; i++) printf "%.0f %d\n%.0f %d\n", i * 7900, 1 + i % 8, i * 7900 + 500, 1 + i % 8 }' |
		capture in.pcap 1 ns
	for kind in slots bits; do
		says '20000 written, 20000 dropped' 0 bloom-pcap dedup --kind $kind --window 1us in.pcap -w out.pcap
	done
}

test_memory_does_not_grow_with_the_capture() {
	awk 'BEGIN { for (i = 1; i <= 1500000; i++) printf "%.0f %d\n", i * 1000, i }' >lines
	ulimit -v 50000
	says '1500000 packets read' 0 bloom-pcap dedup -n 10k <("$top/build/capture" <lines) -w /dev/null
	same '[[1001]]' "$(study .peak_keys -n 10k <("$top/build/capture" <lines))"
}

test_a_cut_off_file_gives_what_it_holds() {
	printf '%s\n' '1000 1' '2000 1' '3000 2' '4000 3' | capture whole.pcap
	head -c -5 whole.pcap >cut.pcap
	refused 'cut off*after 3 packets*3 packets read, 2 written' bloom-pcap dedup cut.pcap -w out.pcap
	same '1000 3000' "$(packet_times <out.pcap)"
	refused 'cut off' bloom-pcap study cut.pcap --json >study.json
	same 3 "$(jq .packets study.json)"
}

test_a_short_snap_length_is_warned_of() {
	printf '%s\n' '1000 1 100' '2000 2 100' | capture whole.pcap
	editcap -s 60 whole.pcap short.pcap
	says 'snap length cut short 2 of' 0 bloom-pcap dedup short.pcap -w out.pcap
	says 'snap length cut short 2 of' 0 bloom-pcap study short.pcap
	same '' "$(bloom-pcap study whole.pcap 2>&1 >/dev/null)"
	same '' "$(bloom-pcap study --key flow short.pcap 2>&1 >/dev/null)"
}

test_only_copies_bring_a_recommendation() {
	printf '%s\n' '0 1' "$((5 * MS)) 1" | capture in.pcap
	bloom-pcap study in.pcap | tail -n 1 | grep 'no filter is recommended'
	same null "$(bloom-pcap study --json in.pcap | jq .recommended)"
	same 'bloomctl create pkts --kind bits --key packet -n 1k --layout classic --window 10ms' \
		"$(bloom-pcap study --kind bits --layout classic --window 10ms in.pcap | tail -n 1)"
}

test_nothing_is_overwritten_by_mistake() {
	echo '1000 1' | capture in.pcap
	cp in.pcap copy.pcap
	ln in.pcap link.pcap
	ln -s in.pcap in.svg
	refused 'also an input' bloom-pcap dedup in.pcap -w link.pcap
	refused 'also an input' bloom-pcap dedup in.pcap -w copy.pcap --dropped in.pcap
	# shellcheck disable=SC2094
	refused 'also an input' bloom-pcap dedup - -w - <in.pcap >>in.pcap
	refused 'also an input' bloom-pcap study in.pcap --plot in.svg
	refused 'the same file' bloom-pcap dedup in.pcap -w copy.pcap --dropped ./copy.pcap
	refused 'No such file' bloom-pcap dedup none.pcap -w copy.pcap
	refused 'No such file' bloom-pcap dedup in.pcap -w none/out.pcap
	cmp in.pcap copy.pcap
	refused 'No space left' bloom-pcap dedup in.pcap -w /dev/full
	refused 'No space left' bloom-pcap study in.pcap >/dev/full
}

test_errors_name_their_cause() {
	echo '1000 1' | capture in.pcap
	echo '1000 1' | capture wifi.pcap 105
	echo 'these are not packets, whatever else they may be' >text
	: >empty
	gzip -k in.pcap
	refused "'wifi.pcap' has link type 105 (IEEE802_11)" bloom-pcap study wifi.pcap
	refused "'text' is not a pcap" bloom-pcap study in.pcap text
	refused 'is empty' bloom-pcap study empty
	refused 'zcat' bloom-pcap study in.pcap.gz
	refused 'Is a directory' bloom-pcap study .
	refused '-w OUT is missing' bloom-pcap dedup in.pcap
	refused 'no capture' bloom-pcap study
	refused 'not both' bloom-pcap study in.pcap --window 1us --windows 1ms
	refused '1us to 30d' bloom-pcap study in.pcap --windows 1ms,0.5us
	refused 'cannot read' bloom-pcap study in.pcap --windows 1ms,
	refused 'does not tell copies apart' bloom-pcap study in.pcap --key ip
	refused '--inner needs' bloom-pcap study in.pcap --key payload --inner
	refused '--across-nat needs' bloom-pcap study in.pcap --key flow --across-nat
	refused '.svg, .png or .pdf' bloom-pcap study in.pcap --plot picture.gif
	refused 'needs gnuplot' env PATH=/none "$top/build/bloom-pcap" study in.pcap --plot picture.svg
}

test_a_plot() {
	traffic | capture in.pcap
	bloom-pcap study in.pcap --windows 1ms,10ms --plot "it's \$(a) plot.svg" >/dev/null
	grep -c -e '>500us<' -e 'copies in 10ms' -e 'Peak keys' ./*.svg | grep -vx '[012]'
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

# Unlike a guest's, this /tmp outlives the tests.
if (($# == 0)); then
	TMPDIR=$(mktemp -d)
	export TMPDIR
	trap 'rm -rf "$TMPDIR"' EXIT
fi
run_tests "$@"
