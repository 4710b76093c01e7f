"""Apply a set of edits to an RDKit molecule, or say why no such molecule exists.

The edits are made in a Kekulé form. The atoms that they touch then get their hydrogens afresh, and
RDKit finds the rings, the aromaticity and the stereochemistry again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any, TypeAlias

from mdidm._errors import InputError
from mdidm._graphs import atomic_numbers, quiet_rdkit, rdkit
from mdidm._perturbations._chemical_edits import BOND_NAMES, MoleculeEdit, atom_number, bond_ends

Ends: TypeAlias = tuple[int, int]  # of a bond, the smaller first

#: The smallest ring in which a triple bond or an allene can be isolated.
_SMALLEST_LINEAR_RING = 8
_COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True, eq=False)
class _Original:
    """What all edits of one molecule need to know of it."""

    kekule: Any  # without bond directions: `double_bonds` holds what they said
    neighbours: list[list[int]]  # in the order of each atom's bonds, to which chirality refers
    aromatic: dict[Ends, bool]  # for each aromatic bond, whether it is double in `kekule`
    hydrogens: frozenset[int]  # those that are atoms, and hang on another
    lists_hydrogens: bool  # whether every hydrogen is an atom
    centres: frozenset[int]
    double_bonds: list[tuple[int, int, int, int, bool]]  # a, b, c, d of a–b=c–d, and whether cis
    pieces: int


def edit_molecule(molecule: Any, edits: Sequence[MoleculeEdit]) -> Any:
    """Return a new molecule with all of `edits`, whose atoms are numbered as in `molecule`.

    The atoms that stay keep their order, and new ones come last. Stereocentres and double bonds
    keep their geometry, where an atom takes a hydrogen's place or gives it up. Raises an InputError
    with the reason if edits conflict, if the result fails RDKit's checks, has a new radical or is
    in more pieces, if a metal gains bonds or an atom reaches a higher valence by gaining hydrogens,
    or if a small ring gains a triple bond or an allene.
    """
    return edit_with_origin(molecule, edits)[0]


def edit_with_origin(
    molecule: Any, edits: Sequence[MoleculeEdit], *, may_split: bool = False
) -> tuple[Any, list[int]]:
    """Return what `edit_molecule` does, and each of its atoms' index in `molecule`, or -1."""
    chem = rdkit()
    with quiet_rdkit():
        original = _analyse(molecule.ToBinary())
        _check_edits(molecule, original, edits)
        edited = chem.RWMol(original.kekule)
        touched, removed = _change(molecule, original, edits, edited)
        for index in sorted(touched):
            removed |= _fill_valence(molecule, original, edited, index)
        _keep_centres(original, edited, touched)
        _keep_double_bonds(original, edited)
        kept = [index for index in range(edited.GetNumAtoms()) if index not in removed]
        for index in sorted(removed, reverse=True):
            edited.RemoveAtom(index)
        if not kept:
            raise InputError("No atom would be left.")
        if (problem := chem.SanitizeMol(edited, catchErrors=True)) != chem.SANITIZE_NONE:
            raise InputError(f"The molecule would fail RDKit's check {problem.name}.")
        for index in touched:
            _require_stable(molecule, index, edited.GetAtomWithIdx(kept.index(index)))
        if not may_split and any(edit["kind"] in ("drop-edge", "drop-node") for edit in edits):
            pieces = len(chem.GetMolFrags(edited))
            if pieces > original.pieces:
                raise InputError(f"The molecule would fall into {pieces} pieces.")
        if original.double_bonds:
            chem.SetDoubleBondNeighborDirections(edited)
        if original.double_bonds or original.centres:
            chem.AssignStereochemistry(edited, cleanIt=True, force=True)
    size = len(original.neighbours)
    return edited.GetMol(), [index if index < size else -1 for index in kept]


def _ends(first: int, second: int) -> Ends:
    return (first, second) if first < second else (second, first)


def _neighbours(atom: Any) -> list[int]:
    return [bond.GetOtherAtomIdx(atom.GetIdx()) for bond in atom.GetBonds()]


