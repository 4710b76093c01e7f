"""The lessons as static files, which `mdidm lessons` writes and the app serves."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from string import Template
from typing import Any

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from mdidm._lessons._lesson import Challenge, Chart, Control, Lesson, Picture, Scene
from mdidm._lessons._registry import LESSONS
from mdidm._lessons._words import terms_in
from mdidm._recipes import from_recipe
from mdidm._view import assets, bundle, style, view


def _asset(name: str) -> str:
    return (assets() / "lessons" / name).read_text(encoding="utf-8")


def _picture(picture: Picture) -> dict[str, Any]:
    if not isinstance(picture, Chart):
        return {"kind": type(picture).__name__.lower(), **asdict(picture)}
    figure = picture.figure.to_plotly_json()
    figure["layout"].pop("template", None)  # the player gives it the page's colours
    return {
        "kind": "chart",
        "caption": picture.caption,
        "width": picture.width,
        "leads": picture.leads,
        **figure,
    }


def _scene(scene: Scene) -> dict[str, Any]:
    return {
        "finding": scene.finding,
        "rows": [[_picture(picture) for picture in row] for row in scene.rows],
        "formulas": [
            [term if isinstance(term, str) else asdict(term) for term in formula]
            for formula in scene.formulas
        ],
        "answer": scene.answer,
        "smallPrint": scene.small_print,
        "steps": [asdict(step) for step in scene.steps],
    }


def _control(control: Control) -> dict[str, Any]:
    titles = control.titles
    return asdict(control) | {"values": list(titles), "titles": list(titles.values())}


def _challenge(challenge: Challenge) -> dict[str, Any]:
    metrics = [*challenge.zero, *challenge.positive]
    g, h = map(from_recipe, challenge.pair)
    positions = [recipe["source"]["positions"] for recipe in challenge.pair]
    return {
        "task": challenge.task,
        "goals": [
            {"name": each.name, "title": each.title, "zero": each in challenge.zero}
            for each in metrics
        ],
        "edits": challenge.edits,
        "moral": challenge.moral,
        "solution": challenge.solution,
        "scene": view(g, h, metrics[0], distances=metrics, positions=positions).scene(),
    }


def _lesson_script(lesson: Lesson) -> str:
    """Return a lesson with all its scenes, as a script: a page on a disk may not fetch JSON."""
    scenes = [_scene(lesson.scene(**values)) for values in lesson.states()]
    task = lesson.challenge.task if lesson.challenge else ""
    text = " ".join([lesson.introduction, lesson.question, task, to_json_plotly(scenes)])
    content = {
        "slug": lesson.slug,
        "introduction": lesson.introduction,
        "question": lesson.question,
        "terms": terms_in(text),
        "controls": [_control(control) for control in lesson.controls],
        "sweep": lesson.sweep,
        "challenge": lesson.challenge and _challenge(lesson.challenge),
        "scenes": scenes,
    }
    return f"(window.lessons ??= {{}})[{json.dumps(lesson.slug)}] = {to_json_plotly(content)};\n"


def _index() -> str:
    course = [
        {"slug": lesson.slug, "title": f"{number}. {lesson.title}"}
        for number, lesson in enumerate(LESSONS.values(), 1)
    ]
    return Template(_asset("index.html")).substitute(course=json.dumps(course))


_MAKERS: dict[str, Callable[[], str]] = {
    "index.html": _index,
    **{f"{slug}.js": partial(_lesson_script, lesson) for slug, lesson in LESSONS.items()},
    "plotly.min.js": get_plotlyjs,
    "player.js": partial(bundle, "lessons/main.js"),
    "lessons.css": partial(_asset, "lessons.css"),
    "view.css": style,
}
SITE_FILES = tuple(_MAKERS)


def site_file(name: str) -> bytes:
    """Return the content of one of `SITE_FILES`. A lesson's takes up to some seconds."""
    return _MAKERS[name]().encode()
