"""A certified range for mean-DIDM: the recursion, run on a lower and an upper table at once.

Transport is monotone in its costs, so bounds on one layer give bounds on the next.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from mdidm._distances._didm import MeanDIDM
from mdidm._distances._metric import Metric, TransportCost
from mdidm._distances._pair import Pair
from mdidm._distances._recursion import Effort
from mdidm._distances._registry import resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._transport import ProgressMeter, Sinkhorn, solve_table, table_work, widened
from mdidm._types import Progress


class Bracket(NamedTuple):
    """lower ≤ the exact distance ≤ upper."""

    lower: float
    upper: float


class SinkhornPair(Pair):
    """Two graphs under mean-DIDM, with Sinkhorn in each layer. The last transport is exact."""

    metric: MeanDIDM

    def __init__(self, g: Graph, h: Graph, metric: Metric) -> None:
        if not isinstance(metric, MeanDIDM):
            raise InputError(
                f"Only mean-DIDM has an approximation. Use mdidm.distance for {metric.title}."
            )
        super().__init__(g, h, metric)

    def feature_spread(self) -> float:
        """Return the typical distance of a node's features from their mean, or 1 if it is 0."""
        features = self.refinement.batch.features[:-1]  # without the blank
        return float(np.sqrt((features - features[0]).var(axis=0).sum())) or 1.0

    def quick_settings(self) -> Sinkhorn:
        """Return settings for a first answer: few iterations, and `reg` in the features' units."""
        return Sinkhorn(reg=0.04 * self.feature_spread(), max_iter=8)

    def bracket_effort(self, settings: Sinkhorn) -> Effort:
        """Estimate the work and memory of `bracket`."""
        exact = self.effort
        work = exact.work + self.final_work  # the last transport is solved for each bound
        for t, terms in enumerate(self.recursion.layers):
            for term in terms:
                if isinstance(term, TransportCost):
                    p, q = self.recursion.measures(term, t)
                    work += settings.work_by_row(p, q).sum() - table_work(p, q, False)
        return Effort(float(work), exact.problems, 2 * exact.memory, 2 * exact.tables)

    def _meter(self, settings: Sinkhorn, progress: Progress | None) -> ProgressMeter:
        effort = self.bracket_effort(settings)
        effort.require_memory()
        return ProgressMeter(effort.work, progress)

    def bracket(self, settings: Sinkhorn, progress: Progress | None = None) -> Bracket:
        """Return a lower and an upper bound on the distance."""
        meter = self._meter(settings, progress)
        care = 2.0 ** max(0, self.metric.depth - 4)  # each layer doubles the gap of those before it
        tables = self.recursion.last_table(meter, partial(settings.bounds, care=care), (2,))
        bounds = np.array([solve_table(self.transports(table), meter) for table in tables])
        meter.finish()
        return Bracket(*widened(bounds, self.transports(tables[1])).ravel().tolist())

    def estimate(self, settings: Sinkhorn, progress: Progress | None = None) -> float:
        """Return Sinkhorn's own estimate of the distance, which bounds nothing."""
        meter = self._meter(settings, progress)
        table = self.recursion.last_table(meter, settings.estimates)
        value = solve_table(self.transports(table), meter)[0, 0]
        meter.finish()
        return float(value)


def bracket(
    g: Graph,
    h: Graph,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    reg: float = 0.05,
    max_iter: int = 100,
    progress: Progress | None = None,
) -> Bracket:
    """Compute a lower and an upper bound on mean-DIDM by Sinkhorn's algorithm.

    The exact distance lies between them at any `reg` and `max_iter`, which only trade time for
    width. It is quicker than `distance` only where nodes have many distinct neighbours.

    Parameters
    ----------
    g, h, metric, depth, progress
        As for `distance`, but `metric` must be "mean-didm" or a `MeanDIDM`.
    reg : float, default 0.05
        The entropic regularisation, in the units of the features.
    max_iter : int, default 100
        The most iterations for one transport. A higher value also tightens the tolerances.

    Returns
    -------
    lower, upper : float
        As a named tuple.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> lower, upper = bracket(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=1)
    >>> lower <= 1.0 <= upper
    True
    """
    settings = Sinkhorn(reg, max_iter)
    return SinkhornPair(g, h, resolve(metric, depth)).bracket(settings, progress)
