"""Message-passing networks on NumPy and SciPy."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Batch, Metric, pairwise
from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, Tensors, as_collection, as_graphs
from mdidm._models._design import AGGREGATION, READOUT_OF, Design
from mdidm._models._layers._model_distance import ModelDistance
from mdidm._models._model import Model
from mdidm._models._overshoot import overshoot
from mdidm._models._starting import inputs_of, random_layer
from mdidm._models._training import optimise
from mdidm._models._weights import ACTIVATIONS, Dense, Weights, with_norm
from mdidm._params import SEED, Param
from mdidm._text import count
from mdidm._types import Floats, Ints, Progress

WIDTH = Param("width", "Width", 16, 1, 4096, usual=(1, 64), help="The size of a hidden state.")
NORM = Param(
    "norm", "Spectral norm", 1.0, 0, 1e6, usual=(0.1, 3), step=0.1, help="Of every weight matrix."
)
ACTIVATION = Param("activation", "Activation", "relu", choices=tuple(ACTIVATIONS))
#: Nodes in one forward pass, which bounds its memory.
_BATCH = 50_000
_EPSILON = Param("epsilon", "ε", 1.0, 0, 1e6)


@dataclass(frozen=True, eq=False, repr=False)
class MPNN(Model):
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
    classes: tuple[Any, ...] | None = None
    history: str = ""

    tolerance = 1e-10
    is_invariant = True
    takes_batches = True
    scores_classes = True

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
        nodes, edges, law = inputs_of(in_dim, law, edge_features)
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
        layers = tuple(random_layer(rng, design, d, width, own, other) for d in sizes[:-1])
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

    def describe(self) -> str:
        kind = f"{self.aggregation} aggregation, {self.readout} readout"
        return f"a graph neural network with {kind} and {count(self.depth, 'layer')}"

    def __call__(self, graph: Graph) -> Floats:
        """The output vector. Categories new to the network are left out, with a warning."""
        return np.asarray(self.outputs(self._warned([graph]))[0])

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        return side_by_side([self], as_graphs(graphs), progress)

    def tensors(self, graph: Graph) -> Tensors | None:
        law = self._design.law
        if law.n_tags or law.relations != "off" or law.isolated == "drop" or not graph.equal_masses:
            return None
        x = self.node_inputs(graph, graph.features, graph.feature_names)
        edges = {"edge_weight": graph.weights}
        return Tensors(graph.n_nodes, np.array(graph.edges), {"x": x}, edges)

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> Floats:
        return self._design.nodes.take(table, names, "node features")

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        wiring = self._design.wire(_as_batch(union, sizes))
        with np.errstate(over="ignore", invalid="ignore"):
            return self._weights.forward(wiring).output

    def hidden(self, graph: Graph) -> list[Floats]:
        """h_0 … h_depth, with one row for each node; under isolated="drop", each that is kept."""
        return self._states(*self._warned([graph]))

    def embeddings(self, graphs: Iterable[Graph]) -> Floats:
        """One row for each graph: its pooled node states, before the network's head."""
        return self._weights.forward(self._design.wire(as_graphs(graphs))).head[0]

    def _states(self, graph: Graph) -> list[Floats]:
        return [h[:-1] for h in self._weights.forward(self._design.wire([graph])).states]

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        self._design.nodes.require(graphs)

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        names = self._design.unseen(graphs)
        listed = ", ".join(name[:60] for name in names[:8]) + (", …" if len(names) > 8 else "")
        return [f"The network has not seen {listed}, and leaves that out."] if names else []

    def _warned(self, given: Iterable[Graph]) -> tuple[Graph, ...]:
        graphs = as_graphs(given)
        for note in self.notes(graphs):
            warnings.warn(note, stacklevel=3)
        return graphs

    @property
    def metric(self) -> Metric:
        return self._design.kind.metric(self._weights.norms())

    @property
    def why_unbounded(self) -> str | None:
        if self.readout != (fitting := self._design.kind.readout):
            return (
                f"No bound is proven for {self.aggregation} aggregation with a {self.readout} "
                f"readout. It has one with a {fitting} readout."
            )
        if self.aggregation == "sum" and any(layer.bias.any() for layer in self._weights.layers):
            return (
                "No bound is proven for sum aggregation with biases: a node with zero features is "
                "free under TMD, yet it moves the output. Make the network with bias=False."
            )
        return None

    def bound(self, g: Graph, h: Graph) -> float:
        """The tightest proven bound on ‖model(g) − model(h)‖₂. InputError says why if none is.

        For a mean network it runs the mean-DIDM recursion with each layer's own norms.
        """
        return super().bound(*self._warned([g, h]))

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        if reason := self.why_unbounded:
            raise InputError(reason)
        before_head = self._readout_bounds(graphs, others, self.depth, progress)
        return self._weights.head_norm() * before_head

    def _readout_bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None,
        depth: int,
        progress: Progress | None = None,
    ) -> Floats:
        """For the first `depth` layers."""
        mine = [self._design.seen(graph) for graph in as_graphs(graphs)]
        theirs = None if others is None else [self._design.seen(g) for g in as_graphs(others)]
        rows = self._largest_states(mine)
        columns = rows if theirs is None else self._largest_states(theirs)
        largest = [np.maximum.outer(a, b) for a, b in zip(rows, columns, strict=True)]
        metric, constant = self._design.kind.bound(self._weights.norms()[:depth], largest)
        return constant * pairwise(mine, theirs, metric, progress=progress)

    def _largest_states(self, graphs: Sequence[Graph]) -> list[Floats]:
        """B_0 … B_{depth-1} by graph, if the bound needs them."""
        if not self._design.kind.needs_states:
            return []
        batch = self._design.batch(graphs)
        states = self._weights.forward(self._design.wire(batch)).states[:-1]
        lengths = (np.linalg.norm(h[:-1], axis=1) for h in states)
        return [np.maximum.reduceat(each, batch.start[:-1]) for each in lengths]

    def lipschitz_constant(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        if self.why_unbounded or metric.depth < self.depth or not self._design.lines_up(graphs):
            return None
        largest = [each.max() for each in self._largest_states(graphs)]
        constant = self._design.kind.constant(metric, self._weights.norms(), largest)
        return None if constant is None else self._weights.head_norm() * float(constant)

    def _overshoots(self, g: Graph, h: Graph) -> list[tuple[str, float]]:
        pools = [self._design.wire([graph]).pool.data for graph in (g, h)]
        layers = list(enumerate(zip(self._states(g), self._states(h), strict=True)))[1:]
        return overshoot(
            (f"layer {t}", self._readout_bounds([g], [h], t).item(), states, pools)
            for t, states in layers
        )

    def switch(self, aggregation: str | None = None, readout: str | None = None) -> MPNN:
        """The same weights under another aggregation or readout. What is not named stays."""
        design = replace(
            self._design,
            aggregation=self.aggregation if aggregation is None else aggregation,
            readout=self.readout if readout is None else readout,
        )
        return replace(self, _design=design, history=self.history if design == self._design else "")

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
        labels : by default those of the collection. Graphs without one are left out.
        regression : by default, true if some label has a fraction, or if over 50 whole numbers
            occur and one of them fewer than 5 times.
        held_out : the share of graphs kept out of training.
        on_epoch : called with the epoch, the training loss and the held-out loss.
        """
        data = as_collection(graphs)
        labels = data.labels if labels is None else labels
        settings = labels, regression, epochs, held_out, seed, on_epoch
        run = optimise(self._design, self._weights, self._warned(data), *settings)
        training = Training(self, *run[1:])
        source = f"{data.name or 'a collection'} ({count(len(data), 'graph')}, less those held out)"
        history = f"Trained on {source}. {training.summary}"
        return replace(training, model=MPNN(self._design, run.weights, run.classes, history))

    def __repr__(self) -> str:
        return f"MPNN({self.aggregation} aggregation, {self.readout} readout, depth {self.depth})"

    @cached_property
    def digest(self) -> str:
        weights = self._weights
        shapes = [array.shape for array in weights.arrays()]
        about = self._design, weights.activation, weights.gin, shapes, self.classes, self.history
        digest = hashlib.sha256(repr(about).encode())
        for array in (*weights.arrays(), *(weights.bends or ())):
            digest.update(array.tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Training:
    """A trained network and how it did. The held-out graphs influence nothing.

    Attributes
    ----------
    model : its outputs are one logit for each of `classes`, or the predicted value.
    classes : None for regression.
    score : accuracy, or R², on the held-out graphs; NaN if there are none.
    baseline : the score of always answering the training graphs' commonest class, or mean.
    losses : one row for each epoch: the training loss and the held-out loss.
    held_out : the positions of the held-out graphs.
    """

    model: MPNN
    classes: tuple[Any, ...] | None
    score: float
    baseline: float
    losses: Floats = field(repr=False)
    held_out: Ints = field(repr=False)

    @property
    def summary(self) -> str:
        """The held-out score beside its baseline, as a sentence."""
        if np.isnan(self.score):
            return "No held-out score can be given."
        held = count(len(self.held_out), "held-out graph")
        if self.classes is None:
            return f"On {held}, R² is {self.score:z.2f}; the mean scores {self.baseline:z.2f}."
        usual = f"the commonest class scores {self.baseline:.0%}"
        return f"On {held}, accuracy is {self.score:.0%}; {usual}."

    def predict(self, graphs: Iterable[Graph]) -> NDArray[Any]:
        """Each graph's predicted class, or value."""
        outputs = self.model.outputs(as_graphs(graphs))
        if self.classes is None:
            return outputs[:, 0]
        return np.asarray(np.take(self.classes, outputs.argmax(axis=1)))


def _as_batch(union: Tensors, sizes: Sequence[int]) -> Batch:
    """Return the batch of graphs with equal masses, without making a `Graph` for each."""
    x, start = union.nodes["x"], np.cumsum([0, *sizes])
    return Batch(
        graphs=[Graph([[0]])] * len(sizes),  # only their number is read
        start=start,
        index=np.append(np.arange(len(x)) - start[:-1].repeat(sizes), -1),
        kinds=np.pad(x, ((0, 1), (0, 0))),
        kind=np.arange(len(x) + 1),
        feature_names=None,
        relative_mass=np.append(np.ones(len(x)), 0.0),
        sender=union.edge_index[0],
        receiver=union.edge_index[1],
        weight=union.edges["edge_weight"],
    )


def side_by_side(
    models: Sequence[MPNN], graphs: Sequence[Graph], progress: Progress | None
) -> Floats:
    """The outputs of networks of one design, which meet the graphs only once."""
    run, rows = np.cumsum([graph.n_nodes for graph in graphs]) // _BATCH, []
    for part in np.split(np.arange(len(graphs)), np.flatnonzero(np.diff(run)) + 1):
        wiring = models[0]._design.wire([graphs[k] for k in part])
        with np.errstate(over="ignore", invalid="ignore"):
            rows.append(np.hstack([model._weights.forward(wiring).output for model in models]))
        if not (np.abs(rows[-1]) < 1e150).all():
            raise InputError("The network's output overflows. Scale the weights or features down.")
        if progress:
            progress((part[-1] + 1) / len(graphs))
    return np.vstack(rows)
