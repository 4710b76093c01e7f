"""What Sinkhorn's error does to a network's observed Lipschitz ratio."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdidm._distances import MeanDIDM, Metric, Pair, bracket_pair, estimate_pair, feature_spread
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graph
from mdidm._models import MPNN
from mdidm._perturbations import apply, make_step
from mdidm._text import NOISE, number
from mdidm._transport import Sinkhorn
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._accuracy._approximation import ladder, mean_didm

#: The noise on a graph's copies, as multiples of the spread of its features.
_RADII = (0.01, 0.03, 0.1, 0.3, 1.0)


@dataclass(frozen=True, eq=False)
class RatioErrors:
    """A network's output gap ÷ the distance, between a graph and each of its noisy copies.

    `by_estimate`, `at_least` and `at_most` have a row for each of `regs`, of which `chosen` is
    the one asked for, and a column for each copy. No true ratio exceeds `proven`.
    """

    regs: tuple[float, ...] = field(repr=False)
    chosen: int = field(repr=False)
    proven: float | None
    distance: Floats = field(repr=False)
    gap: Floats = field(repr=False)
    by_estimate: Floats = field(repr=False)
    at_least: Floats = field(repr=False)
    at_most: Floats = field(repr=False)  # infinite where the lower bound is 0

    @property
    def true(self) -> Floats:
        """By copy, under the exact distance."""
        return self.gap / self.distance

    @property
    def summary(self) -> str:
        """The largest ratio, exactly and by Sinkhorn alone."""
        true, seen = self.true.max(), self.by_estimate[self.chosen].max()
        proven = f" The proven bound is {number(self.proven, digits=3)}." if self.proven else ""
        return (
            f"The largest ratio observed is {number(true, digits=3)}; at a regularisation of "
            f"{self.regs[self.chosen]:g}, Sinkhorn's estimate is {number(seen, digits=3)}.{proven}"
        )

    @property
    def nearest_summary(self) -> str:
        """The same for the nearest copy, where the error matters most."""
        nearest = int(self.distance.argmin())
        true, seen = self.true[nearest], self.by_estimate[self.chosen, nearest]
        end = ": the model looks steadier than it is." if seen < 0.95 * true else "."
        return (
            f"For the nearest copy the ratio is {number(true, digits=3)}, and Sinkhorn gives "
            f"{number(seen, digits=3)}{end}"
        )

    def to_frame(self) -> Any:
        """A row for each regularisation and copy."""
        import pandas as pd

        columns = {
            "reg": np.array(self.regs)[:, None],
            "Exact distance": self.distance,
            "Output gap": self.gap,
            "Ratio": self.true,
            "By Sinkhorn alone": self.by_estimate,
            "At least": self.at_least,
            "At most": self.at_most,
        }
        spread = (each.ravel() for each in np.broadcast_arrays(*columns.values()))
        return pd.DataFrame(dict(zip(columns, spread, strict=True)))


def noisy_copies(g: Graph, metric: MeanDIDM) -> list[Graph]:
    spread = feature_spread(Pair(g, g, replace(metric, depth=0)))
    return [apply(g, make_step("feature-noise", radius=spread * r)).graph for r in _RADII]


def ratio_errors(
    graph: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    reg: float = 0.05,
    max_iter: int = 100,
    seed: int = 0,
    progress: Progress | None = None,
) -> RatioErrors:
    """How steady a network would seem if Sinkhorn's estimate were taken for the distance.

    A random mean network with the neighbour law of `metric` compares `graph` with five ever
    noisier copies of it, at `reg` and at several other regularisations.

    Examples
    --------
    >>> found = analysis.ratio_errors(generate("block-model", nodes=6, features="noisy"))
    >>> bool((found.at_least <= found.true).all() and found.true.max() <= found.proven)
    True
    """
    g, law, own = as_graph(graph), mean_didm(metric, depth), Sinkhorn(reg, max_iter)
    copies, settings = noisy_copies(g, law), ladder(Pair(g, g, replace(law, depth=0)), own, "reg")
    options = {
        name: getattr(law, name) for name in ("lazy", "teleport", "degree_floor", "isolated")
    }
    model = MPNN.random([g, *copies], depth=law.depth, seed=seed, **options)
    distances, found, runs = [], [], len(copies) * (len(settings) + 1)
    steps = (part_of(progress, k / runs, (k + 1) / runs) for k in range(runs))
    for copy in copies:
        pair = Pair(g, copy, law)
        distances.append(pair.distance(next(steps)))
        if distances[-1] <= NOISE * feature_spread(pair):
            raise InputError("Noise does not move these features, so there is no ratio to show.")
        for each, step in zip(settings, steps, strict=False):
            lower, upper = bracket_pair(pair, each, part_of(step, 0, 0.5))
            found.append((estimate_pair(pair, each, part_of(step, 0.5, 1)), upper, lower))
    gap = np.linalg.norm(model.outputs(copies) - model(g), axis=1)
    divisors = np.reshape(found, (len(copies), len(settings), 3)).T
    quotients = np.divide(gap, divisors, out=np.full(divisors.shape, np.inf), where=divisors > 0)
    regs, proven = tuple(each.reg for each in settings), model.lipschitz_constant(law, [g, *copies])
    return RatioErrors(regs, settings.index(own), proven, np.array(distances), gap, *quotients)
