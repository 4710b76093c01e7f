"""A Plotly figure for each result of `mdidm.analysis`, under the same name."""

from mdidm.plots._accuracy._charts import approximation_sweep, ratio_errors, run_times
from mdidm.plots._audit._figures import flip, flip_rates, harm, margins
from mdidm.plots._collection._learning import clustering, cover, cover_bound, retrieval, scores
from mdidm.plots._collection._map import embedding, shepard
from mdidm.plots._collection._matrices import distance_matrix, rank_agreement
from mdidm.plots._collection._shift import shift, shift_errors, shift_gaps
from mdidm.plots._pair._cell import cell
from mdidm.plots._pair._costs import costs, growth, plan, yardstick
from mdidm.plots._pair._graph import graph
from mdidm.plots._pair._network import hidden_states, separation

__all__ = [
    "approximation_sweep",
    "cell",
    "clustering",
    "costs",
    "cover",
    "cover_bound",
    "distance_matrix",
    "embedding",
    "flip",
    "flip_rates",
    "graph",
    "growth",
    "harm",
    "hidden_states",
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
    "yardstick",
]
