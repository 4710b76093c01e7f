"""The terms that the lessons define, and the way that they write numbers."""

import re
from collections.abc import Sequence
from fractions import Fraction

from mdidm._lessons._lesson import Term
from mdidm._text import NOISE, number

GLOSSARY = {
    "mean-DIDM": "the distance for models that average their neighbours. DIDM stands for "
    "distribution of iterated degree measures.",
    "DIDM": "the distance for models that add up their neighbours and divide by the number of "
    "nodes, n.",
    "TMD": "tree mover's distance; the distance for models that add up their neighbours.",
    "WL histogram": "the distance that compares how frequent each shape of tree is among the "
    "nodes; WL stands for Weisfeiler–Leman.",
    "output difference": "the Euclidean distance between a model's outputs for two graphs.",
    "rank correlation": "1 if two quantities put the graphs in the same order, and near 0 if "
    "their orders are unrelated.",
    "model": "a graph neural network. In each **layer**, every node combines its own state with "
    "its neighbours'. The last states are pooled into one output.",
}


def terms_in(text: str) -> list[tuple[str, str]]:
    """Return the glossary's entries that `text` uses."""
    return [
        (term, meaning)
        for term, meaning in GLOSSARY.items()
        if re.search(rf"(?<![\w-]){term}s?\b", text, re.IGNORECASE)
    ]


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
