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
from mdidm._view._distance_data import Options, breakdown, distance_data, solved
from mdidm._view._drawings import Drawing, GraphSource, draw
from mdidm._view._edits import edited
from mdidm._view._graph_data import can_send_features, feature_mismatch, graph_data, tints
from mdidm._view._state import State

#: Runs `function(g, h, metric, *more)` for each of the metrics, or raises `Unfinished`.
Solver = Callable[..., list[Any]]

_MOST_STOPS = 21
#: Up to this many nodes and edges, B is sent ahead for every stop of the slider.
_SMALL = 1500
_COLOURS = {
    "inks": {"edge": GREY, "added": ACCENT, "changed": ACCENT, "removed": REMOVED},
    "ramp": shades(np.linspace(0, 1, 48)),
    "palette": [colour(index) for index in range(64)],
}


class Unfinished(Exception):
    """The answer takes longer. The argument says how it stands: `Waiting` in types.js."""


def solve_now(
    function: Callable[..., Any], g: Graph, h: Graph, metrics: Sequence[Metric], *more: Any
) -> list[Any]:
    """The plain `Solver`, which waits for the results."""
    return [function(g, h, metric, *more) for metric in metrics]


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def slider_step(steps: Sequence[Step]) -> int | None:
    """Return the place of the last step that has a strength, if any has."""
    places = [k for k, step in enumerate(steps) if PERTURBATIONS[step["perturbation"]].strength]
    return places[-1] if places else None


def _stops_of(param: Param, present: float) -> list[float]:
    low, high = param.usual or (param.low, param.high)
    step = param.step or 1
    step *= np.ceil(round((high - low) / step / (_MOST_STOPS - 1), 6))
    stops = np.append(np.arange(low, high - step / 2, step), high).round(6).tolist()
    return sorted({*stops, float(present)})


