"""Whether test graphs resemble training graphs, from the matrix among all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, share_no_feature
from mdidm._limits import threads
from mdidm._params import Param
from mdidm._text import NOISE
from mdidm._transport import Dense, Meter, solve_plan, work_by_row
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._collection._embedding import rank_agreement

SPLITS = {"size": "By size", "random": "At random"}
TEST_SHARE = Param("test-share", "Share of test graphs", 0.2, 0, 1, usual=(0.05, 0.95), step=0.05)
PERMUTATIONS = Param("permutations", "Random splits", 199, 1, 10**6, usual=(19, 999), step=10)
SEED = Param("seed", "Seed", 0, 0, 2**32 - 1)
#: A test graph is an outlier beyond this quantile of the training graphs' own nearest distances.
USUAL = 0.95


def split(graphs: Sequence[Graph], how: str, share: float, seed: int = 0) -> tuple[Ints, Ints]:
    """Training and test graphs. By "size", the test graphs are those with the most nodes."""
    if len(graphs) < 2:
        raise InputError("A split needs at least two graphs.")
    if not 0 < TEST_SHARE.check(share) < 1:
        raise InputError("The share of test graphs must be above 0 and below 1.")
    # A stream of its own: that of the permutations would draw this very split again.
    order = np.random.RandomState([SEED.check(seed), 1]).permutation(len(graphs))
    if how == "size":
        order = order[np.argsort([graphs[i].n_nodes for i in order], kind="stable")]
    tested = int(np.clip(round(share * len(graphs)), 1, len(graphs) - 1))
    return np.sort(order[:-tested]), np.sort(order[-tested:])


def feature_warning(train: Sequence[Graph], test: Sequence[Graph]) -> str | None:
    if share_no_feature(train, test):
        return "The two collections share no feature, and the distances mostly measure that."
    return None


def _work(n: int, m: int) -> float:
    return float(work_by_row(np.array([n]), np.array([m]), False)[0])


def shift_work(train: int, test: int, permutations: int) -> float:
    """For `seconds`, which expects work that all the threads share. These run one at a time."""
    return (permutations + 1) * _work(train, test) * threads()


def wasserstein(between: Floats, progress: Progress | None = None) -> float:
    """The least mean distance over which the rows' graphs can be moved onto the columns'."""
    n, m = between.shape
    problem = Dense(between.copy(), np.full(n, 1 / n), np.full(m, 1 / m))
    return solve_plan(problem, Meter(_work(n, m), progress)).value


@dataclass(frozen=True, eq=False)
class Shift:
    distance: float  # Wasserstein, between the training and the test graphs
    random: Floats  # the same for random splits of the same sizes
    nearest: Ints  # by test graph: the position of its nearest among the training graphs
    gaps: Floats  # by test graph: the distance to that one
    usual_gaps: Floats  # by training graph: the distance to the nearest other training graph

    @property
    def as_far(self) -> int:
        """How many random splits put the two parts at least as far apart."""
        return int((self.random >= self.distance * (1 - NOISE)).sum())

    @property
    def p_value(self) -> float:
        """The given split counts among the random ones, which makes the test's level exact."""
        return (1 + self.as_far) / (1 + len(self.random))

    @property
    def leaks(self) -> Ints:
        """The test graphs at distance 0 from a training graph."""
        return np.flatnonzero(self.gaps == 0)

    @property
    def outlier_gap(self) -> float:
        return float(np.quantile(self.usual_gaps, USUAL)) if len(self.usual_gaps) else np.inf

    @property
    def outliers(self) -> Ints:
        return np.flatnonzero(self.gaps > self.outlier_gap * (1 + NOISE))


def shift(
    matrix: Floats,
    train: Ints,
    test: Ints,
    permutations: int = 199,
    seed: int = 0,
    progress: Progress | None = None,
) -> Shift:
    """A permutation test of whether `train` and `test` come from one distribution."""
    rng, pooled = np.random.RandomState(SEED.check(seed)), np.concatenate([train, test])
    distances = np.zeros(PERMUTATIONS.check(permutations) + 1)
    for k in range(len(distances)):
        rows, columns = np.split(rng.permutation(pooled) if k else pooled, [len(train)])
        part = part_of(progress, k / len(distances), (k + 1) / len(distances))
        distances[k] = wasserstein(matrix[np.ix_(rows, columns)], part)
    across = matrix[np.ix_(test, train)]
    usual = [np.partition(matrix[graph, train], 1)[1] for graph in train if len(train) > 1]
    nearest, gaps = across.argmin(axis=1), across.min(axis=1)
    return Shift(float(distances[0]), distances[1:], nearest, gaps, np.array(usual))


@dataclass(frozen=True, eq=False)
class ErrorTrend:
    """Test graphs in a few bands of about equal size, by their distance to the training graphs."""

    low: Floats
    high: Floats
    graphs: Ints
    error: Floats  # the mean in each band
    correlation: float  # Spearman's, over the graphs; NaN if either side does not vary


def error_trend(gaps: Floats, errors: Floats, bands: int = 4) -> ErrorTrend:
    edges = np.quantile(gaps, np.arange(1, bands) / bands)
    band = np.searchsorted(edges * (1 + NOISE), gaps)  # equal distances stay together
    members = [band == each for each in np.unique(band)]
    return ErrorTrend(
        np.array([gaps[m].min() for m in members]),
        np.array([gaps[m].max() for m in members]),
        np.array([m.sum() for m in members]),
        np.array([errors[m].mean() for m in members]),
        float(rank_agreement([gaps, errors])[0, 1]),
    )
