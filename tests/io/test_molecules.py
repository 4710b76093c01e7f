"""Tables of SMILES and SDF files: their molecules, names and labels."""

import io
import sys
import warnings

import numpy as np
import pandas as pd
import pytest

import mdidm
from mdidm import InputError
from mdidm._graphs import Molecules, canonical_smiles
from mdidm._io import Source, read

Chem = pytest.importorskip("rdkit.Chem")

FIVE = ["CCO", "CC(=O)O", "c1ccncc1", "CCCl", "CC(C)N"]
BITS, AMOUNTS, OTHERS = [0, 1, 0, 1, 1], [1.1, 0.4, -0.3, -1.0, -1.7], [4.5, 2.5, 0.1, 9.5, 3.0]


def table(delimiter=",", **columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def imported(text, name="data.csv", wanted=None, **options):
    return read(Source(name, text.encode()), options, wanted=wanted)


def together(files, **options):
    return read([Source(name, text.encode()) for name, text in files.items()], options)


def sdf(texts, titles="abcde", **fields):
    records = []
    for row, (text, title) in enumerate(zip(texts, titles, strict=False)):
        molecule = Chem.MolFromSmiles(text)
        molecule.SetProp("_Name", title.strip())
        data = "".join(f"> <{key}>\n{column[row]}\n\n" for key, column in fields.items())
        records.append(Chem.MolToMolBlock(molecule) + data + "$$$$\n")
    return "".join(records)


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
        ({"label": ["on", "NA", "off", "none", "on"]}, "label", False),
        ({"calc": OTHERS, "expt": AMOUNTS}, "expt", True),
        ({"MolWt": OTHERS, "logD": AMOUNTS}, "logD", True),
        ({"solubility": [1.1, "", -0.3, "NA", -1.7], "mass": OTHERS}, "solubility", True),
        ({"NR-AR": [0, "", 1, 0, ""], "mol_id": list("abcde")}, "NR-AR", True),
        ({"Target": ["MKT", "MAL", "MKT", "MQQ", "MAL"], "Y": AMOUNTS}, "Y", False),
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
    assert any(f"guessed to be the column {label!r}" in each for each in found.warnings) == guessed


@pytest.mark.parametrize(
    "columns",
    [
        {"NR-AR": [0, "", 1, 0, ""], "NR-ER": BITS},
        {"entry": [512, 27, 99, 3, 40], "pKa": AMOUNTS},
        {"label": BITS, "y": AMOUNTS},
        {"expt logP": OTHERS, "expt logS": AMOUNTS},
        {"toxic": list("ynyny"), "logD": AMOUNTS},
    ],
)
def test_no_label_is_picked_from_among_equals(columns):
    with pytest.raises(InputError, match="option target to '{}'.*'{}'".format(*columns)):
        imported(table(smiles=FIVE, **columns))


def test_the_question_about_labels_can_be_answered():
    text = table(smiles=FIVE, predicted=OTHERS, logD=AMOUNTS, passes=BITS)
    with pytest.raises(InputError, match=r"option target to 'logD'.*'passes'"):
        imported(text)
    found = imported(text, target="passes")
    assert (found.collection.labels.tolist(), found.warnings) == (BITS, ())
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
    assert any("'>100' for 'CC(=O)O'" in each for each in found.warnings)
    with pytest.raises(InputError, match="'CCO' is inf"):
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
    assert [each[:18] for each in found.warnings] == ["Line 4 was skipped"]


@pytest.mark.parametrize("header", ["smiles\n", ""])
def test_a_cell_with_a_space_is_not_ethane_in_a_table_of_one_column(header):
    found = imported(header + "\n".join(["CC O", *FIVE]))
    assert sizes(found) == [3, 4, 6, 3, 4]
    assert "'CC O' is not valid SMILES" in found.warnings[0]


def test_a_table_without_a_valid_row_is_refused():
    with pytest.raises(InputError, match=r"no usable molecule. As for line 2, 'CC\(O' is not"):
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
    assert [each[:18] for each in found.warnings] == warnings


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
    assert "1 molecule, first in line 3" in found.warnings[0]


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
    assert any(repr(label) in each for each in found.warnings)


def test_measurements_that_are_no_numbers_get_a_warning(read_one):
    result = read_one("smiles,measured\nCCO,(5.0)\nCCC,(0.9)\nCCN,(1.3)\n")
    assert result.collection.labels is None
    assert result.warnings == ("There are no labels. The option target can name 'measured'.",)


def test_classes_that_are_mostly_numbers_can_stay_text():
    text = table(smiles=FIVE, hazard=[1, "2a", 3, 1, 3])
    assert "option categories" in imported(text).warnings[-1]
    labels = imported(text, categories="hazard").collection.labels
    assert labels.tolist() == ["1", "2a", "3", "1", "3"]


def test_rows_are_those_that_pandas_gives():
    text = 'smiles,note\nCCO,a\n\n,\nC(,b\nCCN,"two\nlines"\n# later\n,c\nCCC,d\n'
    graphs = imported(text).collection
    assert pd.read_csv(io.StringIO(text)).smiles[graphs.rows].tolist() == ["CCO", "CCN", "CCC"]
    assert imported(text, wanted=range(2, 3)).collection.rows.tolist() == [6]
    both = together({"a.csv": "smiles\nCCO\nC(\n", "b.csv": "smiles\nCCN\n"})
    assert both.collection.rows.tolist() == [0, 2]
    assert both.warnings == ("Line 3 of a.csv was skipped: 'C(' is not valid SMILES.",)


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_an_assay_with_a_source_and_a_target_is_molecules(delimiter):
    about = {"source": ["Lit", "Lab"] * 2 + ["Lit"], "target": ["EGFR", "ABL1"] * 2 + ["KIT"]}
    text = table(delimiter, **about, smiles=FIVE, measured=AMOUNTS)
    assert imported(text).collection.labels.tolist() == AMOUNTS
    assert sizes(imported(text, layout="edges", weight="none")) == [5]
    named = table(delimiter, **about, structure=FIVE, measured=AMOUNTS)
    assert len(imported(named, smiles="structure").collection) == 5


def test_edges_whose_ends_have_smiles_are_edges():
    ends = {"source": list("abcde"), "target": list("bcdea")}
    assert sizes(imported(table(**ends, source_smiles=FIVE, target_smiles=FIVE[::-1]))) == [5]


@pytest.mark.parametrize("fault", ["", "x\n", sdf([""]).removesuffix("$$$$\n")])
def test_an_unusable_record_is_skipped_with_its_number(fault):
    found = imported(sdf(FIVE[:2], y=[1, 2]) + fault + "$$$$\n" + sdf(FIVE[2:3], y=[4]), "a.sdf")
    assert (found.collection.rows.tolist(), found.collection.labels.tolist()) == (
        [0, 1, 3],
        [1, 2, 4],
    )
    assert found.warnings == ("Record 3 was skipped: it is damaged or has no atoms.",)


def test_an_sdf_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="cut short in record 5"):
        imported(sdf(FIVE)[:-60], "a.sdf")


