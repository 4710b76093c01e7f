"""How well a distance predicts the output gap, with intervals from resampling graphs."""

import numpy as np

from mdidm._transport import kernel
from mdidm._types import Floats, Ints, Progress

STATISTICS = ("pearson", "spearman", "kendall", "ratio_quantile")
QUANTILE = 0.95
RESAMPLES = 200
#: Resampling fewer graphs than this says nothing.
_FEWEST = 5


def _levels(values: Floats) -> Ints:
    """Dense ranks, in which values that differ only by rounding are tied."""
    order = np.argsort(values)
    rises = np.diff(values[order]) > 1e-11 * values[order][1:]
    levels = np.empty(len(values), np.int64)
    levels[order] = np.append(0, np.cumsum(rises))
    return levels


@kernel
def _concordance(x: Ints, y: Ints, weight: Floats, tree: Floats) -> float:
    """Σ w_i·w_j·sign(y_j − y_i) over x_i < x_j. `x` ascends; `tree` is an empty Fenwick tree."""
    total, entered, waiting = 0.0, 0.0, 0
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


class Agreement:
    """The statistics of some pairs, each of which may count any whole number of times."""

    def __init__(self, distances: Floats, gaps: Floats) -> None:
        self._order = np.argsort(distances)
        self._x, self._y = distances[self._order], gaps[self._order]
        self._levels = _levels(self._x), _levels(self._y)
        apart = np.flatnonzero(self._x > 0)
        ratios = self._y[apart] / self._x[apart]
        self._ratios, self._by_ratio = np.sort(ratios), apart[np.argsort(ratios)]

    @property
    def largest_ratio(self) -> float:
        return float(self._ratios[-1]) if len(self._ratios) else np.nan

    def statistics(self, times: Floats | None = None) -> Floats:
        """In the order of STATISTICS. A correlation is NaN where one side does not vary."""
        weight = np.ones(len(self._x)) if times is None else times[self._order]
        return np.array([*self._correlations(weight), self._quantile(weight[self._by_ratio])])

    def _correlations(self, weight: Floats) -> tuple[float, float, float]:
        ties = [np.bincount(levels, weight) for levels in self._levels]
        if min(map(np.count_nonzero, ties)) < 2:
            return np.nan, np.nan, np.nan
        x, y = ((np.cumsum(t) - t / 2)[at] for t, at in zip(ties, self._levels, strict=True))
        untied = [(weight.sum() ** 2 - (t**2).sum()) / 2 for t in ties]
        balance = _concordance(*self._levels, weight, np.zeros(len(ties[1]) + 1))
        tau = balance / np.sqrt(untied[0] * untied[1])
        return _pearson(self._x, self._y, weight), _pearson(x, y, weight), tau

    def _quantile(self, weight: Floats) -> float:
        if not weight.sum():
            return np.nan
        place = QUANTILE * (weight.sum() - 1)
        at = np.searchsorted(np.cumsum(weight), [np.floor(place), np.ceil(place)], side="right")
        low, high = self._ratios[at]
        return float(low + (place % 1) * (high - low))

    def intervals(self, units: Ints, seed: int, progress: Progress | None = None) -> Floats:
        """95% percentile intervals, as rows. A pair counts once for each draw of its two graphs."""
        index = np.unique(units, return_inverse=True)[1].reshape(units.shape)
        n, (first, second) = int(index.max()) + 1, index.T
        out = np.full((len(STATISTICS), 2), np.nan)
        if n < _FEWEST:
            return out
        rng, rows = np.random.RandomState(seed), []
        for _ in range(RESAMPLES):
            drawn = np.bincount(rng.randint(n, size=n), minlength=n).astype(np.float64)
            rows.append(self.statistics(drawn[first] * np.where(first == second, 1, drawn[second])))
            if progress:
                progress(len(rows) / RESAMPLES)
        for k, column in enumerate(np.array(rows).T):
            if np.isfinite(column).mean() >= 0.9:
                out[k] = np.nanquantile(column, [0.025, 0.975])
        return out
