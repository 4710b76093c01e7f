"""The views of many pairs: output gap against distance, and the worst cases."""

import json
from functools import partial
from typing import Any

import streamlit as st

from mdidm._charts import (
    ACCENT,
    Figure,
    change_marks,
    distance_colour,
    drawing,
    inherited,
    layout,
    plain,
    summary,
)
from mdidm._params import Param
from mdidm._perturbations import changes
from mdidm._text import count, number
from mdidm._ui import _jobs, _metrics, _show, _sides, _state, _widgets
from mdidm._ui.stability import _model
from mdidm._ui.stability._lab import Lab, grid
from mdidm.analysis._stability import _central
from mdidm.analysis._stability._findings import findings, record
from mdidm.analysis._stability._gaps import Gaps, measure
from mdidm.analysis._stability._trials import Trial, traced
from mdidm.plots._pair._network_charts import training_sentence
from mdidm.plots._stability import _gap_charts
from mdidm.plots._stability._stability_report import report_html

_DRAWS = 12
_LISTED = 500


def _measured(lab: Lab) -> Gaps:
    trial = lab.source.trial()
    model = lab.model(trial)
    subject = model.subject

    def seconds() -> float:
        each = [trial.seconds(metric) for metric in lab.metrics]
        resampling = 2e-5 * len(trial.pairs) * len(each)
        bounds = 0 if subject.why_unbounded else max(each)
        calls = _model.seconds_for(subject, lab.source, len(trial.graphs))
        return sum(each) + resampling + bounds + calls

    run = partial(measure, subject, trial, lab.metrics, 0)
    inputs = "gaps", subject, trial, lab.metrics
    quick = lab.source.kind == "central" and not subject.doubted
    result = _jobs.compute(inputs, run, "The gaps and distances", None if quick else seconds)
    if result._fault:
        _show.notice(f"{result._fault} Until then, the figures below mean little.", "error")
    if model.training is not None:
        _show.sentence(f"Trained on {model.trained_on}. {training_sentence(model.training)}")
    return result


def _notes(result: Gaps) -> None:
    unseen = result._subject.notes(result.graphs)
    for note in unseen:
        _show.notice(note, "warning")
    _show.sentence(" ".join(n for n in result.notes if n not in (result._fault, *unseen)))


def _select(trial: Trial, data: Any) -> None:
    st.session_state["stability pair"] = trial.digest, int(data[0])


def _selected(result: Gaps) -> int | None:
    digest, pair = st.session_state.get("stability pair", (None, None))
    return int(pair) if digest == result._trial.digest else None


def _picture(trial: Trial, first: int, second: int) -> Figure:
    graphs = g, h = trial.graphs[first], trial.graphs[second]
    layouts, marks = [layout(g)], []
    if trial.origins[first][0] == trial.origins[second][0]:
        origin = traced(g, trial.origins[second][1])[1]
        layouts.append(inherited(layouts[0], origin, h))
        marks = change_marks(changes(g, h, origin), graphs, layouts)
    else:
        layouts.append(layout(h))
    titles = [f"{plain(trial.ids[k], 40)}<br>{summary(trial.graphs[k])}" for k in (first, second)]
    return drawing(graphs, layouts, titles=titles, extra=marks, height=270)


def _pair(lab: Lab, result: Gaps, pair: int, heading: str) -> None:
    trial, (first, second) = result._trial, result.pairs[pair].tolist()
    gap = result.gaps[pair]
    bound = [] if result.bounds is None else [f"Proven: at most {number(result.bounds[pair])}"]
    tiles = [_show.Tile("Output gap", number(gap), bound, ACCENT, f"{gap:.12g}")]
    for name, values in result.distances.items():
        title, value = _metrics.TITLES[name], values[pair]
        tiles.append(_show.Tile(title, number(value), (), distance_colour(name), f"{value:.12g}"))
    left, right = st.columns([1, 4], vertical_alignment="center")
    with left:
        st.markdown(f"**{heading}**")
        narrower, pairs = (result.gaps < gap).sum(), count(len(result.gaps), "pair")
        _show.sentence(f"Its gap is wider than that of {narrower:,} of the {pairs}.")
        a, b = (lab.source.recipe(*trial.origins[k]) for k in (first, second))
        _sides.open_in_compare(a, b, "pair", *lab.metrics)
    with right:
        draw = partial(_picture, trial, first, second)
        _show.chart(_jobs.cached(("stability picture", trial, pair), draw), "pair")
    _show.tiles(tiles)


