"""Tables with a node in each row, and which graph each one belongs to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, warn_of_strays, words
from mdidm._errors import InputError
from mdidm._io._cells import Cells, is_number, plain_numbers, values
from mdidm._io._files import base_name, blame
from mdidm._io._format import Found
from mdidm._io._header import (
    KEYS,
    check_width,
    column_names,
    ends_of,
    find_header,
    graph_column,
    is_node_table,
    pairing_key,
    without_titles,
)
from mdidm._io._names import are_whole, clean_ids, ordered
from mdidm._text import count, listed, shown


def _covers(cells: Cells, other: Cells, reading: Reading) -> bool:
    """Whether `cells` has one row for each name in the edges `other`."""
    keys = clean_ids(cells.column(0))
    if find_header(cells) is not None:
        return False
    if _has_fractions(keys[1:]):  # features without ids
        return len(keys) != len(cells.rows[-1]) and not _has_fractions(list(ends_of(other)))
    if len(set(keys)) < len(keys):
        return False
    cells = cells.whole(reading)
    keys, second = clean_ids(cells.column(0)), set(cells.column(1))
    if len(cells.rows[0]) == 2 and second <= set(keys) and len(second) >= max(3, 0.8 * len(keys)):
        return False  # the edges of a cycle list each node once too
    ends = set(clean_ids(list(ends_of(other))))
    return len(set(keys)) == len(keys) and bool(ends) and ends <= set(keys)


def _has_fractions(texts: Sequence[str]) -> bool:
    return 2 * sum(is_number(text) and not are_whole([text]) for text in texts) > len(texts)


def part_tables(
    tables: list[Cells], alone: bool, reading: Reading
) -> tuple[list[Cells], list[Cells]]:
    """The tables that are graphs, and those about nodes. `alone`: there are no other files."""
    about_nodes = list(map(is_node_table, tables))
    if alone and len(tables) == 1:
        cells = tables[0]
        plain = not {"layout", "ends"} & reading.options.keys()
        named = base_name(cells.name).lower().endswith(".content")
        if about_nodes[0] and plain and (named or is_node_table(replace(cells, name=""))):
            raise InputError(
                f"{cells.name}: This looks like a node table. Give its edge table with it, or "
                "name the columns Source and Target if it lists edges."
            )
        return tables, []
    if alone and len(tables) == 2 and sum(about_nodes) != 1:
        first, second = tables
        about_nodes = [_covers(first, second, reading), _covers(second, first, reading)]
        readings = {"together": "one graph's edges and nodes", "separate": "two graphs"}
        default = "together" if sum(about_nodes) == 1 else "separate"
        if any(about_nodes):
            default = reading.choose("tables", "What are the two tables?", readings, default)
            reading.note(f"The two tables were read as {readings[default]}.")
        if default == "separate":
            return tables, []
        about_nodes[0] = not about_nodes[1]
    pairs = list(zip(tables, about_nodes, strict=True))
    return [t for t, nodes in pairs if not nodes], [t for t, nodes in pairs if nodes]


def _header(cells: Cells, wanted: set[str], reading: Reading) -> tuple[list[str] | None, Cells]:
    """The header, if there is one, and the rows below it."""
    if len(cells.rows[-1]) > 1:
        cells = without_titles(cells, reading)
    first, body = cells.rows[0], cells.part(1)
    named = any(words(cell) in KEYS for cell in first) or first[0] == "" or cells.headed
    numbered = bool(body.rows) and is_number(body.rows[0][0])
    if not wanted & set(clean_ids(first[:1])) and (named or not is_number(first[0])):
        typed_alike = len(first) > 1 and all(map(is_number, first[1:]))
        other = min(1, len(first) - 1)
        if named or numbered or not (typed_alike or first[other] in body.column(other)):
            return first, body
    counted = first == list(map(str, range(len(first)))) and len(body.rows) == len(wanted)
    if counted and (len(set(cells.column(0))) < len(cells.rows) or _has_fractions(body.column(0))):
        reading.note("The first row of the node table numbers its columns, as pandas does.")
        return None, body
    return None, cells


def _key_column(header: Sequence[str], body: Cells, wanted: set[str], skip: int | None) -> int:
    def rank(index: int) -> tuple[bool, int, int]:
        name = words(header[index])
        matched = len(wanted & set(clean_ids(body.column(index))))
        return index == skip, -matched, KEYS.index(name) if name in KEYS else len(KEYS) + index

    named = [index for index, cell in enumerate(header) if words(cell) in KEYS]
    also = [index for index, cell in enumerate(header) if words(cell).endswith(" id")]
    return min(named + also + list(range(min(len(header), 1 if named else 20))), key=rank)


def _columns(names: Sequence[str], body: Cells, skip: Any, reading: Reading) -> dict[str, Any]:
    table = {}
    for index, name in enumerate(column_names(names)):
        if index in skip:
            continue
        if not any(texts := body.column(index)):
            reading.unused("Columns that are empty", [name] if name else [])
        elif not name and index:
            reading.unused("Columns without a name, which were ignored", [f"column {index + 1}"])
        elif name:
            coded = any(re.fullmatch(r"0\d+", text) for text in set(texts))  # such as 007
            plain = [text or None for text in texts]
            table[name] = plain if coded else values(texts, body.delimiter, reading, name)
    return table


def _checked_ids(ids: list[str], owners: Sequence[str] | None, lines: Sequence[int]) -> list[str]:
    if "" in ids:
        raise InputError(f"Line {lines[ids.index('')]} has no id.")
    keys = list(zip(owners or ids, ids, strict=True))
    if len(set(keys)) < len(keys):
        repeated = Counter(keys).most_common(1)[0][0]
        line = lines[keys.index(repeated, keys.index(repeated) + 1)]
        raise InputError(f"Line {line} repeats the id {shown(repeated[1])}.")
    return ids


def _assumed_names(body: Cells) -> list[str]:
    width = len(body.rows[0])
    if width == 2 and not any(re.fullmatch(r"-?\d*[.,]\d+", x) for x in body.column(1)):
        return ["id", "label"]
    return ["id", *(f"value[{index}]" for index in range(width - 1))]


def keyed_columns(
    cells: Cells, wanted: set[str], reading: Reading, key: int | None = None
) -> tuple[list[str], dict[str, Any]]:
    """The ids in the column `key`, or else the one that best matches `wanted`; and the others."""
    header, body = (
        _header(cells, wanted, reading) if key is None else (cells.rows[0], cells.part(1))
    )
    header = header or _assumed_names(body)
    check_width(body, len(header))
    key = _key_column(header, body, wanted, None) if key is None else key
    ids = _checked_ids(clean_ids(body.column(key)), None, body.lines)
    return ids, _columns(header, body, [key], reading)


def _drop_unknown(
    draft: Draft, moved: Any, known: Sequence[str], usual: str | None, reading: Reading
) -> None:
    """Leave out the edges of nodes that have no row, if the user or the format says so."""
    node = int(np.argmin(moved))
    kept = (moved[draft.sources] >= 0) & (moved[draft.targets] >= 0)
    uses = np.flatnonzero((draft.sources == node) | (draft.targets == node))
    place = draft.edge(uses[0]) if uses.size else "the graph"
    question = f"Unknown node {shown(known[node])}: it is in {place}, but not in this table."
    if not kept.any():
        raise InputError(question)
    readings = {"drop": "leave out the nodes that have no row, and their edges"}
    reading.choose("unknown-nodes", question, readings, usual)
    missing = [known[index] for index in np.flatnonzero(moved < 0).tolist()]
    reading.warn(
        f"{count(int((~kept).sum()), 'edge')} of nodes without a row in the node table "
        f"were left out: {listed(missing, 20)}."
    )
    rows = np.flatnonzero(kept)
    draft.sources, draft.targets, draft.lines = draft.sources[rows], draft.targets[rows], None
    draft.edges = {name: [column[i] for i in rows] for name, column in draft.edges.items()}
    if np.ndim(draft.directed):
        draft.directed = np.asarray(draft.directed)[rows]


def relist(
    draft: Draft,
    ids: Sequence[str],
    owners: Sequence[str] | None,
    reading: Reading,
    unknown: str | None = None,
) -> list[int]:
    """Make these the draft's nodes, graph by graph. Return the row that each node comes from."""
    known = list(draft.ids or map(str, range(draft.n_nodes)))
    graphs = draft.graph_ids or [""] * len(draft.sizes)
    former = [graph for graph, size in zip(graphs, draft.sizes, strict=True) for _ in range(size)]
    old: Sequence[Any] = known
    new: Sequence[Any] = ids
    if owners and draft.graph_ids:
        old, new = list(zip(former, known, strict=True)), list(zip(owners, ids, strict=True))
    elif len(draft.sizes) > 1 or owners:  # then each id must be of one graph only
        by_id = dict(zip(known, former, strict=True))
        owners = owners or [by_id.get(name, "") for name in ids]
        if len(by_id) < len(known) or len(set(ids)) < len(ids) or "" in owners:
            raise InputError("The tables of nodes and of edges both need a column graph_id.")
    rows = list(range(len(ids)))
    sizes = Counter(owners or [""] * len(ids))
    if owners:
        draft.graph_ids = ordered([*filter(sizes.get, graphs), *owners])
        rank = {graph: index for index, graph in enumerate(draft.graph_ids)}
        rows.sort(key=lambda row: rank[owners[row]])
    reading.limit(max(sizes.values()))
    place = {new[row]: index for index, row in enumerate(rows)}
    moved = np.array([place.get(key, -1) for key in old], dtype=np.int64)
    if (moved < 0).any():
        _drop_unknown(draft, moved, known, unknown, reading)
    if draft.array is not None:
        if len(ids) > (moved >= 0).sum():
            raise InputError("This table lists nodes that the table of features lacks.")
        draft.array = draft.array[np.argsort(moved)[-len(ids) :]]
    for name, column in draft.nodes.items():
        by_place = dict(zip(moved.tolist(), column, strict=True))
        draft.nodes[name] = list(map(by_place.get, range(len(ids))))
    draft.sources, draft.targets = moved[draft.sources], moved[draft.targets]
    draft.sizes = [sizes[graph] for graph in draft.graph_ids or ()] if owners else [len(ids)]
    draft.ids = [ids[row] for row in rows]
    within = np.repeat(np.arange(len(draft.sizes)), draft.sizes)
    if (across := np.flatnonzero(within[draft.sources] != within[draft.targets])).size:
        raise InputError(f"By this table, {draft.edge(across[0])} joins two different graphs.")
    reading.count("Nodes that only another table lists", len(ids) - (moved >= 0).sum())
    return rows


