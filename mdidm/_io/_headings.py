"""What the headings of a table say about its columns."""

import re
from collections.abc import Sequence

from mdidm._drafts import Reading, words
from mdidm._errors import InputError
from mdidm._text import listed, shown

_PAIRS = (
    "source/target from/to src/dst src/dest src/tgt src/trg source/destination source/dest "
    "origin/destination origin/dest sender/receiver sender/recipient start/end head/tail "
    "sources/targets senders/receivers "
    "parent/child ego/alter subject/object quelle/ziel von/nach source/cible origen/destino"
)
_ENDS = [pair.split("/") for pair in _PAIRS.split()]
_NOUNS = "node|vertex|id|name|v|n|protein|gene|user|person|actor|author|character|item|entity"
_NUMBERED = re.compile(rf"((?:{_NOUNS})(?:id)?)[12ab]|")
_GRAPH = re.compile(r"graph|gid|(graph|network|mol|molecule) ?(id|idx|index|name|no|num|number)")
#: Headings that can only mean a column of ids.
ID_HEADINGS = ("id", "node id", "nodeid", "node", "vertex", "vertex id")
#: Headings that may mean one, the likeliest first.
KEY_HEADINGS = (*ID_HEADINGS, "name", "node name", "label")


def endpoints(header: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns of the sources and the targets, if the header names them."""
    plain = [words(cell).replace(" ", "") for cell in header[:200]]
    for names in (plain, [re.sub("node|vertex|id$|name$|index$", "", name) for name in plain]):
        for source, target in _ENDS:
            if source in names and target in names:
                return names.index(source), names.index(target)
    if len(plain) > 1 and plain[0] == plain[1] and re.fullmatch(f"({_NOUNS})(id)?", plain[0]):
        return 0, 1  # as Geom-GCN's node_id, node_id
    for index, name in enumerate(plain):
        match = _NUMBERED.fullmatch(name)
        if match and name[-1:] in ("1", "a"):
            second, third = "23" if name[-1] == "1" else "bc"
            if match[1] + second in plain and match[1] + third not in plain:
                return index, plain.index(match[1] + second)
    return None


def column_names(header: Sequence[str]) -> list[str]:
    """Return the headings, with a number after each that repeats an earlier one."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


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
    if asked == "none":
        return None
    if asked and (asked in header or re.fullmatch(r"(column )?\d+", asked)):
        return column_index(header, asked)
    return next((i for i, cell in enumerate(header[:200]) if _GRAPH.fullmatch(words(cell))), None)
