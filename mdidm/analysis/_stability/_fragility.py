"""What each single edit does to a graph's distance and output, and TMD's bounds for one edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._distances import TMD, Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph, molecule_picture, molecule_text
from mdidm._models import Forward, Transform, held_fixed, prepare_one
from mdidm._params import look_up
from mdidm._perturbations import Step, apply, derived_features, edge_pairs, make_step
from mdidm._results import Result, data_frame
from mdidm._text import number
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._stability._pairs import against

#: Edited graphs in memory at a time.
_CHUNK = 40


@dataclass(frozen=True, eq=False)
class Fragility(Result):
    """The edits of one graph: each node dropped, each edge dropped, each node's features zeroed.

    Attributes
    ----------
    edges : the two nodes of each edge.
    names, steps : each edit in words, and as a recipe step.
    distances, gaps : how far each edit moves the graph and the output; no gaps without a model.
        NaN stands for an edit that a molecule cannot take, or zeros that the model cannot be given.
    tmd, tmd_bounds : the true TMD of each edit with all other features held fixed, and its bound
        from counts of walks. Both are None where no bound is proven, and `bounds_summary` says why.
    features : what was derived again after each edit and what was held fixed, in words.
    """

    graph: Graph
    metric: Metric
    edges: Ints
    names: tuple[str, ...]
    steps: tuple[Step, ...]
    distances: Floats
    gaps: Floats | None
    tmd: Floats | None
    tmd_bounds: Floats | None
    features: str

    @property
    def kinds(self) -> dict[str, slice]:
        """The positions of the edits of each kind."""
        removals = self.graph.n_nodes + len(self.edges)
        return {
            "drop a node": slice(0, self.graph.n_nodes),
            "drop an edge": slice(self.graph.n_nodes, removals),
            "zero a node's features": slice(removals, len(self.steps)),
        }

    @property
    def summary(self) -> str:
        """The removal that moves the graph furthest."""
        return self._largest(self.distances, self.metric.title)

    @property
    def gap_summary(self) -> str:
        """The removal that moves the output furthest."""
        return "No model was run." if self.gaps is None else self._largest(self.gaps, "the output")

    def _largest(self, values: Floats, what: str) -> str:
        removals = np.nan_to_num(values[: -self.graph.n_nodes])
        if not removals.any():
            return f"No removal changes {what}, with {self.features}."
        worst = f"{self.names[removals.argmax()]}, by {number(removals.max(), digits=3)}"
        return f"With {self.features}, {what} changes most {worst}."

    @property
    def bounds_summary(self) -> str:
        """How loose TMD's bounds are, or why there are none."""
        if self.tmd is None or self.tmd_bounds is None:
            return (
                "TMD's bounds for one edit are proven for undirected graphs with equal node "
                "masses, and not for normalised TMD."
            )
        if not (positive := self.tmd_bounds > 0).any():
            return "Every bound is 0, since every node has zero features."
        fractions = self.tmd[positive] / self.tmd_bounds[positive]
        return (
            f"With the features held fixed, the true TMD is from {fractions.min():.0%} to "
            f"{fractions.max():.0%} of an upper bound that is computed from counts of walks alone."
        )

    def to_frame(self) -> Any:
        """Return a row for each edit."""
        columns = {"edit": self.names, "distance": self.distances, "output gap": self.gaps}
        return data_frame(columns | {"TMD": self.tmd, "bound on TMD": self.tmd_bounds})


