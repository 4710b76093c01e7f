"""A recipe's nodes as the editor knows them: each keeps its place and its id through every step."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._charts import free_place, inherited, layout
from mdidm._generators import first_of_each
from mdidm._recipes import Built, Recipe, from_recipe, of_source
from mdidm._types import Floats, Ints
from mdidm._ui import cached


@dataclass(frozen=True, eq=False)
class Arrangement:
    """An edit names nodes by id, so that it still finds them after others have come or gone."""

    points: Floats
    ids: Ints
    reach: Floats  # half the width and height of the frame, which does not shrink with an edit
    stamp: str  # of the graph that the ids started from


def _arrange(done: Built, steps: Sequence[Recipe]) -> Arrangement:
    start = points = cached(layout, done.base) if done.positions is None else done.positions
    ids, issued = np.arange(len(points)), len(points)
    for k, (step, report) in enumerate(zip(steps, done.steps, strict=True)):
        name, params, origin = step["perturbation"], step["params"], report.origin
        new = (origin < 0) | ~first_of_each(origin)
        if name == "add-node":
            points = np.vstack([points, free_place(points, points[params["like"]])])
        elif new.any():
            so_far = of_source({"dataset": "base"}) | {"steps": steps[: k + 1]}
            start = points = inherited(points, origin, from_recipe(so_far, done.base))
        else:
            points = points[origin]
        if name == "move-node":
            points[params["node"]] = params["x"], params["y"]
        ids = np.where(new, issued + np.cumsum(new) - 1, ids[origin])
        issued += int(new.sum())
    reach = np.abs(np.vstack([start, points, [0.6, 0.6]])).max(axis=0)
    return Arrangement(points, ids, reach, f"{zlib.crc32(done.base.digest.encode()):x}")


def arrangement(done: Built, steps: Sequence[Recipe]) -> Arrangement:
    """The nodes of a built recipe, given its steps."""
    return cached(_arrange, done, steps)
