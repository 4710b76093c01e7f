"""RDKit's molecules as graphs: atoms are nodes, and the types of bonds are relations."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from mdidm._drafts import DERIVED, derived, encode, in_order, one_hot, warn_of
from mdidm._errors import InputError
from mdidm._graphs._align import in_columns
from mdidm._graphs._coded import CodedTable, narrow
from mdidm._graphs._features import stack_with_features
from mdidm._graphs._graph import Graph, with_molecule_text
from mdidm._graphs._molecule_text import (
    canonical,
    parse_smiles,
    quiet_rdkit,
    rdkit,
    read_molecule,
    sanitized,
    write_molecule,
)
from mdidm._graphs._stack import GraphStack, unstack
from mdidm._graphs._stored import ATOM_ATTRIBUTES, ATOM_FEATURES
from mdidm._text import count

#: Up to this many atoms, a dense matrix is the quickest way to a molecule's bonds.
_LARGEST_MATRIX = 200


class Molecules:
    """Takes molecules one at a time, and keeps a code for each atom and bond, and a SMILES string.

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
        codes = narrow(np.array(self._atoms))
        attributes = {}
        for key, values in zip(ATOM_ATTRIBUTES, zip(*self._kinds, strict=True), strict=True):
            is_text = key in categorical or key not in ("charge", "hydrogens")
            rows = np.array(list(map(str, values)), object) if is_text else np.array(values, float)
            attributes[key] = CodedTable(rows, codes)
        first = np.cumsum(sizes) - sizes
        ends = np.divmod(narrow(np.asarray(self._places)), np.repeat(narrow(sizes), bonds))
        stack = GraphStack(
            names,
            sizes,
            bonds,
            np.array([end.astype(np.min_scalar_type(sizes.max() - 1)) for end in ends]),
            None,
            attributes["element"],
            None,
            node_names=self._atom_names(attributes["element"], np.repeat(first, sizes)),
            attributes=attributes,
        )
        if self._types:
            written = np.asarray(self._types)
            numbers = narrow(np.where(written == 1.5, int(self._chem.BondType.AROMATIC), written))
            types = np.flatnonzero(np.bincount(numbers))
            kinds = narrow(np.searchsorted(types, np.arange(types[-1] + 1)))[numbers]
            texts = [self._chem.BondType.values[each].name.lower() for each in types.tolist()]
            rows, columns = one_hot("bond", np.array(texts, dtype=object))
            coded = CodedTable(rows, kinds)
            stack = replace(stack, edge_features=coded, edge_feature_names=tuple(columns))
            if relations:
                stack = replace(stack, relations=coded, relation_names=tuple(sorted(texts)))
        graphs = unstack(stack_with_features([stack], features)[0], simple=not self._directed)
        for graph, text in zip(graphs, self._texts, strict=True):
            graph._molecule = text
        return graphs

    @staticmethod
    def _atom_names(elements: CodedTable, first: Any) -> CodedTable:
        """Return each atom's name, such as "C1" and "O2"."""
        kinds = len(elements.rows)
        keys = (np.arange(len(first)) - first) * kinds + elements.codes
        distinct, codes = np.unique(keys, return_inverse=True)
        names = [f"{elements.rows[key % kinds]}{key // kinds + 1}" for key in distinct.tolist()]
        return CodedTable(np.array(names, dtype=object), narrow(codes))


