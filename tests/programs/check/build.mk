# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Each C file here is a program, check_NAME, to run under the checker.

CHECK_TESTS := $(patsubst tests/programs/check/%.c,$(BUILD)/tests/check_%,\
	$(wildcard tests/programs/check/*.c))

TEST_PROGRAMS += $(CHECK_TESTS) $(BUILD)/tests/check_touch_asan

# The tests look for lines in findings, whatever CFLAGS say.
$(BUILD)/obj/tests/programs/check/%.o: override CFLAGS += -g -fno-optimize-sibling-calls

$(CHECK_TESTS): $(BUILD)/tests/check_%: $(BUILD)/obj/tests/programs/check/%.o \
		$(BUILD)/obj/tests/programs/verbs/libtest.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(VERBS_TEST_LIBS)

# It sends commands that the provider never would.
$(BUILD)/tests/check_refused: $(BUILD)/obj/provider/command.o

$(BUILD)/tests/check_touch_asan: tests/programs/check/touch.c \
		$(BUILD)/obj/tests/programs/verbs/libtest.a
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(filter-out -M%,$(CFLAGS)) $(LDFLAGS) -g -fsanitize=address -o $@ $^ \
		$(VERBS_TEST_LIBS)
