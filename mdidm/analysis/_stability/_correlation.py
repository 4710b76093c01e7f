"""Correlations of output gaps with a distance, and their intervals from resampling graphs.

A resample repeats pairs. Here they are sorted once and then weighted, which is many times faster
than SciPy on 200 resamples.
"""

import numpy as np

from mdidm._transport import kernel
from mdidm._types import Floats, Ints, Progress

STATISTICS = ("pearson", "spearman", "kendall", "ratio_quantile")
RESAMPLES = 200
_QUANTILE = 0.95
#: Resampling fewer graphs than this says nothing.
_FEWEST = 5


def _dense_ranks(values: Floats) -> Ints:
    """Return ranks from 0 without gaps. Values that differ only by rounding are tied."""
    order = np.argsort(values)
    rises = np.diff(values[order]) > 1e-11 * values[order][1:]
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.append(0, np.cumsum(rises))
    return ranks


@kernel
def _concordance(x: Ints, y: Ints, weight: Floats, tree: Floats) -> float:
    """Return Σ w_i·w_j·sign(y_j − y_i) over x_i < x_j, for ascending `x`.

    `tree` is an empty Fenwick tree over the values of `y`.
    """
    total = entered = 0.0
    waiting = 0
    for j in range(len(x)):
        while x[waiting] < x[j]:
            entered += weight[waiting]
            k = y[waiting] + 1
            while k < len(tree):
                tree[k] += weight[waiting]
                k += k & -k
            waiting += 1
        balance = -entered  # adding those below y and those up to y leaves below − above
        for k in (y[j], y[j] + 1):
            while k > 0:
                balance += tree[k]
                k -= k & -k
        total += weight[j] * balance
    return total


def _pearson(x: Floats, y: Floats, weight: Floats) -> float:
    x, y = ((v - np.average(v, weights=weight)) / np.abs(v).max() for v in (x, y))
    spread = np.sqrt((weight * x * x).sum() * (weight * y * y).sum())
    return float(np.clip((weight * x * y).sum() / spread, -1, 1))


class Correlation:
    """The statistics of distances and gaps, each of shape (pairs,)."""

    def __init__(self, distances: Floats, gaps: Floats) -> None:
        self._order = np.argsort(distances)
        self._x = distances[self._order]
        self._y = gaps[self._order]
        self._ranks = (_dense_ranks(self._x), _dense_ranks(self._y))
        apart = np.flatnonzero(self._x > 0)
        ratios = self._y[apart] / self._x[apart]
        self._ratios = np.sort(ratios)
        self._by_ratio = apart[np.argsort(ratios)]
        self.largest_ratio = float(ratios.max()) if len(ratios) else np.nan

    def statistics(self, counts: Floats | None = None) -> Floats:
        """Return the STATISTICS, with each pair repeated `counts` times. Undefined ones are NaN."""
        weight = np.ones(len(self._x)) if counts is None else counts[self._order]
        return np.array([*self._correlations(weight), self._quantile(weight[self._by_ratio])])

    def _correlations(self, weight: Floats) -> tuple[float, float, float]:
        ties = [np.bincount(ranks, weight) for ranks in self._ranks]
        if min(map(np.count_nonzero, ties)) < 2:
            return np.nan, np.nan, np.nan
        x, y = ((np.cumsum(t) - t / 2)[at] for t, at in zip(ties, self._ranks, strict=True))
        untied = [(weight.sum() ** 2 - (t**2).sum()) / 2 for t in ties]
        balance = _concordance(*self._ranks, weight, np.zeros(len(ties[1]) + 1))
        tau = balance / np.sqrt(untied[0] * untied[1])
        return _pearson(self._x, self._y, weight), _pearson(x, y, weight), tau

    def _quantile(self, weight: Floats) -> float:
        if not weight.sum():
            return np.nan
        place = _QUANTILE * (weight.sum() - 1)
        at = np.searchsorted(np.cumsum(weight), [np.floor(place), np.ceil(place)], side="right")
        low, high = self._ratios[at]
        return float(low + (place % 1) * (high - low))

    def intervals(self, units: Ints, seed: int, progress: Progress | None = None) -> Floats:
        """Return a 95% percentile interval for each of the STATISTICS, shape (4, 2).

        `units`, shape (pairs, 2), has the two resampled graphs on which each pair depends.
        """
        first, second = np.unique(units, return_inverse=True)[1].reshape(units.shape).T
        n = len(np.unique(units))
        if n < _FEWEST:
            return np.full((len(STATISTICS), 2), np.nan)
        rng = np.random.RandomState(seed)
        rows = []
        for _ in range(RESAMPLES):
            drawn = np.bincount(rng.randint(n, size=n), minlength=n).astype(np.float64)
            rows.append(self.statistics(drawn[first] * np.where(first == second, 1, drawn[second])))
            if progress:
                progress(len(rows) / RESAMPLES)
        ends = [
            np.nanquantile(v, [0.025, 0.975]) if np.isfinite(v).mean() >= 0.9 else [np.nan] * 2
            for v in np.transpose(rows)
        ]
        return np.array(ends)