def fragility(
    model: Any,
    graph: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    progress: Progress | None = None,
) -> Fragility:
    """Try every single edit of a graph, and measure how far it moves the graph and the output.

    Parameters
    ----------
    model, transform, forward, fixed_features, progress
        As for `stability`. With None for the model there are distances alone.
    graph, metric, depth
        As for `distance`. The bounds are for `metric` if that is a TMD, and else for the default
        TMD of the same depth.

    Returns
    -------
    result : Fragility

    Examples
    --------
    >>> result = analysis.fragility(None, Graph([[0, 1], [1, 0]], [1, 3]), "tmd", depth=1)
    >>> result.names[0], float(result.distances[0]), float(result.tmd_bounds[0])
    ('without node 0', 5.0, 5.0)
    """
    metric = resolve(metric, depth)
    if model is None:
        graph = as_graph(graph)
    else:
        model, graph = prepare_one(model, graph, transform, forward, fixed_features)
    tmd = metric if type(metric) is TMD else TMD(metric.depth)
    has_bounds = tmd.accepts([graph]) and not (tmd.normalized or graph.directed)
    derives = bool(derived_features(graph)) or molecule_text(graph) is not None
    edges = edge_pairs(graph)
    names, steps = zip(*_single_edits(graph, edges), strict=True)
    n_taken = len(steps)
    if model is not None and not model.takes_any_features(graph):
        n_taken -= graph.n_nodes  # it cannot be given zero features
    distances, true_tmd, gaps = np.full((3, len(steps)), np.nan)
    for start in range(0, len(steps), _CHUNK):
        chunk = range(start, min(start + _CHUNK, len(steps)))
        part = part_of(progress, start / len(steps), start / len(steps))
        edited = _apply_each(graph, steps, chunk)
        distances[list(edited)] = against(graph, edited.values()).distances(metric, part)
        if model is not None:
            taken = [k for k in edited if k < n_taken]
            pairs = against(graph, (edited[k] for k in taken))
            titles = ["the graph itself", *(f"the graph {names[k]}" for k in taken)]
            gaps[taken] = pairs.gaps(model.outputs(pairs.graphs, titles))
        if has_bounds and (derives or tmd != metric):
            if derives:
                edited = {k: apply(graph, _with_fixed_features(steps[k])).graph for k in chunk}
            true_tmd[chunk] = against(graph, edited.values()).distances(tmd, part)
        else:
            true_tmd[chunk] = distances[chunk]
    return Fragility(
        graph=graph,
        metric=metric,
        edges=edges,
        names=names,
        steps=steps,
        distances=distances,
        gaps=None if model is None else gaps,
        tmd=true_tmd if has_bounds else None,
        tmd_bounds=_tmd_bounds(graph, edges, tmd) if has_bounds else None,
        features=held_fixed(model, [graph]),
    )


def _single_edits(graph: Graph, edges: Ints) -> Iterator[tuple[str, Step]]:
    """Yield each edit in words and as a step, in the order of `Fragility.kinds`."""
    names = [name[:40] for name in graph.node_names]
    zeros = ",".join(["0"] * graph.n_features)
    for v, name in enumerate(names):
        yield f"without node {name}", make_step("drop-node", node=v)
    for u, v in edges.tolist():
        yield f"without edge {names[u]} – {names[v]}", make_step("drop-edge", source=u, target=v)
    for v, name in enumerate(names):
        yield f"with zero features at node {name}", make_step("set-features", node=v, values=zeros)


def _with_fixed_features(step: Step) -> Step:
    return step | {"params": step["params"] | {"fixed_features": True}}


def _apply_each(graph: Graph, steps: Sequence[Step], positions: range) -> dict[int, Graph]:
    """Return the graph after each of these steps, by position. A molecule may refuse some."""
    edited = {}
    for k in positions:
        try:
            edited[k] = apply(graph, steps[k]).graph
        except InputError:
            if molecule_text(graph) is None:
                raise
    return edited


def _tmd_bounds(graph: Graph, edges: Ints, metric: TMD) -> Floats:
    """Return each edit's bound. An edit at v shows in as many trees as there are walks from v.

    With λ_k the product of the outermost k weights, width_k(v) the number of walks of length k
    from v, and norm_t(v) = D_t[v, blank], sum over k:

        drop v           λ_k·width_k(v)·norm_{depth−k}(v)
        drop u–v         λ_{k+1}·(width_k(v)·norm_{depth−k−1}(u) + width_k(u)·norm_{depth−k−1}(v))
        move v by Δ      λ_k·width_k(v)·‖Δ‖
    """
    joined = (graph.adjacency != 0).astype(np.float64)
    size = np.linalg.norm(graph.features, axis=1)
    weights = list(metric.layer_weights())
    widths = [np.ones(len(size))]
    norms = [size]
    for weight in weights:
        widths.append(joined @ widths[-1])
        norms.append(size + weight * (joined @ norms[-1]))
    lam = np.cumprod([1.0, *weights[::-1]])
    width = np.array(widths)
    norm = np.array(norms[::-1])  # row k is norm_{depth−k}
    u, v = edges.T
    crossing = width[:-1, v] * norm[1:, u] + width[:-1, u] * norm[1:, v]
    return np.concatenate([lam @ (width * norm), lam[1:] @ crossing, lam @ width * size])


