"""One function and one frozen result for each question about a pair, a data set or a model."""

from mdidm._audit import Audit, AuditComparison, Edit, Verdict, audit, compare_audits, edited_graphs
from mdidm.analysis._accuracy._approximation import (
    Approximation,
    ApproximationSweep,
    RatioErrors,
    approximation,
    approximation_sweep,
    ratio_errors,
)
from mdidm.analysis._accuracy._run_times import RunTimes, run_times
from mdidm.analysis._collection._clusters import Clustering, Cover, cluster, cover
from mdidm.analysis._collection._duplicates import Duplicates, duplicates
from mdidm.analysis._collection._embedding import Embedding, embed
from mdidm.analysis._collection._matrix import (
    DistanceMatrix,
    RankAgreement,
    distance_matrix,
    rank_agreement,
)
from mdidm.analysis._collection._neighbours import Conflicts, Neighbours, conflicts, neighbours
from mdidm.analysis._collection._report import DatasetReport, dataset_report
from mdidm.analysis._collection._scores import Scores, cross_validate
from mdidm.analysis._collection._shift import Shift, shift
from mdidm.analysis._pair._breakdown import CostBreakdown, take_apart
from mdidm.analysis._pair._network import HiddenStates, SeparatingNetwork, hidden_states, separation
from mdidm.analysis._pair._overview import OrderedNodes, Overview, overview
from mdidm.analysis._pair._scale import Growth, Yardstick, growth, yardstick
from mdidm.analysis._stability._demonstration import Demonstration, demonstration
from mdidm.analysis._stability._fragility import Fragility, fragility
from mdidm.analysis._stability._result import Stability
from mdidm.analysis._stability._stability import stability
from mdidm.analysis._stability._sweeps import LonelyNode, PerturbationSweep, lonely_node, sweep

__all__ = [
    "Approximation",
    "ApproximationSweep",
    "Audit",
    "AuditComparison",
    "Clustering",
    "Conflicts",
    "CostBreakdown",
    "Cover",
    "DatasetReport",
    "Demonstration",
    "DistanceMatrix",
    "Duplicates",
    "Edit",
    "Embedding",
    "Fragility",
    "Growth",
    "HiddenStates",
    "LonelyNode",
    "Neighbours",
    "OrderedNodes",
    "Overview",
    "PerturbationSweep",
    "RankAgreement",
    "RatioErrors",
    "RunTimes",
    "Scores",
    "SeparatingNetwork",
    "Shift",
    "Stability",
    "Verdict",
    "Yardstick",
    "approximation",
    "approximation_sweep",
    "audit",
    "cluster",
    "compare_audits",
    "conflicts",
    "cover",
    "cross_validate",
    "dataset_report",
    "demonstration",
    "distance_matrix",
    "duplicates",
    "edited_graphs",
    "embed",
    "fragility",
    "growth",
    "hidden_states",
    "lonely_node",
    "neighbours",
    "overview",
    "rank_agreement",
    "ratio_errors",
    "run_times",
    "separation",
    "shift",
    "stability",
    "sweep",
    "take_apart",
    "yardstick",
]
