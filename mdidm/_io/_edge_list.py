"""Tables with an edge in each row.

The evidence is a header that names the source and the target, or two columns in which the same
names recur. A table with neither gets a question.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from mdidm._drafts import WEIGHTS, Draft, Reading, category_text, split_names, words
from mdidm._errors import InputError
from mdidm._graphs import Coded
from mdidm._io._bulk import bulk_columns
from mdidm._io._cells import MISSING, Cells, is_number, split_words, values
from mdidm._io._format import Format
from mdidm._io._header import (
    check_width,
    column_index,
    column_names,
    doubtful_graph_column,
    endpoints,
    find_header,
    graph_column,
    without_titles,
)
from mdidm._io._names import (
    are_whole,
    clean_ids,
    coded_draft,
    collection_draft,
    named_draft,
    numbered_draft,
)
from mdidm._text import shown

#: Headings of things that no node of another group can be.
_KINDS = re.compile(
    "(?:(user|customer|person|student|author|actor|patient)|(item|movie|product|book|song|paper)"
    "|(course|club|company)|(tag|topic|word)|(drug|compound)|(gene|protein)|(disease))(?: id)?"
)
_TIME = re.compile(r"t|ts|(time|date)\w*( \w+)?|year|day|step|snapshot|(edge )?(id|index)")
_STAMP = re.compile(r"\d{9,13}|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}.*|\d\d:\d\d(:\d\d)?")


def _kind(texts: Sequence[str]) -> str:
    return "whole" if are_whole(texts) else "number" if all(map(is_number, texts)) else "text"


def _ask_header(cells: Cells, joint: str, yes: str, default: str | None, reading: Reading) -> bool:
    """Whether the first row is a header, by the user's word or else by `default`."""
    line = f"{cells.lines[0]}, {shown(joint.join(cells.rows[0]))}"
    readings = {"yes": yes, "no": "it is an edge"}
    answer = reading.choose("header", f"Is line {line}, a header?", readings, default)
    reading.note(f"Line {line}: {readings[answer]}.")
    return answer == "yes"


def _has_pandas_header(cells: Cells, reading: Reading) -> bool:
    """Whether the first row, `0,1` or `0,1,2`, is what pandas writes above unnamed columns."""
    rest = cells.part(1)
    names = set(clean_ids(rest.column(0) + rest.column(1)))
    kinds = [_kind(clean_ids(rest.column(index))) for index in range(len(cells.rows[0]))]
    default: str | None = "no"
    if "text" in kinds:
        default = "yes"
    elif ("0" not in names and not {"1", "2"} <= names and not cells.rest) or (
        len(kinds) > 2 and "2" not in clean_ids(rest.column(2)) and len(rest.rows) > 3
    ):
        default = None
    elif "0" in names and len(kinds) == 2:
        return reading.options.get("header") == "yes"
    doubtful = default == "no" and "0" not in names and "header" not in reading.options
    if doubtful and len(rest.rows) > len(names) - 1:  # in a path or a tree, a leaf is no sign
        reading.warn("The first row was read as an edge, but it may be pandas' header.")
    return _ask_header(cells, ",", "it numbers the columns, as pandas does", default, reading)


