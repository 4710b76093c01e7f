"""GML. NetworkX's reader refuses repeated edges and bare words, and takes 1e-3 for 1."""

import html
import re
from typing import Any

from mdidm._drafts import Draft, Reading, as_number, category_text, columns, positions
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import GRAPH_ATTRIBUTES, Format
from mdidm._limits import require_memory
from mdidm._text import shown

_TOKEN = re.compile(r'#[^\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,30});")
Block = list[tuple[str, Any]]


def _scalar(token: str) -> Any:
    if token.startswith('"'):
        return _ENTITY.sub(lambda match: html.unescape(match[0]), token[1:-1])
    if re.fullmatch(r"[+-]?\d{1,30}", token):
        return int(token)
    number = as_number(token)
    return token if number is None else number


def _parse(text: str) -> Block:
    stack: list[Block] = [[]]
    key = None
    for match in _TOKEN.finditer(text):
        token, fault = match[0], None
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
            key, fault = None, "the lists are nested too deeply" if len(stack) > 50 else None
        else:
            stack[-1].append((key, _scalar(token)))
            key = None
        if fault:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"The GML is damaged in line {line}: {fault}.")
    if key is not None or len(stack) > 1:
        raise InputError("The GML is truncated: it ends before its last bracket is closed.")
    return stack[0]


def _record(block: Block) -> dict[str, Any]:
    """A key that repeats is a vector."""
    found: dict[str, list[Any]] = {}
    for key, value in block:
        if value != "_networkx_list_start":
            found.setdefault(key, []).append(dict(value) if isinstance(value, list) else value)
    return {key: values[0] if len(values) == 1 else values for key, values in found.items()}


def _blocks(block: Block, name: str) -> list[Block]:
    return [value for key, value in block if key.lower() == name and isinstance(value, list)]


def _keys(records: list[dict[str, Any]], name: str) -> list[str | None]:
    return [category_text(record[name]) if name in record else None for record in records]


def _read(file: File, reading: Reading) -> list[Draft]:
    if len(file.text) > 10**6 and len(re.findall(r"graph\s*\[", file.text)) == 1:
        reading.limit(len(re.findall(r"node\s*\[", file.text)))  # without parsing all of it
    require_memory(60 * len(file.text), "Reading this GML", "Use a part of the data.")
    drafts = []
    for graph in _blocks(_parse(file.text), "graph"):
        nodes, edges = ([_record(b) for b in _blocks(graph, name)] for name in ("node", "edge"))
        reading.admit(len(nodes))
        ids = _keys(nodes, "id")
        if None in ids:
            raise InputError(f"Node {ids.index(None) + 1} has no id.")
        about = {key: value for key, value in graph if not isinstance(value, list)}
        draft = Draft(
            [len(nodes)],
            positions(ids, _keys(edges, "source")),
            positions(ids, _keys(edges, "target")),
            about.get("directed") in (1, "1", "true"),
            [str(key) for key in ids],
            columns(nodes, skip=["id"]),
            columns(edges, skip=["source", "target", "id", "key"]),
            multigraph=about.get("multigraph") == 1,
        )
        draft.names = [str(about["name"])] if about.get("name") else None
        known = ("node", "edge", "directed", "multigraph", "name", "id", "comment", "creator")
        reading.unused(GRAPH_ATTRIBUTES, [key for key, _ in graph if key.lower() not in known])
        drafts.append(draft)
    if not drafts:
        raise InputError("The GML has no graph [ ... ] list.")
    return drafts


GML = Format[File]("GML", lambda file: re.search(r'(?im)(^[ \t]*|" )graph\s*\[', file.head), _read)
