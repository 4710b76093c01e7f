"""The Compare page's other views: layers, plan, depth and the exact numbers."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from mdidm._charts import MAX_ARCS, Colouring, distance_colour, drawing, plan_links
from mdidm._distances import MeanDIDM, Metric, metric_info
from mdidm._recipes import comparison_script
from mdidm._text import NOISE, count, number
from mdidm._types import Floats
from mdidm._ui import _jobs, _metrics, _show, _uploads, _widgets
from mdidm._ui.compare._answer import estimate
from mdidm._ui.compare._drill import choose_view, open_cell
from mdidm._ui.compare._inputs import Shown
from mdidm._ui.stability import _network_view
from mdidm.analysis._pair._overview import Overview, depths, growth
from mdidm.plots._pair import _costs


def layers(pair: Shown, views: Sequence[Overview]) -> None:
    depth = views[0].metric.depth
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kinds = {"total": "Total cost", "increment": "What the layer adds"}
        increment = _widgets.choice("Show", kinds, "compare.costs", pills=True) == "increment"
        which = {"all": "All", **{str(t): str(t) for t in range(depth + 1)}}
        default = "all" if depth <= 3 else str(depth)
        chosen = _widgets.choice("Layers", which, "compare.layers", default, pills=True)
    _show.sentence(
        "Nodes are sorted by their features and their neighbours', the same way in every map. Each "
        "map has its own scale. "
        + ("Click a cell to take it apart." if _costs.is_clickable(views[0]) else "")
        + (
            " An extra last row and column are the blank, a node with zero features."
            if any(v.rows[-1] < 0 for v in views)
            else ""
        )
        + (" Each cell is the average over runs of nodes." if views[0].binned else "")
    )
    for t in range(depth + 1) if chosen == "all" else [int(chosen)]:
        grid = st.grid(min(len(views), 4 if len(views) == 4 else 3), min_column_width=210)
        for view in views:
            figure = _costs.layer_map(view, pair.g, pair.h, t, increment=increment, height=250)
            mean = number((view.increment(t) if increment else view.layers[t]).mean(), pair.scale)
            with grid.cell():
                _show.chart(
                    figure,
                    f"{view.metric.name}-layer-{t}",
                    f"A cell {'gains' if increment and t else 'costs'} {mean} on average.",
                    on_click=partial(open_cell, view, t),
                )


def _plan_sentence(pair: Shown, view: Overview) -> str:
    rows, columns, _, paid = view.moves()
    if view.distance <= NOISE * pair.scale:
        return "Every node finds a partner that looks the same to this distance, at no cost."
    (mine,), (theirs,) = (
        _costs.node_labels(pair.g, rows[:1]),
        _costs.node_labels(pair.h, columns[:1]),
    )
    half = int(np.searchsorted(np.cumsum(paid), view.distance / 2)) + 1
    share = number(100 * paid[0] / view.distance, digits=3)
    return (
        f"Of {count(len(paid), 'move')}, the costliest {half:,} make half of the distance. The "
        f"first takes {mine} of A to {theirs} of B, and makes {share}%."
    )


def plan(pair: Shown, views: Sequence[Overview]) -> None:
    view, graphs = choose_view(views), (pair.g, pair.h)
    about = metric_info(view.metric)
    rows, columns, mass, paid = view.moves()
    carried = [view.carried(side, graph.n_nodes) for side, graph in enumerate(graphs)]
    figure = drawing(
        graphs,
        pair.layouts,
        titles=["<b>A</b>", "<b>B</b>"],
        colouring=Colouring(carried, f"part of {about.title}"),
        extra=plan_links(rows, columns, paid, pair.layouts, distance_colour(about.name)),
        height=340,
    )
    text = f"An arc is a move, and bolder if it costs more. {_plan_sentence(pair, view)}"
    if ((rows >= 0) & (columns >= 0)).sum() > MAX_ARCS:
        text += f" Only the {MAX_ARCS} costliest arcs are drawn."
    _show.chart(figure, "plan-links", text)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        text = "How much of each node of A goes to each node of B. Other plans may be as cheap."
        click = partial(open_cell, view, view.metric.depth)
        _show.chart(_costs.plan_map(view, *graphs), "plan", text, on_click=click)
    with right:
        table = {
            "node of A": _costs.node_labels(pair.g, rows),
            "node of B": _costs.node_labels(pair.h, columns),
            "mass": mass,
            "cost": paid / mass,
            "mass × cost": paid,
        }
        _show.table(table, f"{about.name}-plan", height=min(340, 38 + 35 * len(mass)))


def _growth_sentence(values: Floats, scale: float) -> str:
    seen = np.flatnonzero(values > NOISE * scale)
    if not len(seen):
        return f"0 at every depth up to {len(values) - 1}."
    first = f"Above 0 from depth {seen[0]} on."
    if len(values) < 2 or values[-2] <= NOISE * scale:
        return first
    return f"{first} The last round multiplies it by {number(values[-1] / values[-2], digits=3)}."


def by_depth(pair: Shown, views: Sequence[Overview]) -> None:
    g, h = pair.g, pair.h
    small = g.n_nodes * h.n_nodes <= 300**2
    steps = [depths(view.metric, 4 if small else 0) for view in views]

    def job(each: list[Metric]) -> _jobs.Job:
        seconds = estimate(pair, each[-1])
        run = partial(growth, g, h, each)
        return _jobs.Job(("growth", g, h, each), run, seconds * (len(each) + 1) / 2)

    curves = _jobs.together("Every depth", [job(each) for each in steps])
    grid, rows = st.grid(min(len(views), 4 if len(views) == 4 else 3), min_column_width=210), []
    for view, values in zip(views, curves, strict=True):
        values, name = np.where(values > NOISE * pair.scale, values, 0), view.metric.name
        rows += [{"distance": name, "depth": t, "value": value} for t, value in enumerate(values)]
        with grid.cell():
            figure = _costs.growth_curve(view.metric, values)
            _show.chart(figure, f"{name}-by-depth", _growth_sentence(values, pair.scale))
    with st.expander("As a table"):
        _show.table(rows, "by-depth")


def network(pair: Shown, views: Sequence[Overview]) -> None:
    metric = _metrics.metric("mean-didm", views[0].metric.depth)
    assert isinstance(metric, MeanDIDM)
    _network_view.show(pair.g, pair.h, metric)


def numbers(pair: Shown, views: Sequence[Overview]) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        rows = [
            {"distance": v.metric.name, "depth": v.metric.depth, "value": v.distance} for v in views
        ]
        _show.table(rows, "distances", digits=11)
        for view in views:
            st.markdown(f"**{view.metric.title}**")
            st.latex(metric_info(view.metric).formula)
        for digest in dict.fromkeys(recipe["source"].get("digest") for recipe in pair.recipes):
            _uploads.report(_uploads.note_of(digest, "report", dict))
    with right:
        st.markdown("**Copy as Python**")
        files = {
            digest: (
                _uploads.note_of(digest, "files", list),
                _uploads.note_of(digest, "options", dict),
            )
            for recipe in pair.recipes
            if (digest := recipe["source"].get("digest"))
        }
        script = comparison_script(*pair.recipes, [view.metric for view in views], files)
        st.code(script, language="python", wrap_lines=True)
        _show.download("Download the script", lambda: script, "compare.py")
