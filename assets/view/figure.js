// The frame of a drawing: it fills its box, takes the page's theme, and downloads as SVG.

const HEADING = { "font-weight": 600, "font-size": 14 };

const ICONS = {
  undo: "M7 4 3 8l4 4M3 8h8a4.5 4.5 0 0 1 0 9H8",
  redo: "m13 4 4 4-4 4m4-4H9a4.5 4.5 0 0 0 0 9h3",
  download: "M10 3v9M6 9l4 4 4-4M4 16.5h12",
  add: "M10 4v12M4 10h12",
};

/**
 * @param {keyof typeof ICONS} icon @param {string} name @param {() => void} onclick
 * @param {string} [text]
 */
function iconButton(icon, name, onclick, text) {
  const shape = svg(
    "svg",
    { viewBox: "0 0 20 20", "aria-hidden": "true" },
    svg("path", { d: ICONS[icon] }),
  );
  return html("button", { type: "button", title: name, "aria-label": name, onclick }, shape, text);
}

class Figure {
  /** @param {string} kind  its class @param {string} name  for the file and for screen readers */
  constructor(kind, name) {
    this.canvas = svg("svg", { class: "canvas", role: "group", "aria-label": name });
    const save = iconButton("download", `Download ${name} as SVG`, () => this.download(name));
    this.tools = html("div", { class: "corner" }, save);
    this.box = html("figure", { class: kind }, this.canvas, this.tools);
    this.base = svg("g", { class: "base" });
    this.lit = svg("g", { class: "lit", "aria-hidden": "true" });
    this.front = svg("g"); // never faded
    this.canvas.append(this.base, this.lit, this.front);
    this.width = this.height = 0;
    this.paper = "white";
  }

  /** Read the size of the box. Doing so for all figures before any is drawn saves layouts. */
  measure() {
    this.width = this.box.clientWidth;
    this.height = this.box.clientHeight;
  }

  /** @param {Theme} theme */
  clear(theme) {
    const { width, height } = this;
    const text = { fill: theme.text, "font-family": theme.font, "font-size": 12 };
    for (const [name, value] of Object.entries({ width, height, ...text }))
      this.canvas.setAttribute(name, String(value));
    this.paper = theme.paper;
    this.base.replaceChildren();
    this.front.replaceChildren();
    this.light([]);
  }

  /** Draw these over the figure, and fade the rest. @param {SVGElement[]} parts */
  light(parts, fade = true) {
    this.lit.replaceChildren(...parts);
    this.base.classList.toggle("faded", fade && parts.length > 0);
  }

  /** @param {MouseEvent} event @returns {Point} */
  pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** @param {string} name */
  download(name) {
    const copy = /** @type {SVGSVGElement} */ (this.canvas.cloneNode(true));
    for (const passing of copy.querySelectorAll(".lit, .passing")) passing.remove();
    copy.prepend(svg("rect", { width: "100%", height: "100%", fill: this.paper }));
    const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
    const href = URL.createObjectURL(file);
    html("a", { href, download: `${name.replaceAll(" ", "-")}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  }
}

/** @type {Record<string, Point>} */
const ARROWS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/**
 * How the parts of a figure, such as its cells, are found and used.
 * @template T
 * @typedef {object} Pointable
 * @property {(point: Point) => T | null} find  the part at a point of the drawing
 * @property {(arrow: Point) => T} step  moves the keyboard's cursor, and returns its part
 * @property {(part: T) => void} light
 * @property {(part: T) => void} open
 */

/**
 * Let a pointer, a finger and the keys light and open a figure's parts.
 * A finger cannot hover, so its first tap only lights.
 * @template T
 * @param {View} view @param {Figure} figure @param {Pointable<T>} parts
 */
function listenToFigure(view, figure, { find, step, light, open }) {
  const { canvas } = figure;
  const isLive = () => Boolean(view.reasons) && !view.playback.playing;
  let tapped = "";
  let finger = false;
  canvas.setAttribute("tabindex", "0");
  canvas.setAttribute("role", "application");
  canvas.onpointerdown = (event) => (finger = event.pointerType === "touch");
  canvas.onpointermove = (event) => {
    const found = event.pointerType !== "touch" && isLive() && find(figure.pointOf(event));
    if (found) light(found);
    else if (found === null) view.rest();
  };
  canvas.onpointerleave = (event) => event.pointerType !== "touch" && view.rest();
  canvas.onblur = () => view.rest();
  canvas.onclick = (event) => {
    const found = isLive() && find(figure.pointOf(event));
    if (!found) return;
    light(found);
    if (!finger || tapped === JSON.stringify(found)) open(found);
    tapped = JSON.stringify(found);
  };
  canvas.onkeyup = (event) => event.key === "Tab" && view.reasons && light(step([0, 0]));
  canvas.onkeydown = (event) => {
    if (!view.reasons) return;
    if (event.key in ARROWS) light(step(ARROWS[event.key]));
    else if (event.key === "Enter") open(step([0, 0]));
    else return;
    event.preventDefault();
  };
}
