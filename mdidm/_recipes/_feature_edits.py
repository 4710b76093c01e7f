"""Carry a recipe's edits over to another choice of features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mdidm import _migrations
from mdidm._graphs import Graph, select_features
from mdidm._perturbations import Step, apply, label_columns, make_step
from mdidm._recipes._recipe import Recipe, check_recipe


def _after(graph: Graph, step: Step) -> Graph:
    return apply(graph, _migrations.current_step(step, graph)).graph


def _value_steps(before: Graph, after: Graph, new: Graph, like: Step) -> tuple[list[Step], int]:
    """Return a step for each changed value whose feature `new` has, and how many it lacks."""
    names = new.feature_names or ()
    is_fixed = like["params"]["fixed_features"]
    steps = []
    lost = 0
    for node, column in np.argwhere(before.features != after.features).tolist():
        name = after.feature_names[column] if after.feature_names else None
        if name not in names:
            lost += 1
            continue
        params = {"node": node, "column": names.index(name), "fixed_features": is_fixed}
        steps.append(make_step("set-features", values=str(after.features[node, column]), **params))
    return steps, lost


def _carried(step: Step, old: Graph, new: Graph) -> tuple[list[Step], int]:
    """Return the steps that do to `new` what `step` does to `old`, and how many edits are lost."""
    name = step["perturbation"]
    params = step["params"]
    if name == "set-label":
        attribute = label_columns(old, params["attribute"])[0]
        if not attribute or not label_columns(new, attribute)[1]:
            return [], 1
        return [step | {"params": params | {"attribute": attribute}}], 0
    if name == "set-features":
        return _value_steps(old, _after(old, step), new, step)
    if name == "add-node" and params["values"].strip():
        plain = make_step(name, step["seed"], **(params | {"values": ""}))
        steps, lost = _value_steps(_after(old, plain), _after(old, step), new, step)
        return [plain, *steps], lost
    return [step], 0


def change_features(
    recipe: Recipe, choice: Mapping[str, Any] | None, source: Graph
) -> tuple[Recipe, int]:
    """Return the recipe with other features, and the number of edits that had to be left out.

    `source` is the graph that the recipe starts from, and a `choice` of None stands for its own
    features. An edit stays if a feature of the same name does.
    """
    old = select_features(source, **recipe["features"]) if "features" in recipe else source
    new = select_features(source, **choice) if choice else source
    steps = []
    left_out = 0
    for step in recipe["steps"]:
        carried, lost = _carried(step, old, new)
        old = _after(old, step)
        for each in carried:
            new = _after(new, each)
        steps += carried
        left_out += lost
    return check_recipe(recipe | {"features": choice, "steps": steps}), left_out
