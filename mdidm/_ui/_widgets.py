"""Former names, until the pages have moved to `Setting`."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdidm._params import Param
from mdidm._ui._controls import Save, bound, fold, pick
from mdidm._ui._settings import Setting, field

__all__ = ["Save", "bound", "field", "fold", "pick"]

if True:
    TYPED = Param("typed", "Type exact values", False)


def value_of(param: Param, key: str) -> Any:
    return Setting.of(key, param).get()


def control(param: Param, key: str) -> Any:
    return Setting.of(key, param).draw()


def choice(
    label: str, titles: Mapping[Any, str], key: str, default: Any = None, **arguments: Any
) -> Any:
    return Setting.choice(key, label, titles, default, **arguments).draw()


def choices(label: str, titles: Mapping[str, str], key: str, default: Sequence[str]) -> list[str]:
    return Setting.choices(key, label, titles, default).draw()


def tabs(titles: Mapping[str, str], key: str) -> str:
    return str(Setting.choice(key, "View", titles).tabs())
