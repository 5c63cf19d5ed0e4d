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

test_another_interpreter_gets_its_own_directory() {
	/usr/bin/python3 -m venv --without-pip venv
	make -s -C "$top" install-python PYTHON="$PWD/venv/bin/python"
	same True "$(venv/bin/python -Ic 'import kbloom; print(kbloom.Filter().add("a"))')"
}

# Copy the sources to ./checkout, and give this directory to a user who is not root.
leave_root() {
	mkdir checkout
	cp -a "$top"/{COPYING,Makefile,README.md,dkms.conf,pyproject.toml,setup.py,docs,kmod,tools,uapi} checkout
	as_user=(env HOME="$PWD" TMPDIR="$PWD" PATH=/usr/bin:/bin)
	((EUID == 0)) || return 0
	chown -R 65534:65534 .
	as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups "${as_user[@]}")
}

test_the_tools_install_into_a_prefix_of_ones_own() {
	leave_root
	"${as_user[@]}" make -s -C checkout -j2 install-tools PREFIX="$PWD/.local" CFLAGS=-O1
	same True "$("${as_user[@]}" python3 -Bc 'import kbloom; print(kbloom.Filter().add("a"))')"
	same a "$(.local/bin/bloomctl uniq <<<$'a\na')"
	"${as_user[@]}" make -s -C checkout uninstall PREFIX="$PWD/.local"
	same '' "$(find .local ! -type d)"
}

# pip_installs SOURCE: the build's own packages come from Debian's wheels, so this needs no network.
pip_installs() {
	local version

	"${as_user[@]}" python3 -m venv venv
	"${as_user[@]}" venv/bin/pip --isolated -q install --no-index --find-links /usr/share/python-wheels "$1"
	rm -rf checkout
	cat >program.py <<-'END'
		import importlib.metadata, kbloom
		with kbloom.create("./seen") as seen:
		    new: bool = seen.add("a")
		print(new, kbloom.__version__, importlib.metadata.version("kbloom"))
	END
	version=$(bloomctl --version)
	same "True ${version#* } ${version#* }" "$("${as_user[@]}" venv/bin/python -I program.py)"
	same a "$(held ./seen a b)"
	/usr/bin/python3 -m mypy --strict --python-executable venv/bin/python program.py
}

test_pip_installs_a_checkout() {
	leave_root
	pip_installs ./checkout
}

test_pip_installs_from_git() {
	leave_root
	"${as_user[@]}" sh -ec 'cd checkout; git init -q; git add .
		git -c user.name=test -c user.email=test@bloom.invalid commit -qm Test'
	pip_installs "git+file://$PWD/checkout"
}

test_without_python_it_is_skipped() {
	same 'Skipping the Python module: it needs python3-dev' \
		"$(make -s -C "$top" install-python PYTHON=/nowhere DESTDIR="$PWD/root")"
	[[ ! -e root ]]
}

run_tests "$@"
