"""Recipes, links and saved workspaces."""

from mdidm._recipes._example_collection import (
    BUILT_IN,
    example_collection,
    example_molecules,
    example_molecules_folder,
)
from mdidm._recipes._feature_edits import change_features
from mdidm._recipes._json import decode_link, encode_link
from mdidm._recipes._recipe import (
    MAX_STEPS,
    Built,
    Recipe,
    StepReport,
    after_recipe_steps,
    build,
    check_recipe,
    from_recipe,
    generated,
    of_source,
    with_step,
)
from mdidm._recipes._workspace import Workspace

__all__ = [
    "BUILT_IN",
    "MAX_STEPS",
    "Built",
    "Recipe",
    "StepReport",
    "Workspace",
    "after_recipe_steps",
    "build",
    "change_features",
    "check_recipe",
    "decode_link",
    "encode_link",
    "example_collection",
    "example_molecules",
    "example_molecules_folder",
    "from_recipe",
    "generated",
    "of_source",
    "with_step",
]
