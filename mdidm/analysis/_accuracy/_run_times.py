"""How the exact mean-DIDM's run time and number of transport problems grow, measured live."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import Figure, Trace
from mdidm._distances import MeanDIDM, Pair, distance, pair_needs
from mdidm._errors import InputError
from mdidm._generators import generate
from mdidm._limits import app_nodes, max_depth
from mdidm._params import look_up
from mdidm._results import Result, data_frame
from mdidm._text import measured_time
from mdidm._types import Progress, part_of, split_progress
from mdidm.analysis._accuracy._measuring import (
    EXACT_COLOUR,
    HEIGHT,
    check_show,
    log_axis,
    series,
    timed,
)

#: By title, the generator's kinds of features. No two nodes share a class under the first.
_FEATURES = {"Continuous": "random", "Categorical": "one-hot"}
_COLOURS = {"Continuous": EXACT_COLOUR, "Categorical": charts.colour(4)}
#: A series ends once it has used this many seconds, or its next run is expected to.
BUDGET = 1.2


class _Series(NamedTuple):
    """Pairs of two-block graphs. `shape` turns a value into nodes, mean degree and depth."""

    quantity: str
    held: str
    values: tuple[int, ...]
    shape: Callable[[int], tuple[int, float, int]]
    worst_case: str = "N⁵ log N"
    worst: Callable[[int], float] = lambda n: n**5 * math.log(n)  # up to a constant


_SERIES = {
    "dense": _Series(
        "Nodes",
        "30% of all edges, depth 2",
        (30, 40, 52, 68, 88, 115, 150),
        lambda n: (n, 0.3 * n, 2),
    ),
    "sparse": _Series(
        "Nodes",
        "mean degree 5, depth 2",
        (70, 100, 150, 220, 320, 470, 700),  # beyond that, one run would pay for importing POT
        lambda n: (n, 5, 2),
    ),
    "degree": _Series(
        "Mean degree",
        "80 nodes, depth 2",
        (6, 9, 13, 18, 25, 34, 46),
        lambda d: (80, d, 2),
        "d³ log d",  # N² problems of d atoms each; d = N gives N⁵ log N
        lambda d: d**3 * math.log(d),
    ),
    "depth": _Series(
        "Depth",
        "120 nodes of mean degree 8",
        (1, 2, 3, 4, 6, 8, 10),
        lambda depth: (120, 8, depth),
        "linear",
        float,
    ),
}


class TimedRun(NamedTuple):
    """One exact distance, at one `value` of the quantity that grows."""

    value: int
    seconds: float
    problems: int  # solved, between neighbourhoods
    textbook: int  # one for each pair of nodes and each layer


def _time_series(sizes: _Series, features: str, progress: Progress | None) -> list[TimedRun]:
    """Time the exact engine at growing sizes, until the budget or the host's limits end it."""
    runs: list[TimedRun] = []
    for k, value in enumerate(sizes.values):
        nodes, degree, depth = sizes.shape(value)
        if nodes > app_nodes() or depth > max_depth():
            break
        p = degree / (0.6 * nodes - 1)  # with q = p / 5
        options = {"nodes": nodes, "p": p, "q": p / 5, "features": features}
        g, h = (generate("block-model", seed, **options) for seed in (0, 1))
        metric = MeanDIDM(depth)
        expected = pair_needs(g, h, metric).seconds
        if len(runs) >= 3 and max(sum(run.seconds for run in runs), expected) > BUDGET:
            break
        # The progress stays put during a run, but its calls let the caller stop it.
        still = part_of(progress, k / len(sizes.values), k / len(sizes.values))
        _, seconds = timed(partial(distance, g, h, metric, progress=still))
        runs.append(TimedRun(value, seconds, Pair(g, h, metric).effort.problems, depth * nodes**2))
    if len(runs) < 2:
        raise InputError("This host's limits leave too few sizes to time. Choose another quantity.")
    return runs


