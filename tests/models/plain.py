"""The networks and their bounds, straight from the definitions: one node and one edge at a time."""

import numpy as np
from scipy.spatial.distance import cdist

import mdidm
from tests.random_graphs import random_graph
from tests.reference import Plain, wasserstein

SIGMA = {"relu": lambda x: x * (x > 0), "tanh": np.tanh, "abs": abs, "identity": lambda x: x}

#: Arguments of MPNN.random that cover every kind of network.
KINDS = [
    {},
    {"norm": (0.4, 1.7)},
    {"lazy": 0.3},
    {"lazy": 0.2, "teleport": 0.15},
    {"isolated": "blank"},
    {"isolated": "drop"},
    {"degree_floor": 0.4},
    {"edge_features": True},
    {"edge_features": True, "degree_floor": 0.3},
    {"relations": "separate"},
    {"relations": "separate", "edge_features": True, "isolated": "blank"},
    {"relations": "pooled", "edge_features": True, "lazy": 0.25},
    {"relations": "pooled"},
    {"aggregation": "normalized-sum"},
    {"aggregation": "normalized-sum", "norm": (0.3, 2.0)},
    {"aggregation": "sum"},
    {"aggregation": "sum", "epsilon": 0.4, "norm": 1.3},
    {"aggregation": "sum", "message_map": True, "epsilon": 1.5},
]


def graphs_for(kind, rng, count):
    fitting = mdidm.MeanDIDM(isolated=kind.get("isolated", "self"))
    fitting = mdidm.TMD() if kind.get("aggregation") == "sum" else fitting
    graphs = [random_graph(rng, fitting) for _ in range(count)]
    while graphs[0].edge_features is None or not graphs[0].n_edges:
        graphs[0] = random_graph(rng, fitting)
    return graphs


def laws(model, graph):
    """For each relation and node, the blank included: (sender, mass, edge features) triples."""
    law = model._architecture.mean
    g = Plain(graph, law.isolated == "drop")
    if model.aggregation != "mean":
        a = g.a * g.mu if model.aggregation == "normalized-sum" else 1.0 * (g.a > 0)
        rows = [[(u, row[u], np.zeros(0)) for u in np.flatnonzero(row)] for row in a]
        return g, [[*rows, []]]
    g.e = g.e if law.edge_width else None
    known = law.known_relations
    sets = [[(g.a, [])]]
    if law.relations == "separate":
        sets = [[(g.relations.get(name, 0 * g.a), [])] for name in known]
    if law.relations == "pooled":
        parts = (g.relations or {"": g.a}).items()
        sets = [[(a, [float(name == each) for each in known]) for name, a in parts]]
    options = {key: getattr(law, key) for key in ("lazy", "teleport", "degree_floor", "isolated")}
    return g, [[g.law(i, s, law.edge_width, **options) for i in range(g.n + 1)] for s in sets]


def run(model, graph):
    """The output and the hidden states."""
    weights, (g, every) = model._weights, laws(model, graph)
    sigma, states = SIGMA[weights.activation], [g.with_blank]
    for layer in weights.layers:
        h, rows = states[-1], []
        for i in range(g.n + 1):
            total = h[i] @ layer.own + layer.bias
            for law, matrix in zip(every, layer.neighbours, strict=True):
                for u, mass, e in law[i]:
                    message = h[u] @ matrix @ layer.own if weights.gin else h[u] @ matrix
                    total = total + mass * (message + e @ layer.edge)
            rows.append(sigma(total))
        states.append(np.array(rows))
    x = (g.mu if model.readout == "mean" else np.ones(g.n)) @ states[-1][:-1]
    for k, dense in enumerate(weights.head):
        x = (sigma(x) if k else x) @ dense.weight + dense.bias
    return x, [h[:-1] for h in states]


def norm(matrix):
    return np.linalg.svd(matrix, compute_uv=False).max() if matrix.size else 0.0


def aware_bound(model, g, h):
    """The model-aware bound of a mean network, and each D_t."""
    (g, mine), (h, theirs) = laws(model, g), laws(model, h)
    costs = [cdist(g.with_blank, h.with_blank)]
    for layer in model._weights.layers:
        new = norm(layer.own) * costs[-1]
        for p, q, matrix in zip(mine, theirs, layer.neighbours, strict=True):
            for i, j in np.ndindex(new.shape):
                (us, a, e), (vs, b, f) = (map(np.array, zip(*x, strict=True)) for x in (p[i], q[j]))
                tags = np.linalg.norm(e[:, None] - f[None], axis=2)
                cost = norm(matrix) * costs[-1][np.ix_(us, vs)] + norm(layer.edge) * tags
                new[i, j] += wasserstein(a, b, cost)
        costs.append(new)
    head = np.prod([norm(dense.weight) for dense in model._weights.head])
    return head * wasserstein(g.mu, h.mu, costs[-1][:-1, :-1]), [c[:-1, :-1] for c in costs]
