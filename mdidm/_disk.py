"""Writing a file safely."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mdidm._errors import InputError


class Unwritable(InputError):
    """A file could not be written. The message names it."""


def writable(name: str | os.PathLike[str], inputs: Iterable[str | None] = ()) -> Path:
    """The real path of an output, checked before any work is done. Nothing is left on disk.

    Raises an InputError if it is a folder or one of the `inputs`, or if it cannot be written.
    """
    path = Path(os.path.realpath(name))
    if os.path.isdir(path):
        raise InputError(f"{name} is a folder. Name a file.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{name}: its folder does not exist.")
    if path in [Path(os.path.realpath(each)) for each in inputs if each]:
        raise InputError(f"{name} is the input. Write to another file.")
    with writing(name):
        if path.is_file() or not path.exists():  # a pipe or a device needs no room in its folder
            tempfile.TemporaryFile(dir=path.parent).close()
    return path


@contextmanager
def writing(name: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into an InputError that names the file."""
    try:
        yield
    except OSError as error:
        raise Unwritable(f"{name} cannot be written: {error.strerror or error}.") from None


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Whoever opens `path` finds its old content or all of the new, even after a crash."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{secrets.token_hex(8)}.part"
    with writing(path):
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
