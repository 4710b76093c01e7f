"""Former names, until the pages have moved to `Setting`."""

from collections.abc import Callable
from typing import Any, TypeVar

from mdidm._ui._settings import Setting
from mdidm._ui._settings import forget_settings as forget
from mdidm._ui._visitor import go_to, workspace

__all__ = ["ask_for_compare", "forget", "setting", "store", "workspace"]

_Value = TypeVar("_Value")


def setting(key: str, default: _Value, check: Callable[[Any], _Value]) -> _Value:
    return Setting(key, default, check).get()


def store(key: str, value: Any) -> None:
    Setting(key, value, str).set(value)


def ask_for_compare() -> None:
    go_to("compare")
