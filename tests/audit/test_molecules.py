"""Chemical edits: verdicts equal those of a loop that edits with RDKit and featurises again."""

import numpy as np
import pandas as pd
import pytest

import mdidm
from mdidm import InputError, analysis, plots
from mdidm._graphs import canonical_smiles, to_rdkit
from mdidm._perturbations import apply
from tests.audit.subjects import nn, torch

Chem = pytest.importorskip("rdkit.Chem")
rdBase = pytest.importorskip("rdkit.rdBase")
from_smiles = pytest.importorskip("torch_geometric.utils").from_smiles

SMILES = ["CCO", "Clc1ccccc1", "CC(=O)N", "C[C@H](N)C(=O)O", "c1ccncc1", "C/C=C/Cl", "C1CC1"]
ORDERS = [Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE]


class Gine(torch.nn.Module):
    def __init__(self, outputs):
        super().__init__()
        torch.manual_seed(0)
        self.atoms = torch.nn.ModuleList(torch.nn.Embedding(120, 8) for _ in range(9))
        self.bonds = torch.nn.ModuleList(torch.nn.Embedding(22, 8) for _ in range(3))
        self.convs = torch.nn.ModuleList(nn.GINEConv(torch.nn.Linear(8, 8)) for _ in range(2))
        self.head = torch.nn.Linear(8, outputs)

    def forward(self, x, edge_index, edge_attr, batch=None):
        x = sum(table(x[:, k]) for k, table in enumerate(self.atoms))
        bonds = sum(table(edge_attr[:, k]) for k, table in enumerate(self.bonds))
        for conv in self.convs:
            x = conv(x, edge_index, bonds).tanh()
        return self.head(nn.global_mean_pool(x, batch))


@torch.no_grad()
def answer(net, smiles):
    data = from_smiles(smiles)
    return net(data.x, data.edge_index, data.edge_attr)[0].numpy()


def changed(smiles, change, *arguments):
    molecule = Chem.RWMol(Chem.MolFromSmiles(smiles))
    for atom in molecule.GetAtoms():
        atom.SetNoImplicit(False)
        atom.SetNumExplicitHs(0)
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    change(molecule, *arguments)
    with rdBase.BlockLogs():
        if Chem.SanitizeMol(molecule, catchErrors=True):
            return None
        return Chem.CanonSmiles(Chem.MolToSmiles(molecule))


def swap(molecule, atom, element):
    molecule.GetAtomWithIdx(atom).SetAtomicNum(Chem.Atom(element).GetAtomicNum())


def attach(molecule, atom, element):
    molecule.AddBond(atom, molecule.AddAtom(Chem.Atom(element)), ORDERS[0])


def set_order(molecule, bond, order):
    molecule.GetBondWithIdx(bond).SetBondType(order)


def saturate(molecule, index):
    """Add hydrogen across a bond of the aromatic ring, whose other Kekulé form may be needed."""
    if molecule.GetBondWithIdx(index).GetBondType() == ORDERS[0]:
        for bond in molecule.GetBonds():
            if bond.IsInRing():
                bond.SetBondType(ORDERS[bond.GetBondType() == ORDERS[0]])
    set_order(molecule, index, ORDERS[0])


def neighbours(smiles):
    """Every molecule that is one chemical edit away, without stereochemistry."""
    molecule, changes = Chem.MolFromSmiles(smiles), []
    for atom in molecule.GetAtoms():
        changes += [(swap, atom.GetIdx(), element) for element in ("C", "N", "O", "Cl")]
        changes += [(attach, atom.GetIdx(), e) for e in ("C", "N", "O", "F", "Cl", "Br", "I")]
        if atom.GetDegree() == 1:
            changes.append((Chem.RWMol.RemoveAtom, atom.GetIdx()))
    for bond in molecule.GetBonds():
        if bond.GetIsAromatic():
            changes.append((saturate, bond.GetIdx()))
        else:  # a small ring cannot hold a triple bond
            orders = ORDERS[:2] if bond.IsInRing() else ORDERS
            changes += [(set_order, bond.GetIdx(), order) for order in orders]
    return {changed(smiles, *change) for change in changes} - {None, Chem.CanonSmiles(smiles)}


