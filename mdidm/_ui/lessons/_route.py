"""The files of the lessons' site. Each is made once, when it is first asked for."""

import asyncio
import gzip
import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import PurePath

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mdidm._lessons import SITE_FILES, site_file

FOLDER = "/lesson-site"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
#: A room that waits for one lesson must not use up the threads that serve everything else.
_THREADS = ThreadPoolExecutor(len(SITE_FILES), "lessons")
_files: dict[str, Future[tuple[bytes, str]]] = {}


def _packed(name: str) -> tuple[bytes, str]:
    """Return a file compressed, and its entity tag."""
    content = site_file(name)
    return gzip.compress(content, 6), f'W/"{hashlib.sha256(content).hexdigest()[:20]}"'


async def _serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in SITE_FILES:
        return Response("The lessons have no such file.", 404, media_type="text/plain")
    if name not in _files or (_files[name].done() and _files[name].exception()):
        _files[name] = _THREADS.submit(_packed, name)
    content, tag = await asyncio.shield(asyncio.wrap_future(_files[name]))
    headers = {"etag": tag, "cache-control": "no-cache", "vary": "accept-encoding"}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
    else:
        content = gzip.decompress(content)
    return Response(content, headers=headers, media_type=_TYPES[PurePath(name).suffix])


LESSONS_ROUTE = Route(FOLDER + "/{name}", _serve)
