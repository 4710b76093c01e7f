"""Tables with an edge in each row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, groupby
from typing import Any

import numpy as np

from mdidm._drafts import (
    WEIGHTS,
    Draft,
    Reading,
    is_total,
    positions,
    split_names,
    warn_of_slips,
    words,
)
from mdidm._errors import InputError
from mdidm._io._cells import (
    MISSING,
    are_numbers_or_gaps,
    are_whole,
    clean_ids,
    is_number,
    sorted_ids,
)
from mdidm._io._headings import column_index, column_names, endpoints, graph_column
from mdidm._io._table import Table
from mdidm._text import shown

#: A Unix time, a date or a time of day.
_TIME = re.compile(r"\d{9,13}|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}.*|\d\d:\d\d(:\d\d)?")
_DICT_ITEM = re.compile(r"""['"](\w+)['"]: *(?:np\.\w+\()?(?:'([^']*)'|"([^"]*)"|([^,})]+))""")
_ARROWS = {"->", "--", "-"}
#: A column's type is taken from this many rows.
_SAMPLE = 200


def _holds_times(table: Table, column: int) -> bool:
    return all(map(_TIME.fullmatch, table[:_SAMPLE].column(column) or [""]))


def _is_node(name: str, body: Table) -> bool:
    return bool(body.find(0, name).size or body.find(1, name).size)


def _ask_header(table: Table, meaning: str, default: str | None, reading: Reading) -> bool:
    """Return whether the first row is a header, by the user's word or else by `default`."""
    line = f"{table.lines[0]}, {shown(table.delimiter.join(table.row(0)))}"
    readings = {"yes": meaning, "no": "it is an edge"}
    answer = reading.choose("header", f"Is line {line}, a header?", readings, default)
    reading.note(f"Line {line}: {readings[answer]}.")
    return answer == "yes"


def _has_pandas_header(table: Table, reading: Reading) -> bool:
    """Return whether the first row, `0,1` or `0,1,2`, is what pandas writes above its columns."""
    body = table[1:]
    default: str | None = "no"
    if not all(are_numbers_or_gaps(body[:_SAMPLE].column(i)) for i in range(table.lengths[0])):
        default = "yes"
    elif table.lengths[0] > 2 and "2" not in body.distinct(2):
        default = None
    elif not _is_node("0", body):
        nodes = body.distinct(0, 1)
        if "1" not in nodes:
            default = None
        elif len(body) >= len(nodes) and "header" not in reading.options:  # a tree has leaves
            reading.warn("The first row was read as an edge, but it may be pandas' header.")
    return _ask_header(table, "it numbers the columns, as pandas does", default, reading)


def _has_header(table: Table, reading: Reading) -> bool:
    """Return whether the first row is a header, where its words do not say so."""
    first = table.row(0)
    body = table[1:]
    if first[:3] == ["", "0", "1"]:  # a pandas frame with its index
        return reading.options.get("header") != "no"
    if table.delimiter != " " and len(body) and first == list(map(str, range(len(first)))):
        return _has_pandas_header(table, reading)
    if (
        first[1:] == [str(len(body))]
        and len(body) > 2
        and first[0] == str(len(body.distinct(0, 1)))
    ):
        return _ask_header(table, "it counts the nodes and edges", None, reading)
    if "header" not in reading.options:
        if not len(body) or all(map(is_number, first[:2])) or _TIME.fullmatch(first[0]):
            return False
        if any(name and _is_node(name, body) for name in first[:2]):
            return False
        if len({"source", "target"} & set(map(words, first))) == 1:
            raise InputError(
                f"Line {table.lines[0]} names only one of the columns Source and Target. Name "
                "both, or set the option header."
            )
    typed = [
        cell
        for index, cell in enumerate(first[:_SAMPLE])
        if cell.lower() not in MISSING
        and (are_numbers_or_gaps(body[:_SAMPLE].column(index)) or _holds_times(body, index))
    ]
    default = None
    if typed:
        default = "no" if all(is_number(cell) or _TIME.fullmatch(cell) for cell in typed) else "yes"
    elif set(first) & body[:_SAMPLE].distinct(*range(len(first[:_SAMPLE]))) - {""}:
        default = "no"
    return _ask_header(table, "it names the columns", default, reading)


