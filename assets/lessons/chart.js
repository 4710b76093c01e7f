// A Plotly figure in the page's colours, with one of its parts lit.

import { html } from "../view/dom.js";

/** @import { Chart, Trace } from "./types.js" */

const FADED = 0.25;
const PHONE = matchMedia("(max-width: 760px)");
const PHONE_HEIGHT = 215;
const PHONE_ZOOM = 0.75;
const GRID = "rgba(138,148,163,0.25)";
const CONFIG = {
  // On a touch screen Plotly would take a swipe for itself, and the page could not scroll.
  staticPlot: matchMedia("(hover: none)").matches,
  displaylogo: false,
  modeBarButtons: [["toImage"]],
  toImageButtonOptions: { format: "svg", filename: "lesson" },
};

/**
 * @param {Trace} trace @param {string} part
 * @param {number | null} progress  from 0 to 1 while Play moves the part's mass
 */
function litTrace(trace, part, progress) {
  const { parts = [], to } = trace.meta ?? {};
  if (!parts.includes(part)) return { ...trace, opacity: Math.min(trace.opacity ?? 1, FADED) };
  if (!to) return { ...trace, opacity: 1 };
  if (progress === null) return trace;
  const x = trace.x[0] + progress * (to[0] - trace.x[0]);
  const y = trace.y[0] + progress * (to[1] - trace.y[0]);
  return { ...trace, x: [x], y: [y], opacity: 1 };
}

/** A phone draws a graph smaller, so its nodes must shrink too. @param {Trace} trace */
function shrink({ marker, textfont }) {
  if (typeof marker?.size !== "number" || marker.size < 20) return;
  marker.size *= PHONE_ZOOM;
  if (textfont) textfont.size = Math.min(textfont.size ?? 11, 11);
}

export class Plot {
  box = html("div", { class: "plot", role: "img" });
  /** @type {Chart | null} */ chart = null;
  isLit = false;

  /** @param {Chart} chart @param {string} description */
  take(chart, description) {
    this.chart = chart;
    this.box.setAttribute("aria-label", description);
  }

  /** @param {string} part */
  has(part) {
    return Boolean(this.chart?.data.some((trace) => trace.meta?.parts.includes(part)));
  }

  /** Set the height before anything is drawn, so that the page keeps its shape. */
  reserve() {
    const height = this.chart?.layout.height;
    this.box.style.height = `${PHONE.matches ? Math.min(height, PHONE_HEIGHT) : height}px`;
  }

  /**
   * @param {{react: (box: HTMLElement, figure: object) => void}} plotly
   * @param {string} part @param {number | null} progress
   */
  draw(plotly, part, progress) {
    if (!this.chart) return;
    const { color, fontFamily } = getComputedStyle(this.box);
    const { data, layout } = structuredClone(this.chart); // Plotly writes into what it is given
    if (PHONE.matches) data.forEach(shrink);
    const axis = { gridcolor: GRID, fixedrange: true };
    this.isLit = this.has(part);
    plotly.react(this.box, {
      data: this.isLit ? data.map((trace) => litTrace(trace, part, progress)) : data,
      layout: {
        ...layout,
        width: this.box.clientWidth,
        height: this.box.clientHeight,
        font: { ...layout.font, color, family: fontFamily },
        xaxis: { ...axis, ...layout.xaxis },
        yaxis: { ...axis, ...layout.yaxis },
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
        modebar: { color, activecolor: color, bgcolor: "rgba(0,0,0,0)" },
      },
      config: CONFIG,
    });
  }
}
