// The whole picture: its parts, and what is chosen in it.

/** Up to this many pixels wide, the graphs stand one above the other. */
const NARROW = 620;
const HOW_TO_READ =
  "Each square is the cost of matching a node of A with a node of B: how unlike they look to " +
  "the model. The distance is the cost of the cheapest matching of all nodes. " +
  "Click a square to see what its cost is made of.";

/** @param {unknown[]} these @param {unknown[]} those */
const areSame = (these, those) => these.every((part, k) => part === those[k]);

class View {
  lighting = new Lighting(this);
  plan = new Plan();
  /** @type {Heatmap[]} */ heatmaps = [];
  /** @type {Panel[]} */ panels = [];
  /** @type {Reasons | null} null while they are of other graphs than those on show */ reasons =
    null;
  /** @type {Choice | null} */ choice = null;
  joining = false; // whether the next node picked is joined to the chosen one
  drawing = false;
  field = 0; // the feature that the inspector shows
  shaded = false;
  frame = 0;
  /** @type {Record<string, unknown[]>} what each part was last drawn from */ drawn = {};

  /** @param {HTMLElement | ShadowRoot} parent @param {Scene} scene @param {Host} host */
  constructor(parent, scene, host) {
    this.session = new Session(scene, host, () => this.redraw());
    const { session } = this;
    /** @type {Theme} */
    this.theme = { ...scene.colours, text: "black", paper: "white", font: "sans-serif" };
    this.actions = new Actions(this);
    this.lookups = [new Lookup(session, "scale"), new Lookup(session, "predictions")];
    this.answer = new Answer(session, this.lookups[0]);
    this.sliders = new Sliders(session);
    this.tiles = new Tiles(session, this.lookups[1]);
    this.cell = new CellBreakdown(this);
    this.playback = new Playback(this);
    this.isPair = scene.graphs.length > 1;
    this.graphs = scene.graphs.map((_, side) => new Graph(this.isPair ? "AB"[side] : ""));
    this.adders = this.graphs.map((graph, side) => {
      const name = this.isPair ? `Add a node to ${"AB"[side]}` : "Add a node";
      const add = iconButton("add", name, () => this.actions.add(side, []), "Node");
      graph.tools.prepend(add);
      listenToGraph(this, side);
      return add;
    });
    listenToPlan(this);
    this.undo = iconButton("undo", "Undo", () => session.undo());
    this.redo = iconButton("redo", "Redo", () => session.redo());
    this.shade = button("Colour nodes by contribution", () => {
      this.shaded = !this.shaded;
      this.redraw();
    });
    this.increment = button("Show what each layer adds", () =>
      session.set({ increment: !session.state.increment }),
    );
    this.inspector = html("div", { class: "inspector" });
    this.status = html("div", { class: "status", role: "status" });
    this.heading = html("span", { class: "why" });
    this.maps = html("div", { class: "maps" });
    this.stage = html(
      "div",
      { class: "graphs" },
      ...this.graphs.map(({ box }) => box),
      this.lighting.arcs,
    );
    this.why = html(
      "section",
      { class: "reasons" },
      html("div", { class: "row" }, this.heading, this.playback.button, this.shade, this.increment),
      this.maps,
      html("div", { class: "quiet" }, HOW_TO_READ),
      this.cell.box,
    );
    this.root = this.assemble(this.isPair && !host.isCompact);
    this.root.onkeydown = (event) => this.press(event);
    // The slider's stops are fetched once a hand is near. Until then it asks for each value.
    const fetchStops = () => session.calculator.fetchStops().catch(() => {});
    for (const kind of ["pointermove", "focusin", "input"])
      this.root.addEventListener(kind, fetchStops);
    this.watcher = new ResizeObserver(() => this.redraw());
    parent.append(this.root);
    this.watcher.observe(this.stage); // not the root, whose height follows the status line
    this.update(scene);
  }

