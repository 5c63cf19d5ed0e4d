# SPDX-License-Identifier: GPL-2.0
#
# Everything is built into build/. "make help" lists the targets.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(or $(shell PATH=$$PATH:/usr/sbin; command -v bpftool),bpftool)
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow
USER_FLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -I. -Iuapi -Ikmod -Itools -Itools/lib \
	-include tools/cli/basics.h $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
BPF_FLAGS = -O2 -g -target bpf -Wall -I. -Iuapi -Itools -idirafter kmod/include \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)

UAPI := $(wildcard uapi/linux/*.h)
KFUNCS := kmod/include/bloom_kfuncs.h
KMOD := Kbuild dkms.conf $(UAPI) $(shell find kmod -type f)

.DEFAULT_GOAL := all
include tools/lib/Makefile

# The first number changes only if programs that were linked before would break.
SONAME := libkbloom.so.0
SHARED_LIB := $(SONAME).$(word 2,$(subst ., ,$(VERSION))).$(word 3,$(subst ., ,$(VERSION)))

objects = $(patsubst %.c,build/%.o,$(filter-out %.bpf.c,$(sort $(shell find $(1) -name '*.c'))))
COMMON_OBJECTS := $(patsubst %.c,build/%.o,$(wildcard tools/cli/*.c))
BLOOMCTL_OBJECTS := $(call objects,tools/bloomctl)
PCAP_OBJECTS := $(call objects,tools/pcap)
XDP_OBJECTS := $(call objects,tools/xdp)
BPF_OBJECTS := $(call objects,tools/cli/bpf)
FIREWALL_OBJECTS := $(call objects,tools/firewall)
IPTABLES_OBJECTS := $(call objects,tools/iptables)
TOOL_OBJECTS := $(COMMON_OBJECTS) $(BLOOMCTL_OBJECTS) $(PCAP_OBJECTS) $(XDP_OBJECTS) \
	$(IPTABLES_OBJECTS) $(BPF_OBJECTS) $(FIREWALL_OBJECTS)

.PHONY: all modules tools clean help demo vm-files
.DELETE_ON_ERROR:

all: modules tools ## the modules, for the running kernel or KDIR=, and the tools

modules:
	+@tools/kbuild $(KDIR) build .

# Only bloomctl is needed to use filters, so tools that need other libraries are built if those are there.
have = $(shell { $(1); } >/dev/null 2>&1 && echo y)
TOOLS := build/bloomctl build/bloom-pcap
TOOLS += $(if $(call have,pkg-config xtables),build/libxt_bloom.so)
TOOLS += $(if $(call have,pkg-config libbpf libmnl && command -v $(CLANG) && command -v "$(BPFTOOL)"),\
	build/bloom-firewall $(if $(call have,pkg-config libxdp),build/bloom-xdp))

tools: $(TOOLS) build/$(SHARED_LIB) ## the tools and the library, which need no kernel headers
	@$(if $(filter %.so,$^),:,echo "Skipping libxt_bloom.so: it needs pkgconf and libxtables-dev")
	@$(if $(filter %-firewall,$^),:,echo "Skipping bloom-firewall: it needs pkgconf, libbpf-dev, libmnl-dev, clang and bpftool")
	@$(if $(filter %-xdp,$^),:,echo "Skipping bloom-xdp: it needs pkgconf, libbpf-dev, libxdp-dev, libmnl-dev, clang and bpftool")

$(TOOL_OBJECTS): build/%.o: %.c dkms.conf
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(OBJECT_FLAGS) -MMD -MP -c -o $@ $<

-include $(TOOL_OBJECTS:.o=.d)

# The tools link the library statically, so that they run from build/ as they are.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c %.o,$^) $(filter %.a,$^) $(LIB_LIBS) $(CLI_LIBS)

$(addprefix build/,bloomctl bloom-pcap bloom-xdp bloom-firewall): private CLI_LIBS := -ljson-c

build/$(SHARED_LIB): $(LIB_OBJECTS) tools/package/libkbloom.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,tools/package/libkbloom.map,-z,defs

build/bloomctl: $(BLOOMCTL_OBJECTS) $(COMMON_OBJECTS) build/libkbloom.a
	$(LINK)

build/bloom-pcap: $(PCAP_OBJECTS) $(COMMON_OBJECTS) build/libkbloom.a
	$(LINK)

$(IPTABLES_OBJECTS): OBJECT_FLAGS := -fPIC -fvisibility=hidden

build/libxt_bloom.so: $(IPTABLES_OBJECTS) build/libkbloom.a
	$(LINK) -shared -Wl,--exclude-libs,ALL -lxtables

include tools/cli/bpf/Makefile tools/firewall/Makefile tools/xdp/Makefile

build:
	mkdir -p $@

# What tools/vm/run needs, for the guest kernel GUEST with its headers in KDIR.
ifdef GUEST
vm-files: build/vm/$(GUEST)/bloom.ko build/bloomctl build/libxt_bloom.so build/bloom-xdp \
	build/bloom-pcap build/bloom-firewall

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
	@sed -n 's/^\([a-z0-9_.-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 23

include tools/python/Makefile
-include selftests/build.mk selftests/library/Makefile tools/package/Makefile
