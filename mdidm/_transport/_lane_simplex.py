"""The simplex of `_simplex`, for several small problems of one shape in step, one in each lane.

Alone, a small problem spends its time on branches that the processor cannot foresee. Here no
branch depends on one problem's data: where `_simplex` looks up an index, this passes over all of
them and picks. A problem that is already optimal waits, unchanged, for the others.

Each starting edge takes the slot of the node that it closes, so a path fits one word.
"""

import math
from typing import NamedTuple

from mdidm._transport._jit import Pointer, address, inlined
from mdidm._transport._lanes import (
    LANES,
    Lanes,
    as_lanes,
    bits_of,
    lesser,
    look_up,
    spread,
    truncated,
    where,
)
from mdidm._transport._simplex import FAR, NEVER, SPARE, UNITS, highest_cost, most_pivots
from mdidm._types import Ints

_INDEX_BITS = 5
_INDEX = (1 << _INDEX_BITS) - 1

#: The most sources and sinks together. Larger problems are as quick one at a time.
MAX_NODES = 1 << _INDEX_BITS
MAX_CELLS = MAX_NODES**2 // 4
#: The length of the scratch array for `bases_in`, in entries of LANES integers.
ENTRIES = 5 * MAX_NODES + MAX_CELLS


class Bases(NamedTuple):
    """Nodes 0 … n-1 are sources and n … n+m-1 sinks."""

    left: Pointer  # by node: mass not yet shipped. It comes first, where the caller fills it in
    potential: Pointer  # by node
    path: Pointer  # by node
    flow: Pointer  # by slot
    cell: Pointer  # by slot: i * m + j for source i and sink n + j
    cost: Pointer  # by cell


@inlined
def bases_in(scratch: Ints) -> Bases:
    size = MAX_NODES * LANES
    return Bases(
        as_lanes(address(scratch, 0)),
        as_lanes(address(scratch, size)),
        as_lanes(address(scratch, 2 * size)),
        as_lanes(address(scratch, 3 * size)),
        as_lanes(address(scratch, 4 * size)),
        as_lanes(address(scratch, 5 * size)),
    )


@inlined
def _pick(values: Pointer, first: int, count: int, index: Lanes) -> Lanes:
    """Return `values[first + index]`."""
    found = spread(0)
    for k in range(count):
        found = where(index == k, values[first + k], found)
    return found


@inlined
def _cheapest(n: int, m: int, b: Bases, i: int) -> Lanes:
    """Return source i's least cost plus potential. The low bits tell the sink."""
    least = spread(NEVER)
    for j in range(m):
        least = lesser(least, b.cost[i * m + j] + b.potential[n + j])
    return least


@inlined
def _ship_greedily(n: int, m: int, b: Bases) -> None:
    """Let each source in turn fill the open sinks that are cheapest relative to their potential."""
    for j in range(m):
        b.flow[n + j] = spread(0)
        b.cell[n + j] = spread(-1)
    for i in range(n):
        supply = b.left[i]
        last = spread(0)
        while bits_of(supply):
            sink = where(supply, _cheapest(n, m, b, i) & _INDEX, -1)
            last = where(supply, sink, last)
            rest = spread(0)
            for j in range(m):
                demand = b.left[n + j]
                filled = (sink == j) & (demand < supply)
                rest = where(filled, supply - demand, rest)
                b.left[n + j] = where(sink == j, demand - supply, demand)
                b.flow[n + j] = where(filled, demand, b.flow[n + j])
                b.cell[n + j] = where(filled, i * m + j, b.cell[n + j])
                b.potential[n + j] = where(filled, FAR, b.potential[n + j])
            b.flow[i] = where(supply, supply, b.flow[i])
            supply = rest
        b.cell[i] = last + i * m


@inlined
def _hang_trees(n: int, m: int, b: Bases) -> None:
    """Hang each source from its last sink, and the sinks that it filled from that source."""
    for j in range(m):
        b.potential[n + j] = b.path[n + j] = spread(0)
    for i in range(n - 1, -1, -1):
        sink = b.cell[i] - i * m
        potential = _pick(b.potential, n, m, sink) + (_pick(b.cost, i * m, m, sink) & ~_INDEX)
        path = _pick(b.path, n, m, sink) | (1 << i)
        b.potential[i] = potential
        b.path[i] = path
        for j in range(m):
            filled = b.cell[n + j] == i * m + j
            price = b.cost[i * m + j] & ~_INDEX
            b.potential[n + j] = where(filled, potential - price, b.potential[n + j])
            b.path[n + j] = where(filled, path | (1 << (n + j)), b.path[n + j])


