"""Edits of RDKit molecules, against SMILES written by hand and against a plain RDKit loop."""

import json
from contextlib import suppress
from itertools import combinations

import pytest

from mdidm import InputError
from mdidm._perturbations import (
    CHEMICAL_EDITS,
    describe_molecule_edit,
    edit_molecule,
    molecule_edits,
    molecule_steps,
)
from mdidm._perturbations._chemical_edits import parse_edits
from mdidm._perturbations._molecule_editing import edit_with_origin

Chem = pytest.importorskip("rdkit.Chem")

EVERY_KIND = (*CHEMICAL_EDITS, "drop-edge", "add-edge", "drop-node", "set-label")


def edited(smiles, edits):
    return edit_molecule(Chem.MolFromSmiles(smiles), parse_edits(edits))


def reached(molecule, kinds=CHEMICAL_EDITS, size=1):
    """Each set of edits that is possible, with the molecule that it makes."""
    for edits in combinations(molecule_edits(molecule, kinds, ["C", "N", "O", "Cl"]), size):
        with suppress(InputError):
            yield edits, edit_molecule(molecule, edits)


def described(molecule):
    """All that the usual featurisers read, in an order that ignores the numbering."""
    atoms = [
        (
            *(a.GetSymbol(), a.GetTotalNumHs(), a.GetIsAromatic(), a.IsInRing()),
            *(a.GetHybridization(), a.GetFormalCharge(), bool(a.GetChiralTag())),
        )
        for a in molecule.GetAtoms()
    ]
    bonds = [(b.GetBondType(), b.GetStereo(), b.GetIsConjugated()) for b in molecule.GetBonds()]
    return sorted(atoms), sorted(bonds)


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("Clc1ccccc1", "swap-atom 0 I", "Ic1ccccc1"),
        ("c1ccccc1", "swap-atom 0 N", "c1ccncc1"),
        ("c1ccsc1", "swap-atom 3 N", "c1cc[nH]c1"),
        ("c1cc[nH]c1", "swap-atom 3 C", "C1=CCC=C1"),
        ("c1cc[nH]c1", "add-group 3 C", "Cn1cccc1"),
        ("Cn1cccc1", "remove-atom 0", "c1cc[nH]c1"),
        ("C[NH3+]", "add-group 1 C", "C[NH2+]C"),
        ("[13CH3]CO", "swap-atom 2 N", "[13CH3]CN"),
        ("CCO", "change-bond 1 2 2", "CC=O"),
        ("CCO", "add-group 1 F; add-group 1 F", "CC(F)(F)O"),
        ("CCCO", "remove-atom 0; remove-atom 1", "CO"),
        ("CC(C)(C)O", "change-bond 1 4 2; remove-atom 0", "CC(C)=O"),
        ("CCl", "swap-atom 1 O; add-group 1 C", "COC"),
        ("C1=CC=CCC1", "change-bond 4 5 2", "c1ccccc1"),
        ("Cc1ccccc1", "change-bond 1 2 1", "CC1CC=CC=C1"),
        ("Cc1ccccc1", "change-bond 1 6 1", "CC1CC=CC=C1"),
        ("c1ccccc1", "drop-edge 0 1", "C=CC=CC=C"),
        ("c1ccccc1", "drop-edge 1 2", "C=CC=CC=C"),
        ("C=CC=CC=C", "add-edge 0 5", "c1ccccc1"),
        ("C1CCOC1", "drop-node 3", "CCCC"),
        ("CS(C)(=O)=O", "remove-atom 3", "CS(C)=O"),
        ("CC(=O)[O-].[Na+]", "add-group 0 Cl", "ClCC(=O)[O-].[Na+]"),
        ("CN(C)[O]", "add-group 0 C", "CCN(C)[O]"),
        # Geometry stays, even where its CIP name changes.
        ("C[C@H](N)C(=O)O", "add-group 0 O", "OC[C@H](N)C(=O)O"),
        ("OC[C@H](N)C(=O)O", "swap-atom 0 S", "SC[C@H](N)C(=O)O"),
        ("OC[C@H](N)C(=O)O", "remove-atom 0", "C[C@H](N)C(=O)O"),
        ("C[C@H](N)C(=O)O", "add-group 1 F", "C[C@](F)(N)C(=O)O"),
        ("C[C@](F)(N)C(=O)O", "remove-atom 2", "C[C@H](N)C(=O)O"),
        ("C[C@](N)(F)C(=O)O", "remove-atom 3", "C[C@](N)([H])C(=O)O"),
        ("C[C@](F)(N)C(=O)O", "remove-atom 2; add-group 1 Cl", "C[C@](Cl)(N)C(=O)O"),
        ("C[C@H](O)CC", "remove-atom 4", "CC(C)O"),
        ("C[C@H](O)CC", "change-bond 1 2 2", "CC(=O)CC"),
        ("C[C@H]1CC[C@@H](O)CC1", "swap-atom 5 N", "C[C@H]1CC[C@@H](N)CC1"),
        ("C/C=C\\CO", "remove-atom 4", "C/C=C\\C"),
        ("C/C=C\\C", "add-group 1 Cl", "C/C(Cl)=C\\C"),
        ("C/C(Cl)=C\\C", "remove-atom 2", "C/C=C\\C"),
        ("C/C(Cl)=C\\C", "remove-atom 0", "Cl/C=C/C"),
        ("C/C=C/C", "remove-atom 0", "C=CC"),
        ("C/C=C/C", "remove-atom 0; add-group 1 F", "F/C=C/C"),
        ("C/C=C/C=C\\C", "change-bond 1 2 1", "CCC/C=C\\C"),
        ("C/C=C/CCC", "change-bond 3 4 2", "C/C=C/C=CC"),
    ],
)
def test_an_edit_gives_the_molecule_that_a_chemist_would_draw(before, edits, after):
    found, wanted = edited(before, edits), Chem.MolFromSmiles(after)
    assert Chem.MolToSmiles(found) == Chem.MolToSmiles(wanted)
    assert described(found) == described(wanted)


