"""Settings as text for a URL: the format version, a dot, and compressed JSON in base64."""

import base64
import re
import zlib
from typing import Any

from mdidm._errors import InputError
from mdidm._recipes import _json

VERSION = 1

#: Common proxies refuse a request line of more than 8 kB.
MAX_LENGTH = 7500
_MAX_UNPACKED = 250_000

_TOO_LARGE = "These settings are too large for a link. Save the workspace to a file instead."
_DAMAGED = "This link is damaged or cut short. Copy the whole of it again."


def encode_link(settings: dict[str, Any]) -> str:
    """The settings as text for an address. Raises an InputError if they are too large for one."""
    content = _json.write(_json.plain_object(settings, "A link's settings"))
    text = f"{VERSION}." + base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
    if len(content) > _MAX_UNPACKED or len(text) > MAX_LENGTH:
        raise InputError(_TOO_LARGE)
    return text


def decode_link(text: str) -> dict[str, Any]:
    """The settings in a link. They are plain JSON, whose meaning the caller has yet to check."""
    parts = isinstance(text, str) and re.fullmatch(r"([1-9][0-9]{0,5})\.(.*)", text.strip())
    if not parts:
        raise InputError(_DAMAGED)
    _json.require_version(int(parts[1]), VERSION, "link")
    if len(parts[0]) > MAX_LENGTH:
        raise InputError(_TOO_LARGE)
    try:
        packed = base64.b64decode(parts[2] + "=" * (-len(parts[2]) % 4), b"-_", validate=True)
    except ValueError:
        raise InputError(_DAMAGED) from None
    content = _json.inflate(packed, _MAX_UNPACKED, _DAMAGED, _TOO_LARGE)
    return _json.plain_object(_json.read(content, _DAMAGED), "A link's settings")
