"""The route from which a view gets its script and its answers, and which keeps its state."""

import json
from functools import cache
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from mdidm._errors import InputError, SolverError
from mdidm._ui._address import query_text
from mdidm._ui._visitor import acting_for
from mdidm._ui.view._component import DESKS, ROUTE, Desk
from mdidm._view import check_state, script, style

_MOST_BYTES = 1_000_000


@cache
def _module() -> str:
    sheet = f"const sheet = new CSSStyleSheet();\nsheet.replaceSync({json.dumps(style())});\n"
    return f"{sheet}document.adoptedStyleSheets.push(sheet);\n{script()}export default mdidm;\n"


def _record(desk: Desk, question: dict[str, Any]) -> dict[str, Any]:
    """Keep the state, unless the page has gone on to other graphs since it was sent."""
    number = question.get("number")
    if type(number) is not int:
        raise InputError("A state must have a number.")
    is_current = question.get("subject") == desk.identity()
    rerun = is_current and desk.save(check_state(question.get("state")))
    desk.number = number
    return {"query": query_text(), "rerun": rerun}


def reply(desk: Desk, question: dict[str, Any]) -> dict[str, Any]:
    """Return the answer to a message from a view."""
    with acting_for(desk.who):
        try:
            if question.get("want") == "record":
                return _record(desk, question)
            if desk.who.view is None:
                raise InputError("The page has moved on.")
            state = check_state(question.get("state"))
            answer = desk.who.view.answer(str(question.get("want")), state, question.get("order"))
            return dict(answer)
        except (InputError, SolverError) as error:
            return {"error": str(error)}


def _reply_as_text(desk: Desk, question: dict[str, Any]) -> str:
    return json.dumps(reply(desk, question), separators=(",", ":"))


async def _serve(request: Request) -> Response:
    if request.method != "POST":
        headers = {"Cache-Control": "public, max-age=31536000, immutable"}
        return Response(_module(), media_type="text/javascript", headers=headers)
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
    if (desk := DESKS.get(str(token))) is None:
        return Response(status_code=404)
    answer = await run_in_threadpool(_reply_as_text, desk, question)
    return Response(answer, media_type="application/json")


#: Under any prefix, since the app may have a base path.
VIEW_ROUTE = Route(f"/{{prefix:path}}{ROUTE}", _serve, methods=["GET", "POST"])
