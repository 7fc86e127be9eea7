# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: test-trace
test-trace:
	@scripts/need build guest test trace
	@tests/run -s trace $(or $(RUN_KERNELS),-k 6.12) $(RUN_PATTERNS)
