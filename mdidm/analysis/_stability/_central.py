"""The central demonstration: each kind of network follows the distance that fits it."""

from collections.abc import Sequence

import numpy as np

from mdidm._distances import Metric
from mdidm._generators import below, stream
from mdidm._models import Ensemble, law_among
from mdidm._recipes import Recipe, from_recipe, generated
from mdidm._types import Floats, Progress
from mdidm.analysis._stability._agreement import STATISTICS, Agreement
from mdidm.analysis._stability._gaps import clean_distances, gaps_between
from mdidm.analysis._stability._trials import Trial, against_first

#: Each aggregation: its title, and the distance that fits it.
KINDS = {
    "mean": ("mean", "mean-didm"),
    "normalized-sum": ("sum ÷ n", "didm"),
    "sum": ("sum", "tmd"),
}
OTHERS = 29


def recipes(draw: int) -> list[Recipe]:
    """A two-block model, then others whose density and mixing vary independently."""
    rng = stream(draw, "central demonstration")
    seeds = below(rng, 2**31, OTHERS + 1).tolist()
    u, v = rng.random_sample((2, OTHERS))
    p = 0.3 + 0.65 * u
    chances = [(0.6, 0.15), *np.column_stack([p, p * (0.1 + 0.9 * v)]).round(3).tolist()]
    return [
        generated("block-model", seed, nodes=20, blocks=2, p=p, q=q)
        for seed, (p, q) in zip(seeds, chances, strict=True)
    ]


def family(draw: int) -> Trial:
    made = recipes(draw)
    ids = [
        "graph {} (p {p:g}, q {q:g})".format(k, **r["source"]["params"]) for k, r in enumerate(made)
    ]
    settings = {"pairs": "central demonstration", "seed": draw}
    return against_first([from_recipe(recipe) for recipe in made], ids, settings)


def networks(trial: Trial, aggregation: str, metrics: Sequence[Metric], seed: int) -> Ensemble:
    """Ten random networks. Mean ones take their neighbour law from mean-DIDM's settings."""
    law = law_among(metrics, aggregation, trial.graphs)
    return Ensemble.random(trial.graphs, aggregation, metrics[0].depth, seed, **law)


def spearman(distances: Floats, gaps: Floats) -> float:
    return float(Agreement(distances, gaps).statistics()[STATISTICS.index("spearman")])


def table(draw: int, metrics: Sequence[Metric]) -> Floats:
    """Spearman's correlation of gap and distance, by KINDS and by metric."""
    trial, rows = family(draw), []
    distances = [clean_distances(trial, metric) for metric in metrics]
    for aggregation in KINDS:
        outputs = networks(trial, aggregation, metrics, draw).outputs(trial.graphs, trial.ids)
        rows.append([spearman(each, gaps_between(outputs, trial.pairs)) for each in distances])
    return np.array(rows)


def spread(draws: int, metrics: Sequence[Metric], progress: Progress | None = None) -> Floats:
    """The tables of draws 0 to `draws` − 1."""
    tables = []
    for draw in range(draws):
        tables.append(table(draw, metrics))
        if progress:
            progress(len(tables) / draws)
    return np.array(tables)
