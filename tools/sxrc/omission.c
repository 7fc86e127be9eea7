// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdio.h>

#include "omission.h"

static const struct {
	const char *text;
	bool has_value;
} reasons[] = {
	[OMIT_LINK_TYPE]	= { "not Ethernet, Linux cooked or raw IP: link type", true },
	[OMIT_ETHERTYPE]	= { "neither IP nor RoCEv1: EtherType", true },
	[OMIT_PAUSE]		= { "Ethernet flow control (pause or PFC)", false },
	[OMIT_IP_PROTOCOL]	= { "neither UDP nor a known tunnel: IP protocol", true },
	[OMIT_UDP_PORT]		= { "neither RoCEv2 nor a known tunnel: UDP port", true },
	[OMIT_FRAGMENT]		= { "IP fragments after the first", false },
	[OMIT_TUNNEL]		= { "in a tunnel of unknown version or content", false },
	[OMIT_CUT]		= { "cut too short to tell what they are", false },
	[OMIT_MALFORMED]	= { "with a malformed Ethernet, IP, UDP or tunnel header", false },
};

void omissions_add(struct omissions *all, struct omission omission)
{
	struct omitted *omitted = &all->by_reason[omission.reason];

	all->total++;
	omitted->frames++;
	for (u32 i = 0; i < omitted->example_count; i++)
		if (omitted->examples[i] == omission.value)
			return;
	if (omitted->example_count < OMISSION_EXAMPLES)
		omitted->examples[omitted->example_count++] = omission.value;
	else
		omitted->more_values = true;
}

void omissions_print(const struct omissions *all, u64 frames)
{
	if (all->total)
		warnx("left out %llu of %llu frames:", all->total, frames);

	for (int reason = 0; reason < NUM_OMISSION_REASONS; reason++) {
		const struct omitted *omitted = &all->by_reason[reason];

		if (!omitted->frames)
			continue;
		fprintf(stderr, "%8llu %s", omitted->frames, reasons[reason].text);
		for (u32 i = 0; reasons[reason].has_value && i < omitted->example_count; i++)
			fprintf(stderr, reason == OMIT_ETHERTYPE ? "%s 0x%04x" : "%s %u",
				i ? "," : "", omitted->examples[i]);
		fputs(omitted->more_values ? " and others\n" : "\n", stderr);
	}
}
