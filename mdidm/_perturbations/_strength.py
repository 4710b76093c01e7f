"""A perturbation as recipe steps of one strength, for sweeps and for changed copies."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._graphs import Graph
from mdidm._params import Param, look_up
from mdidm._perturbations._registry import PERTURBATIONS, apply_perturbation
from mdidm._types import Ints

Step = dict[str, Any]  # as in a recipe
#: The strength of a perturbation that has none of its own.
_TIMES = Param("times", "Times applied", 1, 0, 100, (0, 8), 1)


def strength_of(name: str) -> Param:
    """The setting that makes this perturbation stronger."""
    entry = look_up(PERTURBATIONS, name, "perturbation")
    return next((param for param in entry.params if param.name == entry.strength), _TIMES)


def steps_of(name: str, strength: float, seed: int) -> tuple[Step, ...]:
    """The steps that apply this perturbation at this strength."""
    param = strength_of(name)
    if param is _TIMES:
        seeds = ((100 * seed + k) % 2**31 for k in range(int(strength)))
        return tuple({"perturbation": name, "params": {}, "seed": each} for each in seeds)
    value = type(param.default)(strength)
    return ({"perturbation": name, "params": {param.name: value}, "seed": seed},)


def after_steps(graph: Graph, steps: Sequence[Step]) -> tuple[Graph, Ints]:
    """The graph after these steps, and where each of its nodes was before, or -1."""
    origin = np.arange(graph.n_nodes)
    for step in steps:
        done = apply_perturbation(graph, step["perturbation"], step["seed"], **step["params"])
        graph, origin = done.graph, np.append(origin, -1)[done.origin]
    return graph, origin
