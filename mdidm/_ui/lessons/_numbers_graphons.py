"""Samples of many two-block models: how near each is to its model, and how many balls hold all."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import MeanDIDM, distance, pairwise
from mdidm._recipes import Recipe, from_recipe, generated
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._collection._covers import Cover, generalisation_bound, greedy_cover

#: One round keeps all the pairs of a sample within a class's patience.
METRIC = MeanDIDM(depth=1)
SIZES = (8, 16, 32, 64, 128)
RADII = (0.05, 0.1, 0.2)
MODELS = 60
#: Of the imagined task in the generalisation bound.
CLASSES, FAILURE = 2, 0.05


@dataclass(frozen=True, eq=False)
class Sample:
    """One graph from each model, all with the same number of nodes."""

    first: tuple[Recipe, Recipe]  # the first graph, and its model as a graphon
    to_model: Floats
    cover: Cover

    def illustration(self, radius: float) -> float:
        """The generalisation bound's formula, with the greedy estimate for the number of balls."""
        balls = self.cover.size(radius)
        return float(generalisation_bound(radius, balls, MODELS, CLASSES, failure=FAILURE).total)


def recipes(nodes: int) -> list[tuple[Recipe, Recipe]]:
    """Each graph with its graphon. Every size has the same models, with p and q in [0.1, 0.9]."""
    chances = np.random.RandomState(0).uniform(0.1, 0.9, (MODELS, 2)).round(2)
    chances[0] = 0.6, 0.15  # the one that is pictured has blocks that can be seen
    return [
        (
            generated("block-model", k, nodes=nodes, p=p, q=q),
            generated("step-graphon", p=p, q=q),
        )
        for k, (p, q) in enumerate(chances.tolist())
    ]


def sample(nodes: int, progress: Progress | None = None) -> Sample:
    pairs = recipes(nodes)
    graphs, to_model = [], []
    for k, (drawn, model) in enumerate(pairs):
        graphs.append(from_recipe(drawn))
        to_model.append(distance(graphs[-1], from_recipe(model), METRIC))
        if progress:
            progress(k / MODELS / 2)
    matrix = pairwise(graphs, metric=METRIC, progress=part_of(progress, 0.5, 1))
    return Sample(pairs[0], np.array(to_model), greedy_cover(matrix))
