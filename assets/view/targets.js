// An unseen, named button on each node and edge, for the keyboard and for screen readers.

/** The node, or the ends of the edge, that an element stands for. @param {EventTarget | null} target */
function nodesOf(target) {
  return (target instanceof SVGElement && target.dataset.nodes?.split(" ").map(Number)) || [];
}

/** Setting the same value again would restyle the element. @param {Element} element @param {string} name @param {unknown} value */
function updateAttribute(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

class Targets {
  groups = [svg("g"), svg("g")];
  layer = svg("g", { class: "passing targets", fill: "transparent" }, ...this.groups);
  /** @type {SVGElement[]} */ nodes = [];
  /** @type {SVGElement[]} */ edges = [];
  /** @type {Map<string, SVGElement>} by ids, so that a button and its focus outlive a redraw */
  known = new Map();

  /** @param {Graph} graph */
  update(graph) {
    const { ids, edges, side, fields } = graph.panel;
    const old = this.known;
    this.known = new Map();
    /** @param {number[]} nodes @param {Point} point @param {number} r */
    const button = (nodes, [cx, cy], r) => {
      const key = String(nodes.map((node) => ids[node]));
      const fresh = () => svg("circle", { role: "button", tabindex: -1 });
      const element = old.get(key) ?? this.groups[2 - nodes.length].appendChild(fresh());
      const name = (side && `${side}: `) + graph.nameOf(nodes);
      const attributes = { cx, cy, r, "aria-label": name, "data-nodes": nodes.join(" ") };
      for (const [part, value] of Object.entries(attributes)) updateAttribute(element, part, value);
      this.known.set(key, element);
      return element;
    };
    /** @type {Point[]} */ const taken = [];
    /** A point of the edge that no node and no other button covers. @param {number} from @param {number} to @returns {Point} */
    const free = (from, to) => {
      const [a, b] = graph.points[from];
      const [c, d] = graph.points[to];
      if (from === to) return [a, b - 1.7 * graph.radius];
      /** @type {Point[]} */
      const places = [0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78].map((s) => [
        a + s * (c - a),
        b + s * (d - b),
      ]);
      const clear = (/** @type {Point} */ at) =>
        graph.nodeAt(at) < 0 &&
        taken.every(([x, y]) => Math.abs(x - at[0]) + Math.abs(y - at[1]) > 6);
      taken.push((edges.length <= 400 && places.find(clear)) || places[0]);
      return taken[taken.length - 1];
    };
    this.edges = fields
      ? edges.map(([from, to]) => button([from, to], free(from, to), from === to ? 7 : 3))
      : [];
    this.nodes = fields
      ? graph.points.map((point, node) => button([node], point, graph.radius))
      : [];
    for (const [key, element] of old) if (!this.known.has(key)) element.remove();
  }

  /** The Tab key stops at one edge and one node, and the arrows go on from there. @param {number[]} chosen */
  stopAt(chosen) {
    for (const peers of [this.edges, this.nodes]) {
      const stop = peers.find((peer) => peer.dataset.nodes === chosen.join(" ")) ?? peers[0];
      for (const peer of peers) updateAttribute(peer, "tabindex", peer === stop ? 0 : -1);
    }
  }
}
