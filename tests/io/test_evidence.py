"""Tables that look like plain edge lists and are not, and data that must not vanish unsaid."""

import io
import json
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import mdidm
from mdidm import InputError
from mdidm._drafts import Ambiguous

KARATE = nx.Graph(list(nx.karate_club_graph().edges))
CONTACTS = [(20 * (i // 3 + 1), u + 11, v + 11) for i, (u, v) in enumerate(KARATE.edges)]


def lines(form, rows):
    return "".join(form.format(*row) + "\n" for row in rows)


def counts(result):
    return result.report.graphs, result.report.nodes, result.report.edges


@pytest.mark.parametrize(
    "text",
    [
        lines("13539{:05} {} {}", CONTACTS),
        lines("2020-01-01T{:04},p{},p{}", CONTACTS),
        lines("13539{:05}\t{}\t{}\t3B\tTeachers", CONTACTS),
    ],
    ids=range(3),
)
def test_a_time_in_the_first_column_is_no_source(text, read_one):
    assert counts(read_one(text)) == (1, 34, 78)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        (lines("{} {} {}", CONTACTS), "2,3"),
        (lines("{} {} {}", [(i // 8, *edge) for i, edge in enumerate(KARATE.edges)]), "2,3"),
        (lines("{} {} {}", [(u, (u + v) % 3, v) for u, v in KARATE.edges]), "1,3"),
        ("wave,hours,giver,taker\n" + lines("w{},2,p{},p{}", CONTACTS), "giver,taker"),
        ("t\ti\tj\n" + lines("{}\t{}\t{}", CONTACTS), "i,j"),
        ("timestamp,u,v,seconds\n" + lines("{},{},{},1", CONTACTS), "u,v"),
        (lines("edge {} {}", KARATE.edges), "2,3"),
        (lines("e,{},{}", KARATE.edges), "2,3"),
    ],
    ids=range(8),
)
def test_better_columns_further_on_get_a_question(text, ends, read_one):
    with pytest.raises(Ambiguous, match="option ends"):
        read_one(text)
    assert counts(read_one(text, ends=ends)) == (1, 34, 78)


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,1.4,0.2,setosa\n4.9,3.0,1.4,0.2,setosa\n6.2,2.9,4.3,1.3,versicolor\n",
        "passenger,survived,cabin,age\n1,0,A,22\n2,1,B,38\n3,1,C,26\n4,0,A,35\n",
        "1,Ann\n2,Bob\n3,Cyd\n",
        "country,population\nChad,17\nPeru,34\nLaos,7\n",
        "just one line of prose\n",
        "7\n8\n9\n",
    ],
)
def test_a_table_of_something_else_is_no_edge_list(text, read_one):
    with pytest.raises(InputError):
        read_one(text)


@pytest.mark.parametrize(
    ("names", "weights"), [("abcd", None), ("abcd", [0.5, 2.5, 1.5]), ([5, 6, 7, 8], None)]
)
def test_pandas_default_header_is_no_edge(names, weights, read_one):
    frame = pd.DataFrame(zip(names, names[1:], *[weights] * bool(weights), strict=False))
    text = frame.to_csv(index=False)
    if names[0] == 5:
        with pytest.raises(Ambiguous, match="pandas"):
            read_one(text)
    result = read_one(text, header="yes" if names[0] == 5 else None)
    assert counts(result) == (1, 4, 3)
    assert result.collection[0].weights.sum() == 2 * sum(weights or [1] * 3)
    assert counts(read_one("0,1\n0,2\n1,2\n")) == (1, 3, 3)


EDGES = "graph_id,src,dst\n0,0,1\n0,1,2\n1,0,1\n"


def test_dgl_tables_of_graphs(read_one):
    about = "graph_id,label,num_nodes\n0,1,3\n1,0,4\n2,1,1\n"
    graphs = read_one({"graph_edges.csv": EDGES, "graph_properties.csv": about}).collection
    assert ([g.n_nodes for g in graphs], graphs.labels.tolist()) == ([3, 4, 1], [1, 0, 1])
    nodes = "graph_id,node_id,feat\n" + lines('{},{},"{}.5, 1"', [(1, 1, 4), (1, 0, 3)])
    nodes += lines('{},{},"{}.5, 1"', [(0, 0, 0), (0, 1, 1), (0, 2, 2)])
    files = {"edges.csv": EDGES, "nodes.csv": nodes, "graphs.csv": "graph_id,label\n1,b\n0,a\n"}
    graphs = read_one(files).collection
    assert (graphs[1].features.tolist(), graphs.labels.tolist()) == (
        [[4.5, 1], [3.5, 1]],
        ["a", "b"],
    )
    assert counts(read_one(EDGES, graph_column="none")) == (1, 3, 2)


def test_a_label_on_every_row_of_a_graph_is_its_label(read_one):
    graphs = read_one("graph,from,to,y\ng1,a,b,7\ng1,b,c,7\ng2,a,b,9\n").collection
    assert ([g.name for g in graphs], graphs.labels.tolist()) == (["g1", "g2"], [7, 9])


def test_dgl_tables_of_nodes(read_one):
    nodes = (
        'node_id,label,train_mask,test_mask,feat\n0,1,True,False,"[1,2]"\n1,0,False,True,"[3,4]"'
    )
    graph = read_one({"edges.csv": "src_id,dst_id\n0,1\n", "nodes.csv": nodes}).collection[0]
    assert graph.features.tolist() == [[1, 2], [3, 4]]
    assert (graph.node_labels.tolist(), graph.node_splits.tolist()) == ([1, 0], ["train", "test"])


FEATURES = [[1, 0, 1], [0, 1, 1], [0, 0, 1], [1, 1, 0]]
PATH = "source,target\n0,1\n1,2\n2,3\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("features.csv", "1,0,1\n0,1,1\n0,0,1\n1,1,0\n"),
        ("features.csv", "f0,f1,f2\n1,0,1\n0,1,1\n0,0,1\n1,1,0\n"),
        ("features.csv", "0,1,2\n1,0,1\n0,1,1\n0,0,1\n1,1,0\n"),
        ("x.txt", "1.0e0 0 1\n0 1 1\n0 0 1\n1 1 0\n"),
        ("nodes.csv", 'id,features\n3,"[0, 1]"\n0,"[0, 2]"\n1,"[1, 2]"\n2,[2]\n'),
        ("nodes.tsv", "node_id\tfeature(feature_amount:3)\n0\t0,2\n1\t1,2\n2\t2\n3\t0,1\n"),
        ("nodes.csv", "id,embedding\n0,1 0 1\n1,0 1 1\n2,0 0 1\n3,1 1 0\n"),
        ("features.json", '{"3": [0, 1], "0": [0, 2], "1": [1, 2], "2": [2]}'),
        ("n.jsonl", lines('{{"id": {}, "x": {}}}', enumerate(FEATURES))),
    ],
)
def test_tables_of_features(name, text, read_one):
    graph = read_one({"edges.csv": PATH, name: text}).collection[0]
    rows = dict(zip(graph.node_names, graph.features.tolist(), strict=True))
    assert rows == {"0": [1, 0, 1], "1": [0, 1, 1], "2": [0, 0, 1], "3": [1, 1, 0]}


def test_json_that_maps_each_graph_to_its_edges(read_one):
    edges = json.dumps({"0": [[0, 1], [1, 2]], "1": [[0, 1]]})
    graphs = read_one({"edges.json": edges, "target.csv": "id,target\n0,1\n1,0\n"}).collection
    assert ([g.n_edges for g in graphs], graphs.labels.tolist()) == ([2, 1], [1, 0])


def test_json_records_of_molecules(read_one):
    pytest.importorskip("rdkit")
    graphs = read_one('[{"smiles": "CCO", "y": 1.5}, {"smiles": "CC", "y": 2}]').collection
    assert ([g.n_nodes for g in graphs], graphs.labels.tolist()) == ([3, 2], [1.5, 2])


def test_rows_without_ids_must_fit_the_nodes(read_one):
    with pytest.raises(InputError, match="3 rows do not fit the nodes 0 to 3"):
        read_one({"edges.csv": PATH, "features.csv": "0.5,1\n0.5,2\n0.1,3\n"})
    files = {"edges.csv": PATH, "x.csv": "0.5,1\n0.5,2\n0.1,3\n0,0\n", "y.csv": "1\n1\n0\n1\n"}
    assert read_one(files).collection[0].node_labels.tolist() == [1, 1, 0, 1]


def test_a_class_that_becomes_a_feature_is_told_of_and_offered(read_one):
    files = {"e.csv": PATH, "n.csv": "id,age,class\n0,1,a\n1,2,b\n2,3,a\n3,4,b\n"}
    result = read_one(files)
    assert "'class' looks like a class, and became a feature" in result.warnings[0]
    assert "node-label" in [choice.option for choice in result.choices]
    graph = read_one(files, node_label="class").collection[0]
    assert (graph.feature_names, "".join(graph.node_labels)) == (("age",), "abab")


def npz(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        "source,target,odd id\na,b,1\n",
        {"e.csv": PATH, "n.csv": "id,odd colour\n0,a\n1,b\n2,c\n3,d\n"},
        '{"nodes": [0, 1], "links": [[0, 1]], "odd": 3}',
        '{"nodes": [0, 1], "links": [[0, 1]], "graph": {"odd": 3}}',
        '{"edge_index": [[0], [1]], "odd": [[1], [2, 3]]}',
        npz(edge_index=[[0], [1]], odd=[1, 2, 3]),
        "graph [ odd 1 node [ id 1 ] ]",
        '<graphml><graph><data key="odd">1</data><node id="a"/></graph></graphml>',
        {"A_A.txt": "1, 2\n", "A_graph_indicator.txt": "1\n1\n", "odd.csv": "1"},
    ],
    ids=range(9),
)
def test_what_is_unused_is_told_of(files, read_one):
    result = read_one(files)
    assert "'odd" in " ".join(result.report.warnings)
    assert set(result.report.warnings) <= set(result.report.notes)


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ("0,1\n1,2\n2,3\n3,1\n", "pandas' header"),
        (EDGES + "Total,3,9\n", "ids are numbers, but 'Total'"),
        ({"e.csv": PATH, "n.csv": "id,v\n(no.),x\n0,a\n1,b\n2,a\n3,b\n"}, "but '(no.)'"),
        ({"e.csv": PATH, "n.csv": "id,v\n0,\n1,\n2,\n3,\n"}, "empty: 'v'"),
        (
            {"e.csv": "from,to\na,b\n", "n.csv": "id,age\nname,years\na,31\nb,45\n"},
            "values of 'age' are numbers, but 'years'",
        ),
        ({"e.csv": PATH, "n.csv": "id,v,Notiz\n0,1,\n1,2,neu\n2,1,\n3,5,\n"}, "'Notiz', which may"),
        ({"e.csv": PATH, "n.csv": "id,sex\n0,f\n1,m\n2,F\n3,m\n"}, "'f' and 'F'"),
        ({"e.csv": EDGES, "graphs.csv": "graph_id,label\n0,no\n1,No.\n"}, "'no' and 'No.'"),
        ("from,to,when\na,b,2020-01-01\n", "dates, which were ignored: 'when'"),
    ],
)
def test_what_may_be_a_slip_is_told_of(files, told, read_one):
    assert told in " ".join(read_one(files).warnings)


