"""The first screen of the Compare page: the distances are worked out, and the picture is drawn."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import streamlit as st

from mdidm import analysis
from mdidm._distances import MeanDIDM, Metric, compare, distance, pair_needs, require_accepted
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._transport import is_compiled
from mdidm._types import Progress
from mdidm._ui import (
    PATIENCE,
    Job,
    Waiting,
    b_follows_a,
    chosen_metric,
    chosen_model,
    guard,
    keep_edited,
    sentence,
    side_recipe,
    together,
)
from mdidm._ui.compare import _drill, _numbers, _range, _scale
from mdidm._ui.compare._inputs import Shown
from mdidm._ui.compare._numbers import Measured
from mdidm._ui.compare._settings import COSTS, METRIC, VIEW
from mdidm._ui.view import Editing, linked_view

#: A scale that takes more seconds than this does not hold up the picture.
_AT_ONCE = 0.1
#: With fewer cells than this in all its transports, even if complete, a pair needs no estimate.
_TINY = 5e6


@dataclass(frozen=True, eq=False)
class Answer:
    """The distances that take the pair, the one whose reasons are shown, and their scale."""

    pair: Shown
    views: list[Measured]
    chosen: analysis.Overview
    reference: _scale.Reference | None


def _overview(g: Graph, h: Graph, metric: Metric, progress: Progress) -> analysis.Overview:
    return analysis.overview(compare(g, h, metric, progress=progress))


def _distance(g: Graph, h: Graph, metric: Metric, progress: Progress) -> Measured:
    return Measured(metric, distance(g, h, metric, progress=progress))


def _usable(pair: Shown, names: Sequence[str], depth: int) -> tuple[list[Metric], dict[str, str]]:
    """The settings of the distances that take this pair, and why the others do not."""
    metrics, refusals = [], {}
    for name in names:
        try:
            metric = chosen_metric(name, depth)
            require_accepted(metric, [pair.g, pair.h])
            metrics.append(metric)
        except InputError as error:
            refusals[name] = str(error)
    return metrics, refusals


def _measure(pair: Shown, metrics: Sequence[Metric]) -> tuple[list[Measured], analysis.Overview]:
    """Every distance, and the reasons for the chosen one.

    Large graphs get the reasons for all, so that choosing another distance solves nothing again.
    """
    g, h, name = pair.g, pair.h, METRIC.get()
    chosen = next((metric for metric in metrics if metric.name == name), metrics[0])
    needs, small = cache(partial(pair_needs, g, h)), max(g.n_nodes, h.n_nodes) <= 60

    def job(metric: Metric) -> Job[Any]:
        work = _distance if small and metric is not chosen else _overview
        if (g.n_nodes * h.n_nodes) ** 2 * (metric.depth + 1) < _TINY:
            return Job(work, g, h, metric, seconds=0.0)
        return Job(
            work,
            g,
            h,
            metric,
            seconds=lambda: needs(metric).seconds,
            memory=lambda: needs(metric).memory,
        )

    jobs = list(map(job, metrics))
    try:
        found = together("The exact distances", jobs)
    except Waiting:
        for metric, each in zip(metrics, jobs, strict=True):
            if (
                isinstance(metric, MeanDIDM)
                and not each.is_done
                and needs(metric).seconds > PATIENCE
            ):
                _range.offer(pair, metric, needs(metric).seconds, needs(metric).memory)
        raise
    return [Measured(each.metric, each.distance) for each in found], found[metrics.index(chosen)]


def _draw(pair: Shown, chosen: analysis.Overview | None, extras: Mapping[str, Any]) -> None:
    editing = Editing("compare", lambda: [side_recipe("a"), side_recipe("b")], keep_edited)
    titles = pair.g.name, "A, with changes" if b_follows_a() else pair.h.name
    actions = {
        "distance": lambda action: METRIC.set(action["name"]),
        "increment": lambda action: COSTS.set("increment" if action["on"] else "total"),
        "cell": lambda action: _drill.open_cell(action["cell"]),
    }
    marked = _drill.path(chosen)[-1] if chosen and VIEW.get() == "why" else None
    more = {"increment": COSTS.get() == "increment", "marked": marked}
    linked_view(editing, [pair.g, pair.h], titles, chosen, {**extras, **more}, actions)


def picture(pair: Shown, names: Sequence[str], depth: int) -> Answer | None:
    """Draw the linked view. While there is no distance it has just the graphs, and this is None."""
    with st.container(gap=None):  # each keeps its place, whatever the others hold
        above, middle, below = (st.container(gap="xsmall") for _ in range(3))
    _drill.forget_another_pairs_path(pair)
    metrics, refusals = _usable(pair, names, depth)
    views, chosen, tiles = list[Measured](), None, []
    with above, guard():
        if metrics:
            views, chosen = _measure(pair, metrics)
    with above, guard():
        if model := chosen_model([pair.g, pair.h]):
            tiles.append(_numbers.model_tile(pair, model))

    reference, jobs = None, []
    with suppress(InputError):  # the peers may not have the features that were chosen for A
        reference = _scale.reference(pair)
        jobs = [_scale.yardstick_job(reference, view.metric) for view in views]
    missing = [job.seconds for job in jobs if not job.is_done and callable(job.seconds)]
    at_once = not missing or (is_compiled() and sum(each() for each in missing) < _AT_ONCE)
    scales, yardsticks = partial(together, "A scale for the distances", jobs), [None] * len(views)
    if jobs and at_once:
        with below, guard():
            yardsticks = scales()

    distances = list(map(partial(_numbers.distance_tile, pair), views, yardsticks))
    if {"mean-didm", "didm"} <= {view.metric.name for view in views}:  # spell it out once
        distances[0]["spelled"] = "DIDM, with each neighbourhood averaged"
    distances += [_numbers.refusal_tile(*refusal) for refusal in refusals.items()]
    extras = {"tiles": distances + tiles, "notes": _numbers.notes(pair, views), "reference": ""}
    if reference and any(yardsticks):
        extras["reference"] = f"For scale, the ticks are the distances {reference.words}."
    with middle:
        _draw(pair, chosen, extras)
    with below:
        sentence(_numbers.remarks(pair, views))
        with guard():
            if not at_once and scales() and all(job.is_done for job in jobs):
                st.rerun()
    return Answer(pair, views, chosen, reference) if chosen else None
