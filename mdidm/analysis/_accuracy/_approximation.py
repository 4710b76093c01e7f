"""What Sinkhorn's settings do to its error, its time and a model's apparent stability."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import Figure, Trace
from mdidm._distances import MeanDIDM, Metric, SinkhornPair, feature_scale, resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models import MPNN
from mdidm._params import Param
from mdidm._perturbations import apply, make_step
from mdidm._results import Result, data_frame
from mdidm._text import NOISE, count, measured_time, number, outward
from mdidm._transport import Sinkhorn
from mdidm._types import Floats, Progress, split_progress
from mdidm.analysis._accuracy._measuring import (
    EXACT_COLOUR,
    HEIGHT,
    check_show,
    log_axis,
    series,
    timed,
)

#: A range is worth taking if it is this many times as fast, and at most this fraction wide.
_FASTER = 1.2
_NARROW = 0.1
#: The noise on a graph's copies, as multiples of the spread of its features.
_RADII = (0.01, 0.03, 0.1, 0.3, 1.0)
_TITLES = {"reg": "Regularisation", "max_iter": "Iterations allowed"}
_AGAINST = Param("against", "Against", "reg", choices=tuple(_TITLES))
_RANGE_COLOUR = charts.colour(6)


@dataclass(frozen=True, eq=False)
class Approximation(Result):
    """The exact mean-DIDM beside Sinkhorn's range at one setting, each timed on this host.

    Attributes
    ----------
    exact, lower, upper : float
        `lower` ≤ `exact` ≤ `upper` is guaranteed.
    estimate : float
        Sinkhorn's own value, which bounds nothing.
    exact_seconds, seconds : float
        The time of the exact value, and that of the range.
    """

    reg: float
    max_iter: int
    exact: float
    lower: float
    upper: float
    estimate: float
    exact_seconds: float
    seconds: float
    graphs: tuple[Graph, Graph]
    metric: MeanDIDM

    def _relative(self, size: float) -> str:
        """Format a difference as a percentage of the exact value, unless that is 0."""
        scale = feature_scale(self.graphs)
        if self.exact <= NOISE * scale:
            return number(size, scale, 2)
        percentage = 100 * size / self.exact
        return f"{number(percentage, digits=2)}%" if percentage >= 0.01 else "under 0.01%"

    @property
    def width_text(self) -> str:
        """The width of the range, such as "6.4%"."""
        return self._relative(self.upper - self.lower)

    @property
    def error_text(self) -> str:
        """The error of `estimate`, such as "10% too high"."""
        error = self.estimate - self.exact
        if abs(error) <= NOISE * feature_scale(self.graphs):
            return "exact"
        return f"{self._relative(abs(error))} too {'high' if error > 0 else 'low'}"

    @property
    def pays(self) -> bool:
        """Whether the range was at least 1.2 times as fast, and at most 10% wide."""
        is_faster = self.exact_seconds >= _FASTER * self.seconds
        return is_faster and self.upper - self.lower <= _NARROW * self.exact

    @property
    def summary(self) -> str:
        """Which to take on this pair, and why."""
        gain = self.exact_seconds / self.seconds
        bracket = f"The range, {outward(self.lower, self.upper, 3)},"
        if gain >= _FASTER:
            link = "and" if self.pays else "but"
            return f"{bracket} comes {gain:.1f} times as fast {link} is {self.width_text} wide."
        if gain * _FASTER <= 1:
            return f"The exact value comes {1 / gain:.1f} times as fast as the range."
        return f"{bracket} takes about as long as the exact value."


def _trial(pair: SinkhornPair, settings: Sinkhorn, progress: Progress | None) -> dict[str, Any]:
    """Return the fields of an `Approximation` that depend on the settings."""
    first, second = split_progress(progress, [1, 1])
    estimate = pair.estimate(settings, first)  # also loads the kernel, before it is timed
    bracket, seconds = timed(lambda: pair.bracket(settings, second))
    return vars(settings) | bracket._asdict() | {"estimate": estimate, "seconds": seconds}


def approximation(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    reg: float = 0.05,
    max_iter: int = 100,
    progress: Progress | None = None,
) -> Approximation:
    """Time `mdidm.bracket` against the exact distance on one pair.

    Parameters
    ----------
    g, h, metric, depth, reg, max_iter, progress
        As for `mdidm.bracket`.

    Returns
    -------
    approximation : Approximation

    Examples
    --------
    >>> found = analysis.approximation(generate("path"), generate("star"))
    >>> found.lower <= found.exact <= found.upper
    True
    """
    settings = Sinkhorn(reg, max_iter)
    pair = SinkhornPair(g, h, resolve(metric, depth))
    work = [2 * pair.bracket_effort(settings).work, pair.effort.work]
    first, second = split_progress(progress, work)
    trial = _trial(pair, settings, first)
    exact, seconds = timed(lambda: pair.distance(second))
    return Approximation(
        exact=exact, exact_seconds=seconds, graphs=pair.graphs, metric=pair.metric, **trial
    )


@dataclass(frozen=True, eq=False)
class ApproximationSweep(Result):
    """`trials` that differ from `chosen`, which is among them, only in the setting `against`."""

    against: str
    chosen: Approximation
    trials: tuple[Approximation, ...]

    @property
    def summary(self) -> str:
        """The error and the width at the coarsest and at the finest setting."""
        first, *_, last = self.trials
        if self.against == "reg":
            ends = {f"a regularisation of {end.reg:g}": end for end in (last, first)}
        else:
            ends = {count(end.max_iter, "iteration"): end for end in (first, last)}
        return " ".join(
            f"With {setting}, the estimate is {end.error_text} and the range {end.width_text} wide."
            for setting, end in ends.items()
        )

    @property
    def time_summary(self) -> str:
        """At how many settings the range was the quicker."""
        times = [trial.seconds for trial in self.trials]
        exact = self.chosen.exact_seconds
        wins = sum(time < exact for time in times)
        return (
            f"The range takes {measured_time(min(times))} to {measured_time(max(times))}, and "
            f"beats the exact solver's {measured_time(exact)} at {wins or 'none'} of these "
            f"{len(times)} settings."
        )

    def _column(self, field: str) -> list[float]:
        return [getattr(trial, field) for trial in self.trials]

    def to_frame(self) -> Any:
        """Return a DataFrame with a row for each setting."""
        fields = {"reg": "reg", "max_iter": "max_iter", "Lower": "lower", "Exact": "exact"}
        fields |= {"Upper": "upper", "Sinkhorn alone": "estimate", "Seconds": "seconds"}
        return data_frame({title: self._column(field) for title, field in fields.items()})


def _settings_around(pair: SinkhornPair, chosen: Sinkhorn, against: str) -> list[Sinkhorn]:
    """Return `chosen`, in order among settings that differ from it in "reg" or in "max_iter"."""
    if _AGAINST.check(against) == "max_iter":
        counts = {1, 3, 10, 30, 100, 300, 1000, chosen.max_iter}
        return [replace(chosen, max_iter=each) for each in sorted(counts)]
    unit = 10.0 ** round(math.log10(pair.feature_spread()))
    regs = {unit * reg for reg in (0.003, 0.01, 0.03, 0.1, 0.3, 1)} | {chosen.reg}
    return [replace(chosen, reg=reg) for reg in sorted(regs)]


def approximation_sweep(
    chosen: Approximation, against: str = "reg", *, progress: Progress | None = None
) -> ApproximationSweep:
    """Repeat an approximation at other values of one of Sinkhorn's settings.

    Parameters
    ----------
    chosen : Approximation
    against : {"reg", "max_iter"}, default "reg"
        The values of "reg" follow the units of the features.

    Returns
    -------
    sweep : ApproximationSweep

    Examples
    --------
    >>> found = analysis.approximation(generate("path"), generate("star"))
    >>> analysis.approximation_sweep(found, "max_iter").to_frame()["max_iter"].tolist()
    [1, 3, 10, 30, 100, 300, 1000]
    """
    pair = SinkhornPair(*chosen.graphs, chosen.metric)
    own = Sinkhorn(chosen.reg, chosen.max_iter)
    every = _settings_around(pair, own, against)
    work = [0 if each == own else pair.bracket_effort(each).work for each in every]
    trials = (
        chosen if each == own else replace(chosen, **_trial(pair, each, step))
        for each, step in zip(every, split_progress(progress, work), strict=True)
    )
    return ApproximationSweep(against, chosen, tuple(trials))


def _against_exact(x: Any, lower: Any, exact: Any, upper: Any, estimate: Any) -> list[Trace]:
    return [
        charts.area(x, lower, upper, _RANGE_COLOUR, name="Range"),
        charts.curve(x, exact, EXACT_COLOUR, dash="dash", name="Exact"),
        series("Sinkhorn's estimate", x, estimate, charts.ACCENT),
    ]


def plot_approximation_sweep(result: ApproximationSweep, show: str = "values") -> Figure:
    """Draw the range and Sinkhorn's estimate against one setting, or with "seconds" the times.

    Examples
    --------
    >>> found = analysis.approximation(generate("path"), generate("star"))
    >>> plots.approximation_sweep(analysis.approximation_sweep(found)).layout.xaxis.title.text
    'Regularisation'
    """
    x = result._column(result.against)
    if check_show(show, "values", "seconds") == "values":
        traces = _against_exact(x, *map(result._column, ("lower", "exact", "upper", "estimate")))
        y = charts.axis("mean-DIDM")
    else:
        exact = result._column("exact_seconds")
        seconds = result._column("seconds")
        traces = [
            series("Range", x, seconds, _RANGE_COLOUR),
            charts.curve(x, exact, EXACT_COLOUR, dash="dash", name="Exact"),
        ]
        ends = np.log10([min(*exact, *seconds) / 2, 2 * max(*exact, *seconds)])
        y = log_axis("Seconds", dtick="D2", range=ends.tolist())
    chosen = charts.rule("x", getattr(result.chosen, result.against), charts.FAINT)
    across = log_axis(_TITLES[result.against], tickvals=x)
    return charts.figure(traces, across, y, height=HEIGHT, shapes=[chosen])


@dataclass(frozen=True, eq=False)
class RatioErrors(Result):
    """A model's output difference ÷ the distance, between a graph and each of its noisy copies.

    Attributes
    ----------
    regs, chosen : tuple of float, int
        The regularisations, and the position of the one that was asked for.
    proven : float or None
        No true ratio exceeds it.
    distance, gap : ndarray of shape (copies,)
        The exact distance, and the output difference.
    by_estimate, at_least, at_most : ndarray of shape (regs, copies)
        The ratio under Sinkhorn's estimate, and under the ends of its range. It may be infinite.
    """

    regs: tuple[float, ...]
    chosen: int
    proven: float | None
    distance: Floats
    gap: Floats
    by_estimate: Floats
    at_least: Floats
    at_most: Floats

    @property
    def true(self) -> Floats:
        """Each copy's ratio under the exact distance."""
        return self.gap / self.distance

    @property
    def summary(self) -> str:
        """The largest ratio, exactly and by Sinkhorn alone."""
        true = number(self.true.max(), digits=3)
        seen = number(self.by_estimate[self.chosen].max(), digits=3)
        proven = f" The proven bound is {number(self.proven, digits=3)}." if self.proven else ""
        return (
            f"The largest ratio observed is {true}; at a regularisation of "
            f"{self.regs[self.chosen]:g}, Sinkhorn's estimate is {seen}.{proven}"
        )

    @property
    def nearest_summary(self) -> str:
        """The same for the nearest copy, where the error matters most."""
        true = self.true[self.distance.argmin()]
        seen = self.by_estimate[self.chosen, self.distance.argmin()]
        end = ": the model looks steadier than it is." if seen < 0.95 * true else "."
        return (
            f"For the nearest copy the ratio is {number(true, digits=3)}, and Sinkhorn gives "
            f"{number(seen, digits=3)}{end}"
        )

    def to_frame(self) -> Any:
        """Return a DataFrame with a row for each regularisation and copy."""
        columns = {
            "reg": np.array(self.regs)[:, None],
            "Exact distance": self.distance,
            "Output gap": self.gap,
            "Ratio": self.true,
            "By Sinkhorn alone": self.by_estimate,
            "At least": self.at_least,
            "At most": self.at_most,
        }
        shape = self.by_estimate.shape
        return data_frame({name: np.broadcast_to(x, shape).ravel() for name, x in columns.items()})


