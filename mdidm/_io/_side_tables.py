"""Tables that go with the edges in another file: a node in each row, or a graph in each row."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import (
    Draft,
    Reading,
    as_texts,
    first_fault,
    is_incidental,
    is_total,
    split_column,
    split_names,
    warn_of_slips,
    words,
)
from mdidm._errors import InputError
from mdidm._io._cells import are_whole, clean_ids, is_number, sorted_ids
from mdidm._io._files import base_name, blame, stem
from mdidm._io._headings import ID_HEADINGS, KEY_HEADINGS, column_names, graph_column
from mdidm._io._table import Table
from mdidm._text import count, listed, shown

_NODE_WORDS = r"nodes?|nodelist|vertices|vertex|labels?|attributes?|attrs?|features?|feats?"
_EDGE_WORDS = r"edges?|edgelist|links?|ties|adj|adjacency|matrix"
_LABEL = re.compile(r"(graph )?(label|class|y|target)s?")


def _names_ids(row: Sequence[str]) -> bool:
    return any(words(cell) in ID_HEADINGS for cell in row)


def _has_id_heading(table: Table) -> bool:
    header = table.without_titles(Reading()).row(0)
    if table.edge_header is not None or not _names_ids(header):
        return False
    keys = {key.casefold() for key in table.column(0)}
    return len(header) == 1 or not all(cell.casefold() in keys for cell in header[1:])  # a matrix


def is_node_table(table: Table) -> bool:
    """Return whether a table's header or its file's name says that it lists nodes."""
    name = words(stem(table.name))
    suffix = base_name(table.name).rpartition(".")[2].lower()
    if table.edge_header is not None or suffix in ("cites", "edges", "edgelist"):
        return False
    if re.search(rf"\b({_EDGE_WORDS})$", name):
        return False
    if re.search(rf"\b({_NODE_WORDS}|classes)$|^({_NODE_WORDS})\b|^[xy]$", name):
        return True
    return bool(re.fullmatch(rf"content|(node_)?({_NODE_WORDS})", suffix)) or _has_id_heading(table)


def _has_fractions(texts: Any) -> bool:
    return any(is_number(text) and not are_whole([text]) for text in texts)


def _may_list_nodes_of(table: Table, edges: Table) -> bool:
    """Return whether `table` has a row for each node in `edges`, or only features."""
    ends = edges[(edges.edge_header or 0) + 1 :].distinct(*edges.end_columns)
    keys = table.distinct(0)
    if table.edge_header is not None:
        return False
    if _has_fractions(keys):
        return len(table) != table.lengths[-1] and not _has_fractions(ends)
    is_cycle = table.widths.max() == 2 and table.distinct(1) == keys
    return len(keys) == len(table) and bool(ends) and ends <= keys and not is_cycle


def separate_node_tables(
    tables: list[Table], alone: bool, reading: Reading
) -> tuple[list[Table], list[Table]]:
    """Return the tables that are graphs, and those about nodes. `alone`: no other files."""
    if alone and len(tables) == 1:
        (table,) = tables
        is_named = base_name(table.name).lower().endswith(".content")
        is_settled = {"layout", "ends"} & reading.options.keys()
        if not is_settled and is_node_table(table) and (is_named or _has_id_heading(table)):
            raise InputError(
                f"{table.name}: This looks like a node table. Give its edge table with it, or "
                "name the columns Source and Target if it lists edges."
            )
        return tables, []
    about_nodes = list(filter(is_node_table, tables))
    if alone and len(tables) == 2 and len(about_nodes) != 1:
        about_nodes = [a for a, b in (tables, tables[::-1]) if _may_list_nodes_of(a, b)][-1:]
        if about_nodes:
            (table,) = about_nodes
            keys = table.distinct(0)
            may_be_edges = not _has_fractions(keys) and keys & table.distinct(1)
            readings = {
                "together": f"one graph, whose nodes {base_name(table.name)} describes",
                "separate": "two graphs",
            }
            default = None if may_be_edges else "together"
            chosen = reading.choose("tables", "What are the two tables?", readings, default)
            reading.note(f"The two tables were read as {readings[chosen]}.")
            about_nodes = about_nodes if chosen == "together" else []
    return [table for table in tables if table not in about_nodes], about_nodes


def _header_and_body(
    table: Table, wanted: set[str], reading: Reading
) -> tuple[list[str] | None, Table]:
    """Return the header, if there is one, and the rows below it. `wanted` are the known ids."""
    top = table[:10].rows
    start = next((i for i, row in enumerate(top) if _names_ids(row) and wanted.isdisjoint(row)), 0)
    reading.count("Lines above the header that were skipped", start)
    table = table[start:]
    if table.lengths[-1] > 1:
        table = table.without_titles(reading)
    first = table.row(0)
    body = table[1:]
    is_named = any(words(cell) in KEY_HEADINGS for cell in first) or not first[0] or table.headed
    if not wanted & set(clean_ids(first[:1])) and (is_named or not is_number(first[0])):
        other = min(1, len(first) - 1)
        is_numeric = len(first) > 1 and all(map(is_number, first[1:]))
        is_like_others = is_numeric or body.find(other, first[other]).size > 0
        if is_named or not is_like_others or any(map(is_number, body[:1].column(0))):
            return first, body
    is_counted = first == list(map(str, range(len(first)))) and len(body) == len(wanted)
    if is_counted and (len(table.distinct(0)) < len(table) or _has_fractions(body.distinct(0))):
        reading.note("The first row of the node table numbers its columns, as pandas does.")
        return None, body
    return None, table


def _key_column(header: Sequence[str], body: Table, wanted: set[str], skip: int | None) -> int:
    """Return the column that holds the most of the `wanted` ids, and else has the best heading."""
    plain = list(map(words, header))

    def rank(index: int) -> tuple[bool, int, int]:
        by_heading = (*KEY_HEADINGS, plain[index]).index(plain[index])
        return index == skip, -len(wanted & body.distinct(index)), by_heading

    named = [index for index, name in enumerate(plain) if name in KEY_HEADINGS]
    also = [index for index, name in enumerate(plain) if name.endswith(" id")]
    return min(sorted({*named, *also, *range(min(len(header), 1 if named else 20))}), key=rank)


def _columns(names: Sequence[str], body: Table, skip: Any, reading: Reading) -> dict[str, Any]:
    """Return each named column as a list of numbers or texts, except those in `skip`."""
    columns = {}
    for index, name in enumerate(column_names(names)):
        if index in skip:
            continue
        texts = body.column(index)
        if not any(texts):
            reading.unused("Columns that are empty", [name] if name else [])
        elif not names[index]:
            unnamed = [f"column {index + 1}"] if index else []  # the first is pandas' index
            reading.unused("Columns without a name, which were ignored", unnamed)
        elif any(re.fullmatch(r"0\d+", text) for text in set(texts)):  # codes such as 007
            columns[name] = [text or None for text in texts]
        else:
            found = body.values([index], reading, name)
            columns[name] = found if isinstance(found, list) else found.tolist()
    return columns


def _check_ids(ids: list[str], owners: Sequence[str] | None, lines: Any) -> None:
    if "" in ids:
        raise InputError(f"Line {lines[ids.index('')]} has no id.")
    seen = set()
    for line, key in zip(lines, zip(owners or ids, ids, strict=True), strict=True):
        if key in seen:
            raise InputError(f"Line {line} repeats the id {shown(key[1])}.")
        seen.add(key)


def _drop_unknown(draft: Draft, moved: Any, default: str | None, reading: Reading) -> None:
    """Leave out the edges of nodes that have no row, if the user or the format says so."""
    missing = [draft.node_ids[index] for index in np.flatnonzero(moved < 0).tolist()]
    kept = (moved[draft.sources] >= 0) & (moved[draft.targets] >= 0)
    node = np.argmin(moved)
    uses = np.flatnonzero((draft.sources == node) | (draft.targets == node))
    place = draft.edge(uses[0]) if uses.size else "the graph"
    question = f"Unknown node {shown(missing[0])}: it is in {place}, but not in this table."
    if not kept.any():
        raise InputError(question)
    readings = {"drop": "leave out the nodes that have no row, and their edges"}
    reading.choose("unknown-nodes", question, readings, default)
    reading.warn(
        f"{count(int((~kept).sum()), 'edge')} of nodes without a row in the node table "
        f"were left out: {listed(missing, 20)}."
    )
    rows = np.flatnonzero(kept)
    draft.sources = draft.sources[rows]
    draft.targets = draft.targets[rows]
    draft.lines = None if draft.lines is None else np.asarray(draft.lines)[rows]
    draft.edges = {name: [column[i] for i in rows] for name, column in draft.edges.items()}
    if np.ndim(draft.directed):
        draft.directed = np.asarray(draft.directed)[rows]


def _replace_nodes(
    draft: Draft,
    ids: Sequence[str],
    owners: Sequence[str] | None,
    reading: Reading,
    unknown: str | None = None,
) -> list[int]:
    """Make these the draft's nodes, graph by graph. Return the row that each node comes from.

    `owners` are their graphs, and `unknown` is the default for nodes that are not among them.
    """
    known = draft.node_ids
    graphs = draft.graph_ids or [""] * len(draft.sizes)
    former = [graph for graph, size in zip(graphs, draft.sizes, strict=True) for _ in range(size)]
    old: Sequence[Any] = known
    new: Sequence[Any] = ids
    if owners and draft.graph_ids:
        old = list(zip(former, known, strict=True))
        new = list(zip(owners, ids, strict=True))
    elif len(draft.sizes) > 1 or owners:  # then each id must be of one graph only
        by_id = dict(zip(known, former, strict=True))
        owners = owners or [by_id.get(name, "") for name in ids]
        if len(by_id) < len(known) or len(set(ids)) < len(ids) or "" in owners:
            raise InputError("The tables of nodes and of edges both need a column graph_id.")
    rows = list(range(len(ids)))
    sizes = Counter(owners or [""] * len(ids))
    if owners:
        draft.graph_ids = sorted_ids([*filter(sizes.get, graphs), *owners])
        rank = {graph: index for index, graph in enumerate(draft.graph_ids)}
        rows.sort(key=lambda row: rank[owners[row]])
    reading.limit(max(sizes.values()))
    place = {new[row]: index for index, row in enumerate(rows)}
    moved = np.array([place.get(key, -1) for key in old], dtype=np.int64)
    if (moved < 0).any():
        _drop_unknown(draft, moved, unknown, reading)
    if draft.array is not None:
        if len(ids) > (moved >= 0).sum():
            raise InputError("This table lists nodes that the table of features lacks.")
        draft.array = draft.array[np.argsort(moved)[-len(ids) :]]
    for name, column in draft.nodes.items():
        by_place = dict(zip(moved.tolist(), column, strict=True))
        draft.nodes[name] = list(map(by_place.get, range(len(ids))))
    draft.sources = moved[draft.sources]
    draft.targets = moved[draft.targets]
    draft.sizes = [sizes[graph] for graph in draft.graph_ids or ()] if owners else [len(ids)]
    draft.ids = [ids[row] for row in rows]
    within = draft.graph_of_node
    if (across := np.flatnonzero(within[draft.sources] != within[draft.targets])).size:
        raise InputError(f"By this table, {draft.edge(across[0])} joins two different graphs.")
    reading.count("Nodes that only another table lists", len(ids) - (moved >= 0).sum())
    return rows


def _holds_ids(heading: str, ids: list[str], wanted: set[str]) -> bool:
    """Return whether a column is the nodes' ids. If not, row i of its table is node i."""
    if words(heading) in ID_HEADINGS or not are_whole(wanted) or wanted <= set(ids):
        return True
    return len(set(ids)) == len(ids) and are_whole(ids) and not wanted.isdisjoint(ids)


