# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# True findings in other people's programs; docs/check.md explains each.
CHECK_KNOWN := request-abandoned:ibv_srq_pingpong inline-not-requested:rdma_xclient \
	receive-queue-full:libfabric.so*

# The second run is of the ordinary tests. Any other finding gives their programs status 122.
.PHONY: test-check
test-check:
	@scripts/need build guest test apps
	@tests/run -s check $(RUN_KERNELS) $(RUN_PATTERNS)
	@$(if $(T),,SXRC_CHECK=1 SXRC_CHECK_SUPPRESS='$(CHECK_KNOWN)' tests/run -s guest -s apps \
		$(RUN_KERNELS) perftest pingpong rdmacm/rping rdmacm/xrc libfabric ucx mpi)
