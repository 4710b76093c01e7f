"""JSON and JSON Lines.

Node-link (NetworkX, D3, vis.js, Graphology, JSON Graph Format), Cytoscape, lists of neighbours,
and named arrays such as `edge_index`.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, as_numbers, category_text, columns, names_features, words
from mdidm._errors import InputError
from mdidm._io._arrays import add_arrays, as_arrays, graph_of
from mdidm._io._cells import compose_accents, normalise, sorted_ids
from mdidm._io._files import File, blame, damage, parse_json, stem
from mdidm._io._headings import endpoints
from mdidm._io._layouts import from_array
from mdidm._io._markup import Records, add_graph_attributes
from mdidm._io._table import Table
from mdidm._limits import require_memory
from mdidm._text import shown

_GRAPH_KEYS = {"nodes", "edges", "links", "edge_index", "adjacency", "graph"}
_ID_KEYS = ("id", "key", "name", "label")
_WRAPPERS = ("data", "attributes", "metadata")
_end_keys = lru_cache(maxsize=100)(endpoints)


def _key(value: Any) -> str | None:
    if isinstance(value, dict):  # D3 puts the nodes themselves into the links
        value = next((value[key] for key in (*_ID_KEYS, "index") if key in value), None)
    return None if value is None else compose_accents(category_text(value))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Return the record with what it wraps, and the usual keys in lower case."""
    for wrapper in _WRAPPERS:
        if isinstance(record.get(wrapper), dict):
            record = {k: v for k, v in record.items() if k != wrapper} | record[wrapper]
    return {(k.lower() if k.lower() in _ID_KEYS else k): v for k, v in record.items()}


def _nodes(items: Any) -> Records:
    if isinstance(items, dict):
        items = [(v if isinstance(v, dict) else {}) | {"id": k} for k, v in items.items()]
    if not isinstance(items, list):
        raise InputError("The nodes must be a list.")
    return [_flat(item) if isinstance(item, dict) else {"id": item} for item in items]


def _edges(items: Any) -> Records:
    if not isinstance(items, list):
        raise InputError("The edges must be a list.")
    records = []
    for number, item in enumerate(items, 1):
        if isinstance(item, list) and len(item) in (2, 3):
            more = item[2] if len(item) == 3 else {}
            more = more if isinstance(more, dict) else {"weight": more}
            item = more | {"source": item[0], "target": item[1]}
        record = _flat(item) if isinstance(item, dict) else {}
        keys = tuple(record)
        ends = [_key(record.pop(keys[end])) for end in _end_keys(keys) or ()]
        if not ends or None in ends:
            raise InputError(f"Edge {number} lacks its source or its target.")
        records.append(record | {"source": ends[0], "target": ends[1]})
    return records


def _id_key(nodes: Records, ends: set[str], reading: Reading) -> str | None:
    """Return the key by which the edges name their nodes, or None if they give positions."""
    places = [str(index) for index in range(len(nodes))]
    offered = {key: [_key(node.get(key)) for node in nodes] for key in _ID_KEYS}
    offered = {key: ids for key, ids in offered.items() if None not in ids}
    fitting = [k for k, ids in offered.items() if ends <= set(ids) and len(set(ids)) == len(ids)]
    key = next(iter(fitting or offered), None)
    if key is None or not ends or not ends <= set(places) or offered[key] == places:
        return key
    default: str | None = "id" if fitting and key in ("id", "key") else "position"
    if not fitting and key == "id" and ends & set(offered[key]):
        default = None  # edges that miss only some of the ids are more likely broken
    readings = {"id": f"the nodes' {key}", "position": "positions in the list of nodes, from 0"}
    question = "What are the edges' sources and targets?"
    chosen = reading.choose("endpoints", question, readings, default)
    reading.note(f"The edges' ends were read as {readings[chosen]}.")
    return key if chosen == "id" else None


def _is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "1")


def _direction(content: dict[str, Any], options: dict[str, Any], edges: Records) -> Any:
    """Return the direction that the graph, Graphology's `options` or each edge declares."""
    usual = content.get("directed", options.get("directed"))
    if "type" in options or any("undirected" in edge for edge in edges):
        usual = options.get("type") != "undirected"
    own = [False if _is_true(edge.get("undirected")) else edge.get("directed") for edge in edges]
    if any(flag is not None for flag in own):
        return [_is_true(usual if flag is None else flag) for flag in own]
    return None if usual is None else _is_true(usual)