@lru_cache(maxsize=64)
def _analyse(pickled: bytes) -> _Original:
    """Return a molecule's Kekulé form, and what edits need to know of its stereochemistry."""
    chem = rdkit()
    molecule = chem.Mol(pickled)
    molecule.RemoveAllConformers()
    if problems := chem.DetectChemistryProblems(molecule):
        raise InputError(f"The molecule fails RDKit's checks as it is: {problems[0].Message()}")
    chem.SanitizeMol(molecule)
    chem.SetBondStereoFromDirections(molecule)
    cis = (chem.BondStereo.STEREOZ, chem.BondStereo.STEREOCIS)
    double_bonds = []
    for bond in molecule.GetBonds():
        if bond.GetStereo() > chem.BondStereo.STEREOANY and len(bond.GetStereoAtoms()) == 2:
            first, last = bond.GetStereoAtoms()
            middle = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            double_bonds.append((first, *middle, last, bond.GetStereo() in cis))
        bond.SetStereo(chem.BondStereo.STEREONONE)
        bond.SetBondDir(chem.BondDir.NONE)
    aromatic = [bond for bond in molecule.GetBonds() if bond.GetBondTypeAsDouble() == 1.5]
    chem.Kekulize(molecule, clearAromaticFlags=True)
    atoms = list(molecule.GetAtoms())
    hydrogens = [a.GetIdx() for a in atoms if a.GetAtomicNum() == 1 and a.GetDegree() == 1]
    return _Original(
        kekule=molecule,
        neighbours=[_neighbours(atom) for atom in atoms],
        aromatic={bond_ends(bond): bond.GetBondTypeAsDouble() == 2 for bond in aromatic},
        hydrogens=frozenset(hydrogens),
        lists_hydrogens=bool(hydrogens) and not any(atom.GetTotalNumHs() for atom in atoms),
        centres=frozenset(atom.GetIdx() for atom in atoms if atom.GetChiralTag()),
        double_bonds=double_bonds,
        pieces=len(chem.GetMolFrags(molecule)),
    )


def _bond_name(molecule: Any, ends: Ends) -> str:
    first, second = (atom_number(molecule, index) for index in ends)
    return f"bond between atoms {first} and {second}"


def _atom_name(molecule: Any, index: int, atom: Any) -> str:
    """Return words such as "Carbon 3" for `atom`, which stands where `molecule` has `index`."""
    element = rdkit().GetPeriodicTable().GetElementName(atom.GetAtomicNum())
    if index >= molecule.GetNumAtoms():
        return f"The new {element.lower()}"
    return f"{element} {atom_number(molecule, index)}"


def _atoms_of(edits: Sequence[MoleculeEdit], *kinds: str) -> list[int]:
    return [index for edit in edits if edit["kind"] in kinds for index in edit["atoms"]]


def _check_edits(molecule: Any, original: _Original, edits: Sequence[MoleculeEdit]) -> None:
    """Raise an InputError if the edits of atoms conflict, or concern atoms that are not there."""
    named = [index for edit in edits for index in edit["atoms"]]
    size = len(original.neighbours)
    if max(named, default=0) >= size:
        raise InputError(f"There is no atom {max(named)}: the atoms are 0 to {size - 1}.")
    swapped = _atoms_of(edits, "swap-atom", "set-label")
    removed = _atoms_of(edits, "remove-atom", "drop-node")
    for index in named:
        if swapped.count(index) > 1:
            raise InputError(f"Atom {atom_number(molecule, index)} is swapped twice.")
        if index in removed and named.count(index) > 1:
            number = atom_number(molecule, index)
            raise InputError(f"Atom {number} is removed, so no other edit can concern it.")
    # The atoms of "remove-atom" must be able to go one by one, each as an end atom.
    waiting = set(_atoms_of(edits, "remove-atom"))
    while waiting:
        gone = (set(removed) - waiting) | original.hydrogens
        free = {index for index in waiting if len(set(original.neighbours[index]) - gone) <= 1}
        if not free:
            raise InputError(f"Atom {atom_number(molecule, min(waiting))} is not an end atom.")
        waiting -= free


def _new_order(molecule: Any, original: _Original, ends: Ends, edit: MoleculeEdit) -> int:
    """Return the order that an edit gives a bond, which is 0 if it breaks it."""
    bond = original.kekule.GetBondBetweenAtoms(*ends)
    if edit["kind"] == "add-edge":
        if ends[0] == ends[1]:
            raise InputError("An atom cannot be bonded to itself.")
        if bond is not None:
            raise InputError(f"The {_bond_name(molecule, ends)} is there already.")
        return int(edit.get("order", 1))
    if bond is None:
        raise InputError(f"There is no {_bond_name(molecule, ends)}.")
    if edit["kind"] == "drop-edge":
        return 0
    order: int = edit["order"]
    if order not in BOND_NAMES:
        raise InputError(f"A bond's order is 1, 2 or 3, not {order!r}.")
    if ends in original.aromatic and order != 1:
        raise InputError(f"The aromatic {_bond_name(molecule, ends)} can only be made single.")
    if ends not in original.aromatic and bond.GetBondType().name.lower() == BOND_NAMES[order]:
        raise InputError(f"The {_bond_name(molecule, ends)} is {BOND_NAMES[order]} already.")
    return order


