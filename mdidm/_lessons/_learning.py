"""Lesson: separation and universality."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mdidm._charts import ACCENT, GREY, Figure, axis, distance_colour, figure, segments
from mdidm._distances import MeanDIDM
from mdidm._lessons._figures import HEIGHT, Curve, dots, line, only_lit, tagged, trail
from mdidm._lessons._lesson import Chart, Control, Lesson, Scene, Term, slider
from mdidm._lessons._words import decimal
from mdidm._models import MPNN, Separation, separate
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._types import Floats

WIDTHS = (1, 2, 4, 8, 16, 32)
EPOCHS = 500
_FRACTIONS = np.linspace(0, 1, 41)
_COPIES = np.arange(1.0, 7)


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained model's answers along a family of graphs with one parameter, `x`."""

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


def mixed(fraction: float) -> Recipe:
    """Return a graph of two node types, in which this fraction of neighbours is of the other."""
    return generated("step-graphon", p=1 - fraction, q=fraction)


def copied(count: float) -> Recipe:
    return with_step(generated("path", nodes=3), "copies", count=int(count))


def wave(fraction: Floats) -> Floats:
    return np.sin(4 * np.pi * fraction)


@cache
def separation(width: int) -> Separation:
    g, h = map(from_recipe, rewired_pair())
    return separate(g, h, width=width, starts=1)


def _trained(recipes: list[Recipe], wanted: Floats, width: int, seed: int) -> MPNN:
    graphs = [from_recipe(recipe) for recipe in recipes]
    model = MPNN.random(graphs, width=width, seed=seed)
    return model.fit(graphs, wanted, regression=True, epochs=EPOCHS, held_out=0, seed=seed).model


@cache
def wave_fit(width: int, seed: int = 0) -> Fit:
    """Return the answers for graphs halfway between those of the training."""
    model = _trained([*map(mixed, _FRACTIONS)], wave(_FRACTIONS), width, seed)
    unseen = (_FRACTIONS[1:] + _FRACTIONS[:-1]) / 2
    answers = model.outputs([from_recipe(mixed(fraction)) for fraction in unseen])
    return Fit(unseen, wave(unseen), answers[:, 0])


@cache
def count_fit(width: int) -> Fit:
    """Return the answers for the very graphs of the training."""
    recipes = [*map(copied, _COPIES)]
    model = _trained(recipes, _COPIES, width, seed=0)
    return Fit(_COPIES, _COPIES, model.outputs([*map(from_recipe, recipes)])[:, 0])


def _fitted(fit: Fit, x_title: str, y_title: str) -> Figure:
    wanted, answers, average = (
        np.column_stack([fit.x, y])
        for y in (fit.wanted, fit.answers, np.full(len(fit.x), fit.wanted.mean()))
    )
    given = dots(answers, {"color": ACCENT, "size": 8}, name="the model's answer", mode="markers")
    traces = [
        tagged(line("target", fit.x, fit.wanted, GREY), "miss", "spread"),
        tagged(given, "miss"),
        only_lit(segments(wanted, answers, ACCENT, 2), "miss"),
        only_lit(segments(wanted, average, GREY, 2), "spread"),
    ]
    return figure(traces, x_title, y_title, height=HEIGHT)


def _climb(found: Separation) -> Figure:
    """Return the largest output difference so far, between that of random models and the bound."""
    steps = np.arange(len(found.curve), dtype=float)
    ends = np.array([0.0, len(found.curve)])
    bound = line("mean-DIDM", ends, np.full(2, found.distance), distance_colour("mean-didm"))
    traces = [
        tagged(bound, "distance"),
        tagged(line("trained", steps, found.curve, ACCENT), "trained"),
        line("best random", ends, np.full(2, found.random_gaps.max()), GREY, "dot"),
    ]
    y = axis("output difference", rangemode="tozero")
    return figure(traces, "training step", y, height=HEIGHT)