def _has_header(cells: Cells, reading: Reading) -> bool:
    first, rest = cells.rows[0], cells.part(1)
    if first[:3] == ["", "0", "1"]:  # a pandas frame without column names
        return reading.options.get("header") != "no"
    if cells.delimiter != " " and rest.rows and first == list(map(str, range(len(first)))):
        return _has_pandas_header(cells, reading)
    n_rows = len(rest.rows) + cells.rest.count(b"\n") - cells.lines[-1] * bool(cells.rest)
    if cells.rest and len(first) == 2 and first[1] == str(n_rows):
        rest = cells.whole(reading).part_from(rest.lines[0])
    if len(first) == 2 and first[1] == str(len(rest.rows)) and len(rest.rows) > 2:
        nodes = len({name for row in rest.rows for name in row[:2]})
        if first[0] == str(nodes):
            return _ask_header(cells, " ", "it counts the nodes and edges", None, reading)
    if not rest.rows and len(first) > 2 and _TIME.fullmatch(words(first[0])):
        return reading.options.get("header") != "no"
    ends = Counter(chain(rest.column(0), rest.column(1)))
    if "header" not in reading.options:
        recurs = any(name in ends for name in first[:2])
        if recurs or not rest.rows or all(map(is_number, first[:2])) or _STAMP.fullmatch(first[0]):
            return False
        if len({"source", "target"} & set(map(words, first))) == 1:
            raise InputError(
                f"Line {cells.lines[0]} names only one of the columns Source and Target. Name "
                "both, or set the option header."
            )
    default: str | None = "no"
    for index, cell in enumerate(first):
        below = [text for text in rest.column(index)[:200] if text]
        if below and cell.lower() not in MISSING and all(map(is_number, below)):
            default = "no" if is_number(cell) else "yes"
            if default == "yes":
                break
    else:
        linked = [any(ends[name] > 1 for name in row[:2]) for row in rest.rows[:200]]
        alike = all(len(name) <= 2 for name in chain(first[:2], ends))
        alike = alike and "".join(first[:2]).lower() not in ("uv", "ij")
        dated = [i for i, cell in enumerate(first) if not _STAMP.fullmatch(cell)]
        timed = any(all(map(_STAMP.fullmatch, rest.column(i)[:200] or [""])) for i in dated)
        if timed or any(words(cell) in (*WEIGHTS, "type", "relation") for cell in first[2:]):
            default = "yes"
        elif not alike and not any(map(is_number, first)) and 2 * sum(linked) > len(linked):
            default = None
    return _ask_header(cells, ", ", "it names the columns", default, reading)


def _unfold_dicts(cells: Cells) -> list[str]:
    """Turn the `{key: value}` of NetworkX's edge lists into columns, and return their header."""
    found = [dict(zip(row[3::2], row[4::2], strict=False)) for row in cells.rows]
    keys = list(dict.fromkeys(key for record in found for key in record))[:100]
    for row, record, line in zip(cells.rows, found, cells.lines, strict=True):
        if row[2:3] != ["{"]:
            raise InputError(f"Line {line} is not two names followed by {{attributes}}.")
        row[2:] = [record.get(key, "") for key in keys]
    return ["source", "target", *keys]


def _headed(cells: Cells, reading: Reading) -> tuple[list[str], Cells]:
    """The names of the columns, which are blank where none is given, and the rows below them."""
    start = None if reading.options.get("header") == "no" else find_header(cells)
    if start is not None:
        reading.count("Lines above the header that were skipped", start)
        header, body = cells.rows[start], cells.part(start + 1)
        if cells.delimiter == " " and {len(row) for row in body.rows} == {len(header) + 1}:
            numbered = body.column(0) == [str(i + 1) for i in range(len(body.rows))]  # as R does
            header = ["", *header] if numbered else header
        return header, body
    cells = without_titles(cells, reading)
    if "{" in cells.rows[0]:
        cells = cells.whole(reading).part_from(cells.lines[0])
        return _unfold_dicts(cells), cells
    if cells.headed or _has_header(cells, reading):
        first = cells.rows[0]
        numbered = first[-2:] == [str(len(first) - i - (first[0] == "")) for i in (2, 1)]
        return [""] * len(first) if numbered and first[0] else first, cells.part(1)
    filled = [max(i for i, cell in enumerate(row) if cell) + 1 for row in cells.rows[:2000]]
    width = max(2, Counter(filled).most_common(1)[0][0])
    if width == 2 and all(len(row) < 3 or is_number(row[2]) for row in cells.rows):
        width = min(3, max(filled))
    for comment in cells.comments[::-1]:
        text = comment.lstrip("#%/ ")
        header = split_words(text) if cells.delimiter in " \t" else text.split(cells.delimiter)
        if len(header) == width and endpoints(header):
            return [cell.strip() for cell in header], cells
    worded = width > 2 and not any(map(is_number, cells.column(2)[:200]))
    if worded and cells.delimiter == " " and len(set(filled)) > 1:
        raise InputError(
            "The lines have different numbers of words. Separate names that contain spaces "
            "by commas or tabs, or put them in quotes."
        )
    return [""] * width, cells


def _texts(column: Any) -> list[str]:
    if isinstance(column, Coded):
        return list(column.rows[column.codes])
    return list(map(category_text, column.tolist())) if isinstance(column, np.ndarray) else column


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second)


