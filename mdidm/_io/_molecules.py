"""Molecules: find the records of SDF files and tables of SMILES, then have RDKit parse them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import DERIVED, Draft, Reading, columns, expand, split_names, words
from mdidm._errors import InputError
from mdidm._graphs import (
    ATOM_ATTRIBUTES,
    ATOM_FEATURES,
    Graph,
    Molecules,
    parse_smiles,
    quiet_rdkit,
    rdkit,
)
from mdidm._io._cells import is_number, values
from mdidm._io._files import File, base_name, blame, stem, suffix
from mdidm._io._graph_tables import LABEL_HEADING
from mdidm._io._headings import column_names, endpoints, smiles_headings
from mdidm._io._table import Table, parse_table
from mdidm._limits import app_graphs, require_memory
from mdidm._text import count, listed, shown
from mdidm._types import Progress

SMI_SUFFIXES = ("smi", "smiles", "ism", "cxsmiles")
_NAMES = ("name", "iupac name", "iupac", "title", "compound id", "mol id", "id", "drug id")
_CORE = r"(?:Cl|Br|[BCNOPSFIbcnops]|\[[^\[\]\s]{1,20}\]|->|<-|[-=#$:/\\().%*\d])+"
_SMILES = re.compile(rf"{_CORE}( \|.*\|)?")
#: A chain, a branch, a bond or a ring of carbon, which names such as "CO" and "SN1" lack.
_CARBON = re.compile(r"[Cc]\(|C=[CON]|c1c|C#[CN]|C1CC|^CC[CON]")
#: How many rows tell what a column holds.
_SAMPLE = 50
_HYDROGENS = {
    "fold": "they are folded into their atoms, as RDKit does",
    "keep": "they are nodes",
    "remove": "only heavy atoms are nodes",
}
_ATOMS = re.compile(r"\[[^\]]*\]|Cl|Br")


def _draft(texts: Sequence[str], **fields: Any) -> Draft:
    none = np.zeros(0, dtype=np.int64)
    return Draft([0] * len(texts), none, none, molecules=texts, **fields)


def read_sdf(file: File, reading: Reading) -> list[Draft]:
    """Return the records of an SDF file. Its fields are mostly descriptors, and no labels."""
    blocks = re.split(r"(?m)^\$\$\$\$.*\n?", file.text)
    if not blocks[-1].strip():
        blocks.pop()
    elif "M  END" not in blocks[-1]:
        raise InputError(f"The file is cut short in record {len(blocks)}.")
    rows = range(len(blocks))
    draft = _draft(blocks, format="SDF", rows=rows, lines=range(1, len(blocks) + 1))
    fields = [dict(re.findall(r"(?m)^>[^<\n]*<([^>\n]+)>.*\n(.*)", block)) for block in blocks]
    for key, texts in columns(fields).items():
        cells = [(text or "").strip() for text in texts]
        draft.attributes[key] = values(cells, ",", Reading({"decimal": "."}))
    draft.label_columns = [key for key in draft.attributes if LABEL_HEADING.fullmatch(words(key))]
    draft.names = draft.graph_ids = [block.partition("\n")[0].strip() for block in blocks]
    if not all(draft.names):
        name = stem(file.name)
        draft.names = [f"{name} {row}" for row in rows] if len(rows) > 1 else [name]
    return [draft]


def read_spaced_smiles(file: File, reading: Reading) -> list[Table]:
    """Return the table of a file in which spaces end the SMILES, whatever commas come later."""
    head = file.head
    declared = suffix(file.name) in SMI_SUFFIXES or re.search(rf"(?m)^{_CORE} \|[^\s|]+\|", head)
    if not declared or re.search(r"(?m)^[^\s,;|]+( \|[^|]*\|)?[\t,;|]", head):
        return []
    return [table for table in [parse_table(file.text, reading, " ")] if len(table)]


def _smiles_in(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if _SMILES.fullmatch(text) and not is_number(text)]


def _are_smiles(texts: Sequence[str], declared: bool) -> bool:
    """Return whether most texts are SMILES. Unless the file says so, one must show carbon."""
    found = _smiles_in(texts)
    mostly = 2 * len(found) > sum(map(bool, texts))
    return mostly and (declared or any(map(_CARBON.search, found)))


def _find_by_content(table: Table, is_smi: bool) -> tuple[Table, list[int]]:
    """Return the table, below its first row if that is a header, and its columns of SMILES."""
    first = table.header or table.row(0)
    sample = table[:_SAMPLE]
    if is_smi and _are_smiles(sample.column(0), declared=True):
        found = [0]
    else:
        body = sample if table.header or len(table) == 1 else sample[1:]
        found = [i for i in range(len(first[:200])) if _are_smiles(body.column(i), is_smi)]
    is_ragged = is_smi and table.delimiter == " " and table.widths.min() < table.widths.max()
    if table.header or is_ragged or not found or any(map(is_number, first)):
        return table, found  # in a ragged file, an odd first line is a bad record
    heading = first[found[0]]
    is_word = re.fullmatch(r"[^\W\d][\w .-]*", heading) and not _smiles_in(heading.split()[:1])
    return (table.with_header() if is_word else table), found


def _with_whole_names(table: Table, is_smi: bool) -> Table:
    """Return lines of words as a SMILES string, a name that may hold spaces, and other columns."""
    lines = [" ".join(row) for row in table.rows]
    header = table.header
    if len(header) == 1 or not (header or is_smi or 2 * (table.widths > 1).sum() >= len(table)):
        return table.with_rows([[line] for line in lines], header)  # "CC O" is a slip, not ethane
    rows = [re.findall(r"^\S+ \|\S*\||\S+", line) or [""] for line in lines]  # with CXSMILES' bars
    headed = [index for index, cell in enumerate(header) if re.search("name|title|id", words(cell))]
    column = headed[-1] if headed else len(header) + 1 if header else 1
    after = max(len(header) - column - 1, 0)  # how many columns follow the name
    while not header and all(len(x) > after + 2 and is_number(x[-1 - after]) for x in rows):
        after += 1
    for row in rows:
        if len(row) - after > column:
            row[column : len(row) - after] = [" ".join(row[column : len(row) - after])]
    return table.with_rows(rows, header)


def _name_column(table: Table, column: int, is_smi: bool) -> int:
    """Return the column of the molecules' names, or else `column`, which holds the SMILES."""
    if table.header:
        plain = list(map(words, table.header))
        return next((plain.index(key) for key in _NAMES if key in plain), column)
    second = table[:_SAMPLE].column(1)
    are_ids = is_smi and all(map(str.isdecimal, second)) and 3 < len(second) == len(set(second))
    is_text = any(text and not is_number(text) for text in second)
    has_names = column == 0 and (is_smi or table.delimiter == " ") and (are_ids or is_text)
    return 1 if has_names else column


