"""GraphML, GEXF and GML, which mark up each node and edge with its attributes."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from mdidm._drafts import ROLES_KEY, Draft, Reading, as_number, category_text, columns
from mdidm._errors import InputError
from mdidm._io._files import File, damage
from mdidm._limits import require_memory
from mdidm._text import shown

Records = list[dict[str, Any]]
#: The keys and values between two brackets of GML.
Block = list[tuple[str, Any]]
_NUMERIC = ("int", "integer", "long", "float", "double", "short", "byte", "bigdecimal", "boolean")
_DRAWING = ("color", "position", "size", "shape", "thickness")
_TOKEN = re.compile(r'#[^\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,30});")


def add_graph_attributes(draft: Draft, about: dict[str, Any], reading: Reading) -> None:
    """Give a draft the name, the label and the export's record among its graph's attributes."""
    draft.roles = about.get(ROLES_KEY)
    draft.names = [str(about["name"])] if about.get("name") else None
    draft.labels = [about["label"]] if isinstance(about.get("label"), str | int | float) else None
    others = [key for key in about if key not in (ROLES_KEY, "name", "label")]
    reading.unused("Attributes of the whole graph that were ignored", others)


def _draft(nodes: Records, edges: Records, directed: Any, reading: Reading) -> Draft:
    """Return the graph of nodes that have an `id`, and edges with a `source` and a `target`."""

    def keys(records: Records, name: str) -> list[str | None]:
        return [category_text(record[name]) if name in record else None for record in records]

    reading.admit(len(nodes))
    if None in (ids := keys(nodes, "id")):
        raise InputError(f"Node {ids.index(None) + 1} has no id.")
    return Draft.from_ids(ids, keys(edges, "source"), keys(edges, "target"), directed=directed)


def _limit_nodes(text: str, graph: str, node: str, reading: Reading) -> None:
    """Refuse a large file of one graph by counting the marks of its nodes, before it is parsed."""
    if len(text) > 10**6 and len(re.findall(graph, text)) == 1:
        reading.limit(len(re.findall(node, text)))
    require_memory(40 * len(text), "Reading this file", "Use a part of the data.")


def _xml_value(text: str | None, kind: str, title: str) -> Any:
    if (entry := re.sub("^(list|vector_)", "", kind)) not in _NUMERIC:
        return text or ""
    if entry != kind:
        return [_xml_value(x, entry, title) for x in re.findall(r"[^\s,;|\[\]()]+", text or "")]
    if not text or not text.strip():
        return None
    if kind == "boolean":
        return text.strip().lower() in ("true", "1")
    if re.fullmatch(r"-?0x[0-9a-f]\.?[0-9a-f]*p[+-]\d{1,3}", text):  # as graph-tool writes
        return float.fromhex(text)
    if (number := as_number(text)) is None:
        raise InputError(f"{shown(title)} is declared as {kind}, but one value is {shown(text)}.")
    return number


def _xml_record(
    keys: dict[Any, Element], texts: Iterable[tuple[Any, str | None]]
) -> dict[str, Any]:
    """Return typed values by title. `keys` declares the attributes and their defaults, by id."""
    given = {name: key.findtext("default") for name, key in keys.items() if key.findtext("default")}
    record = {}
    for name, text in (given | dict(texts)).items():
        declared = keys[name].attrib if name in keys else {}
        title = declared.get("attr.name", declared.get("title", name or ""))
        kind = declared.get("attr.type", declared.get("type", "")).lower()
        record[title] = _xml_value(text, kind, title)
    return record


def _graphml(root: Element, graph: Element, reading: Reading) -> tuple[Any, ...]:
    """Return the records of the graph, of its nodes and of its edges, and the edges' directions."""

    def records(owner: str, elements: Iterable[Element], exact: bool = False) -> Iterator[Any]:
        keys = {
            k.get("id"): k for k in root.findall("key") if k.get("for", "all") in (owner, "all")
        }
        for element in elements:
            data = element.findall("data")
            texts = [
                (x.get("key"), x.text if exact else (x.text or "").strip())
                for x in data
                if not len(x)
            ]
            record = _xml_record(keys, texts)
            if owner == "node" and (label := element.findtext("data/*/NodeLabel")):  # yEd
                record.setdefault("name", label.strip())
            elif len(texts) < len(data):
                reading.unused("Drawing details that were ignored", [f"those of a {owner}"])
            yield record

    if graph.find(".//hyperedge") is not None:
        raise InputError("The graph has hyperedges. Replace each by a node with plain edges.")
    if graph.find(".//graph") is not None:
        reading.note("Nested graphs were flattened into one.")
    (about,) = records("graph", [graph])
    nodes, edges = (list(records(k, graph.iter(k), ROLES_KEY in about)) for k in ("node", "edge"))
    for inner in graph.iter("graph"):  # an edge has the default of the graph that it stands in
        default = inner.get("edgedefault", graph.get("edgedefault", "")).lower() == "directed"
        for edge in inner.findall("edge"):
            edge.attrib.setdefault("directed", str(default))
    flags = [edge.get("directed", "").lower() in ("true", "1") for edge in graph.iter("edge")]
    return about, nodes, edges, flags


