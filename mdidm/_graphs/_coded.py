"""A table as its distinct rows and a code for each row, which is how categories are kept."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray


class CodedTable:
    """The table `rows[codes]`. Many graphs share one `rows`."""

    __slots__ = ("codes", "rows")

    def __init__(self, rows: NDArray[Any], codes: NDArray[Any]) -> None:
        self.rows = rows
        self.codes = codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> CodedTable:
        return CodedTable(self.rows, self.codes[index])

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.codes), *self.rows.shape[1:]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.rows.dtype


StoredTable: TypeAlias = NDArray[Any] | CodedTable


def dense(table: StoredTable) -> NDArray[Any]:
    """Return the table written out, read-only."""
    array = table.rows.take(table.codes, axis=0) if isinstance(table, CodedTable) else table
    array.setflags(write=False)
    return array


def narrow(codes: NDArray[Any]) -> NDArray[Any]:
    """Return the codes in the smallest integer type that holds them."""
    return codes.astype(np.min_scalar_type(int(codes.max(initial=0))))


@cache
def _one_hot_rows(width: int) -> NDArray[Any]:
    return np.eye(width)


def compact(table: NDArray[Any]) -> StoredTable:
    """Return a one-hot table as codes, and any other as it is."""
    rows, width = table.shape
    if 4 <= width <= 256 and np.count_nonzero(table) == rows and (table.max(axis=1) == 1).all():
        return CodedTable(_one_hot_rows(width), table.argmax(axis=1).astype(np.uint8))
    return table


def joined(tables: Sequence[StoredTable]) -> CodedTable:
    """Stack tables of one width, keeping each distinct row once."""
    parts: list[NDArray[Any]] = []
    starts: dict[int, int] = {}
    codes = []
    shifts = []
    total = 0
    for table in tables:
        rows = table.rows if isinstance(table, CodedTable) else table
        if id(rows) not in starts:
            starts[id(rows)] = total
            parts.append(rows)
            total += len(rows)
        codes.append(table.codes if isinstance(table, CodedTable) else np.arange(len(rows)))
        shifts.append(starts[id(rows)])
    places = np.concatenate(codes, dtype=np.int64) + np.repeat(shifts, [len(c) for c in codes])
    used = np.flatnonzero(np.bincount(places, minlength=total))
    rows = np.concatenate(parts)[used]
    keys = rows.tolist() if rows.dtype == object else [row.tobytes() for row in rows]
    first: dict[Any, int] = {}
    twin = np.array([first.setdefault(key, i) for i, key in enumerate(keys)], dtype=np.int64)
    kept, renumbered = np.unique(twin, return_inverse=True)
    code_of = np.zeros(total, dtype=np.int64)
    code_of[used] = renumbered
    return CodedTable(rows[kept], narrow(code_of)[places])
