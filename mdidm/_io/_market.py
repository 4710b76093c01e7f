"""Matrix Market. SciPy's reader takes `0,5` for 0 and `3x` for 3, and drops a pattern's values."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import Format
from mdidm._io._layouts import from_matrix
from mdidm._io._numbers import number_table
from mdidm._types import Floats


def _entries(text: str, banner: list[str], reading: Reading) -> tuple[list[int], Floats]:
    """The matrix's size and its rows of entries. Network Repository leaves the size out."""
    first = re.search(r"(?m)^[ \t]*[^%\s].*", text)
    dense = "array" in banner
    size = first[0].split() if first else []
    body = re.sub(r"(?m)^[ \t]*%.*", "", text)
    if first and re.fullmatch(r"(\d{1,18} )" * (3 - dense), " ".join(size) + " "):
        table = number_table(body.replace(first[0], "", 1))
        height, width, *declared = map(int, size)
        if declared:
            expected = declared[0]
        else:
            expected = height * width if "general" in banner else height * (height + 1) // 2
        if len(table) == expected:
            return [height, width], table
        if dense or "pattern" in banner or (table[:, :2] <= [height, width]).all():
            raise InputError(
                f"The size line declares {expected:,} entries, but there are {len(table):,}. "
                "Is the file truncated?"
            )
    table = number_table(body)
    if dense or not table.size or not np.isfinite(table).all():
        raise InputError("The line with the matrix's size is missing or damaged.")
    reading.warn("The size line is missing, so the largest index gives the number of nodes.")
    return [int(table[:, :2].max())] * 2, table


def _read(file: File, reading: Reading) -> list[Draft]:
    banner = file.head.partition("\n")[0].lower().split()
    if {"complex", "skew-symmetric"} & set(banner):
        raise InputError("A complex or skew-symmetric matrix is not a graph's adjacency.")
    dense, symmetric = "array" in banner, bool({"symmetric", "hermitian"} & set(banner))
    (height, width), table = _entries(file.text, banner + ["general"] * (not symmetric), reading)
    if symmetric and height != width:
        raise InputError(f"A symmetric matrix cannot be {height:,} by {width:,}.")
    Reading(max_nodes=reading.max_nodes).admit(height if height == width else height + width)
    numbers = 1 if dense else 2 if "pattern" in banner else 3
    if table.size and (table.shape[1] != numbers or not np.isfinite(table).all()):
        raise InputError(f"Each entry of this matrix must be {numbers} finite number(s).")
    if dense:  # column by column
        cells = np.triu_indices(height)[::-1] if symmetric else np.indices((width, height))[::-1]
        ends: Any = np.reshape(cells, (2, -1))[:, table[:, 0] != 0]
        weights = table[table != 0]
    else:
        ends = table[:, :2].T - 1
        weights = table[:, 2] if table.shape[1] == 3 else np.ones(len(table))
        bad = ((ends < 0) | (ends >= [[height], [width]]) | (ends % 1 != 0)).any(axis=0)
        if bad.any():
            entry = int(np.argmax(bad)) + 1
            raise InputError(f"Entry {entry} names an unknown node; they are 1 to {height:,}.")
    sources, targets = ends.astype(np.int64)
    layout = reading.options.get("layout", "adjacency" if height == width else "incidence")
    if layout == "incidence" or height != width:
        reading.note("The matrix was read as bipartite: its rows and columns are different nodes.")
        matrix = sparse.coo_array((weights, (sources, targets)), shape=(height, width))
        return [from_matrix(matrix, layout, reading)]
    reading.admit(height)
    draft = Draft([height], sources, targets, not symmetric, edges={"weight": weights})
    draft.ids = [str(index + 1) for index in range(height)]
    return [draft]


MATRIX_MARKET = Format[File](
    "Matrix Market", lambda file: re.match(r"(?i)%+ ?matrixmarket", file.head), _read
)
