"""The sidebar of the Accuracy and cost page, and the experiment that it describes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from mdidm._distances import Metric, Pair, bracket_effort, seconds
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._recipes import Recipe, generated
from mdidm._transport import Sinkhorn
from mdidm._types import Progress
from mdidm._ui._metrics import chosen_metric, depth_control, options_control
from mdidm._ui._settings import TYPED, Setting
from mdidm._ui._sides import shown_pair
from mdidm._ui._sources import built
from mdidm._ui._work import cached, compute

_Result = TypeVar("_Result")


def _setting(name: str, *arguments: Any, **more: Any) -> Setting[Any]:
    return Setting.of(f"accuracy.{name}", Param(name, *arguments, **more))


_GRAPHS = Setting.choice(
    "accuracy.graphs",
    "Graphs",
    {"example": "Example", "own": "A and B"},
    pills=True,
    help="Two block models with noisy features, or the graphs of the Compare page.",
)
_NODES = _setting("nodes", "Nodes", 40, 10, 1000, (10, 300), 10, help="In each of the two graphs.")
_DENSITY = _setting(
    "p", "Edge chance within a block", 0.5, 0, 1, step=0.05, help="Between blocks it is a fifth."
)
_BLUR = "How far Sinkhorn blurs a plan, in the units of the features."
_REG = _setting("reg", "Regularisation", 0.05, 1e-12, 1e12, (0.01, 1), 0.01, help=_BLUR)
_MAX_ITER = _setting(
    "max_iter", "Iterations allowed", 100, 1, 10_000, (1, 300), help="For each transport problem."
)


@dataclass(frozen=True, eq=False)
class Experiment:
    """The pair and the settings that the page is about."""

    recipes: tuple[Recipe, Recipe]
    graphs: tuple[Graph, Graph]
    metric: Metric
    settings: Sinkhorn

    @property
    def pair(self) -> Pair:
        return cached(Pair, *self.graphs, self.metric)

    def seconds(self, brackets: float, exact: float = 0, settings: Sinkhorn | None = None) -> float:
        """For this many runs of each solver."""
        each = bracket_effort(self.pair, settings or self.settings).work
        return seconds(brackets * each + exact * self.pair.effort.work)

    def memory(self) -> float:
        return bracket_effort(self.pair, self.settings).memory


def _in_round(
    _: int, function: Callable[..., _Result], *args: Any, progress: Progress, **kwargs: Any
) -> _Result:
    return function(*args, progress=progress, **kwargs)


def measure(label: str, function: Callable[..., _Result], *args: Any, **kwargs: Any) -> _Result:
    """`compute`, for timings. All visitors share them, until one asks for a round of her own."""
    timing_round = st.session_state.get("timing round", 0)
    result: _Result = compute(label, _in_round, timing_round, function, *args, **kwargs)
    return result


def _recipes() -> tuple[Recipe, Recipe]:
    if _GRAPHS.draw() == "own":
        return shown_pair()
    nodes, p = _NODES.draw(), _DENSITY.draw()
    shape = {"nodes": nodes, "p": p, "q": p / 5, "features": "noisy"}
    return generated("block-model", 0, **shape), generated("block-model", 1, **shape)


def experiment() -> Experiment:
    """Draw the sidebar, and return what it describes."""
    with st.sidebar, st.container(gap="xsmall"):
        a, b = _recipes()
        depth, settings = depth_control(), Sinkhorn(_REG.draw(), _MAX_ITER.draw())
        options_control(["mean-didm"])
        TYPED.draw()
        st.button(
            "Measure again",
            icon=":material/timer:",
            on_click=lambda: st.session_state.update({"timing round": time.monotonic_ns()}),
            help="Times are measured on this host, and other work on it slows them.",
        )
    graphs = built(a).graph, built(b).graph
    return Experiment((a, b), graphs, chosen_metric("mean-didm", depth), settings)
