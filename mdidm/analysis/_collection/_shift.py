"""Whether test graphs resemble training graphs."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._charts import as_json
from mdidm._distances import Metric, resolve
from mdidm._graphs import Collection
from mdidm._limits import require_memory
from mdidm._models import are_amounts
from mdidm._params import SEED, Param
from mdidm._text import NOISE, count, number
from mdidm._transport import Dense, Meter, solve_plan, work_by_row
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._isomorphism import UNDECIDED, copy_caveats, first_copies, shape_of
from mdidm.analysis._collection._matrix import SAMPLE
from mdidm.analysis._collection._prediction_errors import ErrorTrend, Truth, error_trend
from mdidm.analysis._collection._space import (
    MatrixSpace,
    Result,
    Space,
    names_of,
    some_of,
    space_of,
    table,
)
from mdidm.analysis._collection._split import two_sets

_PERMUTATIONS = Param("permutations", "Random splits", 199, 1, 10**6)
#: A test graph is an outlier beyond this quantile of the training graphs' own nearest distances.
_USUAL = 0.95
_LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Shift(Result):
    """The graphs `train` and `test`, numbered within their own collections, and how they differ.

    `distance` is the Wasserstein distance between the two sets, or between samples of the sizes
    `sampled`, and `random` holds the same for random splits. For each test graph, `nearest` is its
    nearest training graph and `gaps` the distance to it; `usual_gaps` are the training graphs' own
    to each other. `copy_of` is the training graph of which a test graph is a true copy, or −1.
    """

    metric: Metric
    train: Ints
    test: Ints
    train_names: NDArray[Any]  # by graph of the collection that the training graphs are in
    test_names: NDArray[Any]  # likewise
    split: str | None
    seed: int
    sampled: tuple[int, int]
    distance: float
    random: Floats
    nearest: Ints
    gaps: Floats
    usual_gaps: Floats
    copy_of: Ints
    undecided: Ints  # the leaks that were neither shown to be copies nor shown not to be
    notes: tuple[str, ...]
    _truth: Truth
    error: ErrorTrend | None = None

    @property
    def p_value(self) -> float:
        """The given split counts among the random ones, which makes the test's level exact."""
        as_far = int((self.random >= self.distance * (1 - NOISE)).sum())
        return (1 + as_far) / (1 + len(self.random))

    @property
    def verdict(self) -> str:
        """At the 5% level."""
        if 1 / (1 + len(self.random)) > _LEVEL:
            return "Too few random splits to tell"
        return "Shifted" if self.p_value <= _LEVEL else "No evidence of shift"

    @property
    def leaks(self) -> Ints:
        """The test graphs at distance 0 from a training graph, whether copies or not."""
        return np.asarray(self.test[self.gaps == 0])

    @property
    def copies(self) -> Ints:
        """The leaks that are true copies of a training graph, as `duplicates` defines those."""
        return self.test[self.copy_of >= 0]

    @property
    def outlier_gap(self) -> float:
        """The distance within which 95% of the training graphs have another."""
        return float(np.quantile(self.usual_gaps, _USUAL)) if len(self.usual_gaps) else np.inf

    @property
    def outliers(self) -> Ints:
        """The test graphs further than `outlier_gap` from every training graph."""
        return self.test[self.gaps > self.outlier_gap * (1 + NOISE)]

    def with_predictions(self, predictions: Any) -> "Shift":
        """With the `error` of these predictions, which are as for `shift`."""
        errors = self._truth.errors(predictions)
        return replace(self, error=error_trend(self.gaps, errors, are_amounts(self._truth.known)))

    def _remarks(self) -> NDArray[Any]:
        remarks = np.full(len(self.test), "", object)
        kinds = "outlier", "indistinguishable", "at 0, undecided if a copy", "true copy"
        members = self.outliers, self.leaks, self.undecided, self.copies
        for kind, graphs in zip(kinds, members, strict=True):
            remarks[np.isin(self.test, graphs)] = kind
        return remarks

    def to_frame(self) -> Any:
        """One row for each test graph, with its original if it is a copy, or else its nearest."""
        partner = np.where(self.copy_of >= 0, self.copy_of, self.nearest)
        return table(
            {"remark": self._remarks(), "distance": self.gaps}
            | {"test name": self.test_names[self.test], "train name": self.train_names[partner]}
            | {"error": self.error and self.error.errors, "test": self.test, "train": partner}
        )

    def to_dict(self) -> dict[str, Any]:
        """What `mdidm shift --json` prints."""
        rows = zip(self.test, self.nearest, self.gaps, strict=True)
        error, copies = self.error, self.copy_of[self.copy_of >= 0]
        found = {
            "metric": self.metric.name,
            "settings": asdict(self.metric),
            "train": len(self.train),
            "test": len(self.test),
            "wasserstein": self.distance,
            "random_splits": self.random,
            "p_value": self.p_value,
            "nearest": [
                {"test": i, "train": j, "distance": gap}
                | {"test_name": self.test_names[i], "train_name": self.train_names[j]}
                for i, j, gap in rows
            ],
            "leaks": self.leaks,
            "outliers": self.outliers,
            "error": error
            and {"mean": error.mean, "spearman": error.correlation, "bands": error.bands},
            "verdict": self.verdict,
            "copies": [{"test": i, "train": j} for i, j in zip(self.copies, copies, strict=True)],
            "undecided": self.undecided,
            "sampled": dict(zip(("train", "test"), self.sampled, strict=True)),
            "split": self.split,
            "seed": self.seed,
            "notes": self.notes,
        }
        return dict(as_json(found))

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        copies, leaks, undecided = len(self.copies), len(self.leaks), len(self.undecided)
        return (
            f"{self.verdict} (p = {number(self.p_value, digits=3)}): under {self.title} the "
            f"Wasserstein distance is {number(self.distance)}, and about "
            f"{number(float(np.median(self.random)))} for random splits. Among "
            f"{count(len(self.test), 'test graph')}, true copies of a training graph: {copies:,}; "
            f"merely indistinguishable from one: {leaks - copies - undecided:,}; "
            + f"undecided between those two: {undecided:,}; " * bool(undecided)
            + f"outliers: {len(self.outliers):,}."
        )


