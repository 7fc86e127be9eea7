// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ladder: a row for each step. Only the rows in view exist, so their number does not matter.

const ROW_HEIGHT = 34;
const HEADS_HEIGHT = 56;
const TIME_WIDTH = 96;
const MIN_LANE_WIDTH = 180;
const MAX_LANES = 4;

/** @type {(steps: Step[]) => Lane[]} */
function lanesOf(steps) {
	/** @type {Set<Lane>} */
	const lanes = new Set();

	for (const {from, to, own} of steps)
		for (const lane of from && to ? [from, to] : own ? [own] : [])
			lanes.add(lane);
	return [...lanes].sort((a, b) => a.order - b.order);
}

/** @type {(element: HTMLElement, pixels: Record<string, number>) => HTMLElement} */
function place(element, pixels) {
	for (const [property, value] of Object.entries(pixels))
		element.style.setProperty(property, `${value}px`);
	return element;
}

/**
 * A column for each lane. If there are too many for that, the two ends of every connection
 * share two columns, and each row names its QPs.
 */
class Columns {
	/** @param {Step[]} steps */
	constructor(steps) {
		this.lanes = lanesOf(steps);
		this.shared = this.lanes.length > MAX_LANES;
		this.count = this.shared ? 2 : Math.max(1, this.lanes.length);
		this.spacing = 0;
		this.width = 0;
		this.ofLane = new Map(this.shared ? [] : this.lanes.map((lane, i) => [lane, i]));

		for (const {from, to} of this.shared ? steps : []) {
			if (from && to && !this.ofLane.has(from))
				this.ofLane.set(from, 1 - (this.ofLane.get(to) ?? 1));
			if (from && to && !this.ofLane.has(to))
				this.ofLane.set(to, 1 - this.column(from));
		}
	}

	/** @param {number} room */
	fit(room) {
		this.spacing = Math.max(MIN_LANE_WIDTH, Math.floor((room - TIME_WIDTH) / this.count));
		this.width = TIME_WIDTH + this.count * this.spacing;
	}

	/** @param {Lane} lane */
	column(lane) {
		return this.ofLane.get(lane) ?? 0;
	}

	/** @param {number} column */
	x(column) {
		return TIME_WIDTH + (column + 0.5) * this.spacing;
	}

	/** @param {Step} step @param {string} classes @param {number} x @param {string} prefix */
	label({line, fields}, classes, x, prefix) {
		const title = line.title || (line.detail ? "" : fields.event);
		const text = make("span", "", prefix, make("b", "", title), " ", line.detail);
		const room = this.shared ? this.spacing - 8 : 2 * Math.min(x - TIME_WIDTH, this.width - x) - 8;

		text.title = text.textContent ?? "";
		return place(make("div", `label ${classes}`, text), {"left": x, "max-width": room});
	}

	/** @param {Lane} lane @param {number} column */
	name(lane, column) {
		const element = make("div", column ? "name" : "name outside-left", make("b", "", laneTitle(lane)),
				     make("small", "", lane.address));

		return place(element, {"left": this.x(column), "max-width": this.spacing / 2});
	}

	/** @param {Step} step @param {Lane} from @param {Lane} to */
	packet(step, from, to) {
		const source = this.column(from), target = this.shared ? 1 - source : this.column(to);
		const start = this.x(source), prefix = step.fields.action ? `${step.fields.action}: ` : "";
		const reach = source === target ? this.spacing / 3 : this.x(target) - start;
		const end = start + reach - (step.lost ? Math.sign(reach) * this.spacing / 6 : 0);
		const arrow = make("div", `arrow${end < start ? " leftward" : ""}${step.lost ? " lost" : ""}`);

		if (step.sending)
			return [this.label(step, "box arrival", this.x(target), this.who(to) + (prefix || "receives "))];
		return [place(arrow, {left: Math.min(start, end), width: Math.abs(end - start)}),
			this.label(step, "", start + reach / 2, prefix || (step.again ? "again: " : "")),
			...this.shared ? [this.name(from, source), this.name(to, target)] : []];
	}

	/** @param {Lane} lane */
	who(lane) {
		return this.shared ? `${laneTitle(lane)}: ` : "";
	}

	/** @param {Step} step */
	drawStep(step) {
		const {from, to, own} = step;

		if (from && to)
			return this.packet(step, from, to);
		if (own)
			return [this.label(step, "box", this.x(this.column(own)), this.who(own))];
		return [this.label(step, "box", this.x((this.count - 1) / 2), "")];
	}

	drawHeads() {
		/** @type {(title: string, subtitle: string, column: number) => HTMLElement} */
		const head = (title, subtitle, column) => place(
			make("div", "head", make("b", "", title), make("small", "", subtitle || "\u00a0")),
			{left: this.x(column)});

		if (this.shared)
			return [head(`${this.lanes.length} QPs`, "choose one above to follow it", 0.5)];
		return this.lanes.map((lane, i) => head(laneTitle(lane), laneSubtitle(lane), i));
	}

	drawLines() {
		return Array.from({length: this.count}, (_, i) => place(make("div", "lane"), {left: this.x(i)}));
	}
}

class Ladder {
	/** @param {(position: number) => void} choose  is told of a click on a row */
	constructor(choose) {
		this.view = byId("ladder");
		this.choose = choose;
		/** @type {Step[]} */
		this.steps = [];
		this.columns = new Columns([]);
		this.position = 0;
		this.first = 0;
		this.view.addEventListener("scroll", () => this.first === this.firstInView() || this.draw());
		window.addEventListener("resize", () => this.draw());
	}

	/** @param {Step[]} steps */
	setSteps(steps) {
		this.steps = steps;
		this.columns = new Columns(steps);
		place(byId("rows"), {height: steps.length * ROW_HEIGHT});
	}

	/**
	 * Marks that row, and scrolls until it is in view with one more on either side.
	 * @param {number} position
	 */
	setPosition(position) {
		const top = (position - 1) * ROW_HEIGHT;
		const least = top + 3 * ROW_HEIGHT + HEADS_HEIGHT - this.view.clientHeight;

		this.position = position;
		this.view.scrollTop = Math.min(Math.max(this.view.scrollTop, least), top);
		this.draw();
	}

	/** @param {number} position @param {HTMLElement[]} parts */
	row(position, parts) {
		const {index, line, time} = this.steps[position];
		const row = make("div", `row ${line.tone}${position > this.position ? " future" : ""}`,
				 make("div", "time", (time / 1e6).toFixed(3)), ...parts);

		row.id = `step-${index + 1}`;
		row.setAttribute("role", "option");
		row.setAttribute("aria-selected", `${position === this.position}`);
		row.addEventListener("click", () => this.choose(position));
		return place(row, {top: position * ROW_HEIGHT});
	}

	firstInView() {
		return Math.max(0, Math.floor(this.view.scrollTop / ROW_HEIGHT));
	}

	draw() {
		const {columns} = this, first = this.first = this.firstInView();
		const steps = this.steps.slice(first, first + Math.ceil(this.view.clientHeight / ROW_HEIGHT));

		columns.fit(this.view.clientWidth);
		place(byId("heads"), {width: columns.width})
			.replaceChildren(place(make("div", "time", "ms"), {top: 30}), ...columns.drawHeads());
		place(byId("rows"), {width: columns.width}).replaceChildren(
			...columns.drawLines(), ...steps.map((step, i) => this.row(first + i, columns.drawStep(step))));
		this.view.setAttribute("aria-activedescendant", `step-${this.steps[this.position].index + 1}`);
	}
}
