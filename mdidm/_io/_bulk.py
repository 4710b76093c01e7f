"""The columns of a large, regular table, parsed by pandas."""

import io
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mdidm._drafts import Reading
from mdidm._graphs import Coded
from mdidm._io._cells import Cells, plain_numbers
from mdidm._io._names import are_whole
from mdidm._limits import require_memory
from mdidm._transport import Meter, by_rows
from mdidm._types import Progress

#: The bytes that one thread parses at a time.
_PIECE = 2_000_000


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


def _joined(pieces: list[Any], kind: Any) -> Any:
    import pandas as pd

    if kind is not str:
        return np.concatenate(pieces)
    codes, texts = pd.concat(pieces).factorize()
    return Coded(texts.str.strip().to_numpy(object), codes.astype(np.int32))


def _pieces(data: bytes, start: int) -> list[slice]:
    """Runs of whole rows. A line end between quotes does not end a row."""
    cuts, quotes, last = [start], 0, start
    quoted = b'"' in data  # looking is much faster than counting
    while end := data.find(b"\n", last + _PIECE, len(data) - _PIECE // 2) + 1:
        if quoted:
            quotes += data.count(b'"', last, end)
        if quotes % 2 == 0:
            cuts.append(end)
        last = end
    return [slice(first, stop) for first, stop in pairwise([*cuts, len(data)])]


def _parse(body: Cells, start: int, types: dict[int, Any], progress: Progress) -> list[Any] | None:
    """The rows from the byte `start` on, on all cores. None if a row does not fit `types`."""
    import pandas as pd
    import pyarrow as pa

    text = pd.ArrowDtype(pa.string())  # `str` would make a Python object of every cell
    pieces = _pieces(body.rest, start)
    columns: list[Any] = [[None] * len(pieces) for _ in types]

    def parse(first: int, stop: int) -> None:
        for place in range(first, stop):
            frame = pd.read_csv(
                io.BytesIO(body.rest[pieces[place]]),
                sep=r"\s+" if body.delimiter == " " else body.delimiter,
                header=None,
                dtype={index: text if kind is str else kind for index, kind in types.items()},
                skipinitialspace=True,
                na_filter=False,
                low_memory=False,
            )
            for column, (_, cells) in zip(columns, frame.items(), strict=True):
                column[place] = cells

    def join(first: int, stop: int) -> None:
        for index in range(first, stop):
            columns[index] = _joined(columns[index], types[index])

    work = len(body.rest) / 100  # a core parses about 100 bytes in a microsecond
    meter = Meter(4 * work, progress)  # the other half is for the graph
    try:
        by_rows(len(pieces), work, parse, meter)
        by_rows(len(types), work, join, meter)
    except (OverflowError, pd.errors.ParserError, ValueError):
        return None
    pa.default_memory_pool().release_unused()  # or it keeps the room of the texts
    return columns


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
    columns = _parse(body, start, types, reading.progress)
    if columns is None and np.int64 in types.values():  # such as a name or a fraction further down
        types = {k: str if v is np.int64 else v for k, v in types.items()}
        columns = _parse(body, start, types, reading.progress)
    if columns is None or (types[0] is str and {"", header[0]} & set(columns[0].rows)):
        return None  # it may have an empty row, or the header again
    unbroken = len(columns[0]) == n_lines - first + 1
    return columns, range(first, n_lines + 1) if unbroken else None
