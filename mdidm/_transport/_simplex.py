"""A compiled transportation simplex.

Masses and costs are scaled to integers, so pivots are exact and need no tolerance. Each supply
gets one extra sub-unit (Orden's perturbation); then no basis is degenerate and none can cycle.
Only the choice of basis sees rounded costs: the value is summed from the original ones.

The basis is a spanning tree on n sources and m sinks, whose edges sit in numbered slots. Each node
keeps its path to the root as a bit set of slots. A cycle is then the XOR of two paths, and a pivot
is one branch-free pass over the nodes.
"""

import math
from typing import NamedTuple

from mdidm._transport._jit import Pointer, address, inlined, lowest_bit
from mdidm._types import Ints

#: Integer units in the heavier measure: a multiple of 1 to 16, so that such shares are exact.
UNITS = 720720 << 30
#: Low bits of a flow that hold the perturbation. They limit a problem to MAX_ATOMS.
SPARE = 13
MAX_ATOMS = 4000

FAR = 1 << 62
NEVER = 2 * FAR - 1
_PRICED_CELLS = 128
#: Rows of the integer scratch array. The paths follow them.
FLOW, SOURCE, SINK, _LEFT, _CHILD, _POTENTIAL, _UP, _CYCLE, PATHS = range(9)


class Basis(NamedTuple):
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
def _ship_greedily(n: int, m: int, cost: Pointer, b: Basis, index_mask: int) -> None:
    """Each source in turn fills the open sinks that are cheapest relative to their potential."""
    i = 0
    for slot in range(n + m - 1):
        best = NEVER
        for j in range(m):
            best = min(best, cost[i * m + j] + b.potential[n + j])
        sink = n + (best & index_mask)
        supply, demand = b.left[i], b.left[sink]
        amount = min(supply, demand)
        b.flow[slot], b.source[slot], b.sink[slot] = amount, i, sink
        b.left[i], b.left[sink] = supply - amount, demand - amount
        emptied = supply < demand
        b.child[slot] = i if emptied else sink
        b.potential[sink] = b.potential[sink] if emptied else FAR
        i += emptied


@inlined
def _hang_tree(n: int, m: int, words: int, cost: Pointer, b: Basis, index_mask: int) -> None:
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
def _push_round_cycle(nodes: int, words: int, b: Basis, source: int, sink: int) -> int:
    """Ship all that fits along source → sink. The slot that runs dry takes the new flow."""
    amount, leaving = NEVER, 0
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
def _pivot(nodes: int, words: int, b: Basis, source: int, sink: int, reduced: int) -> None:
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
def most_pivots(n: int, m: int) -> int:
    return 1000 + 100 * n * m


@inlined
def _optimise(n: int, m: int, words: int, cost: Pointer, b: Basis, index_mask: int) -> bool:
    """Pivot on the best cell of a few rows at a time, until no reduced cost is negative."""
    _hang_tree(n, m, words, cost, b, index_mask)
    block = n if n * m <= _PRICED_CELLS else _PRICED_CELLS // m + 1
    i, clean, pivots_left = n - 1, 0, most_pivots(n, m)
    while clean < n and pivots_left:
        best, source = 0, 0
        for _ in range(block):
            least = FAR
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
def highest_cost(n: int, m: int, index_bits: int) -> int:
    """A potential adds up to 2·min(n, m) costs, and must not overflow."""
    return 1 << (60 - index_bits - _bit_length(min(n, m)))


@inlined
def solve(n: int, m: int, real: Pointer, cost: Pointer, b: Basis, per_mass: float) -> float:
    """The least cost for the units in `b.left` and costs `real[i * m + j]`; NaN on failure."""
    largest = 1e-280
    for cell in range(n * m):
        largest = max(largest, real[cell])
    index_bits = _bit_length(m - 1)
    index_mask = (1 << index_bits) - 1
    scale = highest_cost(n, m, index_bits) / largest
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
        address(nodes, _CYCLE * width),
        address(nodes, PATHS * width),
    )
