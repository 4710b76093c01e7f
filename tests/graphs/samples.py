"""Awkward graphs, and a digest that ignores the last digits of features."""

import re

import numpy as np

from mdidm import Graph
from mdidm._recipes import check_recipe


def rich_graph(seed=0, n=9, directed=False):
    """Weights, self-loops, masses, names, attributes, edge features and overlapping relations."""
    rng = np.random.RandomState(seed)

    def table(*shape):
        values = rng.randint(1, 9, (n, n, *shape)) / 4
        return values if directed else np.minimum(values, values.swapaxes(0, 1))

    plus, minus = table() * (table() > 1.25), table() * (table() > 1.25)
    plus[0, 0] = plus[1, 2] = plus[2, 1] = minus[1, 3] = minus[3, 1] = 1
    kinds = np.arange(n) % 2
    return Graph(
        plus + minus,
        np.column_stack([np.eye(2)[kinds], np.arange(n)]),
        masses=rng.randint(1, 5, n),
        feature_names=["kind=a", "kind=b", "degree"],
        node_names=[f"v{i}" for i in range(n)],
        node_attributes={"kind": ["ab"[k] for k in kinds], "age": [None, *range(1, n)]},
        edge_features=table(2),
        edge_feature_names=["length", "angle"],
        relations={"plus": plus, "minus": minus},
        name="rich",
    )


AWKWARD = {
    "rich": rich_graph(),
    "directed": rich_graph(1, directed=True),
    "one node": Graph([[0]]),
    "one loop": Graph([[2]], [[1.0, 2.0]]),
    "edgeless": Graph(np.zeros((4, 4)), np.eye(4), edge_features=np.zeros((0, 2))),
    "complete": Graph(1 - np.eye(4)),
}


def rounded_digest(graph):
    return graph.replace(features=graph.features.round(6)).digest[:16]


def edge_set(graph):
    return set(zip(*(ends.tolist() for ends in graph.edges), strict=True))


def with_features(recipe, chosen, categorical=()):
    return check_recipe(recipe | {"features": {"chosen": chosen, "categorical": categorical}})


def achieved(done):
    """The number of edges that a perturbation says it changed."""
    return int(re.search(r"(\d+) edge", done.summary)[1])
