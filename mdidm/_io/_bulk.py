"""The columns of a large, regular table, parsed by pandas."""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import Reading
from mdidm._graphs import Coded
from mdidm._io._cells import Cells, plain_numbers
from mdidm._io._names import are_whole
from mdidm._limits import require_memory
from mdidm._types import Progress

_CHUNK = 200_000


def _types(body: Cells, width: int, data: bytes) -> dict[int, Any]:
    """Numbers are parsed as such only where that loses nothing: 007 is not 7, nor 1.250 sure."""
    marks = {b"\n", b" ", b'"', body.delimiter.encode()}
    whole = [are_whole(body.column(index)) for index in range(width)]
    padded = any(whole) and any(
        mark in data and re.search(re.escape(mark) + rb"0\d", data) for mark in marks
    )
    types: dict[int, Any] = {}
    for index in range(width):
        types[index] = str
        if whole[index] and not padded:
            types[index] = np.int64
        elif index > 1 and body.delimiter != ";" and plain_numbers(body.column(index)) is not None:
            types[index] = np.float64
    return types


def _joined(chunks: list[Any], kind: Any) -> Any:
    import pandas as pd

    if kind is not str:
        return np.concatenate(chunks)
    codes, texts = pd.concat(chunks).factorize()
    return Coded(texts.str.strip().to_numpy(object), codes.astype(np.int32))


def _parse(body: Cells, types: dict[int, Any], progress: Progress) -> list[Any] | None:
    """In chunks, for the sake of `progress`. None if a row does not fit `types`."""
    import pandas as pd
    import pyarrow as pa

    text = pd.ArrowDtype(pa.string())  # `str` would make a Python object of every cell
    columns: list[list[Any]] = [[] for _ in types]
    stream = io.BytesIO(body.rest)
    try:
        for chunk in pd.read_csv(
            stream,
            sep=r"\s+" if body.delimiter == " " else body.delimiter,
            header=None,
            names=list(types),
            dtype={index: text if kind is str else kind for index, kind in types.items()},
            skiprows=body.lines[0] - 1,
            skipinitialspace=True,
            na_filter=False,
            chunksize=_CHUNK,
            low_memory=False,
        ):
            for index, column in enumerate(columns):
                column.append(chunk[index])
            progress(0.5 * stream.tell() / len(body.rest))
    except (OverflowError, pd.errors.ParserError, ValueError):
        return None
    return list(map(_joined, columns, types.values()))


def bulk_columns(
    body: Cells, header: Sequence[str], reading: Reading
) -> tuple[list[Any], range | None] | None:
    """Each column as an array of numbers or as coded texts, and the rows' lines if known.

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
    odd = [b"\n#", b"\n%", b"\n//", b"\n(", *[b"'", b'"', b" # ", b"("] * spaced]
    if any(data.find(mark, start) >= 0 for mark in odd if mark[-1:] in data):
        return None
    if any(len(row) != width for row in body.rows) or b'"' in data[: start * spaced]:
        return None
    types = _types(body, width, data)
    if reading.options.get("decimal") == ",":  # then 1.000 is a thousand
        types = dict.fromkeys(types, str)
    columns = _parse(body, types, reading.progress)
    if columns is None and np.int64 in types.values():  # such as a name or a fraction further down
        types = {k: str if v is np.int64 else v for k, v in types.items()}
        columns = _parse(body, types, reading.progress)
    if columns is None or (types[0] is str and {"", header[0]} & set(columns[0].rows)):
        return None  # it may have an empty row, or the header again
    unbroken = len(columns[0]) == n_lines - first + 1
    return columns, range(first, n_lines + 1) if unbroken else None
