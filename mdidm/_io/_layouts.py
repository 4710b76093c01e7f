"""Tell the layout of a table or an array, and read matrices, adjacency lists and `edge_index`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import WEIGHTS, Draft, Reading, words
from mdidm._errors import InputError
from mdidm._io._cells import (
    MISSING,
    are_numbers_or_gaps,
    are_whole,
    clean_ids,
    is_number,
    sorted_ids,
)
from mdidm._io._edge_list import check_node_ids, read_edge_list
from mdidm._io._files import suffix
from mdidm._io._headings import check_keys, endpoints, is_total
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


def _choose(offered: Sequence[str], default: str | None, reading: Reading, doubt: str = "") -> str:
    readings = {layout: LAYOUTS[layout] for layout in offered}
    layout = reading.choose("layout", f"{doubt}What kind of table is this?", readings, default)
    reading.note(f"The table was read as {LAYOUTS[layout]}.")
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
        return _choose(["edges", "adjacency"], default, reading)
    block = entries[:, :height]
    if 3 <= height < width and block.any() and (block == block.T).all() and not block.trace():
        return _choose(["adjacency", "incidence"], None, reading)  # it may be cut short
    is_wide = width > 2 and height > 1
    if is_wide and _is_binary(entries):
        return _choose(["edges", "incidence"], "incidence", reading)
    has_zeros = width > 3 and not entries[:, 2:].all()
    if "layout" in reading.options or (is_wide and not has_ends) or has_zeros:
        return _choose(["edges", "incidence"], None, reading)
    return "edges"


def from_matrix(
    matrix: Any, layout: str, reading: Reading, rows: Sequence[str] = (), names: Sequence[str] = ()
) -> Draft:
    """Return the graph of an adjacency or an incidence matrix, whose columns have `names`."""
    height, width = matrix.shape
    if layout != "incidence" and height != width:
        raise InputError(
            f"An adjacency matrix is square, but this has {height:,} rows and {width:,} "
            "columns. Is the file truncated?"
        )
    reading.admit(height + width if layout == "incidence" else height)
    entries = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    sources, targets = (ends.astype(np.int64) for ends in entries.coords)
    weights = {"weight": entries.data}
    if layout != "incidence":
        return Draft([height], sources, targets, True, rows or names or None, edges=weights)
    rows = rows or [f"row {index + 1}" for index in range(height)]
    names = names or [f"column {index + 1}" for index in range(width)]
    sides = {"side": ["row"] * height + ["column"] * width}
    draft = Draft([height + width], sources, targets + height, nodes=sides, edges=weights)
    return replace(draft, ids=[*rows, *names], features=[], added_columns=list(sides))


def from_pairs(pairs: Any, reading: Reading, nodes: int = 0) -> Draft:
    """Return the graph with an edge in each row, between `nodes` nodes if that number is known."""
    fits = pairs.ndim == 2 and pairs.shape[1] in (2, 3) and pairs.dtype.kind in "biuf"
    ends = pairs[:, :2].astype(np.float64) if fits else pairs
    if not fits or not ((ends >= 0) & (ends < np.inf) & (ends == np.floor(ends))).all():
        raise InputError("An array of edges has two node numbers in each row, and maybe a weight.")
    largest = int(ends.max(initial=-1))
    if nodes and largest >= nodes:
        raise InputError(f"An edge leads to the unknown node {largest}; there are {nodes:,}.")
    reading.admit(nodes or largest + 1)
    if not nodes and (first := int(ends.min())):
        reading.warn(
            f"An array numbers its nodes from 0, but no edge has a node below {first}. Those "
            "were kept as isolated nodes; subtract 1 if the numbers start at 1."
        )
    sources, targets = ends.astype(np.int64).T
    weights = {"weight": pairs[:, 2].astype(np.float64)} if pairs.shape[1] == 3 else {}
    return Draft([nodes or largest + 1], sources, targets, None, edges=weights)


def from_array(array: Any, reading: Reading) -> Draft:
    """Return the graph of a dense or sparse array. A square one is the adjacency by default."""
    if array.ndim != 2 or array.dtype.kind not in "biuf" or 0 in array.shape:
        raise InputError(
            f"A graph is a matrix of real numbers, not an array of {array.dtype.name} with shape "
            f"{array.shape}."
        )
    height, width = array.shape
    layout = reading.options.get("layout", "adjacency" if height == width else "")
    if sparse.issparse(array) or layout == "adjacency":
        return from_matrix(array, layout or _choose(["incidence"], "incidence", reading), reading)
    table = np.asarray(array, dtype=np.float64)
    is_sideways = height == 2 < width  # as PyTorch Geometric's edge_index
    if not layout and is_sideways:
        default = "incidence" if _is_binary(table) else "edges"
        layout = _choose(["edges", "incidence"], default, reading)
    layout = layout or _layout_of(table, reading)
    if layout in ("edges", "edge-index"):
        return from_pairs(table.T if is_sideways or layout != "edges" else table, reading)
    return from_matrix(table, layout, reading)


def _has_column_names(table: Table) -> bool:
    """Return whether a matrix's first row is names: words, the rows' names, or pandas' numbers."""
    first = clean_ids(table.row(0))[: table.widths[0]]
    height = len(table) - 1
    if not height or first.count("") > 1 or len(set(first[1:])) < len(first) - 1:
        return False
    if not first[0] or not any(map(is_number, first)):
        return True
    may_be_entries = height < 4 and is_number(first[0]) and len(first) >= table.widths[1]
    if len(first) not in (height, height + 1) or may_be_entries:
        return False
    are_rows = sorted(table[1:].distinct(0)) == sorted(first[-height:])
    return are_rows or first == list(map(str, range(height)))


