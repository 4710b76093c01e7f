"""Output gap against distance: the scatter plots, their worst cases, and one pair."""

from functools import partial
from typing import Any

import streamlit as st

from mdidm import plots
from mdidm._charts import ACCENT, distance_colour
from mdidm._distances import matrix_needs, pair_needs
from mdidm._models import DecisionRule, Model
from mdidm._text import number
from mdidm._ui._controls import fold
from mdidm._ui._hosted import hosted
from mdidm._ui._metrics import changed_options
from mdidm._ui._model_picker import class_names
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._show import NumberTile, chart, guard, headline, notice, row, sentence, table, tiles
from mdidm._ui._work import Job, cached, compute, together
from mdidm._ui.stability._inputs import DRAW, StabilityInputs
from mdidm._ui.stability._options import audited_part, distance_setting, pairing, run_audit
from mdidm._ui.stability._uploaded import page_models
from mdidm._ui.stability._verdict import downloads
from mdidm.analysis import Stability, demonstration, stability

_LISTED = 500
_DRAWS = 12
#: What was shown at the click, and then the clicked pair's position. Any other value is no click.
_CLICKED: Setting[Any] = Setting("stability.pair", None, lambda value: value)


def _seconds(inputs: StabilityInputs, model: Model, options: dict[str, Any]) -> float:
    """Estimate the time of `stability` with these options."""
    graphs = inputs.graphs[: options.get("sample")]
    first = graphs[0]
    n_graphs = n_pairs = options.get("sample", len(graphs))
    if options.keys() == {"sample"}:
        n_graphs = len(graphs)
        n_pairs = n_graphs**2 / 2
        each = [matrix_needs(graphs, None, metric).seconds for metric in inputs.metrics]
    else:
        each = [n_pairs * (0.002 + pair_needs(first, first, m).seconds) for m in inputs.metrics]
    bounds = 0 if model.why_unbounded else max(each)
    resampling = 2e-5 * n_pairs * len(each)
    return float(sum(each) + bounds + resampling + n_graphs * inputs.call_seconds(first))


def _report(inputs: StabilityInputs) -> tuple[Model, Stability]:
    """Return the model and its report, with the audit's flips marked where there can be any."""
    part = audited_part(inputs, shown=False)
    options = pairing(inputs, shown=True)
    model, audited_model = page_models(inputs, options, part)
    report = compute(
        "The gaps and distances",
        stability,
        model,
        inputs.graphs,
        inputs.metrics,
        strict=False,
        seconds=partial(_seconds, inputs, model, options),
        at_once=inputs.kind == "example" or (hosted() is not None and len(inputs.graphs) <= 200),
        **options,
    )
    if report.fault:
        notice(f"{report.fault} Until then, the figures below mean little.", "error")
    elif model.predicts:
        with guard():
            audit = run_audit(inputs, audited_model, part.graphs, shown=False, **part.options)
            report = compute("The flips' distances", report.with_flips, audit)
    return model, report


def _demonstration(inputs: StabilityInputs) -> None:
    result = cached(demonstration, DRAW.get(), inputs.metrics)
    jobs = [Job(demonstration, draw, inputs.metrics) for draw in range(_DRAWS)]
    others = together("The other draws", jobs)
    text = f"{result.summary} In brackets is the range over these graphs and {_DRAWS} draws."
    chart(cached(plots.demonstration, result, others), "demonstration", text)
    draw_again = partial(DRAW.set, DRAW.get() + 1)
    st.button("Draw other graphs", icon=":material/casino:", on_click=draw_again)


def _scatter(report: Stability, name: str, pair: int | None, state: list[Any]) -> None:
    """Draw one distance's scatter plot beside its statistics. A click is stored after `state`."""
    statistics = report.summaries[name]
    left, right = st.columns([8, 7], gap="medium")
    with left:
        figure = cached(plots.stability, report, name, marked=pair, height=380)
        chart(figure, f"gap-{name}", on_click=lambda at: _CLICKED.set([*state, int(at[0])]))
    with right:
        st.table(statistics.facts, border="horizontal")
        if options := changed_options(statistics.metric):
            sentence(f"Options of {statistics.metric.title}: {', '.join(options)}.")
        if statistics.misfit:
            sentence(statistics.misfit)