def _kekule_orders(molecule: Any, original: _Original, orders: dict[Ends, int]) -> dict[Ends, int]:
    """Return the orders of another Kekulé form, if the edited aromatic bonds call for one.

    A bond that is made single must be double, and one that is broken is single if it can be.
    Otherwise the result would depend on the form that RDKit happened to choose.
    """
    edited = {ends: order for ends, order in orders.items() if ends in original.aromatic}
    if all(original.aromatic[ends] == bool(order) for ends, order in edited.items()):
        return {}
    import networkx as nx

    paired = {index for ends, double in original.aromatic.items() if double for index in ends}
    choices = nx.Graph()
    for ends, double in original.aromatic.items():
        if paired.issuperset(ends):
            wish = {None: 0, 0: -1, 1: 1}[edited.get(ends)]
            choices.add_edge(*ends, weight=len(paired) * (2 + wish) + double)
    doubles = {_ends(*pair) for pair in nx.max_weight_matching(choices, maxcardinality=True)}
    for ends, order in edited.items():
        if order and ends not in doubles:
            name = _bond_name(molecule, ends)
            raise InputError(f"The aromatic {name} has no double bond to lose.")
    return {ends: 2 if ends in doubles else 1 for ends in original.aromatic}


def _add_atom(edited: Any, index: int, element: int) -> int:
    chem = rdkit()
    new: int = edited.AddAtom(chem.Atom(element))
    edited.AddBond(index, new, chem.BondType.SINGLE)
    return new


def _change(
    molecule: Any, original: _Original, edits: Sequence[MoleculeEdit], edited: Any
) -> tuple[set[int], set[int]]:
    """Make the edits in `edited`. Return the remaining atoms that they touch, and those to remove.

    Removed atoms only lose their bonds here, so that no index changes.
    """
    touched = {index for edit in edits for index in edit["atoms"]}
    orders: dict[Ends, int] = {}
    for edit in edits:
        index = edit["atoms"][0]
        symbol = edit.get("element", "C")
        if symbol not in atomic_numbers():
            raise InputError(f"There is no element {repr(symbol)[:60]}.")
        if len(edit["atoms"]) == 2:
            if (ends := _ends(*edit["atoms"])) in orders:
                raise InputError(f"The {_bond_name(molecule, ends)} is edited twice.")
            orders[ends] = _new_order(molecule, original, ends, edit)
        elif edit["kind"] == "add-group":
            touched.add(_add_atom(edited, index, atomic_numbers()[symbol]))
        elif "element" in edit:
            atom = edited.GetAtomWithIdx(index)
            if atom.GetSymbol() == symbol:
                raise InputError(f"Atom {atom_number(molecule, index)} is {symbol} already.")
            atom.SetAtomicNum(atomic_numbers()[symbol])
            atom.SetFormalCharge(0)
            atom.SetIsotope(0)
    types = rdkit().BondType.values
    for ends, order in (_kekule_orders(molecule, original, orders) | orders).items():
        if not order:
            edited.RemoveBond(*ends)
        elif (bond := edited.GetBondBetweenAtoms(*ends)) is not None:
            bond.SetBondType(types[order])
        else:
            edited.AddBond(*ends, types[order])
    removed = set(_atoms_of(edits, "remove-atom", "drop-node"))
    for index in list(removed):
        for other in original.neighbours[index]:
            edited.RemoveBond(index, other)
            touched.add(other)
        removed |= original.hydrogens.intersection(original.neighbours[index])
    return touched - removed, removed


def _fill_valence(molecule: Any, original: _Original, edited: Any, index: int) -> set[int]:
    """Give a touched atom the hydrogens that it now needs. Return the listed ones that must go."""
    atom = edited.GetAtomWithIdx(index)
    atom.SetNoImplicit(False)
    atom.SetNumExplicitHs(0)
    atom.SetNumRadicalElectrons(0)
    listed = []
    if original.hydrogens:
        bonded = [other for other in _neighbours(atom) if other in original.hydrogens]
        listed = [other for other in bonded if edited.GetAtomWithIdx(other).GetAtomicNum() == 1]
    # A copy without its listed hydrogens shows how many there is room for.
    bare = atom
    if listed:
        copy = rdkit().RWMol(edited)
        for other in listed:
            copy.RemoveBond(index, other)
        bare = copy.GetAtomWithIdx(index)
    try:
        bare.UpdatePropertyCache(strict=True)
    except ValueError:
        raise _too_many_bonds(molecule, index, bare) from None
    needed = bare.GetNumImplicitHs()
    # RDKit lets a metal have any number of bonds.
    is_metal = -1 in rdkit().GetPeriodicTable().GetValenceList(atom.GetAtomicNum())
    if (needed or is_metal) and bare.GetTotalValence() > _usual_valence(original, index, atom):
        raise _too_many_bonds(molecule, index, bare)
    for other in listed[needed:]:
        edited.RemoveBond(index, other)
    if original.lists_hydrogens and atom.GetAtomicNum() != 1:
        for _ in range(needed - len(listed)):
            _add_atom(edited, index, 1)
    return set(listed[needed:])


