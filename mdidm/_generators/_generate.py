"""Generated graphs with their features, and the real graphs that NetworkX ships."""

from functools import cache
from typing import Any, NamedTuple

from mdidm._drafts import DERIVED
from mdidm._generators._families import GENERATORS
from mdidm._generators._sampling import normal, stream
from mdidm._graphs import Graph, draw_order, select_features
from mdidm._params import checked_params, look_up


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
        The family's settings, such as `nodes`, which the manual lists. `features` is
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
    values = checked_params(generator.params, params, name)
    kind = values.pop("features")
    noise = values.pop("noise")
    dimensions = values.pop("dimensions")
    adjacency, blocks, masses = generator.function(stream(seed, name), **values)
    attributes = {"block": blocks.astype(str).tolist()}
    graph = Graph(adjacency, masses=masses, node_attributes=attributes, name=generator.title)
    rng = stream(seed, "features")
    if kind == "random":
        names = [f"x{column}" for column in range(dimensions)]
        return graph.replace(features=normal(rng, (graph.n_nodes, dimensions)), feature_names=names)
    graph = select_features(graph, [kind if kind in DERIVED else "block"])
    if kind != "noisy":
        return graph
    table = graph.features.copy()
    table[:, draw_order(graph)] += noise * normal(rng, table.shape)
    return graph.replace(features=table)


class Example(NamedTuple):
    """A real graph. `function` names the NetworkX function that gives it."""

    title: str
    function: str
    credit: str


EXAMPLES = {
    "karate": Example(
        "Karate club", "karate_club_graph", "W. W. Zachary (1977), through NetworkX."
    ),
    "les-miserables": Example(
        "Les Misérables",
        "les_miserables_graph",
        "D. E. Knuth, The Stanford GraphBase (1993), through NetworkX.",
    ),
    "florentine": Example(
        "Florentine families",
        "florentine_families_graph",
        "R. L. Breiger and P. E. Pattison (1986), through NetworkX.",
    ),
}


@cache
def example(name: str) -> Graph:
    """Return a real graph, with each node's degree centrality and clustering as attributes.

    Those are its features too, unless its nodes have an attribute of their own.
    """
    import networkx as nx

    entry = look_up(EXAMPLES, name, "example")
    source = getattr(nx, entry.function)()
    nodes = sorted(source)  # NetworkX does not promise an order
    clustering = nx.clustering(source)
    measures = {
        "centrality": [source.degree[node] / (len(nodes) - 1) for node in nodes],
        "clustering": [clustering[node] for node in nodes],
    }
    own = {key: [source.nodes[node][key] for node in nodes] for key in source.nodes[nodes[0]]}
    adjacency = nx.to_scipy_sparse_array(source, nodes)
    graph = Graph(adjacency, node_names=nodes, node_attributes=measures | own, name=entry.title)
    return select_features(graph, list(own or measures))
