"""The route from which a view gets its script and its answers, and which keeps its state."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from mdidm._errors import InputError, SolverError
from mdidm._ui._address import query_text
from mdidm._ui._visitor import Visitor, acting_for
from mdidm._ui._work import cached
from mdidm._view import State, asset, check_state, script

ROUTE = "mdidm-view"
_MOST_BYTES = 1_000_000


@dataclass(eq=False)
class Connection:
    """What the route finds under a view's token. It lives as long as the tab's session."""

    who: Visitor
    identity: Callable[[], str]  # these two are those of `PageView`
    save: Callable[[State], bool]
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    number: int = 0  # of the last state that was saved


CONNECTIONS: WeakValueDictionary[str, Connection] = WeakValueDictionary()


@cache
def module() -> str:
    """Return the view as a JavaScript module that also brings its style sheet."""
    style = json.dumps(asset("view/view.css"))
    sheet = f"const sheet = new CSSStyleSheet();\nsheet.replaceSync({style});\n"
    return f"{sheet}document.adoptedStyleSheets.push(sheet);\n{script()}export {{ mountInApp }};\n"


def _record(connection: Connection, question: dict[str, Any]) -> dict[str, Any]:
    """Keep the state, unless the page has gone on to other graphs since it was sent."""
    if type(question.get("number")) is not int:
        raise InputError("A state must have a number.")
    is_current = question.get("subject") == connection.identity()
    rerun = is_current and connection.save(check_state(question.get("state")))
    connection.number = question["number"]
    return {"query": query_text(), "rerun": rerun}


def reply(connection: Connection, question: dict[str, Any]) -> str:
    """Return the answer to a message from a view, as JSON."""
    view = connection.who.view
    with acting_for(connection.who):
        try:
            if question.get("want") == "record":
                answer = _record(connection, question)
            elif view is None:
                raise InputError("The page has moved on.")
            elif question.get("want") == "stops":
                return str(cached(view.stops_text))
            else:
                state = check_state(question.get("state"))
                answer = view.answer(str(question.get("want")), state, question.get("order"))
        except (InputError, SolverError) as error:
            answer = {"error": str(error)}
    return json.dumps(answer, separators=(",", ":"))


async def _serve(request: Request) -> Response:
    if request.method != "POST":
        headers = {"Cache-Control": "public, max-age=31536000, immutable"}
        return Response(module(), media_type="text/javascript", headers=headers)
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MOST_BYTES:
                return Response(status_code=413)
        question = json.loads(body)
    except (ValueError, RecursionError, ClientDisconnect):
        return Response(status_code=400)
    token = question.get("token") if isinstance(question, dict) else None
    if (connection := CONNECTIONS.get(str(token))) is None:
        return Response(status_code=404)
    answer = await run_in_threadpool(reply, connection, question)
    return Response(answer, media_type="application/json")


#: Under any prefix, since the app may have a base path.
VIEW_ROUTE = Route(f"/{{prefix:path}}{ROUTE}", _serve, methods=["GET", "POST"])
