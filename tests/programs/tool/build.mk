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
	$(patsubst %,tools/sxrc/%.c,capture cm diagram envelope event frame gzip json label names \
		omission page pairing pcapng summary svg tally verdict words)
CAPTURE_SEEDS := $(CAPTURE_FUZZER).seeds
CAPTURE_FUZZ = $< -max_len=4096 -len_control=0 -timeout=20 -close_fd_mask=3 -artifact_prefix=$<-

$(BUILD)/tool/%.o: %.c
	@mkdir -p $(@D)
	clang $(SIM_CFLAGS) -Itools/sxrc -fsanitize=fuzzer-no-link -c -o $@ $<

$(CAPTURE_FUZZER): $(CAPTURE_FUZZ_SOURCES:%.c=$(BUILD)/tool/%.o)
	clang -fsanitize=fuzzer,address,undefined -o $@ $^ -libverbs -lpcap -lz

$(BUILD)/tool/tools/sxrc/page.o: $(wildcard tools/sxrc/page/*)

# It starts from the captures of the tests.
$(CAPTURE_SEEDS): $(wildcard tests/programs/tool/*.py)
	@rm -rf $@ && mkdir -p $@
	@cd $@ && for name in captures stories tunnels; do \
		/usr/bin/python3 -B $(CURDIR)/tests/programs/tool/$$name.py || exit; \
	done && gzip -k cm.pcap sections.pcapng

.PHONY: test-fuzz-capture fuzz-capture
test-fuzz: test-fuzz-capture
fuzz: fuzz-capture

test-fuzz-capture: $(CAPTURE_FUZZER) $(CAPTURE_SEEDS)
	@rm -rf $<.found && mkdir $<.found
	@$(CAPTURE_FUZZ) -seed=1 -runs=20000 $<.found $(CAPTURE_SEEDS) 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "fuzz-capture: $$(tail -n 1 $<.log)"

fuzz-capture: $(CAPTURE_FUZZER) $(CAPTURE_SEEDS)
	@mkdir -p $<.corpus
	$(CAPTURE_FUZZ) -max_total_time=$(FUZZ_SECONDS) $<.corpus $(CAPTURE_SEEDS)
