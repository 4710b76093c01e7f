// A solved distance as the heatmaps and the matching show it.

/** The matching of a graph with more nodes than this is shown between groups of nodes. */
const MOST_SINGLE = 40;
const GROUPS = 8;
/** The part of the height that the bars fill. */
const FILLED = 0.76;

/** @param {Move} move */
const costOfMove = ([, , mass, cost]) => mass * cost;

/** @param {Move[]} moves */
const massOf = (moves) => sum(moves.map(([, , mass]) => mass));

/** @param {{nodes: number[], groups: number[]}} axis */
const groupByNode = ({ nodes, groups }) => new Map(nodes.map((node, k) => [node, groups[k]]));

/** Cut the nodes into equal runs, none of which spans two of a few types.
 * @param {Panel} panel @param {number[]} nodes @param {string[]} names */
function groupsOf({ colours }, nodes, names) {
  const hasFewTypes = colours.legend.length > 1 && colours.legend.length <= GROUPS;
  const typeOf = (/** @type {number} */ node) => (hasFewTypes && colours.types?.[node]) || "node";
  const runs = binsOf(nodes.length, nodes.length > MOST_SINGLE ? GROUPS : MOST_SINGLE);
  const keys = nodes.map((node, place) => (node === BLANK ? "" : `${runs[place]} ${typeOf(node)}`));
  const distinct = [...new Set(keys)];
  const firsts = distinct.map((key) => keys.indexOf(key));
  const sizes = distinct.map((key) => keys.filter((other) => other === key).length);
  return {
    groups: keys.map((key) => distinct.indexOf(key)),
    groupNames: firsts.map((first, k) =>
      sizes[k] > 1 ? `${sizes[k]} × ${typeOf(nodes[first])}` : names[first],
    ),
    groupFills: firsts.map((first) => colours.fills[nodes[first]] ?? "grey"),
  };
}

/** @param {Panel} panel @param {number} side @param {Costs} costs @param {number} value  or 0 for noise @returns {Axis} */
function axisOf(panel, side, costs, value) {
  const nodes = costs.nodes[side];
  const names = nodes.map((node) => panel.names[node] ?? "blank");
  const bins = binsOf(nodes.length);
  const grouping = groupsOf(panel, nodes, names);
  const groupOf = groupByNode({ nodes, ...grouping });
  const whole = massOf(costs.moves);
  const heights = grouping.groupNames.map(() => 0);
  const contributions = panel.ids.map(() => 0);
  for (const move of costs.moves) {
    heights[groupOf.get(move[side]) ?? 0] += (FILLED * move[2]) / whole;
    if (value && move[side] !== BLANK) contributions[move[side]] += costOfMove(move) / value;
  }
  const gap = (1 - FILLED) / heights.length;
  return {
    nodes,
    bins,
    binNames: names.filter((_, place) => bins[place] !== bins[place - 1]),
    ...grouping,
    bars: heights.map((height, k) => [sum(heights.slice(0, k)) + (k + 0.5) * gap, height]),
    contributions,
  };
}

/** Return the matching between groups, stacked so that no two bands cross at a bar.
 * @param {Axis[]} axes @param {Move[]} moves @param {boolean} isZero @returns {Band[]} */
function bandsOf(axes, moves, isZero) {
  const [left, right] = axes.map(groupByNode);
  /** @type {Map<string, Move[]>} */ const grouped = new Map();
  const groupsOfMove = (/** @type {Move} */ [i, j]) => [left.get(i) ?? 0, right.get(j) ?? 0];
  for (const move of moves) {
    const key = String(groupsOfMove(move));
    grouped.set(key, [...(grouped.get(key) ?? []), move]);
  }
  const whole = massOf(moves);
  const [starts, ends] = axes.map(({ bars }) => bars.map(([top]) => top));
  const flows = [...grouped.values()].map((own) => ({ moves: own, groups: groupsOfMove(own[0]) }));
  flows.sort((a, b) => a.groups[0] - b.groups[0] || a.groups[1] - b.groups[1]);
  return flows.map((flow) => {
    const [i, j] = flow.groups;
    const mass = massOf(flow.moves);
    const cost = isZero ? 0 : sum(flow.moves.map(costOfMove)) / mass;
    const thickness = (FILLED * mass) / whole;
    const band = { ...flow, mass, cost, start: starts[i], end: ends[j], thickness };
    starts[i] += thickness;
    ends[j] += thickness;
    return band;
  });
}

/** @param {Float64Array[]} tables @param {number} layer @param {boolean} increment @returns {Layer} */
function layerOf(tables, layer, increment) {
  const before = increment ? tables[layer - 1] : undefined;
  const noise = 1e-12 * largest(tables[layer]);
  const values = tables[layer]
    .map((value, cell) => value - (before?.[cell] ?? 0))
    .map((value) => (Math.abs(value) < noise ? 0 : value));
  return {
    title: before ? `Added by layer ${layer}` : capitalised(afterLayers(layer)),
    low: Math.min(0, smallest(values)),
    high: Math.max(0, largest(values)),
    values,
  };
}

/** @param {Panel[]} panels @param {Move} move @param {number} value */
function sentenceOn([a, b], move, value) {
  if (!value) return "Every node finds a match that looks the same to this distance.";
  const [i, j] = move;
  const part = percent(costOfMove(move) / value);
  if (i === BLANK || j === BLANK) {
    const node = i === BLANK ? `${nodeName(b, j)} of B` : `${nodeName(a, i)} of A`;
    return `${capitalised(node)} has no match in the other graph. It makes up ${part} of the distance.`;
  }
  const pair = `${capitalised(nodeName(a, i))} of A and its match, ${nodeName(b, j)} of B,`;
  return `${pair} differ most. They make up ${part} of the distance. Nodes are matched by their neighbourhoods, not by their numbers.`;
}

/**
 * @param {Panel[]} panels @param {Distance} distance @param {Solved} solved @param {boolean} increment
 * @returns {Reasons | null}
 */
function reasonsOf(panels, distance, solved, increment) {
  const { costs } = solved;
  if (!costs) return null;
  const value = solved.zero ? 0 : (solved.value ?? 0);
  const moves = [...costs.moves].sort((a, b) => costOfMove(b) - costOfMove(a));
  const axes = panels.map((panel, side) => axisOf(panel, side, costs, value));
  const tables = /** @type {Float64Array[]} */ (costs.layers);
  return {
    distance,
    solved,
    depth: tables.length - 1,
    axes,
    layers: tables.map((_, layer) => layerOf(tables, layer, increment)),
    moves,
    bands: bandsOf(axes, moves, !value),
    sentence: sentenceOn(panels, moves[0], value),
  };
}
