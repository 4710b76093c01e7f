"""What Sinkhorn's settings do to its error, its bracket and its time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdidm._distances import (
    MeanDIDM,
    Metric,
    Pair,
    bracket_effort,
    bracket_pair,
    estimate_pair,
    feature_scale,
    feature_spread,
    resolve,
    seconds,
)
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph
from mdidm._params import Param
from mdidm._text import NOISE, count, lapse, number, outward
from mdidm._transport import Sinkhorn, load_sinkhorn
from mdidm._types import Progress, part_of
from mdidm.analysis._accuracy._timing import Timing, timed

#: A bracket is worth taking if it is this many times as fast, and at most this share wide.
_FASTER, _NARROW = 1.2, 0.1
_AGAINST = Param("against", "Against", "reg", choices=("reg", "max_iter"))


@dataclass(frozen=True, eq=False)
class Approximation:
    """The exact mean-DIDM beside Sinkhorn's bracket at one setting, each timed on this host.

    `lower` ≤ `exact` ≤ `upper` is guaranteed. `estimate` is Sinkhorn's own, and bounds nothing.
    Each timing has the `measured` seconds and those `estimated` for an idle host.
    """

    reg: float
    max_iter: int
    exact: float
    lower: float
    upper: float
    estimate: float
    exact_timing: Timing = field(repr=False)
    timing: Timing = field(repr=False)
    graphs: tuple[Graph, Graph] = field(repr=False)
    metric: MeanDIDM = field(repr=False)

    def _relative(self, size: float) -> str:
        """As a share of the exact value, unless that is 0."""
        scale = feature_scale(self.graphs)
        if self.exact <= NOISE * scale:
            return number(size, scale, 2)
        share = size / self.exact
        return f"{number(100 * share, digits=2)}%" if share >= 1e-4 else "under 0.01%"

    @property
    def width_text(self) -> str:
        """The bracket's width, such as "6.4%"."""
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
        """Whether the bracket was at least 1.2 times as fast, and at most 10% wide."""
        quick = self.exact_timing.measured >= _FASTER * self.timing.measured
        return quick and self.upper - self.lower <= _NARROW * self.exact

    @property
    def summary(self) -> str:
        """Which to take on this pair, and why."""
        gain = self.exact_timing.measured / self.timing.measured
        bracket = f"The range, {outward(self.lower, self.upper, 3)},"
        if gain >= _FASTER:
            link = "and" if self.pays else "but"
            return f"{bracket} comes {gain:.1f} times as fast {link} is {self.width_text} wide."
        if gain * _FASTER <= 1:
            return f"The exact value comes {1 / gain:.1f} times as fast as the range."
        return f"{bracket} takes about as long as the exact value."


@dataclass(frozen=True, eq=False)
class ApproximationSweep:
    """`trials` differ from `chosen`, which is among them, only in the setting `against`."""

    against: str
    chosen: Approximation
    trials: tuple[Approximation, ...] = field(repr=False)

    @property
    def summary(self) -> str:
        """The error and the width at the coarsest and at the finest setting."""
        ends = self.trials[0], self.trials[-1]
        return " ".join(
            (
                f"With a regularisation of {t.reg:g}"
                if self.against == "reg"
                else f"With {count(t.max_iter, 'iteration')}"
            )
            + f", the estimate is {t.error_text} and the range {t.width_text} wide."
            for t in (ends[::-1] if self.against == "reg" else ends)
        )

    @property
    def time_summary(self) -> str:
        """At how many settings the bracket was the quicker."""
        times, exact = [t.timing.measured for t in self.trials], self.chosen.exact_timing.measured
        wins = sum(time < exact for time in times)
        return (
            f"The range takes {lapse(min(times))} to {lapse(max(times))}, and beats the exact "
            f"solver's {lapse(exact)} at {wins or 'none'} of these {len(times)} settings."
        )

    def to_frame(self) -> Any:
        """A row for each setting."""
        import pandas as pd

        return pd.DataFrame(
            {"reg": t.reg, "max_iter": t.max_iter, "Lower": t.lower, "Exact": t.exact}
            | {"Upper": t.upper, "Sinkhorn alone": t.estimate, "Seconds": t.timing.measured}
            | {"Estimated seconds": t.timing.estimated}
            for t in self.trials
        )


