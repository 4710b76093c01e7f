"""Long tables: whole columns are converted at once, with the same result as cell by cell."""

import gzip
import io
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from mdidm import InputError
from mdidm._io import _cells, _files, _formats, _table

FORMS = {
    "numbers": ("source,target\n", "{0},{1}\n", ""),
    "large numbers": ("source,target\n", "{0}000001,-{1}1\n", ""),
    "SNAP": ("# Directed graph\n# FromNodeId\tToNodeId\n", "{0}\t{1}\n", ""),
    "spaces": ("", "{0}  {1} {2!r}\n", ""),
    "names": ("A title,,\n\nfrom,to,type\n", 'é {0}, "é {1}",t{3}\n', ""),
    "a late name": ("source,target\n", "{0},{1}\n", "x,1\n"),
    "late spellings": ("source,target\n", "a{0},b{1}\n", "b1 ,a1\t\n7.0,7\nNA,Ann\nann,a2\n"),
    "a late 007": ("source,target\n", "{0},{1}\n", "007,7\n"),
    "a late fraction": ("source,target,weight\n", "{0},{1},{3}\n", "1,2,0.5\n"),
    "decimal commas": ("from;to;weight\n", "{0};{1};{3},5\n", ""),
    "line ends in quotes": ("source,target,type\n", '{0},{1},"a\nlong\nnote {3}"\n', ""),
    "a stray quote": ('source,target\na,5" disk\nb,3" disk\n', "a{0},a{1}\n", 'a,8" disk\n'),
    "graphs": ("graph_id,src,dst\n", "{3},{0},{1}\n", "\n0,1,2"),
    "times": ("", "160000000{3} {0} {1}\n", ""),
    "edges as tuples": ("", "({0}, {1})\n", ""),
    "nodes as tuples": ("", "({0}, {3}),({1}, {3})\n", ""),
    "a comment": ("source,target\n", "{0},{1}\n", "# the end\n"),
    "a gap": ("source,target,weight\n", "{0},{1},{2}\n", "1,2,\n"),
    "the header again": ("source,target\n", "a{0},a{1}\n", "source,target\na,b\n"),
}


def table(form, rows=4000):
    rng = np.random.RandomState(0)
    columns = *rng.randint(300, size=(2, rows)), rng.rand(rows), rng.randint(1, 4, size=rows)
    head, line, tail = FORMS[form]
    return head + "".join(map(line.format, *(column.tolist() for column in columns))) + tail


@pytest.mark.parametrize("form", FORMS)
def test_the_fast_conversions_give_what_the_plain_ones_do(form, read_one, monkeypatch):
    def cell_by_cell(table, columns, reading, name=""):
        return _cells.values(table.column(*columns), table.delimiter, reading, name)

    fast = read_one(table(form), direction="directed")
    monkeypatch.setattr(_table, "_plain_integers", lambda texts: None)
    monkeypatch.setattr(_table.Table, "values", cell_by_cell)
    plain = read_one(table(form), direction="directed")
    assert (fast.collection.digest, fast.notes) == (plain.collection.digest, plain.notes)
    assert fast.report.nodes >= 300


@pytest.mark.parametrize("rows", [3, 40_000])
@pytest.mark.parametrize("mark", [",", " "])
def test_ids_are_the_same_in_a_short_table_and_a_long_one(rows, mark, read_one):
    edges = [("source", "target"), *((i, i + 1) for i in range(rows)), (7, 1000)]
    edges += [("+7", "1e3"), ("007", "7.0"), ("1.000e+03", "-7")]
    graph = read_one("".join(f"{u}{mark}{v}\n" for u, v in edges)).collection[0]
    numbers = {*map(str, range(rows + 1)), "7", "1000"}
    assert set(graph.node_names) - numbers == {"+7", "1e3", "007", "-7"}


def test_reading_text_does_not_import_pandas():
    texts = [table(form).encode() for form in FORMS]
    program = f"""
import sys
from mdidm._io import Source, read
for text in {texts}:
    read(Source("file", text), dict(direction="directed"))
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-"], input=program.encode(), check=True)


def test_the_option_decimal_holds_for_a_long_table(read_one):
    text = "from\tto\tweight\n" + "".join(f"{i}\t{i + 1}\t1.250\n" for i in range(1000))
    assert set(read_one(text, decimal=",").collection[0].weights) == {1250}


def test_a_fault_far_down_has_its_line(read_one):
    with pytest.raises(InputError, match="Line 4002 has 3 fields"):
        read_one(table("numbers") + "1,2,3\n")
    with pytest.raises(InputError, match="Line 4004 lacks a source or a target"):
        read_one(table("names") + "a,,t1\n")
    with pytest.raises(InputError, match="line 4001 is negative"):
        read_one(table("spaces") + "1 2 -1\n")


def test_a_long_regular_adjacency_list_is_no_edge_list(read_one):
    text = "".join(f"{i} {(i + 1) % 2000} {(i - 1) % 2000}\n" for i in range(2000))
    assert read_one(text).format == "adjacency list"


def test_the_app_refuses_too_many_lines_while_it_unpacks(read_one, zipped, monkeypatch):
    monkeypatch.setattr(_files, "MOST_LINES", 1000)
    text = b"1,2\n2,3\n" * 600
    for data in (text, gzip.compress(text), zipped({"a.csv": text})):
        with pytest.raises(InputError, match="lines, above the limit of 1,000"):
            read_one(data, max_nodes=10)
    assert read_one(text).report.nodes == 3


def test_what_memory_cannot_hold_is_refused_before_it_is_parsed(read_one, monkeypatch):
    monkeypatch.setattr("mdidm._limits._free_memory", lambda: 60e6)
    with pytest.raises(InputError, match=r"1,000,000 lines needs about 0\.1 GB"):
        read_one(gzip.compress(b"1,2\n2,3\n" * 500_000))


def test_a_workbook_past_the_node_limit_is_refused_by_its_first_rows(read_one, monkeypatch):
    book = openpyxl.Workbook()
    for row in [["from", "to"], *([f"n{i}", f"n{i + 1}"] for i in range(2000)), ["=A1", "x"]]:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    monkeypatch.setattr(_formats, "_BEGINNINGS", [30_000])
    with pytest.raises(InputError, match=r"at least [1-4].. nodes, above the limit of 50"):
        read_one(buffer.getvalue(), max_nodes=50)


def test_a_long_list_whose_first_sources_all_differ_is_no_node_table(read_one):
    text = "u,v\n" + "".join(f"{u % 25_000},{u + 30_000}\n" for u in range(26_000))
    assert read_one(text).report.edges == 26_000
