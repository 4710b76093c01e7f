"""How a page asks for work: cached, with an estimate first if it is long, progress and one Stop."""

import inspect
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

import streamlit as st

from mdidm._text import count, duration, time_left
from mdidm._transport import is_warming
from mdidm._types import Progress, part_of
from mdidm._ui._cache import RESULTS, key_of
from mdidm._ui._calls import Call, shown, stands_for
from mdidm._ui._runner import LIGHT, PATIENCE, QUEUE, QueuedJob, Subscription, end_turn
from mdidm._ui._runtime import is_tab_open
from mdidm._ui._visitor import known_visitor, tell, visitor
from mdidm._view import Unfinished

_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")

#: A number, or how to work it out once it is needed.
Estimate: TypeAlias = float | Callable[[], float] | None

#: Work estimated at fewer seconds than this is not worth a thread.
_INSTANT = 0.2
#: For this many seconds a run waits for a job, before it draws the progress and goes on without.
BRIEF = 2.0
#: For this many seconds the linked view's question waits for a job.
_POLL = 0.3
#: The end of a job that took this many seconds is announced on the other pages.
_NOTICEABLE = 2.0


class Waiting(Exception):
    """This part of the page has drawn what it is waiting for. `guard` ends it quietly."""


def _owner() -> str:
    """Return the browser along with whose uploads a new result is forgotten, if it has any."""
    who = known_visitor()
    return "" if who is None or who.storage.is_empty else who.storage.browser


