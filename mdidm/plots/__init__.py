"""A Plotly figure for each result of `mdidm.analysis`, under the same name."""

from mdidm._audit import (
    plot_compare_audits as compare_audits,
    plot_flip as flip,
    plot_flip_rates as flip_rates,
    plot_harm as harm,
    plot_margins as margins,
)
from mdidm.analysis._accuracy._approximation import (
    plot_approximation_sweep as approximation_sweep,
    plot_ratio_errors as ratio_errors,
)
from mdidm.analysis._accuracy._run_times import plot_run_times as run_times
from mdidm.analysis._collection._clusters import (
    plot_clustering as clustering,
    plot_cover as cover,
    plot_cover_bound as cover_bound,
)
from mdidm.analysis._collection._embedding import (
    plot_embedding as embedding,
    plot_shepard as shepard,
)
from mdidm.analysis._collection._matrix import (
    plot_distance_matrix as distance_matrix,
    plot_rank_agreement as rank_agreement,
)
from mdidm.analysis._collection._scores import plot_retrieval as retrieval, plot_scores as scores
from mdidm.analysis._collection._shift import (
    plot_shift as shift,
    plot_shift_errors as shift_errors,
    plot_shift_gaps as shift_gaps,
)
from mdidm.analysis._pair._breakdown import plot_cell as cell
from mdidm.analysis._pair._figures import plot_graph as graph
from mdidm.analysis._pair._network import (
    plot_hidden_states as hidden_states,
    plot_separation as separation,
)
from mdidm.analysis._pair._overview import plot_costs as costs, plot_plan as plan
from mdidm.analysis._pair._scale import plot_growth as growth, plot_yardstick as yardstick
from mdidm.analysis._stability._demonstration import plot_demonstration as demonstration
from mdidm.analysis._stability._fragility import (
    plot_edit_bounds as edit_bounds,
    plot_fragility as fragility,
)
from mdidm.analysis._stability._result import (
    plot_stability as stability,
    plot_stability_pair as stability_pair,
)
from mdidm.analysis._stability._sweeps import plot_lonely_node as lonely_node, plot_sweep as sweep
from mdidm.analysis._stability._training import plot_training as training

__all__ = [
    "approximation_sweep",
    "cell",
    "clustering",
    "compare_audits",
    "costs",
    "cover",
    "cover_bound",
    "demonstration",
    "distance_matrix",
    "edit_bounds",
    "embedding",
    "flip",
    "flip_rates",
    "fragility",
    "graph",
    "growth",
    "harm",
    "hidden_states",
    "lonely_node",
    "margins",
    "plan",
    "rank_agreement",
    "ratio_errors",
    "retrieval",
    "run_times",
    "scores",
    "separation",
    "shepard",
    "shift",
    "shift_errors",
    "shift_gaps",
    "stability",
    "stability_pair",
    "sweep",
    "training",
    "yardstick",
]