def _is_key(name: str, ids: list[str], wanted: set[str]) -> bool:
    covered, distinct = len(wanted & set(ids)) / len(wanted), len(set(ids)) / len(ids)
    if words(name) in KEYS[:6] or not are_whole(wanted):
        return True
    return covered == 1 or (covered >= 0.5 and distinct >= 0.8)


def _row_numbers(rows: int, wanted: set[str], reading: Reading) -> list[str]:
    """The ids of a table that has none, so that row i is node i."""
    low, high = min(map(int, wanted)), max(map(int, wanted))
    first = int(low > 0 and high == rows)
    if low < 0 or high - first >= rows:
        raise InputError(
            f"The table has no ids, and its {rows:,} rows do not fit the nodes {low} to {high}."
        )
    tell = reading.note if (low, high) == (first, rows - 1 + first) else reading.warn
    tell(f"The node table has no ids, so its rows were read as the nodes from {first} on.")
    return [str(index + first) for index in range(rows)]


def _unnamed(body: Cells, keyed: bool, reading: Reading) -> list[str]:
    """Names for a table without a header. Cora's `.content` has ids, features and a class."""
    name, width = words(base_name(body.name)), len(body.rows[0])
    is_class = name.endswith("content") or not any(map(is_number, body.column(width - 1)))
    if keyed:
        reading.note("The node table has no header, so its first column was read as the ids.")
        if width < 4 - name.endswith("content") or not is_class or not is_number(body.rows[0][1]):
            return _assumed_names(body)
    elif width == 1 and (is_class or re.search(r"\b(labels?|class\w*|targets?|y)\b", name)):
        return ["label"]
    features = [f"x[{index}]" for index in range(width - keyed - is_class)]
    return [*["id"] * keyed, *features, *["class"] * is_class]


