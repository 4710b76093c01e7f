"""What can be done with a graph that is a molecule: describe its atoms, edit it and draw it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs._checks import read_only
from mdidm._graphs._collection import Collection, as_collection
from mdidm._graphs._features import select_shared_features
from mdidm._graphs._graph import Graph
from mdidm._graphs._smiles import quiet_rdkit, rdkit, sanitized, to_rdkit
from mdidm._graphs._storage import ATOM_ATTRIBUTES, ATOM_FEATURES
from mdidm._types import Floats

#: Beyond this a drawing cannot be read, and RDKit takes seconds over it.
_MOST_ATOMS = 300
_MOST_RINGS = 40
#: More than any atom has, even a metal between two rings.
_MOST_BONDS = 20
_ORDERS = {"single": 1.0, "double": 2.0, "triple": 3.0, "aromatic": 1.5}


def with_atom_features(molecules: Any) -> Collection:
    """Give molecules the element, hydrogens, aromaticity, charge and ring as their features.

    These are the default, so this is for molecules that were read or stored with fewer.

    Parameters
    ----------
    molecules : RDKit molecules, or graphs that were read from SMILES or an SDF file
        One alone gives a collection of one. Labels and attributes are kept.

    Returns
    -------
    molecules : Collection
    """
    collection = as_collection(molecules, "molecules")
    return collection.with_graphs(select_shared_features(collection, ATOM_FEATURES))


@dataclass(frozen=True, eq=False)
class MoleculePicture:
    """How chemists would draw a graph. A bond is about 1.5 long."""

    coordinates: Floats  # (nodes, 2)
    symbols: tuple[str, ...]
    hydrogens: tuple[int, ...]  # on each atom, apart from those that are nodes
    charges: tuple[int, ...]
    orders: Floats  # for each entry of `graph.edges`: 1, 2, 3, or 1.5 for an aromatic bond
    kekule: Floats  # the same, with aromatic rings as single and double bonds where they can be


def is_molecule(graph: Graph) -> bool:
    """Return whether the graph's nodes are atoms, as read from SMILES or RDKit."""
    return all(name in graph._node_attributes for name in ATOM_ATTRIBUTES[:3])


def _small_integers(graph: Graph, attribute: str) -> list[int]:
    """Return an attribute as whole numbers from -9 to 9, with 0 for whatever is no number."""
    values = graph.node_attributes.get(attribute, np.zeros(graph.n_nodes))
    try:
        return [int(value) for value in np.nan_to_num(values.astype(float)).clip(-9, 9)]
    except ValueError:
        return [0] * graph.n_nodes


def _symbols(graph: Graph) -> tuple[str, ...]:
    return tuple(str(each or "*") for each in graph.node_attributes["element"].tolist())


def _bond_orders(graph: Graph) -> Floats:
    """Return the order of each entry of `graph.edges`, which is 1 for one without a known type."""
    orders = np.ones(len(graph.weights))
    if (table := graph.edge_features) is not None:
        for name, column in zip(graph.edge_feature_names or (), table.T, strict=False):
            orders[column > 0] = _ORDERS.get(name.removeprefix("bond="), 1)
    return orders


def _assembled(graph: Graph) -> Any:
    """Return an unchecked molecule of the graph's atoms and bonds, without stereochemistry.

    This is for graphs that do not keep their molecule, such as one with noise on its features.
    """
    chem = rdkit()
    symbols = _symbols(graph)
    sources, targets = graph.edges
    listed = np.bincount(targets[np.array(symbols)[sources] == "H"], minlength=graph.n_nodes)
    hydrogens = np.maximum(_small_integers(graph, "hydrogens") - listed, 0).tolist()
    charges = _small_integers(graph, "charge")
    molecule = chem.RWMol()
    for symbol, count, charge in zip(symbols, hydrogens, charges, strict=True):
        atom = chem.Atom(atomic_numbers().get(symbol, 0))
        atom.SetNumExplicitHs(count)
        atom.SetNoImplicit("hydrogens" in graph._node_attributes)
        atom.SetFormalCharge(charge)
        molecule.AddAtom(atom)
    types = {order: chem.BondType.names[name.upper()] for name, order in _ORDERS.items()}
    bonds = zip(sources.tolist(), targets.tolist(), _bond_orders(graph).tolist(), strict=True)
    for source, target, order in bonds:
        if source < target:
            molecule.AddBond(source, target, types[order])
    return molecule