def _node_link(content: dict[str, Any], reading: Reading) -> Draft:
    """Return the graph of `nodes` and `edges` or `links`."""
    if content.get("links") and content.get("edges"):
        raise InputError("The JSON has both links and edges. Keep one of them.")
    lists = [key for key, value in content.items() if key != "nodes" and type(value) is list]
    if lists and content.keys().isdisjoint(("links", "edges")):
        raise InputError(
            f"The JSON has no links or edges. Rename {shown(lists[0])} if it is those."
        )
    edges = _edges(content.get("links") or content.get("edges") or [])
    ends = [edge[end] for edge in edges for end in ("source", "target")]
    named = list(dict.fromkeys(ends))
    if isinstance(features := content.get("features"), dict):
        named = sorted_ids([*map(_key, features), *named])
    nodes = _nodes(content.get("nodes", named))
    reading.admit(len(nodes))
    key = _id_key(nodes, set(ends), reading)
    ids = [_key(node[key] if key else index) for index, node in enumerate(nodes)]
    options = content["options"] if isinstance(content.get("options"), dict) else {}
    draft = Draft.from_ids(ids, ends[::2], ends[1::2], directed=_direction(content, options, edges))
    if key is None:
        draft.ids = [_key(node.get("id")) or str(index) for index, node in enumerate(nodes)]
    draft.nodes = columns(nodes, skip=["id", "key"] if key == "key" else ["id"])
    draft.edges = columns(edges, skip=["source", "target", "id", "key", "directed", "undirected"])
    if list(map(_key, draft.nodes.get("value", ()))) == ids:
        del draft.nodes["value"]  # NetworkX's Cytoscape writer repeats the id there
    multi = content.get("multigraph"), options.get("multi"), options.get("multigraph")
    draft.multigraph = True in multi
    known = ("nodes", "links", "edges", "directed", "multigraph", "options")
    _add_other_keys(draft, {k: v for k, v in content.items() if k not in known}, ids, reading)
    return draft


def _add_other_keys(draft: Draft, others: dict[str, Any], ids: list[Any], reading: Reading) -> None:
    """Add the keys beside nodes and edges: the graph's attributes, the nodes' values or arrays."""
    about: dict[str, Any] = {}
    arrays = {}
    for name, value in others.items():
        if name in ("graph", *_WRAPPERS) and isinstance(value, dict):
            about |= value
        elif name == "label" and isinstance(value, str | int | float):
            about.setdefault(name, value)
        elif isinstance(value, dict) and value and set(map(_key, value)) <= set(ids):
            by_id = {_key(node): cell for node, cell in value.items()}
            if names_features(name):  # as text, a list is read as the vector in a table's cell is
                by_id = {node: str(v) if isinstance(v, list) else v for node, v in by_id.items()}
            draft.nodes |= columns([{name: by_id.get(node)} for node in ids])
        elif value not in ([], {}):
            arrays[name] = value
    add_graph_attributes(draft, about, reading)
    add_arrays(draft, as_arrays(arrays), reading)


def _neighbour_links(keys: Iterable[Any], lists: Iterable[Any]) -> list[Any]:
    """Return the edges in each node's list of neighbours, or in its mapping of them."""
    links: list[Any] = []
    for key, near in zip(keys, lists, strict=False):
        for item in near.items() if isinstance(near, dict) else near:
            if isinstance(item, dict):  # as NetworkX's adjacency_data
                item = (item.get("id"), {k: v for k, v in item.items() if k != "id"})
            links.append([key, *item] if isinstance(item, tuple) else [key, item])
    return links


