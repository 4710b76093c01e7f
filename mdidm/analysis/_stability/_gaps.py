"""A model's output gaps beside the distances: the result of `stability`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._text import count, listed, number
from mdidm._types import Floats, Ints
from mdidm.analysis._stability._trials import Origin

#: More pairs than this are drawn as a sample, with the worst ones.
_MOST_DRAWN = 1200
_CORRELATIONS = {name: f"{name.title()} correlation" for name in ("spearman", "pearson", "kendall")}


def correlation_text(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}".replace("-", "−") if np.isfinite(value) else "–"


def _ratio_text(value: float, digits: int = 3) -> str:
    return number(value, digits=digits).replace("e-0", "e-") if np.isfinite(value) else "–"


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
    misfit : why this distance or its depth does not fit the model, where that is known.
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
    misfit: str | None = field(repr=False)

    @property
    def summary(self) -> str:
        """How well the distance ranks the gaps."""
        title, moved = self.metric.title, self.unexplained_pairs
        if np.isnan(self.largest_ratio):
            some = f"yet the outputs differ in {moved:,}" if moved else "and so is the gap"
            return f"{title} is 0 on every pair, {some}."
        if np.isnan(self.spearman):
            return "The gap or the distance does not vary, so there is nothing to correlate."
        steps = ((0.9, "closely"), (0.7, "well"), (0.4, "loosely"), (-np.inf, "poorly"))
        word = next(word for least, word in steps if self.spearman >= least)
        return f"The model's output follows {title} {word}."

    def rows(self) -> list[tuple[str, str, str]]:
        """The figures as text: a name, a value, and an interval or a remark."""
        rows = []
        for key, title in (
            _CORRELATIONS | {"ratio_quantile": "Gap ÷ distance, 95th percentile"}
        ).items():
            value, (low, high) = getattr(self, key), self.intervals[key]
            if key in _CORRELATIONS:
                texts = [correlation_text(each) for each in (value, low, high)]
            else:
                texts = [_ratio_text(value), _ratio_text(low, 2), _ratio_text(high, 2)]
            rows.append((title, texts[0], f"{texts[1]} to {texts[2]}" if np.isfinite(low) else ""))
        proven, slack = "none", ""
        if self.proven_ratio is not None:
            proven = _ratio_text(self.proven_ratio)
            if self.largest_ratio > 0:
                slack = (
                    f"{_ratio_text(self.proven_ratio / self.largest_ratio, 2)} × the largest seen"
                )
        moved = f"outputs differ in {self.unexplained_pairs:,}" if self.zero_pairs else ""
        return [
            *rows,
            ("Gap ÷ distance, largest seen", _ratio_text(self.largest_ratio), ""),
            ("Gap ÷ distance, proven limit", proven, slack),
            ("Pairs at distance 0", f"{self.zero_pairs:,}", moved),
        ]

    def to_html(self) -> str:
        """The same as a table."""
        rows = "".join(
            f"<tr><td>{name}</td>"
            f'<td style="text-align:right;font-weight:600;white-space:nowrap">{value}</td>'
            f'<td style="text-align:right;opacity:0.75;font-size:0.85em">{remark}</td></tr>'
            for name, value, remark in self.rows()
        )
        style = "width:100%;font-size:0.85rem;line-height:1.3;font-variant-numeric:tabular-nums"
        note = "<small>Ranges are 95% intervals, from resampling the graphs.</small>"
        return f'<table style="{style}">{rows}</table>{note}'


@dataclass(frozen=True, eq=False)
class Cases:
    """Pairs of one telling kind, as positions in the report's `pairs`, the most telling first."""

    title: str
    summary: str
    pairs: Ints


@dataclass(frozen=True, eq=False)
class Flips:
    """An audit's smallest flips, measured like the report's own pairs."""

    names: tuple[str, ...]
    gaps: Floats
    distances: Mapping[str, Floats]