def _unfold_dicts(table: Table) -> tuple[list[str], Table]:
    """Return NetworkX's edge list with a column for each key of its `{attributes}`."""
    records = []
    for line, row in table.numbered_rows():
        if len(row) != 3 or not row[2].startswith("{"):
            raise InputError(f"Line {line} is not two names followed by {{attributes}}.")
        records.append({key: "".join(value) for key, *value in _DICT_ITEM.findall(row[2])})
    keys = list(dict.fromkeys(key for record in records for key in record))[:100]
    rows = [
        [*row[:2], *(record.get(key, "") for key in keys)]
        for row, record in zip(table.rows, records, strict=True)
    ]
    return ["source", "target", *keys], table.with_rows(rows)


def _header_and_body(table: Table, reading: Reading) -> tuple[list[str], Table]:
    """Return the headings, which are blank where none is given, and the rows below them."""
    start = None if reading.options.get("header") == "no" else table.edge_header
    if start is not None:
        reading.count("Lines above the header that were skipped", start)
        header = table.row(start)
        body = table[start + 1 :]
        is_short = table.delimiter == " " and (body.lengths == len(header) + 1).all()
        if is_short and body[:3].column(0) == ["1", "2", "3"][: len(body)]:
            header = ["", *header]  # R numbers the rows, and gives that column no heading
        return header, body
    table = table.without_titles(reading)
    first = table.row(0)
    if table.delimiter == " " and first[-1].startswith("{"):
        return _unfold_dicts(table)
    if table.headed or _has_header(table, reading):
        return [""] * len(first) if are_whole(first) else first, table[1:]
    width = max(2, Counter(table.widths[:2000].tolist()).most_common(1)[0][0])
    thirds = table[np.flatnonzero(table.widths > 2)[:_SAMPLE]].column(2)
    if width == 2 and are_numbers_or_gaps(thirds):
        width = 3  # only some edges have a weight
    for comment in reversed(table.comments):
        header = comment.lstrip("#%/ ").split(table.delimiter.strip() or None)
        if len(header) == width and endpoints(header):
            return [cell.strip() for cell in header], table
    is_ragged = table.delimiter == " " and (table.widths != width).any()
    if is_ragged and width > 2 and not any(map(is_number, thirds)):
        raise InputError(
            "The lines have different numbers of words. Separate names that contain spaces "
            "by commas or tabs, or put them in quotes."
        )
    return [""] * width, table


def _without_repeated_header(header: list[str], body: Table, reading: Reading) -> Table:
    if not any(header):
        return body
    column = header.index(max(header))
    repeats = [row for row in body.find(column, header[column]) if body.row(row) == header]
    reading.count("Repeats of the header that were skipped", len(repeats))
    return body[np.delete(np.arange(len(body)), repeats)] if repeats else body


def _occurrences(body: Table, pair: tuple[int, int]) -> tuple[Any, Any]:
    """Return which of two columns' ids occur in the first, and which in the second."""
    ids, codes = body.coded_ids(*pair)
    found = np.zeros((2, len(ids)), dtype=bool)
    found[0, codes[::2]] = found[1, codes[1::2]] = True
    return found[0], found[1]


def _overlap(body: Table, pair: tuple[int, int]) -> float:
    """Return the fraction of two columns' ids that are in both."""
    first, second = _occurrences(body, pair)
    return float((first & second).mean())


def _may_hold_ids(body: Table, column: int) -> bool:
    """Return whether a column holds something, and not measurements."""
    ids = body[:_SAMPLE].distinct(column) - {""}
    return bool(ids) and (are_whole(ids) or not all(map(is_number, ids)))


def _is_simple_graph(body: Table, pair: tuple[int, int]) -> bool:
    """Return whether two columns make no loop and repeat no edge, and the first is no key."""
    ids, codes = body.coded_ids(*pair)
    sources, targets = codes.reshape(-1, 2).T
    n_edges = len(np.unique(sources * len(ids) + targets))
    return len(np.unique(sources)) < n_edges == len(body) and bool((sources != targets).all())


def _rival_ends(body: Table, usual: tuple[int, int], width: int) -> list[tuple[int, int]]:
    """Return the other pairs of columns that have more ids in common, and never make a loop."""
    full = range(usual[0], min(width, body.widths.min()))
    columns = [column for column in full if _may_hold_ids(body, column)]
    pairs = [pair for pair in combinations(columns, 2) if pair != usual]
    pairs = [pair for pair in pairs if not body.has_equal_cells(*pair)]
    least = _overlap(body, usual) if pairs else 0
    if least and _is_simple_graph(body, usual):
        return []
    return [pair for pair in pairs if _overlap(body, pair) > least]


