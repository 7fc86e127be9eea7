// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Adding, listing and removing fault rules. runtime/fault.c applies them. */
#include "control/control.h"

static int put_rule(struct sk_buff *skb, const void *object)
{
	const struct sxrc_rule *rule = object;

	return nla_put_u32(skb, SXRC_A_RULE, rule->number) ||
	       nla_put_u32(skb, SXRC_A_ACTION, rule->action) ||
	       sxrc_put_nonzero(skb, SXRC_A_DELAY, rule->delay) ||
	       (rule->action == SXRC_FAULT_NAK && nla_put_u32(skb, SXRC_A_NAK, rule->nak)) ||
	       sxrc_put_nonzero(skb, SXRC_A_QPN, rule->qpn) ||
	       (*rule->opcode && nla_put_string(skb, SXRC_A_OPCODE_NAME, rule->opcode)) ||
	       (rule->verb && nla_put_string(skb, SXRC_A_VERB, rule->verb)) ||
	       sxrc_put_nonzero(skb, SXRC_A_ERRNO, rule->error) ||
	       sxrc_put_nonzero(skb, SXRC_A_NTH, rule->nth) ||
	       sxrc_put_nonzero(skb, SXRC_A_RATE, rule->rate) ||
	       (rule->rate && nla_put_u32(skb, SXRC_A_SEED, rule->seed)) ||
	       sxrc_put_u64(skb, SXRC_A_MATCHED, rule->matched) ||
	       sxrc_put_u64(skb, SXRC_A_HITS, rule->hits);
}

/* Returns NULL for a name that is absent or unknown. */
static const char *find_verb(const struct nlattr *name)
{
	static const char *const verbs[] = { SXRC_FAULT_VERBS };

	for (int i = 0; name && i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(nla_data(name), verbs[i]))
			return verbs[i];
	return NULL;
}

static int check_rule(const struct genl_info *info, const struct sxrc_rule *rule)
{
	bool fails = rule->action == SXRC_FAULT_FAIL;
	bool of_pages = rule->action == SXRC_FAULT_PAGE_DELAY;

	if (!rule->action)
		GENL_SET_ERR_MSG(info, "a rule needs an action");
	else if ((rule->action == SXRC_FAULT_DELAY || of_pages) != !!rule->delay)
		GENL_SET_ERR_MSG(info, "a time goes with a delay action, and with no other");
	else if ((rule->action == SXRC_FAULT_NAK) != !!info->attrs[SXRC_A_NAK])
		GENL_SET_ERR_MSG(info, "a code goes with the nak action, and with no other");
	else if (fails != !!info->attrs[SXRC_A_VERB] || fails != !!rule->error)
		GENL_SET_ERR_MSG(info, "a verb and an error go with the fail action, and with no other");
	else if (fails && (!rule->verb || *rule->opcode))
		GENL_SET_ERR_MSG(info, "the fail action needs the name of a verb, and no opcode");
	else if (rule->nth && rule->rate)
		GENL_SET_ERR_MSG(info, "nth and rate exclude each other");
	else if (info->attrs[SXRC_A_SEED] && !rule->rate)
		GENL_SET_ERR_MSG(info, "a seed needs a rate");
	else if (of_pages ? *rule->opcode : !fails && bitmap_empty(rule->opcodes, SXRC_NUM_OPCODES))
		GENL_SET_ERR_MSG(info, "the action applies to no opcode of that name");
	else
		return 0;
	return -EINVAL;
}

int sxrc_fault_add(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *opcode = info->attrs[SXRC_A_OPCODE_NAME];
	struct sxrc_rule rule = {
		.action = sxrc_request_u32(info, SXRC_A_ACTION),
		.delay = sxrc_request_u32(info, SXRC_A_DELAY),
		.nak = sxrc_request_u32(info, SXRC_A_NAK),
		.error = sxrc_request_u32(info, SXRC_A_ERRNO),
		.verb = find_verb(info->attrs[SXRC_A_VERB]),
		.qpn = sxrc_request_u32(info, SXRC_A_QPN),
		.nth = sxrc_request_u32(info, SXRC_A_NTH),
		.rate = sxrc_request_u32(info, SXRC_A_RATE),
		.seed = sxrc_request_u32(info, SXRC_A_SEED),
	};
	int err;

	if (opcode)
		nla_strscpy(rule.opcode, opcode, sizeof(rule.opcode));
	sxrc_rule_select_opcodes(&rule);

	err = check_rule(info, &rule) ?: sxrc_faults_add(&sxrc_request_device(info)->faults, &rule);
	if (err == -ENOSPC)
		GENL_SET_ERR_MSG(info, "a device holds " __stringify(SXRC_FAULT_MAX_RULES) " rules");
	return err ?: sxrc_reply(info, put_rule, &rule);
}

int sxrc_fault_get(struct sk_buff *skb, struct genl_info *info)
{
	u32 number = sxrc_request_u32(info, SXRC_A_RULE);
	struct sxrc_rule rule;

	if (!sxrc_faults_read(&sxrc_request_device(info)->faults, number, &rule) ||
	    rule.number != number) {
		GENL_SET_ERR_MSG(info, "no such rule");
		return -ENOENT;
	}
	return sxrc_reply(info, put_rule, &rule);
}

int sxrc_fault_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct sxrc_device *dev = sxrc_dump_device(cb);
	struct sxrc_rule rule;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	while (sxrc_faults_read(&dev->faults, cb->args[0], &rule)) {
		void *header = sxrc_dump_start(skb, cb, SXRC_CMD_FAULT_GET);

		if (!header || sxrc_genl_end(skb, header, put_rule(skb, &rule)))
			break;
		cb->args[0] = rule.number + 1L;
	}
	ib_device_put(&dev->ibdev);
	return skb->len;
}

int sxrc_fault_delete(struct sk_buff *skb, struct genl_info *info)
{
	int err = sxrc_faults_delete(&sxrc_request_device(info)->faults,
				     sxrc_request_u32(info, SXRC_A_RULE));

	if (err)
		GENL_SET_ERR_MSG(info, "no such rule");
	return err;
}

int sxrc_fault_flush(struct sk_buff *skb, struct genl_info *info)
{
	sxrc_faults_flush(&sxrc_request_device(info)->faults);
	return 0;
}