@pytest.mark.parametrize(
    ("side", "labels"),
    [
        ("key,logP\nd,4\nc,3\nb,7\na,1\n", [1, 3, 4]),
        ("logP\tkey\n4\td\n1\ta\n9\tz\n2\tb\n", [1, np.nan, 4]),
        ("Assay report,\n,\nkey,y\nd,4\nc,3\na,1\n", [1, 3, 4]),
        ("d 4\nc 3\na 1\n", [1, 3, 4]),
        ("logP\n1.5\n2\n3\n4\n", [1.5, 3, 4]),
        ("1\n0\n0\n1\n", [1, 0, 1]),
    ],
)
def test_an_sdf_takes_its_labels_from_a_side_table(side, labels):
    found = together({"labels.csv": side, "set.sdf": sdf(["CCO", "", "CCN", "CCC"])})
    np.testing.assert_equal(found.collection.labels, labels)


def test_a_side_table_must_fit_and_may_repeat_the_smiles():
    with pytest.raises(InputError, match=r"2 rows for the 5 records of set\.sdf"):
        together({"set.sdf": sdf(FIVE), "y.csv": "y\n1\n2\n"})
    with pytest.raises(InputError, match="Line 4 repeats the id 'a'"):
        together({"set.sdf": sdf(FIVE[:2]), "y.csv": "id,y\na,1\nb,2\na,3\n"})
    side = table(id=list("abcde"), smiles=FIVE, u=AMOUNTS, v=OTHERS)
    found = together({"set.sdf": sdf(FIVE), "set.sdf.csv": side}, target="v")
    assert found.collection.labels.tolist() == OTHERS


