// What stands above the graphs: the answer in a sentence, the progress of long work, the sliders.

import { range } from "./arrays.js";
import { button, html } from "./dom.js";
import { count, number, percent } from "./words.js";

/** @import { Lookup, Session } from "./session.js" */

/** Of fewer typical distances than this, a percentage would suggest too much. */
const MANY = 20;

/** @param {number} value @param {{between: string, distances: number[], median: number}} scale */
function scaleSentence(value, { between, distances, median }) {
  if (!distances.some(Boolean)) return "";
  const closer = distances.filter((other) => other < value * (1 - 1e-9)).length / distances.length;
  const rank = distances.length < MANY ? "" : `, and ${percent(closer)} of such pairs are closer`;
  return `For scale, ${between} are typically ${number(median, median < 1000 ? 3 : 4)} apart${rank}.`;
}

export class Answer {
  text = html("div");
  note = html("span");
  bar = html("progress");
  box = html("div", { class: "answer" }, this.text);

  /** @param {Session} session @param {Lookup} scales */
  constructor(session, scales) {
    this.session = session;
    this.scales = scales;
    this.start = button("Start", () => session.command("start"));
    this.stop = button("Stop", () => session.command("stop"));
    this.work = html("div", { class: "work" }, this.note, this.bar, this.start, this.stop);
  }

  draw() {
    const { waiting, failure, result, distance, scene } = this.session;
    this.work.hidden = !waiting;
    this.text.hidden = Boolean(waiting);
    this.note.textContent = waiting?.text ?? "";
    this.bar.value = waiting?.done ?? 0;
    this.start.hidden = !waiting?.needsStart;
    this.stop.hidden = this.bar.hidden = !this.start.hidden;
    if (!this.work.parentNode) this.box.append(this.work);
    const solved = result?.solution[distance.name];
    if (!result || solved?.value === undefined) {
      const why = failure || solved?.refusal;
      this.text.replaceChildren(html("span", { role: why && "alert" }, why || "Measuring…"));
      return;
    }
    const value = solved.zero ? 0 : solved.value;
    const state = { ...this.session.shownState, depth: result.depth };
    const found = scene.hasScale ? this.scales.get([distance.name, result.depth], state) : null;
    this.text.replaceChildren(
      html("b", {}, `A and B are ${number(value)} apart`),
      ` by ${distance.title}, the distance for ${distance.fits}. `,
      html("span", { class: "scale" }, found?.scale ? scaleSentence(value, found.scale) : ""),
    );
  }
}

/** A slider over listed values. It reports while it is dragged. */
class Slider {
  /** @type {number[]} */ values = [];
  drawn = "";
  name = html("span");
  output = html("span", { class: "reading" });
  input = html("input", { type: "range", min: 0 });
  box = html("label", { class: "slider" }, this.name, this.input, this.output);

  /** @param {(value: number) => void} save */
  constructor(save) {
    this.input.oninput = () => save(this.values[this.input.valueAsNumber]);
  }

  /** @param {string} name @param {number[]} values @param {number} value @param {string} reading */
  draw(name, values, value, reading) {
    this.values = values;
    const inputs = JSON.stringify([name, values, value]);
    if (inputs === this.drawn) return;
    this.drawn = inputs;
    this.name.textContent = name;
    this.output.textContent = reading;
    this.input.max = String(values.length - 1);
    this.input.valueAsNumber = values.indexOf(value);
    this.input.setAttribute("aria-label", name);
    this.input.setAttribute("aria-valuetext", reading);
  }
}

export class Sliders {
  said = html("span", { class: "said" });

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.depth = new Slider((depth) => session.set({ depth }));
    this.strength = new Slider((strength) => session.set({ strength }));
    this.strength.box.append(this.said);
    this.box = html("div", { class: "sliders" }, this.depth.box, this.strength.box);
  }

  draw() {
    const { scene, state, pair, host } = this.session;
    const { slider } = scene;
    this.depth.box.hidden = Boolean(host.hide?.includes("depth"));
    this.strength.box.hidden = !slider || Boolean(host.hide?.includes("strength"));
    this.box.hidden = this.depth.box.hidden && this.strength.box.hidden;
    this.depth.draw(
      "Model depth",
      range(scene.maxDepth + 1),
      state.depth,
      count(state.depth, "layer"),
    );
    if (!slider || state.strength === null) return;
    const reading = slider.isFraction ? `${number(100 * state.strength)}%` : number(state.strength);
    this.strength.draw(slider.label, slider.values, state.strength, reading);
    this.said.textContent = pair?.graphs[1].said ?? "";
  }
}
