"""The views under the headline numbers. Each is two charts with their sentences."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import Figure
from mdidm._params import SEED
from mdidm._ui._controls import fold
from mdidm._ui._python import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, table
from mdidm._ui._work import compute
from mdidm._ui.accuracy._inputs import Experiment, measure

_SEED = Setting.of("accuracy.seed", replace(SEED, label="Seed of the network"))
_AGAINST = Setting.choice(
    "accuracy.against",
    "Against",
    {"dense": "Nodes, dense", "sparse": "Nodes, sparse", "degree": "Degree", "depth": "Depth"},
)
#: How many settings of Sinkhorn a view tries, and how many noisy copies.
_SETTINGS, _COPIES = 7, 5


def _show(
    result: Any, plot: Callable[..., Figure], texts: Mapping[str, str], code: str, **inputs: Any
) -> None:
    """`texts` has the sentence for each of the plot's two forms, and `code` makes `result`."""
    name = plot.__name__
    for column, (form, text) in zip(st.columns(2, gap="medium"), texts.items(), strict=True):
        with column:
            chart(plot(result, form), f"{name}-{form}".replace("_", "-"), text)
    if (numbers := fold("The numbers", "accuracy.numbers", ":material/table:")).open:
        with numbers:
            table(result.to_frame(), name)
    figures = f"figures = [plots.{name}(result, form) for form in {tuple(texts)}]"
    copy_as_python(f"{code}\nprint(result.to_frame())\n{figures}", **inputs)


def sweep_view(it: Experiment, found: analysis.Approximation, against: str) -> None:
    """Against one of Sinkhorn's settings, with the other as the visitor has it."""
    result = measure(
        "Sinkhorn at more settings",
        analysis.approximation_sweep,
        found,
        against,
        seconds=it.seconds(2 * _SETTINGS),
        memory=it.memory,
    )
    code = (
        "found = analysis.approximation(a, b, metric, reg=reg, max_iter=max_iter)\nprint(found)\n"
        f"result = analysis.approximation_sweep(found, {against!r})"
    )
    texts = {"values": result.summary, "seconds": result.time_summary}
    inputs = dict(zip("ab", it.recipes, strict=True), metric=it.metric, **vars(it.settings))
    _show(result, plots.approximation_sweep, texts, code, **inputs)


def network_view(it: Experiment) -> None:
    """A network's ratio, under the exact distance and under Sinkhorn's."""
    with st.sidebar:
        settings = vars(it.settings) | {"seed": _SEED.draw()}
    st.caption(
        "A random mean network compares the first graph with ever noisier copies of it. "
        "Its observed Lipschitz ratio is the output gap ÷ the distance."
    )
    result = compute(
        "The network's ratios",
        analysis.ratio_errors,
        it.graphs[0],
        it.metric,
        seconds=_COPIES * it.seconds(2 * _SETTINGS, 1),
        memory=it.memory,
        **settings,
    )
    code = "result = analysis.ratio_errors(a, metric, reg=reg, max_iter=max_iter, seed=seed)"
    texts = {"copies": result.nearest_summary, "largest": result.summary}
    _show(result, plots.ratio_errors, texts, code, a=it.recipes[0], metric=it.metric, **settings)


def growth_view() -> None:
    """The exact solver on graphs of its own, so that all visitors share the timings."""
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        against = _AGAINST.tabs()
    result = measure("Timing this host", analysis.run_times, against)
    row.caption(
        f"The exact solver on block models: {result.held}. Worst case: O(depth · N⁵ log N)."
    )
    texts = {"seconds": result.summary, "problems": result.saving_summary}
    _show(result, plots.run_times, texts, "result = analysis.run_times(against)", against=against)
