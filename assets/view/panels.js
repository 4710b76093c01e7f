// From the graphs to what is drawn of them: places, colours, and the marks on what differs.

/** Larger graphs are drawn, but not edited by hand. */
const MOST_NODES = 500;
const MOST_EDGES = 1500;
const DASHES = ["", "8,4", "2,3", "8,3,2,3"];
const NO_MARKS = { nodes: {}, edges: [] };

/** Return the nodes' places after the moves. @param {GraphData} graph @param {Edit[]} edits @param {number} side */
function placesOf({ ids, ...graph }, edits, side) {
  const x = [...graph.x];
  const y = [...graph.y];
  for (const edit of edits) {
    if (edit.do !== "move" && edit.do !== "add") continue;
    if (edit.side !== side && !(edit.do === "move" && edit.both)) continue;
    const node = ids.indexOf(edit.do === "add" ? edit.id : edit.nodes[0]);
    if (node < 0) continue;
    x[node] = edit.x ?? x[node];
    y[node] = edit.y ?? y[node];
  }
  return { x, y };
}

/** @param {GraphData} graph @param {boolean} directed */
const edgeKeys = ({ ids, edges }, directed) =>
  edges.map(([from, to]) =>
    directed || ids[from] < ids[to] ? `${ids[from]} ${ids[to]}` : `${ids[to]} ${ids[from]}`,
  );

/** Mark what `other` lacks, and with "added" also what it has otherwise.
 * @param {GraphData} graph @param {GraphData} other @param {"added" | "removed"} mark */
function marksOf(graph, other, mark) {
  if (graph === other) return NO_MARKS;
  const tables = mark === "added" ? sharedFeatures([graph, other], "none")?.tables : null;
  const theirs = new Map(other.ids.map((id, node) => [id, node]));
  /** @type {Record<string, string>} */ const nodes = {};
  graph.ids.forEach((id, node) => {
    const match = theirs.get(id);
    if (match === undefined) nodes[node] = mark;
    else if (tables?.[0][node].some((value, k) => value !== tables[1][match][k]))
      nodes[node] = "changed";
  });
  if (!graph.complete || !other.complete) return { nodes, edges: [] };
  const directed = graph.directed && other.directed;
  const known = new Map(edgeKeys(other, directed).map((key, row) => [key, other.edges[row]]));
  const edges = edgeKeys(graph, directed).map((key, row) => {
    const match = known.get(key);
    if (!match) return mark;
    const [, , weight, relation] = graph.edges[row];
    return mark === "added" && (match[2] !== weight || match[3] !== relation) ? "changed" : "";
  });
  return { nodes, edges };
}

/** Return the twins of each node, or the nodes of each copy, and a caption for every node.
 * @param {GraphData} graph */
function repeatsOf({ ids, names, repeats }) {
  if (!repeats) return { repeats, captions: names };
  const { kind, period } = repeats;
  /** @type {Map<number, number[]>} */ const groups = new Map();
  const nameOf = new Map(ids.map((id, node) => [id, names[node]]));
  ids.forEach((id, node) => {
    if (id < 0 || id % period === period - 1) return; // a node that was added
    const group = kind === "twins" ? id % period : Math.floor(id / period);
    groups.set(group, [...(groups.get(group) ?? []), node]);
  });
  const captions = ids.map((id, node) => nameOf.get(id % period) ?? names[node]);
  return { repeats: { kind, groups: [...groups.values()] }, captions };
}

/** @param {GraphData} graph */
function sizeOf({ ids, edges, complete, directed, edgeCount }) {
  let joined = complete ? edges.filter(([from, to]) => from !== to).length : edgeCount;
  if (complete && directed) {
    const pairs = edges.filter(([from, to]) => from !== to).map(([u, v]) => String([u, v].sort()));
    joined = new Set(pairs).size;
  }
  const sample = joined > MOST_EDGES ? " (some drawn)" : "";
  return `${count(ids.length, "node")}, ${count(joined, "edge")}${sample}`;
}

/** @param {GraphData} graph @param {number} node */
function describeNode(graph, node) {
  const row = graph.features?.[node] ?? [];
  const names = columnNames(graph);
  const words = (/** @type {number} */ k) =>
    row[k] === 1 && names[k].includes("=")
      ? names[k].replace("=", " ")
      : `${names[k]}: ${number(row[k])}`;
  const shown = range(row.length).filter((k) => row[k]);
  return shown.slice(0, 5).map(words).join(", ");
}

