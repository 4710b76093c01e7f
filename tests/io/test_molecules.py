"""Tables of SMILES and SDF files: their molecules, names and labels."""

import sys
import warnings

import numpy as np
import pytest

import mdidm
from mdidm import InputError
from mdidm._graphs import Molecules
from mdidm._io import Source, read

Chem = pytest.importorskip("rdkit.Chem")

FIVE = ["CCO", "CC(=O)O", "c1ccncc1", "CCCl", "CC(C)N"]
BITS, AMOUNTS, OTHERS = [0, 1, 0, 1, 1], [1.1, 0.4, -0.3, -1.0, -1.7], [4.5, 2.5, 0.1, 9.5, 3.0]


def table(delimiter=",", **columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def imported(text, name="data.csv", wanted=None, **options):
    return read(Source(name, text.encode()), options, wanted=wanted)


def sizes(found):
    return [graph.n_nodes for graph in found.collection]


@pytest.mark.parametrize(
    ("columns", "label", "guessed"),
    [
        ({"num": [1, 2, 3, 5, 6], "passes": BITS}, "passes", True),
        ({"entry": [11, 12, 13, 14, 15], "passes": BITS}, "passes", True),
        ({"CID": [702, 176, 1049, 6337, 6363], "pIC50": AMOUNTS}, "pIC50", True),
        (
            {"predicted logS": OTHERS, "rings": BITS, "measured logS": AMOUNTS},
            "measured logS",
            True,
        ),
        ({"entry": [512, 27, 99, 3, 40], "pKa": AMOUNTS}, "pKa", True),
        ({"label": ["on", "NA", "off", "none", "on"]}, "label", False),
        ({"calc": OTHERS, "expt": AMOUNTS}, "expt", True),
        ({"MolWt": OTHERS, "logD": AMOUNTS}, "logD", True),
        ({"solubility": [1.1, "", -0.3, "NA", -1.7], "mass": OTHERS}, "solubility", True),
        ({"NR-AR": [0, "", 1, 0, ""], "NR-ER": BITS, "mol_id": list("abcde")}, "NR-AR", True),
        ({"target": ["EGFR"] * 5, "pKi": AMOUNTS}, "pKi", True),
        ({"split": ["train"] * 3 + ["test"] * 2, "toxic": list("ynyny")}, "toxic", True),
        ({"mass": OTHERS, "Y": BITS}, "Y", False),
        ({"activity": ["CI", "CM", "", "CA", "CI"]}, "activity", False),
        ({"row": [0, 1, 2, 3, 4]}, None, False),
    ],
)
def test_labels_come_from_the_right_column(columns, label, guessed):
    found = imported(table(smiles=FIVE, **columns))
    labels = found.collection.labels
    if label is None:
        assert labels is None
    else:
        given = [value not in ("", "NA") for value in columns[label]]
        assert found.collection.labelled.tolist() == given
        assert labels[given].tolist() == [v for v in columns[label] if v not in ("", "NA")]
    assert any(f"guessed to be the column {label!r}" in each for each in found.doubts) == guessed


def test_equally_likely_labels_are_a_question():
    text = table(smiles=FIVE, predicted=OTHERS, logD=AMOUNTS, passes=BITS)
    with pytest.raises(InputError, match=r"option target to 'logD'.*'passes'"):
        imported(text)
    found = imported(text, target="passes")
    assert (found.collection.labels.tolist(), found.doubts) == (BITS, ())
    assert imported(text, target="none").collection.labels is None
    with pytest.raises(InputError, match="no column 'logP'"):
        imported(text, target="logP")


def test_a_guess_is_a_warning_in_python(tmp_path):
    (path := tmp_path / "a.csv").write_text(table(smiles=FIVE, passes=BITS))
    with pytest.warns(UserWarning, match="guessed to be the column 'passes'"):
        mdidm.load_collection(path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        mdidm.load_collection(path, options={"target": "passes"})


def test_a_label_that_is_no_number_is_missing_and_named():
    found = imported(table(smiles=FIVE, Ki=[1.5, ">100", 3, 4, 5.5], mass=OTHERS))
    np.testing.assert_equal(found.collection.labels, [1.5, np.nan, 3, 4, 5.5])
    assert any("'>100' in line 3" in each for each in found.doubts)
    with pytest.raises(InputError, match="in line 2 is inf"):
        imported(table(smiles=FIVE, y=["inf", 1, 2, 3, 4.5]))


@pytest.mark.parametrize("heading", ["Drug", "mol", "canonical_smiles", "IsoSMILES", "X"])
@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_smiles_are_found_under_any_heading(heading, delimiter):
    found = imported(table(delimiter, Drug_ID=list("vwxyz"), **{heading: FIVE}, Y=BITS))
    assert (sizes(found), found.collection.labels.tolist()) == ([3, 4, 6, 3, 4], BITS)
    assert found.collection[1].name == "w"


def test_two_columns_of_molecules_are_a_question():
    text = table(Drug1=FIVE, Drug2=FIVE[::-1], Y=BITS)
    with pytest.raises(InputError, match="option smiles"):
        imported(text)
    assert sizes(imported(text, smiles="Drug2")) == [4, 3, 6, 4, 3]


@pytest.mark.parametrize(
    "text", ["source,target\nCCO,CC(C)N\nCCO,CCCl\n", "C,N\nN,O\nO,C\n", "CO,NC\nNC,SC\nSC,IN\n"]
)
def test_edges_are_not_taken_for_molecules(text):
    assert sizes(imported(text)) in ([3], [4])


@pytest.mark.parametrize("bad", ["", "CC O", "C(C", "not a molecule", "Cé"])
def test_a_bad_row_is_skipped_with_its_line(bad):
    text = table(smiles=[*FIVE[:2], bad, *FIVE[2:]], y=[0, 1, 7, 0, 1, 1], name=list("abcdef"))
    found = imported(text)
    assert (sizes(found), found.collection.labels.tolist()) == ([3, 4, 6, 3, 4], BITS)
    assert [graph.name for graph in found.collection] == list("abdef")
    assert [each[:18] for each in found.doubts] == ["Line 4 was skipped"]


@pytest.mark.parametrize("header", ["smiles\n", ""])
def test_a_cell_with_a_space_is_not_ethane_in_a_table_of_one_column(header):
    found = imported(header + "\n".join(["CC O", *FIVE]))
    assert sizes(found) == [3, 4, 6, 3, 4]
    assert "'CC O' is not valid SMILES" in found.doubts[0]


def test_a_table_without_a_valid_row_is_refused():
    with pytest.raises(InputError, match=r"Line 2 has 'CC\(O', and no line"):
        imported("smiles,y\nCC(O,1\n")


@pytest.mark.parametrize(
    "names",
    [
        ["ethanol", "acetic acid", "pyridine", "ethyl chloride", "vitamin B 12"],
        ["a b", "c d", "e f", "g h", "i j"],
        ["1,2-diol", "2,3-acid one", "3,4-azine", "1,1-chloride", "2,2-amine"],
    ],
)
@pytest.mark.parametrize("header", ["", "smiles name\n"])
def test_names_in_smi_files_may_hold_spaces(names, header):
    for gap in " \t":
        text = header.replace(" ", gap) + "".join(map(f"{{}}{gap}{{}}\n".format, FIVE, names))
        found = imported(text, "a.smi")
        assert (sizes(found), [g.name for g in found.collection]) == ([3, 4, 6, 3, 4], names)


@pytest.mark.parametrize(
    ("text", "names", "warnings"),
    [
        ("xyz foo\nCCO a\nCCN b c\nCCC d\n", ["a", "b c", "d"], ["Line 1 was skipped"]),
        ("CCO a\nCCN\nCCC b c\n", ["a", "CCN", "b c"], []),
        ("CCO 702\nCCN 6341\nCCC 6334\nCC 6324\n", ["702", "6341", "6334", "6324"], []),
    ],
)
def test_the_names_in_a_smi_file_are_no_header_and_no_labels(text, names, warnings):
    found = imported(text, "a.smi")
    assert ([graph.name for graph in found.collection], found.collection.labels) == (names, None)
    assert [each[:18] for each in found.doubts] == warnings


def test_numbers_after_spaced_names_are_labels():
    found = imported("CCO ethanol 0.5\nCC(=O)O acetic acid 1.5\n", "a.smi").collection
    assert (found[1].name, found.labels.tolist()) == ("acetic acid", [0.5, 1.5])


def test_an_arrow_is_a_bond():
    for text, name in (("N->[Cu+2]<-N ammine\n", "a.smi"), ("smiles\nN->[Cu+2]<-N\n", "a.csv")):
        (graph,) = imported(text, name).collection
        assert (graph.n_nodes, graph.n_edges, graph.relation_names) == (3, 2, ("dative",))


def test_smiles_sdf_and_rdkit_agree():
    text = "name,SMILES,active\nethanol,CCO,1\npyrrole,C1=CNC=C1,0\n"
    listed = imported(text).collection
    molecules = [Chem.MolFromSmiles(smiles) for smiles in ("CCO", "C1=CNC=C1")]
    for molecule, graph in zip(molecules, listed, strict=True):
        molecule.SetProp("_Name", graph.name)
    assert list(mdidm.Collection(molecules)) == list(listed)
    blocks = [Chem.MolToMolBlock(Chem.AddHs(m)) + "> <label>\n7\n\n$$$$\n" for m in molecules]
    assert sizes(imported("".join(blocks), hydrogens="keep")) == [9, 10]
    heavy = imported("".join(blocks)).collection
    assert list(heavy) == list(listed)
    assert heavy.labels.tolist() == [7, 7]


def test_an_unsound_molecule_keeps_its_bonds_with_a_warning():
    found = imported(table(smiles=["CCO", "CN(C)(C)(C)C"]))
    assert sizes(found) == [3, 6]
    assert "1 molecule, first in line 3" in found.doubts[0]


def test_a_part_is_read_alone_and_has_the_columns_of_the_whole(monkeypatch):
    text = table(smiles=["C(", *FIVE * 100, "[Se]=C", "BrC#N"], y=range(503))
    whole, added, add = imported(text).collection, [], Molecules.add
    monkeypatch.setattr(Molecules, "add", lambda *given: added.append(given) or add(*given))
    for wanted in (range(1), range(7, 9), range(500, 10**9)):
        part = imported(text, wanted=wanted).collection
        assert part.digest == whole[wanted.start : wanted.stop].digest
    assert len(added) < 40
    with pytest.raises(InputError, match="no graph 502: the graphs are 0 to 501"):
        imported(text, wanted=range(502, 503))


def test_too_many_molecules_are_refused_before_they_are_parsed(monkeypatch):
    monkeypatch.setenv("MDIDM_MAX_GRAPHS", "4")
    monkeypatch.delattr(Molecules, "add")
    with pytest.raises(InputError, match=r"5 (molecules|graphs), above the limit of 4"):
        read(Source("a.csv", table(smiles=FIVE).encode()), max_nodes=100)


def test_without_rdkit_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(InputError, match=r"\.\[chem\]"):
        imported(table(smiles=FIVE))


@pytest.mark.parametrize(
    ("file", "label", "first"),
    [
        ("FreeSolv_SAMPL.csv", "expt", -11.01),
        ("ESOL_delaney-processed.csv", "measured log solubility in mols per litre", -0.77),
        ("BBBP.csv", "p_np", 1),
        ("HIV.csv.gz", "activity", "CI"),
    ],
)
def test_moleculenet_tables_get_their_true_labels(file, label, first, real_data):
    found = read(Source(file, (real_data / "molecules" / file).read_bytes()), wanted=range(50))
    assert found.collection.labels[0] == first
    assert found.collection.labels.tolist() == found.collection.attributes[label].tolist()
    assert any(repr(label) in each for each in found.doubts)


def test_measurements_that_are_no_numbers_get_a_warning(read_one):
    result = read_one("smiles,measured\nCCO,(5.0)\nCCC,(0.9)\nCCN,(1.3)\n")
    assert result.collection.labels is None
    assert result.doubts == (
        "The molecules have no labels. The option target can name 'measured'.",
    )
