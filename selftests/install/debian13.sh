#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The README's two commands, on a clone of the last commit in a Debian 13 with nothing but make.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/vm/cache.sh
. "$top/tools/vm/cache.sh"

# The mounts end with the test.
isolation=(unshare --mount)

inside() {
	chroot root env -i -C /bloom HOME=/root PATH=/usr/sbin:/usr/bin "$@"
}

test_the_demo_and_the_suite() {
	local mirror

	trap 'umount -l root; rm -rf --one-file-system "$PWD"' EXIT
	"$top/tools/need" debootstrap git
	mirror=$(debian_mirror)
	debootstrap --variant=minbase --include=make trixie root "$mirror" >/dev/null
	git clone -q "file://$top" root/bloom
	mount --bind root root
	mount -t proc proc root/proc
	mount --rbind /dev root/dev
	inside make demo
	inside make test
}

run_tests "$@"
