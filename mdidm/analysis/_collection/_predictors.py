"""Cross-validated predictions, by nearest neighbours and by a support vector machine.

All tuning happens inside the training part of a fold, so it cannot see a held-out label.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from mdidm._text import NOISE
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._lookup import NeighbourLists

NEIGHBOURS = (1, 3, 5, 9, 15)
#: λ in exp(−λ·distance), in units of one over the median training distance.
SHARPNESS = (0.25, 1.0, 4.0)
PENALTIES = (1.0, 10.0, 100.0)
FOLDS = 10
INNER_FOLDS = 3


def folds(classes: Ints, most: int) -> Iterator[tuple[Ints, Ints]]:
    """Training and held-out graphs. Each class is dealt out evenly, however small it is."""
    order = np.random.RandomState(0).permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    fold = np.argsort(order) % most
    for held_out in range(min(most, len(classes))):
        yield np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)


class Voters:
    """Each graph's neighbours, in which graphs that tie for the last place share it.

    Data sets are often sorted by label, so breaking ties by position would favour one class.
    """

    def __init__(self, lists: NeighbourLists) -> None:
        self._group = lists.group
        self._near = np.c_[lists.group, lists.indices[lists.group]]  # its own group comes first
        distances = np.c_[np.zeros(len(lists.group)), lists.distances[lists.group]]
        steps = distances[:, 1:] > distances[:, :-1] * (1 + NOISE)
        places = np.arange(1, len(self))
        edge = np.zeros((len(steps), 1), np.int64)
        self._tie_start = np.maximum.accumulate(np.c_[edge, steps * places], axis=1)
        ends = np.c_[np.where(steps, places, len(self)), edge + len(self)]
        self._tie_end = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]

    def __len__(self) -> int:
        return int(self._near.shape[1])

    def means(self, targets: Floats, train: Ints, ks: list[int]) -> Iterator[Floats]:
        """For each k: the mean row of `targets` over each graph's k nearest training graphs.

        A training graph is not its own neighbour.
        """
        n = len(self._group)
        groups = int(self._group.max()) + 1
        known = np.zeros((n, targets.shape[1] + 1))  # the last column counts the graphs
        known[train] = np.c_[targets[train], np.ones(len(train))]
        totals = np.zeros((groups, known.shape[1]))
        np.add.at(totals, self._group, known)
        sizes = totals[self._near, -1]
        sizes[:, 0] -= known[:, -1]
        so_far = np.c_[np.zeros(n), sizes.cumsum(axis=1)]
        closer = np.take_along_axis(so_far, self._tie_start, 1)
        tied = np.maximum(np.take_along_axis(so_far, self._tie_end, 1) - closer, 1)
        layout = self._near.ravel(), np.arange(n + 1) * len(self)
        for k in ks:
            shares = np.clip((k - closer) / tied, 0, 1)
            sums = sparse.csr_array((shares.ravel(), *layout), (n, groups)) @ totals
            # The faint vote of all the training graphs gives a draw to the larger class.
            sums += 1e-9 * known[train].mean(axis=0) - shares[:, :1] * known
            yield sums[:, :-1] / sums[:, -1:]


def nearest_neighbours(voters: Voters, values: Floats, classes: int, train: Ints) -> Floats:
    """Predictions for all the graphs, of amounts if `classes` is 0.

    k is the one that does best when each training graph is left out in turn.
    """
    targets = np.eye(classes)[values.astype(int)] if classes else values[:, None]
    means = voters.means(targets, train, [k for k in NEIGHBOURS if k < max(len(train), 2)])
    guesses = np.array([mean.argmax(axis=1) if classes else mean[:, 0] for mean in means], float)
    errors = (guesses - values)[:, train]
    return np.asarray(guesses[(errors != 0 if classes else errors**2).sum(axis=1).argmin()])


def _svm_guesses(kernel: Floats, classes: Ints, to: Floats, penalty: float) -> Ints:
    from sklearn.svm import SVC

    if len(np.unique(classes)) == 1:
        return np.full(len(to), classes[0])
    return np.asarray(SVC(C=penalty, kernel="precomputed").fit(kernel, classes).predict(to))


def svm(among: Floats, classes: Ints, to: Floats, progress: Progress | None) -> Ints:
    """λ and the penalty C are those that do best in a cross-validation of the training graphs."""
    unit = float(np.median(among[among > 0])) if among.any() else 1.0
    right = np.zeros((len(SHARPNESS), len(PENALTIES)))
    inner = list(folds(classes, INNER_FOLDS))
    fits = 0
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
