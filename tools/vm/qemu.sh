# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What all our machines share: the start of QEMU's command line, and of the kernel's.

# Without VT-x or AMD-V, /dev/kvm is paravirtual, and an ordinary kernel hangs in it.
if [[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
	qemu=(qemu-system-x86_64 -accel kvm -cpu max)
else
	# Under emulation, five-level paging and "fast" string instructions are slow.
	qemu=(qemu-system-x86_64 -accel "tcg,thread=multi" -cpu "max,la57=off,erms=off")
fi
qemu+=(-smp 2 -nic none -nodefaults -display none -no-reboot)

# Anything that the kernel reports as its own fault ends the run.
boot="console=ttyS0 panic=-1 oops=panic panic_on_warn=1"
# For speed: random addresses would have every program translated anew.
boot+=" norandmaps mitigations=off cryptomgr.notests no_timer_check tsc=reliable init_on_alloc=0"
