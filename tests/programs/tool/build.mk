# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Each C file here is a program, tool_NAME, on the library of tests/programs/verbs.

TOOL_TESTS := $(patsubst tests/programs/tool/%.c,$(BUILD)/tests/tool_%,$(wildcard tests/programs/tool/*.c))

TEST_PROGRAMS += $(TOOL_TESTS)

$(TOOL_TESTS): $(BUILD)/tests/tool_%: $(BUILD)/obj/tests/programs/tool/%.o $(BUILD)/obj/tests/programs/verbs/libtest.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(VERBS_TEST_LIBS)

# The capture decoder's fuzzer, built and run as the simulator's are.
CAPTURE_FUZZER := $(BUILD)/tool/fuzz-capture
CAPTURE_FUZZ_SOURCES := tests/programs/tool/fuzz/capture.c $(wildcard kernel/wire/*.c) \
	$(patsubst %,tools/sxrc/%.c,diagram event frame json label names svg words)
CAPTURE_FUZZ = $< -max_len=2048 -len_control=0 -timeout=20 -close_fd_mask=1 -artifact_prefix=$<-

$(BUILD)/tool/%.o: %.c
	@mkdir -p $(@D)
	clang $(SIM_CFLAGS) -Itools/sxrc -fsanitize=fuzzer-no-link -c -o $@ $<

$(CAPTURE_FUZZER): $(CAPTURE_FUZZ_SOURCES:%.c=$(BUILD)/tool/%.o)
	clang -fsanitize=fuzzer,address,undefined -o $@ $^ -libverbs

.PHONY: test-fuzz-capture fuzz-capture
test-fuzz: test-fuzz-capture
fuzz: fuzz-capture

test-fuzz-capture: $(CAPTURE_FUZZER)
	@$(CAPTURE_FUZZ) -seed=1 -runs=20000 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "fuzz-capture: $$(tail -n 1 $<.log)"

fuzz-capture: $(CAPTURE_FUZZER)
	@mkdir -p $<.corpus
	$(CAPTURE_FUZZ) -max_total_time=$(FUZZ_SECONDS) $<.corpus
