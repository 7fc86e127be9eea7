// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From the lines that page.c writes to steps, and to what each QP is like after each of them.
// The scripts of this folder share one scope, and "tsc --checkJs --strict" checks their types.
"use strict";

/**
 * @typedef {Record<string, any>} Fields  one line of "sxrc -j trace"
 * @typedef {{before?: number, after?: number, title: string, detail: string, tone: string,
 *            type?: string, half?: number, from?: number, to?: number, fields: [Fields]}} Line
 * @typedef {{title: string, omitted: number, halves: [number, number][]}} LastLine
 *
 * @typedef {object} Step
 * @property {number} index
 * @property {number} time  in ns since the first
 * @property {Line} line
 * @property {Fields} fields
 * @property {Lane} [own]  where a device says that it happened
 * @property {Lane} [from]
 * @property {Lane} [to]
 * @property {Step} [sending]  the step that sent this packet, if there is one
 * @property {boolean} [lost]
 * @property {boolean} [again]  its PSN has been sent before
 *
 * @typedef {object} WorkRequest  one that the device has taken from a send queue
 * @property {Fields} fields
 * @property {number} unsent  bytes
 * @property {number} [lastPsn]
 * @property {number} sentAt  the step at which it had all left, or Infinity
 * @property {number} goneAt  likewise, at which it was finished
 *
 * @typedef {object} Snapshot  a QP after one step. What the trace cannot tell is undefined.
 * @property {number} index
 * @property {string} [state]
 * @property {number} head  its send queue is the lane's requests from here
 * @property {number} tail  up to here
 * @property {number} [oldest]  the oldest PSN that is not acknowledged
 * @property {number} [next]  the PSN that it will send next
 * @property {number} [frontier]  the PSN after the highest that it has sent
 * @property {number} [expected]  the PSN that it expects in a request
 * @property {number} receives  how many have completed
 * @property {boolean} [starved]  it has found no receive
 * @property {boolean} [repairing]  it has had a SACK, and sends again only what is missing
 * @property {boolean} [doubtful]  events before this one were lost
 *
 * @typedef {object} Lane
 * @property {number} order
 * @property {number} qpn  zero if it is not known
 * @property {string} address
 * @property {string} type
 * @property {boolean} local  on the traced device
 * @property {WorkRequest[]} requests
 * @property {number} sending  the first of them that has not all left
 * @property {Snapshot[]} history
 *
 * @typedef {{title: string, omitted: number, steps: Step[], lanes: Lane[]}} Model
 */

const PSN_MASK = 0xffffff;
const MAX_REWIND = 1 << 18;	// as in tally.c
const REQUEST = /^(X?RC|UC)_(SEND|WRITE|READ_REQUEST|COMPARE|FETCH|FLUSH|ATOMIC_WRITE)/;
const RESPONSE = /^X?RC_(S?ACK|ATOMIC_ACK|READ_RESPONSE)/;
const SACK = /^X?RC_SACK/;
const LOCAL_REQUEST = /^(LOCAL_INV|BIND_MW|REG_MR)$/;

/** @type {(psn: number, base: number) => number} */
const psnDistance = (psn, base) => (psn - base) << 8 >> 8;

/** @type {(psn: number) => number} */
const psnAfter = psn => (psn + 1) & PSN_MASK;

/** @type {(known: number | undefined, psn: number) => number} */
const laterPsn = (known, psn) => known === undefined || psnDistance(psn, known) > 0 ? psn : known;

/** @type {(step: Step) => boolean} */
const hasPacket = step => step.from !== undefined;

/**
 * The first PSN that a response does not acknowledge.
 * @type {(fields: Fields) => number}
 */
const awaitedPsn = ({opcode, psn, nak}) => nak || SACK.test(opcode) ? psn : psnAfter(psn);

/**
 * Gives each step its lanes. A device's QP is one lane, whichever address it uses.
 * @type {(steps: Step[], halves: [number, number][]) => Lane[]}
 */
function assignLanes(steps, halves) {
	/** @type {Map<string, Lane>} */
	const lanes = new Map();
	const ownAddresses = new Set(steps.filter(({fields}) => fields.event && fields.dest_qp)
		.map(({fields}) => fields.event === "send" ? fields.from : fields.to));

	/** @type {(qpn: number, address: string) => Lane} */
	function laneOf(qpn, address) {
		const local = !address || ownAddresses.has(address);
		const key = local ? `${qpn}` : `${qpn} ${address}`;
		const lane = lanes.get(key) ??
			{order: lanes.size, qpn, address, type: "", local, requests: [], sending: 0, history: []};

		lane.address ||= address;
		lanes.set(key, lane);
		return lane;
	}

	for (const step of steps) {
		const {line, fields} = step;
		const [from, to] = line.half === undefined ? [line.from, line.to] : halves[line.half];

		if (from !== undefined && to !== undefined) {
			step.from = laneOf(from, fields.from);
			step.to = laneOf(to, fields.to);
		}
		if (fields.qp) {
			step.own = laneOf(fields.qp, "");
			step.own.type ||= line.type ?? "";
		}
	}
	return [...lanes.values()];
}

