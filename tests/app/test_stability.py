import io
import json
import zipfile

import numpy as np
import pytest

import mdidm
from mdidm import MPNN, Collection, Graph, generate, perturb
from mdidm._io import Source, tu_zip
from mdidm._models import as_model
from mdidm._perturbations import apply
from mdidm._recipes import generated, with_step
from mdidm._ui import HOSTS, Hosted
from mdidm._ui.stability._uploaded import _needed, _read
from tests.app.driving import (
    ask,
    distances_of,
    errors_of,
    rerun,
    run_script,
    scenes_of,
    script_of,
    simulate,
    text_of,
)

VIEWS = ["verdict", "gaps", "fragility", "sweeps", "network"]
QUICK = {
    "stability.copies": 6,
    "stability.sample": 12,
    "stability.network.epochs": 20,
    "stability.sweep.seeds": 1,
    "distances": ["mean-didm", "tmd"],
}
PATHS = Collection(
    [generate("path", nodes=n).replace(name=f"path of {n}") for n in (3, 4, 5, 6)],
    ["short", "short", "long", "long"],
    name="Paths",
)


def by_length(graph):
    return [graph.n_edges, 3.5]


def started(app):
    """On a busy host even a small job may ask first."""
    while starts := [button for button in app.button if button.label == "Start"]:
        app = rerun(starts[0].click())
    return app


def page(view="verdict", collections=(), **settings):
    own = {f"stability.{key}": value for key, value in settings.items() if key != "a"}
    graph = {"a": settings["a"], "stability.graphs": "a"} if "a" in settings else {}
    chosen = QUICK | own | graph | {"stability.view": view}
    return started(simulate("stability", chosen, collections))


def host(monkeypatch, graphs, model):
    monkeypatch.setitem(HOSTS, "", Hosted(graphs, as_model(model)))


def charts_of(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def is_shown(figure, app):
    def points(spec):
        return [(trace.get("x"), trace.get("y")) for trace in spec["data"]]

    return points(json.loads(figure.to_json())) in map(points, charts_of(app))


def test_it_opens_on_the_verdict_of_a_trained_network_which_a_plain_loop_confirms():
    app = started(simulate("stability"))
    made = run_script(app)
    model, held_out, flips = made["model"], made["graphs"][made["training"].held_out], 0
    for g in held_out:
        edited = (perturb(g, "drop-edge", source=u, target=v) for u, v in g.to_networkx().edges)
        flips += any(model(h).argmax() != model(g).argmax() for h in edited)
    verdict = f"{flips} of {len(held_out)} predictions flip when one edge is removed"
    assert flips and text_of(app).startswith(verdict) and model.history in text_of(app)
    assert made["report"].summary in text_of(app) and is_shown(made["figures"][0], app)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"graphs": "central", "model": "ten", "draw": 1, "aggregation": "sum"},
        {"graphs": "perturbed", "model": "one", "audit.sample": 2, "network.neighbours": 0.5},
    ],
    ids=["trained", "central", "perturbed"],
)
def test_the_script_gives_the_gaps_that_are_shown(settings):
    app = page("gaps", **settings)
    assert len([chart for chart in charts_of(app) if chart["data"]]) == 2  # one distance, one pair
    app.session_state["fold:other-distances"] = True
    app = started(rerun(app))
    report = run_script(app)["report"]
    tables = [table.value.iloc[:, -1].tolist() for table in app.table]
    for name, summary in report.summaries.items():
        assert list(summary.facts.values()) in tables
        lead = "tmd" if "aggregation" in settings else "mean-didm"
        worst = int(report.cases(lead)["worst_pairs"].pairs[0])
        assert is_shown(mdidm.plots.stability(report, name, marked=worst), app)
    assert report.looseness in text_of(app) and "inflated most by" in report.looseness


@pytest.mark.parametrize("view", ["fragility", "sweeps"])
def test_the_script_gives_the_figures_of_one_graph(view):
    app = page(view, single=3, lonely=True)
    figures = run_script(app)["figures"]
    assert len(figures) >= 3 and all(is_shown(figure, app) for figure in figures)


