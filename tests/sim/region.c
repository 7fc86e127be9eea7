// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "paging.h"

#define KEY_TAG		0x5a
#define FIRST_IOVA	0x7f0000000000ULL

static struct region *regions[8192];
static u32 region_count;

void regions_reset(void)
{
	region_count = 0;
	paging = (struct paging) {};
}

/* This walks the pages without the engine's cursors, which are under test. */
static void transfer(const struct region *r, u8 *flat, bool store)
{
	u32 page_size = 1 << r->map.page_shift;

	for (u32 done = 0, part; done < r->map.length; done += part) {
		u32 position = r->map.offset + done;
		u8 *data = r->map.pages[position / page_size] + position % page_size;

		part = min(page_size - position % page_size, r->map.length - done);
		memcpy(store ? data : flat + done, store ? flat + done : data, part);
	}
}

void region_read(const struct region *r, u8 *to)
{
	transfer(r, to, false);
}

/* Take whatever the region holds for right. */
void region_accept(struct region *r)
{
	region_read(r, r->shadow);
}

/* Put the region to another use, as its owner may once it has it back. */
void region_scramble(struct region *r)
{
	random_fill(r->shadow, r->map.length);
	transfer(r, r->shadow, true);
}

/* Its address is aligned to eight bytes, and its contents are random. */
struct region *region_new(const void *pd, u32 length, u32 rights)
{
	u8 shift = random_between(7, 10);
	u32 offset = random_below(1 << shift) & ~7;
	u32 count = ((offset + length) >> shift) + 1;
	struct region *r = sim_alloc(sizeof(*r) + count * sizeof(void *) + length);
	u8 *memory = sim_alloc(count << shift);
	void **pages = (void **)(r + 1);

	for (u32 i = 0; i < count; i++)
		pages[i] = memory + ((count - 1 - i) << shift);
	r->map = (struct sxrc_mapping) {
		.pd = pd,
		.pages = pages,
		.iova = FIRST_IOVA + offset,
		.length = length,
		.offset = offset,
		.rights = rights,
		.page_shift = shift,
	};
	r->shadow = (u8 *)(pages + count);
	r->page_states = sim_alloc(count);
	r->key = region_count << 8 | KEY_TAG;
	r->valid = true;
	region_scramble(r);

	CHECK(region_count < ARRAY_SIZE(regions));
	regions[region_count++] = r;
	return r;
}

void region_check(const struct region *r)
{
	u8 *actual = malloc(r->map.length);
	u32 i = 0;

	region_read(r, actual);
	if (memcmp(actual, r->shadow, r->map.length)) {
		while (actual[i] == r->shadow[i])
			i++;
		sim_fail("byte %u of %llu under key 0x%x is 0x%02x, not 0x%02x",
			 i, r->map.length, r->key, actual[i], r->shadow[i]);
	}
	free(actual);
}

void regions_check(void)
{
	for (u32 i = 0; i < region_count; i++)
		region_check(regions[i]);
}

struct buffer buffer_new(const void *pd, u32 length)
{
	struct buffer b = {
		.region = region_new(pd, length + BUFFER_SGES * 4, SXRC_ACCESS_LOCAL_WRITE),
		.length = length,
		.count = random_between(!!length, BUFFER_SGES),
	};
	u64 addr = b.region->map.iova;

	for (u32 i = 0; i < b.count; i++) {
		u32 part = i == b.count - 1 ? length : chance(10) ? 0 : random_below(length + 1);

		addr += random_below(4);
		/* An empty entry needs no key. */
		b.sges[i] = (struct sxrc_sge) { addr, part, part ? b.region->key : BAD_KEY };
		addr += part;
		length -= part;
	}
	return b;
}

static u8 *shadow_of(const struct buffer *b, u32 entry)
{
	return b->region->shadow + (b->sges[entry].addr - b->region->map.iova);
}

/* What the buffer should hold, in one piece. */
u8 *buffer_contents(const struct buffer *b)
{
	u8 *data = sim_alloc(b->length);

	for (u32 i = 0, done = 0; i < b->count; done += b->sges[i++].length)
		memcpy(data + done, shadow_of(b, i), b->sges[i].length);
	return data;
}

void buffer_expect(const struct buffer *b, const u8 *data, u32 length)
{
	CHECK(length <= b->length);
	for (u32 i = 0; length; i++) {
		u32 part = min(length, b->sges[i].length);

		memcpy(shadow_of(b, i), data, part);
		data += part;
		length -= part;
	}
}

void buffer_store(const struct buffer *b, const void *data, u32 length)
{
	buffer_expect(b, data, length);
	transfer(b->region, b->region->shadow, true);
}

struct region *region_find(u32 key)
{
	return (key & 0xff) == KEY_TAG && key >> 8 < region_count ? regions[key >> 8] : NULL;
}

enum sxrc_verdict sxrc_env_access(struct sxrc_engine *e, struct sxrc_access *access,
				  struct sxrc_span *span)
{
	const struct region *r = region_find(access->key);
	struct sxrc_mapping map;

	CHECK(e->state != IB_QPS_ERR);
	if (!r || !r->valid)
		return SXRC_DENIED_KEY;
	map = r->map;
	map.on_demand = paging.on;
	return sxrc_mapping_check(&map, access, span);
}

/* Binding only makes a key valid. Doing it twice fails, as does invalidating twice. */
const char *sxrc_env_bind(struct sxrc_engine *e, const struct sxrc_send_wqe *wqe)
{
	struct region *r = region_find(wqe->rkey);

	if (!r || r->valid || r->map.pd != e->pd)
		return "it is not a free key of this PD";
	r->valid = true;
	return NULL;
}

const char *sxrc_env_invalidate(struct sxrc_engine *e, const void *pd, u32 key, bool remote)
{
	struct region *r = region_find(key);

	CHECK(remote || pd == e->pd);
	if (!r || !r->valid || r->map.pd != pd)
		return "it is not a valid key of this PD";
	r->valid = false;
	return NULL;
}
