"""Split delimited text into cells, and read the numbers in them."""

import csv
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from mdidm._drafts import Reading, names_features
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import shown
from mdidm._types import Floats

MISSING = frozenset(("", "na", "n/a", "#n/a", "null", "none", "-", "?", ".", "<na>"))
_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_SPACING = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "'": " ", "’": " "})
#: Characters that look like others, or like nothing, and would split one node into two.
_LOOKALIKES = {0xA0: " ", 0x202F: " ", 0x200B: "", 0xFEFF: "", 0xFF0E: "."}
_LOOKALIKES |= {code + 0xFEE0: chr(code) for code in range(48, 123) if chr(code).isalnum()}
_WITH_MARK = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d*)?", re.A),
    ",": re.compile(r"[+-]?(?:\d+|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?", re.A),
}
_WORD = re.compile(r'"([^"]*)"(?!\S)|\'([^\']*)\'(?!\S)|(\S+)')
_PAIR = re.compile(r"""['"](\w+)['"]: *(?:np\.\w+\()?(?:'([^']*)'|"([^"]*)"|([^,})]+))""")
_TUPLE = re.compile(r"\([^()\n]*,[^()\n]*\)")
_QUOTED = r"""(?:(?<![^,;\t|\n])|(?<=[,;|] ))"[^"]*(?:""[^"]*)*"(?= *(?:[,;\t|]|$))"""
#: A comment, or a row with all the lines that its quoted cells span.
_RECORD = re.compile(rf"""^(?:(?:#(?!\w+[,;\t|])|%|//).*|(?:[^"\n]+|{_QUOTED}|")*)""", re.M)
#: Of a longer text, the rows in this many characters are enough to tell what it is.
GLANCE = 80_000
#: The app splits no more cells than an adjacency matrix at its limit of nodes has.
_MOST_CELLS = 26_000_000


@dataclass
class Cells:
    """The rows that hold something, each with its line number. `delimiter` is " " for spaces.

    Where `rest` is set, it is the whole text, and these are only its first rows. `headed` says
    that the first row surely is a header.
    """

    rows: list[list[str]]
    lines: list[int]
    delimiter: str = ","
    comments: list[str] = field(default_factory=list)
    name: str = ""
    headed: bool = False
    rest: bytes = b""
    passed: list[int] = field(default_factory=list)  # comments, and lines of separators alone

    def part(self, start: int) -> "Cells":
        """The rows from this index on."""
        return replace(self, rows=self.rows[start:], lines=self.lines[start:])

    def part_from(self, line: int) -> "Cells":
        """The rows from this line on."""
        return self.part(bisect_left(self.lines, line))

    def whole(self, reading: Reading) -> "Cells":
        """Every row of the table."""
        if not self.rest:
            return self
        cells = split_text(self.rest.decode(), reading, self.delimiter)
        return replace(cells, name=self.name, headed=self.headed)

    def column(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]


