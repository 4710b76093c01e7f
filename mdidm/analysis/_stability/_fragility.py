"""What each single edit does to a graph's distance and output, and TMD's bounds for one edit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdidm._distances import TMD, Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph, molecule_text
from mdidm._models import Forward, Model, Transform, held_fixed, prepare_one
from mdidm._perturbations import Step, apply, derived_features, edge_pairs
from mdidm._text import number
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._stability._trials import against_first

#: Edited graphs in memory at a time.
_CHUNK = 40


@dataclass(frozen=True, eq=False)
class Fragility:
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
    edges: Ints = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    steps: tuple[Step, ...] = field(repr=False)
    distances: Floats = field(repr=False)
    gaps: Floats | None = field(repr=False)
    tmd: Floats | None = field(repr=False)
    tmd_bounds: Floats | None = field(repr=False)
    features: str = field(repr=False)

    @property
    def kinds(self) -> dict[str, slice]:
        """Where the edits of each kind lie."""
        n, m = self.graph.n_nodes, len(self.edges)
        return {
            "drop a node": slice(0, n),
            "drop an edge": slice(n, n + m),
            "zero a node's features": slice(n + m, 2 * n + m),
        }

    @property
    def summary(self) -> str:
        """The removals that move the graph furthest."""
        return self._largest(self.distances, self.metric.title)

    @property
    def gap_summary(self) -> str:
        """The removals that move the output furthest."""
        return "No model was run." if self.gaps is None else self._largest(self.gaps, "the output")

    @property
    def bounds_summary(self) -> str:
        """How loose TMD's bounds are, or why there are none."""
        if self.tmd is None or self.tmd_bounds is None:
            return (
                "TMD's bounds for one edit are proven for undirected graphs with equal node "
                "masses, and not for normalised TMD."
            )
        real = self.tmd_bounds > 0
        if not real.any():
            return "Every bound is 0, since every node has zero features."
        share = self.tmd[real] / self.tmd_bounds[real]
        return (
            f"With the features held fixed, the true TMD is from {share.min():.0%} to "
            f"{share.max():.0%} of an upper bound that is computed from counts of walks alone."
        )

    def _largest(self, values: Floats, what: str) -> str:
        values = np.nan_to_num(values)
        removals = [part for part in list(self.kinds.values())[:2] if values[part].any()]
        worst = [part.start + int(values[part].argmax()) for part in removals]
        said = " and ".join(f"{self.names[k]} ({number(values[k], digits=3)})" for k in worst)
        if not worst:
            return f"No removal changes {what}, with {self.features}."
        return f"With {self.features}, {what} changes most {said}."

    def to_frame(self) -> Any:
        """One row for each edit."""
        import pandas as pd

        columns = {"edit": self.names, "distance": self.distances, "output gap": self.gaps}
        columns |= {"TMD": self.tmd, "bound on TMD": self.tmd_bounds}
        return pd.DataFrame({key: each for key, each in columns.items() if each is not None})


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
    """Try every single edit of a graph: how far does each move it, and the model's output?

    `model` and the keywords are as for `stability`; with None there are distances alone. The bounds
    are for `metric` if that is a TMD, and else for the default TMD of the same depth. For the edits
    that flip a prediction, see `audit`.

    Examples
    --------
    >>> result = analysis.fragility(None, Graph([[0, 1], [1, 0]], [1, 3]), "tmd", depth=1)
    >>> result.names[0], float(result.distances[0]), float(result.tmd_bounds[0])
    ('without node 0', 5.0, 5.0)
    """
    metric, subject = resolve(metric, depth), None
    if model is None:
        graph = as_graph(graph)
    else:
        subject, graph = prepare_one(model, graph, transform, forward, fixed_features)
    tmd = metric if type(metric) is TMD else TMD(metric.depth)
    bounded = tmd.accepts([graph]) and not (tmd.normalized or graph.directed)
    derives = bool(derived_features(graph)) or molecule_text(graph) is not None
    edges = edge_pairs(graph)
    names, steps = zip(*_edits(graph, edges), strict=True)
    asked = len(steps)
    if subject is not None and not subject.takes_any_features(graph):
        asked -= graph.n_nodes
    distances, true_tmd, gaps = np.full((3, len(steps)), np.nan)
    for start in range(0, len(steps), _CHUNK):
        chunk = range(start, min(start + _CHUNK, len(steps)))
        report = part_of(progress, start / len(steps), start / len(steps))
        edited = _edited(graph, steps, chunk, fixed_features=False)
        distances[list(edited)] = _distances(graph, edited, metric, report)
        if subject is not None:
            given = {k: after for k, after in edited.items() if k < asked}
            gaps[list(given)] = _gaps(subject, graph, given, names)
        if bounded and (derives or tmd != metric):
            edited = _edited(graph, steps, chunk, fixed_features=True) if derives else edited
            true_tmd[chunk] = _distances(graph, edited, tmd, report)
        else:
            true_tmd[chunk] = distances[chunk]
    return Fragility(
        graph,
        metric,
        edges,
        names,
        steps,
        distances,
        None if subject is None else gaps,
        true_tmd if bounded else None,
        _edit_bounds(graph, edges, tmd) if bounded else None,
        held_fixed(subject, [graph]),
    )


