"""Copy as Python gives what the page's own calls gave."""

import numpy as np
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm import analysis, plots
from mdidm._recipes import generated, with_step
from mdidm._ui._calls import Call, Code, recording, stands_for, traced
from mdidm._ui._picker import pick_collection
from mdidm._ui._script import copy_as_python
from mdidm._ui._show import chart
from mdidm._ui._sources import built
from mdidm._ui._work import cached, compute
from tests.app.driving import rerun, run_script, script_of, with_visitor

PATH = generated("path", nodes=4)


def show(page):
    """Run a page that returns its values. Return them, the script's variables and the script."""

    def run(state):
        with recording():
            state["values"] = page()

    app = with_visitor(AppTest.from_string("from streamlit import session_state as s; s.run(s)"))
    app.session_state["run"] = run
    made = run_script(rerun(app))
    return app.session_state["values"], made, script_of(app)


def test_results_are_named_by_identity_and_graphs_come_from_their_recipes():
    def page():
        b = with_step(PATH, "rewire", share=0.5)
        metric = mdidm.TMD(1)
        found = compute("Compare", mdidm.compare, built(PATH).graph, built(b).graph, metric)
        chart(cached(plots.plan, found), "plan")
        chart(plots.costs(found), "not recorded")
        distances = {"tmd": Call(mdidm.distance, built(PATH).graph, built(b).graph, metric)}
        copy_as_python(Call(plots.graph, PATH), a=PATH, b=b, metric=metric, distances=distances)
        return found

    found, made, script = show(page)
    assert made["comparison"].distance == made["distances"]["tmd"] == found.distance > 0
    assert "comparison = mdidm.compare(a, b, metric)" in script
    assert made["figures"] == [plots.graph(made["a"]), plots.plan(found)]


def test_samples_parts_methods_and_arrays_are_written():
    def page():
        graphs = pick_collection().sample(12).collection
        model = cached(mdidm.MPNN.random, graphs, "mean", 1, 3)
        fitted = model.fit(graphs, epochs=2)
        training = stands_for(fitted, Call(model.fit, graphs, epochs=2))
        some = cached(graphs.__getitem__, training.held_out)
        outputs = traced(training.model.outputs, some)
        matrix = compute("Matrix", analysis.distance_matrix, graphs, mdidm.WL(1))
        found = compute("Map", analysis.embed, matrix, "mds")
        for key, colours in enumerate([graphs.labels, np.array([np.nan, *range(11)])]):
            chart(traced(plots.embedding, found, colours), str(key))
        copy_as_python(graphs=graphs, outputs=outputs, alone=mdidm.Collection([graphs[3]]))
        return graphs, outputs, found

    (graphs, outputs, found), made, script = show(page)
    assert made["graphs"].digest == graphs.digest
    assert list(made["alone"]) == [graphs[3]]
    assert made["outputs"].tolist() == outputs.tolist()
    assert made["embedding"].summary == found.summary
    assert len(made["figures"]) == 2
    assert "graphs[training.held_out]" in script
    assert "graphs.labels" in script


def test_text_stays_text_and_a_page_can_give_its_own_code():
    text = "'\"\\\n); raise SystemExit # {x} é"

    def page():
        size = stands_for(object(), Code("size = 3", "size"))
        copy_as_python(both=[size, text], graph=with_step(PATH, "add-node", node_name=text))

    _, made, _ = show(page)
    assert made["both"] == [3, text]
    assert made["graph"].node_names[-1] == text
