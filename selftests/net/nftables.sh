#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The iptables rules that docs/lists.md gives for older kernels, from the files that are installed with it.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"
# shellcheck source=selftests/net/link_traffic.sh
. "$(dirname "$0")/link_traffic.sh"

start_service() {
	CONFIGURATION_DIRECTORY=. STATE_DIRECTORY=. RUNTIME_DIRECTORY=. "$top/tools/package/filters" start
}

# The tests send to port 9.
set_up() {
	build_topology
	echo '--key net -n 1k -p 1e-9' | tee bad.conf >staff.conf
	tee rules.v4 >rules.v6 <"$top/tools/package/firewall/rules"
	sed s/1194/9/ "$top/tools/package/firewall/nftables.conf" >ruleset
	nft -f ruleset
}

# Over IPv4 and IPv6, at the guarded port and then at an open one. The wire doubles each packet.
let_in() {
	local address

	for address in 192.0.2.2 2001:db8::2; do
		arrivals send_udp $address a
		arrivals far bash -c "echo >/dev/udp/$address/10"
	done | xargs
}

test_lists_outlast_a_flush_and_a_saved_ruleset_loads() {
	set_up
	start_service
	same '0 2 0 2' "$(let_in)"
	bloomctl add staff 192.0.2.0/24 2001:db8::/32
	bloomctl add bad 2001:db8::1
	same '2 2 0 0' "$(let_in)"

	nft list ruleset >saved
	nft flush ruleset
	nft -f saved
	same '2 2 0 0' "$(let_in)"

	start_service
	same 2 "$(iptables-legacy-save | grep -c 'm bloom')"
	echo 192.0.2.1 | bloomctl replace bad -
	same '0 0 2 2' "$(let_in)"
}

# "make test-install" does this with the module gone.
test_without_blooms_rules_the_rest_holds_and_the_allowlist_admits_nobody() {
	set_up
	rm bad.conf
	says 'no filter named*cannot load the rules of ./rules.v4' 1 start_service
	bloomctl add staff 192.0.2.0/24
	same '0 2 0 2' "$(let_in)"
}

expect_bogons_to_spare_the_link() {
	build_link
	echo '--key net -n 1k -p 1e-9' | tee bad.conf >staff.conf
	start_service
	bloomctl add bad "${bogons[@]}"
	expect_link_cases pass
}

test_rules_that_drop_spare_what_the_link_needs() {
	sed s/eth0/near0/ "$top/tools/package/firewall/drop.v4" >rules.v4
	sed s/eth0/near0/ "$top/tools/package/firewall/drop.v6" >rules.v6
	expect_bogons_to_spare_the_link
}

test_rules_that_mark_spare_what_the_link_needs() {
	tee rules.v4 >rules.v6 <"$top/tools/package/firewall/rules"
	nft -f "$top/tools/package/firewall/nftables.conf"
	expect_bogons_to_spare_the_link
}

run_tests "$@"
