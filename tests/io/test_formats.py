import gzip
import io
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import io as scipy_io, sparse

from mdidm import Collection, InputError
from mdidm._drafts import Ambiguous
from mdidm._io._write import graph_bytes, tu_zip


def written(write):
    def run(graph):
        write(graph, buffer := io.BytesIO())
        return buffer.getvalue()

    return run


WRITERS = {
    "GraphML": written(nx.write_graphml),
    "GEXF": written(nx.write_gexf),
    "GML": written(nx.write_gml),
    "Pajek": written(nx.write_pajek),
    "node-link JSON": lambda g: json.dumps(nx.node_link_data(g)).encode(),
    "Cytoscape JSON": lambda g: json.dumps(nx.cytoscape_data(g)).encode(),
    "Matrix Market": written(lambda g, f: scipy_io.mmwrite(f, nx.to_scipy_sparse_array(g))),
    "Matrix Market, dense": written(lambda g, f: scipy_io.mmwrite(f, nx.to_numpy_array(g))),
    "NumPy": written(lambda g, f: np.save(f, nx.to_numpy_array(g))),
    "NumPy, sparse": written(lambda g, f: sparse.save_npz(f, nx.to_scipy_sparse_array(g))),
    "NumPy, named": written(lambda g, f: np.savez(f, adjacency=nx.to_numpy_array(g))),
}


def weighted(seed):
    rng = np.random.RandomState(seed)
    n = rng.randint(2, 9)
    matrix = rng.rand(n, n) * (rng.rand(n, n) < 0.4)
    if seed % 2:
        return nx.from_numpy_array(matrix, create_using=nx.DiGraph)
    return nx.from_numpy_array(matrix + matrix.T)


@pytest.mark.parametrize("name", WRITERS)
def test_what_other_libraries_write_reads_back(name, read_one):
    for seed in range(8):
        graph = weighted(seed)
        data = WRITERS[name](graph)
        result = read_one(gzip.compress(data) if seed > 5 else data)
        assert result.report.format == name.split(",")[0]
        assert result.report.features == ("degree",)
        assert (result.collection[0].adjacency.toarray() == nx.to_numpy_array(graph)).all()


@pytest.mark.parametrize("write", [nx.to_graph6_bytes, nx.to_sparse6_bytes])
@pytest.mark.parametrize("header", [True, False])
def test_graph6(write, header, read_one):
    graphs = [nx.petersen_graph(), nx.empty_graph(3), nx.path_graph(70)]
    found = read_one(b"".join(write(g, header=header) for g in graphs)).collection
    for graph, expected in zip(found, graphs, strict=True):
        assert (graph.adjacency.toarray() == nx.to_numpy_array(expected)).all()


PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
GML = "graph [ node [ id 5 {} ] node [ id 6 {} ] node [ id 7 {} ] edge [ source 5 target 6 ] "
GML += "edge [ source 6 target 5 ] edge [ source 6 target 7 ] ]"
XML = '<node id="a"/><node id="b"/><node id="c"/><edge source="a" target="b"/>'
XML += '<edge source="b" target="c"/>'
NAMED = '"nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}]'
BY_POSITION = '[{"source": 0, "target": 1}, {"source": 1, "target": 2}]'


@pytest.mark.parametrize(
    "text",
    [
        GML.format("", "", ""),
        GML.format('label "Ann"', 'label "Ann"', 'label "B [x]"'),
        f"<graphml><graph>{XML}</graph></graphml>",
        f'<graphml xmlns="urn:other"><graph edgedefault="undirected">{XML}</graph></graphml>',
        f'<gexf xmlns="urn:gexf:1.3"><graph>{XML}</graph></gexf>',
        "*Vertices 3\n*Arcs\n1 2\n2 1\n*Edges\n2 3\n",
        "% x\n*Network n\n*vertices 3\n*Edgeslist\n2 1 3\n",
        '*Vertices 3\n1 "a b" 0.1 0.2\n*Edges\n1 2 1 c Blue\n*Edges\n2 3 c Red\n',
        "*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n0 1 0\n",
        "%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n",
        f'{{{NAMED}, "links": {BY_POSITION}}}',
        f'{{"nodes": [{{}}, {{}}, {{}}], "edges": {BY_POSITION}}}',
        f'{{{NAMED}, "edges": [{{"from": "a", "to": "b"}}, {{"from": "b", "to": "c"}}]}}',
        '{"nodes": [{"id": 1}, {"id": 0}, {"id": 2}], "links": [[1, 0], [0, 2]]}',
        '[{"data": {"id": "a"}}, {"data": {"id": "b"}}, {"data": {"id": "c"}}, '
        '{"data": {"source": "a", "target": "b"}}, {"data": {"source": "b", "target": "c"}}]',
        json.dumps(PATH),
    ],
)
def test_dialects_of_a_path(text, read_one):
    assert read_one(text).collection[0].adjacency.toarray().tolist() == PATH


