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
_MOST_LINES = 12_000_000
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
    """A plain file, as the formats see it."""

    name: str
    data: bytes
    reading: Reading

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.reading)

    @cached_property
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


def base_name(name: str) -> str:
    """Return a file's name without its folders and its suffix of compression."""
    return re.sub(r"\.(gz|bz2|xz)$", "", re.split(r"[/\\]", name)[-1], flags=re.IGNORECASE)


def stem(name: str) -> str:
    """Return a file's name without its folders and suffixes."""
    return re.sub(r"(?<=.)\.\w{1,8}$", "", base_name(name))


def is_clutter(name: str) -> bool:
    """Return whether a file in an archive or folder is a system file, backup or documentation."""
    parts = re.split(r"[/\\]", name.lower())
    hidden = any(part == "__macosx" or re.match(r"\.[^.]|~\$", part) for part in parts)
    about = r"(readme|licen[cs]e|citation|meta\.|thumbs\.db|desktop\.ini).*|.*(~|\.(md|pdf|png))"
    return hidden or bool(re.fullmatch(about, parts[-1]))


def require_lines(lines: int, reading: Reading) -> None:
    """Refuse more lines than the app takes. Elsewhere only memory is the limit."""
    if reading.max_nodes is not None and lines > _MOST_LINES:
        raise InputError(
            f"It has more than the limit of {_MOST_LINES:,} lines. Use a part of the data, or the "
            "mdidm command, which is limited only by memory."
        )


class _Unpacker:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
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
        size = lines = 0
        with opener(io.BytesIO(data)) as stream:  # measure first, holding nothing
            while chunk := stream.read(1 << 20):
                self.spend(len(chunk))
                size += len(chunk)
                lines += chunk.count(b"\n")
                require_lines(lines, self.reading)
        require_memory(2 * size, "Unpacking it", "Use a part of the data.")
        with opener(io.BytesIO(data)) as stream:
            return bytes(stream.read(size))

    def unzip(self, source: Source) -> list[Source] | None:
        """Return the members, or None for a format that is a zip inside."""
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            members = [m for m in archive.infolist() if not m.filename.endswith("/")]
            self.spend(sum(member.file_size for member in members), len(members))
            require_memory(2 * sum(m.file_size for m in members), "Unpacking it", "Use a part.")
            if any(member.flag_bits & 1 for member in members):
                raise InputError("The zip is protected by a password. Unpack it first.")
            # Python inflates the other methods without a bound, whatever size is declared.
            if any(m.compress_type not in (0, zipfile.ZIP_DEFLATED) for m in members):
                raise InputError("The zip uses an unusual compression. Zip it again with deflate.")
            names = [member.filename for member in members]
            if "xl/workbook.xml" in names:
                return None
            if "data.pkl" in map(base_name, names):
                raise InputError("This is a pickle, which is never opened. Pass the object itself.")
            if names and all(n.endswith(".npy") for n in names) and not source.name.endswith("zip"):
                return None
            found = []
            for member in members:
                if not is_clutter(member.filename):
                    with archive.open(member) as stream:
                        data = stream.read(min(member.file_size, 6 * _MOST_LINES))
                        require_lines(data.count(b"\n"), self.reading)
                        data += stream.read(member.file_size - len(data))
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
                require_lines(source.data.count(b"\n"), self.reading)
                return [source]
            if depth >= 4:
                raise InputError("Archives are nested too deeply. Unpack them first.")
            if not members:
                raise InputError("The archive holds no graph files.")
        members.sort(key=lambda member: natural_key(member.name))
        return [file for member in members for file in self.unpack(member, depth + 1)]


def natural_key(name: str) -> list[str]:
    """Return a sort key that puts g2 before g10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def unpack(sources: Sequence[Source], reading: Reading) -> list[File]:
    """Return every plain file in `sources`. They share one limit on the unpacked size."""
    unpacker = _Unpacker(reading)
    return [File(f.name, f.data, reading) for source in sources for f in unpacker.unpack(source)]


def decode(data: bytes, reading: Reading) -> str:
    """Return the text of a file, with plain line ends. Any encoding but UTF-8 is reported."""
    from bs4 import UnicodeDammit

    require_memory(4 * len(data), "Reading this text", "Use a part of it.")
    given = reading.answer("encoding")
    # UTF-16 without its mark passes for UTF-8, so it has to be tried first.
    tried = [given] if "utf" in given.lower() else ["utf-8", given or "cp1252"]
    found = UnicodeDammit(data, user_encodings=tried)
    text = found.unicode_markup or ""
    encoding = found.original_encoding
    question = "What is the text's encoding?"
    if "\0" in text or (text and found.contains_replacement_characters):
        question = f"This is binary data, or text in an unusual encoding. {question}"
        raise Ambiguous(Choice("encoding", question, _ENCODINGS, None))
    if text and encoding != "utf-8":
        reading.choose("encoding", question, _ENCODINGS, encoding)
        sample = re.search(r"\w{0,20}[^\x00-\x7f]+\w{0,20}", text[:1_000_000])
        example = f", as in {shown(sample[0])}" if sample else ""
        tell = reading.note if encoding == given.lower() else reading.warn
        tell(f"The text was read as {encoding}{example}. The option encoding names another.")
    if not text or text.isspace():
        raise InputError("The file is empty.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse_json(text: str) -> Any:
    """Return the value in a JSON text."""
    require_memory(40 * len(text), "Reading this JSON", "Use a part of the data.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"The JSON is truncated or damaged at {place}: {error.msg}.") from None
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a graph.") from None
    except ValueError:
        raise InputError("The JSON holds a number with too many digits.") from None
