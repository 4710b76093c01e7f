"""Adjacency and incidence matrices as text, with or without names."""

from collections.abc import Sequence

import numpy as np

from mdidm._drafts import WEIGHTS, Draft, Reading, words
from mdidm._errors import InputError
from mdidm._io._cells import MISSING, Cells, is_number, plain_numbers, values
from mdidm._io._format import Format
from mdidm._io._header import find_header, without_titles
from mdidm._io._layouts import LAYOUTS, Names, bare_layout, choose_layout, from_matrix
from mdidm._io._names import clean_ids
from mdidm._text import shown
from mdidm._types import Floats


def _numbers(cells: Cells, skip: int, width: int, reading: Reading) -> Floats:
    for row, line in zip(cells.rows, cells.lines, strict=True):
        if len(row) < skip + width or any(row[skip + width :]):
            raise InputError(
                f"The matrix is ragged: line {line} has {len(row) - skip} entries, not {width}."
            )
    texts = [cell for row in cells.rows for cell in row[skip : skip + width]]
    sure = cells.delimiter != ";" and "decimal" not in reading.options
    if sure and (plain := plain_numbers(texts)) is not None:
        return plain.reshape(len(cells.rows), width)
    found = values(texts, cells.delimiter, reading)
    for index, value in enumerate(found):
        text = isinstance(value, str) and value.lower() not in MISSING
        if (text and not is_number(value)) or (isinstance(value, float) and value - value != 0):
            line, column = cells.lines[index // width], index % width + skip + 1
            raise InputError(
                f"Line {line}, column {column} is {shown(value)}, not a finite number."
            )
    if any(isinstance(value, str) and is_number(value) for value in found):
        raise InputError("The matrix mixes decimal points and decimal commas.")
    table = [value if isinstance(value, float) else np.nan for value in found]
    return np.array(table).reshape(len(cells.rows), width)


def _mostly_numbers(rows: Sequence[Sequence[str]], skip: int) -> bool:
    sample = [cell for row in rows[:50] for cell in row[skip : skip + 50]]
    sample = [cell for cell in sample if cell.lower() not in MISSING]
    return bool(sample) and sum(map(is_number, sample)) > 0.8 * len(sample)


def _trimmed(row: Sequence[str]) -> list[str]:
    return clean_ids(row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)])


def _tidied(cells: Cells) -> Cells:
    """If one column repeats the header's names, put it first and leave out columns of remarks."""
    header, body = cells.rows[0], cells.part(1)
    if not 2 <= len(body.rows) < len(header) <= len(body.rows) + 3:
        return cells
    place = {name.casefold(): index for index, name in enumerate(header)}
    for key in range(len(header)):
        names = [name.casefold() for name in body.column(key)]
        distinct = len(set(names)) == len(names) and not any(map(is_number, names))
        if distinct and all(place.get(name, key) != key for name in names):
            kept = [key, *(place[name] for name in names)]
            others = set(range(len(header))) - set(kept)
            if any(is_number(text) for index in others for text in body.column(index)):
                return cells  # rows are missing
            if any(len(row) <= max(kept) or any(row[len(header) :]) for row in body.rows):
                return cells  # ragged
            rows = [["", *body.column(key)], *([row[i] for i in kept] for row in body.rows)]
            return Cells(rows, cells.lines, cells.delimiter, cells.comments)
    return cells


