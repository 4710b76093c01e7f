"""The rule that turns a model's outputs into predictions, and the evidence that selects it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError, UnclearOutputs
from mdidm._graphs import Collection, tensors_of
from mdidm._models._model import Model
from mdidm._text import listed, number
from mdidm._types import Floats

_REGRESSOR = "For a regressor, give a tolerance (--tolerance): the most that an output may move."


@dataclass(frozen=True)
class DecisionRule:
    """How a row of outputs becomes a prediction. By default the largest output wins.

    Attributes
    ----------
    classes : the label that each output stands for. Without them, its position.
    threshold : each output is a yes or a no, as it lies above this or not.
    tolerance : the outputs are amounts, which may move by this much.
    is_class : the one output is the predicted class itself.
    target : only a win of the output at this position counts as a change.
    precision, scale : numbers are equal within `precision` times their size, or times `scale`.
    """

    classes: tuple[Any, ...] | None = None
    threshold: float | None = None
    tolerance: float | None = None
    is_class: bool = False
    target: int | None = None
    precision: float = 1e-5
    scale: float = 0.0

    def predict(self, row: Floats) -> Any:
        """Return the class or the amount; a tuple of them if each output stands for itself."""
        if self.is_class:
            return int(row[0])
        if self.tolerance is not None:
            values = row.tolist()
        elif self.threshold is not None:
            values = (row > self.threshold).astype(int).tolist()
        else:
            values = [int(row.argmax())]
        if len(values) > 1:
            return tuple(values)
        return self.classes[values[0]] if self.classes else values[0]

    def margins(self, before: Floats, after: Floats) -> tuple[Floats, NDArray[np.int8]]:
        """Return how far each row of `after` is from changing the prediction of `before`.

        Both have shape (cases, outputs). The second result is the margins' signs, 0 for a tie.
        """
        rows = np.arange(len(after))
        sizes = np.abs(after)
        if self.is_class:
            gaps = np.where(after == before, 1.0, -1.0)
            return gaps[:, 0], gaps[:, 0].astype(np.int8)
        if self.tolerance is not None:
            gaps = self.tolerance - np.abs(after - before)
            sizes = np.maximum(np.abs(before), sizes)
        elif self.target is not None and after.shape[1] > 1:
            rival = np.delete(after, self.target, axis=1).max(axis=1, keepdims=True)
            gaps = rival - after[:, [self.target]]
            sizes = np.maximum(np.abs(rival), sizes[:, [self.target]])
        elif self.threshold is not None:
            gaps = np.where(before > self.threshold, 1, -1) * (after - self.threshold)
        else:
            winner = before.argmax(axis=1)
            own = after[rows, winner][:, None]
            gaps = own - after
            gaps[rows, winner] = np.inf
            sizes = np.maximum(np.abs(own), sizes)
        least = gaps.argmin(axis=1)
        margins = gaps[rows, least]
        clear = np.abs(margins) > self.precision * np.maximum(sizes[rows, least], self.scale)
        return margins, (np.sign(margins) * clear).astype(np.int8)

    def agree(self, first: Floats, second: Floats, slack: float = 10.0) -> NDArray[np.bool_]:
        """Return for each row whether the outputs are equal, up to `slack` times the rounding."""
        size = np.maximum(np.abs(first).max(axis=1), self.scale)
        return np.asarray(np.abs(first - second).max(axis=1) <= slack * self.precision * size)

    def describe(self) -> str:
        """Return what counts as a change of the prediction, in words."""
        if self.is_class:
            return "the model gives another class"
        if self.tolerance is not None:
            return f"an output moves by more than {number(self.tolerance)}"
        if self.threshold is not None:
            return f"an output crosses {number(self.threshold)}"
        if self.target is not None:
            return f"output {self.target} becomes the largest"
        return "another class gets the highest score"


def are_amounts(labels: NDArray[Any]) -> bool:
    """Return whether labels are amounts to regress on, and not classes.

    They are if some has a fraction, or if over 50 whole numbers occur and one of them is rare.
    """
    if labels.dtype.kind not in "iuf":
        return False
    distinct, counts = np.unique(labels[np.isfinite(labels)], return_counts=True)
    return bool((distinct % 1).any() or (len(distinct) > 50 and counts.min() < 5))


def output_classes(labels: Iterable[Any], n_classes: int) -> tuple[Any, ...] | None:
    """Return the label that each of `n_classes` scores stands for, or None if they do not match.

    Labels among 0, 1, … are positions. Others are taken in sorted order, as in PyG.
    """
    seen = {label for label in labels if label is not None and label == label}
    if seen <= set(range(n_classes)):
        return tuple(range(n_classes))
    return tuple(sorted(seen)) if len(seen) == n_classes else None


def infer_rule(
    asked: DecisionRule,
    model: Model,
    graphs: Collection,
    outputs: Floats,
    labels: Sequence[Any],
    level: str,
) -> tuple[DecisionRule, str | None]:
    """Complete the rule that the user asked for, or raise `UnclearOutputs` for lack of evidence.

    `outputs` has a row, and `labels` a label or None, for each "graph", "node" or "link", as
    `level` says. Returns the rule, and a note if the labels may not match its classes.
    """
    rule = replace(asked, precision=model.tolerance, scale=float(np.median(np.abs(outputs))))
    known = [label for label in labels if label is not None]
    width = outputs.shape[1]
    if rule.tolerance is None and rule.threshold is None:
        if rule.classes is None and are_amounts(np.array(known)):
            raise UnclearOutputs("The labels are amounts, and not classes.", _REGRESSOR)
        if width == 1:
            rule = _rule_for_one_output(rule, outputs[:, 0], set(rule.classes or known), level)
        elif rule.classes is None:
            _require_competing_outputs(model, graphs, outputs, set(known), level == "node")
    if rule.is_class or rule.tolerance is not None or (rule.threshold is not None and width > 1):
        return replace(rule, classes=None), None

    n_classes = max(width, 2)
    if rule.classes is not None and len(rule.classes) != n_classes:
        raise InputError(f"The model tells {n_classes} classes apart, not {len(rule.classes)}.")
    seen = sorted(set(known))
    classes = rule.classes or output_classes(seen, n_classes)
    note = None
    if classes is None:
        note = (
            f"The labels {listed(seen)} cannot be matched to {n_classes} classes, so there is no "
            "accuracy. Give classes= (--classes), in the order of the outputs."
        )
    elif strange := [label for label in seen if label not in classes]:
        note = f"The labels {listed(strange)} are not among the classes, and count as wrong."
    elif seen and rule.classes is None and classes[0] not in seen:
        note = (
            "No label is 0, yet label k is taken to be output k. Give classes= (--classes) if it "
            "is not."
        )
    return replace(rule, classes=classes), note


def _rule_for_one_output(
    rule: DecisionRule, values: Floats, classes: set[Any], level: str
) -> DecisionRule:
    """Return the rule for an output that is evidently a class or a logit, or raise."""
    if set(values.tolist()) <= classes:
        return replace(rule, is_class=True)
    if len(classes) > 2:
        reason = "The model has one output, and the labels are not two classes."
    elif ((values >= 0) & (values <= 1)).all():
        reason = "The model's one output is always from 0 to 1."
    elif (values % 1 == 0).all() and rule.classes is None:
        reason = "The model's one output is always a whole number."
    elif not classes and level != "link":
        reason = "The model has one output, and there are no labels."
    else:
        return replace(rule, threshold=0.0)
    raise UnclearOutputs(
        reason,
        "Give threshold=0 (--threshold 0) for a logit, threshold=0.5 for a probability, or "
        f"classes= if it is the predicted class. {_REGRESSOR}",
    )


def _require_competing_outputs(
    model: Model, graphs: Collection, outputs: Floats, labels: set[Any], of_nodes: bool
) -> None:
    """Raise unless there is evidence that the largest output is the prediction."""
    width = outputs.shape[1]
    targets = None if labels else _target_columns(graphs, width, of_nodes)
    if targets is not None:
        if (_sum_to_1(targets) | (of_nodes & ~targets.any(axis=1))).all():
            return
        reason = f"y has a target for each of the model's {width} outputs, so they do not compete."
    elif _sum_to_1(outputs).all() or _sum_to_1(np.exp(outputs.clip(max=1))).all():
        return
    elif ((outputs > 0) & (outputs < 1)).all() and len(labels) < (width if width > 2 else 1):
        reason = (
            f"The model's {width} outputs lie between 0 and 1 and do not add up to 1, as "
            "independent probabilities would."
        )
    elif labels or model.scores_classes:
        return
    else:
        reason = f"The model has {width} outputs, and there are no labels to show what they mean."
    raise UnclearOutputs(
        reason,
        f"Give classes={width} (--classes) if the largest is the prediction; threshold=0 for "
        f"independent logits, or 0.5 for independent probabilities. {_REGRESSOR}",
    )


def _target_columns(graphs: Collection, width: int, of_nodes: bool) -> Floats | None:
    """Return the data's `y`, shape (rows, width), if it has a column for each output."""
    names = [f"y[{k}]" for k in range(width)]
    if all(name in graphs.attributes for name in names):
        return np.column_stack([graphs.attributes[name] for name in names])
    tables = []
    for own in filter(None, map(tensors_of, graphs)):
        y = own.nodes.get("y", None if of_nodes else own.whole.get("y"))
        size = width * (own.n_nodes if of_nodes else 1)
        if y is not None and y.dtype.kind != "U" and y.size == size:
            tables.append(y.reshape(-1, width).astype(np.float64))
    return np.vstack(tables) if tables else None


def _sum_to_1(rows: Floats) -> Any:
    return (rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) < 1e-2)