def read_smiles(table: Table, reading: Reading) -> Draft | None:
    """Return the records of a table of molecules, or None for any other table."""
    is_smi = suffix(table.name) in SMI_SUFFIXES
    headed = smiles_headings(table.header, reading)
    if headed and not len(table):
        raise InputError("There are no molecules below the header.")
    found = [index for index in headed if _smiles_in(table[:_SAMPLE].column(index))]
    found.sort(key=lambda index: "smiles" not in words(table.header[index]).split())
    if endpoints(table.header) and "smiles" not in reading.options:
        of_ends = endpoints([words(table.header[i]).replace("smiles", "") for i in found])
        if of_ends or not found or reading.options.keys() & {"ends", "layout"}:
            return None
        reading.note("Each row is a molecule. For edges, set the option layout to 'edges'.")
    is_named = bool(found)
    if not found and len(table):
        table, found = _find_by_content(table, is_smi)
    if not found:
        return None
    if table.delimiter == " " and found[0] == 0:
        table = _with_whole_names(table, is_smi)
    width = table.widths.max() if table.delimiter == " " else table.lengths[0]
    names = column_names(table.header) or [f"column {index + 1}" for index in range(width)]
    table.check_width(len(names))
    offered = [names[index] for index in found]
    chosen = offered[0]
    if len(offered) > 1 or "smiles" in reading.options:
        likely = offered[:1] if is_named else offered
        chosen = reading.choose_column("smiles", "Which are the molecules?", likely, offered, names)
    if chosen == "none":
        return None
    if len(offered) > 1 or not is_named:
        reading.note(f"The molecules are the SMILES in {shown(chosen)}.")
    texts = table.column(names.index(chosen))
    titles = _name_column(table, names.index(chosen), is_smi)
    draft = _draft(texts, format="SMILES", file=table.name, lines=table.lines.tolist())
    draft.names = [name or text for name, text in zip(table.column(titles), texts, strict=True)]
    draft.rows = (np.arange(len(texts)) + np.searchsorted(table.skipped, table.lines)).tolist()
    for index, name in enumerate(names):
        if name:
            draft.attributes[name] = values(table.column(index), table.delimiter, reading)
    spent = [chosen] if table.header else [chosen, names[titles]]
    return replace(draft, label_columns=[name for name in draft.attributes if name not in spent])


def _parse_record(block: str) -> Any:
    """Return the molecule in an SDF record, or None."""
    counts = re.search(r"M  V30 COUNTS +(\d{1,18})", block)
    if counts and int(counts[1]) > len(block):  # RDKit would allocate that many atoms
        return None
    read = rdkit().MolFromMolBlock
    molecule = read(block, removeHs=False) or read(block, sanitize=False, removeHs=False)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def _place(draft: Draft, index: int) -> str:
    place = f"{'record' if draft.format == 'SDF' else 'line'} {draft.lines[index]}"
    return f"{place} of {base_name(draft.file)}" if draft.origin else place


