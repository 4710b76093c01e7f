// Pointer, touch and keys on a graph: choose, join, move, add and delete.

import { svg } from "./dom.js";
import { ARROWS } from "./reasons.js";
import { nodesOf } from "./targets.js";

/** @import { Graph } from "./graph.js" */
/** @import { Point } from "./types.js" */
/** @import { View } from "./view.js" */

/** The ends of the nearest edge within `slack` pixels. @param {Graph} graph @param {Point} point @param {number} slack */
function edgeAt(graph, [x, y], slack) {
  let [found, least] = [/** @type {number[]} */ ([]), slack];
  for (const [from, to] of graph.panel.fields ? graph.panel.edges : []) {
    const [[a, b], [c, d]] = [graph.points[from], graph.points[to]];
    const along = Math.max(
      0,
      Math.min(1, ((x - a) * (c - a) + (y - b) * (d - b)) / ((c - a) ** 2 + (d - b) ** 2 || 1)),
    );
    // Of an edge and its reverse, the one on the pointer's side wins.
    const side = graph.panel.directed ? 0.01 * Math.sign((x - a) * (d - b) - (y - b) * (c - a)) : 0;
    const away = Math.hypot(a + along * (c - a) - x, b + along * (d - b) - y) + side;
    if (away < least) [found, least] = [[from, to], away];
  }
  return found;
}

/** @param {View} view @param {number} side */
function pointer(view, side) {
  const graph = view.graphs[side];
  const { canvas } = graph;
  /** @type {{id: number, from: Point, moved: boolean} | null} */ let drag = null;
  let [finger, dragged] = [false, false];

  canvas.onpointerdown = (event) => {
    [finger, dragged] = [event.pointerType === "touch", false];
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
    const [over, node] = [
      graph.nodeAt(at, finger ? 12 : 4),
      graph.panel.ids.indexOf(drag?.id ?? -1),
    ];
    if (!drag || node < 0) {
      if (event.pointerType === "touch" || view.player.playing) return;
      canvas.style.cursor =
        over >= 0 && graph.panel.fields ? "grab" : edgeAt(graph, at, 5).length ? "pointer" : "";
      return over >= 0 ? view.lighting.node(side, over) : view.rest();
    }
    drag.moved ||= Math.hypot(at[0] - drag.from[0], at[1] - drag.from[1]) > 6;
    if (!drag.moved) return;
    canvas.setPointerCapture(event.pointerId);
    const joins = over >= 0 && over !== node;
    const [start, end] = [graph.points[node], joins ? graph.points[over] : at];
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
    const [node, over] = [
      graph.panel.ids.indexOf(drag?.id ?? -1),
      graph.nodeAt(at, finger ? 12 : 4),
    ];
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
    const [at, target] = [graph.pointOf(event), nodesOf(event.target)];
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
function keys(view, side) {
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
    const [peers, arrow] = [
      nodes.length > 1 ? graph.targets.edges : graph.targets.nodes,
      ARROWS[event.key],
    ];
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
export function listenToGraph(view, side) {
  pointer(view, side);
  keys(view, side);
}