def _as_node_link(content: dict[str, Any], original: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the dialect, and the content with `nodes` and `edges` at its top."""
    if isinstance(content.get("elements"), dict | list):
        elements = content.pop("elements")
        groups = elements.values() if isinstance(elements, dict) else [elements]
        items = [item for group in groups if isinstance(group, list) for item in group]
        data = [_flat({"data": x["data"]} if "data" in x else x) for x in items if type(x) is dict]
        content["nodes"] = [item for item in data if not item.keys() >= {"source", "target"}]
        content["edges"] = [item for item in data if item.keys() >= {"source", "target"}]
        return "Cytoscape JSON", content
    if isinstance(inner := content.get("graph"), dict) and inner.keys() & {"nodes", "edges"}:
        del content["graph"]  # in this format a graph is directed unless it says otherwise
        return "JSON Graph Format", {"directed": True} | content | inner
    lists = content.get("adjacency")
    if "nodes" in content and isinstance(lists, list) and all(type(x) is list for x in lists):
        keys = [node.get("id") for node in _nodes(content["nodes"])]
        # An undirected graph lists each edge from both ends.
        content |= {"edges": _neighbour_links(keys, content.pop("adjacency")), "directed": True}
    if content.keys() & {"nodes", "links", "edges"}:
        return "node-link JSON", content
    lists = list(original.values())
    names = [x for near in lists for x in (near if isinstance(near, list | dict) else [None])]
    if not all(isinstance(x, str | int) for x in names) or not original.keys() & map(str, names):
        raise InputError("The JSON holds no graph: it needs nodes and edges, or an edge_index.")
    nodes = sorted_ids(map(_key, [*original, *names]))
    return "JSON adjacency", {"nodes": nodes, "edges": _neighbour_links(original, lists)}


def _graph(content: Any, reading: Reading) -> Draft:
    """Return the graph in a JSON value: a matrix, named arrays, or nodes and links."""
    has_columns = type(content) is dict and set(map(type, content.values())) == {dict}
    if has_columns and endpoints(list(content)):
        rows = dict.fromkeys(row for column in content.values() for row in column)  # as from pandas
        content = [{name: column.get(row) for name, column in content.items()} for row in rows]
    if isinstance(content, list) and content:
        widths = {len(row) if isinstance(row, list) else 0 for row in content}
        is_square = widths == {len(content)}
        if is_square and all(isinstance(x, int | float) for row in content for x in row):
            matrix = np.array(list(map(as_numbers, content)))
            return replace(from_array(matrix, reading), format="JSON matrix")
        if all(isinstance(item, dict) and "data" in item for item in content):
            content = {"elements": content}
        else:
            content = {"edge_index" if len(content) == 2 and min(widths) > 3 else "edges": content}
    content = content if isinstance(content, dict) else {}
    plain = {key.lower(): value for key, value in content.items()}
    has_table = any(names_features(key) and type(plain[key]) is list for key in plain)
    by_row = has_table or "num_nodes" in plain  # then the nodes are 0, 1 and so on
    has_edges = plain.keys() & {"edge_index", "adjacency", "adj"} or endpoints([*plain])
    if "nodes" not in plain and (has_edges or (by_row and plain.keys() & {"edges", "links"})):
        directed = plain.pop("directed", None)
        arrays = as_arrays({"edges" if key == "links" else key: v for key, v in plain.items()})
        draft = graph_of(arrays, reading, "JSON arrays")
        return draft if directed is None else replace(draft, directed=_is_true(directed))
    format, plain = _as_node_link(plain, content)
    return replace(_node_link(plain, reading), format=format)


def _table_rows(name: str, content: Any, reading: Reading) -> list[Sequence[Any]]:
    """Return the header and the rows of JSON that is a table, and else nothing.

    That is records of nodes or molecules, a file such as `features.json` that maps each node to a
    value, or a mapping from each graph's number to its edges, as Karate Club publishes them.
    """
    if type(content) is list and all(type(item) is dict for item in content):
        header = list(dict.fromkeys(key for item in content for key in item))
        if not header or endpoints(header) or {"data", *_GRAPH_KEYS} & set(map(str.lower, header)):
            return []
        require_memory(60 * len(header) * len(content), "Reading these records", "Use a part.")
        return [header, *(list(map(item.get, header)) for item in content)]
    if type(content) is not dict or not content or content.keys() & _GRAPH_KEYS:
        return []
    if about := re.search(r"\b(?:(feat)(ure)?s|class map|labels)$", words(stem(name))):
        return [["id", "features" if about[1] else "label"], *content.items()]
    if not all(key.isdecimal() and type(edges) is list for key, edges in content.items()):
        return []
    pairs = [(key, edge) for key, edges in content.items() for edge in edges]
    if not pairs or not all(type(edge) is list and len(edge) == 2 for _, edge in pairs):
        return []
    empty = [key for key, edges in content.items() if not edges]
    reading.unused("Graphs without edges, which were left out", empty)
    return [["graph_id", "source", "target"], *([key, *edge] for key, edge in pairs)]


def read_json(file: File, reading: Reading) -> Sequence[Draft | Table]:
    """Return the graphs or the table in a JSON or JSON Lines file."""
    if re.match(r"\s*(\{.*\}|\[.*\])[ \t]*\n\s*\S", file.text):
        content: Any = []
        for number, line in enumerate(file.text.split("\n"), 1):
            with blame(f"Line {number}"):
                content += [parse_json(line)] if line.strip() else []
    else:
        content = parse_json(file.text)
    if rows := _table_rows(file.name, content, reading):
        cells = [["" if cell is None else normalise(str(cell)) for cell in row] for row in rows]
        return [Table.of_rows(cells, range(len(cells))).with_header()]
    if isinstance(content, dict) and isinstance(graphs := content.get("graphs"), list):
        reading.unused("Arrays or keys that were ignored", content.keys() - {"graphs"})
        is_jgf = not any(type(g) is dict and g.keys() & {"links", "edge_index"} for g in graphs)
        content = [{"graph": graph} for graph in graphs] if is_jgf else graphs
    is_list = isinstance(content, list) and bool(content)
    several = is_list and all(type(item) is dict and item.keys() & _GRAPH_KEYS for item in content)
    drafts = []
    for index, item in enumerate(content if several else [content]):
        with blame(f"Graph {index}" if several else ""), damage("The JSON", RecursionError):
            drafts.append(_graph(item, reading))
    return drafts
