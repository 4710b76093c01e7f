// All the distances of a pair with the notes on them, in the form in which Python sends them too.

/** A heatmap has at most this many rows and columns. */
const MOST_BINS = 100;

/** For each of `count` places, return which of at most `most` equal runs it is in. @param {number} count */
const binsOf = (count, most = MOST_BINS) =>
  range(count).map((place) => Math.floor((place * Math.min(count, most)) / count));

/** Return the layers in drawing order, averaged over runs where they are large, and the plan.
 * @param {Recursion} recursion @param {number[][]} orders @returns {Costs} */
function costsOf(recursion, orders) {
  const nodes = orders.map((order, side) =>
    recursion.nodes[side].length > order.length ? [...order, BLANK] : order,
  );
  const [rows, columns] = nodes.map((all, side) => all.map((node) => recursion.inside(side, node)));
  const [down, across] = nodes.map((all) => binsOf(all.length));
  const width = Math.min(columns.length, MOST_BINS);
  const layers = recursion.tables.map((_, layer) => {
    const sums = new Float64Array(Math.min(rows.length, MOST_BINS) * width);
    const counts = new Float64Array(sums.length);
    rows.forEach((i, row) =>
      columns.forEach((j, column) => {
        const bin = down[row] * width + across[column];
        sums[bin] += recursion.cost(layer, i, j);
        counts[bin]++;
      }),
    );
    return sums.map((total, bin) => total / counts[bin]);
  });
  return { nodes, layers, moves: recursion.moves };
}

/** @param {Recursion} recursion @param {number[]} cell @returns {Breakdown} */
function breakdownOf(recursion, [layer, i, j]) {
  const parts = recursion.parts(layer, recursion.inside(0, i), recursion.inside(1, j));
  return { value: sum(parts.map((part) => part.value)), parts };
}

/**
 * Solve every distance. It yields often, so that its caller can pause or abandon it.
 * @param {GraphData[]} graphs @param {Features} features @param {Distance[]} distances
 * @param {number} depth @returns {Generator<undefined, Solution>}
 */
function* solveAll(graphs, features, distances, depth) {
  const orders = nodeOrders(graphs, features);
  const noise = noiseOf(features);
  /** @type {Solution} */ const solution = {};
  for (const distance of distances) {
    const refusal = refusalOf(distance, graphs, depth);
    if (refusal) {
      solution[distance.name] = { refusal };
      continue;
    }
    const recursion = new Recursion(graphs, features.tables, distance, depth);
    yield* recursion.solve();
    const { value } = recursion;
    solution[distance.name] = {
      value,
      zero: value <= noise ? zeroReason(graphs, features, distance, depth) : "",
      caveats: caveats(graphs, features, distance),
      costs: costsOf(recursion, orders),
      takeApart: (cell) => breakdownOf(recursion, cell),
    };
  }
  return solution;
}

/** @param {GraphData} graph */
const weightsOf = (graph) =>
  neighboursOf(graph).map((received) => received.sort(([a], [b]) => a - b));

/** Return why two graphs are at distance 0, given that they are.
 * @param {GraphData[]} graphs @param {Features} features @param {Distance} distance @param {number} depth */
function zeroReason(graphs, { tables }, distance, depth) {
  const [mine, theirs] = graphs.map((graph, side) =>
    JSON.stringify([tables[side], massesOf(graph), weightsOf(graph)]),
  );
  if (mine === theirs) {
    const same = "The two graphs have the same nodes, features and edges.";
    const isPlain = graphs.every((graph) => !graph.hasEdgeLabels);
    return isPlain ? same : `${same} At most the edges' labels differ.`;
  }
  if (depth === 0)
    return "At depth 0 only the features count, and those agree. Raise the depth to see edges.";
  const { name, counts, options } = distance;
  const hasBlank = options.isolated === "blank" || options.degree_floor;
  if (counts || name === "didm" || hasBlank || spreadOf(tables.flat())) return distance.zero;
  const degrees = new Set(graphs.flatMap(neighboursOf).map((received) => received.length));
  const helps = degrees.size > 1 && !graphs[0].columns?.includes("degree");
  return (
    "Every node has the same features, and an average of equal values is that value whatever " +
    `the edges are.${helps ? " Use the degree as a feature to bring structure in." : ""}`
  );
}

/** Return what a distance cannot see in these graphs.
 * @param {GraphData[]} graphs @param {Features} features @param {Distance} distance */
function caveats(graphs, { tables }, { name, title, counts, options }) {
  const notes = [];
  if (counts && graphs.some(({ edges }) => edges.some(([, , weight]) => weight !== 1)))
    notes.push(`${title} ignores edge weights: each edge counts once.`);
  if (name === "tmd" && tables.flat().some((row) => !row.some(Boolean)))
    notes.push("Some nodes have all-zero features, which TMD cannot tell from padding.");
  if (options.normalized)
    notes.push("Normalised TMD bounds no network and breaks the triangle inequality.");
  const hasIsolatedNode = (/** @type {GraphData} */ graph) =>
    graph.edges.length && neighboursOf(graph).some((received) => !received.length);
  if (name === "wl" && graphs.some(hasIsolatedNode))
    notes.push("WL gives no mass to a node without neighbours, so it cannot see one.");
  if (name === "mean-didm" && graphs.some((graph) => graph.hasEdgeLabels))
    notes.push("mean-DIDM ignores the edges' labels and features while its edge cost is 0.");
  return notes;
}
