"""Lesson: optimal transport on five points."""

from mdidm._text import number
from mdidm._ui.lessons import _figures_mass as _lesson_mass
from mdidm._ui.lessons import _numbers_mass as _mass
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import decimal, labelled, moves


def _scene(position: int, plan: str) -> Scene:
    found = _mass.sand(position)
    chosen = found.cheapest if plan == "cheapest" else found.greedy
    used = chosen > 0
    total = moves(chosen[used], found.costs[used])
    name = r"W = \min_{\text{plans}}" if plan == "cheapest" else r"\text{cost} ="
    wasted = found.waste()
    verdict = (
        f"Here the rule costs {number(found.cost(found.greedy))}, which is {wasted:.1%} more than "
        f"the cheapest plan's {number(found.cost(found.cheapest))}: an early short move forces a "
        "long one later."
        if wasted
        else "With the hole here it happens to, but slide the hole and the rule fails."
    )
    return Scene(
        [
            [
                Picture(
                    _lesson_mass.plane(found, chosen),
                    f"This plan makes {used.sum()} moves. Each line says how much sand it carries.",
                    2,
                ),
                Picture(_lesson_mass.cost_table(found), "The distance of every possible move."),
            ]
        ],
        [
            rf"{name} \sum \text{{mass}} \cdot \text{{distance}}",
            rf"= {labelled(total, 'one term for each line')}"
            rf" = \mathbf{{{decimal(found.cost(chosen))}}}",
        ],
        f"**Not always.** {verdict} The least cost of all plans is the **transport distance** W. "
        "Later, the piles and holes will be the nodes of two graphs.",
        found.recipes,
        [_mass.METRIC],
    )


LESSON = Lesson(
    "moving-mass",
    "Moving mass",
    "Three piles each hold ⅓ of the sand, and two holes each take ½. A **plan** says how much goes "
    "from each pile to each hole. A move costs its mass times its distance.",
    "Here is a simple rule: always make the shortest move that is still possible. Does it give "
    "the cheapest plan?",
    (
        Buttons(
            "plan", "Plan", {"greedy": "Shortest move first", "cheapest": "Cheapest"}, "greedy"
        ),
        Slider("position", "Position of hole 0", _mass.POSITIONS, 4),
    ),
    _scene,
)