def test_the_network_view_says_how_loose_the_bound_is():
    app = page("network")
    made = run_script(app)
    assert made["looseness"].summary in text_of(app) and is_shown(made["figures"][0], app)
    ten = page("network", model="ten")
    assert run_script(ten)["looseness"].summary in text_of(ten)
    assert "No bound is proven" in text_of(page("network", **{"switch.readout": "sum"}))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "graph",
    [generated("path", nodes=1, features="constant"), generated("step-graphon", imbalance=2.0)],
    ids=["one node", "masses"],
)
def test_every_view_takes_awkward_graphs(view, graph):
    app = page(view, a=graph, model="one")
    assert errors_of(app) == [] and "with mean aggregation" in text_of(app)


def test_links_to_absorbed_views_open_what_absorbed_them():
    assert "The worst pair moves" in text_of(page("worst"))
    assert "A new node is added" in text_of(page("lonely"))


@pytest.mark.parametrize("view", VIEWS)
def test_a_network_trained_on_other_features_gives_no_all_clear(view):
    graph = Graph([[0, 1], [1, 0]], np.eye(2), feature_names=["atom=C", "atom=O"])
    own = Collection([graph])
    app = page(view, [own], a={"version": 1, "source": {"digest": own.digest}}, model="trained")
    (error,) = errors_of(app)
    assert "whose features these graphs lack" in error and "Data set" in error
    assert not charts_of(app) and "safe" not in text_of(app)


def test_the_hosts_graphs_and_model_are_the_default(monkeypatch):
    host(monkeypatch, PATHS, by_length)
    text = text_of(simulate("stability"))
    assert text.startswith(mdidm.audit(by_length, PATHS).summary) and "1 of 4 pred" in text
    assert "path of 5" in text and "from long to short" in text


def test_the_script_of_a_live_model_runs_on_the_users_own_objects(monkeypatch):
    host(monkeypatch, PATHS, by_length)
    app, made = page(), {"graphs": PATHS, "model": by_length}
    exec(script_of(app), made)
    assert text_of(app).startswith(made["report"].summary) and is_shown(made["figures"][0], app)


def test_the_map_opens_on_a_graph_that_flips(monkeypatch):
    host(monkeypatch, PATHS, by_length)
    app = rerun(
        next(button for button in page().button if button.label == "Try all removals").click()
    )
    text = text_of(started(app))
    assert "9 of 9 removals" in text and "path of 5" in text


@pytest.mark.parametrize(
    "options", [{"isolated": "blank"}, {"aggregation": "sum", "epsilon": 2}], ids=str
)
def test_a_flip_opens_in_compare_at_the_distance_that_its_card_gives(monkeypatch, options):
    star = Graph([[0, 1, 1], [1, 0, 0], [1, 0, 0]], [1.0, 2.0, 4.0])
    model = MPNN.random(1, out_dim=1, **options)
    host(monkeypatch, Collection([star]), model)
    app = page(**{"audit.tolerance.0.1": 1e-9, "audit.output.0": "amount"})
    (flip,) = mdidm.audit(model, star, tolerance=1e-9).flips
    assert flip.distance_summary in text_of(app)
    next(button for button in app.button if button.label == "Open in Compare").click().run()
    compare = simulate("compare", app.session_state["workspace"].settings)
    assert distances_of(compare)[model.metric.name] == pytest.approx(flip.distance)
    assert any(distance["changed"] for distance in scenes_of(compare)[0]["distances"])


def test_the_gaps_name_an_option_that_is_not_at_its_default():
    settings = QUICK | {"stability.view": "gaps", "mean-didm.teleport": 0.25}
    assert ": 0.25" in text_of(started(simulate("stability", settings)))


def test_the_faults_of_the_hosts_model_are_shown(monkeypatch):
    host(monkeypatch, PATHS, lambda g: g.features[0] + g.degrees[0])
    assert "the nodes' order" in errors_of(page("gaps"))[0]
    host(monkeypatch, None, MPNN.random(7))
    (error,) = errors_of(page())
    assert "7" in error and "made for your model" in error


def test_a_regressor_flips_beyond_a_tolerance(monkeypatch):
    host(monkeypatch, Collection(PATHS, [0.5, 1.5, 2.5, 3.5]), lambda g: 0.3 * np.sqrt(g.n_edges))
    assert text_of(page()).startswith("1 of 4")  # by over 0.1, only from two edges to one
    assert text_of(page(**{"audit.tolerance.0.1": 0.09})).startswith("2 of 4")


