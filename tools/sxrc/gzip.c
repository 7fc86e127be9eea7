// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* gzread() cannot serve: it wants a descriptor, and a pipe's first byte has been read by now. */
#include <err.h>
#include <stdlib.h>
#include <zlib.h>

#include "compat/base.h"
#include "gzip.h"

#define GZIP_FORMAT 16		/* added to the window's bits */

struct gzip {
	FILE *file;
	const char **error;
	z_stream stream;
	bool at_boundary;	/* between two members, where the file may end */
	u8 input[1 << 16];
};

/* Returns false at the end, and if that is too early also sets the error. */
static bool refill(struct gzip *gzip)
{
	gzip->stream.next_in = gzip->input;
	gzip->stream.avail_in = fread(gzip->input, 1, sizeof(gzip->input), gzip->file);
	if (!gzip->stream.avail_in && !gzip->at_boundary)
		*gzip->error = "the gzip stream ends early";
	if (ferror(gzip->file))
		*gzip->error = strerror(errno);
	return gzip->stream.avail_in;
}

static ssize_t gzip_read(void *cookie, char *data, size_t size)
{
	struct gzip *gzip = cookie;
	z_stream *stream = &gzip->stream;
	uInt room = min_t(size_t, size, INT_MAX);

	stream->next_out = (u8 *)data;
	stream->avail_out = room;
	while (stream->avail_out == room && !*gzip->error) {
		int result = inflate(stream, Z_NO_FLUSH);

		if (result == Z_BUF_ERROR) {
			if (!refill(gzip))
				break;
			continue;
		}
		gzip->at_boundary = result == Z_STREAM_END;
		if (gzip->at_boundary)
			inflateReset(stream);
		else if (result != Z_OK)
			*gzip->error = "the gzip stream is corrupt";
	}
	return stream->avail_out == room && *gzip->error ? -1 : (ssize_t)(room - stream->avail_out);
}

static int gzip_close(void *cookie)
{
	struct gzip *gzip = cookie;
	int result = fclose(gzip->file);

	inflateEnd(&gzip->stream);
	free(gzip);
	return result;
}

FILE *gzip_open(FILE *file, const char **error)
{
	cookie_io_functions_t functions = { .read = gzip_read, .close = gzip_close };
	struct gzip *gzip = calloc(1, sizeof(*gzip));
	FILE *plain = gzip ? fopencookie(gzip, "r", functions) : NULL;

	if (!plain || inflateInit2(&gzip->stream, MAX_WBITS + GZIP_FORMAT) != Z_OK)
		errx(EXIT_FAILURE, "no memory to decompress");
	gzip->file = file;
	gzip->error = error;
	return plain;
}
