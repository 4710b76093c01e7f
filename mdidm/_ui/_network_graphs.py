"""The graphs on which a network is tried and trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from mdidm._graphs import Collection
from mdidm._recipes import Recipe, example_collection, from_recipe, generated, of_source
from mdidm._ui._hosted import hosted
from mdidm._ui._picker import picked_collection
from mdidm._ui._python import python_script
from mdidm._ui._settings import Setting
from mdidm._ui._sources import Picked
from mdidm._ui._work import cached

#: What the Stability page adds to the picker's list.
OWN_GRAPHS = {
    "example": "Sparse block models",
    "central": "Which distance fits which model?",
    "a": "Graph A of Compare",
}
_KINDS = OWN_GRAPHS | {"pairs": "A data set", "perturbed": "A data set, perturbed"}
#: By label, the chance of an edge within a block and between the two.
_CHANCES = {"assortative": (0.4, 0.15), "mixed": (0.15, 0.3)}
_EXAMPLE = "Sparse block models"
_EXAMPLE_CODE = f"""chances = {_CHANCES!r}
labels = list(chances) * 60
made = (
    mdidm.generate("block-model", seed=k, nodes=10, p=chances[label][0], q=chances[label][1])
    for k, label in enumerate(labels)
)
named = (graph.replace(name=f"graph {{k}}") for k, graph in enumerate(made))
graphs = mdidm.Collection(named, labels, name={_EXAMPLE!r})"""


@dataclass(frozen=True, eq=False)
class GraphSet:
    """Graphs with their recipes. `code` and `inputs` assign them to `graphs` in a script."""

    graphs: Collection
    recipe: Callable[[int], Recipe]
    code: str = ""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    sample: str = ""  # says so, if they are a sample

    @classmethod
    def of(cls, picked: Picked) -> "GraphSet":
        sample = "".join(f"a random sample of {n:,} of {of:,} graphs" for n, of in picked.samples)
        if (host := hosted()) and picked.collection is host.graphs and not host.files:
            code = "# `graphs` is the list or data set that the app was started on."
            return cls(picked.collection, picked.recipe, code)
        return cls(picked.collection, picked.recipe, inputs={"graphs": picked}, sample=sample)

    def script(self) -> str:
        """The lines that assign `graphs`."""
        return python_script(self.code, **self.inputs)


def graphs_setting() -> Setting[str]:
    """Which kind of graphs the Stability page uses."""
    return Setting.choice("stability.graphs", "Graphs", _KINDS, "pairs" if hosted() else "example")


def _example_recipe(index: int) -> Recipe:
    p, q = list(_CHANCES.values())[index % 2]
    return generated("block-model", index, nodes=10, p=p, q=q)


def _example() -> Collection:
    graphs = (from_recipe(_example_recipe(k)).replace(name=f"graph {k}") for k in range(120))
    return Collection(graphs, list(_CHANCES) * 60, name=_EXAMPLE)


def example_graphs() -> GraphSet:
    """Small graphs in two classes: their edges mostly join like nodes, or mostly unlike ones."""
    return GraphSet(cached(_example), _example_recipe, _EXAMPLE_CODE)


def training_graphs() -> tuple[GraphSet, str]:
    """Return what a model is trained on, and its name in a script that has `graphs`."""
    kind = graphs_setting().get()
    if kind in ("a", "central"):
        built_in = GraphSet(
            cached(example_collection), lambda k: of_source({"builtin": "mixed", "index": k})
        )
        return built_in, "mdidm.example_collection()"
    return example_graphs() if kind == "example" else GraphSet.of(picked_collection()), "graphs"
