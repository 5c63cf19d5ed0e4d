# SPDX-License-Identifier: GPL-2.0
#
# Tests and lint. The top Makefile includes this.

TEST_INCLUDES := -isystem build/linux/tools/testing/selftests
TEST_FLAGS = $(USER_FLAGS) $(TEST_INCLUDES) -Wno-sign-compare -Wno-shadow -fno-strict-aliasing

.PHONY: check test test-6.1 test-vm test-debug test-debug-tools test-kcsan test-cross test-large \
	test-mutants test-soak test-backports fuzz lint device-tests guest-modules kselftest-tree \
	compile_commands.json

check: ## all the tests that need no VM and no privilege
	@selftests/run check

test: ## those, and the rest in a VM, on Debian's Linux 6.12
	@selftests/run test

test-6.1: ## the VM's tests on Debian's Linux 6.1
	@selftests/run 6.1

test-vm: ## DKMS, and tools/vm/run itself
	@selftests/run vm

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

compile_commands.json: ## for clangd and other editors' tools
	@tools/need --build bear
	rm -rf build/obj
	bear -- $(MAKE) -sB tools native-tests library-tests $(DEVICE_TESTS) \
		$(if $(wildcard $(KDIR)/Makefile),modules)
	sed -i 's|/build/obj/[0-9]*/bloom/|/|' $@

# The kselftest harness and checkpatch.
build/linux: | build
	source=$$(tools/vm/source) && ln -sfn "$$source" $@

DEVICE_TESTS := $(patsubst selftests/device/%.c,build/device/%,$(wildcard selftests/device/*_test.c))
TEST_PROGRAMS := $(patsubst selftests/device/%.c,build/%.o,$(wildcard selftests/device/*.bpf.c))
DEVICE_DEPS := $(wildcard selftests/*.h selftests/device/*.h) $(UAPI)

BPF_TESTS := build/device/kfuncs_test build/device/tc_dedup $(TEST_PROGRAMS)
TESTS_32 := $(addprefix build/device32/,abi_test keys_test contents_test)
TEST_HELPERS := build/device/traffic build/device/uncached

device-tests: $(DEVICE_TESTS) $(BPF_TESTS) $(TEST_HELPERS) $(TESTS_32) build/device32/bloomctl

# What selftests/Makefile installs. A test that cannot be built here is skipped there.
KSELFTEST_FILES = $(TOOLS) $(filter-out $(BPF_TESTS),$(DEVICE_TESTS)) $(TEST_HELPERS) $(LIBRARY_TESTS) \
	$(if $(filter %-firewall,$(TOOLS)),$(BPF_TESTS) build/hold.bpf.o) \
	$(if $(call have,command -v i686-linux-gnu-gcc),$(TESTS_32)) $(if $(HAVE_PYTHON),$(PYTHON_PACKAGE)) \
	$(addprefix selftests/,launch programs golden named net pcap python) $(wildcard selftests/*.sh) \
	tools/package build/linux/tools/testing/selftests/kselftest/ktap_helpers.sh

.SECONDEXPANSION:
kselftest-tree: $$(filter-out build/linux/%,$$(KSELFTEST_FILES)) | build/linux
	tools/need rsync
	mkdir -p $(TREE)
	rsync -aRLS --delete $(KSELFTEST_FILES) $(TREE)

# A test of memory cgroups fills the page cache from this.
build/device/uncached:
	@mkdir -p $(@D)
	truncate -s 56M $@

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

LIB_OBJECTS_32 := $(patsubst %.c,build/device32/obj/%.o,$(filter-out $(X86_ONLY),$(LIB_SOURCES)))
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
