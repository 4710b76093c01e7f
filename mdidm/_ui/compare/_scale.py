"""The graphs whose distances give those of A and B a scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
from mdidm._types import Progress
from mdidm._ui import (
    PATIENCE,
    Job,
    Picked,
    built,
    cached,
    collection_of,
    key_of,
    poll,
    shown_pair,
    without_scaling,
)
from mdidm._view import State, ViewContent

#: Far from the seeds that people try, so that no draw is A or B itself.
_FIRST_SEED = 1000
_REWIRED = "A and a fully rewired copy of it"


@dataclass(frozen=True, eq=False)
class Reference:
    """The first arguments of `analysis.yardstick`, in words too, and as a script's lines."""

    graphs: Callable[[], list[Graph]]  # made only when the view asks for its scale
    sample: int
    words: str
    recipe: Recipe
    making: str  # the graphs from `recipe`, inside a list
    inputs: dict[str, Any]  # for `copy_as_python`

    @property
    def key(self) -> str:
        """A digest of what the graphs are."""
        return key_of([self.recipe, self.sample, self.words])[:12]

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


def _widened(scaling: Recipe, graphs: list[Graph]) -> Recipe:
    """Add the categories that A and B lack, which their scaling would lose."""
    if not (known := scaling["names"]):
        return scaling
    more = sorted({name for graph in graphs for name in graph.feature_names or ()} - {*known})
    added = {"names": more, "shift": [0.0] * len(more), "unit": [1.0] * len(more)}
    return {key: scaling[key] + added[key] for key in added}


def _scaled(graphs: list[Graph], scaling: Recipe) -> list[Graph]:
    return [rescaled(graph, **scaling) for graph in graphs]


def _unscaled_reference(recipes: Sequence[Recipe]) -> Reference:
    starts: list[Recipe] = [without_scaling(recipe) | {"steps": []} for recipe in recipes]
    pools = [collection_of(start["source"]) or () for start in starts]
    side = int(len(pools[0]) <= 2 < len(pools[1]))
    recipe = starts[side]
    pool = pools[side]
    source = recipe["source"]
    base = built(recipe).graph
    sample = 4 if base.n_nodes <= 300 else 2
    if isinstance(pool, Collection) and len(pool) > 2:
        sample = 40 if cached(_typical_size, pool) <= 100 else 8
        recipe = recipe | {"source": source | {"index": 0}}
        picked = Picked(pool, recipe["source"], np.arange(len(pool))).sample(sample)
        members = partial(cached, _members, recipe, picked.collection)
        words = f"two graphs of {'AB'[side]}'s collection"
        making = "mdidm.from_recipe(recipe, graph) for graph in collection"
        return Reference(members, sample, words, recipe, making, {"collection": picked})
    if "generator" in source and (
        GENERATORS[source["generator"]].seeded
        or source["params"]["features"] in ("noisy", "random")
    ):
        recipe = recipe | {"source": source | {"seed": 0}}
        making = (
            'mdidm.from_recipe(recipe | {"source": recipe["source"] | {"seed": seed}})\n'
            f"    for seed in range({_FIRST_SEED}, {_FIRST_SEED + sample})"
        )
        words = "two random graphs with A's settings"
        return Reference(partial(cached, _draws, recipe, sample), sample, words, recipe, making, {})
    words = "A's original and a fully rewired copy" if recipes[0]["steps"] else _REWIRED
    inputs = {"original": of_source(source)} if "index" in source else {}
    making = "mdidm.from_recipe(recipe, original)" if inputs else "mdidm.from_recipe(recipe)"
    return Reference(lambda: [base], sample, words, recipe, making, inputs)


def reference() -> Reference | None:
    """Return the collection of A or B, or else new draws of A's generator, or else A rewired."""
    try:
        recipes = shown_pair()
        found = _unscaled_reference(recipes)
        if "scaling" not in recipes[0]:
            return found
        scaling = _widened(recipes[0]["scaling"], found.graphs())
    except InputError:  # the peers may not have the features that were chosen for A
        return None
    graphs = partial(cached, _scaled, found.graphs(), scaling)
    return replace(found, graphs=graphs, recipe=found.recipe | {"scaling": scaling})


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


def typical_distances(subject: ViewContent, peers: Reference, state: State) -> dict[str, Any]:
    """Answer the view's question for a scale. There is none where it would take long."""
    graphs = peers.graphs()
    metric = subject.metric(state["metric"], state["depth"])
    arguments = graphs, metric, peers.sample
    seconds = partial(cached, _seconds, *arguments)
    job = Job(_yardstick, *arguments, seconds=seconds, memory=partial(_memory, graphs, metric))
    if not job.is_done and cached(_seconds, *arguments) > PATIENCE:
        return {}
    (found,) = poll("A scale for the distance", [job])
    if found is None:
        return {}
    scale = {"between": peers.words, "distances": found.distances.tolist(), "median": found.median}
    return {"scale": scale}


def _memory(graphs: Sequence[Graph], metric: Metric) -> float:
    largest = max(graphs, key=lambda graph: graph.n_nodes)
    return pair_needs(largest, largest, metric).memory if metric.accepts(graphs) else 0.0
