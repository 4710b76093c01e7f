"""Changes to a graph. Each is a `Step`, a small JSON value, which `apply` carries out."""

from mdidm._perturbations._apply import (
    HAND_EDITS,
    OFFERED,
    Changes,
    apply,
    changes,
    make_step,
    molecule_steps,
    perturb,
    steps_of,
    strength_of,
)
from mdidm._perturbations._chemical_edits import (
    BOND_NAMES,
    CHEMICAL_EDITS,
    GROUPS,
    NON_METALS,
    describe_molecule_edit,
    molecule_edits,
)
from mdidm._perturbations._derived import derived_features, subgraph
from mdidm._perturbations._edge_table import EdgeTable, edge_pairs, induced
from mdidm._perturbations._molecule_editing import edit_molecule
from mdidm._perturbations._nodes import label_columns, unused_names
from mdidm._perturbations._registry import FIXED_FEATURES, PERTURBATIONS, Step

__all__ = [
    "BOND_NAMES",
    "CHEMICAL_EDITS",
    "FIXED_FEATURES",
    "GROUPS",
    "HAND_EDITS",
    "NON_METALS",
    "OFFERED",
    "PERTURBATIONS",
    "Changes",
    "EdgeTable",
    "Step",
    "apply",
    "changes",
    "derived_features",
    "describe_molecule_edit",
    "edge_pairs",
    "edit_molecule",
    "induced",
    "label_columns",
    "make_step",
    "molecule_edits",
    "molecule_steps",
    "perturb",
    "steps_of",
    "strength_of",
    "subgraph",
    "unused_names",
]
