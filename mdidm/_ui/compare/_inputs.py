"""The Compare page's sidebar, and the pair that it describes."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from mdidm._charts import inherited, layout
from mdidm._distances import feature_scale
from mdidm._errors import InputError
from mdidm._graphs import Graph, shared_scaling
from mdidm._perturbations import Changes, changes
from mdidm._recipes import Recipe, StepReport
from mdidm._types import Floats
from mdidm._ui import _jobs, _metrics, _recipe_form, _sides, _state, _widgets

SCALINGS = {"none": "As they are", "standard": "Mean 0, variance 1", "range": "From 0 to 1"}


@dataclass(frozen=True, eq=False)
class Shown:
    """The two graphs on screen."""

    g: Graph
    h: Graph
    recipes: tuple[Recipe, Recipe]
    layouts: tuple[Floats, Floats]
    changes: Changes | None  # if B comes from A
    scale: float  # of the features, for telling rounding noise from a distance


def _reports(side: str) -> tuple[StepReport, ...]:
    """What this side's own steps achieved. A failure is shown in the main area."""
    try:
        steps = _sides.built(_sides.recipe_of(side)).steps
    except (InputError, _jobs.Waiting):
        return ()
    return steps[len(steps) - len(_sides.stored(side)["steps"]) :]


def _side(side: str) -> None:
    recipe, save = _sides.stored(side), partial(_state.store, side)
    other, send = None, partial(_sides.send, side)
    if side == "b":
        other = "A, with changes", _sides.b_follows_a(), partial(_state.store, "b.follows", True)
    kind = _recipe_form.source_picker(f"**Graph {side.upper()}**", side, recipe, send, other)
    if kind != "other":
        _recipe_form.source_form(kind, side, recipe, send, folded=True)
    if side == "b" or recipe["steps"]:
        _recipe_form.steps_form(side, recipe, save, _reports(side))


def sidebar() -> tuple[list[str], int]:
    """Draw the inputs. Returns the names of the chosen distances, and the depth."""
    with st.sidebar, st.container(gap="xsmall"):
        _side("a")
        _side("b")
        depth = _metrics.depth_control()
        names = _metrics.names_control()
        _metrics.options_control(names)
        _widgets.choice("Numeric features of both", SCALINGS, "compare.scaling")
        _widgets.control(_widgets.TYPED, "typed")
    return names, depth


def _arranged(a: Recipe, b: Recipe, g: Graph, h: Graph, follows: bool) -> Shown:
    first = _jobs.cached(("layout", g), partial(layout, g))
    if not follows:
        second = _jobs.cached(("layout", h), partial(layout, h))
        return Shown(g, h, (a, b), (first, second), None, feature_scale([g, h]))
    origin = _sides.built(b).origin_after(len(a["steps"]))
    layouts = first, inherited(first, origin, h)
    return Shown(g, h, (a, b), layouts, changes(g, h, origin), feature_scale([g, h]))


def _graph(side: str, recipe: Recipe) -> Graph:
    try:
        return _sides.built(recipe).graph
    except InputError as error:
        raise InputError(f"Graph {side}: {error}") from None


def pair() -> Shown:
    a, b, follows = _sides.recipe_of("a"), _sides.recipe_of("b"), _sides.b_follows_a()
    g, h = _graph("A", a), _graph("B", b)
    if shared := shared_scaling([g, h], _state.workspace().settings["compare.scaling"]):
        a, b = a | {"scaling": shared}, b | {"scaling": shared}
        g, h = _graph("A", a), _graph("B", b)
    return _jobs.cached(("pair", a, b, g, h, follows), lambda: _arranged(a, b, g, h, follows))
