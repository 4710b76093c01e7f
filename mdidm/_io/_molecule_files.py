"""The records of an SDF file or a table of SMILES, before RDKit parses them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._drafts import Reading, columns, words
from mdidm._errors import InputError
from mdidm._graphs import parse_smiles, rdkit
from mdidm._io._cells import is_number, values
from mdidm._io._files import File, base_name, blame, stem
from mdidm._io._headings import column_names
from mdidm._io._molecule_columns import SmilesTable, is_spaced, smiles_table
from mdidm._io._table import Table, parse_table
from mdidm._text import count, listed, shown

_NAMES = ("name", "iupac name", "iupac", "title", "compound id", "mol id", "id", "drug id")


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
    former_titles: Sequence[str] | None = None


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
    name, rows = stem(file.name), range(len(blocks))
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
    return [parse_table(file.text, reading, " ")] if is_spaced(file) else []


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
    body, names = table.body, column_names(table.header)
    if not len(body):
        raise InputError("There are no molecules below the header.")
    typed = _typed_columns(names, body, reading)
    column = _smiles_column(table, names, reading)
    texts, plain = body.column(column), [words(name) for name in names]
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
        former_titles=texts if table.title_column or plain[named] == _NAMES[-1] else None,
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


def _below_caption(cells: Table, titles: set[str]) -> Table:
    """Return a table of several columns without the lone texts above its header."""
    for start in range(min(len(cells), 10)):
        given = list(filter(None, cells.row(start)))
        if len(given) > 1:
            return cells if any(map(is_number, given)) else cells[start:]
        if any(text in titles or is_number(text) for text in given):
            break
    return cells


def _add_side_table(files: Sequence[MoleculeFile], cells: Table, reading: Reading) -> bool:
    """Give SDF records the columns of a table, by title or else by row.

    Return whether it is their table. One of edges, or with a row for each of many files, is not.
    """
    titles = {title for file in files for title in file.keys} - {""}
    cells = _below_caption(cells, titles)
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
    table, name = _typed_columns(names, body, reading), base_name(cells.name)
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
    files, others = list(sdf_files), []
    for cells in tables:
        with blame(cells.name):
            table = None
            if not _named_after(sdf_files, cells) and smiles_table(cells[:200], reading):
                table = smiles_table(cells, reading)
            if table is not None:
                files.append(_smiles_file(table, reading))
            elif not (sdf_files and _add_side_table(sdf_files, cells, reading)):
                others.append(cells)
    return files, others
