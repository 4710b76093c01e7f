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
    find_collection,
    from_recipe,
    generated,
    of_source,
    with_features,
    with_step,
)
from mdidm._recipes._script import collection_lines, graph_lines
from mdidm._recipes._workspace import Workspace

__all__ = [
    "MAX_STEPS",
    "Built",
    "Recipe",
    "StepReport",
    "Workspace",
    "build",
    "check_recipe",
    "collection_lines",
    "decode_link",
    "encode_link",
    "example_collection",
    "find_collection",
    "from_recipe",
    "generated",
    "graph_lines",
    "of_source",
    "with_features",
    "with_step",
]
