"""The labels of a collection as classes, and the errors of predictions of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._text import count
from mdidm._types import Floats, Ints

#: Whole numbers with more distinct values than this are amounts, not classes.
MOST_CLASSES = 50


@dataclass(frozen=True, eq=False)
class Classes:
    names: tuple[str, ...]
    of_graph: Ints  # an index into `names`


def name_of(value: Any) -> str:
    """A label as text, the same for 1 and 1.0. A missing one is empty."""
    if value is None or value != value:
        return ""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return str(int(value)) if is_number and float(value).is_integer() else str(value)


def are_amounts(values: NDArray[Any]) -> bool:
    if values.dtype.kind not in "iuf":
        return False
    distinct = np.unique(values[np.isfinite(values)])
    return len(distinct) > MOST_CLASSES or bool((distinct % 1).any())


def categories(values: NDArray[Any]) -> Classes:
    """Any column as categories: numbers in their order, and text alphabetically."""
    names = [name_of(value) for value in values.tolist()]
    order = np.argsort(values if values.dtype.kind in "iuf" else names, kind="stable")
    index = {name: k for k, name in enumerate(dict.fromkeys(names[i] for i in order))}
    return Classes(tuple(index), np.array([index[name] for name in names]))


def _require_labels(labels: NDArray[Any] | None) -> NDArray[Any]:
    if labels is None:
        raise InputError("These graphs have no labels.")
    if missing := sum(not name_of(label) for label in labels.tolist()):
        raise InputError(f"The label is missing for {count(missing, 'graph')}.")
    return labels


def classes_of(labels: NDArray[Any] | None) -> Classes:
    """Raises an InputError unless every graph is in one of a few classes."""
    labels = _require_labels(labels)
    if are_amounts(labels):
        raise InputError("The labels of these graphs are amounts, not classes.")
    classes = categories(labels)
    if len(classes.names) > MOST_CLASSES:
        raise InputError(f"There are {len(classes.names):,} classes; the limit is {MOST_CLASSES}.")
    return classes


def pooled_labels(*collections: Collection) -> NDArray[Any]:
    """The labels of those collections that have any, of which there must be one."""
    columns = [each.labels for each in collections if each.labels is not None]
    if all(column.dtype.kind in "iuf" for column in columns):
        return np.concatenate(columns)
    return np.array([name_of(label) for column in columns for label in column.tolist()])


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def read_predictions(data: bytes, expected: int) -> list[str]:
    """One prediction on each line, perhaps under a heading."""
    try:
        lines = [line.strip().strip('"') for line in data.decode("utf-8-sig").strip().splitlines()]
    except UnicodeDecodeError:
        raise InputError("The predictions must be UTF-8 text, one on each line.") from None
    # A first line that is a number, or that comes again, is one prediction too many.
    if len(lines) == expected + 1 and np.isnan(_number(lines[0])) and lines[0] not in lines[1:]:
        return lines[1:]
    if len(lines) != expected:
        raise InputError(
            f"There are {count(len(lines), 'prediction')} for {count(expected, 'graph')}. Give "
            "one on each line, in the order of the graphs."
        )
    return lines


def prediction_errors(truth: NDArray[Any], guesses: Sequence[str], known: NDArray[Any]) -> Floats:
    """1 for a wrong class and 0 for the right one; for amounts, the absolute error.

    `known` holds all the labels in the data, which say what kind of prediction to expect.
    """
    _require_labels(truth)
    values = np.array([_number(guess) for guess in guesses])
    if are_amounts(known):
        if not np.isfinite(values).all():
            wrong = guesses[int(np.isfinite(values).argmin())]
            raise InputError(f"The prediction {wrong[:60]!r} is not a finite number.")
        return np.asarray(np.abs(values - truth))
    names = categories(known).names
    said = [g if g in names else name_of(v) or g for g, v in zip(guesses, values, strict=True)]
    for name in said:
        if name not in names:  # classes numbered differently would all count as errors
            raise InputError(
                f"The prediction {name[:60]!r} is none of the labels: {', '.join(names)[:200]}."
            )
    return np.array([a != name_of(b) for a, b in zip(said, truth.tolist(), strict=True)], float)