def _rival(table: Sequence[Any], ends: tuple[int, int], headed: bool) -> tuple[int, int] | None:
    """Two other columns that look much more like sources and targets than `ends` do."""
    columns = [clean_ids(_texts(column)) for column in table[: 7 if headed else 3]]
    names = [set(column) - {""} or {""} for column in columns]
    usual = _overlap(names[ends[0]], names[ends[1]])

    def loops(u: int, v: int) -> float:
        return sum(map(str.__eq__, columns[u], columns[v])) / len(columns[0])

    later = [(u, u + 1) for u in range(ends[1], len(columns) - 1)]
    for u, v in later + [(0, 2)] * (len(columns) == 3 and len(columns[0]) > 9):
        few, many = sorted((len(names[u]), len(names[v])))
        # Times or relations that are small numbers pass for nodes, but now and then make a loop.
        looping = len(columns[0]) > 9 and loops(*ends) > 0 == loops(u, v)
        needed = min(max(0.02, 2.5 * usual), max(0.3, usual) if looping else 1)
        balanced = few >= max(3, 0.3 * many) and len(names[ends[0]]) > 2
        if balanced and _overlap(names[u], names[v]) > needed and loops(u, v) < 0.02:
            return u, v
    return None


def _lists_edges(sources: list[str], targets: list[str], header: list[str]) -> bool:
    """Whether two columns that nothing names look like the ends of edges."""
    left, right = set(sources), set(targets)
    if any(2 * sum(is_number(x) and "." in x for x in side) > len(side) for side in (left, right)):
        return False  # measurements
    if len(left) < len(sources):
        return bool(left & right) or len(right) < len(targets) or len(header) <= 3
    if any(header):  # a key and its attributes, unless the second column holds each one's parent
        return (
            len(right - left) <= max(1, len(right) / 2)
            and (len(header) <= 3 or len(right) > 2)
            and bool(left & right)
        )
    return bool(left & right) or (len(header) <= 3 and _kind(sources) == _kind(targets))


def _are_triples(table: Sequence[list[str]]) -> bool:
    """Whether rows such as `a likes b` have their nodes in the outer columns."""
    first, middle, last = map(set, table)
    if middle <= {"->", "--", "-"}:
        return True
    return not any(map(is_number, middle)) and bool(first & last) and not middle & (first | last)


def _ends(header: list[str], body: Cells, whole: Any, reading: Reading) -> tuple[int, int]:
    """The columns of the sources and the targets. `whole()` gives all rows of every column."""
    asked = [column_index(header, name) for name in split_names(reading.options.get("ends", ""))]
    if "ends" in reading.options and not len(set(asked)) == len(asked) == 2:
        raise InputError("The option ends needs two different columns, such as 2,3.")
    if not asked and (named := endpoints(header)):
        return named
    table = [body.column(index) for index in range(min(len(header), 8))]
    if not any(header) and len(header) == 3 and _are_triples(table):
        return (asked[0], asked[1]) if asked else (0, 2)
    skip = len(header) > 2 and any(header) and (not header[0] or graph_column(header, reading) == 0)
    ends = best = (1, 2) if skip else (0, 1)
    sure = _declared_direction(body) is not None or reading.options.get("layout") == "edges"
    stamped = len(header) > 2 and all(map(_STAMP.fullmatch, table[0]))
    stamped = stamped and not all(map(_STAMP.fullmatch, table[1]))
    timed = stamped or (len(header) > 2 and bool(_TIME.fullmatch(words(header[0]))))
    rival = _rival(table, ends, any(header))
    if rival and body.rest:  # the first rows of a sorted file mislead
        rival = _rival(whole(), ends, any(header))
    if timed and (rival == (1, 2) or set(table[1]) & set(table[2])):
        best, sure = (1, 2), not set(table[0]) & set(table[1]) or not header[0].endswith("d")
    elif not rival and not stamped:
        sure = sure or _lists_edges(clean_ids(table[ends[0]]), clean_ids(table[ends[1]]), header)
    if sure and best == ends and not asked and not any(header):
        return ends
    pairs = dict.fromkeys([best, rival or best, ends, *[(1, 2), (0, 2)] * (len(header) > 2)])
    titles = [shown(cell) if cell else f"column {index + 1}" for index, cell in enumerate(header)]
    readings = {f"{u + 1},{v + 1}": f"from {titles[u]} to {titles[v]}" for u, v in pairs}
    question = "Which columns are the ends of the edges?"
    if rival and not sure:
        question = (
            f"The first two columns seem to include a time, a relation or the like. {question}"
        )
    elif not sure:
        question = f"Nothing shows that this table lists edges, not nodes or molecules. {question}"
    chosen = reading.choose("ends", question, readings, next(iter(readings)) if sure else None)
    source, target = (column_index(header, name) for name in split_names(chosen))
    tell = reading.note if best == ends or asked else reading.warn
    tell(f"The edges go from {titles[source]} to {titles[target]}.")
    return source, target


