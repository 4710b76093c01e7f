"""The answer at the top of the Map page, and the report and the script that hold it."""

import streamlit as st

from mdidm import analysis
from mdidm._distances import Metric
from mdidm._text import count, number
from mdidm._ui._metrics import changed_options
from mdidm._ui._python import copy_as_python
from mdidm._ui._show import Tile, download, guard, sentence, tiles
from mdidm._ui._work import compute
from mdidm._ui.map._parts import colour_of, duplicates
from mdidm._ui.map._scene import Scene
from mdidm._ui.map._shift import shift_test


def _label_tiles(found: analysis.Duplicates, colour: str) -> list[Tile]:
    if not found.n_labelled:
        return [Tile("Labels", "None", ["So no limit on accuracy follows."], colour)]
    where = f"of the {found.n_indistinguishable:,} at 0, in {count(found.conflicting, 'group')}."
    scope = f"on {found.n_labelled:,} labelled graphs, for any {found.scope}."
    if found.best_accuracy is None:
        limit = Tile("Least RMSE", number(found.least_error or 0, digits=3), [scope], colour)
    else:
        digits = max(1, len(str(found.n_labelled)) - 2)  # enough for one graph to show
        limit = Tile("Best accuracy", f"{found.best_accuracy:.{digits}%}", [scope], colour)
    return [Tile("Labels disagree", f"{found.n_disagreeing:,}", [where], colour), limit]


def summary(scene: Scene) -> None:
    """What the distance in focus cannot tell apart, and what follows for any network."""
    found, n, colour = duplicates(scene), len(scene.graphs), colour_of(scene.focus.metric)
    options = changed_options(found.metric) if isinstance(found.metric, Metric) else []
    alike = " ".join([f"of {n:,} graphs are at 0 from another.", *options])
    copies = " ".join(["repeat an earlier graph exactly.", *found.notes])
    if undecided := int((found.copy_of < 0).sum()):
        copies += f" {undecided:,} more are undecided."
    tiles(
        [
            Tile("Cannot be told apart", f"{found.n_indistinguishable:,}", [alike], colour),
            Tile("True copies", f"{len(found.copies):,}", [copies], colour),
            *_label_tiles(found, colour),
        ]
    )
    scene.script.add(
        "duplicates = analysis.duplicates(neighbours[chosen])", "print(duplicates.summary)"
    )


def _report(scene: Scene) -> None:
    shift = scene.shift
    if shift is None:
        with guard():
            shift = shift_test(scene).found
    seconds = 2e-4 * len(scene.graphs)
    report = compute(
        "The report", analysis.dataset_report, scene.focus, shift, seconds=seconds, at_once=True
    )
    tested = "and the test that the view Shift describes" if shift else "but no shift test yet"
    sentence(f"The summary, the copies and the conflicts under {report.title}, {tested}.")
    with st.container(horizontal=True):
        download("HTML", report.to_html, "report.html")
        download("JSON", report.to_json, "report.json")


def exports(scene: Scene) -> None:
    """The report and the script. They are drawn last, since they follow all else on the page."""
    with scene.buttons:
        menu = st.popover(
            "Report", icon=":material/description:", key="map report", on_change="rerun"
        )
        copy_as_python(scene.script.body, **scene.script.inputs)
    if menu.open:
        with menu, st.container(width=420, gap="xsmall"), guard():
            _report(scene)