def test_labels_are_categories_where_they_repeat_and_else_names(read_one):
    atoms = read_one(GML.format('label "2"', 'label "0"', 'label "2"')).collection[0]
    assert atoms.features.tolist() == [[0, 1], [1, 0], [0, 1]]
    text = GML.format('label "Ann"', 'label "Zo&#235;"', 'label "Cy"')
    people = read_one(text).collection[0]
    assert (people.node_names, people.feature_names) == (("Ann", "Zoë", "Cy"), ("degree",))
    assert len(read_one(text, label="category").report.features) == 3


def test_pajek_relations_and_partitions(read_one):
    text = '*Vertices 2\n*Edges :1 "likes"\n1 2\n*Edges :2 "owes"\n1 2 3\n'
    graph = read_one(text + "*Partition p\n*Vertices 2\n4\n5\n").collection[0]
    assert {k: v[0, 1] for k, v in graph.relations.items()} == {"likes": 1, "owes": 3}
    assert graph.feature_names == ("partition=4", "partition=5")


def test_links_that_fit_only_some_ids_are_not_taken_for_positions(read_one):
    text = f'{{"nodes": [{{"id": 1}}, {{"id": 2}}, {{"id": 3}}], "links": {BY_POSITION}}}'
    with pytest.raises(Ambiguous, match="endpoints"):
        read_one(text)
    assert read_one(text, endpoints="position").collection[0].adjacency.toarray().tolist() == PATH
    with pytest.raises(InputError, match="unknown node '0'"):
        read_one(text, endpoints="id")


def test_arrays_of_features(read_one):
    features = np.arange(8.0).reshape(4, 2)
    np.savez(both := io.BytesIO(), edge_index=[[0, 1], [1, 2]], x=features)
    graph = read_one(both.getvalue()).collection[0]
    assert (graph.n_nodes, graph.directed, graph.feature_names) == (4, True, None)
    assert (graph.features == features).all()
    np.save(alone := io.BytesIO(), features)
    graph = read_one({"e.txt": "0 1\n1 2\n2 3\n", "features.npy": alone.getvalue()}).collection[0]
    assert (graph.features == features).all()


TU = {
    "T//T_A.txt": "1, 2\n2, 1\n1, 2\n2, 1\n5, 6\n6, 5\n",
    "T//T_graph_indicator.txt": "1\n1\n1\n2\n3\n3\n3\n",
    "T//T_graph_labels.txt": "-1\n1\n-1\n",
    "T//T_node_labels.txt": "-1\n5\n5\n9\n5\n5\n-1\n",
    "T//T_node_attributes.txt": "".join(f"{i}.5, 1\n" for i in range(7)),
    "T//T_edge_labels.txt": "0\n0\n0\n0\n3\n3\n",
}


def test_tu_data_with_every_known_quirk(read_one, zipped):
    graphs = read_one(zipped(TU)).collection
    assert [(g.name, g.n_nodes, g.adjacency.sum()) for g in graphs] == [
        ("T 0", 3, 2),
        ("T 1", 1, 0),
        ("T 2", 3, 2),
    ]
    assert graphs.labels.tolist() == [-1, 1, -1]
    assert graphs[1].feature_names == tuple(f"label={label}" for label in range(-1, 10))
    assert graphs[1].features.tolist() == [[0] * 10 + [1]]
    assert graphs[0].node_attributes["label"].tolist() == ["-1", "5", "5"]
    assert (list(graphs[2].relations), graphs[2].edge_features[0].tolist()) == (["3"], [0, 0, 0, 1])
    assert read_one(TU, features="attribute").collection[1].features.tolist() == [[3.5, 1]]


