"""Lesson: mean-DIDM by hand."""

from itertools import product

from mdidm._text import number
from mdidm._ui.lessons import _figures_layers as _lesson_layers
from mdidm._ui.lessons import _numbers_layers as _layers
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import decimal, labelled, moves

_CELLS = {f"{i}-{j}": (i, j) for i, j in product(range(2), range(3))}


def _answer() -> str:
    asked = _layers.worked(2, 1, 1)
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
    found = _layers.worked(layer, i, j)
    heard = moves(found.moved.plan.mass, found.moved.costs)
    final = moves(*found.final_moves())
    return Scene(
        [
            [Picture(_lesson_layers.graphs(found))],
            [
                Picture(_lesson_layers.table(found, layer - 1), "Read the old costs here."),
                Picture(
                    _lesson_layers.neighbours(found),
                    f"Move the neighbours of {i} onto those of {j}.",
                    1.6,
                ),
                Picture(_lesson_layers.table(found, layer), "Write the new cost here."),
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
        _layers.recipes(),
        [found.comparison.metric],
        cell=(layer, i, j),
    )


LESSON = Lesson(
    "layer-by-layer",
    "Building mean-DIDM layer by layer",
    "$D_0[i,j]$ is the gap between the features of node $i$ of A and node $j$ of B. Each layer "
    "adds the cost $W$ of moving $i$'s neighbours onto $j$'s, at the prices of the layer before.",
    "The picture works out $D_1[1,1]$. With the table $D_1$ and a pencil, what is $D_2[1,1]$?",
    (
        Slider("layer", "Layer", _layers.LAYERS, 1),
        Buttons(
            "cell",
            "Node of A (2 is like 0), node of B",
            {key: f"{i},{j}" for key, (i, j) in _CELLS.items()},
            "1-1",
        ),
    ),
    _scene,
)