def cached(
    function: Callable[_Arguments, _Result], /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """Return `function(*args, **kwargs)`, computed once for all visitors. For quick work."""
    key = key_of((function, args, kwargs))
    found = RESULTS.find([key])
    if found is None:
        found = [RESULTS.get(key, lambda _: function(*args, **kwargs), lambda _: None, _owner())]
    result: _Result = stands_for(found[0], Call(function, *args, **kwargs))
    return result


class Job(Call, Generic[_Result]):
    """A call that may be slow, with the seconds and the bytes of memory that it should take.

    It runs off the script's thread, so it must not touch Streamlit or a setting. A function that
    has a `progress` parameter is given one, and can then be stopped.
    """

    def __init__(
        self,
        function: Callable[..., _Result],
        /,
        *args: Any,
        seconds: Estimate = None,
        memory: Estimate = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(function, *args, **kwargs)
        self.key = key_of((function, args, kwargs))
        self.seconds = seconds
        self.memory = memory

    @property
    def is_done(self) -> bool:
        return self.key in RESULTS

    @property
    def was_stopped(self) -> bool:
        return visitor().storage.consents.get(self.key) is False

    def __call__(self, progress: Progress) -> Any:
        if "progress" in inspect.signature(self.function).parameters:
            return self.function(*self.args, **self.kwargs, progress=progress)
        return self.function(*self.args, **self.kwargs)

    def result(self) -> Any:
        """Return its result, and work it out in this thread if it is not kept."""
        return RESULTS.get(self.key, self, lambda _: None, _owner())

    def forget(self) -> None:
        """Drop its result, its error or its Stop, so that it is done anew when next asked for."""
        who = visitor()
        QUEUE.release(lambda each: each.job.key == self.key and each.browser == who.storage.browser)
        RESULTS.drop(key=self.key)
        who.storage.consents.pop(self.key, None)


def _joint_key(jobs: Sequence[Job[Any]]) -> str:
    return "-".join(job.key for job in jobs)


def _value(estimate: Estimate) -> float:
    return (estimate() if callable(estimate) else estimate) or 0.0


def _joint_job(jobs: Sequence[Job[Any]]) -> QueuedJob:
    """Return the work of doing the jobs in turn, with its estimates."""
    times = [0.0 if job.is_done else _value(job.seconds) for job in jobs]
    memory = max((_value(job.memory) for job in jobs if not job.is_done), default=0.0)
    shares = [seconds + 0.01 for seconds in times]
    ends = [sum(shares[:k]) / sum(shares) for k in range(len(jobs) + 1)]
    owner = _owner()

    def work(progress: Progress) -> list[Any]:
        return [
            RESULTS.get(job.key, job, part_of(progress, *ends[k : k + 2]) or progress, owner)
            for k, job in enumerate(jobs)
        ]

    return QueuedJob(_joint_key(jobs), work, sum(times), memory)


def _results(label: str, jobs: Sequence[Job[Any]], at_once: bool, is_polled: bool) -> list[Any]:
    """Return the jobs' results, or raise `Unfinished` while they run or wait for their click."""
    if (found := RESULTS.find([job.key for job in jobs])) is not None:
        return found
    who = visitor()
    key = _joint_key(jobs)
    consent = who.storage.consents.get(key)
    if consent is False:
        raise Unfinished({"text": f"{label}: stopped.", "needsStart": True})
    if (job := QUEUE.find(key, who.tab)) is None:
        job = _joint_job(jobs)
        # While the solver is compiled, even small work may have to wait for it.
        is_known = all(each.seconds is not None for each in jobs) and not is_warming()
        if is_known and job.seconds < _INSTANT and job.memory < LIGHT:
            return list(job.work(lambda _: None))
        if job.seconds > PATIENCE and not (consent or at_once):
            text = f"{label}: about {duration(job.seconds)} of work."
            raise Unfinished({"text": text, "needsStart": True})
    subscription = Subscription(job, who.storage.browser, who.tab, who.page, label, is_polled)
    QUEUE.subscribe(subscription)
    job = subscription.job
    end_turn()
    brief = job.asked + BRIEF - time.monotonic() if job.seconds < BRIEF else 0
    if not job.ended.wait(_POLL if is_polled else brief):
        raise Unfinished({"text": f"{label}: {_status(job)}", "done": job.done})
    subscription.is_delivered = True
    if job.error is not None:
        raise job.error
    return list(job.result)


def _is_from_here(subscription: Subscription) -> bool:
    """Return whether this page made a subscription: in this tab, or in one before a reload."""
    who = visitor()
    if subscription.browser != who.storage.browser or subscription.page != who.page:
        return False
    return subscription.tab == who.tab or not is_tab_open(subscription.tab)


def poll(label: str, jobs: Sequence[Job[Any]], order: str = "") -> list[Any]:
    """Return the results for the linked view, which asks again while this raises `Unfinished`.

    It draws nothing. `order` is "start" or "stop" after a click on that button.
    """
    key = _joint_key(jobs)
    is_done = all(job.is_done for job in jobs)
    QUEUE.release(lambda s: s.label == label and (is_done or s.job.key != key) and _is_from_here(s))
    if order in ("start", "stop"):
        _consent(key, order == "start")
    return _results(label, jobs, at_once=False, is_polled=True)


def together(label: str, jobs: Sequence[Job[Any]], *, at_once: bool = False) -> list[Any]:
    """Return the results of several jobs, under one estimate and progress bar. See `compute`."""
    slot = st.empty()  # always there, so that the page below keeps its place
    key = _joint_key(jobs)
    asked = visitor().jobs
    is_repeated = key in asked
    asked[key] = label
    try:
        results = _results(label, jobs, at_once, is_polled=False)
    except Unfinished as unfinished:
        status = unfinished.args[0]
        if "done" in status:
            with slot.container():
                _watch(key, label, has_stop=not is_repeated)
        elif not is_repeated:
            row = slot.container(border=True, horizontal=True, vertical_alignment="center")
            row.markdown(status["text"])
            row.button("Start", f"start:{key}", type="primary", on_click=_consent, args=(key, True))
        raise Waiting from None
    return [shown(stands_for(result, job)) for result, job in zip(results, jobs, strict=True)]


def compute(
    label: str, function: Callable[..., _Result], /, *args: Any, at_once: bool = False, **more: Any
) -> _Result:
    """Return the result of `Job(function, *args, **more)`. `label` names it, as in "The matrix".

    The server runs it through reruns, page changes and reloads, until each browser that wants it
    has stopped it, left, or asked for something else under the same label. Raises `Waiting` while
    it runs, and while slow work awaits its click, which `at_once` skips.
    """
    result: _Result = together(label, [Job(function, *args, **more)], at_once=at_once)[0]
    return result


def _consent(key: str, is_given: bool) -> None:
    """Record a click on Start or Stop."""
    storage = visitor().storage
    storage.consents[key] = is_given
    if not is_given:
        QUEUE.release(lambda each: each.job.key == key and each.browser == storage.browser)


def _status(job: QueuedJob) -> str:
    if job.started is None:
        ahead = QUEUE.ahead_of(job)
        place = f"behind {count(ahead, 'job')}" if ahead else "next in line"
        return f"waiting for the server's memory, {place}"
    elapsed = time.monotonic() - job.started
    if job.done:
        return time_left(job.done, elapsed)
    if is_warming():
        return f"{duration(elapsed)} so far. The first job after a start also prepares the solver"
    return f"{duration(elapsed)} so far"


@st.fragment(run_every=0.5)
def _watch(key: str, label: str, has_stop: bool = True) -> None:
    """Draw a job's progress, and run the page again once it has ended."""
    who = visitor()
    jobs = [each.job for each in QUEUE.of_browser(who.storage.browser) if each.job.key == key]
    if (job := next((job for job in jobs if not job.ended.is_set()), None)) is None:
        who.notices |= who.told  # she did not ask for this run, and may not have read them yet
        st.rerun()
    row = st.container(horizontal=True, vertical_alignment="center")
    row.progress(job.done, f"{label}: {_status(job)}")
    if has_stop:
        row.button("Stop", f"stop:{key}", on_click=_consent, args=(key, False))


def settle_jobs() -> list[Callable[[], None]]:
    """Release the jobs that this run has outdated, and announce those of other pages that ended.

    Return a function that draws the progress for each of the browser's other jobs.
    """
    who = visitor()
    watches: dict[str, Callable[[], None]] = {}
    over = []
    for each in QUEUE.of_browser(who.storage.browser):
        job = each.job
        is_here = _is_from_here(each)
        if is_here and each.label in who.jobs.values() and job.key not in who.jobs:
            over.append(each)
        elif job.ended.is_set():
            if each.page != who.page and not each.is_delivered and job.took > _NOTICEABLE:
                outcome = "failed. The reason is" if job.error else "done. The result is ready"
                tell(f"{each.label}: {outcome} on {each.page}.")
            each.is_delivered = True
            # The job goes on holding its error, or a result that the cache has no room for.
            if job.result is not None and all(id(part) in RESULTS.keys for part in job.result):
                over.append(each)
        elif job.key not in who.jobs and not (is_here and each.is_polled):
            label = each.label if each.page == who.page else f"{each.label} ({each.page})"
            watches[job.key] = partial(_watch, job.key, label)
    if over:
        QUEUE.release(lambda each: each in over)
    return list(watches.values())
