// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The panels beside the ladder: the QPs after one step, and that step's fields.

const MAX_CARDS = 4;
const MAX_QUEUE_LINES = 4;
const MAX_WINDOW_CELLS = 8;

/**
 * Every part of the page is made here. A string becomes a text node, so none is ever markup.
 * @type {(tag: string, classes: string, ...children: (Node | string)[]) => HTMLElement}
 */
function make(tag, classes, ...children) {
	const element = document.createElement(tag);

	element.className = classes;
	element.append(...children);
	return element;
}

/** @type {(lane: Lane) => string} */
const laneTitle = lane => lane.qpn ? `QP ${lane.qpn}` : "unknown QP";

/** @type {(lane: Lane) => string} */
const laneSubtitle = lane => [lane.type, lane.address].filter(Boolean).join(", ");

/** @type {(name: string, ...value: (Node | string)[]) => HTMLElement[]} */
const fact = (name, ...value) => [make("dt", "", name), make("dd", "", ...value)];

/** @type {(lane: Lane, qp: Snapshot, index: number) => HTMLElement[]} */
function describeSendQueue(lane, qp, index) {
	const requests = lane.requests.slice(qp.head, qp.tail).filter(({goneAt}) => goneAt > index);
	const lines = requests.slice(0, MAX_QUEUE_LINES).map(({fields, sentAt}) =>
		make("p", "", `${fields.opcode}, ${fields.bytes} bytes${sentAt <= index ? ", sent" : ""}`));

	if (requests.length > lines.length)
		lines.push(make("p", "", `and ${requests.length - lines.length} more`));
	return fact("Send queue", ...lines.length ? lines : ["empty"]);
}

/** @type {(qp: Snapshot) => HTMLElement[]} */
function describeWindow({oldest, next, frontier}) {
	if (oldest === undefined || next === undefined || frontier === undefined)
		return [];

	const size = psnDistance(frontier, oldest), due = psnDistance(frontier, next);
	const cells = make("div", "window");

	for (let i = 0; i < Math.min(size, MAX_WINDOW_CELLS); i++)
		cells.append(make("span", i < size - due ? "request" : "warning", `${(oldest + i) & PSN_MASK}`));
	if (size > MAX_WINDOW_CELLS)
		cells.append("\u2026");
	return [
		...fact("PSN window", `${size} unacknowledged${due > 0 ? `, ${due} to resend` : ""}`, cells),
		...fact("Sends next", `PSN ${next}`),
	];
}

/** @type {(lane: Lane, step: Step, involved: boolean) => HTMLElement} */
function qpCard(lane, step, involved) {
	const qp = snapshotAt(lane, step.index);
	const state = qp?.state ?? "";
	const tone = state === "RTS" ? "good" : state === "ERR" || state === "SQE" ? "bad" : "plain";
	const facts = make("dl", "");

	if (qp && state !== "destroyed") {
		if (lane.local && lane.type !== "XRC target")
			facts.append(...describeSendQueue(lane, qp, step.index));
		facts.append(...describeWindow(qp));
		if (qp.expected !== undefined)
			facts.append(...fact("Expects", `PSN ${qp.expected}`));
		if (qp.starved || qp.receives)
			facts.append(...fact("Receive queue", qp.starved ? "empty" : `${qp.receives} completed`));
		if (qp.doubtful)
			facts.append(...fact("Caution", "Events were lost, so this may be wrong."));
	}
	return make("div", involved ? "qp involved" : "qp", make("span", `state ${tone}`, state),
		    make("h2", "", laneTitle(lane)), make("small", "", laneSubtitle(lane)), facts);
}

/**
 * With many QPs, only those that the step concerns.
 * @type {(lanes: Lane[], step: Step) => HTMLElement[]}
 */
function qpCards(lanes, step) {
	const involved = lanesOf([step]);

	return (lanes.length > MAX_CARDS ? involved : lanes).filter(lane => lane.qpn)
		.map(lane => qpCard(lane, step, step.own ? lane === step.own : involved.includes(lane)));
}

/**
 * Takes the fields that it shows out of @rest.
 * @type {(heading: string, help: Record<string, FieldHelp>, fields: Fields, rest: Set<string>) => HTMLElement[]}
 */
function fieldTable(heading, help, fields, rest) {
	const rows = Object.entries(help).filter(([key]) => rest.delete(key)).map(([key, [name, meaning]]) =>
		make("tr", "", make("th", "", name),
		     make("td", "value", fields[key] === true ? "yes" : `${fields[key]}`),
		     make("td", "meaning", typeof meaning === "string" ? meaning : meaning(fields))));

	return rows.length ? [make("h3", "", heading), make("table", "", ...rows)] : [];
}

/** @type {(step: Step) => HTMLElement[]} */
function fieldTables(step) {
	const {fields, line} = step;
	const rest = new Set(Object.keys(fields).filter(key => key !== "time" && key !== "text"));
	const tables = Object.entries("dest_qp" in fields || hasPacket(step) ? PACKET_HEADERS : {})
		.flatMap(([heading, help]) => fieldTable(heading, help, fields, rest));

	tables.push(...fieldTable(fields.frame ? "Capture" : "Trace", EVENT_FIELDS, fields, rest));
	tables.push(...fieldTable("Other", Object.fromEntries([...rest].map(key => [key, [key, ""]])),
				  fields, rest));
	return [make("h2", "", line.title || fields.event), make("div", "", line.detail), ...tables];
}
