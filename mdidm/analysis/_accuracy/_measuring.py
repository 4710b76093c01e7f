"""What the experiments share: timing a call, and the parts of their figures."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from mdidm import _charts as charts
from mdidm._charts import Trace
from mdidm._params import Param

_Value = TypeVar("_Value")

EXACT_COLOUR = charts.distance_colour("mean-didm")
HEIGHT = 330


def timed(function: Callable[[], _Value]) -> tuple[_Value, float]:
    """Return the result and its seconds. A short call gets the best of three runs."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.05:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def log_axis(title: str, **more: Any) -> Trace:
    """Return a logarithmic axis whose ticks are written out in full."""
    return charts.axis(title, type="log", tickformat=",.3~r", **more)


def series(name: str, x: Any, y: Any, colour: str) -> Trace:
    """Return measured points, joined by a line."""
    return charts.curve(x, y, colour, name=name, mode="lines+markers")


def check_show(show: str, *choices: str) -> str:
    return str(Param("show", "Show", choices[0], choices=choices).check(show))