def _row_numbers(rows: int, wanted: set[str], reading: Reading) -> list[str]:
    """Return the ids of a table that has none, counted from 0 or 1 as the edges count."""
    low = min(map(int, wanted))
    high = max(map(int, wanted))
    first = int(low > 0 and high == rows)
    if low < 0 or high - first >= rows:
        raise InputError(
            f"The table has no ids, and its {rows:,} rows do not fit the nodes {low} to {high}."
        )
    tell = reading.note if (low, high) == (first, rows - 1 + first) else reading.warn
    tell(f"The node table has no ids, so its rows were read as the nodes from {first} on.")
    return [str(index + first) for index in range(rows)]


def _is_named_for_labels(table: Table) -> bool:
    return bool(re.search(r"\b(labels?|class\w*|targets?|y)\b", words(base_name(table.name))))


def _assumed_names(body: Table, keyed: bool) -> list[str]:
    """Return names for columns without a header. Cora's `.content` is ids, features and class."""
    width = int(body.widths.max())
    is_cora = body.name.lower().endswith("content")
    has_class = is_cora or not any(map(is_number, body.distinct(width - 1)))
    if keyed and width == 2 and not _has_fractions(body.distinct(1)):
        return ["id", "label"]
    if keyed and not (is_cora or (has_class and width > 3 and is_number(body.row(0)[1]))):
        return ["id", *(f"value[{index}]" for index in range(width - 1))]
    if width == 1 and (has_class or _is_named_for_labels(body)):
        return ["label"]
    names = ["id"] if keyed else []
    names += [f"x[{index}]" for index in range(width - keyed - has_class)]
    return [*names, "class"] if has_class else names


