"""Excel, Parquet, NumPy and MATLAB files, opened without trusting their sizes or unpickling."""

import io
import pickle
import re
import subprocess
import sys
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mdidm._drafts import Draft, Reading, category_text
from mdidm._errors import InputError
from mdidm._io._arrays import Arrays, as_arrays, graph_of, holds_graph
from mdidm._io._cells import normalise
from mdidm._io._files import MOST_LINES, File, damage, stem
from mdidm._io._headings import endpoints, find_header, graph_column
from mdidm._io._node_tables import is_node_table
from mdidm._io._table import Table, parse_table
from mdidm._limits import MB, require_memory, unpacked_bytes

#: A formula without a result. An empty text is a result, and has t="str".
_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
#: The arrays in which SciPy saves a sparse matrix.
_SPARSE = re.compile("format|shape|data|indices|indptr|coords|row|col|offsets|_is_array")
_TOO_LARGE = 3
_MATLAB_READER = f"""
import io, math, pickle, sys
from scipy.io import loadmat, whosmat
data = sys.stdin.buffer.read()
shapes = [(shape, kind == "sparse") for _, shape, kind in whosmat(io.BytesIO(data))]
size = sum(max(shape) if sparse else math.prod(shape) for shape, sparse in shapes)
if 8 * size > int(sys.argv[1]):
    sys.exit({_TOO_LARGE})
pickle.dump(loadmat(io.BytesIO(data), spmatrix=False), sys.stdout.buffer)
"""


