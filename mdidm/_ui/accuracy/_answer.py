"""The top of the page: the exact value, the bracket, Sinkhorn's error, and which to take."""

from typing import Any

import streamlit as st

from mdidm import analysis
from mdidm._charts import ACCENT, colour, distance_colour
from mdidm._distances import bracket, feature_scale, quick_settings, zero_reason
from mdidm._text import NOISE, lapse, number, outward
from mdidm._ui._metrics import changed_options
from mdidm._ui._show import Tile, notice, tiles
from mdidm._ui._sides import SCALING, SCALING_TITLES
from mdidm._ui._work import compute
from mdidm._ui.accuracy._inputs import Experiment, measure

#: If the whole answer takes more seconds than this, a quick range comes first.
_SLOW = 1.0


def _range_tile(title: str, lower: float, upper: float, *lines: str) -> Tile:
    return Tile(title, outward(lower, upper, digits=3), lines, colour(6), f"{lower!r} to {upper!r}")


def _tiles(it: Experiment, found: analysis.Approximation, scale: float) -> list[Tile]:
    exact, bracketed = (
        f"Took {lapse(timing.measured)}; estimated {lapse(timing.estimated)}."
        for timing in (found.exact_timing, found.timing)
    )
    sizes = "Graphs of {:,} and {:,} nodes.".format(*(graph.n_nodes for graph in it.graphs))
    scaled = [f"Features: {SCALING_TITLES[SCALING.get()].lower()}"] * ("scaling" in it.recipes[0])
    options = ", ".join([*changed_options(it.metric), *scaled])
    lines = [sizes, exact, *[options] * bool(options)]
    value, shade = number(found.exact, scale), distance_colour("mean-didm")
    guarantee = f"Guaranteed. Width: {found.width_text}."
    return [
        Tile("Exact mean-DIDM", value, lines, shade, f"{found.exact:.12g}"),
        _range_tile("Bracket", found.lower, found.upper, guarantee, bracketed),
        Tile("Sinkhorn alone", found.error_text, ["Its own estimate has no guarantee."], ACCENT),
        Tile("Take, on this pair", "The bracket" if found.pays else "Exact", [found.summary]),
    ]


def headline(it: Experiment) -> analysis.Approximation:
    """Draw the four tiles, or a first range while they are being worked out."""
    slot, scale, total = st.empty(), feature_scale(it.graphs), it.seconds(2, 1)
    problem = *it.graphs, it.metric
    if total > _SLOW:
        quick = quick_settings(it.pair)
        needs: dict[str, Any] = {"seconds": it.seconds(1, 0, quick), "memory": it.memory()}
        first = compute("A first range", bracket, *problem, **vars(quick), **needs)
        with slot:
            tiles([_range_tile("mean-DIDM, so far", *first, "Guaranteed, from a few iterations.")])
    found = measure(
        "The exact distance and the bracket",
        analysis.approximation,
        *problem,
        seconds=total,
        memory=it.memory,
        **vars(it.settings),
    )
    with slot:
        tiles(_tiles(it, found, scale))
    if found.exact <= NOISE * scale:
        notice(f"Why the distance is 0. {zero_reason(*it.graphs, it.metric)}")
    return found
