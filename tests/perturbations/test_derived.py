"""What is derived from the edges follows an edit: a degree, and a molecule's hydrogens."""

from contextlib import suppress

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm import Graph, InputError, generate, perturb
from mdidm._graphs import (
    ATOM_FEATURES,
    canonical_smiles,
    from_smiles,
    like_molecules,
    rescaled_together,
    select_features,
    to_rdkit,
)
from mdidm._perturbations import (
    PERTURBATIONS,
    apply,
    derived_features,
    edit_molecule,
    make_step,
    molecule_edits,
    molecule_steps,
)
from mdidm._perturbations._chemical_edits import parse_edits
from tests.graphs.samples import achieved

HUBS = generate("hubs", nodes=12)
STRUCTURAL = [
    *("rewire", "sparsify", "add-edges", "drop-node", "drop-edge", "add-node", "add-edge"),
    *("add-hubs", "blow-up", "copies", "relabel"),
]
ON_MOLECULES = [
    *("rewire", "sparsify", "add-edges", "change-edge-labels", "drop-node", "drop-edge"),
    *("add-node", "add-edge", "set-label", "relabel", "chemical-edits"),
]


def column(graph, name="degree"):
    return graph.features[:, graph.feature_names.index(name)]


def named(graph):
    columns = zip(graph.feature_names, graph.features.T, strict=True)
    return {name: values.tolist() for name, values in columns if values.any()}


def test_a_cycle_less_one_edge_is_the_path():
    cycle, path = (generate(name, features="degree") for name in ("cycle", "path"))
    assert mdidm.distance(perturb(cycle, "drop-edge"), path) == 0
    held = perturb(cycle, "drop-edge", fixed_features=True)
    assert mdidm.distance(held, path) == pytest.approx(0.917, abs=1e-3)
    assert mdidm.distance(perturb(held, "recompute-degree"), path) == 0


@pytest.mark.parametrize("name", STRUCTURAL)
@pytest.mark.parametrize("categorical", [[], ["degree"]])
def test_a_degree_beside_other_features_is_as_if_it_were_chosen_afresh(name, categorical):
    graph = select_features(HUBS, ["degree", "block"], categorical)
    afresh = select_features(perturb(HUBS, name, 1), ["degree", "block"], categorical)
    assert derived_features(graph)
    assert named(perturb(graph, name, 1)) == named(afresh)


@pytest.mark.parametrize("name", STRUCTURAL)
def test_a_scaled_degree_keeps_its_scale(name):
    (graph,) = rescaled_together([select_features(HUBS, ["degree"])], "standard")
    after = perturb(graph, name, 1)
    wanted = (after.degrees - HUBS.degrees.mean()) / HUBS.degrees.std()
    np.testing.assert_allclose(column(after), wanted, atol=1e-12)


@pytest.mark.parametrize("name", STRUCTURAL)
def test_the_centrality_and_clustering_of_an_example_are_networkxs(name):
    families = mdidm.from_recipe({"version": 2, "source": {"example": "florentine"}})
    after = perturb(families, name, 2)
    plain = nx.from_scipy_sparse_array(after.adjacency)
    assert derived_features(after) == ["centrality", "clustering"]
    for feature, measure in ("centrality", nx.degree_centrality), ("clustering", nx.clustering):
        assert column(after, feature) == pytest.approx(list(measure(plain).values()))


def test_noise_and_values_set_by_hand_stay_on_top_of_the_degree():
    graph = select_features(HUBS, ["degree"])
    noisy = perturb(graph, "feature-noise")
    after = perturb(perturb(noisy, "sparsify"), "add-edges")
    assert (after.degrees != graph.degrees).any()
    np.testing.assert_allclose(column(after) - after.degrees, column(noisy) - graph.degrees)
    star = perturb(generate("star", nodes=4, features="degree"), "set-features", node=0, values="9")
    before = star.degrees
    after = perturb(star, "add-edge")
    assert (column(after) - column(star) == after.degrees - before).all()
    added = perturb(graph, "add-node", values="5")
    assert column(perturb(added, "add-edge", source=12))[12] == 6


