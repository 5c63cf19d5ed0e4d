#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# tools/vm/run behaves like a local command.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

isolation=()

test_everything_passes_through() {
	trap 'rm -rf "$PWD"' EXIT
	head -c 300000 /dev/urandom >input
	cat >script <<-'EOF'
		cat
		printf '%s|' "$PWD" "$GREETING" "$@" >/dev/stderr
		touch written "$0"
		! touch /etc/written 2>/dev/null && exit 7
	EOF
	# shellcheck disable=SC2016
	GREETING=hello says "$PWD|hello|a  b||\$HOME'|" 7 \
		"$top/tools/vm/run" sh script 'a  b' '' '$HOME'\' <input >output
	cmp input output
	[[ ! -e written ]]
}

test_a_terminal_passes_through() {
	trap 'rm -rf "$PWD"' EXIT
	exits 3 script -qec "'$top/tools/vm/run' --timeout 300 sh -c 'tty; exit 3'" /dev/null >output
	grep /dev/hvc0 output
}

# QEMU 7.2 does not get through this; see tools/vm/qemu.sh.
test_the_kernel_can_patch_code_that_is_running() {
	trap 'rm -rf "$PWD"' EXIT
	# shellcheck disable=SC2016
	same 0 "$("$top/tools/vm/run" bash -ec 'ping -qf 127.0.0.1 >/dev/null &
		for i in {1..1000}; do echo $((i % 2)) >/proc/sys/kernel/sched_schedstats; done
		cat /proc/sys/kernel/sched_schedstats')"
}

run_tests "$@"
