"""Graphs that are laid out as a matrix, an adjacency list or an `edge_index`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import WEIGHTS, Draft, Reading, positions, words
from mdidm._errors import InputError
from mdidm._graphs import matrix_draft
from mdidm._io._cells import are_numbers_or_gaps, are_whole, clean_ids, is_number, sorted_ids
from mdidm._io._edge_list import check_node_ids, read_edge_list
from mdidm._io._files import base_name
from mdidm._io._table import Table
from mdidm._text import shown
from mdidm._types import Floats

LAYOUTS = {
    "edges": "an edge list, with an edge in each row",
    "adjacency": "an adjacency matrix, from row to column",
    "incidence": "a bipartite incidence matrix, whose rows and columns are different nodes",
    "neighbours": "an adjacency list, with a node and its neighbours in each row",
    "edge-index": "an edge_index, with a row of sources and a row of targets",
}
Names = Sequence[str] | None
#: A layout, the entries, and the names of the rows and of the columns.
Matrix = tuple[str, Floats, Names, Names]


def _choose_layout(offered: Sequence[str], default: str | None, reading: Reading) -> str:
    readings = {layout: LAYOUTS[layout] for layout in offered}
    layout = reading.choose("layout", "What kind of table is this?", readings, default)
    reading.note(f"The table was read as {LAYOUTS.get(layout, layout)}.")
    return layout


def _is_binary(entries: Floats) -> bool:
    return bool(((entries == 0) | (entries == 1)).all())


def _layout_of(entries: Floats, reading: Reading) -> str:
    """Return the layout of a table of numbers without names. Where several fit, ask."""
    height, width = entries.shape
    ends = entries[:, :2]
    has_ends = width > 1 and bool((ends == np.floor(ends)).all())
    if height == width:
        pairs = np.unique(np.sort(ends, axis=1), axis=0)
        is_simple = has_ends and len(pairs) == height and bool((ends[:, 0] != ends[:, 1]).all())
        if not has_ends or (height > 3 and not is_simple):
            return reading.options.get("layout", "adjacency")
        is_matrix = _is_binary(entries)
        if height == 2:
            is_simple = not is_matrix
        else:
            is_matrix |= not entries.diagonal().any() or bool((entries == entries.T).all())
        default = None if is_simple == is_matrix else "edges" if is_simple else "adjacency"
        return _choose_layout(["edges", "adjacency"], default, reading)
    block = entries[:, :height]
    if 3 <= height < width and block.any() and (block == block.T).all() and not block.trace():
        return _choose_layout(["adjacency", "incidence"], None, reading)  # it may be cut short
    if width > 2 and height > 1 and _is_binary(entries):
        return _choose_layout(["edges", "incidence"], "incidence", reading)
    if "layout" in reading.options or (width > 2 and height > 1 and not has_ends):
        return _choose_layout(["edges", "incidence"], None, reading)
    if width > 3 and not entries[:, 2:].all():
        return _choose_layout(["edges", "incidence"], None, reading)
    return "edges"


def from_matrix(
    matrix: Any, layout: str, reading: Reading, rows: Names = None, columns: Names = None
) -> Draft:
    """Return the graph of an adjacency or an incidence matrix, dense or sparse."""
    height, width = matrix.shape
    if layout == "adjacency":
        if height != width:
            raise InputError(
                f"An adjacency matrix is square, but this has {height:,} rows and {width:,} "
                "columns. Is the file truncated?"
            )
        return replace(matrix_draft(matrix, reading), ids=rows or columns)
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


def _from_pairs(table: Floats, nodes: int, reading: Reading) -> Draft:
    if table.shape[1] not in (2, 3) or ((table[:, :2] < 0) | (table[:, :2] % 1 != 0)).any():
        raise InputError("An array of edges has two node numbers in each row, and maybe a weight.")
    largest = int(table[:, :2].max(initial=-1))
    if nodes and largest >= nodes:
        raise InputError(f"An edge leads to the unknown node {largest}; there are {nodes:,}.")
    reading.admit(nodes or largest + 1)
    sources, targets = table[:, :2].astype(np.int64).T
    if not nodes and (first := min(sources.min(), targets.min())):
        reading.warn(
            f"An array numbers its nodes from 0, but no edge has a node below {first}. Those "
            "were kept as isolated nodes; subtract 1 if the numbers start at 1."
        )
    weights = {"weight": table[:, 2]} if table.shape[1] == 3 else {}
    return Draft([nodes or largest + 1], sources, targets, None, edges=weights)


def from_array(array: Any, reading: Reading, *, edges: bool = False, nodes: int = 0) -> Draft:
    """Return the graph of a dense or sparse array. A square one is the adjacency by default.

    With `edges`, it has an edge in each row, between `nodes` nodes if that number is known.
    """
    if array.ndim != 2 or array.dtype.kind not in "biuf" or (0 in array.shape and not edges):
        raise InputError(
            f"A graph is a matrix of real numbers, not an array of {array.dtype.name} with shape "
            f"{array.shape}."
        )
    height, width = array.shape
    layout = reading.options.get("layout", "adjacency" if height == width else "")
    layout = "edges" if edges else layout
    if sparse.issparse(array):
        layout = layout or _choose_layout(["incidence"], "incidence", reading)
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
        default = "incidence" if _is_binary(table) else "edges"
        layout = _choose_layout(["edges", "incidence"], default, reading)
    layout = layout or _layout_of(table, reading)
    if layout in ("edges", "edge-index"):
        return _from_pairs(table.T if sideways or layout != "edges" else table, nodes, reading)
    return from_matrix(table, layout, reading)


def _entries(body: Table, columns: Sequence[int], width: int, reading: Reading) -> Floats:
    """Return these columns of a table whose rows must be `width` cells wide. A gap is NaN."""
    if (ragged := np.flatnonzero((body.lengths <= max(columns)) | (body.widths > width))).size:
        raise InputError(
            f"The matrix is ragged: line {body.lines[ragged[0]]} has {body.lengths[ragged[0]]} "
            f"cells, not {width}."
        )
    entries = body.matrix(columns, reading, gap=np.nan)
    if np.isinf(entries).any():
        row, column = np.argwhere(np.isinf(entries))[0]
        raise InputError(
            f"Line {body.lines[row]}, column {columns[column] + 1} is not a finite number."
        )
    return entries


def _holds_numbers(table: Table, first_column: int) -> bool:
    """Return whether the first rows hold only numbers and gaps, from this column on."""
    return are_numbers_or_gaps(table[:50].column(*range(first_column, first_column + 50)))


def _text_columns(body: Table, width: int) -> list[int]:
    """Return the columns in whose first rows there are more texts than numbers."""
    top = body[:20].rows
    cells = ([row[i] for row in top if i < len(row) and row[i]] for i in range(width))
    return [i for i, texts in enumerate(cells) if 2 * sum(map(is_number, texts)) < len(texts)]


def _named_adjacency(header: list[str], body: Table, reading: Reading) -> Matrix | None:
    """Return the matrix in which one column repeats the header's names. Remarks are left out."""
    if not 2 <= len(body) < len(header) or (all(map(is_number, header)) and len(body) < 4):
        return None
    worded = _text_columns(body, len(header))
    for key in dict.fromkeys([0, *worded]):
        place = {name.casefold(): index for index, name in enumerate(header) if index != key}
        place |= {name: index for index, name in enumerate(header) if index != key}
        names = clean_ids(body.column(key))
        columns = [place.get(name, place.get(name.casefold(), -1)) for name in names]
        if -1 in columns or len(set(columns)) < len(columns) or set(columns) & set(worded):
            continue
        others = set(range(len(header))) - {key, *columns}
        if not any(is_number(text) for index in others for text in body.column(index)):
            layout = reading.options.get("layout", "adjacency")
            return layout, _entries(body, columns, len(header), reading), names, names
    return None


