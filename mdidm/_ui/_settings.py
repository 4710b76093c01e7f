"""A setting is declared once. Its widget, the address and the workspace file follow from that.

Keys and values go into links and saved workspaces, so they must keep their meaning in later
releases. What comes back from there is untrusted, and is checked each time that it is read.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import streamlit as st

from mdidm._errors import InputError
from mdidm._migrations import update_setting
from mdidm._params import Param
from mdidm._text import listed, shown
from mdidm._ui._controls import Save, bound, pick
from mdidm._ui._visitor import tell, visitor

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Setting(Generic[_Value]):
    """A JSON value under a stable key. `check` returns it tidied, or raises an InputError."""

    key: str
    default: _Value
    check: Callable[[Any], _Value]
    label: str = ""
    widget: Callable[..., None] | None = None  # takes the key, the value and how to save it

    @staticmethod
    def of(key: str, param: Param) -> Setting[Any]:
        """A number, switch or text, with the default, limits and label of `param`."""
        return Setting(key, param.default, param.check, param.label, partial(field, param))

    @staticmethod
    def plain(key: str, label: str, default: Any, *limits: Any, **more: Any) -> Setting[Any]:
        """Return `Setting.of(key, Param(...))`. `limits` are a number's lowest and highest."""
        return Setting.of(key, Param(key.rpartition(".")[2], label, default, *limits, **more))

    @staticmethod
    def choice(
        key: str,
        label: str,
        titles: Mapping[Any, str],
        default: Any = None,
        **arguments: Any,
    ) -> Setting[Any]:
        """One key of `titles`, the first by default."""
        options = list(titles)

        def check(value: Any) -> Any:
            if value not in options:
                raise InputError(f"{shown(value)} is not on offer here.")
            return options[options.index(value)]

        widget = partial(pick, label, titles, **arguments)
        return Setting(key, default if default in options else options[0], check, label, widget)

    @staticmethod
    def choices(
        key: str, label: str, titles: Mapping[str, str], default: Sequence[str]
    ) -> Setting[list[str]]:
        """At least one of the keys of `titles`, in their order."""
        options = list(titles)

        def check(value: Any) -> list[str]:
            if not isinstance(value, list) or not value:
                raise InputError("At least one must be chosen.")
            if unknown := [name for name in value if name not in options]:
                raise InputError(f"{listed(unknown)} is not on offer here.")
            return [name for name in options if name in value]

        def widget(key: str, value: list[str], save: Save, **arguments: Any) -> None:
            arguments |= {"label": label, "options": options, "format_func": titles.get}
            keep_one = partial(_unless_empty, save, f"{label}: at least one stays chosen.")
            bound(st.pills, key, value, keep_one, selection_mode="multi", **arguments)

        return Setting(key, list(default), check, label, widget)

    def get(self, *, quiet: bool = False) -> _Value:
        """Return the visitor's value, which thereby becomes part of this page's link."""
        visitor().read.add(self.key)
        return self.peek(quiet=quiet)

    def peek(self, *, quiet: bool = False) -> _Value:
        """Return the visitor's value. If it is refused she is told, and gets the default.

        `quiet` is for a selection that other data has outdated. The default is stored as well, so
        that a link outlives a change of default.
        """
        who = visitor()
        settings = who.workspace.settings
        if self.key in settings:
            value: _Value = settings[self.key]
            last, check = who.checked.get(self.key, (None, None))
            if value is last and check is self.check:
                return value
            try:
                update_setting(settings, self.key)
                value = settings[self.key] = self.check(settings[self.key])
                who.checked[self.key] = value, self.check
                return value
            except InputError as error:
                if not quiet and self.key not in who.defaults:
                    name = self.label or self.key
                    tell(
                        f"{name} could not be used, and is back at its default. {error}", "warning"
                    )
        who.defaults.add(self.key)
        value = settings[self.key] = deepcopy(self.default)
        return value

    def set(self, value: _Value) -> None:
        who = visitor()
        who.workspace.settings[self.key] = value
        who.defaults.discard(self.key)

    def reset(self) -> None:
        visitor().workspace.settings.pop(self.key, None)

    def draw(self, *, quiet: bool = False, **arguments: Any) -> _Value:
        """Draw its widget, and return its value."""
        assert self.widget is not None, f"{self.key} has no widget"
        value = self.get(quiet=quiet)
        self.widget(self.key, value, self.set, **arguments)
        return value

    def tabs(self) -> _Value:
        """Draw a choice as a row of tabs. Draw the open one's content, and only that, below."""
        return self.draw(pills=True, label_visibility="collapsed")


def _unless_empty(save: Save, reason: str, value: list[str]) -> None:
    if value:
        save(value)
    else:
        tell(reason)


def field(param: Param, key: str, value: Any, save: Save, **arguments: Any) -> None:
    """The widget of `param` for a value that the caller keeps, such as one inside a recipe."""
    arguments = {"label": param.label, "help": param.help or None} | arguments
    draw: Any = partial(bound, value=value, save=save, **arguments)
    if isinstance(param.default, bool):
        draw(st.toggle, key)
    elif param.choices:
        draw(st.selectbox, key, options=param.choices, filter_mode=None)
    elif isinstance(param.default, str):
        draw(st.text_input, key, max_chars=2000)
    else:
        kind = type(param.default)
        step = kind(param.step or (1 if kind is int else 0.01))
        low, high = param.usual or (param.low, param.high)
        if TYPED.get() or high - low > 1e5 or low == high:
            low, high = max(param.low, -(2**53) + 1), min(param.high, 2**53 - 1)
            limits = {"min_value": kind(low), "max_value": kind(high), "step": step}
            draw(st.number_input, f"{key}:box", format="%d" if kind is int else "%g", **limits)
        else:
            limits = {"min_value": kind(min(low, value)), "max_value": kind(max(high, value))}
            draw(st.slider, key, step=step, **limits)


#: Whether sliders give way to boxes that take any value within the limits.
TYPED: Setting[bool] = Setting.of(
    "typed",
    Param("typed", "Type exact values", False, help="Boxes instead of sliders, for any value."),
)
