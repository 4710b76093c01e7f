"""Covering numbers of a sample, and the generalisation bound that they illustrate."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mdidm._params import Param
from mdidm._text import count, number
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._collection._labels import targets_of
from mdidm.analysis._collection._lookup import table
from mdidm.analysis._collection._matrix import Sampled, as_matrix

_RADIUS = Param("radius", "Radius", 0.0, 0)
_LIPSCHITZ = Param("lipschitz", "Lipschitz constant", 1.0, 0)
_CLASSES = Param("classes", "Classes", 1, 1)
_FAILURE = Param("failure", "Probability of failure", 0.05, 1e-300, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Cover(Sampled):
    """Balls of radius `radii[k]` around the graphs `centres[: k + 1]` hold the whole sample."""

    centres: Ints
    radii: Floats
    classes: int
    lipschitz: float
    failure: float

    #: What has to be said wherever the bound is shown.
    CAVEATS: ClassVar = (
        "This is an illustration, not a guarantee. The theorem needs balls that cover all possible "
        "graphs and are fixed in advance, and these cover only the graphs at hand.",
        "It assumes independently drawn graphs, and a Lipschitz loss between 0 and 1, such as a "
        "ramp loss. The error rate is not such a loss.",
    )

    def size(self, radius: float) -> int:
        """How many of the balls it takes at this radius: at least the sample's covering number."""
        return int((self.radii > _RADIUS.check(radius)).sum()) + 1

    def _terms(self, radius: Any, balls: Any) -> tuple[Any, Any]:
        """Return the bound's terms: for the loss's variation in a ball, and for sampling."""
        spread = 2 * balls * self.classes * np.log(2) + 2 * np.log(1 / self.failure)
        return 2 * self.lipschitz * radius, np.sqrt(spread / len(self.sample))

    def bound(self, radius: float) -> float:
        """2·L·ε + sqrt((2·κ·classes·ln 2 + 2·ln(1/failure)) / N), for κ balls of radius ε.

        It bounds |true risk − empirical risk| by the argument of Xu and Mannor. See `CAVEATS`.
        """
        return float(sum(self._terms(radius, self.size(radius))))

    def to_frame(self) -> Any:
        """Each radius at which the number of balls changes, and the bound with its two terms."""
        radii, first = np.unique(self.radii, return_index=True)
        within, sampling = self._terms(radii, first + 1)
        terms = {"within balls": within, "sampling": sampling, "bound": within + sampling}
        return table({"radius": radii, "balls": first + 1} | terms)

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        return (
            f"A ball holds the graphs within some distance, its radius, of one graph. One ball of "
            f"radius {number(self.radii[0])} covers all {len(self.sample):,} graphs. Half that "
            f"radius takes {count(self.size(self.radii[0] / 2), 'ball')}, and radius 0 takes "
            f"{len(self.radii):,}.{self.sampling}"
        )


def cover(
    source: Any,
    *,
    classes: int | None = None,
    lipschitz: float = 1.0,
    failure: float = 0.05,
    progress: Progress | None = None,
) -> Cover:
    """Start at the most central graph, and keep adding the one furthest from all the centres.

    `source` is as for `embed`; `Neighbours` and graphs are sampled down to 5,000. The other
    arguments are for `Cover.bound`: `classes` is by default the number among the labels, or 1, and
    `lipschitz` is the constant of the loss times that of the model.

    >>> found = analysis.cover([[0, 1, 4], [1, 0, 3], [4, 3, 0]])
    >>> [found.size(radius) for radius in (0, 1, 3)]
    [3, 2, 1]
    """
    matrix = as_matrix(source, progress=progress)
    if classes is None:
        targets = targets_of(matrix.labels)
        classes = len(targets.classes) if targets and targets.classes else 1
    settings = _CLASSES.check(classes), _LIPSCHITZ.check(lipschitz), _FAILURE.check(failure)
    centres = [int(matrix.values.max(axis=1).argmin())]
    gap = matrix.values[centres[0]].copy()
    radii = [gap.max()]
    while radii[-1] > 0:
        centres.append(int(gap.argmax()))
        np.minimum(gap, matrix.values[centres[-1]], out=gap)
        radii.append(gap.max())
    return Cover(*matrix._about, matrix.sample[centres], np.array(radii), *settings)
