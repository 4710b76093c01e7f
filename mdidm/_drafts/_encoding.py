"""From raw attributes to a table of features.

A number stays one column under its attribute's name. A category becomes one-hot columns named
"attribute=value", which is how they are matched across graphs.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints

#: Features that every graph offers, unless it has an attribute of the same name.
DERIVED = ("degree", "constant")

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


def category_text(value: Any) -> str:
    """Return the name of a category; 3 and 3.0 are the same one."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def are_numbers(categories: Iterable[str]) -> bool:
    """Return whether every one of these categories is written as a number."""
    return all(map(_NUMBER.fullmatch, categories))


def in_order(categories: Iterable[str]) -> list[str]:
    """Return categories in numeric order if all are numbers, and else alphabetically."""
    texts = sorted(categories)
    return sorted(texts, key=float) if are_numbers(texts) else texts


def one_hot(name: str, values: NDArray[Any]) -> tuple[Floats, list[str]]:
    """Return one column for each category, `in_order`. A gap is a row of zeros."""
    texts = [None if v is None or v != v else category_text(v) for v in values.tolist()]
    position = {text: i for i, text in enumerate(in_order({t for t in texts if t is not None}))}
    require_memory(
        24 * len(texts) * len(position),
        f"One-hot coding the {len(position):,} values of {name!r}",
        "Choose an attribute with fewer categories.",
    )
    table = np.zeros((len(texts), len(position)))
    rows = [row for row, text in enumerate(texts) if text is not None]
    table[rows, [position[text] for text in texts if text is not None]] = 1
    return table, [f"{name}={text}" for text in position]


def encode(
    attributes: Mapping[str, NDArray[Any]], chosen: Sequence[str], categorical: Sequence[str] = ()
) -> tuple[Floats, list[str]]:
    """Return the features `chosen`, and their names. Numbers in `categorical` are categories."""
    if not chosen:
        raise InputError("Choose at least one attribute as a feature.")
    tables = []
    names = []
    for name in chosen:
        if name not in attributes:
            known = ", ".join(map(repr, attributes))
            raise InputError(f"There is no attribute {name!r}. The graph has {known}.")
        values = attributes[name]
        if values.dtype == object or name in categorical:
            table, columns = one_hot(name, values)
        elif np.isfinite(values).all():
            table = values[:, None].astype(np.float64)
            columns = [name]
        else:
            row = int(np.argmin(np.isfinite(values)))
            raise InputError(f"Attribute {name!r} is missing or not finite in row {row}.")
        tables.append(table)
        names += columns
    return np.hstack(tables), names


def derived(degrees: Ints) -> dict[str, NDArray[Any]]:
    """Return the columns of `DERIVED`, for nodes of these degrees."""
    return {"degree": degrees.astype(np.float64), "constant": np.ones(len(degrees))}
