"""What is predicted, for which nodes or links, and what the outputs mean: on evidence, or asked."""

from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._text import count, listed
from mdidm._types import Ints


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


def class_names(given: Any) -> tuple[Any, ...] | None:
    """Return the argument `classes` as a tuple. A number n stands for 0 … n − 1."""
    if given is None:
        return None
    return tuple(range(given) if isinstance(given, int) else as_array(given).tolist())
