// Elements from plain values. Text always goes in as text, never as markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | EventListener>} Attributes */
/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function filled(element, attributes, children) {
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
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
let rulerFont = "";

/** @param {string} text @param {number} size @param {import("./types.js").Theme} theme */
export function widthOf(text, size, theme) {
  const font = `${size}px ${theme.font}`;
  if (font !== rulerFont) ruler.font = rulerFont = font; // setting it is slow
  return ruler.measureText(text).width;
}

/** @param {string} text @param {() => void} onclick @param {string} [title] */
export const button = (text, onclick, title) =>
  html("button", { type: "button", title, onclick }, text);

/** @param {number} x @param {number} y @param {string} text @param {Attributes} more */
export function label(x, y, text, more = {}) {
  return svg("text", { x, y, dy: "0.35em", ...more }, text);
}

/**
 * A bar that shows a colour scale from left to right.
 * @param {string[]} ramp @param {number} x @param {number} y @param {number} width
 */
export function rampBar(ramp, x, y, width) {
  const shades = ramp.filter((_, k) => k % 4 === 0 || k === ramp.length - 1);
  const step = width / shades.length;
  const parts = shades.map((fill, k) =>
    svg("rect", { x: x + k * step, y: y - 3, width: step + 0.5, height: 6, fill }),
  );
  return svg("g", {}, ...parts);
}
