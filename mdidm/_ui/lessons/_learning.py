"""Lesson: separation and universality."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    axis,
    distance_colour,
    figure,
)
from mdidm._distances import MeanDIDM
from mdidm._models import MPNN, Separation, separate
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._text import number
from mdidm._types import Floats, Progress
from mdidm._ui._work import Job
from mdidm._ui.lessons._figures import Curve, line, trail
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import decimal, labelled

WIDTHS = (1, 2, 4, 8, 16, 32)
EPOCHS = 500
_SHARES, _COPIES = np.linspace(0, 1, 41), np.arange(1.0, 7)


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained network's answers along a family of graphs with one parameter, `x`."""

    x: Floats
    wanted: Floats
    answers: Floats

    @property
    def miss(self) -> float:
        """The root mean square of the errors."""
        return float(np.sqrt(((self.answers - self.wanted) ** 2).mean()))

    @property
    def error(self) -> float:
        """1 for the best constant answer, 0 for no mistake."""
        return self.miss / float(self.wanted.std())


def rewired_pair() -> tuple[Recipe, Recipe]:
    base = generated("block-model")
    return base, with_step(base, "rewire", share=0.3)


def mixed(share: float) -> Recipe:
    """Two colours; each node hears the other colour with this share of its attention."""
    return generated("step-graphon", p=1 - share, q=share)


def copied(count: float) -> Recipe:
    return with_step(generated("path", nodes=3), "copies", count=int(count))


def wave(share: Floats) -> Floats:
    return np.sin(4 * np.pi * share)


def separation(width: int, progress: Progress | None = None) -> Separation:
    g, h = map(from_recipe, rewired_pair())
    return separate(g, h, width=width, starts=1, progress=progress)


def _trained(
    recipes: list[Recipe], wanted: Floats, width: int, progress: Progress | None, seed: int
) -> MPNN:
    graphs = [from_recipe(recipe) for recipe in recipes]

    def report(epoch: int, *losses: float) -> None:
        if progress and epoch % 50 == 0:
            progress(epoch / EPOCHS)

    model = MPNN.random(graphs, width=width, seed=seed)
    return model.fit(
        graphs, wanted, regression=True, epochs=EPOCHS, held_out=0, seed=seed, on_epoch=report
    ).model


def wave_fit(width: int, progress: Progress | None = None, seed: int = 0) -> Fit:
    """The answers are for graphs halfway between those of the training."""
    model = _trained([*map(mixed, _SHARES)], wave(_SHARES), width, progress, seed)
    unseen = (_SHARES[1:] + _SHARES[:-1]) / 2
    answers = model.outputs([from_recipe(mixed(share)) for share in unseen])
    return Fit(unseen, wave(unseen), answers[:, 0])


def count_fit(width: int, progress: Progress | None = None) -> Fit:
    """The answers are for the very graphs of the training."""
    recipes = [*map(copied, _COPIES)]
    model = _trained(recipes, _COPIES, width, progress, seed=0)
    return Fit(_COPIES, _COPIES, model.outputs([*map(from_recipe, recipes)])[:, 0])


def fitted(fit: Fit, x_title: str, y_title: str) -> Figure:
    dots = {"mode": "markers", "marker": {"color": ACCENT, "size": 9}}
    answers = line("the network's answer", fit.x, fit.answers, ACCENT) | dots
    traces = [line("target", fit.x, fit.wanted, GREY), answers]
    return figure(traces, x_title, y_title, height=340, dragmode=False)


def climb(found: Separation) -> Figure:
    """The widest gap so far, between that of random networks and the distance."""
    steps, ends = np.arange(len(found.curve), dtype=float), np.array([0.0, len(found.curve)])
    traces = [
        line("mean-DIDM", ends, np.full(2, found.distance), distance_colour("mean-didm")),
        line("trained", steps, found.curve, ACCENT),
        line("best random", ends, np.full(2, found.random_gaps.max()), GREY, "dot"),
    ]
    y = axis("gap between the outputs", rangemode="tozero")
    return figure(traces, "training step", y, height=340, dragmode=False)


