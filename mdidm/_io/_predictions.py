"""Tables of what a model answered: its outputs by the graphs' ids, or its predicted labels."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from mdidm._drafts import Reading, category_text, words
from mdidm._errors import InputError
from mdidm._io._cells import is_number, values
from mdidm._io._formats import open_table
from mdidm._io._table import Table
from mdidm._text import count, listed, shown
from mdidm._types import Floats


def _below_header(table: Table, is_data: Sequence[bool]) -> Table:
    """Return the rows from the first that is data. The one above it is the header."""
    start = is_data.index(True) if any(is_data) else 0
    start += table.row(start)[:2] == ["", "0"]  # pandas' header above an unnamed column
    return table.with_header(start - 1) if start else table


def _value_columns(table: Table, key: int, classes: Collection[str] = ()) -> list[int]:
    """Return the columns that hold numbers or classes, but for `key` and the rows' numbers."""
    others = [column for column in range(max(table.widths.max(), 1 + (key == 0))) if column != key]
    fitting = [k for k in others if any(is_number(x) or x in classes for x in table.distinct(k))]
    counts = ([str(first + row) for row in range(len(table))] for first in (0, 1))
    if len(fitting) > 1 and (table.header[:1] == [""] or table.column(0) in counts):
        return [column for column in fitting if column]
    return fitting or others


def _numbers(texts: Sequence[str], table: Table) -> list[float | None]:
    return values([text if is_number(text) else "" for text in texts], table.delimiter, Reading())


def _rows_of(ids: Sequence[str], known: Collection[str], needed: Sequence[str]) -> list[int]:
    """Return the row of each `needed` id. Missing, repeated and unknown ids are refused."""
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
    row_of = {name: row for row, name in enumerate(ids)}
    return [row_of[name] for name in needed]


def _in_class_order(table: Table, columns: list[int], classes: Sequence[str]) -> list[int]:
    """Return the columns in the order of the classes or the numbers that their headings name."""
    headings = [words("".join(table.header[k : k + 1])) for k in columns]
    # What all headings share is no part of a class, as in `p_yes` and `p_no`.
    shared = set.intersection(*(set(heading.split()) for heading in headings))
    named = [set(heading.split()) - shared for heading in headings]
    wanted = [set(words(name).split()) - shared for name in classes]
    if len(named) == len(wanted) and all(named.count(x) == wanted.count(x) == 1 for x in wanted):
        return [columns[named.index(name)] for name in wanted]
    parts = [re.split(r"(\d{1,9})", heading) for heading in headings]
    if len({(*each[::2],) for each in parts}) == 1 and len(parts[0]) == 3:
        return [k for _, k in sorted(zip((int(each[1]) for each in parts), columns, strict=True))]
    return columns


def read_output_table(
    data: bytes, known: Collection[str], needed: Sequence[str], classes: Sequence[str] = ()
) -> Floats:
    """Return the outputs for the `needed` ids, shape (len(needed), outputs).

    The table has a column of `known` ids, and one of numbers for each output. Headings that name
    the `classes`, or such as `p1` and `p0`, give their order. Titles, row numbers and columns of
    names are passed over.
    """
    table = open_table(data)
    known = set(known)
    key = max(range(table.widths.max()), key=lambda column: len(known & table.distinct(column)))
    is_data = [text in known for text in table.column(key)]
    table = _below_header(table, is_data) if any(is_data) else table[1:]
    ids = table.column(key)
    rows = _rows_of(ids, known, needed)
    is_odd = (table.lengths != table.lengths[0]) & (table.widths != table.widths[0])
    for row in np.flatnonzero(is_odd):
        outputs = count(table.widths[row] - 1, "output")
        raise InputError(f"The id {ids[row]} has {outputs} and {ids[0]} has {table.widths[0] - 1}.")
    columns = _in_class_order(table, _value_columns(table, key), classes)
    texts = table.column(*columns)
    numbers = _numbers(texts, table)
    for index, number in enumerate(numbers):
        if not isinstance(number, float) or not abs(number) < 1e150:
            fault = f"{shown(texts[index])} where a finite number belongs"
            raise InputError(f"The id {ids[index // len(columns)]} has {fault}.")
    return np.array(numbers).reshape(len(ids), len(columns))[rows]


def read_predictions(
    data: bytes, names: Sequence[str], tested: Sequence[int], classes: Collection[str]
) -> list[str]:
    """Return the predicted labels in a table: for all the graphs, or for those that are `tested`.

    If a column holds the graphs' `names`, the rows may come in any order. `classes` are the labels
    that are no numbers. Titles, a header and row numbers are passed over.
    """
    table = open_table(data)
    if table.delimiter == " ":  # a prediction in each row, perhaps after a name
        lines = [" ".join(row) for row in table.rows]
        is_bare = lines[-1] in classes or table.widths[-1] == 1
        table = table.with_rows([[line] if is_bare else line.rsplit(" ", 1) for line in lines])
    known = {*classes, *names, "n/a", "N/A", "NA"} - {""}
    is_data = [any(is_number(cell) or cell in known for cell in row) for row in table[:30].rows]
    table = _below_header(table, is_data)
    if not len(table):
        return []
    if table.header and table.delimiter != " ":
        table.check_width(len(table.header))
    wanted = [names[index] for index in tested]
    width = table.widths.max()
    key = next((k for k in range(width) if width > 1 and set(table.column(k)) & set(wanted)), -1)
    columns = _value_columns(table, key, classes)
    named = [k for k in columns if "pred" in words("".join(table.header[k : k + 1]))]
    if len(columns) > 1 and len(named) != 1:
        raise InputError(
            f"There are {count(len(columns), 'column')} that may hold the predictions. Give one "
            "predicted label for each graph, or head its column 'prediction'."
        )
    texts = table.column((named or columns)[0])
    if set(texts) <= set(names) - set(classes) and not any(map(is_number, texts)):
        raise InputError("The table has the graphs' names, and no prediction beside them.")
    pairs = zip(texts, _numbers(texts, table), strict=True)
    found = [text if text in classes or v is None else category_text(v) for text, v in pairs]
    if key < 0 or table.column(key) in (list(names), wanted):
        return found
    rows = _rows_of(table.column(key), set(names), wanted)
    if len(set(wanted)) < len(wanted):
        raise InputError("Some graphs share a name. Give the predictions in the graphs' order.")
    return [found[row] for row in rows]
