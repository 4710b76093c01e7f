"""The Lessons page: the static site, served by the app and shown in a frame.

The address and Share follow the player in the frame, and its button opens Compare.
"""

import asyncio
import gzip
import hashlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mdidm._lessons import LESSONS, SITE_FILES, site_file
from mdidm._ui._settings import Setting
from mdidm._ui._sides import show_in_compare
from mdidm._ui.compare import look_at
from mdidm._view import asset

_FOLDER = "/lesson-site"
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
#: A room that waits for one lesson must not use up the threads that serve everything else.
_THREADS = ThreadPoolExecutor(len(SITE_FILES), "lessons")
_FILES: dict[str, Future[tuple[bytes, str]]] = {}

_OPEN = Setting.choice("lesson", "Lesson", {slug: each.title for slug, each in LESSONS.items()})
_CONTROLS = {
    slug: {
        c.name: Setting.choice(f"lesson.{slug}.{c.name}", c.label, c.titles, c.default)
        for c in lesson.controls
    }
    for slug, lesson in LESSONS.items()
}


def _compressed(name: str) -> tuple[bytes, str]:
    """Return a file of the site compressed, and its entity tag."""
    content = site_file(name)
    return gzip.compress(content, 6), f'W/"{hashlib.sha256(content).hexdigest()[:20]}"'


async def _serve(request: Request) -> Response:
    """Send a file of the site. Each is made once, when it is first asked for."""
    name = request.path_params["name"]
    if name not in SITE_FILES:
        return Response("The lessons have no such file.", 404, media_type="text/plain")
    if name not in _FILES or (_FILES[name].done() and _FILES[name].exception()):
        _FILES[name] = _THREADS.submit(_compressed, name)
    content, tag = await asyncio.shield(asyncio.wrap_future(_FILES[name]))
    headers = {"etag": tag, "cache-control": "no-cache", "vary": "accept-encoding"}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
    else:
        content = gzip.decompress(content)
    return Response(content, headers=headers, media_type=_TYPES[name.rpartition(".")[2]])


LESSONS_ROUTE = Route(_FOLDER + "/{name}", _serve)


@cache
def _component() -> Callable[..., Any]:
    script = asset("lessons/embed.js") + "export default mountLessons;\n"
    return st.components.v2.component("mdidm_lessons", js=script, isolate_styles=False)


def _player() -> Any:
    """Return the address of this session's frame, and its number of loads."""
    return st.session_state.setdefault("lessons", {"address": "", "visit": 0})


def _values(slug: str) -> dict[str, Any]:
    return {name: setting.get() for name, setting in _CONTROLS.get(slug, {}).items()}


def _address(slug: str) -> str:
    values = {name: f"{v:g}" if isinstance(v, float) else v for name, v in _values(slug).items()}
    return f"{_FOLDER}/index.html?{urlencode({'lesson': slug} | values)}"


def _keep_place(event: str = "place") -> str:
    """Keep the lesson and the values that the player reported, and return the lesson's slug."""
    place = st.session_state["lessons player"][event]
    slug: str = _OPEN.check(place["lesson"])
    _OPEN.set(slug)
    for name, setting in _CONTROLS[slug].items():
        setting.set(place["values"][name])
    _player()["address"] = _address(slug)
    return slug


def _open_in_compare() -> None:
    slug = _keep_place("compare")
    slide = LESSONS[slug].slide(**_values(slug))
    show_in_compare(*slide.pair, *slide.metrics)
    look_at(slide.metrics[0].name, slide.cell)


def show_lessons() -> None:
    """Draw the player. It starts anew only if something other than itself changed its settings."""
    player = _player()
    linked = None if player["visit"] else st.query_params.get("lesson")  # later it is outdated
    if linked in LESSONS:
        _OPEN.set(linked)
    chosen = _OPEN.get()
    slug = linked or chosen  # a mistyped one is passed on, and the player says so
    if player["address"] != _address(slug):
        player["address"] = _address(slug)
        player["visit"] += 1
    handlers = {"on_place_change": _keep_place, "on_compare_change": _open_in_compare}
    _component()(key="lessons player", data=dict(player), **handlers)
