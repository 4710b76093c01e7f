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

from mdidm._distances import (
    UNLABELLED,
    Batch,
    Comparison,
    Metric,
    compare,
    pairwise,
    relation_names,
)
from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    Names,
    Tensors,
    aligned_edge_features,
    aligned_node_features,
    as_collection,
    as_graphs,
)
from mdidm._models._architecture import AGGREGATION, READOUT_OF, Architecture, WeightedMeanDIDM
from mdidm._models._model import FeatureColumns, Model, bound_ratio
from mdidm._models._prediction import DecisionRule
from mdidm._models._training import hold_out, score, train, training_targets
from mdidm._models._weights import ACTIVATIONS, Dense, ForwardPass, Weights, random_matrix
from mdidm._params import SEED, Param
from mdidm._text import count, listed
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

    _architecture: Architecture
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
        """Make a network with Gaussian weights of prescribed spectral norms.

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

        Returns
        -------
        An `MPNN`, whose head is one linear map of norm 1.
        """
        gin = AGGREGATION.check(aggregation) == "sum"
        bias = Param("bias", "", False).check(not gin if bias is None else bias)
        Param("message_map", "", False).check(message_map)
        Param("edge_features", "", False).check(edge_features)
        norms = tuple(norm) if isinstance(norm, tuple | list) else (norm, norm)
        if len(norms) != 2 or (gin and norms[0] != norms[1]):
            raise InputError("norm is one number, or (‖W_s‖, ‖W_n‖). A GIN takes one, and epsilon.")
        if not gin and (message_map or epsilon != 1):
            raise InputError(
                f"epsilon and message_map belong to sum aggregation, not {aggregation}."
            )
        own_norm = NORM.check(norms[0])
        other_norm = _EPSILON.check(epsilon) if gin else NORM.check(norms[1])
        width = WIDTH.check(width)
        out_dim = replace(WIDTH, name="out_dim").check(out_dim)
        mean = WeightedMeanDIDM(
            depth,
            lazy=lazy,
            teleport=teleport,
            degree_floor=degree_floor,
            isolated=isolated,
            relations=relations,
        )
        nodes, edges, mean = _inputs(in_dim, mean, edge_features)
        readout = READOUT_OF[aggregation]
        architecture = Architecture(aggregation, readout, mean, nodes, edges, bias, message_map)

        rng = np.random.RandomState(SEED.check(seed))
        *sizes, last = [nodes.width] + [width] * mean.depth
        layers = [architecture.random_layer(rng, d, width, own_norm, other_norm) for d in sizes]
        head = Dense(random_matrix(rng, last, out_dim, 1.0), np.zeros(out_dim))
        return cls(architecture, Weights(tuple(layers), (head,), ACTIVATION.check(activation), gin))

    @property
    def aggregation(self) -> str:
        return self._architecture.aggregation

    @property
    def readout(self) -> str:
        return self._architecture.readout

    @property
    def depth(self) -> int:
        return len(self._weights.layers)

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self._architecture.nodes.names

    def describe(self) -> str:
        kind = f"{self.aggregation} aggregation, {self.readout} readout"
        return f"a graph neural network with {kind} and {count(self.depth, 'layer')}"

    def __repr__(self) -> str:
        return f"MPNN({self.aggregation} aggregation, {self.readout} readout, depth {self.depth})"

    @cached_property
    def digest(self) -> str:
        weights = self._weights
        arrays = [*weights.arrays(), *(weights.last_activation or ())]
        about = self._architecture, weights.activation, weights.gin, self.classes, self.history
        digest = hashlib.sha256(repr(about).encode())
        for array in arrays:
            digest.update(repr(array.shape).encode() + array.tobytes())
        return digest.hexdigest()

    def __call__(self, graph: Graph) -> Floats:
        """Return the output vector. Categories new to the network are left out, with a warning."""
        return np.asarray(self.outputs(self._warned([graph]))[0])

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        return joint_outputs([self], as_graphs(graphs), progress)

    def hidden(self, graph: Graph) -> list[Floats]:
        """Return h_0 … h_depth, with a row for each node that isolated="drop" does not drop."""
        return self._states(*self._warned([graph]))

    def embeddings(self, graphs: Iterable[Graph]) -> Floats:
        """Return each graph's pooled node states before the head, shape (graphs, width)."""
        return self._forward(as_graphs(graphs)).head[0]

    def _forward(self, graphs: Sequence[Graph] | Batch) -> ForwardPass:
        return self._weights.forward(self._architecture.matrices(graphs))

    def _states(self, graph: Graph) -> list[Floats]:
        return [h[:-1] for h in self._forward([graph]).states]

    def tensors(self, graph: Graph) -> Tensors | None:
        mean = self._architecture.mean
        plain = mean.relations == "off" and not mean.edge_width and mean.isolated != "drop"
        if not (plain and graph.equal_masses):
            return None
        nodes = {"x": self.node_inputs(graph, graph.features, graph.feature_names)}
        return Tensors(graph.n_nodes, np.array(graph.edges), nodes, {"edge_weight": graph.weights})

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> Floats:
        return self._architecture.nodes.take(table, names)

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        n = union.n_nodes
        start = np.cumsum([0, *sizes])
        batch = Batch(
            graphs=[Graph([[0]])] * len(sizes),  # only their number is read
            start=start,
            index=np.append(np.arange(n) - start[:-1].repeat(sizes), -1),
            kinds=np.pad(union.nodes["x"], ((0, 1), (0, 0))),
            kind=np.arange(n + 1),
            feature_names=None,
            relative_mass=np.append(np.ones(n), 0.0),
            sender=union.edge_index[0],
            receiver=union.edge_index[1],
            weight=union.edges["edge_weight"],
        )
        with np.errstate(over="ignore", invalid="ignore"):
            return self._forward(batch).output

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        self._architecture.nodes.require(graphs)

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        names = self._architecture.unseen(graphs)
        return [f"The network has not seen {listed(names)}, and leaves that out."] if names else []

    def _warned(self, given: Iterable[Graph]) -> tuple[Graph, ...]:
        """Convert the graphs, and warn of what the network leaves out of them."""
        graphs = as_graphs(given)
        for note in self.notes(graphs):
            warnings.warn(note, stacklevel=3)
        return graphs

    @property
    def metric(self) -> Metric:
        return self._architecture.metric(self._weights.norms())

    @property
    def why_unbounded(self) -> str | None:
        if self.readout != (fitting := READOUT_OF[self.aggregation]):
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
        """Return the tightest proven bound on ‖model(g) − model(h)‖₂, or raise an InputError."""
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
        """Return a bound on the distance between each two readouts of the first `depth` layers."""
        architecture = self._architecture
        norms = self._weights.norms()[:depth]
        mine = [architecture.aligned(graph) for graph in as_graphs(graphs)]
        theirs = None if others is None else [architecture.aligned(g) for g in as_graphs(others)]
        if self.aggregation == "mean":  # each layer's own norms are tighter than their product
            weighted = replace(architecture.mean, depth=depth, norms=norms)
            return pairwise(mine, theirs, weighted, progress=progress)
        rows = self._largest_states(mine)
        columns = rows if theirs is None else self._largest_states(theirs)
        largest = [np.maximum.outer(a, b) for a, b in zip(rows, columns, strict=True)]
        metric = architecture.metric(norms)
        constant: Floats = architecture.readout_constant(metric, norms, largest)
        return constant * pairwise(mine, theirs, metric, progress=progress)

    def _largest_states(self, graphs: Sequence[Graph]) -> list[Floats]:
        """Return each graph's largest ‖h_t‖ for t < depth, if the bound needs them."""
        if self.aggregation != "normalized-sum":
            return []
        starts = np.cumsum([0, *(graph.n_nodes for graph in graphs)])[:-1]
        lengths = [np.linalg.norm(h[:-1], axis=1) for h in self._forward(graphs).states[:-1]]
        return [np.maximum.reduceat(each, starts) for each in lengths]

    def lipschitz_constant(self, metric: Metric, graphs: Sequence[Graph]) -> float | None:
        if self.why_unbounded or metric.depth < self.depth:
            return None
        if not self._architecture.aligns_as_distances_do(graphs):
            return None
        largest = [each.max() for each in self._largest_states(graphs)]
        constant = self._architecture.readout_constant(metric, self._weights.norms(), largest)
        return None if constant is None else self._weights.head_norm() * float(constant)

    def _layer_ratios(self, g: Graph, h: Graph) -> dict[str, float]:
        weights = [self._architecture.matrices([graph]).pooling.data for graph in (g, h)]
        states = list(zip(self._states(g), self._states(h), strict=True))
        return {
            f"layer {t}": bound_ratio(self._readout_bounds([g], [h], t).item(), states[t], weights)
            for t in range(1, self.depth + 1)
        }

    def switch(self, aggregation: str | None = None, readout: str | None = None) -> MPNN:
        """Return the same weights under another aggregation or readout."""
        changed = replace(
            self._architecture,
            aggregation=self.aggregation if aggregation is None else aggregation,
            readout=self.readout if readout is None else readout,
        )
        if changed == self._architecture:
            return self
        return replace(self, _architecture=changed, history="")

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

        Parameters
        ----------
        labels : by default those of the collection. Graphs without one are left out.
        regression : by default, true if some label has a fraction, or if over 50 whole numbers
            occur and one of them fewer than 5 times.
        held_out : the share of graphs kept out of training.
        on_epoch : called with the epoch, the training loss and the held-out loss.

        Returns
        -------
        A training run, with the `model`, its `score` on the held-out graphs, and the `losses`.
        """
        data = as_collection(graphs)
        self._warned(data)
        labels = data.labels if labels is None else labels
        labelled, targets, classes = training_targets(labels, len(data), regression)
        rng = np.random.RandomState(SEED.check(seed))
        test = hold_out(rng, targets, held_out)
        matrices = self._architecture.matrices([data[k] for k in labelled])
        weights, losses = train(
            self._architecture, self._weights, matrices, targets, test, rng, epochs, on_epoch
        )
        reached = score(weights.forward(matrices).output[test], targets[test])
        baseline = score(targets[~test].mean(axis=0, keepdims=True), targets[test])
        training = Training(self, classes, reached, baseline, losses, labelled[test])
        source = f"{data.name or 'a collection'} ({count(len(data), 'graph')}, less those held out)"
        history = f"Trained on {source}. {training.summary}"
        return replace(training, model=MPNN(self._architecture, weights, classes, history))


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
        """Return each graph's predicted class, or value."""
        rule = DecisionRule(self.classes) if self.classes else DecisionRule(tolerance=0.0)
        return np.array([rule.predict(row) for row in self.model.outputs(as_graphs(graphs))])


