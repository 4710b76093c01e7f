"""Copies of a node that message passing cannot tell apart, found by colour refinement.

Each edit at a hub lowers its degree alike, so most nodes two hops on get the same output under
all of them. One copy then does for all.
"""

import numpy as np

from mdidm._types import Ints
from mdidm.analysis._colours import Colours, mixed


def twins(own: Ints, source: Ints, target: Ints, kind: Ints, rounds: int) -> tuple[Ints, Ints]:
    """One node of each class, and each node's class.

    Nodes of a class agree after `rounds` of messages, in a model that starts from `own` and the
    `kind`s of the edges into a node, such as their number. A `source` of -1 sends nothing.
    """

    def received(messages: Colours) -> Colours:
        total = np.zeros(len(own), dtype=np.uint64)
        np.add.at(total, target, messages)
        return total

    edges = (mixed(np.arange(kind.max(initial=0) + 1)) | np.uint64(1))[kind]
    colours = mixed(mixed(~own.astype(np.uint64)) + received(edges))
    for _ in range(rounds):
        sent = np.append(mixed(~colours), np.uint64(0))
        colours = mixed(colours + received(sent[source] * edges))
    _, first, classes = np.unique(colours, return_index=True, return_inverse=True)
    return first, classes
