"""A Plotly figure for each result of `mdidm.analysis`, under the same name."""

from mdidm.plots._audit._figures import flip, flip_rates, harm, margins
from mdidm.plots._pair._cell import cell
from mdidm.plots._pair._costs import costs, growth, plan, yardstick
from mdidm.plots._pair._graph import graph
from mdidm.plots._pair._network import hidden_states, separation

__all__ = [
    "cell",
    "costs",
    "flip",
    "flip_rates",
    "graph",
    "growth",
    "harm",
    "hidden_states",
    "margins",
    "plan",
    "separation",
    "yardstick",
]
