// The distances between two small graphs: a cost between nodes for each layer, then one transport.
// docs/distances.md has the definitions, and a test holds this file to the library.

/** @typedef {[node: number, mass: number][]} Measure */
/** @typedef {"balanced" | "partial" | "padded"} Kind */

/** Stand for nodes: the blank, and DIDM's mass that finds no partner. */
const BLANK = -1;
const UNMATCHED = -2;

/** @param {GraphData} graph */
const massesOf = ({ masses, ids }) => masses ?? ids.map(() => 1 / ids.length);

/** Return the nodes that each node receives from, with the edges' weights. @param {GraphData} graph */
function neighboursOf({ ids, edges, directed }) {
  /** @type {Measure[]} */ const neighbours = ids.map(() => []);
  for (const [from, to, weight] of edges) {
    neighbours[to].push([from, weight]);
    if (!directed && from !== to) neighbours[from].push([to, weight]);
  }
  return neighbours;
}

/** @param {Measure} measure */
const totalMass = (measure) => measure.reduce((whole, entry) => whole + entry[1], 0);

/** @param {Measure} measure @param {number} factor @returns {Measure} */
const scaledMeasure = (measure, factor) => measure.map(([node, mass]) => [node, mass * factor]);

/** Return the measure with each node once, in order. @param {Measure} measure @returns {Measure} */
function mergedMeasure(measure) {
  /** @type {Map<number, number>} */ const masses = new Map();
  for (const [node, mass] of measure)
    if (mass > 0) masses.set(node, (masses.get(node) ?? 0) + mass);
  return [...masses].sort(([a], [b]) => a - b);
}

/** p_i(u) = A[i,u]·μ_u. @param {GraphData} graph @returns {Measure[]} */
function weightedMeasures(graph) {
  const masses = massesOf(graph);
  return neighboursOf(graph).map((received) =>
    received.map(([u, weight]) => [u, weight * masses[u]]),
  );
}

/**
 * p_i(u) ∝ A[i,u]·μ_u, under the options of mean-DIDM. The blank comes last.
 * @param {GraphData} graph @param {Distance["options"]} options @returns {Measure[]}
 */
function walkMeasures(
  graph,
  { lazy = 0, teleport = 0, degree_floor: floor = 0, isolated = "self" },
) {
  const blank = graph.ids.length;
  const moving = Math.max(0, 1 - lazy - teleport);
  /** @type {Measure} */ const everyone = teleport ? [...massesOf(graph).entries()] : [];
  const distributions = weightedMeasures(graph).map((received, node) => {
    const degree = totalMass(received);
    const divisor = Math.max(degree, floor) || 1;
    const unspent = (moving * (divisor - degree)) / divisor;
    /** @type {Measure} */
    const rest = teleport
      ? scaledMeasure(everyone, teleport + unspent)
      : [[isolated === "blank" || floor > 0 ? blank : node, unspent]];
    return mergedMeasure([...scaledMeasure(received, moving / divisor), ...rest, [node, lazy]]);
  });
  return [...distributions, [[blank, 1]]];
}

/** Return each node's measure over its neighbours. @param {GraphData} graph @param {Distance} distance @returns {Measure[]} */
function neighbourMeasures(graph, { name, counts, options }) {
  if (name === "didm") return [...weightedMeasures(graph), []];
  if (!counts) return walkMeasures(graph, options);
  return [...neighboursOf(graph), []].map((received) => received.map(([u]) => [u, 1]));
}

/** Return the measure that the last transport moves. @param {GraphData} graph @param {string} name @returns {Measure} */
function nodeMeasure(graph, name) {
  if (name === "tmd") return graph.ids.map((_, node) => [node, 1]);
  const masses = massesOf(graph);
  if (name !== "wl" || !graph.edges.length) return [...masses.entries()];
  const stationary = mergedMeasure(
    weightedMeasures(graph).map((received, node) => [node, masses[node] * totalMass(received)]),
  );
  return scaledMeasure(stationary, 1 / totalMass(stationary));
}

/** @param {Distance} distance */
const hasBlank = ({ name, options }) =>
  name === "tmd" || options.isolated === "blank" || Boolean(options.degree_floor);

