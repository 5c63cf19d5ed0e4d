# SPDX-License-Identifier: GPL-2.0
#
# bloom-firewall. The top Makefile includes this.

build/tools/firewall/program.o: build/firewall.skel.h

build/bloom-firewall: $(FIREWALL_OBJECTS) $(BPF_OBJECTS) $(COMMON_OBJECTS) build/libkbloom.a
	$(LINK) -lbpf -lmnl
