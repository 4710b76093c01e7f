"""SDF files and tables of SMILES, through RDKit."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, columns, first_fault, is_incidental, typed, words
from mdidm._errors import InputError, missing_extra
from mdidm._io._cells import Cells, is_number, values
from mdidm._io._edge_list import check_width, column_names, find_header
from mdidm._text import listed, shown

_SMILES = re.compile(r"(?:Cl|Br|[BCNOPSFIbcnops]|\[[^\[\]\s]{1,20}\]|[-=#$:/\\().%*\d])+")
_TARGETS = ("label", "class", "y", "target", "activity", "active")
_NAMES = ("name", "iupac name", "iupac", "title", "compound id", "mol id", "id")


def _rdkit() -> Any:
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise missing_extra("Reading molecules needs RDKit", "chem") from None
    return Chem, rdBase.BlockLogs


def _sanitised(molecule: Any, reading: Reading) -> Any:
    """With aromatic bonds marked as such, so that the way of drawing a ring does not matter."""
    chem, _ = _rdkit()
    reading.admit(molecule.GetNumAtoms())
    checked = chem.Mol(molecule)
    if chem.SanitizeMol(checked, catchErrors=True):
        reading.count("Molecules that fail RDKit's checks and keep their bonds as written", 1)
        checked = molecule
    if any(atom.GetAtomicNum() == 1 for atom in checked.GetAtoms()):
        readings = {"keep": "listed hydrogens are nodes", "remove": "only heavy atoms are nodes"}
        chosen = reading.choose("hydrogens", "Are hydrogens nodes?", readings, "keep")
        reading.note(f"Some molecules list hydrogens; {readings[chosen]}.")
        if chosen == "remove" and checked.GetNumHeavyAtoms():
            checked = chem.RemoveAllHs(checked, sanitize=False)
    return checked


def _draft(molecules: Sequence[Any], table: dict[str, Any], reading: Reading) -> Draft:
    atoms = [atom for molecule in molecules for atom in molecule.GetAtoms()]
    sizes = [molecule.GetNumAtoms() for molecule in molecules]
    bonds = [
        (start + bond.GetBeginAtomIdx(), start + bond.GetEndAtomIdx(), bond.GetBondType().name)
        for molecule, start in zip(molecules, np.cumsum([0, *sizes]).tolist(), strict=False)
        for bond in molecule.GetBonds()
    ]
    sources, targets = np.array([bond[:2] for bond in bonds], dtype=np.int64).reshape(-1, 2).T
    draft = Draft(sizes, sources, targets, features=["element"], attributes=table)
    draft.ids = [f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in atoms]
    draft.nodes["element"] = [atom.GetSymbol() for atom in atoms]
    draft.nodes["charge"] = [atom.GetFormalCharge() for atom in atoms]
    draft.nodes["aromatic"] = [atom.GetIsAromatic() for atom in atoms]
    draft.edges["bond"] = [bond[2].lower() for bond in bonds]
    return draft


def _label(draft: Draft, reading: Reading, *, guess: bool) -> None:
    table = draft.attributes
    numeric = [k for k, v in table.items() if all(isinstance(x, float) for x in v)]
    usual = [name for name in table if words(name) in _TARGETS]
    usual += [name for name in numeric if guess and not is_incidental(name, ())]
    if not table:
        return
    readings = {name: f"the column {shown(name)}" for name in [*usual, *table][:30]}
    question = "What are the molecules' labels?"
    target = reading.choose("target", question, readings | {"none": "none"}, [*usual, "none"][0])
    if target == "none":
        return
    if target not in table:
        raise InputError(f"There is no column {shown(target)}. Use one of {listed(table)}.")
    reading.note(f"The molecules' labels come from {shown(target)}.")
    labels = table[target]
    if fault := first_fault(labels, typed("", labels, Reading())):
        raise InputError(f"The label {shown(target)} of molecule {fault[0] + 1} is {fault[1]}.")
    whole = target in numeric and all(x.is_integer() and abs(x) < 2**53 for x in labels)
    draft.labels = [int(x) for x in labels] if whole else labels


def read_sdf(text: str, reading: Reading) -> Draft:
    chem, quiet = _rdkit()
    molecules, records = [], []
    blocks = [block for block in re.split(r"(?m)^\$\$\$\$.*\n?", text) if block.strip()]
    with quiet():
        for number, block in enumerate(blocks, 1):
            counts = re.search(r"M  V30 COUNTS +(\d{1,18})", block)
            if counts and int(counts[1]) > len(block):  # RDKit would allocate that many atoms
                block = ""
            molecule = chem.MolFromMolBlock(block, sanitize=False, removeHs=False)
            if molecule is None:
                raise InputError(f"Molecule {number} is truncated or damaged.")
            molecules.append(_sanitised(molecule, reading))
            records.append(dict(re.findall(r"(?m)^>[^<\n]*<([^>\n]+)>.*\n(.*)", block)))
    table = {
        name: values([(text or "").strip() for text in texts], ",", Reading({"decimal": "."}))
        for name, texts in columns(records).items()
    }
    draft = _draft(molecules, table, reading)
    titles = [block.partition("\n")[0].strip() for block in blocks]
    draft.names = titles if all(titles) else None
    _label(draft, reading, guess=False)
    return draft


def find_smiles(name: str, cells: Cells) -> tuple[list[str], Cells, int] | None:
    """The header, the rows below it and the column of SMILES, if this is a table of molecules."""
    if find_header(cells) is not None:
        return None
    for start, row in enumerate(cells.rows[:10]):
        named = [i for i, cell in enumerate(row) if "smiles" in words(cell).split()]
        below = cells.part(start + 1)
        for index in named:
            sample = below.column(index)[:50]
            if 2 * sum(bool(_SMILES.fullmatch(text)) for text in sample) >= len(sample):
                return row, below, index
    width = len(cells.rows[0])
    header = [f"column {index + 1}" for index in range(width)]
    declared = name.lower().endswith((".smi", ".smiles"))
    for comment in cells.comments:
        fields = [field.strip() for field in comment.lstrip("#% ").split(cells.delimiter)]
        if len(fields) == width and "smiles" in comment.lower():
            header, declared = [field.split(" (")[0] for field in fields], True
            header = fields if len(set(header)) < width else header
    for index in range(min(width, 20)):
        sample = [row[index] for row in cells.rows[:50] if index < len(row)]
        telling = declared or any(re.search(r"[Cc]\(|C=[CON]|c1c", text) for text in sample)
        if telling and sample and all(_SMILES.fullmatch(x) and not is_number(x) for x in sample):
            return header, cells, index
    return None


def read_smiles(header: list[str], body: Cells, column: int, reading: Reading) -> Draft:
    chem, quiet = _rdkit()
    check_width(body, len(header))
    if not body.rows:
        raise InputError("There are no molecules below the header.")
    molecules = []
    with quiet():
        for text, line in zip(body.column(column), body.lines, strict=True):
            plain = text.isascii() and 0 < len(text) <= 20_000
            molecule = chem.MolFromSmiles(text, sanitize=False) if plain else None
            if molecule is None:
                raise InputError(f"Line {line} has {shown(text)}, which is not valid SMILES.")
            molecules.append(_sanitised(molecule, reading))
    names = column_names(header, len(header))
    table = {
        name: values(body.column(index), body.delimiter, reading)
        for index, name in enumerate(names)
        if name
    }
    draft = _draft(molecules, table, reading)
    plain_names = [words(name) for name in names]
    titles = next((plain_names.index(key) for key in _NAMES if key in plain_names), column)
    draft.names = [a or b for a, b in zip(body.column(titles), body.column(column), strict=True)]
    _label(draft, reading, guess=True)
    return draft