def ratio_errors(
    graph: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    reg: float = 0.05,
    max_iter: int = 100,
    seed: int = 0,
    progress: Progress | None = None,
) -> RatioErrors:
    """Measure how steady a model would seem if Sinkhorn's estimate were taken for the distance.

    A random mean model, which weighs neighbours as `metric` does, compares `graph` with five ever
    noisier copies of it, at `reg` and at several other regularisations.

    Parameters
    ----------
    graph, metric, depth, reg, max_iter, progress
        As for `mdidm.bracket`.
    seed : int, default 0
        The seed of the model's weights.

    Returns
    -------
    ratios : RatioErrors

    Examples
    --------
    >>> found = analysis.ratio_errors(generate("block-model", nodes=6, features="noisy"))
    >>> bool((found.at_least <= found.true).all() and found.true.max() <= found.proven)
    True
    """
    own = Sinkhorn(reg, max_iter)
    metric = resolve(metric, depth)
    alone = SinkhornPair(graph, graph, metric.at_depth(0))
    g = alone.graphs[0]
    spread = alone.feature_spread()
    copies = [apply(g, make_step("feature-noise", radius=spread * r)).graph for r in _RADII]
    settings = _settings_around(alone, own, "reg")
    options = {key: vars(metric)[key] for key in ("lazy", "teleport", "degree_floor", "isolated")}
    model = MPNN.random([g, *copies], depth=metric.depth, seed=seed, **options)
    steps = iter(split_progress(progress, [1] * len(copies) * (2 * len(settings) + 1)))
    exact = np.zeros(len(copies))
    divisors = np.zeros((3, len(settings), len(copies)))
    for j, copy in enumerate(copies):
        pair = SinkhornPair(g, copy, metric)
        exact[j] = pair.distance(next(steps))
        if exact[j] <= NOISE * pair.feature_spread():
            raise InputError("Noise does not move these features, so there is no ratio to show.")
        for i, each in enumerate(settings):
            lower, upper = pair.bracket(each, next(steps))
            divisors[:, i, j] = pair.estimate(each, next(steps)), upper, lower
    gap = np.linalg.norm(model.outputs(copies) - model(g), axis=1)
    ratios = np.divide(gap, divisors, out=np.full(divisors.shape, np.inf), where=divisors > 0)
    regs = tuple(each.reg for each in settings)
    proven = model.lipschitz_constant(metric, [g, *copies])
    return RatioErrors(regs, settings.index(own), proven, exact, gap, *ratios)