FLAT = [smiles for smiles in SMILES if "@" not in smiles and "/" not in smiles]


def test_each_valid_molecule_is_tried_once():
    tried = analysis.edited_graphs(FLAT)
    for k, smiles in enumerate(FLAT):
        own = [g for g in tried if g.name.startswith(f"g{k}_")]
        found = [Chem.MolToSmiles(to_rdkit(graph)) for graph in own]
        assert sorted(found) == sorted(neighbours(smiles))


@pytest.mark.parametrize(
    ("outputs", "options", "margin"),
    [
        (2, {"classes": 2}, lambda b, a: a[b.argmax()] - a[b.argmin()]),
        (1, {"tolerance": 0.3}, lambda b, a: 0.3 - abs(a - b).max()),
        (3, {"threshold": 0}, lambda b, a: (np.sign(b) * a).min()),
    ],
)
def test_verdicts_equal_the_loop(outputs, options, margin):
    net = Gine(outputs)
    expected = [
        min(margin(answer(net, smiles), answer(net, other)) for other in neighbours(smiles))
        for smiles in FLAT
    ]
    assert min(expected) < 0
    forms = [
        (FLAT, from_smiles),
        ([Chem.MolFromSmiles(s) for s in FLAT], lambda m: from_smiles(Chem.MolToSmiles(m))),
        (pd.DataFrame({"smiles": FLAT}), from_smiles),
        ([from_smiles(smiles) for smiles in FLAT], None),
    ]
    for molecules, transform in forms if outputs == 2 else forms[-1:]:
        report = mdidm.audit(net, molecules, transform=transform, **options)
        np.testing.assert_allclose([v.margin_after for v in report.verdicts], expected, atol=1e-5)
        assert [v.status for v in report.verdicts] == [
            "safe" if m > 0 else "flips" for m in expected
        ]
        for verdict in report.flips:
            np.testing.assert_allclose(answer(net, verdict.smiles), verdict.output_after, atol=1e-5)


def has(pattern):
    query = Chem.MolFromSmarts(pattern)
    return lambda smiles: [
        0.5,
        Chem.MolFromSmiles(smiles).HasSubstructMatch(query, useChirality=True),
    ]


def test_a_verdict_speaks_chemistry():
    report = mdidm.audit(has("Cl"), ["Clc1ccccc1", "CI"], "swap-atom", transform=str.strip)
    verdict = report.verdicts[1]
    assert verdict.edits[0].text in ("I → Cl at atom 2", "C → Cl at atom 1")
    assert verdict.smiles in ("CCl", "ClI")
    assert report.summary.startswith("2 of 2 predictions flip when one atom is swapped")
    assert [note.text for note in plots.flip(verdict).layout.annotations] == ["Before", "After"]
    assert len(plots.margins(verdict).data)
    assert verdict.smiles in report.to_frame()["smiles"].tolist()
    assert "swapped" in mdidm.audit(has("[Na]"), ["CCO"], transform=str.strip).summary


def test_an_untouched_stereocentre_is_kept():
    tried = analysis.edited_graphs(
        ["N[C@@H](C)CCO"], "add-group", allow=lambda _, e: e.nodes == (5,)
    )
    centre = Chem.MolFromSmarts("N[C@@H](C)CCO")
    assert len(tried) > 2
    assert all(to_rdkit(g).HasSubstructMatch(centre, useChirality=True) for g in tried)


def test_edits_of_graphs_obey_chemistry():
    tried = analysis.edited_graphs(["CC1CC1", "CC(C)(C)C"], ["drop-edge", "add-edge"])
    found = [Chem.MolToSmiles(to_rdkit(graph)) for graph in tried]
    assert sorted(found) == ["C1C2CC12", "CC(C)(C)C", "CC(C)C", "CC1(C)CC1", "CC1CC1", "CCCC"]


