# SPDX-License-Identifier: GPL-2.0
#
# bloom-firewall. The top Makefile includes this.

build/firewall.bpf.o: tools/firewall/firewall.bpf.c tools/firewall/ruleset.h \
		tools/cli/bpf/link_traffic.bpf.h $(KFUNCS) $(UAPI) | build
	$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -c -o $@ $<

build/firewall.skel.h: build/firewall.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

build/tools/firewall/program.o: build/firewall.skel.h
build/tools/firewall/program.o: private OBJECT_FLAGS := -Ibuild

build/bloom-firewall: $(FIREWALL_OBJECTS) $(BPF_OBJECTS) $(COMMON_OBJECTS) build/libkbloom.a
	$(LINK) -lbpf -lmnl
