"""Tables of what a model answered: its outputs by the graphs' ids, or its predicted labels."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from mdidm._drafts import Reading, category_text, words
from mdidm._errors import InputError
from mdidm._io._cells import MISSING, is_number, values
from mdidm._io._formats import open_table
from mdidm._io._table import Table
from mdidm._text import count, listed, shown
from mdidm._types import Floats


def _counts_rows(cells: Sequence[str]) -> bool:
    """Return whether a column is 0, 1, 2 and so on, or 1, 2, 3."""
    return any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))


def _check_ids(ids: Sequence[str], known: Collection[str], needed: Sequence[str]) -> None:
    seen = Counter(ids)
    faults = {
        "Missing": [key for key in needed if key not in seen],
        "Repeated": [key for key, times in seen.items() if times > 1],
        "Unknown": [key for key in seen if key not in known],
    }
    if said := [f"{k} ids ({len(some):,}): {listed(some)}." for k, some in faults.items() if some]:
        if not any(key in known for key in seen):
            said.append("The table needs the graphs' ids, which change when their settings do.")
        raise InputError(" ".join(said))


def _by_heading(columns: list[int], header: Sequence[str]) -> list[int]:
    """Return the columns by their numbers, if they are headed such as `p1` and `p0`."""
    found = {k: re.fullmatch(r"(\D*)(\d{1,9})(\D*)", header[k]) for k in columns if k < len(header)}
    numbers = {k: int(match[2]) for k, match in found.items() if match}
    forms = {(match[1], match[3]) for match in found.values() if match}
    is_numbered = len(numbers) == len(columns) and len(forms) == 1
    return sorted(columns, key=numbers.__getitem__) if is_numbered else columns


def read_output_table(data: bytes, known: Collection[str], needed: Sequence[str]) -> Floats:
    """Return the outputs for the `needed` ids, shape (len(needed), outputs).

    The table has a column of `known` ids, and one of numbers for each output. Titles, a header,
    row numbers and columns of names are passed over.
    """
    table = open_table(data)
    known = set(known)
    width = int(table.widths.max())
    key = max(range(width), key=lambda column: len(known & table.distinct(column)))
    start = next((row for row, text in enumerate(table.column(key)) if text in known), 1)
    body = table[start:]
    ids = body.column(key)
    _check_ids(ids, known, needed)
    for row in np.flatnonzero(body.lengths != body.lengths[0]):
        if body.widths[row] != body.widths[0]:
            raise InputError(
                f"The id {ids[row]} has {count(body.widths[row] - 1, 'output')} and {ids[0]} has "
                f"{body.widths[0] - 1}."
            )
    has_index = key > 0 and (_counts_rows(body.column(0)) or table[start - 1 :].row(0)[0] == "")
    others = [k for k in range(int(has_index), max(int(body.widths.max()), 2)) if k != key]
    columns = [k for k in others if any(map(is_number, body.distinct(k)))] or others
    if start:
        columns = _by_heading(columns, table.row(start - 1))
    texts = body.column(*columns)
    numbers = values(
        [text if is_number(text) else "nan" for text in texts], body.delimiter, Reading()
    )
    for index, number in enumerate(numbers):
        if not isinstance(number, float) or not abs(number) < 1e150:
            raise InputError(
                f"The id {ids[index // len(columns)]} has {shown(texts[index])} where a finite "
                "number belongs."
            )
    outputs = np.array(numbers).reshape(len(ids), len(columns))
    row_of = {name: row for row, name in enumerate(ids)}
    return outputs[[row_of[name] for name in needed]]


def _with_whole_names(table: Table, classes: Collection[str]) -> Table:
    """Return a table between spaces as a prediction in each row, perhaps after a name."""
    lines = [" ".join(row) for row in table.rows]
    is_bare = lines[-1] in classes or table.widths[-1] == 1
    return table.with_rows([[line] if is_bare else line.rsplit(" ", 1) for line in lines])


def _prediction_column(header: list[str], body: Table, classes: Collection[str], skip: int) -> int:
    """Return the one column that can hold the predictions, or the one whose heading says so."""
    others = [column for column in range(int(body.widths.max())) if column != skip]
    fitting = [k for k in others if any(is_number(x) or x in classes for x in body.distinct(k))]
    if len(fitting) > 1:
        fitting = [k for k in fitting if k > 0 or not _counts_rows(body.column(k))]
    named = [k for k in others if k < len(header) and "pred" in words(header[k])]
    for columns in (fitting, [k for k in fitting if k in named], others):
        if len(columns) == 1:
            return columns[0]
    raise InputError(
        f"There are {count(len(others), 'column')} that may hold the predictions. Give one "
        "predicted label for each graph, or head its column 'prediction'."
    )


def read_predictions(
    data: bytes, names: Sequence[str], tested: Sequence[int], classes: Collection[str]
) -> list[str]:
    """Return the predicted labels in a table: for all the graphs, or for those that are `tested`.

    If a column holds the graphs' `names`, the rows may come in any order. `classes` are the labels
    that are no numbers. Titles, a header and row numbers are passed over.
    """
    table = open_table(data)
    if table.delimiter == " ":
        table = _with_whole_names(table, classes)
    known = {*classes, *names, "n/a", "N/A", "NA"} - {""}
    is_data = [any(is_number(cell) or cell in known for cell in row) for row in table[:30].rows]
    start = is_data.index(True) if any(is_data) else 0
    if table.row(start)[:2] == ["", "0"]:  # pandas' header above an unnamed column
        start += 1
    header = table.row(start - 1) if start else []
    body = table[start:]
    if not len(body):
        return []
    if header:
        body.check_width(max(len(header), 2 * (body.delimiter == " ")))
    wanted = [names[index] for index in tested]
    named = [k for k in range(int(body.widths.max())) if set(body.column(k)) & set(wanted)]
    key = named[0] if named and body.widths.max() > 1 else -1
    texts = body.column(_prediction_column(header, body, classes, key))
    numbers = values([text if is_number(text) else "" for text in texts], body.delimiter, Reading())
    found = [
        text
        if text in classes or text.lower() in MISSING or value is None
        else category_text(value)
        for text, value in zip(texts, numbers, strict=True)
    ]
    if key < 0 or body.column(key) in (list(names), wanted):
        return found
    _check_ids(body.column(key), set(names), wanted)
    if len(set(wanted)) < len(wanted):
        raise InputError("Some graphs share a name. Give the predictions in the graphs' order.")
    by_name = dict(zip(body.column(key), found, strict=True))
    return [by_name[name] for name in wanted]
