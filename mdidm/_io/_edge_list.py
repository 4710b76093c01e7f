"""Tables with an edge in each row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from mdidm._drafts import WEIGHTS, Draft, Reading, positions, warn_of_spellings, words
from mdidm._errors import InputError
from mdidm._io._cells import MISSING, Cells, is_number, split_words, values
from mdidm._text import shown

_PAIRS = (
    "source/target from/to src/dst src/dest src/tgt src/trg source/destination source/dest "
    "origin/destination origin/dest sender/receiver sender/recipient start/end head/tail "
    "parent/child ego/alter subject/object quelle/ziel von/nach source/cible origen/destino"
)
_ENDS = [pair.split("/") for pair in _PAIRS.split()]
_NOUNS = "node|vertex|id|name|v|n|protein|gene|user|person|actor|author|character|item|entity"
_NUMBERED = re.compile(rf"((?:{_NOUNS})(?:id)?)[12ab]|")


def endpoints(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the sources and the targets, if the header names them."""
    plain = [words(cell).replace(" ", "") for cell in header[:200]]
    for names in (plain, [re.sub("node|vertex|id$|name$|index$", "", name) for name in plain]):
        for source, target in _ENDS:
            if source in names and target in names:
                return names.index(source), names.index(target)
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
        if cells.delimiter == " " and numeric and len(row) != width and len(row) > 2:
            prose = prose or (len(row) > width and not any(map(is_number, row)))
        if not (width > 1 and (sum(map(bool, row)) == 1 and row[0])) and not (
            cells.delimiter == " " and numeric and prose
        ):
            break
        reading.note(f"Line {cells.lines[start]}, {shown(' '.join(row).strip())}, is a title.")
        start += 1
    return cells.part(start)


def _has_header(cells: Cells, reading: Reading) -> bool:
    first, rest = cells.rows[0], cells.part(1)
    if first[:3] == ["", "0", "1"]:  # a pandas frame without column names
        return reading.options.get("header") != "no"
    if len(first) == 2 and first[1] == str(len(rest.rows)) and len(rest.rows) > 2:
        nodes = len({name for row in rest.rows for name in row[:2]})
        if first[0] == str(nodes):
            readings = {"yes": "it counts the nodes and edges", "no": "it is an edge"}
            question = f"Is line {cells.lines[0]}, {shown(' '.join(first))}, a header?"
            return reading.choose("header", question, readings, None) == "yes"
    if "header" not in reading.options and (not rest.rows or all(map(is_number, first[:2]))):
        return False
    ends = Counter(chain(rest.column(0), rest.column(1)))
    if "header" not in reading.options and any(name in ends for name in first[:2]):
        return False
    default: str | None = "no"
    if "header" not in reading.options and len({"source", "target"} & set(map(words, first))) == 1:
        raise InputError(
            f"Line {cells.lines[0]} names only one of the columns Source and Target. Name both, "
            "or set the option header."
        )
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
        if any(words(cell) in (*WEIGHTS, "type", "relation") for cell in first[2:]):
            default = "yes"
        elif not alike and not any(map(is_number, first)) and 2 * sum(linked) > len(linked):
            default = None
    readings = {"yes": "it names the columns", "no": "it is an edge"}
    question = f"Is line {cells.lines[0]}, {shown(', '.join(first))}, a header?"
    answer = reading.choose("header", question, readings, default)
    reading.note(f"Line {cells.lines[0]}, {shown(', '.join(first))}: {readings[answer]}.")
    return answer == "yes"


def clean_ids(texts: Sequence[str]) -> list[str]:
    """Spreadsheets and NumPy write the id 7 as 7.0 or 7.000e+00."""
    spelled = re.compile(r"-?\d{1,15}\.0+|-?\d(\.\d+)?[eE]\+0?\d")
    plain = {
        text: str(int(float(text)))
        for text in set(texts)
        if ("." in text or "+" in text) and spelled.fullmatch(text) and float(text).is_integer()
    }
    return [plain.get(text, text) for text in texts] if plain else list(texts)


def column_names(header: Sequence[str], width: int) -> list[str]:
    names: dict[str, None] = {}
    for index in range(width):
        name = header[index] if index < len(header) else ""
        names[f"{name} ({index + 1})" if name in names else name] = None
    return list(names)


def check_width(cells: Cells, width: int) -> None:
    for row, line in zip(cells.rows, cells.lines, strict=True):
        if len(row) > width and any(row[width:]):
            raise InputError(
                f"Line {line} has {len(row)} fields where {width} are expected. "
                "Put quotes around a name or number that contains the separator."
            )


def _unfold_dicts(cells: Cells) -> list[str]:
    """Turn the `{key: value}` of NetworkX's edge lists into columns, and return their header."""
    found = [dict(zip(row[3::2], row[4::2], strict=False)) for row in cells.rows]
    keys = list(dict.fromkeys(key for record in found for key in record))[:100]
    for row, record, line in zip(cells.rows, found, cells.lines, strict=True):
        if row[2:3] != ["{"]:
            raise InputError(f"Line {line} is not two names followed by {{attributes}}.")
        row[2:] = [record.get(key, "") for key in keys]
    return ["source", "target", *keys]


