"""One lesson on the page: question, controls and answer beside the picture and its formula."""

from typing import Any

import streamlit as st

from mdidm._ui import _show
from mdidm._ui._settings import forget_settings
from mdidm._ui._work import cached, together
from mdidm._ui.lessons._lesson import Lesson, Scene

#: On a phone a formula breaks into lines, or else its result would be out of sight.
_WRAPPING = """<style>
.st-key-stage .katex-display > .katex { white-space: normal; }
@media (max-width: 640px) { .st-key-stage .katex-html > span { margin-bottom: 0.5em; } }
</style>"""


def _answer_key(lesson: Lesson) -> str:
    """Not a setting, so that a shared link never gives the answer away."""
    return f"answer:{lesson.slug}"


def reset(lesson: Lesson) -> None:
    forget_settings(lesson.prefix)
    st.session_state[_answer_key(lesson)] = False


def _scene(lesson: Lesson, values: dict[str, Any]) -> Scene:
    if lesson.groundwork is not None:
        with st.container(gap=None):
            values = values | {"done": together("The lesson's runs", lesson.groundwork(**values))}
    return cached(lesson.scene, **values)


def _pictures(lesson: Lesson, scene: Scene) -> None:
    for r, row in enumerate(scene.rows):
        for c, column in enumerate(st.columns([picture.width for picture in row])):
            with column.container(gap="xxsmall"):
                _show.chart(row[c].figure, f"{lesson.slug}-{r}-{c}", row[c].text)
    if scene.tiles:
        _show.tiles(scene.tiles)
    for formula in scene.formulas:
        st.latex(formula)
    if scene.small_print:
        st.space("xxsmall")
        st.caption(scene.small_print)


def show(lesson: Lesson) -> Scene | None:
    """Returns None if the visitor has stopped the lesson's work, or it is still running."""
    left, right = st.columns([9, 16], gap="medium")
    words, stage = left.container(gap="xsmall"), right.container(gap="xsmall", key="stage")
    st.html(_WRAPPING)
    with words:
        st.markdown(lesson.setting)
        st.info(f"**Predict.** {lesson.question}")
        values = {
            each.name: each.setting(lesson.prefix + each.name).draw() for each in lesson.controls
        }
        asked = st.toggle("Show the answer", key=_answer_key(lesson))
    with stage, _show.guard():
        scene = _scene(lesson, values)
        _pictures(lesson, scene)
        if asked:
            words.success(scene.answer)
        return scene
    return None
