#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-xdp with several ports and with targets, and the script that restores it. See ports.sh.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/ports.sh
. "$(dirname "$0")/ports.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"

sent=0

outputs() {
	echo "$(received sensor) $(received auditor)"
}

# What attach may change on a device.
state() {
	ip -o link show "$1" | tr -s '<,> ' '\n' | sed -nE '/^(PROMISC|xdp|xdpgeneric)$/p' | xargs
	ethtool -k "$1" | grep ^rx-vlan-offload
}

# A veth's ring has 256 places, so a burst stays below that.
race() {
	local first

	for first in 0 200 400; do
		traffic tap0,tap1 $first 200
		eventually is "$((first + 200)) $((first + 200))" outputs
	done
	traffic tap0,tap1 0 80 3
	eventually is '840 840' outputs
	same '1680 840 840 0 0' "$(total packets new copies unkeyed failed_redirects)"
}

test_one_of_two_racing_copies_leaves_in_native_mode() {
	build_broker
	same '' "$(bloom-xdp attach pkts span0 span1 --to ids0 --copies-to audit0 2>&1)"
	race
	same 'span1: native mode, filter pkts, sending copies to audit0, sending the rest to ids0' \
		"$(bloom-xdp status span1 | sed -n 1p)"
}

# Under "ip netns exec", as here, no BPF file system is mounted.
test_and_in_generic_mode_with_ports_attached_one_by_one() {
	build_broker
	mount -t tmpfs tmpfs /sys/fs/bpf
	bloom-xdp attach pkts span0 --to ids0 --copies-to audit0 --generic
	bloom-xdp attach pkts span1 --to ids0 --copies-to audit0 --generic
	race

	# On a port that is alone, a repeat is a copy.
	bloom-xdp detach span1
	traffic tap0 1000 1 3
	eventually is '841 845' outputs
}

test_the_frames_that_leave_are_those_that_bloom_pcap_writes() {
	local ack data tagged cut line time=0 frames

	ack=$ETHERNET$(tcp) data=$ETHERNET$(tcp aa) tagged=${ETHERNET%0800}810000070800$(udp 2) cut=${ETHERNET}4500001d
	frames=("0 $ack" "1 $ack" "1 $ack" "0 $ack" "1 $ack" "0 $data" "0 $data" "1 $data" "1 $tagged"
		"0 $ETHERNET$(udp 2)" "0 $cut" "1 $cut" "0 $ack" "0 $ack" "0 $ETHERNET$(udp 3)")
	{
		section; interface 1; interface 1
		for line in "${frames[@]}"; do
			packet "${line% *}" $((++time)) "${line#* }"
		done
	} | binary in.pcapng
	says '9 written, 6 dropped' 0 bloom-pcap dedup --window 1h in.pcapng -w firsts --dropped copies

	build_broker
	bloom-xdp attach pkts span0 span1 --to ids0 --copies-to audit0
	timeout 300 tcpdump -Z root -s 200 -c 9 -i sensor -w sensor.pcap 2>sensor.log &
	timeout 300 tcpdump -Z root -s 200 -c 6 -i auditor -w auditor.pcap 2>auditor.log &
	eventually grep -qs listening sensor.log
	eventually grep -qs listening auditor.log
	printf 'tap%s\n' "${frames[@]}" | traffic -
	eventually is '9 6' outputs
	wait
	same "$(frames_in firsts)" "$(frames_in sensor.pcap)"
	same "$(frames_in copies)" "$(frames_in auditor.pcap)"
	same '15 7 6 2' "$(total packets new copies unkeyed)"
}

# lose STATE COUNT: with the target in that state, ten more frames bring the failures to COUNT.
lose() {
	traffic tap0,tap1 $((sent += 10)) 10
	eventually is "$2" total failed_redirects
	same "$1" "$(bloom-xdp status --json | jq -r '.[0].to_state')"
}

test_frames_that_a_target_does_not_take_are_counted() {
	build_broker
	bloom-xdp attach pkts span0 --to ids0
	bloom-xdp attach pkts span1 --to ids0
	ip link set sensor down
	lose down 10
	ip link set sensor up
	ip link set ids0 down
	lose down 20

	# Attaching again keeps the counters, and must not count twice.
	ip link set ids0 up
	bloom-xdp attach pkts span0 span1 --to ids0
	ip link delete ids0
	lose gone 30
	[[ $(bloom-xdp status) == *'sending the rest to ids0 (gone)'* ]]

	bloom-xdp detach span0 span1
	bloom-xdp attach pkts span0 span1 --to audit0 --generic
	ip link set audit0 mtu 68
	lose 'MTU too small' 10
}

