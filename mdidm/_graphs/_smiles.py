"""The text in which a graph keeps its whole molecule, stereochemistry and isotopes included.

It is a SMILES string: the user's own, where there is one. If its atoms are not in the order of
the nodes, a tab follows, and then each node's place among them.
"""

import re
from typing import Any

import numpy as np

from mdidm._errors import missing_extra
from mdidm._graphs._storage import StoredGraph

#: The longest SMILES string that is parsed. RDKit's time grows faster than the length.
_LONGEST_SMILES = 20_000
#: The largest molecule for which SMILES is written. RDKit's writer recurses along a chain.
_MOST_ATOMS = 2_000
_STEREO_OR_ISOTOPE = re.compile(r"[@/\\]|\[\d")


def rdkit() -> Any:
    """Return the module `rdkit.Chem`, or raise an InputError that says how to install it."""
    try:
        from rdkit import Chem
    except ImportError:
        raise missing_extra("Reading molecules needs RDKit", "chem") from None
    return Chem


def quiet_rdkit() -> Any:
    """Return a context in which RDKit does not write to standard error."""
    return rdkit().rdBase.BlockLogs()


def parse_smiles(text: str) -> Any:
    """Return the molecule as written, or None. RDKit alone would read "CC O" as ethane, named O."""
    smiles, _, extension = text.partition(" |")  # CXSMILES
    plain = smiles.split() == [smiles] and (not extension or extension.endswith("|"))
    if not (plain and text.isascii() and len(text) <= _LONGEST_SMILES):
        return None
    molecule = rdkit().MolFromSmiles(text, sanitize=False)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def sanitized(written: Any) -> tuple[Any, bool]:
    """Return a copy of a molecule after RDKit's checks, and whether it passes them.

    The checks mark aromatic bonds, so that the way of drawing a ring does not matter. A molecule
    that fails keeps its bonds as written.
    """
    chem = rdkit()
    molecule = chem.Mol(written)
    if not chem.SanitizeMol(molecule, catchErrors=True):
        return molecule, True
    molecule = chem.Mol(written)
    molecule.UpdatePropertyCache(strict=False)
    chem.FastFindRings(molecule)
    return molecule, False


def write_molecule(molecule: Any) -> str | None:
    """Return the text of a molecule, or None for one that is too large for SMILES."""
    if molecule.GetNumAtoms() > _MOST_ATOMS:
        return None
    try:
        smiles = str(rdkit().MolToSmiles(molecule, canonical=False))
    except (RuntimeError, ValueError):  # too many rings are open at once
        return None
    atoms = [int(atom) for atom in re.findall(r"\d+", molecule.GetProp("_smilesAtomOutputOrder"))]
    if atoms == sorted(atoms):
        return smiles
    return smiles + "\t" + " ".join(map(str, np.argsort(atoms).tolist()))


def _parsed(smiles: str, *, fold: bool) -> Any:
    """Return what RDKit reads in a SMILES string, as written if it fails the checks, or None."""
    chem = rdkit()
    params = chem.SmilesParserParams()
    params.removeHs = fold
    if len(smiles) > _LONGEST_SMILES or not smiles.isascii():
        return None
    if (molecule := chem.MolFromSmiles(smiles, params)) is not None:
        return molecule
    if (molecule := parse_smiles(smiles)) is None:
        return None
    molecule = sanitized(molecule)[0]
    return chem.RemoveHs(molecule, sanitize=False) if fold else molecule


def read_molecule(text: str, n_nodes: int) -> Any:
    """Return the molecule of a text with its atoms in node order, or None if it has other atoms.

    The number of nodes tells which of the hydrogens in the SMILES are nodes.
    """
    chem = rdkit()
    smiles, _, places = text.partition("\t")
    with quiet_rdkit():
        molecule = _parsed(smiles, fold=True)
        if molecule is not None and molecule.GetNumAtoms() < n_nodes:
            molecule = _parsed(smiles, fold=False)
        elif molecule is not None and molecule.GetNumAtoms() > n_nodes:
            molecule = sanitized(chem.RemoveAllHs(molecule, sanitize=False))[0]
    if molecule is None or molecule.GetNumAtoms() != n_nodes:
        return None
    if not places:
        return molecule
    if sorted(places.split()) != sorted(map(str, range(n_nodes))):
        return None
    return chem.RenumberAtoms(molecule, list(map(int, places.split())))


def canonical(text: str) -> str | None:
    """Return RDKit's canonical isomeric SMILES of a text, without hydrogens and atom maps."""
    chem = rdkit()
    smiles = text.partition("\t")[0]
    with quiet_rdkit():
        molecule = _parsed(re.sub(r":\d+\]", "]", smiles), fold=True)
        try:
            return None if molecule is None else str(chem.MolToSmiles(molecule))
        except (RuntimeError, ValueError):
            return None


def to_rdkit(graph: StoredGraph) -> Any:
    """Return the molecule that a graph stands for, with its atoms in node order, or None."""
    return None if graph._molecule is None else read_molecule(graph._molecule, graph.n_nodes)


def canonical_smiles(graph: StoredGraph) -> str | None:
    """Return RDKit's canonical isomeric SMILES of the graph's molecule, or None without one."""
    return None if graph._molecule is None else canonical(graph._molecule)


def isomer(graph: StoredGraph) -> str | None:
    """Return the canonical SMILES of a molecule with stereochemistry or isotopes, or else None."""
    smiles = canonical_smiles(graph) if _STEREO_OR_ISOTOPE.search(graph._molecule or "") else None
    return smiles if _STEREO_OR_ISOTOPE.search(smiles or "") else None
