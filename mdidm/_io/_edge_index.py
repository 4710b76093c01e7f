"""PyTorch Geometric's `edge_index` as text: a row of sources above a row of targets."""

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._cells import Cells
from mdidm._io._format import Format
from mdidm._io._layouts import choose_layout
from mdidm._io._names import are_whole, clean_ids, named_draft


def _rows(cells: Cells) -> list[list[str]]:
    """The rows without the numbers that pandas puts above and beside them."""
    rows = [clean_ids([cell.strip("[]") for cell in row]) for row in cells.rows[:4]]
    rows = [[cell for cell in row if cell] for row in rows]
    if len(rows) == 3 and rows[0] == list(map(str, range(len(rows[0])))):
        return [row[len(row) > len(rows[0]) :] for row in rows[1:]]
    return rows


def _recognises(cells: Cells) -> bool:
    rows = _rows(cells)
    if len(rows) != 2 or len(rows[0]) != len(rows[1]) or not are_whole(rows[0] + rows[1]):
        return False
    sources, targets = map(set, rows)
    wide = len(rows[0]) > 3 or (len(rows[0]) == 3 and sources == targets)
    return wide and not sources | targets <= {"0", "1"}


def _read(cells: Cells, reading: Reading) -> list[Draft]:
    rows = _rows(cells)
    if len(rows) != 2 or len(rows[0]) != len(rows[1]):
        raise InputError("An edge_index is two rows of equal length.")
    sure = len(rows[0]) > 4 and len(cells.rows) == 2 and set(rows[0]) & set(rows[1])
    choose_layout(["edge-index", "edges", "incidence"], "edge-index" if sure else None, reading)
    draft = named_draft(rows[0], rows[1], reading)
    draft.directed = None
    return [draft]


EDGE_INDEX = Format[Cells]("edge_index", _recognises, _read, layouts=("edge-index",))
