"""A Plotly figure for each result of `mdidm.analysis`, under the same name."""

from mdidm.plots._pair._graph import graph

__all__ = ["graph"]
