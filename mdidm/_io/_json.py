"""JSON and JSON Lines.

Node-link (NetworkX, D3, vis.js, Graphology, JSON Graph Format), Cytoscape, lists of neighbours,
and named arrays such as `edge_index`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import (
    ROLES_KEY,
    Draft,
    Reading,
    as_number,
    category_text,
    columns,
    names_features,
    positions,
    words,
)
from mdidm._errors import InputError
from mdidm._io._arrays import add_arrays, as_arrays, graph_of
from mdidm._io._cells import compose_accents, sorted_ids
from mdidm._io._edge_list import collection_draft
from mdidm._io._files import File, blame, parse_json, stem
from mdidm._io._headings import endpoints
from mdidm._io._layouts import from_array
from mdidm._io._markup import GRAPH_ATTRIBUTES
from mdidm._io._table import Table
from mdidm._limits import require_memory

_NO_GRAPH = "The JSON holds no graph: it needs nodes and links or edges, or an edge_index."
_GRAPH_KEYS = {"nodes", "edges", "links", "edge_index", "adjacency", "graph"}
Records = list[dict[str, Any]]
_ID_KEYS = ("id", "key", "name", "label")


def _key(value: Any) -> str | None:
    if isinstance(value, dict):  # D3 puts the nodes themselves into the links
        value = next((value[key] for key in (*_ID_KEYS, "index") if key in value), None)
    return None if value is None else compose_accents(category_text(value))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Return the record with what it wraps, and the usual keys in lower case."""
    for wrapper in ("data", "attributes", "metadata"):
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
    known: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for number, item in enumerate(items, 1):
        if isinstance(item, list) and len(item) in (2, 3):
            more = item[2] if len(item) == 3 else {}
            more = more if isinstance(more, dict) else {"weight": more}
            item = more | {"source": item[0], "target": item[1]}
        record = _flat(item) if isinstance(item, dict) else {}
        keys = tuple(record)
        if keys not in known:
            known[keys] = endpoints(keys)
        ends = [_key(record.pop(keys[end])) for end in known[keys] or ()]
        if not ends or None in ends:
            raise InputError(f"Edge {number} lacks its source or its target.")
        records.append(record | {"source": ends[0], "target": ends[1]})
    return records


def _ids(nodes: Records, ends: set[str], reading: Reading) -> tuple[str | None, list[Any]]:
    """Return the key by which the edges name their nodes, or None for positions, and the ids."""
    places = [str(index) for index in range(len(nodes))]
    offered = {key: [_key(node.get(key)) for node in nodes] for key in _ID_KEYS}
    offered = {key: ids for key, ids in offered.items() if None not in ids}
    fitting = [k for k, ids in offered.items() if ends <= set(ids) and len(set(ids)) == len(ids)]
    key = next(iter(fitting or offered), None)
    if key is None:
        return None, places
    if not ends or not ends <= set(places) or offered[key] == places:
        return key, offered[key]
    # Edges that name some of the ids and miss others are more likely broken than positional.
    unclear = not fitting and key == "id" and bool(ends & set(offered[key]))
    default = None if unclear else "id" if fitting and key in ("id", "key") else "position"
    if not fitting and not unclear and "endpoints" not in reading.options:
        return None, places
    readings = {"id": f"the nodes' {key}", "position": "positions in the list of nodes, from 0"}
    chosen = reading.choose(
        "endpoints", "What are the edges' sources and targets?", readings, default
    )
    reading.note(f"The edges' ends were read as {readings[chosen]}.")
    return (key, offered[key]) if chosen == "id" else (None, places)


def _is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "1")


def _direction(content: dict[str, Any], options: dict[str, Any], edges: Records) -> Any:
    """Return the direction that the graph, Graphology's `options` or each edge declares."""
    usual = content.get("directed", options.get("directed"))
    if "type" in options or any("undirected" in edge for edge in edges):
        usual = options.get("type") != "undirected"
    said = [(edge.pop("directed", None), edge.pop("undirected", None)) for edge in edges]
    own = [False if _is_true(undirected) else directed for directed, undirected in said]
    if any(flag is not None for flag in own):
        return [_is_true(usual if flag is None else flag) for flag in own]
    return None if usual is None else _is_true(usual)


