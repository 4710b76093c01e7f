"""The table of cells that text, Excel and Parquet all become, and the one parser of text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdidm._drafts import Reading, positions
from mdidm._errors import InputError
from mdidm._io._arrow import cut_text, text_array, to_arrow, to_numpy, where
from mdidm._io._cells import MISSING, clean_ids, is_number, normalise, sorted_ids, values
from mdidm._io._headings import endpoints
from mdidm._limits import require_memory
from mdidm._text import count, shown
from mdidm._types import Floats, Ints

#: The app takes no more cells than an edge list at its limit of lines has.
_MOST_CELLS = 36_000_000
_COMMENT_MARKS = ("#", "%", "//", "```")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!")
_COMMENT = r"^[ \t]*(?:#(?!\w+[,;\t|])|%|//).*"
_TUPLE = r"\([^()\n]*,[^()\n]*\)"
#: Unicode's noncharacters stand in for the separators inside a cell while the text is split.
_STAND_INS = {mark: chr(0xFDD0 + index) for index, mark in enumerate("\n\t ,;|")}
_HIDE = str.maketrans(_STAND_INS)


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file that hold something. They may differ in length.

    `cells` is an Arrow array of all texts, which ends with an empty one. For each row, `starts`
    is its first cell, `lengths` its number of cells, `widths` that number without the empty ones
    at its end, and `lines` its line in the file. `delimiter` is " " for any white space.
    """

    cells: Any
    starts: Ints
    lengths: Ints
    widths: Ints
    lines: Ints
    delimiter: str = ","
    name: str = ""
    headed: bool = False  # the format says that the first row is a header
    comments: Sequence[str] = ()
    skipped: Sequence[int] = ()  # the lines of comments, and of separators alone

    @classmethod
    def of_cells(cls, cells: Any, starts: Ints, lines: Ints) -> "Table":
        """Return the table whose rows start at these cells. Its empty rows are still in it."""
        lengths = np.diff(starts, append=starts.dtype.type(len(cells) - 1))
        widths = lengths
        filled = to_numpy(pc.binary_length(cells)) > 0
        if (padded := np.flatnonzero(~filled[starts + lengths - 1])).size:
            stops = np.append(0, np.flatnonzero(filled) + 1)
            last = stops[np.searchsorted(stops, starts[padded] + lengths[padded], "right") - 1]
            widths = lengths.copy()
            widths[padded] = np.maximum(last - starts[padded], 0)
        return cls(cells, starts, lengths, widths, lines)

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Any, **about: Any) -> "Table":
        """Return the table of these rows, none of which is empty. `about` are other fields."""
        try:
            cells = text_array([*(cell for row in rows for cell in row), ""])
        except UnicodeEncodeError:
            raise InputError("A cell holds half of a Unicode character.") from None
        starts = np.cumsum([0, *map(len, rows)])[:-1]
        return replace(cls.of_cells(cells, starts, np.asarray(lines, np.int64)), **about)

    def with_rows(self, rows: Sequence[Sequence[str]]) -> "Table":
        """Return the table with other cells in each of its rows."""
        about = ("delimiter", "name", "headed", "comments", "skipped")
        return Table.of_rows(rows, self.lines, **{key: getattr(self, key) for key in about})

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> "Table":
        """Return the rows that a slice, a mask or an array of indices selects."""
        parts = ("starts", "lengths", "widths", "lines")
        return replace(self, **{part: getattr(self, part)[rows] for part in parts})

    def row(self, index: int) -> list[str]:
        return list(self.cells.slice(self.starts[index], self.lengths[index]).to_pylist())

    @cached_property
    def rows(self) -> list[list[str]]:
        """All rows as lists, which takes long for a large table."""
        require_memory(60 * int(self.lengths.sum()), "Reading this table", "Use a part of it.")
        stops = self.starts + self.lengths
        first = int(self.starts.min()) if len(self) else 0
        cells = self.cells[first : stops.max(initial=0)].to_pylist()
        spans = zip((self.starts - first).tolist(), (stops - first).tolist(), strict=True)
        return [cells[start:stop] for start, stop in spans]

    def numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        return zip(self.lines.tolist(), self.rows, strict=True)

    def texts(self, *columns: int) -> Any:
        """Return these columns' cells as an Arrow array, row by row. A lacking cell is empty."""
        width = len(columns)
        is_full = len(self) and max(columns) < self.lengths.min()
        if is_full and columns == tuple(range(width)) and (np.diff(self.starts) == width).all():
            return self.cells.slice(self.starts[0], width * len(self))  # which copies nothing
        places = np.add.outer(np.array(columns, self.starts.dtype), self.starts).T
        if not is_full:
            places[np.array(columns) >= self.lengths[:, None]] = len(self.cells) - 1
        return self.cells.take(to_arrow(places.ravel()))

    def column(self, *columns: int) -> list[str]:
        """Return the same cells as a list."""
        return list(self.texts(*columns).to_pylist())

    def distinct(self, *columns: int) -> set[str]:
        """Return the ids in these columns."""
        return set(clean_ids(pc.unique(self.texts(*columns)).to_pylist()))

    def find(self, column: int, text: str) -> Ints:
        """Return the rows that have this text in this column."""
        return where(pc.equal(self.texts(column), text_array([text])[0]))

    def has_equal_cells(self, first: int, second: int) -> bool:
        """Return whether some row has the same text in these two columns."""
        return bool(pc.any(pc.equal(self.texts(first), self.texts(second))).as_py())

    def coded_ids(self, *columns: int) -> tuple[list[str], Ints]:
        """Return the sorted ids in these columns, and each cell's index among them, row by row."""
        if columns not in self._coded:
            self._coded[columns] = _coded_ids(self.texts(*columns))
        return self._coded[columns]

    @cached_property
    def _coded(self) -> dict[tuple[int, ...], tuple[list[str], Ints]]:
        return {}

    def values(self, columns: Sequence[int], reading: Reading, name: str = "") -> Any:
        """Return these columns' cells, row by row: as an array of floats, or as `values` does."""
        texts = self.texts(*columns)
        may_group = self.delimiter == ";" and pc.any(pc.match_substring(texts, ".")).as_py()
        if not may_group and "decimal" not in reading.options:  # or 1.250 may be 1250
            try:
                return to_numpy(texts.cast(pa.float64())).copy()
            except pa.ArrowInvalid:
                pass
        require_memory(80 * len(texts), "Reading this table", "Use a part of it.")
        return values(texts.to_pylist(), self.delimiter, reading, name)

    def matrix(self, columns: Sequence[int], reading: Reading, gap: float | None = None) -> Floats:
        """Return these columns as numbers, shape (rows, columns). A gap is `gap`, or refused."""
        found = self.values(columns, reading)
        if isinstance(found, list):
            texts = self.column(*columns)
            allowed = () if gap is None else MISSING
            if odd := {x for x in set(texts) if not is_number(x) and x.lower() not in allowed}:
                first = next(index for index, text in enumerate(texts) if text in odd)
                line = self.lines[first // len(columns)]
                raise InputError(f"Line {line} has {shown(texts[first])}, which is not a number.")
            if any(isinstance(value, str) and is_number(value) for value in found):
                raise InputError("The numbers mix decimal points and decimal commas.")
            found = [value if isinstance(value, float) else gap for value in found]
        return np.asarray(found, dtype=np.float64).reshape(len(self), len(columns))

    def check_width(self, width: int) -> None:
        """Refuse a row that has more than this many cells."""
        if (wide := np.flatnonzero(self.widths > width)).size:
            raise InputError(
                f"Line {self.lines[wide[0]]} has {self.lengths[wide[0]]} fields where {width} are "
                "expected. Put quotes around a name or number that contains the separator."
            )

    @cached_property
    def edge_header(self) -> int | None:
        """The row that names the source and the target column, below any title."""
        top = self[:30].rows
        for index, row in enumerate(top):
            if (ends := endpoints(row)) is None:
                continue
            below = [other for other in self[index + 1 : index + 2000].rows if other != row]
            names = {cell for other in below for cell in other[: max(ends) + 1]}
            above = {cell for other in top[:index] if len(other) == len(row) for cell in other[:2]}
            # A flow network has nodes called "source" and "target", and many graphs have "v1".
            if names & {*above, row[ends[0]], row[ends[1]]}:
                return None
            if self.delimiter == " " and below and len(row) > 1 + max(map(len, below)):
                continue  # a title such as "Flights from A to B"
            numbered = re.compile(re.escape(row[ends[0]][:-1]) + r"\d+")
            return None if any(map(numbered.fullmatch, names)) else index
        return None

    @property
    def end_columns(self) -> tuple[int, int]:
        """The columns that the header names as source and target, or else the first two."""
        return (self.edge_header is not None and endpoints(self.row(self.edge_header))) or (0, 1)

    def without_titles(self, reading: Reading) -> "Table":
        """Return the table without the lines above it that cannot be rows of it."""
        width = Counter(self.lengths[:200][::-1].tolist()).most_common(1)[0][0]
        spaced_numbers = self.delimiter == " " and all(map(is_number, self[:200].row(-1)[:2]))
        for start in range(len(self) - 1):
            row = self.row(start)
            is_lone = width > 1 and self.widths[start] == 1
            is_prose = not all(map(is_number, row[:2])) and abs(len(row) - width) > 1
            is_prose |= len(row) > max(width, 2) and not any(map(is_number, row))
            if start == 10 or not (is_lone or (is_prose and spaced_numbers)):
                return self[start:]
            reading.note(f"Line {self.lines[start]}, {shown(' '.join(row).strip())}, is a title.")
        return self[-1:]


def _plain_integers(texts: Any) -> Ints | None:
    """Return the cells as numbers, if each is a natural number spelled as Python prints it."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        return None
    lengths = to_numpy(pc.binary_length(texts))
    if lengths.max() > 18 or (lengths[where(pc.starts_with(texts, "0"))] > 1).any():
        return None
    numbers: Ints = to_numpy(texts.cast(pa.int64()))
    return numbers


def _coded_ids(texts: Any) -> tuple[list[str], Ints]:
    numbers = _plain_integers(texts)
    if numbers is None:
        encoded = texts.dictionary_encode()
        spelled = clean_ids(encoded.dictionary.to_pylist())
        ids = sorted_ids(spelled)
        return ids, positions(ids, spelled)[to_numpy(encoded.indices)]
    if numbers.max() < 2 * len(numbers):  # then a table is faster than hashing
        used = np.zeros(numbers.max() + 1, dtype=bool)
        used[numbers] = True
        return list(map(str, np.flatnonzero(used).tolist())), (np.cumsum(used) - 1)[numbers]
    encoded = to_arrow(numbers).dictionary_encode()
    distinct, ranks = np.unique(to_numpy(encoded.dictionary), return_inverse=True)
    return list(map(str, distinct.tolist())), ranks[to_numpy(encoded.indices)]


def _has_decimal_commas(cells: Sequence[str], least: int) -> bool:
    """Return whether a line has `least` cells or more, and each of its commas is in a number."""
    return len(cells) >= least and all(is_number(cell.strip()) for cell in cells if "," in cell)


def _delimiter(text: str) -> str:
    """Return the mark that is in the most lines, or " " if none is in half of them."""
    sample = re.sub(rf'(?m){_COMMENT}|("[^"]*"|\{{.*|{_TUPLE})', _placeholder, text[:100_000])
    lines = [line[:2000].strip(" ").rstrip("\t") for line in sample.replace(",\t", ",").split("\n")]
    lines = [line for line in lines if line][:200]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|"}
    with_commas = [line for line in lines if "," in line]
    counts[","] -= sum(_has_decimal_commas(re.split("[;\t|]", line), 2) for line in with_commas)
    if all(_has_decimal_commas(line.split(), 3) for line in with_commas):
        counts[","] = 0
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] >= len(lines) else " "


def _placeholder(match: re.Match[str]) -> str:
    return "q" if match[1] else ""


def _hide_separators(text: str, delimiter: str) -> str:
    """Replace the separators inside quotes, Python's tuples and NetworkX's `{attributes}`."""
    marks = r" \t" if delimiter == " " else re.escape(delimiter)
    start = rf"(?<![^{marks}\n]) *"
    end = rf" *(?![^{marks}\n])"
    cells = []
    # Arrow looks through a long text many times as fast as `re` would.
    opened = rf'(^|[{marks}\n]) *"([^"{marks}\n]|"")*[{marks}\n]'
    if '"' in text and pc.match_substring_regex(text_array([text])[0], opened).as_py():
        cells.append(rf'{start}"(?:[^"]|"")*+"{end}')
    if delimiter == " " and ("'" in text or "{" in text):
        cells.append(r"(?<!\S)(?:'[^'\n]*'(?!\S)|\{.*\}(?= *$))")
    if text.startswith("(") or "\n(" in text[:2000]:
        cells.append(_TUPLE)
    if not cells:
        return text
    pattern = rf"(?m){_COMMENT}|({'|'.join(cells)})"
    return re.sub(pattern, lambda match: _hidden(match[1]) if match[1] else match[0], text)


def _hidden(cell: str) -> str:
    inner = cell.strip(" ")
    if inner[0] == "'":
        inner = '"' + inner[1:-1].replace('"', '""') + '"'
    return cell.replace(cell.strip(" "), inner.translate(_HIDE))


def _split(text: str, delimiter: str) -> tuple[Any, Ints]:
    """Return all cells as an Arrow array that ends with an empty one, and each line's first."""
    data = b"\n%b%b" % (text.encode(), b"\n" if text.endswith("\n") else b"\n\n")
    if delimiter == " ":
        data = data.replace(b"\t", b" ")
    codes = np.frombuffer(data, np.uint8)
    is_mark = codes == ord("\n")
    is_mark |= codes == ord(delimiter)
    if delimiter == " ":
        is_extra = (codes[1:] == ord(" ")) & is_mark[:-1]  # a space that follows a mark
        if is_extra.any():
            codes = codes[kept := np.append(True, ~is_extra)]
            is_mark = is_mark[kept]
    index: Any = np.int32 if len(data) < 2**31 else np.int64
    offsets = np.flatnonzero(is_mark).astype(index)
    starts = np.flatnonzero(codes[offsets[:-2]] == ord("\n")).astype(index)
    offsets -= np.arange(len(offsets), dtype=index)
    data = data.translate(None, f"\n{delimiter}".encode())
    cells = cut_text(data, offsets)
    return pc.ascii_trim_whitespace(cells) if b" " in data or b"\t" in data else cells, starts


def _unquoted(cells: Any) -> Any:
    """Return the cells without their quotes, and with the separators that were hidden in them."""
    inner = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    cells = pc.if_else(pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"')), inner, cells)
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        for mark, stand_in in _STAND_INS.items():
            cells = pc.replace_substring(cells, stand_in, mark)
    return pc.ascii_trim_whitespace(cells)


def _rows_that_start_with(table: Table, marks: Iterable[str]) -> list[int]:
    return sorted(row for m in marks for row in where(pc.starts_with(table.texts(0), m)).tolist())


def _comments(table: Table, marked: dict[int, str], reading: Reading) -> dict[int, str]:
    """Return the comments among the `marked` rows. `#tag,b` may as well be a row of data."""
    marked = {row: text for row, text in marked.items() if not text.startswith(_SPREADSHEET_ERRORS)}
    tags = [row for row, text in marked.items() if re.match(r"#\w", text) and table.widths[row] > 1]
    data = np.setdiff1d(np.flatnonzero(table.widths[: len(marked) + 200]), list(marked))
    width = table.lengths[data[-1]] if data.size else None
    fitting = [row for row in tags if width in (None, table.lengths[row])]
    if not fitting:
        return marked
    default: str | None = "skip"
    if any(re.match(r"#[^\W\d]", cell) for cell in table[:2000].column(1)):
        default = "data"
    elif data.size and fitting[-1] > data[0] and table.delimiter != " ":
        default = None
    readings = {"skip": "a comment", "data": "a row whose first name starts with #"}
    question = f"What is line {table.lines[fitting[-1]]}, {shown(marked[fitting[-1]])}?"
    if reading.choose("comments", question, readings, default) == "skip":
        return marked
    return {row: marked[row] for row in marked.keys() - set(fitting)}


def _check_size(text: str, delimiter: str, reading: Reading) -> None:
    n_lines = text.count("\n")
    last_line = text[text.rfind("\n", 0, -2) + 1 :]
    width = len(last_line.split(delimiter.strip() or None))
    reading.limit(min(n_lines, width) - 1)  # whatever else it is, it has that many nodes
    n_cells = n_lines + text.count(delimiter)
    if reading.max_nodes is not None and n_cells > _MOST_CELLS:
        raise InputError(
            f"The table has more than the limit of {_MOST_CELLS:,} cells. Use a part of it, or "
            "the mdidm command, which is limited only by memory."
        )
    needed = 70 * n_lines + 30 * n_cells + 3 * len(text)
    require_memory(needed, f"Reading {n_lines:,} lines", "Use a part of them.")


def _plain_syntax(text: str, delimiter: str | None) -> tuple[str, str]:
    """Return the text without Excel's line `sep=;` and the brackets of edges, and its delimiter."""
    if declared := re.match(r'"?sep=([\t -/:-@|~])"?[,;\t]*\n', text):
        return text[declared.end() - 1 :], declared[1]
    first = re.search(r"(?m)^[^#%\n].*", text)
    if first and re.fullmatch(r"\((?:[^()]|\([^()]*\))*\),?\s*", first[0]) and "," in first[0]:
        text = re.sub(r"(?m)^\((.*)\),?[ \t]*$", r"\1", text)  # as Python prints an edge
    return text, delimiter or _delimiter(text)


def parse_table(text: str, reading: Reading, delimiter: str | None = None) -> Table:
    """Split delimited text into a table, without its comments and empty rows.

    The delimiter is a tab, a semicolon, a comma, a bar or white space. Quotes are those of CSV.
    """
    text, delimiter = _plain_syntax(normalise(text), delimiter)
    _check_size(text, delimiter, reading)
    if delimiter == " " and "#" in text:
        text = re.sub(r" # (?<=\S # )[^\"\n]*(?![^\n])", "", text)  # a comment after a row
    hidden = _hide_separators(text, delimiter)
    cells, starts = _split(hidden, delimiter)
    lines = np.arange(1, len(starts) + 1, dtype=starts.dtype)
    if _STAND_INS["\n"] in hidden:
        breaks = to_numpy(pc.count_substring(cells, _STAND_INS["\n"]))
        lines = lines + (np.cumsum(breaks) - breaks)[starts]
    table = replace(Table.of_cells(cells, starts, lines), delimiter=delimiter)
    marked = {
        row: delimiter.join(table.row(row))
        for row in _rows_that_start_with(table, [m for m in _COMMENT_MARKS if m[0] in text])
    }
    comments = _comments(table, marked, reading) if marked else {}
    if '"' in text or hidden is not text:
        _check_quotes(table, comments)
        table = replace(Table.of_cells(_unquoted(cells), starts, lines), delimiter=delimiter)
    if comments:
        reading.note("Comment lines were skipped.")
    kept = table.widths > 0
    kept[list(comments)] = False
    if delimiter == " ":
        table = replace(table, lengths=table.widths)
    skipped = sorted({*comments, *np.flatnonzero(~kept & (table.lengths > 1)).tolist()})
    table = replace(table, comments=list(comments.values()), skipped=lines[skipped].tolist())
    first = int(np.argmax(kept))
    return table[first:] if kept[first:].all() else table[kept]


def _check_quotes(table: Table, comments: Iterable[int]) -> None:
    """Refuse a cell that opens a quote which nothing closes. Between spaces it may be a word."""
    unclosed = pc.match_substring_regex(table.cells, '^"([^"]|"")*$')
    rows = np.searchsorted(table.starts, where(unclosed), "right") - 1
    if table.delimiter != " " and (rows := np.setdiff1d(rows, list(comments))).size:
        raise InputError(f"Line {table.lines[rows[0]]} cannot be read: a quote is never closed.")


def number_table(table: Table, gap: float | None = None) -> Floats:
    """Return a table that holds only numbers, shape (rows, columns). A fault gets its line."""
    if not len(table):
        return np.zeros((0, 2))
    widths = table.widths if gap is None else table.lengths
    if (odd := np.flatnonzero(widths != widths[0])).size:
        raise InputError(
            f"Line {table.lines[odd[0]]} has {count(widths[odd[0]], 'number')}, but line "
            f"{table.lines[0]} has {widths[0]}."
        )
    return table.matrix(range(widths[0]), Reading(), gap)
