"""What a lesson consists of. assets/lessons/types.js describes the same for the player.

Slugs, and the names and values of controls, go into links: keep them. Text may hold `**bold**`
and `_{subscripts}`. A *part* is a name that ties a term of a formula to the traces and table
cells that light up with it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

from mdidm._charts import Figure
from mdidm._distances import Metric
from mdidm._recipes import Recipe
from mdidm._text import NOISE, number


@dataclass(frozen=True)
class Control:
    """A row of buttons or a slider. The keys of `titles` are its values."""

    name: str
    label: str
    titles: Mapping[Any, str]
    default: Any
    slider: bool = False


@dataclass(frozen=True)
class Chart:
    figure: Figure
    caption: str = ""
    width: float = 1  # relative to the others in its row
    leads: bool = False  # whether a phone shows it first, in place of the first picture


@dataclass(frozen=True)
class CostTable:
    """Costs, shaded up to `top`. `parts` and `marked` name cells by (row, column)."""

    caption: str
    rows: Sequence[str]
    columns: Sequence[str]
    costs: Any
    top: float
    parts: Mapping[tuple[int, int], Sequence[str]]
    marked: Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Tile:
    """A distance, with the lines below it."""

    title: str
    value: str
    lines: Sequence[str]
    colour: str
    part: str


@dataclass(frozen=True)
class Term:
    """A piece of a formula, the words below it, and the part that it lights."""

    text: str
    words: str = ""
    part: str = ""


Formula: TypeAlias = Sequence[Term | str]


@dataclass(frozen=True)
class Slide:
    """All that a lesson shows for one setting of its controls."""

    finding: str  # what the pictures show, in a sentence or two
    rows: Sequence[Sequence[Chart | CostTable | Tile]]
    formulas: Sequence[Formula]
    answer: str
    pair: tuple[Recipe, Recipe]  # what the app opens in Compare, with `metrics` and `cell`
    metrics: Sequence[Metric]
    cell: tuple[int, int, int] | None = None  # a layer, a node of A and a node of B
    small_print: str = ""
    steps: Sequence[tuple[str, str]] = ()  # each part that Play lights, and what it says meanwhile


@dataclass(frozen=True)
class Challenge:
    """Two drawings to edit until the distances in `zero` are 0, and those in `positive` are not."""

    task: str
    pair: tuple[Recipe, Recipe]
    edits: int  # the fewest that do it
    moral: str  # shown once it is solved
    solution: str
    zero: Sequence[Metric]
    positive: Sequence[Metric] = ()


@dataclass(frozen=True)
class Lesson:
    """`slide` takes the controls' values by name. Play goes through the values of `sweep`."""

    slug: str
    title: str
    introduction: str
    question: str
    controls: Sequence[Control]
    slide: Callable[..., Slide]
    sweep: str = ""
    challenge: Challenge | None = None

    def states(self) -> Iterator[dict[str, Any]]:
        """Yield every setting of the controls. The last control changes fastest."""
        names = [control.name for control in self.controls]
        for values in product(*(control.titles for control in self.controls)):
            yield dict(zip(names, values, strict=True))


def slider(name: str, label: str, values: Iterable[float], default: float) -> Control:
    return Control(name, label, {value: f"{value:g}" for value in values}, default, slider=True)


def decimal(value: float) -> str:
    """Return three digits. The lessons' features are of size 1, which sets the scale of noise."""
    return number(value, 1.0, digits=3)


def fraction(value: float) -> str:
    """Return a small fraction, as one would write it by hand, if the value is one."""
    near = Fraction(float(value)).limit_denominator(60)
    return str(near) if abs(value - near) <= NOISE else decimal(value)


def added(terms: Sequence[Term]) -> list[Term | str]:
    """Return the terms with plus signs between them."""
    signed: list[Term | str] = []
    for term in terms:
        signed += ["+", term]
    return signed[1:]
