// One scene: its sentence, pictures and formulas. Pointing at a term lights its part of them.

import { html } from "../view/dom.js";
import { Plot } from "./chart.js";
import { styled } from "./text.js";

/** @import { Cell, Chart, Scene, Table, Term, Tile } from "./types.js" */

const HINT = "Point at or tap what is underlined to find it in the picture.";

export class Stage {
  finding = html("p", { class: "finding", role: "status" });
  pictures = html("div", { class: "pictures" });
  formulas = html("div", { class: "formulas" });
  smallPrint = html("p", { class: "small-print" });
  root = html("div", { class: "stage" }, this.finding, this.pictures, this.formulas);
  /** Plots are kept from scene to scene, which Plotly redraws faster. @type {Plot[]} */
  plots = [];
  /** @type {Plot[]} */ shown = [];
  /** @type {Map<Element, string[]>} */ parts = new Map();
  /** @type {Parameters<Plot["draw"]>[0] | null} */ plotly = null;
  pinned = ""; // the part that stays lit after a click or a tap

  constructor() {
    this.root.append(this.smallPrint);
    let width = 0;
    new ResizeObserver(() => {
      if (document.body.clientWidth === width) return;
      width = document.body.clientWidth;
      requestAnimationFrame(() => this.redraw());
    }).observe(document.body);
  }

  /** @param {Scene} scene */
  show(scene) {
    this.shown = [];
    this.parts.clear();
    this.pinned = "";
    this.say(scene.finding);
    const rows = scene.rows.map((row) =>
      html("div", { class: "row" }, ...row.map((picture) => this.picture(picture))),
    );
    this.pictures.replaceChildren(...rows);
    const formulas = scene.formulas.map((terms) =>
      html("div", { class: "formula" }, ...terms.map((term) => this.term(term))),
    );
    this.formulas.replaceChildren(...formulas);
    this.smallPrint.replaceChildren(...styled(`${HINT} ${scene.smallPrint}`));
    this.redraw();
  }

  /** @param {string} text */
  say(text) {
    this.finding.replaceChildren(...styled(text));
  }

  redraw() {
    for (const plot of this.shown) plot.reserve();
    for (const plot of this.shown) if (this.plotly) plot.draw(this.plotly, this.pinned, null);
  }

  /** @param {string} part  or none @param {number | null} progress  of the mass that Play moves */
  light(part, progress = null) {
    for (const [each, parts] of this.parts) each.classList.toggle("lit", parts.includes(part));
    for (const plot of this.shown) {
      if (this.plotly && (plot.isLit || plot.has(part))) plot.draw(this.plotly, part, progress);
    }
  }

  /** Let a pointer, the keyboard or a tap light a part. @param {HTMLElement} target @param {string} part */
  pointable(target, part) {
    this.parts.set(target, [part]);
    target.tabIndex = 0;
    target.classList.add("pointable");
    target.onpointerenter = target.onfocus = () => this.light(part);
    target.onpointerleave = target.onblur = () => this.light(this.pinned);
    target.onclick = () => {
      this.pinned = this.pinned === part ? "" : part;
      this.light(this.pinned);
    };
    return target;
  }

  /** @param {Term | string} term */
  term(term) {
    if (typeof term === "string") return html("span", { class: "sign" }, ...styled(term));
    const text = html("span", { class: "symbols" }, ...styled(term.text));
    const made = html("span", { class: "term" }, text, html("small", {}, term.words));
    return term.part ? this.pointable(made, term.part) : made;
  }

  /** @param {Chart | Table | Tile} picture */
  picture(picture) {
    if (picture.kind === "tile") return this.tile(picture);
    const caption = html("figcaption", {}, ...styled(picture.caption));
    if (picture.kind === "table")
      return html("figure", { class: "table" }, this.table(picture), caption);
    const plot = (this.plots[this.shown.length] ??= new Plot());
    plot.take(picture, caption.textContent || String(this.finding.textContent));
    this.shown.push(plot);
    return html(
      "figure",
      { class: picture.leads ? "chart leads" : "chart", style: `--width:${picture.width}` },
      plot.box,
      caption,
    );
  }

  /** @param {Table} table */
  table({ columns, rows, cells }) {
    const heads = columns.map((name) => html("th", { scope: "col" }, name));
    const body = rows.map((name, k) =>
      html("tr", {}, html("th", { scope: "row" }, name), ...cells[k].map((c) => this.cell(c))),
    );
    return html("table", {}, html("tr", {}, html("td"), ...heads), ...body);
  }

  /** @param {Cell} cell */
  cell({ text, shade, parts, marked }) {
    const made = html("td", { class: marked ? "marked" : "", style: `--shade:${shade}` }, text);
    this.parts.set(made, parts);
    return made;
  }

  /** @param {Tile} tile */
  tile({ title, value, lines, colour, part }) {
    const made = html(
      "div",
      { class: "score", style: `--colour:${colour}` },
      html("div", { class: "score-title" }, html("span", { class: "symbols" }, title)),
      html("div", { class: "tile-value" }, value),
      ...lines.map((line) => html("div", { class: "score-line" }, ...styled(line))),
    );
    return this.pointable(made, part);
  }
}
