"""The records of an SDF file or a table of SMILES, before RDKit parses them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._drafts import Reading, columns, words
from mdidm._errors import InputError
from mdidm._graphs import parse_smiles, rdkit
from mdidm._io._cells import is_number, values
from mdidm._io._files import File, base_name, blame, stem
from mdidm._io._headings import column_names, endpoints
from mdidm._io._table import Table, parse_table
from mdidm._text import count, listed, shown

_NAMES = ("name", "iupac name", "iupac", "title", "compound id", "mol id", "id", "drug id")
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


def _is_spaced(file: File) -> bool:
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
        holding = [i for i in named if not len(sample) or _smiles_in(sample.column(i))]
        if holding:
            holding.sort(key=lambda i: "smiles" not in words(row[i]).split())
            return SmilesTable(row, cells[start + 1 :], holding, True, cells.lines[start])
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
    holding = [
        index
        for index, cell in enumerate(header[:200])
        if re.fullmatch(r"[^\W\d][\w .-]*", cell)
        and not _SMILES.fullmatch(cell)
        and _are_smiles(sample.column(index))
    ]
    return SmilesTable(header, cells[1:], holding, False, cells.lines[0]) if holding else None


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


def _smiles_table(cells: Table, reading: Reading) -> SmilesTable | None:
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


@dataclass
class MoleculeFile:
    """Each sequence has an entry for each record, be it a usable molecule or not.

    `rows` count from 0 as pandas does, and `numbers` are those that messages give, of a line or a
    record. `data` are the `columns` that the user is likely to have meant as labels.
    """

    name: str
    format: str
    texts: Sequence[str]
    parse: Callable[[str], Any]  # gives None for a text that is no molecule
    titles: Sequence[str]
    rows: Sequence[int]
    numbers: Sequence[int]
    columns: dict[str, list[Any]]
    data: list[str]
    spent: Sequence[str] = ()  # the columns of the molecules and their names
    keys: Sequence[str] = ()  # the titles as written, by which a side table finds the records


def _parse_block(block: str) -> Any:
    counts = re.search(r"M  V30 COUNTS +(\d{1,18})", block)
    if counts and int(counts[1]) > len(block):  # RDKit would allocate that many atoms
        return None
    read = rdkit().MolFromMolBlock
    molecule = read(block, removeHs=False) or read(block, sanitize=False, removeHs=False)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def read_sdf(file: File, reading: Reading) -> list[MoleculeFile]:
    """Return the records of an SDF file, with their fields as columns."""
    blocks = re.split(r"(?m)^\$\$\$\$.*\n?", file.text)
    if not blocks[-1].strip():
        blocks.pop()
    elif "M  END" not in blocks[-1]:
        raise InputError(f"The file is cut short in record {len(blocks)}.")
    fields = [dict(re.findall(r"(?m)^>[^<\n]*<([^>\n]+)>.*\n(.*)", block)) for block in blocks]
    table = {
        key: values([(text or "").strip() for text in texts], ",", Reading({"decimal": "."}))
        for key, texts in columns(fields).items()
    }
    name = stem(file.name)
    rows = range(len(blocks))
    titles = [block.partition("\n")[0].strip() for block in blocks]
    keys = titles
    if not all(titles):
        titles = [f"{name} {row}" for row in rows] if len(blocks) > 1 else [name]
    numbers = range(1, len(blocks) + 1)
    return [
        MoleculeFile(
            file.name, "SDF", blocks, _parse_block, titles, rows, numbers, table, [], keys=keys
        )
    ]


def read_spaced_smiles(file: File, reading: Reading) -> list[Table]:
    """Return the table of a file in which spaces end the SMILES, or none for any other file."""
    tables = [parse_table(file.text, reading, " ")] if _is_spaced(file) else []
    return [table for table in tables if len(table)]


def _typed_columns(header: Sequence[str], body: Table, reading: Reading) -> dict[str, list[Any]]:
    body.check_width(len(header))
    named = [(index, name) for index, name in enumerate(header) if name]
    return {name: values(body.column(index), body.delimiter, reading) for index, name in named}


def _smiles_column(table: SmilesTable, names: list[str], reading: Reading) -> int:
    asked = reading.options.get("smiles")
    if asked is not None and asked not in names:
        raise InputError(f"There is no column {shown(asked)}. Use one of {listed(names)}.")
    readings = {names[index]: f"the column {shown(names[index])}" for index in table.columns}
    if len(readings) > 1:
        default = names[table.columns[0]] if table.named else None
        chosen = reading.choose("smiles", "Which are the molecules?", readings, default)
    else:
        chosen = asked or names[table.columns[0]]
    if not asked and (len(readings) > 1 or not table.named):
        reading.note(f"The molecules are the SMILES below the heading {shown(chosen)}.")
    return names.index(chosen)


def _smiles_file(table: SmilesTable, reading: Reading) -> MoleculeFile:
    """Return the rows of a table of SMILES."""
    body = table.body
    names = column_names(table.header)
    if not len(body):
        raise InputError("There are no molecules below the header.")
    typed = _typed_columns(names, body, reading)
    column = _smiles_column(table, names, reading)
    texts = body.column(column)
    plain = [words(name) for name in names]
    named = next((plain.index(key) for key in _NAMES if key in plain), column)
    titles = body.column(table.title_column or named)
    passed = sorted(line for line in body.skipped if line > table.header_line)
    rows = np.arange(len(texts)) + np.searchsorted(passed, body.lines)
    spent = [names[column], names[table.title_column or column]]
    return MoleculeFile(
        body.name,
        "SMILES",
        texts,
        parse_smiles,
        [title or text for title, text in zip(titles, texts, strict=True)],
        rows.tolist(),
        body.lines.tolist(),
        typed,
        [name for name in typed if name not in spent],
        spent,
    )


def _title_column(cells: Table, titles: set[str]) -> int | None:
    """Return the column in which most rows, or most of the records' titles, find their match."""
    found = [[text for text in cells.column(i) if text in titles] for i in range(cells.lengths[0])]
    shared = [len(set(texts)) for texts in found]
    best = int(np.argmax(shared))
    if 2 * shared[best] <= min(len(titles), len(cells) - 1):
        return None
    if len(found[best]) > shared[best]:
        twice = next(text for text in found[best] if found[best].count(text) > 1)
        raise InputError(f"The molecule {shown(twice)} has several rows. Keep one for each.")
    return best


