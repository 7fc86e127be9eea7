// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reading a capture in one pass, a frame at a time, whatever its format. */
#include <err.h>
#include <pcap/pcap.h>
#include <stdlib.h>

#include "envelope.h"
#include "gzip.h"
#include "pcapng.h"
#include "sources.h"

struct reader {
	event_fn fn;
	void *context;
	u64 frames;
	struct omissions omissions;
	char error[PCAP_ERRBUF_SIZE];
};

static void on_frame(struct frame *frame, void *context)
{
	struct reader *reader = context;
	struct omission omission;

	frame->number = ++reader->frames;
	omission = frame_decode(frame, reader->fn, reader->context);
	if (omission.reason)
		omissions_add(&reader->omissions, omission);
}

static void read_frames(struct reader *reader, pcap_t *pcap)
{
	int type = pcap_datalink(pcap), result;
	struct frame frame = { .link = type == DLT_RAW ? LINK_RAW_IP : type };
	struct pcap_pkthdr *header;

	if (!link_type_is_known(frame.link)) {
		snprintf(reader->error, sizeof(reader->error),
			 "it has frames of type %s, not Ethernet, Linux cooked or raw IP",
			 pcap_datalink_val_to_description_or_dlt(type));
		return;
	}
	while ((result = pcap_next_ex(pcap, &header, &frame.data)) == 1) {
		frame.captured = header->caplen;
		frame.length = header->len;
		frame.time = (u64)(u32)header->ts.tv_sec * NSEC_PER_SEC + header->ts.tv_usec;
		on_frame(&frame, reader);
	}
	if (result == PCAP_ERROR)
		snprintf(reader->error, sizeof(reader->error), "%s", pcap_geterr(pcap));
}

/* These two close @file, and return NULL or what is wrong with it. */
static const char *read_pcap(struct reader *reader, FILE *file)
{
	pcap_t *pcap = pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO,
								reader->error);

	if (pcap) {
		read_frames(reader, pcap);
		pcap_close(pcap);
	} else {
		fclose(file);
	}
	return *reader->error ? reader->error : NULL;
}

static const char *read_pcapng(struct reader *reader, FILE *file)
{
	const char *error = pcapng_read(file, on_frame, reader);

	fclose(file);
	return error;
}

/* One byte tells the formats apart, and that much can be put back into a pipe. */
static int peek(FILE *file)
{
	return ungetc(getc(file), file);
}

int capture_read(FILE *file, const char *name, event_fn fn, void *context)
{
	struct reader reader = { .fn = fn, .context = context };
	const char *error, *gzip_error = NULL;
	bool found;

	if (peek(file) == GZIP_FIRST_BYTE)
		file = gzip_open(file, &gzip_error);
	error = peek(file) == PCAPNG_FIRST_BYTE ? read_pcapng(&reader, file) :
						  read_pcap(&reader, file);
	error = gzip_error ?: error;
	found = reader.frames > reader.omissions.total;

	fflush(stdout);
	omissions_print(&reader.omissions, reader.frames);
	if (error && reader.frames)
		warnx("%s is damaged after frame %llu: %s", name, reader.frames, error);
	else if (error)
		warnx("cannot read %s as pcap or pcapng: %s", name, error);
	else if (!found)
		warnx("%s has no RoCEv2 packet (UDP port %d) and no RoCEv1 packet in its %llu frames",
		      name, SXRC_UDP_PORT, reader.frames);
	return error || !found ? EXIT_FAILURE : EXIT_SUCCESS;
}
