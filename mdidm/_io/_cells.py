"""Split delimited text and spreadsheets into cells, and read the numbers in them."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from mdidm._drafts import Reading, category_text
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import shown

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


@dataclass
class Cells:
    """The rows that hold something, each with its line number. `delimiter` is " " for spaces."""

    rows: list[list[str]]
    lines: list[int]
    delimiter: str = ","
    comments: list[str] = field(default_factory=list)
    name: str = ""

    def part(self, start: int) -> "Cells":
        return Cells(
            self.rows[start:], self.lines[start:], self.delimiter, self.comments, self.name
        )

    def column(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]


def _normal(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def _number(text: str, mark: str) -> float | None:
    if mark == "." and _PLAIN.fullmatch(text):
        return float(text)
    text = text.translate(_SPACING).strip()
    if _WITH_MARK[mark].fullmatch(text):
        return float(re.sub("[ ,]" if mark == "." else "[ .]", "", text).replace(",", "."))
    return float(text) if _PLAIN.fullmatch(text) and (mark == "." or "." not in text) else None


def is_number(text: str) -> bool:
    return _number(text, ".") is not None or _number(text, ",") is not None


def values(texts: Sequence[str], delimiter: str, reading: Reading) -> list[Any]:
    """A column as floats with None for a gap. Where a cell is no number, it stays text."""
    given = [text for text in dict.fromkeys(texts) if text.lower() not in MISSING]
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
    found: dict[str, Any] = point if mark == "." else comma
    if not any(fits.values()):
        return [None if text.lower() in MISSING else text for text in texts]
    return [found.get(text) for text in texts]


def split_words(line: str) -> list[str]:
    """The fields of a line with spaces between them, and quotes around those that hold spaces."""
    if '"' not in line and "'" not in line:
        return line.split()
    return ["".join(groups) for groups in _WORD.findall(line)]


def _split_spaces(line: str) -> list[str]:
    if line.endswith("}") and " {" in line:  # NetworkX writes the attributes as a dict
        ends, _, rest = line.partition(" {")
        pairs = _PAIR.findall(rest)
        return [*split_words(ends), "{", *(x for k, *v in pairs for x in (k, "".join(v)))]
    return split_words(line.partition(" # ")[0])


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


def split_text(text: str, reading: Reading) -> Cells:
    require_memory(250 * text.count("\n") + 15 * len(text), "Reading this table", "Use a part.")
    lines = _normal(text).split("\n")
    declared = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*', lines[0])
    if declared:
        lines[0] = ""
    head = list(islice(filter(None, map(str.strip, lines)), 5000))
    hashtags = sum(bool(re.search(r"[,;\t ]#[^\W\d]", x)) and x[:2] != "# " for x in head)
    tagged = hashtags > 0 and 2 * hashtags >= len(head) - 1
    data = [line for line in head if not _is_comment(line, tagged)]
    delimiter = declared[1] if declared else _delimiter(data or head)
    cells = Cells([], [], delimiter)
    # A line that starts with a hashtag may be an edge, or an edge that was commented out.
    doubtful = [x for x in head[1:] if re.match(r"#\w", x) and (delimiter in x)]
    if doubtful:
        readings = {"skip": "a comment", "data": "a row whose first name starts with #"}
        question = f"What is the line {shown(doubtful[0])}?"
        default = "data" if tagged or any(delimiter + "#" in line for line in data) else "skip"
        tagged = reading.choose("comments", question, readings, default) == "data"
    for index, line in enumerate(lines):
        if line.lstrip()[:1] in "#%/`" and _is_comment(line.lstrip(), tagged):
            if len(cells.comments) < 100:
                cells.comments.append(line.strip())
            lines[index] = ""
            reading.count("Comment lines that were skipped", 1)
    if delimiter == " ":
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
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {start} cannot be read: {error}.") from None
    return cells


def sheets(data: bytes) -> list[tuple[str, Cells]]:
    """The visible sheets of a workbook that hold something, by title."""
    import openpyxl

    found, budget = [], 20_000_000
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # the declared ones are often wrong
                cells = Cells([], [], ",")
                for number, raw in enumerate(sheet.iter_rows(values_only=True), 1):
                    budget -= len(raw) + 10
                    if budget < 0:
                        raise InputError("The workbook has too many cells. Save it as CSV.")
                    row = ["" if v is None else category_text(v).strip() for v in raw]
                    if any(row) and not row[0].startswith("# "):
                        cells.rows.append([_normal(text) for text in row])
                        cells.lines.append(number)
                if cells.rows:
                    found.append((str(sheet.title), cells))
    except InputError:
        raise
    except Exception as error:  # openpyxl fails on a damaged file in many ways
        raise InputError(f"The workbook is damaged ({type(error).__name__}).") from None
    if not found:
        raise InputError("The workbook is empty.")
    return found
