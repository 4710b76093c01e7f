"""Whether test graphs resemble training graphs."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm import _charts as charts
from mdidm._charts import GREY, Figure, Reportable, Section
from mdidm._distances import Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._limits import require_memory
from mdidm._params import SEED, Param
from mdidm._results import data_frame
from mdidm._text import NOISE, count, listed, number, shown
from mdidm._transport import split_distances
from mdidm._types import Floats, Ints, Progress, part_of, split_progress
from mdidm.analysis._collection._base import names_of, sample_indices
from mdidm.analysis._collection._lookup import MatrixLookup, distance_lookup
from mdidm.analysis._collection._matrix import SAMPLE
from mdidm.analysis._collection._relatives import RELATIONS, Relatives, relate
from mdidm.analysis._collection._split import (
    ErrorTrend,
    TrainTestSplit,
    prediction_errors,
    split_graphs,
)

_PERMUTATIONS = Param("permutations", "Random splits", 199, 1, 10**6)
_LEVEL = 0.05
#: The attributes that go into the JSON as they are.
_TESTED = "train_set", "test_set", "predictor", "split", "seed"
_FOUND = "p_value", "verdict", "leaks", "undecided", "outliers"


@dataclass(frozen=True, eq=False)
class Shift(Relatives, Reportable):
    """The graphs `train` and `test`, numbered within their own collections, and how they differ.

    Attributes
    ----------
    distance, random : the Wasserstein distance between the two sets, or between samples of the
        sizes `sampled`; and the same for each random split.
    nearest, gaps : for each test graph, its nearest training graph and the distance to it.
    usual_gaps : each training graph's distance to the nearest other.
    leaks, undecided, stereoisomers, salts, lookalikes : the test graphs of each kind of
        `Duplicates`, held against the training graphs. Drop `leak_rows` from a DataFrame.
    train_names, test_names : by graph of the collection that the set is in.
    train_set, test_set, predictor : what was tested, in words.
    error : the `errors` of any predictions, with their `mean`, `bands` and `correlation`.
    """

    metric: Metric
    train: Ints
    test: Ints
    train_names: NDArray[Any]
    test_names: NDArray[Any]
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
    _sets: TrainTestSplit
    error: ErrorTrend | None = None
    predictor: str | None = None

    @property
    def p_value(self) -> float:
        """The given split counts among the random ones, which makes the test's level exact."""
        as_far = int((self.random >= self.distance * (1 - NOISE)).sum())
        return (1 + as_far) / (1 + len(self.random))

    @property
    def verdict(self) -> str:
        """What the p-value means at the 5% level."""
        if 1 / (1 + len(self.random)) > _LEVEL:
            return "Too few random splits to tell"
        return "Shifted" if self.p_value <= _LEVEL else "No evidence of shift"

    def of_kind(self, kind: str) -> Ints:
        return self.test[super().of_kind(kind)]

    @property
    def leaks(self) -> Ints:
        """The test graphs that are copies of a training graph."""
        return self.copies

    @property
    def leak_rows(self) -> Ints:
        """The rows of `leaks` in the table that the test graphs were read from."""
        return self._sets.second.rows[self.leaks]

    @property
    def copy_of(self) -> Ints:
        """For each test graph, the training graph of which it is a copy, or −1."""
        return np.where(self.kinds == "copy", self.partners, -1)

    @property
    def outlier_gap(self) -> float:
        """The distance within which 95% of the training graphs have another."""
        return float(np.quantile(self.usual_gaps, 0.95)) if len(self.usual_gaps) else np.inf

    @property
    def outliers(self) -> Ints:
        """The test graphs further than `outlier_gap` from every training graph."""
        return self.test[self.gaps > self.outlier_gap * (1 + NOISE)]

    def with_predictions(self, predictions: Any, predictor: str | None = None) -> "Shift":
        """Add the `error` of these predictions, which are as for `shift`.

        `predictor` says whose they are, as in "my GIN". By default it is the name of their file.
        """
        error = ErrorTrend(*prediction_errors(self._sets, predictions), self.gaps)
        if predictor is None and isinstance(predictions, str | os.PathLike):
            predictor = f"the file {shown(Path(predictions).name)}"
        return replace(self, error=error, predictor=predictor or "the caller's own model")

    def to_frame(self) -> Any:
        """Return one row for each test graph, beside its relative or else its nearest in training.

        The distance is always that to the nearest.
        """
        partners = np.where(self.partners >= 0, self.partners, self.nearest)
        remarks = np.where(self.kinds == "copy", "leak", self.kinds)
        remarks[(self.partners < 0) & np.isin(self.test, self.outliers)] = "outlier"
        columns = {
            "remark": remarks,
            "distance": self.gaps,
            "test name": self.test_names[self.test],
            "train name": self.train_names[partners],
            "error": self.error and self.error.errors,
            "test row": self._sets.second.rows[self.test],
            "train row": self._sets.first.rows[partners],
            "test": self.test,
            "train": partners,
        }
        return data_frame(columns)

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
        tested = count(len(self.test), f"test {self.noun}")
        sentences = [
            f"{self.verdict_summary} The test set is {self.test_set}.",
            f"Leaks, which are copies of a training {self.noun}: {len(self.leaks):,} of {tested}.",
            *self.other_counts(),
            f"Outliers: {len(self.outliers):,}.",
        ]
        return " ".join(sentences)

    @cached_property
    def facts(self) -> Mapping[str, str]:  # type: ignore[override]
        return {"Distance": self.metric.describe()}

    def _title(self) -> str:
        return f"Shift of {self.test_set}"

    def _settings(self) -> Mapping[str, Any]:
        return asdict(self.metric)

    def _pair(self, test: int, train: int) -> dict[str, Any]:
        rows = {"test_row": self._sets.second.rows[test], "train_row": self._sets.first.rows[train]}
        return {"test": test, "train": train} | rows

    def _record(self) -> Mapping[str, Any]:
        record: dict[str, Any] = {
            "metric": self.metric.name,
            "train": len(self.train),
            "test": len(self.test),
            "sampled": {"train": self.sampled[0], "test": self.sampled[1]},
            "wasserstein": self.distance,
            "random_splits": self.random,
            "error": None,
        }
        if error := self.error:
            record["error"] = {
                "mean": error.mean,
                "spearman": error.correlation,
                "bands": error.bands,
            }
        for kind, relation in RELATIONS.items():
            partners = self.partners[self.kinds == kind]
            record[relation.key] = list(map(self._pair, self.of_kind(kind), partners))
        record |= {key: getattr(self, key) for key in _TESTED + _FOUND}
        record["nearest"] = [
            self._pair(i, j)
            | {"distance": gap, "test_name": self.test_names[i], "train_name": self.train_names[j]}
            for i, j, gap in zip(self.test, self.nearest, self.gaps, strict=True)
        ]
        return record

    def _rows_of(self, graphs: Ints) -> Any:
        frame = self.to_frame().drop(columns="remark")
        return frame[frame["test"].isin(graphs)].sort_values("distance", ascending=False)

    def sections(self) -> Iterator[Section]:
        facts = {
            "Verdict at the 5% level": self.verdict,
            "p-value": f"{number(self.p_value)}, from {count(len(self.random), 'random split')}",
            "Wasserstein distance": f"{number(self.distance)} under {self.title}",
            "Training set": f"{self.train_set} ({count(len(self.train), 'graph')})",
            "Test set": f"{self.test_set} ({count(len(self.test), 'graph')})",
        }
        splits = (
            f"The two sets are {number(self.distance)} apart, and those of a random split about "
            f"{number(float(np.median(self.random)))}. This is the Wasserstein distance: the mean "
            "distance between matched graphs, in the best matching of the two sets."
        )
        median = number(float(np.median(self.gaps)))
        gaps = f"Half of the test graphs have a training graph within distance {median}."
        if len(self.usual_gaps):
            gaps += (
                f" Of the training graphs, 95% are within {number(self.outlier_gap)} of another, "
                "so about one test graph in twenty is an outlier by chance."
            )
        drawn = [(partial(plot_shift, self), splits), (partial(plot_shift_gaps, self), gaps)]
        if self.error:
            errors = f"The predictions come from {self.predictor}. {self.error.summary}"
            drawn.append((partial(plot_shift_errors, self), errors))
        yield Section("Shift", facts=facts, charts=drawn)
        found = {
            "Leaks" if kind == "copy" else f"{relation.title} across the sets": self.of_kind(kind)
            for kind, relation in self.relations().items()
        }
        for title, graphs in (found | {"Outliers": self.outliers}).items():
            if len(graphs):
                text = f"{count(len(graphs), 'test graph')}: {listed(self.test_names[graphs])}."
                yield Section(title, text, table=partial(self._rows_of, graphs))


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

    Parameters
    ----------
    graphs, test : the training and the test graphs. Without `test`, `graphs` are split.
    split : by their attribute "split" ("column", the default), by "size", which tests the largest
        `test_share` of them, or at "random".
    permutations : the number of random splits that the given one is compared with.
    sample : the most graphs in that test, or None for all. Leaks and outliers come from all.
    predictions : a model's label for each test graph, or for every graph that was split: a
        sequence, or the path or bytes of a table.

    Returns
    -------
    `Shift`, with the `verdict`, `p_value`, `leaks` and `outliers`.

    Examples
    --------
    >>> train, test = ([Graph([[0]], [x]) for x in xs] for xs in (range(9), (8, 20, 21, 22)))
    >>> found = analysis.shift(train, test)
    >>> found.verdict, found.leaks, found.outliers
    ('Shifted', array([0]), array([1, 2, 3]))
    """
    chosen = resolve(metric, depth)
    seed = SEED.check(seed)
    permutations = _PERMUTATIONS.check(permutations)
    if test is None:
        split = split or "column"
    sets = split_graphs(graphs, test, split, test_share, seed)
    if predictions is not None:
        prediction_errors(sets, predictions)  # a fault in them must show before the long work

    # From here on the graphs are numbered in `pooled`, which has the n training graphs first.
    pooled = Collection([*sets.first[sets.train], *sets.second[sets.test]])
    n = len(sets.train)
    every = np.arange(len(pooled))
    size = len(pooled) if sample is None else min(len(pooled), SAMPLE.check(sample))
    require_memory(12.0 * size**2, f"The test on {size:,} graphs", "Take a smaller sample.")
    tests = min(len(sets.test), max(size // 2, size - n))
    members = np.r_[
        sample_indices(n, size - tests, seed), n + sample_indices(len(sets.test), tests, seed)
    ]
    is_sample = size < len(pooled)
    steps = split_progress(progress, [10, 6 if is_sample else 0, 1, 3 if is_sample else 9])
    lookup, _ = distance_lookup(pooled, chosen, None)
    matrix = lookup.between(members, None, steps[0])
    notes = list(sets.notes)
    if is_sample:
        notes.append(
            "The Wasserstein distance and the p-value come from a random sample of "
            f"{size - tests:,} training and {tests:,} test graphs. Leaks and outliers come from "
            "all the graphs."
        )
    else:
        lookup = MatrixLookup(matrix)

    gaps, nearest = lookup.nearest(every[n:], every[:n], 1, part_of(steps[1], 0, 0.3))
    usual_gaps = np.zeros(0)
    if n > 1:
        usual_gaps = lookup.nearest(every[:n], None, 1, part_of(steps[1], 0.3, 1))[0][:, 0]
    at_zero = np.r_[every[:n], np.where(gaps[:, 0] == 0, nearest[:, 0], every[n:])]
    kinds, partners, noun, unknown = relate(pooled, at_zero, np.where(every < n, 0, n), steps[2])

    shuffled = map(np.random.RandomState(seed).permutation, repeat(size))
    orders = chain([np.arange(size)], shuffled)
    distances = split_distances(matrix, size - tests, orders, permutations + 1, steps[3])
    found = Shift(
        chosen,
        kinds=kinds[n:],
        partners=np.where(partners[n:] < 0, -1, sets.train[partners[n:]]),
        noun=noun,
        notes=(*notes, *unknown, *chosen.caveats(pooled)),
        train=sets.train,
        test=sets.test,
        train_names=names_of(sets.first),
        test_names=names_of(sets.second),
        train_set=sets.titles[0],
        test_set=sets.titles[1],
        split=split,
        seed=seed,
        sampled=(size - tests, tests),
        distance=float(distances[0]),
        random=distances[1:],
        nearest=sets.train[nearest[:, 0]],
        gaps=gaps[:, 0],
        usual_gaps=usual_gaps,
        _sets=sets,
    )
    return found if predictions is None else found.with_predictions(predictions)


def plot_shift(found: Shift) -> Figure:
    """Draw the Wasserstein distance of the given split, among those of the random splits.

    >>> plots.shift(analysis.shift([Graph([[0]], [1])], [Graph([[0]], [3])], depth=0)).data[1].x
    (2.0, 2.0)
    """
    edges = np.linspace(0, max(found.random.max(), found.distance) or 1.0, 41)
    bars = charts.histogram(found.random, edges, GREY, name="Random splits")
    ends = [0, max(bars["y"])]
    given = charts.curve([found.distance] * 2, ends, found._colour, 4, name="This split")
    x = f"Wasserstein distance between the sets, in {found.title}"
    return charts.figure([bars, given], x, "Splits")


def plot_shift_gaps(found: Shift) -> Figure:
    """Draw how far the test graphs, and the training graphs, are from the nearest in training.

    >>> found = analysis.shift([Graph([[0]], [x]) for x in range(5)], split="random")
    >>> [trace.name for trace in plots.shift_gaps(found).data]
    ['Training graphs', 'Test graphs']
    """
    edges = np.linspace(0, max(found.gaps.max(), found.usual_gaps.max(initial=0)) or 1.0, 25)
    sets = (found.usual_gaps, GREY, "Training graphs"), (found.gaps, found._colour, "Test graphs")
    traces = [
        charts.histogram(gaps, edges, charts.translucent(colour, 0.65), len(gaps), name=name)
        for gaps, colour, name in sets
        if len(gaps)
    ]
    y = charts.axis("Fraction of graphs", tickformat=".0%")
    x = f"{found.title} to the nearest training graph"
    return charts.figure(traces, x, y, barmode="overlay")


def plot_shift_errors(found: Shift) -> Figure:
    """Draw the error of the predictions, in bands of distance to the nearest training graph.

    >>> train, test = (Collection([Graph([[0]], [x])] * 2, ["a", "b"]) for x in (1, 3))
    >>> plots.shift_errors(analysis.shift(train, test, predictions=["a", "a"])).data[0].y
    (0.5,)
    """
    if found.error is None:
        raise InputError("This shift test has no predictions.")
    ticks = []
    means = []
    for band in found.error.bands:
        ends = dict.fromkeys(number(band[end], digits=3) for end in ("from", "to"))
        ticks.append(f"{' to '.join(ends)}<br>{count(band['graphs'], 'graph')}")
        means.append(band["mean"])
    title = "Mean absolute error" if found.error.amounts else "Error rate"
    form = ".3g" if found.error.amounts else ".0%"
    texts = {"texttemplate": f"%{{y:{form}}}", "textposition": "outside", "hoverinfo": "skip"}
    bars = charts.bars(range(len(means)), means, found._colour, **texts)
    x = charts.named_axis(f"{found.title} to the nearest training graph", ticks, range=[-0.5, 3.5])
    y = charts.axis(title, tickformat=form, range=[0, 1.15 * max(means) or 1])
    return charts.figure([bars], x, y, bargap=0.4)
