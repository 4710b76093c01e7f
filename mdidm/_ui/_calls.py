"""The record of the calls that a page makes in one run, from which "Copy as Python" is written.

`cached`, `compute`, `together` and `chart` record by themselves. A page needs this module only
for a call that goes through none of them, and for a value that no public call returned.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, ParamSpec, TypeVar

_Value = TypeVar("_Value")
_Arguments = ParamSpec("_Arguments")


class Call:
    """A function with its arguments. An argument may itself be a `Call` or a recipe."""

    def __init__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs


class Code(NamedTuple):
    """Python source: an expression, or the statements that assign `variable`."""

    text: str
    variable: str = ""


class Loaded(NamedTuple):
    """The collection behind a recipe's source."""

    source: Mapping[str, Any]


@dataclass
class CallLog:
    """`origins` has pairs of a value and what gives it. `shown` has results and figures."""

    origins: list[tuple[Any, Any]] = field(default_factory=list)
    shown: list[Any] = field(default_factory=list)


_THREAD = threading.local()


@contextmanager
def recording() -> Iterator[None]:
    """Record this thread's calls until the block ends."""
    _THREAD.log = CallLog()
    try:
        yield
    finally:
        del _THREAD.log


def call_log() -> CallLog:
    """Return this run's record. Outside a run, return one that nobody reads."""
    return getattr(_THREAD, "log", None) or CallLog()


def stands_for(value: _Value, origin: Any) -> _Value:
    """Return `value`, which the script will write as `origin`.

    `origin` is a `Call`, a `Code`, a recipe, or another value that the script can write.
    """
    call_log().origins.append((value, origin))
    return value


def shown(value: _Value) -> _Value:
    """Return `value`, which the script will print or draw if it knows the value's origin."""
    call_log().shown.append(value)
    return value


def traced(
    function: Callable[_Arguments, _Value], /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Value:
    """Return `function(*args, **kwargs)` without caching it, and put the call in the script."""
    return shown(stands_for(function(*args, **kwargs), Call(function, *args, **kwargs)))
