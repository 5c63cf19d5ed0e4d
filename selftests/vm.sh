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

test_ones_own_module_and_program() {
	trap 'rm -rf "$PWD"' EXIT
	mkdir 'my module'
	cp "$top/tools/sample/log_connections.c" 'my module/mine.c'
	echo 'obj-m := mine.o' >'my module/Kbuild'
	# The module's filter is the first to get a name.
	sed 's/FILTER_ID\t1/FILTER_ID 2/' "$top/tools/sample/first_datagram.bpf.c" >mine.bpf.c
	cat >script <<-'EOF'
		bloomctl create talks --kind slots --key biflow -n 100
		for word in one two; do
			echo $word | socat -u - UDP:127.0.0.1:9,bind=127.0.0.2:7
		done
		bloomctl stats --json | jq -r '.[] | "\(.name) \(.new) \(.seen)"'
		bloomctl test talks 'udp 127.0.0.2 7 127.0.0.1 9'
	EOF
	# The module sees the first datagram, and the error that it brings.
	same $'connections 2 0\ntalks 1 1\nudp 127.0.0.2 7 127.0.0.1 9' \
		"$("$top/tools/vm/run" --module 'my module' --bpf mine.bpf.c sh script)"
	same 'my module/Kbuild my module/mine.c' "$(echo 'my module'/*)"
	says 'has none' 125 "$top/tools/vm/run" --module . true
	echo 'int x;' >empty.c
	says 'has no program' 125 "$top/tools/vm/run" --bpf empty.c true
}

test_another_system_is_told_at_once_what_it_needs() {
	trap 'rm -rf "$PWD"' EXIT
	mkdir bin
	printf '#!/bin/sh\necho riscv64\n' >bin/uname
	chmod +x bin/uname
	PATH=$PWD/bin:$PATH refused 'needs Debian 12 or 13 on x86-64*on riscv64' make -C "$top" demo
	PATH=$PWD/bin:$PATH refused 'needs Debian 12 or 13 on x86-64*on riscv64' make -C "$top" test
}

test_only_a_kernel_that_dies_before_the_modules_is_booted_again() {
	trap 'rm -rf "$PWD"' EXIT
	says 'booting once more*Kernel panic' 125 "$top/tools/vm/run" --append rdinit=/missing true
	# The first line stands for a backtrace that the kernel survived while booting.
	exits 125 "$top/tools/vm/run" sh -c 'echo "<3>CPU: 0 Comm: init Not tainted" >/dev/kmsg
		echo c >/proc/sysrq-trigger' 2>errors
	grep 'Kernel panic' errors
	exits 1 grep 'once more' errors
}

run_tests "$@"
