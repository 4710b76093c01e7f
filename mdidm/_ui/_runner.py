"""The server's long work. It runs while somebody wants it, and within a budget of memory."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._types import Progress

#: Work estimated at more seconds than this is slow: it waits for a click, and takes its turn.
PATIENCE = 4.0
#: A browser without a tab for this many seconds has left. A reload takes less.
GRACE = 60.0
#: Work that needs fewer bytes than this is never queued.
LIGHT = 50 * _limits.MB


@dataclass
class Want:
    """One tab's interest in a run."""

    browser: str
    page: str
    label: str
    seen: float = field(default_factory=time.monotonic)
    is_polled: bool = False  # by the linked view, which shows the progress itself
    is_delivered: bool = False  # whether the visitor has seen the result, or heard of it


@dataclass(eq=False)
class Run:
    """One piece of work. It keeps its result or its error for those who want it."""

    key: str
    work: Callable[[Progress], Any]
    seconds: float = 0.0
    memory: float = 0.0
    wants: dict[str, Want] = field(default_factory=dict)  # by tab
    asked: float = field(default_factory=time.monotonic)
    started: float | None = None
    took: float = 0.0  # the seconds from being asked for to its end
    done: float = 0.0
    ended: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: Exception | None = None


class _Unwanted(BaseException):
    """Ends a run at its next progress report."""


class Runner:
    """Starts each run in its own thread, in order of arrival, once its memory is free."""

    def __init__(self, budget: Callable[[], int] = _limits.job_bytes) -> None:
        self._budget = budget
        self._lock = threading.RLock()
        self._runs: dict[str, Run] = {}
        self.reserved = 0.0

    def find(self, key: str, tab: str) -> Run | None:
        """The run to join. A failure stands only for those who waited for it."""
        run = self._runs.get(key)
        return None if run is None or (run.error and tab not in run.wants) else run

    def join(self, run: Run, tab: str, want: Want) -> Run:
        """Want this work, and return the run that does it, which may be another visitor's."""
        if run.memory > (budget := self._budget()):
            raise InputError(
                f"{want.label} needs about {run.memory / _limits.MB:,.0f} MB of memory, and this "
                f"server allows its jobs {budget // _limits.MB:,} MB. Use smaller graphs, or the "
                "mdidm command on a larger machine."
            )
        with self._lock:
            run = self._runs[run.key] = self.find(run.key, tab) or run
            run.wants[tab] = want
            self._admit()
            return run

    def wanted_by(self, browser: str) -> list[tuple[Run, str, Want]]:
        """Return each want of a browser, with its run and its tab."""
        with self._lock:
            return [
                (run, tab, want)
                for run in self._runs.values()
                for tab, want in run.wants.items()
                if want.browser == browser
            ]

    def take_over(self, browser: str, tab: str, is_open: Callable[[str], bool]) -> None:
        """Give a tab what its browser's closed tabs wanted, as after a reload."""
        with self._lock:
            for run, other, want in self.wanted_by(browser):
                if other != tab and not is_open(other):
                    del run.wants[other]
                    if not want.is_delivered:  # so that a reload tries a failed job again
                        run.wants.setdefault(tab, want)

    def release(self, test: Callable[[Run, str, Want], bool]) -> None:
        """End the wants that pass `test(run, tab, want)`, and the runs that are left with none."""
        with self._lock:
            for run in list(self._runs.values()):
                run.wants = {tab: w for tab, w in run.wants.items() if not test(run, tab, w)}
                if not run.wants and (run.started is None or run.ended.is_set()):
                    del self._runs[run.key]
            self._admit()

    def sweep(self, is_open: Callable[[str], bool]) -> None:
        """Release what was wanted by browsers that have left. `is_open` tells if one has a tab."""

        def has_left(run: Run, tab: str, want: Want) -> bool:
            if is_open(want.browser):
                want.seen = time.monotonic()
            return time.monotonic() > want.seen + GRACE

        self.release(has_left)

    def ahead_of(self, run: Run) -> int:
        """How many runs are in the queue before this one."""
        with self._lock:
            return sum(r.started is None and r.asked < run.asked for r in self._runs.values())

    def _admit(self) -> None:
        queue = False  # slow work may not overtake, or a large job could wait for ever
        for run in [run for run in self._runs.values() if run.started is None]:
            fits = self.reserved + run.memory <= self._budget()
            if run.memory < LIGHT or (fits and (not queue or run.seconds <= PATIENCE)):
                run.started = time.monotonic()
                self.reserved += run.memory
                threading.Thread(target=self._execute, args=(run,), daemon=True).start()
            else:
                queue = True

    def _execute(self, run: Run) -> None:
        def report(done: float) -> None:
            run.done = min(max(done, 0.0), 1.0)
            with self._lock:
                if not run.wants:
                    self._retire(run)  # from here on, whoever wants it starts afresh
                    raise _Unwanted

        try:
            run.result = run.work(report)
        except _Unwanted:
            pass
        except InputError as error:  # without its traceback, which holds all that was computed
            run.error, error.__context__ = error.with_traceback(None), None
        except Exception as error:
            run.error = error
        with self._lock:
            self.reserved -= run.memory
            run.took = time.monotonic() - run.asked
            run.ended.set()
            if not run.wants:
                self._retire(run)
            self._admit()

    def _retire(self, run: Run) -> None:
        if self._runs.get(run.key) is run:
            del self._runs[run.key]


RUNNER = Runner()
