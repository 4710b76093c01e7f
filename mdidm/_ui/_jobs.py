"""Run work for a page: cached, with an estimate first if it is long, progress and stopping."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import streamlit as st

from mdidm._text import duration, time_left
from mdidm._types import Progress, part_of
from mdidm._ui._cache import RESULTS

_Result = TypeVar("_Result")

#: Work estimated at more seconds than this waits for a click.
PATIENCE = 4.0


class Waiting(Exception):
    """A job has drawn its start button. `_show.guard` ends that part of the page quietly."""


def _content(part: Any) -> Any:
    if part is None or isinstance(part, str | bool | int | float | np.generic | range):
        return part
    if hasattr(part, "digest"):
        return part.digest
    if isinstance(part, bytes):
        return hashlib.sha256(part).digest()
    if isinstance(part, np.ndarray):
        data = part.tolist() if part.dtype == object else part.tobytes()
        return part.shape, part.dtype.str, _content(data)
    if isinstance(part, Mapping):
        return "mapping", [(key, _content(value)) for key, value in part.items()]
    if isinstance(part, list | tuple):
        return [_content(item) for item in part]
    if is_dataclass(part):
        return type(part).__name__, [_content(getattr(part, f.name)) for f in fields(part)]
    raise TypeError(f"A {type(part).__name__} cannot be part of a cache key.")


def key_of(inputs: Any) -> str:
    """A digest of JSON values, bytes, arrays, dataclasses, graphs and collections, by content."""
    return hashlib.sha256(repr(_content(inputs)).encode(errors="surrogatepass")).hexdigest()


def cached(inputs: Any, function: Callable[[], _Result]) -> _Result:
    """For quick work. `inputs` starts with a name for the job, and holds all that it depends on."""
    return RESULTS.get(key_of(inputs), lambda _: function(), lambda _: None)


def is_cached(inputs: Any) -> bool:
    return key_of(inputs) in RESULTS


def compute(
    inputs: Any,
    function: Callable[[Progress], _Result],
    label: str,
    seconds: Callable[[], float] | None = None,
) -> _Result:
    """Like `cached`, for work that may take a while. `label` names it, as in "The matrix".

    The work runs in the visitor's own thread, and each progress report lets Streamlit end it if
    the visitor has changed an input or left. Raises `Waiting` instead of starting long work.
    """
    key = key_of(inputs)
    slot = st.empty()
    if key not in RESULTS:
        _require_consent(key, label, seconds, slot)
    start = time.monotonic()
    due, bar = start + 0.4, None

    def report(done: float) -> None:
        nonlocal due, bar
        now = time.monotonic()
        consents = _consents()  # reading the session's state is what lets Streamlit stop us
        if now < due:
            return
        if bar is None:
            row = slot.container(horizontal=True, vertical_alignment="center")
            bar = row.empty()
            stop = consents.__setitem__
            row.button("Stop", key=f"stop:{key}:{start}", on_click=stop, args=(key, False))
        due, done = now + 0.25, min(max(done, 0.0), 1.0)
        bar.progress(done, f"{label}: {time_left(done, now - start)}")

    try:
        return RESULTS.get(key, function, report)
    finally:
        if bar is not None:
            slot.empty()


def _consents() -> dict[str, bool]:
    """By job: True once started by a click, False once stopped."""
    consents: dict[str, bool] = st.session_state.setdefault("consents", {})
    return consents


def _require_consent(key: str, label: str, seconds: Callable[[], float] | None, slot: Any) -> None:
    consents = _consents()
    if consents.get(key):
        return
    if key in consents:
        message = f"{label}: stopped."
    elif seconds is not None and (estimate := seconds()) > PATIENCE:
        message = f"{label}: about **{duration(estimate)}** of work on this host."
    else:
        return
    row = slot.container(border=True, horizontal=True, vertical_alignment="center")
    row.markdown(message)
    start = consents.__setitem__
    row.button("Start", key=f"start:{key}", type="primary", on_click=start, args=(key, True))
    raise Waiting


class Job(NamedTuple):
    """The arguments of `compute`, with the estimate already made."""

    inputs: Any
    function: Callable[[Progress], Any]
    seconds: float = 0.0


def together(label: str, jobs: Sequence[Job]) -> list[Any]:
    """Several jobs under one estimate and one progress bar. Each is cached on its own."""
    times = [0 if is_cached(job.inputs) else job.seconds + 0.01 for job in jobs]

    results: dict[int, Any] = {}  # one that is too large for the cache must not be lost

    def run(progress: Progress) -> None:
        for k, job in enumerate(jobs):
            part = part_of(progress, sum(times[:k]) / sum(times), sum(times[: k + 1]) / sum(times))
            results[k] = RESULTS.get(key_of(job.inputs), job.function, part or progress)

    with st.container(gap=None):  # one place, so that the page below stays where it is
        if any(times):
            compute([job.inputs for job in jobs], run, label, lambda: sum(times))
        return [
            results[k]
            if k in results
            else compute(inputs, function, label, partial(float, seconds))
            for k, (inputs, function, seconds) in enumerate(jobs)
        ]
