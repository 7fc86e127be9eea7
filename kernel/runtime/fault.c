// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/jhash.h>

#include "runtime/inbox.h"
#include "runtime/trace.h"

DEFINE_STATIC_KEY_FALSE(sxrc_any_faults);

/* What the rules have decided for a packet. The action is zero if none hit it. */
struct verdict {
	enum sxrc_fault_action action;
	u32 number;
	u32 delay;
	u8 nak;
};

static bool is_refusal(enum sxrc_fault_action action)
{
	return action == SXRC_FAULT_RNR || action == SXRC_FAULT_NAK;
}

static bool suits(enum sxrc_fault_action action, const struct sxrc_opcode_info *info)
{
	if (info->service == SXRC_DEVICE || action == SXRC_FAULT_PAGE_DELAY)
		return false;
	if (action == SXRC_FAULT_MARK)
		return info->layout & SXRC_PAYLOAD && info->service != SXRC_CNP;
	if (!is_refusal(action))
		return action != SXRC_FAULT_FAIL;
	if (info->service == SXRC_CNP || !sxrc_services[info->service].sequenced ||
	    info->layout & SXRC_RESPONSE)
		return false;
	/* Only a packet that takes a receive can find none. */
	return action == SXRC_FAULT_NAK ||
	       info->layout & (info->operation == SXRC_OP_SEND ? SXRC_FIRST : SXRC_IMMDT);
}

/* Fill in the opcodes that have the rule's name, and that its action can apply to. */
void sxrc_rule_select_opcodes(struct sxrc_rule *rule)
{
	for (int opcode = 0; opcode < SXRC_NUM_OPCODES; opcode++)
		__assign_bit(opcode, rule->opcodes, suits(rule->action, &sxrc_opcodes[opcode]) &&
			     (!*rule->opcode || sxrc_opcode_is_named(opcode, rule->opcode)));
}

/* Without @p, whether it matches a page fault. */
static bool matches(const struct sxrc_rule *rule, const struct sxrc_engine *e,
		    const struct sxrc_packet *p)
{
	if (rule->qpn && rule->qpn != e->qpn)
		return false;
	if (!p)
		return rule->action == SXRC_FAULT_PAGE_DELAY;
	return test_bit(p->opcode, rule->opcodes) &&
	       (!is_refusal(rule->action) || sxrc_responder_expects(e, p));
}

static bool hits_latest(const struct sxrc_rule *rule)
{
	u32 dice;

	if (!rule->rate)
		return !rule->nth || rule->matched == rule->nth;

	dice = jhash_2words(lower_32_bits(rule->matched), upper_32_bits(rule->matched), rule->seed);
	return reciprocal_scale(dice, SXRC_FAULT_RATE_ALL) < rule->rate;
}

/* Every rule counts the packet, so none changes another's luck. The first hit acts. */
static struct verdict judge(struct sxrc_qp *qp, const struct sxrc_packet *p)
{
	struct sxrc_faults *faults = &qp->dev->faults;
	struct verdict verdict = {};
	struct sxrc_rule *rule;

	spin_lock(&faults->lock);
	list_for_each_entry(rule, &faults->rules, node) {
		if (!matches(rule, &qp->engine, p))
			continue;
		rule->matched++;
		if (!verdict.action && hits_latest(rule)) {
			rule->hits++;
			verdict = (struct verdict) { rule->action, rule->number, rule->delay, rule->nak };
		}
	}
	spin_unlock(&faults->lock);
	return verdict;
}

u32 sxrc_faults_page_delay(struct sxrc_qp *qp)
{
	return judge(qp, NULL).delay;
}

/* The engine moves a descriptor's cursor, so it gets a copy. */
static void pass(struct sxrc_qp *qp, struct sxrc_descriptor d, struct sxrc_parcel *overtaken)
{
	trace_sxrc_receive(qp, &d);
	sxrc_engine_receive(&qp->engine, &d);
	if (overtaken)
		sxrc_inbox_add(qp->owner, qp, overtaken);
}

static void apply(struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	const struct sxrc_packet *p = &d->packet;
	struct verdict verdict = judge(qp, p);
	struct sxrc_engine *e = &qp->engine;
	struct sxrc_parcel *waiting;
	struct sxrc_path marked;

	if (!verdict.action) {
		pass(qp, *d, sxrc_delay_overtake(qp));
		return;
	}

	trace_sxrc_fault(qp, d, verdict.action);
	switch (verdict.action) {
	case SXRC_FAULT_DROP:
		sxrc_explain(e, SXRC_REASON_FAULT, "dropped %s with PSN %u, as fault rule %u asked",
			     sxrc_packet_info(p)->name, p->psn, verdict.number);
		break;
	case SXRC_FAULT_CORRUPT:
		sxrc_explain(e, SXRC_REASON_ICRC,
			     "dropped %s with PSN %u: its ICRC is wrong, as fault rule %u asked",
			     sxrc_packet_info(p)->name, p->psn, verdict.number);
		break;
	case SXRC_FAULT_DELAY:
		sxrc_delay_by(qp, d, verdict.delay);
		break;
	case SXRC_FAULT_DUPLICATE:
		pass(qp, *d, NULL);
		pass(qp, *d, sxrc_delay_overtake(qp));
		break;
	case SXRC_FAULT_REORDER:
		/* Overtaking puts this packet out of order just as well. */
		waiting = sxrc_delay_overtake(qp);
		if (waiting)
			pass(qp, *d, waiting);
		else
			sxrc_delay_until_overtaken(qp, d);
		break;
	case SXRC_FAULT_RNR:
		sxrc_responder_inject(e, p, SXRC_SYNDROME_RNR);
		break;
	case SXRC_FAULT_NAK:
		sxrc_responder_inject(e, p, SXRC_SYNDROME_NAK | verdict.nak);
		break;
	case SXRC_FAULT_MARK:
		marked = *d->path;
		marked.traffic_class |= SXRC_ECN_BITS;
		d->path = &marked;
		pass(qp, *d, sxrc_delay_overtake(qp));
		break;
	case SXRC_FAULT_FAIL:	/* these match no packet */
	case SXRC_FAULT_PAGE_DELAY:
		break;
	}
}

