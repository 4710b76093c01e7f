"""GraphML, GEXF and GML, which mark up each node and edge with its attributes."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from mdidm._drafts import ROLES_KEY, Draft, Reading, as_number, category_text, columns, positions
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._limits import require_memory
from mdidm._text import shown

GRAPH_ATTRIBUTES = "Attributes of the whole graph that were ignored"
_NUMERIC = ("int", "integer", "long", "float", "double", "short", "byte", "bigdecimal")
_DRAWING = ("color", "position", "size", "shape", "thickness")
#: An attribute's title and type, by its id.
Keys = dict[str | None, tuple[str, str]]
_TOKEN = re.compile(r'#[^\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,30});")
Block = list[tuple[str, Any]]
Records = list[dict[str, Any]]


def _xml_value(text: str | None, kind: str, title: str) -> Any:
    if (entry := re.sub("^(list|vector_)", "", kind)) != kind and entry in (*_NUMERIC, "boolean"):
        return [
            _xml_value(item, entry, title) for item in re.findall(r"[^\s,;|\[\]()]+", text or "")
        ]
    if kind not in (*_NUMERIC, "boolean"):
        return text or ""
    if not text or not text.strip():
        return None
    if kind == "boolean":
        return text.strip().lower() in ("true", "1")
    number = as_number(text)
    if number is None and re.fullmatch(r"-?0x[0-9a-f.]+p[+-]\d{1,3}", text):  # as graph-tool writes
        number = float.fromhex(text)
    if number is None:
        raise InputError(f"{shown(title)} is declared as {kind}, but one value is {shown(text)}.")
    return number


def _draft(nodes: Records, edges: Records, directed: Any, reading: Reading) -> Draft:
    """Return the graph of nodes that have an `id`, and edges with a `source` and a `target`."""
    reading.admit(len(nodes))
    ids = _keys(nodes, "id")
    if None in ids:
        raise InputError(f"Node {ids.index(None) + 1} has no id.")
    sources, targets = (positions(ids, _keys(edges, end)) for end in ("source", "target"))
    return Draft([len(ids)], sources, targets, directed, [str(key) for key in ids])


def _keys(records: Records, name: str) -> list[str | None]:
    return [category_text(record[name]) if name in record else None for record in records]


def _xml_draft(
    graph: Element, nodes: Records, edges: Records, directed: list[bool], reading: Reading
) -> Draft:
    marks = [[element.attrib for element in graph.iter(tag)] for tag in ("node", "edge")]
    draft = _draft(marks[0], marks[1], directed, reading)
    return replace(draft, nodes=columns(nodes), edges=columns(edges), multigraph=None)


def _graphml(root: Element, reading: Reading) -> Iterator[Draft]:
    keys: Keys = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}, "graph": {}}
    for key in root.findall("key"):
        title = key.get("attr.name", key.get("id", ""))
        kind = key.get("attr.type", "").lower()
        keys[key.get("id")] = title, kind
        for owner, values in defaults.items():
            if key.get("for", "all") in (owner, "all") and key.findtext("default"):
                values[title] = _xml_value(key.findtext("default"), kind, title)

    def record(element: Element, exact: bool) -> dict[str, Any]:
        values = dict(defaults[element.tag])
        for data in element.findall("data"):
            title, kind = keys.get(data.get("key"), (data.get("key", ""), ""))
            if not len(data):
                text = data.text if exact else (data.text or "").strip()
                values[title] = _xml_value(text, kind, title)
            elif element.tag == "node" and (label := data.findtext("*/NodeLabel")):  # yEd
                values.setdefault("name", label.strip())
            else:
                reading.unused("Drawing details that were ignored", [title])
        return values

    for graph in root.findall("graph"):
        if graph.find(".//hyperedge") is not None:
            raise InputError("The graph has hyperedges. Replace each by a node with plain edges.")
        if graph.find(".//graph") is not None:
            reading.note("Nested graphs were flattened into one.")
        about = record(graph, exact=False)
        outer = graph.get("edgedefault", "")
        reading.unused(GRAPH_ATTRIBUTES, about.keys() - {ROLES_KEY, "name", "label"})
        exact = ROLES_KEY in about
        nodes = [record(node, exact) for node in graph.iter("node")]
        edges = [record(edge, exact) for edge in graph.iter("edge")]
        declared = {  # an edge has the default of the graph that it stands in
            edge: edge.get("directed", str(inner.get("edgedefault", outer).lower() == "directed"))
            for inner in graph.iter("graph")
            for edge in inner.findall("edge")
        }
        flags = [declared.get(edge, "").lower() in ("true", "1") for edge in graph.iter("edge")]
        draft = _xml_draft(graph, nodes, edges, flags, reading)
        draft.roles = about.get(ROLES_KEY)
        draft.names = [str(about["name"])] if about.get("name") else None
        draft.labels = [about["label"]] if "label" in about else None
        yield draft


def _gexf_records(graph: Element, owner: str, own: tuple[str, ...]) -> list[dict[str, Any]]:
    keys: Keys = {}
    defaults = {}
    for group in graph.findall("attributes"):
        for key in group.findall("attribute") if group.get("class") == owner else ():
            title = key.get("title", key.get("id", ""))
            kind = key.get("type", "").lower()
            keys[key.get("id")] = title, kind
            if key.findtext("default"):
                defaults[title] = _xml_value(key.findtext("default"), kind, title)
    records = []
    for element in graph.iter(owner):
        values = {name: element.get(name) for name in own if element.get(name)}
        if "weight" in values:
            values["weight"] = _xml_value(values["weight"], "double", "weight")
        for item in element.findall("attvalues/attvalue"):
            name = item.get("for", item.get("id", ""))
            title, kind = keys.get(name, (name, ""))
            values[title] = _xml_value(item.get("value"), kind, title)
        records.append(defaults | values)
    return records


def _gexf(root: Element, reading: Reading) -> Iterator[Draft]:
    for graph in root.findall("graph"):
        if graph.get("mode") == "dynamic":
            reading.warn("Times were ignored: all edges are present, with their last values.")
        drawn = [tag for tag in _DRAWING if graph.find(f".//{tag}") is not None]
        reading.unused("Drawing details that were ignored", drawn)
        nodes = _gexf_records(graph, "node", ("label",))
        edges = _gexf_records(graph, "edge", ("weight", "label", "kind"))
        default = graph.get("defaultedgetype", "undirected")
        flags = [edge.get("type", default).lower() == "directed" for edge in graph.iter("edge")]
        yield _xml_draft(graph, nodes, edges, flags, reading)


def read_xml(file: File, reading: Reading) -> list[Draft]:
    """Return the graphs in a GraphML or GEXF file, in any namespace or none."""
    text = file.text
    if len(text) > 10**6 and len(re.findall(r"<(?:\w+:)?graph[\s>]", text)) == 1:
        reading.limit(len(re.findall(r"<(?:\w+:)?node\s", text)))  # without parsing all of it
    require_memory(30 * len(text), "Reading this XML", "Use a part of the data.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError("The XML defines entities, which are refused. Remove them.") from None
    except ParseError as error:
        raise InputError(f"The XML is truncated or damaged: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("graphml", "gexf"):
        raise InputError(f"The XML holds {shown(root.tag)}, which is neither GraphML nor GEXF.")
    name, reader = ("GraphML", _graphml) if root.tag == "graphml" else ("GEXF", _gexf)
    drafts = [replace(draft, format=name) for draft in reader(root, reading)]
    if not drafts:
        raise InputError(f"The {name} file has no <graph> element.")
    return drafts


def _gml_value(token: str) -> Any:
    if token.startswith('"'):
        return _ENTITY.sub(lambda match: html.unescape(match[0]), token[1:-1])
    if re.fullmatch(r"[+-]?\d{1,30}", token):
        return int(token)
    number = as_number(token)
    return token if number is None else number


def _parse_gml(text: str) -> Block:
    stack: list[Block] = [[]]
    key = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        fault = None
        if token.startswith("#"):
            continue
        if token.startswith('"') and (len(token) < 2 or not token.endswith('"')):
            fault = "a quote is never closed"
        elif key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and (token[0].isalpha() or token[0] == "_"):
            key = token
        elif key is None or token == "]":
            fault = f"{shown(token)} is not expected here"
        elif token == "[":
            block: Block = []
            stack[-1].append((key, block))
            stack.append(block)
            key = None
            fault = "the lists are nested too deeply" if len(stack) > 50 else None
        else:
            stack[-1].append((key, _gml_value(token)))
            key = None
        if fault:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"The GML is damaged in line {line}: {fault}.")
    if key is not None or len(stack) > 1:
        raise InputError("The GML is truncated: it ends before its last bracket is closed.")
    return stack[0]


def _gml_record(block: Block) -> dict[str, Any]:
    """Return a block's values by key. A key that repeats gives a vector."""
    found: dict[str, list[Any]] = {}
    for key, value in block:
        if value != "_networkx_list_start":
            found.setdefault(key, []).append(dict(value) if isinstance(value, list) else value)
    return {key: values[0] if len(values) == 1 else values for key, values in found.items()}


