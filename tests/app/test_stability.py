import json

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm._models import as_model
from mdidm._recipes._recipe import generated
from mdidm._ui import HOSTS, Hosted
from mdidm.analysis._stability import _central
from tests.app.driving import errors_of, rerun, simulate, text_of

VIEWS = ["gaps", "worst", "sweeps", "fragility", "lonely", "network"]
QUICK = {"stability.copies": 6, "stability.sweep.seeds": 1, "distances": ["mean-didm", "tmd"]}


def lab(view="gaps", **settings):
    own = {f"stability.{key}": value for key, value in settings.items() if key != "a"}
    graph = {"a": settings["a"], "stability.graphs": "a"} if "a" in settings else {}
    app = simulate("stability", QUICK | own | graph | {"stability.view": view})
    # On a busy host even small jobs may ask first.
    while starts := [button for button in app.button if button.label == "Start"]:
        app = rerun(starts[0].click())
    return app


def test_it_opens_on_the_central_demonstration_and_draws_it_again():
    app, metrics = lab(), [mdidm.MeanDIDM(), mdidm.TMD()]
    for draw in (0, 1):
        table = _central.table(draw, metrics)
        assert all(f"{value:.2f}" in text_of(app) for value in np.abs(table).ravel())
        assert f"Spearman  {table[0, 0]:.2f}" in text_of(app)
        app = rerun(next(b for b in app.button if b.label == "Draw the family again").click())


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "graph",
    [
        generated("block-model", nodes=6),
        generated("path", nodes=1, features="constant"),
        generated("step-graphon", imbalance=2.0),
    ],
    ids=["blocks", "one node", "masses"],
)
def test_every_view_takes_awkward_graphs(view, graph):
    app = lab(view, a=graph, model="one")
    assert not errors_of(app) and len(text_of(app)) > 50


def test_a_trained_network_shows_its_score_and_a_switched_one_has_no_bound():
    settings = {"model": "trained", "network.epochs": 20, "graphs": "pairs"}
    assert "held-out graphs; always answering" in text_of(lab("network", **settings))
    assert "No bound is proven" in text_of(lab("network", **settings, **{"switch.readout": "sum"}))


def test_the_hosts_model_is_the_default_and_its_faults_are_shown(monkeypatch):
    monkeypatch.setitem(HOSTS, "", Hosted(model=as_model(lambda g: g.features[0])))
    assert "the nodes' order" in errors_of(lab())[0]
    monkeypatch.setitem(HOSTS, "", Hosted(model=as_model(lambda g: np.nan)))
    (error,) = errors_of(lab())
    assert "NaN on graph 0" in error and "2 feature columns" in error and "sidebar" in error


def network_tab():
    import mdidm
    from mdidm._generators._registry import generate
    from mdidm._ui.stability._network_view import show

    g, h = generate("block-model", nodes=6), generate("hubs", nodes=7)
    show(g, h, mdidm.MeanDIDM(degree_floor=0.2))


def test_the_network_view_shows_separation_and_the_bound():
    app = rerun(AppTest.from_function(network_tab, default_timeout=120))
    assert "Share of mean-DIDM" in text_of(app) and len(app.get("plotly_chart")) == 5
    app = rerun(app.segmented_control[0].set_value("random"))
    assert "Its bound" in text_of(app) and len(app.get("plotly_chart")) == 4


def test_outputs_go_in_as_csv_and_a_clicked_pair_opens_in_compare(visit, tmp_path):
    visitor, model = visit("stability"), mdidm.MPNN.random(2)

    def download(label):
        with visitor.page.expect_download() as event:
            visitor.page.get_by_role("button", name=label).click()
        event.value.save_as(path := tmp_path / event.value.suggested_filename)
        return path

    visitor.select("Model", "Your model's outputs, as CSV")
    graphs = mdidm.load_collection(download("The graphs"))
    rows = [",".join([g.name, *map(str, model(g))]) for g in graphs]
    (tmp_path / "outputs.csv").write_text("\n".join(rows))
    visitor.upload(tmp_path / "outputs.csv")
    distances = mdidm.pairwise(graphs[:1], graphs[1:30])[0]
    gaps = np.array([np.linalg.norm(model(graphs[0]) - model(h)) for h in graphs[1:30]])
    report = json.loads(download("JSON").read_text())
    assert report["metrics"]["mean-didm"]["largest_ratio"] == pytest.approx(max(gaps / distances))

    pair = gaps.argmax()  # the topmost point, which no other hides
    visitor.click_chart("gap-mean-didm", distances[pair], gaps[pair])
    visitor.page.get_by_text("The clicked pair").wait_for()
    visitor.settle()
    shown = float(visitor.tiles()["mean-DIDM"])
    assert shown == pytest.approx(distances[pair])
    visitor.press("Open in Compare")
    visitor.page.get_by_text("Take a cost apart").wait_for()
    visitor.settle()
    assert float(visitor.tiles()["mean-DIDM"]) == pytest.approx(shown)
