// One graph, drawn: nodes, edges, names, marks and a legend.

const MOST_LINES = 1500;
const GRAPH_TOP = 30;
const LEGEND_ROW = 17;
const REPEAT_STYLE = { class: "repeats", "fill-opacity": 0.16, "stroke-opacity": 0.7 };

/** @param {Point} a @param {Point} b */
const linePath = (a, b) =>
  `M${a[0].toFixed(1)} ${a[1].toFixed(1)}L${b[0].toFixed(1)} ${b[1].toFixed(1)}`;

class Graph extends Figure {
  /** @param {string} side  "A", "B" or nothing */
  constructor(side) {
    super("graph", `graph ${side}`.trim());
    /** Set by the first `draw`. Until then the figure takes no pointer and no key. */
    this.panel = /** @type {Panel} */ (/** @type {unknown} */ (null));
    this.box.inert = true;
    this.bottom = 0;
    /** @type {Point[]} */ this.points = [];
    /** @type {SVGGElement[]} */ this.nodes = [];
    this.frame = { x: 0, y: 0, across: 1, down: 1 };
    this.radius = 0;
    this.skeletal = false;
    this.chosen = svg("g", { class: "passing", "aria-hidden": "true" });
    this.targets = new Targets();
    this.canvas.append(this.chosen, this.targets.layer);
    this.base.setAttribute("aria-hidden", "true");
  }

  /** @param {number} x @param {number} y @returns {Point} */
  toScreen(x, y) {
    return [this.frame.x + x * this.frame.across, this.frame.y - y * this.frame.down];
  }

  /** A place in the layout, kept inside the frame. @param {Point} point */
  toLayout([x, y]) {
    const [wide, high] = this.panel.reach;
    const within = (/** @type {number} */ value, /** @type {number} */ most) =>
      Number(clamp(value, -most, most).toFixed(3));
    return {
      x: within((x - this.frame.x) / this.frame.across, Math.max(wide, 1.5)),
      y: within((this.frame.y - y) / this.frame.down, Math.max(high, 1)),
    };
  }

  /** The nearest node within `slack` pixels of its rim, or -1. @param {Point} point */
  nodeAt([x, y], slack = 4) {
    let found = -1;
    let least = this.radius + slack;
    this.points.forEach((at, node) => {
      const away = Math.hypot(at[0] - x, at[1] - y);
      if (away < least) {
        found = node;
        least = away;
      }
    });
    return found;
  }

  /** @param {number[]} nodes  a node, or the two ends of an edge */
  nameOf(nodes) {
    const { names, directed } = this.panel;
    const ends = nodes.map((node) => names[node]).join(directed ? "→" : "–");
    return `${nodes.length > 1 ? "edge" : "node"} ${ends}`;
  }

  /** The path of an edge, which bends if it has a reverse. @param {Edge} edge @param {number} row */
  pathOf([from, to], row) {
    const { formula, directed } = this.panel;
    const a = this.points[from];
    const b = this.points[to];
    if (from === to) {
      const r = Math.max(4, 0.75 * this.radius);
      const rim = a[1] - 0.4 * this.radius;
      return `M${a[0]} ${rim}a${r} ${r} 0 1 1 0.1 0`;
    }
    if (formula) return this.strokesOf(row, false);
    if (!directed) return linePath(a, b);
    const length = Math.hypot(b[0] - a[0], b[1] - a[1]) || 1;
    const dx = (b[0] - a[0]) / length;
    const dy = (b[1] - a[1]) / length;
    const aside = this.twoWay.has(`${to} ${from}`) ? 3 : 0;
    const back = Math.min(this.radius * this.panel.radii[to] + 2, length / 2);
    /** @param {number} behind @param {number} side @returns {Point} */
    const at = (behind, side) => [
      b[0] - behind * dx - (aside + side) * dy,
      b[1] - behind * dy + (aside + side) * dx,
    ];
    const head = Math.min(8, 3 + this.radius / 2);
    const barbs = [-1, 1].map((side) => linePath(at(back + head, 0.42 * side * head), at(back, 0)));
    return linePath(at(length, 0), at(back, 0)) + barbs.join("");
  }

