"""How well a distance predicts the labels, by nearest neighbours or by a support vector machine.

All tuning happens inside the training part of a fold, so it cannot see a held-out label.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm import _charts as charts
from mdidm._charts import GREY, Figure
from mdidm._errors import InputError
from mdidm._labels import MOST_CLASSES
from mdidm._params import Param
from mdidm._text import NOISE, count, number
from mdidm._types import Floats, Ints, Progress, part_of, split_progress
from mdidm.analysis._collection._base import Sampled, as_list, require_targets
from mdidm.analysis._collection._lookup import NeighbourLists
from mdidm.analysis._collection._matrix import DistanceMatrix, as_matrix, is_matrix, with_labels
from mdidm.analysis._collection._neighbours import Neighbours, as_neighbours

_TITLES = {"k-NN": "A vote of the nearest graphs (k-NN)", "SVM": "A support vector machine (SVM)"}
_METHOD = Param("method", "Predictor", "k-NN", choices=tuple(_TITLES))
NEIGHBOURS = (1, 3, 5, 9, 15)
#: k-NN draws on the training graphs among this many nearest groups.
_GROUPS = 30
#: λ in exp(−λ·distance), in units of one over the median training distance.
SHARPNESS = (0.25, 1.0, 4.0)
PENALTIES = (1.0, 10.0, 100.0)


@dataclass(frozen=True, eq=False)
class Scores(Sampled):
    """The result of a cross-validation.

    Attributes
    ----------
    score, spread : the `measure`, which is "accuracy" for classes and "RMSE" for amounts, and its
        standard deviation over the folds.
    baseline : the score of always answering the commonest class, or the mean.
    balanced : the mean of the accuracies within each class; None for amounts.
    predictions : by graph of the sample, from the fold that held it out; None or NaN if unlabelled.
    retrieval, chance : for k-NN on classes, the fraction of a graph's 1, 2, … 10 nearest that are
        in its class, and that fraction for a random graph.
    """

    method: str
    measure: str
    score: float
    spread: float
    baseline: float
    balanced: float | None
    predictions: NDArray[Any]
    n_labelled: int
    retrieval: Floats
    chance: float | None

    def to_frame(self) -> Any:
        """Return each graph's prediction."""
        return self._frame({"prediction": self.predictions})

    @property
    def summary(self) -> str:
        text = f"{_TITLES[self.method]} under {self.title}"
        if self.balanced is None:
            text += (
                f" has a root mean square error (RMSE) of {number(self.score, digits=3)} on held-"
                f"out graphs. Always answering the mean gives {number(self.baseline, digits=3)}."
            )
        else:
            text += (
                f" is right on {self.score:.1%} of held-out graphs, or {self.balanced:.1%} with "
                "each class counting the same. Always answering the commonest class gives "
                f"{self.baseline:.1%}."
            )
        if missing := len(self.sample) - self.n_labelled:
            text += f" That leaves out {count(missing, 'graph')} without a label."
        return self._with_sample_note(text)


def folds(classes: Ints, most: int) -> list[tuple[Ints, Ints]]:
    """Return each fold's training and held-out graphs. Even a small class is dealt out evenly."""
    order = np.random.RandomState(0).permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    fold = np.argsort(order) % most
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