def normal(text: str) -> str:
    """The text with one spelling for characters that look alike."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def _number(text: str, mark: str) -> float | None:
    if mark == "." and _PLAIN.fullmatch(text):
        return float(text)
    text = text.translate(_SPACING).strip()
    if _WITH_MARK[mark].fullmatch(text):
        return float(re.sub("[ ,]" if mark == "." else "[ .]", "", text).replace(",", "."))
    return float(text) if _PLAIN.fullmatch(text) and (mark == "." or "." not in text) else None


def is_number(text: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return _number(text, ".") is not None or _number(text, ",") is not None


def plain_numbers(texts: Sequence[str]) -> Floats | None:
    """The cells as numbers, if all are written as programs write them."""
    if not re.fullmatch(r"[0-9.eE+-]*", "".join(texts)):
        return None
    try:
        numbers = np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def values(texts: Sequence[str], delimiter: str, reading: Reading, name: str = "") -> list[Any]:
    """A column as floats with None for a gap. Where a cell is no number, it stays text."""
    asked = "decimal" in reading.options
    if delimiter != ";" and not asked and (plain := plain_numbers(texts)) is not None:
        return list(plain.tolist())
    given = [text for text in dict.fromkeys(texts) if text.lower() not in MISSING]
    listing = "amount" in name or set(given) <= {"0,0", "0,1", "1,0", "1,1"}
    if names_features(name) and listing and not asked:
        given = []  # a vector of two, and no decimal comma
    if not given or not any(map(is_number, given[:50])):
        return [text or None for text in texts]
    point, comma = ({text: _number(text, mark) for text in given} for mark in ".,")
    fits = {".": None not in point.values(), ",": None not in comma.values()}
    mark = "," if fits[","] and not fits["."] else "."
    if all(fits.values()) and point != comma:
        example = next(text for text in given if point[text] != comma[text])
        if "," in example or delimiter == ";" or "decimal" in reading.options:
            readings = {
                ".": f"a decimal point: {point[example]:g}",
                ",": f"a decimal comma: {comma[example]:g}",
            }
            # Semicolons are the sign of decimal commas, but programs write points with them too.
            default = ("," if "," in example else ".") if delimiter == ";" else None
            mark = reading.choose("decimal", f"What number is {shown(example)}?", readings, default)
            reading.note(f"{shown(example)} was read with {readings[mark]}.")
    if mark == "," == delimiter and names_features(name) and not asked:
        reading.warn(
            f"The commas in {shown(name)} were read as decimal commas. If its cells are vectors "
            "of two numbers, put them in brackets."
        )
    found: dict[str, Any] = point if mark == "." else comma
    if not any(fits.values()):
        return [None if text.lower() in MISSING else text for text in texts]
    return [found.get(text) for text in texts]


def split_words(line: str) -> list[str]:
    """The fields of a line with spaces between them, and quotes around those that hold spaces."""
    if '"' not in line and "'" not in line:
        return line.split()
    return ["".join(groups) for groups in _WORD.findall(line)]


def _quote_tuples(text: str) -> str:
    """Python writes the node (0, 1) with a comma and a space in it, and an edge as (u, v)."""
    first = re.search(r"(?m)^[^#%\n].*", text)
    if not first or first[0][0] != "(" or not _TUPLE.search(first[0]):
        return text
    if re.fullmatch(r"\((?:[^()]|\([^()]*\))*\),?\s*", first[0]):
        text = re.sub(r"(?m)^\((.*)\),?[ \t]*$", r"\1", text)
    return _TUPLE.sub(lambda match: '"' + match[0].replace('"', "'") + '"', text)


def _records(text: str) -> list[str]:
    """For each line, the row that starts on it, or "" if a quoted cell runs on into it."""
    rows = _RECORD.findall(text)
    return [part for row in rows for part in (row, *[""] * row.count("\n"))]


def _split_spaces(line: str) -> list[str]:
    if line.endswith("}") and " {" in line:  # NetworkX writes the attributes as a dict
        ends, _, rest = line.partition(" {")
        pairs = _PAIR.findall(rest)
        return [*split_words(ends), "{", *(x for k, *v in pairs for x in (k, "".join(v)))]
    return split_words(line.partition(" # ")[0])


def _warn_of_long_cells(text: str, reading: Reading) -> None:
    """Between spaces, a quote may as well be part of a word, so it never joins lines."""
    cells = re.finditer(r'(?<!\S)"[^"]*"(?!\S)', text)
    if long := next((cell for cell in cells if "\n" in cell[0]), None):
        line = text.count("\n", 0, long.start()) + 1
        reading.warn(
            f"Line {line} opens a quote that a later line closes, but each line was read as a "
            "row. If that is one cell, save the table with commas or tabs."
        )


def _delimiter(lines: Sequence[str]) -> str:
    sample = [re.sub(r'"[^"]*"|\{.*', "q", line[:2000]).strip(" ") for line in lines[:200]]
    counts = {mark: sum(mark in line.rstrip("\t") for line in sample) for mark in "\t;,|"}
    if counts["\t"] and counts["\t"] >= 0.8 * len(sample):
        return "\t"
    if counts[";"] >= 0.8 * len(sample):
        return ";"
    best = max(counts, key=lambda mark: counts[mark])
    if best == ",":  # such as "a b 0,5"
        spaced = [line.split() for line in sample if "," in line]
        if all(len(w) > 2 and all(is_number(x) for x in w if "," in x) for w in spaced):
            return " "
    return best if 2 * counts[best] >= len(sample) else " "


def _is_comment(line: str, hashtags: bool) -> bool:
    if line.startswith(("#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!")):
        return False
    return line.startswith(("#", "%", "//", "```")) and not (hashtags and re.match(r"#\w", line))


def _check_size(text: str, delimiter: str, reading: Reading) -> None:
    n_lines = text.count("\n")
    n_cells = n_lines + text.count(delimiter)
    width = text.count(delimiter, text.rfind("\n", 0, -2) + 1) if delimiter != " " else 0
    width = width or len(text[text.rfind("\n", 0, -2) :].split()) - 1
    reading.limit(min(n_lines - 1, width))  # whatever else it is, it has that many nodes
    if reading.max_nodes is not None and n_cells > _MOST_CELLS:
        raise InputError(
            f"The table has more than the limit of {_MOST_CELLS:,} cells. Use a part of it, or "
            "the mdidm command, which is limited only by memory."
        )
    needed = 300 * n_lines + 30 * n_cells + 10 * len(text)
    require_memory(needed, f"Reading {n_lines:,} lines", "Use a part of them.")


def glance(text: str, reading: Reading, delimiter: str | None = None) -> Cells:
    """The cells of a text. Of a long one, only the first rows, with the text as their `rest`."""
    end = text.rfind("\n", 0, GLANCE) + 1
    if text.count('"', 0, end) % 2:  # leave out the row whose quoted cell goes on
        end = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
    if len(text) > 2 * GLANCE and not text.count('"', 0, end) % 2:
        cells = split_text(text[:end], reading, delimiter)
        if len(cells.rows) > 200:  # wider rows are a matrix or features, which are read whole
            return replace(cells, rest=normal(text).encode())
    return split_text(text, reading, delimiter)


def split_text(text: str, reading: Reading, delimiter: str | None = None) -> Cells:
    """The cells of delimited text, without its comments and empty rows."""
    _check_size(text, delimiter or _delimiter(text[-20_000:].strip().split("\n")), reading)
    text = _quote_tuples(normal(text))
    lines = text.split("\n")
    records = _records(text) if '"' in text else lines
    declared = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*', lines[0])
    if declared:
        lines[0] = records[0] = ""
    head = list(islice(filter(None, map(str.strip, records)), 5000))
    hashtags = sum(bool(re.search(r"[,;\t ]#[^\W\d]", x)) and x[:2] != "# " for x in head)
    tagged = hashtags > 0 and 2 * hashtags >= len(head) - 1
    data = [line for line in head if not _is_comment(line, tagged)]
    delimiter = delimiter or (declared[1] if declared else _delimiter(data or head))
    cells = Cells([], [], delimiter)
    # A line that starts with a hashtag may be an edge, or an edge that was commented out.
    doubtful = [x for x in head[1:] if re.match(r"#\w", x) and (delimiter in x)]
    if doubtful:
        readings = {"skip": "a comment", "data": "a row whose first name starts with #"}
        question = f"What is the line {shown(doubtful[0])}?"
        default = "data" if tagged or any(delimiter + "#" in line for line in data) else "skip"
        tagged = reading.choose("comments", question, readings, default) == "data"
        below = set(head[head.index(data[0]) :]) if data else ()  # a heading comes before the data
        alike = [
            x for x in doubtful if x in below and x.count(delimiter) == data[0].count(delimiter)
        ]
        if alike and not tagged and delimiter != " " and "comments" not in reading.options:
            reading.warn(
                f"Rows such as {shown(alike[0])} were skipped as comments. If they are data, "
                "set the option comments to 'data'."
            )
    for index, line in enumerate(lines if delimiter == " " else records):
        if line.lstrip()[:1] in "#%/`" and _is_comment(line.lstrip(), tagged):
            if len(cells.comments) < 100:
                cells.comments.append(line.strip())
            cells.passed.append(index + 1)
            spanned = line.count("\n") + 1
            lines[index : index + spanned] = [""] * spanned
            reading.note("Comment lines were skipped.")
    if delimiter == " ":
        if '"' in text:
            _warn_of_long_cells("\n".join(lines), reading)
        for number, line in enumerate(lines, 1):
            if any(row := _split_spaces(line.strip())):
                cells.rows.append(row)
                cells.lines.append(number)
        return cells
    ended = (line + "\n" for line in (*lines, "end"))  # the extra line exposes an open quote
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > len(lines) and start <= len(lines):
                raise csv.Error("a quote is never closed")
            row = [cell.strip() for cell in row]
            if any(row) and start <= len(lines):
                cells.rows.append(row)
                cells.lines.append(start)
            elif start <= len(lines) and lines[start - 1].strip(" "):
                cells.passed.append(start)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {start} cannot be read: {error}.") from None
    return cells
