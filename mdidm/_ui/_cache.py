"""Results shared by all visitors: bounded in bytes, and computed once however many ask.

A key must name all of a result's inputs by content. A visitor can then reach only results whose
inputs that visitor already holds. Results are shared, so nobody may change one.
"""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from mdidm import _limits

_Result = TypeVar("_Result")


def size_of(root: Any) -> int:
    """About how many bytes an object keeps alive."""
    seen: dict[int, Any] = {}
    stack, total = [root], 0
    while stack:
        item = stack.pop()
        if id(item) in seen or isinstance(item, type):
            continue
        seen[id(item)] = item
        total += sys.getsizeof(item)
        if isinstance(item, np.ndarray):
            stack += item.ravel().tolist() if item.dtype == object else []
            stack.append(item.base)  # a view's own size leaves out its data
        elif isinstance(item, Mapping):
            stack += [*item.keys(), *item.values()]
        elif isinstance(item, list | tuple | set | frozenset):
            stack += item
        elif hasattr(item, "to_plotly_json"):  # a figure also points to Plotly's validators
            stack += [getattr(item, "_data", None), getattr(item, "_layout", None)]
        elif hasattr(item, "__dict__") and not isinstance(item, type(sys)):
            stack.append(vars(item))
    return total


class _Flight:
    """A result that some visitor's thread is computing."""

    def __init__(self) -> None:
        self.ended, self.done = threading.Event(), 0.0


class Cache:
    def __init__(self, capacity: Callable[[], int] = _limits.cache_bytes) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._results: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._flights: dict[Hashable, _Flight] = {}
        self.bytes = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def get(
        self,
        key: Hashable,
        function: Callable[[Callable[[float], None]], _Result],
        progress: Callable[[float], None],
    ) -> _Result:
        """The result of `function(progress)`. If its computer stops, someone waiting takes over."""
        while True:
            with self._lock:
                if key in self._results:
                    self._results.move_to_end(key)
                    found: _Result = self._results[key][0]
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
            self._keep(key, result)
            return result
        finally:
            with self._lock:
                del self._flights[key]
            flight.ended.set()

    def _keep(self, key: Hashable, result: Any) -> None:
        size, capacity = size_of((key, result)), self._capacity()
        if size > capacity:
            return
        with self._lock:
            self._results[key] = result, size
            self.bytes += size
            while self.bytes > capacity:
                self.bytes -= self._results.popitem(last=False)[1][1]


RESULTS = Cache()
