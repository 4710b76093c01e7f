// What a hand does to a graph, as edits of the state.

import { euclidean, range, smallest } from "./arrays.js";
import { edgeRow } from "./edits.js";

/** @import { Change, Panel } from "./types.js" */
/** @import { View } from "./view.js" */

/** Return a place for a new node: near a given one, and clear of the others. @param {Panel} panel @param {number} near */
function freePlace({ x, y, reach, edges }, near) {
  const taken = x.map((_, node) => [x[node], y[node]]);
  const onEdges = edges
    .slice(0, 100)
    .flatMap(([from, to]) =>
      [0.25, 0.5, 0.75].map((part) =>
        [0, 1].map((k) => taken[from][k] + part * (taken[to][k] - taken[from][k])),
      ),
    );
  const places = range(31 * 15).map((k) => [
    ((k % 31) / 15 - 1) * reach[0],
    (Math.floor(k / 31) / 7 - 1) * reach[1],
  ]);
  const scores = places.map((place) => {
    const room = smallest(taken.map((other) => euclidean(place, other)));
    const aside = smallest(onEdges.map((other) => euclidean(place, other)));
    return 0.25 * euclidean(place, taken[near]) - Math.min(room, 0.45) - Math.min(aside, 0.2);
  });
  const [across, up] = places[scores.indexOf(smallest(scores))];
  return { x: Number(across.toFixed(3)), y: Number(up.toFixed(3)) };
}

export class Actions {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.session = view.session;
  }

  /** @param {number} side @param {number[]} nodes @param {Change} change */
  edit(side, nodes, change) {
    const { ids, fields } = this.view.panels[side];
    if (fields) this.session.edit({ side, nodes: nodes.map((node) => ids[node]), ...change });
  }

  /** @param {number} side @param {number[]} nodes */
  join(side, nodes) {
    const graph = this.session.pair?.graphs[side];
    if (graph && edgeRow(graph, nodes) >= 0)
      this.session.refuse("These two nodes are joined already.");
    else this.edit(side, nodes, { do: "edge", weight: 1 });
  }

  /** @param {number} side @param {number[]} nodes  the ends of an edge @param {number} weight */
  weigh(side, nodes, weight) {
    if (weight === 0 || (weight >= 1e-6 && weight <= 1e6))
      this.edit(side, nodes, { do: "edge", weight });
    else this.session.refuse("A weight must be from 0.000001 to 1,000,000, or 0 for no edge.");
  }

  /** @param {number} side @param {number[]} nodes  a node, or the ends of an edge */
  remove(side, nodes) {
    if (nodes.length > 1) this.weigh(side, nodes, 0);
    else if (this.view.panels[side].ids.length > 1) this.edit(side, nodes, { do: "drop" });
    else this.session.refuse("A graph needs at least one node.");
  }

  /** @param {number} side @param {number[]} nodes  its neighbour, if any @param {{x: number, y: number}} [place] */
  add(side, nodes, place) {
    const panel = this.view.panels[side];
    const used = this.session.state.edits.map((edit) => (edit.do === "add" ? edit.id : 0));
    // Python places a new atom, at a bond's length and angle.
    const at = place ?? (panel.formula ? {} : freePlace(panel, nodes[0] ?? 0));
    this.edit(side, nodes, { do: "add", id: Math.min(0, ...used) - 1, ...at });
  }

  /** Move a node, and the same node of the other graph if it has the same place.
   * @param {number} side @param {number} node @param {{x: number, y: number}} place */
  move(side, node, place) {
    const mine = this.view.panels[side];
    const other = this.session.scene.related ? this.view.panels[1 - side] : null;
    const twin = other?.ids.indexOf(mine.ids[node]) ?? -1;
    const both = other?.x[twin] === mine.x[node] && other?.y[twin] === mine.y[node];
    this.edit(side, [node], { do: "move", ...place, both });
  }
}
