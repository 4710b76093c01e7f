"""Excel's `.xlsx`: a table on each visible sheet."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from mdidm._drafts import Reading, category_text
from mdidm._errors import InputError
from mdidm._io._cells import Cells, normal
from mdidm._io._files import File
from mdidm._io._format import Format
from mdidm._io._header import ends_of, find_header, graph_column, is_node_table

#: How many bytes of each sheet are tried for too many nodes, before all of it is read.
_GLANCES = (750_000, 5_000_000)
#: A formula without a result. An empty text is a result, and has t="str".
_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def _sheets(data: bytes, reading: Reading) -> Iterator[Cells]:
    import openpyxl

    budget = 20_000_000
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            reading.unused("Sheets that were ignored", [sheet.title])
            continue
        sheet.reset_dimensions()  # the declared ones are often wrong
        cells = Cells([], [], name=str(sheet.title))
        for number, raw in enumerate(sheet.iter_rows(values_only=True), 1):
            budget -= len(raw) + 10
            if budget < 0:
                raise InputError("The workbook has too many cells. Save it as CSV.")
            row = ["" if v is None else category_text(v).strip() for v in raw]
            if any(row) and not row[0].startswith("# "):
                cells.rows.append([normal(text) for text in row])
                cells.lines.append(number)
        if cells.rows:
            yield cells


def _beginning(archive: zipfile.ZipFile, size: int) -> bytes:
    """The workbook with only the first rows of each sheet. openpyxl scans all before it starts."""
    endings = {b"</row>": b"</sheetData></worksheet>", b"</si>": b"</sst>"}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as short:
        for member in archive.infolist():
            data = archive.open(member).read(size)
            for end, ending in endings.items():
                if member.file_size > size and end in data:
                    data = data[: data.rindex(end)] + end + ending
            short.writestr(member.filename, data)
    return buffer.getvalue()


def _refuse_early(archive: zipfile.ZipFile, size: int, reading: Reading) -> None:
    if reading.max_nodes is None or all(m.file_size <= 2 * size for m in archive.infolist()):
        return
    found: list[Cells] = []
    with suppress(Exception):  # the full reading finds the fault, if it is one
        found += _sheets(_beginning(archive, size), Reading())
    for cells in found:
        start, width = find_header(cells), len(cells.rows[-1])
        if graph_column(cells.rows[start or 0], reading) is not None:
            continue
        names = ends_of(cells)
        if start is not None or (width <= 3 and all(map(str.isdecimal, names))):
            reading.limit(len(names))
        elif not is_node_table(cells):
            reading.limit(width - 1)  # a matrix


def _useful(sheets: list[Cells], reading: Reading) -> list[Cells]:
    """The sheets without those of notes."""
    has_edges = [find_header(cells) is not None for cells in sheets]
    kept = []
    for cells, edges in zip(sheets, has_edges, strict=True):
        tabular = len(cells.rows) > 1 and sum(map(bool, cells.rows[-1])) > 1 and not any(has_edges)
        about_graphs = graph_column(cells.rows[0], reading) is not None
        if edges or tabular or len(sheets) == 1 or about_graphs or is_node_table(cells):
            kept.append(cells)
        else:
            reading.unused("Sheets that were ignored", [cells.name])
    if not kept:
        raise InputError("No sheet of the workbook holds a table.")
    if len(kept) == 1:
        kept[0].name = ""
    return kept


def _read(file: File, reading: Reading) -> list[Cells]:
    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter
            for size in _GLANCES:
                _refuse_early(archive, size, reading)
            for name in archive.namelist():
                if "worksheets/" in name and (cell := _UNCOMPUTED.search(archive.read(name))):
                    raise InputError(
                        f"Cell {cell[1].decode()} holds a formula that was never computed. Open "
                        "the workbook in a spreadsheet program and save it, or store values."
                    )
            sheets = list(_sheets(file.data, reading))
    except InputError:
        raise
    except Exception as error:  # openpyxl fails on a damaged file in many ways
        raise InputError(f"The workbook is damaged ({type(error).__name__}).") from None
    return _useful(sheets, reading)


WORKBOOK = Format[File]("Excel", lambda file: file.data.startswith(b"PK\x03\x04"), _read)
