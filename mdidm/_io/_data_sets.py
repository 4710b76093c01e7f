"""Formats of several files: TU data sets, the Open Graph Benchmark, and mdidm's CSV export."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, as_number, check_version, positions, split_names
from mdidm._errors import InputError
from mdidm._io._array_files import load_npz
from mdidm._io._arrays import Arrays, graph_of
from mdidm._io._files import File, base_name, blame, parse_json, stem
from mdidm._io._table import Table, number_table, parse_table
from mdidm._text import count
from mdidm._types import Floats, Ints

#: The files of one data set, by their role in it. Its main file is first.
FileSet = dict[str, File]
_TU_PART = re.compile(
    r"(?:(.*)_)?(?:(a|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt|(mdidm)\.json)",
    re.IGNORECASE,
)
_OGB_COUNTS = {"num_node_list": "num_nodes_list", "num_edge_list": "num_edges_list"}
_OGB_PART = re.compile(
    r"(edge|num-(node|edge)-list|(node|edge|graph)[-_]\w+)\.csv|(data|\w+-label)\.npz"
)


def _parsed(file: File) -> Table:
    return parse_table(file.text if file.data.strip() else "", Reading())


def _find_tu(files: Sequence[File]) -> list[FileSet]:
    sets: dict[tuple[str, str], FileSet] = {}
    for file in files:
        if match := _TU_PART.fullmatch(base_name(file.name)):
            key = file.name.rpartition("/")[0].rstrip("/"), match[1] or ""
            sets.setdefault(key, {})[(match[2] or match[3]).lower()] = file
    for (_, name), parts in sets.items():
        has_graphs = "graph_indicator" in parts
        if ("a" in parts) != has_graphs and (has_graphs or len(parts) > 1):
            missing = "A" if has_graphs else "graph_indicator"
            raise InputError(f"{files[0].name}: The TU data set lacks {name}_{missing}.txt.")
    return [dict(sorted(parts.items())) for parts in sets.values() if "graph_indicator" in parts]


def _tu_table(source: File, rows: int | None = None, owner: str = "") -> Floats:
    with blame(source.name):
        table = number_table(_parsed(source))
        if rows is not None and len(table) != rows:
            raise InputError(f"It has {len(table):,} rows, but there are {rows:,} {owner}s.")
    return table


def _tu_indices(source: File, width: int, high: float) -> Ints:
    table = _tu_table(source)
    with blame(source.name):
        if table.shape[1] != width:
            wrong = f"Each line must have {count(width, 'number')}, not {table.shape[1]}."
            raise InputError(wrong if len(table) else "The file is empty.")
        bad = ~((table >= (width == 2)) & (table <= high) & (table == np.floor(table)))
        if bad.any():
            row, column = np.argwhere(bad)[0]
            what = f"node; there are nodes 1 to {high:,}" if width == 2 else "graph"
            raise InputError(f"Line {row + 1} names {table[row, column]:g}, an unknown {what}.")
    return table.astype(np.int64)


def _tu_columns(parts: FileSet, owner: str, rows: int) -> dict[str, Any]:
    found = {}
    for kind in ("label", "attribute")[:: 1 if owner == "graph" else -1]:  # the order is PyG's
        if source := parts.get(f"{owner}_{kind}s"):
            table = _tu_table(source, rows, owner)
            for index, column in enumerate(table.T if rows else ()):
                single = kind == "label" and table.shape[1] == 1
                found[kind if single else f"{kind}[{index}]"] = column
    return found


def _tu_export(whole: Draft, source: File) -> list[Draft]:
    """Split an mdidm export into its graphs, each with the columns that it had."""
    record = parse_json(source.text)
    check_version(record)
    drafts = []
    start = 0
    try:
        node_table, edge_table = (
            {name: table[f"attribute[{i}]"] for i, name in enumerate(record[key]) if table}
            for key, table in (("node_columns", whole.nodes), ("edge_columns", whole.edges))
        )
        if (np.diff(whole.sources) < 0).any():
            raise ValueError("the edges were reordered")
        for index, (size, saved) in enumerate(zip(whole.sizes, record["graphs"], strict=True)):
            span = slice(*np.searchsorted(whole.sources, [start, start + size]))
            ends = whole.sources[span] - start, whole.targets[span] - start
            title = record["name"] if isinstance(record.get("name"), str) else whole.title
            draft = Draft([size], *ends, True, roles=saved["roles"], title=title)
            draft.nodes = {k: node_table[k][start : start + size] for k in draft.roles["features"]}
            draft.nodes |= saved["nodes"]
            draft.edges = {k: v[span] for k, v in edge_table.items()} | saved["edges"]
            if any(len(column) != size for column in draft.nodes.values()):
                raise ValueError("a column has the wrong length")
            draft.labels = None if record["labels"] is None else [record["labels"][index]]
            if record["numeric_labels"]:
                draft.labels = [float(label) for label in draft.labels]
            draft.attributes = {
                name: [v[index] if kind == "text" else as_number(v[index])]
                for name, kind, v in record["attributes"]
            }
            if "rows" in record:
                draft.rows = [int(record["rows"][index]) - index]  # from the graphs before it
            drafts.append(draft)
            start += size
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError("It does not match the other files. Remove it to read those.") from None
    return drafts


def _read_tu(parts: FileSet, reading: Reading) -> list[Draft]:
    name = base_name(parts["a"].name)[: -len("A.txt")].removesuffix("_")
    owners = _tu_indices(parts["graph_indicator"], 1, 2**53)[:, 0]
    numbers, sizes = np.unique(owners, return_counts=True)
    with blame(parts["graph_indicator"].name):
        for size in sizes.tolist():
            reading.admit(size)
    ends = _tu_indices(parts["a"], 2, len(owners)) - 1
    if (across := np.flatnonzero(owners[ends[:, 0]] != owners[ends[:, 1]])).size:
        raise InputError(f"{parts['a'].name}: Line {across[0] + 1} joins two different graphs.")
    order = np.argsort(owners, kind="stable")
    sources, targets = np.argsort(order)[ends.T]
    # The format lists both directions, so a file that lists none twice leaves the direction open.
    keys = sources * len(owners) + targets
    mutual = np.isin(keys, (targets * len(owners) + sources)[sources != targets]).any()
    draft = Draft(sizes.tolist(), sources, targets, True if mutual else None)
    draft.title = name
    draft.lines = range(1, len(ends) + 1)
    draft.nodes = {k: v[order] for k, v in _tu_columns(parts, "node", len(owners)).items()}
    draft.edges = _tu_columns(parts, "edge", len(ends))
    if "mdidm" in parts:
        with blame(parts["mdidm"].name):
            return _tu_export(draft, parts["mdidm"])

    labels = [key for key in draft.nodes if key.startswith("label")]
    draft.features = labels or list(draft.nodes) or None
    draft.numbered = True
    if sorted(split_names(reading.options.get("features", ""))) == ["attribute", "label"]:
        reading.options["features"] = "attribute,label"
    if labels and len(labels) < len(draft.nodes):
        readings = {"label": "the node labels", "attribute": "the numeric node attributes"}
        readings["attribute,label"] = "both"
        reading.choose("features", "What are the node features?", readings, "label")
    draft.names = [f"{name} {index}".strip() for index in range(len(sizes))]
    about = _tu_graph_columns(parts, numbers, reading)
    if about:
        values = about.pop(next(iter(about)))
        whole = (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        draft.labels = values.astype(np.int64) if whole else values
        draft.attributes = about
    return [draft]


def _tu_graph_columns(parts: FileSet, numbers: Ints, reading: Reading) -> dict[str, Any]:
    source = parts.get("graph_labels") or parts.get("graph_attributes")
    rows = 0 if source is None else len(_tu_table(source))
    if rows > len(numbers) and numbers[0] >= 1 and numbers[-1] == rows:
        reading.count("Graphs without nodes, which were left out", rows - len(numbers))
        return {key: v[numbers - 1] for key, v in _tu_columns(parts, "graph", rows).items()}
    return _tu_columns(parts, "graph", len(numbers))


def _folder(file: File) -> str:
    return file.name.rpartition("/")[0]


def _find_ogb(files: Sequence[File]) -> list[FileSet]:
    sets = []
    for main in files:
        name = base_name(main.name)
        raw = _folder(main)
        if name == "num-node-dict.csv":
            raise InputError(f"{main.name}: This OGB graph is heterogeneous, which is not read.")
        if name != "num-node-list.csv" and (name, base_name(raw)) != ("data.npz", "raw"):
            continue
        inside = [f for f in files if _folder(f) == raw and _OGB_PART.fullmatch(base_name(f.name))]
        parts = {stem(file.name).replace("-", "_"): file for file in [main, *inside]}
        splits = [f for f in files if re.fullmatch(r"(train|valid|test)\.csv", base_name(f.name))]
        splits = [f for f in splits if f.name.startswith(raw.removesuffix("raw"))]
        sets.append(parts | {stem(f.name): f for f in splits if _folder(f) == _folder(splits[0])})
    return sets


def _ogb_table(file: File) -> Any:
    """Return a table's numbers, which stay whole if they are. An empty label is a gap."""
    table = _parsed(file)
    numbers = number_table(table, gap=np.nan)
    if "label" in base_name(file.name) and len(table):
        by_line = np.full((len(file.text.splitlines()), numbers.shape[1]), np.nan)
        by_line[table.lines - 1] = numbers
        numbers = by_line
    is_whole = b"." not in file.data and np.isfinite(numbers).all() and not (numbers % 1).any()
    return numbers.astype(np.int64) if is_whole else numbers