def plot_ratio_errors(result: RatioErrors, show: str = "copies") -> Figure:
    """Draw each copy's ratio, or with "largest" the largest one against the regularisation.

    Examples
    --------
    >>> plots.ratio_errors(analysis.ratio_errors(generate("path"))).layout.yaxis.title.text
    'Output difference ÷ distance'
    """
    tables = np.broadcast_arrays(result.at_least, result.true, result.at_most, result.by_estimate)
    if check_show(show, "copies", "largest") == "copies":
        order = np.argsort(result.distance)
        x = result.distance[order]
        lower, true, upper, estimate = (table[result.chosen, order] for table in tables)
        across = log_axis("Exact mean-DIDM to the copy")
        title = "Output difference ÷ distance"
        shapes = []
    else:
        x = np.array(result.regs)
        lower, true, upper, estimate = (table.max(axis=1) for table in tables)
        across = log_axis(_TITLES["reg"], tickvals=result.regs)
        title = "Largest observed ratio"
        shapes = [charts.rule("x", result.regs[result.chosen], charts.FAINT)]
    top = 1.3 * max(true.max(), estimate[np.isfinite(estimate)].max(initial=0))
    traces = _against_exact(x, lower, true, np.minimum(upper, 100 * top), estimate)
    y = charts.axis(title, range=[0, top])
    return charts.figure(traces, across, y, height=HEIGHT, shapes=shapes)
