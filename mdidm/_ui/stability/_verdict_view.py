"""The verdict: how many predictions a small edit flips, and a gallery of those edits."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from mdidm import plots
from mdidm._distances import resolve
from mdidm._errors import InputError
from mdidm._models import Model
from mdidm._ui._controls import fold
from mdidm._ui._model_picker import ChosenModel
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, download, guard, headline, notice, sentence, table
from mdidm._ui._work import cached, compute
from mdidm._ui.stability._lab import Lab, aim_map, compare_button
from mdidm._ui.stability._questions import (
    Audited,
    asking_what_outputs_mean,
    audited,
    keywords,
    pairing,
    rule_of,
)
from mdidm._ui.stability._uploaded import uploaded_models
from mdidm.analysis import Audit, Stability, audit

_SHOWN = 6
_EXAMPLE = (
    "This model tells whether edges mostly join nodes of the same type (assortative) or not "
    "(mixed). "
)
_MAP = ":material/target:"


@dataclass(frozen=True, eq=False)
class Question:
    """The model as `stability` and as `audit` get it, and the graphs that each is asked about."""

    network: ChosenModel | None
    paired: Model
    model: Model
    pairs: dict[str, Any]
    part: Audited

    @classmethod
    def of(cls, lab: Lab, view: str) -> "Question":
        """Draws the controls of the open view."""
        network = None if lab.uploaded else lab.network()
        if network and view == "gaps":
            lab.require_graph_outputs(network.model)
        part, pairs = audited(lab, network, view == "verdict"), pairing(lab, view == "gaps")
        models = (network.model, network.model) if network else uploaded_models(lab, pairs, part)
        return cls(network, *models, pairs, part)

    def audit(self, lab: Lab, shown: bool) -> tuple[Audit, str]:
        """The audit, and its call in a script."""
        if not self.model.predicts:
            raise InputError("Ten models side by side make no prediction. Choose another model.")
        graphs = self.part.graphs
        options = self.part.options | rule_of(lab, self.model, graphs, shown)
        with asking_what_outputs_mean():
            report = compute("The audit", audit, self.model, graphs, at_once=True, **options)
        return report, f"mdidm.audit(model, {self.part.code}{keywords(options)})"


def downloads(report: Audit | Stability, name: str, facts: Mapping[str, str]) -> None:
    download("The report, as one HTML file", partial(report.to_html, facts), f"{name}.html")
    download("JSON", lambda: json.dumps(report.to_dict(facts), indent=2), f"{name}.json")


def _distances(report: Audit, start: int) -> list[str]:
    return [verdict.distance_summary for verdict in report.flips[start : start + _SHOWN]]


def _picture(report: Audit, rank: int) -> Any:
    return plots.flip(report.flips[rank], height=200)


def _clicked(open_it: Callable[[], None], point: Any) -> None:
    open_it()


def _gallery(lab: Lab, part: Audited, report: Audit, model: Model) -> None:
    pages = {
        k: f"{k + 1:,} to {min(k + _SHOWN, len(report.flips)):,}"
        for k in range(0, len(report.flips), _SHOWN)
    }
    page = Setting.choice("stability.audit.page", "Flips", pages)
    metric = model.metric or resolve("mean-didm", model.depth)  # that of the flips
    start = page.get(quiet=True)
    cells = st.grid(2 if report.flips[0].smiles else 3, min_column_width=240)
    slots = []
    for rank, verdict in enumerate(report.flips[start : start + _SHOWN], start):
        index = int(part.positions[verdict.index])
        spot = report.verdicts.index(verdict) if verdict.link else verdict.node
        open_it = partial(lab.compare_flip, index, verdict, model, metric)
        with cells.cell(), st.container(border=True, gap="xxsmall", height="stretch"):
            chart(
                cached(_picture, report, rank),
                f"flip-{rank}",
                verdict.summary,
                on_click=partial(_clicked, open_it),
            )
            slots.append(st.empty())
            with st.container(horizontal=True, gap="small"):
                compare_button(f"flip:{rank}", open_it, type="tertiary")
                aim = partial(aim_map, index, spot, open_it=True)
                st.button(
                    "Try all removals", f"map:{rank}", on_click=aim, type="tertiary", icon=_MAP
                )
        aim_map(index, spot, open_it=False)
    if len(pages) > 1:
        page.draw(width=200)
    with guard():
        for slot, text in zip(
            slots, compute("Their distances", _distances, report, start), strict=True
        ):
            with slot:
                sentence(text)


def verdicts(lab: Lab) -> None:
    """The view."""
    asked = Question.of(lab, "verdict")
    (report, call), model, part = asked.audit(lab, True), asked.model, asked.part
    headline(report.summary)
    task = _EXAMPLE if lab.kind == "example" else ""
    sentence(
        f"{task}A prediction flips when {report.facts['A flip']}, and is safe if every such edit "
        "was tried and none flips it."
    )
    if report.flips:
        _gallery(lab, part, report, model)
    chosen = part.about[0].lower() + part.about[1:]
    sentence(f"The model is {model.describe()}. {model.history} Audited: {chosen}")
    if report.flips:
        left, right = st.columns(2, gap="medium")
        with left:
            chart(plots.harm(report), "harm", report.harm_summary)
        with right:
            chart(plots.flip_rates(report), "flip-rates", report.budget_summary)
    for note in report.notes:
        notice(note)
    if (every := fold("Every verdict", "verdicts")).open:
        with every, guard():
            table(compute("The table", report.to_frame), "verdicts", digits=4)
    with st.container(horizontal=True):
        downloads(report, "audit", {"Chosen": part.about})
        figures = "figures = [plots.flip(verdict) for verdict in report.flips]"
        lab.script(asked.network, f"report = {call}\nprint(report.summary)\n{figures}")
