"""The single edits of a molecule, and which sets of them make another valid one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mdidm import _perturbations as perturbations
from mdidm._audit._edits import CandidateEdits, Edit, NodeTypes
from mdidm._errors import InputError
from mdidm._graphs import Graph, quiet_rdkit, rdkit, to_rdkit
from mdidm._models import Model
from mdidm._perturbations import BOND_NAMES, Step
from mdidm._types import Ints

#: The most sets of one molecule's edits that are in hand at a time.
CHUNK = 512


@dataclass(frozen=True, eq=False)
class MoleculeEdits(CandidateEdits):
    """A row of `table` is (-2, a, b, c): `edits[c]`, at the atom a = b or the bond a–b."""

    edits: Sequence[dict[str, Any]]

    @cached_property
    def molecule(self) -> Any:
        return to_rdkit(self.graph)

    @cached_property
    def is_editable(self) -> bool:
        """Whether the unedited molecule passes RDKit's checks."""
        with quiet_rdkit():
            return not rdkit().DetectChemistryProblems(self.molecule)

    def _chosen(self, chosen: Iterable[int]) -> list[dict[str, Any]]:
        return [self.edits[c] for c in self.table[list(chosen), 3].tolist()]

    def edit(self, index: int) -> Edit:
        (edit,) = self._chosen([index])
        text = perturbations.describe_molecule_edit(self.molecule, edit)
        return Edit(edit["kind"], tuple(edit["atoms"]), edit.get("element"), None, text)

    def steps(self, chosen: Iterable[int]) -> tuple[Step, ...]:
        return tuple(perturbations.molecule_steps(self._chosen(chosen)))

    def id_of(self, chosen: Iterable[int]) -> str:
        parts = [self.id]
        for edit in self._chosen(chosen):
            more = [edit[key] for key in ("element", "order") if key in edit]
            parts.append("-".join(map(str, [edit["kind"], *edit["atoms"], *more])))
        return "_".join(parts)

    def distinct(self, sets: Ints, seen: set[str] | None) -> Ints:
        """Return the sets that make a valid molecule not in `seen`, and add those to it."""
        kept = []
        for position, chosen in enumerate(sets.tolist() if self.is_editable else []):
            try:
                _, smiles = edited_molecule(self, *chosen)
            except InputError:
                continue
            if seen is None or smiles not in seen:
                kept.append(position)
            if seen is not None:
                seen.add(smiles)
        return sets[kept]


@lru_cache(CHUNK)  # each is made once to be checked, and again to be featurised
def edited_molecule(edits: MoleculeEdits, *chosen: int) -> tuple[Any, str]:
    """Return the molecule after a set, and its canonical SMILES. Raises if there is none."""
    molecule = plain = perturbations.edit_molecule(edits.molecule, edits._chosen(chosen))
    if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
        with quiet_rdkit():
            plain = rdkit().RemoveHs(molecule)
    return molecule, rdkit().MolToSmiles(plain)


def elements_of(graphs: Iterable[Graph]) -> list[str]:
    """Return the non-metals in these molecules, for which an atom may be swapped."""
    found = {str(each) for graph in graphs for each in graph.node_attributes["element"]}
    return sorted(found & perturbations.NON_METALS)


def lacking_inputs(model: Model, graphs: Sequence[Graph], kinds: Sequence[str]) -> list[str]:
    """Return the elements and bonds that these edits bring in, and the model has no column for."""
    columns: dict[str, str] = {}
    if "add-group" in kinds:
        columns |= {element: f"element={element}" for element in perturbations.GROUPS}
    if "change-bond" in kinds:
        columns |= {f"{name} bond": f"bond={name}" for name in BOND_NAMES.values()}
    graph = max(graphs, key=lambda each: each.n_edges)
    return [name for name, column in columns.items() if model.lacks_column(graph, column)]


def chemical_edits(
    graphs: Sequence[Graph],
    types: Sequence[NodeTypes | None],
    kinds: Sequence[str],
    lacking: Sequence[str],
) -> list[CandidateEdits]:
    """List each molecule's edits of these kinds, other than those that bring in what is lacking."""

    def brings_in(edit: dict[str, Any]) -> str | None:
        return f"{BOND_NAMES[edit['order']]} bond" if "order" in edit else edit.get("element")

    elements = elements_of(graphs)
    found: list[CandidateEdits] = []
    for k, graph in enumerate(graphs):
        edits = perturbations.molecule_edits(to_rdkit(graph), kinds, elements)
        edits = [edit for edit in edits if brings_in(edit) not in lacking]
        rows = [(-2, edit["atoms"][0], edit["atoms"][-1], c) for c, edit in enumerate(edits)]
        table = np.array(rows, dtype=np.int64).reshape(-1, 4)
        found.append(MoleculeEdits(graph, f"g{k}", table, types[k], table[:0, 0], edits))
    return found