  /** @param {boolean} hasHeadline */
  assemble(hasHeadline) {
    return html(
      "div",
      // JupyterLab would take the keys for its own commands.
      { class: "mdidm-view view", tabindex: -1, "data-lm-suppress-shortcuts": "true" },
      hasHeadline && this.answer.box,
      hasHeadline && this.sliders.box,
      html(
        "div",
        { class: "editor" },
        html("div", { class: "bar" }, this.undo, this.redo, this.inspector),
        this.stage,
      ),
      this.status,
      this.isPair && this.tiles.box,
      this.isPair && this.why,
    );
  }

  get figures() {
    return [...this.graphs, ...this.heatmaps, this.plan];
  }

  get colour() {
    return this.reasons?.distance.colour ?? this.theme.inks.added;
  }

  /** The element with the focus, which a shadow DOM hides from the document. */
  get focused() {
    const { activeElement } = /** @type {Document} */ (this.root.getRootNode());
    return this.root.contains(activeElement ?? null) ? activeElement : null;
  }

  /** Show another scene. @param {Scene} scene @param {State} state */
  update(scene, state = scene.state) {
    const { session } = this;
    if (scene.stamp !== session.scene.stamp) this.choice = null;
    for (const lookup of [...this.lookups, this.cell.lookup]) lookup.forgetFailures();
    session.load(scene, state);
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    this.session.set(changes);
  }

  destroy() {
    this.playback.stop();
    this.watcher.disconnect();
    this.root.remove();
  }

