"""From graphs and a distance to the plain arrays on which the recursion runs."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mdidm._distances._classes import ColourClasses, distinct_measures, merged, refine
from mdidm._distances._metric import Metric
from mdidm._graphs import Graph
from mdidm._limits import require_memory
from mdidm._transport import BALANCED, Measures, ranges
from mdidm._types import Floats, Ints, Progress


class Axis(NamedTuple):
    """The classes along the rows or the columns of one layer's table."""

    classes: Ints  # sorted, and numbered across the whole batch
    parent: Ints  # each one's position on the axis of the layer before
    measure_index: tuple[Ints, ...]  # as in `ColourClasses`
    measures: tuple[Measures, ...]  # with atoms on the axis of the layer before
    vectors: Floats  # (classes, d), where d is 0 unless the layer has a `EuclideanCost`
    blank: int  # the blank's position, if the distance has one


#: An axis for each layer.
Axes: TypeAlias = Sequence[Axis]


class TableSide(NamedTuple):
    """Some graphs, as the rows or the columns of every table."""

    graphs: Ints  # their numbers
    axes: Axes
    masses: Measures  # of each graph in the last transport, on the last axis


def _present(numbers: Ints) -> Ints:
    """Return the distinct numbers of classes, as `np.unique` does, without sorting."""
    return np.bincount(numbers).nonzero()[0]


def sorting_bytes(atoms: float, metric: Metric) -> float:
    """Return the peak memory of `ColourRefinement`, for this many neighbours."""
    return atoms * (120 + 20 * metric.depth)


class ColourRefinement:
    """The node classes of some graphs under one distance, and the terms of its layers."""

    def __init__(
        self, graphs: Sequence[Graph], metric: Metric, progress: Progress | None = None
    ) -> None:
        atoms = metric._n_atoms(graphs)
        what = f"Sorting {atoms:,} neighbours into classes"
        require_memory(sorting_bytes(atoms, metric), what, "Use smaller or sparser graphs.")
        self.batch = batch = metric._batch(graphs)
        self.distributions = metric._distributions(batch)
        self.levels: list[ColourClasses] = []
        for level in refine(batch, self.distributions, metric.depth):
            self.levels.append(level)
            if progress is not None:
                progress(len(self.levels) / (metric.depth + 1))
        self.vectors = metric._vectors(batch, self.levels)
        later = [metric._layer(t, len(self.distributions)) for t in range(1, metric.depth + 1)]
        self.layers = [metric._first_layer(), *later]
        self._has_blank = metric._has_blank()
        self._weights, self.final_rule = metric._final(batch)
        self._totals = np.ones(len(graphs))
        if self.final_rule.kind == BALANCED:
            self._totals = np.add.reduceat(self._weights[:-1], batch.start[:-1])

    def final_masses(self, graph: int) -> Floats:
        """Return the masses of one graph's nodes in the last transport, shape (nodes,)."""
        return np.asarray(self._weights[self.batch.nodes_of(graph)] / self._totals[graph])

    def nodes(self, graph: int) -> Ints:
        """Return the batch's nodes that make the rows or columns of a graph's cost matrices."""
        real = self.batch.nodes_of(graph)
        return np.append(real, self.batch.blank) if self._has_blank else real

    def positions(self, axes: Axes, t: int, nodes: Ints) -> Ints:
        """Return where the classes of these nodes lie on the axis of layer `t`."""
        return np.searchsorted(axes[t].classes, self.levels[t].of_node[nodes])

    def side(self, graphs: Ints) -> TableSide:
        """Return these graphs of the batch as the rows or the columns of every table."""
        first = self.batch.start[graphs]
        sizes = self.batch.start[graphs + 1] - first
        nodes = ranges(first, sizes)
        owner = np.repeat(np.arange(len(graphs)), sizes)
        axes = self.axes(nodes, len(self.levels) - 1)
        atom = self.positions(axes, -1, nodes)
        masses = merged(owner, atom, self._weights[nodes], self._totals[graphs])
        return TableSide(graphs, axes, masses)

    def first_alike(self, graphs: Ints) -> Ints:
        """Return for each graph the position of the first with the same final measure."""
        number, _ = distinct_measures(self.side(graphs).masses)
        return np.asarray(np.unique(number, return_index=True)[1][number])

    def axes(self, nodes: Ints, top: int) -> Axes:
        """Return the classes of layers 0 … top on which these nodes' costs at `top` depend."""
        axes = []
        classes = self._with_blank(top, [self.levels[top].of_node[nodes]])
        for t in range(top, -1, -1):
            level = self.levels[t]
            index = []
            measures = []
            for of_class, distinct in zip(level.measure_index, level.measures, strict=True):
                used = _present(of_class[classes])
                index.append(used.searchsorted(of_class[classes]))
                measures.append(distinct.take(used))
            parent = level.parent[classes]
            below = self._with_blank(t - 1, [parent, *(m.atom for m in measures)]) if t else classes
            axis = Axis(
                classes,
                below.searchsorted(parent),
                tuple(index),
                tuple(m._replace(atom=below.searchsorted(m.atom)) for m in measures),
                self.vectors[t][classes] if t < len(self.vectors) else np.zeros((len(classes), 0)),
                int(classes.searchsorted(level.of_node[-1])) if self._has_blank else 0,
            )
            axes.append(axis)
            classes = below
        return axes[::-1]

    def _with_blank(self, t: int, parts: list[Ints]) -> Ints:
        blank = [self.levels[t].of_node[-1:]] if self._has_blank else []
        return _present(np.concatenate(parts + blank))
