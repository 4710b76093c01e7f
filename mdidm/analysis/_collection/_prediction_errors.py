"""The errors of a model's predictions, and whether they grow with the distance from training."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._io import read_predictions
from mdidm._labels import categories, label_text
from mdidm._models import are_amounts
from mdidm._text import NOISE, count, number
from mdidm._types import Floats, Ints
from mdidm.analysis._collection._matrix import spearman

_BANDS = 4


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """The labels that predictions are held against."""

    labels: NDArray[Any] | None  # of the collection that the test graphs are in
    test: Ints
    known: NDArray[Any]  # all the labels in the data, which say what kind of prediction to expect
    names: tuple[str, ...]  # of the graphs that `labels` belong to

    @classmethod
    def of(cls, first: Collection, tested: Collection, test: Ints) -> "GroundTruth":
        columns = [each.labels for each in (first, tested) if each.labels is not None]
        if not all(column.dtype.kind in "iuf" for column in columns):
            columns = [np.array([label_text(label) for label in c.tolist()]) for c in columns]
        known = np.concatenate(columns or [np.zeros(0)])
        return cls(tested.labels, test, known, tuple(graph.name for graph in tested))

    def _texts(self, predictions: Any) -> list[str]:
        """Return the predictions in a sequence, or in the path or the bytes of a table."""
        if isinstance(predictions, str | os.PathLike):
            try:
                predictions = Path(predictions).read_bytes()
            except OSError as error:
                raise InputError(f"{predictions}: {error.strerror}.") from None
        if isinstance(predictions, bytes):
            classes = set() if are_amounts(self.known) else set(categories(self.known)[0])
            return read_predictions(predictions, self.names, self.test.tolist(), classes)
        if np.ndim(predictions) != 1:
            raise InputError("Give one predicted label for each graph, not a table of scores.")
        return [label_text(value) for value in np.asarray(predictions).tolist()]

    def errors(self, predictions: Any) -> Floats:
        """1 for a wrong class, or the absolute error of an amount. NaN without a label."""
        labels = [] if self.labels is None else self.labels[self.test].tolist()
        truth = list(map(label_text, labels))
        if self.labels is None or not any(truth):
            raise InputError("The test graphs have no labels to hold the predictions against.")
        whole = len(self.labels)
        tested = len(self.test)
        lines = self._texts(predictions)
        if len(lines) not in (whole, tested):
            part = f", of which {tested:,} are tested" if tested < whole else ""
            raise InputError(
                f"There are {count(len(lines), 'prediction')} for {count(whole, 'graph')}{part}. "
                "Give one on each line, in the order of the graphs."
            )
        guesses = [lines[k] for k in self.test] if len(lines) == whole else lines
        amounts = are_amounts(self.known)
        names = categories(self.known)[0]
        errors = np.full(tested, np.nan)
        classes = set(names)
        for k in np.flatnonzero([bool(label) for label in truth]):
            guess = guesses[k]
            value = _number(guesses[k])
            said = guess if guess in classes else label_text(value) or guess
            if amounts and not np.isfinite(value):
                raise InputError(f"The prediction {guess[:60]!r} is not a finite number.")
            if not amounts and said not in classes:  # classes numbered otherwise would all be wrong
                raise InputError(
                    f"The prediction {said[:60]!r} is none of the labels: {', '.join(names)[:200]}."
                )
            errors[k] = abs(value - float(truth[k])) if amounts else said != truth[k]
        return errors


@dataclass(frozen=True, eq=False)
class ErrorTrend:
    """The labelled test graphs in bands of about equal size, by their distance from training."""

    errors: Floats  # by test graph
    amounts: bool
    bands: tuple[dict[str, Any], ...]  # each with "from", "to", "graphs" and the "mean" error
    correlation: float  # Spearman's, over the graphs; NaN if either side does not vary

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.errors))

    @property
    def summary(self) -> str:
        mean = f"a mean error of {number(self.mean)}"
        mean = mean if self.amounts else f"an error rate of {self.mean:.0%}"
        graphs = count(int(np.isfinite(self.errors).sum()), "labelled test graph")
        text = f"The predictions have {mean} on {graphs}."
        if np.isnan(self.correlation):
            return text
        return (
            f"{text} The rank correlation of error with distance from the training set is "
            f"{self.correlation:.2f}; above 0, further graphs fare worse."
        )


def error_trend(gaps: Floats, errors: Floats, amounts: bool) -> ErrorTrend:
    gaps = gaps[np.isfinite(errors)]
    known = errors[np.isfinite(errors)]
    edges = np.quantile(gaps, np.arange(1, _BANDS) / _BANDS)
    band = np.searchsorted(edges * (1 + NOISE), gaps)  # equal distances stay together
    bands = tuple(
        {"from": float(gaps[m].min()), "to": float(gaps[m].max())}
        | {"graphs": int(m.sum()), "mean": float(known[m].mean())}
        for m in (band == each for each in np.unique(band))
    )
    return ErrorTrend(errors, amounts, bands, float(spearman([gaps, known])[0, 1]))