/** @param {Scene} scene @param {Pair} pair @param {Edit[]} edits @param {boolean} hasPython @returns {Panel[]} */
function panelsOf(scene, pair, edits, hasPython) {
  const { graphs, starts } = pair;
  const colours = byFeatures(pair, scene.colours);
  const kinds = [...new Set(graphs.flatMap(({ edges }) => edges.map((edge) => edge[3])))].sort();
  const dashed = kinds.length > 1 && kinds.length <= DASHES.length ? kinds : [];
  const areAlike =
    scene.related && String(graphs[0].repeats?.kind) === String(graphs[1].repeats?.kind);
  const panels = graphs.map((graph, side) => {
    const { ids, names, directed, complete, edges, formula } = graph;
    const { x, y } = placesOf(graph, edits, side);
    const marks = areAlike
      ? marksOf(graph, graphs[1 - side], side ? "added" : "removed")
      : marksOf(graph, starts[side], "added");
    const median = edges.map((edge) => edge[2]).sort((a, b) => a - b)[edges.length >> 1];
    const isEditable =
      ids.length <= MOST_NODES &&
      complete &&
      edges.length <= MOST_EDGES &&
      (hasPython || !graph.needsPython);
    /** @type {Panel} */
    const panel = {
      side: graphs.length > 1 ? "AB"[side] : "",
      // A molecule that is named by its SMILES gets a new name with each edit.
      title: scene.titles[side] === scene.graphs[side].name ? graph.name : scene.titles[side],
      size: sizeOf(graph),
      ids,
      names,
      describe: (node) => describeNode(graph, node),
      x,
      y,
      reach: [
        [...x, ...starts[side].x, 0.9],
        [...y, ...starts[side].y, 0.6],
      ].map((all) => largest(all.map(Math.abs))),
      radii: massesOf(graph).map((mass) => clamp(Math.sqrt(mass * ids.length), 0.5, 2)),
      colours: colours[side],
      marks: marks.nodes,
      markNames: areAlike ? { removed: "only in A", added: "only in B" } : {},
      relations: formula ? [] : dashed.map((name, k) => [name, DASHES[k]]),
      ...repeatsOf(graph),
      directed,
      complete,
      edges: edges.map(([from, to, weight, relation], row) => [
        from,
        to,
        2 ** (clamp(Math.round(Math.log2(weight / median)), -2, 3) / 2),
        weight,
        marks.edges[row] ?? "",
        formula ? "" : (DASHES[dashed.indexOf(relation)] ?? ""),
      ]),
      formula,
      fields: isEditable ? fieldsOf(graph) : null,
    };
    return panel;
  });
  if (areAlike) {
    // One frame, so that a node is in the same place in both.
    const reach = [0, 1].map((axis) => largest(panels.map((panel) => panel.reach[axis])));
    for (const panel of panels) panel.reach = reach;
  }
  return panels;
}

const MOST_IN_LEGEND = 16;

/** Return black or white, whichever reads on a colour such as #0072b2. @param {string} fill */
function inkOn(fill) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(fill.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 148 ? "black" : "white";
}

/** Return each node's type, also under noise, or else one number. @param {Features} features @returns {NodeValues[]} */
function nodeValuesOf({ names, tables }) {
  const pooled = tables.flat();
  /** @param {(row: number[]) => number} value @param {string} title @param {string[]} categories */
  const valuesBy = (value, title, categories = []) =>
    tables.map((rows) => ({ values: rows.map(value), title, categories }));
  const columns = names ?? pooled[0].map((_, k) => `feature ${k}`);
  if (!spreadOf(pooled)) return valuesBy(() => 0, "", ["same features"]);
  if (columns.length === 1) {
    const stem = names ? `${names[0]}: ` : "feature ";
    return valuesBy(
      (row) => row[0],
      columns[0],
      pooled.every(isBinary) ? [`${stem}0`, `${stem}1`] : [],
    );
  }
  const stem = columns[0].slice(0, columns[0].indexOf("=") + 1);
  if ((stem && columns.every((name) => name.startsWith(stem))) || isOneHot(pooled))
    return valuesBy((row) => (row.some(Boolean) ? argmax(row) : -1), "", columns);
  const direction = leadingDirection(pooled);
  return valuesBy((row) => dot(row, direction), "features, as one number");
}

/** Colour amounts on one scale. @param {number[][]} values @param {string} title @param {string[]} ramp @returns {Colours[]} */
function byAmount(values, title, ramp, low = smallest(values.flat()), unit = "") {
  const most = largest(values.flat());
  const high = most > low ? most : low + 1;
  const shade = (/** @type {number} */ value) =>
    ramp[Math.round(((value - low) / (high - low)) * (ramp.length - 1))];
  return values.map((own) => ({
    fills: own.map(shade),
    types: null,
    legend: [],
    scale: [title, number(low, 2) + unit, number(high, 2) + unit],
  }));
}

/** @param {Pair} pair @param {Scene["colours"]} colours @returns {Colours[]} */
function byFeatures({ graphs, features }, { inks, ramp, palette }) {
  const nodeValues = features
    ? nodeValuesOf(features)
    : graphs.flatMap((graph) => graph.nodeValues ?? []);
  const { title, categories } = nodeValues[0];
  const values = nodeValues.map((each) => each.values);
  if (!categories.length) return byAmount(values, title, ramp);
  const fill = (/** @type {number} */ type) =>
    type < 0 ? inks.edge : palette[type % palette.length];
  const name = (/** @type {number} */ type) => categories[type]?.replace("=", " ") ?? "no type";
  const used = [...new Set(values.flat())].filter((type) => type >= 0).sort((a, b) => a - b);
  return values.map((own) => ({
    fills: own.map(fill),
    types: own.map(name),
    legend: used.length > MOST_IN_LEGEND ? [] : used.map((type) => [name(type), fill(type)]),
    scale: null,
  }));
}
