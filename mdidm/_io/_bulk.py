"""The columns of a large, regular table, parsed by pandas."""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._io._cells import Cells, plain_numbers
from mdidm._io._names import are_whole
from mdidm._limits import require_memory


def _types(body: Cells, width: int, data: bytes) -> dict[int, Any]:
    """Numbers are parsed as such only where that loses nothing: 007 is not 7, nor 1.250 sure."""
    marks = {b"\n", b" ", b'"', body.delimiter.encode()}
    padded = any(mark in data and re.search(re.escape(mark) + rb"0\d", data) for mark in marks)
    types: dict[int, Any] = {}
    for index in range(width):
        texts = body.column(index)
        types[index] = "category"
        if are_whole(texts) and not padded:
            types[index] = np.int64
        elif index > 1 and body.delimiter != ";" and plain_numbers(texts) is not None:
            types[index] = np.float64
    return types


def _parse(data: bytes, delimiter: str, skip: int, types: dict[int, Any]) -> Any:
    import pandas as pd

    try:
        return pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if delimiter == " " else delimiter,
            header=None,
            names=list(types),
            dtype=types,
            skiprows=skip,
            skipinitialspace=True,
            na_filter=False,
            float_precision="round_trip",
        )
    except (OverflowError, ValueError):
        return None


def bulk_columns(body: Cells, header: Sequence[str]) -> tuple[list[Any], range | None] | None:
    """Each column as an array of numbers or a list of texts, and the rows' lines if known.

    `body` holds the first rows. None means that the rest is irregular, and needs `Cells.whole`.
    """
    data, first, width = body.rest, body.lines[0], len(header)
    n_lines = data.count(b"\n") + (not data.endswith(b"\n"))
    needed = n_lines * (70 + 30 * width) + len(data)
    require_memory(needed, f"Reading {n_lines:,} lines", "Use a part of them.")
    start = 0
    for _ in range(first - 1):
        start = data.index(b"\n", start) + 1
    spaced = body.delimiter == " "
    odd = [b"\n#", b"\n%", b"\n//", *[b"'", b'"', b" # ", b"("] * spaced]
    if any(data.find(mark, start) >= 0 for mark in odd if mark[-1:] in data):
        return None
    if any(len(row) != width for row in body.rows) or b'"' in data[: start * spaced]:
        return None
    types = _types(body, width, data)
    frame = _parse(data, body.delimiter, first - 1, types)
    if frame is None and np.int64 in types.values():  # such as a name or a fraction further down
        types = {k: "category" if v is np.int64 else v for k, v in types.items()}
        frame = _parse(data, body.delimiter, first - 1, types)
    if frame is None:
        return None
    columns: list[Any] = []
    for index in range(width):
        column = frame.pop(index)
        if types[index] != "category":
            columns.append(column.to_numpy())
            continue
        texts = np.array([text.strip() for text in column.cat.categories.tolist()], dtype=object)
        if index == 0 and ((texts == "") | (texts == header[0])).any():
            return None  # an empty row, or the header again
        columns.append(texts[column.cat.codes.to_numpy()].tolist())
    unbroken = len(columns[0]) == n_lines - first + 1
    return columns, range(first, n_lines + 1) if unbroken else None
