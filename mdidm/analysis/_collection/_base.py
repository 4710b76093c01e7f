"""What the results about a collection share: its distance, sample, names and labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mdidm._charts import PALETTE, distance_colour
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._labels import categories
from mdidm._models import Model, are_amounts
from mdidm._results import Result, data_frame
from mdidm._types import Floats, Ints

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class CollectionResult(Result):
    """A result under one `metric`: a distance, a model, or None for the caller's own matrix."""

    metric: Metric | Model | None

    @property
    def title(self) -> str:
        """The name of the distance."""
        if isinstance(self.metric, Metric):
            return self.metric.title
        return "Distance" if self.metric is None else "the model"

    @property
    def _colour(self) -> str:
        if isinstance(self.metric, Metric):
            return distance_colour(self.metric.name)
        return PALETTE[0] if self.metric is None else PALETTE[6]


@dataclass(frozen=True, eq=False)
class Sampled(CollectionResult):
    """A result about the graphs `sample`, which are all or some of a collection's `total`.

    `names`, `rows` and `labels` have an entry for each graph of the sample. `rows` are those in
    the user's table; see `Collection.rows`.
    """

    sample: Ints
    total: int
    names: NDArray[Any]
    rows: Ints
    labels: NDArray[Any] | None

    def _shared(self) -> tuple[Any, Ints, int, NDArray[Any], Ints, Any]:
        """Return the fields of this class, with which a derived result starts."""
        return self.metric, self.sample, self.total, self.names, self.rows, self.labels

    def _with_sample_note(self, text: str) -> str:
        if len(self.sample) == self.total:
            return text
        sizes = f"{len(self.sample):,} of the {self.total:,}"
        return f"{text} This is a random sample of {sizes} graphs."

    def _frame(self, columns: dict[str, Any]) -> Any:
        """Return a DataFrame with a row for each graph of the sample, and these further columns."""
        about = {"graph": self.sample, "name": self.names, "label": self.labels}
        return data_frame(about | columns | {"row": self.rows})


class Targets(NamedTuple):
    """The labels of those graphs that have one."""

    graphs: Ints
    values: Floats  # amounts, or indices into `classes`
    classes: tuple[str, ...]  # empty for amounts


def targets_of(labels: NDArray[Any] | None) -> Targets | None:
    """Read labels as classes or as amounts. Return None if no graph has a label."""
    if labels is None:
        return None
    amounts = are_amounts(labels)
    classes, values = ((), labels) if amounts else categories(labels)
    known = np.flatnonzero(np.isfinite(values) if amounts else values >= 0)
    return Targets(known, values[known].astype(float), classes) if len(known) else None


def require_targets(labels: NDArray[Any] | None) -> Targets:
    """Return `targets_of` the labels, or raise an InputError if there are none."""
    if (targets := targets_of(labels)) is None:
        raise InputError("These graphs have no labels.")
    return targets


def names_of(graphs: Collection) -> NDArray[Any]:
    """Return the graphs' own names. One that is empty or comes twice gets the graph's row."""
    uses = Counter(graph.name for graph in graphs)
    rows = graphs.rows.tolist()
    numbers = rows if len(set(rows)) == len(rows) else range(len(rows))
    names = (
        graph.name if graph.name and uses[graph.name] == 1 else f"{graph.name} #{k}".lstrip()
        for k, graph in zip(numbers, graphs, strict=True)
    )
    return np.array(list(names), object)


def sample_indices(n: int, most: int, seed: int = 0) -> Ints:
    """Return all of 0 … n − 1, or a seeded sample of `most` of them, in rising order."""
    return np.sort(np.random.RandomState(seed).permutation(n)[:most])


def as_list(results: _Result | Sequence[_Result]) -> list[_Result]:
    """Return the one result or the several that a figure was given, as a list."""
    found = list(results) if isinstance(results, Sequence) else [results]
    if not found:
        raise InputError("There is no result to draw.")
    return found
