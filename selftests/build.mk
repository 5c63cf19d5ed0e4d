# SPDX-License-Identifier: GPL-2.0
#
# Tests and lint. The top Makefile includes this.

TEST_INCLUDES := -isystem build/linux/tools/testing/selftests
TEST_FLAGS = $(USER_FLAGS) $(TEST_INCLUDES) -Wno-sign-compare -Wno-shadow -fno-strict-aliasing

.PHONY: check test test-debug test-debug-tools test-kcsan test-cross test-large test-mutants test-soak \
	test-backports fuzz lint device-tests guest-modules

check: ## all the tests that need no VM and no privilege
	@selftests/run check

test: ## those, and the rest on Debian's 6.1 and 6.12
	@selftests/run check guests

test-debug: ## the modules under KASAN, UBSAN, lockdep, kmemleak and fault injection
	@selftests/run debug

test-debug-tools: ## snapshots and XDP, from the shell, on that kernel
	@selftests/run debug-tools

test-kcsan: ## the race tests under KCSAN
	@selftests/run kcsan

test-backports: ## the suite on the newest kernel in Debian's backports; needs root
	@selftests/run backports

test-cross: ## the core on s390x and i686, and the modules built for arm64 and i386
	@selftests/run cross

test-large: ## 500 million keys, and a filter of 2 GiB
	@selftests/run large

test-mutants: ## check that the tests catch planted bugs
	@selftests/run mutants

test-soak: ## 20 minutes of everything at once, on the debug kernel
	@selftests/run soak

fuzz: ## libFuzzer on the parsers; FUZZ_SECONDS=20 each
	@selftests/run fuzz

lint: | build/linux ## checkpatch, kernel-doc, shellcheck, sparse and warnings
	@selftests/lint

# The kselftest harness, checkpatch and the kernel's hashes, from Debian's source.
build/linux: | build
	source=$$(tools/vm/source) && ln -sfn "$$source/linux" $@

DEVICE_TESTS := $(patsubst selftests/device/%.c,build/device/%,$(wildcard selftests/device/*_test.c))
TEST_PROGRAMS := $(patsubst selftests/device/%.c,build/%.o,$(wildcard selftests/device/*.bpf.c))
DEVICE_DEPS := $(wildcard selftests/*.h selftests/device/*.h) $(UAPI)

device-tests: $(DEVICE_TESTS) $(TEST_PROGRAMS) build/device/traffic build/device/tc_dedup \
	$(addprefix build/device32/,abi_test keys_test contents_test bloomctl)

build/device/%: selftests/device/%.c $(DEVICE_DEPS) | build/linux
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $(filter %.c,$^) -pthread $(if $(findstring kfuncs,$@),-lbpf)

build/device/kfuncs_test: tools/cli/bpf/hold_tag.c

build/device/%: selftests/net/%.c $(DEVICE_DEPS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -o $@ $< -pthread $(if $(findstring tc_dedup,$@),-lbpf)

build/device32/%: selftests/device/%.c $(DEVICE_DEPS) | build/linux
	@mkdir -p $(@D)
	i686-linux-gnu-gcc $(TEST_FLAGS) -static -o $@ $<

LIB_OBJECTS_32 := $(patsubst %.c,build/device32/obj/%.o,$(filter-out %_avx2.c,$(LIB_SOURCES)))
OBJECTS_32 := $(LIB_OBJECTS_32) \
	$(patsubst build/%,build/device32/obj/%,$(BLOOMCTL_OBJECTS) $(COMMON_OBJECTS))

$(LIB_OBJECTS_32): OBJECT_FLAGS := $(CORE_FLAGS)

$(OBJECTS_32): build/device32/obj/%.o: %.c dkms.conf
	@mkdir -p $(@D)
	i686-linux-gnu-gcc $(USER_FLAGS) $(OBJECT_FLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS_32:.o=.d)

build/device32/bloomctl: $(OBJECTS_32)
	libraries=$$(selftests/foreign-libraries i386) && \
	i686-linux-gnu-gcc -static -o $@ $^ -L"$$libraries" $(LIB_LIBS) -ljson-c

build/capture: selftests/pcap/capture.c selftests/frames.h | build
	$(CC) $(TEST_FLAGS) -o $@ $<

$(TEST_PROGRAMS): build/%.o: selftests/device/%.c $(KFUNCS) $(DEVICE_DEPS) | build
	$(CLANG) $(BPF_FLAGS) -c -o $@ $<

ifdef GUEST
guest-modules: $(addprefix build/vm/$(GUEST)/,bloom_selftest.ko log_connections.ko)

build/vm/$(GUEST)/bloom_selftest.ko: $(wildcard selftests/module/*) build/vm/$(GUEST)/bloom.ko
	+tools/kbuild $(KDIR) $(@D) selftests/module W=1

# After the other, because the two share a tree of links.
build/vm/$(GUEST)/log_connections.ko: $(wildcard tools/sample/*) build/vm/$(GUEST)/bloom_selftest.ko
	+tools/kbuild $(KDIR) $(@D) tools/sample W=1
endif

include selftests/native/Makefile selftests/bench/Makefile