def _text_columns(top: Table, width: int) -> list[int]:
    """Return the columns that hold words and no number."""
    columns = (top.distinct(index) for index in range(min(width, 200)))
    return [i for i, x in enumerate(columns) if x - MISSING and not any(map(is_number, x))]


def _name_column(table: Table, header: list[str]) -> int:
    """Return the column of a matrix that names its rows, or -1."""
    top = table[:200]
    if header[:1] == [""] or (len(table) < len(header) and top.distinct(0) <= set(header[1:])):
        return 0
    return min(_text_columns(top, len(header) or 1), default=-1)


def _remark_columns(table: Table, header: list[str], key: int) -> list[int]:
    """Return the columns of text after `key`, unless they may as well be the targets of edges."""
    top = table[:200]
    found = [index for index in _text_columns(top, len(header)) if index > key]
    others = [index for index in range(len(header)) if index not in (key, *found)]
    if not found or len(others) < 2 or top.distinct(key) & top.distinct(*found):
        return []
    is_matrix = top.distinct(key) <= set(header) or top.distinct(*others) <= {"0", "1", ""}
    return found if is_matrix else []


def _is_matrix(table: Table, header: list[str], key: int, width: int) -> bool:
    """Return whether a table of numbers, with names in the column `key`, may be no edge list."""
    top = table[:200]
    columns = [column for column in range(min(width, 50)) if column != key]
    if not columns or (key >= 0 and len(top.distinct(key)) < len(top)):
        return False
    # One row of numbers is enough for a wide table, so that a stray cell is named.
    samples = [table[:1], table[-1:]] if width > 3 else [top]
    if not any(are_numbers_or_gaps(sample.column(*columns)) for sample in samples):
        return False
    is_square = len(table) == width - (key >= 0)
    is_binary = top.distinct(*columns) <= {"0", "1", ""}
    if not header and key >= 0:
        return is_square and width > 3
    if not header:
        return is_square or width > 3 or (width == 3 and is_binary)
    if width < 3 or (words(header[2]) in WEIGHTS and not is_binary):
        return False
    return is_square or width > 3 or (key == 0 and header != ["", "0", "1"])


