"""Former names, until the pages have moved to keys that derive from the call."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from mdidm._types import Progress
from mdidm._ui import _work
from mdidm._ui._cache import RESULTS
from mdidm._ui._keys import key_of
from mdidm._ui._runner import PATIENCE
from mdidm._ui._work import Waiting

__all__ = ["PATIENCE", "Waiting", "key_of"]

_Result = TypeVar("_Result")


class _Keyed(_work.Job[Any]):
    def __init__(self, inputs: Any, function: Any, seconds: Any) -> None:
        self.key, self.function, self.seconds, self.memory = key_of(inputs), function, seconds, None

    def __call__(self, progress: Progress) -> Any:
        return self.function(progress)


def is_cached(inputs: Any) -> bool:
    return key_of(inputs) in RESULTS


if True:

    def cached(inputs: Any, function: Callable[[], _Result]) -> _Result:
        return RESULTS.get(key_of(inputs), lambda _: function(), lambda _: None)

    def compute(
        inputs: Any,
        function: Callable[[Progress], _Result],
        label: str,
        seconds: Callable[[], float] | None = None,
    ) -> _Result:
        result: _Result = _work.together(label, [_Keyed(inputs, function, seconds)])[0]
        return result

    class Job(NamedTuple):
        inputs: Any
        function: Callable[[Progress], Any]
        seconds: float = 0.0

    def together(label: str, jobs: Sequence[Job]) -> list[Any]:
        return _work.together(label, [_Keyed(*job) for job in jobs])
