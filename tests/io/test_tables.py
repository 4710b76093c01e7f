import gzip
import io

import numpy as np
import openpyxl
import pytest

import mdidm
from mdidm import InputError
from mdidm._drafts import Ambiguous


def both_ways(edges):
    return edges | {(v, u): weight for (u, v), weight in edges.items()}


CLEAN = "Source,Target,Weight\nZoë Ann,007,0.5\n007,NA,1250.25\nNA,7,2\n"
EDGES = both_ways({("Zoë Ann", "007"): 0.5, ("007", "NA"): 1250.25, ("NA", "7"): 2})
SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "upper case": CLEAN.replace("Source,Target,Weight", "SOURCE,TARGET,WEIGHT"),
    "no header": CLEAN.partition("\n")[2],
    "other header": CLEAN.replace("Source,Target", "Caller,Callee"),
    "title": "My network,,\n\n" + CLEAN,
    "comments": "# made today\n" + CLEAN + "\n,,\n% the end\n",
    "no-break space": CLEAN.replace(" ", "\xa0"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308"),
    "reordered": "weight,to,from\n0.5,007,Zoë Ann\n1250.25,NA,007\n2,7,NA\n",
    "spaces and quotes": '"Zoë Ann"  007 0.5\n007 NA 1250.25\nNA 7 2\n',
    "row numbers": ",source,target,weight\n0,Zoë Ann,007,0.5\n1,007,NA,1250.25\n2,NA,7,2\n",
    "networkx": "'Zoë Ann' 007 {'weight': 0.5}\n007 NA {'weight': 1250.25}\nNA 7 {'weight': 2}\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_an_edge_list_reads_the_same_however_it_is_saved(form, read_one, arcs):
    assert arcs(read_one(SAVED[form]).collection[0]) == EDGES


def test_a_workbook_with_edges_nodes_and_notes(read_one, arcs):
    book = openpyxl.Workbook()
    book.active.append(["About this study"])
    sheets = {
        "Sheet2": [["Id", "group"], [1, 7], [2, 8], [3, 7]],
        "Sheet3": [["Source", "Target", "Weight"], [1, 2.0, 0.5]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    (graph,) = read_one(buffer.getvalue()).collection
    assert arcs(graph) == both_ways({("1", "2"): 0.5})
    assert (graph.n_nodes, graph.feature_names) == (3, ("group=7", "group=8"))


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("1 2\n2 3\n3 4\n", False),
        ("1 2\n2 1\n2 3\n3 2\n3 4\n", True),
        ("a b 1\nb a 2\nb c 1\n", True),
        ("# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", True),
        ("% asym unweighted\n1 2\n2 3\n", True),
        ("Source,Target,Type\na,b,Directed\n", True),
        ("Source,Target,Type\na,b,Undirected\n", False),
    ],
)
def test_direction_is_declared_or_inferred_and_can_be_switched(text, directed, read_one):
    result = read_one(text)
    assert result.report.directed is directed
    assert "direction" in [choice.option for choice in result.choices]
    other = "undirected" if directed else "directed"
    assert read_one(text, direction=other).report.directed is not directed


def test_konect_bipartite_columns_are_different_nodes(read_one):
    report = read_one("% bip unweighted\n1 1\n1 2\n2 1\n").report
    assert (report.nodes, report.edges) == (4, 3)


def test_timestamps_are_not_weights(read_one):
    graph = read_one("1 2 1082040961\n2 3 1082155839\n3 4 1082414391\n4 5 1082439619").collection[0]
    assert set(graph.adjacency.data) == {1}


@pytest.mark.parametrize(
    "text",
    [
        "a -> b\nb -> c",
        "a\tlikes\tb\nb\towes\tc",
        ",0,1\n0,a,b\n1,b,c",
        "Graph: a test\nfrom to\na b\nb c",
    ],
)
def test_the_ends_are_not_always_in_the_first_columns_and_rows(text, read_one):
    graph = read_one(text).collection[0]
    assert (graph.node_names, graph.n_edges) == (("a", "b", "c"), 2)


def test_a_cycle_is_not_the_node_table_of_another_graph(read_one):
    assert read_one({"a": "0 1\n0 2\n1 2\n", "b": "0 1\n1 2\n2 3\n3 0\n"}).report.graphs == 2


def test_hashtags_can_be_nodes(read_one):
    graph = read_one("source,target\n#a,#b\n#b,#c\n").collection[0]
    assert graph.node_names == ("#a", "#b", "#c")


def test_repeated_edges(read_one, arcs):
    text = "source,target\na,b\na,b\nb,c\n"
    assert arcs(read_one(text).collection[0])["b", "a"] == 1
    assert "Repeated edges that were counted once: 1." in read_one(text).report.notes
    assert arcs(read_one(text, duplicates="sum").collection[0])["b", "a"] == 2
    assert arcs(read_one("from,to,weight\na,b,1\na,b,2\nb,c,1").collection[0])["b", "a"] == 3


def test_edge_labels_become_relations_and_features(read_one):
    graph = read_one("source,target,type,km\na,b,rail,3\na,b,road,5\nb,c,road,2\n").collection[0]
    assert graph.adjacency[0, 1] == 2
    assert {k: v[0, 1] for k, v in graph.relations.items()} == {"rail": 1, "road": 1}
    assert graph.edge_feature_names == ("type=rail", "type=road", "km")
    assert graph.edge_features.tolist() == [[1, 1, 4], [1, 1, 4], [0, 1, 2], [0, 1, 2]]


def test_the_user_is_told_what_became_of_an_extra_column(read_one):
    text = "source,target,remark,km\na,b,old,3\na,b,new,5\nb,c,new,2\n"
    report = read_one(text).report
    assert ["guessed to be 'remark'" in warning for warning in report.warnings] == [True]
    assert "Edge features, which distances use only on request: 'remark', 'km'." in report.notes
    assert "Edges that repeat in another relation, whose weights were added up: 1." in report.notes
    assert not read_one(text, relation="remark").report.warnings
    assert not read_one(text.replace("remark", "type")).report.warnings


def test_a_missing_weight_in_a_table_is_1_with_a_warning(read_one):
    result = read_one("source,target,weight\na,b,2\nb,c,n/a\n")
    assert result.collection[0].weights.tolist() == [2, 2, 1, 1]
    assert result.warnings == (
        "'weight' is missing for the edge from node 'b' to node 'c' in line 3.",
    )


def test_remarks_on_nodes_become_a_feature_with_a_warning(read_one):
    files = {
        "edges.csv": "source,target\na,b\n",
        "nodes.csv": "id,age,Remarks\na,3,checked\nb,4,\n",
    }
    assert ["features include 'Remarks'" in doubt for doubt in read_one(files).warnings] == [True]
    assert not any("include" in doubt for doubt in read_one(files, features="age").warnings)


def test_an_edge_label_of_very_many_values_is_left_out(read_one):
    result = read_one("source,target,type\n" + "".join(f"{i},{i + 1},t{i}\n" for i in range(99)))
    assert not result.collection[0].relations
    assert any("ignored" in note and "'type'" in note for note in result.report.notes)


def test_negative_weights_can_be_two_relations(read_one):
    text = "source,target,weight\na,b,-2\nb,c,1\n"
    with pytest.raises(Ambiguous, match=r"line 2 is negative.*'relations'"):
        read_one(text)
    relations = read_one(text, negative="relations").collection[0].relations
    assert {k: v.sum() for k, v in relations.items()} == {"negative": 4, "positive": 2}


@pytest.mark.parametrize(
    ("text", "option", "sizes"),
    [
        ("Mentor,Pupil\nAnn,Bob\nBob,Cyd\nCyd,Ann\n", "header", {"yes": 6, "no": 8}),
        ('source,target,weight\na,b,"1,250"\n', "decimal", {",": 2.5, ".": 2500}),
        ("1 2\n2 1\n2 3\n3 4\n", "direction", {"undirected": 6, "directed": 4}),
        ("u,v\na,b\nb,c\n", "header", {"yes": 4, "no": 6}),
        ("4 3\n1 2\n1 3\n1 4\n", "header", {"yes": 6, "no": 8}),
        ("0 1 2\n3 0 4\n5 6 0\n", "layout", {"edges": 12, "adjacency": 21}),
    ],
)
def test_an_ambiguous_file_offers_both_readings(text, option, sizes, read_one):
    with pytest.raises(Ambiguous, match=f"^file: .*{option}") as caught:
        read_one(text)
    assert (caught.value.choice.option, set(caught.value.choice.readings)) == (option, set(sizes))
    for value, total in sizes.items():
        assert read_one(text, **{option: value}).collection[0].adjacency.sum() == total


def test_near_spellings_are_pointed_out(read_one):
    assert "'Bob' and 'bob'" in read_one("from,to\nAnn,Bob\nbob,Cyd\n").warnings[0]


NODES = "Id,Label,group,score,size,x,y\nc,Cy,10,0.5,1,0,0\na,Al,2,1.5,1,0,1\nb,Bo,2,3,1,1,0\n"


def test_a_node_table_gives_names_features_and_isolated_nodes(read_one, arcs):
    files = {"one": NODES, "two": "Source,Target\na,b\n"}
    graph = read_one(files).collection[0]
    assert arcs(graph) == both_ways({("Al", "Bo"): 1})
    assert graph.feature_names == ("group=2", "group=10", "score")
    assert graph.features.tolist() == [[0, 1, 0.5], [1, 0, 1.5], [1, 0, 3]]
    assert graph.node_attributes["group"].tolist() == ["10", "2", "2"]
    chosen = read_one(files, features="size, degree").collection[0]
    assert chosen.features.tolist() == [[1, 0], [1, 1], [1, 1]]


def test_the_order_of_categories_does_not_change_a_distance(read_one):
    def graph(nodes):
        return read_one({"edges": "source,target\na,b\nb,c\n", "nodes": nodes}).collection[0]

    first, second = graph("id,group\na,1\nb,2\nc,3"), graph("id,group\nc,3\na,1\nb,2")
    other = graph("id,group\na,3\nb,3\nc,9")
    assert mdidm.distance(first, second) == pytest.approx(0, abs=1e-12)
    assert mdidm.distance(first, other) == pytest.approx(mdidm.distance(second, other))
    assert mdidm.distance(first, other) > 0


def test_a_zip_of_files_is_a_collection(read_one, zipped):
    files = {
        "g10-edges.csv": "source,target\na,b\n",
        "g10-nodes.csv": "id\na\nb\nc\n",
        "g2.txt": "1 2\n2 3\n3 4\n4 1\n",
        "__MACOSX/._g2.txt": b"\0\5",
        "README.md": "About",
    }
    assert [g.n_nodes for g in read_one(zipped(files)).collection] == [4, 3]


def test_labels_come_from_a_table_of_files_or_from_folders(read_one, zipped):
    path = "1 2\n2 3\n3 4\n"
    files = {"a.txt": path, "b.txt": path, "labels.csv": "file,class\nb.txt,1\na.txt,0\n"}
    assert read_one(zipped(files)).collection.labels.tolist() == [0, 1]
    files = {"x/a.txt": path, "x/b.txt": path, "y/a.txt": path}
    assert read_one(zipped(files)).collection.labels.tolist() == ["x", "x", "y"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("0,1,0,1\n1,0,1\n0,1,0,0\n1,0,0,0\n", "file: .*ragged: line 2"),
        ("0,1,0,1\n1,0,inf,0\n0,1,0,0\n1,0,0,0\n", "Line 2, column 3"),
        ("0,1,0,1\n1,0,1,0\n0,1,0,0\n", "What kind of table"),
        ("source,target\na,b\nc\n", "Line 3"),
        ("source,target\na,b\nc,d,e\n", "Line 3 has 3 fields"),
        ('source,target\na,"b\nc,d\n', "Line 2.*quote"),
        ("source,target,weight\na,b,heavy\n", "line 2 is 'heavy'"),
        ("Target,Weight\na,1\nb,2\n", "only one of"),
        (NODES, "node table"),
        ({"e": "source,target\na,z\n", "n": NODES}, "n: Unknown node 'z'.*line 2"),
        ({"e": "source,target\na,b\n", "n": NODES.replace("1.5", "nan")}, "'score' of node 'a'"),
        ({"e": "source,target\na,b\n", "n": NODES.replace("1.5", "1.5x")}, "'1.5x'"),
        ({"e": "source,target\na,b\n", "n": NODES + "a,Al,2,1,1,1,1"}, "Line 5 repeats"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(files, message, read_one):
    with pytest.raises(InputError, match=message):
        read_one(files)


@pytest.mark.parametrize("seed", range(10))
def test_numpy_text_files_read_back(seed, read_one):
    rng = np.random.RandomState(seed)
    matrix = rng.rand(6, 6) * (rng.rand(6, 6) < 0.6)
    np.savetxt(dense := io.BytesIO(), matrix)
    assert (read_one(dense.getvalue()).collection[0].adjacency.toarray() == matrix).all()
    np.savetxt(pairs := io.BytesIO(), np.c_[np.argwhere(matrix), matrix[matrix > 0]])
    graph = read_one(pairs.getvalue(), direction="directed").collection[0]
    assert (graph.adjacency.toarray() == matrix).all()


def test_a_stray_among_measured_labels_is_missing_and_named(read_one):
    edges = "graph_id,from,to\n0,a,b\n1,a,b\n2,a,b\n"
    files = {"e.csv": edges, "g.csv": "graph_id,y\n0,0.5\n1,1.5\n2,(2.25)\n"}
    result = read_one(files)
    np.testing.assert_equal(result.collection.labels, [0.5, 1.5, np.nan])
    assert "'(2.25)'" in result.warnings[0]
    assert read_one(files, categories="y").collection.labels.tolist() == ["0.5", "1.5", "(2.25)"]


def test_bytes_that_no_encoding_fits_are_never_replaced(read_one):
    for byte in range(128, 256):
        try:
            names = read_one(b"from,to\na%c,b\n" % byte).collection[0].node_names
        except Ambiguous:
            continue
        assert "\ufffd" not in names[0]


def test_row_numbers_as_r_writes_them_are_no_nodes(read_one):
    graph = read_one('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n').collection[0]
    assert graph.node_names == ("a", "b", "c")


def test_graphs_whose_ids_end_alike_get_their_own_labels(read_one):
    files = {"e.csv": "graph,from,to\nx/1,a,b\ny/1,a,b\n", "g.csv": "graph,label\nx/1,3\ny/1,4\n"}
    assert read_one(files).collection.labels.tolist() == [3, 4]


@pytest.mark.parametrize("data", [b"", b"\x81\x8d\x00"])
def test_a_file_that_is_no_text_logs_nothing(data, read_one, caplog):
    with pytest.raises(InputError, match=r"empty|binary"):
        read_one(data)
    assert not caplog.records


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#NAME?"])
def test_a_spreadsheets_error_value_is_no_comment(error, read_one):
    with pytest.raises(InputError, match=r"Line 1 has '#.*not a number"):
        read_one(f"{error},1,0,1\n1,0,1,0\n0,1,0,1\n1,0,1,0\n")
    result = read_one(f"{error},2\n2,3\n3,4\n")
    assert result.report.edges == 3 and error in result.warnings[0]


@pytest.mark.parametrize(
    "date", ["2024-01-15", "2024/01/15", "15.1.2024", "15 Jan 2024", "January 15, 2024"]
)
def test_dates_are_no_relations_however_they_are_written(date, read_one):
    result = read_one(f"from;to;when\na;b;{date}\n")
    assert result.warnings == ("Columns of dates, which were ignored: 'when'.",)


def test_a_word_among_the_numbers_of_an_edge_feature_is_told_of(read_one):
    result = read_one("from,to,type,km\na,b,x,3.5\nb,c,x,(5)\nc,d,y,20\n")
    assert "values of 'km' are numbers, but '(5)'" in result.warnings[0]


def test_weights_under_another_name_are_a_question(read_one):
    text = "from,to,count\na,b,2\n"
    with pytest.raises(Ambiguous, match="option weight to 'count'"):
        read_one(text)
    assert read_one(text, weight="count").collection[0].weights.tolist() == [2, 2]
    (plain,) = read_one(text, weight="none").collection
    assert (plain.weights.tolist(), plain.edge_feature_names) == ([1, 1], ("count",))
    assert not read_one(text.replace("count", "Weight")).warnings


def test_a_fault_in_a_node_table_is_not_blamed_on_the_edges(read_one):
    files = {"e.csv": "source,target\na,b\n", "n.csv": NODES.replace("1.5", "1.5x")}
    with pytest.raises(InputError, match=r"^e\.csv \+ n\.csv: The feature 'score'"):
        read_one(files)


def test_one_of_two_relations_is_a_question(read_one):
    text = "from,to,kind,type\na,b,x,y\n"
    with pytest.raises(Ambiguous, match="option relation"):
        read_one(text)
    assert read_one(text, relation="type").collection[0].relation_names == ("y",)
    assert "guessed to be 'tie'" in read_one("from,to,tie\na,b,x\n").warnings[0]


def test_edges_that_all_come_twice_count_once_whatever_their_number(read_one):
    text = "*Vertices 3\n*Edges\n1 2\n1 2\n2 3\n2 3\n"
    result = read_one(text)
    assert not result.collection[0].weighted and "option duplicates" in result.warnings[0]
    beside = read_one({"a.net": text, "b.net": text + "1 3\n"})
    assert (set(beside.collection[0].weights), beside.warnings) == ({2}, ())
