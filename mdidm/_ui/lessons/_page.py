"""The frame around the player. The address and Share follow the player, and it opens Compare."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mdidm._lessons import LESSONS
from mdidm._ui._settings import Setting
from mdidm._ui._sides import show_in_compare
from mdidm._ui.compare import look_at
from mdidm._ui.lessons._route import FOLDER
from mdidm._view import assets

#: The open lesson's slug has this name in the address and in the settings.
_KEY = "lesson"
_OPEN = Setting.choice(_KEY, "Lesson", {slug: each.title for slug, each in LESSONS.items()})
_CONTROLS = {
    slug: {
        each.name: Setting.choice(
            f"lesson.{slug}.{each.name}", each.label, each.titles, each.default
        )
        for each in lesson.controls
    }
    for slug, lesson in LESSONS.items()
}
#: In the session: the component, the player's address, and how often it was sent to another one.
_PLAYER = "lessons player"
_SHOWN = "lessons address"
_VISIT = "lessons visit"
_WRITTEN = "lesson in the address"


@cache
def _component() -> Callable[..., Any]:
    script = (assets() / "lessons" / "embed.js").read_text(encoding="utf-8")
    return st.components.v2.component("mdidm_lessons", js=script, isolate_styles=False)


def _values(slug: str) -> dict[str, Any]:
    return {name: setting.get() for name, setting in _CONTROLS.get(slug, {}).items()}


def _address(slug: str) -> str:
    values = {name: f"{v:g}" if isinstance(v, float) else v for name, v in _values(slug).items()}
    return f"{FOLDER}/index.html?{urlencode({_KEY: slug} | values)}"


def _write_slug(slug: str) -> None:
    st.session_state[_WRITTEN] = slug
    if st.query_params.get(_KEY) != slug:
        st.query_params[_KEY] = slug


def _slug() -> str:
    """Return the lesson to show. A mistyped one is passed on, and the player says so."""
    asked = st.query_params.get(_KEY)
    if asked and asked not in LESSONS:
        return asked
    if asked and asked != st.session_state.get(_WRITTEN):  # from a link, or the back button
        _OPEN.set(asked)
    slug: str = _OPEN.get()
    _write_slug(slug)
    return slug


def _take_place(event: str = "place") -> str:
    """Keep the lesson and the values that the player reported, and return the lesson's slug."""
    place = st.session_state[_PLAYER][event]
    slug: str = _OPEN.check(place["lesson"])
    _OPEN.set(slug)
    for name, setting in _CONTROLS[slug].items():
        setting.set(place["values"][name])
    _write_slug(slug)
    st.session_state[_SHOWN] = _address(slug)
    return slug


def _open_in_compare() -> None:
    slug = _take_place("compare")
    scene = LESSONS[slug].scene(**_values(slug))
    show_in_compare(*scene.pair, *scene.metrics)
    look_at(scene.metrics[0].name, scene.cell)


def show_lessons() -> None:
    """Draw the player. It starts anew only if something other than itself changed its settings."""
    address = _address(_slug())
    if address != st.session_state.get(_SHOWN):
        st.session_state[_SHOWN] = address
        st.session_state[_VISIT] = st.session_state.get(_VISIT, 0) + 1
    _component()(
        key=_PLAYER,
        data={"address": address, "visit": st.session_state.get(_VISIT, 0)},
        on_place_change=_take_place,
        on_compare_change=_open_in_compare,
    )
