"""Formats of several files: TU data sets, the Open Graph Benchmark, and mdidm's CSV export."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, as_number, check_version, split_names
from mdidm._errors import InputError
from mdidm._io._arrays import Arrays, graph_of
from mdidm._io._binary_files import load_npz
from mdidm._io._files import File, base_name, blame, folder, parse_json, stem
from mdidm._io._table import parse_table
from mdidm._types import Floats, Ints

#: The files of one data set, by their role in it. Its main file is first.
FileSet = dict[str, File]
_TU_PART = re.compile(
    r"(?:(.*)_)?(?:(a|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt|(mdidm)\.json)",
    re.IGNORECASE,
)
_OGB_SPLITS = ("train.csv", "valid.csv", "test.csv")
_OGB_PART = re.compile(
    r"(edge|num-(node|edge)-list|(node|edge|graph)[-_]\w+)\.csv|(data|\w+-label)\.npz"
)


def _find_tu(files: Sequence[File]) -> list[FileSet]:
    sets: dict[tuple[str, str], FileSet] = {}
    for file in files:
        if match := _TU_PART.fullmatch(base_name(file.name)):
            key = folder(file.name).rstrip("/"), match[1] or ""
            sets.setdefault(key, {})[(match[2] or match[3]).lower()] = file
    for (_, name), parts in sets.items():
        has_graphs = "graph_indicator" in parts
        if ("a" in parts) != has_graphs and (has_graphs or len(parts) > 1):
            missing = "A" if has_graphs else "graph_indicator"
            raise InputError(f"{files[0].name}: The TU data set lacks {name}_{missing}.txt.")
    return [dict(sorted(parts.items())) for parts in sets.values() if "graph_indicator" in parts]


def _tu_indices(file: File, width: int, high: int) -> Ints:
    """Return a table of nodes from 1 to `high` if it is two columns wide, and else of graphs."""
    with blame(file.name):
        text = file.text if file.data.strip() or width == 1 else ""
        table = parse_table(text, Reading()).matrix(width)
        is_valid = (table >= width - 1) & (table <= high) & (table == np.floor(table))
        for row, column in np.argwhere(~is_valid):
            what = f"node; there are nodes 1 to {high:,}" if width == 2 else "graph"
            raise InputError(f"Line {row + 1} names {table[row, column]:g}, an unknown {what}.")
    return table.astype(np.int64)


def _tu_columns(parts: FileSet, owner: str, *rows: int) -> dict[str, Floats]:
    """Return the labels and attributes of each "graph", "node" or "edge", in PyG's order.

    Their number must be one of `rows`.
    """
    found: dict[str, Floats] = {}
    for kind in ("label", "attribute") if owner == "graph" else ("attribute", "label"):
        if (file := parts.get(f"{owner}_{kind}s")) and rows[0]:
            with blame(file.name):
                table = parse_table(file.text, Reading()).matrix()
                if len(table) not in rows:
                    raise InputError(
                        f"It has {len(table):,} rows, but there are {rows[0]:,} {owner}s."
                    )
            is_single = kind == "label" and table.shape[1] == 1
            found |= {kind if is_single else f"{kind}[{i}]": v for i, v in enumerate(table.T)}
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
    """Return one draft with all the graphs of a TU data set."""
    name = base_name(parts["a"].name)[: -len("A.txt")].removesuffix("_")
    owners = _tu_indices(parts["graph_indicator"], 1, 2**53)[:, 0]
    numbers, sizes = np.unique(owners, return_counts=True)
    with blame(parts["graph_indicator"].name):
        reading.admit(*sizes.tolist() or [0])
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
    if sorted(split_names(reading.options.get("features", ""))) == ["attribute", "label"]:
        reading.options["features"] = "attribute,label"
    if labels and len(labels) < len(draft.nodes):
        readings = {"label": "the node labels", "attribute": "the numeric node attributes"}
        readings["attribute,label"] = "both"
        reading.choose("features", "What are the node features?", readings, "label")
    draft.names = [f"{name} {index}".strip() for index in range(len(sizes))]
    about = _tu_columns(parts, "graph", len(numbers), numbers[-1] if numbers[0] else 0)
    for key, values in about.items():
        if len(values) > len(numbers):
            reading.note(f"{len(values) - len(numbers):,} graphs without nodes were left out.")
            about[key] = values[numbers - 1]
    if about:
        values = about.pop(next(iter(about)))
        whole = (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        draft.labels = values.astype(np.int64) if whole else values
        draft.attributes = about
    return [draft]


def _find_ogb(files: Sequence[File]) -> list[FileSet]:
    sets = []
    for main in files:
        name = base_name(main.name)
        raw = folder(main.name)
        if name == "num-node-dict.csv":
            raise InputError(f"{main.name}: This OGB graph is heterogeneous, which is not read.")
        if name == "num-node-list.csv" or (name, base_name(raw)) == ("data.npz", "raw"):
            beside = [file for file in files if folder(file.name) == raw]
            parts = [file for file in beside if _OGB_PART.fullmatch(base_name(file.name))]
            splits = [file for file in files if base_name(file.name) in _OGB_SPLITS]
            splits = [f for f in splits if f.name.startswith(raw.removesuffix("raw"))]
            parts += [f for f in splits if folder(f.name) == folder(splits[0].name)]
            sets.append({stem(file.name).replace("-", "_"): file for file in [main, *parts]})
    return sets


def _ogb_table(file: File) -> Any:
    """Return a table's numbers, which stay whole if they are. An empty label is a gap."""
    table = parse_table(file.text if file.data.strip() else "", Reading())
    numbers = table.matrix(gaps=True)
    if "label" in base_name(file.name) and len(table):
        by_line = np.full((len(file.text.splitlines()), numbers.shape[1]), np.nan)
        by_line[table.lines - 1] = numbers
        numbers = by_line
    is_whole = b"." not in file.data and np.isfinite(numbers).all() and not (numbers % 1).any()
    return numbers.astype(np.int64) if is_whole else numbers


