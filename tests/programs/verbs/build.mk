# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Each C file here is a program, verbs_NAME. Other test programs may link
# $(VERBS_TEST_LIB), followed by $(VERBS_TEST_LIBS).

VERBS_TEST_LIB := $(BUILD)/obj/tests/programs/verbs/libtest.a
VERBS_TEST_LIBS := -L$(BUILD)/lib -lsxrc -libverbs -lnl-3 -pthread
VERBS_TESTS := $(patsubst tests/programs/verbs/%.c,$(BUILD)/tests/verbs_%,$(wildcard tests/programs/verbs/*.c))

TEST_PROGRAMS += $(VERBS_TESTS)

$(BUILD)/obj/tests/programs/verbs/lib/netlink.o: override CFLAGS += $(NL_CFLAGS)

$(VERBS_TEST_LIB): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/programs/verbs/lib/*.c)) \
		| $(BUILD)/lib/libsxrc.so
	rm -f $@
	$(AR) rcs $@ $^

$(VERBS_TESTS): $(BUILD)/tests/verbs_%: $(BUILD)/obj/tests/programs/verbs/%.o $(VERBS_TEST_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ -Wl,--as-needed -lrdmacm $(VERBS_TEST_LIBS)
