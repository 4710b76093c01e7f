// Numbers and names as people read them.

import { BLANK, UNMATCHED } from "./distances.js";

/** @param {string} text @param {number} most */
export function short(text, most) {
  const letters = [...text];
  return letters.length <= most ? text : `${letters.slice(0, most - 1).join("")}…`;
}

/** @param {number} value */
export function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 10 ** digits && size < 1e9) return Math.round(value).toLocaleString("en");
  const rounded = Number(value.toPrecision(digits));
  return rounded && (size < 1e-4 || size >= 1e9) ? rounded.toExponential() : String(rounded);
}

/** @param {number} fraction */
export const percent = (fraction) => `${number(100 * fraction, 2)}%`;

/** @param {number} amount @param {string} noun */
export const count = (amount, noun) =>
  `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {string[]} words */
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

/** @param {{names: string[]}} graph @param {number} node */
export function nodeName({ names }, node) {
  if (node === BLANK) return "a blank node";
  return node === UNMATCHED ? "no partner" : `node ${names[node]}`;
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} layer */
export const afterLayers = (layer) =>
  layer ? `after ${count(layer, "layer")}` : "by features alone";
