"""The view "Approximation": Sinkhorn's algorithm against the exact mean-DIDM of the pair shown."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import ACCENT, Figure, colour, distance_colour
from mdidm._distances import (
    Metric,
    Pair,
    bracket,
    bracket_effort,
    feature_scale,
    quick_settings,
    seconds,
)
from mdidm._graphs import Graph
from mdidm._params import SEED, Param
from mdidm._text import lapse, number, outward
from mdidm._transport import Sinkhorn
from mdidm._types import Progress
from mdidm._ui import (
    NumberTile,
    Setting,
    cached,
    changed_options,
    chart,
    chosen_metric,
    compute,
    fold,
    sentence,
    table,
    tiles,
)

_Result = TypeVar("_Result")

_REG = Setting.of(
    "accuracy.reg", Param("reg", "Regularisation", 0.05, 1e-12, 1e12, (0.01, 1), 0.01)
)
_MAX_ITER = Setting.of(
    "accuracy.max_iter", Param("max_iter", "Iterations allowed", 100, 1, 10_000, (1, 300))
)
_SEED = Setting.of("accuracy.seed", replace(SEED, label="Seed of the model"))
_CHARTS = Setting.choice(
    "accuracy.view",
    "Charts",
    {
        "reg": "By regularisation",
        "max_iter": "By iterations",
        "network": "Effect on a model's stability",
        "growth": "The exact solver's time",
    },
)
_AGAINST = Setting.choice(
    "accuracy.against",
    "Time against",
    {
        "dense": "nodes, in dense graphs",
        "sparse": "nodes, in sparse graphs",
        "degree": "degree",
        "depth": "depth",
    },
)
#: How many settings of Sinkhorn a chart tries, and how many noisy copies.
_SETTINGS, _COPIES = 7, 5
#: If the whole answer takes more seconds than this, a quick range comes first.
_SLOW = 1.0


@dataclass(frozen=True, eq=False)
class Experiment:
    """The pair, its distance, and Sinkhorn's settings."""

    graphs: tuple[Graph, Graph]
    metric: Metric
    settings: Sinkhorn

    @property
    def pair(self) -> Pair:
        return cached(Pair, *self.graphs, self.metric)

    def seconds(self, brackets: float, exact: float = 0, settings: Sinkhorn | None = None) -> float:
        """Estimate the time for this many runs of each solver."""
        each = bracket_effort(self.pair, settings or self.settings).work
        return seconds(brackets * each + exact * self.pair.effort.work)

    def memory(self) -> float:
        return bracket_effort(self.pair, self.settings).memory


def _in_round(
    _: int, function: Callable[..., _Result], *args: Any, progress: Progress, **kwargs: Any
) -> _Result:
    return function(*args, progress=progress, **kwargs)


def _measure(label: str, function: Callable[..., _Result], *args: Any, **kwargs: Any) -> _Result:
    """Compute timings. All visitors share them, until one asks to measure again."""
    timing_round = st.session_state.get("timing round", 0)
    result: _Result = compute(label, _in_round, timing_round, function, *args, **kwargs)
    return result


def _range_tile(title: str, lower: float, upper: float, *lines: str) -> NumberTile:
    return NumberTile(
        title, outward(lower, upper, digits=3), lines, colour(6), f"{lower!r} to {upper!r}"
    )


def _answer(run: Experiment) -> analysis.Approximation:
    """Draw the exact value, the range and the estimate; or a first range while they are awaited."""
    slot = st.empty()
    total = run.seconds(2, 1)
    problem = *run.graphs, run.metric
    if total > _SLOW:
        quick = quick_settings(run.pair)
        needs: dict[str, Any] = {"seconds": run.seconds(1, 0, quick), "memory": run.memory()}
        first = compute("A first range", bracket, *problem, **vars(quick), **needs)
        with slot:
            tiles([_range_tile("mean-DIDM, so far", *first, "The exact value is in this range.")])
    found = _measure(
        "The exact distance and the range",
        analysis.approximation,
        *problem,
        seconds=total,
        memory=run.memory,
        **vars(run.settings),
    )
    exact = NumberTile(
        "Exact mean-DIDM",
        number(found.exact, feature_scale(run.graphs)),
        [f"It took {lapse(found.exact_timing.measured)}.", *changed_options(run.metric)],
        distance_colour("mean-didm"),
        f"{found.exact:.12g}",
    )
    took = f"It always contains the exact value, and took {lapse(found.timing.measured)}."
    with slot:
        tiles(
            [
                exact,
                _range_tile("Range from Sinkhorn", found.lower, found.upper, took),
                NumberTile(
                    "Sinkhorn's raw estimate",
                    found.error_text,
                    ["Uncorrected, so it may lie outside the range."],
                    ACCENT,
                ),
                NumberTile(
                    "Better for this pair", "The range" if found.pays else "Exact", [found.summary]
                ),
            ]
        )
    return found