test_a_target_that_cannot_work_is_refused_with_the_remedy() {
	build_broker
	ip link add bridge0 up type bridge
	refused "'bridge0' cannot take redirects*--generic" bloom-xdp attach pkts span0 --to bridge0 --ignore-carrier
	ip link set auditor mtu 1400
	refused "'auditor' is 1400*mtu 1500" bloom-xdp attach pkts span0 --copies-to audit0
	ip link set audit0 mtu 1400
	refused "'audit0' is 1400*mtu 1500" bloom-xdp attach pkts span0 --copies-to audit0
	refused "'lo' is not an Ethernet" bloom-xdp attach pkts span0 --to lo
	refused 'no network device' bloom-xdp attach pkts span0 --to none0
	refused 'given twice' bloom-xdp attach pkts span0 span0
	refused 'one device' bloom-xdp attach pkts span0 --to ids0 --to audit0
	refused 'give one of them' bloom-xdp attach pkts span0 --copies-to ids0 --count-only
	ip link set ids0 down
	refused "'ids0' is down; run" bloom-xdp attach pkts span0 --to ids0 --generic
	printf 'link set %s\n' 'ids0 up' 'sensor down' | ip -batch -
	refused 'no carrier' bloom-xdp attach pkts span0 --to ids0 --generic
	same '' "$(bloom-xdp status)"
	bloom-xdp attach pkts span0 --to ids0 --generic --ignore-carrier
}

target_up() {
	bloom-xdp status span0 --prometheus | sed -n 's/^bloom_xdp_target_up{.*} //p'
}

test_a_plain_veth_is_made_ready_and_gets_each_frame_unchanged() {
	local serial mtu=9000

	build_broker
	printf 'link set %s mtu 9000\n' span0 tap0 span1 tap1 ids0 sensor | ip -batch -
	if ! native_xdp_sends_jumbo_frames; then
		refused 'cannot take jumbo frames*to 3480, or use --generic' bloom-xdp attach pkts span0 --to ids0
		mtu=3480
		printf 'link set %s mtu 3480\n' span0 span1 | ip -batch -
	fi
	same '' "$(bloom-xdp attach pkts span0 span1 --to ids0 2>&1)"
	same 'native native' "$(bloom-xdp status --json | jq -r 'map(.mode) | join(" ")')"
	for serial in {1..20}; do
		tcp_frame "$serial" 1500
		tcp_frame $((serial + 100)) $mtu
	done | expect_each_frame_once
	refused 'only receives frames' bloom-xdp detach sensor

	bloom-xdp detach span1
	same 1 "$(target_up)"
	xdp-loader unload sensor --all
	same 0 "$(target_up)"
	[[ $(bloom-xdp status) == *'to ids0 (not ready)'* ]]
	bloom-xdp attach pkts span0 --to ids0
	same 1 "$(target_up)"
	bloom-xdp detach span0
	[[ $(ip link) != *xdp* ]]
	same 0 "$(pins)"
}

# The namespace has no name, and only a process keeps it, as with a container.
test_a_sensor_in_another_namespace_is_made_ready() {
	local container

	build_broker
	unshare --net sh -c 'echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; touch started; exec sleep inf' &
	container=(nsenter --net --target $!)
	eventually test -e started
	ip link set sensor netns $! up
	bloom-xdp attach pkts span0 span1 --to ids0
	same 1 "$(target_up)"
	{ tcp_frame 1 1500; tcp_frame 2 1500; } | expect_each_frame_once "${container[@]}"
	bloom-xdp attach pkts span0 span1 --to audit0
	[[ $("${container[@]}" ip link) != *xdp* ]]
}

test_a_sensor_is_an_input_too_with_no_bpf_file_system() {
	build_broker
	mount -t tmpfs tmpfs /sys/fs/bpf
	bloomctl create other --key packet -n 1k --window 1h
	bloom-xdp attach pkts span0 --to ids0
	bloom-xdp attach other sensor
	bloom-xdp detach sensor
	traffic tap0 0 10
	eventually is 10 received sensor
}

test_status_tells_of_an_overloaded_filter() {
	quiet_namespace
	add_ports span0
	bloomctl create pkts --key packet -n 1k --window 1h
	bloom-xdp attach pkts span0 --generic
	traffic tap0 0 1000
	same false "$(bloom-xdp status --json | jq '.[0].overloaded')"
	traffic tap0 1000 3000
	same true "$(bloom-xdp status --json | jq '.[0].overloaded')"
	[[ $(bloom-xdp status) == *'has been overloaded'*'raise its -n'* ]]
	bloom-xdp status --prometheus | grep -xF 'bloom_xdp_overloaded{filter="pkts",port="span0"} 1'
}

test_a_loop_is_refused() {
	build_broker
	ip link add vlan0 link span1 up type vlan id 5
	refused "loop*leave through 'span0'" bloom-xdp attach pkts span0 --to span0
	refused "loop*leave through 'span1'" bloom-xdp attach pkts span0 span1 --copies-to vlan0
	refused "loop*come back in through 'span1'" bloom-xdp attach pkts span0 span1 --to tap1

	bloomctl create other --key packet -n 1k --window 1h
	bloom-xdp attach pkts span0 --to ids0 --generic
	refused "loop*'sensor'" bloom-xdp attach pkts sensor
	refused loop bloom-xdp attach other sensor --to tap0 --generic
	printf 'link %s\n' 'add bridge0 type bridge' 'set auditor master bridge0' 'set tap1 master bridge0' | ip -batch -
	refused "loop*'span1'" bloom-xdp attach other span1 --to audit0
}

