"""The table of cells that text, Excel and Parquet all become, and the one parser of text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdidm._drafts import Reading, positions
from mdidm._errors import InputError
from mdidm._io._cells import MISSING, clean_ids, is_number, normalise, sorted_ids, values
from mdidm._limits import require_memory
from mdidm._text import count, shown
from mdidm._types import Floats, Ints

#: The app takes no more cells than an edge list at its limit of lines has.
_MOST_CELLS = 36_000_000
_COMMENT_MARKS = ("#", "%", "//", "```")
_COMMENT = r"^[ \t]*(?:#(?!\w+[,;\t|])|%|//).*"
#: A spreadsheet's error value, such as `#DIV/0!`, which starts like a comment and is a cell.
_ERROR_VALUE = re.compile(r"#(N/A|[A-Z][A-Z/0]+[!?])")
_TUPLE = r"\([^()\n]*,[^()\n]*\)"
#: Unicode's noncharacters stand in for the separators inside a cell while the text is split.
_STAND_INS = {mark: chr(0xFDD0 + index) for index, mark in enumerate("\n\t ,;|")}
_HIDE = str.maketrans(_STAND_INS)


def _arrow_numbers(numbers: Ints) -> Any:
    """Return an Arrow view of an array. `pa.array` would import pandas, in half a second."""
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])


def _cut_text(data: bytes, offsets: Ints) -> Any:
    """Return the texts between these offsets of UTF-8 bytes, as an Arrow array."""
    kind = pa.string() if offsets.dtype == np.int32 else pa.large_string()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def _arrow_texts(texts: Iterable[str]) -> Any:
    encoded = [text.encode() for text in texts]
    return _cut_text(b"".join(encoded), np.cumsum([0, *map(len, encoded)], dtype=np.int64))


def _numpy(numbers: Any) -> Ints:
    """Return a read-only view of an Arrow array of numbers, likewise without pandas."""
    view: Any = np.from_dlpack(numbers)
    return np.asarray(view)


def _where(flags: Any) -> Ints:
    return _numpy(pc.indices_nonzero(flags)).astype(np.int64)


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
    header: Sequence[str] = ()  # once it is found, it is none of the rows
    comments: Sequence[str] = ()
    skipped: Sequence[int] = ()  # the lines of comments, and of separators alone

    @classmethod
    def of_cells(cls, cells: Any, starts: Ints, lines: Ints, **fields: Any) -> "Table":
        """Return the table whose rows start at these cells. Its empty rows are still in it."""
        lengths = np.diff(starts, append=starts.dtype.type(len(cells) - 1))
        widths = lengths
        filled = _numpy(pc.binary_length(cells)) > 0
        if (padded := np.flatnonzero(~filled[starts + lengths - 1])).size:
            stops = np.append(0, np.flatnonzero(filled) + 1)
            last = stops[np.searchsorted(stops, starts[padded] + lengths[padded], "right") - 1]
            widths = lengths.copy()
            widths[padded] = np.maximum(last - starts[padded], 0)
        return cls(cells, starts, lengths, widths, lines, **fields)

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Any, **fields: Any) -> "Table":
        """Return the table of these rows, none of which is empty."""
        cells = _arrow_texts([*(cell for row in rows for cell in row), ""])
        starts = np.cumsum([0, *map(len, rows)])[:-1]
        return cls.of_cells(cells, starts, np.asarray(lines, np.int64), **fields)

    def with_rows(self, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> "Table":
        """Return the table with other cells in each of its rows, and with this header."""
        kept = {key: getattr(self, key) for key in ("delimiter", "name", "comments", "skipped")}
        return Table.of_rows(rows, self.lines, header=header, **kept)

    def with_header(self, row: int = 0) -> "Table":
        """Return the rows below this one, which becomes the header."""
        skipped = [line for line in self.skipped if line > self.lines[row]]
        return replace(self[row + 1 :], header=self.row(row), skipped=skipped)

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
        first = self.starts[0] if len(self) else 0
        cells = self.cells[first : (self.starts + self.lengths).max(initial=0)].to_pylist()
        spans = zip((self.starts - first).tolist(), self.lengths.tolist(), strict=True)
        return [cells[start : start + length] for start, length in spans]

    def _texts(self, *columns: int) -> Any:
        width = len(columns)
        is_full = len(self) and max(columns) < self.lengths.min()
        if is_full and columns == tuple(range(width)) and (np.diff(self.starts) == width).all():
            return self.cells.slice(self.starts[0], width * len(self))  # which copies nothing
        places = np.add.outer(np.array(columns, self.starts.dtype), self.starts).T
        if not is_full:
            places[np.array(columns) >= self.lengths[:, None]] = len(self.cells) - 1
        return self.cells.take(_arrow_numbers(places.ravel()))

    def column(self, *columns: int) -> list[str]:
        """Return these columns' cells, row by row. A lacking cell is empty."""
        return list(self._texts(*columns).to_pylist())

    def distinct(self, *columns: int) -> set[str]:
        """Return the ids in these columns."""
        return set(clean_ids(pc.unique(self._texts(*columns)).to_pylist()))

    def find(self, column: int, text: str) -> Ints:
        """Return the rows that have this text in this column."""
        return _where(pc.equal(self._texts(column), _arrow_texts([text])[0]))

    def coded_ids(self, *columns: int) -> tuple[list[str], Ints]:
        """Return the sorted ids in these columns, and each cell's index among them, row by row."""
        texts = self._texts(*columns)
        numbers = _plain_integers(texts)
        if numbers is None:
            encoded = texts.dictionary_encode()
            spelled = clean_ids(encoded.dictionary.to_pylist())
            ids = sorted_ids(spelled)
            return ids, positions(ids, spelled)[_numpy(encoded.indices)]
        if numbers.max() < 2 * len(numbers):  # then a table is faster than hashing
            used = np.zeros(numbers.max() + 1, dtype=bool)
            used[numbers] = True
            return list(map(str, np.flatnonzero(used).tolist())), (np.cumsum(used) - 1)[numbers]
        encoded = _arrow_numbers(numbers).dictionary_encode()
        distinct, ranks = np.unique(_numpy(encoded.dictionary), return_inverse=True)
        return list(map(str, distinct.tolist())), ranks[_numpy(encoded.indices)]

    def values(self, columns: Sequence[int], reading: Reading, name: str = "") -> Any:
        """Return these columns' cells, row by row: as an array of floats, or as `values` does."""
        texts = self._texts(*columns)
        may_group = self.delimiter == ";" and pc.any(pc.match_substring(texts, ".")).as_py()
        if not may_group and "decimal" not in reading.options:  # or 1.250 may be 1250
            try:
                return _numpy(texts.cast(pa.float64())).copy()
            except pa.ArrowInvalid:
                pass
        require_memory(80 * len(texts), "Reading this table", "Use a part of it.")
        return values(texts.to_pylist(), self.delimiter, reading, name)

    def matrix(
        self, width: int = 0, skip: int = -1, gaps: bool = False, reading: Reading | None = None
    ) -> Floats:
        """Return all columns but `skip` as numbers, shape (rows, columns).

        Each row must be `width` cells wide, by default as the first. With `gaps`, an empty cell
        is NaN.
        """
        if not len(self):
            return np.zeros((0, width or 2))
        width = width or (self.lengths if gaps else self.widths)[0]
        for row in np.flatnonzero((self.lengths < width) | (self.widths > width)):
            cells = count(self.lengths[row], "cell")
            raise InputError(
                f"The table is ragged: line {self.lines[row]} has {cells}, not {width}."
            )
        columns = [column for column in range(width) if column != skip]
        found = self.values(columns, reading or Reading())
        if isinstance(found, list):
            texts = self.column(*columns)
            odd = {x for x in set(texts) if not (is_number(x) or (gaps and x.lower() in MISSING))}
            for index in (index for index, text in enumerate(texts) if text in odd):
                line = f"Line {self.lines[index // len(columns)]}"
                raise InputError(f"{line} has {shown(texts[index])}, which is not a number.")
            if any(isinstance(value, str) and is_number(value) for value in found):
                raise InputError("The numbers mix decimal points and decimal commas.")
            found = [value if isinstance(value, float) else None for value in found]
        return np.asarray(found, dtype=np.float64).reshape(len(self), -1)

    def check_width(self, width: int) -> None:
        """Refuse a row that has more than this many cells."""
        for row in np.flatnonzero(self.widths > width):
            raise InputError(
                f"Line {self.lines[row]} has {self.lengths[row]} fields where {width} are "
                "expected. Put quotes around a name or number that contains the separator."
            )

    def without_titles(self, reading: Reading) -> "Table":
        """Return the table without the lines above it that cannot be rows of it."""
        if self.header:
            return self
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
    lengths = _numpy(pc.binary_length(texts))
    if lengths.max() > 18 or (lengths[_where(pc.starts_with(texts, "0"))] > 1).any():
        return None
    return _numpy(texts.cast(pa.int64()))


