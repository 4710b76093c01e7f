"""SDF files and tables of SMILES, through RDKit."""

import re
from collections.abc import Iterator, Mapping, Sequence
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
    record_former_names,
)
from mdidm._io._cells import Cells, values
from mdidm._io._files import File, stem
from mdidm._io._format import Format
from mdidm._io._header import check_width, column_names
from mdidm._io._molecule_columns import SmilesTable, smiles_table
from mdidm._io._molecule_labels import label_column, labels_in
from mdidm._limits import app_graphs, require_memory
from mdidm._text import count, listed, shown

_NAMES = ("name", "iupac name", "iupac", "title", "compound id", "mol id", "id", "drug id")
_HYDROGENS = {
    "fold": "they are folded into their atoms, as RDKit does",
    "keep": "they are nodes",
    "remove": "only heavy atoms are nodes",
}
_ATOMS = re.compile(r"\[[^\]]*\]|Cl|Br")


def _admit(molecules: int, atoms: int, reading: Reading) -> None:
    if reading.max_nodes is not None and molecules > app_graphs():
        raise InputError(
            f"There are {molecules:,} molecules, above the limit of {app_graphs():,}. "
            "Use a part of them, or the mdidm command, which is limited only by memory."
        )
    what = f"Reading {count(molecules, 'molecule')}"
    require_memory(3000 * molecules + 100 * atoms, what, "Use a part of them.")


