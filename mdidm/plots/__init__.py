"""A Plotly figure for each result of `mdidm.analysis`, under the same name."""

from mdidm.plots._audit._figures import flip, flip_rates, harm, margins
from mdidm.plots._pair._graph import graph

__all__ = ["flip", "flip_rates", "graph", "harm", "margins"]
