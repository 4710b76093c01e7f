"""Integer features, as for an embedding: categories to the distances, and integers to a model."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._types import Floats, Ints


def one_hot_codes(name: str, codes: NDArray[Any]) -> tuple[Floats, list[str]]:
    """Return a one-hot column for each value in each column of `codes`, and the columns' names.

    The names are like "x[0]=6" for a table, and like "x[:]=6" for a vector.
    """
    tables, names = [], []
    for index, column in enumerate(codes.reshape(len(codes), -1).T):
        values = np.unique(column)
        place = ":" if codes.ndim == 1 else index
        tables.append(column[:, None] == values)
        names += [f"{name}[{place}]={value}" for value in values.tolist()]
    return np.hstack(tables).astype(np.float64), names


@lru_cache(maxsize=4096)
def _parsed(name: str, names: tuple[str, ...]) -> tuple[Ints, Ints] | None:
    """Return the column of codes (-1 for a vector) and the value behind each name, if all fit."""
    matches = [re.fullmatch(rf"{name}\[(:|\d+)\]=(-?\d{{1,18}})", each) for each in names]
    pairs = [(-1 if m[1] == ":" else int(m[1]), int(m[2])) for m in matches if m]
    if not pairs or len(pairs) < len(names):
        return None
    columns, values = np.array(pairs).T
    return columns, values


def are_codes(name: str, names: tuple[str, ...] | None) -> bool:
    """Return whether `one_hot_codes` gave these names."""
    return names is not None and _parsed(name, names) is not None


def codes_of(name: str, table: Floats, names: tuple[str, ...] | None) -> Ints | None:
    """Invert `one_hot_codes`. Return None if the columns are not its own."""
    parsed = None if names is None else _parsed(name, names)
    if parsed is None:
        return None
    columns, values = parsed
    member = columns[:, None] == np.unique(columns)
    if ((table != 0) & (table != 1)).any() or (table @ member != 1).any():
        raise InputError(
            f"The model takes {name} as integer codes, and after this change some row is no code. "
            f"Change labels instead; or, if the integers are amounts, convert {name} to floats."
        )
    codes: Ints = (table != 0) @ (member * values[:, None])
    return codes[:, 0] if columns[0] < 0 else codes
