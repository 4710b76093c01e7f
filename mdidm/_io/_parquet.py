"""Parquet: a table like any other, or a graph in each row as on the Hugging Face Hub."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._arrays import as_arrays, graph_of
from mdidm._io._cells import Cells, glance
from mdidm._io._files import File, require_lines
from mdidm._io._format import Format
from mdidm._limits import require_memory


def _as_csv(table: Any, reading: Reading) -> str:
    """Arrow writes each number so that it reads back exactly. A list becomes one cell."""
    import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
    from pyarrow import compute, csv

    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            if hasattr(column.type, "value_field"):
                column = compute.binary_join(column.cast(pa.list_(pa.string())), ", ")
            elif not pa.types.is_integer(column.type) and not pa.types.is_floating(column.type):
                column = column.cast(pa.string())
            columns["" if name == "__index_level_0__" else name] = column
        except pa.ArrowException:
            reading.unused("Columns of nested or binary values, which were ignored", [name])
    csv.write_csv(
        pa.table(dict(sorted(columns.items(), key=lambda c: c[0] != ""))), sink := io.BytesIO()
    )
    return sink.getvalue().decode()


def _read(file: File, reading: Reading) -> Sequence[Draft | Cells]:
    import pyarrow as pa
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
            return [graph_of(as_arrays(row), reading) for row in table.to_pylist()]
        cells = glance(_as_csv(table, reading), reading, ",")
    except InputError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The Parquet file is truncated or damaged ({error}).") from None
    return [replace(cells, headed=True)]


PARQUET = Format[File]("Parquet", lambda file: file.data.startswith(b"PAR1\x15"), _read)
