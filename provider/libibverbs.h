/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the provider needs from libibverbs' private interface. Only
 * libibverbs.c knows how that interface looks.
 */
#ifndef SXRC_LIBIBVERBS_H
#define SXRC_LIBIBVERBS_H

#include <stdbool.h>

#include <infiniband/verbs.h>

/* The library keeps data of its own behind a device, an MR and a QP. */
#define SXRC_LIBRARY_ROOM 256

struct sxrc_library_qp {
	struct ibv_qp_ex ex;
	char room[SXRC_LIBRARY_ROOM];
};

struct sxrc_library_mr {
	struct ibv_mr ibv;
	char room[SXRC_LIBRARY_ROOM];	/* all zero for an ordinary MR */
};

typedef void (*sxrc_wr_flush_fn)(struct ibv_qp_ex *qp, uint32_t rkey,
				 uint64_t remote_addr, size_t length,
				 uint8_t placement, uint8_t level);

/* Whether the running library's struct ibv_qp_ex has wr_flush. */
bool sxrc_library_has_flush(void);

/* Makes ibv_qp_to_qp_ex() accept @qp, and installs @flush if it has a place. */
void sxrc_library_extend_qp(struct sxrc_library_qp *qp, sxrc_wr_flush_fn flush);

#endif /* SXRC_LIBIBVERBS_H */