@dataclass(frozen=True, eq=False)
class RunTimes(Result):
    """The exact solver's runs as `quantity` grows and `held` stays, by kind of features.

    Each run has its `value`, its `seconds`, the `problems` solved and the `textbook` number of
    them. `worst` is the growth of the `worst_case` at each value, as a multiple of the first.
    """

    quantity: str
    held: str
    worst_case: str
    worst: Mapping[int, float]
    runs: Mapping[str, Sequence[TimedRun]]

    def power_law(self, features: str = "Continuous") -> tuple[float, float]:
        """Return the exponent and the factor of seconds ≈ factor · value^exponent.

        It is fitted to the last four runs, since fixed costs flatten the first ones.
        """
        x, y = np.log([(run.value, run.seconds) for run in self.runs[features][-4:]]).T
        exponent, offset = np.polyfit(x, y, 1)
        return float(exponent), math.exp(offset)

    @property
    def summary(self) -> str:
        """The exponent, and the time of the last run."""
        return (
            f"With continuous features the time grows as the power {self.power_law()[0]:.1f}. The "
            f"last run took {measured_time(self.runs['Continuous'][-1].seconds)}."
        )

    @property
    def saving_summary(self) -> str:
        """How many transport problems the node classes saved."""
        plain, merged = (runs[-1] for runs in self.runs.values())
        return (
            f"Merging equal nodes saved {merged.textbook - merged.problems:,} of "
            f"{merged.textbook:,} transport problems with node types, and "
            f"{plain.textbook - plain.problems:,} with continuous features."
        )

    def to_frame(self) -> Any:
        """Return a DataFrame with a row for each run."""
        rows = [(features, *run) for features, runs in self.runs.items() for run in runs]
        features, values, seconds, solved, textbook = zip(*rows, strict=True)
        table = {"Features": features, self.quantity: values, "Seconds": seconds}
        saved = np.subtract(textbook, solved)
        return data_frame(table | {"Problems solved": solved, "Problems saved": saved})


def run_times(against: str = "dense", *, progress: Progress | None = None) -> RunTimes:
    """Time mean-DIDM on this host, for a few seconds, on ever larger pairs of block models.

    Parameters
    ----------
    against : {"dense", "sparse", "degree", "depth"}, default "dense"
        What grows. The first two mean the number of nodes.

    Returns
    -------
    times : RunTimes

    Examples
    --------
    >>> analysis.run_times("depth").to_frame()["Problems solved"][:3].tolist()
    [14400, 28800, 43200]
    """
    sizes = look_up(_SERIES, against, "quantity")
    steps = zip(_FEATURES.items(), split_progress(progress, [1, 1]), strict=True)
    runs = {title: _time_series(sizes, features, step) for (title, features), step in steps}
    worst = {value: sizes.worst(value) / sizes.worst(sizes.values[0]) for value in sizes.values}
    return RunTimes(sizes.quantity, sizes.held, sizes.worst_case, worst, runs)


def _seconds_chart(result: RunTimes) -> tuple[list[Trace], Trace]:
    """Return the times with their power laws and the worst case, and the axis of seconds."""
    traces = []
    for name, runs in result.runs.items():
        x, seconds = np.array(runs).T[:2]
        exponent, factor = result.power_law(name)
        label = f"{name}: exponent {exponent:.1f}"
        traces.append(charts.dots(x, seconds, _COLOURS[name], name=label))
        traces.append(charts.curve(x[-4:], factor * x[-4:] ** exponent, _COLOURS[name]))
    times = [run.seconds for runs in result.runs.values() for run in runs]
    worst = times[0] * np.array(list(result.worst.values()))
    label = f"Worst case: {result.worst_case}"
    traces.append(charts.curve(list(result.worst), worst, charts.GREY, dash="dash", name=label))
    return traces, log_axis("Seconds", range=np.log10([min(times) / 2, 4 * max(times)]).tolist())


def _problems_chart(result: RunTimes) -> tuple[list[Trace], Trace]:
    x, _, _, textbook = np.array(max(result.runs.values(), key=len)).T
    # It is wide, since continuous features lie right on it.
    traces = [charts.curve(x, textbook, charts.FAINT, 10, name="Without merging")]
    for name, runs in result.runs.items():
        x, _, solved, _ = np.array(runs).T
        traces.append(series(name, x, solved, _COLOURS[name]))
    return traces, log_axis("Transport problems", dtick="D2")


def plot_run_times(result: RunTimes, show: str = "seconds") -> Figure:
    """Draw the measured times with their power laws, or with "problems" the transports solved.

    Examples
    --------
    >>> plots.run_times(analysis.run_times("depth"), "problems").layout.yaxis.title.text
    'Transport problems'
    """
    is_seconds = check_show(show, "seconds", "problems") == "seconds"
    traces, y = _seconds_chart(result) if is_seconds else _problems_chart(result)
    return charts.figure(
        traces, log_axis(result.quantity, tickvals=list(result.worst)), y, height=HEIGHT
    )
