"""Covering numbers of a sample, and the generalisation bound that they illustrate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdidm._errors import InputError
from mdidm._types import Floats, Ints

#: What has to be said wherever the bound is shown.
CAVEATS = (
    "This is an illustration, not a certificate. The theorem needs a cover of all possible inputs, "
    "fixed in advance, and a greedy net of the sample only estimates its size.",
    "It assumes independent samples and a Lipschitz loss between 0 and 1, such as a ramp loss, not "
    "the 0–1 loss. It often exceeds 1, and then says nothing.",
)


@dataclass(frozen=True, eq=False)
class Cover:
    """Balls of radius `radii[k]` around `centres[: k + 1]` hold every graph. The last is 0."""

    centres: Ints
    radii: Floats

    def size(self, epsilon: float) -> int:
        """How many of the balls it takes at this radius: at least the sample's covering number."""
        if not epsilon >= 0:
            raise InputError(f"The radius must be at least 0, not {epsilon}.")
        return int((self.radii > epsilon).sum()) + 1

    def steps(self) -> tuple[Floats, Ints]:
        """Each radius at which the size changes, from 0 upward, and the size from there on."""
        radii, first = np.unique(self.radii, return_index=True)
        return radii, first + 1


def greedy_cover(matrix: Floats) -> Cover:
    """Start at the most central graph, and keep adding the one furthest from all the centres."""
    centres = [int(matrix.max(axis=1).argmin())]
    gap = matrix[centres[0]].copy()
    radii = [gap.max()]
    while radii[-1] > 0:
        centres.append(int(gap.argmax()))
        np.minimum(gap, matrix[centres[-1]], out=gap)
        radii.append(gap.max())
    return Cover(np.array(centres), np.array(radii))


@dataclass(frozen=True, eq=False)
class GapBound:
    """The two terms of the bound on |true risk − empirical risk|."""

    within_balls: Floats  # the loss can vary this much inside a ball
    sampling: Floats  # the sample can misjudge the balls' probabilities by this much

    @property
    def total(self) -> Floats:
        return self.within_balls + self.sampling


def generalisation_bound(
    epsilon: ArrayLike,
    balls: ArrayLike,
    samples: int,
    classes: int,
    lipschitz: float = 1.0,
    failure: float = 0.05,
) -> GapBound:
    """2·L·ε + sqrt((2·κ·classes·ln 2 + 2·ln(1/p)) / N), by the argument of Xu and Mannor.

    It holds with probability 1 − p, where p is `failure`, κ is `balls`, N is `samples`, and L is
    `lipschitz`: the constant of the loss times that of the network. See `CAVEATS`.
    """
    if not (samples >= 1 and classes >= 1 and lipschitz >= 0 and 0 < failure < 1):
        raise InputError(
            "The bound needs at least one sample and one class, a Lipschitz constant of at least "
            "0, and a probability of failure between 0 and 1."
        )
    cells = classes * np.asarray(balls, dtype=float)
    sampling = np.sqrt((2 * cells * np.log(2) + 2 * np.log(1 / failure)) / samples)
    return GapBound(2 * lipschitz * np.asarray(epsilon, dtype=float), sampling)
