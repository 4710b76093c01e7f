"""The bar above a lesson, and the address that names the lesson."""

from typing import Any

import streamlit as st

from mdidm._ui import _sides, _state, _widgets
from mdidm._ui.lessons import _stage
from mdidm._ui.lessons._lesson import Lesson, Scene
from mdidm._ui.lessons._registry import LESSONS

#: The open lesson's slug has this name in the address and in the settings.
KEY = "lesson"
_WRITTEN = "lesson in the address"


def _follow_address() -> None:
    """An address that we did not write comes from a link, or from the browser's back button."""
    slug = st.query_params.get(KEY)
    if slug in LESSONS and slug != st.session_state.get(_WRITTEN):
        _state.store(KEY, slug)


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
        on_click=lambda: _state.store(KEY, slugs[place]),
    )


def bar() -> tuple[Lesson, Any]:
    """Returns the open lesson, and the place for its `tools`."""
    _follow_address()
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    titles = {slug: f"{n}. {each.title}" for n, (slug, each) in enumerate(LESSONS.items(), 1)}
    with row:
        slug = _widgets.choice(
            "Lesson", titles, KEY, label_visibility="collapsed", width=400, filter_mode=None
        )
        place = list(LESSONS).index(slug)
        _step("Previous", "arrow_back", place - 1)
        _step("Next", "arrow_forward", place + 1)
        st.space("stretch")
    _write_address(slug)
    return LESSONS[slug], row


def tools(lesson: Lesson, scene: Scene | None) -> None:
    again = ":material/restart_alt:"
    st.button("Reset", key="lessons:reset", icon=again, on_click=_stage.reset, args=(lesson,))
    if scene is None:
        return
    if st.session_state.get("compare:lesson"):  # the button below, which ends this run
        _state.store("compare.view", "why")
        _state.store("compare.metric", scene.metrics[0].name)
        _state.store("compare.path", [list(scene.cell)] if scene.cell else [])
    _sides.open_in_compare(*scene.pair, "lesson", *scene.metrics)
