"""The top of the Compare page: the two graphs, their distances, and what to know about those."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mdidm._charts import (
    Figure,
    by_features,
    change_marks,
    distance_colour,
    drawing,
    plain,
    summary,
)
from mdidm._distances import (
    MeanDIDM,
    Metric,
    metric_info,
    normalised_degrees,
    pair_seconds,
    zero_reason,
)
from mdidm._errors import InputError
from mdidm._graphs import share_no_feature
from mdidm._text import NOISE, count, number
from mdidm._ui import _jobs, _metrics, _show
from mdidm._ui.compare import _range
from mdidm._ui.compare._inputs import Shown
from mdidm.analysis._pair._overview import Overview, overview


def _pictures(pair: Shown) -> list[Figure]:
    graphs, figures = (pair.g, pair.h), []
    colouring = by_features(graphs)
    for side, graph in enumerate(graphs):
        name, marks = graph.name, []
        if pair.changes is not None:
            name = "A, with changes" if side else name
            marks = change_marks(pair.changes, graphs, pair.layouts, side)
        figure = drawing(
            [graph],
            [pair.layouts[side]],
            titles=[f"<b>{'AB'[side]}</b>  {plain(name, 28)}<br>{summary(graph)}"],
            colouring=colouring.only(side),
            legend=not side or pair.changes is None,
            extra=marks,
            height=320,
        )
        figures.append(figure)
    return figures


def graphs(pair: Shown) -> None:
    """Two figures, so that a phone can show one above the other."""
    inputs = "pictures", pair.recipes, pair.g, pair.h, pair.changes is None
    figures = _jobs.cached(inputs, partial(_pictures, pair))
    for side, column, figure in zip("ab", st.columns(2), figures, strict=True):
        with column:
            _show.chart(figure, f"graph-{side}")


def usable(pair: Shown, names: Sequence[str], depth: int) -> tuple[list[Metric], dict[str, str]]:
    """The settings of the distances that take this pair, and why the others do not."""
    metrics, refusals = [], {}
    for name in names:
        try:
            metric = _metrics.metric(name, depth)
            estimate(pair, metric)
            metrics.append(metric)
        except InputError as error:
            refusals[name] = str(error)
    return metrics, refusals


def estimate(pair: Shown, metric: Metric) -> float:
    return _jobs.cached(
        ("seconds", pair.g, pair.h, metric), partial(pair_seconds, pair.g, pair.h, metric)
    )


def measure(pair: Shown, metrics: Sequence[Metric]) -> list[Overview]:
    g, h = pair.g, pair.h
    jobs = [
        _jobs.Job(
            ("overview", g, h, metric), partial(overview, g, h, metric), estimate(pair, metric)
        )
        for metric in metrics
    ]
    try:
        return _jobs.together("The exact distances", jobs)
    except _jobs.Waiting:
        for metric, job in zip(metrics, jobs, strict=True):
            slow = job.seconds > _jobs.PATIENCE and not _jobs.is_cached(job.inputs)
            if isinstance(metric, MeanDIDM) and slow:
                _range.offer(pair, metric, job.seconds)
        raise


def tiles(pair: Shown, views: Sequence[Overview], refusals: dict[str, str]) -> None:
    items = []
    for view in views:
        about = metric_info(view.metric)
        value, lines = number(view.distance, pair.scale), (about.notices, f"Fits {about.fits}.")
        colour = distance_colour(about.name)
        items.append(_show.Tile(about.title, value, lines, colour, f"{view.distance:.12g}"))
    items += [_show.Tile(_metrics.TITLES[name], "–", [why]) for name, why in refusals.items()]
    _show.tiles(items)


def remarks(pair: Shown, views: Sequence[Overview]) -> None:
    """The reasons for zeros, the distances' blind spots, and where uploaded features came from."""
    zeros: dict[str, list[str]] = {}
    for view in views:
        if view.distance <= NOISE * pair.scale:
            reason = zero_reason(pair.g, pair.h, view.metric)
            zeros.setdefault(reason, []).append(view.metric.title)
    for reason, names in zeros.items():
        _show.notice(f"Why {', '.join(names)} {'is' if len(names) == 1 else 'are'} 0. {reason}")
    lines = [_degrees(pair, views), *dict.fromkeys(note for view in views for note in view.notes)]
    own = {"A": pair.g} | ({"B": pair.h} if pair.changes is None else {})
    if bare := " and ".join(side for side, g in own.items() if g.feature_names == ("degree",)):
        lines.append(f"The one feature of {bare} is the degree; the Graphs page offers others.")
    if share_no_feature([pair.g], [pair.h]):
        _show.notice(
            "A and B share no feature, so each is 0 in the other's columns and the distances "
            "mostly measure that. Choose the same features for both on the Graphs page.",
            "warning",
        )
    _show.sentence(" ".join(lines))


def _degrees(pair: Shown, views: Sequence[Overview]) -> str:
    a, b = normalised_degrees(pair.g), normalised_degrees(pair.h)
    text = f"Smallest normalised degree: {number(a.min())} in A, {number(b.min())} in B."
    floor = max((getattr(view.metric, "degree_floor", 0) for view in views), default=0)
    if floor:
        below = f"{count(int((a < floor).sum()), 'node')} of A and {(b < floor).sum():,} of B"
        return f"{text} Below the floor of {number(floor)}: {below}."
    if min(a.min(), b.min()) == 0:
        return f"{text} At an isolated node, a single new edge replaces all that the node hears."
    return text