def _named_after(files: Sequence[MoleculeFile], cells: Table) -> list[MoleculeFile]:
    """Return `set.sdf` for the table `set.sdf.csv`."""
    return [file for file in files if cells.name.startswith(f"{file.name}.")]


def _add_side_table(files: Sequence[MoleculeFile], cells: Table, reading: Reading) -> bool:
    """Give SDF records the columns of a table, by title or else by row.

    Return whether it is their table. One of edges, or with a row for each of many files, is not.
    """
    titles = {title for file in files for title in file.keys} - {""}
    cells = cells.without_titles(reading)
    first = cells.row(0)
    key = _title_column(cells, titles)
    all_numbers = all(map(is_number, first))
    own = _named_after(files, cells)
    files = own or files
    could_be_edges = cells.edge_header is not None or (all_numbers and len(first) > 1)
    if key is None and (len(files) > 1 or (could_be_edges and not own)):
        return False
    headed = not all_numbers if key is None else first[key] not in titles
    names = column_names(first) if headed else [f"column {i + 1}" for i in range(len(first))]
    body = cells[int(headed) :]
    table = _typed_columns(names, body, reading)
    name = base_name(cells.name)
    for file in files:
        if key is not None:
            row_of = {title: row for row, title in enumerate(body.column(key))}
            rows = [row_of.get(title) if title else None for title in file.keys]
            reading.note(f"{name} describes the molecules whose titles are in {shown(names[key])}.")
        elif len(body) == len(file.texts):
            rows = list(range(len(body)))
            reading.warn(f"No column of {name} holds the titles, so its rows were taken in order.")
        else:
            raise InputError(
                f"It has {count(len(body), 'row')} for the {count(len(file.texts), 'record')} "
                f"of {base_name(file.name)}, and no column holds their titles."
            )
        for heading, column in table.items():
            file.columns[heading] = [None if row is None else column[row] for row in rows]
        file.data += [heading for heading in table if key is None or heading != names[key]]
    if key is not None:
        unknown = [title for title in body.column(key) if title not in titles]
        reading.unused(f"Rows of {name} that match no molecule's title", unknown)
    return True


def take_molecules(
    sdf_files: Sequence[MoleculeFile], tables: Sequence[Table], reading: Reading
) -> tuple[list[MoleculeFile], list[Table]]:
    """Return all the files of molecules, and the tables that have nothing to do with them."""
    files = list(sdf_files)
    others = []
    for cells in tables:
        with blame(cells.name):
            table = None
            if not _named_after(sdf_files, cells) and _smiles_table(cells[:200], reading):
                table = _smiles_table(cells, reading)
            if table is not None:
                files.append(_smiles_file(table, reading))
            elif not (sdf_files and _add_side_table(sdf_files, cells, reading)):
                others.append(cells)
    return files, others
