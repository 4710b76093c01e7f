"""The views under the picture, and the script that reproduces what is on the page."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from mdidm import analysis, plots
from mdidm._distances import Metric, compare, normalised_degrees, pair_needs
from mdidm._graphs import Graph
from mdidm._limits import max_depth
from mdidm._text import count, number
from mdidm._types import Progress
from mdidm._ui import (
    Job,
    b_follows_a,
    chart,
    copy_as_python,
    guard,
    reading_report,
    sentence,
    shown_pair,
    table,
    together,
    unedited_recipe,
)
from mdidm._ui.compare import _scale
from mdidm._ui.compare._answer import view_state
from mdidm._ui.compare._approximation import approximation
from mdidm._ui.compare._network_view import network
from mdidm._ui.compare._settings import COSTS, PATH, VIEW
from mdidm._ui.view import jobs_for
from mdidm._view import ViewContent

_SYMBOLS = (
    "$D_t[i,j]$ is the cost of matching node $i$ of A with node $j$ of B after $t$ layers, and "
    "$D_0$ the distance between their features. $p_i$ and $q_j$ spread mass over their neighbours "
    "$N(i)$ and $N(j)$. $W$ is the least cost of moving one mass onto the other, $U$ the same with "
    "a penalty for mass that is left over, and $M$ the cheapest one-to-one matching."
)


@dataclass(frozen=True, eq=False)
class _Shown:
    """The two graphs, the distances that take them, and the one that is chosen."""

    g: Graph
    h: Graph
    metrics: list[Metric]
    chosen: Metric


def _growth(shown: _Shown) -> str:
    g = shown.g
    h = shown.h
    further = min(4, max_depth()) if g.n_nodes * h.n_nodes <= 300**2 else 0
    metrics = [
        metric  # a list of weights ends with its last layer
        if isinstance(getattr(metric, "weights", None), tuple)
        else metric.at_depth(max(metric.depth, further))
        for metric in shown.metrics
    ]
    jobs = []
    for metric in metrics:
        needs = pair_needs(g, h, metric)
        seconds = needs.seconds * (metric.depth + 2) / 2
        jobs.append(Job(analysis.growth, g, h, metric, seconds=seconds, memory=needs.memory))
    curves = together("Every depth", jobs)
    grid = st.grid(min(len(curves), 4 if len(curves) == 4 else 3), min_column_width=210)
    for curve in curves:
        with grid.cell():
            chart(plots.growth(curve), f"{curve.metric.name}-by-depth", curve.summary)
    with st.expander("As a table"):
        table([row for each in curves for row in each.to_frame().to_dict("records")], "by-depth")
    return "\n".join(
        f"figures.append(plots.growth(analysis.growth(a, b, mdidm.{m!r})))" for m in metrics
    )


def _overview(g: Graph, h: Graph, metric: Metric, progress: Progress) -> analysis.Overview:
    return analysis.overview(compare(g, h, metric, progress=progress))


def _thinnest(shown: _Shown) -> str:
    """Say how few neighbours a node has, which is what makes an average jump under one edit."""
    a = normalised_degrees(shown.g)
    b = normalised_degrees(shown.h)
    text = (
        f"The least connected node has degree ÷ n = {number(a.min())} in A and {number(b.min())} "
        "in B. The smaller that is, the more one edge can change an average of neighbours."
    )
    if floor := max(getattr(metric, "degree_floor", 0) for metric in shown.metrics):
        below = f"{count(int((a < floor).sum()), 'node')} of A and {(b < floor).sum():,} of B"
        text += f" Below the floor of {number(floor)}: {below}."
    return text


def _numbers(shown: _Shown) -> str:
    found = together("The tables", jobs_for(_overview, shown.g, shown.h, shown.metrics))
    left, right = st.columns(2, gap="medium")
    with left:
        rows = [(each.metric.name, each.metric.depth, each.distance) for each in found]
        columns = zip(("distance", "depth", "value"), zip(*rows, strict=True), strict=True)
        table(dict(columns), "distances", digits=11)
        st.markdown(_SYMBOLS)
        for about in (each.info for each in shown.metrics):
            st.markdown(f"**{about.title}:** {about.spelled}")
            st.latex(about.formula)
    with right:
        title = shown.chosen.title
        st.markdown(f"**A cheapest matching under {title}.** The picture's may be another.")
        table(found[shown.metrics.index(shown.chosen)].to_frame(), f"{shown.chosen.name}-plan")
        sentence(_thinnest(shown))
    for digest in dict.fromkeys(unedited_recipe(side)["source"].get("digest") for side in "ab"):
        if digest:
            reading_report(digest)
    return "print(analysis.overview(comparison).to_frame())"


def _script(shown: _Shown, peers: _scale.Reference | None, more: str) -> str:
    lines = [
        "distances = {each.name: mdidm.distance(a, b, each) for each in metrics}",
        "print(distances)",
        "",
    ]
    if peers:
        lines += [
            f"# For scale: the distances between {peers.words}.",
            peers.code,
            "if metric.accepts(reference):",
            f"    yardstick = analysis.yardstick(reference, metric, sample={peers.sample})",
            "    print(yardstick.summary)",
            "",
        ]
    increment = ", increment=True" if COSTS.get() == "increment" else ""
    lines += [
        "comparison = mdidm.compare(a, b, metric)",
        "figures = [",
        "    plots.graph(a),",
        "    plots.graph(b, like=a)," if b_follows_a() else "    plots.graph(b),",
        f"    plots.costs(comparison{increment}),",
        "    plots.plan(comparison),",
        "]",
    ]
    if path := PATH.get(quiet=True):
        layer, i, j = path[-1]
        exists = layer <= shown.chosen.depth and -1 <= i < shown.g.n_nodes and j < shown.h.n_nodes
        cell = f", {layer}, {i}, {j}" if exists else ""
        lines.append(f"figures.append(plots.cell(analysis.take_apart(a, b, metric{cell})))")
    lines += [*filter(None, [more]), "# To see one: figures[0].show()"]
    return "\n".join([*lines, "# For the whole picture, in a notebook: mdidm.view(a, b, metric)"])


def views(subject: ViewContent) -> None:
    """Draw the tabs, the open one's content, and the button for the script."""
    state = view_state()
    g, h = subject.graphs(state)
    metrics = subject.metrics([g, h], state["depth"])[0]
    if not metrics:
        return
    chosen = next((metric for metric in metrics if metric.name == state["metric"]), metrics[0])
    shown = _Shown(g, h, metrics, chosen)
    row = st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    )
    with row:
        view = VIEW.tabs()
    more = ""
    with guard():
        if view == "network":
            more = network(g, h, chosen.depth)
        elif view == "approximation":
            more = approximation(g, h, chosen.depth)
        elif view != "picture":
            more = _growth(shown) if view == "depth" else _numbers(shown)
    with row:
        a, b = shown_pair()
        peers = _scale.reference()
        inputs = {"a": a, "b": b, "metrics": metrics, "metric": chosen}
        copy_as_python(
            partial(_script, shown, peers, more), **inputs, **(peers.inputs if peers else {})
        )
