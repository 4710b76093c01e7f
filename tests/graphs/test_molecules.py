"""RDKit's molecules as graphs, their features and their pictures."""

import numpy as np
import pytest

import mdidm
from mdidm import Graph, InputError, perturb
from mdidm._charts import skeleton
from mdidm._graphs import (
    ATOM_FEATURES,
    as_graph,
    as_graphs,
    from_smiles,
    molecule_picture,
    select_features,
    with_atom_features,
    with_molecule_text,
    with_unused_labels,
    write_molecule,
)
from mdidm._recipes import build, of_source

Chem = pytest.importorskip("rdkit.Chem")

SMILES = ["COC(=O)c1ccccc1", "C1=CNC=C1", "[Na+].[O-]C#N", "C", "N->[Cu+2]", "[2H]OC"]


def plain_graph(molecule):
    """The slow twin: one atom and one bond at a time."""
    atoms = list(molecule.GetAtoms())
    bonds = {}
    for bond in molecule.GetBonds():
        u, v = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        bonds[u, v] = bonds[v, u] = str(bond.GetBondType()).lower()
    labels = [bonds[pair] for pair in sorted(bonds)]
    kinds = sorted(set(labels))
    attributes = {
        "element": [a.GetSymbol() for a in atoms],
        "charge": [a.GetFormalCharge() for a in atoms],
        "aromatic": [a.GetIsAromatic() for a in atoms],
        "hydrogens": [a.GetTotalNumHs(includeNeighbors=True) for a in atoms],
        "ring": [a.IsInRing() for a in atoms],
    }
    graph = Graph(
        Chem.GetAdjacencyMatrix(molecule),
        node_names=[f"{a.GetSymbol()}{a.GetIdx() + 1}" for a in atoms],
        node_attributes=attributes,
        edge_features=[[label == kind for kind in kinds] for label in labels] or None,
        edge_feature_names=[f"bond={kind}" for kind in kinds] or None,
        relations=labels or None,
        name=Chem.MolToSmiles(molecule, canonical=False),
    )
    return with_molecule_text(select_features(graph, ATOM_FEATURES), write_molecule(molecule))


