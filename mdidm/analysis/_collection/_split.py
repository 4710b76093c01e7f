"""Training and test graphs, from two collections or from one, and a model's errors on them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Collection, as_collection, as_train_and_test
from mdidm._io import read_predictions
from mdidm._labels import categories, label_text
from mdidm._models import are_amounts
from mdidm._params import Param
from mdidm._results import Result
from mdidm._text import NOISE, count, listed, number, shown
from mdidm._types import Floats, Ints
from mdidm.analysis._collection._matrix import spearman

_HOW = Param("split", "Split", "column", choices=("column", "size", "random"))
_TEST_SHARE = Param("test-share", "Fraction of test graphs", 0.2, 0, 1)


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """`train` are numbers in `first`, and `test` in `second`, which may be the same collection."""

    first: Collection
    second: Collection
    train: Ints
    test: Ints
    titles: tuple[str, str]  # the two sets, in words that fit into a sentence
    notes: tuple[str, ...] = ()


def _title(graphs: Collection, otherwise: str = "the collection") -> str:
    return shown(graphs.name) if graphs.name else otherwise


def _split_by_column(graphs: Collection) -> TrainTestSplit:
    """Return the collection's own split. Without test graphs, validation graphs are tested."""
    if "split" not in graphs.attributes:
        raise InputError(
            "These graphs come with no split. Give a test collection, or split them by size or at "
            "random."
        )
    parts = np.array([label_text(value) for value in graphs.attributes["split"].tolist()])
    tested = "test" if "test" in parts else "val"
    train = np.flatnonzero(parts == "train")
    test = np.flatnonzero(parts == tested)
    if not (len(train) and len(test)):
        found = listed(np.unique(parts))
        raise InputError(f"The split must hold 'train', and 'test' or 'val'. It holds {found}.")
    notes = []
    if rest := len(graphs) - len(train) - len(test):
        notes.append(f"The split leaves {count(rest, 'graph')} out of both sets.")
    if tested == "val":
        notes.append("The split has no test graphs, so its validation graphs are tested.")
    titles = f"the part 'train' of {_title(graphs)}", f"the part {tested!r} of {_title(graphs)}"
    return TrainTestSplit(graphs, graphs, train, test, titles, tuple(notes))


def split_graphs(graphs: Any, others: Any, how: Any, share: float, seed: int) -> TrainTestSplit:
    """Return the two sets that the arguments of `shift` describe."""
    if others is not None:
        if how is not None:
            raise InputError("Give either a test collection or a split.")
        first, second = as_train_and_test(graphs, others)
        titles = _title(first, "the first collection"), _title(second, "the second collection")
        return TrainTestSplit(first, second, np.arange(len(first)), np.arange(len(second)), titles)
    graphs = as_collection(graphs)
    if len(graphs) < 2:
        raise InputError("A split needs at least two graphs.")
    if _HOW.check(how) == "column":
        return _split_by_column(graphs)
    if not 0 < _TEST_SHARE.check(share) < 1:
        raise InputError("The fraction of test graphs must be above 0 and below 1.")
    # A stream of its own: that of the permutations would draw this very split again.
    order = np.random.RandomState([seed, 1]).permutation(len(graphs))
    which = "drawn at random"
    if how == "size":
        order = order[np.argsort([graphs[i].n_nodes for i in order], kind="stable")]
        which = "with the most nodes"
    size = int(np.clip(round(share * len(graphs)), 1, len(graphs) - 1))
    titles = f"the rest of {_title(graphs)}", f"{count(size, 'graph')} of {_title(graphs)}, {which}"
    return TrainTestSplit(graphs, graphs, np.sort(order[:-size]), np.sort(order[-size:]), titles)


