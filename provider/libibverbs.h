/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the provider needs from libibverbs' private interface. Only
 * libibverbs.c knows how that interface looks.
 */
#ifndef SXRC_LIBIBVERBS_H
#define SXRC_LIBIBVERBS_H

#include <stdbool.h>
#include <stddef.h>

#include <infiniband/verbs.h>

/* The library keeps data of its own behind a device, an MR and a QP. */
#define SXRC_LIBRARY_ROOM 256

struct sxrc_library_qp {
	struct ibv_qp_ex ex;
	char room[SXRC_LIBRARY_ROOM];
};

/* The library leaves the pages of such an MR alone, and refuses to register it anew. */
#define SXRC_LIBRARY_MR_IMPORTED 2

struct sxrc_library_mr {
	struct ibv_mr ibv;
	int type;			/* zero for an ordinary MR */
	int access;			/* on demand, it is not hidden from fork() */
	char room[SXRC_LIBRARY_ROOM];
};

/* The argument of ibv_reg_mr_ex(), which headers before release 59 lack. */
struct sxrc_mr_init_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	/* The fields that follow are for dma-bufs and DMA handles. */
};

enum sxrc_mr_init_mask {
	SXRC_MR_HAS_IOVA	= 1 << 0,
	SXRC_MR_HAS_ADDR	= 1 << 1,
	SXRC_MR_HAS_FD		= 1 << 2,
	SXRC_MR_HAS_FD_OFFSET	= 1 << 3,
};

typedef void (*sxrc_wr_flush_fn)(struct ibv_qp_ex *qp, uint32_t rkey,
				 uint64_t remote_addr, size_t length,
				 uint8_t placement, uint8_t level);

/* Whether the running library's struct ibv_qp_ex has wr_flush. */
bool sxrc_library_has_flush(void);

/* Makes ibv_qp_to_qp_ex() accept @qp, and installs @flush if it has a place. */
void sxrc_library_extend_qp(struct sxrc_library_qp *qp, sxrc_wr_flush_fn flush);

typedef void (*verb_fn)(void);

/* The library copies most slots of its table to a field of the public header. */
#define MIRROR(field)	((ptrdiff_t)offsetof(struct verbs_context, field))
#define CLASSIC(field)	MIRROR(context.ops.field)
#define COMPAT(field)	CLASSIC(_compat_##field)

struct sxrc_mirrored_verb {
	ptrdiff_t mirror;
	verb_fn verb;
};

struct sxrc_ops;

struct sxrc_verbs {
	const struct sxrc_mirrored_verb *mirrored;	/* ends with an empty entry */
	/* The slots of these are found in other ways. */
	verb_fn reg_mr_ex;
	verb_fn create_cq_ex;
	verb_fn query_port;
	verb_fn import_pd, import_mr, import_dm;	/* each makes what free() can undo */
	const struct sxrc_ops *ops;	/* for each context */
};

/* Claims sxrc devices for @verbs, or prints why it cannot. Only @verbs->ops must last. */
void sxrc_library_register(const struct sxrc_verbs *verbs);

#endif /* SXRC_LIBIBVERBS_H */
