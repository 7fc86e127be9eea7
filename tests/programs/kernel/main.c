// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Loading the module runs one suite, and fails if a case does. */
#include <linux/module.h>

#include "pair.h"

static char *suite = "";
module_param(suite, charp, 0444);

static int __init test_init(void)
{
	if (!strcmp(suite, "regions"))
		return test_regions();
	if (!strcmp(suite, "completions"))
		return test_completions();
	if (!strcmp(suite, "posting"))
		return test_posting();
	if (!strcmp(suite, "refusals"))
		return test_refusals();
	if (IS_ENABLED(CONFIG_FAULT_INJECTION) && !strcmp(suite, "allocations"))
		return test_allocations();
	return -EINVAL;
}

static void __exit test_exit(void)
{
}

module_init(test_init);
module_exit(test_exit);

MODULE_DESCRIPTION("Tests of sxrc's kernel verbs");
MODULE_LICENSE("Dual BSD/GPL");
