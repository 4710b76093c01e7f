"""A real cluster of two worker processes on loopback."""

import os
import signal
import socket
import sys
from copy import deepcopy
from types import ModuleType

import numpy as np
import pytest

import mdidm
from mdidm._cli._main import main
from mdidm._distances import _cluster
from mdidm._distances._nearest import NeighbourSearch
from mdidm._distances._pairwise import Tiling, solve
from tests.random_graphs import random_graph

distributed = pytest.importorskip("distributed")

LOCAL = {
    "threads_per_worker": 1,
    "protocol": "tcp",
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    "worker_dashboard_address": "127.0.0.1:0",
}
RNG = np.random.RandomState(2)
GRAPHS = [random_graph(RNG, mdidm.TMD()) for _ in range(16)]


@pytest.fixture(scope="module")
def plain_main():
    """A new process runs `__main__` again, and Streamlit's simulator leaves its script there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", ModuleType("__main__"))
        yield


@pytest.fixture(scope="module")
def client(plain_main):
    cluster = distributed.LocalCluster(n_workers=2, processes=True, **deepcopy(LOCAL))
    with cluster, distributed.Client(cluster, set_as_default=False) as connected:
        yield connected


def test_a_client_gives_the_same_matrices(client):
    assert (mdidm.pairwise(GRAPHS, client=client) == mdidm.pairwise(GRAPHS)).all()
    arguments = GRAPHS[:5], GRAPHS[3:], "tmd"
    assert (mdidm.pairwise(*arguments, client=client) == mdidm.pairwise(*arguments)).all()


def test_a_client_gives_the_same_neighbours(client):
    for others in (None, GRAPHS[3:]):
        search = NeighbourSearch(GRAPHS, others, mdidm.TMD(), 3, classes=20)
        search.run(client=client)
        assert (search.result()[1] == mdidm.nearest(GRAPHS, others, "tmd", k=3)[1]).all()


def test_a_cluster_without_workers_says_so_and_goes_on_when_one_joins(monkeypatch):
    monkeypatch.setattr(_cluster, "PATIENCE", 0.0)
    with (
        distributed.LocalCluster(n_workers=0, processes=False, **deepcopy(LOCAL)) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        pytest.warns(UserWarning, match="no workers") as told,
    ):

        def rescue(_):
            if any("no workers" in str(each.message) for each in told) and not cluster.worker_spec:
                cluster.scale(1)

        found = mdidm.pairwise(GRAPHS[:3], client=client, progress=rescue)
    assert (found == mdidm.pairwise(GRAPHS[:3])).all()


def test_the_command_takes_a_scheduler(client, tmp_path):
    graphs = [mdidm.Graph(g.adjacency, g.features) for g in GRAPHS]
    mdidm.save(graphs, tmp_path / "data.zip")
    words = ["matrix", str(tmp_path / "data.zip"), "-o", str(tmp_path / "out.npy")]
    with distributed.get_task_stream(client) as stream:
        assert main([*words, "--scheduler", client.scheduler.address]) == 0
    assert stream.data
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), mdidm.pairwise(graphs), rtol=1e-12)


def test_progress_can_stop_it(client):
    def stop(done):
        if done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve(Tiling(GRAPHS, None, mdidm.MeanDIDM(), classes=8), stop, client)
    client.nthreads()  # a round trip, after which the client has handled all that came before
    assert not client.futures


def test_a_worker_of_another_release_refuses(client, monkeypatch):
    monkeypatch.setattr(_cluster, "__version__", "0.0.0")
    with pytest.raises(mdidm.InputError, match="same release"):
        mdidm.pairwise(GRAPHS, client=client)


def test_a_worker_killed_midway_changes_nothing(client):
    tiling = Tiling(GRAPHS, None, mdidm.MeanDIDM(), classes=8)
    victim, _ = client.run(os.getpid).values()
    killed_at = []

    def kill_once(done):
        if done > 0.2 and not killed_at:
            os.kill(victim, signal.SIGKILL)
            killed_at.append(done)

    matrix = solve(tiling, kill_once, client)
    assert killed_at[0] < 0.8
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert (matrix == solve(tiling)).all()


def test_something_that_is_no_client():
    with pytest.raises(mdidm.InputError, match="Client"):
        mdidm.pairwise(GRAPHS, client="tcp://127.0.0.1:1")


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(_cluster, "CONNECT_TIMEOUT", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(mdidm.InputError, match="No Dask scheduler answers"):
            _cluster.connect(f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
