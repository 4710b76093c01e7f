"""The lessons as static files, which `mdidm lessons` writes and the app serves."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from mdidm._lessons._lesson import Chart, Control, Lesson, Picture, Scene
from mdidm._lessons._registry import LESSONS
from mdidm._lessons._words import terms_in

_PACKAGE = Path(__file__).resolve().parents[1]
_MODULES = ("elements", "files", "chart", "stage", "controls", "play", "player", "main")


def asset(name: str) -> str:
    """Return a file of assets/lessons, which is inside an installed package."""
    installed = _PACKAGE / "_app" / "assets"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "assets"
    return (folder / "lessons" / name).read_text(encoding="utf-8")


def _picture(picture: Picture) -> dict[str, Any]:
    if not isinstance(picture, Chart):
        return {"kind": type(picture).__name__.lower(), **asdict(picture)}
    figure = picture.figure.to_plotly_json()
    figure["layout"].pop("template", None)  # the player gives it the page's colours
    return {"kind": "chart", "caption": picture.caption, "width": picture.width, **figure}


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


def _lesson_script(lesson: Lesson) -> str:
    """Return a lesson with all its scenes, as a script: a page on a disk may not fetch JSON."""
    scenes = [_scene(lesson.scene(**values)) for values in lesson.states()]
    text = " ".join([lesson.title, lesson.introduction, lesson.question, to_json_plotly(scenes)])
    content = {
        "slug": lesson.slug,
        "introduction": lesson.introduction,
        "question": lesson.question,
        "terms": terms_in(text),
        "controls": [_control(control) for control in lesson.controls],
        "sweep": lesson.sweep,
        "scenes": scenes,
    }
    return f"(window.lessons ??= {{}})[{json.dumps(lesson.slug)}] = {to_json_plotly(content)};\n"


def _index() -> str:
    course = [
        {"slug": lesson.slug, "title": f"{number}. {lesson.title}"}
        for number, lesson in enumerate(LESSONS.values(), 1)
    ]
    return Template(asset("index.html")).substitute(course=json.dumps(course))


def _player() -> str:
    """Return the player as one script: a page on a disk may not import modules."""
    joined = "".join(asset(f"{name}.js") for name in _MODULES)
    return '"use strict";{' + re.sub(r"(?m)^import .*|^export ", "", joined) + "}"


_MAKERS: dict[str, Callable[[], str]] = {
    "index.html": _index,
    **{f"{slug}.js": partial(_lesson_script, lesson) for slug, lesson in LESSONS.items()},
    "plotly.min.js": get_plotlyjs,
    "player.js": _player,
    "lessons.css": partial(asset, "lessons.css"),
}
SITE_FILES = tuple(_MAKERS)


def site_file(name: str) -> bytes:
    """Return the content of one of `SITE_FILES`. A lesson's takes up to some seconds."""
    return _MAKERS[name]().encode()
