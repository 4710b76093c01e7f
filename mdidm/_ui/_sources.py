"""From a recipe's source to its collection or its graph, for this visitor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._io import PASTED, Import, fetch_tu
from mdidm._migrations import find_collection
from mdidm._recipes import BUILT_IN, Built, Recipe, build, of_source
from mdidm._text import listed
from mdidm._types import Ints
from mdidm._ui._cache import COUNTED
from mdidm._ui._calls import Code, Loaded, stands_for
from mdidm._ui._hosted import hosted
from mdidm._ui._uploaded import origin_of
from mdidm._ui._visitor import workspace
from mdidm._ui._work import cached, compute
from mdidm._view import GraphSource


def live_graphs() -> Collection | None:
    """Return the graphs that the app was started on, by `mdidm.explore` or `mdidm app DATA`."""
    return host.graphs if (host := hosted()) else None


def data_set(name: str) -> Import:
    """Return a TU data set, downloaded with progress unless the server has it."""
    return compute("Fetching the data set", fetch_tu, name)


def loaded_collection(digest: str) -> Collection | None:
    """Return the collection with this digest, if this visitor has it."""
    if (live := live_graphs()) is not None and live.digest == digest:
        return live
    return find_collection(dict(workspace().data), digest)


def _missing(digest: str) -> InputError:
    names, _ = origin_of(digest)
    what = listed(names) or "a file"
    how = f"Drop {'them' if len(names) > 1 else 'it'} on the box in the sidebar"
    if names == [PASTED]:
        what = "a pasted text"
        how = "Paste it in the sidebar"
    return InputError(
        f"This view needs {what}. {how}, or open the workspace that was saved with the view. The "
        "server keeps uploads only for the browser that sent them, and only for a while."
    )


def collection_of(source: Mapping[str, Any]) -> Collection | None:
    """Return the collection behind a recipe's source, or None if the source makes its own graph.

    Raises an InputError that names the file if it is not loaded, and `Waiting` during a download.
    """
    found: Collection | None
    if "dataset" in source:
        found = data_set(source["dataset"]).collection
    elif "builtin" in source:
        found = cached(BUILT_IN[source["builtin"]])
    elif "digest" not in source:
        return None
    elif (found := loaded_collection(source["digest"])) is None:
        raise _missing(source["digest"])
    COUNTED[id(found)] = stands_for(found, Loaded(source))
    return found


def _made(source: Mapping[str, Any], max_nodes: int) -> Collection:
    return Collection([build(of_source(source), max_nodes=max_nodes).graph])


def _build(recipe: Recipe, data: Mapping[str, Collection], steps: list[Recipe]) -> Built:
    return cached(build, recipe | {"steps": steps}, data, max_nodes=_limits.app_nodes())


def _builder(recipe: Recipe) -> Callable[[list[Recipe]], Built]:
    """Return a function that follows the recipe with any steps, and makes its source only once."""
    source = recipe["source"]
    if "drawing" in source:  # it is quickly made, and only its own source gives its layout
        return partial(_build, recipe, {})
    graphs = collection_of(source) or cached(_made, source, _limits.app_nodes())
    member = {"digest": graphs.digest, "index": source.get("index", 0)}
    return partial(_build, recipe | {"source": member}, {graphs.digest: graphs})


def built(recipe: Recipe) -> Built:
    """Follow a recipe within this visitor's graphs and the app's limits."""
    found = _builder(recipe)(recipe["steps"])
    stands_for(found.graph, recipe)
    return found


def side_of(recipe: Recipe, title: str) -> GraphSource:
    """Return a recipe for the view, which can then follow it with other steps outside a run."""
    return GraphSource(title, recipe["steps"], _builder(recipe))


@dataclass(frozen=True, eq=False)
class Picked:
    """A collection, perhaps a sample of a larger one, and where its graphs come from."""

    collection: Collection
    source: Mapping[str, Any]
    indices: Ints  # of its graphs, in the source
    samples: tuple[tuple[int, int], ...] = ()  # how many were drawn, and from how many

    def recipe(self, graph: int) -> Recipe:
        """Return the recipe of the graph at this position."""
        return of_source({**self.source, "index": int(self.indices[graph])})

    def sample(self, size: int) -> "Picked":
        """Return at most `size` of its graphs: drawn at random, always the same, in their order."""
        total = len(self.collection)
        if size >= total:
            return self
        chosen = np.sort(np.random.RandomState(0).permutation(total)[:size])
        stands_for(chosen, Code(f"np.sort(np.random.RandomState(0).permutation({total})[:{size}])"))
        some = cached(self.collection.__getitem__, chosen)
        COUNTED[id(some)] = some
        return Picked(some, self.source, self.indices[chosen], (*self.samples, (size, total)))
