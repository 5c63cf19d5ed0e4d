#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# This machine's bloomctl and an emulated one, for $MACHINE, share filter files. "make test-cross" runs this.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

without_guest

foreign() {
	"qemu-${MACHINE/686/386}" "$top/build/$MACHINE/bloomctl" "$@"
}

kinds=('-n 20' '--kind bits -n 20k' '--kind slots -n 20k' '--kind slots -n 20k --window 1h'
	'--kind bits -n 20k --window 1h')

test_both_change_one_file_in_turns() {
	local kind

	for kind in "${kinds[@]}"; do
		# shellcheck disable=SC2086
		bloomctl create --replace ./f $kind --seed 1
		bloomctl save ./f f
		seq 1000 | foreign add ./f
		seq 3000 | bloomctl uniq ./f | cmp - <(seq 1001 3000)
		seq 9000 | foreign uniq ./f | cmp - <(seq 3001 9000)
		seq 10000 | bloomctl test ./f | cmp - <(seq 9000)
		bloomctl check f
		foreign clear ./f
		same 1 "$(bloomctl uniq ./f <<<1)"
	done
}

test_both_change_one_file_at_once() {
	local kind

	seq 20000 >lines
	for kind in "${kinds[@]}"; do
		# shellcheck disable=SC2086
		foreign create --replace ./f $kind --seed 1
		tac lines | foreign uniq ./f >theirs &
		eventually test -s theirs
		bloomctl uniq ./f <lines >ours
		wait $!
		sort -n ours theirs | cmp - lines
		rm theirs
	done
}

test_windows_and_prefixes_mean_the_same() {
	local kind

	foreign create ./net --key net
	foreign add ./net 10.0.0.0/8
	bloomctl add ./net 11.0.0.0/16
	same $'10.1.1.1\n11.0.1.1' "$(foreign test ./net 10.1.1.1 11.0.1.1 11.1.1.1)"
	bloomctl test -q ./net 10.1.1.1
	for kind in bits slots; do
		foreign create ./$kind --kind $kind -n 100 --window 2s
		foreign add ./$kind old
		bloomctl test -q ./$kind old
		eventually bloomctl test -qv ./$kind old
		same old "$(foreign uniq ./$kind <<<old)"
		bloomctl test -q ./$kind old
	done
}

run_tests "$@"
