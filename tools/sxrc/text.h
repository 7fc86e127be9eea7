/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Printing text that others have chosen, such as the name of a process or a file. */
#ifndef SXRC_TEXT_H
#define SXRC_TEXT_H

#include <ctype.h>
#include <stdio.h>

/* It must neither start a line of its own, nor command the terminal. */
static inline void print_visibly(const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (iscntrl(*c))
			printf("\\%03o", *c);
		else
			putchar(*c);
	}
}

#endif /* SXRC_TEXT_H */
