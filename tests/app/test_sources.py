"""The picker of sources, settings and "Copy as Python", on a small page of their own."""

import socket

import networkx as nx
import pytest
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm._io import Source
from mdidm._recipes import generated, of_source, with_step
from mdidm._ui._address import write_address
from mdidm._ui._forms import steps_form
from mdidm._ui._hosted import HOSTS, Hosted
from mdidm._ui._picker import pick_collection, pick_graph
from mdidm._ui._runner import QUEUE, QueuedJob, Subscription
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._shell import page_body
from mdidm._ui._show import guard
from mdidm._ui._sources import built
from mdidm._ui._store import STORE
from mdidm._ui._uploaded import replace_digest
from mdidm._ui._visitor import acting_for
from tests.app.driving import errors_of, rerun, run_script, text_of, with_visitor
from tests.graphs.samples import with_features

GRAPH = Setting("g", generated("path", nodes=5), mdidm._recipes.check_recipe, "The graph")
VIEW = Setting.choice("view", "View", {"a": "A", "b": "B"})


def page(state):
    with page_body():
        state["view"], state["graph"], state["picked"] = VIEW.draw(), None, None
        with guard():
            if state["many"]:
                state["picked"] = pick_collection()
                copy_as_python(graphs=state["picked"].sample(12).collection)
            else:
                state["ready"] = pick_graph(GRAPH, "Graph", save=GRAPH.set)
                steps_form(GRAPH)
                state["graph"] = built(GRAPH.get()).graph
                copy_as_python(g=state["graph"])
        write_address()


def start(settings=None, many=False):
    script = f"import streamlit as st; from {__name__} import page; page(st.session_state)"
    app = with_visitor(AppTest.from_string(script), settings)
    app.session_state["many"] = many
    return rerun(app)


def drop(app, *files, **tables):
    """Upload sources, and tables by their names."""
    files = [*files, *(Source(f"{name}.csv", text.encode()) for name, text in tables.items())]
    return rerun(app.file_uploader[0].set_value([(f.name, f.data, "text/plain") for f in files]))


def choose(app, kind, key="g.source"):
    return rerun(app.selectbox(f"widget:{key}").set_value(kind))


def example(app, name, key="g"):
    app.session_state[f"menu:examples:{key}"] = True
    rerun(app).session_state[f"menu:examples:{key}"] = True
    return rerun(app.button(f"example:{key}:{name}").click())


def paste(app, text):
    app.text_area[0].set_value(text)
    return rerun(next(button for button in app.button if button.label == "Read it").click())


def settings_of(app):
    return app.session_state["workspace"].settings


def graphs6(tmp_path, monkeypatch, count=9):
    monkeypatch.chdir(tmp_path)
    data = b"".join(nx.to_graph6_bytes(nx.path_graph(n + 2), header=False) for n in range(count))
    (tmp_path / "paths.g6").write_bytes(data)
    return Source("paths.g6", data)


def test_a_refused_setting_is_reported_once():
    app = start({"view": "b"})
    assert (app.session_state["view"], text_of(app)) == ("b", "")
    app = start({"view": "z", "g": {"version": 1, "source": {"generator": "moon"}}})
    assert "View could not be used, and is back at its default. 'z'" in text_of(app)
    assert "The graph could not be used" in text_of(app)
    assert "no generator 'moon'" in text_of(app)
    assert text_of(rerun(app)) == ""


def test_switching_the_source_and_back_loses_nothing():
    recipe = with_features(of_source({"example": "florentine"}), ["degree"], ["degree"])
    recipe = with_step(with_step(recipe, "drop-node", node=3), "rewire")
    app = example(start({"g": recipe}), "generator:cycle")
    assert settings_of(app)["g"] == generated("cycle")
    assert "The last graph keeps your 1 edit" in text_of(app)
    assert settings_of(choose(app, "example:florentine"))["g"] == recipe


def test_edits_by_hand_never_go_to_another_graph_but_other_changes_do():
    recipe = with_step(of_source({"builtin": "mixed", "index": 4}), "rewire")
    edited = with_step(recipe, "drop-node", node=3)
    app = start({"g": edited})
    app = rerun(app.number_input("widget:g.index").set_value(5))
    assert settings_of(app)["g"] == recipe | {"source": {"builtin": "mixed", "index": 5}}
    assert settings_of(rerun(app.number_input("widget:g.index").set_value(4)))["g"] == edited