def _pair(inputs: StabilityInputs, model: Model, report: Stability, pair: int) -> None:
    """Draw one pair with its numbers."""
    ends = report.pairs[pair]
    lines = [] if report.bounds is None else [f"Proven: at most {number(report.bounds[pair])}"]
    if report.predictions is not None:
        rule = DecisionRule(class_names(model, inputs.graphs, report.outputs.shape[1]))
        lines.append(
            "Predicted classes: {} and {}".format(*map(rule.predict, report.outputs[ends]))
        )
    numbers = [NumberTile("Gap (output difference)", number(report.gaps[pair]), lines, ACCENT)]
    for name, each in report.summaries.items():
        value = number(report.distances[name][pair])
        numbers.append(NumberTile(each.metric.title, value, (), distance_colour(name)))
    chart(cached(plots.stability_pair, report, pair), "pair")
    tiles(numbers)
    recipes = [inputs.recipe(report.sources[k], report.steps[k]) for k in ends]
    compare = partial(inputs.compare, recipes[0], recipes[1], inputs.metrics[0])
    st.button("Open in Compare", "compare:pair", icon=":material/compare_arrows:", on_click=compare)


def gaps(inputs: StabilityInputs) -> None:
    """Draw the view of `stability`."""
    inputs.require_graph_level()
    if inputs.kind == "central" and not inputs.is_uploaded and inputs.model.is_invariant:
        _demonstration(inputs)
    model, report = _report(inputs)
    own = model.metric.name if model.metric else ""
    lead = report.summaries.get(own) or report.summaries[inputs.metrics[0].name]
    fits = lead.metric.name == own and not lead.misfit
    headline(f"{lead.summary} It is the distance that fits this model." if fits else lead.summary)
    sentence(report.caption)
    scatters = st.container()
    misfits = [each.misfit for each in report.summaries.values()]
    notes = " ".join(note for note in report.notes if note not in (report.fault, *misfits))
    sentence(f"The model is {model.describe()}. {model.history} {report.looseness} {notes}")

    with row(vertical_alignment="bottom"):
        name = distance_setting(inputs.metrics, lead.metric.name).draw(quiet=True)
        found = report.cases(name)
        titles = {key: f"{each.title} ({len(each.pairs):,})" for key, each in found.items()}
        kind = Setting.choice("stability.cases", "Worst cases", titles).draw(quiet=True, width=300)
        listed = found[kind].pairs[:_LISTED]
        rank_setting = Setting.plain("stability.rank", "Rank", 1, 1, max(1, len(listed)))
        rank = rank_setting.draw(quiet=True, width=200)
    # A click holds until the report or the choice of a case changes.
    state = [report.settings["graphs_sha256"][:12], name, kind, rank]
    pair = int(listed[rank - 1]) if len(listed) else None
    shown = f"Below is the pair of rank {rank}. " if len(listed) else ""
    match _CLICKED.get():
        case [*when, int(clicked)] if when == state and 0 <= clicked < len(report.gaps):
            pair = clicked
            shown = "Below is the pair that you clicked. "
    with scatters:
        _scatter(report, lead.metric.name, pair, state)
        if (
            len(inputs.metrics) > 1
            and (more := fold("The other distances", "other-distances")).open
        ):
            with more:
                for other in (key for key, each in report.summaries.items() if each is not lead):
                    sentence(report.summaries[other].summary)
                    _scatter(report, other, pair, state)
    sentence(f"{found[kind].summary} {shown}Click a point above to see another pair.")
    if pair is not None:
        _pair(inputs, model, report, pair)
    if len(listed):
        rows = report.to_frame(name, listed)
        rows.insert(0, "rank", range(1, len(listed) + 1))
        table(rows, "worst-cases", digits=4, height=min(250, 38 + 35 * len(listed)))
    with row():
        sample = inputs.source.sample
        downloads(report, "stability", {"Sample": sample} if sample else {})
        copy_as_python(graphs=inputs.graphs, model=model, report=report)
