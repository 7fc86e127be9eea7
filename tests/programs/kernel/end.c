// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Kbuild cannot share an object between folders. */
#include "../../../examples/kernel/end.c"