def test_a_warning_points_at_the_caller(tmp_path):
    (tmp_path / "a.npz").write_bytes(npz(edge_index=[[0], [1]], odd=[1, 2, 3]))
    with pytest.warns(UserWarning, match="ignored: 'odd'") as caught:
        mdidm.load(tmp_path / "a.npz")
    assert caught[0].filename == __file__


NODES = [{"key": "a"}, {"key": "b"}]
EDGE = {"source": "a", "target": "b"}
JGF = {"nodes": {"a": {}, "b": {}}, "edges": [EDGE]}
INNER = '<node id="a"><graph edgedefault="{}"><node id="b"/><edge source="a" target="b"/></graph>'


@pytest.mark.parametrize(
    ("content", "directed"),
    [
        ({"options": {"type": "directed"}, "nodes": NODES, "edges": [EDGE]}, True),
        ({"options": {"type": "mixed"}, "nodes": NODES, "edges": [EDGE]}, True),
        ({"options": {"type": "undirected"}, "nodes": NODES, "edges": [EDGE]}, False),
        ({"options": {"type": "mixed"}, "edges": [EDGE | {"undirected": True}]}, False),
        ({"graph": JGF}, True),
        ({"graphs": [JGF]}, True),
        ({"graph": JGF | {"directed": False}}, False),
        ({"graph": JGF | {"edges": [EDGE | {"directed": False}]}}, False),
        (f'<graph edgedefault="undirected">{INNER.format("directed")}</node></graph>', True),
        (f'<graph edgedefault="directed">{INNER.format("undirected")}</node></graph>', False),
    ],
)
def test_a_declared_direction(content, directed, read_one):
    text = f"<graphml>{content}</graphml>" if isinstance(content, str) else json.dumps(content)
    graph = read_one(text).collection[0]
    assert (graph.directed, graph.edge_features) == (directed, None)


