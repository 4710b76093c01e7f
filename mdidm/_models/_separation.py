"""A mean network trained to tell two graphs apart, which gives a lower bound on mean-DIDM."""

from dataclasses import dataclass, field, replace

import numpy as np

from mdidm._distances import MeanDIDM, distance
from mdidm._graphs import Graph
from mdidm._models._architecture import mean_options
from mdidm._models._mpnn import MPNN
from mdidm._models._weights import Adam, Dense, GraphMatrices, Layer, PiecewiseLinear, Weights
from mdidm._text import NOISE
from mdidm._types import Floats, Progress

#: The untrained networks that the trained one is compared with.
_N_RANDOM = 10
_RATE = 0.03


@dataclass(frozen=True, eq=False)
class Separation:
    """A trained network and its `gap`. None with all norms ≤ 1 has one above `distance`."""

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
    options = mean_options(metric, [g, h])
    untrained = []
    for k in range(_N_RANDOM):
        own_seed = (seed * _N_RANDOM + k) % 2**32
        model = MPNN.random([g, h], "mean", metric.depth, own_seed, width=width, **options)
        layers = [x._replace(edge=metric.edge_cost * x.edge) for x in model._weights.layers]
        untrained.append(replace(model._weights, layers=tuple(layers)))
    graphs = model._architecture.matrices([g, h])
    scale = float(np.ptp(graphs.features[:-1], axis=0).max()) or 1.0
    signed_masses = np.array([1.0, -1.0]) @ graphs.pooling

    rng = np.random.RandomState(seed)
    best = _initial_weights(rng, untrained[0], graphs, metric.edge_cost)
    widest = 0.0
    curve = []
    for start in range(starts if metric.depth else 0):
        weights = _initial_weights(rng, untrained[start % _N_RANDOM], graphs, metric.edge_cost)
        adam = Adam(weights)
        fixed_head = tuple(Dense(0 * w, 0 * b) for w, b in weights.head)
        for step in range(steps):
            values = weights.forward(graphs)
            unit_gaps, gradient, sigma = best_activation(values.preactivations[-1], signed_masses)
            gap = float(np.linalg.norm(unit_gaps))
            if gap > widest:
                best = replace(weights, last_activation=sigma)
                widest = gap
            curve.append(widest)
            by_layer = weights.layer_gradients(graphs, values, -gradient * unit_gaps / (gap or 1.0))
            gradients = replace(weights, layers=by_layer, head=fixed_head)
            moved = adam.step(weights, gradients, _RATE * (1 - step / steps))
            layers = []
            for old, new in zip(weights.layers, moved.layers, strict=True):
                bias = old.bias + scale * (new.bias - old.bias)  # in the features' own units
                layers.append(_projected(new._replace(bias=bias), metric.edge_cost))
            weights = replace(weights, layers=tuple(layers))
            if progress and step % 20 == 0:
                progress((start * steps + step) / (starts * steps))

    outputs = [each.forward(graphs).output for each in (best, *untrained)]
    gap, *others = [float(np.linalg.norm(a - b)) for a, b in outputs]
    trained = MPNN(model._architecture, best)
    limit = distance(g, h, metric)
    return Separation(trained, limit, gap, np.array(others), np.array(curve or [gap]), scale)


def best_activation(values: Floats, signed: Floats) -> tuple[Floats, Floats, PiecewiseLinear]:
    """Return for each unit the widest gap that any 1-Lipschitz σ gives, its gradient, and that σ.

    By Kantorovich's duality the gap is the transport cost, on the line, between the two graphs'
    `values`, shape (nodes, units). `signed` is each node's mass, negative in the second graph.
    """
    order = np.argsort(values, axis=0)
    knots = np.take_along_axis(values, order, axis=0)
    surplus = np.cumsum(signed[order], axis=0)
    lengths = np.diff(knots, axis=0)
    gradient = np.empty_like(values)
    np.put_along_axis(gradient, order, np.abs(surplus - signed[order]) - np.abs(surplus), axis=0)
    heights = np.cumsum(-np.sign(surplus[:-1]) * lengths, axis=0)
    sigma = PiecewiseLinear(knots, np.vstack([np.zeros(values.shape[1]), heights]))
    return (np.abs(surplus[:-1]) * lengths).sum(axis=0), gradient, sigma


def _clipped(matrices: Floats, limit: float) -> Floats:
    """Return the nearest matrices with no singular value above `limit`."""
    if not matrices.size:
        return matrices
    left, values, right = np.linalg.svd(matrices, full_matrices=False)
    return np.asarray((left * np.minimum(values, limit)[..., None, :]) @ right)


def _projected(layer: Layer, edge_cost: float) -> Layer:
    """Return the nearest layer with norms of at most 1, and at most `edge_cost` on the edges."""
    matrices = _clipped(np.concatenate([layer.own[None], layer.neighbours]), 1.0)
    return Layer(matrices[0], matrices[1:], _clipped(layer.edge, edge_cost), layer.bias)


def _initial_weights(
    rng: np.random.RandomState, like: Weights, graphs: GraphMatrices, edge_cost: float
) -> Weights:
    """Return weights that lose no length, with each unit's kink at some node's value."""
    width = like.head[0].weight.shape[0]
    weights = Weights((), (Dense(np.eye(width), np.zeros(width)),), "abs", gin=False)
    for layer in like.layers:
        full = Layer(1e3 * layer.own, 1e3 * layer.neighbours, 1e3 * layer.edge, 0 * layer.bias)
        full = _projected(full, edge_cost)
        values = replace(weights, layers=(*weights.layers, full)).forward(graphs).preactivations[-1]
        kinks = values[rng.randint(len(values) - 1, size=width), np.arange(width)]
        weights = replace(weights, layers=(*weights.layers, full._replace(bias=-kinks)))
    return weights
