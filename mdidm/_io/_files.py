"""From bytes to plain files and their text: archives, compression and encodings."""

import bz2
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

from mdidm._drafts import Ambiguous, Choice, Reading
from mdidm._errors import InputError
from mdidm._limits import MB, require_memory, unpacked_bytes
from mdidm._text import shown

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_COMPRESSED |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_MOST_MEMBERS = 200_000
#: More lines than this would not fit the app's workspace, whatever they hold.
MOST_LINES = 12_000_000
_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "gb18030": "Chinese, or GBK",
    "cp932": "Japanese, or Shift JIS",
    "utf_16_le": "UTF-16 without its mark, as on Windows",
    "utf_16_be": "the same, big-endian",
}


@dataclass(frozen=True)
class Source:
    """A file's content. The name is for messages and for pairing files; it is never opened."""

    name: str
    data: bytes


@dataclass
class File:
    """A file that is neither compressed nor an archive."""

    name: str
    data: bytes
    reading: Reading

    @cached_property
    def text(self) -> str:
        """The decoded text, with plain line ends. Any encoding but UTF-8 is reported."""
        from bs4 import UnicodeDammit

        require_memory(4 * len(self.data), "Reading this text", "Use a part of it.")
        given = self.reading.answer("encoding").lower()
        # UTF-16 without its mark passes for UTF-8, so it has to be tried first.
        tried = [given] if "utf" in given else ["utf-8", given or "cp1252"]
        # It logs a line unless some encoding gives a text. Any bytes fit Latin-1.
        found = UnicodeDammit(self.data or b" ", user_encodings=[*tried, "l1"])
        text = (found.unicode_markup or "").lstrip("\ufeff").rstrip("\x1a")
        encoding = found.original_encoding
        question = "What is the text's encoding?"
        if not text or text.isspace():
            raise InputError("The file is empty.")
        if "\0" in text or encoding == "l1":
            question = f"This is binary data, or text in an unusual encoding. {question}"
            raise Ambiguous(Choice("encoding", question, _ENCODINGS, None))
        if encoding != "utf-8":
            self.reading.choose("encoding", question, _ENCODINGS, encoding)
            sample = re.search(r"\w{0,20}[^\x00-\x7f]+\w{0,20}", text[:1_000_000])
            example = f", as in {shown(sample[0])}" if sample else ""
            tell = self.reading.note if encoding == given else self.reading.warn
            tell(f"The text was read as {encoding}{example}. The option encoding names another.")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @property
    def head(self) -> str:
        """The beginning of the text, in which a format looks for its evidence."""
        return self.text[:20_000].lstrip()


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Put a file's name in front of what is found wrong with it."""
    place = name and f"{name}: "
    try:
        yield
    except Ambiguous as error:
        raise Ambiguous(error.choice, place + error.place) from None
    except InputError as error:
        raise InputError(f"{place}{error}") from None
    except MemoryError:
        raise InputError(f"{place}There is not enough memory to read it. Use a part.") from None


