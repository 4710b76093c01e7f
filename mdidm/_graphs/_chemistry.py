"""What can be done with a graph that is a molecule: describe its atoms better, and draw it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs._checks import frozen
from mdidm._graphs._collection import Collection, as_collection
from mdidm._graphs._features import select_shared_features
from mdidm._graphs._graph import Graph
from mdidm._graphs._molecule_text import quiet_rdkit, rdkit
from mdidm._graphs._stored import ATOM_ATTRIBUTES, ATOM_FEATURES
from mdidm._types import Floats

#: Beyond this a drawing cannot be read, and RDKit takes seconds over it.
_MOST_ATOMS, _MOST_RINGS = 300, 40
_ORDERS = {"single": 1.0, "double": 2.0, "triple": 3.0, "aromatic": 1.5}


def with_atom_features(molecules: Any) -> Collection:
    """Molecules whose atoms have all that is known of them as features.

    That is the element, the count of hydrogens, aromaticity, the charge and ring membership, which
    are the default. It is for molecules that were read or stored with fewer.

    Parameters
    ----------
    molecules : RDKit molecules, or graphs that were read from SMILES or an SDF file
        One alone gives a collection of one. Labels and attributes are kept.
    """
    collection = as_collection(molecules, "molecules")
    for graph in collection:
        if lacking := [name for name in ATOM_FEATURES if name not in graph._node_attributes]:
            raise InputError(
                f"The nodes of {graph!r} have no attribute {lacking[0]!r}. Read the molecules "
                "from SMILES or an SDF file, or pass RDKit's."
            )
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


def _whole(graph: Graph, attribute: str) -> list[int]:
    values = graph.node_attributes.get(attribute, np.zeros(graph.n_nodes))
    try:
        return [int(value) for value in np.nan_to_num(values.astype(float)).clip(-9, 9)]
    except ValueError:
        return [0] * graph.n_nodes


def is_molecule(graph: Graph) -> bool:
    """Whether its nodes are atoms, as read from SMILES or RDKit."""
    return all(name in graph._node_attributes for name in ATOM_ATTRIBUTES[:3])


def molecule_picture(graph: Graph) -> MoleculePicture | None:
    """RDKit's layout of a molecule, edited or not. The graph holds no stereochemistry.

    None without RDKit, and for a graph that is no molecule, or too large or dense to draw as one.
    """
    if not is_molecule(graph) or graph.n_nodes > _MOST_ATOMS or graph.directed:
        return None
    if graph.n_edges > min(1.5 * graph.n_nodes + 5, graph.n_nodes + _MOST_RINGS):
        return None
    symbols = tuple(str(each or "*") for each in graph.node_attributes["element"].tolist())
    sources, targets = graph.edges
    listed = np.bincount(targets[np.array(symbols)[sources] == "H"], minlength=graph.n_nodes)
    hydrogens = tuple(np.maximum(_whole(graph, "hydrogens") - listed, 0).tolist())
    orders = np.ones(len(sources))
    if (table := graph.edge_features) is not None:
        for name, column in zip(graph.edge_feature_names or (), table.T, strict=False):
            orders[column > 0] = _ORDERS.get(name.removeprefix("bond="), 1)
    bonds = tuple(zip(sources.tolist(), targets.tolist(), orders.tolist(), strict=True))
    try:
        return _picture(symbols, hydrogens, tuple(_whole(graph, "charge")), bonds)
    except (InputError, RuntimeError):  # RDKit is missing, or gives up on an edited molecule
        return None


@lru_cache(maxsize=256)
def _picture(
    symbols: tuple[str, ...],
    hydrogens: tuple[int, ...],
    charges: tuple[int, ...],
    bonds: tuple[tuple[int, int, float], ...],
) -> MoleculePicture | None:
    chem = rdkit()
    from rdkit.Chem import rdDepictor

    types = {order: name.upper() for name, order in _ORDERS.items()}
    periodic = chem.GetPeriodicTable()
    numbers = {periodic.GetElementSymbol(number): number for number in range(1, 119)}
    molecule = chem.RWMol()
    for symbol, count, charge in zip(symbols, hydrogens, charges, strict=True):
        atom = chem.Atom(numbers.get(symbol, 0))
        atom.SetNumExplicitHs(count)
        atom.SetFormalCharge(charge)
        molecule.AddAtom(atom)
    for source, target, order in bonds:
        if source < target:
            molecule.AddBond(source, target, chem.BondType.names[types[order]])
    with quiet_rdkit():
        molecule.UpdatePropertyCache(strict=False)
        chem.GetSymmSSSR(molecule)
        chem.SetHybridization(molecule)  # so that a triple bond is drawn straight
        rdDepictor.Compute2DCoords(molecule)
        coordinates = frozen(molecule.GetConformer().GetPositions()[:, :2])
        chem.KekulizeIfPossible(molecule, clearAromaticFlags=True)
    if not np.isfinite(coordinates).all():
        return None
    orders = frozen(np.array([order for _, _, order in bonds]))
    kekule = [
        order if u == v else molecule.GetBondBetweenAtoms(u, v).GetBondTypeAsDouble()
        for u, v, order in bonds
    ]
    return MoleculePicture(
        coordinates, symbols, hydrogens, charges, orders, frozen(np.array(kekule))
    )