def test_a_link_names_its_file_and_keeps_its_index(tmp_path, monkeypatch):
    file, app = graphs6(tmp_path, monkeypatch), start()
    app = drop(app, file)
    app = rerun(app.number_input("widget:g.index").set_value(7))
    other = start(settings_of(app))
    assert "This view needs 'paths.g6'. Drop it on the box" in errors_of(other)[0]
    other = drop(other, file)
    assert other.session_state["graph"].n_nodes == 9
    assert run_script(other)["g"] == app.session_state["graph"]


def test_a_changed_file_keeps_the_index_of_the_link_with_a_warning(tmp_path, monkeypatch):
    app = start()
    app = drop(app, graphs6(tmp_path, monkeypatch))
    app = rerun(app.number_input("widget:g.index").set_value(7))
    other = start(settings_of(app))
    other = drop(other, graphs6(tmp_path, monkeypatch, 10))
    assert other.session_state["graph"].n_nodes == 9
    assert "does not read exactly as it did" in text_of(other)


def test_files_are_joined_only_when_they_are_given_together():
    app = drop(drop(start(), a="1 2\n2 3\n3 1"), b="1 2\n2 3\n3 4\n4 5\n5 6")
    assert (app.session_state["graph"].n_nodes, app.session_state["graph"].n_edges) == (6, 5)
    app = drop(drop(app, edges="source,target\na,b\nb,c"), nodes="id,mass\na,1.5\nb,2\nc,7")
    assert "looks like a node table" in errors_of(app)[0]
    app = rerun(app.button("together:g").click())
    assert app.session_state["graph"].feature_names == ("mass",)


def test_the_table_of_the_decision_changes_the_reading():
    def change(key, value):
        app.session_state["menu:reading:g"] = True
        rerun(app).selectbox(f"widget:{key}").set_value(value)
        app.session_state["menu:reading:g"] = True
        return rerun(app).session_state["graph"]

    app = drop(start(), edges="source,target\na,b\nb,c", nodes="id,age,team\na,1,x\nb,2,y\nc,2,x")
    assert not app.session_state["graph"].directed
    assert change("reading:g:direction", "directed").directed
    assert change("role:g:team", "kept").feature_names == ("age",)
    assert change("role:g:age", "categories").feature_names == ("age=1", "age=2")
    assert app.session_state["graph"].directed
    assert len(app.session_state["workspace"].data) == 1


def test_edits_that_were_left_behind_follow_a_new_reading_of_their_file():
    app = drop(start(), edges="source,target\na,b\nb,c")
    settings_of(app)["g"] = with_step(settings_of(app)["g"], "drop-node", node=0)
    old = settings_of(app)["g"]["source"]["digest"]
    app = example(rerun(app), "generator:cycle")
    new = app.session_state["workspace"].add(mdidm.Collection([mdidm.generate("path", nodes=9)]))
    with acting_for(app.session_state["visitor"]):
        replace_digest(old, new)
    assert choose(rerun(app), f"digest:{new}").session_state["graph"].n_nodes == 8


def test_a_refused_upload_changes_nothing_and_the_page_knows():
    app = start({"collection.kind": "upload"}, many=True)
    app = drop(app, one="source,target\na,b")
    assert len(app.session_state["picked"].collection) == 1
    app = drop(app, Source("saved.mdidm", app.session_state["workspace"].to_bytes()))
    assert "is a saved workspace. Open it under Share" in errors_of(app)[0]
    assert app.session_state["picked"] is None
    assert len(rerun(app.button("undo:collection").click()).session_state["picked"].collection) == 1


def test_a_bad_file_gets_one_message_and_the_next_is_read():
    app = drop(start(), Source("bad.txt", b""))
    (message,) = errors_of(app)
    assert "bad.txt" in message
    assert (app.session_state["graph"].n_nodes, app.session_state["workspace"].data) == (5, {})
    app = drop(app, following="source,target\na,b")
    assert (errors_of(app), app.session_state["graph"].name) == ([], "following")


def test_an_ambiguous_file_waits_for_the_choice():
    app = drop(start(), signed="source,target,weight\na,b,1\nb,c,-2\n")
    assert "more than one way" in text_of(app)
    app = rerun(app.radio("widget:question:g:negative").set_value("drop"))
    assert app.session_state["graph"].n_edges == 1


def test_a_guessed_label_is_named_in_a_warning():
    pytest.importorskip("rdkit")
    app = drop(start({"collection.kind": "upload"}, many=True), mols="smiles,a\nCC,1.5\nCO,2\nCN,7")
    assert "mols.csv: " in text_of(app)
    assert "'a'" in text_of(app)
    assert "Set the option" not in text_of(app)


def test_offline_the_message_names_the_file_to_fetch(monkeypatch, tmp_path):
    with socket.socket() as deaf:  # bound but not listening, so it refuses
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("MDIDM_TU_URL", address)
        monkeypatch.setenv("MDIDM_CACHE_DIR", str(tmp_path))
        (message,) = errors_of(start({"g": of_source({"dataset": "ABSENT"})}))
    assert f"Fetch {address}/ABSENT.zip yourself, then upload" in message


