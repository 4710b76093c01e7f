"""The verdict: how many predictions a small edit flips, and a gallery of those edits."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from mdidm import plots
from mdidm._audit import flip_neighbourhood
from mdidm._charts import Reportable
from mdidm._distances import resolve
from mdidm._graphs import Collection
from mdidm._models import Model
from mdidm._perturbations import derived_features
from mdidm._recipes import check_recipe, of_source
from mdidm._ui._calls import traced
from mdidm._ui._controls import fold
from mdidm._ui._model_picker import use_model
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, download, guard, headline, notice, row, sentence, table
from mdidm._ui._visitor import workspace
from mdidm._ui._work import cached, compute
from mdidm._ui.stability._inputs import StabilityInputs
from mdidm._ui.stability._options import AuditedPart, audited_part, pairing, run_audit
from mdidm._ui.stability._uploaded import page_models
from mdidm.analysis import Audit, Verdict

_FLIPS_ON_A_PAGE = 6
#: The most nodes of a graph on which a node's flip is shown whole.
_WHOLE = 80
_EXAMPLE = (
    "This model tells whether edges mostly join nodes of the same type (assortative) or not "
    "(mixed). "
)


def downloads(report: Reportable, name: str, facts: Mapping[str, str]) -> None:
    """Draw the buttons that download a report."""
    download("The report, as one HTML file", partial(report.to_html, facts), f"{name}.html")
    download("JSON", partial(report.to_json, facts), f"{name}.json")


def _compare(
    inputs: StabilityInputs, index: int, verdict: Verdict, model: Model, *_point: object
) -> None:
    """Open a flip in Compare. Of a large graph, open only the node's neighbourhood."""
    metric = model.metric or resolve("mean-didm", model.depth)  # that of the flips
    place = verdict.place
    if not place or verdict.graph.n_nodes <= _WHOLE:
        pair = inputs.recipe(index, ()), inputs.recipe(index, verdict.steps)
        inputs.compare(*pair, metric, place)
        return
    hops = model.receptive_field or metric.depth
    if derived_features(verdict.graph):
        hops += 1  # the degrees on the rim are false, and must not reach the node
    part, steps, _ = flip_neighbourhood(verdict, hops)
    name = f"Around {verdict.name}"
    digest = workspace().add(Collection([part.replace(name=name)], name=name))
    recipe = of_source({"digest": digest, "index": 0})
    inputs.compare(recipe, check_recipe(recipe | {"steps": steps}), metric)
    # The prediction is that on the whole graph only if nothing beyond the part can reach it.
    use_model(place, shown=model.receptive_field is not None)


def _distance_sentences(report: Audit, ranks: range) -> list[str]:
    return [report.flips[rank].distance_summary for rank in ranks]


def _gallery(inputs: StabilityInputs, part: AuditedPart, report: Audit, model: Model) -> None:
    """Draw one page of the flips, each with its edit on its graph."""
    flips = report.flips
    starts = range(0, len(flips), _FLIPS_ON_A_PAGE)
    pages = {k: range(k, min(k + _FLIPS_ON_A_PAGE, len(flips))) for k in starts}
    titles = {k: f"{k + 1:,} to {ranks.stop:,}" for k, ranks in pages.items()}
    page = Setting.choice("stability.audit.page", "Flips", titles)
    ranks = pages[page.get(quiet=True)]
    cells = st.grid(2 if flips[0].smiles else 3, min_column_width=240)
    slots = []
    for rank in ranks:
        verdict = flips[rank]
        index = int(part.positions[verdict.index])
        node = report.verdicts.index(verdict) if verdict.link else verdict.node or 0
        compare = partial(_compare, inputs, index, verdict, model)
        aim = {"stability.view": "fragility", "stability.single": index, "stability.node": node}
        with cells.cell(), st.container(border=True, gap="xxsmall", height="stretch"):
            figure = traced(plots.flip, verdict, height=200)
            chart(figure, f"flip-{rank}", verdict.summary, on_click=compare)
            slots.append(st.empty())
            button = partial(row(gap="small").button, type="tertiary")
            icon = ":material/compare_arrows:"
            button("Open in Compare", f"compare:flip:{rank}", on_click=compare, icon=icon)
            open_map = partial(workspace().settings.update, aim)
            icon = ":material/target:"
            button("Try all removals", f"to top:{rank}", on_click=open_map, icon=icon)
    if len(pages) > 1:
        page.draw(width=200)
    with guard():
        texts = compute("Their distances", _distance_sentences, report, ranks)
        for slot, text in zip(slots, texts, strict=True):
            with slot:
                sentence(text)


def verdicts(inputs: StabilityInputs) -> None:
    """Draw the view of the audit."""
    part = audited_part(inputs, shown=True)
    _, model = page_models(inputs, pairing(inputs, shown=False), part)
    report = run_audit(inputs, model, part.graphs, shown=True, **part.options)
    headline(report.summary)
    sentence(
        f"{_EXAMPLE if inputs.kind == 'example' else ''}A prediction flips when "
        f"{report.facts['A flip']}, and is safe if every such edit was tried and none flips it."
    )
    if report.flips:
        _gallery(inputs, part, report, model)
        left, right = st.columns(2, gap="medium")
        with left:
            chart(cached(plots.harm, report), "harm", report.harm_summary)
        with right:
            chart(cached(plots.flip_rates, report), "flip-rates", report.budget_summary)
    sentence(f"The model is {model.describe()}. {model.history} Audited: {part.description}")
    for note in report.notes:
        notice(note)
    if (every := fold("Every verdict", "verdicts")).open:
        with every, guard():
            table(compute("The table", report.to_frame), "verdicts", digits=4)
    with row():
        downloads(report, "audit", {"Chosen": part.description})
        copy_as_python(graphs=inputs.graphs, model=model, report=report)
