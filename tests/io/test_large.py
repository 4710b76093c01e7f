"""A long table goes through pandas. The plain path, which splits each line, is its twin."""

import gzip
import io

import numpy as np
import openpyxl
import pytest

from mdidm import InputError
from mdidm._io import _bulk, _cells, _edge_list, _files, _workbook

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
    "irregular: edges as tuples": ("", "({0}, {1})\n", ""),
    "irregular: nodes as tuples": ("", "({0}, {3}),({1}, {3})\n", ""),
    "irregular: a comment": ("source,target\n", "{0},{1}\n", "# the end\n"),
    "irregular: a gap": ("source,target,weight\n", "{0},{1},{2}\n", "1,2,\n"),
    "irregular: the header again": ("source,target\n", "a{0},a{1}\n", "source,target\na,b\n"),
}


def table(form, rows=4000):
    rng = np.random.RandomState(0)
    columns = *rng.randint(300, size=(2, rows)), rng.rand(rows), rng.randint(1, 4, size=rows)
    head, line, tail = FORMS[form]
    return head + "".join(map(line.format, *(column.tolist() for column in columns))) + tail


@pytest.mark.parametrize("form", FORMS)
def test_the_fast_path_gives_what_the_plain_one_does(form, read_one, monkeypatch):
    text, parsed = table(form), []
    monkeypatch.setattr(_cells, "GLANCE", len(text))
    plain = read_one(text, direction="directed")
    monkeypatch.setattr(_cells, "GLANCE", len(text) // 3)
    monkeypatch.setattr(_bulk, "_PIECE", 3001)
    monkeypatch.setattr(
        _edge_list, "bulk_columns", lambda *a: parsed.append(_bulk.bulk_columns(*a)) or parsed[-1]
    )
    fast = read_one(text, direction="directed")
    assert [columns is None for columns in parsed] == [form.startswith("irregular")]
    assert (fast.collection.digest, fast.notes) == (plain.collection.digest, plain.notes)


def test_the_option_decimal_holds_for_a_long_table(read_one, monkeypatch):
    monkeypatch.setattr(_cells, "GLANCE", 5000)
    text = "from\tto\tweight\n" + "".join(f"{i}\t{i + 1}\t1.250\n" for i in range(1000))
    assert set(read_one(text, decimal=",").collection[0].weights) == {1250}


def test_a_fault_far_down_has_its_line(read_one, monkeypatch):
    monkeypatch.setattr(_cells, "GLANCE", 10_000)
    with pytest.raises(InputError, match="Line 4002 has 3 fields"):
        read_one(table("numbers") + "1,2,3\n")
    with pytest.raises(InputError, match="Line 4004 lacks a source or a target"):
        read_one(table("names") + "a,,t1\n")
    with pytest.raises(InputError, match="line 4001 is negative"):
        read_one(table("spaces") + "1 2 -1\n")


@pytest.mark.parametrize("row", range(1000, 1012))
@pytest.mark.parametrize(("odd", "fault"), [("1,2,3", "has 3 fields"), ("12345", "lacks a source")])
def test_an_odd_row_is_found_wherever_a_piece_starts(row, odd, fault, read_one, monkeypatch):
    monkeypatch.setattr(_cells, "GLANCE", 3000)
    monkeypatch.setattr(_bulk, "_PIECE", 65)  # eleven rows
    lines = [f"{10 + i % 89},{10 + i % 83}" for i in range(1500)]
    lines[row] = odd
    with pytest.raises(InputError, match=f"Line {row + 2} {fault}"):
        read_one("\n".join(["source,target", *lines]))


def test_pieces_that_are_all_too_wide_are_not_cut_to_fit(read_one, monkeypatch):
    monkeypatch.setattr(_cells, "GLANCE", 3000)
    monkeypatch.setattr(_bulk, "_PIECE", 599)  # a hundred rows
    rows = "".join(f"{10 + i % 89},{10 + i % 83}\n" for i in range(1000))
    with pytest.raises(InputError, match="Line 1002 has 3 fields"):
        read_one("source,target\n" + rows + "1,2,3\n" * 100)


def test_a_long_regular_adjacency_list_is_no_edge_list(read_one, monkeypatch):
    monkeypatch.setattr(_cells, "GLANCE", 5000)
    text = "".join(f"{i} {(i + 1) % 2000} {(i - 1) % 2000}\n" for i in range(2000))
    assert read_one(text).format == "adjacency list"


def test_the_app_refuses_too_many_lines_while_it_unpacks(read_one, zipped, monkeypatch):
    monkeypatch.setattr(_files, "_MOST_LINES", 1000)
    text = b"1,2\n2,3\n" * 600
    for data in (text, gzip.compress(text), zipped({"a.csv": text})):
        with pytest.raises(InputError, match="limit of 1,000 lines"):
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
    monkeypatch.setattr(_workbook, "_GLANCES", [30_000])
    with pytest.raises(InputError, match=r"at least [1-4].. nodes, above the limit of 50"):
        read_one(buffer.getvalue(), max_nodes=50)
