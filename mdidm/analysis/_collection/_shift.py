"""Whether test graphs resemble training graphs."""

import os
from dataclasses import asdict, dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._charts import as_json
from mdidm._distances import Metric, resolve
from mdidm._limits import require_memory
from mdidm._models import are_amounts
from mdidm._params import SEED, Param
from mdidm._text import NOISE, count, number, shown
from mdidm._transport import split_distances
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._lookup import (
    DistanceLookup,
    MatrixLookup,
    Result,
    distance_lookup,
    names_of,
    sample_indices,
    table,
)
from mdidm.analysis._collection._matrix import SAMPLE
from mdidm.analysis._collection._prediction_errors import ErrorTrend, GroundTruth, error_trend
from mdidm.analysis._collection._relatives import (
    COPY,
    LOOKALIKE,
    SALT,
    STEREOISOMER,
    UNDECIDED,
    Relatives,
    relatives,
)
from mdidm.analysis._collection._split import TrainTestSets, two_sets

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
    to each other.

    `leaks`, `undecided`, `stereoisomers`, `salts` and `lookalikes` share no graph, and are the
    kinds of `duplicates`, held against the training graphs. `train_rows` and `test_rows` give each
    graph's row in its table, which differs after a skipped row, so drop `leak_rows` from a
    DataFrame. `train_set`, `test_set` and `predictor` say in words what was tested.
    """

    metric: Metric
    train: Ints
    test: Ints
    train_names: NDArray[Any]  # by graph of the collection that the training graphs are in
    test_names: NDArray[Any]  # likewise
    train_rows: Ints  # likewise
    test_rows: Ints  # likewise
    train_set: str
    test_set: str
    split: str | None
    seed: int
    sampled: tuple[int, int]
    distance: float
    random: Floats
    nearest: Ints
    gaps: Floats
    usual_gaps: Floats
    relatives: Relatives  # by test graph
    notes: tuple[str, ...]
    _truth: GroundTruth
    error: ErrorTrend | None = None
    predictor: str | None = None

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
        """The test graphs that are copies of a training graph, as `duplicates` defines those."""
        return self.of_kind(COPY)

    copies = leaks

    @property
    def leak_rows(self) -> Ints:
        """The rows of `leaks` in the table that the test graphs were read from."""
        return self.test_rows[self.leaks]

    @property
    def copy_of(self) -> Ints:
        """For each test graph, the training graph of which it is a copy, or −1."""
        return np.where(self.relatives.kind == COPY, self.relatives.partner, -1)

    @property
    def undecided(self) -> Ints:
        """The test graphs that were neither shown to be leaks nor shown not to be."""
        return self.of_kind(UNDECIDED)

    @property
    def stereoisomers(self) -> Ints:
        """The test molecules that differ from a training molecule only in stereochemistry."""
        return self.of_kind(STEREOISOMER)

    @property
    def salts(self) -> Ints:
        """The test molecules that are another salt or charged form of a training one's parent."""
        return self.of_kind(SALT)

    @property
    def lookalikes(self) -> Ints:
        """The test graphs at distance 0 from a training graph that are of no other kind."""
        return self.of_kind(LOOKALIKE)

    def of_kind(self, kind: str) -> Ints:
        """Return the test graphs that `to_frame` marks with this kind of relation."""
        return self.test[self.relatives.of_kind(kind)]

    @property
    def outlier_gap(self) -> float:
        """The distance within which 95% of the training graphs have another."""
        return float(np.quantile(self.usual_gaps, _USUAL)) if len(self.usual_gaps) else np.inf

    @property
    def outliers(self) -> Ints:
        """The test graphs further than `outlier_gap` from every training graph."""
        return self.test[self.gaps > self.outlier_gap * (1 + NOISE)]

    def with_predictions(self, predictions: Any, predictor: str | None = None) -> "Shift":
        """Add the `error` of these predictions, which are as for `shift`.

        `predictor` says whose they are, as in "my GIN". By default it is the name of their file.
        """
        errors = self._truth.errors(predictions)
        if predictor is None and isinstance(predictions, str | os.PathLike):
            predictor = f"the file {shown(Path(predictions).name)}"
        error = error_trend(self.gaps, errors, are_amounts(self._truth.known))
        return replace(self, error=error, predictor=predictor or "the caller's own model")

    def to_frame(self) -> Any:
        """Return one row for each test graph, beside its relative or else its nearest in training.

        The distance is always that to the nearest.
        """
        related = self.relatives.partner >= 0
        partner = np.where(related, self.relatives.partner, self.nearest)
        remarks = self.relatives.kind.copy()
        remarks[~related & np.isin(self.test, self.outliers)] = "outlier"
        remarks[remarks == COPY] = "leak"
        columns = {
            "remark": remarks,
            "distance": self.gaps,
            "test name": self.test_names[self.test],
            "train name": self.train_names[partner],
            "error": self.error and self.error.errors,
            "test row": self.test_rows[self.test],
            "train row": self.train_rows[partner],
            "test": self.test,
            "train": partner,
        }
        return table(columns)

    def _pair(self, test: int, train: int) -> dict[str, Any]:
        rows = {"test_row": self.test_rows[test], "train_row": self.train_rows[train]}
        return {"test": test, "train": train} | rows

    def _pairs(self, kind: str) -> list[dict[str, Any]]:
        chosen = self.relatives.of_kind(kind)
        return list(map(self._pair, self.test[chosen], self.relatives.partner[chosen]))

    def to_dict(self) -> dict[str, Any]:
        """What `mdidm shift --json` prints."""
        rows = zip(self.test, self.nearest, self.gaps, strict=True)
        error = self.error
        found = {
            "metric": self.metric.name,
            "settings": asdict(self.metric),
            "train": len(self.train),
            "test": len(self.test),
            "wasserstein": self.distance,
            "random_splits": self.random,
            "p_value": self.p_value,
            "nearest": [
                self._pair(i, j)
                | {
                    "distance": gap,
                    "test_name": self.test_names[i],
                    "train_name": self.train_names[j],
                }
                for i, j, gap in rows
            ],
            "leaks": self.leaks,
            "outliers": self.outliers,
            "error": error
            and {"mean": error.mean, "spearman": error.correlation, "bands": error.bands},
            "verdict": self.verdict,
            "copies": self._pairs(COPY),
            "undecided": self.undecided,
            "stereoisomers": self._pairs(STEREOISOMER),
            "salts": self._pairs(SALT),
            "lookalikes": self._pairs(LOOKALIKE),
            "train_set": self.train_set,
            "test_set": self.test_set,
            "predictor": self.predictor,
            "sampled": dict(zip(("train", "test"), self.sampled, strict=True)),
            "split": self.split,
            "seed": self.seed,
            "notes": self.notes,
        }
        return dict(as_json(found))

    @property
    def verdict_summary(self) -> str:
        """The verdict in a sentence."""
        meaning = {
            "Shifted": ": the test set differs from the training set more than chance explains",
            "No evidence of shift": ": the two sets differ no more than chance explains",
        }
        p_value = number(self.p_value, digits=3)
        return f"{self.verdict}{meaning.get(self.verdict, '')} (p = {p_value})."

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        noun = self.relatives.noun
        return (
            f"{self.verdict_summary} The test set is {self.test_set}. Under {self.title} the "
            f"Wasserstein distance between the two sets is {number(self.distance)}, and about "
            f"{number(float(np.median(self.random)))} for random splits. Leaks, which are copies "
            f"of a training {noun}: {len(self.leaks):,} of "
            f"{count(len(self.test), f'test {noun}')}. {self.relatives.about_others()} "
            f"Outliers: {len(self.outliers):,}."
        )