/** Return why a distance does not take these graphs at this depth, or "".
 * @param {Distance} distance @param {GraphData[]} graphs @param {number} depth */
function refusalOf({ title, counts, options: { weights }, refusal }, graphs, depth) {
  if (counts && graphs.some((graph) => graph.masses))
    return (
      `${title} counts nodes, so it cannot take a graph with unequal node masses. ` +
      "Use a twin blow-up in those proportions, or another distance."
    );
  if (Array.isArray(weights) && weights.length !== depth)
    return `TMD at depth ${depth} needs as many weights, not ${weights.length}.`;
  return refusal;
}

/** One distance between two graphs. Each graph has the blank as one more node, after its own. */
class Recursion {
  /** @type {Float64Array[]} D_0 … D_depth, row by row */ tables = [];
  /** @type {Move[]} */ moves = [];
  value = NaN;

  /**
   * @param {GraphData[]} graphs @param {number[][][]} features  of both, in shared columns
   * @param {Distance} distance @param {number} depth
   */
  constructor(graphs, features, distance, depth) {
    this.graphs = graphs;
    this.distance = distance;
    this.depth = depth;
    this.width = graphs[1].ids.length + 1;
    this.measures = graphs.map((graph) => neighbourMeasures(graph, distance));
    this.nodes = graphs.map(({ ids }) => range(ids.length + Number(hasBlank(distance))));
    /** By layer, side and node: the features, and for WWL all their smoothings so far. */
    this.vectors = [features.map((rows) => [...rows, rows[0].map(() => 0)])];
    /** By layer, side and node: a number that nodes share if no cost can tell them apart. */
    this.colours = [numberKeys(this.vectors[0].map((rows) => rows.map(String)))];
  }

  /** @param {number} layer @param {number} i @param {number} j */
  cost(layer, i, j) {
    return this.tables[layer][i * this.width + j];
  }

  /**
   * Transport one measure onto another, under the costs of a layer.
   * "partial" and "padded" fill the lighter one up, with unmatched mass and with blanks.
   * @param {Measure} mine @param {Measure} theirs @param {number} layer @param {Kind} kind
   */
  transport(mine, theirs, layer, kind, needsMoves = true) {
    const excess = kind === "balanced" ? 0 : totalMass(theirs) - totalMass(mine);
    const filler = (/** @type {number} */ side) =>
      kind === "padded" ? this.graphs[side].ids.length : UNMATCHED;
    if (excess > 0) mine = [...mine, [filler(0), excess]];
    if (excess < 0) theirs = [...theirs, [filler(1), -excess]];
    const { mass_penalty: penalty = 1, normalized } = this.distance.options;
    const divisor = normalized ? totalMass(mine) : 1;
    const problem = transportProblem(mine.length, theirs.length);
    const { supply, demand, cost } = problem;
    const table = this.tables[layer];
    const columns = theirs.length;
    for (let column = 0; column < columns; column++) demand[column] = theirs[column][1] / divisor;
    for (let row = 0; row < mine.length; row++) {
      const i = mine[row][0];
      supply[row] = mine[row][1] / divisor;
      for (let column = 0; column < columns; column++) {
        const j = theirs[column][0];
        const isUnmatched = i === UNMATCHED || j === UNMATCHED;
        cost[row * columns + column] = isUnmatched ? penalty : table[i * this.width + j];
      }
    }
    const value = problem.solve();
    /** @type {Move[]} */
    const moves = (needsMoves ? problem.flows() : []).map(([row, column, mass]) => [
      this.outside(0, mine[row][0]),
      this.outside(1, theirs[column][0]),
      mass,
      cost[row * columns + column],
    ]);
    return { value, moves };
  }

  /** Return a node as others number it. @param {number} side @param {number} node */
  outside(side, node) {
    return node === this.graphs[side].ids.length ? BLANK : node;
  }

  /** @param {number} side @param {number} node */
  inside(side, node) {
    return node === BLANK ? this.graphs[side].ids.length : node;
  }

  /** TMD's weight of layer t. @param {number} t */
  weight(t) {
    const { weights = "pascal", epsilon = 1 } = this.distance.options;
    if (typeof weights === "string") return (epsilon * t) / (this.depth - t + 1);
    return typeof weights === "number" ? weights : weights[t - 1];
  }

