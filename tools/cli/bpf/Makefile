# SPDX-License-Identifier: GPL-2.0
#
# How the tools' BPF programs are built. The top Makefile includes this.

BPF_FOLDERS := tools/cli/bpf tools/firewall tools/xdp
BPF_PROGRAMS := $(patsubst %.bpf.c,build/%,$(notdir $(wildcard $(BPF_FOLDERS:=/*.bpf.c))))
vpath %.bpf.c $(BPF_FOLDERS)

$(BPF_PROGRAMS:=.bpf.o): build/%.bpf.o: %.bpf.c | build
	$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -MD -MP -c -o $@ $<

-include $(BPF_PROGRAMS:=.bpf.d)

$(BPF_PROGRAMS:=.skel.h): %.skel.h: %.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

build/tools/cli/bpf/hold.o: build/hold.skel.h
