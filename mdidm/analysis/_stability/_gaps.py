"""A model's output gaps beside the distances, over the pairs of a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdidm._distances import Metric, feature_scale
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models import Model
from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._stability._agreement import STATISTICS, Agreement
from mdidm.analysis._stability._probes import Probed
from mdidm.analysis._stability._trials import Trial


@dataclass(frozen=True)
class Summary:
    """How one distance relates to the output gap. What the pairs leave undefined is NaN.

    Attributes
    ----------
    largest_ratio, ratio_quantile : of gap ÷ distance, the largest and the 0.95 quantile, over the
        pairs not at distance 0. They are observations, not bounds.
    intervals : 95% intervals for the correlations and the quantile, from resampling graphs.
    proven_ratio : a proven L with gap ≤ L × distance, or None.
    zero_pairs, unexplained_pairs : how many pairs are at distance 0, and how many of those have
        different outputs.
    """

    metric: Metric
    pearson: float
    spearman: float
    kendall: float
    ratio_quantile: float
    largest_ratio: float
    intervals: Mapping[str, tuple[float, float]] = field(repr=False)
    proven_ratio: float | None
    zero_pairs: int
    unexplained_pairs: int


@dataclass(frozen=True, eq=False)
class Gaps:
    """Arrays run over `pairs`, apart from `outputs`, which runs over `graphs`."""

    summaries: Mapping[str, Summary]
    notes: tuple[str, ...]
    distances: Mapping[str, Floats] = field(repr=False)
    gaps: Floats = field(repr=False)
    bounds: Floats | None = field(repr=False)
    outputs: Floats = field(repr=False)
    _trial: Trial = field(repr=False)
    _subject: Model = field(repr=False)
    _fault: str | None = field(repr=False)
    _seed: int = field(repr=False)

    @property
    def graphs(self) -> tuple[Graph, ...]:
        return self._trial.graphs

    @property
    def pairs(self) -> Ints:
        """Two positions in `graphs` for each pair."""
        return self._trial.pairs

    def _worst(self, name: str) -> Ints:
        """The pairs not at distance 0, by falling gap ÷ distance."""
        apart = np.flatnonzero(self.distances[name] > 0)
        return apart[np.argsort(-self.gaps[apart] / self.distances[name][apart], kind="stable")]

    def _flips(self, name: str) -> Ints | None:
        """The pairs whose largest output differs, closest first; None if there is no prediction."""
        if not self._subject.predicts or self.outputs.shape[1] < 2:
            return None
        first, second = self.outputs.argmax(axis=1)[self.pairs.T]
        flipped = np.flatnonzero((first != second) & (self.gaps > 0))
        return flipped[np.argsort(self.distances[name][flipped], kind="stable")]

    def _at_zero(self, name: str) -> tuple[Ints, Ints]:
        """The pairs at distance 0 whose outputs differ, and those whose labels do."""
        zero = np.flatnonzero(self.distances[name] == 0)
        zero = zero[np.argsort(-self.gaps[zero], kind="stable")]
        moved = zero[differ(self.gaps[zero], self.outputs, self._subject)]
        if self._trial.labels is None:
            return moved, zero[:0]
        first, second = self._trial.labels[self.pairs[zero].T]
        return moved, zero[(first != second) & (first == first) & (second == second)]

    def _table(self, name: str, pairs: Ints) -> dict[str, list[Any]]:
        trial, distance, ends = self._trial, self.distances[name][pairs], self.pairs[pairs].T
        table = {side: [trial.ids[k] for k in end] for side, end in zip("AB", ends, strict=True)}
        numbers = {"distance": distance, "gap": self.gaps[pairs]}
        if (distance > 0).any():
            numbers["ratio"] = numbers["gap"] / np.where(distance > 0, distance, np.nan)
        if self.bounds is not None:
            numbers["bound on the gap"] = self.bounds[pairs]
        for side, end in zip("AB", ends, strict=True):
            if self._subject.predicts and self.outputs.shape[1] > 1:
                top, classes = self.outputs[end].argmax(axis=1), self._subject.classes
                numbers[f"prediction for {side}"] = np.array(classes)[top] if classes else top
            if trial.labels is not None:
                numbers[f"label of {side}"] = trial.labels[end]
        return table | {key: column.tolist() for key, column in numbers.items()}


def differ(gaps: Floats, outputs: Floats, subject: Model) -> Any:
    return gaps > subject.tolerance * np.abs(outputs).max()


def gaps_between(outputs: Floats, pairs: Ints) -> Floats:
    """‖f(G) − f(H)‖₂ for each pair, with rounding noise as 0."""
    parts = np.array_split(pairs, 1 + len(pairs) * outputs.shape[1] // 2_000_000)
    gaps = np.concatenate([np.linalg.norm(np.subtract(*outputs[p.T]), axis=1) for p in parts])
    single = np.abs(outputs).max() < 1e38 and (outputs.astype(np.float32) == outputs).all()
    whole = (outputs == np.round(outputs)).all()  # counts are exact in any precision
    size = np.abs(outputs).max(axis=1)[pairs].max(axis=1)
    return np.where(gaps > (5e-7 if single and not whole else 1e-13) * size, gaps, 0.0)


def clean_distances(trial: Trial, metric: Metric, progress: Progress | None = None) -> Floats:
    distances = trial.distances(metric, progress)
    return np.where(distances > NOISE * feature_scale(trial.graphs), distances, 0.0)


def run_model(
    subject: Model, trial: Trial, progress: Progress | None = None
) -> tuple[Floats, str | None]:
    """The outputs, and what shows that the model is no function of the graph, if anything does."""
    if not subject.doubted:
        return subject.outputs(trial.graphs, trial.ids, progress), None
    probed = Probed.of(trial)
    outputs = subject.outputs(probed.graphs, probed.ids, progress)
    return outputs[: len(trial.graphs)], probed.fault(outputs, subject.tolerance)


def pair_bounds(subject: Model, trial: Trial, progress: Progress | None = None) -> Floats | None:
    if subject.why_unbounded:
        return None
    bounds = trial.over_pairs(subject.bounds, progress)
    return np.where(bounds > 1e-13 * bounds.max(), bounds, 0.0)


def measure(
    subject: Model,
    trial: Trial,
    metrics: Sequence[Metric],
    seed: int = 0,
    progress: Progress | None = None,
    *,
    refuse_faults: bool = False,
) -> Gaps:
    parts = 2 * len(metrics) + 2
    steps = (part_of(progress, k / parts, (k + 1) / parts) for k in range(parts))
    outputs, fault = run_model(subject, trial, next(steps))
    if fault and refuse_faults:
        raise InputError(fault)
    gaps, bounds = gaps_between(outputs, trial.pairs), pair_bounds(subject, trial, next(steps))
    notes = [fault, *trial.notes, *subject.notes(trial.graphs), subject.why_unbounded]
    summaries, distances = {}, {}
    for metric in metrics:
        name = metric.name
        distances[name] = clean_distances(trial, metric, next(steps))
        agreement, zero = Agreement(distances[name], gaps), distances[name] == 0
        ends = agreement.intervals(trial.units, seed, next(steps)).tolist()
        intervals = zip(STATISTICS, ends, strict=True)
        summaries[name] = Summary(
            metric,
            **dict(zip(STATISTICS, agreement.statistics().tolist(), strict=True)),
            largest_ratio=agreement.largest_ratio,
            intervals={key: (low, high) for key, (low, high) in intervals},
            proven_ratio=subject.slope(metric, trial.graphs),
            zero_pairs=int(zero.sum()),
            unexplained_pairs=int(differ(gaps[zero], outputs, subject).sum()),
        )
        notes += metric.caveats(trial.graphs)
    said = tuple(dict.fromkeys(note for note in notes if note))
    return Gaps(summaries, said, distances, gaps, bounds, outputs, trial, subject, fault, seed)
