"""What is predicted, for which nodes or links, and what the outputs mean: on evidence, or asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._audit._rule import Rule
from mdidm._errors import InputError, UnclearOutputs
from mdidm._graphs import Collection, Graph, tensors_of
from mdidm._models import Model, are_amounts
from mdidm._text import count, listed
from mdidm._types import Floats, Ints

_REGRESSOR = "For a regressor, give a tolerance (--tolerance): the most that an output may move."


def as_array(values: Any) -> Any:
    return np.asarray(values.cpu() if hasattr(values, "detach") else values)


def _numbers(graph: Graph, given: Any) -> Any:
    """Return nodes that are given by name as numbers, and others as they are."""
    if given.dtype.kind not in "UO":
        return given
    position, names = {name: k for k, name in enumerate(graph.node_names)}, given.ravel().tolist()
    if missing := [name for name in names if name not in position]:
        raise InputError(f"The graph has no node named {listed(missing)}.")
    return np.array([position[name] for name in names]).reshape(given.shape)


def _are_nodes(graph: Graph, given: Any) -> bool:
    whole = given.size and given.dtype.kind in "iu"
    return bool(whole and given.min() >= 0 and given.max() < graph.n_nodes)


def chosen_nodes(graph: Graph, nodes: Any) -> Ints:
    """Return node numbers, shape (nodes, 1), from None for all, a mask, numbers or names."""
    n = graph.n_nodes
    given = _numbers(graph, np.arange(n) if nodes is None else np.atleast_1d(as_array(nodes)))
    if given.dtype.kind == "b" and given.shape == (n,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or not _are_nodes(graph, given) or len(np.unique(given)) < len(given):
        raise InputError(
            f"nodes must choose at least one node, and none twice: numbers from 0 to {n - 1}, "
            f"names, or a mask of {n} entries."
        )
    return np.asarray(given, dtype=np.int64)[:, None]


def chosen_links(graph: Graph, links: Any) -> Ints:
    """Return the links' ends, shape (links, 2), from two rows or from a list of tuples."""
    given = _numbers(graph, as_array(links))
    pairs = isinstance(links, list) and all(isinstance(each, tuple) for each in links)
    given = given if pairs else given.T
    if given.ndim != 2 or given.shape[1] != 2 or not _are_nodes(graph, given):
        raise InputError(
            "links must have shape (2, links), as edge_label_index does, or be a list of tuples. "
            f"Their ends are names, or numbers from 0 to {graph.n_nodes - 1}."
        )
    return np.asarray(given, dtype=np.int64)


def known_labels(labels: Any, total: int, noun: str) -> list[Any]:
    """Return a label for each graph, node or link, with None for a missing one."""
    if labels is None:
        return [None] * total
    table = as_array(labels)
    if table.shape not in ((total,), (total, 1)):
        raise InputError(
            f"There are {count(total, noun)}, but the labels have shape {table.shape}."
        )
    return [None if label != label else label for label in table.ravel().tolist()]


def _targets(graphs: Collection, width: int, of_nodes: bool) -> Floats | None:
    """Return the data's `y`, if that has a column for each of several outputs."""
    columns = [graphs.attributes.get(f"y[{k}]") for k in range(width)]
    if all(each is not None for each in columns):
        return np.column_stack([each for each in columns if each is not None])
    tables = []
    for own in filter(None, map(tensors_of, graphs)):
        y = own.nodes.get("y", None if of_nodes else own.whole.get("y"))
        size = width * (own.n_nodes if of_nodes else 1)
        if y is not None and y.dtype.kind != "U" and y.size == size:
            tables.append(y.reshape(-1, width).astype(np.float64))
    return np.vstack(tables) if tables else None


def _sum_to_1(rows: Floats) -> Any:
    return (rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) < 1e-2)


@dataclass(frozen=True)
class Evidence:
    """What is known about the outputs: their values, the labels, and the classes if named."""

    model: Model
    graphs: Collection
    outputs: Floats
    labels: Sequence[Any]
    classes: tuple[Any, ...] | None
    noun: str

    def rule(self, asked: Rule) -> Rule:
        """Return the rule that was asked for, or else the one that is evident."""
        rule = replace(asked, scale=float(np.median(np.abs(self.outputs))))
        if rule.tolerance is not None or rule.threshold is not None:
            return rule
        known = [label for label in self.labels if label is not None]
        if known and are_amounts(np.array(known)) and self.classes is None:
            raise UnclearOutputs("The labels are amounts, and not classes.", _REGRESSOR)
        seen = set(known if self.classes is None else self.classes)
        if self.outputs.shape[1] == 1:
            return self._one_output(rule, seen)
        if self.classes is None:
            self._require_one_class(seen)
        return rule

    def _one_output(self, rule: Rule, classes: set[Any]) -> Rule:
        values = self.outputs[:, 0]
        if set(values.tolist()) <= classes:
            return replace(rule, is_class=True)
        options = (
            "Give threshold=0 (--threshold 0) for a logit, threshold=0.5 for a probability, or "
            f"classes= if it is the predicted class. {_REGRESSOR}"
        )
        if len(classes) > 2:
            raise UnclearOutputs(
                "The model has one output, and the labels are not two classes.", _REGRESSOR
            )
        if ((values >= 0) & (values <= 1)).all():
            raise UnclearOutputs("The model's one output is always from 0 to 1.", options)
        if (values % 1 == 0).all() and self.classes is None:
            raise UnclearOutputs("The model's one output is always a whole number.", options)
        if not classes and self.noun != "link":
            raise UnclearOutputs("The model has one output, and there are no labels.", options)
        return replace(rule, threshold=0.0)

    def _require_one_class(self, labels: set[Any]) -> None:
        """Raise unless there is evidence that the outputs compete, so that the largest wins."""
        outputs, width = self.outputs, self.outputs.shape[1]
        options = (
            f"Give classes={width} (--classes) if the largest is the prediction; threshold=0 for "
            f"independent logits, or 0.5 for independent probabilities. {_REGRESSOR}"
        )
        targets = None if labels else _targets(self.graphs, width, self.noun == "node")
        if targets is not None:
            if (_sum_to_1(targets) | ((self.noun == "node") & ~targets.any(axis=1))).all():
                return
            raise UnclearOutputs(
                f"y has a target for each of the model's {width} outputs, so the largest is no "
                "prediction.",
                options,
            )
        if _sum_to_1(outputs).all() or _sum_to_1(np.exp(outputs.clip(max=1))).all():
            return
        if ((outputs > 0) & (outputs < 1)).all() and len(labels) < (width if width > 2 else 1):
            raise UnclearOutputs(
                f"The model's {width} outputs lie between 0 and 1 and do not add up to 1, as "
                "independent probabilities would.",
                options,
            )
        if not labels and not self.model.scores_classes:
            raise UnclearOutputs(
                f"The model has {width} outputs, and there are no labels to show what they mean.",
                options,
            )


def class_names(given: Any) -> tuple[Any, ...] | None:
    """Return the argument `classes` as a tuple. A number n stands for 0 … n − 1."""
    if given is None:
        return None
    return tuple(range(given) if isinstance(given, int) else as_array(given).tolist())


def classes_for(
    given: tuple[Any, ...] | None, labels: Sequence[Any], rule: Rule, width: int
) -> tuple[tuple[Any, ...] | None, str | None]:
    """Return what each output stands for, or None; and a note if that is in doubt."""
    if rule.is_class or rule.tolerance is not None or (rule.threshold is not None and width > 1):
        return None, None
    total = max(width, 2)
    seen = sorted({label for label in labels if label is not None})
    advice = "Give classes= (--classes)"
    if given is not None:
        if len(given) != total:
            raise InputError(f"The model tells {total} classes apart, not {len(given)}.")
        strange = [label for label in seen if label not in given]
        note = f"The labels {listed(strange)} are not among the classes, and count as wrong."
        return given, note if strange else None
    if set(seen) <= set(range(total)):
        doubt = f"No label is 0, yet label k is taken to be output k. {advice} if it is not."
        return tuple(range(total)), doubt if seen and seen[0] else None
    if len(seen) == total:
        return tuple(seen), None
    return None, (
        f"The labels {listed(seen)} cannot be matched to {total} classes, so there is no "
        f"accuracy. {advice}, in the order of the outputs."
    )