  /** @type {Set<string>} */ twoWay = new Set();

  /** @param {number} row @param {boolean} dashed */
  strokesOf(row, dashed) {
    const [from, to] = this.panel.edges[row];
    const [x, y] = this.points[from];
    const dx = this.points[to][0] - x;
    const dy = this.points[to][1] - y;
    /** @param {number} along @param {number} across @returns {Point} */
    const at = (along, across) => [x + along * dx + across * dy, y + along * dy - across * dx];
    return (this.panel.formula?.strokes ?? [])
      .filter((stroke) => stroke[0] === row && stroke[5] === dashed)
      .map((stroke) => linePath(at(stroke[1], stroke[2]), at(stroke[3], stroke[4])))
      .join("");
  }

  /** @param {Panel} panel @param {Colours | null} shading @param {Theme} theme */
  draw(panel, shading, theme) {
    this.panel = panel;
    this.box.inert = false;
    this.skeletal = Boolean(panel.formula) && !shading;
    this.clear(theme);
    const colours = shading ?? panel.colours;
    const legend = this.legend(colours, theme);
    const high = this.height - GRAPH_TOP - legend.height;
    const count = panel.ids.length;
    this.radius = Math.max(
      1.6,
      Math.min(14, 0.145 * Math.sqrt((this.width * high) / count), 0.07 * high),
    );
    this.bottom = GRAPH_TOP + high;
    const margin = this.radius + (panel.repeats ? 14 : 9);
    const widest = (this.width / 2 - margin - 8) / panel.reach[0];
    const tallest = (high / 2 - margin + 3) / panel.reach[1];
    // A molecule keeps its angles; other graphs may stretch a little to fill the box.
    const stretch = panel.formula ? 1 : 1.8;
    const across = Math.min(widest, stretch * tallest);
    const down = Math.min(tallest, stretch * widest);
    this.frame = { x: this.width / 2, y: GRAPH_TOP + high / 2, across, down };
    this.points = panel.x.map((x, node) => this.toScreen(x, panel.y[node]));
    this.nodes = panel.ids.map((_, node) => this.drawNode(node, colours, theme));
    const prefix = svg("tspan", { "font-weight": 700, "font-size": 18 }, panel.side);
    const room = Math.max(8, Math.floor((this.width - 125 - widthOf(panel.size, 13, theme)) / 7.5));
    const name = svg(
      "tspan",
      { "font-weight": 600, dx: panel.side ? 8 : 0 },
      short(panel.title, room),
    );
    const size = svg("tspan", { "font-size": 13, opacity: 0.75, dx: 8 }, panel.size);
    this.base.append(this.drawRepeats(theme), this.drawEdges(theme), svg("g", {}, ...this.nodes));
    this.nameNodes(theme);
    this.targets.update(this);
    this.front.append(
      svg("text", { x: 12, y: 22, "font-size": 15 }, prefix, name, size),
      legend.group,
    );
  }

  /** Draw a pale box behind the twins of each node, or behind each copy. @param {Theme} theme */
  drawRepeats(theme) {
    const { kind, groups = [] } = this.panel.repeats ?? {};
    const pad = this.radius + (kind === "twins" ? 2.5 : 7);
    const boxes = groups.slice(0, 300).map((nodes) => {
      const [xs, ys] = [0, 1].map((axis) => nodes.map((node) => this.points[node][axis]));
      const x = smallest(xs) - pad;
      const y = smallest(ys) - pad;
      const size = { width: largest(xs) + pad - x, height: largest(ys) + pad - y };
      return svg("rect", { x, y, ...size, rx: pad });
    });
    return svg("g", { ...REPEAT_STYLE, fill: theme.inks.edge, stroke: theme.inks.edge }, ...boxes);
  }

