"""The hash of colour refinement, under which a sum stands for a multiset."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Colours: TypeAlias = NDArray[np.uint64]


def mixed(values: NDArray[Any]) -> Colours:
    """SplitMix64's finaliser."""
    x: Colours = values.astype(np.uint64, copy=False) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    return x ^ (x >> np.uint64(31))
