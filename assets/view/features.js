// The node features of the graphs shown together: in shared columns, scaled, and put in order.

/** A distance below this times the scale of the features is rounding noise. */
const NOISE = 1e-9;

/** @param {number[][]} rows @param {number} k */
const columnOf = (rows, k) => rows.map((row) => row[k]);

/** @param {number[]} values */
const isBinary = (values) => values.every((value) => value === 0 || value === 1);

/** @param {number[][]} rows */
const isOneHot = (rows) => rows.every((row) => isBinary(row) && sum(row) === 1);

/** Return the widest range of any column. @param {number[][]} rows */
const spreadOf = (rows) =>
  largest(rows[0].map((_, k) => largest(columnOf(rows, k)) - smallest(columnOf(rows, k))));

/** Return the features, with named columns matched by name. Null if the browser lacks them.
 * @param {GraphData[]} graphs @param {string} scaling @returns {Features | null} */
function sharedFeatures(graphs, scaling) {
  if (graphs.some((graph) => !graph.features)) return null;
  const isNamed = graphs.every((graph) => graph.columns);
  const names = isNamed ? [...new Set(graphs.flatMap((graph) => graph.columns ?? []))] : null;
  const tables = graphs.map(({ features, columns }) => {
    const places = names?.map((name) => columns?.indexOf(name) ?? -1);
    return (features ?? []).map((row) => places?.map((place) => row[place] ?? 0) ?? row);
  });
  return { names, tables: scaling === "none" ? tables : scaledFeatures(tables, names, scaling) };
}

/** Scale the numbers to mean 0 and variance 1, or to [0, 1]. One-hot and constant columns stay.
 * @param {number[][][]} tables @param {string[] | null} names @param {string} scaling */
function scaledFeatures(tables, names, scaling) {
  const pooled = tables.flat();
  const scales = pooled[0].map((_, k) => {
    const values = columnOf(pooled, k);
    const spread = largest(values) - smallest(values);
    if (!spread || (names?.[k].includes("=") && isBinary(values))) return { shift: 0, unit: 1 };
    if (scaling === "range") return { shift: smallest(values), unit: spread };
    const mean = sum(values) / values.length;
    const variance = sum(values.map((value) => (value - mean) ** 2)) / values.length;
    return { shift: mean, unit: Math.sqrt(variance) || 1 };
  });
  return tables.map((rows) =>
    rows.map((row) => row.map((value, k) => (value - scales[k].shift) / scales[k].unit)),
  );
}

/** Return the largest distance that counts as 0. @param {Features} features */
function noiseOf({ tables }) {
  const pooled = tables.flat();
  const spread = spreadOf(pooled) || Math.min(largest(pooled[0].map(Math.abs)), 1) || 1;
  return NOISE * Math.min(spread, clamp(1e-4 * spread, 1, 1e3));
}

/** Return the first principal axis of the rows, by power iteration. @param {number[][]} rows */
function leadingDirection(rows) {
  const means = rows[0].map((_, k) => sum(columnOf(rows, k)) / rows.length);
  const unit = spreadOf(rows) || 1;
  const centred = rows.map((row) => row.map((value, k) => (value - means[k]) / unit));
  let direction = means.map((_, k) => (1 + k / Math.max(1, means.length - 1)) ** 2);
  for (let round = 0; round < 30; round++) {
    const next = means.map(() => 0);
    for (const row of centred) {
      const along = dot(row, direction);
      row.forEach((value, k) => (next[k] += along * value));
    }
    const length = Math.sqrt(dot(next, next)) || 1;
    const isSettled = Math.abs(1 - dot(next, direction) / length) < 1e-13;
    direction = next.map((value) => value / length);
    if (isSettled) break;
  }
  const sign = Math.sign(direction[argmax(direction.map(Math.abs))]);
  return direction.map((value) => sign * value);
}

/** Sort each graph's nodes by type, then by their own and their neighbours' features, then degree.
 * @param {GraphData[]} graphs @param {Features} features */
function nodeOrders(graphs, { tables }) {
  const neighbours = graphs.map(neighboursOf);
  const views = tables.map((rows, side) =>
    rows.map((row, node) => {
      const received = neighbours[side][node];
      const total = sum(received.map(([, weight]) => weight)) || 1;
      const mean = row.map(
        (_, k) => sum(received.map(([u, weight]) => weight * rows[u][k])) / total,
      );
      return [...row.map((value) => 2 * value), ...mean];
    }),
  );
  const direction = leadingDirection(views.flat());
  const hasTypes = tables.flat().every(isBinary);
  return tables.map((rows, side) => {
    const types = rows.map((row) => (hasTypes ? argmax(row) : 0));
    const along = views[side].map((view) => dot(view, direction));
    const degrees = neighbours[side].map((received) => received.length);
    return range(rows.length).sort(
      (a, b) => types[a] - types[b] || along[a] - along[b] || degrees[a] - degrees[b],
    );
  });
}