def _has_decimal_commas(cells: Sequence[str], least: int) -> bool:
    """Return whether a line has `least` cells or more, and each of its commas is in a number."""
    return len(cells) >= least and all(is_number(cell.strip()) for cell in cells if "," in cell)


def _delimiter(text: str) -> str:
    """Return the mark that is in the most lines, or " " if none is in half of them."""
    pattern = rf'(?m){_COMMENT}|("[^"]*"|\{{.*|{_TUPLE})'
    sample = re.sub(pattern, lambda match: "q" if match[1] else "", text[:100_000])
    lines = [line[:2000].strip(" ").rstrip("\t") for line in sample.replace(",\t", ",").split("\n")]
    lines = [line for line in lines if line][:200]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|"}
    with_commas = [line for line in lines if "," in line]
    counts[","] -= sum(_has_decimal_commas(re.split("[;\t|]", line), 2) for line in with_commas)
    if all(_has_decimal_commas(line.split(), 3) for line in with_commas):
        counts[","] = 0
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] >= len(lines) else " "


def _hide_separators(text: str, delimiter: str) -> str:
    """Replace the separators inside quotes, Python's tuples and NetworkX's `{attributes}`."""

    def hidden(match: re.Match[str]) -> str:
        cell = (match[1] or "").strip(" ")
        quoted = '"' + cell[1:-1].replace('"', '""') + '"' if cell.startswith("'") else cell
        return match[0].replace(cell, quoted.translate(_HIDE))

    marks = r" \t" if delimiter == " " else re.escape(delimiter)
    cells = []
    # Arrow looks through a long text many times as fast as `re` would.
    opened = rf'(^|[{marks}\n]) *"([^"{marks}\n]|"")*[{marks}\n]'
    if '"' in text and pc.match_substring_regex(_arrow_texts([text])[0], opened).as_py():
        cells.append(rf'(?<![^{marks}\n]) *"(?:[^"]|"")*+" *(?![^{marks}\n])')
    if delimiter == " " and ("'" in text or "{" in text):
        cells.append(r"(?<!\S)(?:'[^'\n]*'(?!\S)|\{.*\}(?= *$))")
    if text.startswith("(") or "\n(" in text[:2000]:
        cells.append(_TUPLE)
    return re.sub(rf"(?m){_COMMENT}|({'|'.join(cells)})", hidden, text) if cells else text


