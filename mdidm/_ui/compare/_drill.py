"""The drill-down: one cell, the sum that gives it, and the way down to the features."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm._charts import by_features
from mdidm._distances import UNMATCHED, Carried, Cell, Colours, MeanDIDM, Moved, Vectors, explain
from mdidm._errors import InputError
from mdidm._text import count, number
from mdidm._ui import _jobs, _show, _state, _widgets
from mdidm._ui.compare._inputs import Shown
from mdidm.analysis._pair._overview import Overview
from mdidm.plots._pair import _cell, _costs

#: The cells visited, from the top down, each as [layer, row, column].
Path = list[list[int]]
_PATH = "compare.path"


def choose_view(views: Sequence[Overview]) -> Overview:
    by_name = {view.metric.name: view for view in views}
    titles = {name: view.metric.title for name, view in by_name.items()}
    return by_name[_widgets.choice("Distance", titles, "compare.metric", width=160)]


def open_cell(view: Overview, layer: int, place: Sequence[int]) -> None:
    """Start from the cell at this row and column of a heatmap."""
    _state.store(_PATH, [[layer, int(view.rows[place[0]]), int(view.columns[place[1]])]])
    _state.store("compare.metric", view.metric.name)
    _state.store("compare.view", "why")


def _path(view: Overview) -> Path:
    """The visitor's path if it exists in these graphs, or else the plan's costliest pair."""

    def check(path: Any) -> Path:
        allowed = range(view.metric.depth + 1), view.rows.tolist(), view.columns.tolist()
        if (
            isinstance(path, list)
            and len(path) <= 20
            and all(
                isinstance(cell, list)
                and len(cell) == 3
                and all(type(n) is int and n in ok for n, ok in zip(cell, allowed, strict=True))
                for cell in path
            )
        ):
            return path
        raise InputError("No such cell.")

    rows, columns, _, _ = view.moves()
    return _state.setting(_PATH, [], check) or [[view.metric.depth, int(rows[0]), int(columns[0])]]


def _pickers(pair: Shown, view: Overview, here: list[int]) -> None:
    def move(position: int, value: int) -> None:
        _state.store(_PATH, [[*here[:position], value, *here[position + 1 :]]])

    layers = {t: str(t) for t in range(view.metric.depth + 1)}
    _widgets.pick("Layer", layers, "drill.layer", here[0], partial(move, 0), width=90)
    for position, label, graph, nodes in (
        (1, "Node i of A", pair.g, np.sort(view.rows)),
        (2, "Node j of B", pair.h, np.sort(view.columns)),
    ):
        titles = dict(zip(nodes.tolist(), _costs.node_labels(graph, nodes), strict=True))
        save = partial(move, position)
        _widgets.pick(label, titles, f"drill.{position}", here[position], save, width=130)


def _name(pair: Shown, layer: int, row: int, column: int) -> str:
    (mine,), (theirs,) = _costs.node_labels(pair.g, [row]), _costs.node_labels(pair.h, [column])
    return f"layer {layer} {_show.code(mine[:14])} ↔ {_show.code(theirs[:14])}"


def _steps(pair: Shown, cell: Cell, path: Path) -> None:
    """Buttons back up the path, and down from here."""
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")

    def step(label: str, key: str, to: Path, icon: str) -> None:
        row.button(
            label, key=key, icon=f":material/{icon}:", on_click=_state.store, args=(_PATH, to)
        )

    for depth, above in enumerate(path[:-1], 1):
        step(f"Back to {_name(pair, *above)}", f"up{depth}", path[:depth], "arrow_upward")
    for k, part in enumerate(cell.parts):
        if isinstance(part, Carried):
            below = [part.layer, cell.row, cell.column]
            step(f"Own cost: {_name(pair, *below)}", f"down{k}", [*path, below], "arrow_downward")
        elif isinstance(part, Moved):
            ends = np.column_stack([part.rows[part.plan.row], part.columns[part.plan.column]])
            paid = np.where((ends == UNMATCHED).any(axis=1), -1, part.plan.mass * part.costs)
            if paid.max(initial=-1) >= 0:
                below = [cell.layer - 1, *ends[paid.argmax()].tolist()]
                label = f"Costliest move: {_name(pair, *below)}"
                step(label, f"down{k}", [*path, below], "arrow_downward")
    if cell.layer and all(isinstance(part, Vectors) for part in cell.parts):
        below = [cell.layer - 1, cell.row, cell.column]
        step(f"One round less: {_name(pair, *below)}", "down", [*path, below], "arrow_downward")


def _moved(pair: Shown, cell: Cell, moved: Moved, path: Path, key: str) -> None:
    def descend(nodes: list[int]) -> None:
        if UNMATCHED not in nodes:
            _state.store(_PATH, [*path, [cell.layer - 1, *map(int, nodes)]])

    if moved.relation is not None:
        st.markdown(f"Relation {_show.code(moved.relation or 'unlabelled')}")
    moves, graphs = len(moved.costs), (pair.g, pair.h)
    if not moves:
        _show.notice("Neither node has a neighbour, so there is nothing to move.")
        return
    text = (
        f"The cheapest way to turn i's neighbours into j's takes {count(moves, 'move')} and "
        f"costs {number(moved.plan.value, pair.scale)}. "
    )
    if moves > _cell.MOST_MOVES:
        text += f"The {_cell.MOST_MOVES} costliest are drawn. "
    edges = ", plus the cost of its edges" if moved.rule.tag_cost else ""
    text += f"Each cost is a cell of layer {cell.layer - 1}{edges}: click a band to open it."
    figure = _cell.flow(cell, moved, graphs, by_features(graphs), pair.scale)
    _show.chart(figure, key, text, on_click=descend)


def _sum_table(pair: Shown, moves: Sequence[Moved]) -> None:
    fold = _widgets.fold("The sum, move by move", "moves")
    if not fold.open:
        return
    with fold:
        for k, moved in enumerate(moves):
            rows = {
                "neighbour of i": _costs.node_labels(pair.g, moved.rows[moved.plan.row]),
                "neighbour of j": _costs.node_labels(pair.h, moved.columns[moved.plan.column]),
                "mass": moved.plan.mass,
                "cost": moved.costs,
                "mass × cost": moved.plan.mass * moved.costs,
            }
            _show.table(rows, f"moves-{k}")


def _parts(pair: Shown, cell: Cell, path: Path) -> None:
    for k, part in enumerate(cell.parts):
        if isinstance(part, Moved):
            _moved(pair, cell, part, path, f"neighbours-{k}")
        elif isinstance(part, Vectors):
            what = "features and their averages over each round" if cell.layer else "features"
            text = f"The two nodes' {what} are {number(part.value, pair.scale)} apart."
            end = "" if cell.layer else " This is the bottom: every cost is built from these."
            _show.chart(_cell.vector_bars(part), "vectors", text + end)
        elif isinstance(part, Colours) and cell.layer:
            verdict = "differ, which adds 1" if part.value else "agree, which adds nothing"
            text = f"A new colour stands for a colour and those of the neighbours. These {verdict}."
            _show.chart(_cell.colour_rows(part, cell.layer), "colours", text)
        elif isinstance(part, Colours):
            (features,) = explain(pair.g, pair.h, MeanDIDM(0), 0, cell.row, cell.column).parts
            assert isinstance(features, Vectors)
            text = "The first colours are the features. Any difference at all counts as 1."
            _show.chart(_cell.vector_bars(features), "vectors", text)


def show(pair: Shown, views: Sequence[Overview]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = choose_view(views)
        path = _path(view)
        layer, row, column = path[-1]
        _pickers(pair, view, path[-1])
    inputs = pair.g, pair.h, view.metric, layer, row, column
    cell = _jobs.compute(("cell", *inputs), partial(explain, *inputs), "This cell")
    st.latex(_cell.equation(cell, pair.scale))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        figure = _costs.layer_map(view, pair.g, pair.h, layer, marked=(row, column), height=360)
        hint = "Click any cell." if _costs.is_clickable(view) else "Pick any two nodes above."
        text = f"How different each node of A is from each node of B after {count(layer, 'round')}."
        _show.chart(figure, "cell-map", f"{text} {hint}", on_click=partial(open_cell, view, layer))
    with right:
        _parts(pair, cell, path)
    _steps(pair, cell, path)
    if moves := [part for part in cell.parts if isinstance(part, Moved)]:
        _sum_table(pair, moves)
