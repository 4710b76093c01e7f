// The distances as buttons, and the notes on them.

import { button, html } from "./dom.js";
import { listed, number } from "./words.js";

/** @import { Lookup, Session } from "./session.js" */
/** @import { Distance, Solution } from "./types.js" */

const UNITS =
  "Each distance has its own unit, so do not compare the numbers with each other. " +
  "Click one for its full name and its reasons.";

/** @param {Session} session @param {Distance} distance */
function tileOf(session, distance) {
  const { value, zero, refusal } = session.result?.solution[distance.name] ?? {};
  const isScaled = session.scene.scaling !== "none";
  const options = [...distance.changed, ...(isScaled ? ["Scaled features"] : [])];
  const lines = refusal ? [refusal] : [distance.notices, `For ${distance.fits}.`];
  const exact = value === undefined ? null : String(Number(value.toPrecision(12)));
  return html(
    "button",
    {
      type: "button",
      class: "tile",
      style: `--colour:${distance.colour}`,
      "data-name": distance.name,
      "aria-pressed": String(distance === session.distance),
      disabled: Boolean(refusal),
      onclick: () => session.set({ metric: distance.name }),
    },
    html("span", { class: "tile-title" }, distance.title),
    value === undefined
      ? html("span", { class: "no-value" }, "–")
      : html("span", { class: "tile-value", title: exact }, zero ? "0" : number(value)),
    ...lines.map((line) => html("span", { class: "tile-line" }, line)),
    options.length > 0 &&
      html("span", { class: "options" }, ...options.map((text) => html("span", {}, text))),
  );
}

/** @param {Distance[]} distances @param {Solution} solution */
function zeroNotes(distances, solution) {
  /** @type {Map<string, string[]>} */ const titles = new Map();
  for (const { name, title } of distances) {
    const reason = solution[name]?.zero;
    if (reason) titles.set(reason, [...(titles.get(reason) ?? []), title]);
  }
  return [...titles].map(
    ([reason, names]) => `Why ${listed(names)} ${names.length > 1 ? "are" : "is"} 0. ${reason}`,
  );
}

export class Tiles {
  row = html("div", { class: "tiles" });
  units = html("div", { class: "quiet" }, UNITS);
  predictions = html("div", { class: "prediction" });
  notes = html("div", { class: "notes" });
  box = html("div", { class: "numbers" }, this.row, this.units, this.predictions, this.notes);
  /** @type {Set<string>} */ closed = new Set();

  /** @param {Session} session @param {Lookup} predicted */
  constructor(session, predicted) {
    this.session = session;
    this.predicted = predicted;
  }

  /** @param {string} text @param {string} kind */
  note(text, kind) {
    const close = button("×", () => {
      this.closed.add(text);
      this.session.redraw();
    });
    close.setAttribute("aria-label", "Close this note");
    return html("div", { class: kind, role: "note" }, html("span", {}, text), close);
  }

  draw() {
    const { session } = this;
    const { scene, pair } = session;
    const solution = session.result?.solution ?? {};
    this.row.replaceChildren(...scene.distances.map((distance) => tileOf(session, distance)));
    this.units.hidden = scene.distances.length < 2;
    const found = scene.hasModel && pair && this.predicted.get([pair.key]);
    if (found || !scene.hasModel)
      this.predictions.textContent = found?.text ?? found?.failure ?? "";
    const caveats = new Set(Object.values(solution).flatMap((solved) => solved.caveats ?? []));
    const notes = [
      ...scene.warnings.map((text) => [text, "warning"]),
      ...[...zeroNotes(scene.distances, solution), ...caveats].map((text) => [text, "info"]),
    ];
    const open = notes.filter(([text]) => !this.closed.has(text));
    this.notes.replaceChildren(...open.map(([text, kind]) => this.note(text, kind)));
  }
}
