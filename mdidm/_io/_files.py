"""From bytes to plain files and their text: archives, compression and encodings."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mdidm._drafts import Ambiguous
from mdidm._errors import InputError
from mdidm._limits import MB, unpacked_bytes

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_COMPRESSED |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_MOST_MEMBERS = 200_000
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1b]")


@dataclass(frozen=True)
class Source:
    """A file's content. The name is for messages and for pairing files; it is never opened."""

    name: str
    data: bytes


@dataclass
class File:
    """A plain file, as the formats see it."""

    name: str
    data: bytes

    @cached_property
    def text(self) -> str:
        return decode(self.data)

    @cached_property
    def head(self) -> str:
        """The beginning of the text, in which a format looks for its evidence."""
        return self.text[:20_000].lstrip()


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Put a file's name in front of what is found wrong with it."""
    try:
        yield
    except Ambiguous as error:
        raise Ambiguous(error.choice, f"{name}: {error.place}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def base_name(name: str) -> str:
    return re.sub(r"\.(gz|bz2|xz)$", "", re.split(r"[/\\]", name)[-1], flags=re.IGNORECASE)


def stem(name: str) -> str:
    return re.sub(r"(?<=.)\.\w{1,8}$", "", base_name(name))


def is_clutter(name: str) -> bool:
    """Whether a member of an archive or folder is a system file, a backup or documentation."""
    parts = re.split(r"[/\\]", name.lower())
    hidden = any(part == "__macosx" or re.match(r"\.[^.]|~\$", part) for part in parts)
    about = r"(readme|licen[cs]e|citation|meta\.|thumbs\.db|desktop\.ini).*|.*(~|\.(md|pdf|png))"
    return hidden or bool(re.fullmatch(about, parts[-1]))


class _Unpacker:
    def __init__(self) -> None:
        self.left = unpacked_bytes()
        self.members = 0

    def spend(self, size: int, members: int = 0) -> None:
        self.left -= size
        self.members += members
        if self.left < 0:
            raise InputError(
                f"It unpacks to more than the limit of {unpacked_bytes() // MB:,} MB. "
                "Use a part of the data."
            )
        if self.members > _MOST_MEMBERS:
            raise InputError(f"It holds more than the limit of {_MOST_MEMBERS:,} files.")

    def inflate(self, data: bytes, opener: Any) -> bytes:
        if opener is gzip.open and (declared := int.from_bytes(data[-4:], "little")) > self.left:
            # Beyond deflate's best ratio, the figure only shows that the file is truncated.
            self.spend(declared if declared <= 1100 * len(data) else 0)
        size = 0
        with opener(io.BytesIO(data)) as stream:  # measure first, holding nothing
            while chunk := stream.read(1 << 20):
                self.spend(len(chunk))
                size += len(chunk)
        with opener(io.BytesIO(data)) as stream:
            return bytes(stream.read(size))

    def unzip(self, source: Source) -> list[Source] | None:
        """The members, or None for a format that is a zip inside."""
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            members = [m for m in archive.infolist() if not m.filename.endswith("/")]
            self.spend(sum(member.file_size for member in members), len(members))
            if any(member.flag_bits & 1 for member in members):
                raise InputError("The zip is protected by a password. Unpack it first.")
            # Python inflates the other methods without a bound, whatever size is declared.
            if any(m.compress_type not in (0, zipfile.ZIP_DEFLATED) for m in members):
                raise InputError("The zip uses an unusual compression. Zip it again with deflate.")
            names = [member.filename for member in members]
            if "xl/workbook.xml" in names:
                return None
            if "data.pkl" in map(base_name, names):
                raise InputError("This is a pickle, which is never opened. Export it as GraphML.")
            if names and all(n.endswith(".npy") for n in names) and not source.name.endswith("zip"):
                return None
            found = []
            for member in members:
                if not is_clutter(member.filename):
                    with archive.open(member) as stream:
                        data = stream.read(member.file_size)
                    found.append(Source(f"{source.name}/{member.filename}", data))
            return found

    def untar(self, source: Source) -> list[Source]:
        found = []
        with tarfile.open(fileobj=io.BytesIO(source.data), mode="r:") as archive:
            for member in archive:
                self.spend(member.size if member.issparse() else 0, 1)
                wanted = member.isfile() and not is_clutter(member.name)
                if wanted and (stream := archive.extractfile(member)):
                    found.append(Source(f"{source.name}/{member.name}", stream.read()))
        return found

    def members_of(self, source: Source) -> list[Source] | None:
        try:
            for magic, opener in _COMPRESSED.items():
                if source.data.startswith(magic):
                    return [Source(source.name, self.inflate(source.data, opener))]
            if source.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                return self.unzip(source)
            return self.untar(source) if source.data[257:263] in (b"ustar\0", b"ustar ") else None
        except InputError:
            raise
        except (*_DAMAGED, NotImplementedError, OverflowError, ValueError) as error:
            raise InputError(f"The archive is truncated or damaged ({error}).") from None

    def unpack(self, source: Source, depth: int = 0) -> list[Source]:
        with blame(source.name):
            members = self.members_of(source)
            if members is None:
                return [source]
            if depth >= 4:
                raise InputError("Archives are nested too deeply. Unpack them first.")
            if not members:
                raise InputError("The archive holds no graph files.")
        members.sort(key=lambda member: natural(member.name))
        return [file for member in members for file in self.unpack(member, depth + 1)]


def natural(name: str) -> list[str]:
    """A sort key that puts g2 before g10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def unpack(sources: Sequence[Source]) -> list[File]:
    """Every plain file in `sources`. All of them share one limit on the unpacked size."""
    unpacker = _Unpacker()
    return [File(f.name, f.data) for source in sources for f in unpacker.unpack(source)]


def _encodings(data: bytes) -> list[str]:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ["utf-32"]
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    head = data[:200]
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if 4 * head[high::2].count(0) > len(head) and 0 not in head[low::2]:
            return [encoding]
    declared = re.match(rb"\s*<\?xml[^>]*encoding=.((?:iso-8859|windows)-\d+)", head, re.IGNORECASE)
    return ["utf-8", *([declared[1].decode()] if declared else []), "cp1252"]


def decode(data: bytes) -> str:
    """The text of a file, with plain line ends."""
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
        if _CONTROL.search(text):
            break
        text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            raise InputError("The file is empty.")
        return text
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old Office file. Save it as .xlsx or CSV.")
    if data.startswith(b"\x80"):
        raise InputError("This is a pickle, which is never opened. Export it as GraphML.")
    raise InputError("This is binary or damaged data, in none of the formats that mdidm reads.")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"The JSON is truncated or damaged at {place}: {error.msg}.") from None
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a graph.") from None
    except ValueError:
        raise InputError("The JSON holds a number with too many digits.") from None
