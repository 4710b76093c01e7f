"""A compiled transportation simplex.

Masses and costs are scaled to integers, so pivots are exact and need no tolerance. Each supply
gets one extra sub-unit (Orden's perturbation); then no basis is degenerate and none can cycle.
Only the choice of basis sees rounded costs: the value is summed from the original ones.

The basis is a spanning tree on n sources and m sinks, whose edges sit in numbered slots. Each node
keeps its path to the root as a bit set of slots. A cycle is then the XOR of two paths, and a pivot
is a few branch-free passes over slots and nodes, a group of LANES at a time.
"""

import math
from typing import NamedTuple

from mdidm._transport._jit import Pointer, address, inlined, lowest_bit
from mdidm._transport._lanes import (
    LANES,
    as_lanes,
    bits_of,
    from_bits,
    groups,
    least,
    lesser,
    numbered,
    spread,
    truncated,
    where,
)
from mdidm._types import Ints

#: Integer units in the heavier measure: a multiple of 1 to 16, so that such shares are exact.
UNITS = 720720 << 30
#: Low bits of a flow that hold the perturbation. They limit a problem to MAX_ATOMS.
SPARE = 13
MAX_ATOMS = 4000

FAR = 1 << 62
NEVER = 2 * FAR - 1
#: Up to this many cells, a careful start costs more than the pivots that it saves.
_SMALL = 600
#: Rows of the integer scratch array. The paths follow them.
FLOW, SOURCE, SINK, _LEFT, _CHILD, _POTENTIAL, _UP, _REGRET, _FIRST, _SECOND, PATHS = range(11)


class Basis(NamedTuple):
    """Nodes 0 … m-1 are sinks and m … m+n-1 sources."""

    flow: Pointer  # by slot
    source: Pointer  # by slot
    sink: Pointer  # by slot
    left: Pointer  # the mass not yet shipped, of the sources and then of the sinks
    child: Pointer  # by slot, in the starting tree: the end further from the root
    potential: Pointer  # by node; a reduced cost is cost - source's + sink's
    up: Pointer  # bit set: the slots whose source is further from the root than their sink
    regret: Pointer  # by source, at the start: its best open sink's cost less its second best's
    first: Pointer  # by source: those two sinks
    second: Pointer
    path: Pointer  # word w of node k is at w * width + k
    width: int


@inlined
def _rank_sinks(i: int, span: int, cost: Pointer, b: Basis, index_mask: int) -> None:
    """Find source i's two best open sinks. A cost's low bits hold j, so a minimum finds both."""
    first = second = spread(NEVER)
    for g in range(span):
        price = as_lanes(cost)[i * span + g] + as_lanes(b.potential)[g]
        second = lesser(second, where(price < first, first, price))
        first = lesser(first, price)
    best = least(first)
    next_best = least(where(first == best, second, first))
    b.first[i], b.second[i] = best & index_mask, next_best & index_mask
    b.regret[i] = (((best >> 1) - (next_best >> 1)) & -(1 << SPARE)) | i


@inlined
def _ship_greedily(n: int, m: int, cost: Pointer, b: Basis, index_mask: int) -> None:
    """Sources fill the open sinks that are cheapest relative to their potential.

    In a small problem they go in turn. In a large one the source goes first that would lose most
    by waiting (Vogel's rule), which halves the pivots.
    """
    span, careful, i = groups(m), n * m > _SMALL, 0
    if careful:
        as_lanes(b.regret)[groups(n) - 1] = spread(NEVER)
        as_lanes(b.first)[groups(n) - 1] = as_lanes(b.second)[groups(n) - 1] = spread(-1)
        for i in range(n):
            _rank_sinks(i, span, cost, b, index_mask)
    for slot in range(n + m - 1):
        best = spread(NEVER)
        if careful:
            for g in range(groups(n)):
                best = lesser(best, as_lanes(b.regret)[g])
            i = least(best) & ((1 << SPARE) - 1)
            j = b.first[i]
        else:
            for g in range(span):
                best = lesser(best, as_lanes(cost)[i * span + g] + as_lanes(b.potential)[g])
            j = least(best) & index_mask
        supply, demand = b.left[i], b.left[n + j]
        amount = min(supply, demand)
        b.flow[slot], b.source[slot], b.sink[slot] = amount, m + i, j
        b.left[i], b.left[n + j] = supply - amount, demand - amount
        emptied = supply < demand
        b.child[slot] = m + i if emptied else j
        potentials, g = as_lanes(b.potential), j // LANES
        potentials[g] = where(from_bits((1 - emptied) << (j % LANES)), FAR, potentials[g])
        if not careful:
            i += emptied
        elif emptied:
            b.regret[i], b.first[i], b.second[i] = NEVER, -1, -1
        else:
            for g in range(groups(n)):
                stale = bits_of((as_lanes(b.first)[g] == j) | (as_lanes(b.second)[g] == j))
                while stale:
                    _rank_sinks(g * LANES + lowest_bit(stale), span, cost, b, index_mask)
                    stale &= stale - 1


