"""The parts of a data set for training, validation and testing, as people name them."""

import re
from collections.abc import Mapping
from typing import Any

from mdidm._drafts._attributes import as_texts, words

_WORD = re.compile(r"\b(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:set)?\b")
_COLUMN = re.compile("split|splits|node split|data split|set|subset|dataset|fold|stage|group")


def split_in(name: str) -> str | None:
    """The one of "train", "val" and "test" that a name such as `idx_valid` mentions."""
    found = {"".join(groups) for groups in _WORD.findall(words(name))}
    return found.pop() if len(found) == 1 else None


def without_split(name: str) -> str:
    """`mutag_train` is `mutag`."""
    parts = re.split(r"([\W_]+)", name)
    return "".join(part for part in parts if not _WORD.fullmatch(part.lower())).strip("_-. ")


def split_column(table: Mapping[str, Any]) -> tuple[str, list[str | None]] | None:
    """The column that says to which part each row belongs, and those parts."""
    for name, values in table.items():
        if _COLUMN.fullmatch(words(name)) and len(values):
            texts = as_texts(values).tolist()
            parts = {text: split_in(text) for text in set(texts) if text is not None}
            if parts and (None not in parts.values() or {"train", "test"} <= set(parts.values())):
                return name, [parts.get(text) or text for text in texts]
    return None
