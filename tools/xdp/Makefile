# SPDX-License-Identifier: GPL-2.0
#
# bloom-xdp. The top Makefile includes this.

XDP_PROGRAMS := dedup failures pass

$(XDP_PROGRAMS:%=build/%.bpf.o): build/%.bpf.o: tools/xdp/%.bpf.c tools/xdp/dedup.h \
		tools/xdp/maps.bpf.h tools/cli/bpf/link_traffic.bpf.h $(KFUNCS) $(UAPI) | build
	$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -c -o $@ $<

$(XDP_PROGRAMS:%=build/%.skel.h): build/%.skel.h: build/%.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

build/tools/xdp/program.o: build/dedup.skel.h
build/tools/xdp/failures.o: build/failures.skel.h
build/tools/xdp/pass.o: build/pass.skel.h
$(addprefix build/tools/xdp/,program.o failures.o pass.o): private OBJECT_FLAGS := -Ibuild

build/bloom-xdp: $(XDP_OBJECTS) $(BPF_OBJECTS) $(COMMON_OBJECTS) build/libkbloom.a
	$(LINK) -lxdp -lbpf -lmnl
