"""Train a network on labelled graphs, by Adam on the whole collection at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._design import Design
from mdidm._models._layers import Adam, Dense, Weights, Wiring
from mdidm._models._mpnn import MPNN
from mdidm._params import SEED, Param
from mdidm._types import Floats, Ints

EPOCHS = Param("epochs", "Epochs", 300, 1, 100_000, usual=(50, 1000), step=50)
_HELD_OUT = Param("held_out", "Held-out share", 0.2, 0, 0.9)
_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Training:
    """A trained network and how it did. The held-out graphs influence nothing.

    Attributes
    ----------
    model : its outputs are one logit for each of `classes`, or the predicted value.
    classes : None for regression.
    score : accuracy, or R², on the held-out graphs; NaN if there are none.
    baseline : the score of always answering the training graphs' commonest class, or mean.
    losses : one row for each epoch: the training loss and the held-out loss.
    held_out : the positions of the held-out graphs.
    """

    model: MPNN
    classes: tuple[Any, ...] | None
    score: float
    baseline: float
    losses: Floats = field(repr=False)
    held_out: Ints = field(repr=False)


def cross_entropy(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Each graph's loss, and its gradient in the outputs."""
    logs = log_softmax(outputs, axis=1)
    return -(logs * targets).sum(axis=1), np.exp(logs) - targets


def squared_error(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    return ((outputs - targets) ** 2).sum(axis=1), 2 * (outputs - targets)


def fit(
    model: MPNN,
    graphs: Sequence[Graph],
    labels: Any,
    regression: bool | None,
    epochs: int,
    held_out: float,
    seed: int,
    on_epoch: Callable[[int, float, float], None] | None,
) -> Training:
    targets, classes = _targets(labels, len(graphs), regression)
    rng = np.random.RandomState(SEED.check(seed))
    strata = np.zeros(len(graphs), np.int64) if classes is None else targets.argmax(axis=1)
    test = _split(rng, strata, _HELD_OUT.check(held_out))
    train, design = ~test, model._design
    wiring = design.wire(design.batch(graphs))

    # Adam takes steps of one size, so it trains on a readout and on targets of unit spread.
    spread = _spread(model._weights.forward(wiring).head[0][train])
    wiring = replace(wiring, pool=wiring.pool / spread)
    centre, unit = (targets[train].mean(), _spread(targets[train])) if classes is None else (0, 1)
    weights = _with_new_head(rng, model._weights, wiring, train, targets.shape[1])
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
    trained = MPNN(design, replace(weights, head=head))
    guess = np.broadcast_to(targets[train].mean(axis=0), targets.shape)
    score, baseline = (
        _score(outputs[test], targets[test], classes is None)
        for outputs in (trained._outputs(graphs), guess)
    )
    return Training(trained, classes, score, baseline, losses, np.flatnonzero(test))


def _targets(
    labels: Any, count: int, regression: bool | None
) -> tuple[Floats, tuple[Any, ...] | None]:
    if labels is None:
        raise InputError("Training needs a label for each graph, and these graphs have none.")
    values = np.asarray(labels)
    if values.shape != (count,):
        raise InputError(f"There are {count} graphs, but the labels have shape {values.shape}.")
    numeric = values.dtype.kind in "biuf"
    if numeric and not np.isfinite(values).all():
        raise InputError(f"Graph {np.argmin(np.isfinite(values))} has no finite label.")
    if regression is None:
        regression = values.dtype.kind == "f" and bool((values != np.round(values)).any())
    if regression and not numeric:
        raise InputError("Regression needs labels that are numbers.")
    if regression:
        return values.astype(np.float64)[:, None], None
    classes, index = np.unique(values if numeric else values.astype(str), return_inverse=True)
    if len(classes) < 2:
        raise InputError("All graphs have the same label, so there is nothing to learn.")
    return np.eye(len(classes))[index], tuple(classes.tolist())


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