@inlined
def _hang_tree(n: int, m: int, words: int, cost: Pointer, b: Basis, index_mask: int) -> None:
    """Every shipment closed one node, which hangs from the other: go backwards from the root."""
    last = n + m - 2
    root = b.source[last] + b.sink[last] - b.child[last]
    b.potential[root] = 0
    for w in range(words):
        b.path[w * b.width + root] = 0
        b.up[w] = 0
    for slot in range(last, -1, -1):
        child = b.child[slot]
        parent = b.source[slot] + b.sink[slot] - child
        price = cost[(b.source[slot] - m) * groups(m) * LANES + b.sink[slot]] & ~index_mask
        b.potential[child] = b.potential[parent] + (price if child >= m else -price)
        for w in range(words):
            b.path[w * b.width + child] = b.path[w * b.width + parent]
        word = slot >> 6 if words > 1 else 0
        b.path[word * b.width + child] |= 1 << (slot & 63)
        b.up[word] |= (child >= m) << (slot & 63)


@inlined
def _push_round_cycle(words: int, b: Basis, source: int, sink: int) -> int:
    """Ship all that fits along source → sink. The slot that runs dry takes the new flow."""
    flows, amounts, leaving = as_lanes(b.flow), spread(NEVER), 0
    for w in range(words):
        mine = b.path[w * b.width + source]
        losing = (mine ^ b.path[w * b.width + sink]) & ~(mine ^ b.up[w])
        for g in range(4):
            amounts = lesser(
                amounts, where(from_bits(losing >> g * LANES), flows[4 * w + g], NEVER)
            )
    amount = least(amounts)
    for w in range(words):
        mine, dry = b.path[w * b.width + source], 0
        cycle, gaining = mine ^ b.path[w * b.width + sink], mine ^ b.up[w]
        for g in range(4):
            flow, loses = flows[4 * w + g], from_bits((cycle & ~gaining) >> g * LANES)
            dry |= bits_of(flow == amount) << g * LANES
            flow = where(from_bits((cycle & gaining) >> g * LANES), flow + amount, flow)
            flows[4 * w + g] = where(loses, where(flow == amount, flow, flow - amount), flow)
        dry &= cycle & ~gaining
        leaving = 64 * w + lowest_bit(dry) if dry else leaving
    return leaving


