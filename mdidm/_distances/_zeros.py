"""When a distance counts as 0, why it is, and how thin the neighbourhoods are."""

from collections.abc import Sequence

import numpy as np

from mdidm._distances._metric import Metric
from mdidm._graphs import Graph, aligned_node_features, coded_node_features
from mdidm._text import NOISE, listed
from mdidm._types import Floats


def feature_scale(graphs: Sequence[Graph]) -> float:
    """Return the scale of rounding noise: the range of the features, up to about 1.

    A wide column, such as a timestamp, must not hide what the other columns or the edges add.
    """
    return scale_of(coded_node_features(graphs)[0])


def scale_of(pooled: Floats) -> float:
    """Return `feature_scale` from the pooled rows of features, shape (rows, d)."""
    spread = np.ptp(pooled, axis=0).max() or min(np.abs(pooled).max(), 1.0) or 1.0
    return float(min(spread, np.clip(1e-4 * spread, 1, 1e3)))


def is_zero(value: float, graphs: Sequence[Graph]) -> bool:
    """Return whether a distance between these graphs is no more than rounding noise."""
    return value <= NOISE * feature_scale(graphs)


def zero_reason(g: Graph, h: Graph, metric: Metric) -> str:
    """Return a sentence on why two graphs at distance 0 are at 0."""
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
        text = (
            "Every node has the same features, and an average of equal values is that value "
            "whatever the edges are."
        )
        return f"{text} Use the degree as a feature to bring structure in." if helps else text
    return metric.info.zero


def _attributes(names: Sequence[str]) -> set[str]:
    """Return the attributes behind these columns. One-hot columns count as one."""
    return {name.partition("=")[0] for name in names}


def feature_notes(graphs: Sequence[Graph]) -> list[str]:
    """Return a warning for the features that some of the graphs have and others lack."""
    # Columns without names are matched by position.
    sets = [_attributes(names) for names in dict.fromkeys(g.feature_names for g in graphs) if names]
    if len(sets) < 2:
        return []
    if len(graphs) == 2:
        odd = {"the first graph has": sets[0] - sets[1], "the second graph has": sets[1] - sets[0]}
    else:
        odd = {"some of the graphs have": set.union(*sets) - set.intersection(*sets)}
    return [
        f"Only {who} the {'features' if len(names) > 1 else 'feature'} {listed(sorted(names))}. "
        "A feature that is missing counts as 0."
        for who, names in odd.items()
        if names
    ]


def normalised_degrees(graph: Graph) -> Floats:
    """Return deg_i = Σ_u A[i,u]·μ_u, shape (n,).

    The theory of mean aggregation assumes that these stay above 0.
    """
    source, target = graph.edges
    share = graph.masses / graph.masses.max()  # sums stay exact
    return np.asarray(np.bincount(target, graph.weights * share[source], len(share)) / share.sum())
