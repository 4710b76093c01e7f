"""mdidm's own CSV export, which is read to the letter and without any guess."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from mdidm._drafts import Draft, Reading, positions
from mdidm._errors import InputError
from mdidm._io._files import File, base_name, blame, parse_json
from mdidm._io._format import Bundle, FileSet


def _table(source: File, required: Sequence[str]) -> dict[str, Any]:
    try:
        stream = io.StringIO(source.data.decode("utf-8-sig"), newline="")
        rows = [
            [cell.removeprefix("'") if cell else None for cell in row]
            for row in csv.reader(stream, strict=True)
            if row
        ]
        table = {str(name): column for name, *column in zip(*rows, strict=True)}
        if not table.keys() >= set(required):
            raise ValueError("a column is missing")
    except (csv.Error, ValueError):
        raise InputError(
            "The table is no longer as mdidm wrote it. Read it without mdidm.json."
        ) from None
    return table


def _find(files: Sequence[File]) -> list[FileSet]:
    by_name = {file.name: file for file in files}
    folders = [
        f.name.removesuffix("mdidm.json") for f in files if base_name(f.name) == "mdidm.json"
    ]
    roles = ("nodes.csv", "edges.csv", "mdidm.json")
    whole = [folder for folder in folders if all(folder + role in by_name for role in roles)]
    return [{role: by_name[folder + role] for role in roles} for folder in whole]


def _read(parts: FileSet, reading: Reading) -> list[Draft]:
    nodes, edges, record = parts.values()
    with blame(nodes.name):
        node_table = _table(nodes, ["id"])
        ids = [str(key) for key in node_table.pop("id")]
        reading.admit(len(ids))
    with blame(edges.name):
        edge_table = _table(edges, ["source", "target"])
        lines = range(2, len(edge_table["source"]) + 2)
        ends = [positions(ids, edge_table.pop(end), lines) for end in ("source", "target")]
    with blame(record.name):
        roles = parse_json(record.text)
    draft = Draft([len(ids)], ends[0], ends[1], None, ids, node_table, edge_table)
    draft.roles = roles or {}
    return [draft]


CSV_EXPORT = Bundle("CSV export", _find, _read)