  /** Draw once, before the next frame is painted. */
  redraw() {
    this.root.setAttribute("aria-busy", "true");
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.root.isConnected) this.draw();
    });
  }

  /** Return whether a part's inputs differ from those that it was last drawn from.
   * @param {string} part @param {unknown[]} inputs */
  hasChanged(part, inputs) {
    const before = this.drawn[part];
    this.drawn[part] = inputs;
    return !before || !areSame(inputs, before);
  }

  draw() {
    const { session, root, focused } = this;
    root.classList.toggle("narrow", root.clientWidth <= NARROW);
    const style = getComputedStyle(root);
    const colours = { text: style.color, paper: style.backgroundColor, font: style.fontFamily };
    this.theme = { ...session.scene.colours, ...colours };
    const look = [style.color, style.backgroundColor, root.clientWidth, this.stage.clientHeight];
    this.drawing = true;
    this.undo.disabled = !session.state.edits.length;
    this.redo.disabled = !session.undone.length;
    this.arrange();
    if (this.isPair) this.drawNumbers(look);
    const shading = this.shaded ? this.reasons : null;
    if (this.panels.length && this.hasChanged("graphs", [this.panels, shading, ...look]))
      this.drawGraphs(shading);
    if (this.playback.playing !== this.reasons) this.playback.stop();
    this.choose(this.choice, this.joining);
    if (focused && !focused.isConnected) this.refocus(focused);
    this.drawing = false;
    const isAsking = [...this.lookups, this.cell.lookup].some((lookup) => lookup.isAsking);
    root.setAttribute("aria-busy", String(session.isBusy || isAsking));
    root.classList.toggle("outdated", !session.current || !session.isPairCurrent);
    if (session.current && this.hasChanged("report", [session.current, session.distance]))
      this.report();
  }

  /** Work out the panels. The choice follows its nodes through edits. */
  arrange() {
    const { scene, pair, state, host } = this.session;
    if (!pair || pair.graphs.length !== this.graphs.length) return;
    if (!this.hasChanged("panels", [pair, JSON.stringify(state.edits)])) return;
    const { choice, panels: before } = this;
    this.panels = panelsOf(scene, pair, state.edits, Boolean(host.ask));
    if (!choice) return;
    const panel = this.panels[choice.side];
    const nodes = choice.nodes.map((node) => panel.ids.indexOf(before[choice.side].ids[node]));
    const isEdge = panel.edges.some(([from, to]) => from === nodes[0] && to === nodes[1]);
    this.choice = (nodes.length > 1 ? isEdge : nodes[0] >= 0) ? { side: choice.side, nodes } : null;
  }

  /** @param {unknown[]} look  the theme and the size */
  drawNumbers(look) {
    const { session } = this;
    const { current, distance, state } = session;
    const solved = current?.solution[distance.name];
    if (this.hasChanged("reasons", [solved, this.panels, state.increment]))
      this.reasons = solved ? reasonsOf(this.panels, distance, solved, state.increment) : null;
    const { reasons } = this;
    this.answer.draw();
    this.sliders.draw();
    const notes = [this.tiles.closed.size, this.lookups[1].replies, session.pair];
    if (this.hasChanged("tiles", [session.scene, session.result, distance, ...notes]))
      this.tiles.draw();
    // Earlier heatmaps keep their place, faded, until the new ones are there.
    this.why.hidden = !session.result || Boolean(solved?.refusal);
    this.shade.setAttribute("aria-pressed", String(this.shaded));
    this.increment.setAttribute("aria-pressed", String(state.increment));
    if (!reasons) return;
    const cell = this.cell.locate(reasons);
    if (this.hasChanged("maps", [reasons, String(cell), ...look])) this.drawReasons(reasons, cell);
    if (this.hasChanged("cell", [reasons, state.path, this.cell.lookup.replies]))
      this.cell.draw(reasons);
  }

  /** @param {Reasons} reasons @param {number[] | null} cell */
  drawReasons(reasons, cell) {
    const { title, spelled } = reasons.distance;
    this.heading.replaceChildren(html("b", {}, `Where ${title} comes from`), ` (${spelled})`);
    if (reasons.layers.length !== this.heatmaps.length) {
      this.heatmaps = reasons.layers.map((_, layer) => new Heatmap(layer));
      for (const map of this.heatmaps) listenToHeatmap(this, map);
      this.maps.replaceChildren(...this.heatmaps.map((map) => map.box), this.plan.box);
    }
    for (const figure of [...this.heatmaps, this.plan]) figure.measure();
    for (const map of this.heatmaps) map.draw(reasons, cell, this.theme);
    this.plan.draw(reasons, this.theme);
  }

  /** @param {Reasons | null} shading  the distance whose contributions colour the nodes */
  drawGraphs(shading) {
    const percentages = shading?.axes.map((axis) => axis.contributions.map((part) => 100 * part));
    const title = `contribution to ${shading?.distance.title}`;
    const colours = percentages && byAmount(percentages, title, this.theme.ramp, 0, "%");
    for (const graph of this.graphs) graph.measure();
    this.graphs.forEach((graph, side) => {
      graph.draw(this.panels[side], colours?.[side] ?? null, this.theme);
      this.adders[side].hidden = !this.panels[side].fields;
    });
  }

  /** Tell the host of a new result. */
  report() {
    const { current, shownState, host } = this.session;
    if (!current) return;
    const solved = Object.entries(current.solution).filter(([, { refusal }]) => !refusal);
    const values = solved.map(([name, { value, zero }]) => [name, zero ? 0 : value]);
    host.onResult?.({
      ...shownState,
      edits: withoutMoves(shownState.edits),
      distances: Object.fromEntries(values),
      graphs: current.pair.graphs,
    });
  }

  /** Give the focus to what has taken the place of an element. @param {Element} gone */
  refocus(gone) {
    const names = ["aria-label", "data-name"];
    const isSame = (/** @type {Element} */ other) =>
      other.tagName === gone.tagName &&
      names.every((name) => other.getAttribute(name) === gone.getAttribute(name));
    const side = gone.getAttribute("aria-label")?.startsWith("B: ") ? 1 : 0;
    const successor = [...this.root.querySelectorAll("[aria-label], [data-name]")].find(isSame);
    const first = gone instanceof SVGElement ? this.graphs[side].targets.nodes[0] : null;
    const inCell =
      gone.closest("li, .row") && this.cell.shown ? this.cell.box.querySelector("select") : null;
    const target = successor ?? first ?? inCell ?? this.root;
    /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
  }

  /** Choose a node or an edge, or nothing. @param {Choice | null} choice */
  choose(choice, joining = false) {
    if (!this.panels.length) return;
    this.choice = choice;
    this.joining = joining && choice !== null;
    this.graphs.forEach((graph, side) => {
      const nodes = choice?.side === side ? choice.nodes : [];
      const row = graph.panel.edges.findIndex(([from, to]) => from === nodes[0] && to === nodes[1]);
      const stroke = this.theme.text;
      const glow = { fill: "none", stroke, "stroke-width": 7, opacity: 0.4 };
      const mark =
        row >= 0
          ? [svg("path", { d: graph.pathOf(graph.panel.edges[row], row), ...glow })]
          : nodes.map((node) => graph.ring(node, stroke));
      graph.chosen.replaceChildren(...mark);
      graph.targets.stopAt(nodes);
    });
    const parts = choice && !this.joining ? inspectorControls(this, choice) : [];
    this.inspector.replaceChildren(...(parts.length ? parts : [inspectorHint(this)]));
    if (this.joining && choice && !this.drawing)
      this.graphs[choice.side].targets.nodes[choice.nodes[0]].focus({ preventScroll: true });
    this.rest();
  }

  /** A click, a tap or Enter on a node, an edge or nothing. @param {number} side @param {number[]} nodes */
  pick(side, nodes) {
    const { choice } = this;
    this.session.refusal = "";
    if (this.joining && choice?.side === side && nodes.length === 1)
      this.actions.join(side, [choice.nodes[0], nodes[0]]);
    this.choose(nodes.length && !this.joining ? { side, nodes } : null);
    const element = this.graphs[side].canvas.querySelector(`[data-nodes="${nodes.join(" ")}"]`);
    /** @type {HTMLElement} */ (element ?? this.root).focus({ preventScroll: true });
  }

  /** With nothing under the pointer, the chosen node stays lit. */
  rest() {
    if (this.playback.playing) return;
    if (this.choice?.nodes.length === 1 && !this.joining)
      this.lighting.node(this.choice.side, this.choice.nodes[0]);
    else this.lighting.off();
  }

  /** @param {string} text  or nothing, for the sentence on the whole picture */
  say(text) {
    const { refusal, failure } = this.session;
    const line = refusal || text || this.reasons?.sentence || failure;
    this.status.classList.toggle("refused", Boolean(refusal));
    if (this.status.textContent !== line) this.status.textContent = line;
  }

  remove() {
    const { choice } = this;
    if (!choice) return;
    if (this.inspector.contains(this.focused)) this.root.focus({ preventScroll: true });
    this.actions.remove(choice.side, choice.nodes);
    this.choose(null);
  }

  /** Take a cell apart, below the heatmaps. @param {number} layer @param {number[]} nodes */
  open(layer, nodes) {
    this.session.set({ path: [[layer, ...nodes]] });
    requestAnimationFrame(() => this.cell.box.scrollIntoView({ block: "nearest" }));
  }

  /** The keys that work anywhere in the picture. @param {KeyboardEvent} event */
  press(event) {
    const key = (event.ctrlKey || event.metaKey ? "^" : "") + event.key.toLowerCase();
    const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "range";
    // A notebook has its own uses for plain keys, the arrows on a slider among them.
    if (!key.startsWith("^") && !event.shiftKey) event.stopPropagation();
    if (key === "escape") this.choose(null);
    else if (isTyping) return;
    else if (key === "delete" || key === "backspace") this.remove();
    else if (key === "^z" && !event.shiftKey) this.session.undo();
    else if (key === "^z" || key === "^y") this.session.redo();
    else if (!event.defaultPrevented) return;
    event.preventDefault();
    event.stopPropagation();
  }
}
