"""What a view shows: the scene that it starts from, and Python's answers to its questions."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from mdidm._charts import ACCENT, GREY, REMOVED, colour, layout, shades
from mdidm._distances import METRICS, Metric, feature_notes
from mdidm._errors import InputError
from mdidm._graphs import Graph, rescaled, shared_scaling
from mdidm._limits import max_depth
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS, Step, strength_of
from mdidm._recipes import Built
from mdidm._view import _data
from mdidm._view._data import Data
from mdidm._view._drawing import Drawing, draw, edited
from mdidm._view._state import State

#: Runs `function(g, h, metric, *more)` for each of the metrics, or raises `Unfinished`.
Solver = Callable[..., list[Any]]

_MOST_STOPS = 21
#: Up to this many nodes and edges, B is sent ahead for every stop of the slider.
_SMALL = 1500
#: Of more numbers than this, the features stay in Python.
_MOST_NUMBERS = 60_000
_COLOURS = {
    "inks": {"edge": GREY, "added": ACCENT, "changed": ACCENT, "removed": REMOVED},
    "ramp": shades(np.linspace(0, 1, 48)),
    "palette": [colour(index) for index in range(64)],
}


class Unfinished(Exception):
    """The answer takes longer. The argument says how it stands: `Waiting` in types.js."""


def solve_now(function: Any, g: Graph, h: Graph, metrics: list[Metric], *more: Any) -> list[Any]:
    """Wait for the results. This is the plain `Solver`."""
    return [function(g, h, metric, *more) for metric in metrics]


def _new_cache() -> Callable[..., Any]:
    return lru_cache(500)(lambda function, *arguments: function(*arguments))


def slider_step(steps: Sequence[Step]) -> int | None:
    """Return the place of the last step that has a strength, if any has."""
    places = [k for k, step in enumerate(steps) if PERTURBATIONS[step["perturbation"]].strength]
    return places[-1] if places else None


def _is_small(graph: Data, most: int) -> bool:
    return graph["features"] is not None and len(graph["ids"]) + len(graph["edges"]) <= most


@dataclass(frozen=True, eq=False)
class GraphSource:
    """Where one of the view's graphs comes from. `build` follows some steps from its source."""

    title: str
    steps: Sequence[Step]
    build: Callable[[list[Step]], Built]
    ids: tuple[int, ...] = ()  # of the source's nodes, if they are not its node numbers


