"""The graphs whose distances give those of A and B a scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pprint import pformat
from typing import Any

import numpy as np

from mdidm import analysis
from mdidm._distances import Metric, matrix_needs, pair_needs
from mdidm._errors import InputError
from mdidm._generators import GENERATORS
from mdidm._graphs import Collection, Graph, rescaled
from mdidm._recipes import Recipe, from_recipe, of_source
from mdidm._text import count
from mdidm._types import Progress
from mdidm._ui import Job, Picked, built, cached, collection_of, without_scaling
from mdidm._ui.compare._inputs import Shown

#: Far from the seeds that people try, so that no draw is A or B itself.
_FIRST_SEED = 1000


@dataclass(frozen=True, eq=False)
class Reference:
    """The first arguments of `analysis.yardstick`, in words too, and as a script's lines."""

    graphs: Sequence[Graph]
    sample: int
    words: str
    recipe: Recipe
    making: str  # the graphs from `recipe`, inside a list
    inputs: dict[str, Any]  # for `copy_as_python`

    @property
    def code(self) -> str:
        """The lines that assign `reference`."""
        recipe = pformat(self.recipe, width=90, sort_dicts=False)
        return f"recipe = {recipe}\nreference = [\n    {self.making}\n]"


def _draws(recipe: Recipe, number: int) -> list[Graph]:
    seeds = range(_FIRST_SEED, _FIRST_SEED + number)
    return [from_recipe(recipe | {"source": recipe["source"] | {"seed": seed}}) for seed in seeds]


def _members(recipe: Recipe, collection: Collection) -> list[Graph]:
    return [from_recipe(recipe, graph) for graph in collection]


def _scaled(graphs: list[Graph], scaling: Recipe) -> tuple[list[Graph], Recipe]:
    """Categories that A and B lack are not in their scaling, and must not be lost."""
    if known := scaling["names"]:
        more = sorted({name for graph in graphs for name in graph.feature_names or ()} - {*known})
        added = {"names": more, "shift": [0.0] * len(more), "unit": [1.0] * len(more)}
        scaling = {key: scaling[key] + added[key] for key in added}
    return [rescaled(graph, **scaling) for graph in graphs], scaling


def reference(pair: Shown) -> Reference:
    """The collection of A or B, or else fresh draws of A's generator, or else A rewired."""
    starts: list[Recipe] = [without_scaling(recipe) | {"steps": []} for recipe in pair.recipes]
    pools = [collection_of(start["source"]) or () for start in starts]
    side = int(len(pools[0]) <= 2 < len(pools[1]))
    recipe, pool, source = starts[side], pools[side], starts[side]["source"]
    base = built(recipe).graph
    inputs: dict[str, Any] = {}
    sample = 4 if base.n_nodes <= 300 else 2
    if isinstance(pool, Collection) and len(pool) > 2:
        sample = 40 if cached(_typical_size, pool) <= 100 else 8
        recipe = recipe | {"source": source | {"index": 0}}
        picked = Picked(pool, recipe["source"], np.arange(len(pool))).sample(sample)
        graphs, inputs = cached(_members, recipe, picked.collection), {"collection": picked}
        some = f"a sample of {sample} of the" if len(pool) > sample else "the"
        words = f"between {some} {count(len(pool), 'graph')} of {'AB'[side]}'s collection"
        making = "mdidm.from_recipe(recipe, graph) for graph in collection"
    elif "generator" in source and (
        GENERATORS[source["generator"]].seeded
        or source["params"]["features"] in ("noisy", "random")
    ):
        recipe = recipe | {"source": source | {"seed": 0}}
        graphs = cached(_draws, recipe, sample)
        words = f"between {sample} fresh draws from A's generator"
        making = (
            'mdidm.from_recipe(recipe | {"source": recipe["source"] | {"seed": seed}})\n'
            f"    for seed in range({_FIRST_SEED}, {_FIRST_SEED + sample})"
        )
    else:
        graphs, making = [base], "mdidm.from_recipe(recipe)"
        if "index" in source:
            inputs, making = {"original": of_source(source)}, "mdidm.from_recipe(recipe, original)"
        original = "A before its changes" if pair.recipes[0]["steps"] else "A"
        words = f"from {original} to {sample} copies with the edges rewired"
    if scaling := pair.recipes[side].get("scaling"):
        graphs, scaling = cached(_scaled, graphs, scaling)
        recipe = recipe | {"scaling": scaling}
    return Reference(graphs, sample, words, recipe, making, inputs)


def _typical_size(collection: Collection) -> float:
    return float(np.mean([graph.n_nodes for graph in collection[:: 1 + len(collection) // 200]]))


def _yardstick(
    graphs: Sequence[Graph], metric: Metric, sample: int, progress: Progress
) -> analysis.Yardstick | None:
    try:
        return analysis.yardstick(graphs, metric, sample=sample, progress=progress)
    except InputError:  # this distance takes A and B, but not all of their peers
        return None


def _seconds(graphs: Sequence[Graph], metric: Metric, sample: int) -> float:
    if not metric.accepts(graphs):
        return 0.0
    if len(graphs) > 8:
        return matrix_needs(graphs, None, metric).seconds
    pairs = sample if len(graphs) == 1 else len(graphs) * (len(graphs) - 1) / 2
    return pairs * pair_needs(graphs[0], graphs[-1], metric).seconds


def yardstick_job(peers: Reference, metric: Metric) -> Job[analysis.Yardstick | None]:
    arguments = peers.graphs, metric, peers.sample
    memory = partial(_memory, peers.graphs, metric)
    return Job(_yardstick, *arguments, seconds=partial(cached, _seconds, *arguments), memory=memory)


def _memory(graphs: Sequence[Graph], metric: Metric) -> float:
    largest = max(graphs, key=lambda graph: graph.n_nodes)
    return pair_needs(largest, largest, metric).memory if metric.accepts(graphs) else 0.0
