"""GraphML, GEXF and GML, which mark up each node and edge with its attributes."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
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
    if (number := as_number(text)) is not None:
        return number
    if re.fullmatch(r"-?0x[0-9a-f]\.?[0-9a-f]*p[+-]\d{1,3}", text):  # as graph-tool writes
        return float.fromhex(text)
    raise InputError(f"{shown(title)} is declared as {kind}, but one value is {shown(text)}.")


class _Keys:
    """The declared attributes of nodes, edges or graphs, with their types and defaults."""

    def __init__(self, keys: Iterable[Element]) -> None:
        self.declared: dict[str | None, tuple[str, str]] = {}
        self.defaults = {}
        for key in keys:
            title = key.get("attr.name", key.get("title", key.get("id", "")))
            kind = key.get("attr.type", key.get("type", "")).lower()
            self.declared[key.get("id")] = title, kind
            if default := key.findtext("default"):
                self.defaults[title] = _xml_value(default, kind, title)

    def record(self, texts: Mapping[str | None, str | None], own: Any = ()) -> dict[str, Any]:
        """Return the typed values by title, from their texts by id and an element's `own`."""
        record = self.defaults | dict(own)
        for name, text in texts.items():
            title, kind = self.declared.get(name, (name or "", ""))
            record[title] = _xml_value(text, kind, title)
        return record


def _xml_draft(graph: Element, records: Any, directed: list[bool], reading: Reading) -> Draft:
    """Return a graph's draft. `records` yields the attributes of each "node" or "edge"."""
    marks = [[element.attrib for element in graph.iter(tag)] for tag in ("node", "edge")]
    draft = _draft(marks[0], marks[1], directed, reading)
    draft.nodes = columns(list(records("node")))
    draft.edges = columns(list(records("edge")))
    return replace(draft, multigraph=None)


def _graphml(root: Element, graph: Element, reading: Reading) -> Draft:
    """Return one `<graph>` of a GraphML file, with the graphs inside it flattened."""

    def records(owner: str, exact: bool) -> Iterator[dict[str, Any]]:
        clean: Any = str if exact else str.strip
        keys = _Keys(key for key in root.findall("key") if key.get("for", "all") in (owner, "all"))
        for element in graph.iter(owner):
            data = element.findall("data")
            texts = {item.get("key"): clean(item.text or "") for item in data if not len(item)}
            record = keys.record(texts)
            if len(texts) < len(data) and (label := element.findtext("data/*/NodeLabel")):  # yEd
                record.setdefault("name", label.strip())
            elif len(texts) < len(data):
                reading.unused("Drawing details that were ignored", [f"{owner} graphics"])
            yield record

    if graph.find(".//hyperedge") is not None:
        raise InputError("The graph has hyperedges. Replace each by a node with plain edges.")
    if graph.find(".//graph") is not None:
        reading.note("Nested graphs were flattened into one.")
    for inner in graph.iter("graph"):  # an edge has the default of the graph that it stands in
        default = inner.get("edgedefault", graph.get("edgedefault", "")).lower() == "directed"
        for edge in inner.findall("edge"):
            edge.attrib.setdefault("directed", str(default))
    flags = [edge.get("directed", "").lower() in ("true", "1") for edge in graph.iter("edge")]
    about = next(records("graph", exact=False))
    draft = _xml_draft(graph, partial(records, exact=ROLES_KEY in about), flags, reading)
    add_graph_attributes(draft, about, reading)
    return replace(draft, format="GraphML")


def _gexf(graph: Element, reading: Reading) -> Draft:
    def records(owner: str) -> Iterator[dict[str, Any]]:
        keys = _Keys(graph.findall(f"attributes[@class='{owner}']/attribute"))
        for element in graph.iter(owner):
            own = {k: element.get(k) for k in ("weight", "label", "kind") if element.get(k)}
            if "weight" in own:
                own["weight"] = _xml_value(own["weight"], "double", "weight")
            items = element.findall("attvalues/attvalue")
            texts = {item.get("for", item.get("id")): item.get("value") for item in items}
            yield keys.record(texts, own)

    if graph.get("mode") == "dynamic":
        reading.warn("Times were ignored: all edges are present, with their last values.")
    drawn = [tag for tag in _DRAWING if graph.find(f".//{tag}") is not None]
    reading.unused("Drawing details that were ignored", drawn)
    default = graph.get("defaultedgetype", "undirected")
    flags = [edge.get("type", default).lower() == "directed" for edge in graph.iter("edge")]
    return replace(_xml_draft(graph, records, flags, reading), format="GEXF")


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
    if root.tag == "gexf":
        return [_gexf(graph, reading) for graph in root.findall("graph")]
    return [_graphml(root, graph, reading) for graph in root.findall("graph")]


def _gml_value(token: str) -> Any:
    if token.startswith('"'):
        return _ENTITY.sub(lambda match: html.unescape(match[0]), token[1:-1])
    if re.fullmatch(r"[+-]?\d{1,30}", token):
        return int(token)
    number = as_number(token)
    return token if number is None else number


def _parse_gml(text: str) -> Block:
    """Return GML as nested lists of keys and values."""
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
