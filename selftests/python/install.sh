#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The installed Python package, as a program outside the checkout sees it.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest
unset MAKEFLAGS MAKELEVEL

test_debians_python_looks_where_it_is_installed() {
	local prefix path

	for prefix in /usr /usr/local; do
		make -s -C "$top" install-python DESTDIR="$PWD/root" PREFIX=$prefix
		path=$(/usr/bin/python3 -Ic 'import site; print(*("root" + p for p in site.getsitepackages()), sep=":")')
		same True "$(PYTHONPATH=$path /usr/bin/python3 -c 'import kbloom; print(kbloom.Filter().add("a"))')"
		[[ $(find root -name py.typed) && $(find root -name _core.pyi) ]]
		make -s -C "$top" uninstall DESTDIR="$PWD/root" PREFIX=$prefix
		same '' "$(find root ! -type d)"
	done
}

test_without_python_it_is_skipped() {
	same 'Skipping the Python module: it needs python3-dev' \
		"$(make -s -C "$top" install-python PYTHON=/nowhere DESTDIR="$PWD/root")"
	[[ ! -e root ]]
}

run_tests "$@"
