"""Text that holds nothing but rows of numbers."""

import io
import re
from collections.abc import Iterator

import numpy as np

from mdidm._drafts import as_number
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import count, shown
from mdidm._types import Floats


def word_rows(text: str, comment: str = "#") -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is neither empty nor a comment."""
    require_memory(400 * text.count("\n"), "Reading this file", "Use a part of it.")
    for number, line in enumerate(text.split("\n"), 1):
        if (row := line.split()) and not row[0].startswith(comment):
            yield number, row


def whole_number(text: str, line: int) -> int:
    """A count or a node's number."""
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InputError(f"Line {line} has {shown(text)} where a whole number is expected.")
    return int(text)


def _spaced(text: str) -> str:
    """Where semicolons or tabs part the numbers, a comma between digits is a decimal comma."""
    if re.search(r'\d"?(; ?|\t)"?[-−\d]', text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return text.translate(str.maketrans(',;"−', "   -"))


def _fault(text: str) -> str:
    first = None
    for number, cells in word_rows(text, "\n"):
        first = first or (number, len(cells))
        for cell in cells:
            if as_number(cell) is None:
                return f"Line {number} has {shown(cell)}, which is not a number."
        if len(cells) != first[1]:
            found = count(len(cells), "number")
            return f"Line {number} has {found}, but line {first[0]} has {first[1]}."
    return "The file is not a table of numbers."


def number_table(text: str) -> Floats:
    """The table in `text`. A fault is named with its line."""
    require_memory(12 * len(text), "Reading this file", "Use a part of the data.")
    text = _spaced(text)
    try:
        if not text.strip():
            return np.zeros((0, 2))
        return np.loadtxt(io.StringIO(text), ndmin=2, comments=None)
    except ValueError:
        raise InputError(_fault(text)) from None