def _edited(
    graph: Graph, steps: Sequence[Step], chunk: range, fixed_features: bool
) -> dict[int, Graph]:
    """Return the graph after each step in `chunk` that it can take, by the step's position."""
    found, of_molecule = {}, molecule_text(graph) is not None and not fixed_features
    for k in chunk:
        step = steps[k]
        if fixed_features:
            step = step | {"params": step["params"] | {"fixed_features": True}}
        with suppress(*[InputError] if of_molecule else []):
            found[k] = apply(graph, step).graph
    return found


def _distances(
    graph: Graph, edited: dict[int, Graph], metric: Metric, progress: Progress | None
) -> Floats:
    return against_first([graph, *edited.values()], ()).distances(metric, progress)


def _gaps(model: Model, graph: Graph, edited: dict[int, Graph], names: Sequence[str]) -> Floats:
    ids = ["the graph itself", *(f"the graph {names[k]}" for k in edited)]
    trial = against_first([graph, *edited.values()], ids)
    return trial.gaps(model.outputs(trial.graphs, trial.ids))


def _edits(graph: Graph, edges: Ints) -> list[tuple[str, Step]]:
    names, zeros = [name[:40] for name in graph.node_names], ",".join("0" * graph.features.shape[1])
    each: list[tuple[str, str, dict[str, Any]]] = [
        *((f"without node {name}", "drop-node", {"node": v}) for v, name in enumerate(names)),
        *(
            (f"without edge {names[u]} – {names[v]}", "drop-edge", {"source": u, "target": v})
            for u, v in edges.tolist()
        ),
        *(
            (f"with zero features at node {name}", "set-features", {"node": v, "values": zeros})
            for v, name in enumerate(names)
        ),
    ]
    return [(text, {"perturbation": kind, "params": of, "seed": 0}) for text, kind, of in each]


def _edit_bounds(graph: Graph, edges: Ints, metric: TMD) -> Floats:
    """An edit at v shows in as many computation trees as there are walks from v.

    With λ_k the product of the outermost k weights, width_k(v) the number of walks of length k
    from v, and norm_t(v) = D_t[v, blank], sum over k:

        drop v           λ_k·width_k(v)·norm_{depth−k}(v)
        drop u–v         λ_{k+1}·(width_k(v)·norm_{depth−k−1}(u) + width_k(u)·norm_{depth−k−1}(v))
        move v by Δ      λ_k·width_k(v)·‖Δ‖
    """
    joined = (graph.adjacency != 0).astype(np.float64)
    size = np.linalg.norm(graph.features, axis=1)
    weights = list(metric.layer_weights())
    widths, norms = [np.ones(len(size))], [size]
    for weight in weights:
        widths.append(joined @ widths[-1])
        norms.append(size + weight * (joined @ norms[-1]))
    lam, width, left = np.cumprod([1.0, *weights[::-1]]), np.array(widths), np.array(norms[::-1])
    u, v = edges.T
    crossing = width[:-1, v] * left[1:, u] + width[:-1, u] * left[1:, v]
    return np.concatenate([lam @ (width * left), lam[1:] @ crossing, lam @ width * size])