@pytest.mark.parametrize("name", ["train_val", "trainval", "TrainValid", "train+val"])
def test_training_and_validation_together_are_the_training_set(name):
    files = {f"{name}.csv": table(smiles=FIVE, y=BITS), "test.csv": "smiles\nCCBr\n"}
    graphs = together(files).collection
    assert graphs.attributes["split"].tolist() == ["train"] * 5 + ["test"]
    assert len({graph.feature_names for graph in graphs}) == 1
    assert graphs.labelled.tolist() == [True] * 5 + [False]
    graphs = imported(table(smiles=FIVE, part=[name] * 4 + ["Test"])).collection
    assert (graphs.attributes["split"].tolist(), graphs.labels) == (["train"] * 4 + ["test"], None)


def test_only_one_column_of_nothing_but_splits_is_the_split():
    parts = ["train", "train", "test", "test", "train"]
    names = [f"{part}_{row}" for row, part in enumerate(parts)]
    assert "split" not in imported(table(smiles=FIVE, code=names)).collection.attributes
    found = imported(table(smiles=FIVE, scaffold=parts, time=parts[::-1]))
    assert "split" not in found.collection.attributes
    assert "'scaffold', 'time' are all splits" in found.warnings[0]


@pytest.mark.parametrize("extension", ["|&1:1|", "|&1:1,3|", "|$;;;;;R$|"])
@pytest.mark.parametrize("gap", [" ", "\t"])
@pytest.mark.parametrize("file", ["a.smi", "a.txt"])
def test_the_part_between_bars_belongs_to_the_smiles(extension, gap, file):
    text = "C[C@H](O)[C@H](N)F"
    lines = [f"{text} {extension}{gap}one", f"{text} {extension}{gap}two", f"CCO{gap}three"]
    graphs = imported("\n".join(lines), file).collection
    assert graphs.attributes["column 2"].tolist() == ["one", "two", "three"]
    assert canonical_smiles(graphs[0]) == Chem.CanonSmiles(f"{text} {extension}")


def test_a_table_gives_the_bonds_of_rdkits_own_molecules(tmp_path):
    from rdkit import Chem

    odd = ["N->[Pt]<-N", "CN(C)(C)[Fe]", "[Rh]$[Rh]", "C~C", "CN(=O)=O", "C" * 300, "O"]
    texts = ["N#Cc1ccccc1C=O", "C1=CC=CN1", "[H]OC.[2H]Cl", *odd]
    (tmp_path / "m.smi").write_text("\n".join(texts))
    for text, graph in zip(texts, mdidm.load_collection(tmp_path / "m.smi"), strict=True):
        expected = {}
        for bond in Chem.MolFromSmiles(text).GetBonds():
            ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            expected[ends] = expected[ends[::-1]] = f"bond={bond.GetBondType().name.lower()}"
        kinds = [graph.edge_feature_names[row.argmax()] for row in graph.edge_features]
        assert dict(zip(zip(*graph.edges, strict=True), kinds, strict=True)) == expected


def test_titles_with_slashes_find_their_own_rows_in_any_column():
    side = "name,y,key\nfirst,1,R/1\nsecond,2,S/1\n"
    found = together({"set.sdf": sdf(FIVE[:2], ["S/1", "R/1"]), "y.csv": side})
    assert found.collection.labels.tolist() == [2, 1]


def test_a_title_that_mentions_smiles_is_no_header():
    assert sizes(imported("Table of SMILES\n" + table(smiles=FIVE, y=BITS))) == [3, 4, 6, 3, 4]
