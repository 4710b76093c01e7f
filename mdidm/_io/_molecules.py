"""Graphs from the molecules of one data set, which share their label and feature columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from mdidm._drafts import DERIVED, Draft, Reading, expand, holds_splits, split_column, split_names
from mdidm._errors import InputError
from mdidm._graphs import (
    ATOM_ATTRIBUTES,
    ATOM_FEATURES,
    Graph,
    Molecules,
    parse_smiles,
    quiet_rdkit,
)
from mdidm._io._files import base_name, blame
from mdidm._io._molecule_files import MoleculeFile
from mdidm._io._molecule_labels import label_column, labels_in
from mdidm._limits import app_graphs, require_memory
from mdidm._text import count, listed, shown

_HYDROGENS = {
    "fold": "they are folded into their atoms, as RDKit does",
    "keep": "they are nodes",
    "remove": "only heavy atoms are nodes",
}
_ATOMS = re.compile(r"\[[^\]]*\]|Cl|Br")


def _admit(files: Sequence[MoleculeFile], wanted: range, reading: Reading) -> None:
    molecules = atoms = 0
    for file in files:
        texts = file.texts[wanted.start : wanted.stop]
        molecules += len(texts)
        atoms += sum(map(len, texts)) // (50 if file.format == "SDF" else 1)
    if reading.max_nodes is not None and molecules > app_graphs():
        raise InputError(
            f"There are {molecules:,} molecules, above the limit of {app_graphs():,}. "
            "Use a part of them, or the mdidm command, which is limited only by memory."
        )
    what = f"Reading {count(molecules, 'molecule')}"
    require_memory(3000 * molecules + 100 * atoms, what, "Use a part of them.")


def _place(file: MoleculeFile, index: int, *, named: bool) -> str:
    place = f"{'record' if file.format == 'SDF' else 'line'} {file.numbers[index]}"
    return f"{place} of {base_name(file.name)}" if named else place


def _fault(file: MoleculeFile, index: int) -> str:
    if file.format == "SDF":
        return "it is damaged or has no atoms"
    text = file.texts[index]
    return f"{shown(text)} is not valid SMILES" if text else "it has no SMILES"


def _parsed(
    file: MoleculeFile, wanted: range, reading: Reading, *, named: bool
) -> Iterator[tuple[int, Any]]:
    """Yield the index and the molecule of each usable record, as far as they are wanted."""
    usable = 0
    for index, text in enumerate(file.texts):
        if index % 500 == 0:
            reading.progress(index / len(file.texts))
        if (molecule := file.parse(text)) is None:
            place = _place(file, index, named=named)
            reading.warn(f"{place[0].upper()}{place[1:]} was skipped: {_fault(file, index)}.")
            continue
        if usable in wanted:
            reading.limit(molecule.GetNumHeavyAtoms())
            yield index, molecule
        usable += 1
        if usable >= wanted.stop:
            return
    if not usable:
        first = _place(file, 0, named=False)
        raise InputError(f"There is no usable molecule. As for {first}, {_fault(file, 0)}.")
    if usable <= wanted.start:
        raise InputError(f"There is no graph {wanted.start}: the graphs are 0 to {usable - 1}.")


def _samples(texts: Sequence[str]) -> list[Any]:
    """Return the first molecule with each symbol, so that a part gets the columns of the whole."""
    seen = set[str]()
    samples = []
    for text in texts:
        symbols = {*_ATOMS.findall(text), *_ATOMS.sub("", text)}
        if not symbols <= seen and (molecule := parse_smiles(text)) is not None:
            seen |= symbols
            samples.append(molecule)
    return samples


def molecule_graphs(molecules: Molecules, names: Sequence[str], reading: Reading) -> list[Graph]:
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
    graphs = molecules.graphs(
        names,
        features,
        split_names(reading.answer("categories")),
        relations=reading.answer("relation") != "none",
    )
    reading.limit(max(graph.n_nodes for graph in graphs))
    return graphs


def _draft(file: MoleculeFile, kept: list[int], graphs: list[Graph], reading: Reading) -> Draft:
    none = np.zeros(0, dtype=np.int64)
    draft = Draft([graph.n_nodes for graph in graphs], none, none, built=graphs)
    draft.file = file.name
    draft.format = file.format
    draft.names = [graph.name for graph in graphs]
    draft.attributes = {key: [column[i] for i in kept] for key, column in file.columns.items()}
    draft.rows = [file.rows[index] for index in kept]
    draft.skipped = file.rows[-1] + 1 - len(kept)
    splits = [name for name, column in file.columns.items() if holds_splits(column)]
    if len(splits) > 1 and split_column(file.columns) is None:
        reading.warn(f"The columns {listed(splits)} are all splits. Call one 'split' to use it.")
    return draft


def read_molecules(files: Sequence[MoleculeFile], reading: Reading) -> list[Draft]:
    """Return a draft for each file. The labels are settled first, as parsing takes long."""
    several = len(files) > 1
    part = reading.wanted if not several and files[0].format == "SMILES" else None
    wanted = part or range(max(len(file.texts) for file in files))
    directed = reading.options.get("direction") == "directed"
    molecules = Molecules(reading.answer("hydrogens", "fold"), directed=directed)
    kept: list[list[int]] = [[] for _ in files]
    places = []
    unsound = []
    with blame("" if several else files[0].name), quiet_rdkit():
        _admit(files, wanted, reading)
        label = label_column(files, reading)
        for file, indices in zip(files, kept, strict=True):
            with blame(file.name if several else ""):
                for index, molecule in _parsed(file, wanted, reading, named=several):
                    indices.append(index)
                    places.append(_place(file, index, named=several))
                    smiles = file.texts[index] if file.format == "SMILES" else None
                    if not molecules.add(molecule, smiles):
                        unsound.append(places[-1])
        if unsound:
            reading.warn(
                f"RDKit's checks fail on {count(len(unsound), 'molecule')}, first in "
                f"{unsound[0]}. They keep their bonds as written."
            )
        records = [(file, i) for file, indices in zip(files, kept, strict=True) for i in indices]
        names = [file.titles[index] for file, index in records]
        for molecule in _samples(files[0].texts) if part else ():
            molecules.add(molecule)
            names.append("")
        graphs = iter(molecule_graphs(molecules, names, reading))
        column = [file.columns[label][i] if label in file.columns else None for file, i in records]
        labels = iter(labels_in(label or "", column, places, reading))
    found = []
    for file, indices in zip(files, kept, strict=True):
        draft = _draft(file, indices, list(islice(graphs, len(indices))), reading)
        own = list(islice(labels, len(indices)))
        draft.labels = own if label in file.columns else None
        draft.partial = part is not None
        found.append(draft)
    return found
