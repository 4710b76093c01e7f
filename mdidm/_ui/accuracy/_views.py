"""The views under the headline numbers. Each is two charts with their sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from mdidm._charts import Figure
from mdidm._errors import InputError
from mdidm._params import SEED
from mdidm._text import count, number
from mdidm._ui import _jobs, _show, _widgets
from mdidm._ui.accuracy import _answer, _words
from mdidm._ui.accuracy._inputs import Experiment, timing_round
from mdidm.analysis._accuracy import _scaling
from mdidm.analysis._accuracy import _sinkhorn as _accuracy
from mdidm.analysis._accuracy._scaling import FEATURES, SWEEPS, Run
from mdidm.analysis._accuracy._sinkhorn import Ratios, Trial
from mdidm.analysis._accuracy._timing import Timing
from mdidm.plots._accuracy import _charts as plots

_SEED = replace(SEED, label="Seed of the network", help="The same seed gives the same weights.")


def _side_by_side(charts: Mapping[str, tuple[Figure, str]]) -> None:
    for column, (key, (figure, text)) in zip(
        st.columns(2, gap="medium"), charts.items(), strict=True
    ):
        with column:
            _show.chart(figure, key, text)


def _numbers(rows: Sequence[Mapping[str, object]], key: str) -> None:
    fold = _widgets.fold("The numbers", "accuracy.numbers", ":material/table:")
    if fold.open:
        with fold:
            _show.table(rows, key)


def _timing_columns(timing: Timing) -> dict[str, float]:
    return {"Seconds": timing.measured, "Estimated seconds": timing.estimated}


def _error_sentence(it: Experiment, ends: Sequence[Trial], name: str, exact: float) -> str:
    parts = []
    for trial in ends:
        value = getattr(trial.settings, name)
        where = f"At reg {value:g}" if name == "reg" else f"With {count(value, 'iteration')}"
        error = _words.error(trial.estimate, exact, it.scale)
        width = _words.width(trial.width, exact, it.scale)
        parts.append(f"{where}, Sinkhorn alone is {error} and the bracket {width} wide.")
    return " ".join(parts)


def _time_sentence(trials: Sequence[Trial], exact: Timing) -> str:
    times = [trial.timing.measured for trial in trials]
    wins = sum(time < exact.measured for time in times)
    return (
        f"The bracket takes {_words.lapse(min(times))} to {_words.lapse(max(times))}, and beats "
        f"the exact solver's {_words.lapse(exact.measured)} at {wins or 'none'} of these "
        f"{len(times)} settings."
    )


def sweep(name: str, it: Experiment) -> None:
    """Against the setting `name`, with the other one as the visitor has it."""
    if not _answer.is_ready(it):
        return
    (exact, timing), chosen = _answer.exact(it), getattr(it.settings, name)
    others = [each for each in _accuracy.ladder(it.pair, it.settings, name) if each != it.settings]
    trials = _jobs.compute(
        it.key("trials", others),
        partial(_accuracy.trials, it.pair, others),
        f"Sinkhorn at {len(others)} more settings",
        partial(_accuracy.trial_seconds, it.pair, others),
    )
    trials = sorted([*trials, _answer.trial(it)], key=lambda trial: getattr(trial.settings, name))
    ends = (trials[-1], trials[0]) if name == "reg" else (trials[0], trials[-1])
    values = plots.values(trials, name, exact, chosen), _error_sentence(it, ends, name, exact)
    times = plots.times(trials, name, timing, chosen), _time_sentence(trials, timing)
    _side_by_side({"sinkhorn-values": values, "sinkhorn-times": times})
    rows = [
        vars(t.settings)
        | {"Lower": t.lower, "Exact": exact, "Upper": t.upper, "Sinkhorn alone": t.estimate}
        | _timing_columns(t.timing)
        for t in trials
    ]
    _numbers(rows, "sinkhorn")


def _copy_sentence(found: Ratios, row: int) -> str:
    nearest = int(found.distance.argmin())
    true, seen = found.true[nearest], found.by_estimate[row, nearest]
    text = (
        f"For the nearest copy the ratio is {number(true, digits=3)}, and Sinkhorn alone gives "
        f"{number(seen, digits=3)}"
    )
    return text + (": the network looks steadier than it is." if seen < 0.95 * true else ".")


def _largest_sentence(found: Ratios, row: int) -> str:
    true, seen = found.true.max(), found.by_estimate[row].max()
    proven = f" The proven bound is {number(found.proven, digits=3)}." if found.proven else ""
    return (
        f"The largest ratio observed is {number(true, digits=3)}; at a regularisation of "
        f"{found.settings[row].reg:g}, Sinkhorn alone reports {number(seen, digits=3)}.{proven}"
    )


def network(it: Experiment) -> None:
    with st.sidebar:
        seed = _widgets.control(_SEED, "accuracy.seed")
    st.caption(
        "A random mean network compares the first graph with ever noisier copies of it. "
        "Its observed Lipschitz ratio is the output gap ÷ the distance."
    )
    settings = _accuracy.ladder(it.pair, it.settings, "reg")
    found = _jobs.compute(
        ("sinkhorn ratios", it.g, it.metric, settings, seed),
        partial(_accuracy.ratios, it.g, it.metric, settings, seed),
        "The network's ratios",
        partial(_accuracy.ratios_seconds, it.g, it.metric, settings),
    )
    at = settings.index(it.settings)
    by_copy = plots.ratio_by_copy(found, at), _copy_sentence(found, at)
    largest = plots.largest_ratio(found, at), _largest_sentence(found, at)
    _side_by_side({"ratio-by-copy": by_copy, "largest-ratio": largest})
    rows = [
        vars(each)
        | {"Exact distance": found.distance[copy], "Output gap": found.gap[copy]}
        | {"Ratio": found.true[copy], "By Sinkhorn alone": found.by_estimate[k, copy]}
        | {"At least": found.at_least[k, copy], "At most": found.at_most[k, copy]}
        for k, each in enumerate(settings)
        for copy in range(len(found.gap))
    ]
    _numbers(rows, "ratios")


def _growth_sentence(sweep: _scaling.Sweep, series: Mapping[str, Sequence[Run]]) -> str:
    fitted, exponent, _ = _scaling.power_law(series["random"])
    last = fitted[-1].timing
    return (
        f"With continuous features the exponent is {exponent:.1f}, and the last run took "
        f"{_words.lapse(last.measured)} against an estimate of {_words.lapse(last.estimated)} "
        "for an idle host."
    )


def _saving_sentence(series: Mapping[str, Sequence[Run]]) -> str:
    plain, merged = series["random"][-1], series["one-hot"][-1]
    return (
        f"In the last runs, node classes saved {merged.textbook - merged.problems:,} of "
        f"{merged.textbook:,} problems with categorical features, and "
        f"{plain.textbook - plain.problems:,} with continuous ones."
    )


def growth(_: Experiment) -> None:
    """The exact solver on graphs of its own, so that all visitors share the timings."""
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {name: each.title for name, each in SWEEPS.items()}
        name = _widgets.choice(
            "Against", titles, "accuracy.against", pills=True, label_visibility="collapsed"
        )
        sweep = SWEEPS[name]
        st.caption(
            f"The exact solver on block models: {sweep.held}. Worst case: O(depth · N⁵ log N)."
        )
    inputs = "scaling", name, timing_round()
    series = _jobs.compute(inputs, partial(_scaling.measure, sweep), "Timing this host")
    if min(map(len, series.values())) < 2:
        raise InputError("This host's limits leave too few sizes to time. Choose another quantity.")
    times = plots.run_times(sweep, series), _growth_sentence(sweep, series)
    problems = plots.problems(sweep, series), _saving_sentence(series)
    _side_by_side({"run-times": times, "problems": problems})
    rows = [
        {"Features": FEATURES[kind], sweep.quantity: run.value}
        | _timing_columns(run.timing)
        | {"Problems solved": run.problems, "Problems saved": run.textbook - run.problems}
        for kind, runs in series.items()
        for run in runs
    ]
    _numbers(rows, "run-times")