def _add_other_keys(
    draft: Draft, others: dict[str, Any], keys: list[Any], reading: Reading
) -> None:
    """Add the keys beside the nodes and edges, which map nodes to values or hold arrays."""
    for name, value in list(others.items()):
        if isinstance(value, dict) and value and set(map(_key, value)) <= set(keys):
            value = {_key(key): cell for key, cell in others.pop(name).items()}
            draft.nodes |= columns([{name: _cell(name, value.get(key))} for key in keys])
        elif type(value) is list and list(map(type, value)) == [str] * len(keys):
            draft.nodes[name] = others.pop(name)
    add_arrays(draft, as_arrays(others), reading)


def _cell(name: str, value: Any) -> Any:
    """Return a list of features as text, so that it is read as a vector in a table's cell is."""
    return str(value) if isinstance(value, list) and names_features(name) else value


def _node_link(content: dict[str, Any], reading: Reading) -> Draft:
    lists = [content[key] for key in ("links", "edges") if content.get(key) is not None]
    if len(lists) > 1 and all(lists):
        raise InputError("The JSON has both links and edges. Keep one of them.")
    others = [k for k, v in content.items() if k != "nodes" and type(v) is list and v]
    if others and not lists:
        raise InputError(
            f"The JSON has no links or edges. Rename {others[0][:40]!r} if it is those."
        )
    if isinstance(content.get("nodes"), list | dict):
        reading.limit(len(content["nodes"]))
    edges = _edges(max(lists, key=bool) if lists else [])
    sources, targets = ([edge[end] for edge in edges] for end in ("source", "target"))
    named = dict.fromkeys(end for pair in zip(sources, targets, strict=True) for end in pair)
    if "nodes" not in content and isinstance(features := content.get("features"), dict):
        named = dict.fromkeys(sorted_ids([*map(_key, features), *named]))
    nodes = _nodes(content["nodes"] if "nodes" in content else list(named))
    reading.admit(len(nodes))
    key, ids = _ids(nodes, set(named), reading)
    wrappers = [
        k for k in ("graph", "data", "attributes", "metadata") if type(content.get(k)) is dict
    ]
    about = {name: value for k in wrappers[::-1] for name, value in content[k].items()}
    draft = Draft([len(nodes)], positions(ids, sources), positions(ids, targets), ids=ids)
    options = content["options"] if isinstance(content.get("options"), dict) else {}
    draft.directed = _direction(content, options, edges)
    if key is None:
        draft.ids = [_key(node.get("id")) or place for node, place in zip(nodes, ids, strict=True)]
    draft.nodes = columns(nodes, skip=["id", "key"] if key == "key" else ["id"])
    draft.edges = columns(edges, skip=["source", "target", "id", "key"])
    if "value" in draft.nodes and list(map(_key, draft.nodes["value"])) == ids:
        del draft.nodes["value"]  # NetworkX's Cytoscape writer repeats the id there
    multi = options.get("multi"), options.get("multigraph")
    draft.multigraph = content.get("multigraph") is True or True in multi
    draft.roles = about.get(ROLES_KEY)
    draft.names = [str(about["name"])] if about.get("name") else None
    label = about.get("label", content.get("label"))
    draft.labels = [label] if isinstance(label, str | int | float) else None
    reading.unused(GRAPH_ATTRIBUTES, [k for k in about if k not in (ROLES_KEY, "name", "label")])
    known = {"nodes", "links", "edges", "directed", "multigraph", "options", *wrappers}
    known |= {"label"} if draft.labels else set()
    beside = {k: v for k, v in content.items() if k not in known and v not in ([], {})}
    _add_other_keys(draft, beside, ids, reading)
    return draft


def _without_wrapping(element: Any) -> Any:
    """Return a Cytoscape element without its group, position and state."""
    return {"data": element["data"]} if isinstance(element, dict) and "data" in element else element


def _is_matrix(content: list[Any]) -> bool:
    if not all(isinstance(row, list) and len(row) == len(content) for row in content):
        return False
    return len(content) > 3 or all(type(cell) in (int, float) for row in content for cell in row)


