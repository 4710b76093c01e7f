"""The graphs whose distances give those of A and B a scale."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mdidm import analysis
from mdidm._distances import Metric, ResourceEstimate, matrix_needs, pair_needs
from mdidm._errors import InputError
from mdidm._generators import GENERATORS
from mdidm._graphs import Collection, Graph
from mdidm._recipes import Recipe
from mdidm._ui._runner import PATIENCE
from mdidm._ui._sides import shown_pair, without_scaling
from mdidm._ui._sources import Picked, built, collection_of
from mdidm._ui._work import Job, cached, poll
from mdidm._view import State, ViewContent

#: Far from the seeds that people try, so that no draw is A or B itself.
_FIRST_SEED = 1000


class Reference(NamedTuple):
    """The arguments of `analysis.yardstick`, and in words what its distances are between."""

    members: Collection | list[Recipe]  # recipes are followed only when the scale is asked for
    sample: int
    between: str
    originals: Sequence[Graph]  # they have the masses of the members, and are at hand

    def graphs(self) -> list[Graph]:
        return [each if isinstance(each, Graph) else built(each).graph for each in self.members]


def _typical_size(collection: Collection) -> float:
    return float(np.mean([graph.n_nodes for graph in collection[:: 1 + len(collection) // 200]]))


def _from_collection(name: str, start: Recipe, pool: Collection, is_scaled: bool) -> Reference:
    sample = 40 if cached(_typical_size, pool) <= 100 else 8
    source = start["source"]
    picked = Picked(pool, source, np.arange(len(pool))).sample(sample)
    members: Collection | list[Recipe] = picked.collection
    if start.get("features") or is_scaled:
        members = [start | {"source": source | {"index": k}} for k in picked.indices.tolist()]
    return Reference(members, sample, f"two graphs of {name}'s collection", picked.collection)


def _unscaled_reference(recipes: Sequence[Recipe]) -> Reference:
    starts: list[Recipe] = [without_scaling(recipe) | {"steps": []} for recipe in recipes]
    for name, start in zip("AB", starts, strict=True):
        pool = collection_of(start["source"])
        if pool is not None and len(pool) > 2:
            return _from_collection(name, start, pool, "scaling" in recipes[0])
    source = starts[0]["source"]
    base = built(starts[0]).graph
    sample = 4 if base.n_nodes <= 300 else 2
    if "generator" in source and (
        GENERATORS[source["generator"]].seeded
        or source["params"]["features"] in ("noisy", "random")
    ):
        draws = [starts[0] | {"source": source | {"seed": _FIRST_SEED + k}} for k in range(sample)]
        return Reference(draws, sample, "two random graphs with A's settings", [base])
    original = "A's original" if recipes[0]["steps"] else "A"
    return Reference(starts[:1], sample, f"{original} and a fully rewired copy of it", [base])


def _widened(scaling: Recipe, graphs: list[Graph]) -> Recipe:
    """Add the categories that A and B lack, which their scaling would lose."""
    if not (known := scaling["names"]):
        return scaling
    more = sorted({name for graph in graphs for name in graph.feature_names or ()} - {*known})
    added = {"names": more, "shift": [0.0] * len(more), "unit": [1.0] * len(more)}
    return {key: scaling[key] + added[key] for key in added}


def reference() -> Reference | None:
    """Return the collection of A or B, or else new draws of A's generator, or else A itself."""
    try:
        recipes = shown_pair()
        found = _unscaled_reference(recipes)
        if "scaling" not in recipes[0]:
            return found
        scaling = _widened(recipes[0]["scaling"], found.graphs())
    except InputError:  # the peers may not have the features that were chosen for A
        return None
    assert isinstance(found.members, list)
    return found._replace(members=[each | {"scaling": scaling} for each in found.members])


def _needs(graphs: Sequence[Graph], metric: Metric, sample: int) -> ResourceEstimate:
    if len(graphs) > 8:
        return matrix_needs(graphs, None, metric)
    largest = max(graphs, key=lambda graph: graph.n_nodes)
    each = pair_needs(largest, largest, metric)
    pairs = sample if len(graphs) == 1 else len(graphs) * (len(graphs) - 1) / 2
    return each._replace(seconds=pairs * each.seconds)


def typical_distances(content: ViewContent, peers: Reference, state: State) -> dict[str, Any]:
    """Answer the picture's question for a scale. There is none where it would take long."""
    metric = content.metric(state["metric"], state["depth"])
    try:
        graphs = peers.graphs()
        needs = cached(_needs, graphs, metric, peers.sample)
        if needs.seconds > PATIENCE:
            return {}
        job = Job(analysis.yardstick, graphs, metric, sample=peers.sample, **needs._asdict())
        (found,) = poll("A scale for the distance", [job])
    except InputError:  # this distance takes A and B, but not all of their peers
        return {}
    distances = found.distances.tolist()
    return {"scale": {"between": peers.between, "distances": distances, "median": found.median}}
