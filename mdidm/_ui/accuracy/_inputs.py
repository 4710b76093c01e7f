"""The sidebar of the Accuracy and cost page, and the experiment that it describes."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from mdidm._distances import MeanDIDM, Pair, feature_scale
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._recipes import generated
from mdidm._transport import Sinkhorn
from mdidm._ui import _jobs, _metrics, _sides, _widgets

_SOURCES = {"example": "Example", "own": "A and B"}
_NODES = Param("nodes", "Nodes", 40, 10, 1000, (10, 300), 10, help="In each of the two graphs.")
_DENSITY = Param(
    "p",
    "Edge chance within a block",
    0.5,
    0,
    1,
    step=0.05,
    help="Between the two blocks it is a fifth of this.",
)
_REG = Param(
    "reg",
    "Regularisation",
    0.05,
    1e-12,
    1e12,
    (0.01, 1),
    0.01,
    help="How far Sinkhorn blurs a plan, in the units of the features.",
)
_MAX_ITER = Param(
    "max_iter", "Iterations allowed", 100, 1, 10_000, (1, 300), help="For each transport problem."
)


@dataclass(frozen=True, eq=False)
class Experiment:
    g: Graph
    h: Graph
    metric: MeanDIDM
    settings: Sinkhorn
    pair: Pair
    scale: float  # of the features, for telling rounding noise from a distance

    def key(self, job: str, *more: Any) -> tuple[Any, ...]:
        """The inputs of a timed job on this pair."""
        return job, self.g, self.h, self.metric, timing_round(), *more


def timing_round() -> int:
    """Timings are shared by all visitors; a visitor who asks for new ones moves to a new round."""
    return int(st.session_state.get("timing round", 0))


def _new_round() -> None:
    st.session_state["timing round"] = time.monotonic_ns()


def _recipes() -> list[Any]:
    help = "Two block models with noisy features, or the graphs of the Compare page."
    if _widgets.choice("Graphs", _SOURCES, "accuracy.graphs", pills=True, help=help) == "own":
        return [_sides.recipe_of(side) for side in "ab"]
    nodes = _widgets.control(_NODES, "accuracy.nodes")
    p = _widgets.control(_DENSITY, "accuracy.p")
    shape = {"nodes": nodes, "p": p, "q": p / 5, "features": "noisy"}
    return [generated("block-model", seed=seed, **shape) for seed in (0, 1)]


def sidebar() -> Experiment:
    with st.sidebar, st.container(gap="xsmall"):
        recipes = _recipes()
        depth = _metrics.depth_control()
        reg = _widgets.control(_REG, "accuracy.reg")
        max_iter = _widgets.control(_MAX_ITER, "accuracy.max_iter")
        _metrics.options_control(["mean-didm"])
        _widgets.control(_widgets.TYPED, "typed")
        st.button(
            "Measure again",
            icon=":material/timer:",
            on_click=_new_round,
            help="Times are measured on this host, and other work on it slows them.",
        )
    g, h = (_sides.built(recipe).graph for recipe in recipes)
    metric = _metrics.metric("mean-didm", depth)
    assert isinstance(metric, MeanDIDM)
    pair = _jobs.cached(("pair", g, h, metric), partial(Pair, g, h, metric))
    return Experiment(g, h, metric, Sinkhorn(reg, max_iter), pair, feature_scale([g, h]))
