"""GraphML and GEXF, in any namespace or none."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from mdidm._drafts import ROLES_KEY, Draft, Reading, as_number, columns, positions
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import GRAPH_ATTRIBUTES, Format
from mdidm._limits import require_memory
from mdidm._text import shown

_NUMERIC = ("int", "integer", "long", "float", "double", "short", "byte", "bigdecimal")
_DRAWING = ("color", "position", "size", "shape", "thickness")
#: An attribute's title and type, by its id.
Keys = dict[str | None, tuple[str, str]]


def _value(text: str | None, kind: str, title: str) -> Any:
    if (entry := re.sub("^(list|vector_)", "", kind)) != kind and entry in (*_NUMERIC, "boolean"):
        return [_value(item, entry, title) for item in re.findall(r"[^\s,;|\[\]()]+", text or "")]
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


def _draft(
    graph: Element,
    records: tuple[list[dict[str, Any]], list[dict[str, Any]]],
    directed: list[bool],
    reading: Reading,
) -> Draft:
    ids = [node.get("id") for node in graph.iter("node")]
    reading.admit(len(ids))
    if None in ids:
        raise InputError(f"Node {ids.index(None) + 1} has no id.")
    edges = list(graph.iter("edge"))
    return Draft(
        [len(ids)],
        positions(ids, [edge.get("source") for edge in edges]),
        positions(ids, [edge.get("target") for edge in edges]),
        directed,
        [str(key) for key in ids],
        columns(records[0]),
        columns(records[1]),
        multigraph=None,
    )


def _graphml(root: Element, reading: Reading) -> Iterator[Draft]:
    keys: Keys = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}, "graph": {}}
    for key in root.findall("key"):
        title, kind = key.get("attr.name", key.get("id", "")), key.get("attr.type", "").lower()
        keys[key.get("id")] = title, kind
        for owner, values in defaults.items():
            if key.get("for", "all") in (owner, "all") and key.findtext("default"):
                values[title] = _value(key.findtext("default"), kind, title)

    def record(element: Element, exact: bool) -> dict[str, Any]:
        values = dict(defaults[element.tag])
        for data in element.findall("data"):
            title, kind = keys.get(data.get("key"), (data.get("key", ""), ""))
            if not len(data):
                text = data.text if exact else (data.text or "").strip()
                values[title] = _value(text, kind, title)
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
        about, outer = record(graph, exact=False), graph.get("edgedefault", "")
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
        draft = _draft(graph, (nodes, edges), flags, reading)
        draft.roles = about.get(ROLES_KEY)
        draft.names = [str(about["name"])] if about.get("name") else None
        draft.labels = [about["label"]] if "label" in about else None
        yield draft


def _gexf_records(graph: Element, owner: str, own: tuple[str, ...]) -> list[dict[str, Any]]:
    keys: Keys = {}
    defaults = {}
    for group in graph.findall("attributes"):
        for key in group.findall("attribute") if group.get("class") == owner else ():
            title, kind = key.get("title", key.get("id", "")), key.get("type", "").lower()
            keys[key.get("id")] = title, kind
            if key.findtext("default"):
                defaults[title] = _value(key.findtext("default"), kind, title)
    records = []
    for element in graph.iter(owner):
        values = {name: element.get(name) for name in own if element.get(name)}
        if "weight" in values:
            values["weight"] = _value(values["weight"], "double", "weight")
        for item in element.findall("attvalues/attvalue"):
            name = item.get("for", item.get("id", ""))
            title, kind = keys.get(name, (name, ""))
            values[title] = _value(item.get("value"), kind, title)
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
        yield _draft(graph, (nodes, edges), flags, reading)


def _read(file: File, reading: Reading) -> list[Draft]:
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


def _recognises(file: File) -> object:
    return re.match(r"(?i)<(\?xml|!--|!DOCTYPE|(\w+:)?(graphml|gexf|html)\b)", file.head)


XML = Format[File]("XML", _recognises, _read)
