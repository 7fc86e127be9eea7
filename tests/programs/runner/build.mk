# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# What tests/host/runner*.sh run in their guests.

TEST_PROGRAMS += $(BUILD)/tests/domain_file

$(BUILD)/tests/domain_file: $(BUILD)/obj/tests/programs/runner/domain_file.o \
		$(BUILD)/obj/tests/programs/verbs/lib/check.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs
