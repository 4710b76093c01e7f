"""Reading what the model answers before any edit, and matching its outputs to the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, tensors_of
from mdidm._models import Model, are_amounts
from mdidm._text import count, listed
from mdidm._types import Floats, Ints
from mdidm.analysis._audit._rule import Rule


def as_array(values: Any) -> Any:
    return np.asarray(values.cpu() if hasattr(values, "detach") else values)


def chosen_nodes(graph: Graph, nodes: Any) -> Ints:
    """Node numbers, from None for all, a mask, numbers or names."""
    n = graph.n_nodes
    given = np.arange(n) if nodes is None else np.atleast_1d(as_array(nodes))
    if given.dtype.kind in "UO":
        position = {name: k for k, name in enumerate(graph.node_names)}
        if missing := [name for name in given.tolist() if name not in position]:
            raise InputError(f"The graph has no node named {listed(missing)}.")
        given = np.array([position[str(name)] for name in given])
    elif given.dtype.kind == "b" and given.shape == (n,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or given.dtype.kind not in "iu" or not ((given >= 0) & (given < n)).all():
        given = given[:0]
    if not given.size or len(np.unique(given)) < len(given):
        raise InputError(
            f"nodes must choose at least one node, and none twice: numbers from 0 to {n - 1}, "
            f"names, or a mask of {n} entries."
        )
    return given.astype(np.int64)


def known_labels(labels: Any, total: int, noun: str) -> list[Any]:
    """A label for each graph or node, with None for a missing one."""
    if labels is None:
        return [None] * total
    table = as_array(labels)
    if table.shape not in ((total,), (total, 1)):
        raise InputError(
            f"There are {count(total, noun)}, but the labels have shape {table.shape}."
        )
    return [None if label != label else label for label in table.ravel().tolist()]


def require_one_target(graphs: Sequence[Graph], width: int, of_nodes: bool) -> None:
    """Refuse to take the largest of outputs that, by the data's `y`, each stand for themselves."""
    for own in filter(None, map(tensors_of, graphs)):
        y = own.nodes.get("y", None if of_nodes else own.whole.get("y"))
        if y is None or y.dtype.kind == "U" or y.size != width * (own.n_nodes if of_nodes else 1):
            continue
        rows = y.reshape(-1, width)
        shares = (rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) < 1e-3)
        if width > 1 and not (shares | (of_nodes & ~rows.any(axis=1))).all():
            raise InputError(
                f"y has a target for each of the model's {width} outputs, so the largest is no "
                "prediction. Give threshold=0 for independent logits, 0.5 for probabilities, or "
                "a tolerance for a regressor."
            )


def rule_for(
    model: Model,
    graph: Graph,
    outputs: Floats,
    labels: Sequence[Any],
    rule: Rule,
    of_nodes: bool,
) -> Rule:
    """`rule`, with its scale, and with a threshold if the one output is evidently a logit."""
    rule = replace(rule, scale=float(np.median(np.abs(outputs))))
    if rule.tolerance is not None or rule.threshold is not None or outputs.shape[1] > 1:
        return rule
    regressor = (
        "For a regressor, give a tolerance (--tolerance): the most that its output may move."
    )
    known = [label for label in labels if label is not None]
    if len(set(known)) > 2 or (known and are_amounts(np.array(known))):
        raise InputError(
            f"The model has one output, and the labels are not two classes. {regressor}"
        )
    if ((outputs >= 0) & (outputs <= 1)).all() and not _leaves_0_to_1(model, graph, of_nodes):
        raise InputError(
            "The model's one output is always from 0 to 1. Give threshold=0.5 (--threshold 0.5) "
            f"if it is a probability, or 0 if it is a logit. {regressor}"
        )
    return replace(rule, threshold=0.0)


def _leaves_0_to_1(model: Model, graph: Graph, of_nodes: bool) -> bool:
    """Whether wild features drive the output where no probability goes."""
    wild = np.random.RandomState(0).standard_normal((4, graph.n_features)) * 1e4
    for row in (*wild, *-wild):
        try:
            probe = graph.replace(features=graph.features + row)
            output = model.node_outputs(probe) if of_nodes else model.outputs([probe])
        except InputError:  # the model takes no such features, which shows nothing
            return False
        if ((output < 0) | (output > 1)).any():
            return True
    return False


@dataclass(frozen=True)
class Classes:
    """What each output stands for, or None; and a note if that was a guess, or is unknown."""

    names: tuple[Any, ...] | None
    note: str | None = None


def classes_for(given: Any, labels: Sequence[Any], rule: Rule, width: int) -> Classes:
    if rule.tolerance is not None or (rule.threshold is not None and width > 1):
        return Classes(None)
    total = max(width, 2)
    if given is not None:
        names = tuple(as_array(given).tolist())
        if len(names) != total:
            raise InputError(f"The model tells {total} classes apart, not {len(names)}.")
        strange = {label for label in labels if label is not None} - set(names)
        note = (
            f"The labels {listed(sorted(strange))} are not among the classes, and count as wrong."
        )
        return Classes(names, note if strange else None)
    seen, advice = sorted({k for k in labels if k is not None}), "Give classes= (--classes)"
    if set(seen) <= set(range(total)):
        doubt = f"No label is 0, yet label k is taken to be output k. {advice} if it is not."
        return Classes(tuple(range(total)), doubt if seen and seen[0] else None)
    if len(seen) == total:
        return Classes(tuple(seen))
    return Classes(
        None,
        f"The labels {listed(seen)} cannot be matched to {total} classes, so there is no "
        f"accuracy. {advice}, in the order of the outputs.",
    )