/**
 * A device reports a packet when it leaves, when a fault hits it, and when it arrives.
 * @type {(steps: Step[]) => void}
 */
function matchArrivals(steps) {
	/** @type {Map<string, Step[]>} */
	const underWay = new Map();

	for (const step of steps.filter(hasPacket)) {
		const {event, opcode, psn, action, icrc} = step.fields;
		const key = `${step.from?.order} ${step.to?.order} ${opcode} ${psn}`;
		const lost = action === "drop" || action === "corrupt" || icrc === "BAD";
		const waiting = underWay.get(key) ?? [];

		if (event === "send") {
			waiting.push(step);
			underWay.set(key, waiting);
		} else if (event) {
			step.sending = event === "receive" || lost ? waiting.shift() : waiting[0];
		}
		if (lost)
			(step.sending ?? step).lost = true;
	}
}

/**
 * The lane's snapshot for this step, to be changed.
 * @type {(lane: Lane, step: Step) => Snapshot}
 */
function touch(lane, step) {
	const last = lane.history[lane.history.length - 1] ?? {index: -1, head: 0, tail: 0, receives: 0};

	if (last.index === step.index)
		return last;
	lane.history.push({...last, index: step.index});
	return lane.history[lane.history.length - 1];
}

/** @type {(qp: Snapshot) => void} */
function forgetConnection(qp) {
	qp.oldest = qp.next = qp.frontier = qp.expected = qp.starved = qp.repairing = undefined;
}

/** @type {(lane: Lane, qp: Snapshot, end: number) => void} */
function retireUpTo(lane, qp, end) {
	for (; qp.head < end; qp.head++)
		lane.requests[qp.head].goneAt = Math.min(lane.requests[qp.head].goneAt, qp.index);
	lane.sending = Math.max(lane.sending, qp.head);
}

/**
 * An unsignalled request has no completion, so it goes once it is sure to be done.
 * @type {(lane: Lane, qp: Snapshot) => void}
 */
function retireSilently(lane, qp) {
	const reliable = /^(X?RC|RDM)/.test(lane.type);

	while (qp.head < lane.sending) {
		const {lastPsn, fields, goneAt} = lane.requests[qp.head];
		// A READ's PSNs run on past its request's.
		const done = lastPsn !== undefined && qp.oldest !== undefined &&
			psnDistance(qp.oldest, lastPsn) > 0 && fields.opcode !== "READ";

		if (reliable && !done && goneAt > qp.index && !LOCAL_REQUEST.test(fields.opcode))
			return;
		retireUpTo(lane, qp, qp.head + 1);
	}
}

/** @type {(lane: Lane, qp: Snapshot, fields: Fields) => void} */
function complete(lane, qp, fields) {
	let at = qp.head;

	if (/^RECV/.test(fields.opcode)) {
		qp.receives++;
		qp.starved = false;
		return;
	}
	while (at < qp.tail && (lane.requests[at].fields.wr_id !== fields.wr_id ||
				lane.requests[at].goneAt < qp.index))
		at++;
	if (at === qp.tail)
		return;
	// Only reliable datagrams complete out of order.
	if (lane.type === "RDM" && at > qp.head)
		lane.requests[at].goneAt = qp.index;
	else
		retireUpTo(lane, qp, at + 1);
}

/**
 * Requests leave in order, so a packet that is sent for the first time is of the oldest unsent.
 * @type {(lane: Lane, qp: Snapshot, fields: Fields) => void}
 */
function consume(lane, qp, fields) {
	while (lane.sending < qp.tail && LOCAL_REQUEST.test(lane.requests[lane.sending].fields.opcode))
		lane.sending++;
	if (lane.sending === qp.tail)
		return;

	const request = lane.requests[lane.sending];

	request.unsent -= fields.bytes ?? fields.dma_length ?? request.unsent;
	if (request.unsent <= 0) {
		request.lastPsn = fields.psn;
		request.sentAt = qp.index;
		lane.sending++;
	}
}

