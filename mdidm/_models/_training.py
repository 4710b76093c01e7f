"""Train an MPNN on labelled graphs, by Adam on the whole collection at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._architecture import Architecture
from mdidm._models._prediction import are_amounts
from mdidm._models._weights import Adam, Dense, GraphMatrices, Weights
from mdidm._params import Param
from mdidm._types import Floats, Ints

EPOCHS = Param("epochs", "Epochs", 300, 1, 100_000, usual=(50, 1000), step=50)
_HELD_OUT = Param("held_out", "Held-out share", 0.2, 0, 0.9)
_RATE = 0.01


def cross_entropy(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return each graph's loss, and its gradient in the outputs."""
    logs = log_softmax(outputs, axis=1)
    return -(logs * targets).sum(axis=1), np.exp(logs) - targets


def squared_error(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return each graph's loss, and its gradient in the outputs."""
    return ((outputs - targets) ** 2).sum(axis=1), 2 * (outputs - targets)


def training_seconds(graphs: Sequence[Graph], depth: int, epochs: int, width: int = 16) -> float:
    """Estimate roughly the time that `MPNN.fit` takes."""
    size = sum(graph.n_nodes + len(graph.weights) / 20 for graph in graphs)
    return epochs * size * (depth + 0.2) * 4e-7 * max(1, width / 16)


def training_targets(
    labels: Any, count: int, regression: bool | None
) -> tuple[Ints, Floats, tuple[Any, ...] | None]:
    """Return the positions of the labelled graphs, their targets, and the classes.

    The targets are one-hot; for regression they are one column, and the classes are None.
    """
    if labels is None:
        raise InputError("Training needs a label for each graph, and these graphs have none.")
    values = np.asarray(labels)
    if values.shape != (count,):
        raise InputError(f"There are {count} graphs, but the labels have shape {values.shape}.")
    labelled = np.flatnonzero([v is not None and v == v for v in values.tolist()])
    if not len(labelled):
        raise InputError("Training needs labels, and all of these are missing.")
    values = np.array(values[labelled].tolist())
    numeric = values.dtype.kind in "biuf"
    if numeric and not np.isfinite(values).all():
        raise InputError(f"Graph {labelled[np.argmin(np.isfinite(values))]} has no finite label.")
    if regression and not numeric:
        raise InputError("Regression needs labels that are numbers.")
    if regression or (regression is None and are_amounts(values)):
        return labelled, values.astype(np.float64)[:, None], None
    classes, index = np.unique(values if numeric else values.astype(str), return_inverse=True)
    if len(classes) < 2:
        raise InputError("All graphs have the same label, so there is nothing to learn.")
    return labelled, np.eye(len(classes))[index], tuple(classes.tolist())


def hold_out(rng: np.random.RandomState, targets: Floats, share: float) -> NDArray[np.bool_]:
    """Return a mask of this share of each class, which never holds all of one."""
    share = _HELD_OUT.check(share)
    strata = targets.argmax(axis=1)
    test = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        test[members[: min(round(share * len(members)), len(members) - 1)]] = True
    return test


def train(
    architecture: Architecture,
    weights: Weights,
    graphs: GraphMatrices,
    targets: Floats,
    test: NDArray[np.bool_],
    rng: np.random.RandomState,
    epochs: int,
    on_epoch: Callable[[int, float, float], None] | None,
) -> tuple[Weights, Floats]:
    """Train the layers under a new head, on all but the `test` graphs.

    Returns the weights, and the training and test losses, shape (epochs, 2).
    """
    used = ~test
    regression = targets.shape[1] == 1
    # Adam takes steps of one size, so it trains on a readout and on targets of unit spread.
    spread = _spread(weights.forward(graphs).head[0][used])
    graphs = graphs._replace(pooling=graphs.pooling / spread)
    centre = targets[used].mean() if regression else 0
    unit = _spread(targets[used]) if regression else 1
    head = _new_head(rng, weights.forward(graphs).head[0][used], targets.shape[1])
    weights = replace(weights, head=head, last_activation=None)

    loss = squared_error if regression else cross_entropy
    adam = Adam(weights)
    losses = np.full((EPOCHS.check(epochs), 2), np.nan)
    for epoch in range(epochs):
        values = weights.forward(graphs)
        each, gradient = loss(values.output, (targets - centre) / unit)
        if not np.isfinite(each).all():
            raise InputError("The loss overflows in training. Scale the features down.")
        losses[epoch] = each[used].mean(), each[test].mean() if test.any() else np.nan
        gradients = weights.backward(graphs, values, gradient * used[:, None] / used.sum())
        for layer in gradients.layers:
            if not architecture.biased:
                layer.bias[:] = 0
            if weights.gin and not architecture.message_map:
                layer.neighbours[:] = 0
        rate = _RATE * min(1.0, (epoch + 1) / 20, 2 * (1 - epoch / epochs))
        weights = adam.step(weights, gradients, rate)
        if on_epoch:
            on_epoch(epoch, *losses[epoch].tolist())

    first, last = weights.head
    first = Dense(first.weight / spread, first.bias)
    last = Dense(last.weight * unit, last.bias * unit + centre)
    return replace(weights, head=(first, last)), losses


def _spread(rows: Floats) -> float:
    """Return the typical deviation of an entry, or its size where all rows are the same."""
    size = float(np.abs(rows).max())
    deviation = float(np.sqrt(rows.var(axis=0).mean()))
    return deviation if deviation > 1e-9 * size else size or 1.0


def _new_head(rng: np.random.RandomState, readouts: Floats, n_outputs: int) -> tuple[Dense, Dense]:
    """Draw two dense layers, of which the first is centred on these readouts."""
    width = readouts.shape[1]
    first = rng.standard_normal((width, width)) / np.sqrt(width)
    last = 0.1 * rng.standard_normal((width, n_outputs)) / np.sqrt(width)
    return Dense(first, -readouts.mean(axis=0) @ first), Dense(last, np.zeros(n_outputs))


def score(outputs: Floats, targets: Floats) -> float:
    """Return the accuracy, or for one column of targets R²; NaN where that is undefined."""
    if not len(targets):
        return np.nan
    if targets.shape[1] > 1:
        return float((outputs.argmax(axis=1) == targets.argmax(axis=1)).mean())
    return float(1 - ((outputs - targets) ** 2).mean() / (targets.var() or np.nan))
