"""Two sets are compared only if they were read alike."""

from functools import partial

import networkx as nx
import pytest

import mdidm
from mdidm import analysis

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CALLS = (
    mdidm.pairwise,
    partial(mdidm.nearest, k=1),
    partial(analysis.shift, permutations=1),
    lambda train, test: mdidm.GraphDistance().fit(train).transform(test),
    lambda train, test: mdidm.GraphDistance(n_neighbors=1).fit(train).transform(test),
    lambda train, test: mdidm.GraphKernel().fit(train).transform(test),
)
EDGES = "source,target,weight\na,b,2\nb,c,3\n"
NODES = "id,age,label\na,1,p\nb,2,p\nc,3,q\n"


@pytest.fixture
def load(tmp_path):
    def load(nodes=NODES, **arguments):
        (tmp_path / "edges.csv").write_text(EDGES)
        (tmp_path / "nodes.csv").write_text(nodes)
        return mdidm.load_collection(tmp_path / "edges.csv", tmp_path / "nodes.csv", **arguments)

    return load


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"direction": "directed"}, "first was read as directed, and the second as undirected"),
        ({"features": "age"}, "features of the first are 'age', and those of the second are 'age'"),
        ({"features": "degree"}, "features of the first are 'degree'"),
        ({"categories": "age"}, "'age' is a category in the first, and a number in the second"),
        ({"label": "name"}, "what a node's label is"),
        ({"weight": "none"}, "with edge weights"),
    ],
)
def test_sets_that_were_read_differently_are_refused_until_read_alike(options, cause, load):
    train = load(options=options)
    for call in CALLS:
        with pytest.raises(mdidm.InputError, match=cause):
            call(train, load())
    assert mdidm.pairwise(train, load(like=train)).item() == 0
    assert analysis.shift(train, load(like=train), permutations=1).leaks.tolist() == [0]


@pytest.mark.parametrize("nodes", [NODES.replace("b,2", "b,"), "id,label\na,p\nb,p\nc,q\n"])
def test_a_feature_that_the_second_set_lost_is_refused(nodes, load):
    for call in CALLS:
        with pytest.raises(mdidm.InputError, match="of the second are 'label'"):
            call(load(), load(nodes))


def test_a_transformer_refuses_foreign_graphs_that_were_converted_differently():
    numbers, words = nx.path_graph(2), nx.path_graph(2)
    nx.set_node_attributes(numbers, {0: 0.5, 1: 1.5}, "age")
    nx.set_node_attributes(words, "old", "age")
    fitted = mdidm.GraphDistance().fit([numbers])
    assert fitted.transform([numbers]).item() == 0
    with pytest.raises(mdidm.InputError, match="'age' is a number in the first, and a category"):
        fitted.transform([words])


def test_one_query_is_checked_and_plain_lists_are_taken_as_they_are(load):
    train, query = load(), load(features="age")[0]
    with pytest.raises(mdidm.InputError, match="do not match"):
        mdidm.nearest([query], train, k=1)
    assert mdidm.pairwise([query], list(train)).item() == mdidm.distance(query, train[0]) > 0


def test_categories_that_one_set_lacks_are_no_mismatch(load):
    train, test = load(), load(NODES.replace("q", "r"))
    assert mdidm.pairwise(train, test).item() == mdidm.distance(train[0], test[0]) > 0


def test_networkx_graphs_of_both_sets_are_converted_by_one_decision():
    graphs = [nx.path_graph(2) for _ in range(2)]
    for graph, sizes in zip(graphs, ([1, 2], [1.5, 2]), strict=True):
        nx.set_node_attributes(graph, dict(enumerate(sizes)), "group")  # whole ones are categories
    expected = mdidm.pairwise(graphs)[0, 1]
    assert mdidm.pairwise(graphs[:1], graphs[1:]).item() == expected
    assert mdidm.nearest(graphs[:1], graphs[1:], k=1)[0].item() == pytest.approx(expected)
    assert analysis.shift(graphs[:1], graphs[1:], permutations=1).gaps.item() == expected


def test_molecules_need_the_same_features_and_hydrogens(tmp_path):
    pytest.importorskip("rdkit")
    (path := tmp_path / "m.csv").write_text("smiles,y\n[H]OC,1\nCC,0\n")
    for options, cause in ({"features": "element"}, "features"), ({"hydrogens": "keep"}, "Hydro"):
        with pytest.raises(mdidm.InputError, match=cause):
            analysis.shift(
                mdidm.load_collection(path), mdidm.load_collection(path, options=options)
            )
