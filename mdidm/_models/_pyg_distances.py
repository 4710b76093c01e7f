"""The distances that fit a recognised PyG network, and the recursion that bounds it.

They follow the edges as the model gets them, so a parallel edge counts again and a weight counts
only if a layer takes it. They also tell a node with zero features from padding, as a bias does.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdidm import _distances as distances
from mdidm._distances import TMD, Batch, MeanDIDM, Metric, NeighbourDistributions
from mdidm._graphs import Graph, tensors_of
from mdidm._transport import PADDED, TransportRule
from mdidm._types import Floats, Ints


class Aggregation(NamedTuple):
    """The weights w_iu in a convolution h·W_s + (Σ_u w_iu·h_u)·W_n + b.

    They are 1, or the edges' weights if `weighted`. Under "sum" that is all. "mean" divides by i's
    number of edges, and "gcn" by sqrt(d_i·d_u), after giving each node a loop if `self_loops`.
    """

    name: str
    weighted: bool = False
    self_loops: bool = False

    def distributions(self, edge_index: Ints, weight: Floats, n: int) -> NeighbourDistributions:
        """Return w for `n` nodes and the blank. An isolated node receives nothing."""
        neighbour, node = edge_index
        weight = weight if self.weighted else np.ones(len(weight))
        divisor = np.ones(n + 1)
        if self.self_loops:  # a loop that was there keeps its weight
            is_loop = node == neighbour
            loops = np.ones(n)
            loops[node[is_loop]] = weight[is_loop]
            neighbour, node = np.hstack([edge_index[:, ~is_loop], np.tile(np.arange(n), (2, 1))])
            weight = np.r_[weight[~is_loop], loops]
        if self.name == "mean":
            divisor = np.maximum(np.bincount(node, minlength=n + 1), 1.0)
        elif self.name == "gcn":
            degree = np.bincount(node, weight, n + 1)
            root = np.sqrt(np.where(degree > 0, degree, np.inf))
            weight = weight / (root[node] * root[neighbour])
        return NeighbourDistributions(node, neighbour, weight, np.zeros((len(node), 0)), divisor)


def given_edges(graph: Graph, weight_names: Sequence[str]) -> tuple[Ints, Floats]:
    """Return `edge_index` as the model gets it, and the first of these weights that is there."""
    own = tensors_of(graph)
    edge_index = np.array(graph.edges) if own is None else own.edge_index
    tables = {"edge_weight": graph.weights} if own is None else own.edges
    found = [tables[name].ravel() for name in weight_names if name in tables]
    return edge_index, found[0].astype(float) if found else np.ones(edge_index.shape[1])


def _given_batch(
    join: Callable[[Sequence[Graph]], Batch],
    graphs: Sequence[Graph],
    weight_names: Sequence[str] = (),
    always_mark: bool = False,
) -> Batch:
    """Join the graphs with their `given_edges`, and a column that marks nodes of zero features."""
    marks = [~graph.features.any(axis=1) for graph in graphs]
    if always_mark or any(each.any() for each in marks):
        graphs = [
            graph.replace(
                features=np.column_stack([graph.features, mark]),
                feature_names=graph.feature_names and (*graph.feature_names, "no features"),
            )
            for graph, mark in zip(graphs, marks, strict=True)
        ]
    batch = join(graphs)
    ends, weights = zip(*(given_edges(graph, weight_names) for graph in graphs), strict=True)
    sender, receiver = np.hstack([a + b for a, b in zip(ends, batch.start, strict=False)])
    return replace(batch, sender=sender, receiver=receiver, weight=np.hstack(weights))


@dataclass(frozen=True)
class FittedMeanDIDM(MeanDIDM):
    """mean-DIDM for PyG's means, which give an isolated node a zero message."""

    _: KW_ONLY
    isolated: str = "blank"

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return _given_batch(super()._batch, graphs)

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        return []


@dataclass(frozen=True)
class FittedTMD(TMD):
    """TMD for PyG's sums."""

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return _given_batch(super()._batch, graphs)

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        return []


class LayerFactors(NamedTuple):
    """D_t = Σ_s previous[s]·D_s + transport·T + mass·|difference in mass| + null·[one is ∅]."""

    previous: tuple[float, ...]
    transport: float = 1.0
    mass: float = 0.0
    null: float = 1.0