def _usable(draft: Draft, reading: Reading, progress: Progress | None) -> Iterator[tuple[int, Any]]:
    """Yield the index and the molecule of each record that RDKit can parse. Warn of the others."""
    faults = []
    for index, text in enumerate(draft.molecules):
        if progress and index % 500 == 0:
            progress(index / len(draft.molecules))
        molecule = _parse_record(text) if draft.format == "SDF" else parse_smiles(text)
        if molecule is not None:
            yield index, molecule
            continue
        fault = f"{shown(text)} is not valid SMILES" if text else "it has no SMILES"
        faults.append("it is damaged or has no atoms" if draft.format == "SDF" else fault)
        place = _place(draft, index)
        reading.warn(f"{place[0].upper()}{place[1:]} was skipped: {faults[-1]}.")
    if len(faults) == len(draft.molecules):
        raise InputError(f"There is no usable molecule. As for {_place(draft, 0)}, {faults[0]}.")


def _keep(draft: Draft, kept: list[int]) -> None:
    """Leave only these records in a draft."""
    rows = draft.rows or ()
    draft.skipped = rows[-1] + 1 - len(kept)
    draft.rows = [rows[index] for index in kept]
    draft.sizes = [0] * len(kept)
    draft.labels = draft.labels and draft.labels[: len(kept)]  # a folder's name, if any
    draft.names = draft.names and [draft.names[index] for index in kept]
    draft.attributes = {key: [cells[i] for i in kept] for key, cells in draft.attributes.items()}


def _samples(texts: Sequence[str]) -> Iterator[Any]:
    """Yield the first molecule with each symbol, so that a part gets the columns of the whole."""
    seen = set[str]()
    for text in texts:
        symbols = {*_ATOMS.findall(text), *_ATOMS.sub("", text)}
        if not symbols <= seen and (molecule := parse_smiles(text)) is not None:
            seen |= symbols
            yield molecule


def _graphs(molecules: Molecules, names: Sequence[str], reading: Reading) -> list[Graph]:
    """Return the graphs of the gathered molecules, under the readers' options."""
    if molecules.lists_hydrogens:
        chosen = reading.choose("hydrogens", "Are hydrogens nodes?", _HYDROGENS, "fold")
        reading.note(f"Some molecules list hydrogens; {_HYDROGENS[chosen]}.")
    for option, known in (("weight", ()), ("relation", ("bond",))):
        if (asked := reading.options.get(option, "none")) not in ("none", *known):
            raise InputError(f"Bonds have no {shown(asked)} to use as the {option}.")
    features = split_names(reading.answer("features")) or ATOM_FEATURES
    features = expand(features, [*DERIVED, *ATOM_ATTRIBUTES])
    if unused := [name for name in ATOM_ATTRIBUTES if name not in features]:
        reading.note(f"Node attributes that are kept but are not features: {listed(unused)}.")
    reading.note("The bonds' types are edge features, which distances use only on request.")
    categories = split_names(reading.answer("categories"))
    relations = reading.answer("relation") != "none"
    graphs = molecules.graphs(names, features, categories, relations=relations)
    reading.limit(max(graph.n_nodes for graph in graphs))
    return graphs


def parse_molecules(
    drafts: Sequence[Draft], part: range | None, reading: Reading, progress: Progress | None
) -> Iterator[Graph]:
    """Return the graphs of all the drafts' usable records, and leave only those in the drafts.

    With a `part` of one table of SMILES, only those molecules are converted.
    """
    if not drafts:
        return iter(())
    texts = [text for draft in drafts for text in draft.molecules]
    wanted = part or range(len(texts))
    texts = texts[wanted.start : wanted.stop]
    reading.limit(len(texts), app_graphs(), "molecules")
    size = 3000 * len(texts) + sum(map(len, texts)) * (2 if drafts[0].format == "SDF" else 100)
    require_memory(size, f"Reading {count(len(texts), 'molecule')}", "Use a part of them.")
    directed = reading.options.get("direction") == "directed"
    molecules = Molecules(reading.answer("hydrogens", "fold"), directed=directed)
    unsound = []
    with quiet_rdkit():
        for draft in drafts:
            kept = []
            with blame(draft.origin):
                for number, (index, molecule) in enumerate(_usable(draft, reading, progress)):
                    if number in wanted:
                        reading.limit(molecule.GetNumHeavyAtoms())
                        kept.append(index)
                        smiles = None if draft.format == "SDF" else draft.molecules[index]
                        if not molecules.add(molecule, smiles):
                            unsound.append(_place(draft, index))
                    if number + 1 == wanted.stop:
                        break
            if not kept:
                raise InputError(f"There is no graph {wanted.start}: the graphs are 0 to {number}.")
            _keep(draft, kept)
        if unsound:
            reading.warn(
                f"RDKit's checks fail on {count(len(unsound), 'molecule')}, first in "
                f"{unsound[0]}. They keep their bonds as written."
            )
        names = [name for draft in drafts for name in draft.names or ()]
        samples = list(_samples(drafts[0].molecules)) if part else []
        for molecule in samples:
            molecules.add(molecule)
        return iter(_graphs(molecules, names + [""] * len(samples), reading)[: len(names)])
