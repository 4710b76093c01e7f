"""Changes to a graph: random ones of a given strength, and single edits."""

from mdidm._perturbations._changes import Changes, changes
from mdidm._perturbations._editing import Edges, unused_names
from mdidm._perturbations._registry import PERTURBATIONS, apply_perturbation

__all__ = ["PERTURBATIONS", "Changes", "Edges", "apply_perturbation", "changes", "unused_names"]
