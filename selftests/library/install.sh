#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The installed library, as a program outside the checkout sees it. This needs no module.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

isolation=()
unset MAKEFLAGS MAKELEVEL

# stage TARGET [VARIABLE=VALUE...]: run the target with ./root for its DESTDIR.
stage() {
	make -s -C "$top" DESTDIR="$PWD/root" PREFIX=/opt/bloom "$@" >/dev/null
}

declared_functions() {
	gcc -E -P -I root/opt/bloom/include root/opt/bloom/include/kbloom.h |
		grep -oP '\bkbloom_\w+(?=\()' | sort -u
}

exported_symbols() {
	nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort
}

test_the_sample_builds_with_pkg_config_alone() {
	local libdir=$PWD/root/opt/bloom/lib64

	stage install-tools LIBDIR=/opt/bloom/lib64
	export PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_LIBDIR=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
	cp root/opt/bloom/share/doc/bloom/sample/new_words.c .
	# These are the commands in its first comment.
	same $'to\nbe\nor\nnot' "$(sed -n 's/^ \*   //p' new_words.c | bash -e)"
	[[ $(ldd new_words) == *"libkbloom.so.0 => $libdir/"* ]]
	same "bloomctl $(pkg-config --modversion kbloom)" "$(root/opt/bloom/bin/bloomctl --version)"
	says 'Message too long' 1 ./new_words < <(head -c $((256 * 1024 * 1024 + 1)) /dev/zero | tr '\0' x) >/dev/null
}

test_the_header_stands_alone_in_c_and_cxx() {
	local flags=(-Wall -Wextra -Werror -fsyntax-only -I root/opt/bloom/include)

	stage install-tools
	gcc "${flags[@]}" -std=c11 -pedantic -xc - <<<'#include <kbloom.h>'
	clang "${flags[@]}" -std=c++11 -xc++ - <<<'#include <kbloom.h>'
}

test_the_header_the_exports_and_the_manual_have_the_same_functions() {
	stage install-tools
	declared_functions >declared
	grep -qx kbloom_create declared
	exported_symbols root/opt/bloom/lib/libkbloom.so | diff declared -
	sed -n '/^\.SH DESCRIPTION/,/^\.SH ERRORS/{/^\.TP/{n;p};/^\.TQ/{n;p}}' \
		root/opt/bloom/share/man/man3/libkbloom.3 | grep -oP '\bkbloom_\w+(?=\()' | sort | diff declared -
}

test_the_library_can_be_opened_at_run_time() {
	stage install-tools
	gcc -o opener -xc - <<<'#include <dlfcn.h>
		int main(int argc, char **argv) { return !dlopen(argv[1], RTLD_NOW); }'
	./opener "$PWD/root/opt/bloom/lib/libkbloom.so"
}

test_the_library_neither_prints_nor_exits() {
	stage install-tools
	nm -D --undefined-only root/opt/bloom/lib/libkbloom.so >imports
	grep -q ' ioctl' imports
	exits 1 grep -E ' _*(exit|abort|assert_fail|perror|puts|v?printf|stdout|stderr|errx?|warnx?)(_chk)?(@|$)' imports
}

test_the_tools_use_nothing_below_the_library() {
	stage install-tools
	nm --undefined-only -j "$top"/build/tools/{bloomctl,cli,iptables,pcap,xdp}/*.o | sort -u >imports
	grep -qx kbloom_open imports
	same '' "$(grep -E '^k?bloom_' imports | comm -23 - <(declared_functions) |
		comm -23 - <(grep -oP '\bkbloom_\w+(?=\(.*;)' "$top/tools/lib/tool_calls.h" | sort -u))"
	exits 1 grep -rE 'BLOOM_IOC_|#include.*(kmod/|handle\.h|shim)' "$top"/tools/{bloomctl,cli,iptables,pcap,python,xdp}
	same '' "$(exported_symbols "$top/build/libxt_bloom.so")"
}

test_uninstall_removes_every_file() {
	stage install-tools
	stage uninstall
	same '' "$(find root ! -type d)"
}

if (($# == 0)); then
	TMPDIR=$(mktemp -d)
	export TMPDIR
	trap 'rm -rf "$TMPDIR"' EXIT
fi
run_tests "$@"
