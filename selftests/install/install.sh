#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install from the packages, and from a clone of the last commit, each in a
# Debian 12 machine with its own disk and systemd. ./guest does the checking.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/vm/cache.sh
. "$top/tools/vm/cache.sh"
# shellcheck source=tools/vm/qemu.sh
. "$top/tools/vm/qemu.sh"

isolation=()

# The machine has no network, so it gets all that either route depends on beforehand.
make_root() {
	local mirror

	mirror=$(debian_mirror)
	debootstrap --variant=minbase bookworm root "$mirror" >/dev/null
	# Linux 6.12 is among the security updates, so use the same sources as this machine.
	cp -rL /etc/apt/sources.list* root/etc/apt
	chroot root apt-get -qq update
	DEBIAN_FRONTEND=noninteractive chroot root apt-get -qq install --no-install-recommends \
		systemd-sysv udev initramfs-tools linux-{image,headers}-6.12-amd64 dkms pahole git make \
		gcc libc6-dev pkgconf clang libbpf-dev libxtables-dev libpcap-dev iptables-persistent iproute2 \
		iputils-ping >/dev/null
	chroot root apt-get clean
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
			quiet systemd.mask=serial-getty@ttyS0.service route=$1 step=$2"
	grep -q "^$2 passed" "$2.log" || fail "$(tail -n 60 "$2.log")"
}

prove() {
	trap 'rm -rf "$PWD"' EXIT
	((EUID == 0)) || fail "making the machine's disk needs root"
	"$top/tools/need" debootstrap e2fsprogs git
	prepare_qemu
	machine=$(cached install-machine-2 make_root)
	cp --sparse=always "$machine/disk" disk
	git clone -q "file://$top" share
	[[ $1 != packages ]] || make -s -C share deb >/dev/null
	run_step "$1" install
	run_step "$1" remove
}

test_from_the_packages() {
	prove packages
}

test_from_a_clone() {
	prove clone
}

run_tests "$@"