def _random_splits(
    matrix: Floats, train: Ints, test: Ints, permutations: int, seed: int, progress: Progress | None
) -> Floats:
    """The Wasserstein distance between the two sets, and then that of each random split."""
    rng, distances = np.random.RandomState(seed), np.zeros(permutations + 1)
    n, m, pooled = len(train), len(test), np.concatenate([train, test])
    work = float(work_by_row(np.array([n]), np.array([m]), False)[0])
    for k in range(len(distances)):
        costs = matrix[np.ix_(*np.split(rng.permutation(pooled) if k else pooled, [n]))]
        problem = Dense(costs, np.full(n, 1 / n), np.full(m, 1 / m))
        part = part_of(progress, k / len(distances), (k + 1) / len(distances))
        distances[k] = solve_plan(problem, Meter(work, part)).value
    return distances


def _gaps(
    space: Space, train: Ints, test: Ints, progress: Progress | None
) -> tuple[Floats, Ints, Floats]:
    """Each test graph's distance to its nearest in `train`, that one, and the distances within."""
    gaps, nearest = space.nearest(test, train, 1, part_of(progress, 0, 0.3))
    if len(train) == 1:
        return gaps[:, 0], nearest[:, 0], np.zeros(0)
    usual, _ = space.nearest(train, None, 1, part_of(progress, 0.3, 1))
    return gaps[:, 0], nearest[:, 0], usual[:, 0]


def _originals(
    graphs: Collection, train: Ints, leaks: Ints, progress: Progress | None
) -> tuple[Ints, NDArray[np.bool_]]:
    """For each leak: the training graph that it is a copy of, or −1; and whether undecided."""
    shapes = {shape_of(graphs[k]) for k in leaks}
    alike = np.array([k for k in train if shape_of(graphs[k]) in shapes] if shapes else [], int)
    both = np.concatenate([alike, leaks])
    firsts = first_copies([graphs[k] for k in both], [0] * len(both), progress)
    found = firsts[len(alike) :]
    is_copy = (found >= 0) & (found < len(alike))
    unknown = (found == UNDECIDED) | (firsts[found] == UNDECIDED)  # or it repeats such a leak
    return np.where(is_copy, both[found], -1), unknown & ~is_copy


