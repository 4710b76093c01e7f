// The controls of the chosen node or edge: all that a drag or a key does, and its features.

/** Return what stands in the bar while nothing is chosen. @param {View} view */
function inspectorHint({ joining, panels, session }) {
  const needsPython = !session.host.ask && session.pair?.graphs.find((graph) => graph.needsPython);
  let text = `Graphs of up to ${count(MOST_NODES, "node")} and ${count(MOST_EDGES, "edge")} can be edited here.`;
  if (joining) text = "Now pick the node to join it to. Escape cancels.";
  else if (needsPython) text = `${needsPython.needsPython} Edit it in the app or a notebook.`;
  else if (panels.some((panel) => panel.fields))
    text =
      "Try it: click a node or an edge to change it, or drag one node onto another to join them.";
  return html("span", { class: "hint" }, text);
}

/** @param {string} name @param {string | number} value @param {(value: string) => void} save */
function inputBox(name, value, save) {
  const numeric = typeof value === "number";
  const input = html("input", {
    type: numeric ? "number" : "text",
    step: numeric && "any",
    value,
    maxlength: 200,
    "aria-label": name,
  });
  input.onchange = () => input.value.trim() && save(input.value.trim());
  return input;
}

/** @param {View} view @param {Choice} choice @param {Field} field */
function featureInput(view, { side, nodes }, field) {
  const { name } = field;
  const save = (/** @type {string} */ text) => {
    if (field.labels) view.actions.edit(side, nodes, { do: "label", name, label: text });
    else if (Math.abs(Number(text)) <= 1e100)
      view.actions.edit(side, nodes, { do: "number", name, value: Number(text) });
    else view.session.refuse("A feature must be a number between -1e100 and 1e100.");
  };
  const value = field.values[nodes[0]];
  if (!field.labels) return [inputBox(field.name, value, save)];
  const options = field.labels.map((text) => new Option(text, text, false, text === value));
  const list = html(
    "select",
    { "aria-label": name || "type" },
    !value && new Option("none", ""),
    ...options,
    name && new Option("Another…", ""),
  );
  list.onchange = () => {
    if (list.value) return save(list.value);
    const input = inputBox(field.name, "", save);
    list.replaceWith(input);
    input.focus();
  };
  return [list];
}

/** @param {View} view @param {Choice} choice @param {number} order */
function bondInput(view, { side, nodes }, order) {
  const options = ["single", "double", "triple"].map(
    (name, below) => new Option(name, String(below + 1), false, below + 1 === order),
  );
  const aromatic = order === 1.5 && new Option("aromatic", "", false, true);
  const list = html("select", { "aria-label": "Bond" }, aromatic, ...options);
  list.onchange = () => view.actions.edit(side, nodes, { do: "bond", order: Number(list.value) });
  return html("label", {}, "bond", list);
}

/** @param {View} view @param {Choice} choice @returns {HTMLElement[]} */
function inspectorControls(view, choice) {
  const { side, nodes } = choice;
  const graph = view.graphs[side];
  const { fields, edges, formula } = graph.panel;
  if (!fields) return [];
  const title = html(
    "b",
    {},
    short((graph.panel.side && `${graph.panel.side}: `) + graph.nameOf(nodes), 30),
  );
  const remove = button("Delete", () => view.remove(), "Or press Delete");
  if (nodes.length > 1) {
    const row = edges.findIndex(([from, to]) => from === nodes[0] && to === nodes[1]);
    if (formula?.orders) return [title, bondInput(view, choice, formula.orders[row]), remove];
    const weight = edges[row]?.[3] ?? 1;
    const save = (/** @type {string} */ value) => view.actions.weigh(side, nodes, Number(value));
    return [title, html("label", {}, "weight", inputBox("Weight", weight, save)), remove];
  }
  const holder = html("span", { class: "field" });
  const names = html(
    "select",
    { "aria-label": "Feature" },
    ...fields.map(({ name }) => new Option(short(name, 24))),
  );
  names.selectedIndex = view.field < fields.length ? view.field : 0;
  const show = () => {
    view.field = names.selectedIndex;
    holder.replaceChildren(...featureInput(view, choice, fields[view.field]));
  };
  names.onchange = show;
  if (fields.length) show();
  return [
    title,
    fields.length > 1 ? names : html("span", {}, short(fields[0]?.name ?? "", 24)),
    holder,
    button("Join to…", () => view.choose(choice, true), "Or drag it onto another node, or press J"),
    button("Add a neighbour", () => view.actions.add(side, nodes), "Or press N"),
    remove,
  ];
}
