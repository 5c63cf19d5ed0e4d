# SPDX-License-Identifier: GPL-2.0
#
# bloom-xdp. The top Makefile includes this.

build/tools/xdp/program.o: build/dedup.skel.h
build/tools/xdp/failures.o: build/failures.skel.h
build/tools/xdp/pass.o: build/pass.skel.h

build/bloom-xdp: $(XDP_OBJECTS) $(BPF_OBJECTS) $(COMMON_OBJECTS) build/libkbloom.a
	$(LINK) -lxdp -lbpf -lmnl
