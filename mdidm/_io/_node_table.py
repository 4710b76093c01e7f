"""Tables with a node in each row, and which graph each one belongs to."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mdidm._drafts import Draft, Reading, positions, words
from mdidm._errors import InputError
from mdidm._io._cells import Cells, is_number, values
from mdidm._io._edge_list import check_width, clean_ids, column_names, find_header, without_titles
from mdidm._io._files import stem
from mdidm._text import shown

_KEYS = ("id", "node id", "nodeid", "node", "vertex", "vertex id", "name", "node name", "label")
_NODE_WORDS = r"nodes?|nodelist|vertices|vertex|labels?|attributes?|attrs?|features?|feats?"
_EDGE_WORDS = r"edges?|edgelist|links?|ties|adj|adjacency|matrix"


def _file_words(name: str) -> str:
    return words(stem(name))


def is_node_table(name: str, cells: Cells) -> bool:
    """Whether a table's header or, failing that, its file name says that it lists nodes."""
    if find_header(cells) is not None or not cells.rows:
        return False
    plain = _file_words(name)
    if re.search(rf"\b({_EDGE_WORDS})$", plain):
        return False
    if re.search(rf"\b({_NODE_WORDS})$|^({_NODE_WORDS})\b", plain):
        return True
    header = without_titles(cells, Reading()).rows[0]
    rows = {key.casefold() for key in cells.column(0)}
    is_matrix = len(header) > 1 and all(cell.casefold() in rows for cell in header[1:])
    return any(words(cell) in _KEYS[:6] for cell in header) and not is_matrix


def covers(cells: Cells, other: Cells) -> bool:
    """Whether the first column of `cells` lists, once each, every name in the edges `other`."""
    if find_header(cells) is not None:
        return False
    keys = clean_ids(cells.column(0))
    second = set(cells.column(1))
    if len(cells.rows[0]) == 2 and second <= set(keys) and len(second) >= max(3, 0.8 * len(keys)):
        return False  # the edges of a cycle list each node once too
    start = find_header(other)
    body = other.part(1 if start is None else start + 1)
    ends = set(clean_ids(body.column(0) + body.column(1)))
    return len(set(keys)) == len(keys) and bool(ends) and ends <= set(keys)


def pairing_key(name: str) -> tuple[str, ...]:
    """What `g1/a-nodes.csv` and `g1/a-edges.csv` have in common."""
    rest = re.sub(rf"\b({_NODE_WORDS}|{_EDGE_WORDS})\b", "", _file_words(name))
    return (name.rpartition("/")[0], *rest.split())


def _headed(cells: Cells, wanted: set[str], reading: Reading) -> tuple[list[str], Cells]:
    if len(cells.rows[-1]) > 1:
        cells = without_titles(cells, reading)
    first, body = cells.rows[0], cells.part(1)
    named = any(words(cell) in _KEYS for cell in first) or first[0] == ""
    numbered = bool(body.rows) and is_number(body.rows[0][0])
    if not wanted & set(clean_ids(first[:1])) and (named or not is_number(first[0])):
        typed_alike = len(first) > 1 and all(map(is_number, first[1:]))
        repeats = len(first) > 1 and first[1] in body.column(1)
        if named or numbered or not (typed_alike or repeats):
            return first, body
    width = len(first)
    whole = width == 2 and not any(re.fullmatch(r"-?\d*[.,]\d+", x) for x in cells.column(1))
    names = ["label"] if whole else [f"value[{index}]" for index in range(width - 1)]
    reading.note("The node table has no header, so its first column was read as the nodes' ids.")
    return ["id", *names], cells


def _key_column(header: Sequence[str], body: Cells, wanted: set[str]) -> int:
    def rank(index: int) -> tuple[int, int]:
        name = words(header[index])
        matched = len(wanted & set(clean_ids(body.column(index))))
        return -matched, _KEYS.index(name) if name in _KEYS else len(_KEYS) + index

    named = [index for index, cell in enumerate(header) if words(cell) in _KEYS]
    return min(named + list(range(min(len(header), 1 if named else 20))), key=rank)


def keyed_columns(
    cells: Cells, wanted: set[str], reading: Reading
) -> tuple[list[str], dict[str, Any]]:
    """The ids in the column that best matches `wanted`, and the other columns."""
    header, body = _headed(cells, wanted, reading)
    check_width(body, len(header))
    key = _key_column(header, body, wanted)
    ids = clean_ids(body.column(key))
    if "" in ids:
        raise InputError(f"Line {body.lines[ids.index('')]} has no id.")
    if len(set(ids)) < len(ids):
        repeated = Counter(ids).most_common(1)[0][0]
        line = body.lines[ids.index(repeated, ids.index(repeated) + 1)]
        raise InputError(f"Line {line} repeats the id {shown(repeated)}.")
    table = {}
    for index, name in enumerate(column_names(header, len(header))):
        if index != key and name and any(texts := body.column(index)):
            coded = any(re.fullmatch(r"0\d+", text) for text in texts)  # such as 007
            plain = [text or None for text in texts]
            table[name] = plain if coded else values(texts, body.delimiter, reading)
    return ids, table


def attach(draft: Draft, cells: Cells, reading: Reading) -> None:
    """Add a node table's nodes and columns to a graph. The table gives the nodes' order."""
    if len(draft.sizes) > 1:
        raise InputError("A node table can go with one graph only, not with a collection.")
    known = list(draft.ids or map(str, range(draft.n_nodes)))
    ids, table = keyed_columns(cells, set(known), reading)
    if draft.ids is None and set(ids) == {str(index + 1) for index in range(len(known))}:
        known = [str(index + 1) for index in range(len(known))]
    if missing := set(known) - set(ids):
        node = next(index for index, name in enumerate(known) if name in missing)
        uses = ((draft.sources == node) | (draft.targets == node)).nonzero()[0]
        place = draft.edge(uses[0]) if uses.size else "the graph"
        raise InputError(
            f"Unknown node {shown(known[node])}: it is in {place}, but not in this table."
        )
    reading.limit(len(ids))
    moved = positions(ids, known)
    for name, column in draft.nodes.items():
        by_id = dict(zip(known, column, strict=True))
        table.setdefault(name, [by_id.get(key) for key in ids])
    draft.sources, draft.targets = moved[draft.sources], moved[draft.targets]
    draft.sizes, draft.ids, draft.nodes, draft.features = [len(ids)], ids, table, None
    if ids[-1].lower() in ("total", "sum", "grand total") and ids[-1] not in known:
        reading.warn(f"The last row of the node table, {shown(ids[-1])}, was read as a node.")
    reading.count("Nodes that only the node table lists", len(ids) - len(known))
