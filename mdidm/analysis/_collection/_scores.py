"""How well a distance predicts the labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._labels import MOST_CLASSES
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._labels import Targets, checked_labels, require_targets
from mdidm.analysis._collection._lookup import MatrixLookup
from mdidm.analysis._collection._matrix import Sampled, about_all, as_matrix, is_matrix
from mdidm.analysis._collection._neighbours import K, as_neighbours, neighbours_among
from mdidm.analysis._collection._predictors import FOLDS, Voters, folds, nearest_neighbours, svm

_PREDICTORS = {
    "k-NN": "A vote of the nearest graphs (k-NN)",
    "SVM": "A support vector machine (SVM)",
}
_METHOD = Param("method", "Predictor", "k-NN", choices=tuple(_PREDICTORS))
_RETRIEVED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Sampled):
    """A cross-validated `score`, its standard deviation over the folds, and a `baseline`.

    The `measure` is "accuracy" for classes, whose baseline always answers the commonest. For
    amounts it is "RMSE", and the baseline always answers the mean. `balanced` is the mean of the
    accuracies within each class. For k-NN on classes, `retrieval` holds the fraction of a
    graph's 1, 2, … 10 nearest that are in its class, and `chance` that fraction for a random graph.
    """

    method: str
    measure: str
    score: float
    spread: float
    baseline: float
    balanced: float | None
    predictions: NDArray[Any]  # by graph of the sample; None or NaN without a label
    n_labelled: int
    retrieval: Floats
    chance: float | None

    def to_frame(self) -> Any:
        """Each graph's prediction, from the fold that held it out."""
        return self._table({"prediction": self.predictions})

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        predictor = f"{_PREDICTORS[self.method]} under {self.title}"
        if self.balanced is None:
            text = (
                f"{predictor} has a root mean square error (RMSE) of "
                f"{number(self.score, digits=3)} on held-out graphs. Always answering the mean "
                f"gives {number(self.baseline, digits=3)}."
            )
        else:
            text = (
                f"{predictor} is right on {self.score:.1%} of held-out graphs, or "
                f"{self.balanced:.1%} with each class counting the same. Always answering the "
                f"commonest class gives {self.baseline:.1%}."
            )
        if missing := len(self.sample) - self.n_labelled:
            text += f" That leaves out {count(missing, 'graph')} without a label."
        return text + self.sampling


def _checked(labels: NDArray[Any] | None, method: str) -> Targets:
    targets = require_targets(labels)
    if len(targets.graphs) < 4 or not np.ptp(targets.values):
        raise InputError("A score needs at least four graphs with labels, and two different ones.")
    if len(targets.classes or ()) > MOST_CLASSES:
        classes = len(targets.classes or ())
        raise InputError(f"There are {classes:,} classes; the limit is {MOST_CLASSES}.")
    if method == "SVM" and targets.classes is None:
        raise InputError("The SVM needs classes, and these labels are amounts. Use k-NN.")
    return targets


def _retrieval(voters: Voters, classes: Ints) -> Floats:
    n = len(classes)
    ks = list(range(1, min(_RETRIEVED, n - 1) + 1))
    means = voters.means(np.eye(classes.max() + 1)[classes], np.arange(n), ks)
    return np.array([mean[np.arange(n), classes].mean() for mean in means])


def cross_validate(
    source: Any, method: str = "k-NN", labels: Any = None, *, progress: Progress | None = None
) -> Scores:
    """Score "k-NN" or "SVM" over ten folds, which are the same for every distance.

    `source` is as for `embed`, and `labels` replace the collection's own. Graphs without a label
    are left out. Amounts get k-NN regression. From `Neighbours` or graphs, k-NN scores them all
    without a matrix, and the SVM takes a sample of 5,000. k, and the SVM's λ and C, are tuned
    inside the training part of each fold. Its kernel exp(−λ·distance) need not be positive
    definite.

    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 3, 7, 8, 9)], list("aaabbb"))
    >>> scores = analysis.cross_validate(graphs)
    >>> scores.score, scores.baseline
    (1.0, 0.5)
    """
    method = _METHOD.check(method)
    search = part_of(progress, 0, 0.3)
    if method == "SVM" or is_matrix(source):
        matrix = as_matrix(source, labels, search)
        about = matrix._about
        targets = _checked(matrix.labels, method)
        lookup = MatrixLookup(matrix.values)
        voters = None
        if method == "k-NN":
            voters = Voters(lookup.neighbour_lists(targets.graphs, int(K.default)))
    else:
        found = as_neighbours(source, search)
        n = len(found.graphs)
        labels = found.graphs.labels if labels is None else checked_labels(labels, n)
        about = about_all(found, labels)
        targets = _checked(labels, method)
        voters = Voters(neighbours_among(found, targets.graphs, int(K.default), search))

    values = targets.values
    graphs = targets.graphs
    classes = len(targets.classes or ())
    strata = values.astype(np.int64) if classes else np.zeros(len(values), np.int64)
    splits = list(folds(strata, FOLDS))
    guesses = np.zeros(len(values))
    for k, (train, test) in enumerate(splits):
        part = part_of(part_of(progress, 0.3, 1), k / len(splits), (k + 1) / len(splits))
        if voters is None:
            among, to = (
                lookup.between(graphs[rows], graphs[train], None) for rows in (train, test)
            )
            guesses[test] = svm(among, strata[train], to, part)
        else:
            guesses[test] = nearest_neighbours(voters, values, classes, train)[test]
        if part is not None:
            part(1.0)

    def score(some: Any) -> float:
        errors = (guesses - values)[some]
        return float((errors == 0).mean() if classes else np.sqrt((errors**2).mean()))

    predictions = np.full(len(about[1]), None if classes else np.nan)
    sizes = np.bincount(strata)
    names = np.array(targets.classes or (), object)
    predictions[graphs] = names[guesses.astype(int)] if classes else guesses
    return Scores(
        *about,
        method=method,
        measure="accuracy" if classes else "RMSE",
        score=score(slice(None)),
        spread=float(np.std([score(test) for _, test in splits])),
        # Cross-validating the baseline would understate it where classes are of equal size.
        baseline=float(sizes.max() / len(graphs) if classes else values.std()),
        balanced=float(np.mean([score(strata == k) for k in range(classes)])) if classes else None,
        predictions=predictions,
        n_labelled=len(graphs),
        retrieval=_retrieval(voters, strata) if classes and voters else np.zeros(0),
        chance=float(sizes @ (sizes - 1) / (len(graphs) * (len(graphs) - 1))) if classes else None,
    )