def _read_ogb(parts: FileSet, reading: Reading) -> list[Draft]:
    main = next(iter(parts.values()))
    arrays: Arrays = {}
    for role, file in parts.items():
        with blame(file.name):
            if base_name(file.name).endswith(".npz"):
                arrays |= load_npz(file.data, role, reading)
            else:
                arrays[_OGB_COUNTS.get(role, role)] = _ogb_table(file)
    with blame(_folder(main) or main.name):
        if "data" not in parts:
            if lacking := [role for role in ("edge", "num_edge_list") if role not in parts]:
                raise InputError(f"The OGB data set lacks {lacking[0].replace('_', '-')}.csv.gz.")
            arrays["edge_index"] = arrays.pop("edge").T
        draft = graph_of(arrays, reading)
    if "data" not in parts:  # the files do not say whether OGB adds each edge's reverse
        draft.directed = None
    draft.title = stem(_folder(main).removesuffix("raw").rstrip("/")) or "OGB"
    draft.names = [f"{draft.title} {index}" for index in range(len(draft.sizes))]
    return [draft]


def _export_table(source: File, required: Sequence[str]) -> dict[str, Any]:
    """Return the columns of a table that mdidm wrote, to the letter."""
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


def _find_exports(files: Sequence[File]) -> list[FileSet]:
    by_name = {file.name: file for file in files}
    folders = [
        f.name.removesuffix("mdidm.json") for f in files if base_name(f.name) == "mdidm.json"
    ]
    roles = ("nodes.csv", "edges.csv", "mdidm.json")
    whole = [folder for folder in folders if all(folder + role in by_name for role in roles)]
    return [{role: by_name[folder + role] for role in roles} for folder in whole]


