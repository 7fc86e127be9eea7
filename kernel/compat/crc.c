// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Before Linux 6.14, crc32_le() is a table lookup on x86, and the CPU's
 * carry-less multiplication can be had only through the crypto API.
 */
#include <crypto/hash.h>
#include <linux/crc32.h>

#include "compat/base.h"

/* Below this, saving the vector registers costs more than they gain. */
#define WORTH_ACCELERATING 256

static struct crypto_shash *accelerated;

void sxrc_crc_init(void)
{
	struct crypto_shash *tfm = crypto_alloc_shash("crc32", 0, 0);

	if (IS_ERR(tfm))
		return;
	if (!strcmp(crypto_shash_driver_name(tfm), "crc32-pclmul") &&
	    crypto_shash_descsize(tfm) == sizeof(u32))
		accelerated = tfm;
	else
		crypto_free_shash(tfm);
}

void sxrc_crc_exit(void)
{
	crypto_free_shash(accelerated);
}

/* This driver's whole state is the CRC so far, and none of its calls fails. */
static noinline u32 accelerated_crc32(u32 crc, const void *data, size_t length)
{
	/* SHASH_DESC_ON_STACK() has room for any hash, and a hardened kernel clears all of it. */
	u8 room[sizeof(struct shash_desc) + sizeof(u32)] __aligned(__alignof__(struct shash_desc));
	struct shash_desc *desc = (struct shash_desc *)room;
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = accelerated;
	*state = crc;
	crypto_shash_update(desc, data, length);
	return *state;
}

u32 sxrc_crc32(u32 crc, const void *data, size_t length)
{
	if (accelerated && length >= WORTH_ACCELERATING)
		return accelerated_crc32(crc, data, length);
	return crc32_le(crc, data, length);
}
