// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The controls, and the one thing that they change: which step is the present.

const PAGE_STEPS = 20;

/** @type {(id: string) => HTMLElement} */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(step: Step) => boolean} */
const isProblem = step => Boolean(step.lost || step.again) || step.fields.event === "lost" ||
	(!step.sending && (step.line.tone === "warning" || step.line.tone === "bad"));

class Viewer {
	/** @param {Model} model */
	constructor(model) {
		this.model = model;
		this.problem = -1;
		this.ladder = new Ladder(position => this.go(position));
		this.slider = /** @type {HTMLInputElement} */ (byId("slider"));
		this.filter = /** @type {HTMLSelectElement} */ (byId("filter"));

		this.filter.add(new Option("All QPs"));
		for (const lane of model.lanes)
			this.filter.add(new Option(`${laneTitle(lane)}, ${laneSubtitle(lane)}`));
		this.listen();
		this.select(Number(location.hash.slice(1)) - 1 || 0);
	}

	/**
	 * Shows the steps that the filter admits, and goes to the last of them up to this one.
	 * @param {number} index
	 */
	select(index) {
		const lane = this.model.lanes[this.filter.selectedIndex - 1];
		const steps = this.model.steps.filter(({own, from, to}) =>
			!lane || own === lane || from === lane || to === lane);

		this.ladder.setSteps(steps);
		this.slider.max = `${steps.length - 1}`;
		this.go(countUpTo(steps, index) - 1);
	}

	/** @param {number} wanted */
	go(wanted) {
		const {steps, columns} = this.ladder;
		const position = Math.max(0, Math.min(wanted, steps.length - 1));

		this.ladder.setPosition(position);
		this.slider.value = `${position}`;
		this.problem = steps.findIndex((step, i) => i > position && isProblem(step));
		byId("trouble").toggleAttribute("disabled", this.problem < 0);
		byId("position").textContent = `event ${position + 1} of ${steps.length}`;
		byId("qps").replaceChildren(...qpCards(columns.lanes, steps[position]));
		byId("fields").replaceChildren(...fieldTables(steps[position]));
	}

	listen() {
		/** @type {(count: number) => () => void} */
		const move = count => () => this.go(this.ladder.position + count);
		const toProblem = () => this.problem < 0 || this.go(this.problem);
		const buttons = {
			first: move(-Infinity), back: move(-1), forward: move(1), last: move(Infinity),
			trouble: toProblem,
		};
		/** @type {Record<string, () => unknown>} */
		const keys = {
			Home: buttons.first, ArrowUp: buttons.back, ArrowLeft: buttons.back,
			End: buttons.last, ArrowDown: buttons.forward, ArrowRight: buttons.forward,
			PageUp: move(-PAGE_STEPS), PageDown: move(PAGE_STEPS), n: toProblem, N: toProblem,
		};

		for (const [id, action] of Object.entries(buttons))
			byId(id).addEventListener("click", action);
		document.addEventListener("keydown", event => {
			if (!keys[event.key] || event.target === this.filter || event.altKey ||
			    event.ctrlKey || event.metaKey)
				return;
			event.preventDefault();
			keys[event.key]();
		});
		this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
		this.filter.addEventListener("change", () =>
			this.select(this.ladder.steps[this.ladder.position].index));
	}
}

document.addEventListener("DOMContentLoaded", () => {
	const model = buildModel(byId("data").textContent ?? "");

	byId("data").remove();
	document.title = byId("title").textContent = model.title;
	byId("omitted").textContent = `The last ${model.omitted} events are not on this page.`;
	byId("omitted").hidden = !model.omitted;
	new Viewer(model);
});
