// One cost taken apart into the sum that gives it. Each term leads down to its own parts.

const MOST_ROWS = 25;

class CellBreakdown {
  box = html("section", { class: "cell", "aria-label": "A cost taken apart" });
  /** @type {number[] | null} the layer and the two nodes */ shown = null;

  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.lookup = new Lookup(view.session, "cell");
  }

  /** @param {number[][]} path */
  go(path) {
    this.view.session.set({ path });
  }

  /** Open a cell that the one on show is made of. @param {number[]} cell */
  descend(cell) {
    const above = this.view.session.state.path.slice(0, -1);
    this.go([...above, this.shown ?? cell, cell]);
  }

  /** Find the cell on show. One that the pair lacks gives way to the costliest match.
   * @param {Reasons | null} reasons */
  locate(reasons) {
    const cell = this.view.session.state.path.at(-1);
    if (!cell || !reasons) return (this.shown = null);
    const exists =
      cell[0] <= reasons.depth &&
      reasons.axes.every(({ nodes }, side) => nodes.includes(cell[side + 1]));
    return (this.shown = exists ? cell : [reasons.depth, reasons.moves[0][0], reasons.moves[0][1]]);
  }

  /** @param {Reasons} reasons @param {number[]} cell */
  pickers({ axes, depth }, cell) {
    const { panels } = this.view;
    /** @param {string} name @param {number} place @param {number[]} values @param {(value: number) => string} title */
    const picker = (name, place, values, title) => {
      const options = values.map(
        (value) => new Option(short(title(value), 30), String(value), false, value === cell[place]),
      );
      const list = html("select", { "aria-label": name }, ...options);
      list.onchange = () =>
        this.go([cell.map((old, k) => (k === place ? Number(list.value) : old))]);
      return list;
    };
    const [mine, theirs] = axes.map(({ nodes }, side) =>
      picker(
        `Node of ${"AB"[side]}`,
        side + 1,
        [...nodes].sort((a, b) => a - b),
        (node) => nodeName(panels[side], node),
      ),
    );
    const layer = picker("Layer", 0, range(depth + 1), afterLayers);
    return ["The cost of matching", mine, "of A with", theirs, "of B", layer];
  }

  /** @param {Part & {kind: "neighbours"}} part @param {number} layer  of the costs in the table */
  matching({ moves }, layer) {
    const { panels, lighting } = this.view;
    const sorted = [...moves].sort((a, b) => costOfMove(b) - costOfMove(a));
    const rows = sorted.slice(0, MOST_ROWS).map(([i, j, mass, cost]) => {
      const opens = i !== UNMATCHED && j !== UNMATCHED;
      const link = opens ? button(number(cost), () => this.descend([layer, i, j])) : number(cost);
      const cells = [
        nodeName(panels[0], i),
        nodeName(panels[1], j),
        number(mass),
        link,
        number(mass * cost),
      ];
      const row = html("tr", {}, ...cells.map((content) => html("td", {}, content)));
      row.onpointerenter = () => lighting.pair(i, j, layer);
      row.onpointerleave = () => this.view.rest();
      return row;
    });
    const titles = [
      "Neighbour in A",
      "Its match in B",
      "Mass",
      `Cost ${afterLayers(layer)}`,
      "Mass × cost",
    ];
    const rest = moves.length - rows.length;
    return html(
      "table",
      {},
      rest > 0 && html("caption", {}, `${count(rest, "smaller row")} left out`),
      html("tr", {}, ...titles.map((title) => html("th", {}, title))),
      ...rows,
    );
  }

  /** @param {Part} part @param {number[]} cell @returns {(Node | string)[]} */
  explanation(part, [layer, i, j]) {
    if (part.kind === "own") {
      const open = button("Take it apart", () => this.descend([part.layer, i, j]));
      return [`their own cost ${afterLayers(part.layer)}. `, open];
    }
    if (part.kind === "neighbours") {
      if (!part.moves.length) return ["for their neighbours, since neither has any."];
      const relation =
        part.relation === null ? "" : ` by the relation ${part.relation || "unlabelled"}`;
      const weight =
        part.weight === 1 ? "" : `, times the layer's weight of ${number(part.weight)}`;
      const words = `the cheapest matching of their neighbours${relation}${weight}. Mass is how much a match counts. Click a cost to take it apart.`;
      return [words, this.matching(part, layer - 1)];
    }
    if (part.kind === "colours") {
      const what = layer ? "colours in the Weisfeiler–Leman test" : "features";
      return [`since their ${what} ${part.value ? "differ" : "agree"}.`];
    }
    const [mine, theirs] = [i, j].map(
      (node, side) => (node !== BLANK && this.view.panels[side].describe(node)) || "all 0",
    );
    const known = this.view.session.pair?.features ? ` (${mine}, against ${theirs})` : "";
    if (!layer) return [`the distance between their features${known}.`];
    const open = button("One layer less", () => this.descend([layer - 1, i, j]));
    return ["the distance between their features, with each layer's smoothing of them. ", open];
  }

  /** @param {Reasons} reasons @param {number[]} cell @returns {Partial<Breakdown> & {failure?: string}} */
  breakdown({ solved, distance, depth }, cell) {
    const { session } = this.view;
    if (solved.takeApart) return solved.takeApart(cell);
    if (!session.host.ask) return { failure: "Only Python can take a cost of this pair apart." };
    const inputs = [session.pair?.key, distance.name, depth, cell];
    return this.lookup.get(inputs, { ...session.shownState, path: [cell] }) ?? {};
  }

  /** @param {Reasons | null} reasons */
  draw(reasons) {
    const cell = this.shown;
    const { path } = this.view.session.state;
    this.box.hidden = !cell;
    if (!cell || !reasons) return;
    const { value, parts = [], failure } = this.breakdown(reasons, cell);
    const terms = parts.map((part) =>
      html("li", {}, html("b", {}, number(part.value)), ": ", ...this.explanation(part, cell)),
    );
    this.box.replaceChildren(
      html(
        "div",
        { class: "row" },
        ...this.pickers(reasons, cell),
        value !== undefined && html("span", {}, "is ", html("b", { class: "cost" }, number(value))),
        html("span", { class: "spacer" }),
        path.length > 1 && button("Back", () => this.go(path.slice(0, -1))),
        button("Close", () => this.go([])),
      ),
      value === undefined ? html("div", {}, failure ?? "Measuring…") : html("ul", {}, ...terms),
    );
  }
}