def plot_fragility(
    result: Fragility, show: str = "distance", *, height: int = 350
) -> charts.Figure:
    """Draw the graph, coloured by the "distance" or output "gap" that each removal causes.

    Examples
    --------
    >>> result = analysis.fragility(None, mdidm.generate("path", nodes=4), "tmd")
    >>> plots.fragility(result).layout.title.text
    'How much each removal changes TMD'
    """
    measured = {"distance": (result.metric.title, result.distances)}
    if result.gaps is not None:
        measured["gap"] = ("the output", result.gaps)
    what, values = look_up(measured, show, "quantity")
    hovers = [
        f"{charts.escape(name)}: {'not possible' if np.isnan(value) else number(value)}"
        for name, value in zip(result.names, values, strict=True)
    ]
    values = np.nan_to_num(values)
    points = charts.panel_positions([charts.layout(result.graph)])[0]
    nodes, edges, _ = (np.arange(len(values))[part] for part in result.kinds.values())
    edges = edges[np.argsort(-values[edges], kind="stable")[: charts.MAX_LINES]]
    ends = result.edges[edges - len(nodes)]
    levels = np.round(7 * values[edges] / (values[edges].max(initial=0) or 1.0))
    thickness = 1.0 if len(edges) < 200 else 0.5
    # The darkest shades need a rim on a dark page.
    traces = charts.edge_lines(points, ends[levels < 2], charts.FAINT, 3.4 * thickness)
    for k, hue in enumerate(charts.shades(np.linspace(0, 1, 8))):
        traces += charts.edge_lines(points, ends[levels == k], hue, (1.2 + 0.5 * k) * thickness)
    for edits, at, size, title, place in (
        (edges, points[ends].mean(axis=1), 3, "edge", 0.25),
        (nodes, points, charts.node_size(result.graph), "node", 0.75),
    ):
        top = values[edits].max(initial=0)
        scale = charts.colour_scale(
            values[edits], 0, top, title, colorbar_len=0.48, colorbar_y=place
        )
        more = {"hovertext": [hovers[k] for k in edits], "hoverinfo": "text"}
        rim = {"width": 1 if edits is nodes else 0, "color": charts.GREY}
        x, y = at.T
        traces.append(charts.dots(x, y, scale, size, marker_line=rim, **more))
    molecule = molecule_picture(result.graph)
    names = molecule.symbols if molecule else result.graph.node_names
    if len(names) <= 40 and max(map(len, names)) <= 2:
        shades = charts.shades(values[nodes] / (values[nodes].max() or 1.0))
        x, y = points.T
        font = {"color": list(map(charts.text_colour_on, shades)), "size": 11}
        traces.append(charts.texts(x, y, list(map(charts.escape, names)), textfont=font))
    figure = charts.figure(traces, height=height, title=f"How much each removal changes {what}")
    return figure.update_yaxes(scaleanchor="x") if molecule else figure


def plot_edit_bounds(result: Fragility, *, height: int = 300) -> charts.Figure:
    """Plot each edit's true TMD against its bound. On the line, the bound is exact.

    Examples
    --------
    >>> figure = plots.edit_bounds(analysis.fragility(None, mdidm.generate("path", nodes=4)))
    >>> figure.data[1].name
    'drop a node'
    """
    if result.tmd is None or result.tmd_bounds is None:
        raise InputError(result.bounds_summary)
    top = 1.05 * (result.tmd_bounds.max() or 1.0)
    traces = [charts.curve([0, top], [0, top], charts.ACCENT, 2, hoverinfo="skip")]
    for k, (name, part) in enumerate(result.kinds.items()):
        x, y, texts = (each[part][:1500] for each in (result.tmd_bounds, result.tmd, result.names))
        more = {"name": name, "hovertext": list(map(charts.escape, texts)), "marker_opacity": 0.7}
        traces.append(charts.dots(x, y, charts.colour(k), 8, ("circle", "diamond", "x")[k], **more))
    axes = (charts.axis(title, range=[0, top]) for title in ("bound for that edit", "true TMD"))
    return charts.figure(traces, *axes, height=height)
