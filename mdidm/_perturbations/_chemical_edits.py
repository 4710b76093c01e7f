"""The single edits of an RDKit molecule: which there are, and how they read.

An edit is a JSON object with a "kind" and the "atoms" that it concerns, counted from 0. The kinds
that bring in an atom also have an "element", and "change-bond" has an "order". In words atoms
count from 1, as in their names and in the drawing.
"""

from collections.abc import Iterable
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias

from mdidm._errors import InputError
from mdidm._params import look_up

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


def make_edit(kind: str, *atoms: int, **details: Any) -> MoleculeEdit:
    """Return the edit of this kind at these atoms."""
    return {"kind": kind, "atoms": list(atoms), **details}


def molecule_edits(
    molecule: Any, kinds: Iterable[str] = CHEMICAL_EDITS, elements: Iterable[str] = ()
) -> list[MoleculeEdit]:
    """List the single edits of these kinds. An atom may be swapped for any of `elements`.

    Some are possible only beside another edit, and some not at all: `edit_molecule` decides.
    Hydrogens that are listed as atoms are not edited, since they follow the other atoms. Nor are
    metals and a salt's lone counter-ions, and no atom becomes a metal.
    """
    symbols = sorted(NON_METALS.intersection(elements))
    atoms = {
        atom.GetIdx(): atom
        for atom in molecule.GetAtoms()
        if atom.GetSymbol() in NON_METALS and (atom.GetDegree() or molecule.GetNumHeavyAtoms() == 1)
    }
    bonds = {bond_ends(bond): bond for bond in molecule.GetBonds()}
    bonds = {ends: bond for ends, bond in bonds.items() if atoms.keys() >= set(ends)}
    edits = []
    for kind in kinds:
        edit = partial(make_edit, kind)
        match kind:
            case "swap-atom" | "set-label":
                swaps = ((i, s) for i in atoms for s in symbols if s != atoms[i].GetSymbol())
                edits += [edit(index, element=symbol) for index, symbol in swaps]
            case "add-group":
                edits += [edit(index, element=symbol) for index in atoms for symbol in GROUPS]
            case "remove-atom":  # any atom of a chain is an end atom once those beyond it have gone
                edits += [edit(index) for index, atom in atoms.items() if not atom.IsInRing()]
            case "drop-node":
                edits += map(edit, atoms)
            case "change-bond":
                edits += [edit(*e, order=order) for e in bonds for order in _other_orders(bonds[e])]
            case "drop-edge":
                edits += [edit(*ends) for ends in bonds]
            case "add-edge":
                edits += [edit(*ends) for ends in combinations(atoms, 2) if ends not in bonds]
    return edits


def bond_ends(bond: Any) -> tuple[int, int]:
    """Return the indices of a bond's atoms, the smaller first."""
    first, second = sorted((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
    return first, second


def _other_orders(bond: Any) -> list[int]:
    name = bond.GetBondType().name.lower()
    if name == "aromatic":
        return [1]
    if name not in BOND_NAMES.values():  # such as a dative bond
        return []
    return [order for order in BOND_NAMES if BOND_NAMES[order] != name]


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
    return f"adding a bond between {where}"


def atom_number(molecule: Any, index: int) -> int:
    """Return the number by which words call an atom: its property "number", or else index + 1."""
    atom = molecule.GetAtomWithIdx(index)
    return int(atom.GetIntProp("number")) if atom.HasProp("number") else index + 1


def format_edits(edits: Iterable[MoleculeEdit]) -> str:
    """Write edits as the text that `parse_edits` reads."""
    texts = []
    for edit in edits:
        key = _FORMS[edit["kind"]][1]
        details = [edit[key]] if key else []
        texts.append(" ".join(map(str, [edit["kind"], *edit["atoms"], *details])))
    return "; ".join(texts)


def parse_edits(text: str) -> list[MoleculeEdit]:
    """Read the edits of a step, such as "swap-atom 3 I; change-bond 0 1 2"."""
    edits = []
    for part in filter(str.strip, text.split(";")):
        kind, *words = part.split()
        count, key = look_up(_FORMS, kind, "edit")
        form = ["ATOM"] * count + ([key.upper()] if key else [])
        numbers = words[:count] if key == "element" else words
        if len(words) != len(form) or not all(n.isdecimal() and len(n) < 10 for n in numbers):
            raise InputError(f"Write {part.strip()[:60]!r} as '{kind} {' '.join(form)}'.")
        edit = make_edit(kind, *map(int, words[:count]))
        if key:
            edit[key] = int(words[-1]) if key == "order" else words[-1]
        edits.append(edit)
    return edits
