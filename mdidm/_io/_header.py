"""What the first rows of a table say about its columns."""

import re
from collections import Counter
from collections.abc import Sequence

from mdidm._drafts import Reading, words
from mdidm._errors import InputError
from mdidm._io._cells import Cells, is_number
from mdidm._io._files import base_name, stem
from mdidm._text import listed, shown

_PAIRS = (
    "source/target from/to src/dst src/dest src/tgt src/trg source/destination source/dest "
    "origin/destination origin/dest sender/receiver sender/recipient start/end head/tail "
    "sources/targets senders/receivers "
    "parent/child ego/alter subject/object quelle/ziel von/nach source/cible origen/destino"
)
_ENDS = [pair.split("/") for pair in _PAIRS.split()]
_NOUNS = "node|vertex|id|name|v|n|protein|gene|user|person|actor|author|character|item|entity"
#: What the column of a table's ids is called. The first six can mean nothing else.
KEYS = ("id", "node id", "nodeid", "node", "vertex", "vertex id", "name", "node name", "label")
_NODE_WORDS = r"nodes?|nodelist|vertices|vertex|labels?|attributes?|attrs?|features?|feats?"
_EDGE_WORDS = r"edges?|edgelist|links?|ties|adj|adjacency|matrix"
_GRAPH = re.compile(r"graph|gid|(graph|network|mol|molecule) ?(id|idx|index|name|no|num|number)")
_MAYBE_GRAPH = re.compile(r"(sample|batch|network|mol(ecule)?|subject|snapshot|instance) ?(id)?")
_NUMBERED = re.compile(rf"((?:{_NOUNS})(?:id)?)[12ab]|")


def endpoints(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the sources and the targets, if the header names them."""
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
            other = match[1] + ("2" if name[-1] == "1" else "b")
            if other in plain and match[1] + ("3" if name[-1] == "1" else "c") not in plain:
                return index, plain.index(other)
    return None


def find_header(cells: Cells) -> int | None:
    """The row that names the source and the target column, below any title."""
    for index, row in enumerate(cells.rows[:30]):
        ends = endpoints(row)
        if ends is None:
            continue
        later = [other for other in cells.rows[index + 1 : index + 2000] if other != row]
        names = {cell for other in later for cell in other[: max(ends) + 1]}
        above = [other for other in cells.rows[:index] if len(other) == len(row)]
        # A flow network has nodes called "source" and "target", and many graphs have "v1".
        if any(row[end] in names for end in ends) or any(names & set(r[:2]) for r in above):
            return None
        if cells.delimiter == " " and later and len(row) > 1 + max(map(len, later)):
            continue  # a title such as "Flights from A to B"
        if row[ends[0]][-1] in "1aA" and any(re.fullmatch(r"[a-z]+\d+", x) for x in names):
            stem = row[ends[0]][:-1]
            if any(name.startswith(stem) for name in names):
                return None
        return index
    return None


def without_titles(cells: Cells, reading: Reading) -> Cells:
    """Leave out the lines above a table that cannot be rows of it."""
    sample = cells.rows[:200]
    width = Counter(map(len, sample[::-1])).most_common(1)[0][0]
    numeric = all(map(is_number, sample[-1][:2]))
    start = 0
    for row in cells.rows[: min(10, len(cells.rows) - 1)]:
        prose = not all(map(is_number, row[:2])) and not width - 1 <= len(row) <= width + 1
        prose = prose or (len(row) > max(width, 2) and not any(map(is_number, row)))
        lone = width > 1 and row[0] and not any(row[1:])
        if not lone and not (prose and numeric and cells.delimiter == " "):
            break
        reading.note(f"Line {cells.lines[start]}, {shown(' '.join(row).strip())}, is a title.")
        start += 1
    return cells.part(start)


def column_names(header: Sequence[str]) -> list[str]:
    """The header's names, made distinct."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def check_width(cells: Cells, width: int) -> None:
    """Refuse a row that has more cells than the header."""
    for row, line in zip(cells.rows, cells.lines, strict=True):
        if len(row) > width and any(row[width:]):
            raise InputError(
                f"Line {line} has {len(row)} fields where {width} are expected. "
                "Put quotes around a name or number that contains the separator."
            )


def column_index(header: Sequence[str], asked: str) -> int:
    """The column that a user means by its name, or by its number from 1."""
    for names in (list(header), [cell.lower() for cell in header]):
        if asked in names and not asked.isdigit():
            return names.index(asked)
    number = asked.removeprefix("column ")
    if number.isdecimal() and 0 < int(number[:9]) <= len(header):
        return int(number) - 1
    raise InputError(f"There is no column {shown(asked)}. Use one of {listed(header, 20)}.")


def graph_column(header: Sequence[str], reading: Reading) -> int | None:
    """The column that says to which graph of a collection each row belongs."""
    asked = reading.options.get("graph-column")
    if asked == "none":
        return None
    if asked is not None and (asked in header or re.fullmatch(r"(column )?\d+", asked)):
        return column_index(header, asked)
    return next((i for i, cell in enumerate(header[:200]) if _GRAPH.fullmatch(words(cell))), None)


def doubtful_graph_column(header: Sequence[str], ends: tuple[int, int]) -> int | None:
    """A column that may tell graphs apart, but may as well describe the edges of one."""
    named = (i for i, cell in enumerate(header[:200]) if _MAYBE_GRAPH.fullmatch(words(cell)))
    return next((index for index in named if index not in ends), None)


def ends_of(cells: Cells) -> set[str]:
    """The names in a table's source and target columns, or else in its first two."""
    start = find_header(cells)
    ends = (start is not None and endpoints(cells.rows[start])) or (0, 1)
    body = cells.part(1 if start is None else start + 1)
    return {name for end in ends for name in body.column(end)}


def is_node_table(cells: Cells) -> bool:
    """Whether a table's header or, failing that, its file's name says that it lists nodes."""
    if find_header(cells) is not None or not cells.rows:
        return False
    plain, suffix = words(stem(cells.name)), base_name(cells.name).rpartition(".")[2].lower()
    if re.search(rf"\b({_EDGE_WORDS})$", plain) or suffix in ("cites", "edges", "edgelist"):
        return False
    if re.search(rf"\b({_NODE_WORDS})$|^({_NODE_WORDS})\b|^[xy]$|\bclasses$", plain):
        return True
    if re.fullmatch(rf"content|(node_)?({_NODE_WORDS})", suffix):
        return True
    header = without_titles(cells, Reading()).rows[0]
    rows = {key.casefold() for key in cells.column(0)}
    is_matrix = len(header) > 1 and all(cell.casefold() in rows for cell in header[1:])
    return any(words(cell) in KEYS[:6] for cell in header) and not is_matrix


def pairing_key(name: str) -> tuple[str, ...]:
    """What `g1/a-nodes.csv` and `g1/a-edges.csv` have in common."""
    rest = re.sub(rf"\b({_NODE_WORDS}|{_EDGE_WORDS})\b", "", words(stem(name)))
    return (name.rpartition("/")[0], *rest.split())
