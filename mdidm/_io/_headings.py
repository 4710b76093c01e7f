"""Find a table's header, and what its headings say about the columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import Reading, as_numbers, words
from mdidm._errors import InputError
from mdidm._io._cells import are_whole, clean_ids, is_number
from mdidm._io._table import Table
from mdidm._text import listed, shown

_PAIRS = (
    "source/target from/to src/dst src/dest src/tgt src/trg source/destination source/dest "
    "origin/destination origin/dest sender/receiver sender/recipient start/end head/tail "
    "sources/targets senders/receivers "
    "parent/child ego/alter subject/object quelle/ziel von/nach source/cible origen/destino"
)
_ENDS = [pair.split("/") for pair in _PAIRS.split()]
_NOUNS = "node|vertex|id|name|v|n|protein|gene|user|person|actor|author|character|item|entity"
_NOUN = re.compile(rf"({_NOUNS})(id)?")
_GRAPH = re.compile(r"graph|gid|(graph|network|mol|molecule) ?(id|idx|index|name|no|num|number)")
#: Headings that can only mean a column of ids.
ID_HEADINGS = ("id", "node id", "nodeid", "node", "vertex", "vertex id")
#: Headings that may mean one, the likeliest first.
_KEY_HEADINGS = (*ID_HEADINGS, "name", "node name", "label")


def endpoints(header: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns of the sources and the targets, if the header names them."""
    plain = [words(cell).replace(" ", "") for cell in header[:200]]
    for names in (plain, [re.sub("node|vertex|id$|name$|index$", "", name) for name in plain]):
        for source, target in _ENDS:
            if source in names and target in names:
                return names.index(source), names.index(target)
    if len(plain) > 1 and plain[0] == plain[1] and _NOUN.fullmatch(plain[0]):
        return 0, 1  # as Geom-GCN's node_id, node_id
    for index, name in enumerate(plain):
        if name.endswith(("1", "a")) and _NOUN.fullmatch(name[:-1]):
            second, third = (name[:-1] + end for end in ("23" if name[-1] == "1" else "bc"))
            if second in plain and third not in plain:
                return index, plain.index(second)
    return None


def smiles_headings(header: Sequence[str], reading: Reading) -> list[int]:
    """Return the columns whose heading says "smiles", or is the one that the user gave for them."""
    asked = reading.options.get("smiles")
    return [i for i, cell in enumerate(header) if "smiles" in cell.lower() or cell == asked]


def _is_data(row: list[str], named: Sequence[int], above: list[list[str]], below: Table) -> bool:
    """Return whether a row's telling words, or the cells above them, are names that recur below.

    A flow network has nodes called "source" and "target", and many graphs have "v1" and "v2".
    """
    names = {cell for other in below.rows if other != row for cell in other[: max(*named, 1) + 1]}
    suspects = {cell for other in above if len(other) == len(row) for cell in other[:2]}
    suspects |= {row[i] for i in (*named, 0, 1) if i < len(row) and not is_number(row[i])}
    numbered = re.compile(re.escape(row[named[0]][:-1]) + r"\d+")
    is_numbered = len(named) == 2 and any(map(numbered.fullmatch, names))
    return is_numbered or bool(names & suspects - {""})


def find_header(table: Table, reading: Reading) -> Table:
    """Return the table below a row that names ends, ids or SMILES, or with such a comment.

    Any other table comes back as it is, since only its reader can tell a header from data.
    """
    if table.header or reading.options.get("header") == "no":
        return table
    top = table[:30].rows
    for index, row in enumerate(top):
        named = endpoints(row) or smiles_headings(row, reading)
        named = named or [i for i, cell in enumerate(row) if words(cell) in ID_HEADINGS]
        below = table[index + 1 : index + 200]
        width = below.widths.max(initial=0)
        is_spaced = table.delimiter == " "
        is_title = len(row) > 1 + width > 1 if is_spaced else table.widths[index] == 1 < width
        if named and not is_title:  # such as "Flights from A to B"
            if _is_data(row, named, top[:index], below):
                return table
            reading.count("Lines above the header that were skipped", index)
            table = table.with_header(index)
            is_short = is_spaced and (table.lengths == len(row) + 1).all()
            has_row_numbers = is_short and table[:2].column(0) == ["1", "2"]  # as from R
            return replace(table, header=["", *row]) if has_row_numbers else table
    for comment in reversed(table.comments):
        cells = comment.lstrip("#%/ ").split(table.delimiter.strip() or None)
        row = [cell.strip() for cell in cells]
        if len(row) == len(top[-1]) and (endpoints(row) or smiles_headings(row, reading)):
            short = [cell.split(" (")[0] for cell in row]
            skipped = [line for line in table.skipped if line > table.lines[0]]
            header = short if len(set(short)) == len(row) else row
            return replace(table, header=header, skipped=skipped)
    return table


