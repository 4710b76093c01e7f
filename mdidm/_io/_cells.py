"""What the text of a cell means: a number, a gap or an id."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from mdidm._drafts import Reading, names_features
from mdidm._text import shown

MISSING = frozenset(("", "na", "n/a", "#n/a", "null", "none", "-", "?", ".", "<na>"))
_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_SPACING = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "'": " ", "’": " "})
_WITH_MARK = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d*)?", re.A),
    ",": re.compile(r"[+-]?(?:\d+|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?", re.A),
}
_WHOLE = re.compile(r"-?\d{1,18}")
_WHOLE_AS_FLOAT = re.compile(r"-?\d{1,15}\.0+|-?\d(\.\d+)?[eE]\+0?\d")
#: Characters that look like others, or like nothing, and would split one node into two.
_LOOKALIKES = {0x200B: "", 0xFEFF: "", 0xFF0E: "."}
_LOOKALIKES |= dict.fromkeys([0xA0, 0x202F, 0x3000, *range(0x2000, 0x200B)], " ")
_LOOKALIKES |= {code + 0xFEE0: chr(code) for code in range(48, 123) if chr(code).isalnum()}


def normalise(text: str) -> str:
    """Return the text with one spelling for characters that look alike."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def compose_accents(value: Any) -> Any:
    """Return a text or a list of them with each accented letter as one character."""
    if type(value) is list:
        return list(map(compose_accents, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def clean_ids(texts: Sequence[str]) -> list[str]:
    """Return the ids in these cells.

    An id is its text, so `7`, `007` and `+7` are three nodes. Only `7.0` and `7.000e+00`, as
    spreadsheets and NumPy write a whole number, are `7`.
    """
    plain = {
        text: str(int(float(text)))
        for text in set(texts)
        if not text.isdecimal() and _WHOLE_AS_FLOAT.fullmatch(text) and float(text).is_integer()
    }
    return [plain.get(text, text) for text in texts]


def are_whole(texts: Iterable[str]) -> bool:
    """Return whether all these texts are whole numbers."""
    return all(map(_WHOLE.fullmatch, texts))


def sorted_ids(ids: Iterable[Any]) -> list[str]:
    """Return the distinct ids: by size if they are whole numbers, and else as they first come."""
    distinct = list(dict.fromkeys(ids))
    return sorted(distinct, key=int) if are_whole(distinct) else distinct


def _number(text: str, mark: str) -> float | None:
    if mark == "." and _PLAIN.fullmatch(text):
        return float(text)
    text = text.translate(_SPACING).strip()
    if _WITH_MARK[mark].fullmatch(text):
        return float(re.sub("[ ,]" if mark == "." else "[ .]", "", text).replace(",", "."))
    return float(text) if _PLAIN.fullmatch(text) and (mark == "." or "." not in text) else None


def is_number(text: str) -> bool:
    """Return whether a cell is a number, with either decimal mark."""
    return _number(text, ".") is not None or _number(text, ",") is not None


def are_numbers_or_gaps(texts: Iterable[str]) -> bool:
    """Return whether some of these cells are numbers, and the others are gaps."""
    given = [text for text in set(texts) if text.lower() not in MISSING]
    return bool(given) and all(map(is_number, given))


def values(texts: Sequence[str], delimiter: str, reading: Reading, name: str = "") -> list[Any]:
    """Return the cells of the column `name` as floats, or as texts if one is no number.

    A gap is None.
    """
    asked = "decimal" in reading.options
    given = [text for text in dict.fromkeys(texts) if text.lower() not in MISSING]
    may_be_pairs = names_features(name) and not asked
    are_pairs = may_be_pairs and ("amount" in name or set(given) <= {"0,0", "0,1", "1,0", "1,1"})
    if are_pairs or not any(map(is_number, given)):
        return [text or None for text in texts]
    by_mark = {mark: {text: _number(text, mark) for text in given} for mark in ".,"}
    fitting = [mark for mark, numbers in by_mark.items() if None not in numbers.values()]
    if not fitting:
        return [None if text.lower() in MISSING else text for text in texts]
    mark = fitting[0]
    example = next((x for x in given if str(by_mark["."][x]) != str(by_mark[","][x])), "")
    if len(fitting) > 1 and example and ("," in example or delimiter == ";" or asked):
        readings = {
            ".": f"a decimal point: {by_mark['.'][example]:g}",
            ",": f"a decimal comma: {by_mark[','][example]:g}",
        }
        # Semicolons are the sign of decimal commas, but programs write points with them too.
        default = ("," if "," in example else ".") if delimiter == ";" else None
        mark = reading.choose("decimal", f"What number is {shown(example)}?", readings, default)
        reading.note(f"{shown(example)} was read with {readings[mark]}.")
    if mark == "," == delimiter and may_be_pairs:
        reading.warn(
            f"The commas in {shown(name)} were read as decimal commas. If its cells are vectors "
            "of two numbers, put them in brackets."
        )
    return list(map(by_mark[mark].get, texts))
