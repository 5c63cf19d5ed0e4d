# SPDX-License-Identifier: GPL-2.0
#
# The module's core, compiled unchanged for userspace. The top Makefile includes
# this. NATIVE names the build, so that other compilers and flags keep apart.

NATIVE ?= native
N := build/$(NATIVE)

NATIVE_FLAGS = $(USER_FLAGS) $(TEST_INCLUDES) $(CORE_FLAGS) $(SANITIZE)
NATIVE_LINK = $(CC) $(NATIVE_FLAGS) -no-pie -o $@ $(filter %.c %.o,$^) $(LIB_LIBS)
NATIVE_CORE := $(CORE:.c=) tools/lib/env selftests/native/filter

# The code generation of Debian's 6.12, less what the kernel patches out at boot.
ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
ifeq ($(NATIVE),native)
AS_IN_KERNEL := -O2 -fno-PIE -mno-sse -mno-mmx -mno-80387 -mno-red-zone -mtune=generic -funsigned-char -mpopcnt \
	-fcf-protection=branch -fno-jump-tables -falign-jumps=1 -falign-loops=1 \
	-falign-functions=16 -fno-delete-null-pointer-checks -fno-allow-store-data-races \
	-fno-strict-overflow -fconserve-stack -fstack-protector-strong -ftrivial-auto-var-init=zero
endif
$(N)/obj/%_avx2.o: AS_IN_KERNEL += -msse -msse2 -mavx -mavx2
$(N)/obj/%_avx512.o: AS_IN_KERNEL = $(VECTOR_FLAGS)
endif

CORE_OBJECTS := $(NATIVE_CORE:%=$(N)/obj/%.o)
API_OBJECTS := $(patsubst %.c,$(N)/obj/%.o,$(filter-out %/env.c,$(API)))
.SECONDARY: $(CORE_OBJECTS) $(API_OBJECTS)

# The API takes doubles, which the kernel's code generation rules out.
$(API_OBJECTS): AS_IN_KERNEL = $(VECTOR_FLAGS)

$(N)/obj/%.o: %.c | build/linux
	@mkdir -p $(@D)
	$(CC) $(NATIVE_FLAGS) $(AS_IN_KERNEL) -MMD -MP -c -o $@ $<

# The tests themselves are ordinary userspace code.
$(N)/tests/%.o: %.c | build/linux
	@mkdir -p $(@D)
	$(CC) $(NATIVE_FLAGS) -MMD -MP -c -o $@ $<

.PRECIOUS: $(N)/tests/%.o
-include $(shell find $(N) -name '*.d' 2>/dev/null)

NATIVE_TESTS := $(patsubst selftests/native/%.c,$(N)/%,$(wildcard selftests/native/*_test.c))

.PHONY: native-tests
native-tests: $(NATIVE_TESTS)

$(N)/growing_test: private override LDFLAGS += -Wl,--wrap=bloom_env_interrupted
$(N)/sources_test: private override LDFLAGS += -Wl,--wrap=bloom_env_now

$(N)/%_test: $(N)/tests/selftests/native/%_test.o $(CORE_OBJECTS)
	$(NATIVE_LINK)

$(N)/batch_test: $(API_OBJECTS)
$(N)/golden_test: $(API_OBJECTS)
$(N)/addresses_test: $(N)/tests/tools/bloomctl/input/exceptions.o
$(N)/addresses_test $(N)/spellings_test: $(addprefix $(N)/tests/tools/lib/keys/,addresses.o columns.o digits.o)

# For selftests/foreign-files.sh.
$(N)/bloomctl: $(patsubst build/%.o,%.c,$(BLOOMCTL_OBJECTS) $(COMMON_OBJECTS)) $(CORE_OBJECTS) $(API_OBJECTS)
	$(CC) $(USER_FLAGS) -o $@ $^ $(LIB_LIBS) -ljson-c

# These include the code that they check, to come between its accesses.
$(N)/tests/%interleaving_test.o: NATIVE_FLAGS += -DUNMAPPED_ATOMICS
$(filter %interleaving_test,$(NATIVE_TESTS)): $(N)/%: $(N)/tests/selftests/native/%.o \
		$(addprefix $(N)/tests/kmod/core/bits/,sizing.o error_rate.o)
	$(NATIVE_LINK)

$(N)/large: $(N)/tests/selftests/native/large.o $(CORE_OBJECTS)
	$(NATIVE_LINK)

.PHONY: fuzzers
fuzzers: $(addprefix $(N)/,capture_fuzz keys_fuzz mapped_fuzz packet_fuzz snapshot_fuzz)

$(N)/keys_fuzz: selftests/fuzz/keys_fuzz.c $(BLOOMCTL) $(CORE_OBJECTS) $(API_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer -o $@ $< \
		$(addprefix tools/bloomctl/input/,gzip.c heading.c json.c lines.c records.c skim.c table.c) \
		tools/cli/message.c $(filter %.o,$^) $(LIB_LIBS) -ljson-c

$(N)/capture_fuzz: selftests/fuzz/capture_fuzz.c $(wildcard tools/pcap/*) \
		$(CORE_OBJECTS) $(API_OBJECTS)
	$(CC) $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer -o $@ $< \
		$(addprefix tools/pcap/,byte_order.c do_not_copy.c links.c parser.c) $(filter %.o,$^) $(LIB_LIBS)

$(N)/%_fuzz: selftests/fuzz/%_fuzz.c $(CORE_OBJECTS) $(API_OBJECTS)
	$(CC) $(NATIVE_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIB_LIBS)
