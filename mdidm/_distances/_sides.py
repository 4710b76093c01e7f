"""From graphs and a distance to the plain arrays on which the recursion runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._distances._classes import ColourClasses, distinct_measures, merged, refine
from mdidm._distances._metric import Metric, Term, law_entries
from mdidm._graphs import Graph
from mdidm._limits import require_memory
from mdidm._transport import BALANCED, Measures, TransportRule, ranges
from mdidm._types import Floats, Ints, Progress


@dataclass(frozen=True)
class Recurrence:
    """A distance's formulas: the terms of D_0 … D_depth, and the rule of the last transport."""

    layers: tuple[tuple[Term, ...], ...]
    final: TransportRule


@dataclass(frozen=True, eq=False)
class Axis:
    """The classes along the rows or the columns of one layer's table."""

    classes: Ints  # sorted, and numbered across the whole batch
    parent: Ints  # each one's position on the axis of the layer before
    measure_index: tuple[Ints, ...]  # for each set of laws, which of `measures` each class has
    measures: tuple[Measures, ...]  # with atoms on the axis of the layer before
    vectors: Floats | None
    blank: int  # the blank's position, if the distance has one


@dataclass(frozen=True, eq=False)
class TableSide:
    """Some graphs, as the rows or the columns of every table. It can be sent to another process."""

    axes: tuple[Axis, ...]
    graphs: Measures  # each graph's final masses, on the last axis


def _present(numbers: Ints) -> Ints:
    """Return the distinct numbers of classes, as `np.unique` does, without sorting."""
    return np.bincount(numbers).nonzero()[0]


def sorting_bytes(entries: float, metric: Metric) -> float:
    """Return the peak memory of `ColourRefinement`, for this many neighbours."""
    return entries * (120 + 20 * metric.depth)


class ColourRefinement:
    """The node classes of some graphs under one distance."""

    def __init__(
        self, graphs: Sequence[Graph], metric: Metric, progress: Progress | None = None
    ) -> None:
        entries = law_entries(metric, graphs)
        require_memory(
            sorting_bytes(entries, metric),
            f"Sorting {entries:,} neighbours into classes",
            "Use smaller or sparser graphs.",
        )
        self.batch = batch = metric._batch(graphs)
        self.distributions = metric._distributions(batch)
        self.levels: list[ColourClasses] = []
        for level in refine(batch, self.distributions, metric.depth):
            self.levels.append(level)
            if progress is not None:
                progress(len(self.levels) / (metric.depth + 1))
        self.vectors = metric._vectors(batch, self.levels)
        self.has_blank = metric._has_blank()
        weights, rule = metric._final(batch)
        self._weights = weights[:-1]
        self._totals = np.ones(len(graphs))
        if rule.kind == BALANCED:
            self._totals = np.add.reduceat(self._weights, batch.start[:-1])
        layers = [metric._layer(t, len(self.distributions)) for t in range(1, metric.depth + 1)]
        self.recurrence = Recurrence(tuple(map(tuple, [metric._first_layer(), *layers])), rule)

    def final_masses(self, graph: int) -> Floats:
        """Return the masses of one graph's nodes in the last transport, shape (nodes,)."""
        return np.asarray(self._weights[self.batch.nodes_of(graph)] / self._totals[graph])

    def nodes(self, graph: int) -> Ints:
        """Return the batch's nodes that make the rows or columns of a graph's cost matrices."""
        real = self.batch.nodes_of(graph)
        return np.append(real, self.batch.blank) if self.has_blank else real

    def positions(self, axes: Sequence[Axis], t: int, nodes: Ints) -> Ints:
        """Return where the classes of these nodes lie on an axis of layer `t`."""
        return np.searchsorted(axes[t].classes, self.levels[t].of_node[nodes])

    def side(self, graphs: Ints) -> TableSide:
        """Return these graphs of the batch as the rows or the columns of every table."""
        first = self.batch.start[graphs]
        top = len(self.levels) - 1
        sizes = self.batch.start[graphs + 1] - first
        nodes = ranges(first, sizes)
        owner = np.repeat(np.arange(len(graphs)), sizes)
        axes = self.axes(nodes, top)
        atom = self.positions(axes, top, nodes)
        return TableSide(axes, merged(owner, atom, self._weights[nodes], self._totals[graphs]))

    def first_alike(self, graphs: Ints) -> Ints:
        """Return for each graph the position of the first with the same final measure."""
        kind, _ = distinct_measures(self.side(graphs).graphs)
        return np.asarray(np.unique(kind, return_index=True)[1][kind])

    def axes(self, nodes: Ints, top: int) -> tuple[Axis, ...]:
        """Return the classes of layers 0 … top on which these nodes' costs at `top` depend."""
        axes = []
        classes = self._with_blank(top, [self.levels[top].of_node[nodes]])
        for t in range(top, -1, -1):
            level = self.levels[t]
            used = [_present(law[classes]) for law in level.measure_index]
            laws = [all_.take(ids) for all_, ids in zip(level.measures, used, strict=True)]
            parent = level.parent[classes]
            below = self._with_blank(t - 1, [parent, *(m.atom for m in laws)]) if t else classes
            blank = np.searchsorted(classes, level.of_node[-1]) if self.has_blank else 0
            axis = Axis(
                classes,
                np.searchsorted(below, parent),
                tuple(
                    ids.searchsorted(law[classes])
                    for law, ids in zip(level.measure_index, used, strict=True)
                ),
                tuple(m._replace(atom=np.searchsorted(below, m.atom)) for m in laws),
                self.vectors[t][classes] if t < len(self.vectors) else None,
                int(blank),
            )
            axes.append(axis)
            classes = below
        return tuple(reversed(axes))

    def _with_blank(self, t: int, parts: list[Ints]) -> Ints:
        blank = [self.levels[t].of_node[-1:]] if self.has_blank else []
        return _present(np.concatenate(parts + blank))
