import itertools

import networkx as nx
import numpy as np
import pytest

from mdidm import InputError
from mdidm._generators import EXAMPLES, GENERATORS, example, generate
from mdidm._generators._sampling import apportion
from mdidm._graphs import aligned_node_features
from mdidm._recipes._example_collection import example_collection
from tests.graphs.samples import edge_set, rounded_digest

# Old links depend on these. A generator that must draw differently needs a new name.
PINNED = {
    "block-model": "81012abae7acbfab",
    "step-graphon": "b7b33088580c3776",
    "hubs": "f8bbbadd11094493",
    "heavy-tailed": "5069bb29748783f4",
    "erdos-renyi": "6c444f2ea88eb4a0",
    "regular": "c7f590f042d25728",
    "path": "567bcbcf65543fe4",
    "cycle": "5975644cc5e532da",
    "star": "f3f8556dd89f69f4",
    "complete": "c6cd00031c017705",
    "grid": "c15af005d5d1e790",
    "karate": "fc9d900a071e52d9",
    "les-miserables": "a8c170d97384b93e",
    "florentine": "513b2c9f58177052",
}

PINNED_FEATURES = {
    "noisy": "d7f8db173a39aacd",
    "random": "9b72ebed08845ad3",
    "constant": "04b71eabdf04991d",
    "degree": "a1f181663162b4e9",
}


def test_graphs_never_change():
    made = {name: generate(name, 7) for name in GENERATORS} | {n: example(n) for n in EXAMPLES}
    assert {name: rounded_digest(graph) for name, graph in made.items()} == PINNED
    for kind, digest in PINNED_FEATURES.items():
        assert rounded_digest(generate("block-model", 7, features=kind)) == digest


@pytest.mark.parametrize("entry", GENERATORS.values(), ids=GENERATORS)
def test_registry_tells_the_truth(entry):
    graph = generate(entry.name)
    assert entry.size({param.name: param.default for param in entry.params}) == graph.n_nodes
    assert (edge_set(generate(entry.name, 1)) != edge_set(graph)) == entry.seeded
    assert graph.feature_names == ("block=0", "block=1")
    assert edge_set(generate(entry.name, features="random")) == edge_set(graph)
    assert not graph.directed


@pytest.mark.parametrize("entry", GENERATORS.values(), ids=GENERATORS)
def test_corners_of_the_settings_work_or_are_refused(entry):
    own = entry.params[:-3]
    corners = [(p.low, min(p.high, 12)) for p in own]
    worked = 0
    for values in itertools.product(*corners):
        params = {param.name: value for param, value in zip(own, values, strict=True)}
        try:
            graph = generate(entry.name, **params)
        except InputError as error:
            assert "nodes" in str(error)
            continue
        worked += 1
        assert graph.n_nodes == entry.size(params)
        assert entry.name == "step-graphon" or not (graph.weighted or graph.adjacency.trace())
    assert worked >= 2


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("complete", {"nodes": 5000}, "12,497,500 edges, and the limit is 2,000,000"),
        ("grid", {"rows": 5000, "columns": 5000}, "limit is 5,000"),
        ("regular", {"nodes": 5, "degree": 3}, "even"),
        ("regular", {"nodes": 4, "degree": 4}, "needs more than 4 nodes"),
        ("block-model", {"nodes": 2, "blocks": 3}, "more blocks"),
        ("block-model", {"size": 2}, "no setting 'size'"),
        ("block-model", {"seed": -1}, "seed must be"),
        ("tree", {}, "no generator 'tree'"),
    ],
)
def test_refusals(name, params, cause):
    with pytest.raises(InputError, match=cause):
        generate(name, **params)


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("path", {"nodes": 5}, nx.path_graph(5)),
        ("cycle", {"nodes": 3}, nx.cycle_graph(3)),
        ("star", {"nodes": 5}, nx.star_graph(4)),
        ("complete", {"nodes": 5}, nx.complete_graph(5)),
        ("grid", {"rows": 2, "columns": 3}, nx.grid_2d_graph(2, 3)),
    ],
)
def test_classics(name, params, expected):
    adjacency = generate(name, **params).adjacency.toarray()
    assert (adjacency == nx.to_numpy_array(expected)).all()


def test_regular_graphs_of_every_small_size():
    for nodes in range(1, 12):
        for degree in range(0, nodes, 1 + nodes % 2):
            graph = generate("regular", nodes, nodes=nodes, degree=degree)
            assert (graph.degrees == degree).all()
            assert graph.n_edges == nodes * degree // 2


def test_heavy_tails():
    graph = generate("heavy-tailed", nodes=1000, links=2)
    assert graph.n_edges == 1 + 2 * 998
    assert graph.degrees.max() > 10 * np.median(graph.degrees)


def test_samples_approach_their_graphon():
    params = {"blocks": 3, "p": 0.7, "q": 0.2, "imbalance": 3}
    graphon, sample = (
        generate("step-graphon", **params),
        generate("block-model", nodes=600, **params),
    )
    assert sample.feature_names == graphon.feature_names
    member, sizes = sample.features, sample.features.sum(axis=0)
    assert sizes / 600 == pytest.approx(graphon.masses) == [1 / 2, 1 / 3, 1 / 6]
    density = member.T @ (sample.adjacency @ member) / np.outer(sizes, sizes)
    assert density == pytest.approx(graphon.adjacency.toarray(), abs=0.03)


def test_a_larger_chance_only_adds_edges():
    assert edge_set(generate("block-model", q=0.1)) < edge_set(generate("block-model", q=0.3))


def test_scale_of_noisy_and_random_features():
    plain, noisy, random = (
        generate("path", nodes=2000, features=kind, noise=0.3).features
        for kind in ("one-hot", "noisy", "random")
    )
    assert (noisy - plain).std() == pytest.approx(0.3, rel=0.05)
    assert random.std(axis=0) == pytest.approx([1, 1, 1], rel=0.05)


def test_allotment_is_complete_and_leaves_no_one_out():
    rng = np.random.RandomState(0)
    for _ in range(200):
        shares = rng.random_sample(rng.randint(1, 9)) ** 6 + 1e-9
        total = len(shares) + rng.randint(20)
        counts = apportion(shares, total)
        assert counts.sum() == total and counts.min() >= 1


def test_examples():
    sizes = {name: (example(name).n_nodes, example(name).n_edges) for name in EXAMPLES}
    assert sizes == {"karate": (34, 78), "les-miserables": (77, 254), "florentine": (15, 20)}
    assert example("karate").feature_names == ("club=Mr. Hi", "club=Officer")
    families = example("florentine")
    assert families.node_names[families.features[:, 0].argmax()] == "Medici"


def test_example_collection():
    collection = example_collection()
    assert np.unique(collection.labels, return_counts=True)[1].tolist() == [18] * 5
    assert aligned_node_features(collection)[1] == ("block=0", "block=1")
    assert collection.digest[:16] == "3982dadc63490549"
    assert example_collection(1)[0] != collection[0]