def test_features_computed_from_the_edges_are_refused_until_they_are_held_fixed(monkeypatch):
    drawn = (generate("block-model", seed=k, nodes=9, p=0.8, q=0.3) for k in range(8))
    graphs = Collection([Graph(g.adjacency, g.degrees, feature_names=["a"]) for g in drawn])
    monkeypatch.setitem(HOSTS, "", Hosted(graphs))
    app = page(model="one")
    assert "function of the nodes' degrees" in errors_of(app)[0]
    app = rerun(next(t for t in app.toggle if t.label == "Hold the features fixed").set_value(True))
    made = {"graphs": graphs}
    exec(script_of(app), made)
    assert errors_of(app) == [] and made["report"].summary in text_of(app)


def test_a_sample_is_not_called_all(monkeypatch):
    host(monkeypatch, PATHS, by_length)
    assert "Audited: a random sample of 2 of the 4 graphs." in text_of(page(**{"audit.sample": 2}))


def test_the_verdict_says_how_a_single_output_is_read(monkeypatch):
    host(monkeypatch, PATHS, lambda g: g.n_edges)
    assert "Choose in the sidebar" in text_of(page()) and "safe" not in text_of(page())
    assert "when an output crosses 0," in text_of(page(**{"audit.output.0": "logit"}))
    assert "by more than 0.1," in text_of(page(**{"audit.output.0": "amount"}))


def test_a_node_classifier_gets_a_verdict_for_each_node(monkeypatch):
    def by_degree(graph):
        return np.column_stack([graph.degrees, np.full(graph.n_nodes, 1.5)])

    host(monkeypatch, PATHS[3:], by_degree)
    assert text_of(page()).startswith("4 of 6 predictions flip")
    assert "flip the prediction" in text_of(page("fragility", node=2))
    for view in ("gaps", "sweeps"):
        assert "answers for each node" in text_of(page(view))


def test_the_exported_graphs_keep_the_order_of_twelve_label_columns(tmp_path):
    lines = {
        "A": "1, 2\n2, 1\n" + "".join(f"{k}, {k + 1}\n{k + 1}, {k}\n" for k in range(3, 12)),
        "graph_indicator": "1\n1\n" + "2\n" * 10,
        "node_labels": "".join(f"{k}\n" for k in (11, 0, 1, 2, 3, 4, 5, 6, 7, 10, 10, 2)),
    }
    for part, text in lines.items():
        (tmp_path / f"T_{part}.txt").write_text(text)
    graphs = mdidm.load_collection(tmp_path)
    data = tu_zip(_needed(graphs, {}, graphs, {"edits": ["drop-node"]}).graphs)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        x = np.loadtxt(archive.open("graphs/graphs_node_attributes.txt"), delimiter=",")
    assert (x[:12] == np.eye(12)[list(map(int, lines["node_labels"].split()))]).all()


def test_uploaded_outputs_give_the_models_own_verdict_and_gaps(tmp_path):
    recipe = generated("block-model", nodes=6, p=0.9, q=0.3)
    own, app = mdidm.from_recipe(recipe), page(a=recipe, model="upload")
    pairs = {"perturbation": "sparsify", "strength": 0.9, "sample": 6}

    def model(graph):
        return [(graph.degrees**2).sum(), (own.degrees**2).sum() - 0.5]

    given = Collection([own], name=own.name)
    (tmp_path / "graphs.zip").write_bytes(tu_zip(_needed(given, pairs, given, {}).graphs))
    graphs = mdidm.load_collection(tmp_path / "graphs.zip")
    rows = [",".join([g.name, *map(str, model(g))]) for g in graphs]
    file = Source("outputs.csv", "\n".join(["molecule,yes,no", *rows[::-1]]).encode())
    visitor = app.session_state["visitor"]
    visitor.storage.files["stability outputs"] = file
    audit = mdidm.audit(model, own)
    assert "no labels to show what they mean" in text_of(rerun(app))
    visitor.workspace.settings["stability.audit.outputs.0"] = "scores"
    assert audit.flips and audit.flips[0].summary in text_of(rerun(app))

    visitor.workspace.settings["stability.view"] = "gaps"
    report, app = mdidm.stability(model, own, "mean-didm", **pairs), started(rerun(app))
    assert errors_of(app) == [] and report.cases()["worst_pairs"].summary in text_of(app)

    visitor.workspace.settings["stability.audit.edits"] = ["drop-node"]
    assert "for other graphs or other edits" in errors_of(started(rerun(app)))[0]


