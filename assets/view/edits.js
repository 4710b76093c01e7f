// Edits by hand. mdidm/_view/_drawing.py makes the same ones in Python, and a test compares the two.

const MOST_FIELDS = 40;

/** @param {GraphData} graph */
const columnNames = ({ columns, features }) =>
  columns ?? (features?.[0] ?? []).map((_, k) => `feature ${k}`);

/** Return the features that can be set: one-hot columns as one field, and each number.
 * @param {GraphData} graph @returns {Field[]} */
function fieldsOf(graph) {
  const { features, columns, fixed } = graph;
  if (!features) return [];
  if (!columns && isOneHot(features)) {
    const values = features.map((row) => String(row.indexOf(1)));
    return [{ name: "", labels: range(features[0].length).map(String), values }];
  }
  /** @type {Map<string, Field>} */ const fields = new Map();
  columnNames(graph).forEach((column, k) => {
    const values = columnOf(features, k);
    const sign = column.indexOf("=");
    if (sign < 1 || !isBinary(values)) {
      fields.set(column, { name: column, labels: null, values });
      return;
    }
    const name = column.slice(0, sign);
    const label = column.slice(sign + 1);
    const field = fields.get(`${name}=`) ?? { name, labels: [], values: values.map(() => "") };
    fields.set(`${name}=`, field);
    field.labels?.push(label);
    values.forEach((value, node) => value && (field.values[node] ||= label));
  });
  return [...fields.values()].filter(({ name }) => !fixed.includes(name)).slice(0, MOST_FIELDS);
}

/** Return the row of the edge between two nodes, or -1. @param {GraphData} graph @param {number[]} nodes */
function edgeRow({ edges, directed }, [u, v]) {
  return edges.findIndex(
    ([from, to]) => (from === u && to === v) || (!directed && from === v && to === u),
  );
}

/** @param {GraphData} graph */
function degreesOf({ ids, edges, directed }) {
  const degrees = ids.map(() => 0);
  for (const [from, to] of edges) {
    degrees[to]++;
    if (!directed && from !== to) degrees[from]++;
  }
  return degrees;
}

/** @param {number[]} masses */
function normalised(masses) {
  const total = sum(masses);
  return masses.every((mass) => mass === masses[0]) ? null : masses.map((mass) => mass / total);
}

/** Return the place of a named column, which is added if it is new. @param {GraphData} graph @param {string} name */
function ensureColumn({ columns, features }, name) {
  if (columns && !columns.includes(name)) {
    columns.push(name);
    for (const row of features ?? []) row.push(0);
  }
  return columns?.indexOf(name) ?? -1;
}

/** @param {GraphData} graph @param {number} node @param {string} name @param {string} label */
function setLabel(graph, node, name, label) {
  const row = graph.features?.[node] ?? [];
  const isOwn = (/** @type {number} */ k) => graph.columns?.[k].startsWith(`${name}=`) ?? true;
  if (!row.some((_, k) => isOwn(k))) return;
  const hot = graph.columns ? ensureColumn(graph, `${name}=${label}`) : Number(label);
  if (hot in row) row.forEach((_, k) => isOwn(k) && (row[k] = Number(k === hot)));
}

/** @param {GraphData} graph @param {number[]} nodes @param {number} weight */
function setEdge(graph, nodes, weight) {
  const { edges } = graph;
  const row = edgeRow(graph, nodes);
  if (row >= 0 && weight) edges[row] = [edges[row][0], edges[row][1], weight, edges[row][3]];
  else if (row >= 0) edges.splice(row, 1);
  else if (weight) {
    const [from, to] = graph.directed ? nodes : [...nodes].sort((a, b) => a - b);
    const after = edges.findIndex(([u, v]) => u > from || (u === from && v > to));
    // A new edge is of the same relation as the first one.
    edges.splice(after < 0 ? edges.length : after, 0, [from, to, weight, edges[0]?.[3] ?? ""]);
  }
}

/** @param {GraphData} graph @param {number} node */
function dropNode(graph, node) {
  if (graph.ids.length === 1) return;
  for (const list of [graph.ids, graph.names, graph.x, graph.y, graph.features, graph.masses])
    list?.splice(node, 1);
  graph.masses &&= normalised(graph.masses);
  const renumbered = (/** @type {number} */ other) => other - Number(other > node);
  graph.edges = graph.edges
    .filter(([from, to]) => from !== node && to !== node)
    .map(([from, to, weight, relation]) => [renumbered(from), renumbered(to), weight, relation]);
}

/** Add a node like the first of `nodes` and joined to it, or else like the graph's first.
 * @param {GraphData} graph @param {number[]} nodes @param {number} id */
function addNode(graph, nodes, id) {
  const count = graph.ids.length;
  const like = nodes[0] ?? 0;
  let name = count;
  while (graph.names.includes(String(name))) name++;
  graph.ids.push(id);
  graph.names.push(String(name));
  graph.x.push(graph.x[like]);
  graph.y.push(graph.y[like]);
  graph.features?.push([...graph.features[like]]);
  graph.masses &&= normalised([...graph.masses, 1 / count]);
  if (nodes.length) setEdge(graph, [like, count], 1);
}

/** Bring a degree feature up to date. What noise or a hand has added to it stays.
 * @param {GraphData} graph @param {Map<number, number>} before  the degrees, by id */
function followDegrees(graph, before) {
  const number = graph.columns?.indexOf("degree") ?? -1;
  degreesOf(graph).forEach((degree, node) => {
    const row = graph.features?.[node] ?? [];
    const old = before.get(graph.ids[node]);
    if (old === degree) return;
    if (number >= 0) row[number] = old === undefined ? degree : row[number] + (degree - old);
    else if (old === undefined) setLabel(graph, node, "degree", String(degree));
    else {
      const from = ensureColumn(graph, `degree=${old}`);
      const to = ensureColumn(graph, `degree=${degree}`);
      const held = row[to];
      row[to] = row[from];
      row[from] = held;
    }
  });
}

/** Make an edit in place, unless one of its nodes is missing. @param {GraphData} graph @param {Edit} edit */
function applyEdit(graph, edit) {
  const nodes = edit.nodes.map((id) => graph.ids.indexOf(id));
  if (nodes.includes(-1)) return;
  const degrees = graph.followsDegree ? degreesOf(graph) : [];
  const before = new Map(degrees.map((degree, node) => [graph.ids[node], degree]));
  if (edit.do === "edge") setEdge(graph, nodes, edit.weight);
  else if (edit.do === "drop") dropNode(graph, nodes[0]);
  else if (edit.do === "add") addNode(graph, nodes, edit.id);
  else if (edit.do === "label") setLabel(graph, nodes[0], edit.name, edit.label);
  else if (edit.do === "number") {
    const column = columnNames(graph).indexOf(edit.name);
    if (graph.features && column >= 0) graph.features[nodes[0]][column] = edit.value;
  }
  if (graph.followsDegree) followDegrees(graph, before);
}

/** Return the graph after these edits. @param {GraphData} start @param {Edit[]} edits */
function edited(start, edits) {
  if (!edits.length) return start;
  const graph = structuredClone(start);
  for (const edit of edits) applyEdit(graph, edit);
  return graph;
}

/** Return the edits that change a graph, and not just its drawing. @param {Edit[]} edits */
const withoutMoves = (edits) => edits.filter((edit) => edit.do !== "move");
