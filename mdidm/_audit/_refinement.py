"""Copies of a node that message passing cannot tell apart, found by colour refinement.

Each edit at a hub lowers its degree alike, so most nodes two hops on get the same output under
all of them. One copy then does for all.
"""

from typing import Any

import numpy as np

from mdidm._types import Ints


def _hashes(messages: Ints) -> Any:
    x = (messages.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (x ^ (x >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def refined_classes(
    own: Ints, source: Ints, target: Ints, kind: Ints, rounds: int
) -> tuple[Ints, Ints]:
    """Return one node of each class, and each node's class.

    Nodes of a class agree after `rounds` of messages, in a model that starts from `own` and the
    `kind`s of the edges into a node, such as their number. A `source` of -1 sends nothing. A hash
    only proposes which nodes are alike: each is compared in full with the first of its kind.
    """
    import pandas as pd

    n, kinds = len(own), int(kind.max(initial=0)) + 1
    nodes, degree = np.arange(n), np.bincount(target, minlength=n)
    end = degree.cumsum()
    start, receiver, width = end - degree, nodes.repeat(degree), (n + 1) * kinds
    colours, messages = own, kind
    for _ in range(rounds + 1):
        # Each node's messages, sorted, one node after another.
        heard = np.sort(target * width + messages) - receiver * width
        sums = np.concatenate([np.zeros(1, np.uint64), _hashes(heard).cumsum()])
        proposed, distinct = pd.factorize(_hashes(~colours) + sums[end] - sums[start])
        first = np.empty(len(distinct), dtype=np.int64)
        first[proposed[::-1]] = nodes[::-1]
        leader = first[proposed]
        alike = (colours[leader] == colours) & (degree[leader] == degree)
        shift = np.where(alike, start[leader] - start, 0).repeat(degree)
        alike[receiver[heard != heard[np.arange(len(heard)) + shift]]] = False
        colours = np.where(alike, leader, nodes)
        messages = (np.append(colours, -1)[source] + 1) * kinds + kind
    leads = colours == nodes
    return np.flatnonzero(leads), (leads.cumsum() - 1)[colours]
