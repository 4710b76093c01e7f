"""One visitor's graphs and settings, and the file that holds them."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass, field

from mdidm import _limits, _migrations
from mdidm._errors import InputError
from mdidm._graphs import ArrayReader, Collection, bytes_held, pack
from mdidm._recipes import _json
from mdidm._recipes._json import JSON

VERSION = 3

#: Room in a file for the settings, on top of the limit on graphs.
_SETTINGS_BYTES = 5 * _limits.MB
_DAMAGED = "This workspace file is damaged or cut short. Save it again."
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def _parsed_size(text: bytes) -> int:
    """Estimate the memory that JSON takes once read, which can be twenty times its length."""
    return len(text) + 64 * sum(map(text.count, (b",", b":", b"[", b"{")))


def _file_limit() -> int:
    return _limits.workspace_bytes() + _SETTINGS_BYTES


def _too_large() -> str:
    return (
        f"This workspace is larger than the limit of {_limits.workspace_bytes() // _limits.MB:,} "
        "MB. Remove some graphs from it where it was made, and save it again."
    )


@dataclass
class Workspace:
    """`settings` is any JSON. `data` and `notes` are keyed by each collection's digest."""

    settings: dict[str, JSON] = field(default_factory=dict)
    data: dict[str, Collection] = field(default_factory=dict)
    notes: dict[str, JSON] = field(default_factory=dict)
    _sizes: dict[str, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def size(self) -> int:
        """About how many bytes the collections and their notes take."""
        return sum(map(self.size_of, self.data))

    def size_of(self, digest: str) -> int:
        """Estimate how many bytes one collection and its note take."""
        if digest not in self._sizes:
            self._sizes[digest] = _size(self.data[digest], self.notes.get(digest))
        return self._sizes[digest]

    def add(self, collection: Collection, note: JSON = None) -> str:
        """Keep a collection, once, and return its digest. A refusal changes nothing."""
        note = _json.plain(note, "An import report")
        needed = _size(collection, note)
        limit = _limits.workspace_bytes()
        digest = collection.digest if needed <= limit else ""  # so that a refusal is quick
        used = self.size - (self._sizes[digest] if digest in self.data else 0)
        if used + needed > limit:
            raise InputError(
                f"These graphs take {needed / _limits.MB:,.1f} MB, and the workspace has "
                f"{max(limit - used, 0) / _limits.MB:,.1f} of its {limit // _limits.MB:,} MB left. "
                "Remove other graphs, load fewer, or use mdidm from Python."
            )
        self.data[digest] = collection
        self.notes[digest] = note
        self._sizes[digest] = needed
        return digest

    def remove(self, digest: str) -> None:
        """Forget a collection, if it is there."""
        self.data.pop(digest, None)
        self.notes.pop(digest, None)
        self._sizes.pop(digest, None)

    def migrate_settings(self) -> None:
        """Bring up to date those settings of an earlier release that need their files loaded."""
        _migrations.update_digests(self.settings, dict(self.data))
        _migrations.apply_map_atoms(self.settings, self.data, self.notes, self.add)

    def to_bytes(self) -> bytes:
        """Return the file: a line with the version, then a line of JSON and arrays, compressed."""
        entries = []
        numbers: list[bytes] = []
        for digest, collection in self.data.items():
            description = pack(collection, numbers)
            note = _json.plain(self.notes.get(digest), "An import report")
            entries.append({"digest": digest, "note": note, "collection": description})
        settings = _json.plain_object(self.settings, "The settings")
        text = _json.write({"settings": settings, "data": entries})
        if _parsed_size(text) + sum(map(len, numbers)) > _file_limit():
            raise InputError(_too_large())  # it could not be opened again
        content = zlib.compress(b"".join([text, b"\n", *numbers]), 3)
        return b"mdidm workspace %d\n" % VERSION + content

    @classmethod
    def from_bytes(cls, saved: bytes) -> Workspace:
        """Open a saved workspace whole, or raise an InputError."""
        heading = re.match(rb"mdidm workspace ([1-9][0-9]{0,5})\n", saved)
        if heading is None:
            raise InputError("This is not a workspace file that mdidm saved.")
        _json.require_version(int(heading[1]), VERSION, "workspace")
        limit = min(_file_limit(), _limits.unpacked_bytes())
        content = _json.inflate(saved[heading.end() :], limit, _DAMAGED, _too_large())
        text, _, numbers = content.partition(b"\n")
        del content
        if _parsed_size(text) + len(numbers) > _file_limit():
            raise InputError(_too_large())
        try:
            return cls._restore(_json.read(text, _DAMAGED), numbers, int(heading[1]))
        except InputError:
            raise
        except _MALFORMED:
            raise InputError(_DAMAGED) from None

    @classmethod
    def _restore(cls, index: JSON, numbers: bytes, version: int) -> Workspace:
        """Return the workspace of a file's index and arrays, each collection checked by digest."""
        workspace = cls(_json.plain_object(index["settings"], "The settings"))
        reader = ArrayReader(numbers)
        renamed = {}
        for entry in index["data"]:
            note = _json.plain(entry["note"], "An import report")
            collection, saved = _migrations.unpack_collection(entry["collection"], reader, version)
            note = _migrations.current_note(note, collection, version)
            # The same graphs can take somewhat more once reopened, and whatever was saved opens.
            size = _size(collection, note)
            if workspace.size + size > 2 * _limits.workspace_bytes():
                raise InputError(_too_large())
            digest = collection.digest
            if saved != entry["digest"]:
                raise InputError(_DAMAGED)
            renamed[saved] = digest
            workspace.data[digest] = collection
            workspace.notes[digest] = note
            workspace._sizes[digest] = size
        if len(reader.rest):
            raise InputError(_DAMAGED)
        _migrations.replace_digests(workspace.settings, renamed)
        return workspace


def _size(collection: Collection, note: JSON) -> int:
    return bytes_held(collection) + _parsed_size(_json.write(note))