class NeighbourVote:
    """k-NN in which the graphs that tie for the last place share it.

    Data sets are often sorted by label, so breaking ties by position would favour one class.
    """

    def __init__(self, lists: NeighbourLists) -> None:
        self._group = lists.group
        self._near = np.c_[lists.group, lists.indices[lists.group]]  # its own group comes first
        n, width = self._near.shape
        distances = np.c_[np.zeros(n), lists.distances[lists.group]]
        steps = distances[:, 1:] > distances[:, :-1] * (1 + NOISE)
        places = np.arange(1, width)
        self._tie_start = np.maximum.accumulate(np.c_[np.zeros(n, int), steps * places], axis=1)
        ends = np.c_[np.where(steps, places, width), np.full(n, width)]
        self._tie_end = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]

    def means(self, targets: Floats, train: Ints, ks: Sequence[int]) -> Iterator[Floats]:
        """Yield for each k the mean row of `targets` over each graph's k nearest training graphs.

        A training graph is not its own neighbour.
        """
        n, width = self._near.shape
        known = np.zeros((n, targets.shape[1] + 1))  # the last column counts the graphs
        known[train] = np.c_[targets[train], np.ones(len(train))]
        totals = np.zeros((self._group.max() + 1, known.shape[1]))
        np.add.at(totals, self._group, known)
        sizes = totals[self._near, -1]
        sizes[:, 0] -= known[:, -1]
        so_far = np.c_[np.zeros(n), sizes.cumsum(axis=1)]
        closer = np.take_along_axis(so_far, self._tie_start, 1)
        tied = np.maximum(np.take_along_axis(so_far, self._tie_end, 1) - closer, 1)
        layout = self._near.ravel(), np.arange(n + 1) * width
        for k in ks:
            weights = np.clip((k - closer) / tied, 0, 1)
            sums = sparse.csr_array((weights.ravel(), *layout), (n, len(totals))) @ totals
            # The faint vote of all the training graphs gives a draw to the larger class.
            sums += 1e-9 * known[train].mean(axis=0) - weights[:, :1] * known
            yield sums[:, :-1] / sums[:, -1:]

    def predict(self, values: Floats, classes: int, train: Ints) -> Floats:
        """Predict every graph's class, or its amount if `classes` is 0.

        k is the one that does best when each training graph is left out in turn.
        """
        targets = np.eye(classes)[values.astype(int)] if classes else values[:, None]
        means = self.means(targets, train, [k for k in NEIGHBOURS if k < max(len(train), 2)])
        guesses = np.array([m.argmax(axis=1) if classes else m[:, 0] for m in means], float)
        errors = (guesses - values)[:, train]
        return np.asarray(guesses[(errors != 0 if classes else errors**2).sum(axis=1).argmin()])

    def retrieval(self, classes: Ints) -> Floats:
        """Return `Scores.retrieval`."""
        every = np.arange(len(classes))
        means = self.means(np.eye(classes.max() + 1)[classes], every, range(len(every))[1:11])
        return np.array([mean[every, classes].mean() for mean in means])


def svm(among: Floats, classes: Ints, to: Floats, progress: Progress | None) -> Ints:
    """Predict classes from the distances `to` the training graphs, which have those `among` them.

    λ and the penalty C are those that do best over three folds of the training graphs.
    """
    from sklearn.svm import SVC

    def predict(kernel: Floats, known: Ints, test_kernel: Floats, penalty: float) -> Any:
        if not np.ptp(known):  # scikit-learn refuses a single class
            return np.full(len(test_kernel), known[0])
        return SVC(C=penalty, kernel="precomputed").fit(kernel, known).predict(test_kernel)

    unit = float(np.median(among[among > 0])) if among.any() else 1.0
    right = dict.fromkeys(product(SHARPNESS, PENALTIES), 0)
    trials = list(product(SHARPNESS, folds(classes, 3)))
    for done, (sharpness, (train, test)) in enumerate(trials, 1):
        kernel = np.exp(-sharpness / unit * among[:, train])
        for penalty in PENALTIES:
            guesses = predict(kernel[train], classes[train], kernel[test], penalty)
            right[sharpness, penalty] += (guesses == classes[test]).sum()
        if progress is not None:
            progress(done / len(trials))
    sharpness, penalty = max(right, key=right.__getitem__)
    rate = sharpness / unit
    return np.asarray(predict(np.exp(-rate * among), classes, np.exp(-rate * to), penalty))