@dataclass(frozen=True)
class LayerDistance(Metric):
    """The recursion under a network's own neighbour weights.

    T fills the lighter of two neighbourhoods up with the null node ∅, whose state is always 0.
    """

    _: KW_ONLY
    aggregations: tuple[Aggregation, ...] = field(repr=False)
    sums: bool = False  # whether the readout is a sum
    weight_names: tuple[str, ...] = field(default=(), repr=False)
    #: For a bound, which takes the states as they are. The distance has 1 for every norm.
    factors: tuple[LayerFactors, ...] = field(default=(), repr=False)

    info = distances.MetricInfo(
        "gcn",
        "GCN distance",
        notices="Each neighbour, with the weight that the network's layers give it.",
        fits="GCNConv, and layers that take the edges' weights",
        zero="The nodes pair off so that partners hear the same neighbours with the same weights.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + T(w_i,\, w_j;\, D_{t-1})",
    )

    def _layer_factors(self, t: int) -> tuple[int, LayerFactors]:
        """Return which distributions layer t uses, and its factors. Further layers repeat."""
        index = list(dict.fromkeys(self.aggregations)).index(self.aggregations[:t][-1])
        unit = LayerFactors((0.0,) * (t - 1) + (1.0,))
        return index, self.factors[t - 1] if self.factors else unit

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return _given_batch(
            super()._batch, graphs, self.weight_names, always_mark=bool(self.factors)
        )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        ends = np.array([batch.sender, batch.receiver])
        kinds = dict.fromkeys(self.aggregations)
        return [kind.distributions(ends, batch.weight, batch.blank) for kind in kinds]

    def _layer(self, t: int, count: int) -> list[distances.Term]:
        index, factors = self._layer_factors(t)
        return [
            *(distances.PreviousCost(s, x) for s, x in enumerate(factors.previous) if x),
            distances.TransportCost(TransportRule(PADDED), factors.transport, index),
            distances.EuclideanCost(),
        ]

    def _vectors(self, batch: Batch, levels: Sequence[distances.ColourClasses]) -> list[Floats]:
        """Return the features, then by layer each class's mass·(its mass) + null, or 0 for ∅."""
        (features,) = super()._vectors(batch, levels)
        vectors = [features[:, :-1] if self.factors else features]
        for t, level in enumerate(levels[1:], 1):
            k, factors = self._layer_factors(t)
            amounts = factors.mass * level.measures[k].total[level.measure_index[k]] + factors.null
            vectors.append((amounts * (level.member != batch.blank))[:, None])
        return vectors

    def _final(self, batch: Batch) -> tuple[Floats, TransportRule]:
        return batch.relative_mass, TransportRule(PADDED) if self.sums else TransportRule()

    def _has_blank(self) -> bool:
        return True


def why_unfit(own: Metric, metric: Metric, graphs: Sequence[Graph]) -> str | None:
    """Return why `metric`, which is deep enough, may be 0 on these graphs where `own` is not."""
    if metric == replace(own, depth=metric.depth):
        return None
    featureless = any(not graph.features.any(axis=1).all() for graph in graphs)
    if type(metric) is TMD and isinstance(own, TMD | MeanDIDM):
        if metric.normalized or not all(metric.layer_weights()):
            return "it aggregates under other options"
        if featureless:
            return "it sees a node with zero features, which the distance takes for padding"
    elif type(metric) is MeanDIDM and isinstance(own, MeanDIDM):
        isolated = any(not graph.degrees.all() for graph in graphs)
        if isolated and (metric.isolated != "blank" or featureless):
            return "it gives an isolated node a zero message, and some node here is isolated"
        if replace(metric, isolated="self", edge_cost=0.0) != MeanDIDM(metric.depth):
            return "it aggregates under other options"
        if any(graph.weighted for graph in graphs):
            return "it ignores the edges' weights"
    else:
        return "it aggregates under other options"
    if any(given_edges(graph, ())[0].shape[1] != len(graph.weights) for graph in graphs):
        return "it counts parallel edges and those of weight 0 one by one"
    return None
