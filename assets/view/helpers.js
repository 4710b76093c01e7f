// Small helpers for lists, words and elements. Text goes into an element as text, never as markup.

const pause = (milliseconds = 0) => new Promise((resume) => setTimeout(resume, milliseconds));

/** @param {number} length */
const range = (length) => Array.from({ length }, (_, index) => index);

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number[] | Float64Array} values */
function largest(values) {
  let found = -Infinity;
  for (const value of values) found = Math.max(found, value);
  return found;
}

/** @param {number[] | Float64Array} values */
function smallest(values) {
  let found = Infinity;
  for (const value of values) found = Math.min(found, value);
  return found;
}

/** @param {number[]} values */
const argmax = (values) => values.indexOf(largest(values));

/** @param {number[]} a @param {number[]} b */
const dot = (a, b) => a.reduce((total, value, k) => total + value * b[k], 0);

/** @param {number[]} a @param {number[]} b */
const euclidean = (a, b) =>
  Math.sqrt(a.reduce((total, value, k) => total + (value - b[k]) ** 2, 0));

/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {string} text @param {number} most */
function short(text, most) {
  const letters = [...text];
  return letters.length <= most ? text : `${letters.slice(0, most - 1).join("")}…`;
}

/** @param {number} value */
function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 10 ** digits && size < 1e9) return Math.round(value).toLocaleString("en");
  const rounded = Number(value.toPrecision(digits));
  return rounded && (size < 1e-4 || size >= 1e9) ? rounded.toExponential() : String(rounded);
}

/** @param {number} fraction */
const percent = (fraction) => `${number(100 * fraction, 2)}%`;

/** @param {number} amount @param {string} noun */
const count = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {string[]} words */
const listed = (words) => new Intl.ListFormat("en-GB").format(words);

/** @param {{names: string[]}} graph @param {number} node */
function nodeName({ names }, node) {
  if (node === BLANK) return "a blank node";
  return node === UNMATCHED ? "no partner" : `node ${names[node]}`;
}

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} layer */
const afterLayers = (layer) => (layer ? `after ${count(layer, "layer")}` : "by features alone");

/** @typedef {Record<string, string | number | boolean | null | undefined | EventListener>} Attributes */
/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return fillElement(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

const measurer = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
let measuredFont = "";

/** @param {string} text @param {number} size @param {Theme} theme */
function widthOf(text, size, theme) {
  const font = `${size}px ${theme.font}`;
  if (font !== measuredFont) measurer.font = measuredFont = font; // setting it is slow
  return measurer.measureText(text).width;
}

/** @param {string} text @param {() => void} onclick @param {string} [title] */
const button = (text, onclick, title) => html("button", { type: "button", title, onclick }, text);

/** @param {number} x @param {number} y @param {string} text @param {Attributes} more */
function label(x, y, text, more = {}) {
  return svg("text", { x, y, dy: "0.35em", ...more }, text);
}

/**
 * A bar that shows a colour scale from left to right.
 * @param {string[]} ramp @param {number} x @param {number} y @param {number} width
 */
function rampBar(ramp, x, y, width) {
  const shades = ramp.filter((_, k) => k % 4 === 0 || k === ramp.length - 1);
  const step = width / shades.length;
  const parts = shades.map((fill, k) =>
    svg("rect", { x: x + k * step, y: y - 3, width: step + 0.5, height: 6, fill }),
  );
  return svg("g", {}, ...parts);
}
