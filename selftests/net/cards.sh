#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The README's broker on network cards. It needs three joined pairs of igb cards, and then three
# of virtio:
#
#   tools/vm/run --card={igb,igb,igb,virtio,virtio,virtio} selftests/net/cards.sh
# shellcheck disable=SC2119
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/ports.sh
. "$(dirname "$0")/ports.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"

# The cards stay in this network namespace, so each test puts them back as it found them.
isolation=(unshare --mount --pid --fork --kill-child --mount-proc)
roles=(span0 tap0 span1 tap1 ids0 sensor)
declare -A card_of

# rename OLD NEW MTU. Linux 6.1 renames only a device that is down.
rename() {
	printf 'link set %s\n' "$1 down" "$1 name $2" "$2 mtu $3 up"
}

put_back() {
	local role

	bloom-xdp detach span0 span1 2>/dev/null || true
	bloomctl destroy pkts
	for role in "${roles[@]}"; do
		rename "$role" "${card_of[$role]}" 1500
	done | ip -batch -
}

has_carrier() {
	[[ $(<"/sys/class/net/$1/carrier") == 1 ]]
}

# mtu_of DEVICE [OPTION...]
mtu_of() {
	ip "${@:2}" -json link show "$1" | jq '.[0].mtu'
}

# use_cards PAIR PAIR PAIR [MTU]: for span0, span1 and ids0. Their peers are the taps and the sensor.
use_cards() {
	local role cards=({card,peer}"$1" {card,peer}"$2" {card,peer}"$3")

	for role in "${!roles[@]}"; do
		card_of[${roles[role]}]=${cards[role]}
	done
	echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6
	for role in "${roles[@]}"; do
		rename "${card_of[$role]}" "$role" "${4-1500}"
	done | ip -batch -
	bloomctl create pkts --key packet -n 20k --window 1h
	trap put_back EXIT
	ethtool -K sensor gro off
	for role in "${roles[@]}"; do
		eventually has_carrier "$role"
	done
}

# The TCP segments follow on from each other, as in a stream.
ordinary_frames() {
	local serial

	for serial in {1..20}; do
		tcp_frame "$serial" 100
		tcp_frame $((serial + 20)) 1500
	done
	tcp_frame 50 1500 81000007
}

test_igb_delivers_each_frame_once_and_unchanged() {
	use_cards 0 1 2
	same '' "$(bloom-xdp attach pkts span0 span1 --to ids0 2>&1)"
	same 'span0: native mode, filter pkts, dropping copies, sending the rest to ids0' "$(bloom-xdp status | sed -n 1p)"
	ordinary_frames | expect_each_frame_once

	# The taps stand for a switch, which sends such frames whatever its MTU.
	printf 'link set %s mtu 1504\n' tap0 tap1 | ip -batch -
	for role in "${roles[@]}"; do
		eventually has_carrier "$role"
	done
	tcp_frame 60 1500 8100000881000007 | expect_each_frame_once
	same '84 42 0' "$(total packets copies failed_redirects)"

	bloom-xdp detach span0
	same 1504 "$(mtu_of ids0)"
	bloom-xdp detach span1
	same 1500 "$(mtu_of ids0)"
	[[ $(ip link) != *xdp* ]]
}

test_a_raised_mtu_follows_the_target_and_spares_one_with_an_address() {
	use_cards 3 4 5
	mkdir -p /run/netns
	mount -t tmpfs none /run/netns
	ip netns add box
	ip link add feed0 up type veth peer name feed1 netns box
	ip -n box link set feed1 up
	eventually has_carrier feed0

	bloom-xdp attach pkts span0 --to ids0
	bloom-xdp attach pkts span0 --to ids0
	same 1504 "$(mtu_of ids0)"
	bloom-xdp attach pkts span0 --to feed0
	same '1500 1504 1504' "$(mtu_of ids0) $(mtu_of feed0) $(mtu_of feed1 -n box)"
	bloom-xdp detach span0
	same '1500 1500' "$(mtu_of feed0) $(mtu_of feed1 -n box)"

	ip -n box address add 192.0.2.1/24 dev feed1
	says "MTU of 1504*'feed1' has an IP address" 0 bloom-xdp attach pkts span0 --to feed0
	same '1500 1500' "$(mtu_of feed0) $(mtu_of feed1 -n box)"
	bloom-xdp detach span0
	ip link del feed0
}

test_a_raised_mtu_goes_back_when_its_device_becomes_an_input() {
	use_cards 3 4 5
	bloomctl create second --key packet -n 20k --window 1h
	ip link add feed0 up type veth peer name feed1
	ip link set feed1 up
	eventually has_carrier feed0

	bloom-xdp attach pkts span0 --to feed0
	same '1504 1504' "$(mtu_of feed0) $(mtu_of feed1)"
	says "MTU of 1504*change an input" 0 bloom-xdp attach second feed1 --to ids0
	same '1500 1500 1500' "$(mtu_of feed0) $(mtu_of feed1) $(mtu_of ids0)"
	same 'up up' "$(bloom-xdp status --json | jq -r 'map(.to_state) | join(" ")')"
	bloom-xdp detach span0 feed1
	bloomctl destroy second
	ip link del feed0
}

test_virtio_delivers_each_frame_once_and_unchanged() {
	use_cards 3 4 5
	bloom-xdp attach pkts span0 span1 --to ids0
	same 'span0: native mode, filter pkts, dropping copies, sending the rest to ids0' "$(bloom-xdp status | sed -n 1p)"
	ordinary_frames | expect_each_frame_once

	# virtio lets the MTU rise under an XDP program.
	printf 'link set %s mtu 9000\n' "${roles[@]}" | ip -batch -
	if native_xdp_sends_jumbo_frames; then
		for serial in {101..120}; do
			tcp_frame "$serial" 9000
		done | expect_each_frame_once
		same false "$(bloom-xdp status --json | jq 'any(.mtu_too_large)')"
	else
		[[ $(bloom-xdp status span0) == *"(no jumbo frames)"*"drops this port's jumbo frames"* ]]
		bloom-xdp status --prometheus | grep -xF 'bloom_xdp_mtu_too_large{filter="pkts",port="span0"} 1'
		printf 'link set %s mtu 3480\n' "${roles[@]}" | ip -batch -
		tcp_frame 101 3480 | expect_each_frame_once
	fi

	bloom-xdp detach span0 span1
	[[ $(ip link) != *xdp* ]]
}

test_a_target_that_takes_no_program_at_its_mtu_names_generic_mode() {
	use_cards 3 4 2
	ip link set ids0 mtu 9000
	eventually has_carrier ids0
	refused "'ids0' cannot take redirects from native XDP*--generic" bloom-xdp attach pkts span0 span1 --to ids0
	[[ $(ip link) != *xdp* ]]
	bloom-xdp attach pkts span0 span1 --to ids0 --generic
	ordinary_frames | expect_each_frame_once
}

run_tests "$@"