def _assumed_names(body: Cells, width: int, ends: tuple[int, int]) -> list[str]:
    """Names for a table without a header. What follows the ends is a weight, a time or a type."""
    header = [f"column {index + 1}" for index in range(width)]
    if ends == (0, 2) and width == 3:
        header[1] = "relation"
    if ends == (0, 1):
        samples = {i: [x for x in body.column(i)[:200] if x] for i in range(2, min(width, 4))}
        numeric = [index for index, texts in samples.items() if any(map(is_number, texts))]
        if numeric:
            is_time = all(re.fullmatch(r"\d{9,13}", text) for text in samples[numeric[0]])
            header[numeric[0]] = "time" if is_time else "weight"
        if width > 2 and 2 not in numeric:
            header[2] = "type"
    return header


def _declared_direction(cells: Cells) -> bool | None:
    for comment in cells.comments:
        if match := re.match(r"%\s*(a?sym|bip)\b|#\s*((?:un)?directed)\b", comment.lower()):
            return (match[1] or match[2]) in ("asym", "directed")
    return False if cells.name.lower().endswith(".cites") else None  # as Planetoid reads them


def _columns(
    header: list[str], body: Cells, reading: Reading
) -> tuple[list[Any], Sequence[int] | None]:
    """All the rows of each column, and their lines. A large file's are arrays, or `Coded`."""
    if body.rest and (found := bulk_columns(body, header, reading)):
        return found
    body = body.whole(reading).part_from(body.lines[0])
    if any(header) and header in body.rows:
        kept = [index for index, row in enumerate(body.rows) if row != header]
        reading.count("Repeats of the header that were skipped", len(body.rows) - len(kept))
        body = Cells([body.rows[i] for i in kept], [body.lines[i] for i in kept])
    check_width(body, len(header))
    return [body.column(index) for index in range(len(header))], body.lines


def _sides(
    header: Sequence[str], ends: tuple[int, int], cells: Cells, table: list[Any]
) -> tuple[str, str] | None:
    """What to call the two kinds of nodes, where equal ids in the two columns differ."""
    if any(re.match(r"%\s*bip\b", comment) for comment in cells.comments):
        return "left", "right"
    is_user = re.match("user|customer", words(header[ends[0]]))
    is_item = re.match("item|movie|product", words(header[ends[1]]))
    if is_user and is_item:
        return "user", "item"
    left, right = (_KINDS.fullmatch(words(header[end])) for end in ends)
    if not left or not right or left.lastindex == right.lastindex:
        return None
    # Without a shared id, the names stay as a node table has them.
    shared = set(_texts(table[ends[0]])) & set(_texts(table[ends[1]]))
    return (left[0].split()[0], right[0].split()[0]) if shared else None


def _draft(
    pair: list[Any], owners: Any, sides: tuple[str, str] | None, lines: Any, reading: Reading
) -> Draft:
    if owners is None and sides is None:
        if all(isinstance(end, np.ndarray) and end.dtype.kind == "i" for end in pair):
            return numbered_draft(pair[0], pair[1], reading)
        if all(isinstance(end, Coded) and all(end.rows) for end in pair):
            return coded_draft(pair[0], pair[1], reading)
    pair = [clean_ids(_texts(column)) for column in pair]
    owners = None if owners is None else clean_ids(_texts(owners))
    for column in (*pair, owners or ()):
        if "" in column:
            place = f"Line {lines[column.index('')]}" if lines else "A line"
            lacking = "its graph" if column is owners else "a source or a target"
            raise InputError(f"{place} lacks {lacking}. List nodes without edges in a node table.")
    if sides:
        pair = [[f"{side} {x}" for x in column] for side, column in zip(sides, pair, strict=True)]
        reading.note("The two columns name different nodes, even where their ids agree.")
    if owners is None:
        return named_draft(pair[0], pair[1], reading)
    return collection_draft(owners, pair[0], pair[1], reading)


