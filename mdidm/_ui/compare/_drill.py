"""The drill-down: one cell, the sum that gives it, and the way down to the features."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import node_labels
from mdidm._distances import UNMATCHED, Moved
from mdidm._errors import InputError
from mdidm._params import Param
from mdidm._ui import Setting, chart, code_span, compute, fold, pick, table
from mdidm._ui.compare._inputs import Shown
from mdidm._ui.compare._settings import METRIC, VIEW

#: The cells visited, from the top down, each as [layer, row, column].
Path = list[list[int]]
#: The pair that the path was chosen in. Empty means the one that is shown next.
_PAIR = Setting.of("compare.path.pair", Param("pair", "The pair of the cell", ""))


def _path_setting(allowed: Sequence[Any] = ()) -> Setting[Path]:
    def check(path: Any) -> Path:
        cells: Any = path if isinstance(path, list) and len(path) <= 20 else [None]
        for cell in cells:
            fits = isinstance(cell, list) and [type(n) for n in cell] == [int] * 3
            if not (fits and all(n in ok for n, ok in zip(cell, allowed, strict=True))):
                raise InputError("No such cell.")
        return list(cells)

    return Setting("compare.path", [], check)


def _go(path: Path) -> None:
    _path_setting().set(path)


def open_cell(cell: list[int]) -> None:
    """Start from this layer, node of A and node of B."""
    _go([cell])
    VIEW.set("why")


def look_at(metric: str, cell: Sequence[int] | None = None) -> None:
    """After `show_in_compare`: choose a distance by name, and take (layer, row, column) apart."""
    METRIC.set(metric)
    VIEW.reset()
    _PAIR.reset()
    if cell is not None:
        open_cell(list(map(int, cell)))


def _costliest(view: analysis.Overview) -> list[int]:
    return [view.metric.depth, *view.moves[0].tolist()]


def path(view: analysis.Overview) -> Path:
    """The visitor's path, or else the plan's costliest pair."""
    allowed = range(view.metric.depth + 1), view.rows.nodes, view.columns.nodes
    return _path_setting(allowed).get(quiet=True) or [_costliest(view)]


def forget_another_pairs_path(pair: Shown) -> None:
    stamp = pair.g.digest[:6] + pair.h.digest[:6]
    if _PAIR.get(quiet=True) not in ("", stamp):
        _go([])
    _PAIR.set(stamp)


def _pickers(view: analysis.Overview, here: list[int]) -> None:
    def move(position: int, value: int) -> None:
        _go([[*here[:position], value, *here[position + 1 :]]])

    layers = {t: str(t) for t in range(view.metric.depth + 1)}
    pick("Layer", layers, "drill.layer", here[0], partial(move, 0), width=90)
    sides = zip(("Node i of A", "Node j of B"), view.graphs, (view.rows, view.columns), strict=True)
    for position, (label, graph, axis) in enumerate(sides, 1):
        nodes = np.sort(axis.nodes)
        titles = dict(zip(nodes.tolist(), node_labels(graph, nodes), strict=True))
        pick(label, titles, f"drill.{position}", here[position], partial(move, position), width=130)
    elsewhere = here != _costliest(view)
    st.button(
        "The costliest move",
        icon=":material/my_location:",
        on_click=_go,
        args=([],),
        disabled=not elsewhere,
    )


def _steps(result: analysis.CostBreakdown, way: Path) -> None:
    """Buttons back up the path, and down from here."""
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")

    def step(what: str, key: str, to: Path, icon: str) -> None:
        layer, *nodes = to[-1]
        names = (
            node_labels(g, [node])[0][:14] for g, node in zip(result.graphs, nodes, strict=True)
        )
        label = f"{what} layer {layer} {' ↔ '.join(map(code_span, names))}"
        row.button(label, key=key, icon=f":material/{icon}:", on_click=_go, args=(to,))

    for depth in range(1, len(way)):
        step("Back to", f"up{depth}", way[:depth], "arrow_upward")
    for k, (role, cell) in enumerate(result.below()):
        step(f"{role}:", f"down{k}", [*way, list(cell)], "arrow_downward")


def take_apart(pair: Shown, view: analysis.Overview) -> str:
    """Draw the view, and return the script's lines for it."""
    way = path(view)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _pickers(view, way[-1])
    result = compute("This cell", analysis.take_apart, pair.g, pair.h, view.metric, *way[-1])
    st.latex(result.equation)

    def descend(nodes: list[int]) -> None:
        if UNMATCHED not in nodes:
            _go([*way, [result.layer - 1, *map(int, nodes)]])

    for k, part in enumerate(result.pictured):
        moves = isinstance(part, Moved) and len(part.costs) > 0
        text = result.sentence(k) + " Click a band to open it." * moves
        figure = plots.cell(result, k, height=300)
        chart(figure, f"neighbours-{k}", text, on_click=descend if moves else None)
    _steps(result, way)
    if (
        isinstance(result.pictured[0], Moved)
        and (more := fold("The sum, move by move", "moves")).open
    ):
        with more:
            table(result.to_frame(), "moves")
    cell = ", ".join(map(str, way[-1]))
    return f"cell = analysis.take_apart(a, b, metric, {cell})\nfigures.append(plots.cell(cell))"
