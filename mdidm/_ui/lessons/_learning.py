"""Lesson: separation and universality."""

from collections.abc import Sequence
from typing import Any

from mdidm._charts import Figure
from mdidm._distances import MeanDIDM
from mdidm._models import Separation
from mdidm._text import number
from mdidm._ui.lessons import _figures_curves as _lesson_curves
from mdidm._ui.lessons import _figures_networks as _lesson_networks
from mdidm._ui.lessons import _numbers_learning as _learning
from mdidm._ui.lessons._figures_curves import Curve
from mdidm._ui.lessons._figures_networks import NETWORK
from mdidm._ui.lessons._lesson import Buttons, Job, Lesson, Picture, Scene
from mdidm._ui.lessons._notation import decimal, labelled
from mdidm._ui.lessons._numbers_learning import WIDTHS, Fit

_TASKS = {"wave": "Follow a wave", "count": "Count copies", "separate": "Tell apart"}
_ANSWER = (
    "**The wave, yes. The count, never.** The wave changes continuously with mean-DIDM, and a "
    "wide enough mean network can approach any such function: that is universality. Copies are at "
    "distance 0, so all get one answer. Graphs at any other distance can be told apart, though "
    "with weights of norm 1 never by more than their distance."
)
_ERROR = r"\text{error} = \frac{\text{typical miss}}{\text{spread of the target}}"


def _groundwork(task: str, width: int) -> list[Job]:
    train = {"wave": _learning.wave_fit, "count": _learning.count_fit}.get(task)
    return [
        Job(f"Training at width {each}", train or _learning.separation, each)
        for each in WIDTHS
        if each <= width
    ]


def _by_width(values: Sequence[float], title: str) -> Figure:
    curve = Curve("one run at each width", values, NETWORK)
    return _lesson_curves.trail(WIDTHS, [curve], "width of the network", title, limits=(0, 1.1))


def _fitting(done: Sequence[Fit], task: str) -> Scene:
    fit = done[-1]
    if task == "wave":
        figure = _lesson_networks.fitted(fit, "share s of the other colour", "sin(4πs)")
        text = "Each dot is a new two-colour graph whose nodes hear the other colour with share s."
        pair = _learning.mixed(fit.x[0]), _learning.mixed(fit.x[-1])
    else:
        figure = _lesson_networks.fitted(fit, "copies of one small graph", "number of copies")
        text = f"The network answers {number(fit.answers[0], digits=3)} for one copy, and "
        text += f"{number(fit.answers[-1], digits=3)} for {fit.x[-1]:g}."
        pair = _learning.copied(fit.x[0]), _learning.copied(fit.x[-1])
    errors = Picture(
        _by_width([each.error for each in done], "error"),
        "An error of 1 is what the best constant answer achieves.",
    )
    ratio = rf"\frac{{{decimal(fit.miss)}}}{{{decimal(fit.wanted.std())}}}"
    formula = rf"{_ERROR} = {ratio} = \mathbf{{{decimal(fit.error)}}}"
    return Scene([[Picture(figure, text, 1.4), errors]], [formula], _ANSWER, pair, [MeanDIDM()])


def _separating(done: Sequence[Separation]) -> Scene:
    last = done[-1]
    shares = [each.gap / each.distance for each in done]
    climb = Picture(
        _lesson_networks.climb(last),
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
    return Scene([[climb, reached]], [formula], _ANSWER, _learning.rewired_pair(), [MeanDIDM()])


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