def cross_validate(
    source: Any, method: str = "k-NN", labels: Any = None, *, progress: Progress | None = None
) -> Scores:
    """Score a predictor of the labels over ten folds, which are the same for every distance.

    Parameters
    ----------
    source : as for `embed`. From `Neighbours` or graphs, k-NN scores them all without a matrix,
        and the SVM takes a sample of 5,000.
    method : "k-NN", for classes or amounts; or "SVM", for classes, on the kernel exp(−λ·distance),
        which need not be positive definite. k, λ and C are tuned inside each fold's training part.
    labels : in place of the collection's own. Graphs without a label are left out.

    Returns
    -------
    `Scores`, with the `score`, its `baseline` and the `predictions`.

    Examples
    --------
    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 2, 3, 7, 8, 9)], list("aaabbb"))
    >>> scores = analysis.cross_validate(graphs)
    >>> scores.score, scores.baseline
    (1.0, 0.5)
    """
    method = _METHOD.check(method)
    search = part_of(progress, 0, 0.3)
    data: DistanceMatrix | Neighbours
    if method == "SVM" or is_matrix(source):
        data = with_labels(as_matrix(source, search), labels)
    else:
        data = with_labels(as_neighbours(source, search), labels)
    graphs, values, classes = require_targets(data.labels)
    if len(graphs) < 4 or not np.ptp(values):
        raise InputError("A score needs at least four graphs with labels, and two different ones.")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"There are {len(classes):,} classes; the limit is {MOST_CLASSES}.")
    if method == "SVM" and not classes:
        raise InputError("The SVM needs classes, and these labels are amounts. Use k-NN.")

    vote = None
    if method == "k-NN":
        vote = NeighbourVote(data._among(graphs, _GROUPS, search))
    strata = values.astype(np.int64) if classes else np.zeros(len(values), np.int64)
    splits = folds(strata, 10)
    guesses = np.zeros(len(values))
    parts = split_progress(part_of(progress, 0.3, 1), [1] * len(splits))
    for (train, test), part in zip(splits, parts, strict=True):
        if vote:
            guesses[test] = vote.predict(values, len(classes), train)[test]
        else:
            to_train = data._lookup.between(graphs, graphs[train], None)
            guesses[test] = svm(to_train[train], strata[train], to_train[test], part)
        if part is not None:
            part(1.0)

    def score(some: Any) -> float:
        errors = (guesses - values)[some]
        return float((errors == 0).mean() if classes else np.sqrt((errors**2).mean()))

    predictions = np.full(len(data.sample), None if classes else np.nan)
    predictions[graphs] = np.array(classes, object)[guesses.astype(int)] if classes else guesses
    sizes = np.bincount(strata)
    return Scores(
        *data._shared(),
        method=method,
        measure="accuracy" if classes else "RMSE",
        score=score(slice(None)),
        spread=float(np.std([score(test) for _, test in splits])),
        # Cross-validating the baseline would understate it where classes are of equal size.
        baseline=float(sizes.max() / len(graphs) if classes else values.std()),
        balanced=float(np.mean([score(strata == k) for k in set(strata)])) if classes else None,
        predictions=predictions,
        n_labelled=len(graphs),
        retrieval=vote.retrieval(strata) if classes and vote else np.zeros(0),
        chance=float(sizes @ (sizes - 1) / (len(graphs) * (len(graphs) - 1))) if classes else None,
    )


def plot_scores(found: Scores | Sequence[Scores]) -> Figure:
    """Draw cross-validated scores on the same labels: a row for each distance, and the baseline.

    >>> plots.scores(analysis.cross_validate(1 - np.eye(4), labels=list("aabb"))).data[-1].name
    'Commonest class'
    """
    results = as_list(found)
    titles = {each.metric: each.title for each in results}
    methods = list(dict.fromkeys(each.method for each in results))
    symbols = {"k-NN": "circle", "SVM": "diamond"}
    measure = results[0].measure
    form = ".3~g" if measure == "RMSE" else ".1~%"
    traces = [charts.dots([None], [None], GREY, 11, symbols[m], name=m) for m in methods]
    for each in results:
        offset = 0.34 * (methods.index(each.method) - (len(methods) - 1) / 2)
        row = list(titles).index(each.metric) + offset
        dot = charts.dots([each.score], [row], each._colour, 11, symbols[each.method])
        dot["error_x"] = {"array": [each.spread], "color": each._colour, "width": 0}
        dot["hovertemplate"] = f"{each.method}: %{{x:{form}}}<extra></extra>"
        traces.append(dot)
    ends = [len(titles) - 0.5, -0.5]
    name = "Mean" if measure == "RMSE" else "Commonest class"
    traces.append(charts.curve([results[0].baseline] * 2, ends, GREY, 1.5, "dash", name=name))
    about = f"{measure[0].upper()}{measure[1:]} on held-out graphs, ± one standard deviation"
    x = charts.axis(about, tickformat=form, showgrid=True)
    return charts.figure(traces, x, charts.named_axis("Distance", [*titles.values()], range=ends))


def plot_retrieval(found: Scores | Sequence[Scores]) -> Figure:
    """Draw the fraction of a graph's nearest that are in its class, from the scores of k-NN.

    >>> plots.retrieval(analysis.cross_validate(1 - np.eye(4), labels=list("aabb"))).data[0].x
    (1, 2, 3)
    """
    results = [each for each in as_list(found) if len(each.retrieval)]
    if not results:
        raise InputError("Retrieval needs the scores of k-NN on classes.")
    ks = np.arange(1, len(results[0].retrieval) + 1)
    traces = [
        charts.curve(ks, each.retrieval, each._colour, 2, mode="lines+markers", name=each.title)
        for each in results
    ]
    traces.append(charts.curve(ks, [results[0].chance] * len(ks), GREY, 1.5, "dash", name="Chance"))
    y = charts.axis("Fraction in the graph's own class", tickformat=".1~%")
    return charts.figure(traces, charts.axis("Number of nearest graphs", dtick=1), y)
