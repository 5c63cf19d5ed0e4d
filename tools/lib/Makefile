# SPDX-License-Identifier: GPL-2.0
#
# What the tools share. It is internal, and never installed. The top Makefile includes this.

LIB := $(addprefix tools/lib/,definition.c explain.c ioctls.c message.c options.c spelling.c units.c) \
	kmod/core/key_types.c
LIB_HEADERS := $(wildcard tools/lib/*.h) kmod/core/key_types.h kmod/core/prefixes.h $(UAPI) \
	dkms.conf

# The module's core, compiled unchanged for userspace. Of the kernel it needs two
# headers; the others that it names are empty files, and shim.h stands in for them.
# The tools take one key at a time, so they do without batches.
CORE := $(filter-out %batch.c %/slice.c,$(wildcard kmod/core/*.c))
CORE_HEADERS := $(wildcard kmod/core/*.h) $(LIB_HEADERS) build/shim/.done
CORE_FLAGS := -isystem build/shim -include tools/lib/shim.h -fno-strict-aliasing -Wno-sign-compare \
	-Wno-shadow -Wno-unused-value
EMPTY_HEADERS := atomic bitops bits cache math64 minmax prefetch unaligned unaligned/packed_struct
KERNEL_HEADERS ?= $(shell tools/lib/kernel-headers $(KDIR))

build/shim/.done: tools/lib/Makefile
	mkdir -p build/shim/linux/unaligned
	touch $(EMPTY_HEADERS:%=build/shim/linux/%.h)
	cp $(addprefix $(KERNEL_HEADERS)/,jhash.h siphash.h) build/shim/linux
	touch $@
