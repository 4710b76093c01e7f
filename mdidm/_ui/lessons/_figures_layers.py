"""One step of mean-DIDM's recursion, on graphs small enough to check by hand."""

import numpy as np

from mdidm._charts import GREY, Colouring, Figure, drawing, heatmap, placed, rings
from mdidm._ui.lessons._numbers_layers import Worked
from mdidm.plots._pair._cell import flow

_HEIGHT = 230


def _colouring(worked: Worked) -> Colouring:
    values = [graph.features[:, 0] for graph in worked.graphs]
    return Colouring(values, categories=("feature 0", "feature 1"))


def graphs(worked: Worked) -> Figure:
    row = np.array([[-0.7, 0], [0, 0], [0.7, 0]])
    left, right = placed([row, row])
    chosen = np.array([left[worked.cell.row], right[worked.cell.column]])
    marks = rings(chosen, 36, GREY, showlegend=False)
    return drawing(
        worked.graphs,
        [row, row],
        titles=["<b>A</b>", "<b>B</b>"],
        colouring=_colouring(worked),
        extra=[marks],
        height=110,
    )


def table(worked: Worked, layer: int) -> Figure:
    """Both tables share the later one's scale."""
    costs, (g, h) = worked.comparison.costs, worked.graphs
    return heatmap(
        costs[layer],
        g.node_names,
        h.node_names,
        "node of A",
        "node of B",
        title=f"D<sub>{layer}</sub>",
        limits=(0, costs[-1].max()),
        marked=(worked.cell.row, worked.cell.column),
        height=_HEIGHT,
        bar=False,
    )


def neighbours(worked: Worked) -> Figure:
    return flow(worked.cell, worked.moved, worked.graphs, _colouring(worked), 1.0, _HEIGHT)
