"""One lesson on the page: question, controls and answer beside the picture and its formula."""

from functools import partial
from typing import Any

import streamlit as st

from mdidm._ui import _jobs, _show, _state
from mdidm._ui.lessons._lesson import Job, Lesson, Scene

#: On a phone a formula breaks into lines, or else its result would be out of sight.
_WRAPPING = """<style>
.st-key-stage .katex-display > .katex { white-space: normal; }
@media (max-width: 640px) { .st-key-stage .katex-html > span { margin-bottom: 0.5em; } }
</style>"""


def _answer_key(lesson: Lesson) -> str:
    """Not a setting, so that a shared link never gives the answer away."""
    return f"answer:{lesson.slug}"


def reset(lesson: Lesson) -> None:
    _state.forget(lesson.prefix)
    st.session_state[_answer_key(lesson)] = False


def _result(job: Job) -> Any:
    return _jobs.compute(job.inputs, partial(job.function, job.argument), job.label)


def _scene(lesson: Lesson, values: dict[str, Any]) -> Scene:
    inputs, build = ("lesson", lesson.slug, values), partial(lesson.scene, **values)
    if lesson.groundwork is not None:
        with st.container(gap=None):  # however many jobs there are, the pictures keep their place
            build = partial(build, done=[_result(job) for job in lesson.groundwork(**values)])
    return _jobs.cached(inputs, build)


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
    """Returns None if the visitor has stopped the lesson's work."""
    left, right = st.columns([9, 16], gap="medium")
    words, stage = left.container(gap="xsmall"), right.container(gap="xsmall", key="stage")
    st.html(_WRAPPING)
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
