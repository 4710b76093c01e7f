"""Copies and leaks, beside those that RDKit and NetworkX find."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mdidm
from mdidm import analysis
from mdidm.analysis._collection import _isomorphism

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KINDS = "copies", "undecided", "stereoisomers", "salts", "lookalikes"


def plain(graph, order=None, **more):
    matrix = nx.to_numpy_array(graph, order)
    return mdidm.Graph(matrix, np.ones(len(matrix)), **more)


def shuffled(graph, seed=0):
    order = np.random.RandomState(seed).permutation(len(graph))
    return plain(graph, [list(graph)[k] for k in order])


def firsts(*graphs):
    return _isomorphism.first_isomorphic(graphs, range(len(graphs)))[0].tolist()


def kinds(found):
    return {kind: getattr(found, kind).tolist() for kind in KINDS if len(getattr(found, kind))}


@pytest.fixture
def chem():
    return pytest.importorskip("rdkit.Chem")


@pytest.fixture
def searches(monkeypatch):
    """A list that grows with each search for a renumbering."""
    calls = []
    same = _isomorphism._are_isomorphic
    monkeypatch.setattr(_isomorphism, "_are_isomorphic", lambda *a: calls.append(1) or same(*a))
    return calls


@pytest.mark.parametrize("seed", range(6))
def test_copies_are_those_that_networkx_finds(seed):
    rng, theirs, ours = np.random.RandomState(seed), [], []
    for k in range(40):
        if k % 2:  # regular graphs, on which refinement alone decides nothing
            matrix = nx.to_numpy_array(nx.random_regular_graph(2 + seed % 2, 8, rng))
            features = np.zeros(8)
        else:
            matrix, features = np.zeros((3, 3)), rng.rand(3) < 0.2
            matrix.flat[rng.choice(9, 2, replace=False)] = rng.choice([1, 1, 1, 2], 2)
        ours.append(mdidm.Graph(matrix, 1.0 * features))
        theirs.append(nx.DiGraph(matrix))
        nx.set_node_attributes(theirs[-1], dict(enumerate(features)), "x")
    same = {"node_match": dict.__eq__, "edge_match": dict.__eq__}
    expected = [
        next(k for k, h in enumerate(theirs) if nx.is_isomorphic(g, h, **same)) for g in theirs
    ]
    assert firsts(*ours) == expected
    assert 5 < len(set(expected)) < 35


@pytest.mark.parametrize(
    ("part", "values"),
    [
        ("features", [[1, 2, 3], [3, 2, 1], [2, 1, 3]]),
        ("masses", [[1, 2, 3], [3, 2, 1], [2, 1, 3]]),
        ("node_attributes", [{"charge": c} for c in (["+", "", ""], ["", "", "+"], ["", "+", ""])]),
        ("edge_features", [[1, 1, 2, 2], [2, 2, 1, 1], [1, 1, 3, 3]]),
        ("relations", [list("aabb"), list("bbaa"), list("aacc")]),
    ],
)
def test_a_copy_agrees_in_all_that_a_graph_carries(part, values):
    path = plain(nx.path_graph(3))
    assert firsts(*(path.replace(**{part: value}, name=str(value)) for value in values)) == [
        0,
        0,
        2,
    ]


def test_named_features_are_matched_by_name():
    a = mdidm.Graph([[0]], [[1, 0]], feature_names=["x", "y"])
    assert firsts(a, a.replace(features=[[0, 1]], feature_names=["y", "x"])) == [0, 0]
    assert firsts(a, a.replace(feature_names=["y", "x"])) == [0, 1]


def test_strongly_regular_and_very_symmetric_graphs_are_decided():
    rook = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
    steps = (0, 1), (1, 0), (1, 1)
    shrikhande = nx.Graph([((i, j), ((i + a) % 4, (j + b) % 4)) for i, j in rook for a, b in steps])
    assert firsts(plain(rook), plain(shrikhande), shuffled(shrikhande), shuffled(rook)) == [
        0,
        1,
        1,
        0,
    ]
    for graph in nx.star_graph(1500), nx.cycle_graph(300), nx.hypercube_graph(7):
        assert firsts(plain(graph), shuffled(graph)) == [0, 0]


def test_a_hard_pair_is_undecided_and_never_called_different(monkeypatch):
    def rings(*sizes):
        return plain(nx.disjoint_union_all(map(nx.cycle_graph, sizes)))

    monkeypatch.setattr(_isomorphism, "_BUDGET", 1e6)
    # Every way of matching the many squares fails only at the last rings.
    a, b = rings(*[4] * 12, 8), rings(*[4] * 14)
    assert firsts(a, b, a, b) == [0, 1, 0, 1]
    assert kinds(analysis.duplicates([a, b, a, b])) == {"copies": [2, 3], "undecided": [1]}
    found = analysis.shift([a], [b, a, b], permutations=1)
    assert (found.copies.tolist(), found.undecided.tolist()) == ([1], [0, 2])


@pytest.mark.parametrize("nodes", [16, 60])
def test_regular_graphs_take_about_one_search_for_each_copy(nodes, searches):
    graphs = [nx.random_regular_graph(3, nodes, seed) for seed in range(30)]
    found = analysis.duplicates([*map(plain, graphs), *map(shuffled, graphs[::3])])
    assert found.copy_of[30:].tolist() == found.copy_of[:30:3].tolist()
    assert len(found.lookalikes) == 39 - len(found.copies) >= 25
    assert len(searches) <= len(found.copies) + 10


def test_a_third_graph_does_not_turn_two_different_ones_into_copies():
    path = plain(nx.path_graph(3))
    a, b = (path.replace(node_attributes={"mass": [1, 2, mass]}) for mass in (3, 4))
    assert kinds(analysis.duplicates([a, b])) == {"lookalikes": [1]}
    assert kinds(analysis.duplicates([a, b, path])) == {"lookalikes": [1, 2]}
    assert kinds(analysis.shift([a, path], [b, a], permutations=1)) == {
        "copies": [1],
        "lookalikes": [0],
    }


@pytest.mark.parametrize("key", ["name", "Name"])
def test_graphs_that_differ_only_in_names_are_copies(key):
    graphs = [nx.path_graph(3), nx.path_graph("xyz")]
    for graph, names in zip(graphs, ("abc", "def"), strict=True):
        graph.name = names
        nx.set_node_attributes(graph, dict(zip(graph, names, strict=True)), key)
    assert kinds(analysis.duplicates(graphs)) == {"copies": [1]}


def test_point_clouds_with_other_positions_are_no_copies():
    torch = pytest.importorskip("torch")
    data = pytest.importorskip("torch_geometric.data")
    positions = [[0.0, 1], [2, 3]], [[2.0, 3], [0, 1]], [[0.0, 1], [2, 4]]
    clouds = [data.Data(x=torch.ones(2, 1), pos=torch.tensor(pos)) for pos in positions]
    assert kinds(analysis.duplicates(clouds)) == {"copies": [1], "lookalikes": [2]}


#: Each SMILES, and how it is related to the one before.
MOLECULES = [
    ("C[C@H](N)C(=O)O", ""),
    ("OC(=O)[C@@H](N)C", "copy"),
    ("C[C@@H](N)C(=O)O", "stereoisomer"),
    ("C/C=C/C", ""),
    ("C/C=C\\C", "stereoisomer"),
    ("CC=CC", "stereoisomer"),
    ("c1ccccc1O", ""),
    ("[H]OC1=CC=CC=C1", "copy"),
    ("[Na+].[O-]c1ccccc1", "salt"),
    ("CCN", ""),
    ("CCN.OS(=O)(=O)c1ccc(C)cc1", "salt"),
    ("CO", ""),
    ("[CH3:1][OH:2]", "copy"),
    ("[13CH3]O", "lookalike"),
    ("C1CC1", ""),
    ("C1CCCCC1", "lookalike"),
    ("CN(C)(C)(C)O", ""),
    ("ON(C)(C)(C)C", "undecided"),
]


def table_of(path, smiles, labels):
    pd.DataFrame({"smiles": smiles, "label": labels}).to_csv(path, index=False)
    return mdidm.load_collection(path)


def test_each_molecule_is_of_its_kind(chem, tmp_path):
    smiles, expected = zip(*MOLECULES, strict=True)
    graphs = table_of(tmp_path / "m.csv", smiles, [0, 1] + [0] * 16)
    found = analysis.duplicates(graphs)
    assert tuple(found.kinds) == expected
    assert "3 of the 18 molecules are copies" in found.summary
    assert "disagree in 1 group of copies" in found.summary
    assert "fail RDKit's checks" in found.notes[0]
    tested = np.array(expected) != ""
    shift = analysis.shift(graphs[~tested], graphs[tested], permutations=1)
    assert shift.kinds.tolist() == list(filter(None, expected))
    assert shift.leak_rows.tolist() == found.copy_rows.tolist() == [1, 7, 12]
    page = analysis.dataset_report(graphs, shift).to_html()
    assert page.count("<h2>Stereoisomers") == page.count("<h2>Other salts of one molecule") == 2


def test_rows_are_those_of_the_table_after_a_skipped_one(chem, tmp_path):
    graphs = table_of(tmp_path / "m.csv", ["CC", "C(", "CCO", "OCC", "CC"], [0, 0, 0, 1, 0])
    found = analysis.duplicates(graphs)
    assert pd.read_csv(tmp_path / "m.csv").drop(found.copy_rows).index.tolist() == [0, 1, 2]
    assert found.to_frame("copy")[["first row", "row"]].values.tolist() == [[2, 3], [0, 4]]
    assert sorted(found.to_frame()["row"]) == [0, 2, 3, 4]
    assert analysis.conflicts(graphs).rows[0].tolist() == [2, 3]
    shift = analysis.shift(graphs[:2], graphs[2:], permutations=1)
    pairs = [(pair["test_row"], pair["train_row"]) for pair in shift.to_dict()["copies"]]
    assert pairs == [(3, 2), (4, 0)]


def test_molecules_without_their_stereochemistry_are_undecided(chem):
    graphs = mdidm.Collection(map(chem.MolFromSmiles, ("C/C=C/C", "C/C=C\\C")))
    bare = [graph.replace(node_attributes=graph.node_attributes) for graph in graphs]
    for pair in bare, [graphs[0], bare[1]], [bare[0], graphs[1]]:
        found = analysis.duplicates(pair)
        assert kinds(found) == {"undecided": [1]}
        assert "stereochemistry is not known" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("BBBP", (64, 60, 10)),
        ("ESOL_delaney-processed", (11, 11, 6)),
        ("FreeSolv_SAMPL", (0, 0, 0)),
    ],
)
def test_copies_and_leaks_are_rdkits(name, counts, real_data, chem):
    path = real_data / "molecules" / f"{name}.csv"
    molecules = pd.read_csv(path)["smiles"].map(chem.MolFromSmiles).dropna()
    canonical = molecules.map(chem.MolToSmiles)
    graphs = mdidm.load_collection(path)
    found = analysis.duplicates(analysis.neighbours(graphs, depth=0, k=1))
    assert found.copy_rows.tolist() == canonical.index[canonical.duplicated()].tolist()
    assert (len(found.copies), len(found.copy_groups), found.conflicting_copies) == counts
    shift = analysis.shift(graphs, depth=0, split="random", permutations=1, sample=10)
    train, test = (canonical.filter(graphs.rows[part]) for part in (shift.train, shift.test))
    assert shift.leak_rows.tolist() == test.index[test.isin(train)].tolist()


def test_training_molecules_from_an_sdf_with_listed_hydrogens_are_leaks(real_data, chem, tmp_path):
    path = real_data / "molecules" / "FreeSolv_SAMPL.csv"
    with chem.SDWriter(tmp_path / "test.sdf") as writer:
        for smiles in pd.read_csv(path)["smiles"][:100]:
            writer.write(chem.AddHs(chem.MolFromSmiles(smiles)))
    found = analysis.shift(*map(mdidm.load_collection, (path, tmp_path / "test.sdf")))
    assert found.copy_of.tolist() == list(range(100))
    assert found.verdict == "No evidence of shift"
