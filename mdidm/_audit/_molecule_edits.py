"""The single edits of a molecule, and which sets of them make another valid one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._audit._edits import CandidateEdits, Edit
from mdidm._audit._node_types import NodeTypes
from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    has_own_features,
    like_molecules,
    quiet_rdkit,
    rdkit,
    tensors_of,
    to_rdkit,
)
from mdidm._models import Model
from mdidm._perturbations import (
    BOND_NAMES,
    GROUPS,
    NON_METALS,
    Step,
    describe_molecule_edit,
    edit_molecule,
    molecule_edits,
    molecule_steps,
)
from mdidm._types import Ints

#: The kind in `table` of every edit of a molecule.
_CHEMICAL = -2


@dataclass(frozen=True, eq=False)
class MoleculeEdits(CandidateEdits):
    """A row of `table` is (-2, a, b, c): `edits[c]`, at the atom a = b or the bond a–b."""

    edits: Sequence[dict[str, Any]] = ()
    #: The molecules of the sets that `distinct` last let through, with their canonical SMILES.
    _made: dict[tuple[int, ...], tuple[Any, str]] = field(default_factory=dict, repr=False)

    @cached_property
    def molecule(self) -> Any:
        return to_rdkit(self.graph)

    @cached_property
    def is_valid(self) -> bool:
        """Whether the unedited molecule passes RDKit's checks, without which it has no edits."""
        with quiet_rdkit():
            return not rdkit().DetectChemistryProblems(self.molecule)

    def _chosen(self, chosen: Iterable[int]) -> list[dict[str, Any]]:
        return [self.edits[c] for c in self.table[list(chosen), 3].tolist()]

    def edit(self, index: int) -> Edit:
        (edit,) = self._chosen([index])
        text = describe_molecule_edit(self.molecule, edit)
        return Edit(edit["kind"], tuple(edit["atoms"]), edit.get("element"), None, text)

    def steps(self, chosen: Iterable[int]) -> tuple[Step, ...]:
        return tuple(molecule_steps(self._chosen(chosen)))

    def id_of(self, chosen: Iterable[int]) -> str:
        parts = [self.id]
        for edit in self._chosen(chosen):
            more = [edit[key] for key in ("element", "order") if key in edit]
            parts.append("-".join(map(str, [edit["kind"], *edit["atoms"], *more])))
        return "_".join(parts)

    def edited_molecule(self, chosen: Ints) -> tuple[Any, str]:
        """Return the molecule after a set, and its canonical SMILES. Raises if there is none."""
        if (known := self._made.get(tuple(chosen.tolist()))) is not None:
            return known
        molecule = edit_molecule(self.molecule, self._chosen(chosen))
        return molecule, _canonical(molecule)

    def distinct(self, sets: Ints, seen: set[str] | None) -> Ints:
        """Return the sets that make a valid molecule not in `seen`, and add those to it."""
        self._made.clear()
        kept = []
        for position, chosen in enumerate(sets if self.is_valid else sets[:0]):
            try:
                molecule, smiles = self.edited_molecule(chosen)
            except InputError:
                continue
            if seen is None or smiles not in seen:
                self._made[tuple(chosen.tolist())] = molecule, smiles
                kept.append(position)
            if seen is not None:
                seen.add(smiles)
        return sets[kept]

    @cached_property
    def is_plain(self) -> bool:
        """Whether the graph holds nothing but its molecule, so that `featurised` may be used."""
        graph = self.graph
        return graph.equal_masses and tensors_of(graph) is None and has_own_features(graph)

    def featurised(self, sets: Ints) -> list[Graph]:
        """Return the graphs after these sets, made together, which is much faster than `edited`."""
        return like_molecules(self.graph, [self.edited_molecule(chosen)[0] for chosen in sets])

    def forget_molecules(self) -> None:
        """Free what `distinct` has kept."""
        self._made.clear()


def _canonical(molecule: Any) -> str:
    chem = rdkit()
    if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
        with quiet_rdkit():
            molecule = chem.RemoveHs(molecule)
    return str(chem.MolToSmiles(molecule))


def elements_of(graphs: Iterable[Graph]) -> list[str]:
    """Return the non-metals in these molecules, for which an atom may be swapped."""
    found = {str(each) for graph in graphs for each in graph.node_attributes["element"]}
    return sorted(found & NON_METALS)


def lacking_columns(model: Model, graphs: Sequence[Graph], kinds: Sequence[str]) -> tuple[str, ...]:
    """Return the elements and bonds that these edits bring in, and the model has no column for."""
    columns = []
    if "add-group" in kinds:
        columns += [f"element={element}" for element in GROUPS]
    if "change-bond" in kinds:
        columns += [f"bond={name}" for name in BOND_NAMES.values()]
    graph = max(graphs, key=lambda each: each.n_edges)
    return tuple(column for column in columns if model.lacks_column(graph, column))


def _new_column(edit: Mapping[str, Any]) -> str | None:
    """Return the one-hot column of the element or the bond that an edit brings in, if any."""
    if "order" in edit:
        return f"bond={BOND_NAMES[edit['order']]}"
    return f"element={edit['element']}" if "element" in edit else None


def chemical_edits(
    graph: Graph,
    index: int,
    kinds: Sequence[str],
    types: NodeTypes | None,
    elements: Sequence[str],
    lacking: Sequence[str],
) -> MoleculeEdits:
    """List a molecule's edits of these kinds, other than those that need a `lacking` column.

    An atom may be swapped for any of `elements`.
    """
    edits = molecule_edits(to_rdkit(graph), kinds, elements)
    edits = [edit for edit in edits if _new_column(edit) not in lacking]
    rows = [(_CHEMICAL, edit["atoms"][0], edit["atoms"][-1], c) for c, edit in enumerate(edits)]
    table = np.array(rows, dtype=np.int64).reshape(-1, 4)
    return MoleculeEdits(graph, f"g{index}", table, types, table[:0, 0], edits)
