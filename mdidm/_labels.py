"""A column about graphs, such as their labels, as text and as categories."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._types import Ints

#: More categories than this are neither scored as classes nor told apart by colour.
MOST_CLASSES = 50


def label_text(value: Any) -> str:
    """Return a label as text, the same for 1 and 1.0. A missing label gives an empty string."""
    if value is None or value != value:
        return ""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return str(int(value)) if is_number and float(value).is_integer() else str(value)


def categories(values: NDArray[Any]) -> tuple[tuple[str, ...], Ints]:
    """Return the distinct values as sorted names, and each value's index in them, shape (n,).

    Numbers sort by value and text alphabetically. A missing value gets the index −1.
    """
    texts = [label_text(value) for value in values.tolist()]
    order = np.argsort(values if values.dtype.kind in "iuf" else texts, kind="stable")
    names = tuple(dict.fromkeys(texts[i] for i in order if texts[i]))
    index = {name: k for k, name in enumerate(names)}
    return names, np.array([index.get(text, -1) for text in texts], np.int64)
