// Pointer, touch and keys on a graph, and the edits of the state that they make.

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

class Actions {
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

/** The ends of the nearest edge within `slack` pixels. @param {Graph} graph @param {Point} point @param {number} slack */
function edgeAt(graph, [x, y], slack) {
  /** @type {number[]} */ let found = [];
  let least = slack;
  for (const [from, to] of graph.panel.fields ? graph.panel.edges : []) {
    const [a, b] = graph.points[from];
    const [c, d] = graph.points[to];
    const squaredLength = (c - a) ** 2 + (d - b) ** 2 || 1;
    const along = clamp(((x - a) * (c - a) + (y - b) * (d - b)) / squaredLength, 0, 1);
    // Of an edge and its reverse, the one on the pointer's side wins.
    const side = graph.panel.directed ? 0.01 * Math.sign((x - a) * (d - b) - (y - b) * (c - a)) : 0;
    const away = Math.hypot(a + along * (c - a) - x, b + along * (d - b) - y) + side;
    if (away < least) {
      found = [from, to];
      least = away;
    }
  }
  return found;
}

/** @param {View} view @param {number} side */
function listenToPointer(view, side) {
  const graph = view.graphs[side];
  const { canvas } = graph;
  /** @type {{id: number, from: Point, moved: boolean} | null} */ let drag = null;
  let finger = false;
  let dragged = false;

  canvas.onpointerdown = (event) => {
    finger = event.pointerType === "touch";
    dragged = false;
    const from = graph.pointOf(event);
    // A finger beside the nodes scrolls the page.
    const node = graph.nodeAt(from, finger ? 8 : 4);
    if (node < 0 || event.button || !graph.panel.fields) return;
    drag = { id: graph.panel.ids[node], from, moved: false };
  };
  canvas.addEventListener("touchmove", (event) => drag && event.preventDefault(), {
    passive: false,
  });

  canvas.onpointermove = (event) => {
    const at = graph.pointOf(event);
    const over = graph.nodeAt(at, finger ? 12 : 4);
    const node = graph.panel.ids.indexOf(drag?.id ?? -1);
    if (!drag || node < 0) {
      if (event.pointerType === "touch" || view.playback.playing) return;
      canvas.style.cursor =
        over >= 0 && graph.panel.fields ? "grab" : edgeAt(graph, at, 5).length ? "pointer" : "";
      return over >= 0 ? view.lighting.node(side, over) : view.rest();
    }
    drag.moved ||= Math.hypot(at[0] - drag.from[0], at[1] - drag.from[1]) > 6;
    if (!drag.moved) return;
    canvas.setPointerCapture(event.pointerId);
    const joins = over >= 0 && over !== node;
    const start = graph.points[node];
    const end = joins ? graph.points[over] : at;
    const stroke = view.theme.inks.added;
    const ghost = graph.copyOf(node, 0.75);
    ghost.setAttribute("transform", `translate(${at[0] - start[0]} ${at[1] - start[1]})`);
    const trail = svg("path", {
      d: `M${start}L${end}`,
      stroke,
      "stroke-width": joins ? 3 : 1.5,
      "stroke-dasharray": joins ? null : "4 4",
    });
    view.lighting.off();
    graph.light(
      [
        trail,
        graph.copyOf(node),
        ...(joins ? [graph.copyOf(over), graph.ring(over, stroke)] : [ghost]),
      ],
      false,
    );
    view.say(
      joins
        ? `Let go to add ${graph.nameOf([node, over])}.`
        : "Let go on another node to join them, or here to move this one.",
    );
  };

  canvas.onpointerup = (event) => {
    const at = graph.pointOf(event);
    const node = graph.panel.ids.indexOf(drag?.id ?? -1);
    const over = graph.nodeAt(at, finger ? 12 : 4);
    dragged = Boolean(drag?.moved) && node >= 0;
    drag = null;
    if (!dragged) return;
    if (over >= 0 && over !== node) view.actions.join(side, [node, over]);
    else view.actions.move(side, node, graph.toLayout(at));
    view.choose(null);
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = (event) => {
    if (event.pointerType === "touch" || drag?.moved) return;
    drag = null;
    view.rest();
  };

  canvas.onclick = (event) => {
    if (dragged) return void (dragged = false);
    const at = graph.pointOf(event);
    const target = nodesOf(event.target);
    const node = graph.nodeAt(at, finger ? 10 : 3);
    view.pick(
      side,
      target.length ? target : node >= 0 ? [node] : edgeAt(graph, at, finger ? 12 : 5),
    );
  };
  canvas.ondblclick = (event) => {
    const at = graph.pointOf(event);
    const isFree = graph.nodeAt(at) < 0 && !edgeAt(graph, at, 5).length;
    if (isFree) view.actions.add(side, [], graph.toLayout(at));
  };
}

/** @param {View} view @param {number} side */
function listenToKeys(view, side) {
  const graph = view.graphs[side];
  // On the drawing itself, this listener would make Chromium stop there for the Tab key.
  graph.box.addEventListener("focusin", (event) => {
    const nodes = nodesOf(event.target);
    const byKeys = event.target instanceof Element && event.target.matches(":focus-visible");
    if (!nodes.length || !byKeys || view.drawing) return;
    if (view.joining) view.lighting.node(side, nodes[0]);
    else view.choose({ side, nodes });
  });
  graph.canvas.onkeydown = (event) => {
    const nodes = nodesOf(event.target);
    if (!nodes.length || event.ctrlKey || event.metaKey || event.altKey) return;
    const peers = nodes.length > 1 ? graph.targets.edges : graph.targets.nodes;
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey && nodes.length === 1) {
      const [x, y] = graph.points[nodes[0]];
      view.actions.move(side, nodes[0], graph.toLayout([x + 16 * arrow[1], y + 16 * arrow[0]]));
    } else if (arrow) {
      const at = peers.findIndex((peer) => peer === event.target);
      const next = peers[(at + arrow[0] + arrow[1] + peers.length) % peers.length];
      next.focus();
      if (!view.joining) view.choose({ side, nodes: nodesOf(next) });
    } else if (event.key === "Enter" || event.key === " ") {
      const again = !view.joining && String(view.choice?.nodes) === String(nodes);
      const control =
        view.inspector.querySelector("input") ?? view.inspector.querySelector("select");
      if (again) control?.focus();
      else view.pick(side, nodes);
    } else if (event.key.toLowerCase() === "j" && nodes.length === 1)
      view.choose({ side, nodes }, true);
    else if (event.key.toLowerCase() === "n") view.actions.add(side, nodes.slice(0, 1));
    else return;
    event.preventDefault();
  };
}

/** @param {View} view @param {number} side */
function listenToGraph(view, side) {
  listenToPointer(view, side);
  listenToKeys(view, side);
}
