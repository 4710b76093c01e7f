"""How a graph is related to an earlier one: as a copy, a stereoisomer, a salt or a lookalike."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import Graph, canonical_smiles, is_molecule, quiet_rdkit, rdkit
from mdidm._types import Ints, Progress, part_of
from mdidm.analysis._collection._isomorphism import matches

#: A graph has the first of these that holds.
COPY = "copy"
UNDECIDED = "undecided"
STEREOISOMER = "stereoisomer"
SALT = "salt"
LOOKALIKE = "lookalike"
KINDS = COPY, UNDECIDED, STEREOISOMER, SALT, LOOKALIKE

_NO_STEREOCHEMISTRY = (
    "Some molecules have the same atoms and bonds, but their stereochemistry is not known, so it "
    "is undecided whether they are copies. Read them from SMILES or an SDF file, with RDKit."
)
_UNSOUND = (
    "Some molecules have the same atoms and bonds but fail RDKit's checks, so it is undecided "
    "whether they are copies."
)


@dataclass(frozen=True, eq=False)
class Relatives:
    """Each graph's closest `kind` of relation to another, its `partner`; or "" and −1."""

    kind: NDArray[Any]
    partner: Ints
    of_molecules: bool
    notes: tuple[str, ...]

    @property
    def noun(self) -> str:
        """What to call one of these graphs."""
        return "molecule" if self.of_molecules else "graph"

    def of_kind(self, kind: str) -> Ints:
        """Return the graphs of this kind."""
        return np.flatnonzero(self.kind == kind)

    def titles(self) -> dict[str, str]:
        """Return the kinds that can occur among these graphs, each with its name in the plural."""
        titles = {COPY: "Copies"}
        if UNDECIDED in self.kind:
            titles[UNDECIDED] = "Possible copies"
        if self.of_molecules:
            titles[STEREOISOMER] = "Stereoisomers"
            titles[SALT] = "Other salts of one molecule"
        return titles | {LOOKALIKE: f"Different {self.noun}s at distance 0"}

    def about_others(self) -> str:
        """Return the count of each kind other than copies, in words."""
        others = {kind: title for kind, title in self.titles().items() if kind != COPY}
        return " ".join(f"{title}: {len(self.of_kind(kind)):,}." for kind, title in others.items())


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


def _is_sound(smiles: str) -> bool:
    with quiet_rdkit():
        return rdkit().MolFromSmiles(smiles) is not None


def _first_equal(keys: Iterable[Hashable]) -> Ints:
    """Return the position of the first key that equals each. None equals no other."""
    seen: dict[Hashable, int] = {}
    return np.array([k if key is None else seen.setdefault(key, k) for k, key in enumerate(keys)])


def relatives(
    graphs: Sequence[Graph], at_zero: Ints, before: Ints, progress: Progress | None
) -> Relatives:
    """Relate each graph to those numbered below its entry in `before`.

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
    bare = np.array([form is None for form in forms])
    sizes = np.array([graph.n_nodes for graph in graphs])
    # A copy is at distance 0, and a molecule needs the test only beside a graph that keeps none.
    possible = np.intersect1d(sizes[at_zero != every], sizes[bare])
    among = np.flatnonzero(np.isin(sizes, possible))
    equal, undecided = matches(graphs, among.tolist(), part_of(progress, 0.5, 1))
    atoms = np.array([is_molecule(graph) for graph in graphs])
    stereo_unknown = np.isin(equal, equal[bare & atoms])
    levels = {
        COPY: np.where(bare & ~atoms, equal, same),
        UNDECIDED: np.where(stereo_unknown, equal, np.where(bare, undecided, every)),
        STEREOISOMER: flat,
        SALT: parent,
        LOOKALIKE: at_zero,
    }
    kind = np.full(len(graphs), "", object)
    partner = np.full(len(graphs), -1)
    for name, first in levels.items():
        found = (first < before) & (partner < 0)
        kind[found] = name
        partner[found] = first[found]
    notes = [_NO_STEREOCHEMISTRY] if stereo_unknown[kind == UNDECIDED].any() else []
    # RDKit perceives no stereochemistry in a molecule that fails its checks.
    repeated = np.flatnonzero(kind == COPY).tolist()
    if unsound := [k for k in repeated if (form := forms[k]) and not _is_sound(form[0])]:
        kind[unsound] = UNDECIDED
        notes.append(_UNSOUND)
    if progress is not None:
        progress(1.0)
    return Relatives(kind, partner, not bare.all(), tuple(notes))