def shift(
    graphs: Any,
    test: Any = None,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    split: str | None = None,
    test_share: float = 0.2,
    permutations: int = 199,
    seed: int = 0,
    sample: int | None = 5000,
    predictions: Any = None,
    progress: Progress | None = None,
) -> Shift:
    """Test whether training and test graphs come from one distribution; find leaks and outliers.

    Without `test`, `graphs` are split: by their attribute "split" ("column", the default), by
    "size", which tests the largest `test_share` of them, or at "random". The permutation test
    takes at most `sample` graphs, or all for None. Leaks and outliers always come from all.
    `predictions` holds a model's label for each test graph, or for every graph that was split. It
    is a sequence, or the path or bytes of a file with one on each line.

    >>> train, test = ([Graph([[0]], [x]) for x in xs] for xs in (range(9), (8, 20, 21, 22)))
    >>> found = analysis.shift(train, test)
    >>> found.verdict, found.copies, found.outliers
    ('Shifted', array([0]), array([1, 2, 3]))
    """
    chosen, seed = resolve(metric, depth), SEED.check(seed)
    permutations = _PERMUTATIONS.check(permutations)
    sets = two_sets(graphs, test, split, test_share, seed)
    train, tested, notes = sets.train, sets.test + sets.offset, list(sets.notes)
    truth = Truth.of(sets.first, sets.tested, sets.test)
    if predictions is not None:
        truth.errors(predictions)  # a fault in them must show before the long work

    total = len(train) + len(tested)
    most = total if sample is None else min(total, SAMPLE.check(sample))
    require_memory(12.0 * most**2, f"The test on {most:,} graphs", "Take a smaller sample.")
    tests = min(len(tested), max(most // 2, most - len(train)))
    parts = (
        train[some_of(len(train), most - tests, seed)],
        tested[some_of(len(tested), tests, seed)],
    )
    members, (space, _) = np.sort(np.concatenate(parts)), space_of(sets.pooled, chosen, None)
    in_matrix = [np.searchsorted(members, part) for part in parts]
    matrix, searched = space.between(members, None, part_of(progress, 0, 0.2)), 0.2
    if most == total:  # then the matrix holds every neighbour
        gaps, nearest, usual = _gaps(MatrixSpace(matrix), in_matrix[0], in_matrix[1], None)
    else:
        searched = 0.6
        gaps, nearest, usual = _gaps(space, train, tested, part_of(progress, 0.2, searched))
        notes.append(
            "The Wasserstein distance and the p-value come from a random sample of "
            f"{most - tests:,} training and {tests:,} test graphs. Leaks and outliers come from "
            "all the graphs."
        )
    copy_of, leaks = np.full(len(tested), -1), np.flatnonzero(gaps == 0)
    report = part_of(progress, searched, searched + 0.05)
    copy_of[leaks], undecided = _originals(sets.pooled, train, tested[leaks], report)
    notes += copy_caveats(sets.pooled[k] for k in tested[copy_of >= 0].tolist())
    report = part_of(progress, searched + 0.05, 1)
    distances = _random_splits(matrix, in_matrix[0], in_matrix[1], permutations, seed, report)
    found = Shift(
        chosen,
        train,
        sets.test,
        train_names=names_of(sets.first),
        test_names=names_of(sets.tested),
        split=sets.split,
        seed=seed,
        sampled=(most - tests, tests),
        distance=float(distances[0]),
        random=distances[1:],
        nearest=train[nearest],
        gaps=gaps,
        usual_gaps=usual,
        copy_of=copy_of,
        undecided=sets.test[leaks[undecided]],
        notes=(*notes, *chosen.caveats(sets.pooled)),
        _truth=truth,
    )
    return found if predictions is None else found.with_predictions(predictions)
