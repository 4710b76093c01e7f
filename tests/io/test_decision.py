"""One decision serves a whole data set, and can be passed on to another."""

import io
import json
import pickle

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import InputError, analysis
from mdidm._cli._main import main
from mdidm._drafts import Ambiguous
from mdidm._io import Source, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ACIDS = ["ALA", "GLY", "SER", "LEU", "LYS", "VAL", "THR", "PRO", "ASP", "GLU"]


def chain(labels):
    graph = nx.path_graph(len(labels))
    nx.set_node_attributes(graph, dict(enumerate(map(str, labels))), "label")
    return graph


def graphml(graph):
    nx.write_graphml(graph, buffer := io.BytesIO())
    return buffer.getvalue()


def random_graphs(rng):
    """Graphs of which one alone may mislead about direction, repeats, labels and types."""
    mutual, repeats, gaps = rng.choice([0, 0.3, 0.9]), rng.choice([0, 0.1]), rng.choice([0, 0.03])
    graphs = []
    for _ in range(8):
        n = rng.randint(2, 5)
        nodes = [
            {
                "id": node,
                "label": str(rng.choice(ACIDS[:4])),
                "group": float(rng.choice([1, 2, 2.5], p=[0.5, 0.45, 0.05])),
                "code": str(rng.choice(["1", "2", "x"], p=[0.5, 0.45, 0.05])),
                "age": None if rng.rand() < gaps else int(rng.randint(9)),
            }
            for node in range(n)
        ]
        pairs = [(int(rng.randint(node)), node) for node in range(1, n)]
        pairs += [pair[::-1] for pair in pairs if rng.rand() < mutual]
        pairs += [pair for pair in pairs if rng.rand() < repeats]
        edges = [
            {"source": u, "target": v, "weight": 1 + int(rng.rand() < repeats)}
            | {"km": None if rng.rand() < gaps else u + v}
            for u, v in pairs
        ]
        graphs.append({"nodes": nodes, "edges": edges})
    return graphs


def table(graphs, part):
    rows = [{"graph_id": k} | row for k, graph in graphs.items() for row in graph[part]]
    cells = [list(rows[0]), *(["" if v is None else v for v in row.values()] for row in rows)]
    return "".join(",".join(map(str, row)) + "\n" for row in cells)


WRITERS = {
    "tables": lambda graphs: {f"{part}.csv": table(graphs, part) for part in ("nodes", "edges")},
    "files": lambda graphs: {f"g{k}.json": json.dumps(graph) for k, graph in graphs.items()},
    "lines": lambda graphs: {"g.jsonl": "\n".join(map(json.dumps, graphs.values()))},
}


def loaded(files, options=None, like=None):
    """The graphs, with the first reading as the answer to each question."""
    sources = [Source(name, text.encode()) for name, text in files.items()]
    try:
        return read(sources, options, like=like)
    except Ambiguous as error:
        assert like is None
        return loaded(files, (options or {}) | {error.choice.option: min(error.choice.readings)})


def content(graph):
    """All but the name, and the one-hot columns that only other graphs use."""

    def used(names, table):
        columns = () if table is None else zip(names, table.T.tolist(), strict=True)
        return {name: column for name, column in columns if any(column) or "=" not in name}

    return (
        graph.node_names,
        graph.adjacency.toarray().tolist(),
        used(graph.feature_names, graph.features),
        used(graph.edge_feature_names, graph.edge_features),
        {name: str(values.tolist()) for name, values in graph.node_attributes.items()},
    )


@pytest.mark.parametrize("form", WRITERS)
def test_any_slice_read_like_the_whole_has_the_same_graphs(form):
    differed_alone = 0
    for seed in range(15):
        rng = np.random.RandomState(seed)
        graphs = dict(enumerate(random_graphs(rng)))
        whole = loaded(WRITERS[form](graphs)).collection
        for size in (1, 3):
            rows = sorted(rng.choice(8, size, replace=False).tolist())
            files = WRITERS[form]({row: graphs[row] for row in rows})
            expected = [content(whole[row]) for row in rows]
            part = loaded(files, like=whole.decision)
            assert list(map(content, part.collection)) == expected, seed
            assert loaded(files, dict(part.options)).collection.digest == part.collection.digest
            differed_alone += list(map(content, loaded(files).collection)) != expected
    assert differed_alone > 10


def test_chains_keep_their_labels_even_where_none_repeats(read_one):
    rng = np.random.RandomState(0)
    words = sorted({min(w := tuple(rng.choice(ACIDS, 4)), w[::-1]) for _ in range(60)})
    chains = list(map(chain, words))
    files = {f"{k}.graphml": graphml(graph) for k, graph in enumerate(chains)}
    for graphs in (chains, list(map(mdidm.load, chains)), read_one(files).collection):
        assert len(analysis.duplicates(graphs).groups) == 0


def test_labels_that_recur_only_across_files_get_a_question(read_one):
    files = {"a": graphml(chain(ACIDS[:3])), "b": graphml(chain(ACIDS[1:4]))}
    with pytest.raises(Ambiguous, match="option label"):
        read_one(files)
    assert read_one(files, label="name").collection[1].node_names == ("GLY", "SER", "LEU")


