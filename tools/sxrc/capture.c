// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <pcap/pcap.h>
#include <stdlib.h>

#include "frame.h"
#include "sources.h"

struct reader {
	event_fn fn;
	void *context;
	u64 packets;
};

static void count_packet(const struct event *event, void *context)
{
	struct reader *reader = context;

	reader->packets++;
	reader->fn(event, reader->context);
}

static pcap_t *open_capture(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *pcap;

	if (!file)
		err(EXIT_FAILURE, "cannot open %s", path);
	pcap = pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	if (!pcap)
		errx(EXIT_FAILURE, "cannot read %s as pcap or pcapng: %s", path, error);
	return pcap;
}

static enum link_type link_type_of(pcap_t *pcap, const char *path)
{
	switch (pcap_datalink(pcap)) {
	case DLT_EN10MB:
		return LINK_ETHERNET;
	case DLT_LINUX_SLL:
		return LINK_COOKED;
	case DLT_LINUX_SLL2:
		return LINK_COOKED2;
	case DLT_RAW:
	case DLT_IPV4:
	case DLT_IPV6:
		return LINK_RAW_IP;
	default:
		errx(EXIT_FAILURE, "%s has frames of type %s, not Ethernet, Linux cooked or raw IP",
		     path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(pcap)));
	}
}

int capture_read(const char *path, event_fn fn, void *context)
{
	pcap_t *pcap = open_capture(path);
	struct frame frame = { .link = link_type_of(pcap, path) };
	struct reader reader = { fn, context, 0 };
	struct pcap_pkthdr *header;
	int result;

	while ((result = pcap_next_ex(pcap, &header, &frame.data)) == 1) {
		frame.number++;
		frame.captured = header->caplen;
		frame.length = header->len;
		frame.time = (u64)header->ts.tv_sec * NSEC_PER_SEC + header->ts.tv_usec;
		frame_decode(&frame, count_packet, &reader);
	}

	fflush(stdout);
	if (result == PCAP_ERROR)
		warnx("%s is damaged after frame %llu: %s", path, frame.number, pcap_geterr(pcap));
	else if (!reader.packets)
		warnx("%s has no RoCEv2 packet (UDP port %d) in its %llu frames",
		      path, SXRC_UDP_PORT, frame.number);
	pcap_close(pcap);
	return result == PCAP_ERROR || !reader.packets ? EXIT_FAILURE : EXIT_SUCCESS;
}