@pytest.mark.parametrize(
    "row", ["-0.5,1", "-0.5,\t1", "-0,5;1", "-0,5\t1", '"-0.5","1"', "−0.5, 1"]
)
def test_tu_numbers_as_spreadsheets_save_them(read_one, row):
    files = TU | {"T//T_node_attributes.txt": f"{row}\n" * 7}
    assert read_one(files, features="attribute").collection[1].features.tolist() == [[-0.5, 1]]


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("A", "1, 2\nn/a, 1\n", "Line 2 has 'n/a', which is not a number"),
        ("A", "1, 2\n2\n", ".*line 2 has 1 cell, not 2"),
        ("graph_indicator", "", "The file is empty"),
    ],
)
def test_a_fault_in_tu_data_names_the_file_and_the_cause(read_one, part, text, message):
    with pytest.raises(InputError, match=f"T_{part}.txt: {message}"):
        read_one(TU | {f"T//T_{part}.txt": text})


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("A", "1, 2\n1, 9\n", "T_A.txt: Line 2 names 9, an unknown node"),
        ("A", "1, 4\n", "Line 1 joins two different graphs"),
        ("A", "1, 2\n2,", "[Ll]ine 2"),
        ("node_labels", "1\n", "1 rows, but there are 7 nodes"),
        ("graph_labels", "1\n1\n", "2 rows, but there are 3 graphs"),
    ],
)
def test_faulty_tu_data(part, text, message, read_one):
    with pytest.raises(InputError, match=message):
        read_one(TU | {f"T//T_{part}.txt": text})


SMILES = "name,SMILES,active\nethanol,CCO,1\nbenzene,C1=CC=CC=C1,0\n"


def huge_npy():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)), "binary"),
        (gzip.compress(b"1 2\n" * 99)[:-9], "truncated"),
        (b"*Vertices 99000000000\n*Edges\n1 2\n", "memory"),
        (b"%%MatrixMarket matrix coordinate real general\n99000000000 99000000000 0\n", "memory"),
        (b"%%MatrixMarket matrix coordinate real general\n3 3 99000000000\n", "declares"),
        (b":~~~~~~~~", "memory"),
        (huge_npy(), "truncated"),
        (written(lambda g, f: np.save(f, g))(np.array([{}])), "pickled"),
        (b'<!DOCTYPE g [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><graphml>&b;</graphml>', "entities"),
        (b"[" * 100_000, "nested"),
        (b"graph [ " + b"a [ " * 100_000, "nested"),
        (GML.format("", "", "")[:-2].encode(), "truncated"),
        (f'<graphml><graph>{XML}<edge source="a" target="z"/></graph></graphml>', "node 'z'"),
    ],
    ids=range(14),
)
def test_bad_files_are_refused(data, message, read_one):
    with pytest.raises(InputError, match=f"^file: .*{message}"):
        read_one(data)


def test_the_unpacked_size_is_limited(read_one, zipped, monkeypatch):
    monkeypatch.setenv("MDIDM_MAX_UNPACKED_MB", "1")
    part = b"1 2\n" * 150_000
    nested = zipped({"a.gz": gzip.compress(part), "b.gz": gzip.compress(part)})
    for data in (zipped({"a": part, "b": part}), gzip.compress(part) * 2, nested):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read_one(data)


def test_the_node_limit(read_one):
    for write in WRITERS.values():
        with pytest.raises(InputError, match="limit of 4"):
            read_one(write(nx.path_graph(5)), max_nodes=4)
        assert read_one(write(nx.path_graph(4)), max_nodes=4).report.nodes == 4
    # The fault at the end shows that the refusal comes before the whole file is parsed.
    with pytest.raises(InputError, match="limit of 5,000"):
        read_one("".join(f"{i},{i + 1}\n" for i in range(200_000)) + '"', max_nodes=5000)


