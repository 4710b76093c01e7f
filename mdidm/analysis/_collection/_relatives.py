"""How a graph is related to an earlier one: as a copy, a stereoisomer, a salt or a lookalike."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import Graph, canonical_smiles, is_molecule, quiet_rdkit, rdkit
from mdidm._types import Ints, Progress, part_of
from mdidm.analysis._collection._base import CollectionResult
from mdidm.analysis._collection._isomorphism import first_isomorphic


class Relation(NamedTuple):
    """A kind of relation: its `key` in JSON, its `title` and its `meaning`."""

    key: str
    title: str
    meaning: str


#: A graph has the first of these that holds.
RELATIONS = {
    "copy": Relation("copies", "Copies", "Deleting the later of each pair loses no {noun}."),
    "undecided": Relation("undecided", "Possible copies", "Each pair may be one {noun} twice."),
    "stereoisomer": Relation(
        "stereoisomers",
        "Stereoisomers",
        "The molecules of each pair differ only in their stereochemistry, or in how much of that "
        "is given. The distances do not see stereochemistry.",
    ),
    "salt": Relation(
        "salts",
        "Other salts of one molecule",
        "The molecules of each pair are alike once counter-ions, solvents and charges are removed.",
    ),
    "lookalike": Relation(
        "lookalikes",
        "Different {noun}s at distance 0",
        "The two {noun}s of each pair differ, and yet this distance cannot tell them apart.",
    ),
}
_NO_STEREOCHEMISTRY = (
    "Some molecules have the same atoms and bonds, but their stereochemistry is not known, so it "
    "is undecided whether they are copies. Read them from SMILES or an SDF file, with RDKit."
)
_INVALID = (
    "Some molecules have the same atoms and bonds but fail RDKit's checks, so it is undecided "
    "whether they are copies."
)


@dataclass(frozen=True, eq=False)
class Relatives(CollectionResult):
    """Each graph's closest relation to another, in `kinds` and `partners`; or "" and −1."""

    kinds: NDArray[Any]
    partners: Ints
    noun: str  # "graph" or "molecule"
    notes: tuple[str, ...]

    def of_kind(self, kind: str) -> Ints:
        """Return the graphs of one kind, such as "salt". No graph is of two kinds."""
        return np.flatnonzero(self.kinds == kind)

    @property
    def copies(self) -> Ints:
        """The graphs that are the same as their partner."""
        return self.of_kind("copy")

    @property
    def undecided(self) -> Ints:
        """The graphs that were neither shown to be copies nor shown not to be."""
        return self.of_kind("undecided")

    @property
    def stereoisomers(self) -> Ints:
        """The molecules that differ from their partner only in stereochemistry."""
        return self.of_kind("stereoisomer")

    @property
    def salts(self) -> Ints:
        """The molecules that are another salt or charged form of their partner's parent."""
        return self.of_kind("salt")

    @property
    def lookalikes(self) -> Ints:
        """The graphs at distance 0 from their partner that are of none of the other kinds."""
        return self.of_kind("lookalike")

    def relations(self) -> dict[str, Relation]:
        """Return the kinds that occur, each with its title and meaning."""
        return {
            kind: Relation(*(text.format(noun=self.noun) for text in relation))
            for kind, relation in RELATIONS.items()
            if kind in self.kinds
        }

    def other_counts(self) -> list[str]:
        """Return the count of each kind that occurs, other than copies, in words."""
        others = [pair for pair in self.relations().items() if pair[0] != "copy"]
        return [f"{relation.title}: {len(self.of_kind(kind)):,}." for kind, relation in others]


@cache
def _parent_steps() -> tuple[Any, ...]:
    from rdkit.Chem.MolStandardize import rdMolStandardize as standardize
    from rdkit.Chem.SaltRemover import SaltRemover

    # Known counter-ions go first, since some are larger than their parents.
    return (
        partial(SaltRemover().StripMol, dontRemoveEverything=True),
        standardize.FragmentRemover().remove,
        standardize.LargestFragmentChooser(preferOrganic=True).choose,
        standardize.Uncharger().uncharge,
    )


