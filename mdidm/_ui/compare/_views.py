"""The views under the picture, and the script that reproduces what is on the page."""

from functools import partial

import streamlit as st

from mdidm import analysis, plots
from mdidm._distances import at_depth, metric_info, pair_needs
from mdidm._limits import max_depth
from mdidm._ui import (
    Job,
    b_follows_a,
    chart,
    copy_as_python,
    guard,
    reading_report,
    table,
    together,
)
from mdidm._ui.compare._answer import Answer
from mdidm._ui.compare._drill import take_apart
from mdidm._ui.compare._network_view import network
from mdidm._ui.compare._settings import COSTS, VIEW


def _growth(answer: Answer) -> str:
    g, h, jobs = answer.pair.g, answer.pair.h, []
    further = min(4, max_depth()) if g.n_nodes * h.n_nodes <= 300**2 else 0
    metrics = [
        metric  # a list of weights ends with its last round
        if isinstance(getattr(metric, "weights", None), tuple)
        else at_depth(metric, max(metric.depth, further))
        for metric in (view.metric for view in answer.views)
    ]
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


def _numbers(answer: Answer) -> str:
    left, right = st.columns(2, gap="medium")
    with left:
        rows = [(view.metric.name, view.metric.depth, view.distance) for view in answer.views]
        columns = zip(("distance", "depth", "value"), zip(*rows, strict=True), strict=True)
        table(dict(columns), "distances", digits=11)
        for about in (metric_info(view.metric) for view in answer.views):
            st.markdown(f"**{about.title}.** {about.notices} Fits {about.fits}.")
            st.latex(about.formula)
    with right:
        st.markdown(f"**The plan of {answer.chosen.metric.title}.** Others may be as cheap.")
        table(answer.chosen.to_frame(), f"{answer.chosen.metric.name}-plan")
    for digest in dict.fromkeys(recipe["source"].get("digest") for recipe in answer.pair.recipes):
        if digest:
            reading_report(digest)
    return "print(analysis.overview(comparison).to_frame())"


def _script(answer: Answer, more: str) -> str:
    lines = [
        "distances = {each.name: mdidm.distance(a, b, each) for each in metrics}",
        "print(distances)",
        "",
    ]
    if peers := answer.reference:
        lines += [
            f"# For scale: the distances {peers.words}.",
            peers.code,
            "for each in metrics:",
            "    if each.accepts(reference):",
            f"        yardstick = analysis.yardstick(reference, each, sample={peers.sample})",
            "        print(each.title, yardstick.place(distances[each.name]))",
            "",
        ]
    lines += [
        "comparison = mdidm.compare(a, b, metric)",
        "figures = [",
        "    plots.graph(a),",
        f"    plots.graph(b{', like=a' * b_follows_a()}),",
        f"    plots.costs(comparison{', increment=True' * (COSTS.get() == 'increment')}),",
        "    plots.plan(comparison),",
        "]",
        *filter(None, [more]),
        "# To see one: figures[0].show()",
    ]
    return "\n".join(lines)


def views(answer: Answer) -> None:
    """Draw the tabs, the open one's content, and the button for the script."""
    row = st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    )
    with row:
        chosen, more = VIEW.tabs(), ""
    with guard():
        if chosen in ("why", "network"):
            more = (take_apart if chosen == "why" else network)(answer.pair, answer.chosen)
        elif chosen != "picture":
            more = (_growth if chosen == "depth" else _numbers)(answer)
    with row:
        (a, b), peers = answer.pair.recipes, answer.reference
        copy_as_python(
            partial(_script, answer, more),
            a=a,
            b=b,
            metrics=[view.metric for view in answer.views],
            metric=answer.chosen.metric,
            **(peers.inputs if peers else {}),
        )