def _random_splits(
    matrix: Floats, train: Ints, test: Ints, permutations: int, seed: int, progress: Progress | None
) -> Floats:
    """Return the Wasserstein distance between the two sets, and then that of each random split."""
    pooled = np.concatenate([train, test])
    shuffled = map(np.random.RandomState(seed).permutation, repeat(pooled))
    orders = chain([pooled], shuffled)
    return split_distances(matrix, len(train), orders, permutations + 1, progress)


def _gaps(
    lookup: DistanceLookup, train: Ints, test: Ints, progress: Progress | None
) -> tuple[Floats, Ints, Floats]:
    """Return `Shift.gaps`, the nearest training graphs' positions in `train`, and `usual_gaps`."""
    gaps, nearest = lookup.nearest(test, train, 1, part_of(progress, 0, 0.3))
    if len(train) == 1:
        return gaps[:, 0], nearest[:, 0], np.zeros(0)
    usual, _ = lookup.nearest(train, None, 1, part_of(progress, 0.3, 1))
    return gaps[:, 0], nearest[:, 0], usual[:, 0]


def _relatives(
    sets: TrainTestSets, gaps: Floats, nearest: Ints, progress: Progress | None
) -> Relatives:
    """Relate each test graph to the training graphs. `nearest` holds positions in `sets.train`."""
    n = len(sets.train)
    graphs = [sets.pooled[k] for k in np.r_[sets.train, sets.test + sets.offset].tolist()]
    at_zero = np.arange(len(graphs))
    at_zero[n:][gaps == 0] = nearest[gaps == 0]
    found = relatives(graphs, at_zero, np.where(np.arange(len(graphs)) < n, 0, n), progress)
    partner = found.partner[n:]
    partner = np.where(partner < 0, -1, sets.train[partner])
    return replace(found, kind=found.kind[n:], partner=partner)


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
    >>> found.verdict, found.leaks, found.outliers
    ('Shifted', array([0]), array([1, 2, 3]))
    """
    chosen = resolve(metric, depth)
    seed = SEED.check(seed)
    permutations = _PERMUTATIONS.check(permutations)
    sets = two_sets(graphs, test, split, test_share, seed)
    train = sets.train
    tested = sets.test + sets.offset
    notes = list(sets.notes)
    truth = GroundTruth.of(sets.first, sets.tested, sets.test)
    if predictions is not None:
        truth.errors(predictions)  # a fault in them must show before the long work

    total = len(train) + len(tested)
    most = total if sample is None else min(total, SAMPLE.check(sample))
    require_memory(12.0 * most**2, f"The test on {most:,} graphs", "Take a smaller sample.")
    tests = min(len(tested), max(most // 2, most - len(train)))
    parts = (
        train[sample_indices(len(train), most - tests, seed)],
        tested[sample_indices(len(tested), tests, seed)],
    )
    members = np.sort(np.concatenate(parts))
    lookup, _ = distance_lookup(sets.pooled, chosen, None)
    in_matrix = [np.searchsorted(members, part) for part in parts]
    searched = 0.5
    matrix = lookup.between(members, None, part_of(progress, 0, searched))
    if most == total:  # then the matrix holds every neighbour
        gaps, nearest, usual = _gaps(MatrixLookup(matrix), in_matrix[0], in_matrix[1], None)
    else:
        searched = 0.8
        gaps, nearest, usual = _gaps(lookup, train, tested, part_of(progress, 0.5, searched))
        notes.append(
            "The Wasserstein distance and the p-value come from a random sample of "
            f"{most - tests:,} training and {tests:,} test graphs. Leaks and outliers come from "
            "all the graphs."
        )
    related = _relatives(sets, gaps, nearest, part_of(progress, searched, searched + 0.05))
    report = part_of(progress, searched + 0.05, 1)
    distances = _random_splits(matrix, in_matrix[0], in_matrix[1], permutations, seed, report)
    found = Shift(
        chosen,
        train,
        sets.test,
        train_names=names_of(sets.first),
        test_names=names_of(sets.tested),
        train_rows=sets.first.rows,
        test_rows=sets.tested.rows,
        train_set=sets.titles[0],
        test_set=sets.titles[1],
        split=sets.split,
        seed=seed,
        sampled=(most - tests, tests),
        distance=float(distances[0]),
        random=distances[1:],
        nearest=train[nearest],
        gaps=gaps,
        usual_gaps=usual,
        relatives=related,
        notes=(*notes, *related.notes, *chosen.caveats(sets.pooled)),
        _truth=truth,
    )
    return found if predictions is None else found.with_predictions(predictions)
