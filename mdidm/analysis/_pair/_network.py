"""Two graphs inside a mean model: its hidden states, and a model trained to tell them apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from mdidm import _charts as charts
from mdidm._charts import Figure
from mdidm._distances import MeanDIDM, Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import as_graphs
from mdidm._models import MPNN, Separation, hidden_bounds, separate
from mdidm._params import Param
from mdidm._results import Result
from mdidm._text import number
from mdidm._types import Floats, Progress
from mdidm.analysis._pair._figures import heatmap_grid
from mdidm.analysis._pair._overview import MAX_CELLS, OrderedNodes, drawing_order, node_heatmap


@dataclass(frozen=True, eq=False)
class HiddenStates(Result):
    """How far apart a mean model puts the nodes of two graphs, and how far it could.

    Attributes
    ----------
    gap, bound : float
        The distance between the two outputs, and its proven bound.
    rows, columns : OrderedNodes
        The order of the nodes in the matrices, as in an `Overview`.
    states, bounds : tuple of ndarray
        For each layer ‖h_t(i) − h_t(j)‖, and its bound, the model's own D_t[i,j].
    tightest : tuple of float
        For each layer, the largest fraction of its bound that a pair reaches; NaN if all are 0.
    """

    gap: float
    bound: float
    rows: OrderedNodes
    columns: OrderedNodes
    states: tuple[Floats, ...]
    bounds: tuple[Floats, ...]
    tightest: tuple[float, ...]

    @property
    def summary(self) -> str:
        """How much of their bounds the last layer's states use."""
        if np.isnan(self.tightest[-1]):
            return "Every bound is 0, so all nodes end in the same state."
        average = self.states[-1].sum() / self.bounds[-1].sum()
        return (
            "No two nodes' states are further apart than their bound. After the last layer they "
            f"reach {average:.0%} of it overall, and {self.tightest[-1]:.0%} at most."
        )


def hidden_states(model: MPNN, g: Any, h: Any, *, progress: Progress | None = None) -> HiddenStates:
    """Compute the distances between the nodes' hidden states, and their proven bounds.

    Parameters
    ----------
    model : MPNN
        With mean aggregation and a mean readout.
    g, h, progress
        As for `mdidm.distance`.

    Returns
    -------
    states : HiddenStates

    Examples
    --------
    >>> g, h = generate("block-model", seed=0), generate("block-model", seed=1)
    >>> found = analysis.hidden_states(MPNN.random([g, h], "mean"), g, h)
    >>> found.gap <= found.bound and max(found.tightest) <= 1 + 1e-9
    True
    """
    if not isinstance(model, MPNN):
        raise InputError("The bound node by node is proven for mdidm's own mean networks only.")
    g, h = as_graphs([g, h])
    first, second, comparison, bound = hidden_bounds(model, g, h, progress)
    rows, columns = drawing_order(comparison)
    rows = rows[comparison.rows[rows] >= 0]  # the blank has costs, but no state
    columns = columns[comparison.columns[columns] >= 0]
    states = []
    bounds = []
    tightest = []
    for mine, theirs, costs in zip(first, second, comparison.costs, strict=True):
        apart = cdist(mine, theirs)
        allowed = costs[: len(mine), : len(theirs)]
        noise = 1e-11 * max(allowed.max(), np.abs(mine).max(), np.abs(theirs).max())
        real = allowed > noise
        tightest.append(float((apart[real] / allowed[real]).max()) if real.any() else np.nan)
        states.append(charts.averaged(apart * (apart > noise), rows, columns, MAX_CELLS))
        bounds.append(charts.averaged(allowed * real, rows, columns, MAX_CELLS))
    return HiddenStates(
        float(np.linalg.norm(np.subtract(*model.outputs([g, h])))),
        bound,
        OrderedNodes.of(comparison.graphs[0], comparison.rows[rows]),
        OrderedNodes.of(comparison.graphs[1], comparison.columns[columns]),
        tuple(states),
        tuple(bounds),
        tuple(tightest),
    )


