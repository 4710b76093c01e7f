"""An MPNN's weights, the passes forward and backward through them, and their optimiser."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdidm._types import Floats, Sparse

#: Each activation with its derivative. All are 1-Lipschitz and 0 at 0, as the bounds require.
ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "relu": (lambda x: np.maximum(x, 0), lambda x: (x > 0).astype(np.float64)),
    "tanh": (np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "abs": (np.abs, np.sign),
    "identity": (np.positive, np.ones_like),
}


def spectral_norm(matrix: Floats) -> float:
    return float(np.linalg.norm(matrix, 2)) if matrix.size else 0.0


def random_matrix(rng: np.random.RandomState, rows: int, columns: int, norm: float) -> Floats:
    """Return a Gaussian matrix, scaled to this spectral norm."""
    matrix = rng.standard_normal((rows, columns))
    return matrix * (norm / (spectral_norm(matrix) or 1.0))


class Layer(NamedTuple):
    """σ(h·own + Σ_a P_a·h·neighbours[a] + ē·edge + bias), where ē is the mean edge feature."""

    own: Floats
    neighbours: Floats  # one matrix for each relation; in a GIN, the message map
    edge: Floats
    bias: Floats


class LayerNorms(NamedTuple):
    """The spectral norms of one layer."""

    own: float
    neighbours: tuple[float, ...]
    edge: float


class Dense(NamedTuple):
    weight: Floats
    bias: Floats


class PiecewiseLinear(NamedTuple):
    """An activation for each unit, through that unit's column of `knots` and `values`."""

    knots: Floats
    values: Floats

    def __call__(self, x: Floats) -> Floats:
        units = zip(x.T, self.knots.T, self.values.T, strict=True)
        return np.column_stack([np.interp(*unit) for unit in units])


class GraphMatrices(NamedTuple):
    """A batch of graphs as a network takes it. The last node is the blank."""

    features: Floats
    propagation: Sequence[Sparse]  # P_a, whose row i says how much node i takes from each node
    edges: Floats  # ē
    pooling: Sparse  # graphs × nodes


class ForwardPass(NamedTuple):
    """What a forward pass leaves for the backward one."""

    states: list[Floats]  # h_0 … h_depth
    preactivations: list[Floats]  # each layer's argument of σ
    head: list[Floats]  # the readout, then each dense layer's value before σ

    @property
    def output(self) -> Floats:
        return self.head[-1]


@dataclass(frozen=True, eq=False)
class Weights:
    """With `gin`, a layer is φ(h + ψ(P·h)) with φ(x) = σ(x·own + bias) and ψ(x) = x·neighbours."""

    layers: tuple[Layer, ...]
    head: tuple[Dense, ...]
    activation: str
    gin: bool
    last_activation: PiecewiseLinear | None = None  # in place of the last layer's σ

    def _neighbour_weights(self, layer: Layer) -> Floats:
        """Return W_n for each relation."""
        return layer.neighbours @ layer.own if self.gin else layer.neighbours

    def norms(self) -> tuple[LayerNorms, ...]:
        return tuple(
            LayerNorms(
                spectral_norm(layer.own),
                tuple(map(spectral_norm, self._neighbour_weights(layer))),
                spectral_norm(layer.edge),
            )
            for layer in self.layers
        )

    def head_norm(self) -> float:
        """Return K, the Lipschitz constant of the head."""
        return float(np.prod([spectral_norm(dense.weight) for dense in self.head]))

    def arrays(self) -> Iterator[Floats]:
        for part in (*self.layers, *self.head):
            yield from part

    def with_arrays(self, arrays: Sequence[Floats]) -> "Weights":
        """Invert `arrays`."""
        rest = iter(arrays)
        layers = tuple(Layer(*(next(rest) for _ in layer)) for layer in self.layers)
        head = tuple(Dense(next(rest), next(rest)) for _ in self.head)
        return Weights(layers, head, self.activation, self.gin)

    def forward(self, graphs: GraphMatrices) -> ForwardPass:
        sigma, _ = ACTIVATIONS[self.activation]
        states = [graphs.features]
        preactivations = []
        for t, layer in enumerate(self.layers, 1):
            total = states[-1] @ layer.own
            for P, W in zip(graphs.propagation, self._neighbour_weights(layer), strict=True):
                total += (P @ states[-1]) @ W
            total += layer.bias
            if layer.edge.size:
                total += graphs.edges @ layer.edge
            preactivations.append(total)
            replacement = self.last_activation if t == len(self.layers) else None
            states.append((replacement or sigma)(total))
        head = [graphs.pooling @ states[-1]]
        for k, dense in enumerate(self.head):
            head.append((sigma(head[-1]) if k else head[-1]) @ dense.weight + dense.bias)
        return ForwardPass(states, preactivations, head)

    def backward(self, graphs: GraphMatrices, values: ForwardPass, gradient: Floats) -> "Weights":
        """Return the gradient of a loss in the weights, given its `gradient` in the outputs."""
        sigma, derivative = ACTIVATIONS[self.activation]
        head = []
        for k, dense in reversed(list(enumerate(self.head))):
            x = values.head[k]
            head.append(Dense((sigma(x) if k else x).T @ gradient, gradient.sum(axis=0)))
            gradient = gradient @ dense.weight.T * (derivative(x) if k else 1.0)
        if self.layers:
            gradient = graphs.pooling.T @ gradient * derivative(values.preactivations[-1])
        layers = self.layer_gradients(graphs, values, gradient)
        return Weights(layers, tuple(head[::-1]), self.activation, self.gin)

    def layer_gradients(
        self, graphs: GraphMatrices, values: ForwardPass, gradient: Floats
    ) -> tuple[Layer, ...]:
        """Return the layers' gradients, given the `gradient` in the last preactivations."""
        _, derivative = ACTIVATIONS[self.activation]
        layers = []
        for t, layer in reversed(list(enumerate(self.layers))):
            at_senders = [P.T @ gradient for P in graphs.propagation]
            own = values.states[t].T @ gradient
            neighbours = np.stack([values.states[t].T @ each for each in at_senders])
            if self.gin:
                own += layer.neighbours[0].T @ neighbours[0]
                neighbours = neighbours @ layer.own.T
            layers.append(Layer(own, neighbours, graphs.edges.T @ gradient, gradient.sum(axis=0)))
            if t:
                gradient = gradient @ layer.own.T
                for each, W in zip(at_senders, self._neighbour_weights(layer), strict=True):
                    gradient += each @ W.T
                gradient *= derivative(values.preactivations[t - 1])
        return tuple(layers[::-1])


class Adam:
    """Kingma and Ba's optimiser, over all arrays of a network."""

    def __init__(self, weights: Weights) -> None:
        self._shapes = [array.shape for array in weights.arrays()]
        self._ends = np.cumsum([array.size for array in weights.arrays()])
        self._mean, self._square = np.zeros((2, self._ends[-1]))
        self._steps = 0

    def step(self, weights: Weights, gradients: Weights, rate: float) -> Weights:
        """Return the weights after one step against `gradients`."""
        flat = np.concatenate([array.ravel() for array in weights.arrays()])
        gradient = np.concatenate([array.ravel() for array in gradients.arrays()])
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - 0.999**self._steps)) + 1e-12
        flat -= rate * self._mean / (1 - 0.9**self._steps) / spread
        parts = zip(np.split(flat, self._ends[:-1]), self._shapes, strict=True)
        return weights.with_arrays([part.reshape(shape) for part, shape in parts])
