import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import streamlit as st

import mdidm
from mdidm._io import Source
from mdidm._models import as_model
from mdidm._recipes import Workspace
from mdidm._ui import HOSTS, Hosted, _picker
from mdidm._ui._store import Upload
from mdidm._ui.map import _inputs
from tests.app.driving import (
    distances_of,
    errors_of,
    rerun,
    run_script,
    simulate,
    text_of,
)

VIEWS = ["neighbours", "duplicates", "clusters", "classify", "shift"]
SMALL = mdidm.example_collection()[::6]
TRAP = "<img src=x>![](y)"


def path(n, **arguments):
    return mdidm.Graph(np.eye(n, k=1) + np.eye(n, k=-1), np.arange(n) % 2, **arguments)


def opened(collection, settings=None, others=()):
    source = {"collection.kind": "upload", "collection.digest": Workspace().add(collection)}
    usual = {"distances": ["mean-didm", "tmd"], "map.shift": "size", "map.shift.permutations": 19}
    return simulate("map", usual | source | (settings or {}), [collection, *others])


def view(app, name):
    return rerun(app.button_group(key="widget:map.view").set_value(name))


def press(app, label):
    return rerun(next(button for button in app.button if button.label == label).click())


def figures(app):
    charts = app.get("plotly_chart")
    return [json.loads(c.proto.spec) for c in charts if "thumbnail" not in c.proto.id]


def lit(app):
    traces = [trace for trace in figures(app)[0]["data"] if "customdata" in trace]
    return sorted(k for trace in traces for (k,) in trace["customdata"] if trace["opacity"] == 1)


def test_the_summary_and_every_view_show_the_librarys_numbers():
    app = opened(SMALL)
    text = " ".join(text_of(app).split())
    assert "Among the 15 graphs, mean-DIDM sees only 9 different ones" in text
    assert "no mean-aggregation model of 2 layers" in text and "more than 60.0%" in text
    table = app.dataframe[0].value
    assert sorted(table["graph"]) == list(range(1, 15))
    assert table["name"].tolist() == [SMALL[k].name for k in table["graph"]]
    expected = [mdidm.distance(SMALL[0], SMALL[other]) for other in table["graph"]]
    assert table["distance"].tolist() == pytest.approx(expected, abs=1e-9)
    for name, text in {
        "duplicates": "Why are these two at distance 0?",
        "clusters": "all 105 pairs",
        "classify": "commonest class gives 20.0%",
        "shift": "Of the 3 test graphs",
    }.items():
        app = view(app, name)
        assert text in text_of(app)
        assert not errors_of(app)


@pytest.mark.parametrize(
    ("old", "text"),
    [
        ("trust", "not to scale"),
        ("matrix", "mean distance between two"),
        ("cover", "not a guarantee"),
    ],
)
def test_a_link_to_an_absorbed_view_opens_the_one_that_absorbed_it(old, text):
    app = opened(SMALL, {"map.view": old})
    assert text in text_of(app) and "could not be used" not in text_of(app)


