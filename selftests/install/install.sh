#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install from the packages, over the last release's, and from a clone of the last commit, each in a
# Debian 12 machine with its own disk and systemd. ./guest does the checking.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/vm/cache.sh
. "$top/tools/vm/cache.sh"
# shellcheck source=tools/vm/qemu.sh
. "$top/tools/vm/qemu.sh"

isolation=()
released=3e853c5

# The machine has no network, so it gets all that either route depends on beforehand.
make_root() {
	local mirror

	mirror=$(debian_mirror)
	debootstrap --variant=minbase bookworm root "$mirror" >/dev/null
	# Linux 6.12 is among the security updates, so use the same sources as this machine.
	cp -rL /etc/apt/sources.list* root/etc/apt
	chroot root apt-get -qq update
	DEBIAN_FRONTEND=noninteractive chroot root apt-get -qq install --no-install-recommends \
		systemd-sysv udev initramfs-tools linux-{image,headers}-6.12-amd64 pahole git make \
		gcc libc6-dev pkgconf clang libbpf-dev libxdp-dev libxtables-dev iptables-persistent iproute2 \
		iputils-ping nftables jq zlib1g-dev libjson-c-dev libmnl-dev bpftool python3 >/dev/null
	chroot root apt-get clean
	# These are left for our packages to pull in. Only the last release's need libpcap.
	chroot root apt-get -qq install --no-install-recommends --download-only dkms xz-utils zstd libpcap0.8
	cat >root/etc/systemd/system/guest.service <<-EOF
		[Unit]
		After=netfilter-persistent.service
		[Service]
		ExecStart=/bin/bash -c 'mount -t 9p -o trans=virtio share /mnt && /mnt/selftests/install/guest'
		ExecStopPost=systemctl --no-block reboot
		StandardOutput=file:/dev/ttyS0
		[Install]
		WantedBy=multi-user.target
	EOF
	chroot root systemctl enable guest.service
	echo '/dev/vda / ext4 defaults 0 0' >root/etc/fstab
	cp root/boot/vmlinuz-* vmlinuz
	cp root/boot/initrd.img-* initrd
	mke2fs -q -t ext4 -d root disk 4G
	rm -rf root
}

# run_step ROUTE STEP
run_step() {
	timeout 3600 "${qemu[@]}" -m 3G -serial "file:$2.log" -drive file=disk,format=raw,if=virtio \
		-virtfs local,path=share,mount_tag=share,security_model=none,readonly=on \
		-kernel "$machine/vmlinuz" -initrd "$machine/initrd" -append "$boot root=/dev/vda rw \
			quiet modules_load=9pnet_virtio systemd.mask=serial-getty@ttyS0.service route=$1 step=$2"
	grep -q "^$2 passed" "$2.log" || fail "$(tail -n 60 "$2.log")"
}

# prove ROUTE STEP...
prove() {
	local step

	trap 'rm -rf "$PWD"' EXIT
	((EUID == 0)) || fail "making the machine's disk needs root"
	"$top/tools/need" debootstrap e2fsprogs git
	prepare_qemu 6.1
	machine=$(cached install-machine-7 make_root)
	cp --sparse=always "$machine/disk" disk
	git clone -q "file://$top" share
	[[ $1 == clone ]] || make -s -C share deb >/dev/null
	if [[ $1 == upgrade ]]; then
		git clone -q "file://$top" old
		git -C old checkout -q $released
		make -s -C old deb >/dev/null
		mv old/build share/released
	fi
	for step in "${@:2}"; do
		run_step "$1" "$step"
	done
}

test_from_the_packages() {
	prove packages install damaged remove
}

test_from_a_clone() {
	prove clone install damaged remove
}

test_over_the_last_release_and_then_with_no_module() {
	prove upgrade release upgraded moduleless
}

# build_release COMMIT TARGET...: in a directory of that name, for the guest's kernel.
build_release() {
	mkdir "$1"
	git -C "$top" archive "$1" | tar -xC "$1"
	make -s -j2 -C "$1" GUEST=6.12 KDIR="$("$top/tools/vm/kernel" 6.12)/build" "${@:2}"
}

# Unlike 0.2.0, the last release understands every request of today's bloomctl.
test_reloading_the_modules_of_earlier_releases() {
	trap 'rm -rf "$PWD"' EXIT
	"$top/tools/vm/run" true
	build_release 21fdfbf vm-files
	build_release $released build/vm/6.12/bloom.ko
	"$top/tools/vm/run" "$top/selftests/install/upgrade" "$PWD/21fdfbf/build" "$PWD/$released/build"
}

as_nobody() {
	setpriv --reuid nobody --regid nogroup --clear-groups --reset-env "$@"
}

# The README's example of uniq, on this machine and so with no module.
test_uniq_for_any_user_from_the_package_and_from_a_clone() {
	trap 'rm -rf "$PWD"' EXIT
	"$top/tools/need" git
	git clone -q "file://$top" source
	make -s -C source deb >/dev/null
	dpkg -x source/build/bloom-tools_*.deb unpacked
	printf 'GET /%s\n' a b a c b >access.log
	chown -R nobody .
	same $'GET /a\nGET /b\nGET /c' "$(as_nobody unpacked/usr/bin/bloomctl uniq <access.log)"

	as_nobody git clone -q "file://$PWD/source" clone
	as_nobody make -s -C clone -j2 tools KDIR=/nonexistent
	same $'GET /a\nGET /b\nGET /c' "$(as_nobody clone/build/bloomctl uniq <access.log)"
}

test_lintian_finds_no_error() {
	trap 'rm -rf "$PWD"' EXIT
	"$top/tools/need" git lintian
	git clone -q "file://$top" source
	make -s -C source deb >/dev/null
	lintian --allow-root --fail-on error source/build/*.deb
}

# modules_for RELEASE OPTION...: what dkms.conf expects of a kernel with a vmlinux and those options.
# shellcheck disable=SC2034,SC2153
modules_for() (
	kernelver=$1 kernel_source_dir=$PWD arch=x86_64 dkms_tree=$PWD
	mkdir -p include/config
	touch vmlinux
	printf 'CONFIG_%s=y\n' "${@:2}" | tee .config >include/config/auto.conf
	set +e
	# shellcheck source=dkms.conf
	. "$top/dkms.conf"
	[[ ! $1 =~ $BUILD_EXCLUSIVE_KERNEL ]] || echo "${BUILT_MODULE_NAME[*]}"
)

test_what_dkms_skips() {
	trap 'rm -rf "$PWD"' EXIT
	same '' "$(modules_for 5.10.0-30-amd64 NETFILTER_XTABLES)$(modules_for 6.0.12 NETFILTER_XTABLES)"
	same 'bloom xt_bloom bloom_bpf' "$(modules_for 6.8.0-40-generic NETFILTER_XTABLES DEBUG_INFO_BTF_MODULES)"
	same 'bloom bloom_bpf' "$(modules_for 6.12.0 DEBUG_INFO_BTF_MODULES)"
	same bloom "$(modules_for 7.0.1 NET)"
}

run_tests "$@"
