import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm._distances._checkpoint import Checkpoint
from mdidm._distances._pairwise import Tiling, fill, restore
from tests.random_graphs import random_graph

METRIC = mdidm.MeanDIDM()
SAVED = Path(__file__).parents[1] / "data" / "checkpoint-v1"


def matrix_key(graphs, others, metric):
    return Checkpoint.of(SAVED / "absent", graphs, others, metric).key


@pytest.fixture
def graphs():
    rng = np.random.RandomState(1)
    return [random_graph(rng) for _ in range(10)]


def resumed(tiling, checkpoint):
    out = np.zeros(tiling.shape)
    left = restore(out, tiling, checkpoint)
    fill(out, tiling, left, checkpoint=checkpoint)
    return out, len(left)


@pytest.mark.parametrize("square", [True, False])
@pytest.mark.parametrize("classes", [8, 5, 14])
def test_half_of_the_tiles_serve_any_tiling(tmp_path, graphs, square, classes):
    others = None if square else graphs[3:]
    checkpoint = Checkpoint.of(tmp_path, graphs, others, METRIC)
    first = Tiling(graphs, others, METRIC, classes=8)
    fill(np.zeros(first.shape), first, first.tiles[::2], checkpoint=checkpoint)
    second = Tiling(graphs, others, METRIC, classes=classes)
    out, solved = resumed(second, checkpoint)
    expected = [[mdidm.distance(g, h) for h in others or graphs] for g in graphs]
    np.testing.assert_allclose(out, expected, rtol=1e-12, atol=1e-13)
    assert not square or ((out == out.T).all() and not out.diagonal().any())
    assert classes != 8 or solved == len(first.tiles) // 2
    assert resumed(Tiling(graphs, others, METRIC), checkpoint)[1] == 0


def test_the_key_follows_data_order_and_settings(graphs):
    moved = graphs[0].replace(features=graphs[0].features + 1e-9)
    keys = [
        matrix_key(graphs, None, METRIC),
        matrix_key(graphs[::-1], None, METRIC),
        matrix_key([moved, *graphs[1:]], None, METRIC),
        matrix_key(graphs, graphs, METRIC),
        matrix_key(graphs[:4], graphs[4:], METRIC),
        matrix_key(graphs[:5], graphs[5:], METRIC),
        matrix_key(graphs, None, mdidm.MeanDIDM(3)),
        matrix_key(graphs, None, mdidm.MeanDIDM(lazy=0.1)),
        matrix_key(graphs, None, mdidm.DIDM()),
    ]
    assert len(set(keys)) == len(keys)


def test_a_new_option_keeps_the_key(graphs):
    @dataclass(frozen=True)
    class Later(mdidm.MeanDIDM):
        novelty: float = 0.0

    assert matrix_key(graphs, None, Later()) == matrix_key(graphs, None, METRIC)


def rewritten(**changes):
    def change(path):
        with np.load(path) as saved:
            arrays = dict(saved)
        np.savez(path, **arrays | {name: f(arrays[name]) for name, f in changes.items()})

    return change


def flip_a_bit(path):
    with np.load(path) as saved:
        values = saved["values"].tobytes()
    data = bytearray(path.read_bytes())
    data[data.rindex(values) + 9] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-40]),
        lambda path: path.write_bytes(b""),
        flip_a_bit,
        rewritten(version=lambda v: v + 1, values=np.ones_like),
        rewritten(key=lambda _: "another", values=np.ones_like),
        rewritten(rows=lambda rows: rows - 1),
        rewritten(values=lambda values: values[1:]),
        rewritten(values=lambda values: values - 1),
    ],
)
def test_a_tile_that_cannot_be_trusted_is_solved_again(tmp_path, graphs, damage):
    tiling, checkpoint = Tiling(graphs, None, METRIC), Checkpoint(tmp_path, "key")
    whole, _ = resumed(tiling, checkpoint)
    damage(*checkpoint.files())
    again, solved = resumed(tiling, checkpoint)
    assert solved == 1
    assert (again == whole).all()


def test_a_checkpoint_in_the_first_format_still_resumes(tmp_path):
    # It holds the distances among the first three of these paths. Never write it again.
    paths = [mdidm.Graph(np.eye(n, k=1) + np.eye(n, k=-1), np.arange(n)) for n in (2, 3, 4, 5)]
    metric = mdidm.TMD(2, weights=0.5)
    checkpoint = Checkpoint.of(shutil.copytree(SAVED, tmp_path / "c"), paths, None, metric)
    tiling = Tiling(paths, None, metric, classes=1)
    out, solved = resumed(tiling, checkpoint)
    assert (len(tiling.tiles), solved) == (10, 4)
    np.testing.assert_allclose(out, mdidm.pairwise(paths, metric=metric), rtol=1e-12)