def test_data_from_an_unknown_featuriser_gets_a_question():
    def featurise(smiles):
        data = from_smiles(smiles)
        data.x = data.x.flip(1)
        return data

    molecules = [featurise(smiles) for smiles in FLAT[:2]]
    with pytest.raises(InputError, match=r"no featuriser at hand.*transform="):
        mdidm.audit(Gine(2), molecules, classes=2)
    assert "by featurise" in mdidm.audit(Gine(2), molecules, classes=2, transform=featurise).summary


def test_verdicts_carry_the_rows_of_the_table():
    table = pd.DataFrame({"smiles": ["CCO", "not one", "CCCl", "CCN"], "active": [0, 1, 1, 0]})
    report = mdidm.audit(has("Cl"), table, "remove-atom", transform=str.strip)
    assert report.to_frame()["row"].tolist() == [0, 2, 3]
    assert [(v.row, v.correct) for v in report.flips] == [(2, True)]


def test_noise_that_a_featuriser_cannot_see_is_refused():
    with pytest.raises(InputError, match="no molecule, and from_smiles needs one"):
        mdidm.stability(
            Gine(2), FLAT, transform=from_smiles, perturbation="feature-noise", sample=3
        )


def test_fragility_of_a_molecule():
    net = Gine(2)
    result = analysis.fragility(net, from_smiles("Clc1ccccc1"))
    gap = np.linalg.norm(answer(net, "Clc1ccccc1") - answer(net, "c1ccccc1"))
    assert result.gaps[0] == pytest.approx(gap, abs=1e-5)
    assert np.isnan(result.gaps[result.kinds["zero a node's features"]]).all()
    assert (result.tmd <= result.tmd_bounds + 1e-9).all()
    assert len(plots.fragility(result, "gap").data)


def test_codes_are_categories_to_the_distances():
    chloro, thio, iodo = (from_smiles(f"{atom}c1ccccc1") for atom in ("Cl", "S", "I"))
    assert 0 < mdidm.distance(chloro, iodo) < mdidm.distance(chloro, thio)
    assert torch.equal(mdidm.Graph.from_pyg(iodo).to_pyg().x, iodo.x)


def test_our_own_features_give_the_margins_of_molecules_that_are_read_afresh():
    graphs = mdidm.Collection([Chem.MolFromSmiles(text) for text in SMILES[:4]], [0, 1, 0, 1])
    model = mdidm.MPNN.random(graphs, edge_features=True).fit(graphs, epochs=20).model
    for verdict in mdidm.audit(model, graphs).verdicts:
        frame = verdict.to_frame()
        edited = [to_rdkit(apply(verdict.graph, *steps).graph) for steps in frame["steps"]]
        afresh = mdidm.Collection([Chem.MolFromSmiles(Chem.MolToSmiles(each)) for each in edited])
        outputs = model.outputs(afresh)
        margins = outputs[:, verdict.prediction] - outputs[:, 1 - verdict.prediction]
        np.testing.assert_allclose(frame["margin"], margins, atol=1e-9)


def test_no_edit_needs_a_column_that_the_model_lacks():
    graphs = mdidm.Collection([Chem.MolFromSmiles(text) for text in SMILES[:3]], [0, 1, 0])

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = nn.GINEConv(torch.nn.Linear(graphs[0].n_features, 2), edge_dim=3)

        def forward(self, x, edge_index, edge_attr, batch):
            return nn.global_mean_pool(self.conv(x, edge_index, edge_attr), batch)

    report = mdidm.audit(Net(), graphs)
    assert "no new F, Br, I, triple bond, for which the model has no input" in report.summary
    tried = " ".join(report.verdicts[0].to_frame()["edit"])
    assert "Cl" in tried and "Br" not in tried and "triple" not in tried


class Sum(torch.nn.Module):
    def __init__(self, column, scale=None):
        super().__init__()
        self.column, self.scale = column, scale

    def forward(self, data):
        total = nn.global_add_pool(data.x[:, [self.column]].float(), data.batch)
        return total if self.scale is None else total * data[self.scale].mean()


