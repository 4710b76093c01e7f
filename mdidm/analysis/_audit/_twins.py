"""Copies of a node that message passing cannot tell apart, found by colour refinement.

Each edit at a hub lowers its degree alike, so most nodes two hops on get the same output under
all of them. One copy then does for all.
"""

import numpy as np
from numpy.typing import NDArray

from mdidm._types import Ints

Colours = NDArray[np.uint64]


def _mixed(values: Colours) -> Colours:
    """A hash of each value, whose sums stand for multisets."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values ^= values >> np.uint64(31)
        values *= np.uint64(factor)
    return values ^ (values >> np.uint64(29))


def twins(own: Ints, source: Ints, target: Ints, kind: Ints, rounds: int) -> tuple[Ints, Ints]:
    """One node of each class, and each node's class.

    Nodes of a class agree after `rounds` of messages, in a model that starts from `own` and the
    `kind`s of the edges into a node, such as their number. A `source` of -1 sends nothing.
    """

    def received(messages: Colours) -> Colours:
        total = np.zeros(len(own), dtype=np.uint64)
        np.add.at(total, target, messages)
        return total

    edges = (_mixed(np.arange(kind.max(initial=0) + 1, dtype=np.uint64)) | np.uint64(1))[kind]
    colours = _mixed(_mixed(~own.astype(np.uint64)) + received(edges))
    for _ in range(rounds):
        sent = np.append(_mixed(~colours), np.uint64(0))
        colours = _mixed(colours + received(sent[source] * edges))
    _, first, classes = np.unique(colours, return_index=True, return_inverse=True)
    return first, classes
