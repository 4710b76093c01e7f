"""Other distances to hold one against: those at other depths, and those between other graphs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._charts import Figure
from mdidm._distances import Metric, distance, feature_scale, pairwise, resolve
from mdidm._graphs import as_graphs, is_one_graph
from mdidm._params import SEED, Param
from mdidm._perturbations import apply, make_step
from mdidm._results import Result, data_frame
from mdidm._text import NOISE, count, number
from mdidm._types import Floats, Progress, split_progress

_SAMPLE = Param("sample", "Sample", 40, 2, 10**9)


@dataclass(frozen=True, eq=False)
class Growth(Result):
    """A distance at each depth: `values[t]` is that at depth t, with rounding noise as 0."""

    metric: Metric
    values: Floats

    @property
    def summary(self) -> str:
        """From which depth the graphs differ, and what the last layer does."""
        values = self.values
        if not values.any():
            return f"0 at every depth up to {len(values) - 1}."
        text = f"Above 0 from depth {np.flatnonzero(values)[0]} on."
        if len(values) > 1 and values[-2]:
            text += f" The last layer multiplies it by {number(values[-1] / values[-2], digits=3)}."
        return text

    def to_frame(self) -> Any:
        """Return a DataFrame with a row for each depth."""
        depths = range(len(self.values))
        return data_frame({"distance": self.metric.name, "depth": depths, "value": self.values})


def growth(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    progress: Progress | None = None,
) -> Growth:
    """Compute the distance at depths 0, 1, … `depth`.

    Each depth is a run of its own, since TMD's Pascal weights change with the depth.

    Parameters
    ----------
    g, h, metric, depth, progress
        As for `mdidm.distance`.

    Returns
    -------
    growth : Growth

    Examples
    --------
    >>> edge = [[0, 1], [1, 0]]
    >>> analysis.growth(Graph(edge, [0, 1]), Graph(edge, [0, 0]), depth=2).values.tolist()
    [0.5, 1.0, 2.0]
    """
    metric = resolve(metric, depth)
    g, h = as_graphs([g, h])
    steps = split_progress(progress, [t + 0.2 for t in range(metric.depth + 1)])
    values = np.array([distance(g, h, metric.at_depth(t), progress=p) for t, p in enumerate(steps)])
    return Growth(metric, np.where(values > NOISE * feature_scale([g, h]), values, 0.0))


def plot_growth(result: Growth, *, height: int = 240) -> Figure:
    """Draw a distance against the depth.

    Examples
    --------
    >>> plots.growth(analysis.growth(generate("cycle"), generate("star"), depth=3)).data[0].x
    (0, 1, 2, 3)
    """
    values = result.values
    hue = charts.distance_colour(result.metric.name)
    line = charts.curve(range(len(values)), values, hue, mode="lines+markers")
    y = charts.axis(result.metric.title, rangemode="tozero" if values.any() else "nonnegative")
    return charts.figure([line], charts.axis("depth", dtick=1), y, height=height)


@dataclass(frozen=True, eq=False)
class Yardstick(Result):
    """Reference `distances`, sorted and with rounding noise as 0, and what they are `between`."""

    metric: Metric
    between: str
    distances: Floats

    @property
    def median(self) -> float:
        """The typical reference distance."""
        return float(np.median(self.distances))

    def share_below(self, distance: float) -> float:
        """Return the fraction of the reference distances that are smaller than this one."""
        return float(np.mean(self.distances < distance * (1 - NOISE)))

    @property
    def summary(self) -> str:
        """What the references are, and their median."""
        return f"Between {self.between}, the median {self.metric.title} is {number(self.median)}."

    def to_frame(self) -> Any:
        """Return a DataFrame with a row for each reference distance."""
        return data_frame({self.metric.name: self.distances})


def yardstick(
    graphs: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    sample: int = 40,
    seed: int = 0,
    progress: Progress | None = None,
) -> Yardstick:
    """Compute reference distances, against which another can be called large or small.

    Parameters
    ----------
    graphs : collection, or one graph
        Of a collection, every pair among at most `sample` graphs, drawn with `seed`, is measured.
        A single graph is measured against `sample` copies of itself, each rewired as far as its
        degrees allow.
    metric, depth, progress
        As for `mdidm.distance`.

    Returns
    -------
    yardstick : Yardstick

    Examples
    --------
    >>> analysis.yardstick([Graph([[0]], [x]) for x in (0, 1, 4)], depth=0).distances.tolist()
    [1.0, 3.0, 4.0]
    """
    metric = resolve(metric, depth)
    pool = as_graphs([graphs] if is_one_graph(graphs) else graphs)
    sample = _SAMPLE.check(sample)
    rng = np.random.RandomState(SEED.check(seed))
    if len(pool) == 1:
        seeds = rng.randint(2**31, size=sample).tolist()
        freely = {"share": 1.0, "fixed_features": True}  # a molecule's rings are rewired too
        others = [apply(pool[0], make_step("rewire", each, **freely)).graph for each in seeds]
        values = pairwise(pool, others, metric, progress=progress)[0]
        between = f"the graph and {sample} rewired copies"
    else:
        others = [pool[k] for k in np.sort(rng.permutation(len(pool))[:sample]).tolist()]
        values = pairwise(others, None, metric, progress=progress)[np.triu_indices(len(others), 1)]
        between = count(len(pool), "graph")
        if len(pool) > sample:
            between = f"{sample:,} of {between}"
    values = np.where(values > NOISE * feature_scale(others), values, 0.0)
    return Yardstick(metric, between, np.sort(values))


def plot_yardstick(
    result: Yardstick, distance: float | None = None, *, height: int = 240
) -> Figure:
    """Draw a histogram of the reference distances, with a line at `distance`.

    Examples
    --------
    >>> graphs = [generate("block-model", seed=seed) for seed in range(5)]
    >>> sum(plots.yardstick(analysis.yardstick(graphs), 0.5).data[0].y)
    10.0
    """
    top = max(result.distances.max(), distance or 0) or 1
    bars = charts.histogram(result.distances, np.linspace(0, top, 25), charts.GREY)
    hue = charts.distance_colour(result.metric.name)
    shapes = [] if distance is None else [charts.rule("x", distance, hue, 3)]
    x = f"{result.metric.title} between {result.between}"
    return charts.figure([bars], x, "pairs", height=height, shapes=shapes)
