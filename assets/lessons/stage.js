// One slide: its sentence, pictures and formulas. Pointing at a term lights its part of them.

/**
 * A lesson's text, with its **bold** words and _{subscripts}.
 * @param {string} text @returns {(Node | string)[]}
 */
function styled(text) {
  return text.split(/(\*\*.+?\*\*|_\{.+?\})/).map((piece) => {
    if (piece.startsWith("**")) return html("strong", {}, ...styled(piece.slice(2, -2)));
    return piece.startsWith("_{") ? html("sub", {}, piece.slice(2, -1)) : piece;
  });
}

const FADED = 0.25;
const PHONE = matchMedia("(max-width: 760px)");
const PHONE_HEIGHT = 215;
const PHONE_ZOOM = 0.75;
const GRID_COLOUR = "rgba(138,148,163,0.25)";
const PLOTLY_CONFIG = {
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
function shrinkMarkers({ marker, textfont }) {
  if (typeof marker?.size !== "number" || marker.size < 20) return;
  marker.size *= PHONE_ZOOM;
  if (textfont) textfont.size = Math.min(textfont.size ?? 11, 11);
}

class Plot {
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
    return Boolean(this.chart?.figure.data.some((trace) => trace.meta?.parts.includes(part)));
  }

  /** Set the height before anything is drawn, so that the page keeps its shape. */
  reserve() {
    const height = this.chart?.figure.layout.height;
    this.box.style.height = `${PHONE.matches ? Math.min(height, PHONE_HEIGHT) : height}px`;
  }

  /**
   * @param {{react: (box: HTMLElement, figure: object) => void}} plotly
   * @param {string} part @param {number | null} progress
   */
  draw(plotly, part, progress) {
    if (!this.chart) return;
    const { color, fontFamily } = getComputedStyle(this.box);
    const { data, layout } = structuredClone(this.chart.figure); // Plotly writes into what it is given
    if (PHONE.matches) data.forEach(shrinkMarkers);
    const axis = { gridcolor: GRID_COLOUR, fixedrange: true };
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
      config: PLOTLY_CONFIG,
    });
  }
}

const POINTING_HINT = "Point at or tap what is underlined to find it in the picture.";

class Stage {
  finding = html("p", { class: "finding", role: "status" });
  pictures = html("div", { class: "pictures" });
  formulas = html("div", { class: "formulas" });
  smallPrint = html("p", { class: "small-print" });
  root = html("div", { class: "stage" }, this.finding, this.pictures, this.formulas);
  /** Plots are kept from slide to slide, which Plotly redraws faster. @type {Plot[]} */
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

  /** @param {Slide} slide */
  show(slide) {
    this.shown = [];
    this.parts.clear();
    this.pinned = "";
    this.say(slide.finding);
    const rows = slide.rows.map((row) =>
      html("div", { class: "row" }, ...row.map((picture) => this.picture(picture))),
    );
    this.pictures.replaceChildren(...rows);
    const formulas = slide.formulas.map((terms) =>
      html("div", { class: "formula" }, ...terms.map((term) => this.term(term))),
    );
    this.formulas.replaceChildren(...formulas);
    this.smallPrint.replaceChildren(...styled(`${POINTING_HINT} ${slide.smallPrint}`));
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

  /** @param {TableCell} cell */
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
