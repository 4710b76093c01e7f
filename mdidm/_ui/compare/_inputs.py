"""The Compare page's sidebar, and the pair that it describes."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from mdidm._distances import feature_scale
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, StepReport
from mdidm._ui import (
    SCALING,
    SIDES,
    TYPED,
    Waiting,
    b_follows_a,
    built,
    depth_control,
    distances_setting,
    fold,
    follow_a,
    network_picker,
    options_control,
    own_recipe,
    pick_graph,
    send_to,
    shown_pair,
    side_recipe,
    steps_form,
)


@dataclass(frozen=True, eq=False)
class Shown:
    """The two graphs on screen, with their scaling."""

    g: Graph
    h: Graph
    recipes: tuple[Recipe, Recipe]
    scale: float  # of the features, for telling rounding noise from a distance


def _reports(side: str) -> tuple[StepReport, ...]:
    """What this side's own steps achieved. A failure is shown in the main area."""
    try:
        steps = built(side_recipe(side)).steps
    except (InputError, Waiting):
        return ()
    return steps[len(steps) - len(own_recipe(side)["steps"]) :]


def _side(side: str) -> None:
    other = ("A, with changes", b_follows_a(), follow_a) if side == "b" else None
    send = partial(send_to, side)
    pick_graph(SIDES[side], SIDES[side].label, save=send, other=other, folded=True)
    recipe = own_recipe(side)
    if side == "b" or recipe["steps"]:
        steps_form(side, recipe, send if side == "a" else SIDES[side].set, _reports(side))


def inputs() -> tuple[Shown, list[str], int]:
    """Draw the sidebar. Returns the pair, the names of the chosen distances, and the depth."""
    distances = distances_setting()
    with st.sidebar, st.container(gap="xsmall"):
        _side("a")
        _side("b")
        depth = depth_control()
        if (more := fold("Distances and scaling", "distances", ":material/straighten:")).open:
            with more:
                options_control(distances.draw())
                SCALING.draw()
                TYPED.draw()
        if (model := fold("A model's predictions", "model", ":material/network_node:")).open:
            with model:
                network_picker(optional=True)
    recipes = shown_pair()
    g, h = (built(recipe).graph for recipe in recipes)
    return Shown(g, h, recipes, feature_scale([g, h])), distances.get(), depth
