/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The two links beneath the engine. The wire turns a descriptor into packets.
 * The same-device link hands it straight to the destination's engine, which
 * makes every check as usual and copies the payload once, page to page.
 */
#ifndef SXRC_RUNTIME_LINK_H
#define SXRC_RUNTIME_LINK_H

#include "runtime/qp.h"

/*
 * In the QP's turn. Returns false if the interface's queue has refused it. A packet that
 * cannot be sent for any other reason is lost, and the transport deals with that.
 */
bool sxrc_link_send(struct sxrc_qp *qp, struct sxrc_descriptor *d);

#endif /* SXRC_RUNTIME_LINK_H */
