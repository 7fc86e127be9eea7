/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A seeded, pipelined mix of every operation that a pair's transport has, with
 * every byte checked. It is the traffic that other tests disturb.
 */
#ifndef TEST_STREAM_H
#define TEST_STREAM_H

#define STREAM_SLOTS 8

struct stream {
	struct pair *pair;
	uint64_t random;
	uint32_t slot_size;
	uint32_t max_length;
	uint64_t posted, completed, received;
	bool send_done;		/* the oldest message awaits only its receive */
	/* The first failure: a completion's status, or an errno negated. */
	int error;
	pthread_t thread;
	atomic_bool stopping;
	struct stream_slot {
		enum ibv_wr_opcode opcode;
		uint32_t length;
		uint64_t seed;
	} slots[STREAM_SLOTS];
};

void stream_init(struct stream *stream, struct pair *pair, uint64_t seed);

/* Posts and polls once, without waiting. False once the stream has failed. */
bool stream_advance(struct stream *stream);
/* Completes @count more messages and leaves more in flight. False on failure. */
bool stream_continue(struct stream *stream, uint64_t count);
/* Completes @count more messages and all in flight, none of which may fail. */
void stream_run(struct stream *stream, uint64_t count);

/* Between these, a thread runs the stream, and it may not fail. */
void stream_start(struct stream *stream);
void stream_stop(struct stream *stream);

#endif /* TEST_STREAM_H */