def test_pajek_attributes_and_gexf_lists(read_one):
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, {0: "big red", 1: "blue"}, "team")
    found = read_one("\n".join(nx.generate_pajek(graph))).collection[0]
    assert found.feature_names == ("team=big red", "team=blue")
    key = '<attributes class="node"><attribute id="0" title="v" type="listdouble"/></attributes>'
    node = '<node id="{}"><attvalues><attvalue for="0" value="{}"/></attvalues></node>'
    text = (
        f"<gexf><graph>{key}{node.format('a', '[0.5, 1]')}{node.format('b', '2|3')}</graph></gexf>"
    )
    assert read_one(text).collection[0].features.tolist() == [[0.5, 1], [2, 3]]


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_formula_without_its_result_is_refused(read_one):
    with pytest.raises(InputError, match="Cell C3 holds a formula"):
        read_one(workbook([["from", "to", "weight"], ["a", "b", 2], ["b", "c", "=C2*2"]]))


def test_a_sheet_with_a_filter_for_not_blank(read_one, zipped):
    import zipfile

    with zipfile.ZipFile(io.BytesIO(workbook([["from", "to"], ["a", "b"]]))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files["xl/worksheets/sheet1.xml"] = files["xl/worksheets/sheet1.xml"].replace(
        b"</sheetData>",
        b'</sheetData><autoFilter ref="A1:B2"><filterColumn colId="1"><customFilters>'
        b'<customFilter operator="notEqual" val=" "/></customFilters></filterColumn></autoFilter>',
    )
    assert b"notEqual" in files["xl/worksheets/sheet1.xml"]
    assert counts(read_one(zipped(files))) == (1, 2, 1)


def test_any_encoding_but_utf_8_is_told_of(read_one):
    text = "source,target\nJosé,Anna\nAnna,Peter\n"
    assert not read_one(text).warnings
    assert "cp1252, as in 'José'" in read_one(text.encode("cp1252")).warnings[0]
    mixed = text.encode() + "José,Peter\n".encode("cp1252")
    assert "cp1252, as in 'JosÃ©'" in read_one(mixed).warnings[0]
    for encoding, name in (("cp1251", "Москва"), ("gbk", "北京"), ("utf_16_be", "Ann")):
        data = f"source,target\n{name},{name[::-1]}\n".encode(encoding)
        if "utf" in encoding:
            with pytest.raises(Ambiguous, match="option encoding"):
                read_one(data)
        else:
            assert "option encoding" in read_one(data).warnings[0]
        assert read_one(data, encoding=encoding).collection[0].node_names[0] == name


@pytest.mark.parametrize("name", ["Δ9-THC", "−1", "é", "北", "Ã©", "±½°"])
def test_valid_utf_8_is_always_utf_8(name, read_one):
    result = read_one(f"from,to\n{name},b\n")
    assert (result.collection[0].node_names[0], result.warnings) == (name, ())


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ((Path(__file__).parents[1] / "data" / "workspace-v1.mdidm").read_bytes(), "workspace"),
        ('/* a\nb */\nstrict digraph "a b"\n{ a -> b }', "DOT"),
        ("1 Ann\n2 Bob\n#\n1 2\n", "Trivial Graph"),
        ("\n".join(nx.generate_multiline_adjlist(KARATE)), "multiline adjacency"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS"),
        (b"MATLAB 7.3 MAT-file" + bytes(200), "MATLAB 7.3"),
        (b"\x80\x04\x95" + bytes(20), "pickle"),
    ],
    ids=range(7),
)
def test_what_is_not_read_is_named(data, name, read_one):
    with pytest.raises(InputError, match=f"This is .*{name}"):
        read_one(data)


