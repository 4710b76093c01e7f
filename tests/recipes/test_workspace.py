import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest

from mdidm import Collection, Graph, InputError, perturb
from mdidm._graphs import bytes_held, molecule_picture, tensors_of
from mdidm._recipes._recipe import build, of_source, with_step
from mdidm._recipes._workspace import Workspace
from tests.graphs.samples import AWKWARD, rich_graph
from tests.recipes.test_recipe import places

HEADING = b"mdidm workspace 3\n"


def filled():
    graphs = Collection(
        AWKWARD.values(),
        list(AWKWARD),
        attributes={"size": [1, None, 0.1, np.inf, -0.0, 6], "note": ["é", None, *"=<b>"]},
        name="awkward",
    )
    workspace = Workspace()
    digest = workspace.add(graphs, {"format": "GraphML", "merged": [2]})
    workspace.add(Collection([rich_graph(5)]))
    workspace.settings.update(depth=3, a=with_step(of_source({"digest": digest}), "rewire"))
    return workspace


def summary(workspace):
    digests = {key: collection.digest for key, collection in workspace.data.items()}
    return workspace.settings, workspace.notes, list(digests.items())


def test_round_trip():
    workspace = filled()
    opened = Workspace.from_bytes(workspace.to_bytes())
    assert summary(opened) == summary(workspace)
    assert opened.to_bytes() == workspace.to_bytes()
    assert Workspace.from_bytes(Workspace().to_bytes()) == Workspace()


@pytest.mark.parametrize(
    "labels",
    [
        [2**62 + 1, -1],
        [0.1, np.nan],
        [True, False],
        ["007", "é"],
        ["a", None],
        np.float32([0.1, 2]),
    ],
)
def test_labels_keep_their_type(labels):
    workspace = Workspace()
    digest = workspace.add(Collection([Graph([[0]])] * 2, labels))
    opened = Workspace.from_bytes(workspace.to_bytes()).data[digest].labels
    np.testing.assert_array_equal(opened, np.array(labels), strict=True)


def reopened(collection):
    workspace = Workspace()
    digest = workspace.add(collection)
    return Workspace.from_bytes(workspace.to_bytes()).data[digest]


def test_a_models_tensors_are_saved():
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric")
    items = [
        pyg.data.Data(
            x=torch.arange(n)[:, None],
            edge_index=torch.tensor([[1, 0, 0], [0, 1, 1]]),
            edge_attr=torch.rand(3, 2, generator=torch.Generator().manual_seed(n)),
            y=torch.tensor(n),
            smiles="C" * n,
        )
        for n in (2, 3, 3)
    ]
    collection = Collection([*items, Graph([[0]])])
    for copy in (reopened(collection), pickle.loads(pickle.dumps(collection))):
        assert tensors_of(copy[3]) is None
        for item, graph in zip(items, copy, strict=False):
            tensors = tensors_of(graph)
            np.testing.assert_array_equal(tensors.edge_index, item.edge_index)
            np.testing.assert_array_equal(graph.to_pyg().x.numpy(), item.x.numpy(), strict=True)
            assert graph.features.tolist() == np.eye(*graph.features.shape).tolist()  # categories
            np.testing.assert_array_equal(
                tensors.edges["edge_attr"], item.edge_attr.numpy(), strict=True
            )


@pytest.mark.filterwarnings("ignore:RDKit's checks")
def test_molecules_stay_small_and_stay_molecules():
    chem = pytest.importorskip("rdkit.Chem")
    metals = [chem.GetPeriodicTable().GetElementSymbol(number) for number in range(21, 81)]
    texts = [f"[{metal}]{'C' * 20}c1cc[nH]c1" for metal in metals] * 5 + ["C"]
    collection = Collection([chem.MolFromSmiles(text, sanitize=False) for text in texts])
    with_hydrogens = Collection(map(chem.MolFromSmiles, ["c1cc[nH]c1", "O"]))
    assert molecule_picture(reopened(with_hydrogens)[1]).hydrogens == (2,)
    dense = sum(graph.features.nbytes for graph in collection)
    assert max(bytes_held(collection), bytes_held(reopened(collection))) < dense / 3


