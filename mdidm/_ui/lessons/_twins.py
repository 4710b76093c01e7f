"""Lesson: which distance notices twins, copies and hubs."""

from dataclasses import dataclass

import numpy as np

from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    distance_colour,
    drawing,
    edge_lines,
    edge_pairs,
    inherited,
    placed,
    rings,
)
from mdidm._distances import DIDM, TMD, MeanDIDM, WLHistogram, distance
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, build, from_recipe, generated, with_step
from mdidm._text import NOISE, number
from mdidm._ui._show import Tile
from mdidm._ui.lessons._figures import pair_titles
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import BESIDE, fraction, labelled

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


def enlarged(a: Recipe, b: Recipe, ringed: int) -> Figure:
    """A triangle with a tail, before and after the steps that `b` has beyond `a`."""
    g, built = from_recipe(a), build(b)
    graphs, first = (
        (g, built.graph),
        np.array([[-0.8, -0.3], [-0.4, 0.7], [0.1, -0.1], [0.8, -0.7]]),
    )
    origin = built.origin_after(len(a["steps"]))
    layouts = first, inherited(first, origin, built.graph)
    marks = [rings(points[[ringed]], 36, GREY, showlegend=False) for points in placed(layouts)]
    pairs = edge_pairs(built.graph)
    marks += edge_lines(placed(layouts)[1], pairs[(origin[pairs] < 0).any(axis=1)], ACCENT, 1.6)
    return drawing(
        graphs, layouts, titles=pair_titles(graphs), extra=marks, height=280, legend=False
    )


_CHANGES = {
    "twins": "A twin has the same colour and the same neighbours as its original.",
    "copies": "A copy is the whole graph again, with no edge to the original.",
    "hubs": "A hub is a new node that is joined to every old one.",
}


def _both(before: float, after: float, words: str) -> str:
    return labelled(rf"{fraction(before)} \to {fraction(after)}", words)


def _scene(change: str, extra: int) -> Scene:
    found = changed(change, extra)
    tiles = [
        Tile(
            metric.title,
            number(value, 1),
            ["notices" if value > NOISE else "does not notice"],
            distance_colour(metric.name),
            f"{value:.12g}",
        )
        for metric, value in zip(METRICS, found.distances, strict=True)
    ]
    a, b = found.hearing
    heard = (
        _both(a.mean, b.mean, "÷ degree: mean-DIDM"),
        _both(a.density, b.density, "÷ nodes: DIDM"),
        _both(a.count, b.count, "counted: TMD, WL histogram"),
    )
    return Scene(
        [[Picture(enlarged(*found.recipes, WATCHED), _CHANGES[change])]],
        [
            r"\text{The ringed node's blue neighbours, in A} \to \text{in B:}",
            BESIDE.join(heard),
        ],
        "**Copies: DIDM and TMD. A hub: all four.** Copies keep each node's neighbours, but thin "
        "the graph out, which DIDM measures, and add nodes, which TMD counts. Twins keep every "
        "share, but raise the degrees. mean-DIDM sees only the mix that a node hears, and of the "
        "three changes only a hub alters that.",
        found.recipes,
        METRICS,
        tiles,
    )


LESSON = Lesson(
    "twins-copies-hubs",
    "Twins, copies and hubs",
    "B is A made larger. A distance of 0 means that the change went unnoticed. Each distance has "
    "its own unit, so compare it with 0, not with the others.",
    "Two of the four distances miss twins. Which will notice separate copies? Which a hub?",
    (
        Buttons("change", "Add", {name: name.title() for name in _CHANGES}, "twins"),
        Slider("extra", "How many", EXTRA, 1),
    ),
    _scene,
)
