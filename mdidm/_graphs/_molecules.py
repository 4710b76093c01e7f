"""RDKit's molecules as graphs: atoms are nodes, and the types of bonds are relations."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from mdidm._drafts import DERIVED, derived, encode, one_hot, warn_of
from mdidm._errors import InputError
from mdidm._graphs._columns import in_columns, stored_in_columns, with_categories
from mdidm._graphs._features import select_shared_features
from mdidm._graphs._graph import Graph
from mdidm._graphs._smiles import (
    parse_smiles,
    quiet_rdkit,
    rdkit,
    sanitized,
    write_molecule,
)
from mdidm._graphs._stack import GraphStack, unstack
from mdidm._graphs._storage import ATOM_ATTRIBUTES, ATOM_FEATURES, CodedTable, downcast
from mdidm._text import count

#: Up to this many atoms, a dense matrix is the quickest way to a molecule's bonds.
_LARGEST_MATRIX = 200


class Molecules:
    """Converts molecules that come one at a time. It keeps only codes and a SMILES string of each.

    Listed `hydrogens` are nodes under "keep", and never under "remove". "fold" does as RDKit:
    only isotopes and those that fix a double bond's geometry or have no heavy atom stay.
    `directed` keeps each bond in the one direction in which it was written.
    """

    def __init__(self, hydrogens: str, *, directed: bool = False) -> None:
        self._chem = rdkit()
        self._hydrogens = hydrogens
        self._directed = directed
        self._texts: list[str | None] = []
        #: A code for each combination of the `ATOM_ATTRIBUTES`.
        self._kinds: dict[tuple[Any, ...], int] = defaultdict(lambda: len(self._kinds))
        self._atoms: list[int] = []
        #: For each edge, its place in the flat adjacency matrix, and RDKit's type or 1.5.
        self._places = array("q")
        self._types = array("d")
        self._sizes: list[tuple[int, int]] = []
        self.lists_hydrogens = False

    def add(self, written: Any, smiles: str | None = None) -> bool:
        """Take a molecule, and return whether it passes the checks.

        One that was just parsed from `smiles` is used up, which saves a copy.
        """
        chem = self._chem
        if smiles and not chem.SanitizeMol(written, catchErrors=True):
            molecule = written
            sound = True
        else:
            molecule, sound = sanitized(parse_smiles(smiles) if smiles else written)
        if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
            molecule = self._with_chosen_hydrogens(molecule)
        # Mapping RDKit's methods over indices is several times faster than its own sequences.
        atom = chem.Atom
        atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
        symbols = list(map(atom.GetSymbol, atoms))
        kinds = zip(
            symbols,
            map(atom.GetFormalCharge, atoms),
            map(atom.GetIsAromatic, atoms),
            map(atom.GetTotalNumHs, atoms, repeat("H" in symbols)),  # with those that are listed
            map(atom.IsInRing, atoms),
            strict=True,
        )
        self._atoms += map(self._kinds.__getitem__, kinds)
        before = len(self._places)
        if not (smiles and self._add_matrix(molecule)):
            self._add_bonds(molecule)
        self._sizes.append((len(atoms), len(self._places) - before))
        self._texts.append(smiles or write_molecule(molecule))
        return sound

    def _add_matrix(self, molecule: Any) -> bool:
        """Take all the bonds of a SMILES string in one call, if their orders tell their types."""
        if self._directed or molecule.GetNumAtoms() > _LARGEST_MATRIX:
            return False
        orders = self._chem.GetAdjacencyMatrix(molecule, True).ravel()
        places = orders.nonzero()[0]
        if len(places) != 2 * molecule.GetNumBonds():  # a dative bond has order 0 at one end
            return False
        self._places.frombytes(places.tobytes())
        self._types.frombytes(orders[places].tobytes())
        return True

    def _add_bonds(self, molecule: Any) -> None:
        size = molecule.GetNumAtoms()
        types = {}
        for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
            begin = bond.GetBeginAtomIdx()
            end = bond.GetEndAtomIdx()
            kind = bond.GetBondType()
            types[begin * size + end] = kind
            if not self._directed:
                types[end * size + begin] = kind
        places = sorted(types)
        self._places.extend(places)
        self._types.extend(map(types.__getitem__, places))

    def _with_chosen_hydrogens(self, molecule: Any) -> Any:
        fewer = self._chem.RemoveHs(molecule, sanitize=False)
        if self._hydrogens == "remove" and molecule.GetNumHeavyAtoms():
            fewer = self._chem.RemoveAllHs(molecule, sanitize=False)
        self.lists_hydrogens |= fewer.GetNumAtoms() < molecule.GetNumAtoms()
        return molecule if self._hydrogens == "keep" else sanitized(fewer)[0]

    def graphs(
        self,
        names: Sequence[str],
        features: Sequence[str] = ATOM_FEATURES,
        categorical: Sequence[str] = (),
        *,
        relations: bool = True,
    ) -> list[Graph]:
        """Return the molecules so far, with shared columns."""
        sizes, bonds = np.array(self._sizes).T
        codes = downcast(np.array(self._atoms))
        attributes = {}
        for key, values in zip(ATOM_ATTRIBUTES, zip(*self._kinds, strict=True), strict=True):
            is_text = key in categorical or key not in ("charge", "hydrogens")
            rows = np.array(list(map(str, values)), object) if is_text else np.array(values, float)
            attributes[key] = CodedTable(rows, codes)
        # Kinds of atoms have no degree, so that column is filled in at the end.
        kinds = derived(np.zeros(len(self._kinds), np.int64))
        rows, columns = encode(kinds | {key: t.rows for key, t in attributes.items()}, features)
        first = np.cumsum(sizes) - sizes
        ends = np.divmod(downcast(np.asarray(self._places)), np.repeat(downcast(sizes), bonds))
        stack = GraphStack(
            names,
            sizes,
            bonds,
            np.array([end.astype(np.min_scalar_type(sizes.max() - 1)) for end in ends]),
            CodedTable(rows, codes),
            tuple(columns),
            node_names=self._atom_names(attributes["element"], np.repeat(first, sizes)),
            attributes=attributes,
        )
        if self._types:
            written = np.asarray(self._types)
            numbers = downcast(np.where(written == 1.5, int(self._chem.BondType.AROMATIC), written))
            types = np.flatnonzero(np.bincount(numbers))
            texts = [self._chem.BondType.values[each].name.lower() for each in types.tolist()]
            rows, columns = one_hot("bond", np.array(texts, dtype=object))
            code_of = downcast(np.searchsorted(types, np.arange(types[-1] + 1)))
            stack.edge_features = CodedTable(rows, code_of[numbers])
            stack.edge_feature_names = tuple(columns)
            if relations:
                stack.relations = stack.edge_features
                stack.relation_names = tuple(sorted(texts))
        graphs = unstack(stack)
        for graph, text, entries in zip(graphs, self._texts, bonds.tolist(), strict=True):
            graph._set(_molecule=text)
            if not self._directed:
                graph._set(directed=False, n_edges=entries // 2)
        return select_shared_features(graphs, features) if "degree" in features else graphs

    @staticmethod
    def _atom_names(elements: CodedTable, first: Any) -> CodedTable:
        """Return each atom's name, such as "C1" and "O2"."""
        kinds = len(elements.rows)
        keys = (np.arange(len(first)) - first) * kinds + elements.codes
        distinct, codes = np.unique(keys, return_inverse=True)
        names = [f"{elements.rows[key % kinds]}{key // kinds + 1}" for key in distinct.tolist()]
        return CodedTable(np.array(names, dtype=object), downcast(codes))


