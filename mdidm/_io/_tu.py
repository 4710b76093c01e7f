"""The TU format: a few text files that describe a whole collection."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, as_number, check_version, split_names
from mdidm._errors import InputError
from mdidm._io._files import File, base_name, blame, parse_json
from mdidm._io._format import Bundle, FileSet
from mdidm._io._numbers import number_table
from mdidm._text import count
from mdidm._types import Floats, Ints

_PART = re.compile(
    r"(?:(.*)_)?(?:(a|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt|(mdidm)\.json)",
    re.IGNORECASE,
)


def _name(file: File) -> str:
    return base_name(file.name)[: -len("A.txt")].removesuffix("_")


def _find(files: Sequence[File]) -> list[FileSet]:
    sets: dict[tuple[str, str], FileSet] = {}
    for file in files:
        if match := _PART.fullmatch(base_name(file.name)):
            key = file.name.rpartition("/")[0].rstrip("/"), match[1] or ""
            sets.setdefault(key, {})[(match[2] or match[3]).lower()] = file
    for (_, name), parts in sets.items():
        has_edges, has_graphs = "a" in parts, "graph_indicator" in parts
        if has_edges != has_graphs and (has_graphs or len(parts) > 1):
            missing = "A" if has_graphs else "graph_indicator"
            raise InputError(f"{files[0].name}: The TU data set lacks {name}_{missing}.txt.")
    return [dict(sorted(parts.items())) for parts in sets.values() if "graph_indicator" in parts]


def _table(source: File, rows: int | None = None, owner: str = "") -> Floats:
    with blame(source.name):
        table = number_table(source.text if source.data.strip() else "")
        if rows is not None and len(table) != rows:
            raise InputError(f"It has {len(table):,} rows, but there are {rows:,} {owner}s.")
    return table


def _whole(source: File, width: int, high: float) -> Ints:
    table = _table(source)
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


def _columns(parts: FileSet, owner: str, rows: int) -> dict[str, Any]:
    found = {}
    for kind in ("label", "attribute")[:: 1 if owner == "graph" else -1]:  # the order is PyG's
        if source := parts.get(f"{owner}_{kind}s"):
            table = _table(source, rows, owner)
            for index, column in enumerate(table.T if rows else ()):
                single = kind == "label" and table.shape[1] == 1
                found[kind if single else f"{kind}[{index}]"] = column
    return found


def _saved(whole: Draft, source: File) -> list[Draft]:
    """Split an mdidm export into its graphs, each with the columns that it had."""
    record = parse_json(source.text)
    check_version(record)
    drafts, start = [], 0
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


def _read(parts: FileSet, reading: Reading) -> list[Draft]:
    name = _name(parts["a"])
    owners = _whole(parts["graph_indicator"], 1, 2**53)[:, 0]
    numbers, sizes = np.unique(owners, return_counts=True)
    with blame(parts["graph_indicator"].name):
        for size in sizes.tolist():
            reading.admit(size)
    ends = _whole(parts["a"], 2, len(owners)) - 1
    if (across := np.flatnonzero(owners[ends[:, 0]] != owners[ends[:, 1]])).size:
        raise InputError(f"{parts['a'].name}: Line {across[0] + 1} joins two different graphs.")
    order = np.argsort(owners, kind="stable")
    sources, targets = np.argsort(order)[ends.T]
    # The format lists both directions, so a file that lists none twice leaves the direction open.
    keys = sources * len(owners) + targets
    mutual = np.isin(keys, (targets * len(owners) + sources)[sources != targets]).any()
    draft = Draft(sizes.tolist(), sources, targets, True if mutual else None)
    draft.title, draft.lines = name, range(1, len(ends) + 1)
    draft.nodes = {k: v[order] for k, v in _columns(parts, "node", len(owners)).items()}
    draft.edges = _columns(parts, "edge", len(ends))
    if "mdidm" in parts:
        with blame(parts["mdidm"].name):
            return _saved(draft, parts["mdidm"])

    labels = [key for key in draft.nodes if key.startswith("label")]
    draft.features, draft.numbered = labels or list(draft.nodes) or None, True
    if sorted(split_names(reading.options.get("features", ""))) == ["attribute", "label"]:
        reading.options["features"] = "attribute,label"
    if labels and len(labels) < len(draft.nodes):
        readings = {"label": "the node labels", "attribute": "the numeric node attributes"}
        readings["attribute,label"] = "both"
        reading.choose("features", "What are the node features?", readings, "label")
    draft.names = [f"{name} {index}".strip() for index in range(len(sizes))]
    about = _graph_columns(parts, numbers, reading)
    if about:
        values = about.pop(next(iter(about)))
        whole = (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        draft.labels, draft.attributes = values.astype(np.int64) if whole else values, about
    return [draft]


def _graph_columns(parts: FileSet, numbers: Ints, reading: Reading) -> dict[str, Any]:
    source = parts.get("graph_labels") or parts.get("graph_attributes")
    rows = 0 if source is None else len(_table(source))
    if rows > len(numbers) and numbers[0] >= 1 and numbers[-1] == rows:
        reading.count("Graphs without nodes, which were left out", rows - len(numbers))
        return {key: v[numbers - 1] for key, v in _columns(parts, "graph", rows).items()}
    return _columns(parts, "graph", len(numbers))


TU = Bundle("TU", _find, _read)
