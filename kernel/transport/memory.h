/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The engine's way to registered memory: scatter lists and remote addresses go
 * in, and checked spans or an explained refusal come out. SXRC_REASON_PAGE_ABSENT is
 * no refusal: the same call is to be made again later, as stall.h describes.
 */
#ifndef SXRC_TRANSPORT_MEMORY_H
#define SXRC_TRANSPORT_MEMORY_H

#include "mem/access.h"
#include "transport/descriptor.h"
#include "transport/reason.h"

u64 sxrc_sges_length(const struct sxrc_sge *sges, u32 count);
const char *sxrc_rights_name(u32 rights);

/* For both, @sges must hold at least @offset + @length bytes. */
enum sxrc_reason sxrc_gather(struct sxrc_engine *e, const struct sxrc_sge *sges, u32 offset,
			     u32 length, struct sxrc_span *spans);
enum sxrc_reason sxrc_scatter(struct sxrc_engine *e, const void *pd, const struct sxrc_sge *sges,
			      u32 offset, u32 length, const struct sxrc_cursor *from);

enum sxrc_reason sxrc_reach(struct sxrc_engine *e, const char *what, struct sxrc_access *access,
			    struct sxrc_span *span);

#endif /* SXRC_TRANSPORT_MEMORY_H */