@dataclass(frozen=True, eq=False)
class ViewContent:
    """One graph to edit, or two to compare.

    Attributes
    ----------
    distances : the options of each distance, by name
    related : whether equal ids mean the same node in both graphs
    slider : the place of the step of B whose strength the view sets
    memo : calls a function, or returns what the same call gave before
    """

    sides: Sequence[GraphSource]
    distances: Mapping[str, Options] = field(default_factory=dict)
    related: bool = False
    slider: int | None = None
    scaling: str = "none"
    memo: Callable[..., Any] = field(default_factory=lambda: lru_cache(500)(_call))

    @property
    def _strength(self) -> Param:
        assert self.slider is not None
        return strength_of(self.sides[1].steps[self.slider]["perturbation"])

    @property
    def strength(self) -> float | None:
        """The strength that B's steps have."""
        if self.slider is None:
            return None
        return float(self.sides[1].steps[self.slider]["params"][self._strength.name])

    def _steps(self, side: int, strength: float | None) -> list[Step]:
        steps = list(self.sides[side].steps)
        if side and self.slider is not None and strength is not None:
            param = self._strength
            step = steps[self.slider]
            value = param.check(type(param.default)(strength))
            steps[self.slider] = step | {"params": step["params"] | {param.name: value}}
        return steps

    def start(self, side: int, strength: float | None = None) -> Drawing:
        """Return a side's graph before the edits."""
        steps = self._steps(side, strength)
        done = self.sides[side].build(steps)
        source = self.memo(layout, done.base) if done.positions is None else done.positions
        drawing: Drawing = self.memo(
            draw, done, source.astype(float).tobytes(), self.sides[side].ids, json.dumps(steps)
        )
        return drawing

    def drawing(self, side: int, state: State) -> tuple[Drawing, list[tuple[int, str]]]:
        """Return a side's graph after the edits, and the number and reason of each refused one."""
        drawing = self.start(side, state["strength"])
        refusals = []
        for number, edit in enumerate(edit for edit in state["edits"] if edit["do"] != "move"):
            if edit["side"] == side:
                drawing = self.memo(edited, drawing, json.dumps(edit))
                refusals += [(number, drawing.refusal)] if drawing.refusal else []
        return drawing, refusals

    def graphs(self, state: State) -> list[Graph]:
        """Return the graphs as the distances get them: edited, and scaled."""
        graphs = [self.drawing(side, state)[0].graph for side in range(len(self.sides))]
        scaling = shared_scaling(graphs, self.scaling)
        return [rescaled(graph, **scaling) for graph in graphs] if scaling else graphs

    def _data(self, drawings: Sequence[Drawing], strength: float | None) -> list[dict[str, Any]]:
        graphs = [drawing.graph for drawing in drawings]
        has_features = self.memo(can_send_features, tuple(graphs))
        data = [dict(self.memo(graph_data, drawing, has_features)) for drawing in drawings]
        if not has_features:
            for each, tint in zip(data, self.memo(tints, *graphs), strict=True):
                each["tint"] = tint
        if self.slider is not None:
            reports = self.sides[1].build(self._steps(1, strength)).steps
            data[1]["said"] = reports[self.slider].summary
        return data

    def _slider_data(self, b: dict[str, Any]) -> dict[str, Any] | None:
        if self.slider is None or self.strength is None:
            return None
        entry = PERTURBATIONS[self.sides[1].steps[self.slider]["perturbation"]]
        is_small = b["features"] is not None and len(b["ids"]) + len(b["edges"]) <= _SMALL
        return {
            "label": entry.title,
            "values": _stops_of(self._strength, self.strength),
            "isFraction": self._strength.name == "share",
            "isSmall": is_small,
        }

    def scene(self, state: State, **more: Any) -> dict[str, Any]:
        """Return `Scene` of types.js. `more` is added to it, and counts towards its stamp."""
        starts = [self.start(side, state["strength"]) for side in range(len(self.sides))]
        graphs = [start.graph for start in starts]
        mismatch = self.memo(feature_mismatch, tuple(graphs))
        warnings = [] if mismatch or len(graphs) < 2 else feature_notes(graphs)
        settled = more | {
            "titles": [side.title for side in self.sides],
            "related": self.related,
            "distances": [distance_data(*each) for each in self.distances.items()],
            "maxDepth": max_depth(),
            "scaling": self.scaling,
            "mismatch": mismatch,
            "warnings": [
                text.replace("the first graph", "A", 1).replace("the second graph", "B", 1)
                for text in warnings
            ],
        }
        data = self._data(starts, state["strength"])
        return settled | {
            "stamp": self._stamp(settled),
            "state": state,
            "graphs": data,
            "slider": self._slider_data(data[-1]),
            "colours": _COLOURS,
        }

    def _stamp(self, settled: Mapping[str, Any]) -> str:
        """Return a digest of all that is shown, whatever the slider's value."""
        strength = None if self.slider is None else float(self._strength.default)
        sources = [side.build(list(side.steps)).base.digest for side in self.sides]
        steps = [self._steps(side, strength) for side in range(len(self.sides))]
        text = json.dumps([settled, sources, steps, self.slider])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def stops(self) -> list[tuple[float, dict[str, Any]]]:
        """Return B for each value of the slider at which it is small, and can be made."""
        found = []
        for value in [] if self.strength is None else _stops_of(self._strength, self.strength):
            with suppress(InputError):  # the view asks again when it gets there, and is told why
                b = self._data([self.start(0), self.start(1, value)], value)[1]
                if b["features"] is None or len(b["ids"]) + len(b["edges"]) > 4 * _SMALL:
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

    def solution(self, state: State, solve: Solver = solve_now) -> dict[str, dict[str, Any]]:
        """Return `Solution` of types.js, with the costs of every distance."""
        g, h = self.graphs(state)
        metrics, refusals = self.metrics([g, h], state["depth"])
        found = zip(metrics, solve(solved, g, h, metrics), strict=True)
        refused = {name: {"refusal": reason} for name, reason in refusals.items()}
        return refused | {metric.name: each for metric, each in found}

    def answer(self, want: Any, state: State, solve: Solver = solve_now) -> dict[str, Any]:
        """Answer a question of the view, about a checked state."""
        if want == "stops":
            return {"stops": self.stops()}
        if want == "graphs":
            made = [self.drawing(side, state) for side in range(len(self.sides))]
            graphs = self._data([drawing for drawing, _ in made], state["strength"])
            return {"graphs": graphs, "skipped": [each for _, some in made for each in some]}
        if want == "distances" and self.distances:
            solution = self.solution(state, solve)
            usable = [name for name, each in solution.items() if "costs" in each]
            others = set(usable) - {state["metric"]} if state["metric"] in usable else usable[1:]
            return {"solution": solution | {k: solution[k] | {"costs": None} for k in others}}
        if want == "cell" and state["path"]:
            metric = self.metric(state["metric"], state["depth"])
            return dict(solve(breakdown, *self.graphs(state), [metric], state["path"][-1])[0])
        raise InputError("The view has asked for something unknown.")
