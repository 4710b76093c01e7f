"""How a page asks for work: cached, with an estimate first if it is long, progress and one Stop."""

import inspect
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

import streamlit as st

from mdidm._text import count, duration, time_left
from mdidm._transport import is_warming
from mdidm._types import Progress, part_of
from mdidm._ui._cache import RESULTS, key_of
from mdidm._ui._calls import Call, shown, stands_for
from mdidm._ui._runner import LIGHT, PATIENCE, RUNNER, Run, Want
from mdidm._ui._turns import end_turn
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


def _ignore(done: float) -> None:
    pass


def _owner() -> str:
    """Results that may come from a browser's uploads are forgotten along with those."""
    who = known_visitor()
    return "" if who is None or who.storage.is_empty else who.storage.browser


def cached(
    function: Callable[_Arguments, _Result], /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """`function(*args, **kwargs)`, computed once for all visitors. For quick work."""
    key = key_of((function, args, kwargs))
    found = RESULTS.find([key])
    if found is None:
        found = [RESULTS.get(key, lambda _: function(*args, **kwargs), _ignore, _owner())]
    result: _Result = stands_for(found[0], Call(function, *args, **kwargs))
    return result


@cache
def _reports(function: Callable[..., Any]) -> bool:
    return "progress" in inspect.signature(function).parameters


class Job(Generic[_Result]):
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
        self._call = partial(function, *args, **kwargs)
        self.call = Call(function, *args, **kwargs)
        self.key = key_of((function, args, kwargs))
        self.seconds = seconds
        self.memory = memory

    @property
    def is_done(self) -> bool:
        return self.key in RESULTS

    @property
    def was_stopped(self) -> bool:
        return visitor().storage.consents.get(key_of([self.key])) is False

    def __call__(self, progress: Progress) -> _Result:
        function = getattr(self._call.func, "__func__", self._call.func)
        return self._call(progress=progress) if _reports(function) else self._call()

    def result(self) -> _Result:
        """Return its result, and work it out in this thread if it is not kept."""
        return RESULTS.get(self.key, self, _ignore, _owner())

    def forget(self) -> None:
        """Drop its result, its error or its Stop, so that it is done anew when next asked for."""
        key = key_of([self.key])
        me = visitor().tab
        RUNNER.release(lambda run, tab, want: run.key == key and tab == me)
        RESULTS.drop(key=self.key)
        visitor().storage.consents.pop(key, None)


def _value(estimate: Estimate) -> float:
    return (estimate() if callable(estimate) else estimate) or 0.0


def _run_all(jobs: Sequence[Job[Any]], times: list[float], owner: str, progress: Progress) -> Any:
    shares = [seconds + 0.01 for seconds in times]
    results = []
    for k, job in enumerate(jobs):
        part = part_of(progress, sum(shares[:k]) / sum(shares), sum(shares[: k + 1]) / sum(shares))
        results.append(RESULTS.get(job.key, job, part or progress, owner))
    return results


def _planned(key: str, jobs: Sequence[Job[Any]]) -> Run:
    times = [0.0 if job.is_done else _value(job.seconds) for job in jobs]
    memory = max((_value(job.memory) for job in jobs if not job.is_done), default=0.0)
    return Run(key, partial(_run_all, jobs, times, _owner()), sum(times), memory)


def _is_instant(run: Run, jobs: Sequence[Job[Any]]) -> bool:
    # While the solver is compiled, even small work may have to wait for it.
    is_known = None not in [job.seconds for job in jobs] and not is_warming()
    return is_known and run.seconds < _INSTANT and run.memory < LIGHT


def poll(label: str, jobs: Sequence[Job[Any]], order: str = "") -> list[Any]:
    """Like `together`, for the linked view, which asks again while this raises `Unfinished`.

    It draws nothing. `order` is "start" or "stop" after a click on that button.
    """
    who = visitor()
    keys = [job.key for job in jobs]
    key = key_of(keys)
    RUNNER.release(lambda run, tab, want: tab == who.tab and want.label == label and run.key != key)
    if (found := RESULTS.find(keys)) is not None:
        RUNNER.release(lambda run, tab, want: tab == who.tab and run.key == key)
        return found
    if order == "stop":
        _stop(key)
    elif order == "start":
        who.storage.consents[key] = True
    consent = who.storage.consents.get(key)
    if consent is False:
        raise Unfinished({"text": f"{label}: stopped.", "needsStart": True})
    if (run := RUNNER.find(key, who.tab)) is None:
        run = _planned(key, jobs)
        if _is_instant(run, jobs):
            return list(run.work(_ignore))
        if run.seconds > PATIENCE and not consent:
            about = f"{label}: about {duration(run.seconds)} of work."
            raise Unfinished({"text": about, "needsStart": True})
    want = Want(who.storage.browser, who.page, label, is_polled=True)
    run = RUNNER.join(run, who.tab, want)
    if not run.ended.wait(_POLL):
        raise Unfinished({"text": f"{label}: {_status(run)}", "done": run.done})
    want.is_delivered = True
    if run.error is not None:
        raise run.error
    return list(run.result)


def together(label: str, jobs: Sequence[Job[Any]], *, at_once: bool = False) -> list[Any]:
    """The results of several jobs, under one estimate and one progress bar. See `compute`."""
    results = _results(label, jobs, at_once)
    return [shown(stands_for(each, job.call)) for each, job in zip(results, jobs, strict=True)]


def _results(label: str, jobs: Sequence[Job[Any]], at_once: bool) -> list[Any]:
    slot = st.empty()  # always there, so that the page below keeps its place
    who = visitor()
    keys = [job.key for job in jobs]
    key = key_of(keys)
    who.labels.add(label)
    who.jobs[key] += 1
    if (found := RESULTS.find(keys)) is not None:
        return found
    consent = who.storage.consents.get(key)
    if consent is False:
        raise _offer(slot, key, f"{label}: stopped.")
    if (run := RUNNER.find(key, who.tab)) is None:
        slow = any(callable(job.seconds) for job in jobs)
        with st.spinner(f"{label}: estimating the work") if slow else nullcontext():
            run = _planned(key, jobs)
        if _is_instant(run, jobs):
            return list(run.work(_ignore))
        if run.seconds > PATIENCE and not (consent or at_once):
            about = f"{label}: about **{duration(run.seconds)}** of work, in the background."
            raise _offer(slot, key, about)
    run = RUNNER.join(run, who.tab, Want(who.storage.browser, who.page, label))
    end_turn()
    if not run.ended.wait(run.asked + BRIEF - time.monotonic() if run.seconds < BRIEF else 0):
        with slot.container():
            _watch(key, label, stoppable=who.jobs[key] == 1)
        raise Waiting
    if run.error is not None:
        raise run.error
    return list(run.result)


def compute(
    label: str,
    function: Callable[..., _Result],
    /,
    *args: Any,
    seconds: Estimate = None,
    memory: Estimate = None,
    at_once: bool = False,
    **kwargs: Any,
) -> _Result:
    """Like `cached`, for a `Job`. `label` names it, as in "The matrix".

    The server runs it through reruns, page changes and reloads, until each browser that wants it
    has stopped it, left, or asked for something else under the same label. Raises `Waiting` while
    it runs, and while slow work awaits its click, which `at_once` skips.
    """
    job = Job(function, *args, seconds=seconds, memory=memory, **kwargs)
    result: _Result = together(label, [job], at_once=at_once)[0]
    return result


def _offer(slot: Any, key: str, message: str) -> Waiting:
    who = visitor()
    start = partial(who.storage.consents.__setitem__, key, True)
    row = slot.container(border=True, horizontal=True, vertical_alignment="center")
    row.markdown(message)
    row.button("Start", key=f"start:{key}:{who.jobs[key]}", type="primary", on_click=start)
    return Waiting()


def _stop(key: str) -> None:
    storage = visitor().storage
    storage.consents[key] = False
    RUNNER.release(lambda run, tab, want: run.key == key and want.browser == storage.browser)


def _status(run: Run) -> str:
    if run.started is None:
        ahead = RUNNER.ahead_of(run)
        place = f"behind {count(ahead, 'job')}" if ahead else "next in line"
        return f"waiting for the server's memory, {place}"
    elapsed = time.monotonic() - run.started
    if run.done:
        return time_left(run.done, elapsed)
    if is_warming():
        return f"{duration(elapsed)} so far. The first job after a start also prepares the solver"
    return f"{duration(elapsed)} so far"


@st.fragment(run_every=0.5)
def _watch(key: str, label: str, stoppable: bool = True) -> None:
    who = visitor()
    wanted = RUNNER.wanted_by(who.storage.browser)
    run = next((run for run, _, _ in wanted if run.key == key), None)
    if run is None or run.ended.is_set():
        who.notices |= who.told  # she did not ask for this run, and may not have read them yet
        st.rerun()
    row = st.container(horizontal=True, vertical_alignment="center")
    row.progress(run.done, f"{label}: {_status(run)}")
    if stoppable:
        row.button("Stop", key=f"stop:{key}", on_click=_stop, args=(key,))


def _announce(run: Run, want: Want) -> None:
    if run.error is None:
        tell(f"{want.label}: done. The result is ready on {want.page}.")
    else:
        tell(f"{want.label}: failed. {want.page} says why.", "warning")


def settle_jobs() -> list[Callable[[], None]]:
    """Release the jobs that this run has outdated, and announce those of other pages that ended.

    Return a function that draws the progress for each of the browser's other jobs.
    """
    who = visitor()

    def is_replaced(run: Run, tab: str, want: Want) -> bool:
        is_asked = want.page == who.page and want.label in who.labels
        return tab == who.tab and is_asked and run.key not in who.jobs

    def is_over(run: Run, tab: str, want: Want) -> bool:
        # The run goes on holding a result that the cache has no room for.
        is_kept = run.result is not None and all(map(RESULTS.key_of, run.result))
        return want.is_delivered and is_kept

    RUNNER.release(is_replaced)
    others: dict[str, Callable[[], None]] = {}
    for run, tab, want in RUNNER.wanted_by(who.storage.browser):
        is_in_view = want.is_polled and (tab, want.page) == (who.tab, who.page)
        is_shown = is_in_view or run.key in who.jobs
        if run.ended.is_set():
            is_news = want.page != who.page and not (is_shown or want.is_delivered)
            if is_news and run.took > _NOTICEABLE:
                _announce(run, want)
            want.is_delivered = True
        elif not is_shown:
            label = want.label if want.page == who.page else f"{want.label} ({want.page})"
            others[run.key] = partial(_watch, run.key, label)
    RUNNER.release(is_over)
    return list(others.values())
