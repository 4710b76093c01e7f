"""Tables with a node in each row, which go with the edges in another file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdidm._drafts import Draft, Reading, is_incidental, warn_of_slips, words
from mdidm._errors import InputError
from mdidm._io import _headings
from mdidm._io._cells import are_whole, clean_ids, is_number, sorted_ids
from mdidm._io._files import base_name, blame, folder, stem, suffix
from mdidm._io._headings import ID_HEADINGS
from mdidm._io._table import Table
from mdidm._text import count, listed, shown

_NODE_WORDS = r"nodes?|nodelist|vertices|vertex|labels?|attributes?|attrs?|features?|feats?"
_EDGE_WORDS = r"edges?|edgelist|links?|ties|adj|adjacency|matrix"


def _has_id_heading(table: Table) -> bool:
    """Return whether a heading names ids, and is neither beside ends nor a matrix's corner."""
    header = table.header
    if _headings.endpoints(header) or not any(words(cell) in ID_HEADINGS for cell in header):
        return False
    keys = {key.casefold() for key in table.column(0)}
    return len(header) == 1 or not all(cell.casefold() in keys for cell in header[1:])


def is_node_table(table: Table) -> bool:
    """Return whether a table's header or its file's name says that it lists nodes."""
    if _headings.endpoints(table.header):
        return False
    for name in (words(suffix(table.name)), words(stem(table.name))):
        if re.search(rf"\b({_EDGE_WORDS}|cites)$", name):
            return False
        if re.search(rf"\b({_NODE_WORDS}|classes|content)$|^({_NODE_WORDS})\b|^[xy]$", name):
            return True
    return _has_id_heading(table)


def _has_fractions(texts: set[str]) -> bool:
    return any(is_number(text) and not are_whole([text]) for text in texts)


def _may_list_nodes_of(table: Table, edges: Table) -> bool:
    """Return whether `table` has a row for each node in `edges`, or only features."""
    named = _headings.endpoints(edges.header)
    ends = edges.distinct(*named) if named else edges[1:].distinct(0, 1)
    keys = table.distinct(0)
    if _headings.endpoints(table.header):
        return False
    if _has_fractions(keys):
        return len(table) != table.lengths[-1] and not _has_fractions(ends)
    is_cycle = table.widths.max(initial=0) == 2 and table.distinct(1) == keys
    return len(keys) == len(table) and bool(ends) and ends <= keys and not is_cycle


def find_node_tables(tables: list[Table], alone: bool, reading: Reading) -> list[Table]:
    """Return the tables that are about nodes. `alone` says that there are no other files."""
    found = list(filter(is_node_table, tables))
    if alone and len(tables) == 1:
        is_sure = found and (suffix(found[0].name) == "content" or _has_id_heading(found[0]))
        if is_sure and not {"layout", "ends"} & reading.options.keys():
            raise InputError(
                f"{found[0].name}: This looks like a node table. Give its edge table with it, or "
                "name the columns Source and Target if it lists edges."
            )
        return []
    if not alone or len(tables) != 2 or len(found) == 1:
        return found
    for table, edges in (tables[::-1], tables):
        if _may_list_nodes_of(table, edges):
            keys = table.distinct(0)
            default = None if keys & table.distinct(1) and not _has_fractions(keys) else "together"
            together = f"one graph, whose nodes {base_name(table.name)} describes"
            readings = {"together": together, "separate": "two graphs"}
            chosen = reading.choose("tables", "What are the two tables?", readings, default)
            reading.note(f"The two tables were read as {readings[chosen]}.")
            return [table] if chosen == "together" else []
    return []


def _drop_unknown(draft: Draft, moved: np.ndarray, default: str | None, reading: Reading) -> None:
    """Leave out the edges of nodes that have no row, if the user or the format says so."""
    missing = [draft.node_ids[index] for index in np.flatnonzero(moved < 0).tolist()]
    is_kept = (moved[draft.sources] >= 0) & (moved[draft.targets] >= 0)
    uses = np.flatnonzero((draft.sources == moved.argmin()) | (draft.targets == moved.argmin()))
    place = draft.edge(uses[0]) if uses.size else "the graph"
    question = f"Unknown node {shown(missing[0])}: it is in {place}, but not in this table."
    if not is_kept.any():
        raise InputError(question)
    readings = {"drop": "leave out the nodes that have no row, and their edges"}
    reading.choose("unknown-nodes", question, readings, default)
    reading.warn(
        f"{count(int((~is_kept).sum()), 'edge')} of nodes without a row in the node table "
        f"were left out: {listed(missing, 20)}."
    )
    rows = np.flatnonzero(is_kept)
    draft.sources = draft.sources[rows]
    draft.targets = draft.targets[rows]
    draft.lines = None if draft.lines is None else np.asarray(draft.lines)[rows]
    draft.edges = {name: [column[i] for i in rows] for name, column in draft.edges.items()}
    if np.ndim(draft.directed):
        draft.directed = np.asarray(draft.directed)[rows]


