import copy
import json
from types import SimpleNamespace

import numpy as np
import pytest

import mdidm
from mdidm import Collection, InputError
from mdidm._generators import example, generate
from mdidm._perturbations import apply, make_step
from mdidm._recipes import _recipe
from mdidm._recipes._recipe import (
    build,
    check_recipe,
    generated,
    of_source,
    with_step,
)
from tests.graphs.samples import rich_graph, with_features

PAIR = Collection([generate("star"), rich_graph()])
UPLOADED = of_source({"digest": PAIR.digest, "index": 1})


def test_defaults_are_written_out():
    given = {"version": 2, "source": {"generator": "path"}, "steps": [{"perturbation": "rewire"}]}
    params = {"nodes": 6, "features": "one-hot", "noise": 0.1, "dimensions": 3}
    rewiring = {"share": 0.2, "fixed_features": False}
    assert check_recipe(given) == {
        "version": 2,
        "source": {"generator": "path", "params": params, "seed": 0},
        "steps": [{"perturbation": "rewire", "params": rewiring, "seed": 0}],
    }
    assert given["source"] == {"generator": "path"}
    assert check_recipe(json.loads(json.dumps(check_recipe(given)))) == check_recipe(given)


def test_steps_chain_and_origins_compose():
    recipe, graph = generated("path", 5, nodes=3), generate("path", 5, nodes=3)
    summaries = []
    for name, params in [("drop-node", {"node": 0}), ("add-hubs", {}), ("copies", {})]:
        recipe, done = (
            with_step(recipe, name, 2, **params),
            apply(graph, make_step(name, 2, **params)),
        )
        graph = done.graph
        summaries.append(done.summary)
    built = build(recipe)
    assert built.graph == graph == mdidm.from_recipe(recipe)
    assert built.base == generate("path", 5, nodes=3)
    assert apply(built.base, *recipe["steps"]).origin.tolist() == [1, 2, -1, 1, 2, -1]
    assert [step.summary for step in built.steps] == summaries


def test_features_are_chosen_before_the_steps():
    recipe = with_features(of_source({"example": "karate"}), ["degree"])
    built = build(with_step(recipe, "sparsify", share=1, fixed_features=True))
    assert built.graph.features.ravel().tolist() == example("karate").degrees.tolist()
    assert built.base.feature_names == ("degree",)


def test_a_digest_resolves_only_in_the_given_data():
    assert build(UPLOADED, {PAIR.digest: PAIR}).graph == PAIR[1]
    with pytest.raises(InputError, match="not loaded here"):
        build(UPLOADED)
    with pytest.raises(InputError, match="no graph 1"):
        build(UPLOADED, {PAIR.digest: PAIR[:1]})


def test_loaded_graphs_stand_in_for_a_digest():
    assert mdidm.from_recipe(UPLOADED, PAIR) == mdidm.from_recipe(UPLOADED, PAIR[1]) == PAIR[1]
    with pytest.raises(InputError, match="pass it as `graphs`"):
        mdidm.from_recipe(UPLOADED)
    with pytest.raises(InputError, match="no use for `graphs`"):
        mdidm.from_recipe(generated("path"), PAIR)


def test_a_data_set_is_fetched_by_name(monkeypatch):
    fetched = {"MUTAG": SimpleNamespace(collection=PAIR)}
    monkeypatch.setattr("mdidm._recipes._recipe.fetch_tu", fetched.__getitem__)
    assert build(of_source({"dataset": "MUTAG", "index": 1})).graph == PAIR[1]


def test_the_node_limit_holds_before_anything_is_made(monkeypatch):
    monkeypatch.setattr(_recipe, "apply", lambda *_, **__: pytest.fail("the step ran"))
    with pytest.raises(InputError, match=r"Step 1 .* 60 nodes, and the limit is 59"):
        build(with_step(generated("path"), "blow-up", factor=10), max_nodes=59)
    with pytest.raises(InputError, match="34 nodes"):
        build(of_source({"example": "karate"}), max_nodes=33)
    monkeypatch.setattr(_recipe, "generate", lambda *_, **__: pytest.fail("the generator ran"))
    with pytest.raises(InputError, match="16 nodes"):
        build(generated("grid"), max_nodes=15)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3, "novelty": 1}, "newer mdidm"),
        ({"version": True}, "version must be"),
        ({"novelty": 1}, "unknown key 'novelty'"),
        ({"source": {}}, "must name a generator"),
        ({"source": {"example": "karate", "dataset": "MUTAG"}}, "unknown key 'dataset'"),
        ({"source": {"dataset": "../MUTAG"}}, "form of a dataset"),
        ({"source": {"digest": "abc"}}, "form of a digest"),
        ({"source": {"dataset": "MUTAG", "index": -1}}, "index must be"),
        ({"source": {"generator": "path", "params": {"seed": 1}}}, "no setting 'seed'"),
        ({"features": {"chosen": "degree"}}, "list of attribute names"),
        ({"features": {"chosen": ["a", "a"]}}, "twice"),
        ({"steps": [{"perturbation": "relabel"}] * 2001}, "at most 2000"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(InputError, match=cause):
        check_recipe(generated("path") | change)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else list(value):
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


def test_any_value_in_any_place_gives_a_graph_or_an_input_error():
    recipe = with_step(with_features(generated("path"), ["block"]), "set-label", node=1)
    strays = [None, True, -1, 2, 0.5, 10**400, np.nan, "", "\ud800", [], [[]], {}, {"a": {}}, b""]
    refused = built = 0
    for place in range(len(list(places(recipe)))):
        for stray in strays:
            damaged = copy.deepcopy(recipe)
            owner, key = list(places(damaged))[place]
            owner[key] = stray
            try:
                built += build(damaged).graph.n_nodes > 0
            except InputError:
                refused += 1
    assert refused > 10 * built > 0