def _split(text: str, delimiter: str) -> Table:
    """Return a row for each line, with the cells as they stand. Arrow's own split is slower."""
    data = b"\n%b%b" % (text.encode(), b"\n" if text.endswith("\n") else b"\n\n")
    data = data.replace(b"\t", b" ") if delimiter == " " else data
    codes = np.frombuffer(data, np.uint8)
    is_mark = codes == ord("\n")
    is_mark |= codes == ord(delimiter)
    if delimiter == " " and (is_extra := (codes[1:] == ord(" ")) & is_mark[:-1]).any():
        codes = codes[kept := np.append(True, ~is_extra)]  # without spaces that follow a mark
        is_mark = is_mark[kept]
    index: Any = np.int32 if len(data) < 2**31 else np.int64
    offsets = np.flatnonzero(is_mark).astype(index)
    starts = np.flatnonzero(codes[offsets[:-2]] == ord("\n")).astype(index)
    offsets -= np.arange(len(offsets), dtype=index)
    data = data.translate(None, f"\n{delimiter}".encode())
    cells = _cut_text(data, offsets)
    cells = pc.ascii_trim_whitespace(cells) if b" " in data or b"\t" in data else cells
    lines = np.arange(1, len(starts) + 1, dtype=index)
    if _STAND_INS["\n"] in text:
        breaks = _numpy(pc.count_substring(cells, _STAND_INS["\n"]))
        lines = lines + (np.cumsum(breaks) - breaks)[starts]
    return Table.of_cells(cells, starts, lines, delimiter=delimiter)


