"""RDKit's molecules as graphs: atoms are nodes, and the types of bonds are relations."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from mdidm._drafts import one_hot, warn_of
from mdidm._errors import InputError, missing_extra
from mdidm._graphs._coded import Coded, narrow
from mdidm._graphs._features import stack_with_features
from mdidm._graphs._graph import Graph
from mdidm._graphs._stack import Stack, unstack
from mdidm._graphs._stored import ATOM_ATTRIBUTES
from mdidm._text import count

#: The longest SMILES string that is parsed. RDKit's time grows faster than the length.
_LONGEST_SMILES = 20_000


def rdkit() -> Any:
    """The module `rdkit.Chem`, or an InputError that says how to install it."""
    try:
        from rdkit import Chem
    except ImportError:
        raise missing_extra("Reading molecules needs RDKit", "chem") from None
    return Chem


def quiet_rdkit() -> Any:
    """A context in which RDKit does not write to standard error."""
    return rdkit().rdBase.BlockLogs()


def parse_smiles(text: str) -> Any:
    """The molecule as written, or None. RDKit alone would read "CC O" as ethane, named O."""
    smiles, _, extension = text.partition(" |")  # CXSMILES
    plain = smiles.split() == [smiles] and (not extension or extension.endswith("|"))
    if not (plain and text.isascii() and len(text) <= _LONGEST_SMILES):
        return None
    molecule = rdkit().MolFromSmiles(text, sanitize=False)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


class Molecules:
    """Takes molecules one at a time, and keeps only a code for each atom and bond."""

    def __init__(self, *, remove_hydrogens: bool = False) -> None:
        self._chem, self._remove_hydrogens = rdkit(), remove_hydrogens
        #: A code for each combination of the `ATOM_ATTRIBUTES`.
        self._kinds: dict[tuple[Any, ...], int] = defaultdict(lambda: len(self._kinds))
        self._atoms: list[int] = []
        self._bonds = [array("i") for _ in range(3)]  # begin, end and type
        self._sizes: list[tuple[int, int]] = []
        self.lists_hydrogens = False

    def add(self, written: Any) -> bool:
        """Take a molecule, and return whether it passes RDKit's checks.

        Those mark aromatic bonds as such, so that the way of drawing a ring does not matter.
        """
        chem = self._chem
        molecule = chem.Mol(written)
        sound = not chem.SanitizeMol(molecule, catchErrors=True)
        if not sound:
            molecule = chem.Mol(written)
            molecule.UpdatePropertyCache(strict=False)
            chem.FastFindRings(molecule)
        # Mapping RDKit's methods over indices is several times faster than its own sequences.
        atom, bond = chem.Atom, chem.Bond
        atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
        symbols = list(map(atom.GetSymbol, atoms))
        kinds: Iterable[tuple[Any, ...]] = zip(
            symbols,
            map(atom.GetFormalCharge, atoms),
            map(atom.GetIsAromatic, atoms),
            map(atom.GetTotalNumHs, atoms, repeat("H" in symbols)),  # with those that are listed
            map(atom.IsInRing, atoms),
            strict=True,
        )
        if "H" in symbols:
            self.lists_hydrogens = True
            if self._remove_hydrogens and molecule.GetNumHeavyAtoms():
                kinds = [kind for kind in kinds if kind[0] != "H"]
                molecule = chem.RemoveAllHs(molecule, sanitize=False)
        self._atoms += map(self._kinds.__getitem__, kinds)
        bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
        parts = bond.GetBeginAtomIdx, bond.GetEndAtomIdx, bond.GetBondType
        for column, part in zip(self._bonds, parts, strict=True):
            column.extend(map(part, bonds))
        self._sizes.append((molecule.GetNumAtoms(), len(bonds)))
        return sound

    def graphs(
        self,
        names: Sequence[str],
        features: Sequence[str] = ("element",),
        categorical: Sequence[str] = (),
        *,
        relations: bool = True,
        directed: bool = False,
    ) -> list[Graph]:
        """The molecules so far, with shared columns. `directed` keeps each bond as written."""
        sizes, bonds = np.array(self._sizes).T
        codes = narrow(np.array(self._atoms))
        attributes = {}
        for key, values in zip(ATOM_ATTRIBUTES, zip(*self._kinds, strict=True), strict=True):
            is_text = key in categorical or key not in ("charge", "hydrogens")
            rows = np.array(list(map(str, values)), object) if is_text else np.array(values, float)
            attributes[key] = Coded(rows, codes)
        first = np.cumsum(sizes) - sizes
        table, shift = np.array(self._bonds, dtype=np.int32).T, np.repeat(first, bonds)
        if not directed:
            table, shift, bonds = np.r_[table, table[:, [1, 0, 2]]], np.r_[shift, shift], 2 * bonds
        table = table[np.argsort((table[:, 0] + shift) * sizes.max() + table[:, 1])]
        stack = Stack(
            names,
            sizes,
            bonds,
            narrow(np.ascontiguousarray(table[:, :2].T)),
            None,
            attributes["element"],
            None,
            node_names=self._atom_names(attributes["element"], np.repeat(first, sizes)),
            attributes=attributes,
        )
        if len(table):
            types, kinds = np.unique(narrow(table[:, 2]), return_inverse=True)
            texts = [self._chem.BondType.values[each].name.lower() for each in types.tolist()]
            rows, columns = one_hot("bond", np.array(texts, dtype=object))
            coded = Coded(rows, narrow(kinds))
            stack = replace(stack, edge_features=coded, edge_feature_names=tuple(columns))
            if relations:
                stack = replace(stack, relations=coded, relation_names=tuple(sorted(texts)))
        return unstack(stack_with_features([stack], features)[0], simple=not directed)

    @staticmethod
    def _atom_names(elements: Coded, first: Any) -> Coded:
        """Such as "C1" and "O2"."""
        kinds = len(elements.rows)
        keys = (np.arange(len(first)) - first) * kinds + elements.codes
        distinct, codes = np.unique(keys, return_inverse=True)
        names = [f"{elements.rows[key % kinds]}{key // kinds + 1}" for key in distinct.tolist()]
        return Coded(np.array(names, dtype=object), narrow(codes))


def from_rdkit(molecules: Sequence[Any], names: Sequence[str] = ()) -> list[Graph]:
    """The molecules as a file of them gives them, named by their titles or else their SMILES."""
    chem, gathered, titles = rdkit(), Molecules(), list[str]()
    unsound = 0
    with quiet_rdkit():
        for molecule in molecules:
            if not molecule.GetNumAtoms():
                raise InputError(f"Molecule {len(titles)} has no atoms.")
            unsound += not gathered.add(molecule)
            title = molecule.GetProp("_Name") if molecule.HasProp("_Name") else ""
            titles.append(title or chem.MolToSmiles(molecule, canonical=False))
    if unsound:
        failing = count(unsound, "molecule")
        warn_of([f"RDKit's checks fail on {failing}, whose bonds are kept as written."])
    return gathered.graphs(names or titles)


def from_smiles(text: str) -> Graph:
    """The molecule of one SMILES string, named by it."""
    with quiet_rdkit():
        molecule = parse_smiles(text)
        if molecule is None:
            raise InputError(f"{text[:60]!r} is not a valid SMILES string.")
        if problems := rdkit().DetectChemistryProblems(molecule):
            raise InputError(f"{text[:60]!r} is not a sound molecule: {problems[0].Message()}")
    return from_rdkit([molecule], [text])[0]
