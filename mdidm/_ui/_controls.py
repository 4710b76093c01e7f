"""Widgets that show a value which is kept elsewhere, so that it survives pages and links.

Labels and `titles` are Markdown. Only `pick` without `pills` may list users' text.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

Save = Callable[[Any], None]


def bound(widget: Callable[..., Any], key: str, value: Any, save: Save, **arguments: Any) -> Any:
    """Draw `widget` showing `value`; `save` gets the visitor's change before the next run."""
    state = f"widget:{key}"
    if state not in st.session_state or st.session_state[state] != value:
        st.session_state[state] = value
    call = partial(widget, key=state, on_change=lambda: save(st.session_state[state]), **arguments)
    # A browser that missed the run which set the value, being interrupted, shows the default.
    options: Any = call.keywords.get("options")
    default = {"value" if options is None else "default": value}
    if call.func.__name__ in ("selectbox", "radio"):
        default = {"index": list(options).index(value)} if value in list(options) else {}
    return call(**(default | call.keywords))


def forget_widgets() -> None:
    """Drop the widgets' state: another page's widget is new to the browser, whatever its key."""
    for key in [key for key in st.session_state if str(key).startswith("widget:")]:
        del st.session_state[key]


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
    """Draw a list, or a row of pills, for one of the keys of `titles`."""
    widget = partial(st.segmented_control, required=True) if pills else st.selectbox
    labels = dict(titles)
    if len(set(titles.values())) < len(titles):  # Streamlit tells options apart by their labels
        labels = {option: f"{title} ({n})" for n, (option, title) in enumerate(titles.items(), 1)}
    # The browser holds the choice by its label, so it has to be told when only that changes.
    if st.session_state.get(f"label:{key}") != labels.get(value):
        st.session_state[f"label:{key}"] = labels.get(value)
        st.session_state[f"widget:{key}"] = value
    arguments |= {"label": label, "options": list(titles), "format_func": labels.get}

    def save_if_offered(chosen: Any) -> None:
        # Streamlit passes on the label of an option that is gone, and None for a cleared list.
        if chosen in titles:
            save(chosen)

    bound(widget, key, value, save_if_offered, **arguments)


def fold(label: str, key: str, icon: str | None = None) -> Any:
    """Return an expander whose `.open` says whether its content has to be drawn at all."""
    return st.expander(label, key=f"fold:{key}", icon=icon, on_change="rerun")


def menu(label: str, key: str, **arguments: Any) -> Any:
    """Return a popover whose `.open` says whether it is, and which `close_menu` closes."""
    return st.popover(label, key=f"menu:{key}", on_change="rerun", **arguments)


def close_menu(key: str) -> None:
    """Close a `menu`, from a callback."""
    st.session_state[f"menu:{key}"] = False


def confirmed_button(
    label: str, key: str, question: str, answer: str, act: Callable[[], None]
) -> None:
    """Draw a fold for what cannot be undone. It asks `question`, and acts on `answer`."""
    with st.expander(label, key=f"ask:{key}", icon=":material/delete:"):
        st.text(question)
        st.button(answer, f"confirm:{key}", on_click=act, type="primary")
