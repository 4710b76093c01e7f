"""Sinkhorn on the Compare page: a quick range where the exact run is long, and its own view."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

import streamlit as st
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from mdidm import analysis, plots
from mdidm._charts import ACCENT, Figure, colour, distance_colour
from mdidm._distances import Metric, SinkhornPair, bracket, feature_scale, pair_needs, seconds
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._migrations import approximation_settings
from mdidm._params import SEED
from mdidm._recipes import decode_link, encode_link
from mdidm._text import duration, measured_time, number, outward
from mdidm._transport import Sinkhorn
from mdidm._ui._address import LINK_PARAMETER
from mdidm._ui._calls import traced
from mdidm._ui._controls import fold
from mdidm._ui._metrics import changed_options
from mdidm._ui._runner import PATIENCE
from mdidm._ui._settings import Setting
from mdidm._ui._show import NumberTile, chart, row, sentence, table, tiles
from mdidm._ui._work import cached, compute

_REG = Setting.plain("accuracy.reg", "Regularisation", 0.05, 1e-12, 1e12, (0.01, 1), 0.01)
_MAX_ITER = Setting.plain("accuracy.max_iter", "Iterations allowed", 100, 1, 10_000, (1, 300))
_SEED = Setting.of("accuracy.seed", replace(SEED, label="Seed of the model"))
_CHART_TITLES = {
    "reg": "By regularisation",
    "max_iter": "By iterations",
    "network": "Effect on a model's stability",
    "growth": "The exact solver's time",
}
_CHARTS = Setting.choice("accuracy.view", "Charts", _CHART_TITLES)
_QUANTITIES = {
    "dense": "nodes, in dense graphs",
    "sparse": "nodes, in sparse graphs",
    "degree": "degree",
    "depth": "depth",
}
_AGAINST = Setting.choice("accuracy.against", "Time against", _QUANTITIES)
#: How many settings of Sinkhorn a chart tries, and how many noisy copies.
_SETTINGS = 7
_COPIES = 5
#: If the whole answer takes more seconds than this, a quick range comes first.
_SLOW = 1.0


class _Forecast(NamedTuple):
    """Sinkhorn's settings, the estimated seconds of one run of each solver, and the peak bytes."""

    settings: Sinkhorn
    sinkhorn: float
    exact: float
    memory: float


def _forecast(g: Graph, h: Graph, metric: Metric, settings: Sinkhorn | None = None) -> _Forecast:
    """Return the forecast for these settings, or for the quick ones."""
    pair = SinkhornPair(g, h, metric)
    settings = settings or pair.quick_settings()
    effort = pair.bracket_effort(settings)
    return _Forecast(settings, seconds(effort.work), seconds(pair.effort.work), effort.memory)


def _range_tile(title: str, lower: float, upper: float, *lines: str) -> NumberTile:
    return NumberTile(title, outward(lower, upper, 3), lines, colour(6), f"{lower!r} to {upper!r}")


def _quick_range(g: Graph, h: Graph, metric: Metric) -> NumberTile:
    quick = cached(_forecast, g, h, metric)
    options: dict[str, Any] = vars(quick.settings) | {
        "seconds": quick.sinkhorn,
        "memory": quick.memory,
    }
    lower, upper = compute("A range for mean-DIDM", bracket, g, h, metric, **options)
    line = "Approximate: the exact distance is somewhere in this range."
    return _range_tile("mean-DIDM, range", lower, upper, line, *changed_options(metric))


def offer_range(g: Graph, h: Graph, metric: Metric) -> None:
    """Offer a quick range for mean-DIDM, if the exact value takes long."""
    if g.n_nodes * h.n_nodes <= 50**2:  # too small to be worth an estimate
        return
    exact = cached(pair_needs, g, h, metric).seconds
    if exact <= PATIENCE:
        return
    alone = f"Exact mean-DIDM alone takes about {duration(exact)}."
    # Past a day, even the forecast would keep the visitor waiting.
    if exact > 86400 or cached(_forecast, g, h, metric).sinkhorn > 0.8 * exact:
        sentence(f"{alone} A Sinkhorn range is unlikely to be much quicker on these graphs.")
        return
    sentence(f"{alone} Sinkhorn may be quicker here, and gives a range that is sure to hold it.")
    tiles([_quick_range(g, h, metric)])


