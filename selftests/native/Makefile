# SPDX-License-Identifier: GPL-2.0
#
# The module's core, compiled unchanged for userspace. The top Makefile includes
# this. NATIVE names the build, so that other compilers and flags keep apart.

NATIVE ?= native
N := build/$(NATIVE)

EMPTY_HEADERS := atomic bitops cache cpumask hrtimer log2 math64 minmax percpu prefetch \
	unaligned unaligned/packed_struct
NATIVE_FLAGS = $(USER_FLAGS) $(TEST_INCLUDES) -I. -isystem build/shim \
	-include selftests/native/shim.h -fno-strict-aliasing -Wno-sign-compare -Wno-shadow \
	-Wno-unused-value $(SANITIZE)
NATIVE_LINK = $(CC) $(NATIVE_FLAGS) -no-pie -o $@ $(filter %.c %.o,$^) -lm -pthread
NATIVE_DEPS := $(filter %.h,$(KMOD)) $(wildcard selftests/*.h selftests/native/*.h) build/shim/.done

NATIVE_CORE := $(addprefix kmod/core/,array batch hash model sizing) kmod/window kmod/packet_key
NATIVE_CORE += selftests/native/filter siphash

# The code generation of Debian's 6.12, less what the kernel patches out at boot.
ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
NATIVE_CORE += kmod/core/avx2
ifeq ($(NATIVE),native)
AS_IN_KERNEL := -O2 -fno-PIE -mno-sse -mno-mmx -mno-80387 -mno-red-zone -mtune=generic -funsigned-char \
	-fcf-protection=branch -fno-jump-tables -falign-jumps=1 -falign-loops=1 \
	-falign-functions=16 -fno-delete-null-pointer-checks -fno-allow-store-data-races \
	-fno-strict-overflow -fconserve-stack -fstack-protector-strong -ftrivial-auto-var-init=zero
endif
$(N)/obj/kmod/core/avx2.o: AS_IN_KERNEL += -msse -msse2 -mavx -mavx2
endif

CORE_OBJECTS := $(NATIVE_CORE:%=$(N)/obj/%.o)
.SECONDARY: $(CORE_OBJECTS)

build/shim/.done: selftests/native/Makefile | build/linux
	mkdir -p build/shim/linux/unaligned
	touch $(EMPTY_HEADERS:%=build/shim/linux/%.h)
	cp $(addprefix build/linux/include/linux/,jhash.h siphash.h) build/shim/linux
	touch $@

$(N)/obj/%.o: %.c $(NATIVE_DEPS)
	@mkdir -p $(@D)
	$(CC) $(NATIVE_FLAGS) $(AS_IN_KERNEL) -c -o $@ $<

$(N)/obj/siphash.o: $(NATIVE_DEPS)
	@mkdir -p $(@D)
	$(CC) $(NATIVE_FLAGS) $(AS_IN_KERNEL) -c -o $@ build/linux/lib/siphash.c

NATIVE_TESTS := $(patsubst selftests/native/%.c,$(N)/%,$(wildcard selftests/native/*_test.c))

.PHONY: native-tests
native-tests: $(NATIVE_TESTS)

$(N)/%_test: selftests/native/%_test.c $(CORE_OBJECTS)
	$(NATIVE_LINK)

$(N)/golden_test: tools/bloomctl/snapshot.c

# It includes the code that it checks, to come between its accesses.
$(N)/interleaving_test: selftests/native/interleaving_test.c kmod/window.c kmod/core/array.c \
		$(NATIVE_DEPS)
	$(CC) $(NATIVE_FLAGS) -o $@ $<

$(N)/large: selftests/native/large.c $(CORE_OBJECTS)
	$(NATIVE_LINK)

.PHONY: fuzzers
fuzzers: $(addprefix $(N)/,keys_fuzz packet_fuzz snapshot_fuzz)

$(N)/keys_fuzz: selftests/fuzz/keys_fuzz.c $(BLOOMCTL)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer -o $@ $< \
		$(addprefix tools/bloomctl/,columns.c keys.c lines.c)

$(N)/%_fuzz: selftests/fuzz/%_fuzz.c tools/bloomctl/snapshot.c $(CORE_OBJECTS)
	$(CC) $(NATIVE_FLAGS) -fsanitize=fuzzer -o $@ $^
