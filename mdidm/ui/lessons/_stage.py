"""One lesson on the page: question, controls and answer beside the picture and its formula."""

from functools import partial
from typing import Any

import streamlit as st

from mdidm.ui import _jobs, _show, _state
from mdidm.ui.lessons._lesson import Lesson, Scene


def _answer_key(lesson: Lesson) -> str:
    """Not a setting, so that a shared link never gives the answer away."""
    return f"answer:{lesson.slug}"


def reset(lesson: Lesson) -> None:
    _state.forget(lesson.prefix)
    st.session_state[_answer_key(lesson)] = False


def _scene(lesson: Lesson, values: dict[str, Any]) -> Scene:
    jobs = lesson.groundwork
    shared = [
        _jobs.compute(("groundwork", lesson.slug, k), job, f"Preparing part {k} of {len(jobs)}")
        for k, job in enumerate(jobs, 1)
    ]
    return _jobs.cached(("lesson", lesson.slug, values), partial(lesson.scene, *shared, **values))


def _pictures(lesson: Lesson, scene: Scene) -> None:
    for r, row in enumerate(scene.rows):
        for c, column in enumerate(st.columns([picture.width for picture in row])):
            with column.container(gap="xxsmall"):
                _show.chart(row[c].figure, f"{lesson.slug}-{r}-{c}", row[c].text)
    if scene.tiles:
        _show.tiles(scene.tiles)
    for formula in scene.formulas:
        st.latex(formula)


def show(lesson: Lesson) -> Scene | None:
    """Returns None if the visitor has stopped the lesson's work."""
    left, right = st.columns([9, 16], gap="medium")
    words, stage = left.container(gap="xsmall"), right.container(gap="xsmall")
    with words:
        st.markdown(lesson.setting)
        st.info(f"**Predict.** {lesson.question}")
        values = {each.name: each.draw(lesson.prefix + each.name) for each in lesson.controls}
        asked = st.toggle("Show the answer", key=_answer_key(lesson))
    with stage, _show.guard():
        scene = _scene(lesson, values)
        _pictures(lesson, scene)
        if asked:
            words.success(scene.answer)
        return scene
    return None