def _named_layout(
    entries: Floats, rows: list[str], names: list[str], is_marked: bool, reading: Reading
) -> str:
    """Return the layout of numbers whose rows have other names than their columns.

    Unless it `is_marked` as a matrix, it may as well hold the rows' attributes, or list edges.
    """
    offered = ["adjacency" if len(rows) == len(names) > 2 else "edges", "incidence"]
    if not set(rows).isdisjoint(names):
        stray = shown(min(set(rows) ^ set(names) or rows))
        return _choose(offered, None, reading, f"{stray} is not both one row and one column. ")
    is_sure = is_marked and not np.array_equal(entries, entries.T)
    doubt = "" if is_marked else "This may be a node table, which needs its edges beside it. "
    return _choose(offered, "incidence" if is_sure else None, reading, doubt)


def _without_total(entries: Floats, rows: list[str], reading: Reading) -> tuple[Floats, list[str]]:
    """Return the entries and their rows' names, without a last row that the user calls a total."""
    adds_up = len(rows) > 2 and np.allclose(entries[-1], entries[:-1].sum(axis=0))
    if adds_up and is_total(rows[-1], entries.T, reading):
        return entries[:-1], rows[:-1]
    return entries, rows


def _read_matrix(table: Table, reading: Reading) -> Draft | None:
    """Return the graph of a matrix that has names above it, beside it, both or neither."""
    table = table.without_titles(reading)
    if not table.header and _has_column_names(table):
        table = table.with_header()
    header = clean_ids(table.header)
    while header[-1:] == [""] and len(header) > table.widths.max():
        header.pop()
    if header and header[0] and table.widths[0] == len(header) + 1:
        header = ["", *header]  # R leaves out the corner, and so do spaces between the cells
    key = _name_column(table, header)
    if remarks := {index: header[index] for index in _remark_columns(table, header, key)}:
        header = [name for index, name in enumerate(header) if index not in remarks]
        cells = [[x for index, x in enumerate(row) if index not in remarks] for row in table.rows]
        table = table.with_rows(cells, header)
    is_square = len(table) == table.lengths[0] - (key >= 0)  # its last column may be blank
    width = len(header) or int(table.lengths[0] if is_square else table.widths[:200].max())
    if not (_is_matrix(table, header, key, width) or ("layout" in reading.options and width > 1)):
        return None
    entries = table.matrix(width, key, gaps=True, reading=reading)
    for row, column in np.argwhere(np.isinf(entries)):
        number = column + 1 + (0 <= key <= column)
        raise InputError(f"Line {table.lines[row]}, column {number} is not a finite number.")
    blanks = np.isnan(entries).sum()
    entries = np.nan_to_num(entries)
    rows = clean_ids(table.column(key)) if key >= 0 else []
    check_keys(rows, table.lines[: len(rows)])
    names = [name for index, name in enumerate(header) if index != key]
    entries, rows = _without_total(entries, rows, reading)
    transposed, names = _without_total(entries.T, names, reading)
    entries = transposed.T
    column_of = {name.casefold(): index for index, name in enumerate(names)}
    column_of |= {name: index for index, name in enumerate(names)}
    order = [column_of.get(name, column_of.get(name.casefold(), -1)) for name in rows]
    if not rows:
        layout = _layout_of(entries, reading)
        if layout == "incidence" and blanks:  # a row of blanks would have been skipped
            layout = _choose(["adjacency", "incidence"], None, reading)
    elif not names or sorted(order) == list(range(len(names))):
        layout = reading.options.get("layout", "adjacency")
        entries = entries[:, order] if names else entries
        names = names and rows
    else:
        has_corner = not header[key] and not are_whole(rows)  # and not pandas' row numbers
        is_marked = (has_corner or _is_binary(entries)) and not remarks
        layout = _named_layout(entries, rows, names, is_marked, reading)
    if layout == "edges":
        return None
    reading.unused("Columns of text, which were ignored", remarks.values())
    reading.count("Blank entries of the matrix, which were read as 0", blanks)
    return replace(from_matrix(entries, layout, reading, rows, names), format=f"{layout} matrix")