def _named_incidence(header: list[str], body: Table, reading: Reading) -> Matrix | None:
    """Return the matrix whose rows have other names than its columns."""
    key, *remarks = _text_columns(body, len(header)) or [0]
    columns = [i for i, name in enumerate(header) if name and i != key and i not in remarks]
    names = [header[index] for index in columns]
    if (
        len(columns) < 2
        or header == ["", "0", "1"]
        or len(body[:200].distinct(key)) < len(body[:200])
    ):
        return None
    is_binary = body[:200].distinct(*columns) <= {"0", "1", ""}
    if not is_binary and (remarks or (len(columns) == 2 and words(names[1]) in WEIGHTS)):
        return None
    rows = clean_ids(body.column(key))
    if len(set(rows)) < len(rows):
        return None
    if "" in rows:
        raise InputError(f"Line {body.lines[rows.index('')]} of the matrix has no name.")
    entries = _entries(body, columns, len(header), reading)
    strays = set(rows) - set(names)
    is_square = len(rows) == len(columns) > 2
    is_near = len(strays) < len(rows) if is_square else set(names) <= set(rows) and len(names) > 2
    if strays and is_near and "layout" not in reading.options:
        raise InputError(f"The matrix has a row {shown(min(strays))} but no such column.")
    is_apart = set(rows).isdisjoint(names + (body.column(*remarks) if remarks else []))
    is_sure = is_apart and not np.array_equal(entries, entries.T) and (is_binary or len(names) > 2)
    offered = ["adjacency" if is_square else "edges", "incidence"]
    layout = _choose_layout(offered, "incidence" if is_sure else None, reading)
    if layout != "edges":
        reading.unused("Columns of text, which were ignored", [header[i] for i in remarks])
        if len(rows) > 2 and np.allclose(entries[-1], entries[:-1].sum(axis=0)):
            reading.warn(f"The last row, {shown(rows[-1])}, adds up the others. It became a node.")
    return layout, entries, rows, names