def _forms(graph: Graph) -> tuple[str, str, str] | None:
    """Return the canonical SMILES of a molecule, of it without stereochemistry, and of its parent.

    Returns None for a graph that keeps no molecule, and without RDKit.
    """
    try:
        smiles = canonical_smiles(graph)
    except InputError:
        return None
    if smiles is None:
        return None
    chem = rdkit()
    with quiet_rdkit():
        if not set(smiles) & set("@/\\.[") or (molecule := chem.MolFromSmiles(smiles)) is None:
            return smiles, smiles, smiles
        chem.RemoveStereochemistry(molecule)
        molecule = chem.RemoveHs(molecule)
        flat = chem.MolToSmiles(molecule)
        for step in _parent_steps():
            molecule = step(molecule)
        return smiles, flat, chem.MolToSmiles(molecule)


def _is_valid(smiles: str) -> bool:
    with quiet_rdkit():
        return rdkit().MolFromSmiles(smiles) is not None


def _first_equal(keys: Iterable[Hashable]) -> Ints:
    """Return the position of the first key that equals each. None equals no other."""
    seen: dict[Hashable, int] = {}
    return np.array([k if key is None else seen.setdefault(key, k) for k, key in enumerate(keys)])


def relate(
    graphs: Sequence[Graph], at_zero: Ints, before: Ints, progress: Progress | None
) -> tuple[NDArray[Any], Ints, str, tuple[str, ...]]:
    """Relate each graph to those numbered below its entry in `before`, as `Relatives` has it.

    `at_zero` gives each graph an earlier one at distance 0, or else itself. Molecules are compared
    by RDKit, whatever their distance, and other graphs by a test of isomorphism.
    """
    forms = []
    for k, graph in enumerate(graphs):
        forms.append(_forms(graph))
        if progress is not None and k % 100 == 0:
            progress(0.5 * k / len(graphs))
    same, flat, parent = (_first_equal(f and f[level] for f in forms) for level in range(3))
    every = np.arange(len(graphs))
    no_smiles = np.array([form is None for form in forms])
    sizes = np.array([graph.n_nodes for graph in graphs])
    # A copy is at distance 0, and a molecule needs the test only beside a graph without SMILES.
    possible = np.intersect1d(sizes[at_zero != every], sizes[no_smiles])
    among = np.flatnonzero(np.isin(sizes, possible)).tolist()
    equal, undecided = first_isomorphic(graphs, among, part_of(progress, 0.5, 1))
    has_atoms = np.array([is_molecule(graph) for graph in graphs])
    stereo_unknown = np.isin(equal, equal[no_smiles & has_atoms])
    firsts = {
        "copy": np.where(no_smiles & ~has_atoms, equal, same),
        "undecided": np.where(stereo_unknown, equal, np.where(no_smiles, undecided, every)),
        "stereoisomer": flat,
        "salt": parent,
        "lookalike": at_zero,
    }
    kinds = np.full(len(graphs), "", object)
    partners = np.full(len(graphs), -1)
    for kind, first in firsts.items():
        found = (first < before) & (partners < 0)
        kinds[found] = kind
        partners[found] = first[found]
    notes = [_NO_STEREOCHEMISTRY] if stereo_unknown[kinds == "undecided"].any() else []
    # RDKit perceives no stereochemistry in a molecule that fails its checks.
    copies = np.flatnonzero(kinds == "copy").tolist()
    if invalid := [k for k in copies if (form := forms[k]) and not _is_valid(form[0])]:
        kinds[invalid] = "undecided"
        notes.append(_INVALID)
    if progress is not None:
        progress(1.0)
    return kinds, partners, "graph" if no_smiles.all() else "molecule", tuple(notes)