def _predicted_labels(sets: TrainTestSplit, predictions: Any, classes: set[str]) -> list[str]:
    """Return each test graph's prediction as text, from a sequence or a table's path or bytes."""
    if isinstance(predictions, str | os.PathLike):
        try:
            predictions = Path(predictions).read_bytes()
        except OSError as error:
            raise InputError(f"{predictions}: {error.strerror}.") from None
    if isinstance(predictions, bytes):
        names = [graph.name for graph in sets.second]
        texts = read_predictions(predictions, names, sets.test.tolist(), classes)
    elif np.ndim(predictions) == 1:
        texts = [label_text(value) for value in np.asarray(predictions).tolist()]
    else:
        raise InputError("Give one predicted label for each graph, not a table of scores.")
    if len(texts) == len(sets.second):
        return [texts[k] for k in sets.test]
    if len(texts) != len(sets.test):
        part = f", of which {len(sets.test):,} are tested" if sets.first is sets.second else ""
        raise InputError(
            f"There are {count(len(texts), 'prediction')} for {count(len(sets.second), 'graph')}"
            f"{part}. Give one on each line, in the order of the graphs."
        )
    return texts


def prediction_errors(sets: TrainTestSplit, predictions: Any) -> tuple[Floats, bool]:
    """Return each test graph's error, and whether the labels are amounts.

    The error is 1 for a wrong class, the absolute difference for an amount, NaN without a label.
    """
    labels = sets.second.labels
    truth = [] if labels is None else list(map(label_text, labels[sets.test].tolist()))
    if not any(truth):
        raise InputError("The test graphs have no labels to hold the predictions against.")
    columns = [each.labels for each in (sets.first, sets.second) if each.labels is not None]
    if not all(column.dtype.kind in "iuf" for column in columns):
        columns = [np.array(list(map(label_text, column.tolist()))) for column in columns]
    amounts = are_amounts(np.concatenate(columns))
    names = () if amounts else categories(np.concatenate(columns))[0]
    classes = set(names)
    errors = np.full(len(truth), np.nan)
    for k, guess in enumerate(_predicted_labels(sets, predictions, classes)):
        if not truth[k]:
            continue
        try:
            value = float(guess)
        except ValueError:
            value = np.nan
        said = guess if guess in classes else label_text(value) or guess
        if amounts and not np.isfinite(value):
            raise InputError(f"The prediction {shown(guess)} is not a finite number.")
        if not amounts and said not in classes:  # classes numbered otherwise would all be wrong
            known = ", ".join(names)[:200]
            raise InputError(f"The prediction {shown(said)} is none of the labels: {known}.")
        errors[k] = abs(value - float(truth[k])) if amounts else said != truth[k]
    return errors, amounts


@dataclass(frozen=True, eq=False)
class ErrorTrend(Result):
    """Each test graph's error, and its distance from the training set in `gaps`."""

    errors: Floats
    amounts: bool
    gaps: Floats

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.errors))

    @property
    def correlation(self) -> float:
        """Spearman's, between error and distance. It is NaN if either does not vary."""
        known = np.isfinite(self.errors)
        return float(spearman([self.gaps[known], self.errors[known]])[0, 1])

    @property
    def bands(self) -> list[dict[str, Any]]:
        """The quartiles of the distance, each with "from", "to", "graphs" and the "mean" error."""
        known = np.isfinite(self.errors)
        edges = np.quantile(self.gaps[known], [0.25, 0.5, 0.75])
        band = np.searchsorted(edges * (1 + NOISE), self.gaps)  # equal distances stay together
        bands = []
        for each in np.unique(band[known]):
            inside = known & (band == each)
            ends = {"from": float(self.gaps[inside].min()), "to": float(self.gaps[inside].max())}
            mean = float(self.errors[inside].mean())
            bands.append(ends | {"graphs": int(inside.sum()), "mean": mean})
        return bands

    @property
    def summary(self) -> str:
        mean = f"an error rate of {self.mean:.0%}"
        if self.amounts:
            mean = f"a mean error of {number(self.mean)}"
        graphs = count(int(np.isfinite(self.errors).sum()), "labelled test graph")
        text = f"The predictions have {mean} on {graphs}."
        if np.isnan(self.correlation):
            return text
        return (
            f"{text} The rank correlation of error with distance from the training set is "
            f"{self.correlation:.2f}; above 0, further graphs fare worse."
        )
