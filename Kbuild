# SPDX-License-Identifier: GPL-2.0

kernel-has = $(shell grep -qsw $(1) $(srctree)/include/linux/$(2) && echo y)

ccflags-y := -I$(src) -I$(src)/kmod/include
ccflags-$(call kernel-has,hrtimer_setup,hrtimer.h) += -DHAVE_HRTIMER_SETUP
ccflags-$(call kernel-has,get_unaligned_le32,unaligned.h) += -DHAVE_LINUX_UNALIGNED_H

obj-m := bloom.o
bloom-y := $(addprefix kmod/core/,array.o batch.o hash.o model.o sizing.o)
bloom-y += $(addprefix kmod/,contents.o filter.o memory.o names.o rotation.o window.o)
bloom-y += $(addprefix kmod/,device.o keys.o main.o packet_key.o packets.o user_bits.o user_keys.o)
bloom-$(CONFIG_X86_64) += kmod/core/avx2.o kmod/vector.o
CFLAGS_kmod/core/avx2.o := -msse -msse2 -mavx -mavx2

ifdef CONFIG_NETFILTER_XTABLES
obj-m += xt_bloom.o
xt_bloom-y := kmod/xt_bloom.o
endif

# Without BTF the module would load, and offer no kfuncs.
ifneq ($(call kernel-has,__bpf_kfunc_start_defs,btf.h)$(call kernel-has,BTF_KFUNCS_START,btf_ids.h),yy)
no-kfuncs := this kernel is too old for its kfuncs, which need 6.12
else ifndef CONFIG_DEBUG_INFO_BTF_MODULES
no-kfuncs := this kernel has no CONFIG_DEBUG_INFO_BTF_MODULES
else ifeq ($(wildcard $(objtree)/vmlinux),)
no-kfuncs := these kernel headers have no vmlinux to base its BTF on
endif

ifndef no-kfuncs
obj-m += bloom_bpf.o
bloom_bpf-y := kmod/bloom_bpf.o
else ifdef need-modorder
$(info Skipping bloom_bpf.ko: $(no-kfuncs))
endif