def _lists_edges(body: Table, ends: tuple[int, int], header: Sequence[str]) -> bool:
    """Return whether two columns cannot as well be a key and its attribute, or measurements."""
    if not all(_may_hold_ids(body, end) for end in ends):
        return False
    if len(header) <= 3 and len(body[:10_000].distinct(ends[0])) < len(body[:10_000]):
        return True  # as below, without the cost of all rows
    sources, targets = _occurrences(body, ends)
    is_shared = bool((sources & targets).any())
    if sources.sum() < len(body):  # a key would not repeat
        return is_shared or len(header) <= 3 or bool(targets.sum() < len(body))
    if any(header):  # of a key's attributes, only the parent is another key
        return bool((targets & ~sources).sum() <= 1 < targets.sum())
    kinds = {are_whole(body[:_SAMPLE].distinct(end)) for end in ends}
    return is_shared or (len(kinds) == 1 and len(header) <= 3)


def _end_columns(header: list[str], body: Table, reading: Reading) -> tuple[int, int]:
    """Return the columns of the sources and the targets.

    They are those that the header names, or else the first two. If other columns fit better, or
    the table may not list edges at all, the user is asked.
    """
    asked = [column_index(header, name) for name in split_names(reading.options.get("ends", ""))]
    if "ends" in reading.options and not len(set(asked)) == len(asked) == 2:
        raise InputError("The option ends needs two different columns, such as 2,3.")
    if not asked and (named := endpoints(header)):
        return named
    usual = (0, 1)
    if len(header) > 2:
        is_index = any(header) and (not header[0] or graph_column(header, reading) == 0)
        if is_index or (_holds_times(body, 0) and not _holds_times(body, 1)):
            usual = (1, 2)
    if header == ["", "", ""] and not any(map(is_number, body[:_SAMPLE].column(1))):
        middle = body.distinct(1)  # rows such as `a -> b` and `a likes b`
        if middle <= _ARROWS or (_overlap(body, (0, 2)) and not middle & body.distinct(0, 2)):
            usual = (0, 2)
    is_declared = _declared_direction(body) is not None or reading.options.get("layout") == "edges"
    rivals = [] if is_declared else _rival_ends(body, usual, min(len(header), 6))
    is_sure = is_declared or (not rivals and _lists_edges(body, usual, header))
    if is_sure and usual == (0, 1) and not asked and not any(header):
        return usual
    pairs = [usual, *rivals, *combinations(range(min(len(header), 3)), 2)]
    titles = [shown(cell) if cell else f"column {index + 1}" for index, cell in enumerate(header)]
    readings = {f"{u + 1},{v + 1}": f"from {titles[u]} to {titles[v]}" for u, v in pairs}
    question = "Which columns are the ends of the edges?"
    if rivals:
        question = f"The first two columns may include a time, a relation or the like. {question}"
    elif not is_sure:
        question = f"Nothing shows that this table lists edges, not nodes or molecules. {question}"
    chosen = reading.choose("ends", question, readings, next(iter(readings)) if is_sure else None)
    source, target = (column_index(header, name) for name in split_names(chosen))
    reading.note(f"The edges go from {titles[source]} to {titles[target]}.")
    return source, target


def _assumed_names(body: Table, width: int, ends: tuple[int, int]) -> list[str]:
    """Return names for columns without a header. After the ends come a weight, time or type."""
    names = [f"column {index + 1}" for index in range(width)]
    if ends == (0, 2) and width == 3:
        names[1] = "relation"
    if ends == (0, 1):
        samples = {i: body[np.flatnonzero(body.widths > i)[:_SAMPLE]] for i in range(2, width)[:2]}
        numeric = [i for i, sample in samples.items() if any(map(is_number, sample.column(i)))]
        if numeric:
            names[numeric[0]] = "time" if _holds_times(body, numeric[0]) else "weight"
        if width > 2 and 2 not in numeric:
            names[2] = "type"
    return names


