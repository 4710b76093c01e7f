"""Other distances to hold one against, so that it can be called large or small."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._distances import Metric, feature_scale, pairwise, resolve
from mdidm._graphs import as_graphs, is_one_graph
from mdidm._params import SEED, Param
from mdidm._perturbations import apply_perturbation
from mdidm._text import NOISE, count, number
from mdidm._types import Floats, Progress

_SAMPLE = Param("sample", "Sample", 40, 2, 10**9)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Reference `distances`, sorted and with rounding noise as 0, and what they are `between`."""

    metric: Metric
    between: str
    distances: Floats = field(repr=False)

    @cached_property
    def median(self) -> float:
        """The typical reference distance."""
        return float(np.median(self.distances))

    def share_below(self, distance: float) -> float:
        """The share of the reference distances that are smaller than this one."""
        return float(np.mean(self.distances < distance * (1 - NOISE)))

    def place(self, distance: float) -> str:
        """Where a distance lies, in a few words."""
        if not self.distances.any():
            return "No scale: every reference is 0"
        many = len(self.distances) >= 20  # of fewer, a share would suggest too much
        rank = f", above {self.share_below(distance):.0%}" * many
        if not self.median:
            return f"The median is 0{rank}"
        times = number(distance / self.median, 1.0, 2)
        return f"{times} × the median ({number(self.median, digits=3)}){rank}"

    @property
    def summary(self) -> str:
        """What the references are, and their median."""
        return f"Between {self.between}, the median {self.metric.title} is {number(self.median)}."

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each reference distance."""
        import pandas as pd

        return pd.DataFrame({self.metric.name: self.distances})


def yardstick(
    graphs: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    sample: int = 40,
    seed: int = 0,
    progress: Progress | None = None,
) -> Yardstick:
    """Distances that give another one a scale.

    Parameters
    ----------
    graphs : a collection, or one graph
        Of a collection, every pair among at most `sample` graphs, drawn with `seed`, is measured.
        A lone graph is measured against `sample` copies of itself, each rewired as far as its
        degrees allow.
    metric, depth, progress : as for `mdidm.distance`

    Examples
    --------
    >>> found = analysis.yardstick([Graph([[0]], [x]) for x in (0, 1, 4)], depth=0)
    >>> found.distances.tolist()
    [1.0, 3.0, 4.0]
    >>> found.place(1.5)
    '0.5 × the median (3)'
    """
    metric, pool = resolve(metric, depth), as_graphs([graphs] if is_one_graph(graphs) else graphs)
    sample, rng = _SAMPLE.check(sample), np.random.RandomState(SEED.check(seed))
    if len(pool) == 1:
        seeds = rng.randint(2**31, size=sample).tolist()
        freely = {"share": 1.0, "fixed_features": True}  # a molecule's rings are rewired too
        others = [apply_perturbation(pool[0], "rewire", each, **freely).graph for each in seeds]
        values = pairwise(pool, others, metric, progress=progress)[0]
        between = f"the graph and {sample} rewired copies"
    else:
        others = [pool[k] for k in np.sort(rng.permutation(len(pool))[:sample]).tolist()]
        values = pairwise(others, None, metric, progress=progress)[np.triu_indices(len(others), 1)]
        between = count(len(pool), "graph")
        between = between if len(pool) <= sample else f"{sample:,} of {between}"
    values = np.where(values > NOISE * feature_scale(others), values, 0.0)
    return Yardstick(metric, between, np.sort(values))