void sxrc_faults_apply(struct sxrc_qp *qp, const struct sxrc_descriptor *d)
{
	for (u32 i = 0; i < d->packet.count; i++) {
		struct sxrc_descriptor single = *d;

		sxrc_descriptor_slice(&single, i, 1);
		apply(qp, &single);
	}
}

/* As judge(), for a verb. Returns its error, and the @number of the rule that gives it. */
int sxrc_faults_judge_verb(struct sxrc_faults *faults, const char *verb, u32 qpn, u32 *number)
{
	struct sxrc_rule *rule;
	int err = 0;

	if (!sxrc_faults_exist(faults))
		return 0;

	spin_lock_bh(&faults->lock);
	list_for_each_entry(rule, &faults->rules, node) {
		if (!rule->verb || strcmp(rule->verb, verb) || (rule->qpn && rule->qpn != qpn))
			continue;
		rule->matched++;
		if (!err && hits_latest(rule)) {
			rule->hits++;
			err = -rule->error;
			*number = rule->number;
		}
	}
	spin_unlock_bh(&faults->lock);
	return err;
}

/* Append a copy of @rule, and give it its number. */
int sxrc_faults_add(struct sxrc_faults *faults, struct sxrc_rule *rule)
{
	struct sxrc_rule *copy = kmemdup(rule, sizeof(*rule), GFP_KERNEL_ACCOUNT);
	bool room;

	if (!copy)
		return -ENOMEM;

	static_branch_inc(&sxrc_any_faults);
	spin_lock_bh(&faults->lock);
	room = faults->count < SXRC_FAULT_MAX_RULES;
	if (room) {
		copy->number = ++faults->last_number;
		rule->number = copy->number;
		list_add_tail(&copy->node, &faults->rules);
		WRITE_ONCE(faults->count, faults->count + 1);
	}
	spin_unlock_bh(&faults->lock);
	if (room)
		return 0;

	static_branch_dec(&sxrc_any_faults);
	kfree(copy);
	return -ENOSPC;
}

/* Copy the first rule whose number is at least @from. */
bool sxrc_faults_read(struct sxrc_faults *faults, u64 from, struct sxrc_rule *copy)
{
	struct sxrc_rule *rule;
	bool found = false;

	spin_lock_bh(&faults->lock);
	list_for_each_entry(rule, &faults->rules, node) {
		found = rule->number >= from;
		if (found) {
			*copy = *rule;
			break;
		}
	}
	spin_unlock_bh(&faults->lock);
	return found;
}

/* The packets that it keeps back still arrive, in their time. */
int sxrc_faults_delete(struct sxrc_faults *faults, u32 number)
{
	struct sxrc_rule *rule, *found = NULL;

	spin_lock_bh(&faults->lock);
	list_for_each_entry(rule, &faults->rules, node) {
		if (rule->number == number) {
			found = rule;
			list_del(&rule->node);
			WRITE_ONCE(faults->count, faults->count - 1);
			break;
		}
	}
	spin_unlock_bh(&faults->lock);
	if (!found)
		return -ENOENT;

	static_branch_dec(&sxrc_any_faults);
	kfree(found);
	return 0;
}

/* Remove all rules, and let the packets that they keep back arrive. */
void sxrc_faults_flush(struct sxrc_faults *faults)
{
	struct sxrc_rule *rule, *next;
	LIST_HEAD(rules);

	spin_lock_bh(&faults->lock);
	list_splice_init(&faults->rules, &rules);
	WRITE_ONCE(faults->count, 0);
	spin_unlock_bh(&faults->lock);

	list_for_each_entry_safe(rule, next, &rules, node) {
		static_branch_dec(&sxrc_any_faults);
		kfree(rule);
	}
	sxrc_delays_release(&faults->delays, KTIME_MAX);
}

void sxrc_faults_init(struct sxrc_faults *faults)
{
	spin_lock_init(&faults->lock);
	INIT_LIST_HEAD(&faults->rules);
	sxrc_delays_init(&faults->delays);
}

/* The device has no QPs left. */
void sxrc_faults_destroy(struct sxrc_faults *faults)
{
	sxrc_faults_flush(faults);
	sxrc_delays_destroy(&faults->delays);
}
