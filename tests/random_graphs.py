"""Small, awkward random graphs, and settings that cover every option of every distance."""

import numpy as np

import mdidm
from mdidm._distances._registry import METRICS

SETTINGS = [
    *(metric() for metric in METRICS.values()),
    mdidm.MeanDIDM(3),
    mdidm.MeanDIDM(lazy=0.3),
    mdidm.MeanDIDM(lazy=0.2, teleport=0.15),
    mdidm.MeanDIDM(lazy=0.5, isolated="blank"),
    mdidm.MeanDIDM(isolated="drop", teleport=0.1),
    mdidm.MeanDIDM(degree_floor=0.4),
    mdidm.MeanDIDM(edge_cost=0.7),
    mdidm.MeanDIDM(edge_cost=0.7, degree_floor=0.3),
    mdidm.MeanDIDM(relations="separate"),
    mdidm.MeanDIDM(relations="separate", edge_cost=0.5, isolated="blank"),
    mdidm.MeanDIDM(relations="pooled", edge_cost=1.5, lazy=0.25),
    mdidm.DIDM(mass_penalty=3.0),
    mdidm.TMD(3, weights=[0.2, 1.5, 0.7]),
    mdidm.TMD(weights=0.5),
    mdidm.TMD(epsilon=0.3, normalized=True),
    mdidm.WL(lazy=0.0),
]


def describe(metric):
    changed = [f"{k}={v}" for k, v in vars(metric).items() if v != getattr(type(metric)(), k)]
    return ",".join([metric.name, *changed])


def random_graph(rng, metric=None, scale=1.0, largest=7):
    """Any mix of ties, weights, directions, loops, isolated nodes, masses and edge labels."""
    n = rng.randint(1, largest + 1)
    directed = rng.rand() < 0.3

    def oriented(values):
        if directed:
            return values
        upper = np.triu(np.ones((n, n), bool)).reshape(n, n, *[1] * (values.ndim - 2))
        return np.where(upper, values, values.swapaxes(0, 1))

    present = oriented(rng.rand(n, n) < rng.choice([0.0, 0.2, 0.4, 0.6, 0.9]))
    if rng.rand() < 0.7:
        np.fill_diagonal(present, False)
    if getattr(metric, "isolated", "") == "drop":
        present[0, -1] = present[-1, 0] = True
    weights = present * (oriented(rng.uniform(0.1, 3, (n, n))) if rng.rand() < 0.4 else 1.0)
    features = rng.randint(0, 2, (n, 2)) if rng.rand() < 0.6 else rng.randn(n, 2)
    extras = {}
    if metric is not None and not metric._counts and rng.rand() < 0.3:
        extras["masses"] = rng.randint(1, 4, n)
    if rng.rand() < 0.7:
        extras["edge_features"] = oriented(rng.randint(0, 2, (n, n, 2))) * scale
    if rng.rand() < 0.7:
        share = oriented(rng.choice([0, 0.5, 1], (n, n)))
        first, second = rng.choice(["a", "b", "c"], 2, replace=False)
        extras["relations"] = {first: weights * share, second: weights * (1 - share)}
    return mdidm.Graph(weights, features * scale, **extras)


def relabelled(graph, rng):
    order = rng.permutation(graph.n_nodes)
    both = np.ix_(order, order)
    dense = graph.adjacency.toarray()
    edge_features = None
    if graph.edge_features is not None:
        edge_features = np.zeros((*dense.shape, graph.edge_features.shape[1]))
        edge_features[dense > 0] = graph.edge_features
        edge_features = edge_features[both]
    return mdidm.Graph(
        dense[both],
        graph.features[order],
        masses=graph.masses[order],
        edge_features=edge_features,
        relations={name: m.toarray()[both] for name, m in graph.relations.items()} or None,
    )
