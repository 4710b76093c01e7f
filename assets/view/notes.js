// What has to be read with the numbers: why one is 0, and what a distance cannot see.
// Python writes the same notes for the pairs that it solves.

import { massesOf, neighboursOf } from "./distances.js";
import { spreadOf } from "./features.js";

/** @import { Distance, Features, GraphData } from "./types.js" */

/** @param {GraphData} graph */
const weightsOf = (graph) => neighboursOf(graph).map((heard) => heard.sort(([a], [b]) => a - b));

/** Return why two graphs are at distance 0, given that they are.
 * @param {GraphData[]} graphs @param {Features} features @param {Distance} distance @param {number} depth */
export function zeroReason(graphs, { tables }, distance, depth) {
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
  const degrees = new Set(graphs.flatMap(neighboursOf).map((heard) => heard.length));
  const helps = degrees.size > 1 && !graphs[0].columns?.includes("degree");
  return (
    "Every node has the same features, and an average of equal values is that value whatever " +
    `the edges are.${helps ? " Use the degree as a feature to bring structure in." : ""}`
  );
}

/** Return what a distance cannot see in these graphs.
 * @param {GraphData[]} graphs @param {Features} features @param {Distance} distance */
export function caveats(graphs, { tables }, { name, title, counts, options }) {
  const notes = [];
  if (counts && graphs.some(({ edges }) => edges.some(([, , weight]) => weight !== 1)))
    notes.push(`${title} ignores edge weights: each edge counts once.`);
  if (name === "tmd" && tables.flat().some((row) => !row.some(Boolean)))
    notes.push("Some nodes have all-zero features, which TMD cannot tell from padding.");
  if (options.normalized)
    notes.push("Normalised TMD bounds no network and breaks the triangle inequality.");
  const hasLonelyNode = (/** @type {GraphData} */ graph) =>
    graph.edges.length && neighboursOf(graph).some((heard) => !heard.length);
  if (name === "wl" && graphs.some(hasLonelyNode))
    notes.push("WL gives no mass to a node without neighbours, so it cannot see one.");
  if (name === "mean-didm" && graphs.some((graph) => graph.hasEdgeLabels))
    notes.push("mean-DIDM ignores the edges' labels and features while its edge cost is 0.");
  return notes;
}
