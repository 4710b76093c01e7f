"""Parse the molecules of one data set into graphs that share their feature columns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from mdidm._drafts import DERIVED, Draft, Reading, expand, split_names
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
from mdidm._io._files import base_name, blame
from mdidm._limits import app_graphs, require_memory
from mdidm._text import count, listed, shown
from mdidm._types import Progress

_HYDROGENS = {
    "fold": "they are folded into their atoms, as RDKit does",
    "keep": "they are nodes",
    "remove": "only heavy atoms are nodes",
}
_ATOMS = re.compile(r"\[[^\]]*\]|Cl|Br")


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
