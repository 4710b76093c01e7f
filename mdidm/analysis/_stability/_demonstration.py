"""Which distance fits which model, on random models and generated graphs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._distances import USUAL, Metric, resolve
from mdidm._errors import InputError
from mdidm._generators import below, stream
from mdidm._graphs import Collection
from mdidm._models import Ensemble, mean_options_among
from mdidm._params import SEED
from mdidm._recipes import Recipe, from_recipe, generated
from mdidm._results import Result, data_frame
from mdidm._types import Floats
from mdidm.analysis._stability._correlation import STATISTICS, Correlation
from mdidm.analysis._stability._pairs import against

#: The distance that fits each aggregation.
_FITTING = {"mean": "mean-didm", "normalized-sum": "didm", "sum": "tmd"}
_OTHERS = 29


@dataclass(frozen=True, eq=False)
class Demonstration(Result):
    """The first of `graphs` against each of the others, under ten random models of each kind.

    Attributes
    ----------
    recipes : those of `graphs`.
    distances, gaps : by the distance's name, and by aggregation.
    slopes : by aggregation, the proven L with gap ≤ L × the distance that fits it, or None.
    table, fits : Spearman's correlation, shape (aggregations, metrics), and a mask of the cells
        whose distance is the one that fits.
    """

    metrics: tuple[Metric, ...]
    graphs: Collection
    recipes: tuple[Recipe, ...]
    distances: Mapping[str, Floats]
    gaps: Mapping[str, Floats]
    slopes: Mapping[str, float | None]
    table: Floats
    fits: Any

    @property
    def summary(self) -> str:
        """How much better the fitting distances do."""
        text = "Each cell is the rank correlation of a distance with a model's output difference."
        known = np.isfinite(self.table)
        if len(fitting := self.table[known & self.fits]):
            text += f" In the framed cells, where the two fit, it is at least {fitting.min():.2f}."
        if len(others := self.table[known & ~self.fits]):
            text += f" Elsewhere it goes down to {others.min():.2f}."
        return text

    def to_frame(self) -> Any:
        """Return `table` with its headings."""
        return data_frame(dict(zip(self.distances, self.table.T, strict=True))).set_axis(self.gaps)


def _block_models(draw: int, sizes: Sequence[int]) -> tuple[Recipe, ...]:
    rng = stream(draw, "central demonstration")
    seeds = below(rng, 2**31, _OTHERS + 1).tolist()
    density, mixing = rng.random_sample((2, _OTHERS))
    p = 0.3 + 0.65 * density
    chances = [(0.6, 0.15), *np.column_stack([p, p * (0.1 + 0.9 * mixing)]).round(3).tolist()]
    nodes = [20, *(sizes[k] for k in below(rng, len(sizes), _OTHERS))]
    return tuple(
        generated("block-model", seed, nodes=n, blocks=2, p=p, q=q)
        for seed, n, (p, q) in zip(seeds, nodes, chances, strict=True)
    )


def demonstration(
    draw: int = 0, metrics: Iterable[str | Metric] = USUAL, *, sizes: Sequence[int] = (20,)
) -> Demonstration:
    """Correlate each distance with the output gaps of mean, sum ÷ n and sum aggregation.

    A two-block model of 20 nodes is compared with 29 others, of varying density and mixing.

    Parameters
    ----------
    draw : int, default 0
        The seed of the graphs and the models.
    metrics : names or settings objects
        The models have the depth of the first, and the mean ones have the options of mean-DIDM.
    sizes : sequence of int, default (20,)
        The numbers from which each other graph's number of nodes is drawn.

    Returns
    -------
    result : Demonstration

    Examples
    --------
    >>> table = analysis.demonstration(0, ["mean-didm", "tmd"]).to_frame()
    >>> table.idxmax(axis=1).to_dict()
    {'mean': 'mean-didm', 'normalized-sum': 'tmd', 'sum': 'tmd'}
    """
    if not len(sizes):
        raise InputError("sizes must hold at least one number of nodes.")
    chosen = tuple(map(resolve, metrics))
    recipes = _block_models(SEED.check(draw), sizes)
    names = (
        "graph {} (p {p:g}, q {q:g})".format(k, **r["source"]["params"])
        for k, r in enumerate(recipes)
    )
    made = (from_recipe(r).replace(name=name) for r, name in zip(recipes, names, strict=True))
    graphs = Collection(made, name="Thirty block models")
    pairs = against(graphs[0], graphs[1:])
    distances = {metric.name: pairs.distances(metric) for metric in chosen}
    gaps = {}
    slopes = {}
    for aggregation, fitting in _FITTING.items():
        options = mean_options_among(chosen, aggregation, graphs)
        models = Ensemble.random(graphs, aggregation, chosen[0].depth, draw, **options)
        gaps[aggregation] = pairs.gaps(models.outputs(graphs))
        proven = (models.lipschitz_constant(m, graphs) for m in chosen if m.name == fitting)
        slopes[aggregation] = next(proven, None)
    k = STATISTICS.index("spearman")
    table = [[Correlation(x, y).statistics()[k] for x in distances.values()] for y in gaps.values()]
    fits = np.equal.outer(list(_FITTING.values()), list(distances))
    return Demonstration(chosen, graphs, recipes, distances, gaps, slopes, np.array(table), fits)


def plot_demonstration(
    result: Demonstration, others: Sequence[Demonstration] = (), *, height: int = 190
) -> charts.Figure:
    """Draw the table of correlations, with a frame around the distance that fits each model.

    With `others`, which are further draws, each cell also has the range over all the draws.

    Examples
    --------
    >>> figure = plots.demonstration(analysis.demonstration(0, ["tmd"]))
    >>> len(figure.layout.annotations)
    3
    """
    tables = np.array([each.table for each in (result, *others)])
    least = np.fmin.reduce(tables)
    most = np.fmax.reduce(tables)
    cells = []
    texts = []
    for (row, column), value in np.ndenumerate(result.table):
        hue = charts.distance_colour(result.metrics[column].name)
        box = {"x0": column - 0.48, "x1": column + 0.48, "y0": row - 0.45, "y1": row + 0.45}
        fill = charts.translucent(hue, round(0.45 * float(np.fmax(value, 0)) ** 3, 3))
        line = {"color": hue, "width": 3 if result.fits[row, column] else 0}
        cells.append(box | {"type": "rect", "fillcolor": fill, "line": line, "layer": "below"})
        text = f"<b>{value:.2f}</b>" if np.isfinite(value) else "–"
        if others and np.isfinite(value):
            text += f" ({least[row, column]:.2f} to {most[row, column]:.2f})"
        texts.append(charts.note(column, row, text))
    titles = [metric.title for metric in result.metrics]
    x = charts.named_axis("", titles, range=[-0.5, len(titles) - 0.5], side="top")
    y = charts.named_axis("aggregation", list(result.gaps), range=[len(result.gaps) - 0.5, -0.5])
    return charts.figure([], x, y, height=height, shapes=cells, annotations=texts)
