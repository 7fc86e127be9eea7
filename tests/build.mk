# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# T selects tests by name, K kernels, DEVICE_TYPE the driver under test.
RUN_KERNELS = $(addprefix -k ,$(K))
RUN_PATTERNS = $(foreach pattern,$(T),'$(pattern)')

.PHONY: lint test
lint:
	@scripts/need build guest lint
	@scripts/lint

test:
	@scripts/need build guest lint test
	@$(if $(T),tests/run,tests/all) $(RUN_KERNELS) $(RUN_PATTERNS)
