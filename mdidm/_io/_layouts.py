"""What a table of numbers is: an adjacency matrix, an incidence matrix or a list of edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading, positions
from mdidm._errors import InputError
from mdidm._graphs import matrix_draft
from mdidm._types import Floats

LAYOUTS = {
    "edges": "an edge list, with an edge in each row",
    "adjacency": "an adjacency matrix, from row to column",
    "incidence": "a bipartite incidence matrix, whose rows and columns are different nodes",
    "neighbours": "an adjacency list, with a node and its neighbours in each row",
    "edge-index": "an edge_index, with a row of sources and a row of targets",
}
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
    if layout in ("edges", "edge-index"):
        return _from_pairs(table.T if sideways or layout != "edges" else table, nodes, reading)
    return from_matrix(table, layout, reading)
