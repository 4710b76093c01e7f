"""Results shared by all visitors: bounded in bytes, and computed once however many ask.

A key names all of a result's inputs by content, so a visitor can reach only results whose inputs
she already holds. Results are shared, so nobody may change one.
"""

import hashlib
import inspect
import json
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from mdidm import _limits
from mdidm._graphs import Collection
from mdidm._types import Progress

#: By id, the collections that count against another limit, however many results point to them.
COUNTED: WeakValueDictionary[int, Collection] = WeakValueDictionary()


def size_of(root: Any) -> int:
    """Estimate how many bytes an object keeps alive."""
    seen: dict[int, Any] = {}
    stack = [root]
    total = 0
    while stack:
        item = stack.pop()
        if isinstance(item, (str, int, float)):
            total += sys.getsizeof(item)
            continue
        if id(item) in seen or id(item) in COUNTED or isinstance(item, (type, type(sys))):
            continue
        seen[id(item)] = item
        total += sys.getsizeof(item)
        if isinstance(item, np.ndarray):
            stack += item.ravel().tolist() if item.dtype == object else []
            stack.append(item.base)  # a view's own size leaves out its data
        elif isinstance(item, (list, tuple, set, frozenset)):
            stack += item
        elif isinstance(item, Mapping):
            stack += [*item.keys(), *item.values()]
        elif hasattr(item, "to_plotly_json"):  # a figure also points to Plotly's validators
            stack.append(item.to_plotly_json())
        elif hasattr(item, "__dict__"):
            stack.append(vars(item))
    return total


class _CachedResult(NamedTuple):
    result: Any
    size: int
    owner: str


class Cache:
    """Keeps the results that were used last. An owner's results can be dropped together."""

    def __init__(self, capacity: Callable[[], int] = _limits.cache_bytes) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._entries: OrderedDict[str, _CachedResult] = OrderedDict()
        self._computing: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self.keys: dict[int, str] = {}  # by the id of the result
        self.bytes = 0

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def find(self, keys: list[str]) -> list[Any] | None:
        """Return the results, if all of them are here."""
        with self._lock:
            if not all(key in self._entries for key in keys):
                return None
            for key in keys:
                self._entries.move_to_end(key)
            return [self._entries[key].result for key in keys]

    def get(
        self, key: str, function: Callable[[Progress], Any], progress: Progress, owner: str = ""
    ) -> Any:
        """Return `function(progress)`, or wait for the thread that is computing it already."""
        with self._lock:
            computing = self._computing.setdefault(key, threading.Lock())
        while not computing.acquire(timeout=0.1):
            progress(0.0)  # which raises if the job was stopped
        try:
            if found := self.find([key]):
                return found[0]
            result = function(progress)
            self._keep(key, _CachedResult(result, size_of((key, result)), owner))
            return result
        finally:
            computing.release()

    def drop(self, *, key: str = "", owner: str | None = None) -> None:
        """Forget one result, or all of an owner's."""
        with self._lock:
            for each in [k for k, e in self._entries.items() if k == key or e.owner == owner]:
                self._remove(each)

    def _keep(self, key: str, entry: _CachedResult) -> None:
        if entry.size > (capacity := self._capacity()):
            return
        with self._lock:
            self._entries[key] = entry
            self.keys.setdefault(id(entry.result), key)
            self.bytes += entry.size
            while self.bytes > capacity:
                self._remove(next(iter(self._entries)))

    def _remove(self, key: str) -> None:
        entry = self._entries.pop(key)
        self.bytes -= entry.size
        if self.keys.get(id(entry.result)) == key:
            del self.keys[id(entry.result)]


RESULTS = Cache()


def _content(part: Any) -> Any:
    """Return plain values whose `repr` tells this part of a key from every other."""
    if isinstance(part, (str, int, float, type(None), np.generic, range)):
        return part
    if type(part) is dict and "source" in part:  # a recipe, which the view asks for in hundreds
        return "json", json.dumps(part, default=_content)
    if isinstance(digest := getattr(part, "digest", None), (str, bytes)):
        return type(part).__name__, digest
    if key := RESULTS.keys.get(id(part)):  # a matrix need not be read to be recognised
        return "result", key
    if isinstance(part, (list, tuple)):
        return [_content(item) for item in part]
    if isinstance(part, (dict, Mapping)):
        return "mapping", [(key, _content(value)) for key, value in part.items()]
    if isinstance(part, partial):
        return _content((part.func, part.args, part.keywords))
    if inspect.ismethod(part):
        return _content(part.__self__), part.__name__
    if isinstance(part, type) or inspect.isroutine(part):
        if "<" in part.__qualname__:
            raise TypeError(f"{part.__qualname__} may use inputs that its cache key would miss.")
        return part.__module__, part.__qualname__
    if isinstance(part, bytes):
        return hashlib.sha256(part).digest()
    if isinstance(part, np.ndarray):
        data = part.tolist() if part.dtype == object else part.tobytes()
        return part.shape, part.dtype.str, _content(data)
    if is_dataclass(part):
        return type(part).__name__, [_content(getattr(part, f.name)) for f in fields(part)]
    raise TypeError(f"A {type(part).__name__} cannot be part of a cache key.")


def key_of(inputs: Any) -> str:
    """Return a digest of JSON values, arrays, dataclasses, graphs, functions and cached results."""
    return hashlib.sha256(repr(_content(inputs)).encode(errors="surrogatepass")).hexdigest()
