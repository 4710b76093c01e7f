"""A distance at each depth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._distances import Metric, distance, feature_scale, resolve
from mdidm._graphs import as_graphs
from mdidm._text import NOISE, number
from mdidm._types import Floats, Progress, part_of


@dataclass(frozen=True, eq=False)
class Growth:
    """`values[t]` is the distance at depth t, with rounding noise as 0."""

    metric: Metric
    values: Floats

    @property
    def summary(self) -> str:
        """From which depth the graphs differ, and what the last round does."""
        values, seen = self.values, np.flatnonzero(self.values)
        if not len(seen):
            return f"0 at every depth up to {len(values) - 1}."
        first = f"Above 0 from depth {seen[0]} on."
        if len(values) < 2 or not values[-2]:
            return first
        factor = number(values[-1] / values[-2], digits=3)
        return f"{first} The last round multiplies it by {factor}."

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each depth."""
        import pandas as pd

        depths = range(len(self.values))
        return pd.DataFrame({"distance": self.metric.name, "depth": depths, "value": self.values})


def growth(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    progress: Progress | None = None,
) -> Growth:
    """The distance at depths 0, 1, … `depth`. The arguments are as for `mdidm.distance`.

    Each depth is a run of its own, since TMD's Pascal weights change with the depth.

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> analysis.growth(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=2).values.tolist()
    [0.5, 1.0, 2.0]
    """
    metric, (g, h) = resolve(metric, depth), as_graphs([g, h])
    ends = np.cumsum([0, *np.arange(metric.depth + 1) + 0.2])
    parts = (part_of(progress, *ends[t : t + 2] / ends[-1]) for t in range(metric.depth + 1))
    values = np.array([distance(g, h, metric.at_depth(t), progress=p) for t, p in enumerate(parts)])
    return Growth(metric, np.where(values > NOISE * feature_scale([g, h]), values, 0.0))
