"""The families of generated graphs: each one's settings, edges and blocks of nodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from mdidm._errors import InputError
from mdidm._generators._sampling import Stream, apportion, pair_keys, propose_swaps, require_edges
from mdidm._params import Param
from mdidm._types import Floats, Ints, Sparse

_MAX_NODES = 5000


class Structure(NamedTuple):
    """A graph without features. `blocks` has a natural group for each node."""

    adjacency: Sparse
    blocks: Ints
    masses: Floats | None = None


_Function: TypeAlias = Callable[..., Structure]
_Size: TypeAlias = Callable[[Mapping[str, Any]], int]


@dataclass(frozen=True)
class Generator:
    """A family of graphs.

    `function` takes a random stream and `params`, but for the last three, which are on features.
    `seeded` says whether the seed moves the edges. `size` gives the number of nodes in advance.
    """

    name: str
    title: str
    params: tuple[Param, ...]
    seeded: bool
    function: _Function
    size: _Size


GENERATORS: dict[str, Generator] = {}


def _family(
    title: str, *params: Param, seeded: bool = False, size: _Size = lambda values: values["nodes"]
) -> Callable[[_Function], _Function]:
    """Return a decorator that lists a function in `GENERATORS`: block_model as "block-model"."""

    def register(function: _Function) -> _Function:
        name = function.__name__.replace("_", "-")
        GENERATORS[name] = Generator(name, title, params + FEATURE_PARAMS, seeded, function, size)
        return function

    return register


def _count(name: str, label: str, default: int, high: int, usual: int, help: str) -> Param:
    return Param(name, label, default, 1, high, (1, usual), 1, help=help)


def _chance(name: str, label: str, default: float, between: str) -> Param:
    help = f"The chance of an edge between {between}."
    return Param(name, label, default, 0, 1, (0, 1), 0.01, help=help)


_KINDS = ("one-hot", "noisy", "random", "constant", "degree")
_KINDS_HELP = "The node's block, its block plus noise, random numbers, 1, or its degree."
FEATURE_PARAMS = (
    Param("features", "Features", "one-hot", choices=_KINDS, help=_KINDS_HELP),
    Param("noise", "Noise", 0.1, 0, 100, (0, 1), 0.01, help="The spread of noisy features."),
    _count("dimensions", "Dimensions", 3, 256, 8, "The number of random features."),
)
_NODES = Param("nodes", "Nodes", 20, 1, _MAX_NODES, (2, 100), 1, help="The number of nodes.")
_FEW_NODES = replace(_NODES, default=6, usual=(2, 30))
_BLOCKS = (
    _count("blocks", "Blocks", 2, 100, 8, "The number of communities."),
    _chance("p", "Within blocks (p)", 0.6, "two nodes of one block"),
    _chance("q", "Between blocks (q)", 0.15, "two blocks"),
    Param("imbalance", "Imbalance", 1.0, 1, 100, (1, 5), 0.1, help="Largest ÷ smallest block."),
)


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


@_family("Block model", _NODES, *_BLOCKS, seeded=True)
def block_model(
    rng: Stream, nodes: int, blocks: int, p: float, q: float, imbalance: float
) -> Structure:
    """Draw a stochastic block model, with edge chances `p` within blocks and `q` between them."""
    if blocks > nodes:
        raise InputError(f"There are more blocks ({blocks}) than nodes ({nodes}).")
    chances, each, shares = step_graphon(rng, blocks, p, q, imbalance)
    return _sample(rng, np.repeat(each, apportion(np.asarray(shares), nodes)), chances)


@_family("Step graphon", *_BLOCKS, size=lambda values: values["blocks"])
def step_graphon(rng: Stream, blocks: int, p: float, q: float, imbalance: float) -> Structure:
    """Return the block model's limit: a node for each block, with the edge chances as weights."""
    chances = np.where(np.eye(blocks, dtype=bool), p, q)
    return Structure(chances, np.arange(blocks), np.linspace(imbalance, 1, blocks))


@_family(
    "Hub graph",
    _NODES,
    _count("hubs", "Hubs", 2, _MAX_NODES, 8, "How many of the nodes are hubs."),
    _chance("p", "Other edges (p)", 0.1, "two ordinary nodes"),
    _chance("reach", "Reach of a hub", 0.8, "a hub and any node"),
    seeded=True,
)
def hubs(rng: Stream, nodes: int, hubs: int, p: float, reach: float) -> Structure:
    """Draw a random graph with hubs, which are block 1."""
    if hubs > nodes:
        raise InputError(f"There are more hubs ({hubs}) than nodes ({nodes}).")
    blocks = np.repeat([0, 1], [nodes - hubs, hubs])
    return _sample(rng, blocks, np.array([[p, reach], [reach, reach]]))


_LINKS = _count("links", "Links per node", 2, 50, 6, "The edges with which each node arrives.")
_P = _chance("p", "Edge chance (p)", 0.3, "any two nodes")
_DEGREE = Param("degree", "Degree", 4, 0, 100, (0, 12), 1, help="Every node's number of edges.")


@_family("Heavy-tailed graph", _NODES, _LINKS, seeded=True)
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


@_family("Erdős–Rényi graph", _NODES, _P, seeded=True)
def erdos_renyi(rng: Stream, nodes: int, p: float) -> Structure:
    """Draw each edge with the chance `p`. The two halves of the nodes are the blocks."""
    return _sample(rng, _halves(nodes), np.full((2, 2), p))


@_family("Regular graph", _NODES, _DEGREE, seeded=True)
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


@_family("Path", _FEW_NODES)
def path(rng: Stream, nodes: int) -> Structure:
    """Return a path, whose nodes alternate between two blocks."""
    return grid(rng, 1, nodes)


@_family("Cycle", replace(_FEW_NODES, low=3, usual=(3, 30)))
def cycle(rng: Stream, nodes: int) -> Structure:
    """Return a cycle, whose nodes alternate between two blocks."""
    node = np.arange(nodes)
    return _undirected(node, (node + 1) % nodes, node % 2)


@_family("Star", _FEW_NODES)
def star(rng: Stream, nodes: int) -> Structure:
    """Return a star, whose centre is block 1."""
    leaves = np.arange(1, nodes)
    return _undirected(leaves, np.zeros_like(leaves), (np.arange(nodes) == 0).astype(np.int64))


@_family("Complete graph", _FEW_NODES)
def complete(rng: Stream, nodes: int) -> Structure:
    """Return a complete graph. The two halves of the nodes are the blocks."""
    return erdos_renyi(rng, nodes, 1.0)


@_family(
    "Grid",
    _count("rows", "Rows", 4, _MAX_NODES, 12, "The height of the grid, in nodes."),
    _count("columns", "Columns", 4, _MAX_NODES, 12, "The width of the grid, in nodes."),
    size=lambda values: values["rows"] * values["columns"],
)
def grid(rng: Stream, rows: int, columns: int) -> Structure:
    """Return a grid, whose two blocks are the colours of a chessboard."""
    if rows * columns > _MAX_NODES:
        raise InputError(
            f"A grid of {rows * columns:,} nodes is too large: the limit is {_MAX_NODES:,}."
        )
    node = np.arange(rows * columns).reshape(rows, columns)
    first = np.r_[node[:, :-1].ravel(), node[:-1].ravel()]
    second = np.r_[node[:, 1:].ravel(), node[1:].ravel()]
    return _undirected(first, second, (node // columns + node % columns).ravel() % 2)
