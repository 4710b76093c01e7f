"""Tables with an edge in each row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, groupby

import numpy as np

from mdidm._drafts import WEIGHTS, Draft, Reading, split_names, warn_of_slips, words
from mdidm._errors import InputError
from mdidm._io import _headings
from mdidm._io._cells import MISSING, are_numbers_or_gaps, are_whole, clean_ids, is_number
from mdidm._io._table import Table
from mdidm._text import shown

#: A Unix time, a date or a time of day.
_TIME = re.compile(
    r"(?i)\d{9,13}|\d\d:\d\d(:\d\d)?|\d{4}[-/]\d\d[-/]\d\d.*|\d\d?[-/.]\d\d?[-/.]\d{4}.*"
    r"|(\d\d?[- ][a-z]{3,9}[- ]|[a-z]{3,9} \d\d?, )\d{4}"
)
_DICT_ITEM = re.compile(r"""['"](\w+)['"]: *(?:np\.\w+\()?(?:'([^']*)'|"([^"]*)"|([^,})]+))""")
#: A column's type is taken from this many rows.
_SAMPLE = 200


def _holds_times(table: Table, column: int) -> bool:
    return all(map(_TIME.fullmatch, table[:_SAMPLE].column(column) or [""]))


def _is_node(name: str, table: Table) -> bool:
    return bool(table.find(0, name).size or table.find(1, name).size)


def _has_header(table: Table, reading: Reading) -> bool:
    """Return whether the first row is a header, where its words do not say so."""
    first = table.row(0)
    body = table[1:]
    sample = body[:_SAMPLE]
    is_asked = "header" in reading.options
    meaning = "it names the columns"
    default = None
    if first[:3] == ["", "0", "1"]:  # a pandas frame with its index
        default = "yes"
    elif table.delimiter != " " and len(body) and first == list(map(str, range(len(first)))):
        meaning = "it numbers the columns, as pandas does"
        if not all(are_numbers_or_gaps(sample.column(i)) for i in range(len(first))):
            default = "yes"
        elif len(first) == 2 or "2" in body.distinct(2):
            default = "no" if _is_node("0", body) or _is_node("1", body) else None
        may_be_leaf = is_asked or _is_node("0", body) or len(body) < len(body.distinct(0, 1))
        if default == "no" and not may_be_leaf:
            reading.warn("The first row was read as an edge, but it may be pandas' header.")
    elif first[1:] == [str(len(body))] and first[0] == str(len(body.distinct(0, 1))):
        meaning = "it counts the nodes and edges"
        default = None if len(body) > 2 else "no"
    elif not is_asked:
        is_data = not len(body) or all(map(is_number, first[:2])) or _TIME.fullmatch(first[0])
        if is_data or any(name and _is_node(name, body) for name in first[:2]):
            return False
        if len({"source", "target"} & set(map(words, first))) == 1:
            raise InputError(
                f"Line {table.lines[0]} names only one of the columns Source and Target. Name "
                "both, or set the option header."
            )
        typed = [
            is_number(cell) or _TIME.fullmatch(cell)
            for index, cell in enumerate(first[:_SAMPLE])
            if cell.lower() not in MISSING
            and (are_numbers_or_gaps(sample.column(index)) or _holds_times(body, index))
        ]
        if typed or set(first) & sample.distinct(*range(len(first[:_SAMPLE]))) - {""}:
            default = "no" if all(typed) else "yes"
    line = f"{table.lines[0]}, {shown(table.delimiter.join(first))}"
    readings = {"yes": meaning, "no": "it is an edge"}
    answer = reading.choose("header", f"Is line {line}, a header?", readings, default)
    reading.note(f"Line {line}: {readings[answer]}.")
    return answer == "yes"


def _unfold_dicts(table: Table) -> Table:
    """Return NetworkX's edge list with a column for each key of its `{attributes}`."""
    records = []
    for line, row in zip(table.lines, table.rows, strict=True):
        if len(row) != 3 or not row[2].startswith("{"):
            raise InputError(f"Line {line} is not two names followed by {{attributes}}.")
        given = {key: "".join(value) for key, *value in _DICT_ITEM.findall(row[2])}
        records.append({"source": row[0], "target": row[1]} | given)
    keys = list(dict.fromkeys(key for record in records for key in record))[:100]
    return table.with_rows([[record.get(key, "") for key in keys] for record in records], keys)


