"""Find the header and the column of SMILES in a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mdidm._drafts import Reading, words
from mdidm._io._cells import is_number
from mdidm._io._files import File, base_name
from mdidm._io._headings import endpoints
from mdidm._io._table import Table
from mdidm._text import shown

_CORE = r"(?:Cl|Br|[BCNOPSFIbcnops]|\[[^\[\]\s]{1,20}\]|->|<-|[-=#$:/\\().%*\d])+"
_SMILES = re.compile(rf"{_CORE}( \|.*\|)?")
#: A chain, a branch, a bond or a ring of carbon, which names such as "CO" and "SN1" lack.
_CARBON = re.compile(r"[Cc]\(|C=[CON]|c1c|C#[CN]|C1CC|^CC[CON]")
#: How many rows tell what a column holds.
_SAMPLE = 50


@dataclass(frozen=True)
class SmilesTable:
    """`columns` are those that hold SMILES, and `named` is whether the file says so."""

    header: list[str]
    body: Table
    columns: list[int]
    named: bool
    header_line: int
    title_column: int | None = None  # of the names in a file without a header


def _is_smi(name: str) -> bool:
    return base_name(name).lower().endswith((".smi", ".smiles", ".ism", ".cxsmiles"))


def is_spaced(file: File) -> bool:
    """Return whether spaces end the SMILES, whatever commas or bars come later in a line."""
    declared = _is_smi(file.name) or re.search(rf"(?m)^{_CORE} \|[^\s|]+\|", file.head)
    return bool(declared) and not re.search(r"(?m)^[^\s,;|]+( \|[^|]*\|)?[\t,;|]", file.head)


def _smiles_in(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if _SMILES.fullmatch(text) and not is_number(text)]


def _are_smiles(texts: Sequence[str], *, declared: bool = False) -> bool:
    """Return whether most texts are SMILES. Unless the file says so, one must show carbon."""
    found = _smiles_in(texts)
    mostly = 2 * len(found) > sum(map(bool, texts))
    return mostly and (declared or any(map(_CARBON.search, found)))


def _with_extensions(cells: Table) -> Table:
    """Join the part of a CXSMILES that is between bars to the word before it."""
    rows = []
    for row in cells.rows:
        bars = [i for i, word in enumerate(row) if i and re.fullmatch(r"\|.*\|", word)]
        for index in reversed(bars):
            row = [*row[: index - 1], " ".join(row[index - 1 : index + 1]), *row[index + 1 :]]
        rows.append(row)
    return cells.with_rows(rows)


def _rejoined(table: SmilesTable, column: int, after: int) -> SmilesTable:
    """Put together the words of `column`, which has `after` columns to its right."""
    rows = []
    for row in table.body.rows:
        stop = max(len(row) - after, column + 1)
        rows.append([*row[:column], " ".join(row[column:stop]), *row[stop:]])
    return replace(table, body=table.body.with_rows(rows))


def _with_spaced_names(table: SmilesTable) -> SmilesTable:
    """Under a header with spaces between the fields, a name may hold some too."""
    if table.body.delimiter != " ":
        return table
    names = [i for i, cell in enumerate(table.header) if re.search("name|title|id", words(cell))]
    column = (names or table.columns)[-1]
    return _rejoined(table, column, len(table.header) - column - 1)


def _below_heading(cells: Table, asked: str | None) -> SmilesTable | None:
    """Return the table below a heading that says "smiles", or that the user has named."""
    for start, row in enumerate(cells[:10].rows):
        sample = cells[start + 1 : start + 1 + _SAMPLE]
        named = [i for i, cell in enumerate(row) if "smiles" in words(cell) or cell == asked]
        columns = [i for i in named if not len(sample) or _smiles_in(sample.column(i))]
        if columns:
            columns.sort(key=lambda i: "smiles" not in words(row[i]).split())
            return SmilesTable(row, cells[start + 1 :], columns, True, cells.lines[start])
    return None


def _below_comment(cells: Table) -> SmilesTable | None:
    """Return the table whose header is a comment that says "smiles"."""
    sample = cells[:_SAMPLE]
    for comment in reversed(cells.comments):
        fields = [field.strip() for field in comment.lstrip("#% ").split(cells.delimiter)]
        if len(fields) == cells.lengths[0] and "smiles" in comment.lower():
            short = [field.split(" (")[0] for field in fields]
            header = short if len(set(short)) == len(short) else fields
            for index in range(len(header)):
                if _are_smiles(sample.column(index), declared=True):
                    return SmilesTable(header, cells, [index], True, cells.lines[0] - 1)
    return None


def _below_other_heading(cells: Table) -> SmilesTable | None:
    """Return the table whose first row is words, above columns that are plainly SMILES."""
    header = cells.row(0)
    sample = cells[1 : 1 + _SAMPLE]
    if any(map(is_number, header)) or any(map(_CARBON.search, _smiles_in(header))):
        return None
    columns = [
        index
        for index, cell in enumerate(header[:200])
        if re.fullmatch(r"[^\W\d][\w .-]*", cell)
        and not _SMILES.fullmatch(cell)
        and _are_smiles(sample.column(index))
    ]
    return SmilesTable(header, cells[1:], columns, False, cells.lines[0]) if columns else None


def _without_header(cells: Table) -> SmilesTable | None:
    """Return a table of SMILES, perhaps with a name and numbers after each."""
    declared = _is_smi(cells.name)
    sample = cells[:_SAMPLE]
    header = [f"column {index + 1}" for index in range(cells.lengths[0])]
    found = [i for i in range(len(header[:20])) if _are_smiles(sample.column(i), declared=declared)]
    if not found:
        return None
    table = SmilesTable(header, cells, found[:1], True, cells.lines[0] - 1)
    if found[0]:
        return table
    if cells.delimiter == " ":
        rows = cells.rows
        if not declared and 2 * sum(len(row) > 1 for row in rows) < len(rows):
            return replace(_rejoined(table, 0, 0), header=header[:1])  # "CC O" is a slip
        numbers = 0
        while all(len(row) > numbers + 1 and is_number(row[-1 - numbers]) for row in rows):
            numbers += 1
        if any(len(row) > numbers + 1 for row in rows):
            numbers = max(min(numbers, min(map(len, rows)) - 2), 0)
            header = [f"column {index + 1}" for index in range(2 + numbers)]
            return replace(_rejoined(table, 1, numbers), header=header, title_column=1)
    second = sample.column(1)
    are_ids = all(map(str.isdecimal, second)) and 3 < len(second) == len(set(second))
    titled = declared and len(header) > 1 and (are_ids or not all(map(is_number, second)))
    return replace(table, title_column=1) if titled else table


def _lists_edges(table: SmilesTable, reading: Reading) -> bool:
    """Return whether the SMILES belong to the two ends of edges, or the user says it has edges."""
    if (ends := endpoints(table.header)) is None or "smiles" in reading.options:
        return False
    owners = [words(table.header[index]).replace("smiles", "") for index in table.columns]
    if endpoints(owners) is not None or reading.options.keys() & {"ends", "layout"}:
        return True
    source, target = (shown(table.header[end]) for end in ends)
    reading.note(
        f"Each row is a molecule. For edges from {source} to {target}, set the option layout to "
        "'edges'."
    )
    return False


def smiles_table(cells: Table, reading: Reading) -> SmilesTable | None:
    """Return the parts of a table of molecules, or None for any other table."""
    if not len(cells):
        return None
    if cells.delimiter == " ":
        cells = _with_extensions(cells)
    if table := _below_heading(cells, reading.options.get("smiles")):
        return None if _lists_edges(table, reading) else _with_spaced_names(table)
    if cells.edge_header is not None:
        return None
    table = _below_comment(cells)
    ragged = cells.delimiter == " " and cells.widths.min() < cells.widths.max()
    if table is None and not (ragged and _is_smi(cells.name)):  # or its first line is a bad record
        table = _below_other_heading(cells)
    return _without_header(cells) if table is None else _with_spaced_names(table)