@pytest.mark.parametrize(
    ("smiles", "edits", "reason"),
    [
        ("CCC(C)(C)C", "add-group 2 C", "Carbon 3 would have five bonds"),
        ("CC(C)C", "swap-atom 1 O", "Oxygen 2 would have three bonds"),
        ("c1ccncc1", "add-group 3 C", "Nitrogen 4 would have four bonds"),
        ("CCC", "swap-atom 1 I", "Iodine 2 would have two bonds"),
        ("CCC", "swap-atom 1 Na", "Sodium 2 would have two bonds"),
        ("CSC", "add-group 1 C", "Sulfur 2 would have three bonds"),
        ("C1CC=CCC1", "change-bond 2 3 3", "ring of fewer than 8"),
        ("C1CC=CCC1", "change-bond 1 2 2", "ring of fewer than 8"),
        ("c1ccccc1", "change-bond 0 1 3", "can only be made single"),
        ("c1cc[nH]c1", "change-bond 2 3 1", "no double bond to lose"),
        ("c1ccccc1", "change-bond 0 1 1; change-bond 1 2 1", "no double bond to lose"),
        ("CCO", "remove-atom 1", "Atom 2 is not an end atom"),
        ("CCO", "drop-edge 0 1", "2 pieces"),
        ("CCO", "drop-node 1", "2 pieces"),
        ("C", "remove-atom 0", "No atom would be left"),
        ("CCO", "swap-atom 2 N; swap-atom 2 S", "swapped twice"),
        ("CCO", "remove-atom 2; add-group 2 C", "Atom 3 is removed"),
        ("CCO", "change-bond 0 1 2; drop-edge 1 0", "edited twice"),
        ("CCO", "swap-atom 2 O", "is O already"),
        ("CCO", "change-bond 0 1 1", "single already"),
        ("CCO", "change-bond 0 2 2", "no bond between atoms 1 and 3"),
        ("CCO", "change-bond 0 1 4", "1, 2 or 3"),
        ("CCO", "add-edge 0 1", "there already"),
        ("CCO", "add-edge 1 1", "itself"),
        ("CCO", "swap-atom 2 Zz", "no element 'Zz'"),
        ("CCO", "swap-atom 3 N", "no atom 3"),
        ("CCO", "swap-atom N", "as 'swap-atom ATOM ELEMENT'"),
        ("CCO", "melt 1", "no edit 'melt'"),
    ],
)
def test_an_impossible_edit_is_refused_with_its_reason(smiles, edits, reason, capfd):
    with pytest.raises(InputError, match=reason):
        edited(smiles, edits)
    assert capfd.readouterr().err == ""