def test_a_damaged_matlab_file_does_not_end_the_process(read_one):
    data = bytearray(written(lambda g, f: scipy_io.savemat(f, {"A": g}))(np.eye(2)))
    data[176:178] = b"\xff\x7f"  # the type of the entries, which SciPy looks up unchecked
    with pytest.raises(InputError, match="damaged"):
        read_one(bytes(data))


def test_options_are_checked(read_one):
    with pytest.raises(InputError, match="no option 'colour'"):
        read_one("a,b\n", colour="red")
    with pytest.raises(InputError, match="direction must be"):
        read_one("a,b\n", direction="up")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, kind = rng.randint(len(data) + 1), rng.randint(5)
        signs = b'0123456789-.,;"\n []{}<>*#e:'
        if kind == 0:
            del data[at:]
        elif kind == 1:
            del data[at : at + rng.randint(1, 12)]
        elif kind == 2:
            data[at : at + 1] = bytes([rng.randint(256)])
        else:
            data[at : at + kind - 3] = bytes([signs[rng.randint(len(signs))]])
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_gives_a_graph_or_an_input_error(seed, read_one, random_graph):
    rng, graph = np.random.RandomState(seed), random_graph(seed)
    files = [{"f": write(weighted(seed))} for write in WRITERS.values()]
    files += [{"f": graph_bytes(graph, kind)} for kind in ("graphml", "json", "csv")]
    tables = [",a,b\na,0,1\nb,1,0\n", "0 1 1\n1 0 1\n1 1 0\n", "a b {'w': 1}\nb c {}\n", SMILES]
    files += [{"f": text} for text in (*tables, "Bw\n:Fa@x^\n")]
    files += [TU, {"f": tu_zip(Collection([graph]))}]
    files += [{"e": "from;to;weight;type\na;b;0,5;x\nb;c;2;y\n", "n": "id,v\na,1\nb,2\nc,3\n"}]
    for case in sorted((Path(__file__).parents[1] / "data" / "cases").iterdir()):
        inside = [file for file in (case, *case.rglob("*")) if file.is_file()]
        if case.suffix != ".mat":  # each of those takes a process
            files.append({file.name: file.read_bytes() for file in sorted(inside)})
    outcomes = set()
    for parts in files * 8:
        name = list(parts)[rng.randint(len(parts))]
        data = parts[name].encode() if isinstance(parts[name], str) else parts[name]
        try:
            outcomes.add(type(read_one(parts | {name: damaged(data, rng)}, 500).collection))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {Collection, InputError}


@pytest.mark.parametrize(
    "write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek, None]
)
def test_accents_are_composed_in_every_format_as_in_a_table(write, read_one):
    source = nx.Graph([("Jose\u0301", "Bo")])
    nx.set_node_attributes(source, "cafe\u0301", "team")
    data = written(write)(source) if write else json.dumps(nx.node_link_data(source))
    graph = read_one(data).collection[0]
    assert (graph.node_names, graph.feature_names) == (("Jos\xe9", "Bo"), ("team=caf\xe9",))


def test_two_spellings_of_an_accent_are_one_node_except_in_an_export(read_one):
    edges = [["Jose\u0301", "Bo"], ["Jos\xe9", "Cy"]]
    ages = {"Jose\u0301": 30, "Bo": 40, "Cy": 50}
    graph = read_one(json.dumps({"edges": edges, "age": ages})).collection[0]
    assert (graph.degrees.tolist(), graph.features.tolist()) == ([2, 1, 1], [[30], [40], [50]])
    graph = graph.replace(node_names=["Jose\u0301", "Jos\xe9", "Bo"])
    for format in ("graphml", "json", "csv"):
        assert read_one(graph_bytes(graph, format)).collection[0] == graph


def test_a_pajek_project_is_a_collection(read_one):
    text = "*Network a\n*Vertices 2\n*Edges\n1 2\n*Network b\n*Vertices 3\n*Edges\n1 2\n2 3\n"
    assert [(g.n_nodes, g.n_edges) for g in read_one(text).collection] == [(2, 1), (3, 2)]
