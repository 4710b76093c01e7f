"""The views under the picture, and the script that reproduces what is on the page."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import ACCENT, distance_colour
from mdidm._distances import Metric, compare, distance, normalised_degrees, pair_needs
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._limits import max_depth
from mdidm._models import MPNN, NORM, Model, mean_options_among
from mdidm._params import SEED
from mdidm._text import count, number
from mdidm._types import Progress
from mdidm._ui._calls import Call, Code, stands_for, traced
from mdidm._ui._metrics import chosen_metric
from mdidm._ui._model_picker import chosen_model
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._show import NumberTile, chart, guard, notice, row, sentence, table, tiles
from mdidm._ui._sides import b_follows_a, shown_pair, unedited_recipe
from mdidm._ui._uploaded import reading_report
from mdidm._ui._work import Job, Waiting, cached, compute, together
from mdidm._ui.compare._approximation import approximation_view
from mdidm._ui.compare._picture import VIEW, view_state
from mdidm._ui.compare._scale import reference
from mdidm._ui.view import jobs_for
from mdidm._view import State, ViewContent

_SYMBOLS = (
    "$D_t[i,j]$ is the cost of matching node $i$ of A with node $j$ of B after $t$ layers, and "
    "$D_0$ the distance between their features. $p_i$ and $q_j$ spread mass over their neighbours "
    "$N(i)$ and $N(j)$. $W$ is the least cost of moving one mass onto the other, $U$ the same with "
    "a penalty for mass that is left over, and $M$ the cheapest one-to-one matching."
)
_MODELS = {
    "separating": "One trained to tell A from B",
    "random": "One with random weights",
    "chosen": "The model in the sidebar",
}
_MODEL = Setting.choice("network.kind", "Model", _MODELS, pills=True)
_UNTRAINED = (
    Setting.of("network.own", replace(NORM, label="Norm of the weights on the node")),
    Setting.of("network.neighbours", replace(NORM, label="On its neighbours", default=0.5)),
    Setting.of("network.seed", SEED),
)


def _growth_view(g: Graph, h: Graph, metrics: list[Metric]) -> None:
    further = min(4, max_depth()) if g.n_nodes * h.n_nodes <= 300**2 else 0
    jobs = []
    for metric in metrics:
        if not isinstance(getattr(metric, "weights", None), tuple):  # a list ends at its depth
            metric = metric.at_depth(max(metric.depth, further))
        needs = pair_needs(g, h, metric)
        seconds = needs.seconds * (metric.depth + 2) / 2
        jobs.append(Job(analysis.growth, g, h, metric, seconds=seconds, memory=needs.memory))
    curves = together("Every depth", jobs)
    grid = st.grid(len(curves) if len(curves) <= 4 else 3, min_column_width=210)
    for curve in curves:
        with grid.cell():
            chart(traced(plots.growth, curve), f"{curve.metric.name}-by-depth", curve.summary)
    with st.expander("As a table"):
        table([line for each in curves for line in each.to_frame().to_dict("records")], "by-depth")


def _untrained_model(g: Graph, h: Graph, metric: Metric) -> MPNN:
    """Draw the norms and the seed of a mean model with random weights, and return that model."""
    with row(gap="medium"):
        own, neighbours, seed = (setting.draw() for setting in _UNTRAINED)
    options = mean_options_among([metric], "mean", [g, h])
    return cached(
        MPNN.random, [g, h], "mean", metric.depth, seed, norm=(own, neighbours), **options
    )


def _gap_tiles(gap: float, bound: float) -> None:
    between = ["The gap between the model's outputs for A and for B."]
    proven = ["It can never be more than this, given the model's weights."]
    hue = distance_colour("mean-didm")
    first = NumberTile(
        "Output difference", number(gap, 1e-3 * bound), between, ACCENT, f"{gap:.12g}"
    )
    tiles([first, NumberTile("Proven bound", number(bound), proven, hue, f"{bound:.12g}")])


def _model_view(g: Graph, h: Graph, metric: Metric) -> None:
    """Draw a model's output difference between A and B beside its proven bound."""
    needs = pair_needs(g, h, metric)
    job = partial(compute, seconds=needs.seconds, memory=needs.memory)
    kind = _MODEL.draw()
    if kind == "separating":
        size = 20 * (g.n_nodes + h.n_nodes) + len(g.weights) + len(h.weights)
        seconds = 0.5 + 2.5e-5 * metric.depth * size + needs.seconds
        found = job("The separating model", analysis.separation, g, h, metric, seconds=seconds)
        model: Model | None = found.model
    else:
        model = _untrained_model(g, h, metric) if kind == "random" else chosen_model([g, h])
    if model is None:
        notice("Choose one in the sidebar, under “A model's predictions”.")
    elif isinstance(model, MPNN) and model.aggregation == model.readout == "mean":
        states = job("The bound node by node", analysis.hidden_states, model, g, h)
        _gap_tiles(states.gap, states.bound)
        chart(traced(plots.hidden_states, states), "hidden-states", states.summary)
    elif model.why_unbounded:
        raise InputError(model.why_unbounded)
    else:
        looseness = compute("The bound", model.looseness, g, h)
        _gap_tiles(looseness.gap, looseness.bound)
        sentence(looseness.summary)
    if kind == "separating":
        chart(traced(plots.separation, found), "separation", found.summary)