def _add_node_table(draft: Draft, table: Table, reading: Reading) -> list[str]:
    """Give a draft a table's nodes, in the table's order. Return the names of the new columns."""
    if draft.built or (len(draft.sizes) > 1 and not draft.graph_ids):
        raise InputError("A node table can go with one graph, not with molecules or a collection.")
    wanted = set(draft.node_ids)
    header, body = _header_and_body(table, wanted, reading)
    if not len(body):
        raise InputError("The node table has no rows.")
    owner = graph_column(header or [], reading)
    key: int | None = _key_column(header, body, wanted, owner) if header else 0
    ids = clean_ids(body.column(key or 0))
    if draft.ids is None and set(ids) == {str(index + 1) for index in range(len(wanted))}:
        draft.ids = sorted_ids(ids)
    elif owner is None and not _holds_ids(header[key or 0] if header else "", ids, wanted):
        key = None
        ids = _row_numbers(len(ids), wanted, reading)
    if not header and key is not None:
        reading.note("The node table has no header, so its first column was read as the ids.")
    names = header or _assumed_names(body, key is not None)
    body.check_width(len(names))
    owners = None if owner is None or owner == key else clean_ids(body.column(owner))
    _check_ids(ids, owners, body.lines)
    unknown = "drop" if base_name(table.name).lower().endswith(".content") else None
    body = body[_replace_nodes(draft, ids, owners, reading, unknown)]
    span = [index for index, name in enumerate(names) if not header and name.startswith("x[")]
    if span and draft.array is None and isinstance(array := body.values(span, reading), np.ndarray):
        draft.array = array.reshape(len(body), -1)
    else:
        span = []
    columns = _columns(names, body, {key, owner, *span}, reading)
    reading.unused("Columns that a later table replaced", columns.keys() & draft.nodes.keys())
    draft.nodes = columns | {k: v for k, v in draft.nodes.items() if k not in columns}
    draft.features = None
    draft.side_files.append(table.name)
    if not header and "class" in columns:
        draft.class_columns.append("class")
    warn_of_slips(ids, "nodes", reading)
    if ids[-1] not in wanted and any(map(is_total, columns.values())):
        reading.warn(f"The last row, {shown(ids[-1])}, adds up the others. It became a node.")
    return list(columns)