def mean_didm(metric: str | Metric, depth: int | None) -> MeanDIDM:
    found = resolve(metric, depth)
    if not isinstance(found, MeanDIDM):
        raise InputError(f"Only mean-DIDM has an approximation, and not {found.title}.")
    return found


def ladder(pair: Pair, chosen: Sinkhorn, against: str) -> list[Sinkhorn]:
    """`chosen`, among settings that differ from it in "reg" or in "max_iter"."""
    if _AGAINST.check(against) == "max_iter":
        counts = {1, 3, 10, 30, 100, 300, 1000, chosen.max_iter}
        return [replace(chosen, max_iter=each) for each in sorted(counts)]
    unit = 10.0 ** round(math.log10(feature_spread(pair)))
    regs = {unit * reg for reg in (0.003, 0.01, 0.03, 0.1, 0.3, 1)} | {chosen.reg}
    return [replace(chosen, reg=reg) for reg in sorted(regs)]


def _trial(pair: Pair, settings: Sinkhorn, progress: Progress | None) -> dict[str, Any]:
    load_sinkhorn()  # or the first timing would be that of compiling it
    estimate = estimate_pair(pair, settings, part_of(progress, 0, 0.5))
    found, timing = timed(
        lambda: bracket_pair(pair, settings, part_of(progress, 0.5, 1)),
        seconds(bracket_effort(pair, settings).work),
    )
    return vars(settings) | found._asdict() | {"estimate": estimate, "timing": timing}


def _steps(work: Sequence[float], progress: Progress | None) -> list[Progress | None]:
    marks = np.cumsum([0, *work]) / (sum(work) or 1)
    return [part_of(progress, *marks[k : k + 2].tolist()) for k in range(len(work))]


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
    """Whether `mdidm.bracket` pays on this pair. The arguments are those of `bracket`.

    Examples
    --------
    >>> g, h = (generate("block-model", seed, nodes=10, features="noisy") for seed in (0, 1))
    >>> found = analysis.approximation(g, h)
    >>> found.lower <= found.exact <= found.upper
    True
    """
    graphs = as_graph(g), as_graph(h)
    chosen, settings = mean_didm(metric, depth), Sinkhorn(reg, max_iter)
    pair = Pair(*graphs, chosen)
    first, second = _steps([2 * bracket_effort(pair, settings).work, pair.effort.work], progress)
    trial = _trial(pair, settings, first)
    exact, timing = timed(lambda: pair.distance(second), seconds(pair.effort.work))
    return Approximation(exact=exact, exact_timing=timing, graphs=graphs, metric=chosen, **trial)


def approximation_sweep(
    chosen: Approximation, against: str = "reg", *, progress: Progress | None = None
) -> ApproximationSweep:
    """The same pair at other values of "reg", which follow the features' units, or of "max_iter".

    Examples
    --------
    >>> g, h = (generate("block-model", seed, nodes=6, features="noisy") for seed in (0, 1))
    >>> sweep = analysis.approximation_sweep(analysis.approximation(g, h), "max_iter")
    >>> sweep.to_frame()["max_iter"].tolist()
    [1, 3, 10, 30, 100, 300, 1000]
    """
    pair, own = Pair(*chosen.graphs, chosen.metric), Sinkhorn(chosen.reg, chosen.max_iter)
    every = ladder(pair, own, against)
    steps = _steps([bracket_effort(pair, each).work * (each != own) for each in every], progress)
    trials = (
        chosen if each == own else replace(chosen, **_trial(pair, each, step))
        for each, step in zip(every, steps, strict=True)
    )
    return ApproximationSweep(against, chosen, tuple(trials))
