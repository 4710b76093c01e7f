"""Recipes, links, saved workspaces and the scripts of "Copy as Python"."""

from mdidm._recipes._example_collection import example_collection
from mdidm._recipes._links import decode_link, encode_link
from mdidm._recipes._recipe import (
    MAX_STEPS,
    Built,
    Recipe,
    StepReport,
    build,
    check_recipe,
    from_recipe,
    generated,
    of_source,
    with_atom_feature_choice,
    with_step,
)
from mdidm._recipes._script import comparison_script, graph_code
from mdidm._recipes._workspace import Workspace

__all__ = [
    "MAX_STEPS",
    "Built",
    "Recipe",
    "StepReport",
    "Workspace",
    "build",
    "check_recipe",
    "comparison_script",
    "decode_link",
    "encode_link",
    "example_collection",
    "from_recipe",
    "generated",
    "graph_code",
    "of_source",
    "with_atom_feature_choice",
    "with_step",
]
