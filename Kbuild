# SPDX-License-Identifier: GPL-2.0

kernel-has = $(shell grep -qsw $(1) $(srctree)/include/linux/$(2) && echo y)

ccflags-y := $(addprefix -I$(src),/ /kmod /kmod/include /kmod/compat) -include $(src)/kmod/compat/compiler.h
ccflags-y += -DBLOOM_VERSION='"$(shell sed -n 's/^PACKAGE_VERSION=//p' "$$(dirname "$$(realpath $(src)/Kbuild)")/dkms.conf")"'
ccflags-$(call kernel-has,hrtimer_setup,hrtimer.h) += -DHAVE_HRTIMER_SETUP
ccflags-$(call kernel-has,lock_is_unlock,filelock.h) += -DHAVE_LOCK_IS_UNLOCK
ccflags-$(call kernel-has,vm_flags_mod,mm.h) += -DHAVE_VM_FLAGS_MOD

# Every file of these folders is part of bloom.ko. Those named *_avx2.c are for x86-64 alone.
bloom-objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/kmod/,$(1)))))
bloom-avx2 := $(call bloom-objects,core/*/*_avx2.c)

obj-m := bloom.o
bloom-y := $(filter-out $(bloom-avx2),$(call bloom-objects,*.c core/*.c core/*/*.c)) kmod/net/frames.o
bloom-$(CONFIG_X86_64) += $(bloom-avx2)
$(foreach object,$(bloom-avx2),$(eval CFLAGS_$(object) := -msse -msse2 -mavx -mavx2))

ifdef CONFIG_NETFILTER_XTABLES
obj-m += xt_bloom.o
xt_bloom-y := kmod/net/xt_bloom.o
endif

no-kfuncs := $(shell BLOOM_BTF="$(BLOOM_BTF)" sh $(src)/kmod/compat/kfuncs-obstacle $(objtree) $(KERNELRELEASE))

ifneq ($(no-kfuncs),)
CFLAGS_kmod/main.o := -DNO_KFUNCS='"$(no-kfuncs)"'
$(if $(need-modorder),$(info Skipping bloom_bpf.ko: $(no-kfuncs)))
else ifneq ($(wildcard $(objtree)/vmlinux),)
obj-m += bloom_bpf.o
bloom_bpf-y := kmod/net/kfuncs.o kmod/net/holds.o
else
# With no vmlinux kbuild gives modules no BTF, and then they offer no kfuncs. So we
# add it ourselves, on top of the BTF in the kernel's image.
obj-m += bloom_bpf.o
bloom_bpf-y := kmod/net/kfuncs.btf.o kmod/net/holds.o
targets += kernel.btf kmod/net/kfuncs.o
$(obj)/kmod/net/kfuncs.o: part-of-module := y
endif

base-btf := $(obj)/kernel.btf

# An updated image can be older than our last build, so compare contents and not times.
filechk_kernel_btf = BLOOM_BTF="$(BLOOM_BTF)" \
	$(PERL) $(src)/kmod/compat/kernel-btf $(objtree) $(KERNELRELEASE)

$(base-btf): FORCE
	$(call filechk,kernel_btf)

run-pahole = LLVM_OBJCOPY="$(OBJCOPY)" $(PAHOLE) -J $(PAHOLE_FLAGS) --btf_base $(base-btf)

# Since Linux 7.0 a script runs pahole and resolve_btfids.
ifneq ($(wildcard $(srctree)/scripts/gen-btf.sh),)
add-btf = $(CONFIG_SHELL) $(srctree)/scripts/gen-btf.sh --btf_base $(base-btf) $@
else ifneq ($(wildcard $(RESOLVE_BTFIDS)),)
add-btf = $(run-pahole) $(MODULE_PAHOLE_FLAGS) $@ && $(RESOLVE_BTFIDS) -b $(base-btf) $@
else
add-btf = $(run-pahole) $@ && $(PERL) $(src)/kmod/compat/resolve-btfids -b $(base-btf) $@
endif

# modpost warns of any section that it does not know and that is not loaded.
quiet_cmd_bloom_btf = BTF [M] $@
      cmd_bloom_btf = cp $< $@ && $(add-btf) && \
	$(OBJCOPY) $(foreach name,.BTF .BTF.base,--set-section-flags $(name)=alloc,readonly) $@

$(obj)/kmod/net/kfuncs.btf.o: $(obj)/kmod/net/kfuncs.o $(base-btf) FORCE
	$(call if_changed,bloom_btf)
