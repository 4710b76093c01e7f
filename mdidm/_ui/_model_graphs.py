"""The graphs on which Stability tries a model, and on which the app trains one."""

from collections.abc import Callable
from typing import NamedTuple

from mdidm._graphs import Collection
from mdidm._recipes import Recipe, example_collection, from_recipe, generated
from mdidm._ui._calls import Code, stands_for
from mdidm._ui._hosted import hosted
from mdidm._ui._picker import picked_collection
from mdidm._ui._settings import Setting
from mdidm._ui._work import cached

#: What the Stability page adds to the picker's list.
OWN_GRAPHS = {
    "example": "Sparse block models",
    "central": "Which distance fits which model?",
    "a": "Graph A of Compare",
}
#: The two ways to pair the graphs of a picked data set.
PAIRINGS = {"pairs": "Two graphs of the data set", "perturbed": "A graph and a changed copy"}
#: By label, the chance of an edge within a block and between the two.
_CHANCES = {"assortative": (0.4, 0.15), "mixed": (0.15, 0.3)}
_EXAMPLE_CODE = f"""chances = {_CHANCES!r}
labels = list(chances) * 60
made = (
    mdidm.generate("block-model", seed=k, nodes=10, p=chances[label][0], q=chances[label][1])
    for k, label in enumerate(labels)
)
named = (graph.replace(name=f"graph {{k}}") for k, graph in enumerate(made))
graphs = mdidm.Collection(named, labels, name={OWN_GRAPHS["example"]!r})"""


class GraphSet(NamedTuple):
    """Graphs, the recipe of each by its position, and a sentence if they are a sample."""

    graphs: Collection
    recipe: Callable[[int], Recipe]
    sample: str = ""


def graphs_setting() -> Setting[str]:
    """Return the setting for the kind of graphs: a key of OWN_GRAPHS or of PAIRINGS."""
    default = "pairs" if hosted() else "example"
    return Setting.choice("stability.graphs", "Graphs", OWN_GRAPHS | PAIRINGS, default)


def _example_recipe(index: int) -> Recipe:
    p, q = list(_CHANCES.values())[index % 2]
    return generated("block-model", index, nodes=10, p=p, q=q)


def _example() -> Collection:
    graphs = (from_recipe(_example_recipe(k)).replace(name=f"graph {k}") for k in range(120))
    return Collection(graphs, list(_CHANCES) * 60, name=OWN_GRAPHS["example"])


def data_set() -> GraphSet:
    """Return Stability's opening example, or else the data set that the visitor has picked."""
    if graphs_setting().get() == "example":
        graphs = stands_for(cached(_example), Code(_EXAMPLE_CODE, "graphs"))
        return GraphSet(graphs, _example_recipe)
    picked = picked_collection()
    sample = (f"The data set is a random sample of {n:,} of {of:,}." for n, of in picked.samples)
    return GraphSet(picked.collection, picked.recipe, " ".join(sample))


def training_graphs() -> Collection:
    """Return what a model learns from: the data set, or the built-in one if none is chosen."""
    if graphs_setting().get() in ("a", "central"):
        return cached(example_collection)
    return data_set().graphs