def plain_loop(molecule):
    """The SMILES after each chemical edit of a molecule without rings, charges or stereo."""
    made = []

    def copy():
        made.append(Chem.RWMol(molecule))
        return made[-1]

    for atom in molecule.GetAtoms():
        for number in (6, 7, 8, 17):
            copy().GetAtomWithIdx(atom.GetIdx()).SetAtomicNum(number)
        for number in (6, 7, 8, 9, 17, 35, 53):
            new = copy().AddAtom(Chem.Atom(number))
            made[-1].AddBond(atom.GetIdx(), new, Chem.BondType.SINGLE)
        if atom.GetDegree() == 1:
            copy().RemoveAtom(atom.GetIdx())
    for bond in molecule.GetBonds():
        for order in (1, 2, 3):
            copy().GetBondWithIdx(bond.GetIdx()).SetBondType(Chem.BondType.values[order])
    sound = [each for each in made if not Chem.SanitizeMol(each, catchErrors=True)]
    return set(map(Chem.MolToSmiles, sound)) - {Chem.MolToSmiles(molecule)}


@pytest.mark.parametrize("smiles", ["CC(=O)OCC#N", "ClC(C)(C)C=CN"])
def test_single_edits_reach_what_a_plain_loop_reaches(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    assert {Chem.MolToSmiles(each) for _, each in reached(molecule)} == plain_loop(molecule)


@pytest.mark.parametrize("smiles", ["Oc1ccc2[nH]ccc2c1", "C/C=C\\[C@H](N)c1cccc2ccccc12"])
def test_what_is_reached_depends_neither_on_the_numbering_nor_on_listed_hydrogens(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    forms = [Chem.MolFromSmiles(text) for text in Chem.MolToRandomSmilesVect(molecule, 2, 1)]
    wanted = {Chem.MolToSmiles(each) for _, each in reached(molecule)}
    for form in (*forms, Chem.AddHs(molecule)):
        assert {Chem.MolToSmiles(Chem.RemoveHs(each)) for _, each in reached(form)} == wanted


def test_every_pair_of_edits_gives_what_its_smiles_gives():
    molecule = Chem.MolFromSmiles("C/C=C/[C@H]1CO1")
    before = molecule.ToBinary()
    for _, each in reached(molecule, ["swap-atom", "remove-atom", "change-bond", "drop-edge"], 2):
        assert described(each) == described(Chem.MolFromSmiles(Chem.MolToSmiles(each)))
        assert len(Chem.GetMolFrags(each)) == 1
    assert molecule.ToBinary() == before


def test_atoms_keep_their_order_and_listed_hydrogens_follow():
    result = edited("NCCO", "remove-atom 0; add-group 1 F")
    assert [atom.GetSymbol() for atom in result.GetAtoms()] == ["C", "C", "O", "F"]
    methanol = Chem.AddHs(Chem.MolFromSmiles("CO"))
    result, origin = edit_with_origin(methanol, parse_edits("change-bond 0 1 2"))
    assert (Chem.MolToSmiles(result), origin) == ("[H]C([H])=O", [0, 1, 2, 3])
    result, origin = edit_with_origin(methanol, parse_edits("swap-atom 1 N"))
    assert (Chem.MolToSmiles(result), origin) == ("[H]N([H])C([H])([H])[H]", [*range(6), -1])


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ("swap-atom 3 I", "Cl → I at atom 4"),
        ("add-group 0 O", "adding a hydroxyl group at atom 1 (C)"),
        ("remove-atom 3", "removing atom 4 (Cl)"),
        ("change-bond 0 1 1", "double → single bond between atom 1 (C) and atom 2 (C)"),
        ("drop-edge 2 3", "breaking the bond between atom 3 (C) and atom 4 (Cl)"),
        ("add-edge 0 2", "adding a bond between atom 1 (C) and atom 3 (C)"),
    ],
)
def test_an_edit_is_told_in_words(edit, words):
    assert describe_molecule_edit(Chem.MolFromSmiles("C=CCCl"), *parse_edits(edit)) == words


def test_edits_survive_json_and_a_step():
    edits = molecule_edits(Chem.MolFromSmiles("CC=O"), EVERY_KIND, ["N"])
    assert {edit["kind"] for edit in edits} == set(EVERY_KIND)
    (step,) = json.loads(json.dumps(molecule_steps(edits)))
    assert parse_edits(step["params"]["edits"]) == edits
