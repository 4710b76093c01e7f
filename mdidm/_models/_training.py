"""Train a network on labelled graphs, by Adam on the whole collection at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._design import Design
from mdidm._models._prediction import are_amounts
from mdidm._models._weights import Adam, Dense, Weights, Wiring
from mdidm._params import SEED, Param
from mdidm._types import Floats, Ints

EPOCHS = Param("epochs", "Epochs", 300, 1, 100_000, usual=(50, 1000), step=50)
_HELD_OUT = Param("held_out", "Held-out share", 0.2, 0, 0.9)
_RATE = 0.01


def cross_entropy(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Each graph's loss, and its gradient in the outputs."""
    logs = log_softmax(outputs, axis=1)
    return -(logs * targets).sum(axis=1), np.exp(logs) - targets


def squared_error(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    return ((outputs - targets) ** 2).sum(axis=1), 2 * (outputs - targets)


class Run(NamedTuple):
    """The trained weights, and the rest of a `Training`."""

    weights: Weights
    classes: tuple[Any, ...] | None
    score: float
    baseline: float
    losses: Floats
    held_out: Ints


def training_seconds(graphs: Sequence[Graph], depth: int, epochs: int, width: int = 16) -> float:
    """A rough estimate of the time that `MPNN.fit` takes."""
    size = sum(graph.n_nodes + len(graph.weights) / 20 for graph in graphs)
    return epochs * size * (depth + 0.2) * 4e-7 * max(1, width / 16)


def optimise(
    design: Design,
    start: Weights,
    graphs: Sequence[Graph],
    labels: Any,
    regression: bool | None,
    epochs: int,
    held_out: float,
    seed: int,
    on_epoch: Callable[[int, float, float], None] | None,
) -> Run:
    labelled, targets, classes = _targets(labels, len(graphs), regression)
    graphs = [graphs[k] for k in labelled]
    rng = np.random.RandomState(SEED.check(seed))
    strata = np.zeros(len(graphs), np.int64) if classes is None else targets.argmax(axis=1)
    test = _split(rng, strata, _HELD_OUT.check(held_out))
    train, plain = ~test, design.wire(graphs)

    # Adam takes steps of one size, so it trains on a readout and on targets of unit spread.
    spread = _spread(start.forward(plain).head[0][train])
    wiring = replace(plain, pool=plain.pool / spread)
    centre, unit = (targets[train].mean(), _spread(targets[train])) if classes is None else (0, 1)
    weights = _with_new_head(rng, start, wiring, train, targets.shape[1])
    loss = squared_error if classes is None else cross_entropy
    adam, losses = Adam(weights), np.full((EPOCHS.check(epochs), 2), np.nan)
    for epoch in range(epochs):
        done = weights.forward(wiring)
        each, slope = loss(done.output, (targets - centre) / unit)
        if not np.isfinite(each).all():
            raise InputError("The loss overflows in training. Scale the features down.")
        losses[epoch] = each[train].mean(), each[test].mean() if test.any() else np.nan
        gradient = weights.backward(wiring, done, slope * train[:, None] / train.sum())
        rate = _RATE * min(1.0, (epoch + 1) / 20, 2 * (1 - epoch / epochs))
        weights = adam.step(weights, _trainable(gradient, design), rate)
        if on_epoch:
            on_epoch(epoch, *losses[epoch].tolist())

    first, last = weights.head
    head = (
        Dense(first.weight / spread, first.bias),
        Dense(last.weight * unit, last.bias * unit + centre),
    )
    trained = replace(weights, head=head)
    guess = np.broadcast_to(targets[train].mean(axis=0), targets.shape)
    score, baseline = (
        _score(outputs[test], targets[test], classes is None)
        for outputs in (trained.forward(plain).output, guess)
    )
    return Run(trained, classes, score, baseline, losses, labelled[test])


def _targets(
    labels: Any, count: int, regression: bool | None
) -> tuple[Ints, Floats, tuple[Any, ...] | None]:
    """The graphs that have a label, their targets, and the classes."""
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
    if regression is None:
        regression = are_amounts(values)
    if regression and not numeric:
        raise InputError("Regression needs labels that are numbers.")
    if regression:
        return labelled, values.astype(np.float64)[:, None], None
    classes, index = np.unique(values if numeric else values.astype(str), return_inverse=True)
    if len(classes) < 2:
        raise InputError("All graphs have the same label, so there is nothing to learn.")
    return labelled, np.eye(len(classes))[index], tuple(classes.tolist())


def _split(rng: np.random.RandomState, strata: Ints, share: float) -> NDArray[np.bool_]:
    """Hold out this share of each class, and never all of one."""
    test = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        test[members[: min(round(share * len(members)), len(members) - 1)]] = True
    return test


def _spread(rows: Floats) -> float:
    """The typical deviation of an entry, or its size where all rows are the same."""
    size = float(np.abs(rows).max())
    deviation = float(np.sqrt(rows.var(axis=0).mean()))
    return deviation if deviation > 1e-9 * size else size or 1.0


def _with_new_head(
    rng: np.random.RandomState,
    weights: Weights,
    wiring: Wiring,
    train: NDArray[np.bool_],
    outputs: int,
) -> Weights:
    readout = weights.forward(wiring).head[0][train]
    width = readout.shape[1]
    first = rng.standard_normal((width, width)) / np.sqrt(width)
    last = 0.1 * rng.standard_normal((width, outputs)) / np.sqrt(width)
    head = Dense(first, -readout.mean(axis=0) @ first), Dense(last, np.zeros(outputs))
    return replace(weights, head=head, bends=None)


def _trainable(gradient: Weights, design: Design) -> Weights:
    """The gradient, with zeros for what must stay as it is."""
    fixed_message = gradient.gin and not design.message_map
    layers = (
        layer._replace(
            bias=layer.bias * design.biased, neighbours=layer.neighbours * (not fixed_message)
        )
        for layer in gradient.layers
    )
    return replace(gradient, layers=tuple(layers))


def _score(outputs: Floats, targets: Floats, regression: bool) -> float:
    if not len(targets) or (regression and not targets.var()):
        return float("nan")
    if regression:
        return float(1 - ((outputs - targets) ** 2).mean() / targets.var())
    return float((outputs.argmax(axis=1) == targets.argmax(axis=1)).mean())
