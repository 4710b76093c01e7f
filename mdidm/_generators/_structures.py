"""The edges of each generated graph, and a natural split of its nodes into blocks."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mdidm._errors import InputError
from mdidm._generators._sampling import Stream, allot, pair_keys, propose_swaps, require_edges
from mdidm._types import Floats, Ints, Sparse

MAX_NODES = 5000


class Structure(NamedTuple):
    adjacency: Sparse
    blocks: Ints
    masses: Floats | None = None


def _undirected(first: Ints, second: Ints, blocks: Ints) -> Structure:
    half = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(len(blocks),) * 2)
    return Structure(half + half.T, blocks)


def _halves(nodes: int) -> Ints:
    return 2 * np.arange(nodes) // nodes


def _sample(rng: Stream, blocks: Ints, chances: Floats) -> Structure:
    """Draw an edge between each two nodes, with the probability of their blocks.

    Every pair draws one number, so a larger probability only adds edges.
    """
    sizes = np.bincount(blocks, minlength=len(chances))
    require_edges(float(sizes @ chances @ sizes - sizes @ chances.diagonal()) / 2)
    earlier = [
        np.flatnonzero(rng.random_sample(node) < chances[block, blocks[:node]])
        for node, block in enumerate(blocks)
    ]
    later = np.repeat(np.arange(len(blocks)), [len(each) for each in earlier])
    return _undirected(later, np.concatenate(earlier), blocks)


def step_graphon(rng: Stream, blocks: int, p: float, q: float, imbalance: float) -> Structure:
    chances = np.where(np.eye(blocks, dtype=bool), p, q)
    return Structure(chances, np.arange(blocks), np.linspace(imbalance, 1, blocks))


def block_model(
    rng: Stream, nodes: int, blocks: int, p: float, q: float, imbalance: float
) -> Structure:
    if blocks > nodes:
        raise InputError(f"There are more blocks ({blocks}) than nodes ({nodes}).")
    chances, each, shares = step_graphon(rng, blocks, p, q, imbalance)
    assert shares is not None
    return _sample(rng, np.repeat(each, allot(shares, nodes)), chances)


def hub_graph(rng: Stream, nodes: int, hubs: int, p: float, reach: float) -> Structure:
    if hubs > nodes:
        raise InputError(f"There are more hubs ({hubs}) than nodes ({nodes}).")
    blocks = np.repeat([0, 1], [nodes - hubs, hubs])
    return _sample(rng, blocks, np.array([[p, reach], [reach, reach]]))


def erdos_renyi(rng: Stream, nodes: int, p: float) -> Structure:
    return _sample(rng, _halves(nodes), np.full((2, 2), p))


def heavy_tailed(rng: Stream, nodes: int, links: int) -> Structure:
    """Draw a graph by preferential attachment. The oldest fifth of the nodes is block 1."""
    ends: list[int] = []  # a node appears once for each of its edges
    for node in range(1, nodes):
        chosen = set(range(node)) if node <= links else set()
        while missing := min(links, node) - len(chosen):
            chosen.update(ends[int(u * len(ends))] for u in rng.random_sample(missing).tolist())
        for other in sorted(chosen):
            ends += (node, other)
    pairs = np.array(ends, dtype=np.int64)
    return _undirected(pairs[::2], pairs[1::2], (np.arange(nodes) < nodes / 5).astype(np.int64))


def regular(rng: Stream, nodes: int, degree: int) -> Structure:
    """Draw a regular graph, not exactly uniformly, by edge swaps on a ring lattice."""
    if degree >= nodes:
        raise InputError(f"A degree of {degree} needs more than {nodes} nodes.")
    if nodes * degree % 2:
        raise InputError(
            f"No graph has {nodes} nodes of degree {degree}: make one of the two numbers even."
        )
    if 2 * degree >= nodes:  # few swaps succeed in a dense graph, so shuffle its complement
        absent = regular(rng, nodes, nodes - 1 - degree)
        return Structure(1 - np.eye(nodes) - absent.adjacency.toarray(), absent.blocks)
    require_edges(nodes * degree / 2)
    node, reach = np.divmod(np.arange(nodes * (degree // 2)), max(degree // 2, 1))
    across = np.arange(degree % 2 * nodes // 2)
    ring = [np.r_[node, across], np.r_[(node + reach + 1) % nodes, across + nodes // 2]]
    pairs = rng.permutation(nodes).astype(np.int64)[np.column_stack(ring)]
    for _ in range(20):
        taken = np.sort(pair_keys(pairs, nodes, False))
        couples, ends = propose_swaps(pairs, taken, nodes, False, rng)
        pairs[couples] = ends
    return _undirected(pairs[:, 0], pairs[:, 1], _halves(nodes))


def path(rng: Stream, nodes: int) -> Structure:
    return grid(rng, 1, nodes)


def cycle(rng: Stream, nodes: int) -> Structure:
    node = np.arange(nodes)
    return _undirected(node, (node + 1) % nodes, node % 2)


def star(rng: Stream, nodes: int) -> Structure:
    leaves = np.arange(1, nodes)
    return _undirected(leaves, np.zeros_like(leaves), (np.arange(nodes) == 0).astype(np.int64))


def complete(rng: Stream, nodes: int) -> Structure:
    return erdos_renyi(rng, nodes, 1.0)


def grid(rng: Stream, rows: int, columns: int) -> Structure:
    if rows * columns > MAX_NODES:
        raise InputError(
            f"A grid of {rows:,} × {columns:,} has {rows * columns:,} nodes, and the limit is "
            f"{MAX_NODES:,}."
        )
    node = np.arange(rows * columns).reshape(rows, columns)
    first = np.r_[node[:, :-1].ravel(), node[:-1].ravel()]
    second = np.r_[node[:, 1:].ravel(), node[1:].ravel()]
    return _undirected(first, second, (node // columns + node % columns).ravel() % 2)