@dataclass(frozen=True, eq=False)
class ViewContent:
    """One graph to edit, or two to compare."""

    sides: Sequence[GraphSource]
    distances: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # options by name
    related: bool = False  # whether equal ids mean the same node in both graphs
    slider: int | None = None  # the place of the step of B whose strength the view sets
    scaling: str = "none"
    memo: Callable[..., Any] = field(default_factory=_new_cache)  # calls a function, or recalls

    def slider_setting(self) -> tuple[Param, float]:
        """Return the setting that the slider changes, and the value that B's step gives it."""
        assert self.slider is not None
        step = self.sides[1].steps[self.slider]
        param = strength_of(step["perturbation"])
        return param, float(step["params"][param.name])

    def _slider_values(self) -> list[float]:
        if self.slider is None:
            return []
        param, present = self.slider_setting()
        low, high = param.usual or (param.low, param.high)
        step = param.step or 1
        step *= np.ceil(round((high - low) / step / (_MOST_STOPS - 1), 6))
        values = np.append(np.arange(low, high - step / 2, step), high).round(6).tolist()
        return sorted({*values, present})

    def _steps(self, side: int, strength: float | None) -> list[Step]:
        steps = list(self.sides[side].steps)
        if side and self.slider is not None and strength is not None:
            param, _ = self.slider_setting()
            step = steps[self.slider]
            value = param.check(type(param.default)(strength))
            steps[self.slider] = step | {"params": step["params"] | {param.name: value}}
        return steps

    def _unedited(self, side: int, strength: float | None) -> Drawing:
        steps = self._steps(side, strength)
        built = self.sides[side].build(steps)
        points = self.memo(layout, built.base) if built.positions is None else built.positions
        drawing: Drawing = self.memo(
            draw, built, points.astype(float).tobytes(), self.sides[side].ids, json.dumps(steps)
        )
        return drawing

    def drawing(self, side: int, state: State) -> tuple[Drawing, list[tuple[int, str]]]:
        """Return a side's graph after the edits, and the number and reason of each refused one."""
        drawing = self._unedited(side, state["strength"])
        refusals = []
        for number, edit in enumerate(edit for edit in state["edits"] if edit["do"] != "move"):
            if edit["side"] == side:
                drawing = self.memo(edited, drawing, json.dumps(edit))
                if drawing.refusal:
                    refusals.append((number, drawing.refusal))
        return drawing, refusals

    def graphs(self, state: State) -> list[Graph]:
        """Return the graphs as the distances get them: edited, and scaled."""
        graphs = [self.drawing(side, state)[0].graph for side in range(len(self.sides))]
        scaling = shared_scaling(graphs, self.scaling)
        return [rescaled(graph, **scaling) for graph in graphs] if scaling else graphs

    def _graph_data(self, drawings: Sequence[Drawing], strength: float | None) -> list[Data]:
        graphs = [drawing.graph for drawing in drawings]
        is_small = all(graph.n_nodes * graph.n_features <= _MOST_NUMBERS for graph in graphs)
        has_features = is_small and not self.memo(_data.feature_mismatch, *graphs)
        data = [dict(self.memo(_data.graph_data, drawing, has_features)) for drawing in drawings]
        if not has_features:
            for each, values in zip(data, self.memo(_data.node_values, *graphs), strict=True):
                each["nodeValues"] = values
        if self.slider is not None:
            reports = self.sides[1].build(self._steps(1, strength)).steps
            data[1]["summary"] = reports[self.slider].summary
        return data

    def scene(self, state: State, **more: Any) -> Data:
        """Return `Scene` of types.js. `more` is added to it, and counts towards its stamp."""
        starts = [self._unedited(side, state["strength"]) for side in range(len(self.sides))]
        graphs = [start.graph for start in starts]
        mismatch = self.memo(_data.feature_mismatch, *graphs)
        warnings = [] if mismatch or len(graphs) < 2 else feature_notes(graphs)
        scene = more | {
            "titles": [side.title for side in self.sides],
            "related": self.related,
            "distances": [_data.distance_data(*each) for each in self.distances.items()],
            "maxDepth": max_depth(),
            "scaling": self.scaling,
            "mismatch": mismatch,
            "warnings": [
                text.replace("the first graph", "A", 1).replace("the second graph", "B", 1)
                for text in warnings
            ],
        }
        scene["stamp"] = self._stamp(scene)
        data = self._graph_data(starts, state["strength"])
        slider = None
        if self.slider is not None:
            slider = {
                "label": PERTURBATIONS[self.sides[1].steps[self.slider]["perturbation"]].title,
                "values": self._slider_values(),
                "isFraction": self.slider_setting()[0].name == "share",
                "isSmall": _is_small(data[1], _SMALL),
            }
        return scene | {"state": state, "graphs": data, "slider": slider, "colours": _COLOURS}

    def _stamp(self, settings: Data) -> str:
        """Return a digest of the settings and the graphs, whatever the slider's value."""
        strength = None if self.slider is None else float(self.slider_setting()[0].default)
        sources = [side.build(list(side.steps)).base.digest for side in self.sides]
        steps = [self._steps(side, strength) for side in range(len(self.sides))]
        text = json.dumps([settings, sources, steps, self.slider])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def stops(self) -> list[tuple[float, Data]]:
        """Return B for each value of the slider at which it is small, and can be made."""
        found = []
        for value in self._slider_values():
            with suppress(InputError):  # the view asks again when it gets there, and is told why
                _, b = self._graph_data([self._unedited(side, value) for side in (0, 1)], value)
                if not _is_small(b, 4 * _SMALL):
                    break
                found.append((value, b))
        return found

    def metric(self, name: str, depth: int) -> Metric:
        """Return one of the distances at a depth."""
        if name not in self.distances:
            raise InputError("That distance is not on show.")
        return METRICS[name](depth, **self.distances[name])

    def metrics(self, graphs: Sequence[Graph], depth: int) -> tuple[list[Metric], dict[str, str]]:
        """Return the distances that take the graphs, and by name why the others do not."""
        metrics = []
        refusals = {}
        for name in self.distances:
            try:
                metric = self.metric(name, depth)
                metric.require_accepted(graphs)
                metrics.append(metric)
            except InputError as error:
                refusals[name] = str(error)
        return metrics, refusals

    def solution(self, state: State, solve: Solver) -> dict[str, Data]:
        """Return `Solution` of types.js, with the costs of every distance."""
        g, h = self.graphs(state)
        metrics, refusals = self.metrics([g, h], state["depth"])
        found = zip(metrics, solve(_data.solved, g, h, metrics), strict=True)
        refused = {name: {"refusal": reason} for name, reason in refusals.items()}
        return refused | {metric.name: each for metric, each in found}

    def answer(self, want: Any, state: State, solve: Solver = solve_now) -> Data:
        """Answer a question of the view, about a checked state."""
        if want == "stops":
            return {"stops": self.stops()}
        if want == "graphs":
            made = [self.drawing(side, state) for side in range(len(self.sides))]
            graphs = self._graph_data([drawing for drawing, _ in made], state["strength"])
            return {"graphs": graphs, "skipped": [each for _, some in made for each in some]}
        if want == "distances" and self.distances:  # only the distance on show keeps its costs
            solution = self.solution(state, solve)
            usable = [name for name, each in solution.items() if "costs" in each]
            others = set(usable) - {state["metric"]} if state["metric"] in usable else usable[1:]
            return {"solution": solution | {k: solution[k] | {"costs": None} for k in others}}
        if want == "cell" and state["path"]:
            metric = self.metric(state["metric"], state["depth"])
            cell = tuple(state["path"][-1])
            return dict(solve(_data.breakdown, *self.graphs(state), [metric], cell)[0])
        raise InputError("The view has asked for something unknown.")