def _add_attribute(draft: Draft, name: str, column: Any, delimiter: str, reading: Reading) -> None:
    if isinstance(column, np.ndarray) and words(name) != "directed":
        draft.edges[name] = column
        return
    column = _texts(column)
    kinds = {text.lower() for text in set(column)}
    flag = words(name) == "directed" and kinds <= {"true", "false", "1", "0"}
    if kinds <= {"->", "--", "-"} and name == "relation":
        draft.directed = [text == "->" for text in column]
    elif kinds == {""}:
        reading.unused("Columns that are empty", [name])
    elif flag or kinds <= {"directed", "undirected", "mutual", ""}:
        draft.directed = [text.lower() in ("directed", "true", "1") for text in column]
    elif (
        all(map(_STAMP.fullmatch, kinds))
        and not are_whole(kinds)
        and name != reading.options.get("relation")
    ):
        reading.unused("Columns of dates, which were ignored", [name])
    else:
        draft.edges[name] = found = values(column, delimiter, reading, name)
        if words(name) in WEIGHTS and None in found:
            reading.warn(f"{shown(name)} is missing for {draft.edge(found.index(None))}.")


def _read(cells: Cells, reading: Reading) -> list[Draft]:
    header, body = _headed(cells, reading)
    if len(header) < 2 or not any(len(row) > 1 for row in body.rows):
        raise InputError("There are no edges: each row needs a source and a target.")
    if len(header) > 10_000:
        raise InputError(f"An edge list cannot have {len(header):,} columns.")
    whole = cache(partial(_columns, header, body, reading))
    ends = _ends(header, body, lambda: whole()[0], reading)
    owner = graph_column(header, reading)
    owner = None if owner in ends else owner
    if owner is None and body.rest:  # a refusal need not wait for the rest
        reading.limit(len(set(clean_ids(body.column(ends[0]) + body.column(ends[1])))))
    table, lines = whole()
    names = column_names(header) if any(header) else _assumed_names(body, len(header), ends)
    if owner is not None or "graph-column" in reading.options:
        asked = reading.options.get("graph-column", "none")
        owner = owner if asked == "none" or owner is not None else column_index(names, asked)
        readings = {"none": "no column: this is one graph"}
        readings |= {} if owner is None else {names[owner]: f"the column {shown(names[owner])}"}
        reading.choose("graph-column", "What tells the graphs apart?", readings, list(readings)[-1])
    elif (maybe := doubtful_graph_column(header, ends)) is not None:
        name = names[maybe]
        readings = {"none": "no column: this is one graph", name: f"the column {shown(name)}"}
        reading.choose("graph-column", "What tells the graphs apart?", readings, "none")
        reading.warn(
            f"This was read as one graph. If {shown(name)} tells graphs apart, set the option "
            "graph-column to it, and otherwise to none."
        )
    owners = None if owner is None else table[owner]
    sides = _sides(names, ends, cells, table)
    draft = _draft([table[end] for end in ends], owners, sides, lines, reading)
    draft.lines, draft.directed = lines, _declared_direction(cells)
    asked_for = {reading.options.get("weight"), reading.options.get("relation"), "relation"}
    for index, name in enumerate(names):
        if index in (*ends, owner) or (index == 0 and not name):  # that is the row number
            continue
        unknown = not name or (not any(header) and ends != (0, 1) and name not in asked_for)
        if not unknown:
            _add_attribute(draft, name, table[index], body.delimiter, reading)
        elif isinstance(table[index], np.ndarray) or any(_texts(table[index])):
            reading.unused("Columns without a name, which were ignored", [f"column {index + 1}"])
    return [draft]


EDGE_LIST = Format[Cells](
    "edge list",
    lambda cells: any(len(row) > 1 for row in cells.rows),
    _read,
    ("edges",),
    streams=True,
)
