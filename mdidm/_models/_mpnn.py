"""Message-passing networks on NumPy and SciPy."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mdidm._distances import UNLABELLED, Metric, relation_names
from mdidm._errors import InputError
from mdidm._graphs import Graph, aligned_edge_features, aligned_node_features, as_graphs
from mdidm._models import _bounds
from mdidm._models._columns import Columns
from mdidm._models._design import AGGREGATION, READOUT_OF, Design
from mdidm._models._layers import ACTIVATIONS, Dense, Layer, Weights, Wiring, with_norm
from mdidm._models._model_distance import ModelDistance
from mdidm._params import SEED, Param
from mdidm._types import Floats, Progress

if TYPE_CHECKING:
    from mdidm._models._training import Training

WIDTH = Param("width", "Width", 16, 1, 4096, usual=(1, 64), help="The size of a hidden state.")
NORM = Param(
    "norm", "Spectral norm", 1.0, 0, 1e6, usual=(0.1, 3), step=0.1, help="Of every weight matrix."
)
ACTIVATION = Param("activation", "Activation", "relu", choices=tuple(ACTIVATIONS))
_EPSILON = Param("epsilon", "ε", 1.0, 0, 1e6)


@dataclass(frozen=True, eq=False, repr=False)
class MPNN:
    """An immutable message-passing network. Make one with `MPNN.random`, and call it on a graph.

    ==============  ====================================  =======  =========
    aggregation     layer                                 readout  bound in
    ==============  ====================================  =======  =========
    mean            σ(h·W_s + P·h·W_n + b)                mean     mean-DIDM
    normalized-sum  σ(h·W_s + A·diag(μ)·h·W_n + b)        mean     DIDM
    sum (GIN)       φ(h + ψ(A·h)), φ(x) = σ(x·W)          sum      TMD
    ==============  ====================================  =======  =========

    Examples
    --------
    >>> g, h = Graph([[0, 1], [1, 0]], [0, 1]), Graph([[0, 1], [1, 0]], [0, 0])
    >>> model = MPNN.random(in_dim=1, aggregation="mean", depth=2, seed=0)
    >>> bool(np.linalg.norm(model(g) - model(h)) <= model.bound(g, h))
    True
    """

    _design: Design
    _weights: Weights

    @classmethod
    def random(
        cls,
        in_dim: int | Iterable[Graph],
        aggregation: str = "mean",
        depth: int = 2,
        seed: int = 0,
        *,
        width: int = 16,
        out_dim: int = 8,
        activation: str = "relu",
        norm: float | tuple[float, float] = 1.0,
        bias: bool | None = None,
        epsilon: float = 1.0,
        message_map: bool = False,
        lazy: float = 0.0,
        teleport: float = 0.0,
        degree_floor: float = 0.0,
        isolated: str = "self",
        edge_features: bool = False,
        relations: str | None = "off",
    ) -> MPNN:
        """Gaussian weights of prescribed spectral norms, under a linear head of norm 1.

        Parameters
        ----------
        in_dim : the number of node features, taken by position. Or some graphs: the network then
            remembers their columns and relations, and matches them by name.
        aggregation : "mean", "normalized-sum" or "sum"
        activation : "relu", "tanh", "abs" or "identity"
        norm : of every matrix in a layer, or a pair (‖W_s‖, ‖W_n‖).
        bias : by default on, except under "sum", where it would void the bound.
        epsilon, message_map : under "sum", ψ is ε times the identity, or with `message_map` a
            linear map of norm ε.
        lazy, teleport, degree_floor, isolated, relations : under "mean", as for `MeanDIDM`.
        edge_features : under "mean", add Σ_u P[i,u]·e_iu·W_e to each layer.
        """
        gin = AGGREGATION.check(aggregation) == "sum"
        flags = {"bias": not gin if bias is None else bias, "message_map": message_map}
        for name, flag in (flags | {"edge_features": edge_features}).items():
            Param(name, name, False).check(flag)
        law = ModelDistance(
            depth,
            lazy=lazy,
            teleport=teleport,
            degree_floor=degree_floor,
            isolated=isolated,
            relations=relations,
        )
        nodes, edges, law = _inputs(in_dim, law, edge_features)
        design = Design(aggregation, READOUT_OF[aggregation], law, nodes, edges, *flags.values())
        pair = tuple(norm) if isinstance(norm, tuple | list) else (norm, norm)
        if len(pair) != 2 or (gin and pair[0] != pair[1]):
            raise InputError("norm is one number, or (‖W_s‖, ‖W_n‖). A GIN takes one, and epsilon.")
        if not gin and (message_map or epsilon != 1):
            raise InputError(
                f"epsilon and message_map belong to sum aggregation, not {aggregation}."
            )
        own, other = NORM.check(pair[0]), _EPSILON.check(epsilon) if gin else NORM.check(pair[1])
        rng = np.random.RandomState(SEED.check(seed))
        sizes = [nodes.width] + [WIDTH.check(width)] * law.depth
        layers = tuple(_random_layer(rng, design, d, width, own, other) for d in sizes[:-1])
        out_dim = replace(WIDTH, name="out_dim").check(out_dim)
        head = Dense(with_norm(rng, sizes[-1], out_dim, 1.0), np.zeros(out_dim))
        return cls(design, Weights(layers, (head,), ACTIVATION.check(activation), gin))

    @property
    def aggregation(self) -> str:
        return self._design.aggregation

    @property
    def readout(self) -> str:
        return self._design.readout

    @property
    def depth(self) -> int:
        return len(self._weights.layers)

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self._design.nodes.names

    def __call__(self, graph: Graph) -> Floats:
        """The output vector. Categories new to the network are left out, with a warning."""
        self._warn(as_graphs([graph]))
        return np.asarray(self._outputs([graph])[0])

    def hidden(self, graph: Graph) -> list[Floats]:
        """h_0 … h_depth, with one row for each node; under isolated="drop", each that is kept."""
        self._warn(as_graphs([graph]))
        wiring = self._design.wire(self._design.batch([graph]))
        return [h[:-1] for h in self._weights.forward(wiring).states]

    def bound(self, g: Graph, h: Graph) -> float:
        """The tightest proven bound on ‖model(g) − model(h)‖₂. InputError says why if none is.

        For a mean network it runs the mean-DIDM recursion with each layer's own norms.
        """
        self._warn(as_graphs([g, h]))
        return float(self._bounds([g], [h])[0, 0])

    def switch(self, aggregation: str | None = None, readout: str | None = None) -> MPNN:
        """The same weights under another aggregation or readout. What is not named stays."""
        design = replace(
            self._design,
            aggregation=self.aggregation if aggregation is None else aggregation,
            readout=self.readout if readout is None else readout,
        )
        return MPNN(design, self._weights)

    def fit(
        self,
        graphs: Iterable[Graph],
        labels: Any = None,
        *,
        regression: bool | None = None,
        epochs: int = 300,
        held_out: float = 0.2,
        seed: int = 0,
        on_epoch: Callable[[int, float, float], None] | None = None,
    ) -> Training:
        """Train a copy of these layers, under a new two-layer head, on labelled graphs.

        The result has `.model`, its `.score` on the held-out graphs, and the `.losses`.

        Parameters
        ----------
        labels : by default those of the collection.
        regression : by default, true if some label is a number with a fraction.
        held_out : the share of graphs kept out of training.
        on_epoch : called with the epoch, the training loss and the held-out loss.
        """
        from mdidm._models._training import fit

        labels = getattr(graphs, "labels", None) if labels is None else labels
        every = as_graphs(graphs)
        self._warn(every)
        return fit(self, every, labels, regression, epochs, held_out, seed, on_epoch)

    def __repr__(self) -> str:
        return f"MPNN({self.aggregation} aggregation, {self.readout} readout, depth {self.depth})"

    def _outputs(self, graphs: Sequence[Graph]) -> Floats:
        """One row for each graph."""
        return self._run(self._design.wire(self._design.batch(graphs)))

    def _run(self, wiring: Wiring) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            output = self._weights.forward(wiring).output
        if not (np.abs(output) < 1e150).all():
            raise InputError("The network's output overflows. Scale the weights or features down.")
        return output

    def _bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        return _bounds.bounds(self._design, self._weights, graphs, others, progress)

    def _slope(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        return _bounds.slope(self._design, self._weights, metric, graphs)

    @property
    def _metric(self) -> Metric:
        return _bounds.fitting_metric(self._design, self._weights)

    @property
    def _why_unbounded(self) -> str | None:
        return _bounds.why_unbounded(self._design, self._weights)

    def _unseen_note(self, graphs: Sequence[Graph]) -> str | None:
        names = self._design.unseen(graphs)
        listed = ", ".join(name[:60] for name in names[:8]) + (", …" if len(names) > 8 else "")
        return f"The network has not seen {listed}, and leaves that out." if names else None

    def _warn(self, graphs: Sequence[Graph]) -> None:
        if note := self._unseen_note(graphs):
            warnings.warn(note, stacklevel=3)

    @cached_property
    def digest(self) -> str:
        weights = self._weights
        shapes = [array.shape for array in weights.arrays()]
        digest = hashlib.sha256(
            repr((self._design, weights.activation, weights.gin, shapes)).encode()
        )
        for array in (*weights.arrays(), *(weights.bends or ())):
            digest.update(array.tobytes())
        return digest.hexdigest()


def _inputs(
    in_dim: int | Iterable[Graph], law: ModelDistance, edge_features: bool
) -> tuple[Columns, Columns, ModelDistance]:
    """The node columns, the edge columns, and the law with the relations that it will know."""
    if isinstance(in_dim, str) or not isinstance(in_dim, Iterable | Graph):
        if edge_features or law.relations != "off":
            raise InputError(
                "To use edge features or relations, pass some graphs in place of in_dim, so that "
                "the network can learn their names."
            )
        return Columns(Param("in_dim", "Features", 1, 1, 1e6).check(in_dim)), Columns(), law
    graphs = as_graphs([in_dim] if isinstance(in_dim, Graph) else in_dim, "in_dim")
    edges = Columns.of(*aligned_edge_features(graphs)) if edge_features else Columns()
    if edge_features and not edges.width:
        raise InputError("edge_features is on, but none of these graphs has edge features.")
    known = () if law.relations == "off" else relation_names(graphs) or (UNLABELLED,)
    law = replace(law, known_relations=known, edge_width=edges.width)
    return Columns.of(*aligned_node_features(graphs)), edges, law


def _random_layer(
    rng: np.random.RandomState, design: Design, rows: int, width: int, own: float, other: float
) -> Layer:
    first = with_norm(rng, rows, width, own)
    if design.aggregation != "sum":
        neighbours = [with_norm(rng, rows, width, other) for _ in range(design.law.n_laws)]
    else:
        neighbours = [
            with_norm(rng, rows, rows, other) if design.message_map else other * np.eye(rows)
        ]
    edge = with_norm(rng, design.law.n_tags, width, other)
    bias = 0.1 * rng.standard_normal(width)
    return Layer(first, np.stack(neighbours), edge, bias if design.biased else np.zeros(width))