def _declared_direction(table: Table) -> bool | None:
    """Return whether a comment of KONECT's or SNAP's says that the edges are directed."""
    for comment in table.comments:
        if match := re.match(r"%\s*(a?sym|bip)\b|#\s*((?:un)?directed)\b", comment.lower()):
            return (match[1] or match[2]) in ("asym", "directed")
    return False if table.name.lower().endswith(".cites") else None  # as Planetoid reads them


def _sides(
    header: Sequence[str], ends: tuple[int, int], body: Table, reading: Reading
) -> list[str] | None:
    """Return what to call the two kinds of nodes, if equal ids in the two columns differ.

    Under headings such as `user` and `item`, the file does not tell whether user 1 is item 1.
    """
    if any(re.match(r"%\s*bip\b", comment) for comment in body.comments):
        return ["left", "right"]
    kinds = [re.sub(r" ?(id|\d+)$", "", words(header[end])) for end in ends]
    is_open = not endpoints(header) and kinds[0] != kinds[1] and min(map(len, kinds)) > 1
    is_open = is_open and are_whole(body[:_SAMPLE].distinct(*ends))
    is_asked = is_open and (reading.answer("sides") or _overlap(body, ends))
    if not is_asked and "sides" not in reading.options:
        return None
    kinds = kinds if is_open else ["left", "right"]
    question = f"Does a number mean the same node under {shown(kinds[0])} and {shown(kinds[1])}?"
    readings = {"same": "there is one kind of node", "different": "there are two kinds of nodes"}
    return kinds if reading.choose("sides", question, readings, None) == "different" else None


def _graph_column(
    names: list[str], ends: tuple[int, int], body: Table, reading: Reading
) -> int | None:
    """Return the column that tells graphs apart. One that only may do so gets a warning."""
    column = graph_column(names, reading)
    asked = reading.options.get("graph-column")
    if column is None and asked not in (None, "none"):
        column = column_index(names, asked)
    offered = [] if column is None or column in ends else [column]
    default = names[offered[0]] if offered else "none"
    if not offered:
        others = [i for i in range(min(ends)) if names[i] and words(names[i]) not in WEIGHTS]
        offered = [index for index in others if _is_in_blocks(body[:100_000].column(index))]
    if not offered:
        return None
    readings = {"none": "no column: this is one graph"}
    readings |= {names[index]: f"the column {shown(names[index])}" for index in offered}
    chosen = reading.choose("graph-column", "What tells the graphs apart?", readings, default)
    if chosen == "none" and not asked:
        reading.warn(
            f"This was read as one graph. If {shown(names[offered[0]])} tells graphs apart, set "
            "the option graph-column to it, and otherwise to none."
        )
    return None if chosen == "none" else offered[0]


def _is_in_blocks(cells: Sequence[str]) -> bool:
    """Return whether a column has several values, some repeat, and equal ones stand together."""
    return 1 < len(set(cells)) == len(list(groupby(cells))) < len(cells)


def check_node_ids(ids: Sequence[str], reading: Reading) -> None:
    """Refuse too many nodes, and warn of ids that may be slips."""
    reading.admit(len(ids))
    if not "".join(ids).isdecimal():
        warn_of_slips(ids, "nodes", reading)
        if fraction := next((name for name in ids if "." in name and is_number(name)), None):
            reading.warn(f"The number {fraction} was read as a node's name. Is this a matrix?")


def collection_draft(
    owners: Sequence[str], sources: Sequence[str], targets: Sequence[str], reading: Reading
) -> Draft:
    """Return the draft of several graphs' edges. In each graph an id may mean another node."""
    members: dict[str, list[str]] = {owner: [] for owner in sorted_ids(owners)}
    for owner, source, target in zip(owners, sources, targets, strict=True):
        members[owner] += source, target
    members = {owner: sorted_ids(names) for owner, names in members.items()}
    for names in members.values():
        reading.admit(len(names))
    keys = [(owner, name) for owner, names in members.items() for name in names]
    ends = [positions(keys, list(zip(owners, end, strict=True))) for end in (sources, targets)]
    draft = Draft(list(map(len, members.values())), ends[0], ends[1], graph_ids=list(members))
    draft.ids = [name for _, name in keys]
    warn_of_slips(draft.ids, "nodes", reading)
    warn_of_slips(owners, "graphs' ids", reading)
    return draft


