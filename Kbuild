# SPDX-License-Identifier: GPL-2.0

kernel-has = $(shell grep -qsw $(1) $(srctree)/include/linux/$(2) && echo y)

ccflags-y := -I$(src) -I$(src)/kmod/include -I$(src)/kmod/compat -include $(src)/kmod/compat/compiler.h
ccflags-$(call kernel-has,hrtimer_setup,hrtimer.h) += -DHAVE_HRTIMER_SETUP

bloom-core := array batch chain chain_batch chain_sizing clock digest generations hash headers \
	key_types model nh packet plan sizing slice slots slots_sizing tunnels
bloom-filter := apply bits contents filter growing headroom memory names owner report slots sweeper upkeep \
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

no-kfuncs := $(shell sh $(src)/kmod/compat/kfuncs-obstacle $(objtree) $(KERNELRELEASE))

ifneq ($(no-kfuncs),)
CFLAGS_kmod/main.o := -DNO_KFUNCS='"$(no-kfuncs)"'
$(if $(need-modorder),$(info Skipping bloom_bpf.ko: $(no-kfuncs)))
else ifneq ($(wildcard $(objtree)/vmlinux),)
obj-m += bloom_bpf.o
bloom_bpf-y := kmod/doors/kfuncs.o
else
# With no vmlinux kbuild gives modules no BTF, and then they offer no kfuncs. So we
# add it ourselves, on top of the running kernel's.
BLOOM_BTF ?= /sys/kernel/btf/vmlinux
obj-m += bloom_bpf.o
bloom_bpf-y := kmod/doors/kfuncs.btf.o
targets += kmod/doors/kfuncs.o
$(obj)/kmod/doors/kfuncs.o: part-of-module := y
endif

# Since Linux 7.0 a script runs the two programs.
ifneq ($(wildcard $(srctree)/scripts/gen-btf.sh),)
add-btf = $(CONFIG_SHELL) $(srctree)/scripts/gen-btf.sh --btf_base $(BLOOM_BTF) $@
else
add-btf = LLVM_OBJCOPY="$(OBJCOPY)" $(PAHOLE) -J $(PAHOLE_FLAGS) $(MODULE_PAHOLE_FLAGS) \
	--btf_base $(BLOOM_BTF) $@ && $(RESOLVE_BTFIDS) -b $(BLOOM_BTF) $@
endif

# modpost warns of any section that it does not know and that is not loaded.
quiet_cmd_bloom_btf = BTF [M] $@
      cmd_bloom_btf = cp $< $@ && $(add-btf) && \
	$(OBJCOPY) $(foreach name,.BTF .BTF.base,--set-section-flags $(name)=alloc,readonly) $@

$(obj)/kmod/doors/kfuncs.btf.o: $(obj)/kmod/doors/kfuncs.o FORCE
	$(call if_changed,bloom_btf)