def _pairing_key(name: str) -> tuple[str, ...]:
    """Return what `g1/a-nodes.csv` and `g1/a-edges.csv` have in common."""
    rest = re.sub(rf"\b({_NODE_WORDS}|{_EDGE_WORDS})\b", "", words(stem(name)))
    return (name.rpartition("/")[0], *rest.split())


def add_node_tables(drafts: Sequence[Draft], tables: Sequence[Table], reading: Reading) -> None:
    """Add each table to the only graph, or to the one whose file is named like it.

    A file of labels beside other data on the nodes holds what a node classifier should predict.
    """
    by_key: dict[tuple[str, ...], list[Draft]] = {}
    for draft in drafts:
        by_key.setdefault(_pairing_key(draft.file), []).append(draft)
    for table in sorted(tables, key=_is_named_for_labels):
        owners = drafts if len(drafts) == 1 else by_key.get(_pairing_key(table.name), [])
        with blame(table.name):
            if len(owners) != 1:
                raise InputError(
                    "This node table has no edge table of its own. Name the two alike, such as "
                    "a-nodes.csv and a-edges.csv."
                )
            (draft,) = owners
            has_data = bool(draft.nodes) or draft.array is not None
            added = _add_node_table(draft, table, reading)
            if has_data and _is_named_for_labels(table):
                draft.class_columns += [name for name in added if not is_incidental(name, ())]


