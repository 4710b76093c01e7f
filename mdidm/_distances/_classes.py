"""Node classes: nodes with equal features and equal distributions over classes have equal costs.

Classes are refined once for each layer, as in colour refinement. Keys are compared in full, so two
different nodes never share a class.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._distances._batch import Batch
from mdidm._distances._distributions import NeighbourDistributions
from mdidm._transport import Measures
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class ColourClasses:
    """The classes after some number of layers."""

    of_node: Ints
    member: Ints  # by class: one of its nodes
    parent: Ints  # by class: its class one layer earlier
    measure_index: tuple[Ints, ...]  # for each set of distributions, by class: its measure
    measures: tuple[Measures, ...]  # for each set its distinct ones, over the classes before


def _number_distinct(table: NDArray[Any], start: Ints, order: Ints) -> tuple[Ints, Ints]:
    """Number the distinct runs `table[start[k]:start[k + 1]]`, as met in `order`.

    Returns each run's number, and one run for each number.
    """
    data = table.tobytes()
    offsets = start * (table.shape[1] * table.itemsize)
    seen: dict[bytes, int] = {}
    spans = zip(offsets[order].tolist(), offsets[order + 1].tolist(), strict=True)
    number = np.empty(len(order), np.int64)
    number[order] = [seen.setdefault(data[a:b], len(seen)) for a, b in spans]
    example = np.empty(len(seen), np.int64)
    example[number] = np.arange(len(number))
    return number, example


def _distinct_rows(table: Floats) -> tuple[Ints, Ints]:
    if not table.size:
        return np.zeros(len(table), np.int64), np.zeros(min(1, len(table)), np.int64)
    return _number_distinct(table, np.arange(len(table) + 1), np.arange(len(table)))


def _in_order_met(numbers: Ints) -> tuple[Ints, Ints]:
    """Renumber classes as they are met. Return each node's class, and each class's first node."""
    first = np.full(numbers.max() + 1, len(numbers))
    np.minimum.at(first, numbers, np.arange(len(numbers)))
    member = np.sort(first[first < len(numbers)])
    return member.searchsorted(first)[numbers], member


def merged(owner: Ints, atom: Ints, weight: Floats, divisor: Floats) -> Measures:
    """Return one measure for each owner. The weights of equal atoms add up in the order given."""
    kept = weight > 0
    width = int(atom.max(initial=0)) + 1
    keys, entry = np.unique(owner[kept] * width + atom[kept], return_inverse=True)
    owners, atoms = np.divmod(keys, width)
    mass = np.bincount(entry, weight[kept], len(keys)) / divisor[owners]
    return Measures.of(np.bincount(owners, minlength=len(divisor)), atoms, mass)


def distinct_measures(measures: Measures) -> tuple[Ints, Ints]:
    """Number the distinct measures. Returns each one's number, and one measure for each number."""
    keys = np.column_stack([measures.atom, measures.mass.view(np.int64)])
    # Numbering by size gives the kernel long runs of problems of one shape.
    return _number_distinct(keys, measures.start, np.argsort(measures.sizes, kind="stable"))


class _Refiner:
    """Finds the distinct measures of one set, over given classes."""

    def __init__(self, distributions: NeighbourDistributions) -> None:
        # Sums must not depend on the nodes' order.
        order = np.argsort(distributions.weight, kind="stable")
        self._node = distributions.node[order]
        self._neighbour = distributions.neighbour[order]
        self._weight = distributions.weight[order]
        self._divisor = distributions.divisor
        tag, example = _distinct_rows(distributions.tags)
        self._tag = tag[order]
        self._tags = distributions.tags[example]

    def __call__(self, of_node: Ints) -> tuple[Ints, Measures]:
        """Return each node's measure as a number, and the distinct measures."""
        n_tags = max(1, len(self._tags))
        atom = of_node[self._neighbour] * n_tags + self._tag
        every = merged(self._node, atom, self._weight, self._divisor)
        index, example = distinct_measures(every)
        distinct = every.take(example)
        classes, tag = np.divmod(distinct.atom, n_tags)
        return index, distinct._replace(atom=classes, tags=self._tags[tag])


def refine(
    batch: Batch, distributions: Sequence[NeighbourDistributions], depth: int
) -> Iterator[ColourClasses]:
    """Yield the classes after 0 … depth layers."""
    of_node, member = _in_order_met(_distinct_rows(batch.kinds)[0][batch.kind])
    yield ColourClasses(of_node, member, np.arange(len(member)), (), ())
    refiners = [_Refiner(each) for each in distributions] if depth else []
    for _ in range(depth):
        before = of_node
        found = [refiner(before) for refiner in refiners]
        for index, _ in found:
            keys = index * (of_node.max() + 1) + of_node
            _, member, of_node = np.unique(keys, return_index=True, return_inverse=True)
        by_class = tuple(index[member] for index, _ in found)
        measures = tuple(distinct for _, distinct in found)
        yield ColourClasses(of_node, member, before[member], by_class, measures)
