"""Adjacency and incidence matrices, and how to tell them from edge lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import WEIGHTS, Draft, Reading, positions, words
from mdidm._errors import InputError
from mdidm._graphs import matrix_draft
from mdidm._io._cells import MISSING, Cells, is_number, values
from mdidm._io._edge_list import clean_ids, find_header, without_titles
from mdidm._text import shown
from mdidm._types import Floats

LAYOUTS = {
    "edges": "an edge list, with an edge in each row",
    "adjacency": "an adjacency matrix, from row to column",
    "incidence": "a bipartite incidence matrix, whose rows and columns are different nodes",
}
FORMATS = {"edges": "edge list", "adjacency": "adjacency matrix", "incidence": "incidence matrix"}
Names = Sequence[str] | None


def choose_layout(offered: Sequence[str], default: str | None, reading: Reading) -> str:
    readings = {layout: LAYOUTS[layout] for layout in offered}
    layout = reading.choose("layout", "What kind of table is this?", readings, default)
    reading.note(f"The table was read as {LAYOUTS[layout]}.")
    return layout


def _is_truncated(table: Floats) -> bool:
    """Whether a wide table looks like the first rows of an adjacency matrix."""
    block = table[:, : len(table)]
    if not 3 <= len(table) < table.shape[1] or not block.any():
        return False
    return bool((block == block.T).all() and not block.diagonal().any())


def bare_layout(table: Floats, reading: Reading) -> str:
    """What a table of numbers without names is."""
    rows, width = table.shape
    ends = table[:, :2]
    whole = width > 1 and bool(np.isfinite(ends).all() and (ends == np.floor(ends)).all())
    binary = bool(np.isin(table, (0, 1)).all())
    pairs = np.unique(np.sort(ends, axis=1), axis=0)
    simple = whole and len(pairs) == rows and bool((ends[:, 0] != ends[:, 1]).all())
    if rows == width:
        if rows == 1 or not whole or (rows > 3 and not simple):
            return reading.options.get("layout", "adjacency")
        matrix_like = binary or not table.diagonal().any()
        matrix_like |= rows > 2 and bool((table == table.T).all())
        default = None if simple == matrix_like else "edges" if simple else "adjacency"
        if rows == 2:
            default = "adjacency" if binary else "edges"
        return choose_layout(["edges", "adjacency"], default, reading)
    if "layout" in reading.options:
        return choose_layout(["edges", "incidence"], None, reading)
    if width > 3 and _is_truncated(table):
        return choose_layout(["adjacency", "incidence"], None, reading)
    if width > 2 and rows > 1 and (binary or not whole):
        return choose_layout(["edges", "incidence"], "incidence" if binary else None, reading)
    if width > 3 and (table == 0).mean() > 0.25:
        return choose_layout(["edges", "incidence"], None, reading)
    return "edges"


def from_matrix(
    matrix: Any, layout: str, reading: Reading, rows: Names = None, columns: Names = None
) -> Draft:
    height, width = matrix.shape
    if layout == "adjacency":
        if height != width:
            raise InputError(
                f"An adjacency matrix is square, but this has {height:,} rows and {width:,} "
                "columns. Is the file truncated?"
            )
        if rows and columns and set(rows) == set(columns):
            matrix = matrix[:, positions(columns, rows)]
        draft = matrix_draft(matrix, reading)
        draft.ids = rows or columns
        return draft
    reading.admit(height + width)
    entries = sparse.coo_array(matrix, dtype=np.float64)
    sources, targets = (ends.astype(np.int64) for ends in entries.coords)
    draft = Draft([height + width], sources, targets + height, edges={"weight": entries.data})
    draft.ids = [
        *(rows or (f"row {index + 1}" for index in range(height))),
        *(columns or (f"column {index + 1}" for index in range(width))),
    ]
    draft.nodes["side"] = ["row"] * height + ["column"] * width
    draft.features = []
    return draft


def _numbers(cells: Cells, skip: int, width: int, reading: Reading) -> Floats:
    for row, line in zip(cells.rows, cells.lines, strict=True):
        if len(row) < skip + width or any(row[skip + width :]):
            raise InputError(
                f"The matrix is ragged: line {line} has {len(row) - skip} entries, not {width}."
            )
    texts = [cell for row in cells.rows for cell in row[skip : skip + width]]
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


def read_matrix(cells: Cells, reading: Reading) -> tuple[str, Draft] | None:
    """The format's name and the graph, or None if the table is an edge list."""
    asked = reading.options.get("layout")
    if asked == "edges":
        choose_layout(list(LAYOUTS), asked, reading)
        return None
    konect = any(c.lstrip("% ").startswith(("sym", "asym", "bip")) for c in cells.comments)
    if not asked and (konect or find_header(cells) is not None or "{" in cells.rows[0]):
        return None
    cells = without_titles(cells, reading)
    found = _named(_tidied(cells), reading) or _bare(cells, reading)
    if found is None and asked:
        raise InputError(f"The table is not {LAYOUTS[asked]}: its entries must be numbers.")
    if found is None or found[0] == "edges":
        return None
    layout, table, rows, columns = found
    reading.count("Blank entries of the matrix, which were read as 0", np.isnan(table).sum())
    return FORMATS[layout], from_matrix(np.nan_to_num(table), layout, reading, rows, columns)


def _from_pairs(table: Floats, nodes: int, reading: Reading) -> Draft:
    if table.shape[1] not in (2, 3) or ((table[:, :2] < 0) | (table[:, :2] % 1 != 0)).any():
        raise InputError("An array of edges has two node numbers in each row, and maybe a weight.")
    largest = int(table[:, :2].max(initial=-1))
    if nodes and largest >= nodes:
        raise InputError(f"An edge leads to the unknown node {largest}; there are {nodes:,}.")
    reading.admit(nodes or largest + 1)
    sources, targets = table[:, :2].astype(np.int64).T
    weights = {"weight": table[:, 2]} if table.shape[1] == 3 else {}
    return Draft([nodes or largest + 1], sources, targets, None, edges=weights)


def from_array(array: Any, reading: Reading, *, edges: bool = False, nodes: int = 0) -> Draft:
    """A dense or sparse array as a graph. A square one is the adjacency, unless told otherwise."""
    if array.ndim != 2 or array.dtype.kind not in "biuf" or (0 in array.shape and not edges):
        raise InputError(
            f"A graph is a matrix of real numbers, not an array of {array.dtype.name} with shape "
            f"{array.shape}."
        )
    height, width = array.shape
    layout = "edges" if edges else reading.options.get("layout", "adjacency" * (height == width))
    if sparse.issparse(array):
        if not layout:
            layout = choose_layout(["incidence"], "incidence", reading)
        return from_matrix(array, "incidence" if layout == "incidence" else "adjacency", reading)
    if layout == "adjacency":
        reading.limit(height)
    table = np.asarray(array, dtype=np.float64)
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"Row {row}, column {column} is {table[row, column]}, not a finite number."
        )
    sideways = height == 2 < width and not edges
    if not layout and sideways:  # as PyTorch Geometric's edge_index
        default = "incidence" if np.isin(table, (0, 1)).all() else "edges"
        layout = choose_layout(["edges", "incidence"], default, reading)
    layout = layout or bare_layout(table, reading)
    if layout == "edges":
        return _from_pairs(table.T if sideways else table, nodes, reading)
    return from_matrix(table, layout, reading)
