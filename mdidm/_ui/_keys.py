"""Cache keys: one digest for a function and its arguments, by their content."""

import hashlib
import inspect
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np

from mdidm._ui._cache import RESULTS

_PLAIN = (str, int, float, type(None), np.generic, range)


def _function(function: Any) -> Any:
    if isinstance(function, partial):
        return _content((function.func, function.args, function.keywords))
    if inspect.ismethod(function):
        return _content(function.__self__), function.__name__
    if "<" in function.__qualname__:
        raise TypeError(f"{function.__qualname__} may use inputs that its cache key would miss.")
    return function.__module__, function.__qualname__


def _content(part: Any) -> Any:
    if isinstance(part, _PLAIN):
        return part
    if isinstance(digest := getattr(part, "digest", None), str | bytes):
        return type(part).__name__, digest
    if key := RESULTS.key_of(part):  # a matrix need not be read to be recognised
        return "result", key
    if isinstance(part, list | tuple):
        return [_content(item) for item in part]
    if isinstance(part, dict | Mapping):
        return "mapping", [(key, _content(value)) for key, value in part.items()]
    if isinstance(part, partial | type) or inspect.isroutine(part):
        return _function(part)
    if isinstance(part, bytes):
        return hashlib.sha256(part).digest()
    if isinstance(part, np.ndarray):
        data = part.tolist() if part.dtype == object else part.tobytes()
        return part.shape, part.dtype.str, _content(data)
    if is_dataclass(part):
        return type(part).__name__, [_content(getattr(part, f.name)) for f in fields(part)]
    raise TypeError(f"A {type(part).__name__} cannot be part of a cache key.")


def key_of(inputs: Any) -> str:
    """A digest of JSON values, arrays, dataclasses, graphs, functions and cached results."""
    return hashlib.sha256(repr(_content(inputs)).encode(errors="surrogatepass")).hexdigest()