@pytest.mark.parametrize("version", [1, 2])
def test_a_saved_file_of_each_version_opens(version):
    saved = Path(__file__).parents[1] / "data" / f"workspace-v{version}.mdidm"
    opened = Workspace.from_bytes(saved.read_bytes())
    assert summary(opened)[1:] == summary(filled())[1:]
    assert opened.settings["depth"] == 3
    assert build(opened.settings["a"], opened.data).graph == perturb(rich_graph(), "rewire")
    assert build(opened.settings["a"], opened.data).base == rich_graph()


def test_the_limit_refuses_and_changes_nothing(monkeypatch):
    monkeypatch.setenv("MDIDM_WORKSPACE_MB", "1")
    first, second = (Collection([Graph([[w]], np.ones((1, 80_000)))]) for w in (1, 2))
    workspace = Workspace()
    digest = workspace.add(first, "note")
    assert workspace.add(first, "note") == digest
    with pytest.raises(InputError, match=r"0.6 MB, and the workspace has 0.4 of its 1 MB left"):
        workspace.add(second)
    assert (workspace.data, workspace.notes) == ({digest: first}, {digest: "note"})
    workspace.remove(digest)
    assert (workspace.size, workspace.notes) == (0, {})
    assert workspace.add(second) == second.digest


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "not a workspace"),
        (lambda: b"PK\x03\x04", "not a workspace"),
        (lambda: b"mdidm workspace 4\n", "version 4, from a newer mdidm"),
        (lambda: HEADING + zlib.compress(bytes(7_000_000)), "larger than the limit of 1 MB"),
        (lambda: HEADING + zlib.compress(b"[" + b"[]," * 100_000 + b"0]"), "larger than the limit"),
        (lambda: HEADING + zlib.compress(b"[" * 50_000), "damaged"),
        (lambda: filled().to_bytes() + b"x", "damaged"),
    ],
)
def test_bad_files(content, cause, monkeypatch):
    monkeypatch.setenv("MDIDM_WORKSPACE_MB", "1")
    with pytest.raises(InputError, match=cause):
        Workspace.from_bytes(content())


def test_damage_is_noticed():
    saved, rng = filled().to_bytes(), np.random.RandomState(0)
    for place in rng.randint(len(saved), size=100):
        with pytest.raises(InputError):
            Workspace.from_bytes(saved[:place])
        damaged = saved[:place] + bytes([saved[place] ^ 16]) + saved[place + 1 :]
        try:
            opened = Workspace.from_bytes(damaged)
        except InputError:
            continue
        assert opened.to_bytes() == saved  # zlib can spell the same content in two ways


@pytest.mark.filterwarnings("error")
def test_a_false_description_never_gives_other_graphs():
    workspace = Workspace()
    workspace.add(Collection([rich_graph(n=4)], [1], attributes={"year": [2000]}))
    text, _, numbers = zlib.decompress(workspace.to_bytes()[len(HEADING) :]).partition(b"\n")
    files = [
        text + b"\n" + numbers[:place] + np.float64(np.nan).tobytes() + numbers[place + 8 :]
        for place in range(0, len(numbers) - 8, 24)
    ]
    for place in range(len(list(places(json.loads(text))))):
        for stray in (None, -1, 10**9, 1.5, "x", [[]], {"a": 1}):
            index = json.loads(text)
            owner, key = list(places(index))[place]
            owner[key] = stray
            files.append(json.dumps(index).encode() + b"\n" + numbers)
    refused = 0
    for content in files:
        try:
            opened = Workspace.from_bytes(HEADING + zlib.compress(content))
        except InputError:
            refused += 1
        else:
            assert summary(opened)[2] == summary(workspace)[2]
    assert refused > 0.9 * len(files)
