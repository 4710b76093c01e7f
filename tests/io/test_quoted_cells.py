"""Free text in a cell, such as a post, may hold line ends and all that marks a comment."""

import csv
import io

import numpy as np
import pytest

from mdidm import InputError
from mdidm._drafts import Reading
from mdidm._io._table import parse_table

PHRASES = ["so it is", "#tag", "# note", "% of it", "// no", "a, b", "a; b; c", "x\ty", "", "1 2"]
PHRASES += ['5" disk', '"so"', "(0, 1)", "```", "{a: 1}", "a|b", "source,target"]


def written(rows, rng):
    style = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
    stream = io.StringIO()
    csv.writer(stream, delimiter=rng.choice([",", ";", "\t"]), quoting=style).writerows(rows)
    return stream.getvalue()


def post(rng):
    return "\n".join(["Hello", *rng.choice(PHRASES, rng.randint(5)), "#end"][: rng.randint(1, 8)])


@pytest.mark.parametrize("seed", range(40))
def test_an_edge_list_keeps_every_row(seed, read_one, arcs):
    rng = np.random.RandomState(seed)
    edges = [(f"n{i}", f"n{i + 1}") for i in range(rng.randint(3, 12))]
    order = rng.permutation(3)
    rows = [("source", "target", "text"), *((*edge, post(rng)) for edge in edges)]
    text = "# a comment\n" * (seed % 2) + written([[row[k] for k in order] for row in rows], rng)
    graph = read_one(text, relation="text", direction="directed").collection[0]
    assert arcs(graph) == dict.fromkeys(edges, 1)
    assert set(graph.relations) == {row[2].strip() for row in rows[1:]}


@pytest.mark.parametrize("seed", range(10))
def test_a_table_of_molecules_keeps_every_row(seed, read_one):
    pytest.importorskip("rdkit")
    rng = np.random.RandomState(seed)
    rows = [("smiles", "note", "label"), *(("C" * n, post(rng), n % 2) for n in range(1, 7))]
    found = read_one(written(rows, rng)).collection
    assert [graph.n_nodes for graph in found] == [1, 2, 3, 4, 5, 6]
    assert list(found.labels) == [1, 0, 1, 0, 1, 0]


def test_a_fault_below_a_long_cell_has_its_line(read_one):
    with pytest.raises(InputError, match="Line 6 has 4 fields"):
        read_one('source,target,text\na,b,"one\n#two\nthree"\n# a comment\nb,c,d,e\n')


def test_a_quote_in_a_comment_opens_no_cell(read_one, arcs):
    text = 'source,target\n# ids,"as given\na,b\n# and so on"\nb,c\n'
    assert set(arcs(read_one(text, direction="directed").collection[0])) == {("a", "b"), ("b", "c")}


def test_between_spaces_a_quoted_cell_may_span_lines_too(read_one):
    text = 'from to type\na b "so"\nb c "one\ntwo three four"\n'
    assert set(read_one(text).collection[0].relations) == {"so", "one\ntwo three four"}
    graph = read_one('# the "old\n# ones"\n"a b" c\nc "d e"\n').collection[0]
    assert graph.node_names == ("a b", "c", "d e")


@pytest.mark.parametrize("seed", range(30))
def test_the_parser_splits_as_the_csv_module_does(seed):
    rng = np.random.RandomState(seed)
    cells = [*PHRASES, "é", "007", *(post(rng) for _ in range(3))]
    rows = [[f"n{i}", *rng.choice(cells, rng.randint(1, 5))] for i in range(rng.randint(1, 9))]
    text = written(rows, rng).replace("\r\n", "\n")
    delimiter = text.replace('"', "")[2]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    expected = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    table = parse_table(text, Reading(), delimiter)
    assert table.rows == [row for row, _ in expected]
    assert table.lines.tolist() == [1, *(last + 1 for _, last in expected[:-1])]
