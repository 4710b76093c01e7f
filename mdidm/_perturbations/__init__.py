"""Changes to a graph: random ones of a given strength, and single edits."""

from mdidm._perturbations._changes import Changes, changes
from mdidm._perturbations._chemical_edits import (
    BOND_NAMES,
    CHEMICAL_EDITS,
    GROUPS,
    NON_METALS,
    describe_molecule_edit,
    molecule_edits,
    molecule_steps,
)
from mdidm._perturbations._derived import derived_features, has_derived_features
from mdidm._perturbations._editing import Edges, induced, unused_names
from mdidm._perturbations._feature_changes import label_columns
from mdidm._perturbations._molecule_editing import edit_molecule
from mdidm._perturbations._registry import (
    FIXED_FEATURES,
    HAND_EDITS,
    OFFERED,
    PERTURBATIONS,
    Step,
    after_steps,
    apply_perturbation,
    perturb,
    steps_of,
    strength_of,
)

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
    "Edges",
    "Step",
    "after_steps",
    "apply_perturbation",
    "changes",
    "derived_features",
    "describe_molecule_edit",
    "edit_molecule",
    "has_derived_features",
    "induced",
    "label_columns",
    "molecule_edits",
    "molecule_steps",
    "perturb",
    "steps_of",
    "strength_of",
    "unused_names",
]
