"""Lesson: mean-DIDM by hand."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from mdidm import analysis, plots
from mdidm._charts import GREY, Colouring, Figure, drawing, heatmap, placed, rings
from mdidm._distances import Cell, Comparison, MeanDIDM, Moved, compare
from mdidm._graphs import Graph
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import number
from mdidm._types import Floats
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import decimal, labelled, moves

LAYERS = range(1, 4)


@dataclass(frozen=True, eq=False)
class Worked:
    """One cell of the last layer of `comparison`, as its own cost and its neighbours' transport."""

    graphs: tuple[Graph, Graph]
    comparison: Comparison
    breakdown: analysis.CostBreakdown

    @property
    def cell(self) -> Cell:
        return self.breakdown.cell

    @property
    def own(self) -> float:
        return self.cell.parts[0].value

    @property
    def moved(self) -> Moved:
        neighbours = self.cell.parts[1]
        assert isinstance(neighbours, Moved)
        return neighbours

    def final_moves(self) -> tuple[Floats, Floats]:
        """The masses and costs of the transport between the two graphs' nodes."""
        plan = self.comparison.plan.tocoo()
        return plan.data, self.comparison.costs[-1][plan.row, plan.col]


def _path(*zeros: int) -> Recipe:
    recipe = generated("path", nodes=3, features="constant")
    for node in zeros:
        recipe = with_step(recipe, "set-features", node=node, values="0")
    return recipe


def recipes() -> tuple[Recipe, Recipe]:
    return _path(0, 2), _path(0, 1)


def worked(layer: int, i: int, j: int) -> Worked:
    (g, h), metric = map(from_recipe, recipes()), MeanDIDM(layer)
    return Worked((g, h), compare(g, h, metric), analysis.take_apart(g, h, metric, layer, i, j))


_HEIGHT = 230


def paths(worked: Worked) -> Figure:
    row = np.array([[-0.7, 0], [0, 0], [0.7, 0]])
    left, right = placed([row, row])
    chosen = np.array([left[worked.cell.row], right[worked.cell.column]])
    features = [graph.features[:, 0] for graph in worked.graphs]
    marks = rings(chosen, 36, GREY, showlegend=False)
    return drawing(
        worked.graphs,
        [row, row],
        titles=["<b>A</b>", "<b>B</b>"],
        colouring=Colouring(features, categories=("feature 0", "feature 1")),
        extra=[marks],
        height=110,
    )


def table(worked: Worked, layer: int) -> Figure:
    """Both tables share the later one's scale."""
    costs, (g, h) = worked.comparison.costs, worked.graphs
    return heatmap(
        costs[layer],
        g.node_names,
        h.node_names,
        "node of A",
        "node of B",
        title=f"D<sub>{layer}</sub>",
        limits=(0, costs[-1].max()),
        marked=(worked.cell.row, worked.cell.column),
        height=_HEIGHT,
        bar=False,
    )


_CELLS = {f"{i}-{j}": (i, j) for i, j in product(range(2), range(3))}


def _answer() -> str:
    asked = worked(2, 1, 1)
    heard = " + ".join(
        f"{number(mass)} × {number(cost)}"
        for mass, cost in zip(asked.moved.plan.mass, asked.moved.costs, strict=True)
    )
    return (
        f"**D₂[1,1] = {number(asked.cell.value)}**: the pair's own cost of {number(asked.own)}, "
        f"plus {heard} for its neighbours. Every layer repeats this step, so costs never fall. "
        "The graphs have the same features, so they are at distance 0 until the first round "
        "reveals who is next to whom."
    )


def _scene(layer: int, cell: str) -> Scene:
    i, j = _CELLS[cell]
    found = worked(layer, i, j)
    heard = moves(found.moved.plan.mass, found.moved.costs)
    final = moves(*found.final_moves())
    return Scene(
        [
            [Picture(paths(found))],
            [
                Picture(table(found, layer - 1), "Read the old costs here."),
                Picture(
                    plots.cell(found.breakdown, height=_HEIGHT),
                    f"Move the neighbours of {i} onto those of {j}.",
                    1.6,
                ),
                Picture(table(found, layer), "Write the new cost here."),
            ],
        ],
        [
            rf"D_{layer}[{i},{j}] = D_{layer - 1}[{i},{j}] + W(p_{i}, q_{j}; D_{layer - 1}) = "
            rf"{labelled(decimal(found.own), 'own cost')} + {labelled(heard, 'neighbours')}"
            rf" = \mathbf{{{decimal(found.cell.value)}}}",
            rf"\text{{mean-DIDM}} = W(\text{{nodes of A}}, \text{{nodes of B}}; D_{layer})"
            rf" = {final} = \mathbf{{{decimal(found.comparison.distance)}}}",
        ],
        _answer(),
        recipes(),
        [found.comparison.metric],
        cell=(layer, i, j),
    )


LESSON = Lesson(
    "layer-by-layer",
    "Building mean-DIDM layer by layer",
    "$D_0[i,j]$ is the gap between the features of node $i$ of A and node $j$ of B. Each layer "
    "adds the cost $W$ of moving $i$'s neighbours onto $j$'s, at the prices of the layer before.",
    "The picture works out one cell. With the table $D_1$ and a pencil, what is $D_2[1,1]$?",
    (
        Slider("layer", "Layer", LAYERS, 1),
        Buttons(
            "cell",
            "Node of A (2 is like 0), node of B",
            {key: f"{i},{j}" for key, (i, j) in _CELLS.items()},
            "1-1",
        ),
    ),
    _scene,
)
