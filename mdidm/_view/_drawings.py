"""A graph as the view knows it: each node keeps its place and its id through every change."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._charts import free_place, inherited_layout
from mdidm._graphs import Graph
from mdidm._perturbations import Step
from mdidm._recipes import Built, after_recipe_steps
from mdidm._types import Floats, Ints

_REPEATING = {"blow-up": "twins", "copies": "copies"}


@dataclass(frozen=True, eq=False)
class GraphSource:
    """Where one of the view's graphs comes from. `build` follows some steps from its source.

    `ids` are those of the source's nodes, if they are not its node numbers.
    """

    title: str
    steps: Sequence[Step]
    build: Callable[[list[Step]], Built]
    ids: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Drawing:
    """A graph with an id and a place for each node.

    A node of the source has its number there as its id. Its twins and copies have that plus
    multiples of `period`, and nodes that were added by hand have negative ids.
    """

    graph: Graph
    ids: Ints
    points: Floats
    period: int
    repeats: str  # "twins", "copies" or nothing
    start: Graph  # the graph before the edits by hand
    steps: tuple[Step, ...] = ()  # that make those edits
    refusal: str = ""  # why the last edit was not made, if it was not


def _turns(origin: Ints) -> Ints:
    """Return for each node how many earlier ones have the same origin."""
    order = np.argsort(origin, kind="stable")
    turns = np.empty_like(origin)
    turns[order] = np.arange(len(origin)) - np.searchsorted(origin[order], origin[order])
    return turns


def _next_ids(ids: Ints, origin: Ints, period: int) -> Ints:
    """Return the ids after a step. They stay the same when the step is made stronger."""
    unused = period * (ids.max() // period + 1)
    turns = _turns(origin)
    added = unused + period * (turns + 1) - 1
    return np.asarray(np.where(origin < 0, added, ids[origin] + unused * turns))


def _huddled(before: Floats, origin: Ints) -> Floats:
    """Return places in which the twins of a node stand close around its old place."""
    twins = np.bincount(origin)[origin]
    angle = 2 * np.pi * _turns(origin) / twins
    radius = np.where(twins > 1, 0.27 / np.sqrt(len(origin)) / np.sin(np.pi / twins.clip(2)), 0)
    ring = np.column_stack([np.cos(angle), 2 * np.sin(angle)])
    return np.asarray(before[origin] + radius[:, None] * ring)


def draw(done: Built, layout: bytes, source_ids: tuple[int, ...], steps_text: str) -> Drawing:
    """Return the drawing of a built recipe.

    The source's layout comes as bytes and the steps as JSON, so that the call can be cached.
    """
    steps = json.loads(steps_text)
    points = np.frombuffer(layout).reshape(-1, 2)
    ids = np.array(source_ids or range(len(points)))
    period = int(ids.max()) + 2
    repeats = []
    for count, (step, report) in enumerate(zip(steps, done.steps, strict=True), 1):
        name = step["perturbation"]
        params = step["params"]
        origin = report.origin
        grows = (origin < 0).any() or _turns(origin).any()
        if name == "add-node":
            points = np.vstack([points, free_place(points, points[params["like"]])])
        elif name == "blow-up":
            points = _huddled(points, origin)
        elif grows:
            so_far = done if count == len(steps) else after_recipe_steps(done.base, steps[:count])
            points = inherited_layout(points, origin, so_far.graph)
        else:
            points = points[origin]
        if name == "move-node":  # a step of earlier releases
            points[params["node"]] = params["x"], params["y"]
        if grows and name in _REPEATING:
            repeats.append(_REPEATING[name])
        ids = _next_ids(ids, origin, period)
    kind = repeats[0] if len(repeats) == 1 else ""
    return Drawing(done.graph, ids, points, period, kind, done.graph)
