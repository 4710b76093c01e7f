"""Writing a file safely."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mdidm._errors import InputError


class Unwritable(InputError):
    """A file could not be written. The message names it."""


def _is_same(path: Path, other: Path) -> bool:
    """Tell whether two names lead to one file, through links or on a disk that ignores case."""
    try:
        return path.samefile(other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)


def _refuse_input(name: str | os.PathLike[str], path: Path, source: Path) -> None:
    inside = source.rglob("*") if os.path.isdir(source) and os.path.exists(path) else ()
    if any(_is_same(path, file) for file in (source, *inside)):
        raise InputError(f"{name} is the input. Write to another file.")
    if any(_is_same(folder, source) for folder in path.parents):
        raise InputError(
            f"{name} is inside the input {source}, and would be read with it next time. "
            "Write to another folder."
        )


def writable(name: str | os.PathLike[str], inputs: Iterable[str] = ()) -> Path:
    """Return the real path of an output, checked before any work. Nothing is left on disk.

    Raises an InputError if it is a folder, is one of the `inputs` or inside one, or cannot be
    written.
    """
    path = Path(os.path.realpath(name))
    if os.path.isdir(path):
        raise InputError(f"{name} is a folder. Name a file.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{name}: its folder does not exist.")
    for source in inputs:
        _refuse_input(name, path, Path(source))
    with writing(name):
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{name} is read-only. Write to another file.")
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


def _copy_permissions(old: Path, new: Path) -> None:
    """Give a file the mode of the one that it will replace, and its owner where that is allowed."""
    if not old.exists():
        return
    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    new.chmod(status.st_mode & 0o777)


def move_into_place(finished: Path, path: str | os.PathLike[str]) -> None:
    """Replace `path` in one step by a file on the same disk, and keep its permissions."""
    target = Path(os.path.realpath(path))
    with writing(path):
        with finished.open("rb+") as stream:
            os.fsync(stream.fileno())
        _copy_permissions(target, finished)
        finished.replace(target)


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Write so that whoever opens `path` finds its old content or all of the new."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{secrets.token_hex(8)}.part"
    with writing(path):
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            target.write_bytes(data)
            return
        try:
            # The old file may be private, so nobody else reads the new one before it has its mode.
            scratch.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            scratch.write_bytes(data)
            move_into_place(scratch, path)
        finally:
            scratch.unlink(missing_ok=True)
