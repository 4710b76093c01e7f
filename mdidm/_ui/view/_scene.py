"""The two forms of the component: one graph to edit, and two to compare."""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from mdidm._charts import ACCENT, GREY, REMOVED, by_features, shades
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._perturbations import HAND_EDITS, Changes, changes
from mdidm._recipes import Built, Recipe
from mdidm._types import Ints
from mdidm._ui import built, cached, without_scaling
from mdidm._ui.view._arrangement import Arrangement, arrangement
from mdidm._ui.view._component import Action, as_text, mount
from mdidm._ui.view._editing import Editing
from mdidm._ui.view._panel import marks, panel
from mdidm._ui.view._reasons import reasons
from mdidm.analysis import Overview

_COLOURS = as_text(
    inks={"edge": GREY, "added": ACCENT, "changed": ACCENT, "removed": REMOVED},
    ramp=shades(np.linspace(0, 1, 48)),
)


def _changes(before: Graph, after: Graph, origin: Ints | None) -> Changes | None:
    try:
        return None if origin is None else changes(before, after, origin)
    except InputError:  # features that cannot be matched; the distances will say why
        return None


def _drawn(
    graphs: Sequence[Graph],
    unscaled: Sequence[Graph],
    places: Sequence[Arrangement],
    before: Graph,
    origin: Ints | None,
    headings: Sequence[Mapping[str, str]] = ({},),
) -> str:
    """The last graph is marked where it differs from `before`, and the first of two likewise."""
    colouring, changed = by_features(graphs), _changes(before, unscaled[-1], origin)
    panels = [
        panel(*each, colouring, side, marks(changed, after=side == len(graphs) - 1))
        | dict(headings[side])
        for side, each in enumerate(zip(graphs, unscaled, places, strict=True))
    ]
    if changed is not None:  # one frame, so that a node is in the same place in both
        reach = np.max([each["reach"] for each in panels], axis=0).tolist()
        panels = [each | {"reach": reach} for each in panels]
    dashes = colouring.dashes().items()
    relations = [(name, dash.replace("px", "").replace("solid", "")) for name, dash in dashes]
    return as_text(panels=panels, relations=relations)


def _reasons(overview: Overview | None, increment: bool) -> str:
    return as_text(reasons=overview and reasons(overview, increment))


def editor(
    key: str,
    load: Callable[[], Recipe],
    save: Callable[[Recipe], None],
    shown: Graph | None = None,
) -> None:
    """One graph to edit in place, with its edits marked.

    `load` gives its recipe without a scaling, and `save` keeps a new one. `shown` is the graph
    with its features scaled, if they are.
    """
    recipe, editing = load(), Editing(key, lambda: [load()], lambda both: save(both[0]))
    steps, done = recipe["steps"], built(recipe)
    first = max(
        (k for k, s in enumerate(steps, 1) if s["perturbation"] not in HAND_EDITS), default=0
    )
    before, origin = built(recipe | {"steps": steps[:first]}).graph, done.origin_after(first)
    graphs, places = [shown or done.graph], [arrangement(done, steps)]
    drawn = cached(_drawn, graphs, [done.graph], places, before, origin)
    rest = as_text(tiles=[], notes=[], reference="", reasons=None, **editing.state([recipe]))
    mount(key, [_COLOURS, drawn, rest], editing.act)


def _origin(a: Recipe, b: Recipe, made: Sequence[Built]) -> Ints | None:
    """Each node of B in A, or -1, if both were made from one graph."""
    if a["source"] != b["source"]:
        return None
    both = zip(a["steps"], b["steps"], strict=False)
    shared = len(list(takewhile(lambda steps: steps[0] == steps[1], both)))
    mine, theirs = (each.origin_after(shared) for each in made)
    in_a = np.full(max(mine.max(), theirs.max()) + 2, -1)
    in_a[mine[::-1]], in_a[-1] = np.arange(len(mine))[::-1], -1
    return np.asarray(in_a[theirs])


def linked_view(
    editing: Editing,
    graphs: Sequence[Graph],
    titles: Sequence[str],
    overview: Overview | None,
    extras: Mapping[str, Any],
    actions: Mapping[str, Callable[[Action], None]],
) -> None:
    """A and B, the heatmaps and the plan of `overview`, and what `extras` add to the scene.

    `graphs` are the two of `editing`, scaled. `actions` handle all that is no edit, by its name.
    """
    a, b = recipes = editing.load()
    made = [built(without_scaling(recipe)) for recipe in recipes]
    places = [arrangement(made[0], a["steps"]), arrangement(made[1], b["steps"])]
    unscaled = [each.graph for each in made]
    headings = [{"side": side, "title": title} for side, title in zip("AB", titles, strict=True)]
    parts = [
        _COLOURS,
        cached(_drawn, graphs, unscaled, places, unscaled[0], _origin(a, b, made), headings),
        cached(_reasons, overview, extras["increment"]),
        as_text(**editing.state(recipes), **extras),
    ]
    mount(editing.key, parts, lambda action: actions.get(action["do"], editing.act)(action))
