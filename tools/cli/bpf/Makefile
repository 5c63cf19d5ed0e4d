# SPDX-License-Identifier: GPL-2.0
#
# What the tools that load BPF programs share. The top Makefile includes this.

build/hold.bpf.o: tools/cli/bpf/hold.bpf.c $(KFUNCS) $(UAPI) | build
	$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -c -o $@ $<

build/hold.skel.h: build/hold.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

build/tools/cli/bpf/hold.o: build/hold.skel.h
build/tools/cli/bpf/hold.o: private OBJECT_FLAGS := -Ibuild
