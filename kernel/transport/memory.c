// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/memory.h"

/* A message may be far shorter than its receive, so only this many times more is paged in. */
#define RECEIVE_AHEAD 15

u64 sxrc_sges_length(const struct sxrc_sge *sges, u32 count)
{
	u64 length = 0;

	while (count--)
		length += sges++->length;
	return length;
}

const char *sxrc_rights_name(u32 rights)
{
	switch (rights) {
	case SXRC_ACCESS_LOCAL_WRITE:
		return "LOCAL_WRITE";
	case SXRC_ACCESS_REMOTE_WRITE:
		return "REMOTE_WRITE";
	case SXRC_ACCESS_REMOTE_READ:
		return "REMOTE_READ";
	case SXRC_ACCESS_REMOTE_ATOMIC:
		return "REMOTE_ATOMIC";
	default:
		return "FLUSH";
	}
}

static struct sxrc_engine *suspecting(struct sxrc_engine *e, const struct sxrc_access *access)
{
	e->suspect = (struct sxrc_suspect) { access->key, access->pd };
	return e;
}

#define REFUSE(local, remote, text, ...)					\
	sxrc_explain(suspecting(e, access),					\
		     is_remote ? SXRC_REASON_##remote : SXRC_REASON_##local,	\
		     "refused a %s of %u bytes at 0x%llx: %s 0x%x " text,	\
		     what, access->length, access->addr,			\
		     is_remote ? "rkey" : "lkey", access->key, ##__VA_ARGS__)

static enum sxrc_verdict find_pages(struct sxrc_engine *e, const struct sxrc_access *access,
				    struct sxrc_span *span)
{
	u32 ahead = access->unused + access->beyond;

	span->length -= access->unused;
	if (access->rights == SXRC_ACCESS_LOCAL_WRITE)
		ahead = min(ahead, RECEIVE_AHEAD * span->length);
	return span->length ? sxrc_env_find_pages(e, access, span, ahead) : SXRC_GRANTED;
}

/* Check an access on behalf of @what, and explain a refusal. */
enum sxrc_reason sxrc_reach(struct sxrc_engine *e, const char *what, struct sxrc_access *access,
			    struct sxrc_span *span)
{
	enum sxrc_verdict verdict = sxrc_env_access(e, access, span);
	bool is_remote;

	if (verdict == SXRC_GRANTED)
		return SXRC_OK;

	is_remote = sxrc_access_is_remote(access);
	switch (verdict == SXRC_ON_DEMAND ? find_pages(e, access, span) : verdict) {
	case SXRC_GRANTED:
		return SXRC_OK;
	case SXRC_ABSENT:
		return SXRC_REASON_PAGE_ABSENT;
	case SXRC_DENIED_UNMAPPED:
		return REFUSE(LKEY_UNMAPPED, RKEY_UNMAPPED, "leads to no %s page of its process",
			      sxrc_access_writes(access) ? "writable" : "readable");
	case SXRC_DENIED_DOMAIN:
		return REFUSE(LKEY_DOMAIN, RKEY_DOMAIN, "belongs to another PD or QP");
	case SXRC_DENIED_RIGHTS:
		return REFUSE(LKEY_RIGHTS, RKEY_RIGHTS, "lacks %s access",
			      sxrc_rights_name(access->rights));
	case SXRC_DENIED_START:
		return REFUSE(LKEY_BOUNDS, RKEY_BOUNDS, "starts %llu bytes later", access->excess);
	case SXRC_DENIED_END:
		return REFUSE(LKEY_BOUNDS, RKEY_BOUNDS, "ends %llu bytes earlier", access->excess);
	default:
		return REFUSE(LKEY_UNKNOWN, RKEY_UNKNOWN, "is not a valid key");
	}
}

/* Aim @access at the next piece of a scatter list, @offset bytes into it. */
static void next_piece(struct sxrc_access *access, const struct sxrc_sge **sges, u32 *offset,
		       u32 wanted)
{
	const struct sxrc_sge *sge = *sges;

	while (*offset >= sge->length)
		*offset -= sge++->length;

	access->key = sge->lkey;
	access->addr = sge->addr + *offset;
	access->length = min(wanted, sge->length - *offset);
	*offset += access->length;
	access->beyond = sge->length - *offset;
	*sges = sge;
}

/* Turn part of a send request's scatter list into spans, at most one an entry. */
enum sxrc_reason sxrc_gather(struct sxrc_engine *e, const struct sxrc_sge *sges, u32 offset,
			     u32 length, struct sxrc_span *spans)
{
	struct sxrc_access access = { .pd = e->pd };
	enum sxrc_reason reason = SXRC_OK;

	for (; length && !reason; length -= access.length) {
		next_piece(&access, &sges, &offset, length);
		reason = sxrc_reach(e, "local read", &access, spans++);
	}
	return reason;
}

/* Copy payload into part of a scatter list. @from does not move, so this can be repeated. */
enum sxrc_reason sxrc_scatter(struct sxrc_engine *e, const void *pd, const struct sxrc_sge *sges,
			      u32 offset, u32 length, const struct sxrc_cursor *from)
{
	struct sxrc_access access = { .pd = pd, .rights = SXRC_ACCESS_LOCAL_WRITE };
	struct sxrc_cursor source = *from;
	struct sxrc_span span;

	for (; length; length -= access.length) {
		struct sxrc_cursor to = sxrc_cursor_at(&span);
		enum sxrc_reason reason;

		next_piece(&access, &sges, &offset, length);
		reason = sxrc_reach(e, "local write", &access, &span);
		if (reason)
			return reason;
		sxrc_cursor_copy(&to, &source, access.length);
	}
	return SXRC_OK;
}
