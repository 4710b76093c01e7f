"""Lesson: computation trees and WL colours."""

from mdidm._charts import colour
from mdidm._distances import WLHistogram
from mdidm._text import count
from mdidm._ui.lessons import _figures_trees as _lesson_trees
from mdidm._ui.lessons import _numbers_trees as _trees
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import BESIDE, labelled

_PAIRS = {"3-5": (3, 5), "1-2": (1, 2), "5-6": (5, 6)}


def _swatch(found: _trees.Refinement, t: int, node: int) -> str:
    index = int(found.colours[t][node])
    return rf"\textcolor{{{colour(index)}}}{{\mathbf{{{_lesson_trees.letter(index)}}}_{t}}}"


def _rule(found: _trees.Refinement, t: int, node: int) -> str:
    """The node's colour, and the colours of the round before that it stands for."""
    now = _swatch(found, t, node)
    if not t:
        return rf"c_0({node}) = {now}"
    heard = ", ".join(sorted(_swatch(found, t - 1, other) for other in found.neighbours(node)))
    own, others = labelled(_swatch(found, t - 1, node), "own"), labelled(rf"\{{{heard}\}}", "heard")
    return rf"c_{t}({node}) = \big({own},\ {others}\big) = {now}"


def _scene(rounds: int, nodes: str) -> Scene:
    found, (i, j) = _trees.refinement(), _PAIRS[nodes]
    colours = found.colours[rounds]
    verdict = "the same shape, so the nodes share a colour"
    if colours[i] != colours[j]:
        verdict = "different shapes, so the nodes get different colours"
    return Scene(
        [
            [Picture(_lesson_trees.coloured(found, rounds, (i, j)))],
            [
                Picture(
                    _lesson_trees.trees(found, rounds, (i, j)),
                    f"After {count(rounds, 'round')} the graph has "
                    f"{count(len(set(colours)), 'colour')}. A node's tree is all that has reached "
                    f"it. These two have {verdict}. A lower node wears the colour it had when it "
                    "spoke.",
                )
            ],
        ],
        [BESIDE.join(f"{{{_rule(found, rounds, node)}}}" for node in (i, j))],
        f"**Nodes 3 and 5 part in round {found.parting(3, 5)}; nodes 5 and 6 never do**, since "
        "they are mirror images. Two nodes share a colour exactly when their trees have the same "
        "shape. This is the Weisfeiler–Leman (WL) test. A message-passing network sees only these "
        "trees, so it gives nodes of one colour the same state.",
        (found.recipe, found.recipe),
        [WLHistogram(rounds)],
        cell=(rounds, i, j),
    )


LESSON = Lesson(
    "computation-trees",
    "How a node sees its graph",
    "All nodes start alike, and none knows its number. In each round, every node hears its "
    "neighbours' colours. Nodes that heard different things get different colours.",
    "How many rounds until nodes 3 and 5 differ? And nodes 5 and 6?",
    (
        Slider("rounds", "Rounds", _trees.ROUNDS, 2),
        Buttons("nodes", "Nodes", {key: f"{i} and {j}" for key, (i, j) in _PAIRS.items()}, "3-5"),
    ),
    _scene,
)
