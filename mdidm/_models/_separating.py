"""A mean network trained to tell two graphs apart, which gives a lower bound on mean-DIDM."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdidm._distances import MeanDIDM, Metric, distance
from mdidm._graphs import Graph
from mdidm._models._mpnn import MPNN
from mdidm._models._weights import Adam, Bends, Dense, Layer, Weights, Wiring
from mdidm._text import NOISE
from mdidm._types import Floats, Progress

_RANDOM = 10
_RATE = 0.03


@dataclass(frozen=True, eq=False)
class Separation:
    """No network with all norms ≤ 1 has a gap above `distance`."""

    model: MPNN
    distance: float
    gap: float
    random_gaps: Floats = field(repr=False)
    curve: Floats = field(repr=False)  # the widest gap so far, by step
    scale: float = field(repr=False)  # of the features, for telling a distance from noise

    @property
    def share(self) -> float | None:
        """gap ÷ distance, or None at distance 0."""
        return self.gap / self.distance if self.distance > NOISE * self.scale else None


def mean_options(metric: MeanDIDM, graphs: Sequence[Graph]) -> dict[str, Any]:
    """The arguments of `MPNN.random` for a mean network that sees what `metric` sees."""
    priced = metric.edge_cost > 0
    return {
        "lazy": metric.lazy,
        "teleport": metric.teleport,
        "degree_floor": metric.degree_floor,
        "isolated": metric.isolated,
        "edge_features": priced and any(g.edge_features is not None for g in graphs),
        "relations": "off" if metric.relations == "pooled" and not priced else metric.relations,
    }


def mean_options_among(
    metrics: Sequence[Metric], aggregation: str, graphs: Sequence[Graph]
) -> dict[str, Any]:
    """Return `mean_options` of the mean-DIDM among `metrics`, if the aggregation is the mean."""
    found = [metric for metric in metrics if isinstance(metric, MeanDIDM)]
    return mean_options(found[0], graphs) if found and aggregation == "mean" else {}


def network_for(graphs: Sequence[Graph], metric: MeanDIDM, seed: int = 0, width: int = 16) -> MPNN:
    """A random mean network whose gap is at most `metric`."""
    model = MPNN.random(
        graphs, "mean", metric.depth, seed, width=width, **mean_options(metric, graphs)
    )
    layers = (layer._replace(edge=metric.edge_cost * layer.edge) for layer in model._weights.layers)
    return MPNN(model._design, replace(model._weights, layers=tuple(layers)))


def separate(
    g: Graph,
    h: Graph,
    metric: MeanDIDM | None = None,
    seed: int = 0,
    *,
    width: int = 16,
    steps: int = 300,
    starts: int = 2,
    progress: Progress | None = None,
) -> Separation:
    """Widen the gap by projected gradient ascent from a few starts, and keep the best network.

    Inner layers use σ = |·|. Each unit of the last layer gets the best 1-Lipschitz σ there is.
    """
    metric = metric or MeanDIDM()
    drawn = [
        network_for([g, h], metric, (seed * _RANDOM + k) % 2**32, width) for k in range(_RANDOM)
    ]
    design = drawn[0]._design
    wiring = design.wire([g, h])
    scale = float(np.ptp(wiring.features[:-1], axis=0).max()) or 1.0
    rng = np.random.RandomState(seed)
    signed = np.array([1.0, -1.0]) @ wiring.pool
    best = _start(rng, drawn[0]._weights, wiring, metric.edge_cost)
    widest, curve = 0.0, []
    for start in range(starts if metric.depth else 0):
        weights = _start(rng, drawn[start % _RANDOM]._weights, wiring, metric.edge_cost)
        adam, still = Adam(weights), tuple(Dense(0 * w, 0 * b) for w, b in weights.head)
        for step in range(steps):
            done = weights.forward(wiring)
            apart, slope, bends = _best_bends(done.before[-1], signed)
            gap = float(np.linalg.norm(apart))
            if gap > widest:
                best, widest = replace(weights, bends=bends), gap
            curve.append(widest)
            layers = weights.through_layers(wiring, done, -slope * apart / (gap or 1.0))
            gradient = replace(weights, layers=layers, head=still)
            moved = adam.step(weights, gradient, _RATE * (1 - step / steps))
            weights = _feasible(weights, moved, scale, metric.edge_cost)
            if progress and step % 20 == 0:
                progress((start * steps + step) / (starts * steps))
    outputs = [each.forward(wiring).output for each in (best, *(m._weights for m in drawn))]
    gaps = np.array([np.linalg.norm(a - b) for a, b in outputs])
    path = np.array(curve or [gaps[0]])
    return Separation(
        MPNN(design, best), distance(g, h, metric), gaps[0].item(), gaps[1:], path, scale
    )


def _best_bends(values: Floats, signed: Floats) -> tuple[Floats, Floats, Bends]:
    """For each unit: the widest gap that any 1-Lipschitz σ gives, its gradient, and that σ.

    By Kantorovich's duality the gap is the transport cost, on the line, between the two graphs'
    values of the unit. `signed` is each node's mass, negative in the second graph.
    """
    order = np.argsort(values, axis=0)
    knots, ahead = np.take_along_axis(values, order, axis=0), np.cumsum(signed[order], axis=0)
    lengths, slope = np.diff(knots, axis=0), np.empty_like(values)
    np.put_along_axis(slope, order, np.abs(ahead - signed[order]) - np.abs(ahead), axis=0)
    heights = np.cumsum(-np.sign(ahead[:-1]) * lengths, axis=0)
    bends = Bends(knots, np.vstack([np.zeros(values.shape[1]), heights]))
    return (np.abs(ahead[:-1]) * lengths).sum(axis=0), slope, bends


def _clipped(matrices: Floats, limit: float) -> Floats:
    """The nearest matrices with no singular value above `limit`."""
    if not matrices.size:
        return matrices
    left, values, right = np.linalg.svd(matrices, full_matrices=False)
    return np.asarray((left * np.minimum(values, limit)[..., None, :]) @ right)


def _projected(layer: Layer, edge_cost: float) -> Layer:
    square = _clipped(np.concatenate([layer.own[None], layer.neighbours]), 1.0)
    return Layer(square[0], square[1:], _clipped(layer.edge, edge_cost), layer.bias)


def _feasible(weights: Weights, moved: Weights, scale: float, edge_cost: float) -> Weights:
    """The step to `moved`, within the norms' limits. Biases move in the features' own units."""
    layers = (
        _projected(new._replace(bias=old.bias + scale * (new.bias - old.bias)), edge_cost)
        for old, new in zip(weights.layers, moved.layers, strict=True)
    )
    return replace(weights, layers=tuple(layers))


def _start(rng: np.random.RandomState, like: Weights, wiring: Wiring, edge_cost: float) -> Weights:
    """Weights that lose no length, with each unit's fold placed at some node's value."""
    width = like.head[0].weight.shape[0]
    weights = Weights((), (Dense(np.eye(width), np.zeros(width)),), "abs", gin=False)
    for layer in like.layers:
        full = Layer(1e3 * layer.own, 1e3 * layer.neighbours, 1e3 * layer.edge, 0 * layer.bias)
        full = _projected(full, edge_cost)
        values = replace(weights, layers=(*weights.layers, full)).forward(wiring).before[-1]
        folds = values[rng.randint(len(values) - 1, size=width), np.arange(width)]
        weights = replace(weights, layers=(*weights.layers, full._replace(bias=-folds)))
    return weights