def _named_matrix(table: Table, reading: Reading) -> Matrix | None:
    """Return a matrix that has names above it, beside it or both."""
    header = clean_ids(table.row(0))
    body = table[1:]
    width = int(table.widths[0])
    names = header[1:width]
    repeats = "" in names or len(set(names)) < len(names)
    if not len(body) or (repeats and are_numbers_or_gaps([*names, body.row(0)[0]])):
        return None  # those are entries, not names
    is_worded = not any(map(is_number, header))
    # R leaves out the corner, and so does a table with spaces between its cells.
    if len(header) < body.widths[0] == width + 1 and header[0]:
        header = ["", *header]
        if not is_worded:
            return _named_adjacency(header, body, reading)
    if found := _named_adjacency(header, body, reading):
        return found
    if header[0] and _holds_numbers(body, 0):  # names above only
        is_counted = width > 3 and header[:width] == list(map(str, range(width)))
        is_square = width == len(body) > 2 and (is_worded or is_counted)
        if not (is_square or (is_worded and width > 3)) or words(header[2]) in WEIGHTS:
            return None
        entries = _entries(body, range(width), width, reading)
        return _layout_of(np.nan_to_num(entries), reading), entries, None, header[:width]
    if not header[0] or is_worded:
        return _named_incidence(header, body, reading)
    if width - 1 == len(table) > 2 and not is_number(header[0]) and _holds_numbers(table, 1):
        return "adjacency", _entries(table, range(1, width), width, reading), table.column(0), None
    return None


def _bare_matrix(table: Table, reading: Reading) -> Matrix | None:
    """Return a matrix of numbers without names."""
    is_square = len(table) == table.lengths[0]  # its last column may be blank
    width = len(table) if is_square else int(table.widths[:200].max())
    # In a square of numbers, a stray cell is a fault to be named.
    may_have_strays = is_square and width > 3 and any(map(is_number, table.row(0)))
    if not _holds_numbers(table[-1:] if may_have_strays else table, 0):
        return None
    if width <= 3 and "layout" not in reading.options:
        is_small = len(table) <= 3 and (table.widths == width).all()
        if not is_small and (width < 3 or not table[:200].distinct(0, 1, 2) <= {"0", "1", ""}):
            return None
    entries = _entries(table, range(width), width, reading)
    layout = _layout_of(np.nan_to_num(entries), reading)
    if layout == "incidence" and np.isnan(entries).any():  # a row of blanks would have been skipped
        layout = _choose_layout(["adjacency", "incidence"], None, reading)
    return layout, entries, None, None


def _read_matrix(table: Table, reading: Reading) -> Draft | None:
    table = table.without_titles(reading)
    found = _named_matrix(table, reading) or _bare_matrix(table, reading)
    if found is None and (asked := reading.options.get("layout")):
        raise InputError(f"The table is not {LAYOUTS[asked]}: its entries must be numbers.")
    if found is None or found[0] == "edges":
        return None
    layout, entries, rows, columns = found
    reading.count("Blank entries of the matrix, which were read as 0", np.isnan(entries).sum())
    draft = from_matrix(np.nan_to_num(entries), layout, reading, rows, columns)
    return replace(draft, format=f"{layout} matrix")


def _from_names(ids: list[str], ends: Sequence[Sequence[str]], reading: Reading) -> Draft:
    check_node_ids(ids, reading)
    return Draft([len(ids)], positions(ids, ends[0]), positions(ids, ends[1]), None, ids)