def _overview(g: Graph, h: Graph, metric: Metric, progress: Progress) -> analysis.Overview:
    return analysis.overview(compare(g, h, metric, progress=progress))


def _smallest_degrees(g: Graph, h: Graph, metrics: list[Metric]) -> str:
    """Say how few neighbours a node has, which is what makes an average jump under one edit."""
    a, b = map(normalised_degrees, (g, h))
    text = (
        f"The least connected node has degree ÷ n = {number(a.min())} in A and {number(b.min())} "
        "in B. The smaller that is, the more one edge can change an average of neighbours."
    )
    if floor := max(getattr(metric, "degree_floor", 0) for metric in metrics):
        below = f"{count(int((a < floor).sum()), 'node')} of A and {(b < floor).sum():,} of B"
        text += f" Below the floor of {number(floor)}: {below}."
    return text


def _numbers_view(g: Graph, h: Graph, metrics: list[Metric], chosen: Metric) -> None:
    """Draw the distances with all their digits, their formulas and a matching as a table."""
    found = together("The tables", jobs_for(_overview, g, h, metrics))
    left, right = st.columns(2, gap="medium")
    with left:
        names = [metric.name for metric in metrics]
        values = [each.distance for each in found]
        table({"distance": names, "depth": chosen.depth, "value": values}, "distances", digits=11)
        st.markdown(_SYMBOLS)
        for metric in metrics:
            st.markdown(f"**{metric.title}:** {metric.info.spelled}")
            st.latex(metric.info.formula)
    with right:
        st.markdown(f"**A cheapest matching under {chosen.title}.** The picture's may be another.")
        origin = Call(analysis.overview, Call(compare, g, h, chosen))
        overview = stands_for(found[metrics.index(chosen)], origin)
        table(traced(overview.to_frame), f"{chosen.name}-plan")
        sentence(_smallest_degrees(g, h, metrics))
    for digest in dict.fromkeys(unedited_recipe(side)["source"].get("digest") for side in "ab"):
        if digest:
            reading_report(digest)


def _script(g: Graph, h: Graph, metrics: list[Metric], chosen: Metric, state: State) -> None:
    """Draw "Copy as Python", with the calls for what the picture computes in the browser."""
    a, b = shown_pair()
    comparison = Call(compare, g, h, chosen)
    names: dict[str, Any] = {"a": a, "b": b, "metric": chosen, "comparison": comparison}
    names["distances"] = {metric.name: Call(distance, g, h, metric) for metric in metrics}
    if (peers := reference()) and chosen.accepts(peers.originals):
        names["yardstick"] = Call(analysis.yardstick, peers.members, chosen, sample=peers.sample)
    with suppress(InputError, Waiting):  # the picture says why there is no model
        model = chosen_model([g, h])
        if model and not (cached(model.answers_links, g) or cached(model.answers_nodes, [g])):
            names |= {"model": model, "outputs": {"A": Code("model(a)"), "B": Code("model(b)")}}
    figures = [
        Call(plots.graph, g),
        Call(plots.graph, h, like=g if b_follows_a() else None),
        Call(plots.costs, comparison, increment=state["increment"]),
        Call(plots.plan, comparison),
    ]
    if state["path"]:
        layer, i, j = cell = state["path"][-1]
        exists = layer <= chosen.depth and -1 <= i < g.n_nodes and j < h.n_nodes
        breakdown = Call(analysis.take_apart, g, h, chosen, *(cell if exists else ()))
        figures.append(Call(plots.cell, breakdown))
    copy_as_python(*figures, **names)


def views(content: ViewContent) -> None:
    """Draw the tabs, the open one's content, and the button for the script."""
    state = view_state()
    g, h = content.graphs(state)
    metrics = content.metrics([g, h], state["depth"])[0]
    if not metrics:
        return
    chosen = next((metric for metric in metrics if metric.name == state["metric"]), metrics[0])
    bar = row(horizontal_alignment="distribute")
    with bar:
        view = VIEW.tabs()
    with guard():
        if view == "depth":
            _growth_view(g, h, metrics)
        elif view == "network":
            _model_view(g, h, chosen_metric("mean-didm", chosen.depth))
        elif view == "numbers":
            _numbers_view(g, h, metrics, chosen)
        elif view == "approximation":
            approximation_view(g, h, chosen_metric("mean-didm", chosen.depth))
    with bar:
        _script(g, h, metrics, chosen, state)
