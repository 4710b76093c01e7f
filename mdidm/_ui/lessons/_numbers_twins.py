"""Three ways to enlarge a graph, and what four distances make of each."""

from dataclasses import dataclass

from mdidm._distances import DIDM, TMD, MeanDIDM, WLHistogram, distance
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, from_recipe, generated, with_step

METRICS = (MeanDIDM(), DIDM(), TMD(), WLHistogram())
EXTRA = range(1, 4)
WATCHED = 1


@dataclass(frozen=True)
class Hearing:
    """A node's neighbours of the first colour: counted, ÷ its degree, and ÷ all nodes."""

    count: float
    mean: float
    density: float


@dataclass(frozen=True, eq=False)
class Changed:
    recipes: tuple[Recipe, Recipe]
    distances: list[float]  # in the order of `METRICS`
    hearing: tuple[Hearing, Hearing]  # of the watched node, before and after


def _hearing(graph: Graph) -> Hearing:
    heard = (graph.adjacency.T @ graph.features)[WATCHED]
    return Hearing(heard[0], heard[0] / heard.sum(), heard[0] / graph.n_nodes)


def changed(change: str, extra: int) -> Changed:
    """`extra` twins of each node, copies of the graph, or hubs."""
    base = generated("complete", nodes=3)
    base = with_step(with_step(base, "add-node", like=2), "add-edge", source=2, target=3)
    name, params = {
        "twins": ("blow-up", {"factor": 1 + extra}),
        "copies": ("copies", {"count": 1 + extra}),
        "hubs": ("add-hubs", {"count": extra}),
    }[change]
    recipes = base, with_step(base, name, **params)
    g, h = map(from_recipe, recipes)
    return Changed(recipes, [distance(g, h, each) for each in METRICS], (_hearing(g), _hearing(h)))
