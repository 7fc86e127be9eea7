# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

TEST_PROGRAMS += $(BUILD)/tests/bench_scale

$(BUILD)/tests/bench_scale: $(BUILD)/obj/tests/bench/scale.o $(BUILD)/obj/tests/verbs/libtest.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(VERBS_TEST_LIBS)

.PHONY: bench
bench:
	@scripts/need build guest test bench
	@tests/run -k $(or $(K),6.12) -r --memory=4G -s bench $(RUN_PATTERNS)
	@tests/bench/report $(BUILD)/bench-$(or $(K),6.12).svg \
		$$(find $(BUILD)/results/$(or $(K),6.12)/speed -name samples)