@inlined
def _pivot(nodes: int, words: int, b: Basis, source: int, sink: int, reduced: int) -> None:
    slot = _push_round_cycle(words, b, source, sink)
    word, bit = slot >> 6 if words > 1 else 0, slot & 63
    # The subtree below the leaving edge now hangs from the entering one.
    source_moves = (b.path[word * b.width + source] >> bit) & 1
    moved = source if source_moves else sink
    for w in range(words):
        at = w * b.width
        above = b.path[at + b.source[slot]] | b.path[at + b.sink[slot]]
        b.up[w] ^= b.path[at + moved] & ~above
    b.up[word] = (b.up[word] & ~(1 << bit)) | (source_moves << bit)
    b.source[slot], b.sink[slot] = source, sink
    paths, potentials, span = as_lanes(b.path), as_lanes(b.potential), b.width // LANES
    for w in range(words):
        # The leaving slot stays in these paths, as the entering edge, so they can be told again.
        change = (b.path[w * b.width + source] ^ b.path[w * b.width + sink]) ^ ((w == word) << bit)
        for g in range(groups(nodes) if words < 3 or change else 0):
            path = paths[w * span + g]
            paths[w * span + g] = where(paths[word * span + g] & (1 << bit), path ^ change, path)
    shift = reduced if source_moves else -reduced
    for g in range(groups(nodes)):
        below = paths[word * span + g] & (1 << bit)
        potentials[g] = where(below, potentials[g] + shift, potentials[g])


@inlined
def most_pivots(n: int, m: int) -> int:
    return 1000 + 100 * n * m


@inlined
def _optimise(n: int, m: int, words: int, cost: Pointer, b: Basis, index_mask: int) -> bool:
    """Pivot on the best cell of a few rows at a time, until no reduced cost is negative."""
    _hang_tree(n, m, words, cost, b, index_mask)
    span, block = groups(m), min(n, (128 if n * m <= _SMALL else 384) // m + 1)
    i, clean, pivots_left = n - 1, 0, most_pivots(n, m)
    while clean < n and pivots_left:
        best = sources = spread(0)
        for _ in range(block):
            prices = spread(NEVER)
            for g in range(span):
                prices = lesser(prices, as_lanes(cost)[i * span + g] + as_lanes(b.potential)[g])
            prices = prices - b.potential[m + i]
            sources, best = where(prices < best, m + i, sources), lesser(prices, best)
            i = i - 1 if i else n - 1
        reduced = least(best)
        if reduced < 0:
            source = least(where(best == reduced, sources, NEVER))
            _pivot(n + m, words, b, source, reduced & index_mask, reduced & ~index_mask)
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
def highest_cost(n: int, m: int, index_bits: int) -> int:
    """A potential adds up to 2·min(n, m) costs, and must not overflow."""
    return 1 << (60 - index_bits - _bit_length(min(n, m)))


@inlined
def solve(n: int, m: int, real: Pointer, cost: Pointer, b: Basis, per_mass: float) -> float:
    """The least cost for the units in `b.left`; NaN on failure.

    Each source has a row of `real` costs, in whole groups of lanes.
    """
    span, lowest = groups(m), spread(-1e-280)
    for g in range(span):
        for i in range(n):
            negated = 0.0 - as_lanes(real)[i * span + g]
            lowest = where((numbered(g * LANES) < m) & (negated < lowest), negated, lowest)
    index_bits = _bit_length(m - 1)
    index_mask = (1 << index_bits) - 1
    scale = highest_cost(n, m, index_bits) / -least(lowest)
    for g in range(span):
        j, mean = numbered(g * LANES), spread(0.0)
        for i in range(n):
            scaled = where(j < m, as_lanes(real)[i * span + g], 0.0) * scale
            as_lanes(cost)[i * span + g] = where(j < m, (truncated(scaled) << index_bits) | j, FAR)
            mean += scaled * b.left[i]
        as_lanes(b.potential)[g] = 0 - (truncated(mean * (1 / UNITS)) << index_bits)
    for j in range(m):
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
        total += b.flow[slot] / per_mass * real[(b.source[slot] - m) * span * LANES + b.sink[slot]]
    return total if solved else math.nan


@inlined
def basis_in(nodes: Ints) -> Basis:
    width = nodes.shape[1]
    return Basis(
        address(nodes, FLOW * width),
        address(nodes, SOURCE * width),
        address(nodes, SINK * width),
        address(nodes, _LEFT * width),
        address(nodes, _CHILD * width),
        address(nodes, _POTENTIAL * width),
        address(nodes, _UP * width),
        address(nodes, _REGRET * width),
        address(nodes, _FIRST * width),
        address(nodes, _SECOND * width),
        address(nodes, PATHS * width),
        width,
    )