_TASKS = {"wave": "Follow a wave", "count": "Count copies", "separate": "Tell apart"}
_ANSWER = (
    "**The wave, yes. The count, never.** The wave changes continuously with mean-DIDM, and a "
    "wide enough mean network can approach any such function: that is universality. Copies are at "
    "distance 0, so all get one answer. Graphs at any other distance can be told apart, though "
    "with weights of norm 1 never by more than their distance."
)
_ERROR = r"\text{error} = \frac{\text{typical miss}}{\text{spread of the target}}"


def _groundwork(task: str, width: int) -> list[Job[Any]]:
    train = {"wave": wave_fit, "count": count_fit}.get(task)
    return [Job(train or separation, each) for each in WIDTHS if each <= width]


def _by_width(values: Sequence[float], title: str) -> Figure:
    curve = Curve("one run at each width", values, ACCENT)
    return trail(WIDTHS, [curve], "width of the network", title, limits=(0, 1.1))


def _fitting(done: Sequence[Fit], task: str) -> Scene:
    fit = done[-1]
    if task == "wave":
        picture = fitted(fit, "share s of the other colour", "sin(4πs)")
        text = "Each dot is a new two-colour graph whose nodes hear the other colour with share s."
        pair = mixed(fit.x[0]), mixed(fit.x[-1])
    else:
        picture = fitted(fit, "copies of one small graph", "number of copies")
        text = f"The network answers {number(fit.answers[0], digits=3)} for one copy, and "
        text += f"{number(fit.answers[-1], digits=3)} for {fit.x[-1]:g}."
        pair = copied(fit.x[0]), copied(fit.x[-1])
    errors = Picture(
        _by_width([each.error for each in done], "error"),
        "An error of 1 is what the best constant answer achieves.",
    )
    ratio = rf"\frac{{{decimal(fit.miss)}}}{{{decimal(fit.wanted.std())}}}"
    formula = rf"{_ERROR} = {ratio} = \mathbf{{{decimal(fit.error)}}}"
    return Scene([[Picture(picture, text, 1.4), errors]], [formula], _ANSWER, pair, [MeanDIDM()])


def _separating(done: Sequence[Separation]) -> Scene:
    last = done[-1]
    shares = [each.gap / each.distance for each in done]
    progress = Picture(
        climb(last),
        "A is a block model and B is A rewired. Training pushes their outputs apart, while no "
        "weight matrix may stretch a vector.",
        1.4,
    )
    reached = Picture(
        _by_width(shares, "gap ÷ mean-DIDM"),
        f"Trained, the gap reaches {shares[-1]:.0%} of the distance; the best of "
        f"{len(last.random_gaps)} random networks, {last.random_gaps.max() / last.distance:.0%}.",
    )
    gap, distance = labelled(decimal(last.gap), "trained"), labelled(decimal(last.distance), "A, B")
    formula = rf"\|f(A) - f(B)\| = {gap} \;\le\; {distance} = \text{{mean-DIDM}}"
    return Scene([[progress, reached]], [formula], _ANSWER, rewired_pair(), [MeanDIDM()])


def _scene(task: str, width: int, done: Sequence[Any]) -> Scene:
    return _separating(done) if task == "separate" else _fitting(done, task)


LESSON = Lesson(
    "what-networks-learn",
    "Separation and universality",
    "A network with mean aggregation is trained here and now. Its **width** is how many numbers "
    "each node holds.",
    "Make it wider. Will it learn to follow the wave? To count the copies of a graph? To tell two "
    "different graphs apart?",
    (
        Buttons("task", "Task", _TASKS, "wave"),
        Buttons("width", "Width", {width: str(width) for width in WIDTHS}, 2),
    ),
    _scene,
    _groundwork,
)
