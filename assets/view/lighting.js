// Point at one thing, and what belongs to it lights up everywhere. The server hears none of it.

import { number, svg } from "./dom.js";
import { binOf } from "./heatmap.js";

/** @import { Band, Panel, Reasons } from "./types.js" */
/** @import { View } from "./view.js" */

const MOST_ARCS = 12;

/**
 * The nodes whose messages reach `start` within `depth` rounds, each with its hops, and the rows of
 * the edges that carry them.
 * @param {Panel} panel @param {number} start @param {number} depth
 */
function neighbourhood({ edges, directed, complete }, start, depth) {
  const hops = new Map([[start, 0]]);
  /** @type {[row: number, hop: number][]} */ const rows = [];
  for (let hop = 1; complete && hop <= depth; hop++) {
    edges.forEach(([from, to], row) => {
      for (const [sender, receiver] of directed
        ? [[from, to]]
        : [
            [from, to],
            [to, from],
          ]) {
        if (hops.get(receiver) !== hop - 1 || (hops.get(sender) ?? hop) < hop) continue;
        hops.set(sender, hop);
        rows.push([row, hop]);
      }
    });
  }
  return { hops, rows };
}

/** @param {number} share */
const percent = (share) => `${number(100 * share, 2)}%`;

export class Lighting {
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
    const [graph, colour] = [this.view.graphs[side], this.view.colour];
    const real = nodes.filter((node) => node >= 0);
    const parts = real
      .slice(0, depth ? 4 : 0)
      .map((node) => neighbourhood(graph.panel, node, depth));
    const paths = Array.from({ length: depth + 1 }, () => "");
    for (const [row, hop] of parts.flatMap((part) => part.rows.slice(0, 1500)))
      paths[hop] += graph.pathOf(graph.panel.edges[row], row);
    const lines = paths.map((d, hop) =>
      svg("path", {
        d,
        fill: "none",
        stroke: colour,
        "stroke-width": hop > 1 ? 1.2 : 2.6,
        opacity: hop > 1 ? 0.55 : 1,
      }),
    );
    const heard = parts.flatMap(({ hops }) =>
      [...hops].reverse().map(([node, hop]) => graph.copyOf(node, hop > 1 ? 0.7 : 1)),
    );
    const ringed = real.flatMap((node) =>
      real.length > 30
        ? [graph.copyOf(node)]
        : [graph.copyOf(node), graph.ring(node, this.view.theme.text)],
    );
    graph.light([...lines, svg("g", { class: "heard" }, ...heard), ...ringed]);
  }

  /** Arcs from nodes of A to nodes of B, as thick as their part of the mass. @param {Reasons["moves"]} moves */
  draw(moves) {
    const [a, b] = this.view.graphs;
    const most = Math.max(...moves.map((move) => move[2]));
    const arcs = moves
      .filter(([i, j]) => i >= 0 && j >= 0)
      .slice(0, MOST_ARCS)
      .map(([i, j, mass]) => {
        const [[x, y], [u, v]] = [
          [a, i],
          [b, j],
        ].map((end) => {
          const [graph, node] = /** @type {[typeof a, number]} */ (end);
          return [
            graph.points[node][0] + graph.box.offsetLeft,
            graph.points[node][1] + graph.box.offsetTop,
          ];
        });
        const [top, r] = [Math.min(y, v) - 70, a.radius + 5];
        /** @param {number} p @param {number} q  From the ring around this point, towards the bend. */
        const rim = (p, q) => {
          const away = Math.hypot((x + u) / 2 - p, top - q);
          return `${p + (r * ((x + u) / 2 - p)) / away} ${q + (r * (top - q)) / away}`;
        };
        const d = `M${rim(x, y)}Q${(x + u) / 2} ${top} ${rim(u, v)}`;
        return svg("path", {
          d,
          stroke: this.view.theme.text,
          "stroke-width": 0.8 + (1.8 * mass) / most,
        });
      });
    this.arcs.replaceChildren(...arcs);
  }

  /** @param {(band: Band) => boolean} wanted */
  bands(wanted) {
    const { plan, scene } = this.view;
    plan.light((scene.reasons?.bands ?? []).filter(wanted).map((band) => plan.band(band, 1)));
  }

  /** A node: its neighbourhood, its partners, its row or column, and its bands. @param {number} side @param {number} node */
  node(side, node) {
    const { scene, graphs, heatmaps } = this.view;
    const { reasons } = scene;
    const { names, features, side: letter } = graphs[side].panel;
    const text = `${letter && `${letter}: `}node ${names[node]}${features[node] ? ` (${features[node]})` : ""}`;
    this.off();
    this.nodes(side, [node], reasons?.depth ?? 1);
    if (!reasons) return this.view.say(text);
    const axis = reasons.axes[side];
    const moves = reasons.moves.filter((move) => move[side] === node);
    const partners = moves.map((move) => move[1 - side]);
    this.nodes(1 - side, partners, Math.min(1, reasons.depth));
    this.draw(moves);
    const [bin, group] = [binOf(axis, node), axis.groups[axis.nodes.indexOf(node)]];
    for (const map of bin < 0 ? [] : heatmaps)
      map.light(map.outline(side ? null : bin, side ? bin : null, scene.inks.added), false);
    this.bands((band) => band[side] === group);
    const others = partners
      .slice(0, 4)
      .map((other) => graphs[1 - side].panel.names[other] ?? "the blank");
    const more = partners.length > 4 ? ` and ${partners.length - 4} more` : "";
    const pays = `pays ${percent(axis.shares[node])} of ${reasons.title}`;
    this.view.say(
      `${text} ${moves.length ? `is matched with ${others.join(", ")}${more} of ${"BA"[side]}, and ${pays}.` : `has no mass in ${reasons.title}.`}`,
    );
  }

  /** The nodes of one row or column. @param {number} side @param {number} bin */
  members(side, bin) {
    const axis = /** @type {Reasons} */ (this.view.scene.reasons).axes[side];
    return axis.nodes.filter((_, place) => axis.bins[place] === bin);
  }

  /** A cell: its two nodes, as far as that layer sees. @param {number} layer @param {number} row @param {number} column */
  cell(layer, row, column) {
    const { scene, heatmaps } = this.view;
    const { axes, layers } = /** @type {Reasons} */ (scene.reasons);
    const ends = [row, column].map((bin, side) => this.members(side, bin));
    const single = ends.every((nodes) => nodes.length === 1);
    this.off();
    ends.forEach((nodes, side) => this.nodes(side, nodes, single ? layer : 0));
    if (single) this.draw([[ends[0][0], ends[1][0], 1]]);
    for (const map of heatmaps) map.light(map.outline(row, column, scene.inks.added), false);
    const [mine, theirs] = ends.map((nodes, side) =>
      nodes.length > 1
        ? `${nodes.length} nodes`
        : (this.view.graphs[side].panel.names[nodes[0]] ?? "the blank"),
    );
    const values = heatmaps.map(
      (map, t) =>
        `${layers[t].title} = ${number(map.values[row * axes[1].binNames.length + column])}`,
    );
    const shown = values.length > 4 ? values[layer] : values.join(",  ");
    this.view.say(
      `${mine} of A and ${theirs} of B${single ? "" : ", on average"}:  ${shown}.  Click to take ${single ? "it" : "its first pair"} apart.`,
    );
  }

  /** A band of the plan: the nodes between which it moves mass. @param {Band} band */
  band(band) {
    const { scene, heatmaps } = this.view;
    const { axes, moves } = /** @type {Reasons} */ (scene.reasons);
    const groups = axes.map(
      (axis, side) => new Set(axis.nodes.filter((_, place) => axis.groups[place] === band[side])),
    );
    const mine = moves.filter(([i, j]) => groups[0].has(i) && groups[1].has(j));
    this.off();
    for (const side of [0, 1]) this.nodes(side, [...new Set(mine.map((move) => move[side]))], 0);
    this.draw(mine);
    this.bands((other) => other === band);
    const [row, column] = axes.map((axis, side) => binOf(axis, mine[0][side]));
    for (const map of mine.length > 1 ? [] : heatmaps)
      map.light(map.outline(row, column, scene.inks.added), false);
    const [i, j, , , , mass, paid] = band;
    this.view.say(
      `${axes[0].groupNames[i]} of A to ${axes[1].groupNames[j]} of B:  mass ${number(mass)} × cost ${number(paid / mass)} = ${number(paid)}.`,
    );
    return mine[0];
  }
}
