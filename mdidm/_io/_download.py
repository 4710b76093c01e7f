"""TU data sets by name, through a cache in the user's cache folder."""

import http.client
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from mdidm._disk import write_atomically
from mdidm._errors import InputError
from mdidm._io._files import Source
from mdidm._io._read import Import, checked_options, read
from mdidm._limits import MB, unpacked_bytes
from mdidm._text import shown
from mdidm._types import Progress

#: The data sets that the app offers.
KNOWN: tuple[str, ...] = ("MUTAG", "PTC_MR", "ENZYMES", "PROTEINS", "BZR", "COX2", "DHFR", "AIDS")
KNOWN += ("NCI1", "IMDB-BINARY", "IMDB-MULTI")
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
    """Return whether a name may be that of a TU data set, and so part of an address."""
    return isinstance(name, str) and bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name))


def cached_path(name: str) -> Path:
    """Return where a TU data set is kept once it is downloaded."""
    folder = os.environ.get("MDIDM_CACHE_DIR") or platformdirs.user_cache_dir("mdidm")
    return Path(folder, "tu", f"{name}.zip")


def is_known(name: str) -> bool:
    """Return whether a name is that of a common TU data set, or of one in the cache."""
    return name in (*KNOWN, *_ALSO_KNOWN.split()) or os.path.isfile(cached_path(name))


def _chunks(address: str) -> Iterator[tuple[bytes, float]]:
    """Yield each piece of a download, with the fraction that has arrived."""
    deadline = time.monotonic() + DEADLINE
    size = 0
    try:
        with urllib.request.urlopen(address, timeout=TIMEOUT) as response:
            expected = response.length or 0
            while chunk := response.read1(1 << 16):
                size += len(chunk)
                if max(expected, size) > unpacked_bytes():
                    raise ValueError(f"it exceeds the limit of {unpacked_bytes() // MB:,} MB")
                if time.monotonic() > deadline:
                    raise ValueError("timed out")
                yield chunk, size / (expected or size + MB)
    except urllib.error.HTTPError as error:
        error.close()
        missing = "there is no such data set; names are case-sensitive"
        raise InputError(missing if error.code == 404 else f"HTTP status {error.code}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(str(getattr(error, "reason", error))) from None
    if size < expected:
        raise InputError("the connection closed early")


def _checked(source: Source) -> Import:
    """Read a data set. Only one that reads is worth caching, not a proxy's error page."""
    if not source.data.startswith(b"PK") or (result := read(source)).format != "TU":
        raise InputError("the answer is not a zip of a TU data set")
    return result


def _fetch(name: str, progress: Progress) -> tuple[Source, Import]:
    """Return a TU data set's zip and what it holds, from the cache or else from the server."""
    path = cached_path(name)
    with suppress(OSError, InputError):  # a missing or damaged copy is downloaded again
        source = Source(path.name, path.read_bytes())
        return source, _checked(source)
    base = os.environ.get("MDIDM_TU_URL") or _ADDRESS
    if not base.startswith(("http://", "https://")):
        raise InputError("MDIDM_TU_URL must start with http:// or https://.")
    address = f"{base.rstrip('/')}/{name}.zip"
    data = bytearray()
    try:
        for chunk, done in _chunks(address):
            data += chunk
            progress(0.9 * done)
        result = _checked(source := Source(path.name, bytes(data)))
    except InputError as error:
        raise InputError(
            f"The TU data set {name} could not be downloaded ({str(error).rstrip('.')}). Fetch "
            f"{address} yourself, then upload that file or give its path."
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
        raise InputError(f"{shown(name)} is not the name of a TU data set, such as MUTAG.")
    options = checked_options(options)
    progress = progress or (lambda done: None)
    source, result = _fetch(name, progress)
    result = read(source, options, like=like) if like or options else result
    progress(1.0)
    return result