def plot_hidden_states(result: HiddenStates, layer: int | None = None) -> Figure:
    """Draw the distances between hidden states beside their bounds, for all layers or for one.

    Examples
    --------
    >>> g, h = generate("block-model", seed=0), generate("block-model", seed=1)
    >>> found = analysis.hidden_states(MPNN.random([g, h], "mean", depth=2), g, h)
    >>> [note.text for note in plots.hidden_states(found, layer=1).layout.annotations]
    ['Between states h<sub>1</sub>', 'Bound D<sub>1</sub>']
    """
    depth = len(result.states) - 1
    check = Param("layer", "Layer", 0, 0, depth).check
    panels = []
    for t in range(min(1, depth), depth + 1) if layer is None else [check(layer)]:
        limits = 0, float(result.bounds[t].max())
        for title, values in (("Between states h", result.states), ("Bound D", result.bounds)):
            heatmap = node_heatmap(values[t], result.rows, result.columns, limits=limits)
            panels.append((f"{title}<sub>{t}</sub>", heatmap))
    return heatmap_grid(panels, 2 if len(panels) % 4 else 4)


class SeparatingNetwork(Separation, Result):
    """A mean `model` with all norms at most 1, whose outputs for two graphs are `gap` apart.

    No such model has a gap above the mean-DIDM `distance`; `share` is gap ÷ distance.
    `random_gaps` are those of untrained models, and `curve` the widest gap by training step.
    """

    @property
    def summary(self) -> str:
        """How much of the distance the trained model and the random ones reach."""
        if self.share is None:
            return "mean-DIDM is 0, so no mean model of this depth can tell these graphs apart."
        shares = 100 * self.random_gaps / self.distance
        return (
            f"With all norms at most 1, a model trained to tell A from B reaches "
            f"{self.share:.0%} of mean-DIDM. {len(shares)} random ones reach "
            f"{number(shares.min(), digits=2)}% to {number(shares.max(), digits=2)}%."
        )


def separation(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    seed: int = 0,
    steps: int = 300,
    progress: Progress | None = None,
) -> SeparatingNetwork:
    """Train a mean model to tell two graphs apart, which gives a lower bound on mean-DIDM.

    Parameters
    ----------
    g, h, metric, depth, progress
        As for `mdidm.bracket`.
    seed, steps : int
        The seed of the first weights, and the number of training steps.

    Returns
    -------
    separation : SeparatingNetwork

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> found = analysis.separation(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=1, steps=20)
    >>> 0 < found.gap <= found.distance == 1
    True
    """
    metric = resolve(metric, depth)
    g, h = as_graphs([g, h])
    if not isinstance(metric, MeanDIDM):
        raise InputError(f"A separating network is made for mean-DIDM, not for {metric.title}.")
    return SeparatingNetwork(**vars(separate(g, h, metric, seed, steps=steps, progress=progress)))


def plot_separation(result: SeparatingNetwork, *, height: int = 260) -> Figure:
    """Draw the output difference of a model as it learns to tell two graphs apart.

    Examples
    --------
    >>> found = analysis.separation(generate("cycle"), generate("star"), steps=20)
    >>> [trace.name for trace in plots.separation(found).data]
    ['mean-DIDM', 'trained model', 'best random model']
    """
    steps = len(result.curve)
    hue = charts.distance_colour("mean-didm")
    best = [result.random_gaps.max()] * 2
    traces = [
        charts.curve([0, steps], [result.distance] * 2, hue, name="mean-DIDM"),
        charts.curve(range(steps), result.curve, charts.ACCENT, name="trained model"),
        charts.curve([0, steps], best, charts.GREY, dash="dot", name="best random model"),
    ]
    y = charts.axis("output difference", rangemode="tozero")
    return charts.figure(traces, "training step", y, height=height)
