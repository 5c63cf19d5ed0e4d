# SPDX-License-Identifier: GPL-2.0
#
# Tests of libkbloom as a program sees it. The top Makefile includes this.

LIBRARY_TESTS := $(patsubst selftests/library/%.c,build/library/%,$(wildcard selftests/library/*_test.c))

.PHONY: library-tests
library-tests: $(LIBRARY_TESTS)

$(LIBRARY_TESTS): build/library/%: selftests/library/%.c $(wildcard selftests/*.h selftests/library/*.h) \
		build/libkbloom.a | build/linux
	@mkdir -p $(@D)
	$(LINK) $(TEST_FLAGS)
