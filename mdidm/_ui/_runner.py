"""The server's queues: of long jobs, within a budget of memory, and of the pages' runs."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._types import Progress

#: Work estimated at more seconds than this is slow: it waits for a click, and cannot overtake.
PATIENCE = 4.0
#: A browser without a tab for this many seconds has left. A reload takes less.
GRACE = 60.0
#: Work that needs fewer bytes than this is never queued.
LIGHT = 50 * _limits.MB
#: The seconds after which the next run of a page starts anyway, so that none waits for a slow one.
LEASE = 0.25


@dataclass(eq=False)
class QueuedJob:
    """Work with its estimates. It keeps its result or its error for its subscribers."""

    key: str
    work: Callable[[Progress], Any]
    seconds: float = 0.0
    memory: float = 0.0
    asked: float = field(default_factory=time.monotonic)
    started: float | None = None
    took: float = 0.0  # the seconds from being asked for to its end
    done: float = 0.0
    ended: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: Exception | None = None


@dataclass(eq=False)
class Subscription:
    """One tab's interest in a job."""

    job: QueuedJob
    browser: str
    tab: str
    page: str
    label: str
    is_polled: bool = False  # by the linked view, which shows the progress itself
    is_delivered: bool = False  # whether the visitor has seen the result, or heard of it
    seen: float = field(default_factory=time.monotonic)


class _Cancelled(BaseException):
    """Ends a job at its next progress report."""


class JobQueue:
    """Starts each job in its own thread once its memory is free. It runs while it is subscribed."""

    def __init__(self, budget: Callable[[], int] = _limits.job_bytes) -> None:
        self._budget = budget
        self._lock = threading.RLock()
        self._jobs: dict[str, QueuedJob] = {}  # in order of arrival
        self.subscriptions: dict[tuple[str, str], Subscription] = {}  # by key and tab
        self.reserved = 0.0

    def find(self, key: str, tab: str) -> QueuedJob | None:
        """Return the job to subscribe to. A failure stands only for those who waited for it."""
        if (own := self.subscriptions.get((key, tab))) is not None:
            return own.job
        job = self._jobs.get(key)
        return None if job is None or job.error else job

    def subscribe(self, new: Subscription) -> None:
        """Queue the subscription's job, or replace it by the same one of another visitor."""
        if new.job.memory > (budget := self._budget()):
            raise InputError(
                f"{new.label} needs about {new.job.memory / _limits.MB:,.0f} MB of memory, and "
                f"this server allows its jobs {budget // _limits.MB:,} MB. Use smaller graphs, or "
                "the mdidm command on a larger machine."
            )
        with self._lock:
            key = new.job.key
            new.job = self.find(key, new.tab) or new.job
            if new.job.started is None:
                self._jobs[key] = new.job
            self.subscriptions[key, new.tab] = new
            self._update()

    def of_browser(self, browser: str) -> list[Subscription]:
        """Return the subscriptions of a browser's tabs, open or closed."""
        with self._lock:
            return [each for each in self.subscriptions.values() if each.browser == browser]

    def release(self, test: Callable[[Subscription], bool]) -> None:
        """End the subscriptions that pass `test`, and the jobs that are left with none."""
        with self._lock:
            self.subscriptions = {k: s for k, s in self.subscriptions.items() if not test(s)}
            self._update()

    def sweep(self, has_tab: Callable[[str], bool]) -> None:
        """Release the subscriptions of browsers that have left."""

        def has_left(subscription: Subscription) -> bool:
            if has_tab(subscription.browser):
                subscription.seen = time.monotonic()
            return time.monotonic() > subscription.seen + GRACE

        self.release(has_left)

    def ahead_of(self, job: QueuedJob) -> int:
        """Return how many jobs are waiting before this one."""
        with self._lock:
            return sum(j.started is None and j.asked < job.asked for j in self._jobs.values())

    def _is_wanted(self, job: QueuedJob) -> bool:
        return any(each.job is job for each in self.subscriptions.values())

    def _update(self) -> None:
        """Drop the jobs that are neither wanted nor running, and start those that fit."""
        is_blocked = False  # slow work may not overtake, or a large job could wait for ever
        for job in list(self._jobs.values()):
            if (job.started is None or job.ended.is_set()) and not self._is_wanted(job):
                del self._jobs[job.key]
            elif job.started is None:
                fits = self.reserved + job.memory <= self._budget()
                if job.memory < LIGHT or (fits and (not is_blocked or job.seconds <= PATIENCE)):
                    job.started = time.monotonic()
                    self.reserved += job.memory
                    threading.Thread(target=self._execute, args=(job,), daemon=True).start()
                else:
                    is_blocked = True

    def _execute(self, job: QueuedJob) -> None:
        """Run a job in this thread, keep its result or error, and free its reserved memory."""

        def report(done: float) -> None:
            job.done = min(max(done, 0.0), 1.0)
            with self._lock:
                if not self._is_wanted(job):
                    if self._jobs.get(job.key) is job:
                        del self._jobs[job.key]  # from here on, whoever wants it starts afresh
                    raise _Cancelled

        try:
            job.result = job.work(report)
        except _Cancelled:
            pass
        except InputError as error:  # without its traceback, which holds all that was computed
            error.__context__ = None
            job.error = error.with_traceback(None)
        except Exception as error:
            job.error = error
        with self._lock:
            self.reserved -= job.memory
            job.took = time.monotonic() - job.asked
            job.ended.set()
            self._update()


QUEUE = JobQueue()


@dataclass
class _Turn:
    begun: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    deadline: float = 0.0


_TURN_LOCK = threading.Lock()
_THREAD = threading.local()
_latest: list[_Turn] = []


@contextmanager
def turn() -> Iterator[None]:
    """Wait for the earlier runs. A hundred at once would share the interpreter, and all be late."""
    mine = _THREAD.turn = _Turn()
    with _TURN_LOCK:
        before = _latest.copy()
        _latest[:] = [mine]
    for other in before:
        other.begun.wait()
        other.ended.wait(other.deadline - time.monotonic())
    mine.deadline = time.monotonic() + LEASE
    mine.begun.set()
    try:
        yield
    finally:
        mine.ended.set()


def end_turn() -> None:
    """Let the next run start, since this one is about to wait for something else."""
    if hasattr(_THREAD, "turn"):
        _THREAD.turn.ended.set()