@pytest.mark.parametrize(
    "settings",
    [
        {"map.view": "neighbours", "map.graph": 3, "map.colour": "attribute:density"},
        {"map.view": "neighbours", "map.method": "mds", "map.colour": "cluster"},
        {"map.view": "neighbours", "map.network": "random", "map.distance": "network"},
        {"map.view": "duplicates"},
        {"map.view": "clusters", "map.network": "random", "map.distance": "wl"},
        {"map.view": "classify", "map.network": "trained", "map.lipschitz": 0.5},
        {"map.view": "shift", "map.shift": "random", "map.shift.seed": 3, "depth": 1},
    ],
    ids=lambda settings: settings["map.view"],
)
def test_the_script_reproduces_the_figures_and_the_tables(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mdidm.save(SMALL, "small.zip")
    graphs = mdidm.load_collection("small.zip")
    app = opened(graphs, settings)
    app.session_state["workspace"].notes[graphs.digest] = {"files": ["small.zip"], "options": {}}
    made = run_script(app)
    drawn = [json.loads(figure.to_json())["data"] for figure in made.get("figures", ())]
    shown = [figure["data"] for figure in figures(app)]
    tables = [value for value in made.values() if isinstance(value, pd.DataFrame)]
    assert drawn or tables
    assert len(shown) == len(drawn) and all(each in drawn for each in shown)
    for table in tables:
        rows = sorted(table.to_csv(index=False).splitlines())
        assert rows in [sorted(t.value.to_csv(index=False).splitlines()) for t in app.dataframe]
    if settings["map.view"] == "neighbours":
        assert f"{made['duplicates'].best_accuracy:.1%}" in text_of(app)


AWKWARD = {
    "two": mdidm.Collection([path(2), path(3)], ["a", "b"]),
    "identical": mdidm.Collection([path(3)] * 5, [0, 0, 1, 1, 1]),
    "unlabelled": mdidm.Collection([path(n) for n in range(1, 7)]),
    "amounts": mdidm.Collection([path(n) for n in range(1, 7)], [0.1, 2, np.nan, 1, 3, 4]),
    "gaps": mdidm.Collection([path(n) for n in range(1, 7)], ["a", None, "b", "a", "b", "a"]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_collections_break_nothing(name):
    app = opened(AWKWARD[name], {"map.network": "random", "map.graph": 99})
    refusals = {("two", "classify"): "at least four graphs", ("two", "shift"): "nothing to learn"}
    for each in VIEWS:
        app = view(app, each)
        assert figures(app) or each == "duplicates"
        assert "nan" not in text_of(app).split()
        expected = [True] * ((name, each) in refusals)
        assert [refusals.get((name, each), "?") in error for error in errors_of(app)] == expected
        assert ("(RMSE) of" in text_of(app)) == ((name, each) == ("amounts", "classify"))


@pytest.mark.parametrize("colour", ["label", "attribute:gaps", "attribute:text"])
def test_every_graph_is_on_the_map_whatever_the_colours(colour):
    attributes = {"gaps": [1, None, -4.62e-19, 3.5], "text": ["a", None, TRAP, "a"]}
    graphs = [path(2, name=TRAP), path(4), path(3), path(5)]
    collection = mdidm.Collection(graphs, [TRAP, "b", "b", "c"], attributes=attributes)
    app = opened(collection, {"map.colour": colour, "map.method": "mds"})
    assert lit(app) == [0, 1, 2, 3]
    assert "<img" not in str(figures(app)) + str([each.proto.body for each in app.get("html")])
    assert "e-19" not in text_of(app)


def test_choosing_another_graph_lights_its_own_neighbours():
    app, matrix = opened(SMALL, {"map.distance": "tmd"}), mdidm.pairwise(SMALL, metric="tmd")
    for graph in 3, 10:
        app = rerun(app.selectbox(key="widget:map.graph").set_value(graph))
        assert lit(app) == sorted(np.argsort(matrix[graph])[:6])


def test_a_trained_network_is_mapped_but_not_cross_validated():
    app = opened(SMALL, {"map.network": "trained", "map.distance": "network"})
    assert "the model sees only" in text_of(app) and lit(app) == list(range(15))
    assert set(view(app, "classify").dataframe[0].value["Distance"]) == {"mean-DIDM", "TMD"}


def test_a_distance_that_refuses_leaves_the_others():
    app = opened(mdidm.Collection([path(2, masses=[1, 2]), path(3), path(4)]))
    assert lit(app) == [0, 1, 2] and not errors_of(app)
    app = view(app, "clusters")
    assert ["counts nodes" in error for error in errors_of(app)] == [True]
    assert figures(app)[0]["layout"]["title"]["text"] == "mean-DIDM"
    app = rerun(app.button_group(key="widget:map.distance").set_value("tmd"))
    assert ["counts nodes" in error for error in errors_of(app)] == [True]
    assert not errors_of(
        rerun(view(app, "neighbours").button_group(key="widget:map.distance").set_value("wl"))
    )


def test_a_large_collection_gets_one_whole_map_and_a_stated_sample_for_its_matrix(monkeypatch):
    monkeypatch.setattr(_inputs, "MOST_COMPARED", 10)
    monkeypatch.setattr(_inputs._limits, "matrix_graphs", lambda: 8)
    app = opened(SMALL, {"map.distance": "tmd"})
    assert lit(app) == list(range(15)) and "sample" not in text_of(app)
    for name in VIEWS[2:]:
        text = text_of(view(app, name))
        assert "random sample of" in text and "mean-DIDM" not in text


TRAIN = mdidm.Collection([path(n) for n in (2, 3, 4)], name="train")
TEST = mdidm.Collection([path(4, name="test_copy"), path(9, name="test_odd")], name="test")


def test_shift_against_another_collection_and_never_against_itself():
    settings = {"map.view": "shift", "map.shift": "other", "map.distance": "tmd"}
    assert "Wasserstein" not in text_of(opened(TRAIN, settings))
    settings |= {"map.test.kind": "upload", "map.test.digest": TRAIN.digest}
    assert "Wasserstein" not in text_of(opened(TRAIN, settings))
    table = opened(TRAIN, settings | {"map.test.digest": TEST.digest}, [TEST]).dataframe[0].value
    assert table["distance"].tolist() == pytest.approx([0, mdidm.distance(path(9), path(4), "tmd")])
    assert table["remark"].tolist() == ["leak", "outlier"]
    assert table["test name"].tolist() == ["test_copy", "test_odd"]


def report_text(app):
    app.session_state["map report"] = True
    return text_of(rerun(app))


def test_the_report_tests_for_shift_only_once_a_test_set_was_chosen():
    app = simulate("map", {"distances": ["tmd"], "map.shift.permutations": 19})
    assert "It has no shift test" in report_text(app)
    assert "It has no shift test" in report_text(view(app, "shift"))
    rerun(app.button_group(key="widget:map.shift").set_value("size"))
    text = report_text(view(app, "neighbours"))
    assert "It tests for shift. The test set is 18 graphs of" in text
    assert "with the most nodes" in text


@pytest.mark.parametrize("label", ["A collection that is gone", None])
def test_a_list_ignores_a_label_that_it_does_not_offer(label):
    """A browser sends one when an upload changes the list, and none after Escape."""
    settings = {"map.view": "shift", "map.shift": "other", "map.test.digest": TEST.digest}
    app = opened(TRAIN, settings, [TEST])
    box = app.selectbox(key="widget:map.test.source")
    states = app._tree.get_widget_states()
    (state,) = (each for each in states.widgets if each.id == box.id)
    state.ClearField("value")
    if label:
        state.string_value = label
    app._run(states)
    assert not app.exception and not errors_of(app)
    assert "Leaks 1 Of the 2 test graphs" in " ".join(text_of(app).split())


def test_an_upload_outlasts_a_rerun_that_interrupts_its_arrival(monkeypatch):
    app = opened(TRAIN)
    storage = app.session_state["visitor"].storage
    storage.unread["collection"] = Upload((Source("new.csv", b"source,target\na,b\nb,c\n"),))

    def interrupted(*_, **__):
        monkeypatch.undo()
        st.rerun()

    monkeypatch.setattr(_picker, "show_collection", interrupted)
    workspace = rerun(app).session_state["workspace"]
    assert workspace.notes[workspace.settings["collection.digest"]]["files"] == ["new.csv"]


def test_a_collections_own_split_is_tested_whatever_was_chosen_before():
    both = mdidm.Collection([*TRAIN, *TEST], attributes={"split": ["train"] * 3 + ["test"] * 2})
    table = opened(both, {"map.view": "shift", "map.shift": "size"}).dataframe[0].value
    assert sorted(table["test name"]) == ["test_copy", "test_odd"]


def test_molecules_are_told_apart_and_open_in_compare_as_they_are(tmp_path):
    pytest.importorskip("rdkit")
    Path(tmp_path, "m.csv").write_text("smiles,y\nCCCCCC,1.5\nc1ccccc1,2\nC=CCC,0.2\nCCO,3\n")
    app = opened(mdidm.load_collection(tmp_path / "m.csv"), {"map.view": "duplicates"})
    assert "No copies were found among the 4 molecules" in text_of(app)
    distance = app.dataframe[0].value["distance"][0]
    press(app, "Open this pair in Compare")
    workspace = app.session_state["workspace"]
    compare = simulate("compare", workspace.settings, workspace.data.values())
    assert distances_of(compare)["mean-didm"] == pytest.approx(distance)


def is_in_sight(here, locator):
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= here.page.viewport_size["height"]


def test_a_clicked_graphs_neighbours_are_in_sight_and_lead_to_compare(visit):
    here, graphs = visit("map", height=650), mdidm.example_collection()

    def traces():
        plot = "document.querySelector('.st-key-chart-map .js-plotly-plot')?._fullData"
        parts = "t => ({x: [...t.x], y: [...t.y], graphs: t.customdata, opacity: t.opacity})"
        return here.page.wait_for_function(f"{plot}?.map({parts})").json_value()

    here.press("TMD")
    for part in ".headline", ".st-key-chart-map", ".st-key-card-near-3":
        assert is_in_sight(here, here.page.locator(part))
    cut_off = "texts => texts.map(text => text.scrollWidth > text.clientWidth)"
    assert here.page.locator(".card-text").evaluate_all(cut_off) == [False] * 4
    points = traces()[1]
    here.click_chart("map", points["x"][3], points["y"][3])
    here.page.get_by_text("the ringed graph and its 5 nearest").wait_for()
    here.settle()
    row = mdidm.pairwise([graphs[points["graphs"][3][0]]], graphs, "tmd")[0]
    bright = [k for t in traces() if t["opacity"] == 1 for (k,) in t["graphs"] or ()]
    assert sorted(bright) == sorted(np.argsort(row)[:6])
    here.press("Open in Compare")
    here.page.locator(".tile-title").get_by_text("TMD", exact=True).wait_for()
    assert float(here.tiles()["TMD"]) == pytest.approx(np.sort(row)[1])


def test_predictions_outlast_a_trip_to_compare_and_reach_the_report(visit, tmp_path):
    here = visit("map", height=650)
    here.press("Shift")
    here.press("The graphs with the most nodes")
    assert is_in_sight(here, here.page.get_by_text("Shifted: "))
    here.press("From a file")
    Path(tmp_path, "guesses.csv").write_text("hubs\n" * 18)
    here.upload(tmp_path / "guesses.csv", nth=-1)
    error = here.page.get_by_text("The predictions have an error rate of 100%")
    error.wait_for()
    here.press("Open this pair in Compare")
    error.wait_for(state="detached")
    here.page.get_by_role("link", name="Map").first.click()
    error.wait_for()
    here.settle()
    text = here.text
    here.press("Report")
    with here.page.expect_download() as download:
        here.press("JSON")
    report = json.loads(download.value.path().read_text())
    assert f"The two sets are {report['shift']['wasserstein']:.4g} apart" in text
    assert report["shift"]["predictor"] == "the file 'guesses.csv'"
    assert report["shift"]["test_set"].endswith("with the most nodes")
    assert (report["shift"]["error"]["mean"], report["summary"]["best_accuracy"]) == (1, 0.6)


def test_the_hosts_own_model_gets_a_map_and_other_pages_keep_their_model(monkeypatch):
    model = as_model(lambda graph: [graph.n_nodes, graph.n_edges])
    monkeypatch.setitem(HOSTS, "", Hosted(SMALL, model))
    settings = {"map.network": "own", "map.distance": "network", "stability.model": "ten"}
    app = simulate("map", settings | {"distances": ["tmd"]})
    table = app.dataframe[0].value
    gaps = [np.linalg.norm(model(SMALL[0]) - model(SMALL[other])) for other in table["graph"]]
    assert table["distance"].tolist() == pytest.approx(gaps) and max(gaps) > 0
    assert app.session_state["workspace"].settings["stability.model"] == "ten"


def test_an_old_link_gives_its_own_random_network():
    old = {"map.network": "random", "map.network.aggregation": "sum", "map.network.seed": 4}
    table = opened(SMALL, old | {"map.distance": "network"}).dataframe[0].value
    states = mdidm.MPNN.random(SMALL, "sum", 2, 4).embeddings(SMALL)
    gaps = np.linalg.norm(states[table["graph"]] - states[0], axis=1)
    assert table["distance"].tolist() == pytest.approx(gaps, abs=1e-9)


def test_the_matrix_downloads_for_numpy(visit):
    here = visit("map")
    here.press("Clusters")
    with here.page.expect_download() as download:
        here.page.get_by_role("button", name="The matrix, for NumPy").click()
    expected = mdidm.pairwise(mdidm.example_collection())
    np.testing.assert_allclose(np.load(download.value.path()), expected, atol=1e-12)


def test_mds_of_many_graphs_waits_for_a_click():
    graphs = mdidm.Collection([path(2 + k % 5) for k in range(1300)])
    app = opened(graphs, {"map.method": "mds"})
    assert "The map: about 6 s of work." in [each.value for each in app.markdown]