@contextmanager
def damage(what: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn these errors of a library's parser into an InputError that calls `what` damaged."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"{what} is truncated or damaged ({str(error)[:200]}).") from None


def base_name(name: str) -> str:
    """Return a file's name without its folders and its suffix of compression."""
    return re.sub(r"\.(gz|bz2|xz)$", "", re.split(r"[/\\]", name)[-1], flags=re.IGNORECASE)


def stem(name: str) -> str:
    """Return a file's name without its folders and suffixes."""
    return re.sub(r"(?<=.)\.\w{1,8}$", "", base_name(name))


def suffix(name: str) -> str:
    """Return a file's suffix in lower case, without the dot and without that of compression."""
    return base_name(name).removeprefix(stem(name))[1:].lower()


def folder(name: str) -> str:
    """Return the path of the folder or archive that holds a file."""
    return name.rpartition("/")[0]


def natural_key(name: str) -> list[str]:
    """Return a sort key that puts g2 before g10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def is_clutter(name: str) -> bool:
    """Return whether a file in an archive or folder is a system file, backup or documentation."""
    parts = re.split(r"[/\\]", name.lower())
    hidden = any(part == "__macosx" or re.match(r"\.[^.]|~\$", part) for part in parts)
    about = r"(readme|licen[cs]e|citation|meta\.|thumbs\.db|desktop\.ini).*|.*(~|\.(md|pdf|png))"
    return hidden or bool(re.fullmatch(about, parts[-1]))


class _Unpacker:
    """Unpacks several files within one limit on their size and their number."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.size = 0
        self.members = 0

    def spend(self, size: int, members: int = 0) -> None:
        self.size += size
        self.members += members
        if self.size > unpacked_bytes():
            most = f"{unpacked_bytes() // MB:,} MB"
            raise InputError(f"It unpacks to more than the limit of {most}. Use a part of it.")
        if self.members > _MOST_MEMBERS:
            raise InputError(f"It holds more than the limit of {_MOST_MEMBERS:,} files.")

    def inflate(self, stream: Any) -> bytes:
        """Return a stream's content. It is measured first, so a refusal costs no memory."""
        lines = 0
        with stream:
            while chunk := stream.read(1 << 20):
                self.spend(len(chunk))
                lines += chunk.count(b"\n")
                self.reading.limit(lines, MOST_LINES, "lines")
            size = stream.tell()
            require_memory(2 * size, "Unpacking it", "Use a part of the data.")
            stream.seek(0)
            return bytes(stream.read(size))

    def unzip(self, source: Source) -> dict[str, bytes] | None:
        """Return the members, or None for a format that is a zip inside."""
        archive = zipfile.ZipFile(io.BytesIO(source.data))
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        names = [member.filename for member in members]
        declared = sum(member.file_size for member in members)
        self.spend(declared, len(members))
        if any(member.flag_bits & 1 for member in members):
            raise InputError("The zip is protected by a password. Unpack it first.")
        # Python inflates the other methods without a bound, whatever size is declared.
        if any(member.compress_type not in (0, zipfile.ZIP_DEFLATED) for member in members):
            raise InputError("The zip uses an unusual compression. Zip it again with deflate.")
        if "data.pkl" in map(base_name, names):
            raise InputError("This is a pickle, which is never opened. Pass the object itself.")
        is_npz = set(map(suffix, names)) == {"npy"} and not source.name.endswith("zip")
        if is_npz or "xl/workbook.xml" in names:
            require_memory(2 * declared, "Unpacking it", "Use a part of the data.")
            return None
        self.size -= declared  # the members are measured as they are read
        return {name: self.inflate(archive.open(name)) for name in names if not is_clutter(name)}

    def untar(self, source: Source) -> dict[str, bytes]:
        found = {}
        with tarfile.open(fileobj=io.BytesIO(source.data), mode="r:") as archive:
            for member in archive:
                self.spend(member.size if member.issparse() else 0, 1)
                wanted = member.isfile() and not is_clutter(member.name)
                if wanted and (stream := archive.extractfile(member)):
                    found[member.name] = stream.read()
        return found

    def unpack(self, source: Source, depth: int = 0) -> list[File]:
        """Return the plain files in a source, which may be compressed or an archive of archives."""
        data = source.data
        members = None
        errors = (*_DAMAGED, NotImplementedError, OverflowError, ValueError)
        with blame(source.name), damage("The archive", *errors):
            if opener := next((v for k, v in _COMPRESSED.items() if data.startswith(k)), None):
                members = {"": self.inflate(opener(io.BytesIO(data)))}
            elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                members = self.unzip(source)
            elif data[257:263] in (b"ustar\0", b"ustar "):
                members = self.untar(source)
            if members is None:
                self.reading.limit(data.count(b"\n"), MOST_LINES, "lines")
                return [File(source.name, data, self.reading)]
            if depth >= 4:
                raise InputError("Archives are nested too deeply. Unpack them first.")
            if not members:
                raise InputError("The archive holds no graph files.")
        files = []
        for name in sorted(members, key=natural_key):
            path = f"{source.name}/{name}" if name else source.name
            files += self.unpack(Source(path, members[name]), depth + 1)
        return files


def unpack(sources: Sequence[Source], reading: Reading) -> list[File]:
    """Return every plain file in `sources`. They share one limit on the unpacked size."""
    unpacker = _Unpacker(reading)
    return [file for source in sources for file in unpacker.unpack(source)]


def parse_json(text: str) -> Any:
    """Return the value in a JSON text."""
    require_memory(40 * len(text), "Reading this JSON", "Use a part of the data.")
    try:
        with damage("The JSON", ValueError):
            return json.loads(text)
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a graph.") from None