def _read_adjacency_list(table: Table, reading: Reading) -> Draft | None:
    """Return the graph of rows that each hold a node and then its neighbours.

    It is sure by the suffix `.adjlist`, by a colon after each node, or if every neighbour has a row
    and the rows either differ in length or list each edge from both ends.
    """
    top = table[:200].rows if table.lengths[0] < 200 else table[:5].rows
    has_colons = all(re.match(r"[^:]+:(\s|$|\d+$)", " ".join(row[:2])) for row in top)
    has_colons = has_colons and not any(":" in cell for row in top for cell in row[2:])
    is_sure = has_colons or bool(re.search(r"(?i)\.adj_?list$", base_name(table.name)))
    is_sure = is_sure or "layout" in reading.options
    if not is_sure:
        filled = [row[:width] for row, width in zip(top, table.widths, strict=False)]
        is_odd = any("" in row or len(set(row)) < len(row) for row in filled)
        if is_odd or table.widths.min() == table.widths.max() < 3 or len(table) < 2:
            return None
        if any(len(part.distinct(0)) < len(part) for part in (table[:10_000], table)):
            return None
    rows = table.rows
    if has_colons:
        rows = [[x.strip(" ,[]") for x in re.split("[:\n]", "\n".join(row))] for row in rows]
    rows = [clean_ids([cell for cell in row if cell] or [""]) for row in rows]
    nodes = [row[0] for row in rows]
    sources = [row[0] for row in rows for _ in row[1:]]
    targets = [cell for row in rows for cell in row[1:]]
    if not is_sure:
        widths = set(map(len, rows))
        is_closed = set(targets) <= set(nodes)
        arcs = set(zip(sources, targets, strict=True))
        is_mutual = all((v, u) in arcs for u, v in arcs)
        is_sure = is_closed and widths not in ({2, 3}, {max(widths)}) and len(set(targets)) > 1
        is_sure = is_sure or (is_mutual and len(rows) > 3)
        is_ragged = len(widths) > 1 and max(widths) > 3 and are_whole(nodes + targets)
        if not (is_sure or is_ragged or (is_closed and len(rows) > 3)):
            return None
    default = "neighbours" if is_sure else None
    if _choose_layout(["neighbours", "edges"], default, reading) == "edges":
        return None
    draft = _from_names(sorted_ids(nodes + targets), (sources, targets), reading)
    return replace(draft, format="adjacency list")


def _read_edge_index(table: Table, reading: Reading) -> Draft | None:
    """Return the graph of a row of sources above a row of targets, as in PyTorch Geometric."""
    rows = [clean_ids([cell.strip("[]") for cell in row]) for row in table[:4].rows]
    rows = [[cell for cell in row if cell] for row in rows]
    if len(rows) == 3 and rows[0] == list(map(str, range(len(rows[0])))):  # as pandas writes it
        rows = [row[-len(rows[0]) :] for row in rows[1:]]
    fits = len(rows) == 2 and len(rows[0]) == len(rows[1])
    if "layout" not in reading.options:
        if not fits or not are_whole(rows[0] + rows[1]) or {*rows[0], *rows[1]} <= {"0", "1"}:
            return None
        if len(rows[0]) < 3 or (len(rows[0]) == 3 and set(rows[0]) != set(rows[1])):
            return None
    elif not fits:
        raise InputError("An edge_index is two rows of equal length.")
    is_sure = len(rows[0]) > 4 and len(table) == 2 and set(rows[0]) & set(rows[1])
    offered = ["edge-index", "edges", "incidence"]
    if _choose_layout(offered, "edge-index" if is_sure else None, reading) != "edge-index":
        return None
    ids = sorted_ids(name for pair in zip(*rows, strict=True) for name in pair)
    return replace(_from_names(ids, rows, reading), format="edge_index")


_READERS = {
    "edge-index": _read_edge_index,
    "neighbours": _read_adjacency_list,
    "adjacency": _read_matrix,
    "incidence": _read_matrix,
}


def read_graph_table(table: Table, reading: Reading) -> Draft:
    """Return the graph of a table in any layout. The more particular evidence is tried first."""
    is_konect = any(re.match(r"%\s*(a?sym|bip)\b", comment) for comment in table.comments)
    readers = list(dict.fromkeys(_READERS.values()))
    if asked := reading.options.get("layout"):
        _choose_layout(list(LAYOUTS), asked, reading)
        readers = [_READERS[asked]] if asked in _READERS else []
    elif is_konect or table.edge_header is not None or table.row(0)[-1].startswith("{"):
        readers = []
    for reader in readers:
        if draft := reader(table, reading):
            return draft
    if table.widths.max() < 2:
        raise InputError(
            f"This is in none of the formats that mdidm reads. It begins with "
            f"{shown(table.row(0)[0])}, and an edge needs a source and a target."
        )
    return read_edge_list(table, reading)
