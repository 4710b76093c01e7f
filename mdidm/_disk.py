"""Writing a file safely."""

import os
import secrets
from pathlib import Path

from mdidm._errors import InputError


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Whoever opens `path` finds its old content or all of the new, even after a crash."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            target.write_bytes(data)
            return
        try:
            with scratch.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode & 0o777)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
