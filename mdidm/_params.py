"""Descriptions of settings, from which widgets, flags and checks are derived."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from mdidm._errors import InputError


@dataclass(frozen=True)
class Param:
    """One setting. The type of `default` is its type: bool, int, float or str.

    `low` and `high` limit a number. `usual` is the narrower range that a slider offers, where
    the limits are too wide to slide over. A string without `choices` is free text.
    """

    name: str
    label: str
    default: bool | int | float | str
    low: float = -math.inf
    high: float = math.inf
    usual: tuple[float, float] | None = None
    step: float | None = None
    choices: tuple[str, ...] = ()
    help: str = ""

    def check(self, value: Any) -> Any:
        """Return `value` as this setting's plain Python type, or raise an InputError."""
        is_flag = isinstance(value, bool | np.bool_)
        if isinstance(self.default, bool):
            if not is_flag:
                raise self._refusal("true or false", value)
            return bool(value)
        if isinstance(self.default, str):
            if not isinstance(value, str) or (self.choices and value not in self.choices):
                options = ", ".join(map(repr, self.choices))
                raise self._refusal(f"one of {options}" if options else "text", value)
            return value
        whole = isinstance(self.default, int)
        kind = "a whole number" if whole else "a finite number"
        if is_flag or not isinstance(value, Integral if whole else Real):
            raise self._refusal(kind, value)
        number: Any = value
        if not (self.low <= number <= self.high and abs(number) < 1e300):
            raise self._refusal(kind + self._range(), value)
        return int(number) if whole else float(number)

    def _range(self) -> str:
        if math.isinf(self.high):
            return "" if math.isinf(self.low) else f" of at least {self.low:.10g}"
        return f" from {self.low:.10g} to {self.high:.10g}"

    def _refusal(self, expected: str, value: object) -> InputError:
        return InputError(f"{self.name} must be {expected}, not {repr(value)[:60]}.")


SEED = Param("seed", "Seed", 0, 0, 2**32 - 1, (0, 99), help="The same seed gives the same draw.")


_Entry = TypeVar("_Entry")


def look_up(registry: Mapping[str, _Entry], name: object, kind: str) -> _Entry:
    if not isinstance(name, str) or name not in registry:
        raise InputError(
            f"There is no {kind} {repr(name)[:60]}. Choose from {', '.join(registry)}."
        )
    return registry[name]


def checked_params(params: Sequence[Param], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Return a checked value for each of `params`: the one given, or else its default."""
    known = [param.name for param in params]
    for name in given:
        if name not in known:
            offer = f"It has {', '.join(known)}." if known else "It has none."
            raise InputError(f"{owner!r} has no setting {repr(name)[:60]}. {offer}")
    return {param.name: param.check(given.get(param.name, param.default)) for param in params}
