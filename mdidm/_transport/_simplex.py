"""A compiled transportation simplex.

Masses and costs are scaled to integers, so pivots are exact and need no tolerance. Each supply
gets one extra sub-unit (Orden's perturbation); then no basis is degenerate and none can cycle.
Only the choice of basis sees rounded costs: the value is summed from the original ones.

The basis is a spanning tree on n sources and m sinks, whose edges sit in numbered slots. Each node
keeps its path to the root as a bit set of slots. A cycle is then the XOR of two paths, and a pivot
is one branch-free pass over the nodes, a group of LANES at a time.
"""

import math
from typing import Any, NamedTuple

from mdidm._transport._jit import Pointer, address, inlined, lowest_bit
from mdidm._transport._lanes import (
    LANES,
    as_lanes,
    bits_of,
    groups,
    least,
    lesser,
    narrowed,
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
_NODE = 4095  # the bits of a node's number

FAR = 1 << 62
NEVER = 2 * FAR - 1
#: Up to this many cells, a careful start costs more than the pivots that it saves.
_SMALL = 600
#: Rows of the integer scratch array. The paths follow them.
FLOW, SOURCE, SINK, _LEFT, _CHILD, _POTENTIAL, _UP, PATHS = range(8)
_COARSE_NEVER = NEVER >> 32
_COARSE_FAR = FAR >> 32


class Basis(NamedTuple):
    """Nodes 0 … m-1 are sinks and m … m+n-1 sources."""

    flow: Pointer  # by slot
    source: Pointer  # by slot
    sink: Pointer  # by slot
    left: Pointer  # the mass not yet shipped, of the sources and then of the sinks
    child: Pointer  # by slot, in the starting tree: the end further from the root
    potential: Pointer  # by node; a reduced cost is cost - source's + sink's
    up: Pointer  # bit set: the slots whose source is further from the root than their sink
    path: Pointer  # word w of node k is at w * width + k
    width: int


class CoarseCosts(NamedTuple):
    """The high halves of the costs. They are enough to choose a start, and quicker."""

    regret: Pointer  # by source: its best open sink's cost less its second best's, then its number
    first: Pointer  # by source: those two sinks
    second: Pointer
    potential: Pointer  # by sink
    cost: Pointer


@inlined
def _ship(slot: int, i: int, j: int, n: int, m: int, b: Basis) -> bool:
    """Send all that fits from source i to sink j. Returns whether that empties the source."""
    supply = b.left[i]
    demand = b.left[n + j]
    amount = min(supply, demand)
    b.flow[slot] = amount
    b.source[slot] = m + i
    b.sink[slot] = j
    b.left[i] = supply - amount
    b.left[n + j] = demand - amount
    b.child[slot] = m + i if supply < demand else j
    return bool(supply < demand)


@inlined
def _ship_in_turn(n: int, m: int, cost: Pointer, b: Basis, index_mask: int) -> None:
    """Let each source in turn fill the open sinks that are cheapest relative to their potential."""
    span = groups(m)
    i = 0
    for slot in range(n + m - 1):
        best = spread(NEVER)
        for g in range(span):  # a cost's low bits hold j, so one minimum finds both
            best = lesser(best, as_lanes(cost)[i * span + g] + as_lanes(b.potential)[g])
        j = least(best) & index_mask
        emptied = _ship(slot, i, j, n, m, b)
        b.potential[j] = b.potential[j] if emptied else FAR
        i += emptied


@inlined
def _rank_sinks(i: int, span: int, coarse: CoarseCosts, index_mask: int) -> None:
    first = second = narrowed(spread(_COARSE_NEVER))
    for g in range(span):
        price = as_lanes(coarse.cost)[i * span + g] + as_lanes(coarse.potential)[g]
        second = lesser(second, where(price < first, first, price))
        first = lesser(first, price)
    best = least(first)
    next_best = least(where(first == best, second, first))
    coarse.first[i] = best & index_mask
    coarse.second[i] = next_best & index_mask
    coarse.regret[i] = (max(best - next_best, -(1 << 23)) << 8) & ~_NODE | i


@inlined
def _ship_by_regret(n: int, m: int, coarse: CoarseCosts, b: Basis, index_mask: int) -> None:
    """Ship first from the source that would lose most by waiting (Vogel's rule)."""
    regrets = as_lanes(coarse.regret)
    firsts = as_lanes(coarse.first)
    seconds = as_lanes(coarse.second)
    for i in range(n, groups(n) * LANES):
        coarse.regret[i] = _COARSE_NEVER
        coarse.first[i] = -1
        coarse.second[i] = -1
    for i in range(n):
        _rank_sinks(i, groups(m), coarse, index_mask)
    for slot in range(n + m - 1):
        most = regrets[0]
        for g in range(1, groups(n)):
            most = lesser(most, regrets[g])
        i = least(most) & _NODE
        j = coarse.first[i]
        if _ship(slot, i, j, n, m, b):
            coarse.regret[i] = _COARSE_NEVER
            coarse.first[i] = -1
            coarse.second[i] = -1
            continue
        coarse.potential[j] = _COARSE_FAR
        for word in range(0, groups(n), 4):
            stale = 0
            for g in range(word, min(word + 4, groups(n))):
                stale |= (bits_of(firsts[g] == j) | bits_of(seconds[g] == j)) << (g - word) * LANES
            while stale:
                _rank_sinks(word * LANES + lowest_bit(stale), groups(m), coarse, index_mask)
                stale &= stale - 1


@inlined
def _ship_along(n: int, m: int, tree: Pointer, b: Basis) -> bool:
    """Send the masses from the leaves of a kept tree to its root. Returns whether they fit it."""
    children = b.potential
    slot = 0
    for node in range(n + m):
        children[node] = 0
    for node in range(n + m):
        children[tree[node] - 1] += 1
    for first in range(n + m):
        node = first
        while children[node] == 0:
            parent = tree[node] - 1
            _ship(slot, max(node, parent) - m, min(node, parent), n, m, b)
            children[parent] -= 1
            children[node] = -1
            node = parent
            slot = slot + 1
    left = 0
    for node in range(n + m):
        left |= b.left[node]
    return left == 0


@inlined
def keep_tree(nodes: int, b: Basis, tree: Pointer) -> None:
    """Note each node's parent, plus 1. The root is its own."""
    for node in range(nodes):
        tree[node] = node + 1
    for slot in range(nodes - 1):
        child = b.source[slot] if (b.up[slot >> 6] >> (slot & 63)) & 1 else b.sink[slot]
        tree[child] = b.source[slot] + b.sink[slot] - child + 1


@inlined
def _hang_tree(n: int, m: int, words: int, cost: Pointer, b: Basis, index_mask: int) -> None:
    """Set the paths and potentials. Each shipment closed one node, which hangs from the other."""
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
    amount = NEVER
    leaving = 0
    for w in range(words):
        mine = b.path[w * b.width + source]
        losing = (mine ^ b.path[w * b.width + sink]) & ~(mine ^ b.up[w])
        while losing:
            slot = 64 * w + lowest_bit(losing)
            losing &= losing - 1
            leaving = slot if b.flow[slot] < amount else leaving
            amount = min(amount, b.flow[slot])
    for w in range(words):
        mine = b.path[w * b.width + source]
        gaining = mine ^ b.up[w]
        rest = mine ^ b.path[w * b.width + sink]
        while rest:
            bit = lowest_bit(rest)
            rest &= rest - 1
            b.flow[64 * w + bit] += amount if (gaining >> bit) & 1 else -amount
    b.flow[leaving] = amount
    return leaving


@inlined
def _pivot(nodes: int, words: int, b: Basis, source: int, sink: int, reduced: int) -> None:
    """Bring the edge from `source` to `sink`, of cost `reduced`, into the basis."""
    slot = _push_round_cycle(words, b, source, sink)
    word = slot >> 6 if words > 1 else 0
    bit = slot & 63
    # The subtree below the leaving edge now hangs from the entering one.
    source_moves = (b.path[word * b.width + source] >> bit) & 1
    moved = source if source_moves else sink
    for w in range(words):
        at = w * b.width
        above = b.path[at + b.source[slot]] | b.path[at + b.sink[slot]]
        b.up[w] ^= b.path[at + moved] & ~above
    b.up[word] = (b.up[word] & ~(1 << bit)) | (source_moves << bit)
    b.source[slot] = source
    b.sink[slot] = sink
    paths = as_lanes(b.path)
    potentials = as_lanes(b.potential)
    span = b.width // LANES
    shift = reduced if source_moves else -reduced
    for w in range(words):
        change = b.path[w * b.width + source] ^ b.path[w * b.width + sink]
        for g in range(groups(nodes) if w != word and (words < 3 or change) else 0):
            below = (paths[word * span + g] & (1 << bit)) == (1 << bit)
            paths[w * span + g] = paths[w * span + g] ^ (below & change)
    change = b.path[word * b.width + source] ^ b.path[word * b.width + sink] ^ (1 << bit)
    for g in range(groups(nodes)):
        below = (paths[word * span + g] & (1 << bit)) == (1 << bit)
        paths[word * span + g] = paths[word * span + g] ^ (below & change)
        potentials[g] = potentials[g] + (below & shift)


@inlined
def most_pivots(n: int, m: int) -> int:
    return 1000 + 100 * n * m


@inlined
def _optimise(n: int, m: int, words: int, cost: Pointer, b: Basis, index_mask: int) -> bool:
    """Pivot on the best cell of a few rows at a time, until no reduced cost is negative."""
    _hang_tree(n, m, words, cost, b, index_mask)
    span = groups(m)
    block = min(n, (128 if n * m <= _SMALL else 64) // m + 1)
    i = n - 1
    clean = 0
    pivots_left = most_pivots(n, m)
    while clean < n and pivots_left:
        best = sources = spread(0)
        for _ in range(block):
            prices = spread(NEVER)
            for g in range(span):
                prices = lesser(prices, as_lanes(cost)[i * span + g] + as_lanes(b.potential)[g])
            prices = prices - b.potential[m + i]
            sources = where(prices < best, m + i, sources)
            best = lesser(prices, best)
            i = i - 1 if i else n - 1
        reduced = least(best)
        if reduced < 0:
            source = least(where(best == reduced, sources, NEVER))
            _pivot(n + m, words, b, source, reduced & index_mask, reduced & ~index_mask)
            clean = 0
            pivots_left = pivots_left - 1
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
    """Return the largest integer cost for which a sum of 2·min(n, m) cannot overflow."""
    return 1 << (60 - index_bits - _bit_length(min(n, m)))


@inlined
def solve(
    n: int,
    m: int,
    real: Pointer,
    cost: Pointer,
    coarse: CoarseCosts,
    b: Basis,
    per_mass: float,
    tree: Pointer,
) -> float:
    """Return the least cost for the units in `b.left`; NaN on failure.

    Each source has a row of `real` costs, in whole groups of lanes. `tree` starts with 0, or is
    from `keep_tree` after a problem with the same masses.
    """
    span = groups(m)
    lowest = spread(-1e-280)
    for g in range(span):
        for i in range(n):
            negated = 0.0 - as_lanes(real)[i * span + g]
            lowest = where((numbered(g * LANES) < m) & (negated < lowest), negated, lowest)
    index_bits = _bit_length(m - 1)
    index_mask = (1 << index_bits) - 1
    scale = highest_cost(n, m, index_bits) / -least(lowest)
    for g in range(span):
        j = numbered(g * LANES)
        mean = spread(0.0)
        for i in range(n):
            scaled = where(j < m, as_lanes(real)[i * span + g], 0.0) * scale
            whole = where(j < m, truncated(scaled) << index_bits, FAR)
            as_lanes(cost)[i * span + g] = whole | j
            as_lanes(coarse.cost)[i * span + g] = narrowed(whole >> 32) & ~index_mask | j
            mean += scaled * b.left[i]
        as_lanes(b.potential)[g] = 0 - (truncated(mean * (1 / UNITS)) << index_bits)
        as_lanes(coarse.potential)[g] = narrowed(as_lanes(b.potential)[g] >> 32) & ~index_mask
    for j in range(m):
        b.left[n + j] <<= SPARE
    for i in range(n):
        b.left[i] = (b.left[i] << SPARE) + 1
    b.left[n + m - 1] += n
    if tree[0]:
        if not _ship_along(n, m, tree, b):
            return math.nan
    elif n * m <= _SMALL:
        _ship_in_turn(n, m, cost, b, index_mask)
    else:
        _ship_by_regret(n, m, coarse, b, index_mask)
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
        address(nodes, PATHS * width),
        width,
    )


@inlined
def coarse_in(halves: Any, width: int) -> CoarseCosts:
    return CoarseCosts(
        address(halves, 0),
        address(halves, width),
        address(halves, 2 * width),
        address(halves, 3 * width),
        address(halves, 4 * width),
    )