@pytest.mark.parametrize(
    ("column", "forth", "back", "weight"), [("type", "cites", "cited", 2), ("amount", 1, 3, 1)]
)
def test_undirected_joins_reverses_that_differ_only_in_an_attribute(
    column, forth, back, weight, read_one
):
    form = f"{{0}},{{1}},{forth}\n{{1}},{{0}},{back}"
    text = f"source,target,{column}\n" + lines(form, KARATE.edges)
    assert read_one(text).collection[0].directed
    graph = read_one(text, direction="undirected").collection[0]
    assert not graph.directed and set(graph.weights) == {weight}


@pytest.mark.parametrize("marks", [{"num_nodes": [2, 3]}, {"mask": [[1, 1, 0], [1, 1, 1]]}])
def test_the_padding_of_a_stack_is_no_nodes(marks, read_one):
    stack, buffer = np.stack([np.pad(1 - np.eye(2), (0, 1)), 1 - np.eye(3)]), io.BytesIO()
    np.savez(buffer, adj=stack, x=np.arange(6.0).reshape(2, 3, 1), **marks)
    graphs = read_one({"g.npz": buffer.getvalue()}).collection
    assert [(g.features.ravel().tolist(), g.n_edges) for g in graphs] == [
        ([0, 1], 1),
        ([3, 4, 5], 3),
    ]
    np.savez(buffer := io.BytesIO(), adj=stack[::-1], **marks)
    with pytest.raises(InputError, match="Graph 0 has an edge at a node that is only padding"):
        read_one({"g.npz": buffer.getvalue()})