def test_a_salts_ions_are_left_alone():
    salts = ["CC(=O)[O-].[Na+]", "C[NH3+].[Cl-]"]
    edited = {canonical_smiles(graph) for graph in analysis.edited_graphs(salts)}
    assert len(edited) > 20
    assert all(text.count(".") == 1 for text in edited)
    assert all({"[Na+]", "[Cl-]"} & set(text.split(".")) for text in edited)
    assert mdidm.audit(Gine(1), salts, transform=from_smiles, tolerance=1e3).flip_rate == 0


def test_a_featuriser_gets_an_edited_molecule_as_if_it_were_read_afresh():
    def possible_centres(molecule):
        data = from_smiles(Chem.MolToSmiles(molecule))
        data.x = torch.tensor([[a.HasProp("_ChiralityPossible")] for a in molecule.GetAtoms()])
        return data

    molecule = Chem.MolFromSmiles("CC(C)O")
    (flip,) = mdidm.audit(Sum(0), molecule, transform=possible_centres, tolerance=0.5).flips
    assert possible_centres(Chem.MolFromSmiles(flip.smiles)).x.sum() == 1


@pytest.mark.parametrize("dtype", [torch.long, torch.float])
def test_featurised_molecules_without_their_smiles_get_no_false_proof(dtype):
    data = from_smiles("Clc1ccccc1")
    del data.smiles
    data.x = data.x.to(dtype)
    with pytest.raises(InputError, match="column 2 less column 4 is the nodes' degree"):
        mdidm.audit(Sum(4), data, tolerance=0.5)


def test_further_attributes_of_a_molecule_reach_the_model_and_the_training_set():
    data = from_smiles("CCO")
    data.y, data.temperature = torch.tensor([[2.5]]), torch.tensor([3.0])
    data.charges = torch.ones(3)
    with pytest.raises(InputError, match="gets 'temperature'"):
        mdidm.audit(Sum(0, "temperature"), data, tolerance=1)
    with pytest.raises(InputError, match="'charges' for each atom"):
        mdidm.audit(Sum(0, "charges"), data, tolerance=1, fixed_features=True)
    del data.charges
    report = mdidm.audit(Sum(0, "temperature"), data, tolerance=1, fixed_features=True)
    (flip,) = report.flips
    assert "'temperature' held fixed" in report.summary
    assert (flip.output, flip.output_after) == (3 * 20, 3 * 73)  # protons, with a new iodine
    edited = flip.edited.to_pyg()
    assert (edited.smiles, edited.y, edited.temperature) == (flip.smiles, 2.5, 3)
    assert torch.equal(edited.x, from_smiles(flip.smiles).x)


def test_a_featuriser_may_be_composed_or_take_molecules():
    from torch_geometric import transforms, utils

    composed = transforms.Compose([from_smiles, transforms.AddSelfLoops()])
    assert mdidm.audit(Sum(0), ["CCO"], transform=composed, tolerance=1).flips[0].output_after == 73

    def halved(molecule):
        data = utils.from_rdmol(molecule)
        data.x = data.x / 2
        return data

    data = halved(Chem.MolFromSmiles("CCO"))
    data.smiles = "CCO"
    assert mdidm.audit(Sum(0), data, transform=halved, tolerance=1).flips[0].output_after == 36.5


def test_a_model_that_depends_on_the_spelling_is_pointed_out():
    def notes(smiles):
        return mdidm.audit(Sum(1), [smiles], transform=from_smiles, tolerance=9).notes

    assert "how its SMILES is written" in notes("N[C@@H](C)C(=O)O")[0]
    assert not any("SMILES" in note for note in notes("C[C@H](N)C(=O)O"))


def test_atoms_and_bonds_are_not_followed_through_a_smiles():
    def forward(net, batch):
        return batch.x[batch.edge_label_index, 0].sum(0) - 12.5

    for question in ({"links": [(0, 1)], "forward": forward}, {"nodes": [0]}):
        with pytest.raises(InputError, match="lists its atoms in another order"):
            mdidm.audit(Sum(0), ["OCC"], transform=from_smiles, threshold=0, **question)
