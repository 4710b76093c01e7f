// Point at one thing, and what belongs to it lights up everywhere.

const MOST_ARCS = 12;

/**
 * The nodes whose messages reach `start` within `depth` layers, each with its hops, and the rows of
 * the edges that carry them.
 * @param {Panel} panel @param {number} start @param {number} depth
 */
function neighbourhood({ edges, directed, complete }, start, depth) {
  const hops = new Map([[start, 0]]);
  /** @type {[row: number, hop: number][]} */ const rows = [];
  for (let hop = 1; complete && hop <= depth; hop++) {
    edges.forEach(([from, to], row) => {
      for (const sender of directed ? [from] : [from, to]) {
        const receiver = sender === from ? to : from;
        if (hops.get(receiver) !== hop - 1 || (hops.get(sender) ?? hop) < hop) continue;
        hops.set(sender, hop);
        rows.push([row, hop]);
      }
    });
  }
  return { hops, rows };
}

class Lighting {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.arcs = svg("svg", { class: "arcs", "aria-hidden": "true" });
  }

  off() {
    for (const figure of this.view.figures) figure.light([]);
    this.arcs.replaceChildren();
    this.view.say("");
  }

  /** Ring some nodes, over their neighbourhoods. @param {number} side @param {number[]} nodes @param {number} depth */
  nodes(side, nodes, depth) {
    const graph = this.view.graphs[side];
    const colour = this.view.colour;
    const real = nodes.filter((node) => node >= 0);
    const parts = real
      .slice(0, depth ? 4 : 0)
      .map((node) => neighbourhood(graph.panel, node, depth));
    const paths = Array.from({ length: depth + 1 }, () => "");
    for (const [row, hop] of parts.flatMap((part) => part.rows.slice(0, 1500)))
      paths[hop] += graph.pathOf(graph.panel.edges[row], row);
    const lines = paths.map((d, hop) => {
      const look = hop > 1 ? { "stroke-width": 1.2, opacity: 0.55 } : { "stroke-width": 2.6 };
      return svg("path", { d, fill: "none", stroke: colour, ...look });
    });
    const senders = parts.flatMap(({ hops }) =>
      [...hops].reverse().map(([node, hop]) => graph.copyOf(node, hop > 1 ? 0.7 : 1)),
    );
    const ringed = real.flatMap((node) =>
      real.length > 30
        ? [graph.copyOf(node)]
        : [graph.copyOf(node), graph.ring(node, this.view.theme.text)],
    );
    graph.light([...lines, svg("g", { class: "senders" }, ...senders), ...ringed]);
  }

  /** Return the path from a node of A to a node of B, from rim to rim. @param {number} i @param {number} j */
  arc(i, j) {
    const { graphs } = this.view;
    const [start, end] = [i, j].map((node, side) => {
      const { points, box } = graphs[side];
      return [points[node][0] + box.offsetLeft, points[node][1] + box.offsetTop];
    });
    const bend = [(start[0] + end[0]) / 2, Math.min(start[1], end[1]) - 70];
    const rim = (/** @type {number[]} */ [x, y]) => {
      const part = (graphs[0].radius + 5) / Math.hypot(bend[0] - x, bend[1] - y);
      return `${x + part * (bend[0] - x)} ${y + part * (bend[1] - y)}`;
    };
    return `M${rim(start)}Q${bend} ${rim(end)}`;
  }

  /** Draw arcs from nodes of A to nodes of B, as thick as their mass. @param {Reasons["moves"]} moves */
  draw(moves) {
    const drawn = moves.filter(([i, j]) => i >= 0 && j >= 0).slice(0, MOST_ARCS);
    const heaviest = Math.max(...drawn.map((move) => move[2]));
    const stroke = this.view.theme.text;
    const arcs = drawn.map(([i, j, mass]) =>
      svg("path", { d: this.arc(i, j), stroke, "stroke-width": 0.8 + (1.8 * mass) / heaviest }),
    );
    this.arcs.replaceChildren(...arcs);
  }

  /** Frame a cell, a row or a column in every heatmap. @param {number | null} row @param {number | null} column */
  outline(row, column) {
    const { heatmaps, theme } = this.view;
    if (row === -1 || column === -1) return;
    for (const map of heatmaps) map.light(map.outline(row, column, theme.inks.added), false);
  }

  /** @param {(band: Band) => boolean} wanted */
  bands(wanted) {
    const { plan, reasons } = this.view;
    plan.light((reasons?.bands ?? []).filter(wanted).map((band) => plan.band(band, 1)));
  }

  /** A node: its neighbourhood, its partners, its row or column, and its bands. @param {number} side @param {number} node */
  node(side, node) {
    const { reasons, panels } = this.view;
    const panel = panels[side];
    const features = panel.describe(node);
    const name = capitalised(nodeName(panel, node)) + (features && ` (${features})`);
    this.off();
    this.nodes(side, [node], reasons?.depth ?? 1);
    if (!reasons) return this.view.say(name);
    const axis = reasons.axes[side];
    const moves = reasons.moves.filter((move) => move[side] === node);
    const partners = moves.map((move) => move[1 - side]);
    this.nodes(1 - side, partners, Math.min(1, reasons.depth));
    this.draw(moves);
    const bin = binOf(axis, node);
    this.outline(side ? null : bin, side ? bin : null);
    this.bands((band) => band.groups[side] === axis.groups[axis.nodes.indexOf(node)]);
    const others =
      partners.length > 3
        ? count(partners.length, "node")
        : listed(partners.map((other) => nodeName(panels[1 - side], other)));
    const part = `makes up ${percent(axis.contributions[node])} of the distance`;
    const fate = moves.length
      ? `is matched with ${others} of ${"BA"[side]}, and ${part}`
      : `has no mass in ${reasons.distance.title}`;
    this.view.say(`${name} of ${panel.side} ${fate}.`);
  }

  /** Two nodes, as far as a layer sees them. @param {number} i @param {number} j @param {number} layer */
  pair(i, j, layer) {
    const { reasons } = this.view;
    if (!reasons) return;
    this.off();
    this.nodes(0, [i], layer);
    this.nodes(1, [j], layer);
    this.draw([[i, j, 1, 0]]);
    this.outline(binOf(reasons.axes[0], i), binOf(reasons.axes[1], j));
  }

  /** The nodes of one row or column. @param {number} side @param {number} bin */
  members(side, bin) {
    const axis = /** @type {Reasons} */ (this.view.reasons).axes[side];
    return axis.nodes.filter((_, place) => axis.bins[place] === bin);
  }

  /** A cell: its two nodes, as far as that layer sees. @param {number} layer @param {number} row @param {number} column */
  cell(layer, row, column) {
    const { reasons, panels } = this.view;
    const { axes, layers } = /** @type {Reasons} */ (reasons);
    const ends = [row, column].map((bin, side) => this.members(side, bin));
    const single = ends.every((nodes) => nodes.length === 1);
    if (single) this.pair(ends[0][0], ends[1][0], layer);
    else {
      this.off();
      ends.forEach((nodes, side) => this.nodes(side, nodes, 0));
      this.outline(row, column);
    }
    const [mine, theirs] = ends.map((nodes, side) =>
      nodes.length > 1 ? count(nodes.length, "node") : nodeName(panels[side], nodes[0]),
    );
    const cost = number(layers[layer].values[row * axes[1].binNames.length + column]);
    const isAdded = this.view.session.state.increment && layer > 0;
    const when = isAdded ? `more in layer ${layer}` : afterLayers(layer);
    this.view.say(
      `Matching ${mine} of A with ${theirs} of B costs ${cost} ${when}${single ? "" : ", on average"}.`,
    );
  }

  /** Light a band of the matching, and the nodes between which it moves mass. @param {Band} band */
  band(band) {
    const { axes } = /** @type {Reasons} */ (this.view.reasons);
    const { moves, groups, mass, cost } = band;
    this.off();
    for (const side of [0, 1]) this.nodes(side, [...new Set(moves.map((move) => move[side]))], 0);
    this.draw(moves);
    this.bands((other) => other === band);
    if (moves.length === 1) this.outline(binOf(axes[0], moves[0][0]), binOf(axes[1], moves[0][1]));
    const [from, to] = axes.map(({ groupNames }, side) => groupNames[groups[side]]);
    const product = `mass ${number(mass)} × cost ${number(cost)} = ${number(mass * cost)}`;
    this.view.say(`${from} of A to ${to} of B: ${product}.`);
  }
}
