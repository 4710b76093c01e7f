"""The top of the page: the exact value, the bracket, Sinkhorn's error, and which is quicker."""

from functools import partial

import streamlit as st

from mdidm._distances import seconds, zero_reason
from mdidm._text import NOISE, number, outward
from mdidm._transport import load_sinkhorn, sinkhorn_is_compiled
from mdidm._ui import _jobs, _show
from mdidm._ui.accuracy import _words
from mdidm._ui.accuracy._inputs import Experiment
from mdidm.analysis._accuracy import _sinkhorn as _accuracy
from mdidm.analysis._accuracy._timing import Timing
from mdidm.plots._accuracy._charts import BRACKET, ESTIMATE, EXACT


def is_ready(it: Experiment) -> bool:
    """Whether the headline numbers are there, rather than waiting for a click."""
    return all(map(_jobs.is_cached, (it.key("timed exact"), it.key("trial", it.settings))))


def exact(it: Experiment) -> tuple[float, Timing]:
    run = partial(_accuracy.exact, it.pair)
    return _jobs.compute(
        it.key("timed exact"), run, "The exact distance", lambda: seconds(it.pair.effort.work)
    )


def trial(it: Experiment) -> _accuracy.Trial:
    if not sinkhorn_is_compiled():
        with st.spinner("Compiling Sinkhorn. This happens once, and takes about 5 seconds."):
            load_sinkhorn()
    return _jobs.compute(
        it.key("trial", it.settings),
        partial(_accuracy.trials, it.pair, [it.settings]),
        "The bracket and Sinkhorn's estimate",
        partial(_accuracy.trial_seconds, it.pair, [it.settings]),
    )[0]


def _verdict(exact: Timing, bracket: Timing) -> _show.Tile:
    slow, quick = sorted((exact.measured, bracket.measured), reverse=True)
    winner = "Exact" if exact.measured == quick else "Bracket"
    lines = [f"{slow / quick:.1f} times as fast.", "Sinkhorn gains as the degree grows."]
    if slow < 1.2 * quick:
        winner, lines[0] = "A tie", "So take the exact value."
    return _show.Tile("Quicker on this pair", winner, lines)


def _tiles(
    it: Experiment, value: float, timing: Timing, trial: _accuracy.Trial
) -> list[_show.Tile]:
    width = _words.width(trial.width, value, it.scale)
    return [
        _show.Tile(
            "Bracket",
            outward(trial.lower, trial.upper, digits=3),
            [f"Guaranteed. Width: {width}.", _words.took(trial.timing)],
            BRACKET,
            f"{trial.lower!r} to {trial.upper!r}",
        ),
        _show.Tile(
            "Sinkhorn alone",
            _words.error(trial.estimate, value, it.scale),
            ["Its own estimate comes with no guarantee."],
            ESTIMATE,
        ),
        _verdict(timing, trial.timing),
    ]


def show(it: Experiment) -> None:
    """The exact value appears first, and the others join it."""
    slot = st.empty()
    value, timing = exact(it)
    lines = [f"Graphs of {it.g.n_nodes:,} and {it.h.n_nodes:,} nodes.", _words.took(timing)]
    first = _show.Tile("Exact mean-DIDM", number(value, it.scale), lines, EXACT, f"{value:.12g}")
    if not is_ready(it):
        with slot:
            _show.tiles([first])
    others = _tiles(it, value, timing, trial(it))
    with slot:
        _show.tiles([first, *others])
    if value <= NOISE * it.scale:
        _show.notice(f"Why the distance is 0. {zero_reason(it.g, it.h, it.metric)}")
