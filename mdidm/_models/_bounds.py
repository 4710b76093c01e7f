"""Proven bounds on how far a network's output can move."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from mdidm._distances import DIDM, TMD, MeanDIDM, Metric, pairwise, relation_names
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._design import READOUT_OF, Design
from mdidm._models._layers import Norms, Weights
from mdidm._models._model_distance import ModelDistance
from mdidm._types import Floats, Progress


def why_unbounded(design: Design, weights: Weights) -> str | None:
    """The reason why no bound is proven, or None if one is."""
    fitting = READOUT_OF[design.aggregation]
    if design.readout != fitting:
        return (
            f"No bound is proven for {design.aggregation} aggregation with a {design.readout} "
            f"readout. It has one with a {fitting} readout."
        )
    if design.aggregation == "sum" and any(layer.bias.any() for layer in weights.layers):
        return (
            "No bound is proven for sum aggregation with biases: a node with zero features is "
            "free under TMD, yet it moves the output. Make the network with bias=False."
        )
    return None


def model_distance(design: Design, weights: Weights) -> ModelDistance:
    return replace(design.law, norms=weights.norms())


def fitting_metric(design: Design, weights: Weights) -> Metric:
    """The distance, with its settings, that this aggregation is stable under."""
    depth = len(weights.layers)
    if design.aggregation == "mean":
        return design.law.plain()
    if design.aggregation == "normalized-sum":
        return DIDM(depth)
    ratios = [n.neighbours[0] / n.own for n in weights.norms() if n.own]
    # Rounded so that a GIN's ε reads as it was given; `_sum_constant` is right for any ε.
    epsilon = float(f"{min(max(ratios, default=0.0), 1e9):.12g}")
    return TMD(depth, epsilon=epsilon or float(_listens(weights)))


def _listens(weights: Weights) -> bool:
    return any(n.neighbours[0] for n in weights.norms())


def bounds(
    design: Design,
    weights: Weights,
    graphs: Sequence[Graph],
    others: Sequence[Graph] | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The tightest proven bound on the output gap for each pair, shaped as by `pairwise`."""
    if reason := why_unbounded(design, weights):
        raise InputError(reason)
    mine = [design.seen(graph) for graph in graphs]
    theirs = None if others is None else [design.seen(graph) for graph in others]
    factor: float | Floats = 1.0
    metric = fitting_metric(design, weights)
    if isinstance(metric, DIDM):
        rows = _largest_states(design, weights, mine)
        columns = rows if theirs is None else _largest_states(design, weights, theirs)
        largest = [np.maximum.outer(a, b) for a, b in zip(rows, columns, strict=True)]
        factor = _didm_constant(weights.norms(), largest, metric.mass_penalty)
    elif isinstance(metric, TMD):
        factor = _sum_constant(weights.norms(), metric.epsilon)
    else:
        metric = model_distance(design, weights)
    return weights.head_norm() * factor * pairwise(mine, theirs, metric, progress=progress)


def slope(
    design: Design, weights: Weights, metric: Metric, graphs: Sequence[Graph]
) -> float | None:
    """A proven L with gap ≤ L × `metric` on every pair of these graphs, or None."""
    fitting, norms = fitting_metric(design, weights), weights.norms()
    if why_unbounded(design, weights) or type(metric) is not type(fitting):
        return None
    if metric.depth < fitting.depth or not design.nodes.agree([g.feature_names for g in graphs]):
        return None
    constant: float | None = None
    if isinstance(metric, MeanDIDM) and _same_law(design, metric, graphs):
        constant = 1.0
        for n in norms:
            edge = n.edge / metric.edge_cost if n.edge else 0.0
            constant = max(constant * max(n.own, *n.neighbours), edge)
    elif isinstance(metric, DIDM):
        largest = [each.max() for each in _largest_states(design, weights, graphs)]
        constant = float(_didm_constant(norms, largest, metric.mass_penalty))
    elif isinstance(metric, TMD) and metric.weights == "pascal" and not metric.normalized:
        blind = not metric.epsilon and _listens(weights)
        constant = None if blind else _sum_constant(norms, metric.epsilon)
    return None if constant is None else weights.head_norm() * constant


def _same_law(design: Design, metric: MeanDIDM, graphs: Sequence[Graph]) -> bool:
    law = design.law
    if replace(metric, depth=law.depth, edge_cost=0.0) != replace(law.plain(), edge_cost=0.0):
        return False
    if law.n_tags and not metric.edge_cost:
        return False
    tagged = [g.edge_feature_names for g in graphs if g.edge_features is not None]
    if design.edges.width and not design.edges.agree(tagged):
        return False
    # mean-DIDM has no term for a relation that both graphs lack, whereas the network has one.
    needed = set(law.known_relations) if law.relations == "separate" else set()
    return sum(not needed <= set(relation_names([graph])) for graph in graphs) <= 1


def _largest_states(design: Design, weights: Weights, graphs: Sequence[Graph]) -> list[Floats]:
    """B_0 … B_{depth-1}, by graph."""
    batch = design.batch(graphs)
    states = weights.forward(design.wire(batch)).states[:-1]
    return [np.maximum.reduceat(np.linalg.norm(h[:-1], axis=1), batch.start[:-1]) for h in states]


def _didm_constant(norms: Sequence[Norms], largest: Sequence[Floats], penalty: float) -> Floats:
    """C_t = max(‖W_s‖·C_{t-1}, ‖W_n‖·max(C_{t-1}, B_{t-1} / penalty))."""
    constant = np.array(1.0)
    for n, state in zip(norms, largest, strict=True):
        moved = n.neighbours[0] * np.maximum(constant, state / penalty)
        constant = np.maximum(n.own * constant, moved)
    return constant


def _sum_constant(norms: Sequence[Norms], epsilon: float) -> float:
    """Π L_t, where a layer moves by at most L_t·(own change + ε·the neighbours' change).

    For a GIN under its own ε, L_t is Lip(φ).
    """
    return prod(max(n.own, n.neighbours[0] / epsilon if epsilon else 0.0) for n in norms)
