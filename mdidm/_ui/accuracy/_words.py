"""Times, widths and errors as the page's sentences give them."""

from mdidm._text import NOISE, number
from mdidm.analysis._accuracy._timing import Timing


def lapse(seconds: float) -> str:
    if seconds < 0.995:
        return f"{number(1000 * seconds, digits=2)} ms"
    return f"{number(seconds, digits=2)} s"


def took(timing: Timing) -> str:
    return f"Took {lapse(timing.measured)}; estimated {lapse(timing.estimated)}."


def percent(share: float) -> str:
    return f"{number(100 * share, digits=2)}%" if share >= 1e-4 else "under 0.01%"


def width(size: float, exact: float, scale: float) -> str:
    """As a share of the exact value, unless that is 0."""
    return percent(size / exact) if exact > NOISE * scale else number(size, scale, 2)


def error(estimate: float, exact: float, scale: float) -> str:
    if abs(estimate - exact) <= NOISE * scale:
        return "exact"
    return (
        f"{width(abs(estimate - exact), exact, scale)} too {'high' if estimate > exact else 'low'}"
    )
