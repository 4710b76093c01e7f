"""The registries of generated and built-in graphs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from mdidm._drafts import DERIVED
from mdidm._generators import _structures
from mdidm._generators._sampling import Stream, normal, stream
from mdidm._generators._structures import MAX_NODES, Structure
from mdidm._graphs import Graph, draw_order, select_features
from mdidm._params import Param, look_up, settle


@dataclass(frozen=True)
class Generator:
    """A family of graphs.

    `function` takes a random stream and the family's own `params`; the last three of those, on
    features, are the same for all. `seeded` says whether the seed moves the edges: it always
    moves noisy and random features. `size` gives the number of nodes without building the graph.
    """

    name: str
    title: str
    params: tuple[Param, ...]
    seeded: bool
    function: Callable[..., Structure]
    size: Callable[[Mapping[str, Any]], int]


@dataclass(frozen=True)
class Example:
    """A real graph that NetworkX ships. `function` names the NetworkX function that gives it."""

    name: str
    title: str
    credit: str
    function: str
    features: tuple[str, ...]


def _count(name: str, label: str, default: int, high: int, usual: int, help: str) -> Param:
    return Param(name, label, default, 1, high, (1, usual), 1, help=help)


def _chance(name: str, label: str, default: float, help: str) -> Param:
    return Param(name, label, default, 0, 1, (0, 1), 0.01, help=help)


_NODES = Param("nodes", "Nodes", 20, 1, MAX_NODES, (2, 100), 1, help="The number of nodes.")
_FEW = replace(_NODES, default=6, usual=(2, 30))
_RING = replace(_FEW, low=3, usual=(3, 30))
_BLOCKS = (
    _count("blocks", "Blocks", 2, 100, 8, "The number of communities."),
    _chance("p", "Within blocks (p)", 0.6, "The chance of an edge inside a block."),
    _chance("q", "Between blocks (q)", 0.15, "The chance of an edge between two blocks."),
    Param("imbalance", "Imbalance", 1.0, 1, 100, (1, 5), 0.1, help="Largest ÷ smallest block."),
)
_HUBS = (
    _count("hubs", "Hubs", 2, MAX_NODES, 8, "How many of the nodes are hubs."),
    _chance("p", "Other edges (p)", 0.1, "The chance of an edge between two ordinary nodes."),
    _chance("reach", "Reach of a hub", 0.8, "The chance of an edge between a hub and any node."),
)
_P = _chance("p", "Edge chance (p)", 0.3, "The chance of an edge between any two nodes.")
_LINKS = _count("links", "Links per node", 2, 50, 6, "The edges with which each node arrives.")
_DEGREE = Param("degree", "Degree", 4, 0, 100, (0, 12), 1, help="Every node's number of edges.")
_SIDES = (
    _count("rows", "Rows", 4, MAX_NODES, 12, "The height of the grid, in nodes."),
    _count("columns", "Columns", 4, MAX_NODES, 12, "The width of the grid, in nodes."),
)
_FEATURES = (
    Param(
        "features",
        "Features",
        "one-hot",
        choices=("one-hot", "noisy", "random", "constant", "degree"),
        help="The node's block, its block plus noise, random numbers, 1, or its degree.",
    ),
    Param("noise", "Noise", 0.1, 0, 100, (0, 1), 0.01, help="The spread of noisy features."),
    _count("dimensions", "Dimensions", 3, 256, 8, "The number of random features."),
)


def _family(
    name: str,
    title: str,
    function: Callable[..., Structure],
    *params: Param,
    seeded: bool = True,
    size: Callable[[Mapping[str, Any]], int] = lambda values: values["nodes"],
) -> Generator:
    return Generator(name, title, params + _FEATURES, seeded, function, size)


GENERATORS: dict[str, Generator] = {
    each.name: each
    for each in (
        _family("block-model", "Block model", _structures.block_model, _NODES, *_BLOCKS),
        _family(
            "step-graphon",
            "Step graphon",
            _structures.step_graphon,
            *_BLOCKS,
            seeded=False,
            size=lambda values: values["blocks"],
        ),
        _family("hubs", "Hub graph", _structures.hub_graph, _NODES, *_HUBS),
        _family("heavy-tailed", "Heavy-tailed graph", _structures.heavy_tailed, _NODES, _LINKS),
        _family("erdos-renyi", "Erdős–Rényi graph", _structures.erdos_renyi, _NODES, _P),
        _family("regular", "Regular graph", _structures.regular, _NODES, _DEGREE),
        _family("path", "Path", _structures.path, _FEW, seeded=False),
        _family("cycle", "Cycle", _structures.cycle, _RING, seeded=False),
        _family("star", "Star", _structures.star, _FEW, seeded=False),
        _family("complete", "Complete graph", _structures.complete, _FEW, seeded=False),
        _family(
            "grid",
            "Grid",
            _structures.grid,
            *_SIDES,
            seeded=False,
            size=lambda values: values["rows"] * values["columns"],
        ),
    )
}

EXAMPLES: dict[str, Example] = {
    each.name: each
    for each in (
        Example(
            "karate",
            "Karate club",
            "W. W. Zachary (1977), through NetworkX.",
            "karate_club_graph",
            ("club",),
        ),
        Example(
            "les-miserables",
            "Les Misérables",
            "D. E. Knuth, The Stanford GraphBase (1993), through NetworkX.",
            "les_miserables_graph",
            ("centrality", "clustering"),
        ),
        Example(
            "florentine",
            "Florentine families",
            "R. L. Breiger and P. E. Pattison (1986), through NetworkX.",
            "florentine_families_graph",
            ("centrality", "clustering"),
        ),
    )
}


def generate(name: str, seed: int = 0, **params: Any) -> Graph:
    """Generate a graph of the family `name`, as a recipe with that source does.

    Parameters
    ----------
    name : str
        "block-model", "step-graphon", "hubs", "heavy-tailed", "erdos-renyi", "regular", "path",
        "cycle", "star", "complete" or "grid".
    seed : int
        A seed gives the same graph on every platform and in every release.
    **params
        The family's settings, such as `nodes`, which docs/recipes.md lists. `features` is
        "one-hot" (the node's block), "noisy", "random", "constant" or "degree". The block is
        also kept as the attribute "block".

    Returns
    -------
    graph : Graph

    Examples
    --------
    >>> generate("grid", rows=2, columns=3, features="degree")
    Graph('Grid', nodes=6, edges=7, features=1)
    """
    generator = look_up(GENERATORS, name, "generator")
    values = settle(generator.params, params, name)
    features = [values.pop(param.name) for param in _FEATURES]
    adjacency, blocks, masses = generator.function(stream(seed, name), **values)
    attributes = {"block": blocks.astype(str).tolist()}
    graph = Graph(adjacency, masses=masses, node_attributes=attributes, name=generator.title)
    return _with_features(graph, stream(seed, "features"), *features)


def _with_features(graph: Graph, rng: Stream, kind: str, noise: float, dimensions: int) -> Graph:
    if kind in DERIVED:
        return select_features(graph, [kind])
    if kind == "random":
        names = [f"x{column}" for column in range(dimensions)]
        return graph.replace(features=normal(rng, (graph.n_nodes, dimensions)), feature_names=names)
    graph = select_features(graph, ["block"])
    if kind == "one-hot":
        return graph
    table = graph.features.copy()
    table[:, draw_order(graph)] += noise * normal(rng, table.shape)
    return graph.replace(features=table)


def example(name: str) -> Graph:
    """Return a built-in graph, with each node's degree centrality and clustering as attributes."""
    return _load(look_up(EXAMPLES, name, "example"))


@cache
def _load(entry: Example) -> Graph:
    import networkx as nx

    source = getattr(nx, entry.function)()
    nodes = sorted(source)  # NetworkX does not promise an order
    clustering = nx.clustering(source)
    attributes = {
        "centrality": np.array([source.degree[node] for node in nodes]) / (len(nodes) - 1),
        "clustering": [clustering[node] for node in nodes],
    }
    for key in source.nodes[nodes[0]]:
        attributes[key] = [source.nodes[node][key] for node in nodes]
    adjacency = nx.to_scipy_sparse_array(source, nodes)
    graph = Graph(adjacency, node_names=nodes, node_attributes=attributes, name=entry.title)
    return select_features(graph, entry.features)