def _members(data: bytes) -> dict[str, bytes]:
    """Return the files in a zip, whose declared sizes were checked when it was unpacked."""
    with damage("The archive", Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {each.filename: archive.open(each).read(each.file_size) for each in archive.filelist}


def workbook_beginnings(data: bytes, sizes: Sequence[int]) -> Iterator[bytes]:
    """Yield a long workbook with its sheets cut to each size, as openpyxl scans a whole sheet."""
    endings = {b"</row>": b"</sheetData></worksheet>", b"</si>": b"</sst>"}
    members = _members(data)
    for size in (size for size in sizes if max(map(len, members.values())) > 2 * size):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as short:
            for name, content in members.items():
                for end, ending in endings.items():
                    if len(content) > size and (stop := content.rfind(end, 0, size)) > 0:
                        content = content[:stop] + end + ending
                short.writestr(name, content)
        yield buffer.getvalue()


def _sheets(data: bytes, reading: Reading) -> Iterator[Table]:
    """Yield a table for each visible sheet of a workbook that is not empty."""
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
            row = ["" if cell is None else normalise(category_text(cell).strip()) for cell in raw]
            if any(row) and not row[0].startswith("# "):
                rows[number] = row
        if rows:
            yield find_header(Table.of_rows([*rows.values()], [*rows], name=sheet.title), reading)


def read_workbook(file: File, reading: Reading) -> list[Table]:
    """Return the table on each visible sheet of an `.xlsx` file, but for sheets of notes."""
    for name, content in _members(file.data).items():
        if "worksheets/" in name and (cell := _UNCOMPUTED.search(content)):
            raise InputError(
                f"Cell {cell[1].decode()} holds a formula that was never computed. Open the "
                "workbook in a spreadsheet program and save it, or store values."
            )
    # openpyxl warns of styles and extensions, and fails on a damaged file in many ways.
    with warnings.catch_warnings(action="ignore"), damage("The workbook", Exception):
        sheets = list(_sheets(file.data, reading))
    has_edges = any(endpoints(sheet.header) for sheet in sheets)
    kept = []
    for sheet in sheets:
        is_headed = sheet.header or graph_column(sheet.row(0), reading) is not None
        is_tabular = len(sheet) > 1 and sheet.widths[-1] > 1 and not has_edges
        if is_headed or is_tabular or len(sheets) == 1 or is_node_table(sheet):
            kept.append(sheet)
        else:
            reading.unused("Sheets that were ignored", [sheet.name])
    if not kept:
        raise InputError("No sheet of the workbook holds a table.")
    return kept if len(kept) > 1 else [replace(kept[0], name="")]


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

    with damage("The Parquet file", pa.ArrowException, OSError, UnicodeError):
        content = parquet.ParquetFile(io.BytesIO(file.data))
        groups = list(map(content.metadata.row_group, range(content.num_row_groups)))
        values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        reading.limit(values, 5 * MOST_LINES, "values")
        size = 100 * values + 4 * sum(group.total_byte_size for group in groups)
        require_memory(size, f"Reading {values:,} values", "Use a part of the data.")
        table = content.read(use_threads=False)
        if "edge_index" in table.column_names and table.num_rows:
            return [graph_of(as_arrays(row), reading, "Parquet") for row in table.to_pylist()]
        cells = parse_table(_as_csv(table, reading), reading, ",")
    if len(cells) < 2:
        raise InputError("The table is empty.")
    return [cells.with_header()]


def _load_npy(data: bytes) -> Any:
    """Return the array, or None if it is pickled."""
    if re.match(rb"(?s).{10,12}\{'descr': [^\n]*'\|O'", data):
        return None
    with damage("The array", Exception):  # NumPy's header parser fails in many ways
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    require_memory(40 * array.size, f"An array of shape {array.shape}", "Save it as sparse.")
    return array


def _checked(matrix: Any) -> Any:
    """Return a sparse matrix once its indices are checked. Bad ones would crash SciPy."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    require_memory(100 * max(matrix.shape), f"A matrix of shape {matrix.shape}", "Use a part.")
    return matrix


def load_npz(data: bytes, name: str, reading: Reading) -> Arrays:
    """Return the arrays, with sparse ones put together. SciPy's one matrix is called `name`."""
    found = {k.removesuffix(".npy").lower(): _load_npy(v) for k, v in _members(data).items()}
    arrays = {key: array for key, array in found.items() if array is not None}
    if not arrays:
        raise InputError("The arrays hold pickled objects, which are never opened.")
    reading.unused("Arrays of pickled objects, which are never opened", found.keys() - arrays)
    with damage("The sparse matrix", Exception):
        if "format" in arrays and "shape" in arrays:
            others = {key: array for key, array in arrays.items() if not _SPARSE.fullmatch(key)}
            return others | {name: _checked(sparse.load_npz(io.BytesIO(data)))}
        for prefix in [key.removesuffix("indptr") for key in arrays if key.endswith("indptr")]:
            *parts, shape = (arrays.pop(prefix + k) for k in ("data", "indices", "indptr", "shape"))
            arrays[prefix[:-1] or name] = _checked(sparse.csr_array(tuple(parts), tuple(shape)))
    return arrays


def read_numpy(file: File, reading: Reading) -> Sequence[Draft | Arrays]:
    """Return the graphs in an `.npy` or `.npz` file, or its arrays if none of them has edges."""
    name = stem(file.name).lower()
    if file.data.startswith(b"PK"):
        arrays = load_npz(file.data, name, reading)
    elif (array := _load_npy(file.data)) is None:
        raise InputError("The array holds pickled objects, which are never opened.")
    else:
        arrays = {name: array}
    return [graph_of(arrays, reading, "NumPy") if holds_graph(arrays) else arrays]


def read_matlab(file: File, reading: Reading) -> Sequence[Draft | Arrays]:
    """Return the graphs in a `.mat` file up to version 7, or its arrays if none has edges.

    A child process reads it, as one damaged byte can crash SciPy.
    """
    command = [sys.executable, "-P", "-c", _MATLAB_READER, str(unpacked_bytes())]
    child = subprocess.run(command, input=file.data, capture_output=True)
    if child.returncode == _TOO_LARGE or len(child.stdout) > unpacked_bytes():
        raise InputError(f"It unpacks to more than the limit of {unpacked_bytes() // MB:,} MB.")
    if child.returncode:
        raise InputError("The MATLAB file is truncated or damaged.")
    content = pickle.loads(child.stdout)  # which that process made, of SciPy's arrays
    variables = [(name, value) for name, value in content.items() if not name.startswith("__")]
    arrays = {}
    for name, value in variables:
        if value.dtype.names and value.size == 1:  # a struct, such as SuiteSparse's `Problem`
            variables += [(key, value.flat[0][key]) for key in value.dtype.names]
        elif sparse.issparse(value):
            with damage("The sparse matrix", ValueError):
                arrays[name.lower()] = _checked(value)
        else:
            arrays[name.lower()] = value[0] if value.shape[:1] == (1,) and value.size > 1 else value
    return [graph_of(arrays, reading, "MATLAB") if holds_graph(arrays) else arrays]
