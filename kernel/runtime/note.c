// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/qp.h"
#include "runtime/xrcd.h"

#define PATH_IN_NOTE 56

/* A note about two users' objects is for neither. */
static kuid_t common_user(kuid_t a, kuid_t b)
{
	return uid_eq(a, b) ? a : INVALID_UID;
}

static struct sxrc_gone *slot_of(struct sxrc_device *dev, enum sxrc_gone_kind kind, u32 number)
{
	lockdep_assert_held(&dev->log.lock);
	return &dev->log.history->slots[kind][number % SXRC_GONE_SLOTS];
}

void sxrc_note_gone(struct sxrc_device *dev, enum sxrc_gone_kind kind, u32 number, kuid_t user,
		    bool was_target)
{
	struct sxrc_gone gone = {
		.time = ktime_get_real_ns(),
		.number = number,
		.user = common_user(user, current_euid()),
		.exited = current->flags & PF_EXITING,
		.was_target = was_target,
	};

	sxrc_process_set_current(&gone.process);
	spin_lock_irq(&dev->log.lock);
	*slot_of(dev, kind, number) = gone;
	spin_unlock_irq(&dev->log.lock);
}

static void recall(struct sxrc_note *note, struct sxrc_device *dev, enum sxrc_gone_kind kind,
		   u32 number)
{
	static const char *const names[] = { "the QP", "the SRQ", "the key" };
	const struct sxrc_gone *gone = slot_of(dev, kind, number);
	const char *deed = gone->was_target ? "closed it" : "destroyed it";

	if (!gone->time || gone->number != number)
		return;

	note->time = gone->time;
	note->pid = gone->process.pid;
	note->user = gone->user;
	snprintf(note->text, sizeof(note->text), "%s went when " SXRC_PROCESS_FORMAT " %s",
		 gone->was_target ? "it was an XRC target, whose last handle" : names[kind],
		 SXRC_PROCESS_ARGS(&gone->process), gone->exited ? "exited" : deed);
}

static const char *file_of(const struct sxrc_xrcd *xrcd)
{
	const char *path = sxrc_xrcd_path(xrcd);

	return path ? sxrc_path_tail(path, PATH_IN_NOTE) : "no file";
}

/* The run keeps the SRQ alive, and each of the two holds its domain. */
static void compare_domains(struct sxrc_note *note, const struct sxrc_qp *qp)
{
	const struct sxrc_srq *srq = xa_load(&qp->dev->srqs, qp->engine.suspect.number);
	const struct sxrc_xrcd *ours = to_sxrc_xrcd(qp->xrcd), *theirs;

	if (!srq)
		return;

	theirs = to_sxrc_xrcd(srq->ibsrq.ext.xrc.xrcd);
	note->pid = srq->creator.pid;
	note->user = common_user(common_user(ours->user, theirs->user), to_sxrc_pd(srq->ibsrq.pd)->user);
	snprintf(note->text, sizeof(note->text),
		 SXRC_PROCESS_FORMAT " made the SRQ in domain %u (%s), and the target is in domain %u (%s) of "
		 SXRC_PROCESS_FORMAT,
		 SXRC_PROCESS_ARGS(&srq->creator), theirs->number, file_of(theirs),
		 ours->number, file_of(ours), SXRC_PROCESS_ARGS(&ours->creator));
}

/* The run keeps the key alive, which holds its PD. These are the numbers of "rdma resource". */
static void compare_pds(struct sxrc_note *note, const struct sxrc_qp *qp)
{
	const struct sxrc_suspect *suspect = &qp->engine.suspect;
	const struct sxrc_key *key = xa_load(&qp->dev->keys, suspect->number >> SXRC_KEY_TAG_BITS);
	const struct sxrc_pd *ours = container_of(suspect->pd, struct sxrc_pd, ibpd), *theirs;
	const struct ib_pd *pd;

	/* Pairs with sxrc_region_resume(): a re-registration may be changing the PD. */
	pd = key && smp_load_acquire(&key->region.valid) ? READ_ONCE(key->region.mapping.pd) : NULL;
	if (!pd)
		return;

	theirs = container_of(pd, struct sxrc_pd, ibpd);
	note->user = common_user(ours->user, theirs->user);
	if (theirs == ours)
		strscpy(note->text, "it is a window that is bound through another QP", sizeof(note->text));
	else
		snprintf(note->text, sizeof(note->text),
			 "the key is in PD %u of " SXRC_PROCESS_FORMAT ", and the %s in PD %u of "
			 SXRC_PROCESS_FORMAT,
			 theirs->ibpd.res.id, SXRC_PROCESS_ARGS(&theirs->creator),
			 qp->xrcd ? "SRQ" : "QP", ours->ibpd.res.id, SXRC_PROCESS_ARGS(&ours->creator));
}

static void name_type(struct sxrc_note *note, const struct sxrc_qp *qp)
{
	note->user = qp->xrcd ? to_sxrc_xrcd(qp->xrcd)->user : qp->user;
	snprintf(note->text, sizeof(note->text), "its own type is %s",
		 sxrc_qp_type_name(qp->ibqp->qp_type));
}

void sxrc_note_failure(struct sxrc_note *note, struct sxrc_device *dev, const struct sxrc_qp *qp,
		       u32 qpn, enum sxrc_reason reason)
{
	if (reason == SXRC_REASON_NO_QP)
		recall(note, dev, SXRC_GONE_QP, qpn);
	if (!qp)
		return;

	switch (reason) {
	case SXRC_REASON_SRQ_UNKNOWN:
		recall(note, dev, SXRC_GONE_SRQ, qp->engine.suspect.number);
		break;
	case SXRC_REASON_LKEY_UNKNOWN:
	case SXRC_REASON_RKEY_UNKNOWN:
		recall(note, dev, SXRC_GONE_KEY, qp->engine.suspect.number >> SXRC_KEY_TAG_BITS);
		break;
	case SXRC_REASON_SRQ_DOMAIN:
		compare_domains(note, qp);
		break;
	case SXRC_REASON_LKEY_DOMAIN:
	case SXRC_REASON_RKEY_DOMAIN:
		compare_pds(note, qp);
		break;
	case SXRC_REASON_QP_TYPE:
		name_type(note, qp);
		break;
	default:
		break;
	}
}
