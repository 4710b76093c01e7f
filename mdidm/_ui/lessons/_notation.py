"""Live numbers inside LaTeX formulas."""

from collections.abc import Iterable
from fractions import Fraction

from mdidm._charts import tex
from mdidm._text import NOISE

#: Between formulas that share a line where there is room.
BESIDE = r" \qquad\allowbreak "


def decimal(value: float) -> str:
    """The lessons' features are of size 1, which sets the scale of rounding noise."""
    return tex(value, 1.0)


def fraction(value: float) -> str:
    """A small fraction, as one would write it by hand, if the value is one."""
    near = Fraction(float(value)).limit_denominator(60)
    if near.denominator == 1 or abs(value - near) > NOISE:
        return decimal(value)
    return rf"\tfrac{{{near.numerator}}}{{{near.denominator}}}"


def moves(masses: Iterable[float], costs: Iterable[float]) -> str:
    """The sum of mass × cost over a plan."""
    pairs = zip(masses, costs, strict=True)
    return " + ".join(rf"{fraction(mass)} \cdot {decimal(cost)}" for mass, cost in pairs)


def labelled(formula: str, words: str) -> str:
    return rf"\underbrace{{{formula}}}_{{\textstyle\text{{{words}}}}}"