def _gexf(root: Element, graph: Element, reading: Reading) -> tuple[Any, ...]:
    """Return the same as `_graphml`."""

    def records(owner: str, *own: str) -> Iterator[dict[str, Any]]:
        keys = {key.get("id"): key for key in graph.findall(f"attributes[@class='{owner}']/*")}
        for element in graph.iter(owner):
            record: dict[str, Any] = {name: element.get(name) for name in own if element.get(name)}
            if "weight" in record:
                record["weight"] = _xml_value(record["weight"], "double", "weight")
            items = element.findall("attvalues/attvalue")
            yield record | _xml_record(
                keys, ((x.get("for", x.get("id")), x.get("value")) for x in items)
            )

    if graph.get("mode") == "dynamic":
        reading.warn("Times were ignored: all edges are present, with their last values.")
    drawn = [tag for tag in _DRAWING if graph.find(f".//{tag}") is not None]
    reading.unused("Drawing details that were ignored", drawn)
    default = graph.get("defaultedgetype", "undirected")
    flags = [edge.get("type", default).lower() == "directed" for edge in graph.iter("edge")]
    return (
        {},
        list(records("node", "label")),
        list(records("edge", "weight", "label", "kind")),
        flags,
    )


def read_xml(file: File, reading: Reading) -> list[Draft]:
    """Return the graphs in a GraphML or GEXF file, in any namespace or none."""
    _limit_nodes(file.text, r"<(?:\w+:)?graph[\s>]", r"<(?:\w+:)?node\s", reading)
    try:
        with damage("The XML", ParseError):
            root = ElementTree.fromstring(file.text.lstrip())
    except DefusedXmlException:
        raise InputError("The XML defines entities, which are refused. Remove them.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("graphml", "gexf") or root.find("graph") is None:
        raise InputError(f"The XML holds {shown(root.tag)}, and no graph in GraphML or GEXF.")
    format, reader = {"graphml": ("GraphML", _graphml), "gexf": ("GEXF", _gexf)}[root.tag]
    drafts = []
    for graph in root.findall("graph"):
        about, nodes, edges, directed = reader(root, graph, reading)
        marks = [[element.attrib for element in graph.iter(tag)] for tag in ("node", "edge")]
        draft = _draft(marks[0], marks[1], directed, reading)
        add_graph_attributes(draft, about, reading)
        tables: dict[str, Any] = {"nodes": columns(nodes), "edges": columns(edges)}
        drafts.append(replace(draft, multigraph=None, format=format, **tables))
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
    _limit_nodes(file.text, r"graph\s*\[", r"node\s*\[", reading)
    drafts = []
    for graph in _blocks(_parse_gml(file.text), "graph"):
        nodes, edges = ([_gml_record(b) for b in _blocks(graph, name)] for name in ("node", "edge"))
        about = {key.lower(): value for key, value in graph}
        draft = _draft(nodes, edges, about.pop("directed", 0) in (1, "1", "true"), reading)
        draft.nodes = columns(nodes, skip=["id"])
        draft.edges = columns(edges, skip=["source", "target", "id", "key"])
        draft.multigraph = about.pop("multigraph", 0) == 1
        for key in ("node", "edge", "id", "label", "comment", "creator", ROLES_KEY):
            about.pop(key, None)
        add_graph_attributes(draft, about, reading)
        drafts.append(replace(draft, format="GML"))
    if not drafts:
        raise InputError("The GML has no graph [ ... ] list.")
    return drafts
