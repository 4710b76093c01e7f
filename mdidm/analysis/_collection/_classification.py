"""Retrieval, nearest neighbours and a support vector machine on a distance matrix.

A predictor is given the training labels alone, so its tuning cannot see a held-out label.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from sklearn.svm import SVC

from mdidm._errors import InputError
from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress, part_of

NEIGHBOURS = (1, 3, 5, 9, 15)
#: λ in exp(−λ·distance), in units of one over the median training distance.
SHARPNESS = (0.25, 1.0, 4.0)
PENALTIES = (1.0, 10.0, 100.0)
FOLDS, INNER_FOLDS = 10, 3

#: From the distances among training graphs, their classes, and the distances of others to them.
Predictor: TypeAlias = Callable[[Floats, Ints, Floats, Progress | None], Ints]


def neighbour_shares(distances: Floats, k: int) -> Floats:
    """How much each column counts among a row's k nearest. Ties share the places that are left.

    Data sets are often sorted by label, so breaking ties by position would favour one class.
    """
    kth = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
    closer = distances < kth * (1 - NOISE)
    tied = (distances <= kth * (1 + NOISE)) & ~closer
    left = (k - closer.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
    return np.asarray(closer + tied * left)


def _without_self(matrix: Floats) -> Floats:
    others = matrix.copy()
    np.fill_diagonal(others, np.inf)
    return others


def retrieval(
    matrix: Floats, classes: Ints, most: int = 10, progress: Progress | None = None
) -> Floats:
    """For k = 1 … most: the mean share of a graph's k nearest others that are in its class."""
    others, same = _without_self(matrix), classes[:, None] == classes
    precisions = np.zeros(min(most, len(matrix) - 1))
    for k in range(1, len(precisions) + 1):
        precisions[k - 1] = neighbour_shares(others, k)[same].sum() / (k * len(matrix))
        if progress is not None:
            progress(k / len(precisions))
    return precisions


def chance_of_same_class(classes: Ints) -> float:
    sizes = np.bincount(classes)
    return float(sizes @ (sizes - 1) / (len(classes) * (len(classes) - 1)))


def vote(distances: Floats, classes: Ints, k: int) -> Ints:
    """The commonest class among each row's k nearest. A draw goes to the larger class."""
    members = np.eye(classes.max() + 1)[classes]
    votes = neighbour_shares(distances, k) @ members
    return np.asarray((votes + 1e-9 * members.mean(axis=0)).argmax(axis=1))


def majority_share(classes: Ints) -> float:
    """The baseline. Cross-validating it would understate it where classes are of equal size."""
    return float(np.bincount(classes).max() / len(classes))


def nearest_neighbours(among: Floats, classes: Ints, to: Floats, progress: Progress | None) -> Ints:
    """k is the one that does best when each training graph is left out in turn."""
    others = _without_self(among)
    right = {k: (vote(others, classes, k) == classes).sum() for k in NEIGHBOURS if k < len(among)}
    return vote(to, classes, max(right, key=right.__getitem__, default=1))


def _svm_guesses(kernel: Floats, classes: Ints, to: Floats, penalty: float) -> Ints:
    if len(np.unique(classes)) == 1:
        return np.full(len(to), classes[0])
    return np.asarray(SVC(C=penalty, kernel="precomputed").fit(kernel, classes).predict(to))


def svm(among: Floats, classes: Ints, to: Floats, progress: Progress | None) -> Ints:
    """λ and the penalty C are those that do best in a cross-validation of the training graphs."""
    unit = float(np.median(among[among > 0])) if among.any() else 1.0
    right = np.zeros((len(SHARPNESS), len(PENALTIES)))
    inner, fits = list(folds(classes, INNER_FOLDS)), 0
    for row, sharpness in enumerate(SHARPNESS):
        kernel = np.exp(-sharpness / unit * among)
        for train, test in inner:
            parts = kernel[np.ix_(train, train)], classes[train], kernel[np.ix_(test, train)]
            for column, penalty in enumerate(PENALTIES):
                right[row, column] += (_svm_guesses(*parts, penalty) == classes[test]).sum()
                fits += 1
                if progress is not None:
                    progress(fits / (right.size * len(inner)))
    best = divmod(int(right.argmax()), len(PENALTIES))
    rate = SHARPNESS[best[0]] / unit
    return _svm_guesses(np.exp(-rate * among), classes, np.exp(-rate * to), PENALTIES[best[1]])


def folds(classes: Ints, most: int, seed: int = 0) -> Iterator[tuple[Ints, Ints]]:
    """Training and held-out graphs. Each class is dealt out evenly, however small it is."""
    order = np.random.RandomState(seed).permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    fold = np.argsort(order) % most
    for held_out in range(min(most, len(classes))):
        yield np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)


@dataclass(frozen=True)
class Score:
    accuracy: float  # over all graphs
    spread: float  # the standard deviation of the folds' accuracies


def cross_validate(
    matrix: Floats, classes: Ints, predict: Predictor, progress: Progress | None = None
) -> Score:
    """Ten stratified folds, which are the same for every matrix and predictor."""
    if len(classes) < 4 or len(np.unique(classes)) < 2:
        raise InputError("Classification needs at least four graphs and two classes.")
    splits = list(folds(classes, FOLDS))
    guesses = np.zeros_like(classes)
    for number, (train, test) in enumerate(splits):
        part = part_of(progress, number / len(splits), (number + 1) / len(splits))
        among, to = matrix[np.ix_(train, train)], matrix[np.ix_(test, train)]
        guesses[test] = predict(among, classes[train], to, part)
        if part is not None:
            part(1.0)
    right = guesses == classes
    return Score(float(right.mean()), float(np.std([right[t].mean() for _, t in splits])))
