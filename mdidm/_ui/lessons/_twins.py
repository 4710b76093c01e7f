"""Lesson: which distance notices twins, copies and hubs."""

from mdidm._charts import distance_colour
from mdidm._text import NOISE, number
from mdidm._ui._show import Tile
from mdidm._ui.lessons import _figures_graphs as _lesson_graphs
from mdidm._ui.lessons import _numbers_twins as _twins
from mdidm._ui.lessons._lesson import Buttons, Lesson, Picture, Scene, Slider
from mdidm._ui.lessons._notation import BESIDE, fraction, labelled

_CHANGES = {
    "twins": "A twin has the same colour and the same neighbours as its original.",
    "copies": "A copy is the whole graph again, with no edge to the original.",
    "hubs": "A hub is a new node that is joined to every old one.",
}


def _both(before: float, after: float, words: str) -> str:
    return labelled(rf"{fraction(before)} \to {fraction(after)}", words)


def _scene(change: str, extra: int) -> Scene:
    found = _twins.changed(change, extra)
    tiles = [
        Tile(
            metric.title,
            number(value, 1),
            ["notices" if value > NOISE else "does not notice"],
            distance_colour(metric.name),
            f"{value:.12g}",
        )
        for metric, value in zip(_twins.METRICS, found.distances, strict=True)
    ]
    a, b = found.hearing
    heard = (
        _both(a.mean, b.mean, "÷ degree: mean-DIDM"),
        _both(a.density, b.density, "÷ nodes: DIDM"),
        _both(a.count, b.count, "counted: TMD, WL histogram"),
    )
    return Scene(
        [[Picture(_lesson_graphs.enlarged(*found.recipes, _twins.WATCHED), _CHANGES[change])]],
        [
            r"\text{The ringed node's blue neighbours, in A} \to \text{in B:}",
            BESIDE.join(heard),
        ],
        "**Copies: DIDM and TMD. A hub: all four.** Copies keep each node's neighbours, but thin "
        "the graph out, which DIDM measures, and add nodes, which TMD counts. Twins keep every "
        "share, but raise the degrees. mean-DIDM sees only the mix that a node hears, and of the "
        "three changes only a hub alters that.",
        found.recipes,
        _twins.METRICS,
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
        Slider("extra", "How many", _twins.EXTRA, 1),
    ),
    _scene,
)
