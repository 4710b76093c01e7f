"""The layered recursion, a file for each distance, and pairs, matrices and neighbours."""

from mdidm._distances._batch import UNLABELLED, Batch, relation_names
from mdidm._distances._bracket import SinkhornPair, bracket
from mdidm._distances._checkpoint import Checkpoint, locked_folder
from mdidm._distances._classes import ColourClasses
from mdidm._distances._cluster import connect
from mdidm._distances._didm import DIDM, MeanDIDM, without_relation_columns
from mdidm._distances._distributions import (
    EdgeSubset,
    NeighbourDistributions,
    counts,
    pooled_edges,
    separate_edges,
    unnormalised,
)
from mdidm._distances._estimate import (
    ResourceEstimate,
    matrix_needs,
    pair_needs,
    seconds,
)
from mdidm._distances._explain import (
    BLANK,
    UNMATCHED,
    Part,
    PreviousPart,
    TransportPart,
    VectorPart,
    explain,
)
from mdidm._distances._metric import (
    DEPTH,
    EuclideanCost,
    Metric,
    MetricInfo,
    PreviousCost,
    Term,
    TransportCost,
)
from mdidm._distances._nearest import NeighbourSearch, nearest, nearest_distinct
from mdidm._distances._pair import Comparison, Pair, compare, distance, node_distances
from mdidm._distances._pairwise import Tiling, fill, pairwise, restore
from mdidm._distances._registry import METRICS, USUAL, accepting, resolve
from mdidm._distances._tmd import TMD
from mdidm._distances._wl import WL, WWL, WLHistogram
from mdidm._distances._zeros import (
    feature_notes,
    feature_scale,
    is_zero,
    normalised_degrees,
    zero_reason,
)

__all__ = [
    "BLANK",
    "DEPTH",
    "DIDM",
    "METRICS",
    "TMD",
    "UNLABELLED",
    "UNMATCHED",
    "USUAL",
    "WL",
    "WWL",
    "Batch",
    "Checkpoint",
    "ColourClasses",
    "Comparison",
    "EdgeSubset",
    "EuclideanCost",
    "MeanDIDM",
    "Metric",
    "MetricInfo",
    "NeighbourDistributions",
    "NeighbourSearch",
    "Pair",
    "Part",
    "PreviousCost",
    "PreviousPart",
    "ResourceEstimate",
    "SinkhornPair",
    "Term",
    "Tiling",
    "TransportCost",
    "TransportPart",
    "VectorPart",
    "WLHistogram",
    "accepting",
    "bracket",
    "compare",
    "connect",
    "counts",
    "distance",
    "explain",
    "feature_notes",
    "feature_scale",
    "fill",
    "is_zero",
    "locked_folder",
    "matrix_needs",
    "nearest",
    "nearest_distinct",
    "node_distances",
    "normalised_degrees",
    "pair_needs",
    "pairwise",
    "pooled_edges",
    "relation_names",
    "resolve",
    "restore",
    "seconds",
    "separate_edges",
    "unnormalised",
    "without_relation_columns",
    "zero_reason",
]
