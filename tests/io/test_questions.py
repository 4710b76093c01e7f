"""Where the files do not decide between two readings, the user does."""

import networkx as nx
import pytest

import mdidm
from mdidm._drafts import Ambiguous

PATH = "source,target\n0,1\n1,2\n2,3\n"
CLUBS = "who,chess,golf,judo\nAnn,1,0,1\nBob,0,1,1\nCyd,1,1,0\nDev,0,0,1\n"
SQUARE = ",a,b,c\na,0,1,2\nb,1,0,4\nc,2,4,0\n"


@pytest.mark.parametrize(
    ("files", "total"),
    [
        ({"e.csv": "from,to,weight\na,b,1\nb,c,2.5\nc,a,4\n"}, "Summe,alle,7.5\n"),
        ({"e.csv": "from;to;weight\na;b;1\nb;c;2,5\nc;a;4\n"}, "Summe;;7,5\n"),
        ({"e.csv": "from,to,weight\na,b,1\nb,c,2.5\nc,a,4\n"}, ",,7.5\n"),
        ({"e.csv": "graph_id,from,to\ng1,1,2\ng1,2,3\ng2,1,2\n"}, "Total,4,7\n"),
        ({"e.csv": "graph_id,src,dst\n0,0,1\n0,1,2\n1,0,1\n"}, "Total,1,4\n"),
        ({"e.csv": PATH, "n.csv": "id,v,team\n0,1,a\n1,2,b\n2,1,a\n3,5,b\n"}, "Gesamt,9,\n"),
        ({"m.csv": CLUBS}, "Total,2,2,3\n"),
        ({"m.csv": SQUARE}, "Total,3,5,6\n"),
    ],
)
def test_a_row_of_totals_is_a_question_and_can_be_skipped(files, total, read_one):
    last = list(files)[-1]
    totalled = files | {last: files[last] + total}
    with pytest.raises(Ambiguous, match="option totals"):
        read_one(totalled)
    skipped, clean = read_one(totalled, totals="skip"), read_one(files)
    assert list(skipped.collection) == list(clean.collection)
    assert skipped.collection[-1].node_names == clean.collection[-1].node_names
    assert skipped.warnings == clean.warnings
    assert "Rows or columns of totals that were skipped: 1." in skipped.notes


@pytest.mark.parametrize(
    ("totalled", "clean"),
    [
        (",a,b,c,Total\na,0,1,2,3\nb,1,0,4,5\nc,2,4,0,6\nTotal,3,5,6,14\n", SQUARE),
        ("who,chess,golf,judo,All\nAnn,1,0,1,2\nBob,0,1,1,2\nCyd,1,1,0,2\nDev,0,0,1,1\n", CLUBS),
    ],
)
def test_a_matrix_may_have_a_column_of_totals_too(totalled, clean, read_one, arcs):
    with pytest.raises(Ambiguous, match="option totals"):
        read_one(totalled)
    skipped = read_one(totalled, totals="skip")
    assert arcs(skipped.collection[0]) == arcs(read_one(clean).collection[0])
    assert skipped.warnings == ()


def test_a_row_that_happens_to_add_up_can_be_data_and_other_rows_are_never_skipped(read_one):
    edges = "from,to,weight\na,b,1\nb,c,2\n"
    assert read_one(edges + "d,c,3\n", totals="data").report.edges == 3
    assert read_one(edges + "d,c,4\n", totals="skip").report.edges == 3
    assert read_one(edges + "a,c,3\n").report.edges == 3


def people(count):
    rows = "".join(f"{k},p{k}@example.org,{'ab'[k % 2]}\n" for k in range(count))
    edges = "".join(f"{k},{k + 1}\n" for k in range(count - 1))
    return {"e.csv": f"source,target\n{edges}", "n.csv": f"id,email,team\n{rows}"}


@pytest.mark.parametrize("count", [3, 12, 20])
def test_text_that_differs_for_every_node_is_no_feature_unasked(count, read_one):
    with pytest.raises(Ambiguous, match="'email'") as raised:
        read_one(people(count))
    choice = raised.value.choice
    names, categories = (read_one(people(count), **{choice.option: k}) for k in choice.readings)
    assert names.report.features == read_one(people(21)).report.features == ("team=a", "team=b")
    assert len(categories.report.features) == count + 2


def test_a_few_remarks_are_no_feature_unasked(read_one):
    nodes = "id,remark\n0,new\n1,\n2,left in May\n3,see above\n"
    with pytest.raises(Ambiguous, match="No value of 'remark' comes twice"):
        read_one({"e.csv": PATH, "n.csv": nodes})


def test_a_stray_row_below_an_adjacency_matrix_is_named(read_one):
    with pytest.raises(Ambiguous, match="'Mean' is not both one row and one column"):
        read_one(SQUARE + "Mean,1,1.7,2\n")


def test_a_heading_or_an_option_shows_that_distinct_values_are_categories(read_one):
    files = {"e.csv": PATH, "n.csv": "id,element\n0,C\n1,N\n2,O\n3,S\n"}
    assert len(read_one(files).report.features) == 4
    assert len(read_one(people(4), categories="email").report.features) == 6


def test_distinct_text_that_a_program_set_is_a_feature_with_a_warning():
    chain = nx.path_graph(3)
    nx.set_node_attributes(chain, dict(enumerate(["ALA", "GLY", "SER"])), "residue")
    with pytest.warns(UserWarning, match="'residue'"):
        assert mdidm.Graph.from_networkx(chain).n_features == 3


def test_edges_that_mostly_have_their_reverse_are_not_directed_in_silence(read_one):
    text = PATH + "1,0\n2,1\n"
    result = read_one(text)
    assert result.report.directed and "option direction" in result.warnings[0]
    assert read_one(text, direction="directed").warnings == ()
    assert read_one(text + "3,2\n").warnings == ()