def from_rdkit(
    molecules: Sequence[Any], names: Sequence[str] = (), hydrogens: str = "fold"
) -> list[Graph]:
    """Convert RDKit molecules as those of a file are, named by their titles or their SMILES."""
    chem = rdkit()
    gathered = Molecules(hydrogens)
    titles = list[str]()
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


def from_smiles(text: str, hydrogens: str = "fold") -> Graph:
    """Return the molecule of one SMILES string, named by it."""
    with quiet_rdkit():
        molecule = parse_smiles(text)
        if molecule is None:
            raise InputError(f"{text[:60]!r} is not a valid SMILES string.")
        if problems := rdkit().DetectChemistryProblems(molecule):
            raise InputError(f"{text[:60]!r} is not a sound molecule: {problems[0].Message()}")
        gathered = Molecules(hydrogens)
        gathered.add(molecule, text)
    return gathered.graphs([text])[0]


def _feature_choice(graph: Graph) -> tuple[list[str], list[str]]:
    """Return the attributes that the feature columns name, and those that are categories."""
    columns = [name.partition("=") for name in graph.feature_names or ()]
    chosen = dict.fromkeys(attribute for attribute, _, _ in columns)
    return list(chosen), [attribute for attribute, equals, _ in columns if equals]


def has_own_features(graph: Graph) -> bool:
    """Return whether a molecule's features are still those of its atoms, unscaled."""
    chosen, categorical = _feature_choice(graph)
    attributes = graph.node_attributes
    if not {*chosen} <= {*ATOM_ATTRIBUTES, *DERIVED} or not attributes.keys() >= {*ATOM_ATTRIBUTES}:
        return False
    try:
        table, names = encode(derived(graph.degrees) | dict(attributes), chosen, categorical)
    except InputError:  # the columns have no names, or an atom has no charge
        return False
    if not {*names} <= {*(graph.feature_names or ())}:
        return False
    return np.array_equal(in_columns(table, tuple(names), graph.feature_names), graph.features)


def like_molecules(graph: Graph, molecules: Sequence[Any]) -> list[Graph]:
    """Convert many edited copies of the molecule of a graph that `has_own_features`.

    They have its name and its feature columns, and one more for each element or bond that is new.
    """
    gathered = Molecules("keep", directed=graph.directed)
    with quiet_rdkit():
        for molecule in molecules:
            gathered.add(molecule)
    chosen, categorical = _feature_choice(graph)
    relations = bool(graph.relation_names) or not graph.n_edges
    titles = [graph.name] * len(molecules)
    found = gathered.graphs(titles, chosen, categorical, relations=relations)
    names = with_categories(graph.feature_names or (), found[0].feature_names or ())
    bonds = with_categories(graph.edge_feature_names or (), found[0].edge_feature_names or ())
    for made in found:
        made._set(
            _features=stored_in_columns(made._features, made.feature_names, names),
            feature_names=names,
        )
        if made._edge_features is not None:
            table = stored_in_columns(made._edge_features, made.edge_feature_names, bonds)
            made._set(_edge_features=table, edge_feature_names=bonds)
    return found
