"""The app. Start it with `mdidm app` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from mdidm._ui import _shell as shell

HERE = Path(__file__).resolve().parent

#: File and address, title, and the question that the page answers.
PAGES = (
    ("compare", "Compare", "How far apart are two graphs, as a network sees them, and why?"),
    ("graphs", "Graphs", "Bring a graph in, see what was understood, edit it, and take it out."),
    ("stability", "Stability", "How far does a network's output move when its graph changes?"),
    ("map", "Map", "A whole collection, laid out by the distances between its graphs."),
    ("lessons", "Lessons", "What can a graph network see?"),
    ("accuracy", "Accuracy and cost", "What an exact answer costs, and what a quick one gives up."),
)


def main() -> None:
    shell.run(HERE, PAGES)


app = st.App(main, on_script_error=shell.apologise)
