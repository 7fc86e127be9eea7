// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc: a software RoCEv2 device. docs/architecture.md is the map of this folder. */
#include <linux/module.h>

#include "control/control.h"
#include "runtime/run.h"
#include "verbs/verbs.h"

static int __init sxrc_init(void)
{
	int err;

	sxrc_crc_init();
	err = sxrc_qp_cache_init();
	if (err)
		goto exit_crc;
	err = sxrc_run_init();
	if (err)
		goto exit_qp_cache;
	err = sxrc_pager_init();
	if (err)
		goto exit_run;
	err = sxrc_control_init();
	if (err)
		goto exit_pager;
	err = sxrc_newlink_init();
	if (err)
		goto exit_control;
	return 0;

exit_control:
	sxrc_control_exit();
exit_pager:
	sxrc_pager_exit();
exit_run:
	sxrc_run_exit();
exit_qp_cache:
	sxrc_qp_cache_exit();
exit_crc:
	sxrc_crc_exit();
	return err;
}

static void __exit sxrc_exit(void)
{
	sxrc_newlink_exit();
	sxrc_control_exit();
	sxrc_pager_exit();
	sxrc_run_exit();
	sxrc_qp_cache_exit();
	sxrc_crc_exit();
}

module_init(sxrc_init);
module_exit(sxrc_exit);

MODULE_DESCRIPTION("Software RoCEv2 device with XRC");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("sxrc");