# compile NAME: a program that passes everything.
compile() {
	clang -O2 -g -target bpf -c -o "$1.o" -x c - <<-EOF
		struct xdp_md { int data; };
		__attribute__((section("xdp"))) int $1(struct xdp_md *ctx) { return 2; }
	EOF
}

test_all_ports_or_none_and_each_as_it_was() {
	local before

	build_broker
	bloomctl create other --key packet -n 1k --window 1h
	ip link set span1 promisc on
	# The kernel refuses a program below a device that has one, and bloom-xdp cannot foresee that.
	printf 'link add %s\n' 'last0 type veth' 'vlan0 link last0 type vlan id 5' | ip -batch -
	bloom-xdp attach other span1 vlan0
	before=$(state span0; state span1; bloom-xdp status)

	refused "cannot attach to 'last0'" bloom-xdp attach pkts span0 span1 last0 --to ids0
	same "$before" "$(state span0; state span1; bloom-xdp status)"
	bloomctl destroy pkts
	bloom-xdp detach vlan0
	refused 'in use by bloom-xdp on span1' bloomctl destroy other

	bloom-xdp attach other span0 span1 --to ids0
	same $'PROMISC xdp\nrx-vlan-offload: off' "$(state span0)"
	refused 'no XDP program' bloom-xdp detach span0 span1 ids0
	bloom-xdp detach span0 span1
	same $'\nrx-vlan-offload: on\nPROMISC\nrx-vlan-offload: on' "$(state span0; state span1)"
	bloomctl destroy other
}

pins() {
	find /sys/fs/bpf -name '*-prog' | wc -l
}

test_a_port_is_shared_through_libxdp() {
	build_broker
	compile neighbour
	ip link set span1 xdp object neighbour.o section xdp
	refused "'span1' has another XDP program, 'neighbour'" bloom-xdp attach pkts span0 span1

	bloom-xdp attach pkts span0 --copies-to audit0
	xdp-loader load span0 neighbour.o
	[[ $(xdp-loader status span0) == *' 15 '*bloom_dedup*neighbour* ]]
	traffic tap0 0 10
	eventually is '0 10' outputs
	bloom-xdp detach span0
	[[ $(xdp-loader status span0) == *neighbour* ]]
	same 1 "$(pins)"
	bloomctl destroy pkts
}

test_a_port_that_goes_lets_go_of_its_filter() {
	build_broker
	bloom-xdp attach pkts span0 span1 --to ids0
	printf 'link %s\n' 'set span0 xdp off' 'delete span1' 'delete ids0' | ip -batch -
	eventually is 'pkts bloom-xdp on span0' cat /proc/net/bloom_holds
	refused 'no XDP program' bloom-xdp detach span0
	bloomctl destroy pkts
	same 0 "$(pins)"
	[[ $(state span0) != *PROMISC* ]]
}

test_any_name_stays_text_in_json_and_for_prometheus() {
	build_broker
	ip link add $'a"\\\x01é' type veth peer $'b\xff'
	bloom-xdp attach pkts $'a"\\\x01é' $'b\xff' span0 --to ids0
	traffic tap0 0 5
	eventually is '5 0' outputs
	same $'a"\\\x01é b\\xff span0' "$(bloom-xdp status --json | jq -r 'map(.port) | sort | join(" ")')"
	bloom-xdp status --prometheus --output text
	promtool check metrics <text
	grep -qxF 'bloom_xdp_copies_total{filter="pkts",port="span0"} 5' text
	grep -qxF 'bloom_xdp_target_up{filter="pkts",port="span0",role="to",target="ids0"} 1' text
	same 'span0 10 5 5 0 0 0' "$(bloom-xdp status span0 | tail -n 1 | xargs)"
	same '[]' "$(exits 1 bloom-xdp status span1 --json 2>/dev/null | jq -c .)"
}

attachments() {
	CONFIGURATION_DIRECTORY=etc "$top/tools/package/attachments" "$@"
}

test_declared_ports_are_attached_as_they_appear() {
	quiet_namespace
	bloomctl create pkts --key packet -n 1k --window 1h
	mkdir etc
	attachments start
	printf '\xef\xbb\xbf# Taps\r\n\r\nspan0 span1 --to=ids0  # to the sensor' >etc/pkts.xdp
	add_ports span0
	says 'ids0 is not there yet' 1 attachments start
	add_ports ids0
	printf 'link set %s down\n' span0 ids0 | ip -batch -
	says 'span1 is not there yet' 1 attachments start
	same span0 "$(bloom-xdp status --json | jq -r '.[].port')"

	add_ports span1
	attachments mention span1
	attachments mention ids0
	exits 1 attachments mention span
	attachments start
	traffic tap0,tap1 0 10
	eventually is 10 received sensor

	echo tap0 >etc/absent.xdp
	says 'no filter named*etc/absent.xdp' 1 attachments start
}

run_tests "$@"