def with_key_header(table: Table, known: Collection[str], reading: Reading) -> Table:
    """Return a table about the `known` nodes or graphs, with its header if it has one.

    A first row without a known heading is data if it starts with a known id or a number, or if
    its other cells are like those below them.
    """
    table = table.without_titles(reading)
    if table.header:
        return table
    first = table.row(0)
    other = min(1, len(first) - 1)
    if clean_ids(first)[0] in known:
        return table
    if not first[0] or any(words(cell) in _KEY_HEADINGS for cell in first):
        return table.with_header()
    are_numbers = len(first) > 1 and all(map(is_number, first[1:]))
    is_like_others = are_numbers or table.find(other, first[other]).size > 1
    is_like_others = is_like_others and not any(map(is_number, table[1:2].column(0)))
    return table if is_number(first[0]) or is_like_others else table.with_header()


def key_column(table: Table, known: set[str], skip: int | None = None) -> int:
    """Return the column that holds the most of the `known` ids, and else has the best heading."""
    plain = list(map(words, table.header)) or [""] * table.widths.max()

    def rank(index: int) -> tuple[bool, int, int]:
        by_heading = (*_KEY_HEADINGS, plain[index]).index(plain[index])
        return index == skip, -len(known & table.distinct(index)), by_heading

    named = [index for index, name in enumerate(plain) if name in _KEY_HEADINGS]
    also = [index for index, name in enumerate(plain) if name.endswith(" id")]
    others = 1 if named and are_whole(known) else 20  # any column of numbers may cover such ids
    return min(sorted({*named, *also, *range(min(len(plain), others))}), key=rank)


def check_keys(keys: Sequence[Any], lines: Any) -> None:
    """Refuse a row whose id is missing or repeats an earlier one."""
    seen = set()
    for line, key in zip(lines, keys, strict=True):
        if key == "" or key in seen:
            fault = f"repeats the id {shown(key)}" if key else "has no id"
            raise InputError(f"Line {line} {fault}.")
        seen.add(key)


def column_names(header: Sequence[str]) -> list[str]:
    """Return the headings, with a number after each that repeats an earlier one."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def named_columns(table: Table, skip: Collection[Any], reading: Reading) -> dict[str, list[Any]]:
    """Return each column that has a heading as a list of numbers or texts, but those in `skip`."""
    table.check_width(len(table.header))
    found = {}
    for index, name in enumerate(column_names(table.header)):
        if index in skip:
            continue
        texts = table.column(index)
        if not any(texts):
            reading.unused("Columns that are empty", filter(None, [table.header[index]]))
        elif not table.header[index]:
            unnamed = [f"column {index + 1}"] if index else []  # the first is pandas' index
            reading.unused("Columns without a name, which were ignored", unnamed)
        elif any(re.fullmatch(r"0\d+", text) for text in set(texts)):  # codes such as 007
            found[name] = [text or None for text in texts]
        else:
            cells = table.values([index], reading, name)
            found[name] = cells if isinstance(cells, list) else cells.tolist()
    return found


def column_index(header: Sequence[str], asked: str) -> int:
    """Return the column that a user means by its heading, or by its number from 1."""
    for names in (list(header), [cell.lower() for cell in header]):
        if asked in names and not asked.isdigit():
            return names.index(asked)
    number = asked.removeprefix("column ")
    if number.isdecimal() and 0 < int(number[:9]) <= len(header):
        return int(number) - 1
    raise InputError(f"There is no column {shown(asked)}. Use one of {listed(header, 20)}.")


def graph_column(header: Sequence[str], reading: Reading) -> int | None:
    """Return the column that says to which graph of a collection each row belongs, if any."""
    asked = reading.answer("graph-column")
    if asked == "none" or not header:
        return None
    if asked and (asked in header or re.fullmatch(r"(column )?\d+", asked)):
        return column_index(header, asked)
    return next((i for i, cell in enumerate(header[:200]) if _GRAPH.fullmatch(words(cell))), None)


def is_total(name: str, columns: Any, reading: Reading) -> bool:
    """Return whether to skip a last row or column. If it adds up several others, ask the user."""
    for column in columns:
        numbers = np.nan_to_num(as_numbers(column), posinf=0, neginf=0)
        if np.count_nonzero(numbers) > 2 and np.isclose(numbers[-1], numbers[:-1].sum()):
            subject = shown(name) if name else "The last row or column"
            question = f"{subject} adds up the entries before it. What is it?"
            readings = {"skip": "a total, to be left out", "data": "data like the others"}
            is_skipped = reading.choose("totals", question, readings, None) == "skip"
            reading.count("Rows or columns of totals that were skipped", is_skipped)
            return is_skipped
    return False


def without_total(table: Table, name: str, reading: Reading) -> Table:
    """Return the table without its last row, called `name`, if that holds the totals."""
    numeric = [
        index for index, cell in enumerate(table.row(-1)) if is_number(cell) and cell != name
    ]
    columns = (table.values([index], reading) for index in numeric)
    return table[:-1] if is_total(name, columns, reading) else table
