"""A compiled transportation simplex for millions of tiny problems.

Masses and costs are scaled to integers, so pivots are exact and need no tolerance. Each supply
gets one extra sub-unit (Orden's perturbation); then no basis is degenerate and none can cycle.
Only the choice of basis sees rounded costs: the value is summed from the original ones.

The basis is a spanning tree on n sources and m sinks, whose edges sit in numbered slots. Each node
keeps its path to the root as a bit set of slots. A cycle is then the XOR of two paths, and a pivot
is one branch-free pass over the nodes.

All kernels stay in this file, because Numba's cache notices changes in one file only.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mdidm._types import Floats, Ints
from mdidm.transport._jit import Pointer, address, inlined, is_ready, kernel, lowest_bit

BALANCED, PARTIAL, PADDED = 0, 1, 2

#: Integer units in the heavier measure: a multiple of 1 to 16, so that such shares are exact.
UNITS = 720720 << 30
#: Low bits of a flow that hold the perturbation. They limit a problem to MAX_ATOMS.
SPARE = 13
MAX_ATOMS = 4000
#: Marks a problem that is larger than the scratch space.
TOO_LARGE = -1.0

_FAR = 1 << 62
_PRICED_CELLS, _FEW = 128, 12
#: Rows of the integer scratch array. The paths follow them.
FLOW, SOURCE, SINK, _LEFT, _CHILD, _POTENTIAL, _UP, _CYCLE, PATHS = range(9)


class _Basis(NamedTuple):
    """Nodes 0 … n-1 are sources and n … n+m-1 sinks."""

    flow: Pointer  # by slot
    source: Pointer  # by slot
    sink: Pointer  # by slot
    left: Pointer  # by node: mass not yet shipped
    child: Pointer  # by slot, in the starting tree: the end further from the root
    potential: Pointer  # by node; a reduced cost is cost - source's + sink's
    up: Pointer  # bit set: the slots whose source is further from the root than their sink
    cycle: Pointer  # bit set
    path: Pointer  # word w of node k is at w * (n + m) + k


@inlined
def _ship_greedily(n: int, m: int, cost: Pointer, b: _Basis, index_mask: int) -> None:
    """Each source in turn fills the open sinks that are cheapest relative to their potential."""
    i = 0
    for slot in range(n + m - 1):
        best = _FAR + (_FAR - 1)
        for j in range(m):
            best = min(best, cost[i * m + j] + b.potential[n + j])
        sink = n + (best & index_mask)
        supply, demand = b.left[i], b.left[sink]
        amount = min(supply, demand)
        b.flow[slot], b.source[slot], b.sink[slot] = amount, i, sink
        b.left[i], b.left[sink] = supply - amount, demand - amount
        emptied = supply < demand
        b.child[slot] = i if emptied else sink
        b.potential[sink] = b.potential[sink] if emptied else _FAR
        i += emptied


@inlined
def _hang_tree(n: int, m: int, words: int, cost: Pointer, b: _Basis, index_mask: int) -> None:
    """Every shipment closed one node, which hangs from the other: go backwards from the root."""
    nodes = n + m
    root = b.source[nodes - 2] + b.sink[nodes - 2] - b.child[nodes - 2]
    b.potential[root] = 0
    for w in range(words):
        b.path[w * nodes + root] = 0
        b.up[w] = 0
    for slot in range(nodes - 2, -1, -1):
        child = b.child[slot]
        parent = b.source[slot] + b.sink[slot] - child
        price = cost[b.source[slot] * m + b.sink[slot] - n] & ~index_mask
        b.potential[child] = b.potential[parent] + (price if child < n else -price)
        for w in range(words):
            b.path[w * nodes + child] = b.path[w * nodes + parent]
        word = slot >> 6 if words > 1 else 0
        b.path[word * nodes + child] |= 1 << (slot & 63)
        b.up[word] |= (child < n) << (slot & 63)


@inlined
def _push_round_cycle(nodes: int, words: int, b: _Basis, source: int, sink: int) -> int:
    """Ship all that fits along source → sink. The slot that runs dry takes the new flow."""
    amount, leaving = _FAR + (_FAR - 1), 0
    for w in range(words):
        b.cycle[w] = b.path[w * nodes + source] ^ b.path[w * nodes + sink]
        losing = b.cycle[w] & ~(b.path[w * nodes + source] ^ b.up[w])
        while losing:
            slot = 64 * w + lowest_bit(losing)
            losing &= losing - 1
            leaving = slot if b.flow[slot] < amount else leaving
            amount = min(amount, b.flow[slot])
    for w in range(words):
        gaining, rest = b.path[w * nodes + source] ^ b.up[w], b.cycle[w]
        while rest:
            bit = lowest_bit(rest)
            rest &= rest - 1
            b.flow[64 * w + bit] += amount if (gaining >> bit) & 1 else -amount
    b.flow[leaving] = amount
    return leaving


@inlined
def _pivot(nodes: int, words: int, b: _Basis, source: int, sink: int, reduced: int) -> None:
    slot = _push_round_cycle(nodes, words, b, source, sink)
    word, bit = slot >> 6 if words > 1 else 0, slot & 63
    home = word * nodes
    # The subtree below the leaving edge now hangs from the entering one.
    source_moves = (b.path[home + source] >> bit) & 1
    moved = source if source_moves else sink
    for w in range(words):
        above = b.path[w * nodes + b.source[slot]] | b.path[w * nodes + b.sink[slot]]
        b.up[w] ^= b.path[w * nodes + moved] & ~above
    b.up[word] = (b.up[word] & ~(1 << bit)) | (source_moves << bit)
    b.source[slot], b.sink[slot] = source, sink
    for w in range(words):
        change = b.cycle[w]
        if w != word and change:
            for k in range(nodes):
                b.path[w * nodes + k] ^= change & -((b.path[home + k] >> bit) & 1)
    change, shift = b.cycle[word] ^ (1 << bit), reduced if source_moves else -reduced
    for k in range(nodes):
        below = -((b.path[home + k] >> bit) & 1)
        b.path[home + k] ^= change & below
        b.potential[k] += shift & below


@inlined
def _optimise(n: int, m: int, words: int, cost: Pointer, b: _Basis, index_mask: int) -> bool:
    """Pivot on the best cell of a few rows at a time, until no reduced cost is negative."""
    _hang_tree(n, m, words, cost, b, index_mask)
    block = n if n * m <= _PRICED_CELLS else _PRICED_CELLS // m + 1
    i, clean, pivots_left = n - 1, 0, 1000 + 100 * n * m
    while clean < n and pivots_left:
        best, source = 0, 0
        for _ in range(block):
            least = _FAR
            for j in range(m):  # a cost's low bits hold j, so one minimum finds both
                least = min(least, cost[i * m + j] + b.potential[n + j])
            least -= b.potential[i]
            source = i if least < best else source
            best = min(best, least)
            i = i - 1 if i else n - 1
        if best < 0:
            _pivot(n + m, words, b, source, n + (best & index_mask), best & ~index_mask)
            clean, pivots_left = 0, pivots_left - 1
        else:
            clean += block
    return clean >= n


@inlined
def _bit_length(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@inlined
def _solve(n: int, m: int, real: Pointer, cost: Pointer, b: _Basis, per_mass: float) -> float:
    """The least cost for the units in `b.left` and costs `real[i * m + j]`; NaN on failure."""
    largest = 1e-280
    for cell in range(n * m):
        largest = max(largest, real[cell])
    index_bits = _bit_length(m - 1)
    index_mask = (1 << index_bits) - 1
    # A potential adds up to 2·min(n, m) costs, and must not overflow.
    scale = (1 << (60 - index_bits - _bit_length(min(n, m)))) / largest
    for j in range(m):
        mean = 0.0
        for i in range(n):
            scaled = real[i * m + j] * scale
            cost[i * m + j] = (int(scaled) << index_bits) | j
            mean += scaled * b.left[i]
        b.potential[n + j] = -(int(mean * (1 / UNITS)) << index_bits)
        b.left[n + j] <<= SPARE
    for i in range(n):
        b.left[i] = (b.left[i] << SPARE) + 1
    b.left[n + m - 1] += n
    _ship_greedily(n, m, cost, b, index_mask)
    # The literal 1 lets the compiler drop the loops over words from the common case.
    if n + m <= 65:
        solved = _optimise(n, m, 1, cost, b, index_mask)
    else:
        solved = _optimise(n, m, (n + m + 62) >> 6, cost, b, index_mask)
    total = 0.0
    for slot in range(n + m - 1):
        b.flow[slot] = (b.flow[slot] + (1 << (SPARE - 1))) >> SPARE
        total += b.flow[slot] / per_mass * real[b.source[slot] * m + b.sink[slot] - n]
    return total if solved else math.nan


@inlined
def _fill_two(
    many: int,
    few: int,
    real: Pointer,
    strides: tuple[int, int],
    units: Pointer,
    offsets: tuple[int, int],
    per_mass: float,
) -> float:
    """With one or two atoms on a side, the first takes those that gain most by going to it."""
    step, second, total = strides[0], (few - 1) * strides[1], 0.0
    for k in range(many):
        extra, room = real[k * step] - real[k * step + second], units[offsets[1]]
        for rival in range(many):  # counting is faster than sorting at this size
            theirs = real[rival * step] - real[rival * step + second]
            room -= units[offsets[0] + rival] * ((theirs < extra) | (theirs == extra) & (rival < k))
        mass = units[offsets[0] + k]
        first = min(max(room, 0), mass)
        total += first / per_mass * real[k * step]
        total += (mass - first) / per_mass * real[k * step + second]
    return total


@inlined
def _to_units(mass: Pointer, count: int, per_mass: float, units: Pointer, offset: int) -> int:
    total = 0
    for k in range(count):
        units[offset + k] = max(1, int(mass[k] * per_mass + 0.5))
        total += units[offset + k]
    return total


@inlined
def _tag_gap(tags: Floats, atom: int, other_tags: Floats, other_atom: int) -> float:
    width = tags.shape[1]
    x, y = address(tags, atom * width), address(other_tags, other_atom * width)
    squares = 0.0
    for k in range(width):
        squares += (x[k] - y[k]) ** 2
    return math.sqrt(squares)


@inlined
def _one_problem(
    table: Floats, rule: Any, rows: Any, p: int, columns: Any, q: int, b: _Basis, scratch: Any
) -> float:
    """Measure `p` of the rows gives the sinks, and measure `q` of the columns the sources."""
    real, cost, cells, keep_basis = scratch
    first_row, first_column = address(rows.start, p)[0], address(columns.start, q)[0]
    sinks = address(rows.start, p)[1] - first_row
    sources = address(columns.start, q)[1] - first_column
    demand, supply = address(rows.total, p)[0], address(columns.total, q)[0]
    excess = 0.0 if rule.kind == BALANCED else supply - demand
    n, m = sources + (excess < 0), sinks + (excess > 0)  # the lighter side gets a filler
    heavier = max(supply, demand)
    if heavier < 1e-280:  # nothing to move
        return 0.0
    if n * m > cells or n + m > MAX_ATOMS:
        return TOO_LARGE

    row_atom, column_atom = address(rows.atom, first_row), address(columns.atom, first_column)
    fill = rule.scale if rule.kind == PADDED else 0.0
    for j in range(sinks):
        line = address(table, row_atom[j] * table.shape[1])
        for i in range(sources):
            real[i * m + j] = rule.scale * line[column_atom[i]]
        if excess < 0:
            real[sources * m + j] = fill * line[rule.blank_column]
    if excess > 0:
        line = address(table, rule.blank_row * table.shape[1])
        for i in range(sources):
            real[i * m + sinks] = fill * line[column_atom[i]]
    if rule.tag_cost:
        for i in range(sources):
            for j in range(sinks):
                gap = _tag_gap(rows.tags, first_row + j, columns.tags, first_column + i)
                real[i * m + j] += rule.tag_cost * gap

    per_mass = UNITS / heavier
    b.left[n - 1] = b.left[n + m - 1] = 1
    spare = _to_units(address(columns.mass, first_column), sources, per_mass, b.left, 0)
    spare -= _to_units(address(rows.mass, first_row), sinks, per_mass, b.left, n)
    spare += (excess < 0) - (excess > 0)
    # The last atom of the lighter side, its filler if it has one, also takes the rounding.
    b.left[n - 1] += max(-spare, 0)
    b.left[n + m - 1] += max(spare, 0)
    if m <= 2 and n <= _FEW and not keep_basis:
        value = _fill_two(n, m, real, (m, 1), b.left, (0, n), per_mass)
    elif n <= 2 and m <= _FEW and not keep_basis:
        value = _fill_two(m, n, real, (1, m), b.left, (n, 0), per_mass)
    else:
        value = _solve(n, m, real, cost, b, per_mass)
    value += rule.penalty * abs(excess)
    return float(value / heavier if rule.average else value)


@kernel
def solve_block(
    table: Floats,
    rule: Any,
    rows: Any,
    columns: Any,
    block: tuple[int, int, int, int],
    symmetric: bool,
    out: Floats,
    nodes: Ints,
    real: Floats,
    cost: Ints,
) -> int:
    """Fill a block of `out`, and return how many of its problems are too large or failed.

    `nodes`, `real` and `cost` are scratch space; for a single problem, `nodes` is left holding
    the optimal basis.
    """
    width = nodes.shape[1]
    basis = _Basis(
        address(nodes, FLOW * width),
        address(nodes, SOURCE * width),
        address(nodes, SINK * width),
        address(nodes, _LEFT * width),
        address(nodes, _CHILD * width),
        address(nodes, _POTENTIAL * width),
        address(nodes, _UP * width),
        address(nodes, _CYCLE * width),
        address(nodes, PATHS * width),
    )
    scratch = address(real, 0), address(cost, 0), len(real), out.size == 1
    unsolved = 0
    for p in range(block[0], block[1]):
        for q in range(max(block[2], p + 1) if symmetric else block[2], block[3]):
            value = _one_problem(table, rule, rows, p, columns, q, basis, scratch)
            unsolved += not value >= 0
            out[p, q] = value
            if symmetric:
                out[q, p] = value
    return unsolved


@kernel
def add_expanded(
    out: Floats, table: Floats, rows: Ints, columns: Ints, weight: float, start: int, stop: int
) -> None:
    """out[i, j] += weight * table[rows[i], columns[j]] for rows `start` to `stop`."""
    for i in range(start, stop):
        target, line = address(out, i * out.shape[1]), address(table, rows[i] * table.shape[1])
        for j in range(len(columns)):
            target[j] += weight * line[columns[j]]


def scratch_for(sinks: int, sources: int, cells: int) -> tuple[Ints, Floats, Ints]:
    """Scratch space for problems of up to these numbers of atoms, fillers aside, and cells."""
    nodes = min(sinks + sources + 1, MAX_ATOMS)
    cells = min((sinks + 1) * (sources + 1), cells)
    return (
        np.empty((PATHS + nodes // 64 + 1, nodes), np.int64),
        np.empty(cells),
        np.empty(cells, np.int64),
    )


def is_compiled() -> bool:
    return is_ready(solve_block)
