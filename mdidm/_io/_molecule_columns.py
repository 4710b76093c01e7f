"""Find the header and the column of SMILES in a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mdidm._drafts import words
from mdidm._io._cells import Cells, is_number
from mdidm._io._header import find_header

_SMILES = re.compile(
    r"(?:Cl|Br|[BCNOPSFIbcnops]|\[[^\[\]\s]{1,20}\]|->|<-|[-=#$:/\\().%*\d])+( \|.*\|)?"
)
#: What a node's name is unlikely to hold.
_TELLING = re.compile(r"[Cc]\(|C=[CON]|c1c|C#[CN]|C1CC|^CC[CON]")
_MOLECULE = re.compile(r"smiles|^(drug|mol|molecule|compound|structure|ligand|smi)( ?\d)?$")


@dataclass(frozen=True)
class SmilesTable:
    """`columns` are those that hold SMILES, and `named` is whether the header says so."""

    header: list[str]
    body: Cells
    columns: list[int]
    named: bool
    title_column: int | None = None  # of the names in a file without a header


def _are_smiles(texts: Sequence[str], share: float, *, telling: bool = False) -> bool:
    given = [text for text in texts if text]
    found = [text for text in given if _SMILES.fullmatch(text) and not is_number(text)]
    enough = bool(found) and len(found) >= share * len(given)
    return enough and (not telling or any(map(_TELLING.search, found)))


def _is_smi(cells: Cells) -> bool:
    return cells.name.lower().endswith((".smi", ".smiles", ".ism", ".cxsmiles"))


def _on_spaces(cells: Cells) -> Cells:
    """In a .smi file, the commas of "1,2-dichloroethane" are no separators."""
    sample = cells.rows[:50]
    spaced = 2 * sum(" " in row[0] for row in sample) > len(sample)
    if not (_is_smi(cells) and spaced and cells.delimiter in ",;|"):
        return cells
    rows = [cells.delimiter.join(row).split() for row in cells.rows]
    return replace(cells, rows=rows, delimiter=" ")


def _rejoined(table: SmilesTable, column: int, after: int) -> SmilesTable:
    """Put together the words of `column`, which has `after` columns to its right."""
    rows = []
    for row in table.body.rows:
        if len(row) > 1 and row[1].startswith("|") and row[1].endswith("|"):  # CXSMILES
            row = [" ".join(row[:2]), *row[2:]]
        stop = max(len(row) - after, column + 1)
        rows.append([*row[:column], " ".join(row[column:stop]), *row[stop:]])
    return replace(table, body=replace(table.body, rows=rows))


def _with_spaced_names(table: SmilesTable, *, headed: bool) -> SmilesTable:
    """Where spaces part the fields, a name may hold some too."""
    rows, header = table.body.rows, table.header
    if table.body.delimiter != " " or not rows:
        return table
    if headed:
        names = [i for i, cell in enumerate(header) if re.search("name|title|id", words(cell))]
        column = (names or table.columns)[-1]
        return _rejoined(table, column, len(header) - column - 1)
    if table.columns[0]:
        return table
    if not _is_smi(table.body) and 2 * sum(len(row) > 1 for row in rows) < len(rows):
        return replace(_rejoined(table, 0, 0), header=header[:1])
    numbers = 0
    while all(len(row) > numbers + 1 and is_number(row[-1 - numbers]) for row in rows):
        numbers += 1
    if all(len(row) == 1 + numbers for row in rows):
        return table
    numbers = min(numbers, min(map(len, rows)) - 2) if numbers else 0
    header = [f"column {index + 1}" for index in range(2 + numbers)]
    return replace(_rejoined(table, 1, numbers), header=header, columns=[0], title_column=1)


def _below_header(cells: Cells) -> SmilesTable | None:
    for start, row in enumerate(cells.rows[:10]):
        sample = replace(cells, rows=cells.rows[start + 1 : start + 51])
        named = [i for i, cell in enumerate(row) if "smiles" in words(cell)]
        columns = [i for i in named if not sample.rows or _are_smiles(sample.column(i), 0.2)]
        if columns:
            columns.sort(key=lambda i: "smiles" not in words(row[i]).split())
            return SmilesTable(row, cells.part(start + 1), columns, named=True)
    header, sample = cells.rows[0], replace(cells, rows=cells.rows[1:51])
    if any(map(is_number, header)) or any(map(_TELLING.search, filter(_SMILES.fullmatch, header))):
        return None
    columns = [
        index
        for index, cell in enumerate(header[:200])
        if re.fullmatch(r"[^\W\d][\w .-]*", cell)
        and not _SMILES.fullmatch(cell)
        and (_MOLECULE.search(words(cell)) or not _is_smi(cells))
        and _are_smiles(sample.column(index), 0.66, telling=not _MOLECULE.search(words(cell)))
    ]
    return SmilesTable(header, cells.part(1), columns, named=False) if columns else None


def _without_header(cells: Cells) -> SmilesTable | None:
    width, declared = len(cells.rows[0]), _is_smi(cells)
    header = [f"column {index + 1}" for index in range(width)]
    described = False
    for comment in cells.comments:
        fields = [field.strip() for field in comment.lstrip("#% ").split(cells.delimiter)]
        if len(fields) == width and "smiles" in comment.lower():
            header, described = [field.split(" (")[0] for field in fields], True
            header = fields if len(set(header)) < width else header
    sample = replace(cells, rows=cells.rows[:50])
    for index in range(min(width, 20)):
        if _are_smiles(sample.column(index), 0.66, telling=not (declared or described)):
            named = declared and index == 0 and width > 1 and not described
            second = sample.column(1)
            are_ids = all(map(str.isdecimal, second)) and 3 < len(second) == len(set(second))
            titled = named and (are_ids or not all(map(is_number, second)))
            table = SmilesTable(header, cells, [index], True, 1 if titled else None)
            return _with_spaced_names(table, headed=described)
    return None


def smiles_table(cells: Cells) -> SmilesTable | None:
    """The parts of a table of molecules, or None for any other table."""
    if not cells.rows or find_header(cells) is not None:
        return None
    cells = _on_spaces(cells)
    table = _below_header(cells)
    return _without_header(cells) if table is None else _with_spaced_names(table, headed=True)
