/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What two nodes of the example agree on, and how a program that plays one of
 * them drives the other through /dev/sxrc_xrc_example.
 */
#ifndef EXAMPLE_PROTOCOL_H
#define EXAMPLE_PROTOCOL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define EXAMPLE_SRQS	2
#define EXAMPLE_PSN	0x123456

/* A message takes several packets, and leaves the rest of its slot zero. */
#define EXAMPLE_SLOT	10240
#define EXAMPLE_LENGTH	9001

/* A node's buffer is a row of slots. A slot's number seeds the data meant for it. */
enum example_slot {
	EXAMPLE_RECEIVED,	/* one for each SRQ */
	EXAMPLE_WRITTEN = EXAMPLE_RECEIVED + EXAMPLE_SRQS,
	EXAMPLE_READABLE,
	EXAMPLE_COUNTER,	/* the peer adds EXAMPLE_ADDED, then swaps in EXAMPLE_SWAPPED */
	EXAMPLE_LOCAL,		/* the source or destination of the node's own request */
};

#define EXAMPLE_ADDED	0x0102030405060708ULL
#define EXAMPLE_SWAPPED	0x1122334455667788ULL

static inline __u8 example_byte(__u32 seed, __u32 position)
{
	return (position + seed * 16) % 251 + 1;
}

struct example_address {
	__u8 gid[16];
	__aligned_u64 buffer;
	__u32 rkey;
	__u32 initiator;
	__u32 target;
	__u32 srqs[EXAMPLE_SRQS];
	__u32 reserved;
};

enum example_step {
	EXAMPLE_HAND_OVER,	/* close the handle that created the target */
	EXAMPLE_SEND,		/* do every operation to the peer */
	EXAMPLE_CHECK,		/* check what the peer's EXAMPLE_SEND left here */
	EXAMPLE_DRAIN,		/* drain an initiator that is stuck; connect again afterwards */
	EXAMPLE_MISADDRESS,	/* send to an SRQ that does not exist */
	EXAMPLE_EXPECT_EVENTS,	/* check that every handle heard of the peer's mistake */
};

#define EXAMPLE_GET_ADDRESS	_IOR('x', 0xe0, struct example_address)
#define EXAMPLE_CONNECT		_IOW('x', 0xe1, struct example_address)
#define EXAMPLE_RUN_STEP	_IO('x', 0xe2)

#endif /* EXAMPLE_PROTOCOL_H */
