"""Widgets that show a value of the workspace's settings, so that it survives pages and links.

Labels and `titles` are Markdown. Only `choice` without `pills` may list users' text.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from mdidm._errors import InputError
from mdidm._params import Param
from mdidm._ui._state import setting, store

Save = Callable[[Any], None]

#: Whether sliders give way to boxes that take any value within the limits.
TYPED = Param("typed", "Type exact values", False, help="Boxes instead of sliders, for any value.")


def bound(widget: Callable[..., Any], key: str, value: Any, save: Save, **arguments: Any) -> Any:
    """Draw `widget` showing `value`; `save` gets the visitor's change before the next run."""
    state = f"widget:{key}"
    if state not in st.session_state or st.session_state[state] != value:
        st.session_state[state] = value
    call = partial(widget, key=state, on_change=lambda: save(st.session_state[state]), **arguments)
    return call(**(_as_default(call, value) | call.keywords))


def _as_default(call: "partial[Any]", value: Any) -> dict[str, Any]:
    """A browser that missed the run which set the value, being interrupted, shows the default."""
    options: Any = call.keywords.get("options")
    if call.func.__name__ in ("selectbox", "radio"):
        return {"index": list(options).index(value)} if value in list(options) else {}
    return {"value" if options is None else "default": value}


def enter_page(title: str) -> None:
    """Another page's widget is new to the browser, even under the same key, and needs its value."""
    if st.session_state.get("page") != title:
        st.session_state["page"] = title
        for key in [key for key in st.session_state if str(key).startswith("widget:")]:
            del st.session_state[key]


def field(param: Param, key: str, value: Any, save: Save) -> None:
    """The widget for a value that the caller keeps, such as one inside a recipe."""

    draw: Any = partial(bound, value=value, save=save, label=param.label, help=param.help or None)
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
        if setting("typed", False, TYPED.check) or high - low > 1e5 or low == high:
            low, high = max(param.low, -(2**53) + 1), min(param.high, 2**53 - 1)
            limits = {"min_value": kind(low), "max_value": kind(high), "step": step}
            draw(st.number_input, f"{key}:box", format="%d" if kind is int else "%g", **limits)
        else:
            limits = {"min_value": kind(min(low, value)), "max_value": kind(max(high, value))}
            draw(st.slider, key, step=step, **limits)


def value_of(param: Param, key: str) -> Any:
    """The value of a `control` without drawing it."""
    return setting(key, param.default, param.check)


def control(param: Param, key: str) -> Any:
    """A slider, box, switch or list for `param`, kept under `key`. Returns its value."""
    value = value_of(param, key)
    field(param, key, value, partial(store, key))
    return value


def _member(options: Sequence[Any]) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if value not in options:
            raise InputError("This is not one of the options.")
        return options[options.index(value)]

    return check


def choice(
    label: str,
    titles: Mapping[Any, str],
    key: str,
    default: Any = None,
    *,
    pills: bool = False,
    **arguments: Any,
) -> Any:
    """One of the keys of `titles`, which are what is stored. The first is the default."""
    options = list(titles)
    value = setting(key, default if default in options else options[0], _member(options))
    pick(label, titles, key, value, partial(store, key), pills=pills, **arguments)
    return value


def pick(
    label: str,
    titles: Mapping[Any, str],
    key: str,
    value: Any,
    save: Save,
    *,
    pills: bool = False,
    **arguments: Any,
) -> None:
    """The widget of `choice`, for a value that the caller keeps."""
    widget = partial(st.segmented_control, required=True) if pills else st.selectbox
    labels = _distinct(titles)
    # The browser holds the choice by its label, so it has to be told when only that changes.
    if st.session_state.get(f"label:{key}") != labels.get(value):
        st.session_state[f"label:{key}"] = labels.get(value)
        st.session_state[f"widget:{key}"] = value
    arguments |= {"label": label, "options": list(titles), "format_func": labels.get}
    bound(widget, key, value, save, **arguments)


def _distinct(titles: Mapping[Any, str]) -> dict[Any, str]:
    """Streamlit tells options apart by their labels."""
    if len(set(titles.values())) == len(titles):
        return dict(titles)
    return {key: f"{title} ({n})" for n, (key, title) in enumerate(titles.items(), 1)}


def choices(
    label: str, titles: Mapping[str, str], key: str, default: Sequence[str], **arguments: Any
) -> list[str]:
    """At least one of the keys of `titles`, in their order."""

    def check(value: Any) -> list[str]:
        kept = [name for name in titles if isinstance(value, list) and name in value]
        return kept or list(default)

    value = setting(key, list(default), check)
    arguments |= {"label": label, "options": list(titles), "format_func": titles.get}
    bound(st.pills, key, value, partial(store, key), selection_mode="multi", **arguments)
    return value


def tabs(titles: Mapping[str, str], key: str) -> str:
    """A row of tabs. Returns the open one's key; draw its content, and only that, below."""
    return str(choice("View", titles, key, pills=True, label_visibility="collapsed"))


def fold(label: str, key: str, icon: str | None = None) -> Any:
    """An expander whose `.open` says whether its content has to be drawn at all."""
    return st.expander(label, key=f"fold:{key}", icon=icon, on_change="rerun")