def test_a_test_file_takes_the_direction_of_its_training_file(tmp_path, capsys):
    rng = np.random.RandomState(0)
    rows = [f"{g},{rng.randint(v)},{v}\n" for g in range(12) for v in range(1, 6)]
    (tmp_path / "test.csv").write_text("graph_id,src,dst\n" + "".join(rows[:20]))
    reverses = [f"12,{u},{v}\n" for u in range(10) for v in range(1, 10) if u != v]
    (tmp_path / "train.csv").write_text("graph_id,src,dst\n" + "".join(rows + reverses))
    paths = [str(tmp_path / f"{name}.csv") for name in ("train", "test")]
    assert main(["shift", *paths, "--permutations", "19", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["leaks"]) == 4
    train = mdidm.load_collection(paths[0])
    assert pickle.loads(pickle.dumps(train[:2])).decision["direction"] == "directed"
    assert mdidm.load(paths[1], index=0, like=train).directed
    assert not mdidm.load(paths[1], index=0, like=train, direction="undirected").directed


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("id,age\na,3\nb,\n", "'age' of node 'b' is missing"),
        ("id,age\na,3\nb,old\n", "'age' of node 'b' is 'old'"),
        ("id,height\na,3\nb,4\n", "whose features are 'age'"),
    ],
)
def test_what_does_not_fit_the_decision_is_refused_with_the_cause(nodes, cause):
    edges = {"edges.csv": "source,target\na,b\n"}
    train = loaded(edges | {"nodes.csv": "id,age\na,3\nb,4\n"}).collection
    with pytest.raises(InputError, match=cause):
        loaded(edges | {"nodes.csv": nodes}, like=train.decision)


@pytest.mark.parametrize("header", ["f0,f1", "feat_1,feat_2", "x[0],x[1]"])
def test_a_class_beside_numbered_features_is_the_label(header, read_one):
    files = {"e.csv": "from,to\na,b\n", "n.csv": f"id,{header},class\na,1,0,p\nb,0,1,q\n"}
    graph = read_one(files).collection[0]
    assert (graph.n_features, graph.node_labels.tolist()) == (2, ["p", "q"])


def test_a_label_is_not_picked_from_among_equals(read_one):
    nodes = {"e.csv": "from,to\na,b\n", "n.csv": "id,f0,f1,class,y\na,1,0,p,1\nb,0,1,q,0\n"}
    with pytest.raises(Ambiguous, match="option node-label"):
        read_one(nodes)
    edges = "graph_id,from,to\n0,a,b\n1,a,b\n"
    graphs = {"e.csv": edges, "g.csv": "graph_id,gap,energy\n0,1.5,2.5\n1,3.5,4.5\n"}
    with pytest.raises(Ambiguous, match="option target"):
        read_one(graphs)
    assert read_one(graphs, target="energy").collection.labels.tolist() == [2.5, 4.5]
    repeated = "graph_id,from,to,label,y\n0,a,b,1,5\n1,a,b,0,6\n"
    np.savez(arrays := io.BytesIO(), edge_index=[[0, 1], [1, 2]], y=[0, 1, 0], labels=[2, 2, 3])
    np.savez(sets := io.BytesIO(), adj=np.ones((2, 3, 3)), y=[0, 1], labels=[2, 3])
    for data, option in ((repeated, "target"), (arrays, "node-label"), (sets, "target")):
        with pytest.raises(Ambiguous, match=f"option {option}"):
            read_one(data if isinstance(data, str) else data.getvalue())


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"features.csv": "id,age\na,3\nb,4\n", "labels.csv": "id,topic\na,p\nb,q\n"}, {}),
        ({"labels.txt": "a p\nb q\n", "nodes.csv": "id,age\na,3\nb,4\n"}, {}),
        ({"n.csv": "id,age,ml_target\na,3,p\nb,4,q\n"}, {}),
        ({"n.csv": "id,age,split,class\na,3,train,p\nb,4,test,q\n"}, {}),
        ({"n.csv": "id,age,class,target\na,3,p,1\nb,4,q,0\n"}, {"node-label": "class"}),
        ({"n.csv": "id,word_1,word_2,class\na,3,0,p\nb,4,1,q\n"}, {}),
    ],
)
def test_no_class_becomes_a_feature_in_files_for_node_classification(files, options, read_one):
    graph = read_one({"edges.csv": "from,to\na,b\n"} | files, **options).collection[0]
    assert graph.feature_names in (("age",), ("word_1", "word_2"))
    assert graph.node_labels.tolist() == ["p", "q"]


@pytest.mark.parametrize("header", ["score1,score2", "f0,f1", "age,target"])
def test_the_names_in_a_gephi_table_are_no_class(header, read_one):
    nodes = f"Id,Label,{header}\n1,Ann,3,0\n2,Bob,4,1\n"
    graph = read_one({"e.csv": "from,to\n1,2\n", "n.csv": nodes}).collection[0]
    assert graph.node_names == ("Ann", "Bob")
    assert (graph.node_labels is not None) == ("target" in header)


def test_a_test_set_may_have_its_headings_in_another_case():
    files = {"e.csv": "source,target,km\na,b,2\n", "n.csv": "id,age,team\na,3,x\nb,4,y\n"}
    train = loaded(files).collection
    shouted = {"e.csv": "SOURCE,TARGET,KM\na,b,2\n", "n.csv": "ID,AGE,Team\na,3,x\nb,4,y\n"}
    assert loaded(shouted, like=train.decision).collection[0] == train[0]