def _downloads(lab: Lab, result: Gaps) -> None:
    source = lab.source
    settings = {"data": source.graphs.name, "first_graph": source.recipe_of(0)}
    settings |= (
        {"network": {"kind": lab.choice.kind, **lab.choice.settings}} if lab.choice.settings else {}
    )
    with st.container(horizontal=True):
        _show.download(
            "The report, as one HTML file", partial(report_html, result, settings), "stability.html"
        )
        _show.download(
            "JSON", lambda: json.dumps(record(result, settings), indent=2), "stability.json"
        )


def _demonstration(lab: Lab) -> Any:
    draw = lab.source.draw
    table = _jobs.cached(("central", draw, lab.metrics), partial(_central.table, draw, lab.metrics))
    left, right = st.columns([3, 2], gap="medium", vertical_alignment="center")
    left.html(_gap_charts.central_html(table, lab.metrics))
    with right, st.container(gap="xsmall"):
        _show.sentence(
            f"One block model against {_central.OTHERS} others, under ten random networks of each "
            f"kind. {_gap_charts.central_sentence(table, lab.metrics)}"
        )
        again = partial(_state.store, "stability.draw", draw + 1)
        st.button("Draw the family again", icon=":material/casino:", on_click=again)
    return table


def _spread(lab: Lab, table: Any) -> None:
    st.markdown(
        f"**How much is luck?** {_DRAWS} draws of the family. Diamonds mark the table above."
    )
    run = partial(_central.spread, _DRAWS, lab.metrics)
    tables = _jobs.compute(("central spread", _DRAWS, lab.metrics), run, "The other draws")
    cells = grid(len(_central.KINDS))
    for kind, name in enumerate(_central.KINDS):
        with cells.cell():
            figure = _gap_charts.spread_chart(tables, kind, lab.metrics, table)
            _show.chart(
                figure, f"draws-{name}", _gap_charts.spread_sentence(tables, kind, lab.metrics)
            )


def scatter(lab: Lab) -> None:
    table = _demonstration(lab) if lab.source.kind == "central" and lab.choice.settings else None
    result = _measured(lab)
    chosen, cells = _selected(result), grid(len(lab.metrics))
    for name, figures in result.summaries.items():
        with cells.cell(), st.container(gap="xxsmall"):
            figure = _gap_charts.scatter(result, name, chosen, 200 if table is not None else 280)
            text = _gap_charts.scatter_sentence(figures, len(result.gaps))
            _show.chart(figure, f"gap-{name}", text, on_click=partial(_select, result._trial))
            st.html(_gap_charts.statistics_html(figures))
    key = _gap_charts.key_sentence(result)
    _show.sentence(f"Model: {result._subject.describe()}. {key} Click a point to see its pair.")
    _notes(result)
    if chosen is None:
        _pair(lab, result, int(result.gaps.argmax()), "The widest gap")
    else:
        _pair(lab, result, chosen, "The clicked pair")
    _downloads(lab, result)
    if table is not None:
        _spread(lab, table)


def worst(lab: Lab) -> None:
    result = _measured(lab)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        titles = {name: _metrics.TITLES[name] for name in result.summaries}
        name = _widgets.choice("Distance", titles, "stability.distance", pills=True)
        found = {finding.key: finding for finding in findings(result, name)}
        kinds = {key: f"{each.title} ({len(each.pairs):,})" for key, each in found.items()}
        finding = found[_widgets.choice("Cases", kinds, "stability.cases", width=330)]
    _show.sentence(finding.sentence)
    if len(finding.pairs):
        pairs = finding.pairs[:_LISTED]
        rank = _widgets.value_of(Param("rank", "Rank", 1, 1, len(pairs)), "stability.rank")
        save = partial(_state.store, "stability.rank")
        with row:
            limits = {"min_value": 1, "max_value": len(pairs), "width": 150}
            _widgets.bound(
                st.number_input, "stability.rank", rank, save, label="Show rank", **limits
            )
        _pair(lab, result, int(pairs[rank - 1]), f"Rank {rank} of {len(finding.pairs):,}")
        columns = {"rank": range(1, len(pairs) + 1)} | result._table(name, pairs)
        _show.table(columns, finding.key, digits=4, height=min(250, 38 + 35 * len(pairs)))
    _notes(result)
    _downloads(lab, result)