def from_rdkit(
    molecules: Sequence[Any],
    names: Sequence[str] = (),
    features: Sequence[str] = ATOM_FEATURES,
    hydrogens: str = "fold",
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
    return gathered.graphs(names or titles, features)


def from_smiles(
    text: str, features: Sequence[str] = ATOM_FEATURES, hydrogens: str = "fold"
) -> Graph:
    """Return the molecule of one SMILES string, named by it."""
    with quiet_rdkit():
        molecule = parse_smiles(text)
        if molecule is None:
            raise InputError(f"{text[:60]!r} is not a valid SMILES string.")
        if problems := rdkit().DetectChemistryProblems(molecule):
            raise InputError(f"{text[:60]!r} is not a sound molecule: {problems[0].Message()}")
        gathered = Molecules(hydrogens)
        gathered.add(molecule, text)
    return gathered.graphs([text], features)[0]


def to_rdkit(graph: Graph) -> Any:
    """Return the molecule that a graph stands for, with its atoms in node order, or None.

    A molecule that fails RDKit's checks comes as it was written.
    """
    return None if graph._molecule is None else read_molecule(graph._molecule, graph.n_nodes)


def canonical_smiles(graph: Graph) -> str | None:
    """Return RDKit's canonical isomeric SMILES of the graph's molecule, or None without one."""
    return None if graph._molecule is None else canonical(graph._molecule)


def with_molecule(graph: Graph, molecule: Any) -> Graph:
    """Return the same graph, standing for an RDKit molecule, a SMILES string, or None.

    The molecule's atoms must be the graph's nodes, in order.
    """
    if molecule is None:
        return with_molecule_text(graph, None)
    if isinstance(molecule, str):
        if read_molecule(molecule, graph.n_nodes) is not None:
            return with_molecule_text(graph, molecule)
    elif molecule.GetNumAtoms() == graph.n_nodes:
        with quiet_rdkit():
            return with_molecule_text(graph, write_molecule(sanitized(molecule)[0]))
    raise InputError(f"The molecule does not have one atom for each node of {graph!r}.")


def _feature_choice(graph: Graph) -> tuple[list[str], list[str]]:
    """Return the attributes that the feature columns name, and those that are categories."""
    columns = [name.partition("=") for name in graph.feature_names or ()]
    chosen = dict.fromkeys(attribute for attribute, _, _ in columns)
    return list(chosen), [attribute for attribute, equals, _ in columns if equals]


def has_own_features(graph: Graph) -> bool:
    """Return whether a molecule's features are still those of its atoms, unscaled."""
    chosen, categorical = _feature_choice(graph)
    attributes = graph.node_attributes
    if not chosen or not {*chosen} <= {*ATOM_ATTRIBUTES, *DERIVED}:
        return False
    if not attributes.keys() >= {*ATOM_ATTRIBUTES}:
        return False
    try:
        table, names = encode(derived(graph.degrees) | dict(attributes), chosen, categorical)
    except InputError:  # an atom that was added as a plain node has no charge
        return False
    if not {*names} <= {*(graph.feature_names or ())}:
        return False
    return np.array_equal(in_columns(table, tuple(names), graph.feature_names), graph.features)


def _widened(table: Any, names: Sequence[str], others: Sequence[str]) -> tuple[CodedTable, Any]:
    """Return a coded table with the columns `others` too, and its names, by attribute."""
    categories: dict[str, set[str]] = {}
    for name in (*others, *names):
        attribute, equals, category = name.partition("=")
        categories.setdefault(attribute + equals, set()).add(category)
    wide = tuple(start + end for start, ends in categories.items() for end in in_order(ends))
    return CodedTable(in_columns(table.rows, tuple(names), wide), table.codes), wide


def _hydrogens_like(graph: Graph, molecule: Any) -> tuple[Any, str]:
    """Return the molecule and the treatment of hydrogens that list them as `graph` does."""
    chem = rdkit()
    own = to_rdkit(graph) if "H" in graph.node_attributes["element"] else None
    if own is None or chem.RemoveHs(own, sanitize=False).GetNumAtoms() == graph.n_nodes:
        return molecule, "fold"
    if not any(atom.GetTotalNumHs() for atom in own.GetAtoms()):
        molecule = chem.AddHs(sanitized(molecule)[0])
    return molecule, "keep"


def like_molecules(graph: Graph, molecules: Sequence[Any]) -> list[Graph]:
    """Return the graphs of `molecules`, with the name, features and hydrogens of `graph`.

    They have the feature columns of `graph`, and one more for each element or bond that is new.
    """
    if not has_own_features(graph):
        raise InputError(f"The features of {graph!r} are not those of a molecule's atoms.")
    with quiet_rdkit():
        listed = [_hydrogens_like(graph, molecule) for molecule in molecules]
        gathered = Molecules(listed[0][1], directed=graph.directed)
        for molecule, _ in listed:
            gathered.add(molecule)
    chosen, categorical = _feature_choice(graph)
    relations = bool(graph.relation_names) or not graph.n_edges
    found = gathered.graphs([graph.name] * len(listed), chosen, categorical, relations=relations)
    for made in found:
        made._features, made._feature_names = _widened(
            made._features, made.feature_names or (), graph.feature_names or ()
        )
        if made.edge_feature_names:
            made._edge_features, made._edge_feature_names = _widened(
                made._edge_features, made.edge_feature_names, graph.edge_feature_names or ()
            )
    return found
