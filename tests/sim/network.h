/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The network between the QPs, and the passing of time. It passes only while every
 * QP is waiting, and one that waits is not asked again until it is woken.
 */
#ifndef SXRC_SIM_NETWORK_H
#define SXRC_SIM_NETWORK_H

#include "qp.h"
#include "runtime/pipe.h"

#define LATENCY (10 * US)

struct network {
	/* Percentages, of what is put on the network. */
	u32 loss;
	u32 duplication;
	u32 reordering;
	u32 marking;		/* of what invites marks */
	u32 unserialised;	/* descriptors that travel as on the same-device link */

	u64 latency;
	u64 max_delay;		/* of what is reordered */
	u32 max_packets;	/* in a descriptor */
	/* The module's schedule gives the turns. Otherwise they are short and random. */
	bool scheduled;
	u32 congestion;		/* how often the link is then found full, in percent */
	u32 refusal;		/* and how often its queue refuses a descriptor */
	u32 hold_failure;	/* how often memory for an early packet, or a pipe, is short */
	bool direct;		/* QPs that connect take each other for the same device's */
	/* If set, it sees each packet or burst, and drops it by returning true. */
	bool (*drops)(const struct qp *from, const struct sxrc_packet *p);

	/* For fabric.c, which takes over from the rest. */
	void (*carry)(struct qp *from, const struct sxrc_descriptor *d);
	void (*on_wake)(struct qp *qp);
};

extern struct network network;

void network_reset(void);
void network_randomise(void);
bool network_is_faultless(void);
void network_inject(const struct qp *from, struct qp *to, struct sxrc_packet p, const u8 *payload);
int network_deliver_bytes(struct qp *to, const struct sxrc_path *path, const u8 *bth, u32 size);
void network_send(struct qp *from, const struct sxrc_descriptor *d);

/* What has reached a QP but has not been delivered is its inbox. */
bool network_has_arrived(const struct qp *to);
int network_drain(const struct qp *to, int quota);

/* pipes.c */
void pipes_reset(void);
void pipes_check_empty(void);
bool pipes_ask(const struct qp *from, const struct sxrc_descriptor *d, struct sxrc_packet *hello);
bool pipes_hear(const struct qp *to, const struct sxrc_path *path, const struct sxrc_packet *p,
		struct sxrc_packet *reply);

/* turns.c */
void turns_take(struct qp *qp, struct sxrc_turns *turns);
u64 turns_next(const struct qp *qp);
void turns_give(void);
void turns_check_idle(struct qp *qp);

bool run_step(u64 limit);
void run_for(u64 duration);

#endif /* SXRC_SIM_NETWORK_H */