@inlined
def _push_round_cycle(nodes: int, b: Bases, cycle: Lanes, losing: Lanes, cell: Lanes) -> Lanes:
    """Ship all that fits through `cell`, which takes the slot that runs dry. Returns its bit."""
    amount = spread(NEVER)
    leaving = spread(0)
    for slot in range(nodes):
        flow = where(losing & (1 << slot), b.flow[slot], NEVER)
        leaving = where(flow < amount, 1 << slot, leaving)
        amount = lesser(flow, amount)
    for slot in range(nodes):
        flow = b.flow[slot]
        bit = 1 << slot
        flow = where(cycle & bit, where(losing & bit, flow - amount, flow + amount), flow)
        b.flow[slot] = where(leaving & bit, amount, flow)
        b.cell[slot] = where(leaving & bit, cell, b.cell[slot])
    return leaving


@inlined
def _optimise(n: int, m: int, b: Bases) -> bool:
    """Pivot on each problem's best cell, until no reduced cost is negative."""
    up = spread((1 << n) - 1)  # the slots whose source is further from the root than their sink
    for _ in range(most_pivots(n, m)):
        best = spread(0)
        row = spread(0)
        from_source = spread(0)
        for i in range(n):
            least = _cheapest(n, m, b, i) - b.potential[i]
            row = where(least < best, i * m, row)
            from_source = where(least < best, b.path[i], from_source)
            best = lesser(least, best)
        if not bits_of(best):
            return True
        sink = best & _INDEX
        reduced = best & ~_INDEX
        from_sink = where(best, _pick(b.path, n, m, sink), 0)
        cycle = from_source ^ from_sink
        leaving = _push_round_cycle(n + m, b, cycle, cycle & (from_source ^ up ^ -1), row + sink)
        # The subtree below the leaving edge now hangs from the entering one.
        source_moves = from_source & leaving
        shift = where(source_moves, reduced, 0 - reduced)
        change = cycle ^ leaving
        above = spread(-1)  # what all its paths share: the leaving edge and those above it
        for k in range(n + m):
            path = b.path[k]
            potential = b.potential[k]
            above = where(path & leaving, above & path, above)
            b.path[k] = where(path & leaving, path ^ change, path)
            b.potential[k] = where(path & leaving, potential + shift, potential)
        up = up ^ (where(source_moves, from_source, from_sink) & (above ^ -1))
        up = (up & (leaving ^ -1)) | source_moves
    return False


@inlined
def solve(n: int, m: int, real: Pointer, b: Bases, per_mass: Lanes) -> Lanes:
    """Return the least costs for the units `b.left` and costs `real[i * m + j]`; NaN on failure."""
    largest = spread(1e-280)
    for cell in range(n * m):
        largest = where(largest < real[cell], real[cell], largest)
    scale = highest_cost(n, m, _INDEX_BITS) / largest
    for j in range(m):
        mean = spread(0.0)
        for i in range(n):
            scaled = real[i * m + j] * scale
            b.cost[i * m + j] = (truncated(scaled) << _INDEX_BITS) | j
            mean += scaled * b.left[i]
        b.potential[n + j] = truncated(mean * (-1 / UNITS)) << _INDEX_BITS
        b.left[n + j] = b.left[n + j] << SPARE
    for i in range(n):
        b.left[i] = (b.left[i] << SPARE) + 1
    b.left[n + m - 1] += n
    _ship_greedily(n, m, b)
    _hang_trees(n, m, b)
    total = spread(0.0 if _optimise(n, m, b) else math.nan)
    for slot in range(n + m):
        flow = (b.flow[slot] + (1 << (SPARE - 1))) >> SPARE
        total += flow / per_mass * look_up(real, where(flow, b.cell[slot], 0))
    return total
