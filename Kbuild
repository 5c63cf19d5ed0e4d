# SPDX-License-Identifier: GPL-2.0

kernel-has = $(shell grep -qsw $(1) $(srctree)/include/linux/$(2) && echo y)

ccflags-y := -I$(src) -I$(src)/kmod/include -I$(src)/kmod/compat -include $(src)/kmod/compat/compiler.h
ccflags-$(call kernel-has,hrtimer_setup,hrtimer.h) += -DHAVE_HRTIMER_SETUP

bloom-core := array batch chain chain_batch chain_sizing clock digest generations hash headers \
	key_types model nh packet plan sizing slice slots slots_sizing tunnels
bloom-filter := apply bits contents filter growing memory names owner report slots sweeper upkeep \
	whole window words
bloom-doors := api device frames ioctl_batch ioctl_range
bloom-avx2 := kmod/core/avx2/jhash.o kmod/core/avx2/probe.o

obj-m := bloom.o
bloom-y := kmod/main.o $(foreach layer,core filter doors,$(bloom-$(layer):%=kmod/$(layer)/%.o))
bloom-$(CONFIG_X86_64) += $(bloom-avx2) kmod/filter/vector.o
$(foreach object,$(bloom-avx2),$(eval CFLAGS_$(object) := -msse -msse2 -mavx -mavx2))

ifdef CONFIG_NETFILTER_XTABLES
obj-m += xt_bloom.o
xt_bloom-y := kmod/doors/xt_bloom.o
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
bloom_bpf-y := kmod/doors/kfuncs.o
else ifdef need-modorder
$(info Skipping bloom_bpf.ko: $(no-kfuncs))
endif
