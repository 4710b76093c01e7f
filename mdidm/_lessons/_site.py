"""The lessons as static files, which `mdidm lessons` writes and the app serves."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from mdidm._lessons import (
    _aggregation,
    _graphons,
    _invariances,
    _isolated_node,
    _layers,
    _lipschitz,
    _transport,
    _trees,
    _universality,
)
from mdidm._lessons._lesson import Challenge, Chart, CostTable, Lesson, Slide, Tile, decimal
from mdidm._recipes import Recipe, build
from mdidm._view import DEFAULT_STATE, GraphSource, ViewContent, asset, options_of, script

_COURSE = [_transport, _trees, _layers, _aggregation, _invariances]
_COURSE += [_lipschitz, _universality, _graphons, _isolated_node]
#: By slug, in the order of the course.
LESSONS: dict[str, Lesson] = {module.LESSON.slug: module.LESSON for module in _COURSE}

_GLOSSARY = {
    "mean-DIDM": "the distance for models that average their neighbours. DIDM stands for "
    "distribution of iterated degree measures.",
    "DIDM": "the distance for models that add up their neighbours and divide by the number of "
    "nodes, n.",
    "TMD": "tree mover's distance; the distance for models that add up their neighbours.",
    "WL histogram": "the distance that compares how frequent each shape of tree is among the "
    "nodes; WL stands for Weisfeiler–Leman.",
    "output difference": "the Euclidean distance between a model's outputs for two graphs.",
    "rank correlation": "1 if two quantities put the graphs in the same order, and near 0 if "
    "their orders are unrelated.",
    "model": "a graph neural network. In each **layer**, every node combines its own state with "
    "its neighbours'. The last states are pooled into one output.",
}


def terms_in(text: str) -> list[tuple[str, str]]:
    """Return the glossary's entries that `text` uses."""
    entries = _GLOSSARY.items()
    return [each for each in entries if re.search(rf"(?<![\w-]){each[0]}s?\b", text, re.IGNORECASE)]


def _picture(picture: Chart | CostTable | Tile) -> dict[str, Any]:
    if isinstance(picture, Tile):
        return {"kind": "tile"} | vars(picture)
    if isinstance(picture, Chart):
        figure = picture.figure.to_plotly_json()
        figure["layout"].pop("template", None)  # the player gives it the page's colours
        return {"kind": "chart"} | vars(picture) | {"figure": figure}
    cells: list[list[Any]] = [[] for _ in picture.rows]
    for (i, j), cost in np.ndenumerate(picture.costs):
        lit = {"parts": picture.parts.get((i, j), []), "marked": (i, j) in picture.marked}
        cells[i].append({"text": decimal(cost), "shade": cost / picture.top} | lit)
    headings = {"caption": picture.caption, "rows": picture.rows, "columns": picture.columns}
    return {"kind": "table", "cells": cells} | headings


def _slide(slide: Slide) -> dict[str, Any]:
    return {
        "finding": slide.finding,
        "rows": [[_picture(picture) for picture in row] for row in slide.rows],
        "formulas": [[t if isinstance(t, str) else vars(t) for t in f] for f in slide.formulas],
        "answer": slide.answer,
        "smallPrint": slide.small_print,
        "steps": slide.steps,
    }


def _source(recipe: Recipe) -> GraphSource:
    built = build(recipe)
    return GraphSource(built.graph.name, [], lambda steps: built)


def _challenge(challenge: Challenge) -> dict[str, Any]:
    metrics = [*challenge.zero, *challenge.positive]
    options = {each.name: options_of(each) for each in metrics}
    a, b = (recipe["source"]["edges"] for recipe in challenge.pair)
    content = ViewContent([*map(_source, challenge.pair)], options, related=a == b)
    return {
        "task": challenge.task,
        "goals": [{"name": m.name, "title": m.title, "zero": m in challenge.zero} for m in metrics],
        "edits": challenge.edits,
        "moral": challenge.moral,
        "solution": challenge.solution,
        "scene": content.scene(DEFAULT_STATE | {"metric": metrics[0].name}),
    }


def _lesson_script(lesson: Lesson) -> str:
    """Return a lesson with all its slides, as a script: a page on a disk may not fetch JSON."""
    slides = [_slide(lesson.slide(**values)) for values in lesson.states()]
    task = lesson.challenge.task if lesson.challenge else ""
    text = " ".join([lesson.introduction, lesson.question, task, to_json_plotly(slides)])
    content = {
        "slug": lesson.slug,
        "introduction": lesson.introduction,
        "question": lesson.question,
        "terms": terms_in(text),
        "controls": [
            vars(each) | {"values": list(each.titles), "titles": list(each.titles.values())}
            for each in lesson.controls
        ],
        "sweep": lesson.sweep,
        "challenge": lesson.challenge and _challenge(lesson.challenge),
        "slides": slides,
    }
    return f"(window.lessons ??= {{}})[{json.dumps(lesson.slug)}] = {to_json_plotly(content)};\n"


def _player() -> str:
    """Return the player's script. The block keeps its names apart from Plotly's."""
    numbered = enumerate(LESSONS.values(), 1)
    course = json.dumps(
        [{"slug": each.slug, "title": f"{k}. {each.title}"} for k, each in numbered]
    )
    return f'"use strict";\n{{\n{script()}\n{script("lessons")}\nstartLessons({course});\n}}\n'


_MAKERS: dict[str, Callable[[], str]] = {
    "index.html": partial(asset, "lessons/index.html"),
    **{f"{slug}.js": partial(_lesson_script, lesson) for slug, lesson in LESSONS.items()},
    "plotly.min.js": get_plotlyjs,
    "player.js": _player,
    "lessons.css": partial(asset, "lessons/lessons.css"),
    "view.css": partial(asset, "view/view.css"),
}
SITE_FILES = tuple(_MAKERS)


def site_file(name: str) -> bytes:
    """Return the content of one of `SITE_FILES`. A lesson's takes up to some seconds."""
    return _MAKERS[name]().encode()
