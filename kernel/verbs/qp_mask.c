// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Explaining a transition that the core's table refuses. The table is private, and answers
 * only yes or no, so this finds out what it wants by asking about other masks.
 */
#include "verbs/verbs.h"

static const char *const state_names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

/* By bit. Programs and kernel users know them with different prefixes. */
static const char *const bit_names[] = {
	"STATE", "CUR_STATE", "EN_SQD_ASYNC_NOTIFY", "ACCESS_FLAGS", "PKEY_INDEX", "PORT", "QKEY",
	"AV", "PATH_MTU", "TIMEOUT", "RETRY_CNT", "RNR_RETRY", "RQ_PSN", "MAX_QP_RD_ATOMIC",
	"ALT_PATH", "MIN_RNR_TIMER", "SQ_PSN", "MAX_DEST_RD_ATOMIC", "PATH_MIG_STATE", "CAP",
	"DEST_QPN",
};

/* All that any type of QP needs to enter a state. */
static const int ever_required[IB_QPS_ERR + 1] = {
	[IB_QPS_INIT]	= IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY | IB_QP_ACCESS_FLAGS,
	[IB_QPS_RTR]	= IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			  IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
	[IB_QPS_RTS]	= IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			  IB_QP_MAX_QP_RD_ATOMIC,
};

/* The least mask that the core accepts, or -1 if there is none. */
static int required_mask(enum ib_qp_state from, enum ib_qp_state to, enum ib_qp_type type)
{
	int all = ever_required[to], subset = 0;

	do {
		if (ib_modify_qp_is_ok(from, to, type, subset))
			return subset;
		/* The next greater subset. */
		subset = (subset - all) & all;
	} while (subset);
	return -1;
}

static int refuse_bits(struct sxrc_call *call, enum ib_qp_state from, enum ib_qp_state to,
		       const char *verdict, unsigned long bits)
{
	char list[SXRC_LOG_TEXT_SIZE / 2] = "";
	int bit, used = 0;

	for_each_set_bit(bit, &bits, ARRAY_SIZE(bit_names))
		used += scnprintf(list + used, sizeof(list) - used, " QP_%s", bit_names[bit]);
	return sxrc_refuse(call, -EINVAL, "from %s to %s, attr_mask %s%s", state_names[from],
			   state_names[to], verdict, list);
}

int sxrc_qp_check_transition(struct sxrc_call *call, enum ib_qp_state from, enum ib_qp_state to,
			     enum ib_qp_type type, int mask)
{
	int required, surplus = 0;

	if (ib_modify_qp_is_ok(from, to, type, mask))
		return 0;

	required = required_mask(from, to, type);
	if (required < 0)
		return sxrc_refuse(call, -EINVAL, "a QP cannot move from %s to %s", state_names[from],
				   state_names[to]);
	if (required & ~mask)
		return refuse_bits(call, from, to, "lacks", required & ~mask);

	for (int bit = 0; bit < ARRAY_SIZE(bit_names); bit++)
		if (mask & BIT(bit) && !ib_modify_qp_is_ok(from, to, type, required | BIT(bit)))
			surplus |= BIT(bit);
	return refuse_bits(call, from, to, "may not have", surplus);
}

int sxrc_qp_check_state(struct sxrc_call *call, enum ib_qp_state claimed, enum ib_qp_state state)
{
	if (claimed == state)
		return 0;
	return sxrc_refuse(call, -EINVAL, "cur_qp_state is not %s, the QP's state", state_names[state]);
}
