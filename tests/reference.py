"""The distances, written straight from their definitions: dense arrays, one POT call per cell.

Nothing here shares code with the engine. Node n of a graph with n nodes is the blank.
"""

from collections import Counter

import numpy as np
import ot
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


def wasserstein(p, q, cost):
    keep = np.ix_(p > 0, q > 0)
    unit = cost[keep].max() or 1.0
    total = p.sum()
    value, log = ot.emd2(p[p > 0] / total, q[q > 0] / q.sum(), cost[keep] / unit, log=True)
    assert log["result_code"] == 1
    return value * unit * total


def unbalanced(p, q, cost, penalty):
    if p.sum() > q.sum():
        p, q, cost = q, p, cost.T
    gap = q.sum() - p.sum()
    if p.sum() == 0:
        return penalty * gap
    return wasserstein(np.append(p, gap), q, np.vstack([cost, 0 * q])) + penalty * gap


def matching(mine, theirs, cost, normalized):
    size = max(len(mine), len(theirs))
    if size == 0:
        return 0.0
    padded = cost[np.ix_(*([*nodes] + [-1] * (size - len(nodes)) for nodes in (mine, theirs)))]
    return padded[linear_sum_assignment(padded)].sum() / (size if normalized else 1)


class Plain:
    def __init__(self, graph, drop=False):
        a = graph.adjacency.toarray().T
        keep = (a + a.T).any(axis=0) if drop else np.ones(len(a), bool)
        both = np.ix_(keep, keep)
        self.a, self.x = a[both], graph.features[keep]
        self.mu = graph.masses[keep] / graph.masses[keep].sum()
        self.n = len(self.a)
        self.with_blank = np.vstack([self.x, 0 * self.x[0]])
        self.relations = {name: m.toarray().T[both] for name, m in graph.relations.items()}
        if not self.relations and a.any():
            self.relations = {"": self.a}
        self.e = None
        if graph.edge_features is not None:
            e = np.zeros((*a.shape, graph.edge_features.shape[1]))
            e[a.T > 0] = graph.edge_features
            self.e = e.transpose(1, 0, 2)[both]

    def law(self, i, parts, width, lazy=0.0, teleport=0.0, degree_floor=0.0, isolated="self"):
        """(node, mass, tag) triples. `parts` are (weights, relation's one-hot vector) pairs."""
        none = np.zeros(width + len(parts[0][1]))
        if i == self.n:
            return [(i, 1.0, none)]
        p = [
            (u, a[i, u] * self.mu[u], np.append(self.tag(i, u, width), one_hot))
            for a, one_hot in parts
            for u in np.flatnonzero(a[i])
        ]
        degree = sum(mass for _, mass, _ in p)
        everyone = [(u, self.mu[u], none) for u in range(self.n)]
        if degree_floor:
            p = [(u, mass / max(degree, degree_floor), tag) for u, mass, tag in p]
            return [*p, (self.n, max(0, 1 - degree / degree_floor), none)]
        if degree:
            p = [(u, mass / degree, tag) for u, mass, tag in p]
        else:
            p = everyone if teleport else [(self.n if isolated == "blank" else i, 1.0, none)]
        return [
            *((u, (1 - lazy - teleport) * mass, tag) for u, mass, tag in p),
            (i, lazy, none),
            *((u, teleport * mass, tag) for u, mass, tag in everyone),
        ]

    def tag(self, i, u, width):
        return np.zeros(width) if self.e is None else self.e[i, u]

    def walk(self, lazy=0.0):
        p = self.a * self.mu
        p[np.diag_indices(self.n)] += p.sum(axis=1) == 0
        return lazy * np.eye(self.n) + (1 - lazy) * p / p.sum(axis=1, keepdims=True)


def _cells(function, mine, theirs):
    return np.array([[function(p, q) for q in theirs] for p in mine])