@pytest.mark.parametrize("orient", ["dict", "list"])
def test_an_edge_table_in_json_by_columns_keeps_its_weights(orient, read_one, arcs):
    table = pd.DataFrame({"source": [0, 1], "target": [1, 2], "weight": [2, 5]})
    graph = read_one(json.dumps(table.to_dict(orient))).collection[0]
    assert arcs(graph) == {("0", "1"): 2, ("1", "0"): 2, ("1", "2"): 5, ("2", "1"): 5}


def test_a_comment_that_fits_the_table_gets_a_question(read_one):
    text = "source,target\na,b\n#1,b\nb,c\n"
    with pytest.raises(Ambiguous, match="line 3, '#1,b'"):
        read_one(text)
    assert [read_one(text, comments=way).report.nodes for way in ("skip", "data")] == [3, 4]


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("e 1 2\ne 2 3\n", False),
        ("c a path\ne 1 2 1\nc and more\ne 2 3 1\n", False),
        ("a 1 2 1\na 2 3 1\n", True),
        ("v 1 C\nv 2 C\nv 3 O\ne 1 2\ne 2 3\n", False),
    ],
)
def test_a_mark_before_each_edge_is_no_node(text, directed, read_one):
    (graph,) = read_one(text).collection
    assert (graph.node_names, graph.n_edges, graph.weighted) == (("1", "2", "3"), 2, False)
    assert graph.directed == directed