class _Gathered:
    """The molecules of one file, under the readers' options."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.molecules = Molecules(reading.options.get("hydrogens", "fold"))
        self.places: list[str] = []
        self.unsound: list[str] = []

    def add(self, molecule: Any, place: str, smiles: str | None = None) -> None:
        self.reading.limit(molecule.GetNumAtoms())
        self.places.append(place)
        if not self.molecules.add(molecule, smiles):
            self.unsound.append(place)

    def graphs(self, names: Sequence[str], samples: Sequence[Any] = ()) -> list[Graph]:
        """`samples` are further molecules, which only add their columns."""
        reading, options = self.reading, self.reading.options
        if self.unsound:
            reading.warn(
                f"RDKit's checks fail on {count(len(self.unsound), 'molecule')}, first in "
                f"{self.unsound[0]}. They keep their bonds as written."
            )
        if self.molecules.lists_hydrogens:
            chosen = reading.choose("hydrogens", "Are hydrogens nodes?", _HYDROGENS, "fold")
            reading.note(f"Some molecules list hydrogens; {_HYDROGENS[chosen]}.")
        for option, known in (("weight", ()), ("relation", ("bond",))):
            if options.get(option, "none") not in ("none", *known):
                raise InputError(f"Bonds have no {shown(options[option])} to use as the {option}.")
        asked = split_names(options.get("features", ""))
        features = expand(asked or ATOM_FEATURES, [*DERIVED, *ATOM_ATTRIBUTES])
        if unused := [name for name in ATOM_ATTRIBUTES if name not in features]:
            reading.note(f"Node attributes that are kept but are not features: {listed(unused)}.")
        reading.note("The bonds' types are edge features, which distances use only on request.")
        for molecule in samples:
            self.molecules.add(molecule)
        return self.molecules.graphs(
            [*names, *[""] * len(samples)],
            features,
            split_names(options.get("categories", "")),
            relations=options.get("relation") != "none",
            directed=options.get("direction") == "directed",
        )[: len(names)]

    def draft(
        self, graphs: Sequence[Graph], table: Mapping[str, Sequence[Any]], label: str | None
    ) -> Draft:
        none = np.zeros(0, dtype=np.int64)
        draft = Draft([graph.n_nodes for graph in graphs], none, none, attributes=dict(table))
        draft.built, draft.names = graphs, [graph.name for graph in graphs]
        if label is not None:
            draft.labels = labels_in(label, table[label], self.places, self.reading)
        return draft


def _read_sdf(file: File, reading: Reading) -> list[Draft]:
    name, text = stem(file.name), file.text
    chem, gathered, records = rdkit(), _Gathered(reading), []
    blocks = [block for block in re.split(r"(?m)^\$\$\$\$.*\n?", text) if block.strip()]
    _admit(len(blocks), len(text) // 50, reading)
    with quiet_rdkit():
        for number, block in enumerate(blocks, 1):
            counts = re.search(r"M  V30 COUNTS +(\d{1,18})", block)
            if counts and int(counts[1]) > len(block):  # RDKit would allocate that many atoms
                block = ""
            molecule = chem.MolFromMolBlock(block, removeHs=False)
            molecule = molecule or chem.MolFromMolBlock(block, sanitize=False, removeHs=False)
            if molecule is None or not molecule.GetNumAtoms():
                raise InputError(f"Molecule {number} is truncated, damaged or empty.")
            gathered.add(molecule, f"molecule {number}")
            records.append(dict(re.findall(r"(?m)^>[^<\n]*<([^>\n]+)>.*\n(.*)", block)))
            if number % 200 == 0:
                reading.progress(number / len(blocks))
    table = {
        key: values([(text or "").strip() for text in texts], ",", Reading({"decimal": "."}))
        for key, texts in columns(records).items()
    }
    titles = [block.partition("\n")[0].strip() for block in blocks]
    if not all(titles):
        titles = [f"{name} {index}" for index in range(len(blocks))] if len(blocks) > 1 else [name]
    label = label_column(table, reading, guess=False)
    return [gathered.draft(gathered.graphs(titles), table, label)]


def _smiles_column(found: SmilesTable, names: list[str], reading: Reading) -> int:
    asked = reading.options.get("smiles")
    if asked is not None and asked not in names:
        raise InputError(f"There is no column {shown(asked)}. Use one of {listed(names)}.")
    readings = {names[index]: f"the column {shown(names[index])}" for index in found.columns}
    if len(readings) > 1:
        default = names[found.columns[0]] if found.named else None
        chosen = reading.choose("smiles", "Which are the molecules?", readings, default)
    else:
        chosen = asked or names[found.columns[0]]
    if not asked and (len(readings) > 1 or not found.named):
        reading.note(f"The molecules are the SMILES below the heading {shown(chosen)}.")
    return names.index(chosen)


def _parsed(
    texts: Sequence[str], lines: Sequence[int], reading: Reading
) -> Iterator[tuple[int, Any]]:
    """The row and the molecule of each usable string, as far as they are wanted."""
    wanted, usable = reading.wanted or range(len(texts)), 0
    for row, text in enumerate(texts):
        if row % 500 == 0:
            reading.progress(row / len(texts))
        if (molecule := parse_smiles(text)) is None:
            fault = f"{shown(text)} is not valid SMILES" if text else "it has no SMILES"
            reading.warn(f"Line {lines[row]} was skipped: {fault}.")
            continue
        if usable in wanted:
            yield row, molecule
        usable += 1
        if usable >= wanted.stop:
            return
    if not usable:
        raise InputError(f"Line {lines[0]} has {shown(texts[0])}, and no line has valid SMILES.")
    if usable <= wanted.start:
        raise InputError(f"There is no graph {wanted.start}: the graphs are 0 to {usable - 1}.")


def _samples(texts: Sequence[str]) -> list[Any]:
    """The first molecule with each symbol. So a part of a file gets the columns of the whole."""
    seen, samples = set[str](), []
    for text in texts:
        symbols = {*_ATOMS.findall(text), *_ATOMS.sub("", text)}
        if not symbols <= seen and (molecule := parse_smiles(text)) is not None:
            seen |= symbols
            samples.append(molecule)
    return samples


def _read_smiles(cells: Cells, reading: Reading) -> list[Draft]:
    found, gathered = smiles_table(cells), _Gathered(reading)
    if found is None or not found.body.rows:
        raise InputError("There are no molecules below the header.")
    body, names = found.body, column_names(found.header)
    check_width(body, len(names))
    column = _smiles_column(found, names, reading)
    texts = body.column(column)
    wanted = reading.wanted or range(len(texts))
    share = len(texts[wanted.start : wanted.stop]) / len(texts)
    _admit(round(share * len(texts)), round(share * sum(map(len, texts))), reading)
    table = {
        name: values(body.column(index), body.delimiter, reading)
        for index, name in enumerate(names)
        if name
    }
    spent = {names[column], names[found.title_column or column]} - {reading.options.get("target")}
    label = label_column({k: v for k, v in table.items() if k not in spent}, reading, guess=True)
    rows = []
    with quiet_rdkit():
        for row, molecule in _parsed(texts, body.lines, reading):
            gathered.add(molecule, f"line {body.lines[row]}", texts[row])
            rows.append(row)
        plain = [words(name) for name in names]
        named = next((plain.index(key) for key in _NAMES if key in plain), column)
        titles = body.column(found.title_column or named)
        samples = _samples(texts) if share < 1 else []
        graphs = gathered.graphs([titles[row] or texts[row] for row in rows], samples)
    if found.title_column or plain[named] == _NAMES[-1]:
        record_former_names(graphs, [texts[row] for row in rows])
    draft = gathered.draft(graphs, {k: [v[row] for row in rows] for k, v in table.items()}, label)
    draft.rows, draft.skipped = rows, len(texts) - len(rows)
    draft.partial = reading.wanted is not None
    return [draft]


SDF = Format[File](
    "SDF", lambda file: re.search(r"(?m)^[ \d]{6}.{0,40}V[23]000 *$|^M  END", file.head), _read_sdf
)
SMILES = Format[Cells]("SMILES", smiles_table, _read_smiles)
