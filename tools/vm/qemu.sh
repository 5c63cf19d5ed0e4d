# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What all our machines share: QEMU, the start of its command line, and of the
# kernel's. It needs cache.sh.

# Debian 13's, with its libraries. Before 8.1, one emulated CPU can go on running
# code that another has patched, and a kernel that flips a static key dies of int3.
# Later versions can too, but it has taken a busy host and hundreds of flips.
fetch_qemu() {
	echo "Downloading Debian 13's QEMU into $PWD"
	use_release trixie
	update_lists
	private_apt apt-get install --download-only --no-install-recommends qemu-system-x86
	extract apt/archives/*.deb
	rm -rf apt
}

# prepare_qemu KERNEL: sets the array qemu.
prepare_qemu() {
	local usr libraries cpu=max

	# Nearly all real machines have an invariant TSC, and windows of slots take another path
	# without one. Linux 6.1 tests that path.
	[[ $1 == 6.1 ]] || cpu+=,invtsc=on

	usr=$(cached qemu fetch_qemu)/root/usr
	libraries=$usr/lib/x86_64-linux-gnu
	qemu=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$usr/bin/qemu-system-x86_64"
		-L "$usr/share/qemu" -L "$usr/share/seabios" -no-user-config
		-smp 2 -nic none -nodefaults -display none -no-reboot)

	# Without VT-x or AMD-V, /dev/kvm is paravirtual, and an ordinary kernel hangs in it.
	if [[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		qemu+=(-accel kvm -cpu "$cpu")
	else
		# Under emulation, five-level paging and "fast" string instructions are slow.
		# The emulated TSC is the host's, but QEMU must be forced to call it invariant.
		qemu+=(-accel "tcg,thread=multi" -cpu "$cpu,x-force-features=on,la57=off,erms=off,fsrm=off")
	fi
}

# Anything that the kernel reports as its own fault ends the run.
boot="console=ttyS0 panic=-1 oops=panic panic_on_warn=1"
# For speed: random addresses would have every program translated anew.
boot+=" norandmaps mitigations=off cryptomgr.notests no_timer_check tsc=reliable init_on_alloc=0"
