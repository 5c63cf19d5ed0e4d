# SPDX-License-Identifier: GPL-2.0
#
# Benchmarks. The top Makefile includes this.

.PHONY: bench bench-targets bench-vm

BOOST ?= $(shell selftests/bench/boost-headers)
BENCH := $(addprefix selftests/bench/,bloom.c bpf.c growth.c libbloom.c library.c native.c \
	packets.c results.c)
BENCH_OBJECTS := $(addprefix $(N)/obj/selftests/bench/,bpf_map.o ioctl.o)

bench: ## measure every feature beside its peers, in five minutes
	@tools/need --build g++ libbloom-dev tcpdump wireshark-common time mawk golang-github-dcso-bloom-cli
	@$(MAKE) -s python build/bench/native build/bench/mapped build/bench/places \
		build/bloomctl build/bloom-pcap build/capture BOOST='$(BOOST)'
	@build/bench/native >build/bench.tsv
	@selftests/bench/report build/bench.tsv
	@build/bench/mapped
	@for keys in 70000 3000000; do build/bench/places build/bench $$keys || exit; done
	@selftests/bench/python 100000 10000000
	@for keys in 300 1000000; do selftests/bench/features $$keys || exit; done
	@selftests/bench/keys
	@selftests/bench/pcap
	@for lines in 100000 1000000 10000000; do selftests/bench/commands $$lines || exit; done

bench-targets: ## only the default filter beside Boost.Bloom, in half a minute
	@tools/need --build g++ libbloom-dev
	@$(MAKE) -s build/bench/native BOOST='$(BOOST)'
	@build/bench/native targets >build/bench-targets.tsv
	@selftests/bench/report -v only_targets=1 build/bench-targets.tsv

bench-vm: ## the end-to-end benchmark, emulated; see docs/performance.md for a real machine
	@tools/need --build golang-github-dcso-bloom-cli time
	@$(MAKE) -s build/bench/syscalls build/bench/xdp build/bench/xdp_broker
	@tools/vm/run --memory 4G selftests/bench/end-to-end

build/bench/native: $(BENCH) $(wildcard selftests/bench/*.h) $(CORE_OBJECTS) \
		$(API_OBJECTS) $(BENCH_OBJECTS) \
		$(if $(filter command%,$(origin BOOST)),$(if $(BOOST),build/bench/boost.o))
	@mkdir -p $(@D)
	$(NATIVE_LINK) -isystem build/bench/shim -lbloom -lstdc++ \
		-Wl,--wrap=bloom_env_now,--wrap=bloom_env_cycles,--wrap=bloom_env_cycles_in

# Kernel headers that are empty here. The library's shim and bench/kernel.h stand in for them.
EMPTY_HEADERS := bitops pagemap percpu rbtree sched/signal uaccess unaligned/packed_struct workqueue

build/bench/shim/linux/jhash.h: selftests/bench/Makefile
	mkdir -p $(@D)/sched $(@D)/unaligned
	touch $(EMPTY_HEADERS:%=$(@D)/%.h)
	cp "$$(tools/vm/kernel 6.12)"/root/usr/src/*-common/include/linux/jhash.h $@

$(BENCH_OBJECTS): $(N)/obj/%.o: %.c build/bench/shim/linux/jhash.h
	@mkdir -p $(@D)
	$(CC) -Ikmod/include -isystem build/bench/shim $(NATIVE_FLAGS) $(AS_IN_KERNEL) -MMD -MP -c -o $@ $<

build/bench/boost.o: selftests/bench/boost.cpp selftests/bench/contender.h
	@mkdir -p $(@D)
	$(CXX) -std=c++20 -O3 -DNDEBUG -mavx2 -mbmi2 -Wall -Iuapi -isystem $(BOOST) -c -o $@ $<

build/bench/mapped: selftests/bench/mapped.c selftests/bench/results.c build/libkbloom.a
	@mkdir -p $(@D)
	$(LINK) $(USER_FLAGS) $(CORE_FLAGS)

build/bench/xdp build/bench/xdp_broker: | build/bench/xdp.bpf.o

build/bench/xdp.bpf.o: selftests/bench/xdp.bpf.c selftests/bench/xdp.h $(KFUNCS) $(UAPI)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $@ $<

build/bench/syscalls build/bench/xdp build/bench/xdp_broker: build/bench/%: selftests/bench/%.c selftests/bench/results.c \
		$(COMMON_OBJECTS) build/libkbloom.a
	@mkdir -p $(@D)
	$(LINK) $(USER_FLAGS) -lbpf -ljson-c

build/bench/places: selftests/bench/places.c selftests/bench/results.c build/libkbloom.a
	@mkdir -p $(@D)
	$(LINK) $(USER_FLAGS)
