"""Adjacency and incidence matrices, as tables."""

import pytest

from mdidm import InputError
from mdidm._drafts import Ambiguous

MATRIX = [[0, 2, 0, 1], [2, 0, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "0 2 0 1\n2 0 1 0\n0 0 0 0\n1 0 0 0\n",
        ",2,,1\n2,,1,\n0,,,\n1,,,\n",
        ",a,b,c,d\na,0,2,0,1\nb,2,0,1,0\nc,0,0,0,0\nd,1,0,0,0\n",
        "id;A;B;C;D\na;0;2,0;0;1\nb;2;0;1;0\nc;0;0;0;0\nd;1;0;0;0\n",
        "d,b,,c,a\n1,2,a,0,0\n0,0,b,1,2\n0,0,c,0,0\n0,0,d,0,1\n",
        "a b c d\na 0 2 0 1\nb 2 0 1 0\nc 0 0 0 0\nd 1 0 0 0\n",
        "a,b,c,d\n0,2,0,1\n2,0,1,0\n0,0,0,0\n1,0,0,0\n",
        "V1,V2,V3,V4\n0,2,0,1\n2,0,1,0\n0,0,0,0\n1,0,0,0\n",
        "a,0,2,0,1\nb,2,0,1,0\nc,0,0,0,0\nd,1,0,0,0\n",
        "0,1,2,3\n0,2,0,1\n2,0,1,0\n0,0,0,0\n1,0,0,0\n",
        ",0,1,2,3\n0,0,2,0,1\n1,2,0,1,0\n2,0,0,0,0\n3,1,0,0,0\n",
    ],
)
def test_adjacency_matrices(text, read_one):
    assert read_one(text).collection[0].adjacency.toarray().tolist() == MATRIX


@pytest.mark.parametrize(
    "text", ["1,0,1\n0,1,1\n", ",e,f,g\nAnn,1,0,1\nBob,0,1,1\n", "who,e,f,g\nAnn,1,0,1\nBob,0,1,1"]
)
def test_incidence_matrices(text, read_one):
    graph = read_one(text).collection[0]
    assert graph.adjacency.toarray()[:2].tolist() == [[0, 0, 1, 0, 1], [0, 0, 0, 1, 1]]
    assert not graph.directed


CLUBS = "who,chess,golf,judo\nAnn,1,0,1\nBob,0,1,1\nCyd,1,1,0\nDev,0,0,1\n"


def test_an_incidence_matrix_may_have_its_names_anywhere_and_remarks(read_one, arcs):
    rows = [line.split(",") for line in CLUBS.split()]
    moved = "".join(f"{c},{a},{name},{b}\n" for name, a, b, c in rows)
    assert arcs(read_one(moved).collection[0]) == arcs(read_one(CLUBS).collection[0])
    remarked = CLUBS.replace("\n", ",new\n").replace("new", "note", 1)
    with pytest.raises(Ambiguous, match="option layout"):
        read_one(remarked)
    answered = read_one(remarked, layout="incidence")
    assert arcs(answered.collection[0]) == arcs(read_one(CLUBS).collection[0])


@pytest.mark.parametrize(
    "text",
    [
        CLUBS.replace("Ann,1", "Ann,oops"),
        ",a,b,c\na,oops,1,0\nb,1,0,1\nc,0,1,0\n",
        "0,1,0,0\noops,0,1,0\n0,1,0,1\n0,0,1,0\n",
    ],
)
def test_a_stray_entry_of_a_matrix_is_named(text, read_one):
    with pytest.raises(InputError, match="Line 2 has 'oops'"):
        read_one(text)
    assert read_one(text.replace("oops", "n/a")).format.endswith("matrix")


def test_an_edge_list_with_a_column_of_distinct_words_is_no_incidence_matrix(read_one):
    text = "i,j,kind,km\n1,2,rail,3\n2,3,road,5\n1,3,air,2\n3,4,sea,1\n"
    with pytest.raises(Ambiguous, match="option layout"):
        read_one(text)
    assert read_one(text, layout="edges").report.edges == 4


@pytest.mark.parametrize(
    "text",
    [
        "0,0.5,0,3,\n0.5,0,1,0,\n0,1,0,0,\n3,0,0,0,\n0,0,0,0,\n",
        "b,a,c,d,e,\n0.5,0,0,3,0,a\n0,0.5,1,0,0,b\n1,0,0,0,0,c\n0,3,0,0,0,d\n0,0,0,0,0,e\n",
    ],
)
def test_a_last_column_of_blanks_or_names_is_part_of_the_matrix(text, read_one):
    assert read_one(text).collection[0].adjacency.sum(axis=1).tolist() == [3.5, 1.5, 1, 3, 0]


def test_remarks_beside_an_adjacency_matrix_are_left_out(read_one):
    text = ",a,b,c,d,Notes\na,0,2,0,1,new\nb,2,0,1,0,\nc,0,0,0,0,left\nd,1,0,0,0,\n"
    result = read_one(text)
    assert result.collection[0].adjacency.toarray().tolist() == MATRIX
    assert result.warnings == ("Columns of text, which were ignored: 'Notes'.",)


def test_a_table_of_measurements_is_an_incidence_matrix_only_on_request(read_one):
    text = "country,people,area,lakes\nChad,17,1284,2\nPeru,34,1285,9\n"
    with pytest.raises(Ambiguous, match="option layout"):
        read_one(text)
    assert read_one(text, layout="incidence").report.edges == 6
    assert read_one(text.removeprefix("country")).report.edges == 6
