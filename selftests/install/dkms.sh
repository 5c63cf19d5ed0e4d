#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Have DKMS build for a kernel that is not running, as it does at a kernel update, and then boot
# that kernel with the result. The build runs on this machine, in trees of its own.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

isolation=()
PATH=$PATH:/usr/sbin

# lay_out KERNEL: its image, and its headers with no vmlinux, as Ubuntu and Fedora ship them.
# Sets release and headers.
lay_out() {
	local kernel_dir

	trap 'rm -rf "$PWD"' EXIT
	kernel_dir=$("$top/tools/vm/kernel" "$1")
	release=$(<"$kernel_dir/release")
	headers=$PWD/usr/src/linux-headers-$release
	mkdir -p boot "$headers"
	ln -s "$kernel_dir/vmlinuz" "boot/vmlinuz-$release"
	find "$kernel_dir/build/" -mindepth 1 -maxdepth 1 ! -name vmlinux -exec ln -st "$headers" {} +
}

test_the_firewall_works_at_the_first_boot_of_a_new_kernel() {
	local version built

	lay_out 6.12
	version=$(sed -n 's/^PACKAGE_VERSION=//p' "$top/dkms.conf")
	make -s -C "$top" install-dkms DESTDIR="$PWD"
	mkdir dkms
	dkms build "bloom/$version" -k "$release" --kernelsourcedir "$headers" \
		--sourcetree "$PWD/usr/src" --dkmstree "$PWD/dkms" || fail "$(cat dkms/bloom/*/build/make.log)"
	built=$(echo "$PWD/dkms/bloom/$version/$release"/*/module)
	# shellcheck disable=SC2016
	"$top/tools/vm/run" --kernel 6.12 --timeout 300 bash -ec '
		rmmod bloom_bpf xt_bloom bloom
		for name in bloom xt_bloom bloom_bpf; do
			insmod "$0/$name".ko*
		done
		bloomctl create bad --key net
		bloomctl add bad 127.0.0.2
		bloom-firewall attach bad --src --dev lo
		ping -qc 1 -W 60 127.0.0.1
		! ping -qc 1 -W 1 -I 127.0.0.2 127.0.0.1 || exit
		[[ $(bloom-firewall status --json | jq ".[0].matched") == 1 ]]' "$built"
}

obstacle() {
	sh "$top/kmod/compat/kfuncs-obstacle" "$headers" "$release" || echo "status $?"
}

test_without_the_image_the_reason_is_given() {
	lay_out 6.1
	# Neither this machine's /boot nor its running kernel may stand in.
	mv "boot/vmlinuz-$release" boot/vmlinuz-6.1-new
	release=6.1-new
	same '' "$(obstacle)"
	mv boot/vmlinuz-6.1-new image
	[[ $(obstacle) == *'image of the kernel is not installed'* ]]
	same '' "$(BLOOM_BTF=image obstacle)"
	head -c 1000000 image >boot/vmlinuz-6.1-new
	[[ $(obstacle) == *'cannot be unpacked'* ]]
	[[ $(BLOOM_BTF=/dev/null obstacle) == *'holds no BTF'* ]]
}

run_tests "$@"
