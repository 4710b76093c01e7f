// All the distances of a pair, solved in the browser, in the form in which Python sends them too.

import { range, sum } from "./arrays.js";
import { BLANK, Recursion, refusalOf } from "./distances.js";
import { nodeOrders, noiseOf } from "./features.js";
import { caveats, zeroReason } from "./notes.js";

/** @import { Breakdown, Costs, Distance, Features, GraphData, Solution } from "./types.js" */

/** A heatmap has at most this many rows and columns. */
const MOST_BINS = 100;

/** For each of `count` places, return which of at most `most` equal runs it is in. @param {number} count */
export const binsOf = (count, most = MOST_BINS) =>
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
export function* solve(graphs, features, distances, depth) {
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
