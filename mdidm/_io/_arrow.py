"""Conversions between Arrow and NumPy. Arrow's own import pandas, which takes half a second."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdidm._types import Ints


def to_numpy(numbers: Any) -> Any:
    """Return a read-only view of an Arrow array of numbers."""
    return np.from_dlpack(numbers)


def to_arrow(numbers: Any) -> Any:
    """Return an Arrow view of a contiguous array of numbers."""
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])


def where(flags: Any) -> Ints:
    """Return the indices at which an Arrow array is true."""
    return np.array(to_numpy(pc.indices_nonzero(flags)), np.int64)


def cut_text(data: Any, offsets: Any) -> Any:
    """Return the texts between these offsets of UTF-8 bytes, as an Arrow array."""
    kind = pa.string() if offsets.dtype == np.int32 else pa.large_string()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def text_array(texts: Iterable[str]) -> Any:
    """Return the texts as an Arrow array."""
    encoded = [text.encode() for text in texts]
    return cut_text(b"".join(encoded), np.cumsum([0, *map(len, encoded)], dtype=np.int64))