def replace_nodes(
    draft: Draft, keys: list[tuple[str, str]], reading: Reading, unknown: str | None = None
) -> list[int]:
    """Make these the draft's nodes, graph by graph, and return the key that each comes from.

    A key is a graph's id, or "", and a node's id. `unknown` is the default for nodes without one.
    """
    graphs = draft.graph_ids or [""]
    old = list(zip(np.repeat(graphs, draft.sizes).tolist(), draft.node_ids, strict=True))
    sizes = Counter(graph for graph, _ in keys)
    rank = {graph: k for k, graph in enumerate(sorted_ids([*filter(sizes.get, graphs), *sizes]))}
    rows = sorted(range(len(keys)), key=lambda row: rank[keys[row][0]])
    reading.limit(max(sizes.values()))
    place = {keys[row]: index for index, row in enumerate(rows)}
    moved = np.array([place.get(key, -1) for key in old], dtype=np.int64)
    if (moved < 0).any():
        _drop_unknown(draft, moved, unknown, reading)
    added = len(keys) - (moved >= 0).sum()
    reading.count("Nodes that only another table lists", added)
    if draft.array is not None:
        if added:
            raise InputError("This table lists nodes that the table of features lacks.")
        draft.array = draft.array[np.argsort(moved)[-len(keys) :]]
    for name, column in draft.nodes.items():
        by_place = dict(zip(moved.tolist(), column, strict=True))
        draft.nodes[name] = list(map(by_place.get, range(len(keys))))
    draft.sources = moved[draft.sources]
    draft.targets = moved[draft.targets]
    draft.graph_ids = draft.graph_ids and list(rank)
    draft.sizes = [sizes[graph] for graph in rank]
    draft.ids = [keys[row][1] for row in rows]
    return rows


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


def _assumed_names(table: Table, keyed: bool) -> list[str]:
    """Return names for columns without a header. Cora's `.content` is ids, features and class."""
    width = int(table.widths.max())
    is_cora = suffix(table.name) == "content"
    has_class = is_cora or not any(map(is_number, table.distinct(width - 1)))
    if keyed and width == 2 and not _has_fractions(table.distinct(1)):
        return ["id", "label"]
    if keyed and not (is_cora or (has_class and width > 3 and is_number(table.row(0)[1]))):
        return ["id", *(f"value[{index}]" for index in range(width - 1))]
    if width == 1 and (has_class or _is_named_for_labels(table)):
        return ["label"]
    names = ["id"] if keyed else []
    names += [f"x[{index}]" for index in range(width - keyed - has_class)]
    return [*names, "class"] if has_class else names


def _ids(
    draft: Draft, table: Table, owner: int | None, reading: Reading
) -> tuple[int | None, list[str]]:
    """Return the column of the nodes' ids and those ids. Without one, row i is node i."""
    wanted = set(draft.node_ids)
    key = _headings.key_column(table, wanted, owner) if table.header else 0
    ids = clean_ids(table.column(key))
    if draft.ids is None and set(ids) == {str(index + 1) for index in range(len(wanted))}:
        draft.ids = sorted_ids(ids)
        return key, ids
    is_named = owner is not None or (table.header and words(table.header[key]) in ID_HEADINGS)
    may_be_ids = len(set(ids)) == len(ids) and are_whole(ids) and not wanted.isdisjoint(ids)
    if is_named or may_be_ids or not are_whole(wanted) or wanted <= set(ids):
        return key, ids
    return None, _row_numbers(len(ids), wanted, reading)


def _add_node_table(draft: Draft, table: Table, reading: Reading) -> list[str]:
    """Give a draft a table's nodes, in the table's order. Return the names of the new columns."""
    wanted = set(draft.node_ids)
    table = _headings.with_key_header(table, wanted, reading)
    if not len(table):
        raise InputError("The node table has no rows.")
    is_counted = table.row(0) == list(map(str, range(table.lengths[0]))) and not table.header
    has_no_ids = len(table.distinct(0)) < len(table) or _has_fractions(table.distinct(0))
    if is_counted and has_no_ids and len(table) == len(wanted) + 1:
        reading.note("The first row of the node table numbers its columns, as pandas does.")
        table = table[1:]
    owner = _headings.graph_column(table.header, reading)
    if len(draft.sizes) > 1 if owner is None else not draft.graph_ids:
        raise InputError("The tables of nodes and edges both need a column graph_id, or neither.")
    key, ids = _ids(draft, table, owner, reading)
    if ids[-1] not in wanted:
        table = _headings.without_total(table, ids[-1], reading)
        ids = ids[: len(table)]
    graphs = [(draft.graph_ids or [""])[0]] * len(ids) if owner is None else table.column(owner)
    keys = list(zip(clean_ids(graphs), ids, strict=True))
    _headings.check_keys(ids if owner is None or "" in ids else keys, table.lines)
    unknown = "drop" if suffix(table.name) == "content" else None
    table = table[replace_nodes(draft, keys, reading, unknown)]
    used = {key, owner}
    if not table.header:
        table = replace(table, header=_assumed_names(table, key is not None))
        draft.class_columns += {"class"} & set(table.header)
        span = [index for index, name in enumerate(table.header) if name.startswith("x[")]
        array = table.values(span, reading) if span and draft.array is None else None
        if isinstance(array, np.ndarray):
            draft.array = array.reshape(len(table), -1)
            used.update(span)
    columns = _headings.named_columns(table, used, reading)
    reading.unused("Columns that a later table replaced", columns.keys() & draft.nodes.keys())
    draft.nodes = columns | {k: v for k, v in draft.nodes.items() if k not in columns}
    draft.features = None
    draft.node_files = [*draft.node_files, table.name]
    warn_of_slips(ids, "nodes", reading)
    return list(columns)


def _pairing_key(name: str) -> tuple[str, ...]:
    """Return what `g1/a-nodes.csv` and `g1/a-edges.csv` have in common."""
    rest = re.sub(rf"\b({_NODE_WORDS}|{_EDGE_WORDS})\b", "", words(stem(name)))
    return folder(name), *rest.split()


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
            if len(owners) != 1 or owners[0].molecules:
                raise InputError(
                    "This node table has no edge table of its own. Name the two alike, such as "
                    "a-nodes.csv and a-edges.csv."
                )
            (draft,) = owners
            has_data = bool(draft.nodes) or draft.array is not None
            added = _add_node_table(draft, table, reading)
            if has_data and _is_named_for_labels(table):
                draft.class_columns += [name for name in added if not is_incidental(name)]
