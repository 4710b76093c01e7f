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
from mdidm._ui.map._shift import shift_for_report


def _copy_tiles(found: analysis.Duplicates, colour: str) -> list[Tile]:
    noun = found.relatives.noun
    line = f"of {count(len(found.names), noun)} are the same as an earlier one."
    if len(found.undecided):
        line += f" Undecided: {len(found.undecided):,} more."
    shown = [Tile("Copies", f"{len(found.copies):,}", [line], colour)]
    if found.n_labelled and found.copy_groups:
        line = f"of the {count(len(found.copy_groups), 'group')} of copies hold different labels."
        shown.append(Tile("Conflicting copies", f"{found.conflicting_copies:,}", [line], colour))
    if found.relatives.of_molecules:
        salts = count(len(found.salts), "other salt")
        line = f"of an earlier molecule, and {salts}. These are not copies."
        shown.append(Tile("Stereoisomers", f"{len(found.stereoisomers):,}", [line], colour))
    return shown


def _zero_tile(found: analysis.Duplicates, colour: str) -> Tile:
    line = [f"of {len(found.names):,} are at distance 0 from another."]
    if found.conflicting:
        line.append(f"Among {found.n_disagreeing:,} of them the labels disagree.")
    if isinstance(found.metric, Metric):
        line += changed_options(found.metric)
    return Tile("Cannot be told apart", f"{found.n_indistinguishable:,}", [" ".join(line)], colour)


def _limit_tile(found: analysis.Duplicates, colour: str) -> Tile:
    if not found.n_labelled:
        return Tile("Labels", "None", ["So no limit on accuracy follows."], colour)
    scope = f"on {found.n_labelled:,} labelled graphs, for any {found.scope}."
    if found.best_accuracy is None:
        return Tile("Least RMSE", number(found.least_error or 0, digits=3), [scope], colour)
    digits = max(1, len(str(found.n_labelled)) - 2)  # enough for one graph to show
    return Tile("Best accuracy", f"{found.best_accuracy:.{digits}%}", [scope], colour)


def summary(scene: Scene) -> None:
    """The copies, what the distance in focus cannot tell apart, and what that costs a model."""
    found, colour = duplicates(scene), colour_of(scene.focus.metric)
    tiles([*_copy_tiles(found, colour), _zero_tile(found, colour), _limit_tile(found, colour)])
    scene.script.add(
        "duplicates = analysis.duplicates(neighbours[chosen])", "print(duplicates.summary)"
    )


def _report(scene: Scene) -> None:
    shift = scene.shift or shift_for_report(scene)
    seconds = 1e-3 * len(scene.graphs)
    report = compute(
        "The report", analysis.dataset_report, scene.focus, shift, seconds=seconds, at_once=True
    )
    sentence(f"It holds the summary, the copies and the conflicts under {report.title}.")
    if shift is None:
        sentence("It has no shift test. For one, choose a test set in the view Shift.")
    else:
        sentence(f"It tests for shift. The test set is {shift.test_set}.")
        if shift.predictor:
            sentence(f"It scores the predictions of {shift.predictor}.")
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
