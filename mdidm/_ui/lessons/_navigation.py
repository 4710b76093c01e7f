"""The bar above a lesson, and the address that names the lesson."""

from typing import Any

import streamlit as st

from mdidm._ui._settings import Setting
from mdidm._ui._sides import show_in_compare
from mdidm._ui.compare import look_at
from mdidm._ui.lessons import _stage
from mdidm._ui.lessons._lesson import Lesson, Scene
from mdidm._ui.lessons._registry import LESSONS

#: The open lesson's slug has this name in the address and in the settings.
KEY = "lesson"
_TITLES = {slug: f"{n}. {each.title}" for n, (slug, each) in enumerate(LESSONS.items(), 1)}
_OPEN = Setting.choice(KEY, "Lesson", _TITLES)
_WRITTEN = "lesson in the address"


def _follow_address() -> None:
    """An address that we did not write comes from a link, or from the browser's back button."""
    slug = st.query_params.get(KEY)
    if slug in LESSONS and slug != st.session_state.get(_WRITTEN):
        _OPEN.set(slug)


def _write_address(slug: str) -> None:
    st.session_state[_WRITTEN] = slug
    if st.query_params.get(KEY) != slug:
        st.query_params[KEY] = slug


def _step(label: str, icon: str, place: int) -> None:
    slugs = list(LESSONS)
    st.button(
        label,
        key=f"lessons:{label}",
        icon=f":material/{icon}:",
        disabled=place not in range(len(slugs)),
        on_click=lambda: _OPEN.set(slugs[place]),
    )


def _bar() -> tuple[Lesson, Any]:
    """Returns the open lesson, and the place for more buttons."""
    _follow_address()
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with row:
        slug = _OPEN.draw(label_visibility="collapsed", width=400, filter_mode=None)
        place = list(LESSONS).index(slug)
        _step("Previous", "arrow_back", place - 1)
        _step("Next", "arrow_forward", place + 1)
        st.space("stretch")
    _write_address(slug)
    return LESSONS[slug], row


def _open_in_compare(scene: Scene) -> None:
    show_in_compare(*scene.pair, *scene.metrics)
    look_at(scene.metrics[0].name, scene.cell)


def show_lesson() -> None:
    """The bar, the open lesson, and the buttons that act on it."""
    lesson, row = _bar()
    scene = _stage.show(lesson)
    row.button(
        "Reset",
        "lessons:reset",
        icon=":material/restart_alt:",
        on_click=_stage.reset,
        args=(lesson,),
    )
    if scene is not None:
        icon = ":material/compare_arrows:"
        row.button(
            "Open in Compare", "compare:lesson", icon=icon, on_click=_open_in_compare, args=(scene,)
        )
