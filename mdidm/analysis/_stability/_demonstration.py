"""The central demonstration: each kind of network follows the distance that fits it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdidm._distances import USUAL, Metric, resolve
from mdidm._errors import InputError
from mdidm._generators import below, stream
from mdidm._graphs import Collection
from mdidm._models import Ensemble, mean_options_among
from mdidm._params import SEED
from mdidm._recipes import Recipe, from_recipe, generated
from mdidm._types import Floats
from mdidm.analysis._stability._agreement import STATISTICS, Agreement
from mdidm.analysis._stability._gaps import correlation_text
from mdidm.analysis._stability._trials import against_first

_FITTING = {"mean": "mean-didm", "normalized-sum": "didm", "sum": "tmd"}
_OTHERS = 29


@dataclass(frozen=True, eq=False)
class Demonstration:
    """The first of `graphs` against each of the others, under ten random networks of each kind.

    Attributes
    ----------
    recipes : those of `graphs`.
    distances, gaps : by the distance's name, and by aggregation.
    slopes : by aggregation, the proven L with gap ≤ L × the distance that fits it, or None.
    table, fits : Spearman's correlation, with a row for each aggregation and a column for each
        of `metrics`, and where the distance is the one that fits.
    """

    metrics: tuple[Metric, ...]
    graphs: Collection = field(repr=False)
    recipes: tuple[Recipe, ...] = field(repr=False)
    distances: Mapping[str, Floats] = field(repr=False)
    gaps: Mapping[str, Floats] = field(repr=False)
    slopes: Mapping[str, float | None] = field(repr=False)
    table: Floats
    fits: Any = field(repr=False)

    @property
    def summary(self) -> str:
        """How much better the fitting distances do."""
        known = np.isfinite(self.table)
        if not known.any():
            return "No distance or no output varies here, so there is nothing to correlate."
        text = "Each cell is the rank correlation of a distance with a model's output difference."
        for cells, words in (
            (
                self.fits & known,
                "In the framed cells, where the distance fits the model, it is at least",
            ),
            (~self.fits & known, "Elsewhere it goes down to"),
        ):
            text += f" {words} {correlation_text(self.table[cells].min())}." if cells.any() else ""
        return text

    def to_frame(self) -> Any:
        """`table`, with its headings."""
        import pandas as pd

        return pd.DataFrame(self.table, list(self.gaps), list(self.distances))


def demonstration(
    draw: int = 0, metrics: Iterable[str | Metric] = USUAL, *, sizes: Sequence[int] = (20,)
) -> Demonstration:
    """Mean networks follow mean-DIDM, sums ÷ n follow DIDM, and sums follow TMD.

    A two-block model is compared with 29 others, whose density and mixing vary independently.
    `draw` seeds the graphs and the networks. The networks have the depth of the first distance,
    and the mean ones take their neighbour law from mean-DIDM's settings. The first graph has 20
    nodes, and each of the others a number drawn from `sizes`.

    Examples
    --------
    >>> table = analysis.demonstration(0, ["mean-didm", "tmd"]).to_frame()
    >>> table.idxmax(axis=1).to_dict()
    {'mean': 'mean-didm', 'normalized-sum': 'tmd', 'sum': 'tmd'}
    """
    chosen, recipes = tuple(map(resolve, metrics)), _recipes(SEED.check(draw), sizes)
    names = (
        "graph {} (p {p:g}, q {q:g})".format(k, **r["source"]["params"])
        for k, r in enumerate(recipes)
    )
    made = (from_recipe(r).replace(name=name) for r, name in zip(recipes, names, strict=True))
    graphs = Collection(made, name="Thirty block models")
    trial = against_first(graphs, [graph.name for graph in graphs])
    distances = {metric.name: trial.distances(metric) for metric in chosen}
    gaps, slopes = {}, {}
    for aggregation, fitting in _FITTING.items():
        law = mean_options_among(chosen, aggregation, graphs)
        networks = Ensemble.random(graphs, aggregation, chosen[0].depth, draw, **law)
        gaps[aggregation] = trial.gaps(networks.outputs(graphs, trial.ids))
        proven = (
            networks.lipschitz_constant(metric, graphs)
            for metric in chosen
            if metric.name == fitting
        )
        slopes[aggregation] = next(proven, None)
    column = STATISTICS.index("spearman")
    table = [
        [Agreement(x, y).statistics()[column] for x in distances.values()] for y in gaps.values()
    ]
    fits = np.equal.outer(list(_FITTING.values()), list(distances))
    return Demonstration(chosen, graphs, recipes, distances, gaps, slopes, np.array(table), fits)


def _recipes(draw: int, sizes: Sequence[int]) -> tuple[Recipe, ...]:
    if not len(sizes):
        raise InputError("sizes must hold at least one number of nodes.")
    rng = stream(draw, "central demonstration")
    seeds = below(rng, 2**31, _OTHERS + 1).tolist()
    u, v = rng.random_sample((2, _OTHERS))
    p = 0.3 + 0.65 * u
    chances = [(0.6, 0.15), *np.column_stack([p, p * (0.1 + 0.9 * v)]).round(3).tolist()]
    nodes = [20, *(sizes[k] for k in below(rng, len(sizes), _OTHERS))]
    return tuple(
        generated("block-model", seed, nodes=n, blocks=2, p=p, q=q)
        for seed, n, (p, q) in zip(seeds, nodes, chances, strict=True)
    )
