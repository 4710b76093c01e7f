import numpy as np
import pytest

import mdidm
from mdidm._distances import Pair, Tiling, matrix_needs, pair_needs, seconds


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """The sorting runs on one core, so its share of an estimate grows with their number."""
    monkeypatch.setattr("mdidm._distances._estimate.threads", lambda: 1)


def complete(n):
    return mdidm.Graph(1 - np.eye(n))


@pytest.mark.parametrize("metric", [mdidm.MeanDIDM(), mdidm.DIDM(), mdidm.TMD(), mdidm.WL()])
def test_nodes_that_are_alike_are_counted_once(metric):
    """Without its classes, this pair would be 90,000 transports of 300 × 300 in each layer."""
    assert pair_needs(complete(330), complete(300), metric).seconds < seconds(1e6)


@pytest.mark.parametrize("features", ["random", "one-hot"])
def test_a_pair_is_estimated_as_its_real_tables_would_be(features):
    g, h = (mdidm.generate("block-model", seed=s, nodes=300, features=features) for s in (0, 1))
    effort, needs = Pair(g, h, mdidm.MeanDIDM()).effort, pair_needs(g, h, mdidm.MeanDIDM())
    assert 0.7 < needs.seconds / seconds(effort.work) < 2.5
    assert needs.memory > effort.memory


def test_a_sample_stands_for_a_large_collection(monkeypatch):
    graphs = [mdidm.generate("block-model", seed=s, nodes=20, features="random") for s in range(80)]
    monkeypatch.setattr("mdidm._distances._estimate._SAMPLE", 4000)
    for others in (None, graphs[:30]):
        whole = seconds(Tiling(graphs, others, mdidm.MeanDIDM()).work)
        assert 0.7 < matrix_needs(graphs, others, mdidm.MeanDIDM()).seconds / whole < 1.5
        assert 0.5 < matrix_needs(graphs, others, mdidm.MeanDIDM(), 3).seconds / whole < 1.5