def _with_header(table: Table, reading: Reading) -> Table:
    """Return the rows of edges under their headings, which are blank where none is given."""
    table = table.without_titles(reading)
    if not table.header and table.delimiter == " " and table.row(0)[-1].startswith("{"):
        return _unfold_dicts(table)
    if not table.header and _has_header(table, reading):
        table = table.with_header()
    if header := list(table.header):
        if are_whole(header):
            return replace(table, header=[""] * len(header))
        column = header.index(max(header))
        repeats = [row for row in table.find(column, header[column]) if table.row(row) == header]
        reading.count("Repeats of the header that were skipped", len(repeats))
        return table[np.delete(np.arange(len(table)), repeats)] if repeats else table
    width = max(2, Counter(table.widths[:2000].tolist()).most_common(1)[0][0])
    thirds = table[np.flatnonzero(table.widths > 2)[:_SAMPLE]].column(2)
    if width == 2 and are_numbers_or_gaps(thirds):
        width = 3  # only some edges have a weight
    is_ragged = table.delimiter == " " and (table.widths != width).any()
    if is_ragged and width > 2 and not any(map(is_number, thirds)):
        raise InputError(
            "The lines have different numbers of words. Separate names that contain spaces "
            "by commas or tabs, or put them in quotes."
        )
    return replace(table, header=[""] * width)


def _overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the fraction of two columns' ids that are in both."""
    return len(set(first) & set(second)) / len({*first, *second})


def _lists_edges(sources: Sequence[str], targets: Sequence[str], header: Sequence[str]) -> bool:
    """Return whether two columns of ids cannot as well be a key and its attribute."""
    is_shared = not set(sources).isdisjoint(targets)
    if len(set(sources)) < len(sources):  # a key would not repeat
        return is_shared or len(header) <= 3 or len(set(targets)) < len(targets)
    if any(header):  # of a key's attributes, only the parent is another key
        return len(set(targets) - set(sources)) <= 1 < len(set(targets))
    return is_shared or (are_whole(sources) == are_whole(targets) and len(header) <= 3)


def _doubt_about_ends(table: Table, usual: tuple[int, int]) -> tuple[str, list[tuple[int, int]]]:
    """Return why the `usual` columns may not be the ends, or "", and the pairs that fit better.

    Those have more ids in common and make no loop. Measurements are never ends.
    """
    ids = {}
    for index in {*usual, *range(usual[0], min(table.widths.min(), 6))}:
        cells = clean_ids(table[:20_000].column(index))
        given = set(cells[:_SAMPLE]) - {""}
        if are_whole(given) or not all(map(is_number, given)):
            ids[index] = cells
    sources, targets = (ids.get(end, [""]) for end in usual)
    edges = set(zip(sources, targets, strict=False))
    is_simple = len(set(sources)) < len(edges) == len(sources) and all(u != v for u, v in edges)
    least = _overlap(sources, targets)
    rivals = [
        (first, second)
        for first, second in combinations(sorted(ids), 2)
        if _overlap(ids[first], ids[second]) > least
        and not any(map(str.__eq__, ids[first], ids[second]))
    ]
    if rivals and not (least and is_simple):
        return "The first two columns may include a time, a relation or the like. ", rivals
    if any(sources) and any(targets):
        is_sure = _lists_edges(sources, targets, table.header)  # the first rows mostly show it
        if is_sure or _lists_edges(table.column(usual[0]), table.column(usual[1]), table.header):
            return "", []
    return "Nothing shows that this table lists edges, not nodes or molecules. ", []


def _end_columns(table: Table, reading: Reading) -> tuple[int, int]:
    """Return the columns of the sources and the targets.

    They are those that the header names, or else the first two after any row number, graph or
    time. If other columns fit better, or the table may not list edges at all, the user is asked.
    """
    header = table.header
    if "ends" not in reading.options and (named := _headings.endpoints(header)):
        return named
    is_index = any(header) and (not header[0] or _headings.graph_column(header, reading) == 0)
    is_time = _holds_times(table, 0) and not _holds_times(table, 1)
    usual = (1, 2) if len(header) > 2 and (is_index or is_time) else (0, 1)
    if header == ["", "", ""] and not any(map(is_number, table[:_SAMPLE].column(1))):
        first, middle, last = map(table.distinct, range(3))  # such as `a -> b` and `a likes b`
        if middle <= {"->", "--"} or (first & last and not middle & (first | last)):
            usual = (0, 2)
    is_declared = _declared_direction(table) is not None or "layout" in reading.options
    doubt, rivals = ("", []) if is_declared else _doubt_about_ends(table, usual)
    if not doubt and usual == (0, 1) and "ends" not in reading.options and not any(header):
        return usual
    pairs = [usual, *rivals, *combinations(range(min(len(header), 3)), 2)]
    titles = [shown(cell) if cell else f"column {index + 1}" for index, cell in enumerate(header)]
    readings = {f"{u + 1},{v + 1}": f"from {titles[u]} to {titles[v]}" for u, v in pairs}
    question = f"{doubt}Which columns are the ends of the edges?"
    chosen = reading.choose("ends", question, readings, None if doubt else next(iter(readings)))
    ends = [_headings.column_index(header, name) for name in split_names(chosen)]
    if not len(set(ends)) == len(ends) == 2:
        raise InputError("The option ends needs two different columns, such as 2,3.")
    reading.note(f"The edges go from {titles[ends[0]]} to {titles[ends[1]]}.")
    return ends[0], ends[1]