def _unquoted(table: Table, comments: Iterable[int]) -> Table:
    """Return the cells without their quotes, and with the separators that were hidden in them."""
    cells = table.cells
    if table.delimiter != " ":  # between spaces, a lone quote may start a word
        unclosed = _where(pc.match_substring_regex(cells, '^"([^"]|"")*$'))
        for row in np.setdiff1d(np.searchsorted(table.starts, unclosed, "right") - 1, [*comments]):
            raise InputError(f"Line {table.lines[row]} cannot be read: a quote is never closed.")
    inner = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    cells = pc.if_else(pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"')), inner, cells)
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        for mark, stand_in in _STAND_INS.items():
            cells = pc.replace_substring(cells, stand_in, mark)
    cells = pc.ascii_trim_whitespace(cells)
    return Table.of_cells(cells, table.starts, table.lines, delimiter=table.delimiter)


def _comments(table: Table, marks: Sequence[str], reading: Reading) -> dict[int, str]:
    """Return the comments by their rows. A row such as `#tag,b` may as well be data."""
    rows = sorted(row for mark in marks for row in _where(pc.starts_with(table._texts(0), mark)))
    rows = [row for row in rows if not _ERROR_VALUE.fullmatch(table.row(row)[0])]
    marked = {int(row): table.delimiter.join(table.row(row)) for row in rows}
    data = np.setdiff1d(np.flatnonzero(table.widths[: len(marked) + 200]), rows)
    tags = [row for row, text in marked.items() if re.match(r"#\w", text) and table.widths[row] > 1]
    tags = [row for row in tags if not data.size or table.lengths[row] == table.lengths[data[-1]]]
    if not tags:
        return marked
    default: str | None = "skip"
    if any(re.match(r"#[^\W\d]", cell) for cell in table[:2000].column(1)):
        default = "data"
    elif data.size and tags[-1] > data[0] and table.delimiter != " ":
        default = None
    readings = {"skip": "a comment", "data": "a row whose first name starts with #"}
    question = f"What is line {table.lines[tags[-1]]}, {shown(marked[tags[-1]])}?"
    if reading.choose("comments", question, readings, default) == "data":
        return {row: marked[row] for row in sorted(marked.keys() - tags)}
    return marked


def parse_table(text: str, reading: Reading, delimiter: str | None = None) -> Table:
    """Split delimited text into a table, without its comments and empty rows.

    The delimiter is a tab, a semicolon, a comma, a bar or white space. Quotes are those of CSV.
    """
    text = normalise(text)
    if declared := re.match(r'"?sep=([\t -/:-@|~])"?[,;\t]*\n', text):  # as Excel takes it
        text = text[declared.end() - 1 :]
        delimiter = declared[1]
    first = re.search(r"(?m)^[^#%\n].*", text)
    if first and re.fullmatch(r"\((?:[^()]|\([^()]*\))*\),?\s*", first[0]) and "," in first[0]:
        text = re.sub(r"(?m)^\((.*)\),?[ \t]*$", r"\1", text)  # as Python prints an edge
    delimiter = delimiter or _delimiter(text)
    n_lines = text.count("\n")
    n_cells = n_lines + text.count(delimiter)
    width = len(text[text.rfind("\n", 0, -2) + 1 :].split(delimiter.strip() or None))
    reading.limit(min(n_lines, width) - 1)  # whatever else it is, it has that many nodes
    reading.limit(n_cells, _MOST_CELLS, "cells")
    needed = 70 * n_lines + 30 * n_cells + 3 * len(text)
    require_memory(needed, f"Reading {n_lines:,} lines", "Use a part of them.")
    if delimiter == " " and "#" in text:
        text = re.sub(r" # (?<=\S # )[^\"\n]*(?![^\n])", "", text)  # a comment after a row
    hidden = _hide_separators(text, delimiter)
    table = _split(hidden, delimiter)
    if comments := _comments(table, [m for m in _COMMENT_MARKS if m[0] in text], reading):
        reading.note("Comment lines were skipped.")
    if '"' in text or hidden is not text:
        table = _unquoted(table, comments)
    table = replace(table, lengths=table.widths) if delimiter == " " else table
    kept = table.widths > 0
    kept[list(comments)] = False
    skipped = sorted({*comments, *np.flatnonzero(~kept & (table.lengths > 1)).tolist()})
    table = replace(table, comments=list(comments.values()), skipped=table.lines[skipped].tolist())
    start = int(np.argmax(kept))
    return table[start:] if kept[start:].all() else table[kept]