@dataclass(frozen=True, eq=False, repr=False)
class Gaps:
    """The figures of a `Stability`, which documents them."""

    summaries: Mapping[str, Summary]
    notes: tuple[str, ...]
    fault: str | None
    facts: Mapping[str, str]
    settings: Mapping[str, Any]
    graphs: tuple[Graph, ...]
    ids: tuple[str, ...]
    names: tuple[str, ...]
    origins: tuple[Origin, ...]
    rows: Ints
    labels: NDArray[Any] | None
    outputs: Floats
    predictions: NDArray[Any] | None
    pairs: Ints
    distances: Mapping[str, Floats]
    gaps: Floats
    moved: NDArray[np.bool_]
    flipped: NDArray[np.bool_]
    bounds: Floats | None
    looseness: str
    audited: Flips | None = None

    def _name(self, metric: str | None) -> str:
        if metric is not None and metric not in self.summaries:
            raise InputError(f"This report has the distances {listed(self.summaries)}.")
        return metric or next(iter(self.summaries))

    def cases(self, metric: str | None = None) -> dict[str, Cases]:
        """The worst cases under one of the distances, by default the first."""
        name = self._name(metric)
        distances, summary = self.distances[name], self.summaries[name]
        title = summary.metric.title
        apart, zero, flips = map(np.flatnonzero, (distances > 0, distances == 0, self.flipped))
        worst = apart[np.argsort(-self.gaps[apart] / distances[apart], kind="stable")]
        zero = zero[np.argsort(-self.gaps[zero], kind="stable")]
        flips = flips[np.argsort(distances[flips], kind="stable")]

        ranked = f"{title} is 0 for every pair, so there is no ratio."
        if len(worst):
            ranked = (
                f"The worst pair moves the output by {_ratio_text(summary.largest_ratio)} for each "
                f"unit of {title}; 95% of the pairs stay within "
                f"{_ratio_text(summary.ratio_quantile)}."
            )
        flipped = f"The prediction differs in {len(flips):,} of {count(len(self.gaps), 'pair')}."
        if self.predictions is None:
            flipped = "There is no prediction here: that takes one model with several outputs."
        elif len(flips):
            flipped += f" The least {title} among them is {_ratio_text(distances[flips[0]])}."

        def at_zero(what: str, pairs: Ints, meaning: str) -> Cases:
            text = f"{title} is above 0 for every pair."
            if len(zero):
                text = f"{title} is 0 for {count(len(zero), 'pair')}, and "
                text += f"the {what} differ in {len(pairs):,} of them."
            if len(pairs):
                text += f" {meaning}"
            return Cases(f"Distance 0, {what} differ", text, pairs)

        unseen = f"The model sees something that {title} at this depth does not."
        found = {
            "worst_pairs": Cases("Largest gap ÷ distance", ranked, worst),
            "flips": Cases("Predictions that differ", flipped, flips),
            "zero_with_different_outputs": at_zero("outputs", zero[self.moved[zero]], unseen),
        }
        if self.labels is not None:
            known = np.array([label is not None and label == label for label in self.labels])
            ends = self.pairs[zero].T
            clash = known[ends].all(axis=0) & (self.labels[ends[0]] != self.labels[ends[1]])
            hopeless = "No model that this distance fits can be right on both graphs."
            found["zero_with_different_labels"] = at_zero("labels", zero[clash], hopeless)
        return found

    def _columns(self, metric: str | None, pairs: Any) -> dict[str, list[Any]]:
        distance, ends = self.distances[self._name(metric)][pairs], self.pairs[pairs].T
        table = {side: [self.names[k] for k in end] for side, end in zip("AB", ends, strict=True)}
        numbers = {"distance": distance, "gap": self.gaps[pairs]}
        if (distance > 0).any():
            numbers["ratio"] = numbers["gap"] / np.where(distance > 0, distance, np.nan)
        if self.bounds is not None:
            numbers["bound on the gap"] = self.bounds[pairs]
        for side, end in zip("AB", ends, strict=True):
            if self.predictions is not None:
                numbers[f"prediction for {side}"] = self.predictions[end]
            if self.labels is not None:
                numbers[f"label of {side}"] = self.labels[end]
        numbers |= {"row of A": self.rows[ends[0]], "row of B": self.rows[ends[1]]}
        return table | {key: column.tolist() for key, column in numbers.items()}

    def to_frame(self, metric: str | None = None) -> Any:
        """One row for each pair, under one of the distances, by default the first."""
        import pandas as pd

        return pd.DataFrame(self._columns(metric, slice(None)))

    @property
    def _drawn(self) -> Ints:
        total = len(self.gaps)
        sample = np.random.RandomState(0).permutation(total)[:_MOST_DRAWN]
        worst = [each.pairs[:10] for name in self.summaries for each in self.cases(name).values()]
        return np.unique(np.concatenate([sample, [self.gaps.argmax()], *worst]))

    @property
    def summary(self) -> str:
        """What each distance makes of the gaps."""
        sentences = dict.fromkeys(each.summary for each in self.summaries.values())
        return " ".join(sentences) + self._features

    @property
    def _features(self) -> str:
        if "Features" not in self.facts:
            return ""
        return f" The graphs were changed with {self.facts['Features']}."

    @property
    def caption(self) -> str:
        """How to read the scatter plots."""
        shown, total = len(self._drawn), len(self.gaps)
        proven = any(each.proven_ratio is not None for each in self.summaries.values())
        sentences = [
            "Each point is a pair of graphs. Its gap is the difference between the model's two "
            "outputs, as a Euclidean distance.",
            f"Of {total:,} pairs, {shown:,} are drawn." if shown < total else "",
            self._features.strip(),
            "No pair lies above the dotted line.",
            "The solid line is a proven limit." if proven else "",
            "Diamonds are the flips that the audit found." if self.audited else "",
        ]
        return " ".join(filter(None, sentences))
