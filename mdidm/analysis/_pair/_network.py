"""Two graphs inside a mean network: its hidden states, and one trained to tell them apart."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._charts import averaged
from mdidm._distances import MeanDIDM, Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import as_graphs
from mdidm._models import MPNN, Separation, hidden_bounds, separate
from mdidm._text import number
from mdidm._types import Floats, Progress
from mdidm.analysis._pair._overview import MOST, OrderedNodes, drawing_order, ordered_nodes


@dataclass(frozen=True, eq=False)
class HiddenStates:
    """How far apart a mean network puts the nodes of two graphs, and how far it could.

    Attributes
    ----------
    gap, bound : the distance between the two outputs, and its proven bound
    rows, columns : the order of the nodes in the matrices, as in an `Overview`
    states, bounds : for each layer ‖h_t(i) − h_t(j)‖, and its bound, the model's own D_t[i,j]
    tightest : for each layer, the largest share of its bound that a pair reaches; NaN if all are 0
    """

    gap: float
    bound: float
    rows: OrderedNodes = field(repr=False)
    columns: OrderedNodes = field(repr=False)
    states: tuple[Floats, ...] = field(repr=False)
    bounds: tuple[Floats, ...] = field(repr=False)
    tightest: tuple[float, ...] = field(repr=False)

    @property
    def summary(self) -> str:
        """How much of their bounds the last layer's states use."""
        if np.isnan(self.tightest[-1]):
            return "Every bound is 0, so all nodes end in the same state."
        average = self.states[-1].sum() / self.bounds[-1].sum()
        return (
            "No two states are further apart than their bound. The last layer's use "
            f"{average:.0%} of it overall, and {self.tightest[-1]:.0%} at most."
        )


def hidden_states(model: MPNN, g: Any, h: Any, *, progress: Progress | None = None) -> HiddenStates:
    """The distances between the nodes' hidden states in a mean `MPNN`, beside their bounds.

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
    first, second, result, bound = hidden_bounds(model, g, h, progress)
    listed = result.rows, result.columns
    # Only the costs go on to the blank.
    mine, theirs = (
        at[nodes[at] >= 0] for at, nodes in zip(drawing_order(result), listed, strict=True)
    )
    states, bounds, tightest = [], [], []
    for left, right, costs in zip(first, second, result.costs, strict=True):
        apart, allowed = cdist(left, right), costs[: len(left), : len(right)]
        noise = 1e-11 * max(allowed.max(), np.abs(left).max(), np.abs(right).max())
        real = allowed > noise
        tightest.append(float((apart[real] / allowed[real]).max()) if real.any() else np.nan)
        states.append(averaged(apart * (apart > noise), mine, theirs, MOST))
        bounds.append(averaged(allowed * real, mine, theirs, MOST))
    return HiddenStates(
        float(np.linalg.norm(np.subtract(*model.outputs([g, h])))),
        bound,
        ordered_nodes(result.graphs[0], result.rows[mine]),
        ordered_nodes(result.graphs[1], result.columns[theirs]),
        tuple(states),
        tuple(bounds),
        tuple(tightest),
    )


class SeparatingNetwork(Separation):
    """A mean network, `model`, with all norms at most 1 and its outputs `gap` apart.

    No such network has a gap above the mean-DIDM `distance`; `share` is gap ÷ distance.
    `random_gaps` are those of untrained networks, and `curve` the widest gap by training step.
    """

    @property
    def summary(self) -> str:
        """How much of the distance the trained network and the random ones reach."""
        if self.share is None:
            return "mean-DIDM is 0, so no mean network of this depth can tell these graphs apart."
        shares = 100 * self.random_gaps / self.distance
        return (
            f"With all norms at most 1, a network trained to tell A from B reaches "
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
    """Train a mean network to tell two graphs apart. Its gap is a lower bound on mean-DIDM.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> found = analysis.separation(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=1, steps=20)
    >>> 0 < found.gap <= found.distance == 1
    True
    """
    settings, (g, h) = resolve(metric, depth), as_graphs([g, h])
    if not isinstance(settings, MeanDIDM):
        raise InputError(f"A separating network is made for mean-DIDM, not for {settings.title}.")
    return SeparatingNetwork(**vars(separate(g, h, settings, seed, steps=steps, progress=progress)))
