"""The views of one graph: sweeps, the fragility map, and lonely nodes."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm._charts import ACCENT, GREY, distance_colour, layout, summary
from mdidm._distances import TMD, MeanDIDM, pair_seconds
from mdidm._graphs import Graph
from mdidm._models import Model
from mdidm._params import Param
from mdidm._text import number
from mdidm._ui import _jobs, _metrics, _show, _widgets
from mdidm._ui.stability import _model
from mdidm._ui.stability._lab import Lab, grid
from mdidm._ui.stability._source import CHANGES, require_size, strength_control
from mdidm.analysis._stability import _fragility, _lonely, _sweeps
from mdidm.analysis._stability._trials import steps_of
from mdidm.plots._stability import _fragility_charts, _sweep_charts

_SEEDS = Param("seeds", "Seeds", 8, 1, 50, (1, 20), 1)
_FLOOR = Param(
    "floor",
    "Degree floor α",
    0.05,
    0.001,
    1e6,
    (0.01, 0.5),
    0.01,
    help="The theory assumes that every node's normalised degree is at least this.",
)
_SHARE = Param("share", "Lazy or teleported share", 0.5, 0.01, 1, (0.05, 0.95), 0.05)


def _subject(lab: Lab) -> Model:
    subject = lab.model().subject
    for note in subject.notes([lab.source.graph]):
        _show.notice(note, "warning")
    return subject


def _about(lab: Lab, subject: Model) -> str:
    graph = lab.source.graph
    name = f"{graph.name}, " if graph.name else ""
    return f"Graph: {name}{summary(graph)}. Model: {subject.describe()}."


def sweeps(lab: Lab) -> None:
    graph, metrics = lab.source.graph, lab.metrics
    presets = {name: CHANGES[name] for name in _sweeps.PRESETS} | {"other": "Another"}
    name = _widgets.choice(
        "Perturbation",
        presets,
        "stability.sweep",
        "sparsify",
        pills=True,
        label_visibility="collapsed",
    )
    with st.container(horizontal=True, gap="medium"):
        if name == "other":
            name = _widgets.choice("Which", CHANGES, "stability.sweep.other", "add-edges")
        top = strength_control(name, "stability.sweep.top", _sweeps.PRESETS.get(name))
        seeds = _widgets.control(_SEEDS, "stability.sweep.seeds")
        floor = _widgets.control(_FLOOR, "stability.floor")
    subject = _subject(lab)
    require_size(graph, name, top)

    def seconds() -> float:
        copies: int = seeds * len(_sweeps.levels(name, top))
        growth = _sweeps.largest_size(graph, name, top) / graph.n_nodes
        each = (1 + growth) * sum(pair_seconds(graph, graph, metric) for metric in metrics)
        return copies * (each + 0.004) + _model.seconds_for(subject, lab.source, copies)

    run = partial(_sweeps.sweep, subject, graph, name, metrics, top, seeds)
    result = _jobs.compute(
        ("sweep", subject, graph, name, metrics, top, seeds), run, "The sweep", seconds
    )
    panels = {"gap": ("output gap", result.gaps, ACCENT)}
    panels |= {
        key: (_metrics.TITLES[key], values, distance_colour(key))
        for key, values in result.distances.items()
    }
    panels["degree"] = "least normalised degree", result.lowest_degree, GREY
    cells = grid(len(panels))
    for key, (title, values, hue) in panels.items():
        text = (
            _sweep_charts.floor_sentence(result, floor)
            if key == "degree"
            else _sweep_charts.band_sentence(result, values)
        )
        with cells.cell(), st.container(gap="xxsmall"):
            _show.chart(
                _sweep_charts.band_chart(result, values, title, hue, floor, height=180),
                f"sweep-{key}",
                text,
            )
    _show.sentence(f"A line is the mean over the seeds, within their range. {_about(lab, subject)}")
    lab.compare_single((), steps_of(name, result.strengths[-1], 0), *metrics)
    with st.expander("As a table"):
        columns = {
            "strength": np.repeat(result.strengths, seeds),
            "seed": np.tile(np.arange(seeds), len(result.strengths)),
        }
        columns |= {title: values.ravel() for title, values, _ in panels.values()}
        columns |= {} if result.bounds is None else {"bound on the gap": result.bounds.ravel()}
        _show.table(columns, f"sweep-{name}")


def _choose_edit(graph: Graph, data: Any) -> None:
    st.session_state["stability edit"] = graph.digest, int(data[0])


def fragility(lab: Lab) -> None:
    graph, by_name = lab.source.graph, {metric.name: metric for metric in lab.metrics}
    titles = {name: _metrics.TITLES[name] for name in by_name}
    name = _widgets.choice(
        "Distance", titles, "stability.distance", pills=True, label_visibility="collapsed"
    )
    metric, tmd, subject = by_name[name], _metrics.metric("tmd", lab.depth), _subject(lab)
    assert isinstance(tmd, TMD)

    def seconds() -> float:
        edits, each = len(_fragility.Edits.of(graph)), 2 * pair_seconds(graph, graph, metric)
        return edits * (each + 0.002) + _model.seconds_for(subject, lab.source, edits)

    run = partial(_fragility.fragility, subject, graph, metric, tmd)
    result = _jobs.compute(("fragility", subject, graph, metric, tmd), run, "Every edit", seconds)
    places, click = (
        _jobs.cached(("layout", graph), partial(layout, graph)),
        partial(_choose_edit, graph),
    )
    maps = ((titles[name], result.distances, "distance"), ("the output", result.gaps, "output"))
    for column, (what, values, key) in zip(st.columns(2, gap="medium"), maps, strict=True):
        with column:
            figure = _fragility_charts.fragility_map(
                result.edits, values, places, f"What removing it does to {what}"
            )
            text = _fragility_charts.map_sentence(result.edits, values, what)
            _show.chart(figure, f"fragility-{key}", text, on_click=click)
    digest, edit = st.session_state.get("stability edit", (None, 0))
    ids, removals = result.edits.ids(), result.gaps[: -graph.n_nodes]
    edit = edit if digest == graph.digest else int(removals.argmax())
    with st.container(horizontal=True, vertical_alignment="center"):
        lab.compare_single((), [result.edits.steps()[edit]], metric)
        _show.sentence(
            f"The graph {ids[edit]}: {titles[name]} {number(result.distances[edit])}, output gap "
            f"{number(result.gaps[edit])}. Click a node or the middle of an edge for another."
        )
    columns = {"edit": ids, titles[name]: result.distances, "output gap": result.gaps}
    left, right = st.columns(2, gap="medium")
    with left:
        if result.tmd_bounds is None:
            _show.notice(_fragility.why_no_edit_bounds(graph, tmd) or "")
        else:
            columns |= {"TMD": result.tmd, "bound on TMD": result.tmd_bounds}
            figure = _fragility_charts.bounds_chart(result)
            _show.chart(
                figure, "one-edit-bounds", _fragility_charts.bounds_sentence(result), on_click=click
            )
    with right:
        _show.table(columns, "fragility", digits=4, height=300)
    _show.sentence(_about(lab, subject))


def lonely(lab: Lab) -> None:
    graph = lab.source.graph
    _show.sentence(
        "A new node is added to the graph, first with no edge and then with a single one of "
        "growing weight. A mean forgets how faint that edge is, so the output jumps. Each curve is "
        "one remedy, used by the distance and by ten random mean networks alike."
    )
    with st.container(horizontal=True, gap="medium"):
        share = _widgets.control(_SHARE, "stability.lonely.share")
        floor = _widgets.control(_FLOOR, "stability.floor")

    def seconds() -> float:
        laws = (MeanDIDM(lab.depth), 5), (MeanDIDM(lab.depth, teleport=share), 1)
        return len(_lonely.WEIGHTS) * sum(n * pair_seconds(graph, graph, law) for law, n in laws)

    run = partial(_lonely.remedies, graph, lab.depth, share, floor)
    found = _jobs.compute(
        ("remedies", graph, lab.depth, share, floor), run, "The remedies", seconds
    )
    for column, gaps in zip(st.columns(2, gap="medium"), (False, True), strict=True):
        with column:
            figure, text = (
                _sweep_charts.remedy_chart(found, gaps),
                _sweep_charts.remedy_sentence(found, gaps),
            )
            _show.chart(figure, "lonely-gap" if gaps else "lonely-distance", text)
    faint = _lonely.lonely_steps(graph, float(_lonely.WEIGHTS[0]))
    with st.container(horizontal=True, vertical_alignment="center"):
        lab.compare_single(_lonely.lonely_steps(graph), faint, found[0].metric)
        _show.sentence("To use a remedy in the other views, set it under Options of the distances.")