  /**
   * Return the terms that add up to D_t[i,j].
   * @param {number} t @param {number} i @param {number} j @param {Measure[][]} measures
   * @returns {Part[]}
   */
  parts(t, i, j, measures = this.measures, needsMoves = true) {
    const { name } = this.distance;
    /** @param {number} layer @returns {Part} */
    const own = (layer) => ({ kind: "own", layer, value: this.cost(layer, i, j) });
    /** @param {Kind} kind @returns {Part} */
    const neighbours = (kind, weight = 1) => {
      const { value, moves } = this.transport(
        measures[0][i],
        measures[1][j],
        t - 1,
        kind,
        needsMoves,
      );
      return { kind: "neighbours", weight, value: weight * value, moves, relation: null };
    };
    if (name === "wl-histogram") {
      const value = Number(this.colours[t][0][i] !== this.colours[t][1][j]);
      return t ? [own(t - 1), { kind: "colours", value }] : [{ kind: "colours", value }];
    }
    if (name === "wwl" || t === 0)
      return [{ kind: "features", value: euclidean(this.vectors[t][0][i], this.vectors[t][1][j]) }];
    if (name === "mean-didm") return [own(t - 1), neighbours("balanced")];
    if (name === "didm") return [own(t - 1), neighbours("partial")];
    if (name === "tmd") return [own(0), neighbours("padded", this.weight(t))];
    return [neighbours("balanced")];
  }

  /** Add layer t's colours. Return the measures with like neighbours merged. @param {number} t */
  refine(t) {
    const before = this.colours[t - 1];
    const byColour = this.measures.map((measures, side) =>
      measures.map((measure) => mergedMeasure(measure.map(([u, mass]) => [before[side][u], mass]))),
    );
    const keys = byColour.map((all, side) =>
      all.map((own, node) => `${before[side][node]}:${own}`),
    );
    this.colours.push(numberKeys(keys));
    return byColour.map((measures, side) =>
      measures.map((measure) =>
        measure.map(
          ([colour, mass]) => /** @type {Measure[0]} */ ([before[side].indexOf(colour), mass]),
        ),
      ),
    );
  }

  /** Add WWL's X_t = ½(X_{t-1} + P·X_{t-1}) to each node's vector. @param {number} t */
  smooth(t) {
    const next = this.vectors[t - 1].map((rows, side) => {
      const last = rows.map((row) => row.slice(-this.vectors[0][side][0].length));
      return rows.map((row, node) => {
        const received = (/** @type {number} */ k) =>
          sum(this.measures[side][node].map(([u, mass]) => mass * last[u][k]));
        return [...row, ...last[node].map((value, k) => (value + received(k)) / 2)];
      });
    });
    this.vectors.push(next);
  }

  /** Fill the tables and find the distance. It yields after each cell, so that it can be paused. */
  *solve() {
    const { name } = this.distance;
    for (let t = 0; t <= this.depth; t++) {
      const measures = t ? this.refine(t) : this.measures;
      if (t && name === "wwl") this.smooth(t);
      const [mine, theirs] = this.colours[t].map((all) => all.map((one) => all.indexOf(one)));
      const table = new Float64Array(mine.length * this.width);
      this.tables.push(table);
      for (const i of this.nodes[0]) {
        for (const j of this.nodes[1]) {
          const isFirst = mine[i] === i && theirs[j] === j;
          table[i * this.width + j] = isFirst
            ? sum(this.parts(t, i, j, measures, false).map((part) => part.value))
            : this.cost(t, mine[i], theirs[j]);
          if (isFirst) yield;
        }
      }
    }
    const [mine, theirs] = this.graphs.map((graph) => nodeMeasure(graph, name));
    const last = this.transport(mine, theirs, this.depth, name === "tmd" ? "padded" : "balanced");
    this.value = last.value;
    this.moves = last.moves;
  }
}

/** Give equal keys equal numbers, across both graphs. @param {string[][]} keys */
function numberKeys(keys) {
  /** @type {Map<string, number>} */ const numbers = new Map();
  return keys.map((side) =>
    side.map((key) => {
      const found = numbers.get(key) ?? numbers.size;
      numbers.set(key, found);
      return found;
    }),
  );
}