def test_a_full_store_refuses_an_upload(monkeypatch):
    app = start()
    monkeypatch.setattr(STORE, "make_room", lambda: False)
    assert "no room for more uploads" in errors_of(drop(app, edges="source,target\na,b"))[0]
    assert (app.session_state["ready"], app.session_state["workspace"].data) == (False, {})


def test_pasted_text_is_in_the_script_and_does_not_block_the_drop_box():
    app = paste(start(), "source,target\nZoë,O'Neil\nO'Neil,Cy")
    pasted = app.session_state["graph"]
    digest = settings_of(app)["g"]["source"]["digest"]
    assert pasted.node_names == ("Zoë", "O'Neil", "Cy")
    assert run_script(app)["g"] == pasted
    app = drop(app, other="source,target\na,b")
    assert app.session_state["graph"].node_names == ("a", "b")
    assert app.selectbox("widget:g.source").options == ["Pasted text", "other", "Path"]
    assert choose(app, f"digest:{digest}").session_state["graph"] == pasted


def test_a_released_link_to_pasted_text_opens_once_that_is_pasted_again():
    text = "source,target\na,b"
    link = settings_of(paste(start(many=True), text)) | {"collection.kind": "paste"}
    app = start(link, many=True)
    assert "needs a pasted text" in errors_of(app)[0]
    assert paste(app, text).session_state["picked"].collection.digest == link["collection.digest"]


def test_molecules_are_among_the_examples():
    pytest.importorskip("rdkit")
    app = rerun(example(start(), "smiles").text_input("widget:g.smiles").set_value("CCO"))
    assert run_script(app)["g"].n_nodes == 3
    app = example(start(many=True), "builtin:chembl", "collection")
    assert len(start(settings_of(app), many=True).session_state["picked"].collection) == 1017


def test_a_training_and_a_test_set_come_in_together_or_one_after_the_other():
    train = Source("train.g6", b"A_\nBg\nBw\n")
    test = Source("test.g6", b"Ch\nCl\n")
    together = drop(start(many=True), train, test)
    assert "3 for training and 2 for testing" in text_of(together)
    apart = drop(drop(start(many=True), train), test)
    apart = rerun(apart.button("together:collection").click())
    for app in together, apart:
        splits = app.session_state["picked"].collection.attributes["split"]
        assert splits.tolist() == ["train"] * 3 + ["test"] * 2


def test_the_graphs_that_the_app_was_started_on_are_the_default(monkeypatch):
    graphs = mdidm.Collection([mdidm.generate("path", nodes=n) for n in (3, 4)])
    monkeypatch.setitem(HOSTS, "", Hosted(graphs))
    assert start(many=True).session_state["picked"].collection is graphs
    assert choose(start(), f"digest:{graphs.digest}").session_state["graph"] == graphs[0]


def test_the_script_draws_the_same_sample(monkeypatch):
    monkeypatch.setenv("MDIDM_MAX_GRAPHS", "40")
    app = start(many=True)
    sample = app.session_state["picked"].sample(12)
    assert "the app's limit is 40" in text_of(app)
    assert run_script(app)["graphs"].digest == sample.collection.digest
    assert [mdidm.from_recipe(sample.recipe(k)) for k in range(12)] == list(sample.collection)


def test_a_released_link_finds_a_table_whose_labels_are_read_better_now():
    pytest.importorskip("rdkit")
    former = "709082fbfbeb56351ee2746edbac42338eb60701a23733f57d79d80953b21c5c"  # labelled by "num"
    app = start({"g": of_source({"digest": former, "index": 1})})
    app = drop(app, few="num,p_np,smiles\n1,1,CCO\n2,0,CCCC\n3,1,CCN\n")
    assert app.session_state["graph"].n_nodes == 4 and errors_of(app) == []
    assert app.session_state["graph"].feature_names == ("element=C", "element=N", "element=O")
    assert former not in app.session_state["workspace"].data


def test_a_job_that_ends_on_another_page_says_so_once():
    app = start()
    browser = app.session_state["visitor"].storage.browser
    job = QueuedJob("slow", lambda progress: [], asked=0.0)
    QUEUE.subscribe(Subscription(job, browser, "another tab", "Map", "The neighbours"))
    assert job.ended.wait(60)
    assert text_of(rerun(app)) == "The neighbours: done. The result is ready on Map."
    assert (text_of(rerun(app)), QUEUE.of_browser(browser)) == ("", [])
