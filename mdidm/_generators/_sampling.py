"""What generators and perturbations share: seeded streams, pairs of nodes and size checks."""

import zlib
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._params import SEED
from mdidm._types import Floats, Ints

#: NumPy promises never to change this stream, so an old link keeps its graph.
Stream: TypeAlias = np.random.RandomState


#: The most edges that one generator or perturbation makes. More would take over a few seconds.
MAX_NEW_EDGES = 2_000_000


def stream(seed: int, purpose: str) -> Stream:
    """Return the random stream of a seed for one purpose.

    Each purpose has its own, so that equal seeds do not correlate two steps.
    """
    return np.random.RandomState([SEED.check(seed), zlib.crc32(purpose.encode())])


def substream(rng: Stream) -> Stream:
    """Return a second stream, whose values do not depend on how much is later drawn from `rng`."""
    return np.random.RandomState(int(rng.random_sample() * 2**32))


def below(rng: Stream, limit: int, shape: int | tuple[int, ...]) -> Ints:
    """Draw whole numbers below `limit`. Drawing more leaves the first ones the same."""
    return (rng.random_sample(shape) * limit).astype(np.int64)


def normal(rng: Stream, shape: tuple[int, ...]) -> Floats:
    """Draw standard normal values, rounded because their last digits depend on the platform."""
    return np.round(rng.standard_normal(shape), 8)


def round_half_up(value: float) -> int:
    """Return the nearest whole number, rounding halves up."""
    return int(value + 0.5)


def apportion(shares: Floats, total: int) -> Ints:
    """Split `total` in proportion to `shares`, giving each at least 1."""
    exact = shares / shares.sum() * total
    counts = np.maximum(np.floor(exact + 1e-9).astype(np.int64), 1)
    while excess := int(counts.sum()) - total:
        if excess < 0:
            counts[np.argsort(counts - exact, kind="stable")[:-excess]] += 1
        else:
            order = np.argsort(exact - counts, kind="stable")
            counts[order[counts[order] > 1][:excess]] -= 1
    return np.asarray(counts)


def require_edges(count: float, columns: int = 1) -> None:
    """Refuse to make `count` edges, with `columns` numbers on each, if they are too many."""
    if count > MAX_NEW_EDGES:
        raise InputError(
            f"This would make about {count:,.0f} edges, and the limit is {MAX_NEW_EDGES:,}. "
            "Ask for fewer nodes or a sparser graph."
        )
    require_memory(count * (160 + 80 * columns), f"Making {count:,.0f} edges", "Ask for fewer.")


def pair_keys(pairs: Ints, n: int, directed: bool) -> Ints:
    """Return one number for each pair of nodes along the last axis."""
    first = pairs[..., 0]
    second = pairs[..., 1]
    if directed:
        return np.asarray(first * n + second)
    return np.asarray(np.minimum(first, second) * n + np.maximum(first, second))


def isin_sorted(keys: Ints, ordered: Ints) -> NDArray[np.bool_]:
    """Return a mask of the `keys` that are in the sorted array `ordered`."""
    if not len(ordered):
        return np.zeros(keys.shape, dtype=bool)
    return np.asarray(ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys)


def first_of_each(keys: Ints) -> NDArray[np.bool_]:
    """Return a mask of the first occurrence of each value."""
    first = np.zeros(keys.size, dtype=bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first.reshape(keys.shape)


def propose_swaps(
    pairs: Ints, taken: Ints, n: int, directed: bool, rng: Stream
) -> tuple[Ints, Ints]:
    """Couple edges at random and cross their ends: a–b and c–d become a–d and c–b.

    Returns the couples (k × 2 rows of `pairs`) and their new ends (k × 2 × 2). Any subset of them
    keeps every degree, and makes no self-loop, repeated edge or edge among the sorted keys `taken`.
    """
    couples = rng.permutation(len(pairs))[: len(pairs) // 2 * 2].reshape(-1, 2).astype(np.int64)
    ends = pairs[couples]
    if not directed:
        turned = rng.random_sample(len(couples)) < 0.5
        ends[turned, 0] = ends[turned, 0, ::-1]
    ends[:, :, 1] = ends[:, ::-1, 1].copy()
    keys = pair_keys(ends, n, directed)
    free = np.flatnonzero(((ends[..., 0] != ends[..., 1]) & ~isin_sorted(keys, taken)).all(axis=1))
    free = free[first_of_each(keys[free]).all(axis=1)]
    return couples[free], ends[free]