def _assumed_names(table: Table, ends: tuple[int, int]) -> list[str]:
    """Return names for columns without a header. After the ends come a weight, time or type."""
    width = len(table.header)
    names = [f"column {index + 1}" for index in range(width)]
    if ends == (0, 2) and width == 3:
        names[1] = "relation"
    for index in range(2, min(width, 4)) if ends == (0, 1) else ():
        if any(map(is_number, table[np.flatnonzero(table.widths > index)[:_SAMPLE]].column(index))):
            names[index] = "time" if _holds_times(table, index) else "weight"
            break
        names[2] = "type"
    return names


def _declared_direction(table: Table) -> bool | None:
    """Return whether a comment of KONECT's or SNAP's says that the edges are directed."""
    for comment in table.comments:
        if match := re.match(r"%\s*(a?sym|bip)\b|#\s*((?:un)?directed)\b", comment.lower()):
            return (match[1] or match[2]) in ("asym", "directed")
    return False if table.name.lower().endswith(".cites") else None  # as Planetoid reads them


def _sides(table: Table, ends: tuple[int, int], reading: Reading) -> list[str] | None:
    """Return what to call the two kinds of nodes, if equal ids in the two columns differ.

    Under headings such as `user` and `item`, the file does not tell whether user 1 is item 1.
    """
    if any(re.match(r"%\s*bip\b", comment) for comment in table.comments):
        return ["left", "right"]
    kinds = [re.sub(r" ?(id|\d+)$", "", words(table.header[end])) for end in ends]
    differ = kinds[0] != kinds[1] and min(map(len, kinds)) > 1
    differ = differ and not _headings.endpoints(table.header)
    is_open = differ and are_whole(table[:_SAMPLE].distinct(*ends))
    if is_open and not reading.answer("sides"):
        is_open = not table.distinct(ends[0]).isdisjoint(table.distinct(ends[1]))
    if not is_open and "sides" not in reading.options:
        return None
    kinds = kinds if differ else ["left", "right"]
    question = f"Does a number mean the same node under {shown(kinds[0])} and {shown(kinds[1])}?"
    readings = {"same": "there is one kind of node", "different": "there are two kinds of nodes"}
    return kinds if reading.choose("sides", question, readings, None) == "different" else None


def _graph_column(
    table: Table, names: list[str], ends: tuple[int, int], reading: Reading
) -> int | None:
    """Return the column that tells graphs apart. One that only may do so gets a warning."""
    column = _headings.graph_column(names, reading)
    asked = reading.options.get("graph-column")
    if column is None and asked not in (None, "none"):
        column = _headings.column_index(names, asked)
    if column is not None and column not in ends:
        offered = [names[column]]
    else:
        column = None
        before = [i for i in range(min(ends)) if names[i] and words(names[i]) not in WEIGHTS]
        offered = [names[i] for i in before if _is_in_blocks(table[:100_000].column(i))]
    if offered and column is None and not asked:
        reading.warn(
            f"This was read as one graph. If {shown(offered[0])} tells graphs apart, set "
            "the option graph-column to it, and otherwise to none."
        )
    if offered:
        readings = {name: f"the column {shown(name)}" for name in offered} | {"none": "no column"}
        default = "none" if column is None else names[column]
        reading.choose("graph-column", "What tells the graphs apart?", readings, default)
    return column


def _is_in_blocks(cells: Sequence[str]) -> bool:
    """Return whether a column has several values, some repeat, and equal ones stand together."""
    return 1 < len(set(cells)) == len(list(groupby(cells))) < len(cells)


def check_node_ids(ids: Sequence[str], reading: Reading) -> None:
    """Warn of ids that may be slips."""
    if not "".join(ids).isdecimal():
        warn_of_slips(ids, "nodes", reading)
        if fraction := next((name for name in ids if "." in name and is_number(name)), None):
            reading.warn(f"The number {fraction} was read as a node's name. Is this a matrix?")