  /** @param {Theme} theme */
  drawEdges(theme) {
    const { edges, formula, directed } = this.panel;
    this.twoWay = new Set(directed ? edges.map(([from, to]) => `${from} ${to}`) : []);
    const every = Math.ceil(edges.length / MOST_LINES);
    const thin = edges.length < 200 ? 1.4 : edges.length < 500 ? 1 : 0.6;
    // One path for each style: the browser's time goes with the number of elements.
    /** @type {Map<string, string>} */ const paths = new Map();
    /** @param {string} d @param {Record<string, unknown>} style */
    const add = (d, style) => {
      const key = JSON.stringify(style);
      paths.set(key, (paths.get(key) ?? "") + d);
    };
    edges.forEach((edge, row) => {
      if (row % every) return;
      const [, , thickness, , mark, dash] = edge;
      const style = {
        stroke: mark ? theme.inks[mark] : formula ? theme.text : theme.inks.edge,
        "stroke-width": formula ? 1.8 : thin * thickness * (mark ? (dash ? 2.2 : 1.35) : 1),
        "stroke-opacity": mark || formula || directed || dash ? 0.9 : 0.5,
      };
      const dashes = mark === "removed" ? "2 4" : mark === "changed" ? "7 4" : dash;
      add(this.pathOf(edge, row), { ...style, "stroke-dasharray": dashes || null });
      if (formula) add(this.strokesOf(row, true), { ...style, "stroke-dasharray": "3 4" });
    });
    const drawn = [...paths].map(([style, d]) => svg("path", { d, ...JSON.parse(style) }));
    return svg("g", { fill: "none", "stroke-linecap": "round" }, ...drawn);
  }

  /** @param {number} node @param {Colours} colours @param {Theme} theme */
  drawNode(node, colours, theme) {
    const { formula, marks, radii } = this.panel;
    const [cx, cy] = this.points[node];
    const r = this.radius * radii[node] * (formula ? 0.8 : 1);
    const group = svg("g", { "text-anchor": "middle" });
    if (marks[node]) {
      const dashes = marks[node] === "added" ? null : "3 2.5";
      const ring = { fill: "none", stroke: theme.inks[marks[node]], "stroke-width": 1.8 };
      group.append(svg("circle", { cx, cy, r: r + 3.5, "stroke-dasharray": dashes, ...ring }));
    }
    if (formula && this.skeletal) {
      const size = Math.min(19, 0.3 * this.frame.across);
      const ink = formula.colours[node] === theme.inks.edge ? theme.text : formula.colours[node];
      group.append(
        label(cx, cy, formula.labels[node], {
          fill: ink,
          "font-weight": 600,
          "font-size": Math.min(size, 1.5 * r + 3),
        }),
      );
      const [number, x, y] = formula.numbers[node];
      const small = { "font-size": Math.min(11, r + 3), opacity: 0.7, class: "atom-number" };
      group.append(label(cx + x * this.frame.across, cy - y * this.frame.down, number, small));
    } else {
      // A scale has ends that vanish on some page.
      const rim = {
        stroke: colours.scale ? theme.inks.edge : theme.paper,
        "stroke-width": r > 4 ? 1.2 : 0.3,
      };
      group.append(svg("circle", { cx, cy, r, fill: colours.fills[node], ...rim }));
      const name = this.panel.captions[node];
      const size = Math.min(13, 1.15 * r);
      const fitted = r >= 6.5 && Math.min(size, (size * 1.8 * r) / widthOf(name, size, theme));
      if (fitted && fitted >= Math.min(size, 9.5)) {
        group.append(
          label(cx, cy, name, { fill: inkOn(colours.fills[node]), "font-size": fitted }),
        );
      }
    }
    return group;
  }

