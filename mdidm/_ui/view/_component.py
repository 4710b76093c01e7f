"""Put the view on a page. Afterwards it talks to the server through its route, with no rerun."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import streamlit as st

from mdidm._distances import Metric, pair_needs
from mdidm._graphs import Graph
from mdidm._ui._cache import key_of
from mdidm._ui._visitor import visitor
from mdidm._ui._work import Job, poll
from mdidm._ui.view._route import CONNECTIONS, ROUTE, Connection, module
from mdidm._view import DEFAULT_STATE, State, Unfinished, ViewContent, web_page

#: The script comes from the route, so that a browser keeps it and no run has to send it.
_LOADER = """
const root = location.pathname.replace(/\\/?(%(pages)s)?\\/?$/, "/");
const address = new URL(root + "%(route)s", location.origin).href;
const { mountInApp } = await import(`${address}?version=%(version)s`);
export default (component) => mountInApp(component, address);
"""
#: With fewer cells than this in all its transports, even if complete, a pair needs no estimate.
_TINY = 5e6


def jobs_for(
    function: Callable[..., Any], g: Graph, h: Graph, metrics: list[Metric], *more: Any
) -> list[Job[Any]]:
    """Return a job of `function(g, h, metric, *more)` for each metric, with its estimates."""
    needs = cache(partial(pair_needs, g, h))

    def job(metric: Metric) -> Job[Any]:
        if (g.n_nodes * h.n_nodes) ** 2 * (metric.depth + 1) < _TINY:
            return Job(function, g, h, metric, *more, seconds=0.0)
        if more:  # one cell is a small part of the whole
            return Job(function, g, h, metric, *more)
        return Job(
            function,
            g,
            h,
            metric,
            seconds=lambda: needs(metric).seconds,
            memory=lambda: needs(metric).memory,
        )

    return [job(metric) for metric in metrics]


def _solve(order: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    label = "The exact distances" if len(arguments) == 3 else "This cost"
    return poll(label, jobs_for(function, *arguments), order)


def _if_solved(function: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Return the results, if that takes no work that has to wait for its turn or its click."""
    jobs = jobs_for(function, *arguments)
    if not all(job.is_done or job.seconds == 0 for job in jobs):
        raise Unfinished
    return [job.result() for job in jobs]


@dataclass(frozen=True, eq=False)
class PageView:
    """A view on a page, and what the page does for it."""

    content: ViewContent
    identity: Callable[[], str]  # returns a digest of the settings that give edits their meaning
    save: Callable[[State], bool]  # keeps a state, and returns whether the page has to be rerun
    more: Mapping[str, Callable[[State], dict[str, Any]]] = field(default_factory=dict)  # answers

    def answer(self, want: str, state: State, order: str = "") -> dict[str, Any]:
        """Answer a question of the view. `order` starts or stops long work."""
        try:
            if want in self.more:
                return self.more[want](state)
            return self.content.answer(want, state, partial(_solve, order))
        except Unfinished as unfinished:
            return {"waiting": unfinished.args[0]}

    @property
    def digest(self) -> str:
        """Return what `stops_text` depends on, for its cache key."""
        sides = range(len(self.content.sides))
        starts = [self.content.drawing(side, DEFAULT_STATE)[0] for side in sides]
        return key_of([starts, self.content.slider])

    def stops_text(self) -> str:
        """Return the answer to "stops" as JSON. Every visitor asks for it, so it is kept whole."""
        return json.dumps(self.answer("stops", DEFAULT_STATE), separators=(",", ":"))


@cache
def _component(pages: tuple[str, ...]) -> Callable[..., Any]:
    version = hashlib.sha256(module().encode()).hexdigest()[:12]
    loader = _LOADER % {"pages": "|".join(pages), "route": ROUTE, "version": version}
    return st.components.v2.component("mdidm_view", js=loader, isolate_styles=False)


def mount(key: str, view: PageView, state: Callable[[], State], **more: Any) -> None:
    """Draw the view in the state that the settings now hold. `more` is added to its scene."""
    who = visitor()
    new = Connection(who, view.identity, view.save)
    connection = st.session_state.setdefault(f"connection:{key}", new)
    connection.identity = view.identity
    connection.save = view.save
    CONNECTIONS[connection.token] = connection
    # The number comes first: the view keeps its own state if it has sent a later one.
    delivery = {"token": connection.token, "number": connection.number, "subject": view.identity()}
    now = state()
    delivery["scene"] = view.content.scene(now, **more)
    who.view = view
    if len(view.content.sides) > 1:
        who.web_page = partial(web_page, view.content, now, _if_solved)
    data = json.dumps(delivery, separators=(",", ":"))
    component = _component(tuple(st.session_state.get("pages", ())))
    component(key=f"view:{key}", data=data, on_changed_change=lambda: None)