def _usual_valence(original: _Original, index: int, atom: Any) -> int:
    """Return an atom's lowest valence, or the one that it had if that is higher."""
    table = rdkit().GetPeriodicTable()
    alike = min(max(atom.GetAtomicNum() - atom.GetFormalCharge(), 1), 118)  # N⁺ is like C
    usual: int = table.GetDefaultValence(alike)
    if usual < 0:  # a transition metal has no usual valence
        usual = 0 if atom.GetFormalCharge() else 1
    if index < len(original.neighbours):
        before = original.kekule.GetAtomWithIdx(index)
        if before.GetAtomicNum() == atom.GetAtomicNum():
            usual = max(usual, before.GetTotalValence())
    return usual


def _too_many_bonds(molecule: Any, index: int, atom: Any) -> InputError:
    bonds = round(sum(bond.GetValenceContrib(atom) for bond in atom.GetBonds()))
    words = _COUNTS[bonds] if bonds < len(_COUNTS) else bonds
    noun = "bond" if bonds == 1 else "bonds"
    return InputError(f"{_atom_name(molecule, index, atom)} would have {words} {noun}.")


def _is_strained(atom: Any) -> bool:
    """Return whether an atom's two bonds should be in line, yet are part of a small ring."""
    if atom.GetDegree() != 2 or atom.GetAtomicNum() > 10 or not atom.IsInRing():
        return False
    if sum(bond.GetBondTypeAsDouble() for bond in atom.GetBonds()) < 4:
        return False
    return any(atom.IsInRingSize(size) for size in range(3, _SMALLEST_LINEAR_RING))


def _require_stable(molecule: Any, index: int, atom: Any) -> None:
    before = molecule.GetAtomWithIdx(index) if index < molecule.GetNumAtoms() else None
    if atom.GetNumRadicalElectrons() > (before.GetNumRadicalElectrons() if before else 0):
        raise InputError(f"{_atom_name(molecule, index, atom)} would be a radical.")
    if _is_strained(atom) and not (before and _is_strained(before)):
        raise InputError(
            f"{_atom_name(molecule, index, atom)} would have a triple bond or two double bonds in "
            f"a ring of fewer than {_SMALLEST_LINEAR_RING} atoms."
        )


def _four(neighbours: Sequence[int]) -> list[int]:
    """Return a stereocentre's neighbours, with -1 for an implicit hydrogen or a lone pair."""
    return [*neighbours, -1] if len(neighbours) == 3 else list(neighbours)


def _keep_centres(original: _Original, edited: Any, touched: set[int]) -> None:
    """Let a stereocentre's new neighbour take the lost one's place. More change unsets it."""
    for index in touched & original.centres:
        atom = edited.GetAtomWithIdx(index)
        before = _four(original.neighbours[index])
        after = _four(_neighbours(atom))
        if before == after:
            continue
        new = [other for other in after if other not in before]
        if not len(before) == len(after) == 4 or len(new) != 1:
            atom.SetChiralTag(rdkit().ChiralType.CHI_UNSPECIFIED)
            continue
        places = [after.index(other if other in after else new[0]) for other in before]
        if sum(first > second for first, second in combinations(places, 2)) % 2:
            atom.InvertChirality()


def _keep_double_bonds(original: _Original, edited: Any) -> None:
    """Mark the double bonds that are left as cis or trans, by neighbours that are left."""
    stereo = rdkit().BondStereo
    for first, begin, end, last, is_cis in original.double_bonds:
        bond = edited.GetBondBetweenAtoms(begin, end)
        if bond is None or bond.GetBondTypeAsDouble() != 2:
            continue
        marks = []
        for mark, index, partner in ((first, begin, end), (last, end, begin)):
            now = set(_neighbours(edited.GetAtomWithIdx(index))) - {partner}
            if mark in now:
                marks.append(mark)
            elif opposite := now.intersection(original.neighbours[index]):
                marks.append(opposite.pop())
                is_cis = not is_cis
            elif len(now) == 1:
                marks.append(now.pop())  # it takes the lost one's place
        if len(marks) == 2:
            bond.SetStereoAtoms(*marks)
            bond.SetStereo(stereo.STEREOCIS if is_cis else stereo.STEREOTRANS)