def test_uploaded_columns_that_are_headed_by_the_classes_are_matched_to_them():
    given = Collection([generate("path", nodes=n) for n in (3, 4)], ["yes", "no"])
    needed = _needed(given, {}, given, {})
    rows = ["id,yes,no", *(f"{graph.name},0.9,0.1" for graph in needed.graphs)]
    _, model = _read(Source("outputs.csv", "\n".join(rows).encode()), needed)
    assert [verdict.prediction for verdict in mdidm.audit(model, given).verdicts] == ["yes", "yes"]


def test_uploaded_probabilities_are_not_read_as_logits():
    recipe = generated("path", nodes=5)
    own, app = mdidm.from_recipe(recipe), page(a=recipe, model="upload")
    given = Collection([own], name=own.name)
    pairs = {"perturbation": "sparsify", "strength": 0.9, "sample": 6}
    rows = [f"{g.name},{(g.n_edges + 1) / 9}" for g in _needed(given, pairs, given, {}).graphs]
    visitor = app.session_state["visitor"]
    visitor.storage.files["stability outputs"] = Source("p.csv", "\n".join(rows).encode())
    assert "always from 0 to 1" in text_of(rerun(app)) and "safe" not in text_of(app)
    visitor.workspace.settings["stability.audit.output.0"] = "probability"
    assert "1 of 1 prediction flips" in text_of(started(rerun(app)))


@pytest.mark.parametrize(("features", "size"), [("constant", 5), ("degree", 7)])
def test_a_nodes_flip_opens_on_its_neighbourhood(monkeypatch, features, size):
    def by_degree(graph):
        return np.column_stack([graph.degrees, np.full(graph.n_nodes, 1.5)])

    host(monkeypatch, Collection([generate("cycle", nodes=100, features=features)]), by_degree)
    app = page(**{"audit.outputs.0": "scores"})
    next(button for button in app.button if button.label == "Open in Compare").click().run()
    workspace = app.session_state["workspace"]
    part = workspace.data[workspace.settings["a"]["source"]["digest"]]
    a = mdidm.from_recipe(workspace.settings["a"], part)
    pair = [a, apply(a, *workspace.settings["b"]["steps"]).graph]
    assert [(graph.n_nodes, graph.n_edges) for graph in pair] == [
        (size, size - 1),
        (size, size - 2),
    ]
    if features == "degree":
        assert all(graph.features.ravel().tolist() == graph.degrees.tolist() for graph in pair)


def test_compare_gives_the_predictions_for_the_chosen_node(monkeypatch):
    def by_degree(graph):
        return np.column_stack([graph.degrees, np.full(graph.n_nodes, 1.5)])

    def predictions(node):
        b = with_step(generated("path", nodes=4), "drop-node", node=3)
        settings = {"a": generated("path", nodes=4), "b": b, "network.node": node}
        return ask(simulate("compare", settings), "predictions")["text"]

    graph = generate("path", nodes=4).replace(node_labels=["leaf", "inner", "inner", "leaf"])
    host(monkeypatch, Collection([graph]), by_degree)
    assert "A: node 2: inner, ahead by 0.5. For B: node 2: leaf, ahead by 0.5." in predictions("2")
    assert "For B: no node 3." in predictions("3")


def test_training_has_a_button():
    app = page(model="one")
    app = started(rerun(next(b for b in app.button if b.label.startswith("Train it")).click()))
    assert run_script(app)["training"].summary in text_of(app)


def test_a_flip_leads_to_its_removals_and_its_predictions_on_the_first_screen(visit):
    visitor = visit("stability", height=650)
    visitor.press("Try all removals")
    assert visitor.page.get_by_text("Which removal flips").bounding_box()["y"] > 60
    visitor.press("Verdict")
    visitor.press("Open in Compare")
    box = visitor.page.get_by_text("Predicted for A: assortative").bounding_box()
    assert box["y"] + box["height"] < 650


def test_the_question_which_distance_fits_opens_on_its_answer():
    app = page(model="one")
    box = app.selectbox("widget:collection.source")
    entry = box.options.index("Which distance fits which model?")
    app = started(rerun(box.set_value(f"entry:{entry}")))
    assert mdidm.analysis.demonstration(0, QUICK["distances"]).summary in text_of(app)
