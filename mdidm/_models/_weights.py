"""A network's weights, and the passes forward and backward through them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdidm._models._layers._kind import LayerKind, Norms
from mdidm._types import Floats, Sparse

#: Each is 1-Lipschitz and 0 at 0, as the bounds require; with it, its slope.
ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "relu": (lambda x: np.maximum(x, 0), lambda x: (x > 0).astype(np.float64)),
    "tanh": (np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "abs": (np.abs, np.sign),
    "identity": (np.positive, np.ones_like),
}


def spectral_norm(matrix: Floats) -> float:
    return float(np.linalg.norm(matrix, 2)) if matrix.size else 0.0


class Layer(NamedTuple):
    """σ(h·own + Σ_a M_a·h·neighbours[a] + ē·edge + bias), where ē is the mean edge feature."""

    own: Floats
    neighbours: Floats  # one matrix for each relation; in a GIN, the message map
    edge: Floats
    bias: Floats


class Dense(NamedTuple):
    weight: Floats
    bias: Floats


class Bends(NamedTuple):
    """A 1-Lipschitz activation for each unit, piecewise linear through its column of points."""

    knots: Floats
    values: Floats

    def __call__(self, x: Floats) -> Floats:
        units = zip(x.T, self.knots.T, self.values.T, strict=True)
        return np.column_stack([np.interp(*unit) for unit in units])


@dataclass(frozen=True, eq=False)
class Wiring:
    """Some graphs as a network meets them. The last row of every array is the blank."""

    features: Floats
    gather: Sequence[Sparse]  # M_a, whose row i says how much node i takes from each node
    edges: Floats  # ē
    pool: Sparse  # graphs × nodes


class Pass(NamedTuple):
    """What a forward pass leaves for the backward one."""

    states: list[Floats]  # h_0 … h_depth
    before: list[Floats]  # each layer's argument of σ
    head: list[Floats]  # the readout, then each dense layer's value before σ

    @property
    def output(self) -> Floats:
        return self.head[-1]


@dataclass(frozen=True, eq=False)
class Weights:
    """With `gin`, a layer is φ(h + ψ(M·h)) with φ(x) = σ(x·own + bias) and ψ(x) = x·neighbours."""

    layers: tuple[Layer, ...]
    head: tuple[Dense, ...]
    activation: str
    gin: bool
    bends: Bends | None = None  # in place of the last layer's σ, once training is over

    def mixing(self, layer: Layer) -> Floats:
        """W_n for each relation."""
        return layer.neighbours @ layer.own if self.gin else layer.neighbours

    def norms(self) -> tuple[Norms, ...]:
        return tuple(
            Norms(
                spectral_norm(layer.own),
                tuple(map(spectral_norm, self.mixing(layer))),
                spectral_norm(layer.edge),
            )
            for layer in self.layers
        )

    def head_norm(self) -> float:
        """K, the Lipschitz constant of the head."""
        return float(np.prod([spectral_norm(dense.weight) for dense in self.head]))

    def arrays(self) -> Iterator[Floats]:
        for part in (*self.layers, *self.head):
            yield from part

    def with_arrays(self, arrays: Sequence[Floats]) -> "Weights":
        """The inverse of `arrays`."""
        rest = iter(arrays)
        layers = tuple(Layer(*(next(rest) for _ in layer)) for layer in self.layers)
        head = tuple(Dense(next(rest), next(rest)) for _ in self.head)
        return Weights(layers, head, self.activation, self.gin)

    def forward(self, wiring: Wiring) -> Pass:
        sigma = ACTIVATIONS[self.activation][0]
        states, before = [wiring.features], []
        for layer in self.layers:
            total = LayerKind.forward(states[-1], wiring.gather, layer.own, self.mixing(layer))
            total += layer.bias
            if layer.edge.size:
                total += wiring.edges @ layer.edge
            before.append(total)
            bent = self.bends if len(before) == len(self.layers) else None
            states.append((bent or sigma)(total))
        head = [wiring.pool @ states[-1]]
        for k, dense in enumerate(self.head):
            head.append((sigma(head[-1]) if k else head[-1]) @ dense.weight + dense.bias)
        return Pass(states, before, head)

    def backward(self, wiring: Wiring, done: Pass, slope: Floats) -> "Weights":
        """The gradient of a loss whose gradient in the outputs is `slope`."""
        sigma, sigma_slope = ACTIVATIONS[self.activation]
        head = []
        for k, dense in reversed(list(enumerate(self.head))):
            x = done.head[k]
            head.append(Dense((sigma(x) if k else x).T @ slope, slope.sum(axis=0)))
            slope = slope @ dense.weight.T * (sigma_slope(x) if k else 1.0)
        slope = wiring.pool.T @ slope
        layers = (
            self.through_layers(wiring, done, slope * sigma_slope(done.before[-1]))
            if self.layers
            else ()
        )
        return Weights(layers, tuple(head[::-1]), self.activation, self.gin)

    def through_layers(self, wiring: Wiring, done: Pass, here: Floats) -> tuple[Layer, ...]:
        """The layers' gradients, given the gradient in the argument of the last σ."""
        layers = []
        for t, layer in reversed(list(enumerate(self.layers))):
            h = done.states[t]
            sent = [gather.T @ here for gather in wiring.gather]
            own, mixing = h.T @ here, np.stack([h.T @ each for each in sent])
            if self.gin:
                own, mixing = own + layer.neighbours[0].T @ mixing[0], mixing @ layer.own.T
            layers.append(Layer(own, mixing, wiring.edges.T @ here, here.sum(axis=0)))
            if t:
                slope = here @ layer.own.T
                for each, matrix in zip(sent, self.mixing(layer), strict=True):
                    slope += each @ matrix.T
                here = slope * ACTIVATIONS[self.activation][1](done.before[t - 1])
        return tuple(layers[::-1])


def with_norm(rng: np.random.RandomState, rows: int, columns: int, norm: float) -> Floats:
    """A Gaussian matrix, scaled to this spectral norm."""
    matrix = rng.standard_normal((rows, columns))
    return matrix * (norm / (spectral_norm(matrix) or 1.0))


class Adam:
    """Kingma and Ba's optimiser, over all arrays of a network."""

    def __init__(self, weights: Weights) -> None:
        self._shapes = [array.shape for array in weights.arrays()]
        self._ends = np.cumsum([array.size for array in weights.arrays()])
        self._mean, self._square = np.zeros((2, self._ends[-1]))
        self._steps = 0

    def step(self, weights: Weights, gradient: Weights, rate: float) -> Weights:
        flat, slope = (np.concatenate([a.ravel() for a in w.arrays()]) for w in (weights, gradient))
        self._steps += 1
        self._mean += 0.1 * (slope - self._mean)
        self._square += 0.001 * (slope**2 - self._square)
        spread = np.sqrt(self._square / (1 - 0.999**self._steps)) + 1e-12
        flat -= rate * self._mean / (1 - 0.9**self._steps) / spread
        parts = zip(np.split(flat, self._ends[:-1]), self._shapes, strict=True)
        return weights.with_arrays([part.reshape(shape) for part, shape in parts])