def _show(result: Any, plot: Callable[..., Figure], texts: Mapping[str, str]) -> str:
    """Draw a plot's two forms with their sentences. Return the lines that draw them in a script."""
    name = plot.__name__
    for column, (form, text) in zip(st.columns(2, gap="medium"), texts.items(), strict=True):
        with column:
            chart(plot(result, form), f"{name}-{form}".replace("_", "-"), text)
    if (numbers := fold("As a table", "approximation")).open:
        with numbers:
            table(result.to_frame(), name)
    return f"\nfigures += [plots.{name}(result, form) for form in {tuple(texts)}]"


def _sweep(run: Experiment, found: analysis.Approximation, against: str) -> str:
    result = _measure(
        "Sinkhorn at more settings",
        analysis.approximation_sweep,
        found,
        against,
        seconds=run.seconds(2 * _SETTINGS),
        memory=run.memory,
    )
    texts = {"values": result.summary, "seconds": result.time_summary}
    code = f"result = analysis.approximation_sweep(found, {against!r})"
    return code + _show(result, plots.approximation_sweep, texts)


def _ratios(run: Experiment, keywords: str) -> str:
    sentence(
        "An untrained model compares graph A with ever noisier copies of it. The ratio is its "
        "output difference ÷ the distance, so a distance that is too high hides instability."
    )
    seed = _SEED.draw(width=200)
    result = compute(
        "The model's ratios",
        analysis.ratio_errors,
        run.graphs[0],
        run.metric,
        seconds=_COPIES * run.seconds(2 * _SETTINGS, 1),
        memory=run.memory,
        seed=seed,
        **vars(run.settings),
    )
    texts = {"copies": result.nearest_summary, "largest": result.summary}
    code = f"result = analysis.ratio_errors(a, {keywords}, seed={seed})"
    return code + _show(result, plots.ratio_errors, texts)


def _run_times() -> str:
    against = _AGAINST.draw(width=260)
    result = _measure("Timing this host", analysis.run_times, against)
    sentence(f"These are not A and B, but random graphs of two blocks: {result.held}.")
    texts = {"seconds": result.summary, "problems": result.saving_summary}
    return f"result = analysis.run_times({against!r})" + _show(result, plots.run_times, texts)


def approximation(g: Graph, h: Graph, depth: int) -> str:
    """Draw the view, and return its lines for the script."""
    sentence(
        "Sinkhorn's algorithm spreads each node over several partners instead of finding the "
        "cheapest matching, which can be quicker for large graphs. More regularisation spreads it "
        "further, and needs fewer iterations. In the charts, a grey line marks your setting."
    )
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        settings = Sinkhorn(_REG.draw(), _MAX_ITER.draw())
        st.button(
            "Time again",
            icon=":material/timer:",
            on_click=lambda: st.session_state.update({"timing round": time.monotonic_ns()}),
        )
    run = Experiment((g, h), chosen_metric("mean-didm", depth), settings)
    found = _answer(run)
    keywords = f"mdidm.{run.metric!r}, reg={settings.reg!r}, max_iter={settings.max_iter!r}"
    charts = _CHARTS.tabs()
    if charts == "growth":
        more = _run_times()
    elif charts == "network":
        more = _ratios(run, keywords)
    else:
        more = _sweep(run, found, charts)
    return f"found = analysis.approximation(a, b, {keywords})\nprint(found)\n{more}"