  /** Names that did not fit inside go beside their nodes, wherever there is room. @param {Theme} theme */
  nameNodes(theme) {
    const r = this.radius;
    const { captions: names, formula } = this.panel;
    if (formula || names.length > 200) return;
    const taken = this.points.map(([x, y]) => [x, y, r, r]);
    names.forEach((whole, node) => {
      if (this.nodes[node].querySelector("text") || (/^\d+$/.test(whole) && r < 6.5)) return;
      const name = short(whole, 16);
      const [x, y] = this.points[node];
      const half = widthOf(name, 12, theme) / 2 + 1;
      const places = [
        [x, y + r + 8],
        [x, y - r - 8],
        [x + r + half + 2, y],
        [x - r - half - 2, y],
      ];
      const free = places.find(
        ([u, v]) =>
          Math.min(u, this.width - u) > half &&
          v > GRAPH_TOP &&
          v < this.bottom - 4 &&
          taken.every(
            ([a, b, wide, high]) => Math.abs(a - u) >= wide + half || Math.abs(b - v) >= high + 6.5,
          ),
      );
      if (!free) return;
      taken.push([...free, half, 6.5]);
      const halo = {
        stroke: theme.paper,
        "stroke-width": 3,
        "paint-order": "stroke",
        "pointer-events": "none",
      };
      this.nodes[node].append(label(free[0], free[1], name, halo));
    });
  }

  /** Rows of keys at the foot. @param {Colours} colours @param {Theme} theme */
  legend(colours, theme) {
    const { edges, marks, markNames, relations, repeats } = this.panel;
    /** @param {string} stroke @param {string} dash */
    const stroked = (stroke, dash) =>
      svg("path", { d: "M0 0h16", stroke, "stroke-width": 2, "stroke-dasharray": dash || null });
    /** @type {[string, SVGElement, number][]} a name, its key, and the key's width */
    const keys = [];
    if (!this.skeletal) {
      for (const [name, fill] of colours.legend)
        keys.push([short(name, 20), svg("circle", { cx: 5, r: 5, fill }), 10]);
    }
    if (colours.scale && !this.skeletal) {
      const [title, low, high] = colours.scale;
      keys.push(
        [`${short(title, 34)}:  ${low}`, svg("g"), -5],
        [high, rampBar(theme.ramp, -8, 0, 70), 62],
      );
    }
    for (const [name, dash] of relations)
      keys.push([short(name, 16), stroked(theme.inks.edge, dash), 16]);
    if (repeats) {
      const paint = { ...REPEAT_STYLE, fill: theme.inks.edge, stroke: theme.inks.edge };
      const box = svg("rect", { y: -5, width: 16, height: 10, rx: 5, ...paint });
      keys.push([repeats.kind === "twins" ? "twins of one node" : "one copy", box, 16]);
    }
    const used = new Set([...edges.map((edge) => edge[4]), ...Object.values(marks)]);
    for (const [mark, dash] of [
      ["removed", "2 3"],
      ["added", ""],
      ["changed", "7 4"],
    ]) {
      if (used.has(mark)) keys.push([markNames[mark] ?? mark, stroked(theme.inks[mark], dash), 16]);
    }
    const group = svg("g", { "aria-hidden": "true" });
    let x = 12;
    let y = 0;
    for (const [name, key, wide] of keys) {
      const width = wide + 5 + widthOf(name, 12, theme);
      if (x > 12 && x + width > this.width - 8) {
        x = 12;
        y += LEGEND_ROW;
      }
      group.append(svg("g", { transform: `translate(${x} ${y})` }, key, label(wide + 5, 0, name)));
      x += width + 13;
    }
    group.setAttribute("transform", `translate(0 ${this.height - 13 - y})`);
    return { group, height: y + LEGEND_ROW + 3 };
  }

  /** A copy of a node, to draw over the faded graph. @param {number} node */
  copyOf(node, opacity = 1) {
    const parts = [...this.nodes[node].children].map((part) => part.cloneNode(true));
    return svg("g", { "text-anchor": "middle", opacity }, ...parts);
  }

  /** @param {number} node @param {string} stroke */
  ring(node, stroke) {
    const [cx, cy] = this.points[node];
    const r = this.radius * this.panel.radii[node] + 3.5;
    const look = { fill: "none", stroke, "stroke-width": 3, class: "ring" };
    return svg("circle", { cx, cy, r, ...look, "data-node": node });
  }
}