def _blocks(block: Block, name: str) -> list[Block]:
    return [value for key, value in block if key.lower() == name and isinstance(value, list)]


def read_gml(file: File, reading: Reading) -> list[Draft]:
    """Return the graphs in a GML file. NetworkX refuses repeated edges, and takes 1e-3 for 1."""
    if len(file.text) > 10**6 and len(re.findall(r"graph\s*\[", file.text)) == 1:
        reading.limit(len(re.findall(r"node\s*\[", file.text)))  # without parsing all of it
    require_memory(60 * len(file.text), "Reading this GML", "Use a part of the data.")
    drafts = []
    for graph in _blocks(_parse_gml(file.text), "graph"):
        nodes, edges = ([_gml_record(b) for b in _blocks(graph, name)] for name in ("node", "edge"))
        about = {key: value for key, value in graph if not isinstance(value, list)}
        draft = _draft(nodes, edges, about.get("directed") in (1, "1", "true"), reading)
        draft.nodes = columns(nodes, skip=["id"])
        draft.edges = columns(edges, skip=["source", "target", "id", "key"])
        draft.multigraph = about.get("multigraph") == 1
        draft.format = "GML"
        draft.names = [str(about["name"])] if about.get("name") else None
        known = ("node", "edge", "directed", "multigraph", "name", "id", "comment", "creator")
        reading.unused(GRAPH_ATTRIBUTES, [key for key, _ in graph if key.lower() not in known])
        drafts.append(draft)
    if not drafts:
        raise InputError("The GML has no graph [ ... ] list.")
    return drafts
