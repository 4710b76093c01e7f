"""The Map page's report and its script."""

import streamlit as st

from mdidm import analysis
from mdidm._ui._python import copy_as_python
from mdidm._ui._show import download, guard, sentence
from mdidm._ui._work import compute
from mdidm._ui.map._inputs import MapInputs
from mdidm._ui.map._shift import shift_for_report


def _report(inputs: MapInputs) -> None:
    shift = inputs.shift or shift_for_report(inputs)
    found = inputs.neighbours
    seconds = 1e-3 * len(inputs.graphs)
    report = compute(
        "The report", analysis.dataset_report, found, shift, seconds=seconds, at_once=True
    )
    sentence(f"It lists the copies, conflicting labels and isolated graphs under {report.title}.")
    if shift is None:
        sentence("It has no shift test. For one, choose a test set in the view Shift.")
    else:
        sentence(f"It tests for shift. The test set is {shift.test_set}.")
        if shift.predictor:
            sentence(f"It scores the predictions of {shift.predictor}.")
    with st.container(horizontal=True):
        download("HTML", report.to_html, "report.html")
        download("JSON", report.to_json, "report.json")


def exports(inputs: MapInputs) -> None:
    """Draw the buttons for the report and the script. Call it last, since they follow the view."""
    menu = st.popover("Report", icon=":material/description:", key="map report", on_change="rerun")
    copy_as_python(inputs.script.body, **inputs.script.inputs)
    if menu.open:
        with menu, st.container(width=420, gap="xsmall"), guard():
            _report(inputs)
