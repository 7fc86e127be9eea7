/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* sxrc trace --html: events as JSON, in one file with the viewer that is in page/. */
#ifndef SXRC_PAGE_H
#define SXRC_PAGE_H

#include <stdio.h>

#include "pairing.h"

#define PAGE_MAX_EVENTS 250000

/* All of a page that comes before its data. */
extern const char page_viewer[] __attribute__((visibility("hidden")));

struct page;

struct page *page_new(void);
void page_free(struct page *page);

/* After pairing_add(). Events past the limit are only counted. */
void page_add(struct page *page, const struct event *event);
/* After pairing_finish(). */
void page_print(struct page *page, const struct pairing *pairing, const char *title, FILE *file);

#endif /* SXRC_PAGE_H */
