"""A setting is declared once. Its widget, the address and the workspace file follow from that.

Keys and values go into links and saved workspaces, so they must keep their meaning in later
releases. What comes back from there is untrusted, and is checked before it is used.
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

WAY_BACK = "Back to my earlier graphs"
_MOST_IN_HISTORY = 40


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
        """Return a number, switch or text, with the default, limits and label of `param`."""
        return Setting(key, param.default, param.check, param.label, partial(field, param))

    @staticmethod
    def plain(key: str, label: str, default: Any, *limits: Any, **more: Any) -> Setting[Any]:
        """Return `Setting.of(key, Param(...))`. `limits` are a number's lowest and highest."""
        return Setting.of(key, Param(key.rpartition(".")[2], label, default, *limits, **more))

    @staticmethod
    def choice(
        key: str, label: str, titles: Mapping[Any, str], default: Any = None, **arguments: Any
    ) -> Setting[Any]:
        """Return a choice of one key of `titles`, the first by default."""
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
        """Return a choice of at least one of the keys of `titles`, in their order."""
        options = list(titles)

        def check(value: Any) -> list[str]:
            if not isinstance(value, list) or not value:
                raise InputError("At least one must be chosen.")
            if unknown := [name for name in value if name not in options]:
                raise InputError(f"{listed(unknown)} is not on offer here.")
            return [name for name in options if name in value]

        def widget(key: str, value: list[str], save: Save, **arguments: Any) -> None:
            def keep_one(chosen: list[str]) -> None:
                save(chosen or value)

            arguments |= {"label": label, "options": options, "format_func": titles.get}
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
                who.checked[self.key] = (value, self.check)
                return value
            except InputError as error:
                if not quiet and self.key not in who.defaults:
                    text = f"{self.label or self.key} could not be used, and is back at its default"
                    tell(f"{text}. {error}", "warning")
        who.defaults.add(self.key)
        value = settings[self.key] = deepcopy(self.default)
        who.checked[self.key] = (value, self.check)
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


class History:
    """The earlier values of some settings, in the browser's storage. No link or file holds them.

    `has_edits` tells whether the present values hold work. Those that hold none are kept only
    until the next are remembered.
    """

    def __init__(
        self,
        name: str,
        settings: Sequence[Setting[Any]],
        has_edits: Callable[[], bool] = lambda: True,
    ) -> None:
        self._entries: list[tuple[list[Any], bool]] = visitor().storage.histories[name]
        self._settings = settings
        self._has_edits = has_edits

    def _present(self) -> tuple[list[Any], bool]:
        return [setting.peek() for setting in self._settings], self._has_edits()

    def remember(self) -> None:
        """Keep the present values."""
        present = self._present()
        kept = [entry for entry in self._entries if entry[1] and entry != present]
        self._entries[:] = [*kept, present][-_MOST_IN_HISTORY:]

    def values(self) -> list[Any]:
        """Return the earlier values of the first setting, oldest first."""
        return [values[0] for values, _ in self._entries]

    def take(self, test: Callable[[Any], bool]) -> Any:
        """Remove and return the latest of `values` that passes `test`, or None."""
        found = [k for k, value in enumerate(self.values()) if test(value)]
        return self._entries.pop(found[-1])[0][0] if found else None

    def go_back(self) -> None:
        """Restore the latest values. The present ones become the oldest if they have edits."""
        if not self._entries:
            return
        values, _ = self._entries.pop()
        if self._has_edits():
            self._entries.insert(0, self._present())
        for setting, value in zip(self._settings, values, strict=True):
            setting.set(value)

    def button(self, go_back: Callable[[], None] | None = None) -> None:
        """Draw the button for `go_back`, if there is something to go back to."""
        if self._entries:
            st.button(WAY_BACK, icon=":material/undo:", on_click=go_back or self.go_back)


def field(param: Param, key: str, value: Any, save: Save, **arguments: Any) -> None:
    """Draw the widget of `param` for a value that the caller keeps, such as one in a recipe."""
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
            most = 2**53 - 1  # JavaScript's numbers end there
            ends = {"min_value": max(param.low, -most), "max_value": min(param.high, most)}
            draw = partial(
                draw, st.number_input, f"{key}:box", format="%d" if kind is int else "%g"
            )
        else:
            ends = {"min_value": min(low, value), "max_value": max(high, value)}
            draw = partial(draw, st.slider, key)
        draw(step=step, **{name: kind(end) for name, end in ends.items()})


#: Whether sliders give way to boxes that take any value within the limits.
TYPED: Setting[bool] = Setting.plain(
    "typed", "Type exact values", False, help="Boxes instead of sliders, for any value."
)
