"""The single edits of an RDKit molecule: which there are, and how they read.

An edit is a JSON object with a "kind" and the "atoms" that it concerns, counted from 0. The kinds
that bring in an atom also have an "element", and "change-bond" has an "order". In words atoms
count from 1, as in their names and in the drawing.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, TypeAlias

from mdidm._errors import InputError

MoleculeEdit: TypeAlias = dict[str, Any]

CHEMICAL_EDITS = ("swap-atom", "add-group", "remove-atom", "change-bond")
#: For each kind, its number of atoms and its further key. The last four are the edits of graphs.
_FORMS = {
    "swap-atom": (1, "element"),
    "add-group": (1, "element"),
    "remove-atom": (1, None),
    "change-bond": (2, "order"),
    "set-label": (1, "element"),
    "drop-node": (1, None),
    "drop-edge": (2, None),
    "add-edge": (2, None),
}
GROUPS = {
    "C": "a methyl group",
    "O": "a hydroxyl group",
    "N": "an amino group",
    "F": "F",
    "Cl": "Cl",
    "Br": "Br",
    "I": "I",
}
NON_METALS = frozenset(["B", "C", "N", "O", "F", "Si", "P", "S", "Cl", "As", "Se", "Br", "Te", "I"])
BOND_NAMES = {1: "single", 2: "double", 3: "triple"}


def molecule_edits(
    molecule: Any, kinds: Iterable[str] = CHEMICAL_EDITS, elements: Iterable[str] = ()
) -> list[MoleculeEdit]:
    """List the single edits of these kinds. An atom may be swapped for any of `elements`.

    Some are possible only beside another edit, and some not at all: `edit_molecule` decides.
    Hydrogens that are listed as atoms are not edited, since they follow the other atoms. Nor are
    metals and a salt's lone counter-ions, and no atom becomes a metal.
    """
    symbols = sorted(NON_METALS.intersection(elements))
    return [edit for kind in kinds for edit in _of_kind(molecule, kind, symbols)]


def _of_kind(molecule: Any, kind: str, elements: Sequence[str]) -> list[MoleculeEdit]:
    atoms = {
        atom.GetIdx(): atom
        for atom in molecule.GetAtoms()
        if atom.GetSymbol() in NON_METALS and (atom.GetDegree() or molecule.GetNumHeavyAtoms() == 1)
    }
    bonds = {}
    for bond in molecule.GetBonds():
        first, second = sorted((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
        if first in atoms and second in atoms:
            bonds[first, second] = bond

    def edit(*where: int, **more: Any) -> MoleculeEdit:
        return {"kind": kind, "atoms": list(where), **more}

    match kind:
        case "swap-atom" | "set-label":
            return [
                edit(index, element=element)
                for index, atom in atoms.items()
                for element in elements
                if element != atom.GetSymbol()
            ]
        case "add-group":
            return [edit(index, element=element) for index in atoms for element in GROUPS]
        case "remove-atom":  # any atom of a chain is an end atom once those beyond it have gone
            return [edit(index) for index, atom in atoms.items() if not atom.IsInRing()]
        case "drop-node":
            return [edit(index) for index in atoms]
        case "change-bond":
            return [
                edit(*ends, order=order) for ends in bonds for order in _other_orders(bonds[ends])
            ]
        case "drop-edge":
            return [edit(*ends) for ends in bonds]
        case "add-edge":
            return [edit(*ends) for ends in combinations(atoms, 2) if ends not in bonds]
    raise _unknown_kind(kind)


def _other_orders(bond: Any) -> list[int]:
    name = bond.GetBondType().name.lower()
    if name == "aromatic":
        return [1]
    if name not in BOND_NAMES.values():  # such as a dative bond
        return []
    return [order for order in BOND_NAMES if BOND_NAMES[order] != name]


def _unknown_kind(kind: object) -> InputError:
    return InputError(
        f"There is no edit {repr(kind)[:60]} of a molecule. Choose from {', '.join(_FORMS)}."
    )


def describe_molecule_edit(molecule: Any, edit: MoleculeEdit) -> str:
    """Put an edit of `molecule` into words, such as "Cl → I at atom 4"."""
    symbols = [molecule.GetAtomWithIdx(index).GetSymbol() for index in edit["atoms"]]
    numbers = [atom_number(molecule, index) for index in edit["atoms"]]
    named = [f"atom {number} ({symbol})" for number, symbol in zip(numbers, symbols, strict=True)]
    where = " and ".join(named)
    match edit["kind"]:
        case "swap-atom" | "set-label":
            return f"{symbols[0]} → {edit['element']} at atom {numbers[0]}"
        case "add-group":
            return f"adding {GROUPS.get(edit['element'], edit['element'])} at {where}"
        case "remove-atom" | "drop-node":
            return f"removing {where}"
        case "change-bond":
            old = molecule.GetBondBetweenAtoms(*edit["atoms"]).GetBondType().name.lower()
            return f"{old} → {BOND_NAMES[edit['order']]} bond between {where}"
        case "drop-edge":
            return f"breaking the bond between {where}"
        case "add-edge":
            return f"adding a bond between {where}"
    raise _unknown_kind(edit["kind"])


def atom_number(molecule: Any, index: int) -> int:
    """Return the number by which words call an atom: its property "number", or else index + 1."""
    atom = molecule.GetAtomWithIdx(index)
    return int(atom.GetIntProp("number")) if atom.HasProp("number") else index + 1


def molecule_steps(edits: Iterable[MoleculeEdit]) -> list[dict[str, Any]]:
    """Return the recipe steps that make this set of edits, all at once, in a molecule's graph."""
    texts = []
    for edit in edits:
        key = _FORMS[edit["kind"]][1]
        words = [edit["kind"], *edit["atoms"], edit[key]] if key else [edit["kind"], *edit["atoms"]]
        texts.append(" ".join(map(str, words)))
    if not texts:
        return []
    return [{"perturbation": "edit-molecule", "params": {"edits": "; ".join(texts)}, "seed": 0}]


def parse_edits(text: str) -> list[MoleculeEdit]:
    """Read the edits of a step, such as "swap-atom 3 I; change-bond 0 1 2"."""
    edits = []
    for part in filter(str.strip, text.split(";")):
        kind, *words = part.split()
        if kind not in _FORMS:
            raise _unknown_kind(kind)
        count, key = _FORMS[kind]
        form = ["ATOM"] * count + ([key.upper()] if key else [])
        numbers = words[:count] if key == "element" else words
        if len(words) != len(form) or not all(n.isdecimal() and len(n) < 10 for n in numbers):
            raise InputError(f"Write {part.strip()[:60]!r} as '{kind} {' '.join(form)}'.")
        edit: MoleculeEdit = {"kind": kind, "atoms": [int(word) for word in words[:count]]}
        if key:
            edit[key] = int(words[-1]) if key == "order" else words[-1]
        edits.append(edit)
    return edits
