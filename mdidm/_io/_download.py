"""TU data sets by name, through a cache in the user's cache folder."""

import http.client
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from mdidm._disk import write_atomically
from mdidm._errors import InputError
from mdidm._io._files import Source
from mdidm._io._read import Import, read
from mdidm._limits import MB, unpacked_bytes
from mdidm._text import shown
from mdidm._types import Progress

KNOWN = (
    "MUTAG",
    "PTC_MR",
    "ENZYMES",
    "PROTEINS",
    "BZR",
    "COX2",
    "DHFR",
    "AIDS",
    "NCI1",
    "IMDB-BINARY",
    "IMDB-MULTI",
)
_ALSO_KNOWN = """
    BZR_MD COIL-DEL COIL-RAG COLLAB COLORS-3 COX2_MD Cuneiform DD DHFR_MD ER_MD FIRSTMM_DB
    FRANKENSTEIN Fingerprint Letter-high Letter-low Letter-med MSRC_21 MSRC_21C MSRC_9 Mutagenicity
    NCI109 PROTEINS_full PTC_FM PTC_FR PTC_MM QM9 REDDIT-BINARY REDDIT-MULTI-12K REDDIT-MULTI-5K
    SYNTHETIC SYNTHETICnew Synthie TRIANGLES ZINC_full ZINC_test ZINC_train ZINC_val
"""
_ADDRESS = "https://www.chrsmrrs.com/graphkerneldatasets"
#: Seconds of silence, and seconds in all, after which a download is given up.
TIMEOUT = 15.0
DEADLINE = 900.0


def is_tu_name(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name))


def cached_path(name: str) -> Path:
    folder = os.environ.get("MDIDM_CACHE_DIR") or platformdirs.user_cache_dir("mdidm")
    return Path(folder, "tu", f"{name}.zip")


def is_known(name: str) -> bool:
    """Tell whether a name is that of a common TU data set, or of one that was downloaded before."""
    return name in (*KNOWN, *_ALSO_KNOWN.split()) or os.path.isfile(cached_path(name))


class DownloadError(InputError):
    """A data set that did not arrive. The message says which file to fetch instead."""


class _Failed(Exception):
    """Why a download did not arrive. Errors of the progress callback are not among these."""


def _open(address: str) -> Any:
    try:
        return urllib.request.urlopen(address, timeout=TIMEOUT)
    except urllib.error.HTTPError as error:
        error.close()
        missing = "there is no such data set; names are case-sensitive"
        raise _Failed(missing if error.code == 404 else f"HTTP status {error.code}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _Failed(getattr(error, "reason", error)) from None


def _download(address: str, progress: Progress | None) -> bytes:
    data = bytearray()
    deadline = time.monotonic() + DEADLINE
    with _open(address) as response:
        expected = response.length or 0
        while True:
            if max(expected, len(data)) > unpacked_bytes():
                raise _Failed(f"it is larger than the limit of {unpacked_bytes() // MB:,} MB")
            if time.monotonic() > deadline:
                raise _Failed("timed out")
            try:
                chunk = response.read1(1 << 16)
            except (OSError, http.client.HTTPException) as error:
                raise _Failed(error) from None
            if not chunk:
                break
            data += chunk
            if progress is not None:
                progress(0.9 * len(data) / (expected or len(data) + MB))
    if len(data) < expected:
        raise _Failed("the connection closed early")
    return bytes(data)


def _checked(source: Source) -> Import:
    """Only a data set that reads is worth caching, not a proxy's error page."""
    if not source.data.startswith(b"PK"):
        raise InputError("the answer is not a zip")
    result = read(source)
    if result.format != "TU":
        raise InputError("the answer is not a TU data set")
    return result


def _fetch(name: str, progress: Progress | None) -> tuple[Source, Import]:
    path = cached_path(name)
    with suppress(OSError, InputError):  # a missing or damaged copy is downloaded again
        source = Source(path.name, path.read_bytes())
        return source, _checked(source)
    base = os.environ.get("MDIDM_TU_URL") or _ADDRESS
    if not base.startswith(("http://", "https://")):
        raise InputError("MDIDM_TU_URL must start with http:// or https://.")
    address = f"{base.rstrip('/')}/{name}.zip"
    try:
        source = Source(path.name, _download(address, progress))
        try:
            result = _checked(source)
        except InputError as error:
            raise _Failed(str(error).rstrip(".")) from None
    except _Failed as error:
        raise DownloadError(
            f"{name} could not be downloaded ({error}). Fetch {address} yourself, then upload "
            "that file or give its path."
        ) from None
    with suppress(OSError, InputError):  # a read-only cache only costs another download
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, source.data)
    return source, result


def fetch_tu(
    name: str,
    progress: Progress | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    like: Mapping[str, str] | None = None,
) -> Import:
    """Return a TU data set, downloaded unless it is cached. The keywords are those of `read`."""
    if not is_tu_name(name):
        raise InputError(
            f"{shown(name)} is not the name of a TU data set, such as MUTAG: those have only "
            "letters, digits, - and _."
        )
    source, result = _fetch(name, progress)
    if like or any(value not in (None, "") for value in (options or {}).values()):
        result = read(source, options, like=like)
    if progress is not None:
        progress(1.0)
    return result
