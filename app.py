"""The app. Start it with `mdidm app` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from mdidm._ui import HOME_ROUTE, MIDDLEWARE, apologise, lifespan, run_page
from mdidm._ui.compare import ACCURACY_ROUTE
from mdidm._ui.lessons import LESSONS_ROUTE
from mdidm._ui.view import VIEW_ROUTE

HERE = Path(__file__).resolve().parent

#: File and address, title, and the question that the page answers.
PAGES = (
    (
        "compare",
        "Compare",
        "How far apart are two graphs to a graph neural network, and why?",
    ),
    ("graphs", "Graphs", "Load a graph, check how it was read, edit it and export it."),
    ("stability", "Stability", "Which small change to a graph fools a model?"),
    ("map", "Map", "Which graphs of a data set look alike to a graph neural network?"),
    ("lessons", "Lessons", "What can a graph neural network see?"),
)


def main() -> None:
    run_page(HERE, PAGES)


app = st.App(
    main,
    routes=[HOME_ROUTE, LESSONS_ROUTE, VIEW_ROUTE, ACCURACY_ROUTE],
    lifespan=lifespan,
    middleware=MIDDLEWARE,
    on_script_error=apologise,
)