def take_graph_labels(draft: Draft, candidates: Sequence[str], reading: Reading) -> None:
    """Make one of the draft's attributes its labels: the only one that is called so, or can be."""
    named = [key for key in candidates if _LABEL.fullmatch(words(key))]
    likely = named or candidates
    readings = {key: f"the column {shown(key)}" for key in [*named, *candidates][:30]}
    readings["none"] = "the graphs have no labels"
    default = likely[0] if len(likely) == 1 else None
    name = reading.choose("target", "What are the graphs' labels?", readings, default)
    if name == "none":
        return
    if not named and not reading.answer("target"):
        reading.warn(f"The graphs' labels were guessed to be {shown(name)}.")
    if name not in draft.attributes:
        raise InputError(f"There is no column {shown(name)}. Use one of {listed(candidates)}.")
    labels = list(draft.attributes.pop(name))
    texts = as_texts(labels)
    if name not in split_names(reading.answer("categories")) and (
        fault := first_fault(labels, texts)
    ):
        raise InputError(
            f"A label in {shown(name)} is {fault[1]}. Correct it, or name the column in the "
            "option categories."
        )
    warn_of_slips(texts.tolist(), "labels", reading)
    whole = [isinstance(v, float) and v.is_integer() and abs(v) < 2**53 for v in labels]
    draft.labels = list(map(int, labels)) if all(whole) else labels


def lift_graph_columns(draft: Draft, reading: Reading) -> None:
    """Make a label or a split that is repeated on each row of a graph an attribute of the graph."""
    if draft.graph_ids is None:
        return
    target = reading.answer("target")
    owners = draft.graph_of_node
    labels = []
    for columns, rows in ((draft.edges, owners[draft.sources]), (draft.nodes, owners)):
        for name, column in list(columns.items()):
            is_label = name == target or (_LABEL.fullmatch(words(name)) and draft.labels is None)
            if not is_label and words(name) != "split":
                continue
            found = dict(zip(rows.tolist(), column, strict=True))
            varies = len(set(found.values())) > 1 or name == target or not is_label
            if varies and list(map(found.get, rows.tolist())) == list(column):
                del columns[name]
                draft.attributes[name] = list(map(found.get, range(len(draft.sizes))))
                reading.warn(f"{shown(name)} never varies within a graph, so it is the graph's.")
                labels += [name] if is_label else []
    if labels:
        take_graph_labels(draft, labels, reading)