/** @type {(lane: Lane, qp: Snapshot, step: Step) => void} */
function send(lane, qp, step) {
	const {fields} = step, {opcode, psn, nak} = fields;

	// A capture does not show a QP's reset, only that its number is in use again.
	if (fields.cm === "REQ" || fields.cm === "REP" ||
	    (REQUEST.test(opcode) && psnDistance(qp.frontier ?? psn, psn) > MAX_REWIND))
		forgetConnection(qp);

	if (RESPONSE.test(opcode)) {
		qp.expected = nak ? psn : laterPsn(qp.expected, awaitedPsn(fields));
		qp.starved = nak === "rnr";
	} else if (REQUEST.test(opcode)) {
		step.again = qp.frontier !== undefined && psnDistance(psn, qp.frontier) < 0;
		if (!step.again)
			consume(lane, qp, fields);
		// A repair leaves the sender where it was.
		qp.next = step.again && qp.repairing ? laterPsn(qp.next, psnAfter(psn)) : psnAfter(psn);
		qp.frontier = laterPsn(qp.frontier, qp.next);
		qp.oldest = opcode.startsWith("UC") ? qp.frontier : qp.oldest ?? psn;
	} else if (/^(UD|RDM)_SEND/.test(opcode)) {
		consume(lane, qp, fields);
	}
}

/** @type {(qp: Snapshot, fields: Fields) => void} */
function receive(qp, fields) {
	const {opcode, psn, nak} = fields;

	if (REQUEST.test(opcode) && ((qp.expected ?? psn) === psn || opcode.startsWith("UC")))
		qp.expected = psnAfter(psn);
	if (!RESPONSE.test(opcode) || qp.frontier === undefined)
		return;

	qp.oldest = laterPsn(qp.oldest, awaitedPsn(fields));
	qp.repairing = SACK.test(opcode) || (qp.repairing && !nak && qp.oldest !== qp.frontier);
	qp.frontier = laterPsn(qp.frontier, qp.oldest);
	qp.next = nak === "sequence" || nak === "rnr" ? qp.oldest : laterPsn(qp.next, qp.oldest);
}

/** @type {(lane: Lane, step: Step) => void} */
function applyToDevice(lane, step) {
	const {fields} = step;
	const qp = touch(lane, step);

	if (fields.event === "complete") {
		complete(lane, qp, fields);
		return;
	}
	// Failing is the first that a QP does about a NAK, and its completions follow.
	if (fields.event !== "state" && fields.event !== "failure")
		retireSilently(lane, qp);

	if (fields.event === "post") {
		qp.tail = lane.requests.push({fields, unsent: fields.bytes, sentAt: Infinity, goneAt: Infinity});
	} else if (fields.event === "send") {
		send(lane, qp, step);
	} else if (fields.event === "receive") {
		receive(qp, fields);
	} else if (fields.event === "fault" && REQUEST.test(fields.opcode)) {
		qp.expected ??= fields.psn;
	} else if (fields.timer === "ack-timeout") {
		qp.next = qp.oldest;
		qp.repairing = false;
	} else if (fields.event === "state" || fields.event === "destroy") {
		qp.state = fields.to ?? "destroyed";
		if (qp.state === "RESET" || qp.state === "destroyed") {
			retireUpTo(lane, qp, qp.tail);
			forgetConnection(qp);
		}
	}
}

/** @type {(step: Step, lanes: Lane[]) => void} */
function apply(step, lanes) {
	const {own, from, to, fields} = step;

	if (own) {
		applyToDevice(own, step);
	} else if (fields.event === "lost") {
		for (const lane of lanes.filter(lane => lane.history.length)) {
			const qp = touch(lane, step);

			retireUpTo(lane, qp, qp.tail);
			qp.doubtful = true;
		}
	}
	// Of a QP that is not traced, the packets are all that is known.
	if (from?.qpn && !from.local && fields.event !== "fault")
		send(from, touch(from, step), step);
	if (to?.qpn && !to.local && !step.lost)
		receive(touch(to, step), fields);
}

/** @type {(lane: Lane, index: number) => Snapshot | undefined} */
function snapshotAt({history}, index) {
	return history[countUpTo(history, index) - 1];
}

/**
 * How many of these, which are in order, belong to step @index or to an earlier one.
 * @type {(items: {index: number}[], index: number) => number}
 */
function countUpTo(items, index) {
	let low = 0, high = items.length;

	while (low < high) {
		const middle = (low + high) >> 1;

		if (items[middle].index <= index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/** @type {(text: string) => Model} */
function buildModel(text) {
	// A wr_id has 64 bits, which only a string keeps.
	const lines = text.trim().split("\n")
		.map(line => JSON.parse(line.replace(/,"wr_id":(\d+)/, ',"wr_id":"$1"')));
	/** @type {LastLine} */
	const {title, omitted, halves} = lines.pop();
	/** @type {Step[]} */
	const steps = lines.map((/** @type {Line} */ line, index) =>
		({index, line, fields: line.fields[0], time: line.after ?? -(line.before ?? 0)}));
	const lanes = assignLanes(steps, halves);

	matchArrivals(steps);
	for (const step of steps)
		apply(step, lanes);
	return {title, omitted, steps, lanes};
}
