"""Node-link JSON (NetworkX, D3, vis.js, Graphology) and Cytoscape JSON."""

from typing import Any

import numpy as np

from mdidm._drafts import ROLES_KEY, Draft, Reading, as_number, category_text, columns, positions
from mdidm._errors import InputError
from mdidm._io._edge_list import endpoints
from mdidm._io._files import parse_json
from mdidm._io._matrix import from_array

Records = list[dict[str, Any]]
_ID_KEYS = ("id", "key", "name", "label")


def _key(value: Any) -> str | None:
    if isinstance(value, dict):  # D3 puts the nodes themselves into the links
        value = next((value[key] for key in (*_ID_KEYS, "index") if key in value), None)
    return None if value is None else category_text(value)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The record with what it wraps, and the usual keys in lower case."""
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
        if (ends := known[keys]) is None:
            raise InputError(f"Edge {number} lacks its source or its target.")
        source, target = (_key(record.pop(keys[end])) for end in ends)
        if source is None or target is None:
            raise InputError(f"Edge {number} lacks its source or its target.")
        records.append(record | {"source": source, "target": target})
    return records


def _ids(nodes: Records, ends: set[str], reading: Reading) -> tuple[str | None, list[Any]]:
    """The key by which the edges name their nodes, or None for positions, and its values."""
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


def _node_link(content: dict[str, Any], reading: Reading) -> Draft:
    lists = [content[key] for key in ("links", "edges") if content.get(key) is not None]
    if len(lists) > 1 and all(lists):
        raise InputError("The JSON has both links and edges. Keep one of them.")
    if not lists and (
        others := [k for k, v in content.items() if k != "nodes" and type(v) is list]
    ):
        raise InputError(
            f"The JSON has no links or edges. Rename {others[0][:40]!r} if it is those."
        )
    if isinstance(content.get("nodes"), list | dict):
        reading.limit(len(content["nodes"]))
    edges = _edges(max(lists, key=bool) if lists else [])
    sources, targets = ([edge[end] for edge in edges] for end in ("source", "target"))
    named = dict.fromkeys(end for pair in zip(sources, targets, strict=True) for end in pair)
    nodes = _nodes(content["nodes"] if "nodes" in content else list(named))
    reading.admit(len(nodes))
    key, ids = _ids(nodes, set(named), reading)
    about: dict[str, Any] = next(
        (content[k] for k in ("graph", "data") if isinstance(content.get(k), dict)), {}
    )
    directed = content.get("directed")
    draft = Draft([len(nodes)], positions(ids, sources), positions(ids, targets), ids=ids)
    draft.directed = None if directed is None else str(directed).lower() in ("true", "1")
    if key is None:
        draft.ids = [_key(node.get("id")) or place for node, place in zip(nodes, ids, strict=True)]
    draft.nodes = columns(nodes, skip=["id", "key"] if key == "key" else ["id"])
    draft.edges = columns(edges, skip=["source", "target", "id", "key"])
    if "value" in draft.nodes and list(map(_key, draft.nodes["value"])) == ids:
        del draft.nodes["value"]  # NetworkX's Cytoscape writer repeats the id there
    draft.multigraph = content.get("multigraph") is True
    draft.roles = about.get(ROLES_KEY)
    draft.names = [str(about["name"])] if about.get("name") else None
    label = about.get("label", content.get("label"))
    draft.labels = [label] if isinstance(label, str | int | float) else None
    return draft


def _split_elements(elements: Any) -> dict[str, Any]:
    if isinstance(elements, dict):
        return elements
    items = [_flat(item) for item in elements if isinstance(item, dict)]
    return {
        "nodes": [item for item in elements if "source" not in _flat(item)],
        "edges": [item for item in items if "source" in item],
    }


def _without_wrapping(element: Any) -> Any:
    """Beside `data`, a Cytoscape element has only its group, position and state."""
    return {"data": element["data"]} if isinstance(element, dict) and "data" in element else element


def _graph(content: Any, reading: Reading) -> tuple[str, Draft]:
    if isinstance(content, list) and content:
        if all(isinstance(item, dict) and "data" in item for item in content):
            content = {"elements": content}
        elif all(isinstance(row, list) and len(row) == len(content) > 3 for row in content) or (
            all(isinstance(row, list) and len(row) == len(content) for row in content)
            and all(type(cell) in (int, float) for row in content for cell in row)
        ):
            table = np.array([list(map(as_number, row)) for row in content], dtype=np.float64)
            return "JSON matrix", from_array(table, reading)
        else:
            content = {"edges": content}
    if not isinstance(content, dict):
        raise InputError("The JSON holds no graph: it needs nodes, and links or edges.")
    content = {key.lower(): value for key, value in content.items()}
    if isinstance(elements := content.get("elements"), dict | list):
        if isinstance(elements, list):
            elements = [_without_wrapping(item) for item in elements if isinstance(item, dict)]
        for key, items in _split_elements(elements).items():
            content[key] = list(map(_without_wrapping, items)) if isinstance(items, list) else items
        content.pop("elements", None)
        return "Cytoscape JSON", _node_link(content, reading)
    if isinstance(content.get("graph"), dict) and "nodes" in content["graph"]:
        content = content["graph"]
    if not content.keys() & {"nodes", "links", "edges"}:
        raise InputError("The JSON holds no graph: it needs nodes, and links or edges.")
    return "node-link JSON", _node_link(content, reading)


def read_json(text: str, reading: Reading) -> tuple[str, list[Draft]]:
    content = parse_json(text)
    if isinstance(content, dict) and isinstance(content.get("graphs"), list):
        content = content["graphs"]
    several = isinstance(content, list) and bool(content)
    several = several and all(isinstance(item, dict) and "nodes" in item for item in content)
    try:
        found = [_graph(item, reading) for item in (content if several else [content])]
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a graph.") from None
    return found[0][0], [draft for _, draft in found]
