"""Distances and output gaps against the strength of a perturbation, or the weight of one edge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import ACCENT, GREY, Figure
from mdidm._distances import MeanDIDM, Metric, normalised_degrees
from mdidm._errors import InputError
from mdidm._graphs import as_graph
from mdidm._models import Ensemble, Forward, Transform, held_fixed, mean_options, prepare_one
from mdidm._params import Param, look_up
from mdidm._perturbations import apply, make_step, steps_of, strength_of
from mdidm._results import Result, data_frame
from mdidm._text import number
from mdidm._types import Floats, Progress, split_progress
from mdidm.analysis._stability._pairs import against, strength_range
from mdidm.analysis._stability._stability import Metrics, chosen_metrics


@dataclass(frozen=True, eq=False)
class PerturbationSweep(Result):
    """A graph against its changed copies, at growing strengths of one perturbation.

    Attributes
    ----------
    curves : arrays of shape (strengths, seeds). "gap" is the output gap, each distance stands under
        its name, "degree" is the least normalised degree, and "bound" any proven bound on the gap.
    looseness : how loose that bound is, in words.
    features : what was derived again after each change and what was held fixed, in words.
    """

    perturbation: str
    strengths: Floats
    metrics: tuple[Metric, ...]
    curves: Mapping[str, Floats]
    looseness: str
    features: str

    @property
    def summary(self) -> str:
        """Where the output moves most."""
        return f"{self.describe('gap')} The graph was changed with {self.features}."

    def describe(self, curve: str) -> str:
        """Say where one of the curves peaks."""
        means = look_up(self.curves, curve, "curve").mean(axis=1)
        if not means.any():
            return "0 at every strength: it cannot see this change."
        peak = number(means.max(), digits=3)
        return f"It peaks at strength {self.strengths[means.argmax()]:g}, where it is {peak}."

    def first_below(self, floor: float) -> float | None:
        """Return the first strength at which some node is below this degree floor, if any."""
        below = self.strengths[(self.curves["degree"] < floor * (1 - 1e-9)).any(axis=1)]
        return float(below[0]) if len(below) else None

    def to_frame(self) -> Any:
        """Return a row for each strength and seed."""
        level, seed = np.indices(self.curves["gap"].shape).reshape(2, -1)
        columns = {name: values.ravel() for name, values in self.curves.items()}
        return data_frame({"strength": self.strengths[level], "seed": seed} | columns)


def sweep(
    model: Any,
    graph: Any,
    perturbation: str,
    metrics: Metrics = None,
    depth: int | None = None,
    *,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    strength: float | None = None,
    seeds: int = 8,
    progress: Progress | None = None,
) -> PerturbationSweep:
    """Change one graph ever more strongly, and follow the output gap and the distances.

    Parameters
    ----------
    model, perturbation, metrics, depth, transform, forward, fixed_features, progress
        As for `stability`.
    graph : graph
    strength : float, optional
        The last of up to eleven even strengths. By default the perturbation's default.
    seeds : int, default 8
        The number of changed copies at each strength.

    Returns
    -------
    result : PerturbationSweep

    Examples
    --------
    >>> g = mdidm.generate("cycle", nodes=6)
    >>> result = analysis.sweep(MPNN.random([g]), g, "copies", "mean-didm", strength=3, seeds=1)
    >>> result.strengths.tolist(), result.describe("gap")
    ([1.0, 2.0, 3.0], '0 at every strength: it cannot see this change.')
    """
    seeds = Param("seeds", "Seeds", 8, 1, 1000).check(seeds)
    model, graph = prepare_one(model, graph, transform, forward, fixed_features)
    chosen = chosen_metrics(model, [graph], metrics, depth)
    even = np.linspace(*strength_range(perturbation, strength), 11)
    is_whole = isinstance(strength_of(perturbation).default, int)
    strengths = np.unique(even.round() if is_whole else [float(f"{s:.10g}") for s in even])
    parts = iter(split_progress(progress, [1] * (len(strengths) * (len(chosen) + 1))))
    rows = []
    for level in strengths:
        change = f"{perturbation} {number(level)}"
        try:
            copies = [apply(graph, *steps_of(perturbation, level, k)).graph for k in range(seeds)]
        except InputError as error:
            raise InputError(f"At {change}: {error}") from None
        pairs = against(graph, copies)
        names = ["the graph", *(f"the graph after {change}, seed {k}" for k in range(seeds))]
        row = {"gap": pairs.gaps(model.outputs(pairs.graphs, names))}
        row |= {metric.name: pairs.distances(metric, next(parts)) for metric in chosen}
        row["degree"] = np.array([normalised_degrees(copy).min() for copy in copies])
        bounds = pairs.bounds(model, next(parts))
        rows.append(row if bounds is None else row | {"bound": bounds})
    curves = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    looseness = model.looseness(graph, copies[0]).summary if "bound" in curves else ""
    features = held_fixed(model, [graph])
    return PerturbationSweep(perturbation, strengths, tuple(chosen), curves, looseness, features)


def plot_sweep(
    result: PerturbationSweep, curve: str = "gap", *, floor: float = 0.0, height: int = 210
) -> Figure:
    """Plot one of a sweep's `curves`: the mean over the seeds, within their range.

    It is shaded from the strength at which some node's normalised degree falls below `floor`.

    Examples
    --------
    >>> g = mdidm.generate("block-model", nodes=6)
    >>> result = analysis.sweep(MPNN.random([g]), g, "sparsify", "tmd", seeds=1)
    >>> plots.sweep(result, "tmd").layout.yaxis.title.text
    'TMD'
    """
    values = look_up(result.curves, curve, "curve")
    x = result.strengths
    looks = {m.name: (m.title, charts.distance_colour(m.name)) for m in result.metrics}
    looks |= {"gap": ("output difference", ACCENT), "bound": ("bound on the gap", GREY)}
    title, hue = looks.get(curve, ("smallest degree ÷ nodes", GREY))
    traces = [
        charts.area(x, values.min(axis=1), values.max(axis=1), hue),
        charts.curve(x, values.mean(axis=1), hue, mode="lines+markers", hoverinfo="x+y"),
    ]
    start = result.first_below(floor)
    shapes = []
    if start is not None:
        shapes = [charts.shading("x", start, x[-1]), charts.rule("x", start, line_dash="dash")]
    if curve == "degree" and floor:
        shapes.append(charts.rule("y", floor, ACCENT))
    x_axis = strength_of(result.perturbation).label.lower()
    y_axis = charts.axis(title, rangemode="tozero")
    return charts.figure(traces, x_axis, y_axis, height=height, shapes=shapes)


@dataclass(frozen=True, eq=False)
class LonelyNode(Result):
    """A graph with a new isolated node, against the same with one edge of each of `weights`.

    Attributes
    ----------
    distances, gaps : by remedy, over `weights`: mean-DIDM with that option, and the output gap of
        ten random mean models with the same option, which it bounds.
    """

    weights: Floats
    distances: Mapping[str, Floats]
    gaps: Mapping[str, Floats]

    @property
    def summary(self) -> str:
        """How much of the jump at the faintest edge the best remedy leaves."""
        jumps = {remedy: values[0] for remedy, values in self.distances.items()}
        best = min(jumps, key=jumps.__getitem__)
        plain, least = (number(jumps[remedy], digits=3) for remedy in ("plain mean", best))
        return (
            f"An edge of weight {self.weights[0]:g} changes mean-DIDM by {plain} with the plain "
            f"mean. The change is least with “{best}”, at {least}."
        )

    def to_frame(self) -> Any:
        """Return a row for each remedy and weight."""
        columns = {
            "remedy": np.repeat(list(self.gaps), len(self.weights)),
            "weight": np.tile(self.weights, len(self.gaps)),
            "distance": np.concatenate(list(self.distances.values())),
            "gap": np.concatenate(list(self.gaps.values())),
        }
        return data_frame(columns)


def lonely_node(
    graph: Any,
    depth: int = 2,
    *,
    share: float = 0.5,
    floor: float = 0.05,
    progress: Progress | None = None,
) -> LonelyNode:
    """Measure how a mean jumps when an isolated node gets a faint edge, under each remedy.

    Parameters
    ----------
    graph : graph
        It gets a new node like node 0, which is then joined to the node least like it.
    depth, progress
        As for `distance`.
    share, floor : float, default 0.5 and 0.05
        The value of the options `lazy` and `teleport`, and that of `degree_floor`.

    Returns
    -------
    result : LonelyNode

    Examples
    --------
    >>> result = analysis.lonely_node(mdidm.generate("block-model", nodes=6))
    >>> min(result.distances, key=lambda remedy: result.distances[remedy][0])
    'degree floor 0.05'
    """
    graph = as_graph(graph)
    remedies = {
        "plain mean": MeanDIDM(depth),
        "isolated: blank": MeanDIDM(depth, isolated="blank"),
        "isolated: drop": MeanDIDM(depth, isolated="drop"),
        f"lazy {share:g}": MeanDIDM(depth, lazy=share),
        f"teleport {share:g}": MeanDIDM(depth, teleport=share),
        f"degree floor {floor:g}": MeanDIDM(depth, degree_floor=floor),
    }
    if not len(graph.weights):  # dropping would leave nothing
        del remedies["isolated: drop"]
    weights = np.geomspace(1e-3, 1, 10)
    unlike = int(np.linalg.norm(graph.features - graph.features[0], axis=1).argmax())
    alone = apply(graph, make_step("add-node", like=0, fixed_features=True)).graph
    ends = {"source": unlike, "target": graph.n_nodes, "fixed_features": True}
    joined = (apply(alone, make_step("add-edge", weight=w, **ends)).graph for w in weights.tolist())
    pairs = against(alone, joined)
    distances = {}
    gaps = {}
    parts = split_progress(progress, [1] * len(remedies))
    for (remedy, metric), part in zip(remedies.items(), parts, strict=True):
        distances[remedy] = pairs.distances(metric, part)
        options = mean_options(metric, pairs.graphs)
        models = Ensemble.random(pairs.graphs, "mean", depth, 0, **options)
        gaps[remedy] = pairs.gaps(models.outputs(pairs.graphs))
    return LonelyNode(weights, distances, gaps)


def plot_lonely_node(result: LonelyNode, show: str = "distance", *, height: int = 330) -> Figure:
    """Plot each remedy's "distance" or output "gap" against the weight of the new node's edge.

    Examples
    --------
    >>> figure = plots.lonely_node(analysis.lonely_node(mdidm.generate("path", nodes=4)))
    >>> figure.data[0].name
    'plain mean'
    """
    both = {"distance": ("mean-DIDM", result.distances), "gap": ("output difference", result.gaps)}
    title, curves = look_up(both, show, "quantity")
    dashes = ("solid", "dash", "dot", "dashdot", "longdash", "solid")
    traces = [
        charts.curve(result.weights, values, charts.colour(k), dash=dashes[k], name=remedy)
        for k, (remedy, values) in enumerate(curves.items())
    ]
    x = charts.axis("weight of the one edge", type="log", dtick=1)
    return charts.figure(traces, x, charts.axis(title, rangemode="tozero"), height=height)
