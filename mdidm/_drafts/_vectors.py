"""Vectors that are written into one cell, such as "0,1,1" or "[0.5, 0.25]"."""

import re
from collections import Counter
from typing import Any

import numpy as np

from mdidm._drafts._attributes import is_incidental, words
from mdidm._drafts._draft import Draft, Reading
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import shown
from mdidm._types import Floats

_WRAPPING = re.compile(r"^(?:array|tensor)\(|, *dtype=[\w.]+|np\.\w+\(|[\[\](){}]")
_NUMBERS = re.compile(r"(?:[\d\s.,;|eE+-]|nan|inf)*")


def names_features(name: str) -> bool:
    """Return whether a column or an array is called what the field calls a table of features."""
    pattern = r"(node )?(x|feat(ure)?s?|attr(ibute)?s?|embeddings?)( matrix| feature amount \d+)?"
    return bool(re.fullmatch(pattern, words(name)))


def _rows(values: Any) -> list[list[float]] | None:
    """Return the numbers in each cell, if all cells are lists of numbers."""
    rows = []
    for cell in values:
        text = _WRAPPING.sub("", cell or "") if isinstance(cell, str | None) else "?"
        if not _NUMBERS.fullmatch(text):
            return None
        try:
            rows.append(list(map(float, re.sub("[,;|]", " ", text).split())))
        except ValueError:
            return None
    is_list = any(len(row) > 1 for row in rows) or all(str(v)[:1] == "[" for v in values)
    return rows if is_list and any(rows) else None


def _multi_hot(rows: list[list[float]]) -> Floats | None:
    """Return the table whose ones are at the positions in each row, as in a bag of words."""
    ones = np.concatenate(rows)
    usual = Counter(map(len, rows)).most_common(1)[0][1]
    if usual >= 0.9 * len(rows) or not 1 < ones.max() < 1e9 or (ones % 1).any() or ones.min() < 0:
        return None
    require_memory(24 * len(rows) * ones.max(), "The table of features", "Use fewer columns.")
    table = np.zeros((len(rows), int(ones.max()) + 1))
    table[np.repeat(np.arange(len(rows)), list(map(len, rows))), ones.astype(np.int64)] = 1
    return table


def _table(name: str, values: Any, place: Any, reading: Reading) -> Floats | None:
    if is_incidental(name, ()) or (rows := _rows(values)) is None:
        return None
    width = Counter(map(len, rows)).most_common(1)[0][0]
    odd = next((index for index, row in enumerate(rows) if len(row) != width), None)
    if odd is None:
        bare_pair = width == 2 and not any(re.search(r"[\[(.]", cell) for cell in values)
        return None if bare_pair and not names_features(name) else np.array(rows)
    if not names_features(name):
        return None
    if (table := _multi_hot(rows)) is None:
        raise InputError(
            f"The vector {shown(name)} of {place(odd)} has {len(rows[odd])} numbers, not {width}."
        )
    reading.warn(f"The lists in {shown(name)} differ in length, so they were read as indices.")
    return table


def unfold_vectors(draft: Draft, reading: Reading) -> None:
    """Give each entry of a vector its column. One that is called `feat` is the features."""
    for owner, place in ((draft.nodes, draft.node), (draft.edges, draft.edge)):
        for name, values in list(owner.items()):
            if (table := _table(name, values, place, reading)) is None:
                continue
            del owner[name]
            if owner is draft.nodes and names_features(name) and draft.array is None:
                draft.array = table
            else:
                owner |= {f"{name}[{index}]": column for index, column in enumerate(table.T)}