def _are_triples(cells: Cells) -> bool:
    """Whether rows such as `a likes b` have their nodes in the outer columns."""
    first, middle, last = (set(cells.column(index)) for index in range(3))
    if middle <= {"->", "--", "-"}:
        return True
    return not any(map(is_number, middle)) and bool(first & last) and not middle & (first | last)


def _headed(cells: Cells, reading: Reading) -> tuple[list[str], Cells]:
    """The names of the columns, given or assumed, and the rows below them."""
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
        return _unfold_dicts(cells), cells
    if _has_header(cells, reading):
        return cells.rows[0], cells.part(1)
    filled = [max(i for i, cell in enumerate(row) if cell) + 1 for row in cells.rows[:2000]]
    width = max(2, Counter(filled).most_common(1)[0][0])
    if width == 2 and all(len(row) < 3 or is_number(row[2]) for row in cells.rows):
        width = min(3, max(filled))
    for comment in cells.comments[::-1]:
        text = comment.lstrip("#%/ ")
        header = split_words(text) if cells.delimiter in " \t" else text.split(cells.delimiter)
        if len(header) == width and endpoints(header):
            return [cell.strip() for cell in header], cells
    if width == 3 and _are_triples(cells):
        reading.note("The middle column was read as the edges' relations.")
        return ["source", "relation", "target"], cells
    header = ["source", "target", *(f"column {index + 1}" for index in range(2, width))]
    numeric = [
        index
        for index in range(2, width)
        if any(map(is_number, cells.column(index)[:200])) and index < 4
    ]
    if numeric:
        sample = [text for text in cells.column(numeric[0])[:200] if text]
        is_time = all(re.fullmatch(r"\d{9,13}", text) for text in sample)
        header[numeric[0]] = "time" if is_time else "weight"
    if width > 2 and 2 not in numeric:
        header[2] = "type"
        if cells.delimiter == " " and len(set(filled)) > 1:
            raise InputError(
                "The lines have different numbers of words. Separate names that contain spaces "
                "by commas or tabs, or put them in quotes."
            )
    return header, cells


def _declared_direction(cells: Cells) -> bool | None:
    for comment in cells.comments:
        if match := re.match(r"%\s*(a?sym|bip)\b|#\s*((?:un)?directed)\b", comment.lower()):
            return (match[1] or match[2]) in ("asym", "directed")
    return None


def read_edges(cells: Cells, reading: Reading) -> Draft:
    header, body = _headed(cells, reading)
    if len(header) > 1 and header in body.rows:
        kept = [index for index, row in enumerate(body.rows) if row != header]
        reading.count("Repeats of the header that were skipped", len(body.rows) - len(kept))
        body = Cells([body.rows[i] for i in kept], [body.lines[i] for i in kept], body.delimiter)
    if len(header) < 2 or not any(len(row) > 1 for row in body.rows):
        raise InputError("There are no edges: each row needs a source and a target.")
    if len(header) > 10_000:
        raise InputError(f"An edge list cannot have {len(header):,} columns.")
    check_width(body, len(header))
    ends = endpoints(header) or ((1, 2) if header[0] == "" and len(header) > 2 else (0, 1))
    sources, targets = (clean_ids(body.column(index)) for index in ends)
    for column in (sources, targets):
        if "" in column:
            row = column.index("")
            raise InputError(
                f"Line {body.lines[row]}, {shown(' '.join(body.rows[row]))}, lacks a source or a "
                "target. List nodes without edges in a node table."
            )
    if any(re.match(r"%\s*bip\b", comment) for comment in cells.comments):
        sources, targets = [f"left {x}" for x in sources], [f"right {x}" for x in targets]
        reading.note("The file is marked bipartite, so its two columns name different nodes.")
    elif re.match("(user|customer)", words(header[ends[0]])) and re.match(
        "(item|movie|product)", words(header[ends[1]])
    ):
        sources, targets = [f"user {x}" for x in sources], [f"item {x}" for x in targets]
        reading.note("Users and items are different nodes, even where their ids agree.")
    ids = list(dict.fromkeys(chain.from_iterable(zip(sources, targets, strict=True))))
    reading.admit(len(ids))
    if all(re.fullmatch(r"-?\d{1,18}", name) for name in ids):
        ids.sort(key=int)
    else:
        odd = [name for name in ids if not re.fullmatch(r"-?\d+", name)]
        if odd and 4 * len(odd) < len(ids):
            reading.warn(f"Most nodes are numbers, but {shown(odd[0])} was read as a node too.")
        elif odd and is_number(odd[0]) and "." in odd[0]:
            reading.warn(f"The number {odd[0]} was read as a node's name. Is this a matrix?")
        warn_of_spellings(ids, "nodes", reading)
    draft = Draft([len(ids)], positions(ids, sources), positions(ids, targets), ids=ids)
    draft.lines, draft.directed = body.lines, _declared_direction(cells)
    for index, name in enumerate(column_names(header, len(header))):
        if index in ends or not any(texts := body.column(index)):
            continue
        kinds = {text.lower() for text in set(texts)}
        flag = words(name) == "directed" and kinds <= {"true", "false", "1", "0"}
        if kinds <= {"->", "--", "-"} and index == 1:
            draft.directed = [text == "->" for text in texts]
        elif flag or kinds <= {"directed", "undirected", "mutual", ""}:
            draft.directed = [text.lower() in ("directed", "true", "1") for text in texts]
        elif name:
            draft.edges[name] = values(texts, body.delimiter, reading)
    return draft
