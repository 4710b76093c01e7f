"""A link holds its own page's view and nothing else, and Share says what it holds."""

import json

import pytest
import streamlit as st

import mdidm
from mdidm._recipes import decode_link, encode_link, of_source, with_step
from tests.app.driving import errors_of, rerun, simulate, text_of

PRIVATE = mdidm.Collection([mdidm.generate("path", nodes=n) for n in range(2, 8)], name="Trial")
SMILES = "FC(F)(F)c1ccccc1"
UPLOADED = of_source({"digest": PRIVATE.digest})
FILES = {PRIVATE.digest: {"files": ["patients.csv"], "options": {}}}
#: What each page may be left on.
LEFT = {
    "compare": {"a": UPLOADED},
    "graphs": {"graphs.recipe": of_source({"smiles": SMILES})},
    "map": {"collection.kind": "upload", "collection.digest": PRIVATE.digest},
}


def link_of(app):
    return decode_link("".join(app.query_params["s"]))


def shared(app):
    app.session_state["share"] = True
    return rerun(app)


def assert_nothing_private(link):
    assert [s for s in (SMILES, PRIVATE.digest, "patients") if s in json.dumps(link)] == []


@pytest.mark.parametrize("page", ["compare", "graphs", "map", "lessons"])
def test_a_link_holds_nothing_of_other_pages_and_gives_the_same_view(page):
    settings = {"files": FILES, "depth": 1}
    for other in LEFT.keys() - {page}:
        settings |= LEFT[other]
    app = rerun(simulate(page, settings, [PRIVATE]))
    assert_nothing_private(link_of(app))
    assert text_of(simulate(page, link_of(app))) == text_of(app)


@pytest.mark.parametrize(
    ("page", "settings"),
    [
        ("compare", {"b": of_source({"smiles": SMILES}), "b.follows": True}),
        ("graphs", LEFT["compare"] | {"graphs.view": "workspace"}),
        ("map", LEFT["map"] | {"collection.kind": "dataset"}),
    ],
    ids=["B's former graph", "the list of what is loaded", "left for a data set"],
)
def test_a_link_holds_no_graph_that_its_page_does_not_show(page, settings):
    app = rerun(simulate(page, settings | {"files": FILES}, [PRIVATE]))
    assert_nothing_private(link_of(app))


def test_a_page_that_waits_for_its_file_keeps_its_view_in_the_link():
    app = rerun(simulate("map", LEFT["map"] | {"files": FILES, "map.method": "mds"}, [PRIVATE]))
    app.session_state["workspace"].remove(PRIVATE.digest)
    link = link_of(rerun(app))
    assert (link["map.method"], link["files"]) == ("mds", FILES)


def test_share_says_what_the_link_and_the_workspace_hold():
    settings = LEFT["graphs"] | {"a": with_step(UPLOADED, "drop-node", node=0), "files": FILES}
    settings["a"]["source"]["index"] = 3
    app = shared(simulate("compare", settings, [PRIVATE]))
    link, workspace = (line for line in text_of(app).splitlines() if "settings" in line)
    assert "edits by hand" in link and "'patients.csv'" in link and SMILES not in link
    assert SMILES in workspace
    assert "It holds all of Trial (6 graphs), from 'patients.csv'." in text_of(app)
    (copied,) = (each.value for each in app.code if "?s=" in each.value)
    assert decode_link(copied.partition("?s=")[2]) == link_of(app)
    app.session_state["fold:link"] = True
    assert json.loads(shared(app).json[0].value) == link_of(app)


def test_a_workspace_lists_the_name_of_a_file_that_is_not_loaded():
    app = shared(simulate("graphs", LEFT["compare"] | {"files": FILES}))
    link, workspace = (line for line in text_of(app).splitlines() if "settings" in line)
    assert "patients" not in link
    assert "the file name 'patients.csv'" in workspace


def test_the_workspace_can_be_saved_from_a_page_that_fails(monkeypatch):
    app = shared(simulate("graphs", collections=[PRIVATE]))
    monkeypatch.setattr(st.Page, "run", lambda page: 1 / 0)
    app.session_state["share"] = True
    assert app.run().exception
    assert "It holds all of Trial (6 graphs)." in text_of(app)


def test_a_refused_or_damaged_link_says_so():
    refused = simulate(link=encode_link({"depth": 99}))
    assert "Depth (number of layers) could not be used" in text_of(refused)
    (error,) = errors_of(simulate(link=encode_link({"depth": 3})[:-4]))
    assert "This link is damaged" in error
