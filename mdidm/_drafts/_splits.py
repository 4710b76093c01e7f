"""The parts of a data set for training, validation and testing, as people name them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mdidm._drafts._attributes import as_texts, words

_WORD = re.compile(r"\b(?:(train)(?:ing|val|valid)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:set)?\b")
_JOINED = re.compile(r"\btrain(ing)? ?(and )?val(id|idation)?\b")
_SELECTION = re.compile(r"\b(masks?|idx|index|indices|is)\b")
_COLUMN = re.compile("split|splits|node split|data split|set|subset|dataset|fold|stage|group")


def split_in(name: str) -> str | None:
    """The one of "train", "val" and "test" that a name such as `idx_valid` mentions.

    `train_val` is "train", as all that is not tested on. Such a mask only joins two others.
    """
    plain = words(name)
    if _JOINED.search(plain):
        return None if _SELECTION.search(plain) or "test" in plain.split() else "train"
    found = {"".join(groups) for groups in _WORD.findall(plain)}
    return found.pop() if len(found) == 1 else None


def without_split(name: str) -> str:
    """`mutag_train` is `mutag`."""
    parts = re.split(r"([\W_]+)", name)
    return "".join(part for part in parts if not _WORD.fullmatch(part.lower())).strip("_-.+ ")


def holds_splits(values: Any) -> bool:
    """Return whether a column names several parts, such as "Train" and "Test", and nothing else."""
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OU":
        return False
    texts = set(values) - {None, ""}
    if not all(isinstance(text, str) and not without_split(text) for text in texts):
        return False
    parts = set(map(split_in, texts))
    return len(parts) > 1 and None not in parts


def split_column(table: Mapping[str, Any]) -> tuple[str, list[str | None]] | None:
    """The column that says to which part each row belongs, and those parts.

    Under a heading that does not say so, it is the one column that holds nothing else.
    """
    for name, values in table.items():
        if _COLUMN.fullmatch(words(name)) and len(values):
            texts = as_texts(values).tolist()
            parts = {text: split_in(text) for text in set(texts) if text is not None}
            if parts and (None not in parts.values() or {"train", "test"} <= set(parts.values())):
                return name, [parts.get(text) or text for text in texts]
    names = [name for name, values in table.items() if holds_splits(values)]
    if len(names) != 1:
        return None
    return names[0], [split_in(text) if text else None for text in table[names[0]]]