def _read_ogb(parts: FileSet, reading: Reading) -> list[Draft]:
    """Return one draft with all the graphs in OGB's folder `raw`."""
    raw = folder(next(iter(parts.values())).name)
    arrays: Arrays = {}
    for role, file in parts.items():
        with blame(file.name):
            if base_name(file.name).endswith(".npz"):
                arrays |= load_npz(file.data, role, reading)
            else:
                arrays[role.replace("_list", "s_list")] = _ogb_table(file)
    with blame(raw):
        if "data" not in parts:
            if lacking := [role for role in ("edge", "num_edge_list") if role not in parts]:
                raise InputError(f"The OGB data set lacks {lacking[0].replace('_', '-')}.csv.gz.")
            arrays["edge_index"] = arrays.pop("edge").T
        draft = graph_of(arrays, reading)
    if "data" not in parts:  # the files do not say whether OGB adds each edge's reverse
        draft.directed = None
    draft.title = stem(raw.removesuffix("raw").rstrip("/")) or "OGB"
    draft.names = [f"{draft.title} {index}" for index in range(len(draft.sizes))]
    return [draft]


def _find_exports(files: Sequence[File]) -> list[FileSet]:
    by_name = {file.name: file for file in files}
    places = [name.removesuffix("mdidm.json") for name in by_name if name.endswith("mdidm.json")]
    roles = ("nodes.csv", "edges.csv", "mdidm.json")
    whole = [place for place in places if all(place + role in by_name for role in roles)]
    return [{role: by_name[place + role] for role in roles} for place in whole]


def _export_table(file: File) -> dict[Any, Any]:
    """Return the columns of a table that mdidm wrote, to the letter."""
    rows = csv.reader(io.StringIO(file.data.decode("utf-8-sig"), newline=""), strict=True)
    cells = [[cell.removeprefix("'") if cell else None for cell in row] for row in rows if row]
    return {str(name): column for name, *column in zip(*cells, strict=True)}


def _read_export(parts: FileSet, reading: Reading) -> list[Draft]:
    with blame(folder(parts["nodes.csv"].name)):
        try:
            nodes = _export_table(parts["nodes.csv"])
            edges = _export_table(parts["edges.csv"])
            keys = [nodes.pop("id"), edges.pop("source"), edges.pop("target")]
        except (csv.Error, KeyError, ValueError):
            fault = "The tables are no longer as mdidm wrote them. Read them without mdidm.json."
            raise InputError(fault) from None
        reading.admit(len(keys[0]))
        draft = Draft.from_ids(*keys, lines=range(2, len(keys[1]) + 2), nodes=nodes, edges=edges)
        return [replace(draft, directed=None, roles=parse_json(parts["mdidm.json"].text) or {})]


def read_data_sets(files: Sequence[File], reading: Reading) -> tuple[list[Draft], Sequence[File]]:
    """Return the drafts of the data sets among `files`, and the files that are left to read."""
    for format, find, read in (
        ("TU", _find_tu, _read_tu),
        ("OGB", _find_ogb, _read_ogb),
        ("CSV export", _find_exports, _read_export),
    ):
        if sets := find(files):
            drafts = [
                replace(draft, file=next(iter(parts.values())).name, format=format)
                for parts in sets
                for draft in read(parts, reading)
            ]
            used = {file.name for parts in sets for file in parts.values()}
            others = [file for file in files if file.name not in used]
            if read is _read_export:  # which is one graph, and goes by the name of its zip
                return [replace(d, file=folder(d.file) or d.file) for d in drafts], others
            names = [base_name(file.name) for file in others]
            reading.unused("Files beside the data set that were not read", names)
            return drafts, []
    return [], files
