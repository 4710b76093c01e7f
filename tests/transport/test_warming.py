import os
import subprocess
import sys
import threading
from importlib.util import find_spec

import numpy as np
import pytest

import mdidm
from mdidm._distances import pair_needs
from mdidm._transport import _exact, _kernels, _warming, is_compiled, warm_up
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.fixture
def warm_later(monkeypatch):
    """Calling it puts the process in the state of a first start, where no kernel may run."""

    def start():
        monkeypatch.setattr(_warming, "_compiled", threading.Event())
        for name in ("solve_block", "expand"):
            monkeypatch.setattr(_kernels, name, None)

    return start


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_small_pairs_get_the_same_answer_without_the_kernels(metric, warm_later):
    rng = np.random.RandomState(0)
    graphs = g, h, _ = [random_graph(rng, metric) for _ in range(3)]
    expected = mdidm.pairwise(graphs, metric=metric)
    warm_later()
    np.testing.assert_allclose(mdidm.pairwise(graphs, metric=metric), expected, atol=1e-12)
    assert mdidm.compare(g, h, metric).distance == pytest.approx(expected[0, 1], abs=1e-12)
    assert pair_needs(g, h, metric).seconds < 1


def test_a_larger_job_waits_and_can_be_stopped(warm_later, monkeypatch):
    def stop(done):
        calls.append(done)
        if calls[-2:] == [done, done]:
            raise KeyboardInterrupt

    warm_later()
    monkeypatch.setattr(_exact, "_WHILE_WARMING", 1)
    g, calls = mdidm.Graph([[0, 1], [1, 0]], [0, 1]), []
    with pytest.raises(KeyboardInterrupt):
        mdidm.distance(g, g, progress=stop)


def test_another_process_does_the_compiling(monkeypatch, capfd):
    _exact.load_kernels()
    monkeypatch.setenv("POT_BACKEND_DISABLE_PYTORCH", "1")
    monkeypatch.setattr(_warming, "is_compiled", lambda: False)
    check = "; import mdidm._transport as t; print(t.is_compiled()); "
    monkeypatch.setattr(_warming, "_LOAD", _warming._LOAD.replace("; ", check, 1))
    warm_up.__wrapped__()
    assert _warming.is_warming()
    assert _warming._compiled.wait(300)
    assert is_compiled()
    assert capfd.readouterr() == ("True\n", "")  # it found on disk what this process compiled


@pytest.mark.skipif(find_spec("torch") is None, reason="needs the torch extra")
def test_a_server_does_not_import_pytorch_for_a_large_transport():
    _exact.load_kernels()
    code = "import sys, mdidm._transport as t; t.warm_up(); import ot; exit('torch' in sys.modules)"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("POT_")}
    assert subprocess.run([sys.executable, "-c", code], env=clean).returncode == 0