_TASKS = {"wave": "Fit a sine curve", "count": "Count copies", "separate": "Tell two apart"}
_ANSWER = (
    "**The curve, yes. The count, never.** A wide enough mean model can approach any function "
    "that changes continuously with mean-DIDM: that is **universality**. Copies are at distance 0, "
    "so all get one answer. Graphs at any other distance can be told apart: **separation**."
)
_ONE_RUN = "Each width is one training run, which can get stuck, so a wider model may do worse."


def _by_width(values: Sequence[float], title: str) -> Figure:
    curve = Curve(title, values, ACCENT, "result")
    return trail(WIDTHS, [curve], "width of the model", title, limits=(0, 1.1))


def _fitting(fits: Sequence[Fit], task: str, width: int) -> Scene:
    fit = fits[-1]
    if task == "wave":
        finding = f"At width {width}, the model fits the curve with an error of "
        finding += (
            f"**{decimal(fit.error)}**, where 0 is perfect and 1 is no better than a constant."
        )
        picture = _fitted(fit, "fraction s of neighbours of the other type", "sin(4πs)")
        caption = "Each dot is a graph with two node types, which the model has not seen before."
        pair = mixed(fit.x[0]), mixed(fit.x[-1])
    else:
        finding = f"At width {width}, the model answers **{decimal(fit.answers[0])}** for one copy "
        finding += f"of a graph, and **{decimal(fit.answers[-1])}** for {fit.x[-1]:g} copies."
        picture = _fitted(fit, "copies of one small graph", "number of copies")
        caption = "The model was trained on these very graphs."
        pair = copied(fit.x[0]), copied(fit.x[-1])
    errors = Chart(
        _by_width([each.error for each in fits], "error"), "The error at each width so far."
    )
    formula = (
        Term(decimal(fit.miss), "the model's typical miss", "miss"),
        "÷",
        Term(decimal(fit.wanted.std()), "the best constant's", "spread"),
        "=",
        Term(f"**{decimal(fit.error)}**", "error", "result"),
    )
    rows = [[Chart(picture, caption, 1.4), errors]]
    small_print = f"A typical miss is the root mean square of the misses. {_ONE_RUN}"
    return Scene(finding, rows, [formula], _ANSWER, pair, [MeanDIDM()], small_print=small_print)


def _separating(runs: Sequence[Separation], width: int) -> Scene:
    last = runs[-1]
    reached = [each.gap / each.distance for each in runs]
    training = Chart(_climb(last), "A is a random graph, and B is A with some edges moved.", 1.4)
    by_width = Chart(
        _by_width(reached, "output difference ÷ mean-DIDM"),
        f"The best of {len(last.random_gaps)} random models reaches "
        f"{last.random_gaps.max() / last.distance:.0%}.",
    )
    formula = (
        Term(decimal(last.gap), "output difference", "trained"),
        "÷",
        Term(decimal(last.distance), "mean-DIDM of A and B", "distance"),
        "=",
        Term(f"**{decimal(reached[-1])}**", "never above 1", "result"),
    )
    return Scene(
        f"At width {width}, training pushes the outputs for two graphs apart, to "
        f"**{reached[-1]:.0%}** of their distance.",
        [[training, by_width]],
        [formula],
        _ANSWER,
        rewired_pair(),
        [MeanDIDM()],
        small_print="No weight matrix may stretch a vector here, so the output difference cannot "
        f"exceed the distance. {_ONE_RUN}",
    )


def _scene(task: str, width: int) -> Scene:
    widths = [each for each in WIDTHS if each <= width]
    if task == "separate":
        return _separating([separation(each) for each in widths], width)
    fits = [wave_fit(each) if task == "wave" else count_fit(each) for each in widths]
    return _fitting(fits, task, width)


LESSON = Lesson(
    "what-networks-learn",
    "What a model can learn",
    "A model that averages its neighbours is trained on three tasks. Its **width** is how many "
    "numbers each node holds.",
    "Make it wider. Will it learn to fit the sine curve? To count the copies of a graph? To tell "
    "two different graphs apart?",
    (Control("task", "Task", _TASKS, "wave"), slider("width", "Width", WIDTHS, 2)),
    _scene,
    sweep="width",
)
