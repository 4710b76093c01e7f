import io
import zipfile

import numpy as np
import pytest

from mdidm import Graph
from mdidm._io import Source, read


@pytest.fixture(autouse=True)
def no_real_downloads(monkeypatch, tmp_path):
    monkeypatch.setenv("MDIDM_TU_URL", "disabled")
    monkeypatch.setenv("MDIDM_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def read_one():
    """Read files given as content, or as a mapping from names to content."""

    def run(files, max_nodes=None, **options):
        files = files if isinstance(files, dict) else {"file": files}
        sources = [Source(k, v.encode() if isinstance(v, str) else v) for k, v in files.items()]
        return read(sources, options, max_nodes=max_nodes)

    return run


@pytest.fixture
def arcs():
    """A graph's weights by the names of the ends."""

    def run(graph):
        entries, names = graph.adjacency.tocoo(), graph.node_names
        ends = zip(*entries.coords, entries.data, strict=True)
        return {(names[u], names[v]): weight for u, v, weight in ends}

    return run


@pytest.fixture
def zipped():
    def run(files):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    return run


@pytest.fixture
def random_graph():
    """A graph with a random choice of everything that a graph can carry."""
    texts = ["=1+1", "'a", "", " b ", "007", "NA", 'é "q", <b>&', "x\r\ny", "-1", "id", "weight"]

    def run(seed):
        rng = np.random.RandomState(seed)
        n, width = rng.randint(1, 8), rng.randint(1, 4)

        def maybe(value):
            return value if rng.rand() < 0.6 else None

        def some(count, unique=False):
            return [str(text) for text in rng.choice(texts, count, replace=not unique)]

        parts = (rng.rand(2, n, n) < 0.25) * (rng.rand(2, n, n) if rng.rand() < 0.7 else 1.0)
        on_edges = rng.randn(n, n, 2)
        if rng.rand() < 0.6:
            parts = np.maximum(parts, parts.transpose(0, 2, 1))
            on_edges = on_edges + on_edges.transpose(1, 0, 2)
        on_edges = maybe(on_edges)
        first, second = some(2, unique=True)
        attributes = {first: [maybe(t) for t in some(n)], second: [maybe(1.5) for _ in range(n)]}
        return Graph(
            parts.sum(axis=0),
            rng.randn(n, width) * 10.0 ** rng.randint(-30, 30),
            masses=maybe(rng.rand(n) + 0.1),
            feature_names=maybe(some(width, unique=True)),
            node_names=maybe(some(n)),
            node_attributes=maybe(attributes),
            edge_features=on_edges,
            edge_feature_names=None if on_edges is None else maybe(some(2, unique=True)),
            relations=maybe(dict(zip(some(2, unique=True), parts, strict=True))),
            name=some(1)[0],
        )

    return run