def _answer_tiles(found: analysis.Approximation) -> list[NumberTile]:
    exact = number(found.exact, feature_scale(found.graphs))
    lines = [f"It took {measured_time(found.exact_seconds)}.", *changed_options(found.metric)]
    hue = distance_colour("mean-didm")
    took = f"It always contains the exact value, and took {measured_time(found.seconds)}."
    uncorrected = "Uncorrected, so it may lie outside the range."
    return [
        NumberTile("Exact mean-DIDM", exact, lines, hue, f"{found.exact:.12g}"),
        _range_tile("Range from Sinkhorn", found.lower, found.upper, took),
        NumberTile("Sinkhorn's raw estimate", found.error_text, [uncorrected], ACCENT),
        NumberTile("Better for this pair", "The range" if found.pays else "Exact", [found.summary]),
    ]


def _two_charts(name: str, plot: Callable[..., Figure], result: Any, **sentences: str) -> None:
    """Draw the two forms of a plot, each named by the keyword of its sentence, and its table."""
    for column, (form, text) in zip(st.columns(2, gap="medium"), sentences.items(), strict=True):
        with column:
            chart(traced(plot, result, form), f"{name}-{form}", text)
    if (numbers := fold("As a table", "approximation")).open:
        with numbers:
            table(result.to_frame(), name)


def _sweep(found: analysis.Approximation, forecast: _Forecast, against: str) -> None:
    needs: dict[str, Any] = {
        "seconds": 2 * _SETTINGS * forecast.sinkhorn,
        "memory": forecast.memory,
    }
    sweep = compute("More settings", analysis.approximation_sweep, found, against, **needs)
    texts = {"values": sweep.summary, "seconds": sweep.time_summary}
    _two_charts("approximation-sweep", plots.approximation_sweep, sweep, **texts)


def _ratios(g: Graph, metric: Metric, forecast: _Forecast) -> None:
    sentence(
        "An untrained model compares graph A with ever noisier copies of it. The ratio is its "
        "output difference ÷ the distance, so a distance that is too high hides instability."
    )
    total = _COPIES * (2 * _SETTINGS * forecast.sinkhorn + forecast.exact)
    options: dict[str, Any] = vars(forecast.settings) | {
        "seconds": total,
        "memory": forecast.memory,
    }
    seed = _SEED.draw(width=200)
    ratios = compute("The model's ratios", analysis.ratio_errors, g, metric, seed=seed, **options)
    texts = {"copies": ratios.nearest_summary, "largest": ratios.summary}
    _two_charts("ratio-errors", plots.ratio_errors, ratios, **texts)


def _run_times() -> None:
    times = compute("Timing this host", analysis.run_times, _AGAINST.draw(width=260))
    sentence(f"These are not A and B, but random graphs of two blocks: {times.held}.")
    texts = {"seconds": times.summary, "problems": times.saving_summary}
    _two_charts("run-times", plots.run_times, times, **texts)


def approximation_view(g: Graph, h: Graph, metric: Metric) -> None:
    """Draw Sinkhorn's range and estimate beside the exact mean-DIDM, and the chosen charts."""
    sentence(
        "Sinkhorn's algorithm spreads each node over several partners instead of finding the "
        "cheapest matching, which can be quicker for large graphs. More regularisation spreads it "
        "further, and needs fewer iterations. In the charts, a grey line marks your setting."
    )
    with row(gap="medium"):
        settings = Sinkhorn(_REG.draw(), _MAX_ITER.draw())
    forecast = cached(_forecast, g, h, metric, settings)
    total = 2 * forecast.sinkhorn + forecast.exact
    slot = st.empty()
    if total > _SLOW:
        first = _quick_range(g, h, metric)
        with slot:
            tiles([first])
    options: dict[str, Any] = vars(settings) | {"seconds": total, "memory": forecast.memory}
    found = compute(
        "The exact value and the range", analysis.approximation, g, h, metric, **options
    )
    with slot:
        tiles(_answer_tiles(found))
    charts = _CHARTS.tabs()
    if charts == "growth":
        _run_times()
    elif charts == "network":
        _ratios(g, metric, forecast)
    else:
        _sweep(found, forecast, charts)


async def _redirect(request: Request) -> Response:
    link = request.query_params.get(LINK_PARAMETER, "")
    with suppress(InputError):  # Compare will say what is wrong with the link
        link = encode_link(approximation_settings(decode_link(link) if link else {}))
    return RedirectResponse(f"./?{urlencode({LINK_PARAMETER: link})}")


#: The address /accuracy opens this view.
ACCURACY_ROUTE = Route("/{prefix:path}accuracy", _redirect)
