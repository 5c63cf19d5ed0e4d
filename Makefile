# SPDX-License-Identifier: GPL-2.0
#
# Everything is built into build/. "make help" lists the targets.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS ?= -O2 -g
CLANG ?= clang
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow
USER_FLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -I. -Iuapi \
	-include tools/common/basics.h $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
BPF_FLAGS = -O2 -g -target bpf -Wall -Iuapi -idirafter kmod/include \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)

UAPI := $(wildcard uapi/linux/*.h)
KFUNCS := kmod/include/bloom_kfuncs.h
KMOD := Kbuild $(UAPI) $(shell find kmod -type f)

.DEFAULT_GOAL := all
include tools/lib/Makefile
BLOOMCTL := $(wildcard tools/common/*.[ch] tools/bloomctl/*.[ch] tools/bloomctl/*/*.[ch]) \
	tools/lib/kbloom.h $(UAPI) dkms.conf

.PHONY: all modules tools clean help demo vm-files
.DELETE_ON_ERROR:

all: modules tools ## the modules, for the running kernel or KDIR=, and the tools

modules:
	+@tools/kbuild $(KDIR) build .

# Only bloomctl is needed to use the module, so the rest waits for its libraries.
have = $(shell { $(1); } >/dev/null 2>&1 && echo y)
TOOLS := build/bloomctl
TOOLS += $(if $(call have,pkg-config xtables),build/libxt_bloom.so)
TOOLS += $(if $(call have,pkg-config libbpf && command -v $(CLANG)),build/bloom-xdp)
TOOLS += $(if $(call have,pkg-config libpcap && test -n "$(KERNEL_HEADERS)"),build/bloom-pcap)

tools: $(TOOLS)
	@$(if $(filter %.so,$^),:,echo "Skipping libxt_bloom.so: it needs pkgconf and libxtables-dev")
	@$(if $(filter %-xdp,$^),:,echo "Skipping bloom-xdp: it needs pkgconf, libbpf-dev and clang")
	@$(if $(filter %-pcap,$^),:,echo "Skipping bloom-pcap: it needs pkgconf, libpcap-dev and any kernel's headers")

build/bloomctl: $(BLOOMCTL) build/libkbloom.a
	$(CC) $(USER_FLAGS) -o $@ $(filter %.c %.a,$^) $(LIB_LIBS)

build/libxt_bloom.so: tools/iptables/libxt_bloom.c tools/lib/ioctls.c kmod/core/key_types.c \
		$(LIB_HEADERS) | build
	$(CC) $(USER_FLAGS) -shared -fPIC -fvisibility=hidden -o $@ $(filter %.c,$^) -lxtables

build/dedup.bpf.o: tools/xdp/dedup.bpf.c tools/xdp/dedup.h $(KFUNCS) $(UAPI) | build
	$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -c -o $@ $<

build/dedup.bpf.inc: build/dedup.bpf.o
	od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g' >$@

build/bloom-xdp: $(filter-out %.bpf.c,$(wildcard tools/xdp/*.[ch])) build/dedup.bpf.inc \
		$(LIB) $(LIB_HEADERS)
	$(CC) $(USER_FLAGS) -Ibuild -o $@ $(filter %.c,$^) -lbpf

build/bloom-pcap: $(wildcard tools/pcap/*) $(sort $(LIB) $(CORE)) tools/lib/local.c tools/lib/siphash.c \
		$(CORE_HEADERS)
	$(CC) $(USER_FLAGS) $(CORE_FLAGS) -o $@ $(filter %.c,$^) -lpcap

build:
	mkdir -p $@

# What tools/vm/run needs, for the guest kernel GUEST with its headers in KDIR.
ifdef GUEST
vm-files: build/vm/$(GUEST)/bloom.ko build/bloomctl build/libxt_bloom.so build/bloom-xdp \
	build/bloom-pcap

build/vm/$(GUEST)/bloom.ko: $(KMOD) $(dir $(KDIR))release
	+tools/kbuild $(KDIR) $(@D) . W=1
endif

demo: ## deduplicate words and packets in a throwaway VM
	@tools/vm/check-host
	@tools/need wamerican-insane iputils-ping tcpdump
	@tools/vm/run tools/demo

clean: ## remove build/; downloads and guest kernels stay in ~/.cache/bloom
	rm -rf build

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

-include selftests/Makefile tools/package/Makefile