def test_a_users_own_degree_stays_unless_it_is_the_degree():
    path = generate("path", nodes=4).adjacency
    years = [3, 5, 5, 3]  # a function of the degree, by chance
    for values in (years, ["BSc", "PhD", "BSc", "MSc"]):
        own = select_features(Graph(path, node_attributes={"degree": values}), ["degree"])
        assert not derived_features(own)
        assert named(perturb(own, "drop-edge")) == named(own)
    with pytest.warns(UserWarning, match="'degree' stays as it was"):
        stuck = perturb(Graph(path, [4, 1, 9, 2], feature_names=["degree"]), "drop-edge")
    assert column(stuck).tolist() == [4, 1, 9, 2]
    exported = select_features(Graph(path, node_attributes={"degree": [1, 2, 2, 1]}), ["degree"])
    cut = perturb(exported, "drop-edge", source=0, target=1)
    assert column(cut).tolist() == cut.node_attributes["degree"].tolist() == [0, 1, 2, 1]


def test_one_column_can_be_set_alone():
    graph = Graph([[0]], [[1, 2, 3]])
    assert perturb(graph, "set-features", column=1, values="7").features.tolist() == [[1, 7, 3]]
    drawn = perturb(graph, "set-features", column=1)
    assert (drawn.features == graph.features).tolist() == [[True, False, True]]
    for column, values, cause in (3, "7", "columns are 0 to 2"), (0, "7, 8", "got 2 values"):
        with pytest.raises(InputError, match=cause):
            perturb(graph, "set-features", column=column, values=values)


@pytest.fixture
def chem():
    return pytest.importorskip("rdkit.Chem")


def molecule(smiles, hydrogens="fold"):
    return from_smiles(smiles, hydrogens)


@pytest.mark.parametrize(
    ("before", "name", "params", "after"),
    [
        ("c1ccccc1", "drop-edge", {"source": 1, "target": 2}, "C=CC=CC=C"),
        ("C=CC=CC=C", "add-edge", {"source": 0, "target": 5}, "c1ccccc1"),
        ("CCO", "drop-edge", {"source": 1, "target": 2}, "CC.O"),
        ("Cn1cccc1", "drop-node", {"node": 0}, "c1cc[nH]c1"),
        ("Clc1ccccc1", "set-label", {"node": 0, "label": "O"}, "Oc1ccccc1"),
        ("CO", "add-node", {"like": 1}, "CO.O"),
        ("C/C=C\\[C@H](N)O", "relabel", {}, "C/C=C\\[C@H](N)O"),
        ("C/C=C\\CO", "edit-molecule", {"edits": "change-bond 3 4 2"}, "C/C=C\\C=O"),
    ],
)
def test_an_edited_molecule_is_the_molecule_of_its_smiles(chem, before, name, params, after):
    edited = perturb(molecule(before), name, **params)
    assert canonical_smiles(edited) == chem.CanonSmiles(after)
    assert mdidm.distance(edited, molecule(after), mdidm.MeanDIDM(edge_cost=1)) < 1e-12


@pytest.mark.parametrize("name", ON_MOLECULES)
@pytest.mark.parametrize("hydrogens", ["fold", "keep"])
def test_random_changes_give_molecules_with_their_own_features(chem, name, hydrogens):
    drug = chem.AddHs(chem.MolFromSmiles("CC(C)Cc1ccc(cc1)[C@@H](C)C(=O)NCC[N+](C)(C)C"))
    graph = molecule(chem.MolToSmiles(drug), hydrogens)
    for seed in range(3):
        done = apply(graph, make_step(name, seed))
        result = to_rdkit(done.graph)
        assert done.graph != graph
        assert not chem.DetectChemistryProblems(result)
        afresh = mdidm.Collection([result])[0] if hydrogens == "fold" else done.graph
        assert named(done.graph) == named(select_features(afresh, ATOM_FEATURES))
        assert len(set(done.graph.node_names)) == done.graph.n_nodes


def test_a_random_chemical_edit_makes_no_peroxide_or_the_like(chem):
    graph = molecule("NCC(=O)O")
    without_carbon = chem.MolFromSmarts("[!#6]~[!#6]")
    results = [to_rdkit(perturb(graph, "chemical-edits", seed)) for seed in range(12)]
    assert not any(result.HasSubstructMatch(without_carbon) for result in results)


