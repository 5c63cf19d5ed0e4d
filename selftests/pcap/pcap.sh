#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-pcap dedup, which needs no module and so runs here. The right answers come from awk,
# from captures spelled out in hex, and from Wireshark's tools.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"
# shellcheck source=selftests/pcap/acks.sh
. "$top/selftests/pcap/acks.sh"
# shellcheck source=selftests/pcap/traffic.sh
. "$top/selftests/pcap/traffic.sh"

without_guest

# kept ARGUMENT...: the packets kept, by their times.
kept() {
	bloom-pcap dedup "$@" -w - 2>counts | packet_times
}

# In nanoseconds, as capture.c takes them.
packet_times() {
	tcpdump -Z "$(id -un)" -ntt --nano -r - 2>/dev/null |
		awk -F '[. ]' '/^[0-9]/ { printf "%.0f\n", ($1 - 1767225600) * 1e9 + $2 }' | xargs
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

test_every_link_type() {
	local link header

	for link in 1 0 108 101 228 113 276; do
		printf '%s\n' '1000 1' '2000 0' '3000 1' '4000 0 37' '5000 2' | capture $link.pcap $link
		says '4 written, 1 dropped as copies, 0 unkeyed' 0 bloom-pcap dedup $link.pcap -w out.pcap
		cmp -n 24 $link.pcap out.pcap
	done
	# Each is a copy of the raw packet only if its IP header is found.
	{ pcap_header 101; pcap_packet 1 "$(udp 1)"; } | binary raw.pcap
	for header in 9:ff030021 9:0021 9:21 9:0f000800 50:ff030021 51:11000001001f0021 204:01ff030021 \
		104:0f000800 205:010f000800 239:020000010500010007000000"$(number 2 33)"0900; do
		{ pcap_header "${header%:*}"; pcap_packet 2 "${header#*:}$(udp 1)"; } | binary in.pcap
		says '1 written, 1 dropped' 0 bloom-pcap dedup raw.pcap in.pcap -w out
	done
	order=big
	{ pcap_header 239; pcap_packet 1 "0200000100210009$(udp 1)"; pcap_packet 2 "0200000100210009$(udp 1)"; } |
		binary in.pcap
	says '1 written, 1 dropped' 0 bloom-pcap dedup in.pcap -w out
	refused 'link headers are in another byte order' bloom-pcap dedup --dropped copies raw.pcap in.pcap -w out

	printf '%s\n' '1000 1' '2000 1' | capture wifi.pcap 105
	says 'link type 105*2 written, 0 dropped as copies, 2 unkeyed' 0 bloom-pcap dedup --key flow wifi.pcap -w out
	cmp wifi.pcap out
}

test_pcapng_loses_nothing_but_copies() {
	local copies

	for copies in '' yes; do
		{
			order=little rich_section 0 $copies
			block 0x1234 0102030405060708
			block 3 "$(number 4 43; pad "$ETHERNET$(udp 1)")"
			order=big rich_section 5000 $copies
		} | binary "in$copies.pcapng"
	done
	says 'no time*7 written, 4 dropped as copies, 1 unkeyed' 0 \
		bloom-pcap dedup inyes.pcapng -w out --dropped copies
	cmp out in.pcapng
	same 4 "$(capinfos -Trc copies | cut -f 2)"
	bloom-pcap dedup - -w - < <(dd if=in.pcapng bs=1 status=none) | cmp - in.pcapng
}

test_a_stated_section_length_stays_true() {
	local once twice

	order=big
	once=$(interface 101; packet 0 1 "$(udp 1)")
	twice=$once$(packet 0 2 "$(udp 1)")
	{ section '' $((${#twice} / 2)); echo "$twice"; section '' 0; } | binary in
	{ section '' $((${#once} / 2)); echo "$once"; section '' 0; } | binary wanted
	{ section; echo "$once"; section; } | binary unstated
	bloom-pcap dedup in -w out
	cmp out wanted
	bloom-pcap dedup in -w - | cmp - unstated
}

test_pcap_keeps_its_header_and_whole_packets() {
	for order in little big; do
		{ pcap_header 0x24000001 20; pcap_packet 4294967295000001 "$ETHERNET$(udp 1)aabbccdd"; } | binary wanted
		pcap_packet 4294967295000002 "$ETHERNET$(udp 1)11223344" | binary copy
		cat wanted copy | bloom-pcap dedup - -w - | cmp - wanted
	done
}

test_a_block_may_be_larger_than_the_reorder_buffer() {
	local size=$((20 << 20))

	{ section; interface 101; packet 0 1 "$(udp 1)"; number 4 0x1234; number 4 $((size + 12)); } | binary start
	{ number 4 $((size + 12)); packet 0 2 "$(udp 2)"; } | binary end
	packet 0 3 "$(udp 1)" | binary copy
	head -c $size /dev/zero | cat start - end >wanted
	cat wanted copy | bloom-pcap dedup - -w - | cmp - wanted
}

# Each interface's clock says 1000.5 s in its own way, and then 2 ms more or the next tick.
test_every_resolution_and_offset() {
	local clock resolution offset ticks later

	for order in little big; do
		for clock in '01 0 10005 1' '03 0 1000500 2' '09 0 1000500000000 2000000' '06 -50 1050500000 2000' \
			'0c 1000 500000000000 2000000000' '81 0 2001 1' '8a 900 102912 2' \
			"a8 0 $((2001 << 39)) $((1 << 31))"; do
			read -r resolution offset ticks later <<<"$clock"
			{
				section
				interface 101
				interface 101 0 "$(option 9 "$resolution"; option 14 "$(number 8 "$offset")")"
				packet 0 1000499990 "$(udp 1)"
				packet 1 "$ticks" "$(udp 1)"
			} | binary in
			says '1 written, 1 dropped' 0 bloom-pcap dedup --window 12us in -w out
			says '2 written' 0 bloom-pcap dedup --window 8us in -w out
			packet 1 $((ticks + later)) "$(udp 1)" | binary more
			says '2 written, 1 dropped' 0 bloom-pcap dedup <(cat in more) -w out
		done
	done
	{ section; interface 101; packet 0 -2 "$(udp 1)"; packet 0 -1 "$(udp 1)"; } | binary in
	says '2115*2 unkeyed' 0 bloom-pcap dedup in -w out
	cmp in out
}

test_unlike_files_merge_into_pcapng() {
	rich_section 0 | binary little.pcapng
	order=big rich_section 5000 | binary big.pcapng
	{ pcap_header 0x24000001 99; pcap_packet 9000 "$ETHERNET$(udp 1)aabbccdd"; } | binary fcs.pcap
	bloom-pcap dedup fcs.pcap little.pcapng big.pcapng -w out
	same '7 5' "$(capinfos -Trc out | cut -f 2) $(capinfos -I out | grep -c '^Interface #')"
	same '1 1 1 2 2' "$(capinfos -I out | awk '/Number of packets/ { print $NF }' | xargs)"
	same '0 0 0 1 1' "$(capinfos -I out | awk '/Number of stat entries/ { print $NF }' | xargs)"
	capinfos -k out | xargs | grep 'about little.*about big'
	same 2 "$(grep -ao secrets out | wc -l)"

	# Converting the byte order gives what would have been written in the other.
	section | binary none.pcapng
	rich_section 5000 | sed "s/$(section "$(option 1 "$(hex_of 'about little')"; option 0 '')")//" | binary wanted
	bloom-pcap dedup none.pcapng big.pcapng -w - | tail -c "$(wc -c <wanted)" | cmp - wanted
	cat little.pcapng big.pcapng | bloom-pcap dedup none.pcapng - -w out
	grep -aq 'about big' out
	same 6 "$(capinfos -Trc out | cut -f 2)"
	(order=big; section; block 0x1234 01020304) | binary unknown.pcapng
	refused 'unknown layout' bloom-pcap dedup little.pcapng unknown.pcapng -w out

	printf '%s\n' '1001 1' '5001 2' | capture ethernet.pcap 1 ns
	printf '%s\n' '2000 1' '7000 3' | capture cooked.pcap 276
	says '3 written, 1 dropped' 0 bloom-pcap dedup ethernet.pcap cooked.pcap -w out
	same '1767225600.000001001 1767225600.000007' "$(capinfos -TrSae out | cut -f 2- | xargs)"
}

# 40 MB, which is more than the reorder buffer. Each burst of copies comes before its originals.
test_packets_out_of_order_are_judged_by_their_times() {
	awk -v us=$US 'BEGIN {
		for (burst = 0; burst < 20; burst++)
			for (late = 1; late >= 0; late--)
				for (i = 1000 * burst + 1; i <= 1000 * (burst + 1); i++)
					printf "%.0f %d 1000\n", (100 * i + 40 * late) * us, i
	}' >lines
	capture in.pcap <lines
	bloom-pcap dedup in.pcap -w out.pcap
	same "$(awk '$1 % 100000 == 0 { print $1 }' lines | xargs)" "$(packet_times <out.pcap)"
	bloom-pcap dedup --window 1us in.pcap -w - | cmp - in.pcap
}

test_a_clock_set_back_in_a_long_capture_costs_no_copies() {
	awk 'BEGIN {
		for (i = 1; i <= 20000; i++)
			printf "%.0f %d 1000\n%.0f %d 1000\n", t = (i <= 10000) * 1e12 + i * 1e5, i, t + 1000, i
	}' | capture in.pcap
	says 'went back*at 1 of*20000 written, 20000 dropped' 0 bloom-pcap dedup in.pcap -w out.pcap
}

test_repeated_acks_stay_as_often_as_one_source_saw_them() {
	local ack time

	ack=$(tcp)
	{
		section; interface 101; interface 101
		packet 0 10 "$ack"; packet 1 11 "$ack"; packet 1 20 "$ack"; packet 0 21 "$ack"; packet 1 30 "$ack"
		packet 0 40 "$(tcp aa)"; packet 0 41 "$(tcp aa)"
		packet 0 5000 "$ack"
	} | binary in
	{
		section; interface 101; interface 101
		packet 0 10 "$ack"; packet 1 20 "$ack"; packet 1 30 "$ack"; packet 0 40 "$(tcp aa)"; packet 0 5000 "$ack"
	} | binary wanted
	bloom-pcap dedup in -w - | cmp - wanted
	says '2 written' 0 bloom-pcap dedup --key flow in -w out

	for time in 0 5 9000; do
		{ pcap_header 101; pcap_packet $time "$ack"; pcap_packet $((time + 10)) "$ack"
		  pcap_packet $((time + 2000)) "$ack"; } | binary $time.pcap
	done
	says '2 written' 0 bloom-pcap dedup 0.pcap -w out
	says '3 written' 0 bloom-pcap dedup 0.pcap 5.pcap -w out
	# Files that follow one another are one source.
	says '4 written' 0 bloom-pcap dedup 0.pcap 9000.pcap -w out
}

test_acks_from_both_sides_of_a_hop_are_copies() {
	local definition

	for definition in '' --refresh '--kind bits' '--ignore ip.id' --across-nat --inner '--inner --ignore ip.id'; do
		judged_segments >lines
		[[ $definition != --inner* ]] || judged_tunnelled_segments >>lines
		capture_of_ports in <lines
		capture_of_ports wanted new <lines
		# shellcheck disable=SC2086
		bloom-pcap dedup $definition in -w - | cmp - wanted || fail "with '$definition'"
	done
}

test_many_acks_in_one_window() {
	local ack head time

	ack=$(tcp) head=$(pcap_packet 0 "$(tcp)")
	{ pcap_header 101; for time in 1 2; do seq -f "${head%"$ack"}${ack:0:56}%08.0f${ack:64}" 3000; done; } | binary a.pcap
	cp a.pcap b.pcap
	says '6000 written, 6000 dropped' 0 bloom-pcap dedup a.pcap b.pcap -w out
	says '6000 written, 6000 dropped' 0 bloom-pcap dedup --kind growing --window none -n 100 a.pcap b.pcap -w out
	refused 'over the capacity' bloom-pcap dedup -n 100 a.pcap b.pcap -w out
}

test_thousands_of_files() {
	traffic | capture in.pcap
	bloom-pcap dedup in.pcap -w wanted
	editcap -F pcap -c 20 in.pcap small.pcap
	editcap -F pcap -c 500 in.pcap large.pcap
	ulimit -n 32
	bloom-pcap dedup small_* -w - | cmp - wanted
	bloom-pcap dedup large_* -w - | cmp - wanted
	gzip large_*
	bloom-pcap dedup large_* -w - | cmp - wanted
}

test_an_existing_output_is_replaced_only_by_a_whole_result() {
	traffic | capture in.pcap
	head -c -5 in.pcap >cut.pcap
	mkdir to
	echo precious >to/out
	chmod 640 to/out
	ln -s to/out link
	(ulimit -f 100; refused 'File too large' bloom-pcap dedup in.pcap -w link --dropped to/copies)
	same out "$(ls to)"
	refused 'left as it was*out.partial-' bloom-pcap dedup --window 1us cut.pcap -w link
	same precious "$(cat to/out)"
	same 52499 "$(capinfos -Trc to/out.partial-* | cut -f 2)"
	rm to/out.partial-*
	bloom-pcap dedup --window 1us in.pcap -w link
	cmp in.pcap to/out
	same 'to/out 640' "$(stat -c '%n %a' to/*)"
	(umask 027; bloom-pcap dedup in.pcap -w "$(printf %0255d 0)")
	same 640 "$(stat -c %a 000*)"
}

test_a_live_pipe_is_flushed_and_a_signal_loses_nothing() {
	local signal pid

	printf '%s\n' '1000 1' '2000 1' | capture first.pcap
	printf '%s\n' '1000 1' | capture early.pcap
	printf '%s\n' '1000 1' '2000 1' '3000 2' '4000 3' | capture all.pcap
	mkfifo pipe
	for signal in INT TERM; do
		rm -f out.pcap
		env --default-signal bloom-pcap dedup pipe -w out.pcap 2>counts &
		pid=$!
		exec 4>pipe
		cat first.pcap >&4
		eventually cmp -s early.pcap out.pcap
		tail -c +$(($(wc -c <first.pcap) + 1)) all.pcap | head -c -5 >&4
		kill -$signal $pid
		exits $((128 + $(kill -l $signal))) wait $pid
		exec 4>&-
		same '1000 3000' "$(packet_times <out.pcap)"
		same '3 packets read, 2 written, 1 dropped as copies, 0 unkeyed' "$(cat counts)"
	done
}

test_damage_is_named() {
	local start case

	start=$(section; interface 101; packet 0 1 "$(udp 1)")
	binary wanted <<<"$start"
	for case in "not been described:$(packet 1 2 "$(udp 2)")" "too short:$(block 6 00000000)" \
		'impossible length:060000000000000000000000' 'over 128 MiB:06000000f0ffffff00000000' \
		'two ends:341200000c00000010000000' 'middle of a record:0600' \
		"longer than its block:$(block 6 000000000000000000000000ffffffffffffffff)" \
		"option is longer:$(interface 1 0 0900ff00)"; do
		binary in <<<"$start${case#*:}"
		refused "after 1 packets: *${case%:*}" bloom-pcap dedup in -w - >out
		cmp out wanted
	done
	echo '1000 1' | capture in.pcap
	refused 'another pcap file starts' bloom-pcap dedup <(cat in.pcap in.pcap) -w - >out
}

test_a_gzipped_capture_reads_as_the_plain_one() {
	traffic | capture in.pcap
	bloom-pcap dedup in.pcap -w wanted
	gzip -k in.pcap
	bloom-pcap dedup in.pcap.gz -w - | cmp - wanted
	same "$(bloom-pcap study --json in.pcap)" "$(bloom-pcap study --json in.pcap.gz)"
	{ head -c 1 in.pcap.gz; sleep 0.1; tail -c +2 in.pcap.gz; } | bloom-pcap dedup - -w - | cmp - wanted
	# Several members, one of them empty, and then padding.
	{ head -c 1001 in.pcap | gzip; gzip </dev/null; tail -c +1002 in.pcap | gzip; head -c 9000 /dev/zero; } >parts
	bloom-pcap dedup parts -w - | cmp - wanted
	{ section; block 0x1234 "$(printf %0600000d 0)"; rich_section 0; } | binary large.pcapng
	bloom-pcap dedup <(gzip <large.pcapng) -w - | cmp - large.pcapng
}

test_a_cut_or_damaged_gzip_file_is_an_error() {
	local bytes

	printf '%s\n' '1000 1' '2000 1' '3000 2' | capture in.pcap
	gzip in.pcap
	echo old >out
	for ((bytes = 2; bytes < $(wc -c <in.pcap.gz); bytes++)); do
		head -c $bytes in.pcap.gz >cut.gz
		refused 'gzip data ends too soon' bloom-pcap dedup cut.gz -w out
	done
	{ head -c -8 in.pcap.gz; printf 'sum!'; tail -c 4 in.pcap.gz; } >sum.gz
	refused 'after 3 packets: its gzip data is damaged*2 written' bloom-pcap dedup sum.gz -w out
	refused 'gzip data is damaged' bloom-pcap study sum.gz >report
	{ cat in.pcap.gz; echo more; } >more.gz
	refused 'gzip data is damaged' bloom-pcap dedup more.gz -w out
	same old "$(cat out)"
}

test_a_section_of_another_major_version_is_skipped() {
	local future first copy last

	# Its blocks would be a copy and then damage, if they were read.
	future=$(order=big; block 0x0a0d0d0a 1a2b3c4d00020000; interface 101; packet 0 2 "$(udp 1)"; block 6 '')
	first=$(interface 101; packet 0 1 "$(udp 1)") copy=$(packet 0 2 "$(udp 1)")
	last=$(section "$(option 1 "$(hex_of remark)")"; interface 101; packet 0 4 "$(udp 2)")
	binary in <<<"$(section '' $(((${#first} + ${#copy}) / 2)))$first$copy$future$last"
	binary wanted <<<"$(section '' $((${#first} / 2)))$first$future$last"
	says 'version is not 1*copies stay*3 packets read, 2 written' 0 bloom-pcap dedup in -w out --dropped copies
	cmp wanted out
	same 1 "$(capinfos -Trc copies | cut -f 2)"

	binary later <<<"$future$last"
	says '1 packets read' 0 bloom-pcap dedup later -w out
	cmp later out
	binary plain <<<"$(section)$first"
	refused 'cannot be merged' bloom-pcap dedup later plain -w out
	cmp later out
	binary alone <<<"$future"
	refused 'after 0 packets: its pcapng version is not 1' bloom-pcap dedup alone -w out
}

# marked_section [marked]: every block that has options, and with "marked" what must not be copied.
marked_section() {
	local options

	options=$(option 1 61; [[ ! ${1-} ]] || { option 19372 0000000162; option 19373 00000001; }; option 1 63; option 0 '')
	section "$options"
	interface 101 0 "$options"
	[[ ! ${1-} ]] || block 0x40000bad 0000000101020304
	block 10 "$(number 4 0x544c534b; number 4 7; pad "$(hex_of secrets)")$options"
	block 4 "$(option 1 "c0000201$(hex_of host)00"; option 0 '')$options"
	packet 0 1 "$(udp 1)" "$options"
	block 2 "$(number 8 0; number 4 2; number 4 29; number 4 29; pad "$(udp 2)")$options"
	block 5 "$(number 4 0; number 8 0)$options"
}

test_a_merge_leaves_out_what_is_marked_do_not_copy() {
	local copyable

	section | binary none
	marked_section | binary wanted
	marked_section marked | binary little
	order=big marked_section marked | binary big
	bloom-pcap dedup little none -w - | cmp - wanted
	bloom-pcap dedup none big -w - | cmp - wanted
	bloom-pcap dedup little -w - | cmp - little

	copyable=$(block 0xbad 0000000101020304; interface 101 0 "$(option 2988 0000000162; option 2989 00000001)")
	binary in <<<"$(section "$(option 0 '')")$copyable"
	bloom-pcap dedup in none -w - | cmp - in
}

test_files_merge_by_time_and_keep_their_precision() {
	printf '%s\n' '1001 1' '5001 3' '9001 2' | capture a.pcap 1 ns
	printf '%s\n' '2000 1' '3000 2' | capture b.pcap
	printf '%s\n' '0 4' '4000 3' '20000 5' | capture c.pcap
	capture empty.pcap </dev/null
	same '0 1001 3000 4000 20000' "$(kept a.pcap empty.pcap b.pcap c.pcap)"
	same '' "$(kept empty.pcap)"
}

# One UDP packet in VXLAN, sent from two ports.
test_tunnels_get_a_warning_unless_they_are_taken_off() {
	local vxlan='08 00 00 00 00 00 01 00' ethernet='02 00 00 00 00 01 02 00 00 00 00 02 08 00'
	local ip='45 00 00 1c 00 01 00 00 40 11 00 00 c0 00 02 01 c0 00 02 02' udp='00 09 00 09 00 08 00 00'
	local port command

	for port in 1000 1001; do
		text2pcap -q -u $port,4789 - $port.pcap <<<"0000 $vxlan $ethernet $ip $udp" &>/dev/null
	done
	command=(dedup -w /dev/null --window none 1000.pcap 1001.pcap)
	says '2 of the 2 packets are in tunnels' 0 bloom-pcap "${command[@]}"
	says 'try --key packet --inner' 0 bloom-pcap "${command[@]}" --key payload
	[[ $(bloom-pcap "${command[@]}" --inner 2>&1) == '2 packets read, 1 written, 1 dropped'* ]]
}

test_time_may_step_back() {
	local hour=$((3600000 * MS))

	printf '%s\n' "$((100 * US)) 1" "$((90 * US)) 1" "$((200 * US)) 2" | capture disorder.pcap
	same '90000 200000' "$(kept disorder.pcap)"
	# After the clock is set back, the window still runs.
	printf '%s\n' "$hour 1" '0 1' "$US 1" "$((5 * MS)) 1" | capture reset.pcap
	same "$hour 0 $((5 * MS))" "$(kept reset.pcap)"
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
}

test_losing_unique_packets_is_an_error() {
	awk 'BEGIN { for (i = 1; i <= 10000; i++) print i * 1000, i }' | capture unique.pcap
	refused 'unique packets were taken for copies' \
		bloom-pcap dedup unique.pcap --kind bits -n 1k --window none -w out.pcap
}

test_passing_copies_for_want_of_room_is_an_error() {
	local definition

	awk 'BEGIN { for (i = 0; i < 20000; i++) print i * 1000, 1 + i % 10000 }' | capture in.pcap
	for definition in '--window 1s' '--window none' '--kind bits --window 1s'; do
		echo precious >out
		# shellcheck disable=SC2086
		refused 'over the capacity of 1000 keys*raise -n' bloom-pcap dedup $definition -n 1k in.pcap -w out
		same precious "$(cat out)"
		# shellcheck disable=SC2086
		says '10000 written' 0 bloom-pcap dedup $definition -n 11k in.pcap -w out
	done
}

test_a_cut_off_file_gives_what_it_holds() {
	printf '%s\n' '1000 1' '2000 1' '3000 2' '4000 3' | capture whole.pcap
	head -c -5 whole.pcap >cut.pcap
	refused 'cut off*after 3 packets*3 packets read, 2 written' bloom-pcap dedup cut.pcap -w out.pcap
	same '1000 3000' "$(packet_times <out.pcap)"
}

test_a_short_snap_length_is_warned_of() {
	printf '%s\n' '1000 1 100' '2000 2 100' | capture whole.pcap
	editcap -s 60 whole.pcap short.pcap
	says 'snap length cut short 2 of' 0 bloom-pcap dedup short.pcap -w out.pcap
	[[ $(bloom-pcap dedup -w out whole.pcap 2>&1) == '2 packets read'* ]]
	[[ $(bloom-pcap dedup -w out --key flow short.pcap 2>&1) == '2 packets read'* ]]
}

# datagram TICKS CHECKSUM [SOURCE]: the headers of an IPv6 datagram, whose 100 bytes were cut off.
datagram() {
	block 6 "$(number 8 0; number 4 "$1"; number 4 48; number 4 148
		printf '60000000006c1140%032x%032x00090009006c%s' "${3-1}" 2 "$2")"
}

test_checksums_tell_cut_datagrams_apart() {
	binary in <<<"$(section; interface 101 48; datagram 1 1111; datagram 2 2222; datagram 3 1111)"
	binary wanted <<<"$(section; interface 101 48; datagram 1 1111; datagram 2 2222)"
	says '2 written, 1 dropped' 0 bloom-pcap dedup in -w out
	cmp wanted out
	says '2 written, 1 dropped' 0 bloom-pcap dedup --inner --ignore ip.id in -w out
	same '[1,1,0]' "$(bloom-pcap study --json --window 1ms in | jq -c '.windows[0] | [.copies, .found, .missed]')"
	# A NAT rewrites the checksum.
	binary nat <<<"$(section; interface 101 48; datagram 1 1111; datagram 2 2222 7)"
	says '1 written, 1 dropped' 0 bloom-pcap dedup --across-nat nat -w out
}

test_nothing_is_overwritten_by_mistake() {
	echo '1000 1' | capture in.pcap
	cp in.pcap copy.pcap
	ln in.pcap link.pcap
	refused 'also an input' bloom-pcap dedup in.pcap -w link.pcap
	refused 'also an input' bloom-pcap dedup in.pcap -w copy.pcap --dropped in.pcap
	# shellcheck disable=SC2094
	refused 'also an input' bloom-pcap dedup - -w - <in.pcap >>in.pcap
	refused 'the same file' bloom-pcap dedup in.pcap -w copy.pcap --dropped ./copy.pcap
	refused 'No such file' bloom-pcap dedup none.pcap -w copy.pcap
	refused 'No such file' bloom-pcap dedup in.pcap -w none/out.pcap
	cmp in.pcap copy.pcap
	refused 'No space left' bloom-pcap dedup in.pcap -w /dev/full
}

test_errors_name_their_cause() {
	echo '1000 1' | capture in.pcap
	echo 'these are not packets, whatever else they may be' >text
	: >empty
	gzip -k text empty
	refused "'text' is not a pcap" bloom-pcap dedup -w out in.pcap text
	refused 'is empty' bloom-pcap dedup -w out empty
	printf '\x28\xb5\x2f\xfd\x24\x00' >in.zst
	refused 'compressed with zstd*zstdcat' bloom-pcap dedup -w out in.zst
	refused "'text.gz' is not a pcap" bloom-pcap dedup -w out text.gz
	refused 'is empty' bloom-pcap dedup -w out empty.gz
	refused 'Is a directory' bloom-pcap dedup -w out .
	refused '-w OUT is missing' bloom-pcap dedup in.pcap
	refused 'too few arguments' bloom-pcap dedup -w out
	refused '--inner needs' bloom-pcap dedup -w out in.pcap --key payload --inner
	refused '--across-nat needs' bloom-pcap dedup -w out in.pcap --key flow --across-nat
}

# Unlike a guest's, this /tmp outlives the tests.
if (($# == 0)); then
	TMPDIR=$(mktemp -d)
	export TMPDIR
	trap 'rm -rf "$TMPDIR"' EXIT
fi
run_tests "$@"
