"""JSON that comes from a place that cannot be trusted, and the links that hold it."""

import base64
import json
import math
import re
import zlib
from typing import Any, TypeAlias

import numpy as np

from mdidm._errors import InputError

JSON: TypeAlias = Any  # None, a bool, number or string, or lists and string-keyed dicts of these

MAX_DEPTH = 32
#: A link is this version, a dot, and compressed JSON in base64.
_LINK_VERSION = 1
#: Common proxies refuse a request line of more than 8 kB.
_LONGEST_LINK = 7500
_MAX_UNPACKED = 250_000
_TOO_LARGE = "These settings are too large for a link. Save the workspace to a file instead."
_DAMAGED = "This link is damaged or cut short. Copy the whole of it again."


def plain(value: Any, what: str, depth: int = 0) -> JSON:
    """Return a copy of `value` in JSON's own types, which reads back equal once it is written."""
    if depth > MAX_DEPTH:
        raise InputError(f"{what} cannot be nested more than {MAX_DEPTH} levels deep.")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return [plain(item, what, depth + 1) for item in value]
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise InputError(f"{what} can only have text as keys.")
        return {plain(key, what): plain(item, what, depth + 1) for key, item in value.items()}
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InputError(f"{what} cannot hold text that is not valid Unicode.") from None
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise InputError(f"{what} cannot hold the number {value}.")
    elif isinstance(value, int):
        if value.bit_length() > 1000:
            raise InputError(f"{what} cannot hold a number of {value.bit_length():,} bits.")
    elif value is not None:
        raise InputError(f"{what} cannot hold a {type(value).__name__}.")
    return value


def plain_object(value: Any, what: str) -> dict[str, JSON]:
    """Return a `plain` copy of a dictionary."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object, not a {type(value).__name__}.")
    return dict(plain(value, what))


def write(value: JSON) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=str).encode()


def read(text: bytes, damaged: str) -> JSON:
    try:
        return json.loads(text.decode())
    except (ValueError, RecursionError):
        raise InputError(damaged) from None


def inflate(packed: bytes, limit: int, damaged: str, too_large: str) -> bytes:
    """Unpack one whole zlib stream, giving up after `limit` bytes."""
    reader = zlib.decompressobj()
    try:
        content = reader.decompress(packed, limit + 1)
    except zlib.error:
        raise InputError(damaged) from None
    if len(content) > limit:
        raise InputError(too_large)
    if not reader.eof or reader.unused_data:
        raise InputError(damaged)
    return content


def require_version(found: int, known: int, what: str) -> None:
    if found > known:
        raise InputError(
            f"This {what} has format version {found}, from a newer mdidm; this one reads up to "
            f"version {known}. Upgrade mdidm to open it."
        )


def encode_link(settings: dict[str, Any]) -> str:
    """Return the settings as text for an address, or raise an InputError if they are too large."""
    content = write(plain_object(settings, "A link's settings"))
    packed = base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
    text = f"{_LINK_VERSION}.{packed}"
    if len(content) > _MAX_UNPACKED or len(text) > _LONGEST_LINK:
        raise InputError(_TOO_LARGE)
    return text


def decode_link(text: str) -> dict[str, Any]:
    """Return the settings in a link, as plain JSON whose meaning the caller has yet to check."""
    parts = isinstance(text, str) and re.fullmatch(r"([1-9][0-9]{0,5})\.(.*)", text.strip())
    if not parts:
        raise InputError(_DAMAGED)
    require_version(int(parts[1]), _LINK_VERSION, "link")
    if len(parts[0]) > _LONGEST_LINK:
        raise InputError(_TOO_LARGE)
    try:
        packed = base64.b64decode(parts[2] + "=" * (-len(parts[2]) % 4), b"-_", validate=True)
    except ValueError:
        raise InputError(_DAMAGED) from None
    content = inflate(packed, _MAX_UNPACKED, _DAMAGED, _TOO_LARGE)
    return plain_object(read(content, _DAMAGED), "A link's settings")