def _inputs(
    in_dim: int | Iterable[Graph], mean: WeightedMeanDIDM, edge_features: bool
) -> tuple[FeatureColumns, FeatureColumns, WeightedMeanDIDM]:
    """Return a new network's node columns, its edge columns, and `mean` with its relations."""
    edges = FeatureColumns()
    if in_dim is None or np.isscalar(in_dim):
        if edge_features or mean.relations != "off":
            raise InputError(
                "To use edge features or relations, pass some graphs in place of in_dim, so that "
                "the network can learn their names."
            )
        return FeatureColumns(Param("in_dim", "Features", 1, 1, 1e6).check(in_dim)), edges, mean
    graphs = as_collection(in_dim, "in_dim")
    if edge_features:
        tables, names = aligned_edge_features(graphs)
        edges = FeatureColumns(tables[0].shape[1], names)
        if not edges.width:
            raise InputError("edge_features is on, but none of these graphs has edge features.")
    known = () if mean.relations == "off" else relation_names(graphs) or (UNLABELLED,)
    mean = replace(mean, known_relations=known, edge_width=edges.width)
    tables, names = aligned_node_features(graphs)
    return FeatureColumns(tables[0].shape[1], names), edges, mean


def joint_outputs(
    models: Sequence[MPNN], graphs: Sequence[Graph], progress: Progress | None
) -> Floats:
    """Return the outputs of networks of one architecture, side by side in each graph's row."""
    batch_of = np.cumsum([graph.n_nodes for graph in graphs]) // _BATCH
    rows = []
    for part in np.split(np.arange(len(graphs)), np.flatnonzero(np.diff(batch_of)) + 1):
        matrices = models[0]._architecture.matrices([graphs[k] for k in part])
        with np.errstate(over="ignore", invalid="ignore"):
            rows.append(np.hstack([model._weights.forward(matrices).output for model in models]))
        if not (np.abs(rows[-1]) < 1e150).all():
            raise InputError("The network's output overflows. Scale the weights or features down.")
        if progress:
            progress((part[-1] + 1) / len(graphs))
    return np.vstack(rows)


def first_messages(model: MPNN, graph: Graph) -> Floats:
    """Return what each node receives in the first layer, before any weights."""
    matrices = model._architecture.matrices([graph])
    return np.asarray(matrices.propagation[0] @ matrices.features)[:-1]


def hidden_bounds(
    model: MPNN, g: Graph, h: Graph, progress: Progress | None = None
) -> tuple[list[Floats], list[Floats], Comparison, float]:
    """Return both graphs' states by layer, the costs that bound their distances, and the bound.

    The states' rows are the comparison's rows and columns, less the blank that may follow them.
    """
    if (model.aggregation, model.readout) != ("mean", "mean"):
        raise InputError("The bound node by node is proven for mean networks only.")
    architecture = model._architecture
    metric = replace(architecture.mean, norms=model._weights.norms())
    result = compare(architecture.aligned(g), architecture.aligned(h), metric, progress=progress)
    return model._states(g), model._states(h), result, model._weights.head_norm() * result.distance