def test_a_node_may_be_called_like_a_mark(read_one):
    assert read_one("a 1 2\n1 b 3\n").collection[0].node_names == ("a", "1", "b")
    assert read_one("e 1 2\ne 2 3\n", layout="edges").collection[0].node_names == ("e", "1", "2")


def test_two_tables_that_may_both_list_edges_are_joined_only_on_request(read_one):
    files = {"a": "1 2\n2 3\n3 1\n", "b": "1 2\n2 3\n3 4\n4 5\n5 6\n"}
    with pytest.raises(Ambiguous, match="option tables"):
        read_one(files)
    assert [g.n_edges for g in read_one(files, tables="separate").collection] == [3, 5]
    assert counts(read_one(files, tables="together")) == (1, 5, 3)
    assert counts(read_one(files | {"b": "1 red\n2 red\n3 blue\n"})) == (1, 3, 3)


def test_features_that_may_be_pairs_or_decimals_are_a_warning(read_one):
    files = {"edges.csv": "src,dst\n0,1\n", "nodes.csv": 'node_id,feat\n0,"6,2"\n1,"8,1"\n'}
    assert "read as decimal commas" in " ".join(read_one(files).warnings)
    files["nodes.csv"] = 'node_id,feat\n0,"[6,2]"\n1,"[8,1]"\n'
    assert read_one(files).collection[0].features.tolist() == [[6, 2], [8, 1]]


@pytest.mark.parametrize("heading", ["drug_id,protein_id", "user,item", "caller,callee"])
def test_equal_numbers_under_two_headings_get_a_question(heading, read_one):
    text = f"{heading}\n0,1\n0,2\n1,0\n2,1\n"
    with pytest.raises(Ambiguous, match="option sides"):
        read_one(text)
    assert read_one(text, sides="same", direction="directed").report.nodes == 3
    graph = read_one(text, sides="different").collection[0]
    assert (graph.n_nodes, graph.node_names[0]) == (6, heading.split(",")[0].split("_")[0] + " 0")
    assert read_one(f"{heading}\n0,5\n0,6\n1,5\n").collection[0].node_names[0] == "0"


def test_an_array_of_edges_numbered_from_one_is_a_warning():
    with pytest.warns(UserWarning, match="no edge has a node below 1"):
        assert mdidm.load(np.array([[1, 2], [2, 3], [3, 1]])).n_nodes == 4


@pytest.mark.parametrize("name", ["sample", "batch", "Subject ID", "network"])
def test_a_column_that_may_tell_graphs_apart_is_never_merged_in_silence(name, tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text(f"{name},source,target\n1,0,1\n1,1,2\n2,0,1\n2,0,2\n2,2,3\n")
    with pytest.warns(UserWarning, match=f"If '{name}' tells graphs apart"):
        assert mdidm.load(path).n_nodes == 4
    graphs = mdidm.load_collection(path, options={"graph-column": name})
    assert [graph.n_edges for graph in graphs] == [2, 3]


def test_small_weights_are_not_taken_for_nodes(read_one):
    assert counts(read_one("1 2 3\n1 3 4\n1 4 5\n2 5 2.0\n1 6 2\n")) == (1, 6, 5)
