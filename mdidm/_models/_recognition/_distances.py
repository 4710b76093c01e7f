"""The distances that fit a recognised network, and the recursion that bounds it.

They follow the edges as the model gets them, so a parallel edge counts again and a weight counts
only if a layer takes it. They also tell a node with zero features from padding, as a bias does.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdidm._distances import (
    TMD,
    Batch,
    ColourClasses,
    EuclideanCost,
    MeanDIDM,
    Metric,
    MetricInfo,
    NeighbourDistributions,
    PreviousCost,
    Term,
    TransportCost,
)
from mdidm._graphs import Graph, tensors_of
from mdidm._models._layers._convolution import Convolution
from mdidm._transport import PADDED, TransportRule
from mdidm._types import Floats


def as_given(batch: Batch, weights: Sequence[str] = ()) -> Batch:
    """`batch` with an edge for each column of `edge_index`, weighed by the first of these found."""
    ends, amounts = [], []
    for graph, start in zip(batch.graphs, batch.start, strict=False):
        own = tensors_of(graph)
        ends.append(start + (np.array(graph.edges) if own is None else own.edge_index))
        tables = {"edge_weight": graph.weights} if own is None else own.edges
        found = [tables[name].ravel() for name in weights if name in tables]
        amounts.append(found[0] if found else np.ones(ends[-1].shape[1]))
    sender, receiver = np.hstack(ends)
    return replace(batch, sender=sender, receiver=receiver, weight=np.hstack(amounts, dtype=float))


def marked(graphs: Sequence[Graph], always: bool = False) -> Sequence[Graph]:
    """The graphs with a last column that is 1 where all the others are 0, if any node needs it."""
    empty = [~graph.features.any(axis=1) for graph in graphs]
    if not always and not any(each.any() for each in empty):
        return graphs
    return [
        graph.replace(
            features=np.column_stack([graph.features, mark]),
            feature_names=graph.feature_names and (*graph.feature_names, "no features"),
        )
        for graph, mark in zip(graphs, empty, strict=True)
    ]


@dataclass(frozen=True)
class FittedMeanDIDM(MeanDIDM):
    """mean-DIDM for PyG's means, which give an isolated node a zero message."""

    _: KW_ONLY
    isolated: str = "blank"

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return as_given(super()._batch(marked(graphs)))

    def caveats(self, graphs: Sequence[Graph]) -> list[str]:
        return []


@dataclass(frozen=True)
class FittedTMD(TMD):
    """TMD for PyG's sums."""

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return as_given(super()._batch(marked(graphs)))

    def caveats(self, graphs: Sequence[Graph]) -> list[str]:
        return []


class Round(NamedTuple):
    """D_t = Σ_s carried[s]·D_s + move·T + mass·|difference in mass| + null·[just one is ∅]."""

    kind: Convolution
    carried: tuple[float, ...]
    move: float = 1.0
    mass: float = 0.0
    null: float = 1.0


@dataclass(frozen=True)
class LayerDistance(Metric):
    """The recursion under a network's own neighbour weights.

    T fills the lighter of two neighbourhoods up with the null node ∅, whose state is always 0.
    """

    _: KW_ONLY
    rounds: tuple[Round, ...] = field(repr=False)
    sums: bool = False  # whether the readout is a sum
    weights: tuple[str, ...] = field(default=(), repr=False)
    #: A bound takes the states as they are; the distance sets zero features apart from ∅.
    bounding: bool = field(default=False, repr=False)

    info = MetricInfo(
        "gcn",
        "GCN distance",
        notices="Each neighbour, with the weight that the network's layers give it.",
        fits="GCNConv, and layers that take the edges' weights",
        zero="The nodes pair off so that partners hear the same neighbours with the same weights.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + T(w_i,\, w_j;\, D_{t-1})",
    )

    def _round(self, t: int) -> Round:
        """Beyond the network's depth, the distance repeats its last kind of layer."""
        last = Round(self.rounds[-1].kind, (0.0,) * (t - 1) + (1.0,))
        return self.rounds[t - 1] if t <= len(self.rounds) else last

    @property
    def _kinds(self) -> list[Convolution]:
        return list(dict.fromkeys(each.kind for each in self.rounds))

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return as_given(super()._batch(marked(graphs, self.bounding)), self.weights)

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [laws for kind in self._kinds for laws in kind.laws(batch)]

    def _layer(self, t: int, laws: int) -> list[Term]:
        each = self._round(t)
        carried = [PreviousCost(s, factor) for s, factor in enumerate(each.carried) if factor]
        return [
            *carried,
            TransportCost(TransportRule(PADDED), each.move, self._kinds.index(each.kind)),
            EuclideanCost(),
        ]

    def _vectors(self, batch: Batch, levels: Sequence[ColourClasses]) -> list[Floats]:
        """After the features, one number for each class: 0 for ∅, else mass·its mass + null."""
        (features,) = super()._vectors(batch, levels)
        vectors = [features[:, :-1] if self.bounding else features]
        for t, level in enumerate(levels[1:], 1):
            each = self._round(t)
            k = self._kinds.index(each.kind)
            amounts = each.mass * level.measures[k].total[level.measure_index[k]] + each.null
            vectors.append((amounts * (level.member != batch.blank))[:, None])
        return vectors

    def _final(self, batch: Batch) -> tuple[Floats, TransportRule]:
        return batch.relative_mass, TransportRule(PADDED) if self.sums else TransportRule()

    def _has_blank(self) -> bool:
        return True