def _named(cells: Cells, reading: Reading) -> tuple[str, Floats, Names, Names] | None:
    """A matrix with names above it, beside it or both."""
    first, body = _trimmed(cells.rows[0]), cells.part(1)
    if not body.rows or not _mostly_numbers(body.rows, 1):
        return None
    rows, asked = clean_ids(body.column(0)), reading.options.get("layout")
    # R leaves out the corner, and so does a table with spaces between its cells.
    short = len(_trimmed(body.rows[0])) == len(first) + 1 and first[0] != ""
    short = short and (set(first) == set(rows) or not any(map(is_number, first)))
    columns = first if short else first[1:]
    repeats = "" in columns or len(set(columns)) < len(columns)
    if repeats and all(is_number(text or "0") for text in (*columns, rows[0])):
        return None  # entries, not names
    if len(columns) > 1 and len(rows) == len(columns) and set(rows) == set(columns):
        unnamed = all(map(is_number, first)) and not short
        if not unnamed or (len(rows) > 3 and len(set(rows)) == len(rows)):
            return asked or "adjacency", _numbers(body, 1, len(columns), reading), rows, columns
    counted = first == [str(index) for index in range(len(first))] and len(first) > 3
    worded = first[0] != "" and not any(map(is_number, first))
    if (worded or counted) and all(map(is_number, rows)) and not short:
        square = len(first) == len(rows)
        if (
            len(first) < 3
            or words(first[2]) in WEIGHTS[:4]
            or first[:2] == ["u", "v"]
            or (counted and not square)
        ):
            return None
        table = _numbers(body, 0, len(first), reading) if square or len(first) > 3 else None
        if table is None or (layout := bare_layout(np.nan_to_num(table), reading)) == "edges":
            return None
        return layout, table, None, first
    if not is_number(first[0]) and first[0] and _mostly_numbers([first], 1) and not short:
        if len(first) - 1 == len(cells.rows) > 2:
            return "adjacency", _numbers(cells, 1, len(cells.rows), reading), cells.column(0), None
        return None
    if len(columns) < 2 or not (first[0] == "" or worded) or len(set(rows)) < len(rows):
        return None
    if len(columns) == 2 and words(columns[1]) in WEIGHTS and not asked:
        return None
    table = _numbers(body, 1, len(columns), reading)
    default: str | None = "incidence"
    if set(rows) & set(columns) or (len(rows) == len(columns) and (table == table.T).all()):
        default = None
    if len(columns) == 2 and not np.isin(np.nan_to_num(table), (0, 1)).all():
        default = None
    offered = ["adjacency" if len(columns) > 2 else "edges", "incidence"]
    if default is None and offered[0] == "adjacency" and len(rows) == len(columns) and not asked:
        stray = sorted(set(rows) - set(columns))
        if stray and set(rows) & set(columns):
            raise InputError(f"The matrix has a row {shown(stray[0])} but no such column.")
    return choose_layout(offered, default, reading), table, rows, columns


def _bare(cells: Cells, reading: Reading) -> tuple[str, Floats, Names, Names] | None:
    widths = [len(_trimmed(row)) for row in cells.rows[:200]]
    width, asked = max(widths), reading.options.get("layout")
    if not _mostly_numbers(cells.rows, 0):
        return None
    if not is_number(cells.rows[0][0] or "0") and not (
        len(cells.rows) == width > 3 and _mostly_numbers(cells.rows[:1], 1)
    ):
        return None
    if not asked and width <= 3:
        binary = all(set(row) <= {"0", "1", ""} for row in cells.rows)
        if not (binary and len(cells.rows) > 2) and (len(cells.rows) > 3 or len(set(widths)) > 1):
            return None
        if not all(is_number(cell) for row in cells.rows for cell in row[:width]):
            return None
    if len(cells.rows) == len(cells.rows[0]):  # its last column may be blank
        width = len(cells.rows)
    elif len(set(widths)) > 1 and len({len(row) for row in cells.rows[:200]}) > 1:
        width = widths[0]
    table = _numbers(cells, 0, width, reading)
    layout = bare_layout(np.nan_to_num(table), reading)
    if layout == "incidence" and np.isnan(table).any():  # a row of blanks would have been skipped
        layout = choose_layout(["adjacency", "incidence"], None, reading)
    return layout, table, None, None


def _recognises(cells: Cells) -> bool:
    konect = any(c.lstrip("% ").startswith(("sym", "asym", "bip")) for c in cells.comments)
    if konect or find_header(cells) is not None or "{" in cells.rows[0]:
        return False
    if cells.rest:  # far too long to be square, so only an incidence matrix, which is mostly 0
        sample = [cell for row in cells.rows[1:200] for cell in row[1:]]
        return len(cells.rows[-1]) > 2 and 4 * (sample.count("0") + sample.count("")) > len(sample)
    return any(is_number(cell) for row in cells.rows[:50] for cell in row[:50])


def _read(cells: Cells, reading: Reading) -> list[Draft]:
    asked = reading.options.get("layout")
    cells = without_titles(cells, reading)
    found = _named(_tidied(cells), reading) or _bare(cells, reading)
    if found is None and asked:
        raise InputError(f"The table is not {LAYOUTS[asked]}: its entries must be numbers.")
    if found is None or found[0] == "edges":
        return []
    layout, table, rows, columns = found
    reading.count("Blank entries of the matrix, which were read as 0", np.isnan(table).sum())
    draft = from_matrix(np.nan_to_num(table), layout, reading, rows, columns)
    draft.format = f"{layout} matrix"
    return [draft]


MATRIX = Format[Cells]("matrix", _recognises, _read, layouts=("adjacency", "incidence"))