def mean_didm(g, h, depth, edge_cost=0.0, relations="off", **options):
    g, h = (Plain(each, options.get("isolated") == "drop") for each in (g, h))
    width = max((each.e.shape[2] for each in (g, h) if each.e is not None), default=0)
    names = sorted({*g.relations, *h.relations}) or [""]

    def laws(graph):
        parts = [graph.relations.get(name, 0 * graph.a) for name in names]
        sets = {
            "off": [[(graph.a, [])]],
            "separate": [[(a, [])] for a in parts],
            "pooled": [list(zip(parts, np.eye(len(names)), strict=True))],
        }[relations]
        return [[graph.law(i, s, width, **options) for i in range(graph.n + 1)] for s in sets]

    def move(p, q):
        (us, a, e), (vs, b, f) = (map(np.array, zip(*law, strict=True)) for law in (p, q))
        tags = np.linalg.norm(e[:, None] - f[None], axis=2)
        return wasserstein(a, b, costs[-1][np.ix_(us, vs)] + edge_cost * tags)

    costs = [cdist(g.with_blank, h.with_blank)]
    for _ in range(depth):
        terms = [_cells(move, *pair) for pair in zip(laws(g), laws(h), strict=True)]
        costs.append(costs[-1] + sum(terms))
    value = wasserstein(g.mu, h.mu, costs[-1][:-1, :-1])
    has_blank = options.get("isolated") == "blank" or options.get("degree_floor")
    return value, costs if has_blank else [each[:-1, :-1] for each in costs]


def didm(g, h, depth, mass_penalty=1.0):
    g, h = Plain(g), Plain(h)
    costs = [cdist(g.x, h.x)]
    for _ in range(depth):
        moved = _cells(
            lambda p, q: unbalanced(p, q, costs[-1], mass_penalty), g.a * g.mu, h.a * h.mu
        )
        costs.append(costs[-1] + moved)
    return wasserstein(g.mu, h.mu, costs[-1]), costs


def tmd(g, h, depth, weights="pascal", epsilon=1.0, normalized=False):
    g, h = Plain(g), Plain(h)
    if weights == "pascal":
        weights = [epsilon * t / (depth - t + 1) for t in range(1, depth + 1)]
    mine, theirs = ([*map(np.flatnonzero, each.a), []] for each in (g, h))
    costs = [cdist(g.with_blank, h.with_blank)]
    for weight in np.broadcast_to(weights, depth):
        matched = _cells(lambda p, q: matching(p, q, costs[-1], normalized), mine, theirs)
        costs.append(costs[0] + weight * matched)
    return matching(range(g.n), range(h.n), costs[-1], normalized), costs


def wl(g, h, depth, lazy=0.6):
    g, h = Plain(g), Plain(h)
    costs = [cdist(g.x, h.x)]
    for _ in range(depth):
        costs.append(_cells(lambda p, q: wasserstein(p, q, costs[-1]), g.walk(lazy), h.walk(lazy)))
    p, q = (each.mu * (each.a @ each.mu if each.a.any() else 1) for each in (g, h))
    return wasserstein(p / p.sum(), q / q.sum(), costs[-1]), costs


def wl_histogram(g, h, depth):
    g, h = Plain(g), Plain(h)
    colours = [[tuple(row) for row in each.x] for each in (g, h)]
    value, costs = 0.0, [0]
    for _ in range(depth + 1):
        mine, theirs = map(Counter, colours)
        value += sum(abs(mine[c] / g.n - theirs[c] / h.n) for c in {*mine, *theirs}) / 2
        costs.append(costs[-1] + _cells(lambda a, b: float(a != b), *colours))
        colours = [
            [(own[i], *sorted(own[u] for u in np.flatnonzero(each.a[i]))) for i in range(each.n)]
            for each, own in zip((g, h), colours, strict=True)
        ]
    return value, costs[1:]


def wwl(g, h, depth):
    g, h = Plain(g), Plain(h)
    xs, ys = [g.x], [h.x]
    for _ in range(depth):
        xs.append((xs[-1] + g.walk() @ xs[-1]) / 2)
        ys.append((ys[-1] + h.walk() @ ys[-1]) / 2)
    costs = [cdist(np.hstack(xs[: t + 1]), np.hstack(ys[: t + 1])) for t in range(depth + 1)]
    return wasserstein(g.mu, h.mu, costs[-1]), costs


REFERENCES = {
    "mean-didm": mean_didm,
    "didm": didm,
    "tmd": tmd,
    "wl": wl,
    "wl-histogram": wl_histogram,
    "wwl": wwl,
}


def reference(g, h, metric):
    """The distance and the list of cost matrices for a settings object."""
    return REFERENCES[metric.name](g, h, **vars(metric))
