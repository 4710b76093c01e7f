"""Results shared by all visitors: bounded in bytes, and computed once however many ask.

A key must name all of a result's inputs by content. A visitor can then reach only results whose
inputs that visitor already holds. Results are shared, so nobody may change one.
"""

import hashlib
import inspect
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from mdidm import _limits
from mdidm._graphs import Collection
from mdidm._types import Progress

_Result = TypeVar("_Result")
_SCALARS = {str, int, float, bool, type(None)}

#: By id, the collections that count against another limit, however many results point to them.
COUNTED: WeakValueDictionary[int, Collection] = WeakValueDictionary()


def size_of(root: Any) -> int:
    """About how many bytes an object keeps alive."""
    seen: dict[int, Any] = {}
    stack, total = [root], 0
    while stack:
        item = stack.pop()
        if type(item) in _SCALARS:
            total += sys.getsizeof(item)
            continue
        if id(item) in seen or isinstance(item, type):
            continue
        if type(item) is Collection and id(item) in COUNTED:
            continue
        seen[id(item)] = item
        total += sys.getsizeof(item)
        if isinstance(item, np.ndarray):
            stack += item.ravel().tolist() if item.dtype == object else []
            stack.append(item.base)  # a view's own size leaves out its data
        elif isinstance(item, (list, tuple, set, frozenset)):
            stack += item
        elif isinstance(item, (dict, Mapping)):
            stack += [*item.keys(), *item.values()]
        elif hasattr(item, "to_plotly_json"):  # a figure also points to Plotly's validators
            stack.append(item.to_plotly_json())
        elif hasattr(item, "__dict__") and not isinstance(item, type(sys)):
            stack.append(vars(item))
    return total


class _Entry(NamedTuple):
    result: Any
    size: int
    owner: str


class _Flight:
    """A result that some thread is computing."""

    def __init__(self) -> None:
        self.ended, self.done = threading.Event(), 0.0


class Cache:
    """Keeps the results that were used last. An owner's results can be dropped together."""

    def __init__(self, capacity: Callable[[], int] = _limits.cache_bytes) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._keys: dict[int, str] = {}
        self._flights: dict[str, _Flight] = {}
        self.bytes = 0

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def key_of(self, result: object) -> str | None:
        """The key under which this very object is kept."""
        return self._keys.get(id(result))

    def find(self, keys: list[str]) -> list[Any] | None:
        """The results, if all of them are here."""
        with self._lock:
            if not all(key in self._entries for key in keys):
                return None
            for key in keys:
                self._entries.move_to_end(key)
            return [self._entries[key].result for key in keys]

    def get(
        self, key: str, function: Callable[[Progress], _Result], progress: Progress, owner: str = ""
    ) -> _Result:
        """The result of `function(progress)`. If its computer stops, someone waiting takes over."""
        while True:
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    found: _Result = self._entries[key].result
                    return found
                other = self._flights.get(key)
                if other is None:
                    flight = self._flights[key] = _Flight()
                    break
            while not other.ended.wait(0.1):
                progress(other.done)

        def report(done: float) -> None:
            flight.done = done
            progress(done)

        try:
            result = function(report)
            self._keep(key, _Entry(result, size_of((key, result)), owner))
            return result
        finally:
            with self._lock:
                del self._flights[key]
            flight.ended.set()

    def drop(self, *, key: str = "", owner: str | None = None) -> None:
        """Forget one result, or all of an owner's."""
        with self._lock:
            for each in [k for k, e in self._entries.items() if k == key or e.owner == owner]:
                self._remove(each)

    def _keep(self, key: str, entry: _Entry) -> None:
        capacity = self._capacity()
        if entry.size > capacity:
            return
        with self._lock:
            self._entries[key] = entry
            self._keys.setdefault(id(entry.result), key)
            self.bytes += entry.size
            while self.bytes > capacity:
                self._remove(next(iter(self._entries)))

    def _remove(self, key: str) -> None:
        entry = self._entries.pop(key)
        self.bytes -= entry.size
        if self._keys.get(id(entry.result)) == key:
            del self._keys[id(entry.result)]


RESULTS = Cache()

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
