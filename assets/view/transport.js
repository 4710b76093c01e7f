// Exact optimal transport between two small measures, by successive shortest paths.

/** @typedef {[row: number, column: number, mass: number]} Flow */

/** Less than this fraction of the whole mass is rounding noise. */
const DUST = 1e-14;

class Network {
  /** @param {number[]} supply @param {number[]} demand @param {number[]} cost */
  constructor(supply, demand, cost) {
    this.supply = supply.slice();
    this.demand = demand.slice();
    this.cost = cost;
    this.flow = new Array(cost.length).fill(0);
    this.rowPotential = supply.map(() => 0);
    this.columnPotential = demand.map(() => 0);
    this.dust = DUST * supply.reduce((total, mass) => total + mass, 0);
    // The shortest paths from one row: each node's distance, and the node before it.
    this.rowDistance = supply.map(() => 0);
    this.columnDistance = demand.map(() => 0);
    this.columnBefore = supply.map(() => 0);
    this.rowBefore = demand.map(() => 0);
    this.isSettled = demand.map(() => false);
  }

  /** Shorten the paths to the columns by going through a row. @param {number} row */
  relax(row) {
    const { cost, columnPotential, columnDistance, isSettled } = this;
    const width = columnDistance.length;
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
    const { columnDistance, isSettled, demand, dust } = this;
    let best = -1;
    for (let column = 0; column < demand.length; column++) {
      if (isSettled[column]) continue;
      const gain = best < 0 ? 1 : columnDistance[best] - columnDistance[column];
      if (gain > 0 || (gain === 0 && demand[best] <= dust && demand[column] > dust)) best = column;
    }
    return best;
  }

  /** Return the nearest column that still takes mass, by Dijkstra's method. @param {number} start */
  search(start) {
    const { rowDistance, columnDistance, flow, demand } = this;
    rowDistance.fill(Infinity);
    columnDistance.fill(Infinity);
    this.isSettled.fill(false);
    rowDistance[start] = 0;
    this.relax(start);
    for (;;) {
      const column = this.nearest();
      if (column < 0 || demand[column] > this.dust) return column;
      this.isSettled[column] = true;
      for (let row = 0; row <= start; row++) {
        if (rowDistance[row] < Infinity || !flow[row * demand.length + column]) continue;
        rowDistance[row] = columnDistance[column];
        this.columnBefore[row] = column;
        this.relax(row);
      }
    }
  }

  /** Keep all reduced costs at 0 or more, and those on the path at 0. @param {number} length */
  updatePotentials(length) {
    const { rowDistance, columnDistance } = this;
    for (let row = 0; row < rowDistance.length; row++)
      if (rowDistance[row] < length) this.rowPotential[row] += length - rowDistance[row];
    for (let column = 0; column < columnDistance.length; column++)
      if (this.isSettled[column]) this.columnPotential[column] -= length - columnDistance[column];
  }

  /** Send as much as the path allows. @param {number} start @param {number} end */
  augment(start, end) {
    const { flow, rowBefore, columnBefore } = this;
    const width = this.demand.length;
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
}

/**
 * Return the least cost of moving `supply` onto `demand`, and a plan with that cost.
 * @param {number[]} supply  n masses
 * @param {number[]} demand  m masses with the same sum
 * @param {number[]} cost  n × m, row by row
 */
export function transport(supply, demand, cost) {
  const network = new Network(supply, demand, cost);
  for (let row = 0; row < supply.length; row++) {
    while (network.supply[row] > network.dust) {
      const column = network.search(row);
      if (column < 0) break; // the two sums differ by rounding
      network.updatePotentials(network.columnDistance[column]);
      network.augment(row, column);
    }
  }
  let value = 0;
  /** @type {Flow[]} */ const flows = [];
  for (let cell = 0; cell < cost.length; cell++) {
    const mass = network.flow[cell];
    if (mass <= network.dust) continue;
    value += mass * cost[cell];
    flows.push([Math.floor(cell / demand.length), cell % demand.length, mass]);
  }
  if (!Number.isFinite(value)) throw new RangeError("The costs are too large to add up.");
  return { value, flows };
}