def _attach(draft: Draft, cells: Cells, reading: Reading) -> None:
    """Add a node table's nodes and columns to a draft. The table gives the nodes' order."""
    if draft.built or (len(draft.sizes) > 1 and not draft.graph_ids):
        raise InputError("A node table can go with one graph, not with molecules or a collection.")
    wanted = set(draft.ids or map(str, range(draft.n_nodes)))
    header, body = _header(cells, wanted, reading)
    if not body.rows:
        raise InputError("The node table has no rows.")
    owner = graph_column(header or [], reading)
    key: int | None = _key_column(header, body, wanted, owner) if header else 0
    ids = clean_ids(body.column(key or 0))
    if draft.ids is None and set(ids) == {str(index + 1) for index in range(len(wanted))}:
        draft.ids = [str(index + 1) for index in range(len(wanted))]
    elif owner is None and not _is_key(header[key or 0] if header else "", ids, wanted):
        key, ids = None, _row_numbers(len(ids), wanted, reading)
    names = header or _unnamed(body, key is not None, reading)
    check_width(body, len(names))
    owners = None if owner is None or owner == key else clean_ids(body.column(owner))
    unknown = "drop" if base_name(cells.name).lower().endswith(".content") else None
    rows = relist(draft, _checked_ids(ids, owners, body.lines), owners, reading, unknown)
    body = replace(body, rows=[body.rows[i] for i in rows], lines=[body.lines[i] for i in rows])
    span = [index for index, name in enumerate(names) if not header and name.startswith("x[")]
    texts = [cell for row in body.rows for cell in row[span[0] : span[-1] + 1]] if span else []
    numbers = plain_numbers(texts) if body.delimiter != ";" and draft.array is None else None
    if numbers is not None and span and len(numbers) == len(rows) * len(span):
        draft.array = numbers.reshape(len(rows), -1)
    else:
        span = []
    table = _columns(names, body, {key, owner, *span}, reading)
    reading.unused("Columns that a later table replaced", table.keys() & draft.nodes.keys())
    draft.nodes = table | {k: v for k, v in draft.nodes.items() if k not in table}
    draft.features = None
    draft.node_label = "class" if not header and "class" in table else draft.node_label
    warn_of_strays(ids, "nodes", reading)
    if ids[-1].lower() in ("total", "sum", "grand total") and ids[-1] not in wanted:
        reading.warn(f"The last row of the node table, {shown(ids[-1])}, was read as a node.")


def add_node_tables(found: Sequence[Found], tables: Sequence[Cells], reading: Reading) -> None:
    """Add each table to the only graph, or to the one whose file is named like it."""
    by_key: dict[tuple[str, ...], list[Found]] = {}
    for each in found:
        by_key.setdefault(pairing_key(each.file), []).append(each)
    for cells in tables:
        owners = found if len(found) == 1 else by_key.get(pairing_key(cells.name), [])
        with blame(cells.name):
            if len(owners) != 1:
                raise InputError(
                    "This node table has no edge table of its own. Name the two alike, such as "
                    "a-nodes.csv and a-edges.csv."
                )
            _attach(owners[0].draft, cells.whole(reading), reading)