def _refuse_gaps(body: Table, columns: Sequence[int], what: str) -> None:
    if rows := [row for column in columns for row in body.find(column, "")[:1]]:
        raise InputError(
            f"Line {body.lines[min(rows)]} lacks {what}. Remove a row of totals or units, and "
            "list nodes without edges in a node table."
        )


def _edges(
    body: Table, ends: tuple[int, int], owner: int | None, sides: list[str] | None, reading: Reading
) -> Draft:
    """Return the draft of the table's nodes and edges, without attributes."""
    ids, codes = body.coded_ids(*ends)
    if "" in ids:
        _refuse_gaps(body, ends, "a source or a target")
    if sides:
        reading.note("The two columns name different nodes, even where their ids agree.")
        keys, first, codes = np.unique(
            codes * 2 + np.arange(len(codes)) % 2, return_index=True, return_inverse=True
        )
        order = np.argsort(first)
        ids = [f"{sides[key % 2]} {ids[key // 2]}" for key in keys[order].tolist()]
        codes = np.argsort(order)[codes]
    if owner is None:
        check_node_ids(ids, reading)
        return Draft([len(ids)], codes[::2], codes[1::2], ids=ids)
    _refuse_gaps(body, [owner], "its graph")
    names = np.array(ids, dtype=object)[codes].tolist()
    return collection_draft(clean_ids(body.column(owner)), names[::2], names[1::2], reading)


def _add_attribute(draft: Draft, name: str, body: Table, column: int, reading: Reading) -> None:
    """Give the edges a column, unless it holds their directions, dates or nothing."""
    found: Any = body.values([column], reading, name)
    if isinstance(found, np.ndarray) and words(name) != "directed":
        draft.edges[name] = found
        return
    texts = [text.lower() for text in body.column(column)]
    kinds = set(texts)
    is_flag = words(name) == "directed" and kinds <= {"true", "false", "1", "0"}
    is_date = all(map(_TIME.fullmatch, kinds)) and not are_whole(kinds)
    if kinds == {""}:
        reading.unused("Columns that are empty", [name])
    elif kinds <= _ARROWS and name == "relation":
        draft.directed = [text == "->" for text in texts]
    elif is_flag or kinds <= {"directed", "undirected", "mutual", ""}:
        draft.directed = [text in ("directed", "true", "1") for text in texts]
    elif is_date and name != reading.answer("relation"):
        reading.unused("Columns of dates, which were ignored", [name])
    else:
        draft.edges[name] = found
        if words(name) in WEIGHTS and None in found:
            reading.warn(f"{shown(name)} is missing for {draft.edge(found.index(None))}.")


def _warn_of_total(draft: Draft, reading: Reading) -> None:
    """Warn of a last row whose source is named nowhere else, and which adds up a column."""
    source = draft.sources[-1]
    if is_number(draft.node_ids[source]) or source in draft.sources[:-1]:
        return
    if source not in draft.targets[:-1] and any(map(is_total, draft.edges.values())):
        name = shown(draft.node_ids[source])
        reading.warn(f"The last row, {name}, adds up the others. It became an edge.")


def read_edge_list(table: Table, reading: Reading) -> Draft:
    """Return the graph, or the collection, that has an edge in each row of the table."""
    header, body = _header_and_body(table, reading)
    body = _without_repeated_header(header, body, reading)
    if len(header) < 2 or not (body.widths > 1).any():
        raise InputError("There are no edges: each row needs a source and a target.")
    if len(header) > 10_000:
        raise InputError(f"An edge list cannot have {len(header):,} columns.")
    body.check_width(len(header))
    ends = _end_columns(header, body, reading)
    names = column_names(header) if any(header) else _assumed_names(body, len(header), ends)
    owner = _graph_column(names, ends, body, reading)
    draft = _edges(body, ends, owner, _sides(header, ends, body, reading), reading)
    draft.format = "edge list"
    draft.lines = body.lines
    draft.directed = _declared_direction(table)
    asked_for = {reading.answer("weight"), reading.answer("relation"), "relation"}
    for index, name in enumerate(names):
        if index in (*ends, owner) or (index == 0 and not name):  # that is the row number
            continue
        if header[index] or (not any(header) and (ends == (0, 1) or name in asked_for)):
            _add_attribute(draft, name, body, index, reading)
        elif body.find(index, "").size < len(body):
            reading.unused("Columns without a name, which were ignored", [f"column {index + 1}"])
    _warn_of_total(draft, reading)
    return draft
