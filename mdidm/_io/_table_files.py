"""Tables in Excel and Parquet files."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mdidm._drafts import Draft, Reading, category_text
from mdidm._errors import InputError
from mdidm._io._arrays import as_arrays, graph_of
from mdidm._io._cells import are_whole, normalise
from mdidm._io._files import File, require_lines
from mdidm._io._headings import graph_column
from mdidm._io._side_tables import is_node_table
from mdidm._io._table import Table, parse_table
from mdidm._limits import require_memory

#: How many bytes of each sheet are tried for too many nodes, before all of it is read.
_GLANCES = (750_000, 5_000_000)
#: A formula without a result. An empty text is a result, and has t="str".
_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def _sheets(data: bytes, reading: Reading) -> Iterator[Table]:
    import openpyxl

    budget = 20_000_000
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            reading.unused("Sheets that were ignored", [sheet.title])
            continue
        sheet.reset_dimensions()  # the declared ones are often wrong
        rows = {}
        for number, raw in enumerate(sheet.iter_rows(values_only=True), 1):
            budget -= len(raw) + 10
            if budget < 0:
                raise InputError("The workbook has too many cells. Save it as CSV.")
            row = ["" if v is None else category_text(v).strip() for v in raw]
            if any(row) and not row[0].startswith("# "):
                rows[number] = list(map(normalise, row))
        if rows:
            yield Table.of_rows(list(rows.values()), list(rows), name=str(sheet.title))


def _beginning(archive: zipfile.ZipFile, size: int) -> bytes:
    """Return the workbook with only the first rows of each sheet."""
    # openpyxl scans all of a sheet before it gives the first row.
    endings = {b"</row>": b"</sheetData></worksheet>", b"</si>": b"</sst>"}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as short:
        for member in archive.infolist():
            data = archive.open(member).read(size)
            for end, ending in endings.items():
                if member.file_size > size and end in data:
                    data = data[: data.rindex(end)] + end + ending
            short.writestr(member.filename, data)
    return buffer.getvalue()


def limit_nodes(top: Table, reading: Reading) -> None:
    """Refuse an edge list or a matrix whose first rows already have too many nodes."""
    start = top.edge_header
    if graph_column(top.row(start or 0), reading) is not None or is_node_table(top):
        return
    if start is not None and any("smiles" in cell.lower() for cell in top.row(start)):
        return
    ids = top[(start or 0) + 1 :].distinct(*top.end_columns)
    if start is not None or (top.widths.max() <= 3 and are_whole(ids)):
        reading.limit(len(ids))
    else:
        reading.limit(int(top.widths[-1]) - 1)


def _limit_sheets(archive: zipfile.ZipFile, reading: Reading) -> None:
    for size in _GLANCES:
        sheets: list[Table] = []
        if any(member.file_size > 2 * size for member in archive.infolist()):
            with suppress(Exception):  # the full reading finds the fault, if it is one
                sheets += _sheets(_beginning(archive, size), Reading())
        for sheet in sheets:
            limit_nodes(sheet, reading)


def _without_notes(sheets: list[Table], reading: Reading) -> list[Table]:
    """Return the sheets that hold edges, nodes or graphs."""
    has_edges = any(sheet.edge_header is not None for sheet in sheets)
    kept = []
    for sheet in sheets:
        is_tabular = len(sheet) > 1 and sheet.widths[-1] > 1 and not has_edges
        is_headed = sheet.edge_header is not None or graph_column(sheet.row(0), reading) is not None
        if is_tabular or is_headed or len(sheets) == 1 or is_node_table(sheet):
            kept.append(sheet)
        else:
            reading.unused("Sheets that were ignored", [sheet.name])
    if not kept:
        raise InputError("No sheet of the workbook holds a table.")
    return kept if len(kept) > 1 else [replace(kept[0], name="")]


def read_workbook(file: File, reading: Reading) -> list[Table]:
    """Return the table on each visible sheet of an `.xlsx` file."""
    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter
            if reading.max_nodes is not None:
                _limit_sheets(archive, reading)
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
    return _without_notes(sheets, reading)


def _as_csv(table: Any, reading: Reading) -> str:
    """Return an Arrow table as CSV, in which each number is exact and a list is one cell."""
    from pyarrow import csv

    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            if hasattr(column.type, "value_field"):
                column = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
            elif not pa.types.is_integer(column.type) and not pa.types.is_floating(column.type):
                column = column.cast(pa.string())
            columns["" if name == "__index_level_0__" else name] = column
        except pa.ArrowException:
            reading.unused("Columns of nested or binary values, which were ignored", [name])
    index_first = dict(sorted(columns.items(), key=lambda column: column[0] != ""))
    csv.write_csv(pa.table(index_first), sink := io.BytesIO())
    return sink.getvalue().decode()


def read_parquet(file: File, reading: Reading) -> Sequence[Draft | Table]:
    """Return a table, or the graph in each row if there is a column `edge_index`."""
    from pyarrow import parquet

    try:
        content = parquet.ParquetFile(io.BytesIO(file.data))
        groups = list(map(content.metadata.row_group, range(content.num_row_groups)))
        values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        require_lines(values // 5, reading)
        size = 100 * values + 4 * sum(group.total_byte_size for group in groups)
        require_memory(size, f"Reading {values:,} values", "Use a part of the data.")
        table = content.read(use_threads=False)
        if not table.num_rows or not table.num_columns:
            raise InputError("The table is empty.")
        if "edge_index" in table.column_names:
            return [graph_of(as_arrays(row), reading, "Parquet") for row in table.to_pylist()]
        return [replace(parse_table(_as_csv(table, reading), reading, ","), headed=True)]
    except InputError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The Parquet file is truncated or damaged ({error}).") from None