def lists_graphs(table: Table, files: Sequence[str], ids: Sequence[str], reading: Reading) -> bool:
    """Return whether a table has a row for each of the other `files`, or for each of the `ids`."""
    if len(files) < 2 or table.edge_header is not None:
        return False
    table = table.without_titles(Reading())
    header = table.row(0)
    if (key := graph_column(header, reading)) is not None:
        has_nodes = any(words(cell) in ID_HEADINGS[1:] for cell in header)
        return len(table.distinct(key)) == len(table) and not has_nodes
    if len(ids) == len(table) - 1 > 1 and table[1:].distinct(0) == set(ids):
        return True
    if len(files) < 3 or len(table) not in (len(files) - 1, len(files)) or len(header) < 2:
        return False
    wanted = {form(name) for name in files for form in (stem, base_name)}
    return len(set(map(base_name, table.column(0))) & wanted) == len(files) - 1


def _resize(draft: Draft, keys: Sequence[str], sizes: Sequence[Any], reading: Reading) -> None:
    """Add the nodes without edges that a column `num_nodes` implies. They count from 0 or 1."""
    if not all(isinstance(size, float) and size.is_integer() for size in sizes):
        raise InputError("num_nodes must be a whole number in every row.")
    declared = dict(zip(keys, map(int, sizes), strict=True))
    if declared == dict(zip(draft.graph_ids or (), draft.sizes, strict=True)):
        return
    for size in declared.values():
        reading.admit(size)
    first = int("0" not in draft.node_ids)
    ids = [str(first + index) for size in declared.values() for index in range(size)]
    owners = [key for key, size in declared.items() for _ in range(size)]
    _replace_nodes(draft, ids, owners, reading)


def add_graph_table(drafts: Sequence[Draft], table: Table, reading: Reading) -> None:
    """Give the graphs the labels and attributes in their rows."""
    if not drafts or len(table) < 2:
        raise InputError("A table of graphs needs a row for each, and their edges beside it.")
    known = {form(draft.file) for draft in drafts for form in (stem, base_name)}
    known |= {key for draft in drafts for key in draft.graph_ids or ()}
    header, body = _header_and_body(table, known, reading)
    header = header or _assumed_names(body, keyed=True)
    body.check_width(len(header))
    key = graph_column(header, reading)
    key = _key_column(header, body, known, None) if key is None else key
    keys = clean_ids(body.column(key))
    _check_ids(keys, None, body.lines)
    warn_of_slips(keys, "graphs' ids", reading)
    columns = _columns(header, body, [key], reading)
    sizes = next((name for name in columns if words(name) in ("num nodes", "n nodes")), None)
    if sizes and len(drafts) == 1 and drafts[0].graph_ids:
        _resize(drafts[0], keys, columns.pop(sizes), reading)
    split = (split_column(columns) or [None])[0]
    candidates = [k for k in columns if k not in (split, sizes) and not is_incidental(k, ())]
    row_of = {base_name(key): index for index, key in enumerate(keys)}
    used = set()
    for draft in drafts:
        rows = [row_of.get(base_name(draft.file), row_of.get(stem(draft.file)))] * len(draft.sizes)
        if draft.graph_ids:
            rows = [row_of.get(base_name(key)) for key in draft.graph_ids]
        used |= set(rows)
        for name, column in columns.items():
            draft.attributes[name] = [None if row is None else column[row] for row in rows]
        if candidates:
            take_graph_labels(draft, candidates, reading)
    reading.unused(
        "Graphs that a table lists, but that have no nodes and were left out",
        [key for index, key in enumerate(keys) if index not in used],
    )
    reading.note(f"The graphs' labels and attributes come from {base_name(table.name)}.")