def _from_names(ids: list[str], sources: list[str], targets: list[str], reading: Reading) -> Draft:
    reading.admit(len(ids))
    check_node_ids(ids, reading)
    return Draft.from_ids(ids, sources, targets, directed=None)


def _read_adjacency_list(table: Table, reading: Reading) -> Draft | None:
    """Return the graph of rows that each hold a node and then its neighbours.

    It is sure by the suffix `.adjlist`, by a colon after each node, or if every neighbour has a row
    and the rows either differ in length or list each edge from both ends.
    """
    top = table[: 200 if table.lengths[0] < 200 else 5].rows
    has_colons = all(re.match(r"[^:]+:(\s|$|\d+$)", " ".join(row[:2])) for row in top)
    has_colons = has_colons and not any(":" in cell for row in top for cell in row[2:])
    is_sure = has_colons or suffix(table.name) == "adjlist" or "layout" in reading.options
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
        is_sure = is_closed and widths not in ({2, 3}, {max(widths)}) and len(set(targets)) > 1
        is_sure = is_sure or (len(rows) > 3 and all((v, u) in arcs for u, v in arcs))
        is_ragged = len(widths) > 1 and max(widths) > 3 and are_whole(nodes + targets)
        if not (is_sure or is_ragged or (is_closed and len(rows) > 3)):
            return None
    if _choose(["neighbours", "edges"], "neighbours" if is_sure else None, reading) == "edges":
        return None
    draft = _from_names(sorted_ids(nodes + targets), sources, targets, reading)
    return replace(draft, format="adjacency list")


def _read_edge_index(table: Table, reading: Reading) -> Draft | None:
    """Return the graph of a row of sources above a row of targets, as in PyTorch Geometric."""
    rows = [clean_ids([cell.strip("[]") for cell in row]) for row in table[:4].rows]
    rows = [[cell for cell in row if cell] for row in rows]
    if len(rows) == 3 and rows[0] == list(map(str, range(len(rows[0])))):  # as pandas writes it
        rows = [row[-len(rows[0]) :] for row in rows[1:]]
    if len(rows) != 2 or len(rows[0]) != len(rows[1]):
        return None
    sources, targets = rows
    is_long = len(sources) > 3 or (len(sources) == 3 and set(sources) == set(targets))
    are_nodes = are_whole(sources + targets) and not {*sources, *targets} <= {"0", "1"}
    if not (is_long and are_nodes) and "layout" not in reading.options:
        return None
    is_sure = len(sources) > 4 and len(table) == 2 and set(sources) & set(targets)
    offered = ["edge-index", "edges", "incidence"]
    if _choose(offered, "edge-index" if is_sure else None, reading) != "edge-index":
        return None
    ids = sorted_ids(name for pair in zip(*rows, strict=True) for name in pair)
    return replace(_from_names(ids, sources, targets, reading), format="edge_index")


_READERS = {
    "edge-index": _read_edge_index,
    "neighbours": _read_adjacency_list,
    "incidence": _read_matrix,
    "adjacency": _read_matrix,
}


def read_graph_table(table: Table, reading: Reading) -> Draft:
    """Return the graph of a table in any layout. The more particular evidence is tried first."""
    if not len(table):
        raise InputError("There are no edges: each row needs a source and a target.")
    is_konect = any(re.match(r"%\s*(a?sym|bip)\b", comment) for comment in table.comments)
    if asked := reading.options.get("layout"):
        _choose(list(LAYOUTS), asked, reading)
        if asked != "edges":
            if draft := _READERS[asked](table, reading):
                return draft
            raise InputError(f"The table is not {LAYOUTS[asked]}.")
    elif not (is_konect or endpoints(table.header) or table.row(0)[-1].startswith("{")):
        for reader in [_read_matrix] if table.header else dict.fromkeys(_READERS.values()):
            if draft := reader(table, reading):
                return draft
    if table.widths.max() < 2 and not table.header:
        raise InputError(
            f"This is in none of the formats that mdidm reads. It begins with "
            f"{shown(table.row(0)[0])}, and an edge needs a source and a target."
        )
    return read_edge_list(table, reading)