def _coded(table: Table, columns: Sequence[int], what: str) -> tuple[list[str], np.ndarray]:
    """Return `Table.coded_ids`, and refuse a row in which one of the cells is empty."""
    ids, codes = table.coded_ids(*columns)
    if "" in ids:
        line = table.lines[np.argmax(codes == ids.index("")) // len(columns)]
        raise InputError(
            f"Line {line} lacks {what}. Remove a row of totals or units, and list nodes without "
            "edges in a node table."
        )
    return ids, codes


def _structure(table: Table, ends: tuple[int, int], owner: int | None, reading: Reading) -> Draft:
    """Return the draft of the table's nodes and edges. In each graph, an id is another node."""
    ids, codes = _coded(table, ends, "a source or a target")
    if sides := _sides(table, ends, reading):
        reading.note("The two columns name different nodes, even where their ids agree.")
        ids = [f"{side} {name}" for name in ids for side in sides]
        codes = codes * 2 + np.arange(len(codes)) % 2
    graph_ids = None
    sizes = [len(ids)]
    if owner is not None or sides:
        owners = np.zeros(len(table), np.int64)
        if owner is not None:
            graph_ids, owners = _coded(table, [owner], "its graph")
            warn_of_slips(graph_ids, "graphs' ids", reading)
        keys = np.repeat(owners, 2) * len(ids) + codes
        keys, first, codes = np.unique(keys, return_index=True, return_inverse=True)
        owners, names = np.divmod(keys, len(ids))
        order = np.lexsort((names if are_whole(ids) else first, owners))
        sizes = np.bincount(owners).tolist()
        ids = [ids[name] for name in names[order].tolist()]
        codes = np.argsort(order)[codes]
    reading.admit(*sizes)
    check_node_ids(ids, reading)
    return Draft(sizes, codes[::2], codes[1::2], ids=ids, graph_ids=graph_ids, lines=table.lines)


def _add_attribute(draft: Draft, name: str, table: Table, column: int, reading: Reading) -> None:
    """Give the edges a column, unless it holds their directions, dates or nothing."""
    found = table.values([column], reading, name)
    if isinstance(found, np.ndarray) and words(name) != "directed":
        draft.edges[name] = found
        return
    texts = [text.lower() for text in table.column(column)]
    kinds = set(texts)
    is_flag = words(name) == "directed" and kinds <= {"true", "false", "1", "0"}
    is_date = all(map(_TIME.fullmatch, kinds)) and not are_whole(kinds)
    if kinds == {""}:
        reading.unused("Columns that are empty", [name])
    elif is_flag or kinds <= {"directed", "undirected", "mutual", "->", "--", ""}:
        draft.directed = [text in ("directed", "->", "true", "1") for text in texts]
    elif is_date and name != reading.answer("relation"):
        reading.unused("Columns of dates, which were ignored", [name])
    else:
        draft.edges[name] = found
        if words(name) in WEIGHTS and None in found:
            reading.warn(f"{shown(name)} is missing for {draft.edge(found.index(None))}.")


def read_edge_list(table: Table, reading: Reading) -> Draft:
    """Return the graph, or the collection, that has an edge in each row of the table."""
    table = _with_header(table, reading)
    header = table.header
    if len(header) < 2 or not (table.widths > 1).any():
        raise InputError("There are no edges: each row needs a source and a target.")
    if len(header) > 10_000:
        raise InputError(f"An edge list cannot have {len(header):,} columns.")
    table.check_width(len(header))
    ends = _end_columns(table, reading)
    names = _headings.column_names(header) if any(header) else _assumed_names(table, ends)
    owner = _graph_column(table, names, ends, reading)
    keys = ends if owner is None else (owner,)
    (last,) = table[-1:].column(keys[0])
    if not is_number(last) and not any(table[:-1].find(key, last).size for key in keys):
        table = _headings.without_total(table, last, reading)
    draft = _structure(table, ends, owner, reading)
    draft.format = "edge list"
    draft.directed = _declared_direction(table)
    asked_for = {reading.answer("weight"), reading.answer("relation"), "relation"}
    for index, name in enumerate(names):
        if index in (*ends, owner) or (index == 0 and not name):  # that is the row number
            continue
        if header[index] or (not any(header) and (ends == (0, 1) or name in asked_for)):
            _add_attribute(draft, name, table, index, reading)
        elif table.find(index, "").size < len(table):
            reading.unused("Columns without a name, which were ignored", [f"column {index + 1}"])
    return draft
