"""Numbers and durations as people read them."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

#: A distance below this times the scale of the features is rounding noise.
NOISE = 1e-9


def number(value: float, scale: float = 0.0, digits: int = 4) -> str:
    """Format a value to `digits` significant digits. Rounding noise at this scale gives 0."""
    if abs(value) <= NOISE * scale:
        return "0"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{math.ceil(seconds)} s"


def time_left(done: float, elapsed: float) -> str:
    """Format the fraction that is done, and the time that the rest will take."""
    if done < 0.01 or done >= 1:
        return f"{done:.0%}"
    return f"{done:.0%}, about {duration(elapsed * (1 - done) / done)} left"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "s")


def outward(lower: float, upper: float, digits: int = 4) -> str:
    """Format a range, rounded outwards so that it contains the exact one."""
    low, high = (
        float(Context(digits, rounding).create_decimal(value))
        for value, rounding in ((lower, ROUND_FLOOR), (upper, ROUND_CEILING))
    )
    return f"{number(low, 0, digits)} to {number(high, 0, digits)}"


def shown(value: Any) -> str:
    """Quote a user's value, shortened for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Iterable[Any], most: int = 8) -> str:
    texts = [shown(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def describe_error(error: BaseException) -> str:
    """Format another library's exception, shortened for a message."""
    return f"{type(error).__name__}: {str(error)[:300]}"


def measured_time(seconds: float) -> str:
    """Format a measured time to two digits."""
    if seconds < 0.995:
        return f"{number(1000 * seconds, digits=2)} ms"
    return f"{number(seconds, digits=2)} s"