@pytest.mark.parametrize("smiles", SMILES)
def test_a_molecule_is_its_atoms_and_bonds(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    graph, plain = as_graph(molecule), plain_graph(molecule)
    assert graph == plain
    assert (graph.n_edges, graph.directed) == (plain.n_edges, False)
    np.testing.assert_equal(dict(graph.node_attributes), dict(plain.node_attributes))
    assert from_smiles(smiles).replace(name=plain.name) == plain


def test_molecules_together_share_their_columns_and_keep_their_own_relations():
    molecules = [Chem.MolFromSmiles(smiles) for smiles in SMILES]
    together, alone = as_graphs(molecules), [as_graph(molecule) for molecule in molecules]
    assert len({(g.feature_names, g.edge_feature_names) for g in together}) == 1
    assert [g.relation_names for g in together] == [g.relation_names for g in alone]
    metric = mdidm.MeanDIDM(edge_cost=1, relations="separate")
    np.testing.assert_allclose(
        mdidm.pairwise(together, metric=metric), mdidm.pairwise(alone, metric=metric)
    )
    assert with_unused_labels(together) == list(together)


@pytest.mark.parametrize("texts", [("c1ccccc1", "C1CCCCC1"), ("CCO", "CC=O"), ("C", "CCCCCCCCCC")])
def test_different_molecules_are_apart_by_default(texts, tmp_path):
    (path := tmp_path / "pair.smi").write_text("\n".join(texts))
    molecules = list(map(Chem.MolFromSmiles, texts))
    for pair in (molecules, map(from_smiles, texts), mdidm.load_collection(path)):
        assert mdidm.distance(*pair) > 0.1
    for given in (molecules, path):
        assert mdidm.distance(*mdidm.load_collection(given, features="element")) == 0


def test_the_other_atom_features_can_be_added_later():
    pair = [Chem.MolFromSmiles(text) for text in ("CCO", "c1ccccc1")]
    plain = mdidm.Collection(mdidm.load_collection(pair, features="element"), [1, 2])
    assert with_atom_features(plain).labels.tolist() == [1, 2]
    assert mdidm.distance(*with_atom_features(plain)) == mdidm.distance(*pair)
    with pytest.raises(InputError, match="no attribute 'element'"):
        with_atom_features(mdidm.generate("path"))


def test_a_recipe_can_start_from_smiles():
    recipe = of_source({"smiles": " c1cc[nH]c1 "})
    graph = build(recipe).graph
    assert graph == from_smiles("c1cc[nH]c1")
    assert graph.features[:, graph.feature_names.index("hydrogens")].tolist() == [1] * 5
    listed = ({"smiles": "[H]O[H]"} | more for more in ({}, {"hydrogens": "keep"}))
    assert [build(of_source(source)).graph.n_nodes for source in listed] == [1, 3]


@pytest.mark.parametrize("text", ["CC O", "", "C(C", "c1cccc1", "C(C)(C)(C)(C)C", "Cé"])
def test_typed_smiles_must_be_one_sound_molecule(text):
    with pytest.raises(InputError, match="is not a"):
        from_smiles(text)


def bond_orders(graph, orders):
    return sorted(orders[graph.edges[0] < graph.edges[1]].tolist())


def test_the_picture_has_real_bonds_of_equal_length():
    graph = from_smiles("N#CC(=O)c1cc[nH]c1")
    picture = molecule_picture(graph)
    assert picture.symbols == tuple("NCCOCCCNC")
    assert picture.hydrogens == (0, 0, 0, 0, 0, 1, 1, 1, 1)
    assert bond_orders(graph, picture.orders) == [1, 1, *[1.5] * 5, 2, 3]
    assert bond_orders(graph, picture.kekule) == [*[1] * 5, 2, 2, 2, 3]
    sources, targets = (picture.coordinates[ends] for ends in graph.edges)
    np.testing.assert_allclose(np.linalg.norm(sources - targets, axis=1), 1.5, rtol=0.01)
    assert np.linalg.norm(picture.coordinates[0] - picture.coordinates[2]) == pytest.approx(3)


@pytest.mark.parametrize(("smiles", "apart"), [("C/C=C\\C", 3.0), ("C/C=C/C", 3.97)])
def test_the_picture_tells_cis_from_trans(smiles, apart):
    first, _, _, last = molecule_picture(from_smiles(smiles)).coordinates
    assert np.linalg.norm(first - last) == pytest.approx(apart, abs=0.01)


def test_the_picture_survives_edits():
    graph = from_smiles("COC(=O)c1ccccc1")
    for seed in range(8):
        for name in ("drop-edge", "add-edge", "add-node", "set-label", "add-edge", "drop-node"):
            graph = perturb(graph, name, seed)
            picture = molecule_picture(graph)
            assert picture.coordinates.shape == (graph.n_nodes, 2)
            assert list(picture.symbols) == graph.node_attributes["element"].tolist()
    unknown = perturb(graph, "set-label", node=0, label="Zz", fixed_features=True)
    assert molecule_picture(unknown).symbols[0] == "Zz"
    assert molecule_picture(perturb(graph, "add-hubs")) is None
    assert molecule_picture(mdidm.generate("cycle")) is None


def test_rdkits_molecules_can_be_read_with_the_element_alone_and_their_hydrogens():
    molecules = [Chem.AddHs(Chem.MolFromSmiles(text)) for text in ("CO", "CN")]
    assert [graph.n_nodes for graph in mdidm.load_collection(molecules)] == [2, 2]
    graphs = mdidm.load_collection(molecules, features="element", options={"hydrogens": "keep"})
    assert [graph.n_nodes for graph in graphs] == [6, 7]
    assert {graph.feature_names for graph in graphs} == {tuple(f"element={s}" for s in "CHNO")}
    with pytest.raises(InputError, match="header does not apply"):
        mdidm.load_collection(molecules, options={"header": "yes"})


@pytest.mark.parametrize("text", [r"OC(=O)/C=C\c1ccc(Cl)cc1", "CCO", "O", "[Na+].[Cl-]"])
def test_each_number_stands_by_its_atom_and_hardly_outside_the_molecule(text):
    graph = from_smiles(text)
    points = molecule_picture(graph).coordinates
    pairs = np.column_stack(graph.edges)
    places = skeleton(graph, pairs[pairs[:, 0] < pairs[:, 1]], points).number_points
    apart = np.linalg.norm(places[:, None] - points, axis=2)
    assert apart.argmin(axis=1).tolist() == list(range(graph.n_nodes))
    assert apart.min() > 0
    assert np.abs(places - places.clip(points.min(axis=0), points.max(axis=0))).max() < 0.45
