"""Exports. Each carries a versioned record of its columns' roles, so it reads back exactly."""

import csv
import html
import io
import json
import math
import os
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mdidm._disk import write_atomically
from mdidm._drafts import EXPORT_VERSION, FEATURE, ROLES_KEY, Draft, records
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, as_collection, as_graph, is_one_graph, tabulate
from mdidm._limits import require_memory
from mdidm._text import shown

#: The suffix of each format's file.
SUFFIXES = {"graphml": ".graphml", "json": ".json", "csv": ".csv.zip"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _plain(value: Any) -> Any:
    """Return infinity and NaN as text, since JSON has neither."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _json(content: Any) -> bytes:
    return json.dumps(content, allow_nan=False).encode() + b"\n"


def _zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)  # with a fixed date, equal graphs give equal bytes
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _xml(text: str) -> str:
    """Escape a text, also its line ends and tabs, which parsers would normalise."""
    return re.sub(r"[\t\n\r]", lambda match: f"&#{ord(match[0])};", html.escape(text, quote=False))


def _graphml(draft: Draft) -> bytes:
    """Return a draft as GraphML. NetworkX's writer takes four times as long."""
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        f'  <key id="g0" for="graph" attr.name="{ROLES_KEY}" attr.type="string"/>',
    ]
    keys: dict[tuple[str, str], str] = {}
    for owner, table in (("node", draft.nodes), ("edge", draft.edges)):
        for name, column in table.items():
            keys[owner, name] = key = f"d{len(keys)}"
            kind = "string" if any(isinstance(value, str) for value in column) else "double"
            title = _xml(name).replace('"', "&quot;")
            lines.append(
                f'  <key id="{key}" for="{owner}" attr.name="{title}" attr.type="{kind}"/>'
            )

    def data(owner: str, record: Mapping[str, Any]) -> str:
        texts = {keys[owner, k]: _xml(str(v)) for k, v in record.items()}
        return "".join(f'<data key="{key}">{text}</data>' for key, text in texts.items())

    lines.append(f'  <graph edgedefault="{"directed" if draft.directed else "undirected"}">')
    lines.append(f'    <data key="g0">{_xml(json.dumps(draft.roles))}</data>')
    for index, record in enumerate(records(draft.nodes, draft.n_nodes)):
        lines.append(f'    <node id="{index}">{data("node", record)}</node>')
    rows = records(draft.edges, len(draft.sources))
    for source, target, record in zip(draft.sources, draft.targets, rows, strict=True):
        lines.append(f'    <edge source="{source}" target="{target}">{data("edge", record)}</edge>')
    text = "\n".join([*lines, "  </graph>", "</graphml>", ""])
    if match := _NOT_IN_XML.search(text):
        raise InputError(f"GraphML cannot hold the character {match[0]!r} in a name. Use JSON.")
    return text.encode()


def _node_link(draft: Draft) -> bytes:
    nodes = {"id": range(draft.n_nodes)} | {k: list(map(_plain, v)) for k, v in draft.nodes.items()}
    edges = {"source": draft.sources.tolist(), "target": draft.targets.tolist()} | draft.edges
    content = {
        "directed": draft.directed,
        "multigraph": False,
        "graph": {"name": draft.roles["name"], ROLES_KEY: draft.roles},
        "nodes": records(nodes, draft.n_nodes),
        "edges": records(edges, len(draft.sources)),
    }
    return _json(content)


def _guarded(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(value, str) and re.match(r"\s*[=+\-@＝＋－＠]|[\t\r\n]", value)
    return "'" + value if risky else value


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_guarded(cell) for cell in row] for row in rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def _reversible_csv(table: Mapping[str, Any]) -> bytes:
    """Return a table as CSV. Reading drops a leading apostrophe, so "" and "'a" get another."""
    rows = [table, *zip(*table.values(), strict=True)]
    return _csv(
        ["'" + v if isinstance(v, str) and v[:1] in ("", "'") else v for v in row] for row in rows
    )


def _csv_zip(draft: Draft) -> bytes:
    kind = ["Directed" if draft.directed else "Undirected"] * len(draft.sources)
    edges = {"source": draft.sources.tolist(), "target": draft.targets.tolist(), "type": kind}
    files = {
        "nodes.csv": _reversible_csv({"id": range(draft.n_nodes)} | draft.nodes),
        "edges.csv": _reversible_csv(edges | draft.edges),
        "mdidm.json": _json(draft.roles),
    }
    return _zip(files)


def graph_bytes(graph: Graph, format: str) -> bytes:
    """Return a "graphml", "json" or "csv" export. The last is a zip of two tables."""
    writers = {"graphml": _graphml, "json": _node_link, "csv": _csv_zip}
    if format not in writers:
        raise InputError(f"The format must be graphml, json or csv, not {shown(format)}.")
    return writers[format](tabulate(graph))