@cache
def atomic_numbers() -> Mapping[str, int]:
    """Return each element's number by its symbol."""
    table = rdkit().GetPeriodicTable()
    return {table.GetElementSymbol(number): number for number in range(1, 119)}


def _may_be_molecule(graph: Graph) -> bool:
    sources, targets = graph.edges
    is_simple = not (graph.directed or graph.weighted or (sources == targets).any())
    return is_simple and graph.degrees.max() <= _MOST_BONDS


def molecule_of(graph: Graph) -> Any:
    """Return the RDKit molecule whose atoms are the graph's nodes, if it passes RDKit's checks.

    Returns None for any other graph, such as one whose hydrogens no longer fit its bonds.
    """
    if not is_molecule(graph) or not _may_be_molecule(graph):
        return None
    if not all(name.startswith("bond=") for name in graph.edge_feature_names or ()):
        return None
    kept = to_rdkit(graph)
    with quiet_rdkit():
        molecule, is_sound = sanitized(kept or _assembled(graph))
    if kept is None:
        for atom in molecule.GetAtoms():
            lacks_hydrogens = atom.GetNumRadicalElectrons() and atom.GetSymbol() in ("C", "N", "O")
            if lacks_hydrogens or not atom.GetAtomicNum():
                return None
    return molecule if is_sound else None


def molecule_picture(graph: Graph) -> MoleculePicture | None:
    """Return RDKit's layout of a molecule, in which a cis double bond is drawn as cis.

    None without RDKit, and for a graph that is no molecule, or too large or dense to draw as one.
    """
    if not is_molecule(graph) or graph.n_nodes > _MOST_ATOMS or not _may_be_molecule(graph):
        return None
    if graph.n_edges > min(1.5 * graph.n_nodes + 5, graph.n_nodes + _MOST_RINGS):
        return None
    try:
        with quiet_rdkit():
            return _picture(graph)
    except (InputError, RuntimeError):  # RDKit is missing, or gives up on an edited molecule
        return None


@lru_cache(maxsize=256)
def _picture(graph: Graph) -> MoleculePicture | None:
    """Return RDKit's 2D layout of a molecule, or None if it has an impossible valence."""
    chem = rdkit()
    from rdkit.Chem import rdDepictor

    molecule = to_rdkit(graph)
    if molecule is None:
        molecule = _assembled(graph)
        problems = {problem.GetType() for problem in chem.DetectChemistryProblems(molecule)}
        if "AtomValenceException" in problems:
            return None
    molecule.UpdatePropertyCache(strict=False)
    chem.GetSymmSSSR(molecule)
    chem.SetHybridization(molecule)  # so that a triple bond is drawn straight
    rdDepictor.Compute2DCoords(molecule)
    coordinates = read_only(molecule.GetConformer().GetPositions()[:, :2])
    if not np.isfinite(coordinates).all():
        return None
    chem.KekulizeIfPossible(molecule, clearAromaticFlags=True)
    bonds = map(molecule.GetBondBetweenAtoms, *(ends.tolist() for ends in graph.edges))
    kekule = [min(max(bond.GetBondTypeAsDouble(), 1), 3) if bond else 1 for bond in bonds]
    return MoleculePicture(
        coordinates,
        _symbols(graph),
        tuple(min(atom.GetTotalNumHs(), 9) for atom in molecule.GetAtoms()),
        tuple(_small_integers(graph, "charge")),
        read_only(_bond_orders(graph)),
        read_only(np.array(kekule, dtype=np.float64)),
    )