def test_a_rewired_molecule_is_an_isomer_and_a_larger_share_extends_a_smaller(chem):
    graph = molecule("CCCCOC(=O)CC(N)CCc1ccccc1")
    few, many = (apply(graph, make_step("rewire", share=share)) for share in (0.1, 0.3))
    assert (achieved(few), achieved(many)) == (2, 6)
    old, new, newer = (set(zip(*g.edges, strict=True)) for g in (graph, few.graph, many.graph))
    assert new - old < newer - old
    assert "." not in canonical_smiles(many.graph)
    assert named(many.graph)["hydrogens"] == named(graph)["hydrogens"]


@pytest.mark.parametrize(
    ("name", "params", "reason"),
    [
        ("add-edge", {"source": 1, "target": 5}, "Carbon 2 would have five bonds"),
        ("set-label", {"node": 1, "label": "O"}, "Oxygen 2 would have four bonds"),
        ("set-label", {"node": 1, "label": "True", "attribute": "ring"}, "cannot be set"),
        ("edit-molecule", {"edits": "add-group 1 C"}, "Carbon 2 would have five bonds"),
        ("drop-node", {"node": 6}, "no node 6"),
    ],
)
def test_an_impossible_edit_is_refused_with_its_reason(chem, name, params, reason):
    with pytest.raises(InputError, match=reason):
        perturb(molecule("CC(C)(C)CO"), name, **params)


def test_fixed_features_and_changes_beyond_chemistry_treat_a_molecule_as_a_graph(chem):
    graph = molecule("CC(C)(C)CO")
    tangle = perturb(graph, "add-edge", source=1, target=5, fixed_features=True)
    assert (tangle.degrees[1], named(tangle), to_rdkit(tangle)) == (5, named(graph), None)
    assert perturb(tangle, "add-edge", source=0, target=2).n_edges == 7
    with pytest.raises(InputError, match="no molecule"):
        perturb(tangle, "edit-molecule", edits="remove-atom 0")
    done = apply(graph, make_step("blow-up"))
    assert mdidm.distance(graph, done.graph) < 1e-12 and "no molecule" in done.summary
    for name in PERTURBATIONS:
        assert apply(molecule("C"), make_step(name)).summary.endswith(".")


def test_steps_rebuild_the_edited_molecule_and_atoms_keep_their_numbers(chem):
    graph = molecule("OC[C@H](N)c1ccccc1Cl")
    edits = parse_edits("remove-atom 0; swap-atom 10 I; add-group 3 Br")
    done = apply(graph, *molecule_steps(edits))
    after, origin = done.graph, done.origin
    afresh = like_molecules(graph, [edit_molecule(to_rdkit(graph), edits)])[0]
    assert after == afresh.replace(node_names=after.node_names, name=after.name)
    assert chem.CanonSmiles(after.name) == chem.CanonSmiles("C[C@H](NBr)c1ccccc1I")
    assert origin.tolist() == [*range(1, 11), -1]
    assert [after.node_names[k] for k in (0, -2, -1)] == ["C2", "I11", "Br12"]
    done = apply(after, make_step("set-label", node=9, label="F"))
    assert done.summary == "Edited the molecule: I → F at atom 11."


def test_scaling_and_noise_on_a_molecule_outlast_an_edit(chem):
    graph = molecule("CCC=O")
    (scaled,) = rescaled_together([graph], "range")
    assert column(perturb(scaled, "drop-node", node=3), "hydrogens") == pytest.approx([1, 2 / 3, 1])
    noisy = perturb(graph, "feature-noise")
    after = perturb(noisy, "drop-node", node=3)
    moved = column(after, "hydrogens") - column(noisy, "hydrogens")[:3]
    assert moved == pytest.approx([0, 0, 2])


@pytest.mark.parametrize("hydrogens", ["fold", "keep"])
@pytest.mark.parametrize("smiles", ["[H]/N=C(/C)O[2H]", "[H]OC([H])=O"])
def test_edited_molecules_that_are_converted_together_equal_those_of_steps(chem, smiles, hydrogens):
    graph = molecule(smiles, hydrogens)
    slow, edited = [], []
    for edit in molecule_edits(to_rdkit(graph), elements=["C", "N"]):
        with suppress(InputError):
            edited.append(edit_molecule(to_rdkit(graph), [edit]))
            slow.append(apply(graph, *molecule_steps([edit])).graph)
    assert len(slow) > 5
    for one, other in zip(slow, like_molecules(graph, edited), strict=True):
        assert named(one) == named(other)
        np.testing.assert_array_equal(one.edges, other.edges)
