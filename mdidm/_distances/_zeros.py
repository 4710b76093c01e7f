"""When a distance counts as 0, why it is, and how thin the neighbourhoods are."""

from collections.abc import Sequence

import numpy as np

from mdidm._distances._batch import Batch
from mdidm._distances._metric import Metric
from mdidm._graphs import Graph, aligned_node_features
from mdidm._text import NOISE
from mdidm._types import Floats


def feature_scale(graphs: Sequence[Graph]) -> float:
    """What rounding noise is measured against: the range of the features, up to about 1.

    A wide column, such as a timestamp, must not hide what the other columns or the edges add.
    """
    pooled = np.vstack(aligned_node_features(graphs)[0])
    spread = np.ptp(pooled, axis=0).max() or min(np.abs(pooled).max(), 1.0) or 1.0
    return float(min(spread, np.clip(1e-4 * spread, 1, 1e3)))


def is_zero(value: float, graphs: Sequence[Graph]) -> bool:
    return value <= NOISE * feature_scale(graphs)


def zero_reason(g: Graph, h: Graph, metric: Metric) -> str:
    """Why these two graphs are at distance 0, given that they are."""
    x, y = aligned_node_features([g, h])[0]
    same_nodes = np.array_equal(x, y) and np.array_equal(g.masses, h.masses)
    if same_nodes and not (g.adjacency != h.adjacency).nnz:
        plain = all(each.edge_features is None and not each.relations for each in (g, h))
        same = "The two graphs have the same nodes, features and edges."
        return same if plain else f"{same} At most the edges' labels differ."
    if metric.depth == 0:
        return "At depth 0 only the features count, and those agree. Raise the depth to see edges."
    averages = not metric._counts and metric.name != "didm" and not metric._has_blank()
    if averages and not np.ptp(np.vstack([x, y]), axis=0).any():
        degrees = np.concatenate([np.diff(each.adjacency.indptr) for each in (g, h)])
        helps = np.ptp(degrees) and "degree" not in (g.feature_names or ())
        return (
            "Every node has the same features, and an average of equal values is that value "
            "whatever the edges are."
        ) + (" Use the degree as a feature to bring structure in." if helps else "")
    return metric._about.zero


def normalised_degrees(graph: Graph) -> Floats:
    """deg_i = Σ_u A[i,u]·μ_u. The theory of mean aggregation assumes that these stay above 0."""
    return Batch.of([graph]).degrees[:-1]
