"""Adjacency lists: each row is a node, and then its neighbours.

The evidence is that each row starts with another node, and one of these: the file's suffix, a
colon after that node, rows of different lengths, or a row for every neighbour.
"""

import re
from itertools import chain

from mdidm._drafts import Draft, Reading
from mdidm._io._cells import Cells
from mdidm._io._files import base_name
from mdidm._io._format import Format
from mdidm._io._header import find_header
from mdidm._io._layouts import choose_layout
from mdidm._io._names import are_whole, clean_ids, named_draft


def _has_colons(cells: Cells) -> bool:
    rows = cells.rows[:200]
    return all(re.match(r"[^:]+:(\s|$|\d+$)", " ".join(row[:2])) for row in rows) and not any(
        ":" in cell for row in rows for cell in row[2:]
    )


def _rows(cells: Cells) -> list[list[str]]:
    rows = cells.rows
    if _has_colons(cells):
        joined = ("\n".join(row) for row in rows)
        rows = [[x.strip(" ,[]") for x in re.split("[:\n]", text)] for text in joined]
    return [[cell for cell in row if cell] or [""] for row in rows]


def _verdict(cells: Cells) -> str | None:
    """Whether the table is "surely" or "perhaps" an adjacency list."""
    if re.search(r"(?i)\.adj_?list$", base_name(cells.name)) or _has_colons(cells):
        return "surely"
    firsts = cells.column(0)
    if len(set(firsts)) < len(firsts) or len(firsts) < 2 or find_header(cells) is not None:
        return None
    rows = _rows(cells)
    if "{" in rows[0] or any(len(set(row[1:])) < len(row) - 1 for row in rows):
        return None
    widths, others = set(map(len, rows)), {cell for row in rows for cell in row[1:]}
    closed = others <= set(firsts)
    if len(widths) > 1 and closed and widths != {2, 3}:
        return "surely" if max(widths) > 2 or len(others) > 1 else None
    if max(widths) < 3 or any(row[0] in row[1:] for row in rows):
        return None
    pairs = {(row[0], cell) for row in rows for cell in row[1:]}
    if all((v, u) in pairs for u, v in pairs) and len(rows) > 3:
        return "surely"
    # Of a long file, only all rows can show whether each neighbour has one.
    ragged = (len(widths) > 1 and max(widths) > 3) or bool(cells.rest)
    ragged = ragged and are_whole(chain(firsts, others))
    return "perhaps" if ragged or (closed and len(rows) > 3) else None


def _read(cells: Cells, reading: Reading) -> list[Draft]:
    if not (verdict := _verdict(cells)) and "layout" not in reading.options:
        return []
    default = "neighbours" if verdict == "surely" else None
    choose_layout(["neighbours", "edges"], default, reading)
    rows = [clean_ids(row) for row in _rows(cells)]
    sources = [row[0] for row in rows for _ in row[1:]]
    targets = [cell for row in rows for cell in row[1:]]
    draft = named_draft(sources, targets, reading, [row[0] for row in rows])
    draft.directed = None
    return [draft]


ADJACENCY_LIST = Format[Cells]("adjacency list", _verdict, _read, layouts=("neighbours",))
