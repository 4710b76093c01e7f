"""How far a bound on the nodes' states lies above their true distance."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from mdidm._transport import DenseProblem, solve_plan
from mdidm._types import Floats


def overshoot(
    layers: Iterable[tuple[str, float, Sequence[Floats], Sequence[Floats]]],
) -> list[tuple[str, float]]:
    """For each named layer, its bound ÷ the transport cost between the two graphs' states.

    A layer comes with both graphs' states and their weights in the readout. The lighter side is
    filled up with the zero vector. A layer at which the states agree has no ratio.
    """
    ratios = []
    for name, bound, states, weights in layers:
        total = max(each.sum() for each in weights)
        mine, theirs = (np.vstack([each, np.zeros(each.shape[1])]) for each in states)
        a, b = (np.append(each, total - each.sum()) for each in weights)
        rows, columns = a > 1e-9 * total, b > 1e-9 * total
        apart = solve_plan(
            DenseProblem(cdist(mine[rows], theirs[columns]), a[rows], b[columns])
        ).value
        if apart > 1e-9 * bound > 0:
            ratios.append((name, bound / apart))
    return ratios
