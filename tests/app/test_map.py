import json

import numpy as np
import pytest

import mdidm
from mdidm._recipes._example_collection import example_collection
from mdidm._recipes._workspace import Workspace
from tests.app.driving import errors_of, rerun, simulate, text_of

VIEWS = ["neighbours", "trust", "matrix", "clusters", "classify", "duplicates", "cover", "shift"]
SMALL = example_collection()[::6]
TRAP = "<img src=http://127.0.0.1:9/x>![](http://127.0.0.1:9/y)"


def path(n, **arguments):
    return mdidm.Graph(np.eye(n, k=1) + np.eye(n, k=-1), np.arange(n) % 2, **arguments)


def opened(collection, settings=None, others=()):
    source = {"collection.kind": "upload", "collection.digest": Workspace().add(collection)}
    usual = {"distances": ["mean-didm", "tmd"], "map.shift.permutations": 19}
    return simulate("map", usual | source | (settings or {}), [collection, *others])


def view(app, name):
    return rerun(app.button_group(key="widget:map.view").set_value(name))


def figures(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def test_every_view_shows_the_librarys_numbers():
    app = opened(SMALL)
    assert "TMD tells 15 of the 15 graphs apart, mean-DIDM 9" in text_of(app)
    table = app.dataframe[0].value
    others = [int(name.split()[0][1:]) for name in table["Graph"]]
    assert sorted(others) == list(range(1, 15))
    assert table["mean-DIDM"].is_monotonic_increasing
    expected = [mdidm.distance(SMALL[0], SMALL[other], "tmd") for other in others]
    assert table["TMD"].tolist() == pytest.approx(expected)
    for name, text in {
        "trust": "Trustworthiness of the 4 nearest",
        "matrix": "Over all 105 pairs",
        "clusters": "follows the labels best",
        "classify": "commonest class gives 20.0%",
        "duplicates": "3 groups at distance 0, 3 with labels that disagree",
        "cover": "not a certificate",
        "shift": "of 3 test graphs",
    }.items():
        app = view(app, name)
        assert text in text_of(app)
        assert not errors_of(app)


AWKWARD = {
    "two": mdidm.Collection([path(2), path(3)], ["a", "b"]),
    "identical": mdidm.Collection([path(3)] * 5, [0, 0, 1, 1, 1]),
    "unlabelled": mdidm.Collection([path(n) for n in range(1, 7)]),
    "amounts": mdidm.Collection([path(n) for n in range(1, 7)], np.linspace(0.1, 2, 6)),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_collections_break_nothing(name):
    app = opened(AWKWARD[name], {"map.network": "random", "map.graph": 99})
    for each in VIEWS:
        app = view(app, each)
        assert len(figures(app)) >= 3
        assert "nan" not in text_of(app).split()
        assert not errors_of(app) or (name, each) in {("two", "classify"), ("two", "shift")}


@pytest.mark.parametrize(
    "colour", ["label", "cluster", "nodes", "attribute:gaps", "attribute:text"]
)
def test_every_graph_is_on_the_map_whatever_the_colours(colour):
    attributes = {"gaps": [1, None, 2, 3.5], "text": ["a", None, TRAP, "a"]}
    graphs = [path(2, name=TRAP), path(4), path(3), path(5)]
    collection = mdidm.Collection(graphs, [TRAP, "b", "b", "c"], attributes=attributes)
    app = opened(collection, {"map.colour": colour, "map.method": "mds"})
    traces = figures(app)[0]["data"]
    assert sorted(k for trace in traces for (k,) in trace.get("customdata", ())) == [0, 1, 2, 3]
    assert "<img" not in str(figures(app)) + str([each.proto.body for each in app.get("html")])


def test_a_trained_network_is_mapped_but_not_cross_validated():
    app = opened(SMALL, {"map.network": "trained", "map.view": "classify"})
    assert figures(app)[2]["layout"]["title"]["text"] == "Trained network"
    assert app.dataframe[0].value["Distance"].tolist() == ["mean-DIDM", "TMD"]


def test_a_distance_that_refuses_leaves_the_others():
    app = opened(mdidm.Collection([path(2, masses=[1, 2]), path(3), path(4)]))
    assert ["counts nodes" in error for error in errors_of(app)] == [True]
    assert figures(app)[0]["layout"]["title"]["text"] == "mean-DIDM"


def test_shift_against_another_collection():
    train, test = mdidm.Collection(map(path, (2, 3, 4))), mdidm.Collection(map(path, (4, 9)))
    settings = {"map.view": "shift", "map.shift": "other", "map.distance": "tmd"}
    settings |= {"map.test.kind": "upload", "map.test.digest": Workspace().add(test)}
    table = opened(train, settings, [test]).dataframe[0].value
    assert table["TMD"].tolist() == pytest.approx([mdidm.distance(path(9), path(4), "tmd"), 0])
    assert table["Remark"].tolist() == ["outlier", "leak"]


def test_only_as_many_maps_as_the_cache_holds(monkeypatch):
    monkeypatch.setenv("MDIDM_CACHE_MB", "1")
    app = opened(mdidm.Collection([path(2), path(3)] * 110))
    assert "room for 1 map" in text_of(app)


def test_a_click_lights_the_other_maps_and_leads_to_compare(visit):
    here = visit("map")

    def traces(name, count):
        data = f"document.querySelector('.st-key-chart-map-{name} .js-plotly-plot')?.data"
        return here.page.wait_for_function(f"{data}?.length == {count} && {data}").json_value()

    points, _ = traces("tmd", 2)
    here.click_chart("map-tmd", points["x"][30], points["y"][30])
    (clicked,), graphs = points["customdata"][30], example_collection()
    row = mdidm.pairwise([graphs[clicked]], graphs, "tmd")[0]
    _, lit, _ = traces("wl", 3)
    assert sorted(k for (k,) in lit["customdata"]) == sorted(np.argsort(row)[:6])
    here.press("Open in Compare")
    here.page.locator(".tile").first.wait_for()
    assert float(here.tiles()["TMD"]) == pytest.approx(np.sort(row)[1])
