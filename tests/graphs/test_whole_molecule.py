"""A graph keeps its whole molecule, and a collection the rows of its table."""

import pickle

import numpy as np
import pytest

import mdidm
from mdidm._graphs import (
    canonical_smiles,
    from_rdkit,
    from_smiles,
    has_own_features,
    like_molecules,
    rescaled_together,
    select_features,
    to_rdkit,
)
from mdidm._recipes import Workspace

Chem = pytest.importorskip("rdkit.Chem")

TRICKY = [
    "C[C@H](N)C(=O)O",
    "C[C@@H](N)C(=O)O",
    "F/C=C/Cl",
    "F/C=C\\Cl",
    "[13CH3]CO",
    "[2H]OC",
    "[H][C@](F)(Cl)C1=CC=CC=C1",
    "[H]/N=C(/C)CC",
    "C[C@H]1CC[C@@H](O)CC1",
    "[Na+].[O-]C(=O)c1cc[nH]c1",
    "[CH3]",
    "[H][H]",
    "N->[Pt](Cl)Cl",
]


def symbols(molecule):
    return [atom.GetSymbol() for atom in molecule.GetAtoms()]


def bonds(molecule):
    return {frozenset((b.GetBeginAtomIdx(), b.GetEndAtomIdx())) for b in molecule.GetBonds()}


@pytest.mark.parametrize("hydrogens", ["fold", "keep"])
@pytest.mark.parametrize("text", TRICKY)
def test_the_molecule_comes_back_in_node_order(text, hydrogens):
    listed = Chem.AddHs(Chem.MolFromSmiles(text))
    order = np.random.RandomState(0).permutation(listed.GetNumAtoms()).tolist()
    shuffled = from_rdkit([Chem.RenumberAtoms(listed, order)], hydrogens=hydrogens)[0]
    for graph in (from_smiles(text, hydrogens=hydrogens), shuffled):
        molecule = to_rdkit(graph)
        assert symbols(molecule) == graph.node_attributes["element"].tolist()
        assert bonds(molecule) == set(map(frozenset, zip(*graph.edges, strict=True)))
        assert Chem.MolToSmiles(Chem.RemoveHs(molecule)) == Chem.CanonSmiles(text)
        assert canonical_smiles(graph) == Chem.CanonSmiles(text)
        assert like_molecules(graph, [molecule]) == [graph]


def test_atom_maps_do_not_make_another_molecule():
    assert canonical_smiles(from_smiles("[CH3:7][OH:2]")) == "CO"


def test_isomers_differ_in_digest_and_are_not_equal():
    texts = ["CC(N)O", "C[C@H](N)O", "C[C@@H](N)O", "[13CH3]C(N)O"]
    graphs = [from_smiles(text).replace(name="") for text in texts]
    assert len({graph.digest for graph in graphs}) == len(set(graphs)) == 4
    assert graphs[1] == from_smiles("[CH3][C@H](N)O").replace(name="")


def test_a_changed_graph_is_no_longer_the_molecule():
    graph = from_smiles("C[C@H](N)O")
    attributes = {**graph.node_attributes, "element": list("CCSO")}
    exported = graph.to_networkx()
    exported.remove_edge("C2", "O4")
    changed = [
        graph.replace(adjacency=graph.adjacency * 2, relations=None),
        graph.replace(node_attributes=attributes),
        graph.replace(features=graph.features[::-1]),
        mdidm.Graph.from_networkx(exported),
        mdidm.generate("path", nodes=3),
    ]
    assert [to_rdkit(each) for each in changed] == [None] * 5
    kept = [
        graph.replace(name="other"),
        select_features(graph, ["degree"]),
        mdidm.with_atom_features(graph)[0],
        rescaled_together(mdidm.with_atom_features(graph), "range")[0],
        mdidm.Graph.from_networkx(graph.to_networkx()),
    ]
    assert set(map(canonical_smiles, kept)) == {"C[C@H](N)O"}
    assert not has_own_features(kept[3])


def test_another_molecule_gets_the_same_features_and_columns():
    ethanol = select_features(from_smiles("CCO"), ["charge", "element"])
    (made,) = like_molecules(ethanol, [Chem.MolFromSmiles("C=CCl")])
    assert made.feature_names == ("charge", "element=C", "element=Cl", "element=O")
    assert made.features.tolist() == [[0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    assert made.edge_feature_names == ("bond=double", "bond=single")
    assert has_own_features(ethanol)
    assert not has_own_features(ethanol.replace(features=2 * ethanol.features))
    assert not has_own_features(ethanol.replace(feature_names=None))


def test_molecules_and_rows_survive_every_way_of_saving(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("\n".join(["smiles", TRICKY[0], "C(", *TRICKY[1:]]))
    with pytest.warns(UserWarning, match="Line 3 was skipped"):
        graphs = mdidm.load_collection(table)
    assert graphs.rows.tolist() == [0, *range(2, len(TRICKY) + 1)]
    assert graphs[[2, 0]].rows.tolist() == [3, 0]
    assert graphs.with_graphs(graphs).digest == graphs.digest
    space = Workspace()
    digest = space.add(graphs)
    mdidm.save(graphs, tmp_path / "set.zip")
    for copy in (
        Workspace.from_bytes(space.to_bytes()).data[digest],
        mdidm.load_collection(tmp_path / "set.zip"),
        pickle.loads(pickle.dumps(graphs)),
    ):
        assert copy.rows.tolist() == graphs.rows.tolist()
        assert list(map(canonical_smiles, copy)) == list(map(Chem.CanonSmiles, TRICKY))
    for suffix in ("json", "graphml", "zip"):
        mdidm.save(graphs[1], tmp_path / f"one.{suffix}")
        assert mdidm.load(tmp_path / f"one.{suffix}").digest == graphs[1].digest


def test_rows_are_checked():
    path = mdidm.generate("path", nodes=3)
    assert mdidm.Collection([path] * 2).rows.tolist() == [0, 1]
    with pytest.raises(mdidm.InputError, match="2 whole numbers"):
        mdidm.Collection([path] * 2, rows=[0.5, 1])
