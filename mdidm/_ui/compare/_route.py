"""Lead links to the former page "Accuracy and cost" to Compare's view "Approximation"."""

from contextlib import suppress
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from mdidm._errors import InputError
from mdidm._migrations import approximation_settings
from mdidm._recipes import decode_link, encode_link
from mdidm._ui._address import LINK_PARAMETER


async def _redirect(request: Request) -> Response:
    link = request.query_params.get(LINK_PARAMETER, "")
    with suppress(InputError):  # Compare will say what is wrong with the link
        link = encode_link(approximation_settings(decode_link(link) if link else {}))
    return RedirectResponse(f"./?{urlencode({LINK_PARAMETER: link})}")


ACCURACY_ROUTE = Route("/{prefix:path}accuracy", _redirect)
