// The controls of the chosen node or edge: all that a drag or a key does, and its features.

import { html, short } from "./dom.js";

/** @import { Choice, Field } from "./types.js" */
/** @import { View } from "./view.js" */

/** @param {string} text @param {() => void} onclick @param {string} [title] */
const button = (text, onclick, title) => html("button", { type: "button", title, onclick }, text);

/** @param {string} name @param {string | number} value @param {(value: string) => void} save */
function box(name, value, save) {
  const numeric = typeof value === "number";
  const input = html("input", {
    type: numeric ? "number" : "text",
    step: numeric && "any",
    value,
    "aria-label": name,
  });
  input.onchange = () => input.value.trim() && save(input.value.trim());
  return input;
}

/** @param {View} view @param {Choice} choice @param {Field} field @param {number} index */
function feature(view, { side, nodes }, field, index) {
  const save = (/** @type {string} */ value) =>
    view.edit("feature", side, nodes, {
      field: index,
      value: field.labels ? value : Number(value),
    });
  const value = field.values[nodes[0]];
  if (!field.labels) return [box(field.name, value, save)];
  const options = field.labels.map((text) => new Option(text, text, false, text === value));
  const list = html(
    "select",
    { "aria-label": field.name },
    !value && new Option("none", ""),
    ...options,
    new Option("Another…", ""),
  );
  list.onchange = () => {
    if (list.value) return save(list.value);
    const input = box(field.name, "", save);
    list.replaceWith(input);
    input.focus();
  };
  return [list];
}

/** @param {View} view @param {Choice} choice @param {number} order */
function bondOrder(view, { side, nodes }, order) {
  const options = ["single", "double", "triple"].map(
    (name, below) => new Option(name, String(below + 1), false, below + 1 === order),
  );
  const aromatic = order === 1.5 && new Option("aromatic", "", false, true);
  const list = html("select", { "aria-label": "Bond" }, aromatic, ...options);
  list.onchange = () => view.edit("order", side, nodes, { order: Number(list.value) });
  return html("label", {}, "bond", list);
}

/** @param {View} view @param {Choice} choice @returns {HTMLElement[]} */
export function controls(view, choice) {
  const { side, nodes } = choice;
  const graph = view.graphs[side];
  const { fields, edges, formula } = graph.panel;
  if (!fields) return [];
  const title = html("b", {}, short(`${graph.panel.side} ${graph.nameOf(nodes)}`, 30));
  const remove = button("Delete", () => view.remove(), "Or press Delete");
  if (nodes.length > 1) {
    const row = edges.findIndex(([from, to]) => from === nodes[0] && to === nodes[1]);
    if (formula?.orders) return [title, bondOrder(view, choice, formula.orders[row]), remove];
    const weight = edges[row]?.[3] ?? 1;
    const save = (/** @type {string} */ value) =>
      view.edit("weigh", side, nodes, { weight: Number(value) });
    return [title, html("label", {}, "weight", box("Weight", weight, save)), remove];
  }
  const holder = html("span", { class: "field" });
  const names = html(
    "select",
    { "aria-label": "Feature" },
    ...fields.map(({ name }) => new Option(short(name, 24))),
  );
  names.selectedIndex = view.field < fields.length ? view.field : 0;
  const show = () =>
    holder.replaceChildren(
      ...feature(view, choice, fields[names.selectedIndex], (view.field = names.selectedIndex)),
    );
  names.onchange = show;
  if (fields.length) show();
  return [
    title,
    fields.length > 1 ? names : html("span", {}, short(fields[0]?.name ?? "", 24)),
    holder,
    button("Join to…", () => view.choose(choice, true), "Or drag it onto another node, or press J"),
    button("Add a neighbour", () => view.edit("add", side, nodes), "Or press N"),
    remove,
  ];
}
