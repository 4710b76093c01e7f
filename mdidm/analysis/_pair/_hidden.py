"""The distances between a mean network's hidden states, beside their proven bounds."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._charts import averaging, node_orders
from mdidm._distances import compare
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models import MPNN, model_distance
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._pair._overview import MOST


@dataclass(frozen=True, eq=False)
class HiddenLayers:
    """Matrices are in the order of `rows` and `columns`, averaged over runs of nodes if large."""

    rows: Ints
    columns: Ints
    states: tuple[Floats, ...]  # ‖h_t(i) − h_t(j)‖
    bounds: tuple[Floats, ...]  # the model-aware D_t[i,j]
    tightest: tuple[float, ...]  # the largest share of its bound that a pair of nodes reaches
    gap: float
    bound: float

    @property
    def binned(self) -> bool:
        return max(len(self.rows), len(self.columns)) > MOST


def hidden_layers(
    model: MPNN, g: Graph, h: Graph, progress: Progress | None = None
) -> HiddenLayers:
    if (model.aggregation, model.readout) != ("mean", "mean"):
        raise InputError("The bound node by node is proven for mean networks only.")
    design, weights = model._design, model._weights
    seen = design.seen(g), design.seen(h)
    result = compare(*seen, model_distance(design, weights), progress=progress)
    batch = design.batch(seen)
    done = weights.forward(design.wire(batch))
    # Both list a graph's kept nodes in order, and only the costs go on to the blank.
    mine, theirs = (
        np.argsort(np.argsort(order)[nodes[nodes >= 0]])
        for order, nodes in zip(node_orders(seen), (result.rows, result.columns), strict=True)
    )
    left, right = (averaging(np.arange(len(at)), len(at), MOST) for at in (mine, theirs))
    states, bounds, tightest = [], [], []
    for state, costs in zip(done.states, result.costs, strict=True):
        apart = cdist(state[mine], state[batch.start[1] + theirs])
        allowed = costs[np.ix_(mine, theirs)]
        noise = 1e-11 * max(allowed.max(), np.abs(state).max())
        real = allowed > noise
        tightest.append(float((apart[real] / allowed[real]).max()) if real.any() else np.nan)
        states.append(left @ (apart * (apart > noise)) @ right.T)
        bounds.append(left @ (allowed * real) @ right.T)
    return HiddenLayers(
        result.rows[mine],
        result.columns[theirs],
        tuple(states),
        tuple(bounds),
        tuple(tightest),
        float(np.linalg.norm(done.output[0] - done.output[1])),
        weights.head_norm() * result.distance,
    )
