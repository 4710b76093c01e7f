"""Output gap against distance: the scatter plots, their worst cases, and one pair."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from mdidm import plots
from mdidm._charts import ACCENT, distance_colour
from mdidm._distances import Metric, matrix_needs, pair_needs
from mdidm._models import Model
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._ui._controls import fold
from mdidm._ui._hosted import hosted
from mdidm._ui._metrics import changed_options
from mdidm._ui._model_picker import class_names
from mdidm._ui._settings import Setting
from mdidm._ui._show import NumberTile, chart, guard, headline, notice, sentence, table, tiles
from mdidm._ui._work import Job, cached, compute, together
from mdidm._ui.stability._lab import DRAW, Lab, call_seconds, compare_button, grid
from mdidm._ui.stability._questions import keywords
from mdidm._ui.stability._verdict_view import Question, downloads
from mdidm.analysis import Stability, demonstration, stability

_DRAWS = 12
_LISTED = 500
#: The clicked pair, as the digest of the report's pairs and a position. Any other value is none.
_CLICKED: Setting[Any] = Setting("stability.pair", None, lambda value: value)


def distance_setting(metrics: Sequence[Metric], first: str = "") -> Setting[str]:
    titles = {metric.name: metric.title for metric in metrics}
    setting = Setting.choice("stability.distance", "Measured by", titles, first, pills=True)
    setting.get(quiet=True)
    return setting


def _seconds(lab: Lab, model: Model, pairs: dict[str, Any]) -> float:
    graphs, first = lab.graphs[: pairs.get("sample")], lab.graphs[0]
    if pairs.keys() == {"sample"}:
        total, calls = len(graphs) ** 2 / 2, len(graphs)
        each = [matrix_needs(graphs, None, metric).seconds for metric in lab.metrics]
    else:
        total = calls = pairs.get("sample", len(graphs))
        each = [
            total * (0.002 + pair_needs(first, first, metric).seconds) for metric in lab.metrics
        ]
    running = 0 if lab.uploaded else calls * call_seconds(model, first)
    bounds = 0 if model.why_unbounded else max(each)
    return float(sum(each) + 2e-5 * total * len(each) + bounds + running)


def _demonstration(lab: Lab) -> None:
    draw = DRAW.get()
    shown, others = cached(demonstration, draw, lab.metrics), []
    left, right = st.columns([3, 1], gap="medium", vertical_alignment="center")
    with guard():
        others = together(
            "The other draws", [Job(demonstration, k, lab.metrics) for k in range(_DRAWS)]
        )
    with left:
        chart(plots.demonstration(shown, others), "demonstration")
    with right, st.container(gap="xsmall"):
        sentence(f"{shown.summary} In brackets: the range over {_DRAWS} draws.")
        st.button(
            "Draw other graphs", icon=":material/casino:", on_click=DRAW.set, args=(draw + 1,)
        )


def _pair(lab: Lab, model: Model, report: Stability, pair: int, heading: str) -> None:
    gap, ends = report.gaps[pair], report.pairs[pair]
    bound = [] if report.bounds is None else [f"Proven: at most {number(report.bounds[pair])}"]
    shown = [NumberTile("Gap (output difference)", number(gap), bound, ACCENT, f"{gap:.12g}")]
    for name, summary in report.summaries.items():
        value = report.distances[name][pair]
        shown.append(
            NumberTile(
                summary.metric.title, number(value), (), distance_colour(name), f"{value:.12g}"
            )
        )
    left, right = st.columns([1, 4], vertical_alignment="center")
    with left:
        st.markdown(f"**{heading}**")
        narrower, pairs = (report.gaps < gap).sum(), count(len(report.gaps), "pair")
        sentence(f"Its outputs differ more than those of {narrower:,} of the {pairs}.")
        if report.predictions is not None:
            top = report.outputs[ends].argmax(axis=1)
            classes = class_names(model, report.outputs.shape[1])
            said = (classes[k] if classes else f"output {k}" for k in top)
            sentence("Predictions: {} and {}.".format(*said))
        compare_button(
            "pair", partial(lab.compare, report.origins[ends[0]], report.origins[ends[1]])
        )
    with right:
        chart(cached(plots.stability_pair, report, pair), "pair")
    tiles(shown)


def _worst_cases(lab: Lab, report: Stability, row: Any, lead: str) -> tuple[str, Any, int]:
    """Draw the choice of a kind of case and a rank. Returns the distance, the cases, the rank."""
    with row:
        name = distance_setting(lab.metrics, lead).draw()
        found = report.cases(name)
        titles = {key: f"{each.title} ({len(each.pairs):,})" for key, each in found.items()}
        kind = Setting.choice("stability.cases", "Worst cases", titles)
        kind.get(quiet=True)
        cases = found[kind.draw(width=300)]
        last = max(1, min(len(cases.pairs), _LISTED))
        rank = Setting.of("stability.rank", Param("rank", "Rank", 1, 1, last))
        rank.get(quiet=True)
        return name, cases, int(rank.draw(width=200))


def _figures(report: Stability, name: str) -> None:
    summary = report.summaries[name]
    st.html(summary.to_html())
    if options := changed_options(summary.metric):
        sentence(f"Options of {summary.metric.title}: {', '.join(options)}.")
    if summary.misfit:
        sentence(summary.misfit)


def gaps(lab: Lab) -> None:
    """The view."""
    asked = Question.of(lab, "gaps")
    network, model, pairs = asked.network, asked.paired, asked.pairs
    if lab.kind == "central" and model.is_invariant:
        _demonstration(lab)
    arguments = model, lab.graphs, lab.metrics
    seconds = partial(_seconds, lab, model, pairs)
    at_once = lab.kind == "example" or (hosted() is not None and len(lab.graphs) <= 200)
    job = Job(stability, *arguments, strict=False, seconds=seconds, **pairs)
    report: Stability = together("The gaps and distances", [job], at_once=at_once)[0]
    script = f"report = mdidm.stability(model, graphs, metrics, strict=False{keywords(pairs)})\n"
    if report.fault:
        notice(f"{report.fault} Until then, the figures below mean little.", "error")
    elif model.predicts:
        with guard():
            verdicts, call = asked.audit(lab, False)
            report = compute("The flips' distances", report.with_flips, verdicts)
            script += f"report = report.with_flips({call})\n"

    own = model.metric.name if model.metric else ""
    lead = own if own in report.summaries else lab.metrics[0].name
    fit = " It is the distance that fits this model." if lead == own else ""
    headline(report.summaries[lead].summary + ("" if report.summaries[lead].misfit else fit))
    left, right = st.columns([3, 2], gap="medium")
    others = fold("The other distances", "other-distances") if len(lab.metrics) > 1 else None
    notes, row = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    name, cases, rank = _worst_cases(lab, report, row, lead)
    # A click holds until the report or the choice of a case changes.
    state, clicked = (
        [report.settings["graphs_sha256"][:12], name, cases.title, rank],
        _CLICKED.get(),
    )
    pair, heading = None, f"Rank {rank} of {len(cases.pairs):,}"
    if (
        isinstance(clicked, list)
        and clicked[:-1] == state
        and clicked[-1] in range(len(report.gaps))
    ):
        pair, heading = int(clicked[-1]), "The clicked pair"
    elif len(cases.pairs):
        pair = int(cases.pairs[rank - 1])

    def scatter(key: str, height: int) -> None:
        figure = cached(plots.stability, report, key, marked=pair, height=height)
        chart(figure, f"gap-{key}", on_click=lambda at: _CLICKED.set([*state, int(at[0])]))

    with left:
        scatter(lead, 380)
    with right:
        sentence(report.caption)
        _figures(report, lead)
    if others is not None and others.open:
        with others:
            cells = grid(len(lab.metrics) - 1)
        for key in (key for key in report.summaries if key != lead):
            with cells.cell(), st.container(gap="xxsmall"):
                scatter(key, 260)
                sentence(report.summaries[key].summary)
                _figures(report, key)
    with notes:
        sentence(f"The model is {model.describe()}. {model.history} {report.looseness}")
        misfits = {each.misfit for each in report.summaries.values()}
        sentence(" ".join(note for note in report.notes if note not in (report.fault, *misfits)))
    sentence(f"{cases.summary} Click a point above to see another pair.")
    if pair is not None:
        _pair(lab, model, report, pair, heading)
    if len(listed := cases.pairs[:_LISTED]):
        rows = cached(report.to_frame, name).iloc[listed]
        rows.insert(0, "rank", range(1, len(listed) + 1))
        table(rows, "worst-cases", digits=4, height=min(250, 38 + 35 * len(listed)))
    with st.container(horizontal=True):
        downloads(
            report,
            "stability",
            {"Sample": f"The data set is {lab.source.sample}."} if lab.source.sample else {},
        )
        lab.script(network, f"{script}print(report.summary)\nfigure = plots.stability(report)")
