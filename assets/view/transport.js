// Exact optimal transport between two small measures, by successive shortest paths.

/** @typedef {[row: number, column: number, mass: number]} Flow */

/** Less than this fraction of the whole mass is rounding noise. */
const TOLERANCE = 1e-14;

/** A problem's state. Its arrays serve one problem after another, since making them costs most. */
class TransportProblem {
  rows = 0;
  columns = 0;
  tolerance = 0;

  /** @param {number} size  the most rows, and the most columns */
  constructor(size) {
    this.supply = new Float64Array(size);
    this.demand = new Float64Array(size);
    this.cost = new Float64Array(size * size);
    this.flow = new Float64Array(size * size);
    this.rowPotential = new Float64Array(size);
    this.columnPotential = new Float64Array(size);
    // The shortest paths from one row: each node's distance, and the node before it.
    this.rowDistance = new Float64Array(size);
    this.columnDistance = new Float64Array(size);
    this.columnBefore = new Int32Array(size);
    this.rowBefore = new Int32Array(size);
    this.isSettled = new Uint8Array(size);
  }

  /** Begin a problem. The caller then fills in the masses and the costs.
   * @param {number} rows @param {number} columns */
  reset(rows, columns) {
    this.rows = rows;
    this.columns = columns;
    for (let cell = 0; cell < rows * columns; cell++) this.flow[cell] = 0;
    for (let row = 0; row < rows; row++) this.rowPotential[row] = 0;
    for (let column = 0; column < columns; column++) this.columnPotential[column] = 0;
  }

  /** Shorten the paths to the columns by going through a row. @param {number} row */
  relax(row) {
    const { cost, columnPotential, columnDistance, isSettled } = this;
    const width = this.columns;
    const start = this.rowDistance[row] - this.rowPotential[row];
    for (let column = 0; column < width; column++) {
      const distance = start + cost[row * width + column] - columnPotential[column];
      if (isSettled[column] || distance >= columnDistance[column]) continue;
      columnDistance[column] = distance;
      this.rowBefore[column] = row;
    }
  }

  /** Return the nearest unsettled column, or -1. Of equals, one that still takes mass wins. */
  nearest() {
    const { columnDistance, isSettled, demand, tolerance } = this;
    let best = -1;
    for (let column = 0; column < this.columns; column++) {
      if (isSettled[column]) continue;
      const gain = best < 0 ? 1 : columnDistance[best] - columnDistance[column];
      if (gain > 0 || (gain === 0 && demand[best] <= tolerance && demand[column] > tolerance))
        best = column;
    }
    return best;
  }

  /** Return the nearest column that still takes mass, by Dijkstra's method. @param {number} start */
  search(start) {
    const { rowDistance, columnDistance, flow, demand } = this;
    for (let row = 0; row < this.rows; row++) rowDistance[row] = Infinity;
    for (let column = 0; column < this.columns; column++) {
      columnDistance[column] = Infinity;
      this.isSettled[column] = 0;
    }
    rowDistance[start] = 0;
    this.relax(start);
    for (;;) {
      const column = this.nearest();
      if (column < 0 || demand[column] > this.tolerance) return column;
      this.isSettled[column] = 1;
      for (let row = 0; row <= start; row++) {
        if (rowDistance[row] < Infinity || !flow[row * this.columns + column]) continue;
        rowDistance[row] = columnDistance[column];
        this.columnBefore[row] = column;
        this.relax(row);
      }
    }
  }

  /** Keep all reduced costs at 0 or more, and those on the path at 0. @param {number} length */
  updatePotentials(length) {
    const { rowDistance, columnDistance } = this;
    for (let row = 0; row < this.rows; row++)
      if (rowDistance[row] < length) this.rowPotential[row] += length - rowDistance[row];
    for (let column = 0; column < this.columns; column++)
      if (this.isSettled[column]) this.columnPotential[column] -= length - columnDistance[column];
  }

  /** Send as much as the path allows. @param {number} start @param {number} end */
  augment(start, end) {
    const { flow, rowBefore, columnBefore } = this;
    const width = this.columns;
    let mass = Math.min(this.supply[start], this.demand[end]);
    for (let row = rowBefore[end]; row !== start; row = rowBefore[columnBefore[row]])
      mass = Math.min(mass, flow[row * width + columnBefore[row]]);
    let row = rowBefore[end];
    flow[row * width + end] += mass;
    while (row !== start) {
      const column = columnBefore[row];
      flow[row * width + column] -= mass;
      row = rowBefore[column];
      flow[row * width + column] += mass;
    }
    this.supply[start] -= mass;
    this.demand[end] -= mass;
  }

  /** Move the supply onto the demand, which has the same sum. Return the least cost. */
  solve() {
    let total = 0;
    for (let row = 0; row < this.rows; row++) total += this.supply[row];
    this.tolerance = TOLERANCE * total;
    for (let row = 0; row < this.rows; row++) {
      while (this.supply[row] > this.tolerance) {
        const column = this.search(row);
        if (column < 0) break; // the two sums differ by rounding
        this.updatePotentials(this.columnDistance[column]);
        this.augment(row, column);
      }
    }
    let value = 0;
    for (let cell = 0; cell < this.rows * this.columns; cell++)
      if (this.flow[cell] > this.tolerance) value += this.flow[cell] * this.cost[cell];
    if (!Number.isFinite(value)) throw new RangeError("The costs are too large to add up.");
    return value;
  }

  /** Return the plan that `solve` has found. */
  flows() {
    /** @type {Flow[]} */ const flows = [];
    for (let cell = 0; cell < this.rows * this.columns; cell++) {
      const mass = this.flow[cell];
      if (mass > this.tolerance)
        flows.push([Math.floor(cell / this.columns), cell % this.columns, mass]);
    }
    return flows;
  }
}

let sharedProblem = new TransportProblem(32);

/**
 * Return an empty problem, which lasts until the next call. Fill in its `supply`, its `demand`,
 * and its `cost` row by row; then solve it.
 * @param {number} rows @param {number} columns
 */
function transportProblem(rows, columns) {
  const size = Math.max(rows, columns);
  if (size > sharedProblem.supply.length) sharedProblem = new TransportProblem(size);
  sharedProblem.reset(rows, columns);
  return sharedProblem;
}
