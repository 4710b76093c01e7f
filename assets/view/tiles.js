// The headline numbers and the notes on them. A distance's tile chooses whose reasons are shown.

import { html } from "./dom.js";

/** @import { Action, Note, Tile } from "./types.js" */

/** The reference distances as ticks, and this distance as a dot among them. @param {NonNullable<Tile["strip"]>} strip */
function ruler({ ticks, at }) {
  const mark = (/** @type {string} */ kind, /** @type {number} */ place) =>
    html("i", { class: kind, style: `left:${100 * place}%` });
  return html(
    "div",
    { class: "strip", "aria-hidden": "true" },
    ...ticks.map((tick) => mark("tick", tick)),
    mark("dot", at),
  );
}

/** @param {Tile} tile @param {string | undefined} chosen @param {(action: Action) => void} send */
export function drawTile(tile, chosen, send) {
  const choose = () => tile.choosable && send({ do: "distance", name: tile.name });
  const button = tile.choosable && {
    role: "button",
    tabindex: 0,
    "aria-pressed": String(tile.name === chosen),
  };
  const element = html(
    "div",
    {
      class: "tile",
      style: `--colour:${tile.colour}`,
      title: tile.about,
      "data-name": tile.name,
      ...button,
      onclick: choose,
    },
    html("div", { class: "tile-title" }, tile.title),
    html(
      "div",
      { class: tile.name === "model" ? "prediction" : "tile-value", title: tile.exact },
      tile.value,
    ),
    html("div", { class: "spelled" }, tile.spelled),
    tile.options.length > 0 &&
      html("div", { class: "options" }, ...tile.options.map((text) => html("span", {}, text))),
    tile.strip && ruler(tile.strip),
    tile.line && html("div", { class: "tile-line" }, tile.line),
  );
  element.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose();
  };
  return element;
}

/** @param {Note} note */
export function drawNote({ text, kind }) {
  return html("div", { class: kind, role: "note" }, text);
}