def _read_export(parts: FileSet, reading: Reading) -> Draft:
    nodes, edges, record = parts.values()
    with blame(nodes.name):
        node_table = _export_table(nodes, ["id"])
        ids = [str(key) for key in node_table.pop("id")]
        reading.admit(len(ids))
    with blame(edges.name):
        edge_table = _export_table(edges, ["source", "target"])
        lines = range(2, len(edge_table["source"]) + 2)
        ends = [positions(ids, edge_table.pop(end), lines) for end in ("source", "target")]
    with blame(record.name):
        roles = parse_json(record.text)
    return Draft([len(ids)], ends[0], ends[1], None, ids, node_table, edge_table, roles=roles or {})


def read_data_sets(
    files: Sequence[File], order: dict[str, int], reading: Reading
) -> tuple[list[Draft], Sequence[File]]:
    """Return the drafts of the data sets among `files`, and the files that are left to read.

    `order` gives each file's place, and gets that of each export's folder.
    """
    for format, find, read in (("TU", _find_tu, _read_tu), ("OGB", _find_ogb, _read_ogb)):
        if sets := find(files):
            others = [base_name(file.name) for file in _others(files, sets)]
            reading.unused("Files beside the data set that were not read", others)
            return [
                replace(draft, file=next(iter(parts.values())).name, format=format)
                for parts in sets
                for draft in read(parts, reading)
            ], []
    sets = _find_exports(files)
    drafts = []
    for parts in sets:
        folder = _folder(parts["nodes.csv"]) or "nodes.csv"
        order[folder] = order[parts["nodes.csv"].name]
        drafts.append(replace(_read_export(parts, reading), file=folder, format="CSV export"))
    return drafts, _others(files, sets)


def _others(files: Sequence[File], sets: Sequence[FileSet]) -> list[File]:
    used = {file.name for parts in sets for file in parts.values()}
    return [file for file in files if file.name not in used]