def _lines(rows: Any) -> bytes:
    return "".join(", ".join(map(repr, row)) + "\n" for row in rows.tolist()).encode()


def _pooled(tables: Sequence[dict[str, Any]], sizes: Sequence[int]) -> tuple[list[str], Any]:
    """Move the weights and features out of `tables` into one array."""
    found = {k: None for table in tables for k in table if k == "weight" or k.startswith(FEATURE)}
    names = sorted(found, key=lambda name: name != "weight")
    require_memory(60 * sum(sizes) * len(names), "The TU export", "Export fewer graphs.")
    pooled = np.zeros((sum(sizes), len(names)))
    start = 0
    for table, size in zip(tables, sizes, strict=True):
        for index, name in enumerate(names):
            pooled[start : start + size, index] = table.pop(name, float(name == "weight"))
        start += size
    return names, pooled


def tu_zip(collection: Collection) -> bytes:
    """Return a zipped TU data set, with a JSON file for all that the format lacks."""
    drafts = [tabulate(graph, both_ways=True) for graph in collection]
    sizes = [draft.n_nodes for draft in drafts]
    # A node's attribute may be called "weight" too, and is no feature.
    features = [{k: d.nodes.pop(k) for k in d.roles["features"]} for d in drafts]
    node_columns, node_table = _pooled(features, sizes)
    edge_columns, edge_table = _pooled([d.edges for d in drafts], [len(d.sources) for d in drafts])
    starts = np.cumsum([1, *sizes[:-1]])
    ends = [np.c_[d.sources, d.targets] + start for d, start in zip(drafts, starts, strict=True)]
    files = {
        "A.txt": _lines(np.vstack(ends)),
        "graph_indicator.txt": _lines(np.repeat(np.arange(len(sizes)) + 1, sizes)[:, None]),
        "node_attributes.txt": _lines(node_table),
    }
    if edge_table.size:
        files["edge_attributes.txt"] = _lines(edge_table)
    labels = collection.labels
    if labels is not None and labels.dtype.kind == "f":
        files["graph_attributes.txt"] = _lines(labels[:, None])
    elif labels is not None:
        whole = labels.dtype.kind in "iu"
        classes = labels if whole else np.unique(labels.astype(str), return_inverse=True)[1]
        files["graph_labels.txt"] = _lines(classes[:, None])
    record = {
        "version": EXPORT_VERSION,
        "name": collection.name,
        "labels": None if labels is None else list(map(_plain, labels.tolist())),
        "numeric_labels": labels is not None and labels.dtype.kind == "f",
        "attributes": [
            [name, "text" if v.dtype == object else "number", list(map(_plain, v.tolist()))]
            for name, v in collection.attributes.items()
        ],
        "node_columns": node_columns,
        "edge_columns": edge_columns,
        "graphs": [
            {
                "roles": draft.roles,
                "nodes": {k: list(map(_plain, v)) for k, v in draft.nodes.items()},
                "edges": draft.edges,
            }
            for draft in drafts
        ],
    }
    if (collection.rows != np.arange(len(collection))).any():
        record["rows"] = collection.rows.tolist()
    files["mdidm.json"] = _json(record)
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", collection.name).strip("_")[:60] or "graphs"
    return _zip({f"{name}/{name}_{part}": data for part, data in files.items()})


def table_csv(frame: Any) -> bytes:
    """Return a pandas frame as CSV, without formulas and without mere row numbers."""
    import pandas as pd

    numbered = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    if not numbered:
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)

    def cell(value: Any) -> Any:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        return value if pd.api.types.is_number(value) else str(value)

    rows = [frame.columns, *frame.itertuples(index=False, name=None)]
    return _csv(map(cell, row) for row in rows)


def save(graphs: Any, path: str | os.PathLike[str]) -> None:
    """Write a graph or a collection to a file from which `load` or `load_collection` restores it.

    Parameters
    ----------
    graphs : Graph or Collection
        NetworkX, PyTorch Geometric and RDKit objects are converted.
    path : str or path
        A graph goes to `.graphml`, `.json`, or `.zip` for a node table and an edge table in CSV.
        A collection goes to `.zip`, in the TU format.
    """
    suffix = Path(path).suffix.lower()
    if is_one_graph(graphs):
        formats = {".graphml": "graphml", ".json": "json", ".zip": "csv"}
        if suffix not in formats:
            raise InputError(f"{path}: save a graph as .graphml, .json or .zip (two CSV tables).")
        data = graph_bytes(as_graph(graphs), formats[suffix])
    else:
        collection = as_collection(graphs)
        if suffix != ".zip":
            raise InputError(f"{path}: save a collection as .zip, in the TU format.")
        data = tu_zip(collection)
    write_atomically(path, data)
