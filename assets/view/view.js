// The whole picture: its parts, what is chosen in it, and the way to the server.

import { html, svg } from "./dom.js";
import { listenToGraph } from "./editing.js";
import { iconButton } from "./figure.js";
import { Graph } from "./graph.js";
import { Heatmap } from "./heatmap.js";
import { controls } from "./inspector.js";
import { Lighting } from "./lighting.js";
import { Outbox } from "./outbox.js";
import { Plan } from "./plan.js";
import { listenToHeatmap, listenToPlan } from "./reasons.js";
import { drawNote, drawTile } from "./tiles.js";

/** @import { Action, Choice, Scene, Theme } from "./types.js" */

export class View {
  outbox = new Outbox();
  lighting = new Lighting(this);
  plan = new Plan();
  /** @type {Heatmap[]} */ heatmaps = [];
  /** @type {Theme} */ theme = { text: "black", paper: "white", font: "sans-serif" };
  /** @type {Choice | null} */ choice = null;
  joining = false; // whether the next node picked is joined to the chosen one
  drawing = false;
  field = 0; // the feature that the inspector shows
  shaded = false;
  wantsCell = false;

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.graphs = scene.panels.map((panel) => new Graph(panel));
    this.adders = this.graphs.map((graph, side) => {
      const name = `Add a node${graph.panel.side && ` to ${graph.panel.side}`}`;
      const add = iconButton("add", name, () => this.edit("add", side, []), "Node");
      graph.tools.prepend(add);
      listenToGraph(this, side);
      return add;
    });
    listenToPlan(this);
    this.undo = iconButton("undo", "Undo", () => this.send({ do: "undo" }));
    this.redo = iconButton("redo", "Redo", () => this.send({ do: "redo" }));
    this.shade = html(
      "button",
      { type: "button", class: "switch", onclick: () => this.toggleShading() },
      "Shade by share",
    );
    this.shade.title = "Colour each node by the share of the distance that it pays";
    const toggle = () => this.send({ do: "increment", on: !this.scene.reasons?.increment });
    this.increment = html(
      "button",
      { type: "button", class: "switch", onclick: toggle },
      "What each layer adds",
    );
    this.inspector = html("div", { class: "inspector" });
    this.status = html("div", { class: "status", role: "status" });
    this.tiles = html("div", { class: "tiles" });
    this.notes = html("div", { class: "notes" });
    this.reference = html("div", { class: "reference" });
    this.maps = html("div", { class: "maps" });
    this.root = html(
      "div",
      { class: this.graphs.length > 1 ? "view" : "view alone", tabindex: -1 },
      html(
        "div",
        { class: "bar" },
        this.undo,
        this.redo,
        this.inspector,
        this.shade,
        this.increment,
      ),
      html(
        "div",
        { class: "graphs" },
        ...this.graphs.map((graph) => graph.box),
        this.lighting.arcs,
      ),
      this.status,
      this.tiles,
      this.reference,
      this.notes,
      this.maps,
    );
    this.root.onkeydown = (event) => this.press(event);
  }

  get figures() {
    return [...this.graphs, ...this.heatmaps, this.plan];
  }

  get colour() {
    return this.scene.reasons?.colour ?? this.scene.inks.added;
  }

  /** Take over what the server sent. The choice follows its nodes through edits. @param {Scene} scene */
  update(scene) {
    const [choice, before] = [this.choice, this.scene];
    this.scene = scene;
    this.outbox.settle(scene.answered);
    if (choice) {
      const [old, panel] = [before.panels[choice.side], scene.panels[choice.side]];
      const nodes = choice.nodes.map((node) => panel.ids.indexOf(old.ids[node]));
      const there =
        nodes.length > 1
          ? panel.edges.some(([from, to]) => from === nodes[0] && to === nodes[1])
          : nodes[0] >= 0;
      this.choice = there && old.stamp === panel.stamp ? { side: choice.side, nodes } : null;
    }
    this.draw();
    this.root.setAttribute("aria-busy", String(this.outbox.waiting.length > 0));
    if (this.wantsCell && !this.outbox.waiting.length) {
      this.wantsCell = false;
      this.reveal();
    }
  }

  draw() {
    const { scene, root } = this;
    const { reasons } = scene;
    const style = getComputedStyle(root);
    this.theme = {
      text: style.color,
      paper: style.getPropertyValue("--st-background-color"),
      font: style.fontFamily,
    };
    const focused = root.contains(document.activeElement) ? document.activeElement : null;
    this.drawing = true;

    this.undo.disabled = !scene.canUndo;
    this.redo.disabled = !scene.canRedo;
    this.shade.hidden = this.increment.hidden = this.maps.hidden = !reasons;
    this.shade.setAttribute("aria-pressed", String(this.shaded));
    this.increment.setAttribute("aria-pressed", String(Boolean(reasons?.increment)));
    this.tiles.replaceChildren(
      ...scene.tiles.map((tile) => drawTile(tile, reasons?.name, (action) => this.send(action))),
    );
    this.notes.replaceChildren(...scene.notes.map(drawNote));
    this.reference.textContent = scene.reference;
    const layers = reasons?.layers.length ?? 0;
    if (layers !== this.heatmaps.length) {
      this.heatmaps = Array.from({ length: layers }, (_, layer) => new Heatmap(layer));
      for (const map of this.heatmaps) listenToHeatmap(this, map);
      this.maps.replaceChildren(...this.heatmaps.map((map) => map.box), this.plan.box);
    }
    for (const figure of this.figures) figure.measure();
    this.graphs.forEach((graph, side) => {
      const panel = scene.panels[side];
      graph.draw(
        panel,
        this.shaded && reasons ? reasons.axes[side].shading : null,
        scene,
        this.theme,
      );
      this.adders[side].hidden = !panel.fields;
    });
    if (reasons)
      for (const figure of [...this.heatmaps, this.plan]) figure.draw(reasons, scene, this.theme);
    this.choose(this.choice, this.joining);
    if (focused && !focused.isConnected) this.refocus(focused);
    this.drawing = false;
  }

  /** Give the focus to what has taken the place of an element. @param {Element} gone */
  refocus(gone) {
    const same = (/** @type {Element} */ other) =>
      other.tagName === gone.tagName &&
      ["aria-label", "data-name"].every(
        (name) => other.getAttribute(name) === gone.getAttribute(name),
      );
    const side = gone.getAttribute("aria-label")?.startsWith("B: ") ? 1 : 0;
    const heir = [...this.root.querySelectorAll("[aria-label], [data-name]")].find(same);
    const first = gone instanceof SVGElement ? this.graphs[side].targets.nodes[0] : null;
    const target = heir ?? first ?? this.root;
    /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
  }

  /** Choose a node or an edge, or nothing. @param {Choice | null} choice */
  choose(choice, joining = false) {
    this.choice = choice;
    this.joining = joining && choice !== null;
    this.graphs.forEach((graph, side) => {
      const nodes = choice?.side === side ? choice.nodes : [];
      const row = graph.panel.edges.findIndex(([from, to]) => from === nodes[0] && to === nodes[1]);
      const glow = {
        fill: "none",
        stroke: this.theme.text,
        "stroke-width": 7,
        opacity: 0.4,
        "stroke-linecap": "round",
      };
      const mark =
        row >= 0
          ? [svg("path", { d: graph.pathOf(graph.panel.edges[row], row), ...glow })]
          : nodes.map((node) => graph.ring(node, this.theme.text));
      graph.chosen.replaceChildren(...mark);
      graph.targets.stopAt(nodes);
    });
    const editable = this.graphs.some((graph) => graph.panel.fields);
    const hint = editable
      ? "Click a node or an edge to change it. Drag a node to join or move it."
      : "Graphs of up to 500 nodes and 1,500 edges can be edited here.";
    const parts = choice && !this.joining ? controls(this, choice) : [];
    const text = this.joining ? "Now pick the node to join it to. Escape cancels." : hint;
    this.inspector.replaceChildren(
      ...(parts.length ? parts : [html("span", { class: "hint" }, text)]),
    );
    if (this.joining && choice && !this.drawing)
      this.graphs[choice.side].targets.nodes[choice.nodes[0]].focus({ preventScroll: true });
    this.rest();
  }

  /** A click, a tap or Enter on a node, an edge or nothing. @param {number} side @param {number[]} nodes */
  pick(side, nodes) {
    const { choice } = this;
    if (this.joining && choice?.side === side && nodes.length === 1)
      this.edit("join", side, [choice.nodes[0], nodes[0]]);
    this.choose(nodes.length && !this.joining ? { side, nodes } : null);
    const graph = this.graphs[side];
    const element = graph.canvas.querySelector(`[data-nodes="${nodes.join(" ")}"]`);
    /** @type {HTMLElement} */ (element ?? this.root).focus({ preventScroll: true });
  }

  /** With nothing under the pointer, the chosen node stays lit. */
  rest() {
    if (this.choice?.nodes.length === 1 && !this.joining)
      this.lighting.node(this.choice.side, this.choice.nodes[0]);
    else this.lighting.off();
  }

  /** @param {string} text  or nothing, for the sentence on the whole picture */
  say(text) {
    const line = text || [this.scene.said, this.scene.reasons?.sentence].filter(Boolean).join(" ");
    if (this.status.textContent !== line) this.status.textContent = this.status.title = line;
  }

  /** @param {Action} action */
  send(action) {
    this.root.setAttribute("aria-busy", "true");
    this.outbox.send(action);
  }

  /** @param {string} what @param {number} side @param {number[]} nodes @param {Record<string, unknown>} more */
  edit(what, side, nodes, more = {}) {
    const { ids, stamp } = this.graphs[side].panel;
    this.send({ do: what, side, stamp, nodes: nodes.map((node) => ids[node]), ...more });
  }

  remove() {
    const { choice } = this;
    if (!choice || !this.graphs[choice.side].panel.fields) return;
    if (this.inspector.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    this.edit("delete", choice.side, choice.nodes);
    this.choose(null);
  }

  /** Take a cell apart, below the picture. @param {number} layer @param {number[]} nodes */
  open(layer, nodes) {
    this.wantsCell = true;
    this.send({ do: "cell", cell: [layer, ...nodes] });
  }

  /** Scroll down as far as the heatmaps stay in view. The page below them grows a little later. */
  reveal() {
    const scroll = () => this.maps.scrollIntoView({ behavior: "smooth", block: "start" });
    const growth = new ResizeObserver(scroll);
    growth.observe(this.root.closest('[data-testid="stMainBlockContainer"]') ?? this.root);
    setTimeout(() => growth.disconnect(), 1500);
  }

  toggleShading() {
    this.shaded = !this.shaded;
    this.draw();
  }

  /** The keys that work anywhere in the picture. @param {KeyboardEvent} event */
  press(event) {
    if (event.target instanceof HTMLInputElement && event.key !== "Escape") return;
    const key = (event.ctrlKey || event.metaKey ? "^" : "") + event.key.toLowerCase();
    if (key === "delete" || key === "backspace") this.remove();
    else if (key === "^z" || key === "^y")
      this.send({ do: key === "^y" || event.shiftKey ? "redo" : "undo" });
    else if (key === "escape") this.choose(null);
    else return;
    event.preventDefault();
  }
}
