// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mem/access.h"

enum sxrc_verdict sxrc_mapping_check(const struct sxrc_mapping *mapping,
				     struct sxrc_access *access, struct sxrc_span *span)
{
	u64 start = access->addr - mapping->iova;

	if (access->pd != mapping->pd)
		return SXRC_DENIED_DOMAIN;
	if (access->rights & ~mapping->rights)
		return SXRC_DENIED_RIGHTS;

	if (access->length && access->addr < mapping->iova) {
		access->excess = -start;
		return SXRC_DENIED_START;
	}
	if (access->length &&
	    (start > mapping->length || access->length > mapping->length - start)) {
		access->excess = start - mapping->length + access->length;
		return SXRC_DENIED_END;
	}

	*span = (struct sxrc_span) {
		.pages = mapping->pages,
		.start = mapping->offset + start,
		.length = access->length,
		.page_shift = mapping->page_shift,
	};
	return mapping->on_demand ? SXRC_ON_DEMAND : SXRC_GRANTED;
}
