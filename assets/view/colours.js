// Node colours that mean the same in both graphs.

import { argmax, dot, largest, smallest } from "./arrays.js";
import { isBinary, isOneHot, leadingDirection, spreadOf } from "./features.js";
import { number } from "./words.js";

/** @import { Colours, Features, Pair, Scene, Tint } from "./types.js" */

const MOST_IN_LEGEND = 16;

/** Return black or white, whichever reads on a colour such as #0072b2. @param {string} fill */
export function inkOn(fill) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(fill.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 148 ? "black" : "white";
}

/** Return each node's type, also under noise, or else one number. @param {Features} features @returns {Tint[]} */
function tintsOf({ names, tables }) {
  const pooled = tables.flat();
  /** @param {(row: number[]) => number} value @param {string} title @param {string[]} categories */
  const tints = (value, title, categories = []) =>
    tables.map((rows) => ({ values: rows.map(value), title, categories }));
  const columns = names ?? pooled[0].map((_, k) => `feature ${k}`);
  if (!spreadOf(pooled)) return tints(() => 0, "", ["same features"]);
  if (columns.length === 1) {
    const stem = names ? `${names[0]}: ` : "feature ";
    return tints(
      (row) => row[0],
      columns[0],
      pooled.every(isBinary) ? [`${stem}0`, `${stem}1`] : [],
    );
  }
  const stem = columns[0].slice(0, columns[0].indexOf("=") + 1);
  if ((stem && columns.every((name) => name.startsWith(stem))) || isOneHot(pooled))
    return tints((row) => (row.some(Boolean) ? argmax(row) : -1), "", columns);
  const direction = leadingDirection(pooled);
  return tints((row) => dot(row, direction), "features, as one number");
}

/** Colour amounts on one scale. @param {number[][]} values @param {string} title @param {string[]} ramp @returns {Colours[]} */
export function byAmount(values, title, ramp, low = smallest(values.flat()), unit = "") {
  const most = largest(values.flat());
  const high = most > low ? most : low + 1;
  const shade = (/** @type {number} */ value) =>
    ramp[Math.round(((value - low) / (high - low)) * (ramp.length - 1))];
  return values.map((own) => ({
    fills: own.map(shade),
    types: null,
    legend: [],
    scale: [title, number(low, 2) + unit, number(high, 2) + unit],
  }));
}

/** @param {Pair} pair @param {Scene["colours"]} colours @returns {Colours[]} */
export function byFeatures({ graphs, features }, { inks, ramp, palette }) {
  const tints = features ? tintsOf(features) : graphs.flatMap((graph) => graph.tint ?? []);
  const { title, categories } = tints[0];
  const values = tints.map((tint) => tint.values);
  if (!categories.length) return byAmount(values, title, ramp);
  const fill = (/** @type {number} */ type) =>
    type < 0 ? inks.edge : palette[type % palette.length];
  const name = (/** @type {number} */ type) => categories[type]?.replace("=", " ") ?? "no type";
  const used = [...new Set(values.flat())].filter((type) => type >= 0).sort((a, b) => a - b);
  return values.map((own) => ({
    fills: own.map(fill),
    types: own.map(name),
    legend: used.length > MOST_IN_LEGEND ? [] : used.map((type) => [name(type), fill(type)]),
    scale: null,
  }));
}