def _are_arrays(content: dict[str, Any]) -> bool:
    """Return whether the nodes are just 0, 1, and so on, with everything about them in lists."""
    if "nodes" in content or "links" in content or isinstance(content.get("features"), dict):
        return False
    if content.keys() & {"edge_index", "adjacency", "adj"} or endpoints(list(content)):
        return True
    about_nodes = any(names_features(key) or key == "num_nodes" for key in content)
    return about_nodes and "edges" in content


def _neighbour_links(keys: Sequence[Any], lists: Sequence[Any]) -> list[Any]:
    """Return the edges in each node's list of neighbours, or in its mapping of them."""
    links: list[Any] = []
    for key, near in zip(keys, lists, strict=False):
        for item in near.items() if isinstance(near, dict) else near:
            if isinstance(item, dict):  # as NetworkX's adjacency_data
                item = (item.get("id"), {k: v for k, v in item.items() if k != "id"})
            links.append([key, *item] if isinstance(item, tuple) else [key, item])
    return links


def _standard(content: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the dialect, and the content with `nodes` and `edges` at its top."""
    if isinstance(elements := content.get("elements"), dict | list):
        if isinstance(elements, list):
            mixed = [_without_wrapping(item) for item in elements if isinstance(item, dict)]
            elements = {
                "nodes": [item for item in mixed if "source" not in _flat(item)],
                "edges": [_flat(item) for item in mixed if "source" in _flat(item)],
            }
        for key, items in elements.items():
            content[key] = list(map(_without_wrapping, items)) if isinstance(items, list) else items
        return "Cytoscape JSON", {k: v for k, v in content.items() if k != "elements"}
    if isinstance(inner := content.get("graph"), dict) and inner.keys() & {"nodes", "edges"}:
        # In JSON Graph Format a graph is directed unless it says otherwise.
        outer = {key: value for key, value in content.items() if key != "graph"}
        return "JSON Graph Format", {"directed": True} | outer | inner
    lists = content.get("adjacency")
    if "nodes" in content and isinstance(lists, list) and all(type(x) is list for x in lists):
        keys = [node.get("id") for node in _nodes(content["nodes"])]
        # An undirected graph lists each edge from both ends.
        content |= {"edges": _neighbour_links(keys, content.pop("adjacency")), "directed": True}
    return "node-link JSON", content


def _rows(content: Any) -> Any:
    """Return the rows of a table of edges that pandas wrote by column, and else the content."""
    if not isinstance(content, dict) or not all(type(v) is dict for v in content.values()):
        return content
    rows = {tuple(column) for column in content.values()}
    if len(rows) != 1 or not endpoints(list(content)):
        return content
    return [{name: column[row] for name, column in content.items()} for row in rows.pop()]


def _graph(content: Any, reading: Reading) -> Draft:
    content = _rows(content)
    if isinstance(content, list) and content:
        rows = [row for row in content if isinstance(row, list)]
        if all(isinstance(item, dict) and "data" in item for item in content):
            content = {"elements": content}
        elif _is_matrix(content):
            table = np.array([list(map(as_number, row)) for row in content], dtype=np.float64)
            return replace(from_array(table, reading), format="JSON matrix")
        else:
            content = {"edge_index" if len(rows) == 2 < 3 < len(rows[0]) else "edges": content}
    if not isinstance(content, dict) or not content:
        raise InputError(_NO_GRAPH)
    plain = {key.lower(): value for key, value in content.items()}
    lists = plain.get("links") if type(plain.get("features")) is list else None
    if "nodes" not in plain and type(lists) is list and all(type(x) is list for x in lists):
        del plain["links"]  # pairs, or else each node's neighbours as in Wiki-CS
        pairs = set(map(len, lists)) == {2}
        plain["edges"] = lists if pairs else _neighbour_links(range(len(lists)), lists)
    if _are_arrays(plain):
        directed = plain.pop("directed", None)
        draft = graph_of(as_arrays(plain), reading, "JSON arrays")
        return draft if directed is None else replace(draft, directed=_is_true(directed))
    format, plain = _standard(plain)
    if not plain.keys() & {"nodes", "links", "edges"}:
        lists = list(content.values())
        names = [x for near in lists if isinstance(near, list | dict) for x in near]
        named = all(isinstance(x, str | int) for x in names) and content.keys() & set(
            map(str, names)
        )
        if not named or not all(isinstance(near, list | dict) for near in lists):
            raise InputError(_NO_GRAPH)
        edges = _neighbour_links(list(content), lists)
        nodes = sorted_ids(map(_key, [*content, *names]))
        format = "JSON adjacency"
        plain = {"nodes": nodes, "edges": edges}
    return replace(_node_link(plain, reading), format=format)


def _documents(text: str) -> Any:
    """Return the one value in the text, or a list of those on its lines."""
    lines = text.strip().split("\n")
    if len(lines) < 2 or not re.fullmatch(r"\{.*\}\s*|\[.*\]\s*", lines[0]):
        return parse_json(text)
    documents = []
    for number, line in enumerate(text.split("\n"), 1):
        with blame(f"Line {number}"):
            documents += [parse_json(line)] if line.strip() else []
    return documents


def _edge_lists(content: dict[str, Any], reading: Reading) -> Draft | None:
    """Return the collection that maps each graph's id to its edges, as Karate Club's do."""
    rows = [(key, x) for key, v in content.items() for x in (v if type(v) is list else [v, []])]
    if len(content) < 2 or not all(key.isdecimal() for key in content):
        return None
    if not rows or not all(type(pair) is list and len(pair) == 2 for _, pair in rows):
        return None
    ends = ([str(_key(pair[end])) for _, pair in rows] for end in (0, 1))
    draft = collection_draft([key for key, _ in rows], next(ends), next(ends), reading)
    reading.unused(
        "Graphs without edges, which were left out", [k for k, v in content.items() if not v]
    )
    return replace(draft, directed=None, format="JSON edge lists")


def _node_table(name: str, content: Any) -> Table | None:
    """Return a file such as `features.json`, which maps each node to a value, as a table."""
    about = re.search(r"\b(feat(ure)?s|class map|labels)$", words(stem(name)))
    if not about or not isinstance(content, dict) or content.keys() & {"edges", "links", "nodes"}:
        return None
    rows = [["id", "features" if about[0].startswith("feat") else "label"]]
    rows += [[compose_accents(key), compose_accents(str(value))] for key, value in content.items()]
    return Table.of_rows(rows, range(len(rows)), headed=True)


def _records(content: Any) -> Table | None:
    """Return records that are neither edges nor graphs as a table, of molecules or of nodes."""
    if type(content) is not list or not all(type(item) is dict for item in content):
        return None
    header = list(dict.fromkeys(key for item in content for key in item))
    if not header or endpoints(header) or {"data", *_GRAPH_KEYS} & set(map(str.lower, header)):
        return None
    require_memory(60 * len(header) * len(content), "Reading these records", "Use a part.")
    rows = [header, *([item.get(key) for key in header] for item in content)]
    rows = [["" if cell is None else compose_accents(str(cell)) for cell in row] for row in rows]
    return Table.of_rows(rows, range(len(rows)), headed=True)


def read_json(file: File, reading: Reading) -> Sequence[Draft | Table]:
    """Return the graphs in a JSON or JSON Lines file, or its table of nodes or molecules."""
    content = _documents(file.text)
    if table := _node_table(file.name, content) or _records(content):
        return [table]
    if isinstance(content, dict) and isinstance(content.get("graphs"), list):
        reading.unused("Arrays or keys that were ignored", content.keys() - {"graphs"})
        is_jgf = not any(
            "links" in g or "edge_index" in g for g in content["graphs"] if type(g) is dict
        )
        content = [{"graph": graph} if is_jgf else graph for graph in content["graphs"]]
    elif isinstance(content, dict) and (draft := _edge_lists(content, reading)):
        return [draft]
    several = isinstance(content, list) and bool(content)
    several = several and all(type(item) is dict and item.keys() & _GRAPH_KEYS for item in content)
    try:
        if not several:
            return [_graph(content, reading)]
        drafts = []
        for index, item in enumerate(content):
            with blame(f"Graph {index}"):
                drafts.append(_graph(item, reading))
        return drafts
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a graph.") from None
