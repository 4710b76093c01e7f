"""The audit against hand-written loops: `python -m benchmarks.audit [CASE]...`.

The cases are mutag, cora, transform, mpnn and add-edge.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric import nn
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import OneHotDegree

import mdidm
from benchmarks._common import data_set, print_table, timed

#: A verdict: the fewest edits that flip the prediction, or 0 if it is safe.
Verdicts = list[int]


class Classifier(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layers: Any, width: int = 7) -> None:
        super().__init__()
        self.layers = layers(width, 32, 3)
        self.head = torch.nn.Linear(32, 2)

    def forward(self, x: Any, edge_index: Any, batch: Any = None) -> Any:
        return self.head(nn.global_mean_pool(self.layers(x, edge_index), batch))


def trained(make: Callable[[], Any], data: Any, rows: Any, epochs: int) -> Any:
    torch.manual_seed(0)
    net = make()
    optimiser = torch.optim.Adam(net.parameters(), lr=0.01, weight_decay=5e-4)
    for _ in range(epochs):
        optimiser.zero_grad()
        output = net(data.x, data.edge_index, batch=data.batch)
        torch.nn.functional.cross_entropy(output[rows], data.y[rows]).backward()
        optimiser.step()
    return net.eval()


def mutag() -> list[Any]:
    graphs = data_set("MUTAG")
    assert graphs.labels is not None
    return [
        Data(torch.tensor(g.features).float(), torch.tensor(np.array(g.edges)), y=torch.tensor([y]))
        for g, y in zip(graphs, (graphs.labels > 0).astype(int), strict=True)
    ]


def imdb() -> list[Any]:
    graphs = data_set("IMDB-BINARY")
    assert graphs.labels is not None
    return [
        Data(edge_index=torch.tensor(np.array(g.edges)), y=torch.tensor([y]), num_nodes=g.n_nodes)
        for g, y in zip(graphs, graphs.labels, strict=True)
    ]


def cora() -> Any:
    file = np.load(Path(os.environ.get("MDIDM_TEST_DATA", ""), "cora.npz"))
    adjacency, x = (
        sparse.csr_array(
            tuple(file[f"{name}_{part}"] for part in ("data", "indices", "indptr")),
            shape=file[f"{name}_shape"],
        )
        for name in ("adj", "attr")
    )
    edges = torch.tensor(np.array(adjacency.nonzero())).long()
    data = Data(torch.tensor(x.toarray()), edges, y=torch.tensor(file["labels"]))
    return data, file["idx_train"]


@torch.no_grad()  # type: ignore[untyped-decorator]
def loop(net: Any, data: Any, budget: int) -> Verdicts:
    """One call for each set of dropped edges, until every prediction about `data` has flipped."""
    source, target = data.edge_index
    pair = torch.minimum(source, target) * data.num_nodes + torch.maximum(source, target)
    before = net(data.x, data.edge_index).argmax(1)
    fewest = torch.zeros_like(before)
    for size in range(1, budget + 1):
        for dropped in combinations(pair.unique().tolist(), size):
            kept = (pair != dropped[0]) & (pair != dropped[-1])  # at most two
            after = net(data.x, data.edge_index[:, kept]).argmax(1)
            fewest[(after != before) & (fewest == 0)] = size
            if fewest.all():
                return list(fewest.tolist())
    return list(fewest.tolist())


@contextmanager
def inside(net: Any) -> Iterator[list[float]]:
    """The durations of the model's own calls."""
    calls: list[float] = []
    hooks = [
        net.register_forward_pre_hook(lambda *_: calls.append(time.perf_counter())),
        net.register_forward_hook(lambda *_: calls.append(time.perf_counter() - calls.pop())),
    ]
    yield calls
    for hook in hooks:
        hook.remove()


@torch.no_grad()  # type: ignore[untyped-decorator]
def batched_loop(net: Any, data: Any, transform: Any) -> Verdicts:
    """Drop each edge of the raw graph, preprocess every copy, and make one call for all."""
    source, target = data.edge_index
    pair = torch.minimum(source, target) * data.num_nodes + torch.maximum(source, target)
    edges = [data.edge_index, *(data.edge_index[:, pair != each] for each in pair.unique())]
    copies = [transform(Data(edge_index=each, num_nodes=data.num_nodes)) for each in edges]
    batch = Batch.from_data_list(copies)
    predictions = net(batch.x, batch.edge_index, batch.batch).argmax(1)
    return [int((predictions != predictions[0]).any())]


def row(case: str, net: Any, graphs: list[Any], budget: int, transform: Any = None) -> list[str]:
    def by_hand(data: Any) -> Verdicts:
        return list(batched_loop(net, data, transform) if transform else loop(net, data, budget))

    def audit(some: Any, edits: int) -> Any:
        return mdidm.audit(net, some, "drop-edge", edits, transform=transform)

    slow, expected = timed(lambda: [size for data in graphs for size in by_hand(data)])
    audit(graphs[0].subgraph(torch.arange(9)), 1)  # imports are not the audit's time
    with inside(net) as calls:
        fast, report = timed(lambda: audit(graphs, budget), 3)
    equal = sum(
        verdict.status == ("flips" if size else "safe") and len(verdict.edits) == size
        for verdict, size in zip(report.verdicts, expected, strict=True)
    )
    ties = f" ({sum(v.tie for v in report.verdicts)} tied)" if equal < len(expected) else ""
    distances, _ = timed(report.to_frame)
    return [
        case,
        f"{len(report.flips):,} of {len(expected):,}",
        f"{equal:,}{ties}",
        f"{slow:.1f} s",
        f"{fast:.2f} s",
        f"{slow / fast:.1f}×",
        f"{sum(calls) / 3 / fast:.0%}",
        f"{distances:.1f} s",
    ]


def audit_alone(case: str, audit: Callable[[], Any]) -> list[str]:
    seconds, report = timed(audit)
    flips = f"{len(report.flips):,} of {len(report.verdicts):,}"
    return [case, flips, "", "", f"{seconds:.2f} s", "", "", ""]


def rows(cases: list[str]) -> Iterator[list[str]]:
    if "mutag" in cases:
        graphs, train = mutag(), np.random.RandomState(0).permutation(188)[:150]
        for layers in (nn.GraphSAGE, nn.GIN):
            net = trained(partial(Classifier, layers), Batch.from_data_list(graphs), train, 200)
            yield row(f"MUTAG, {layers.__name__}, budget 2", net, graphs, 2)
    if "cora" in cases or "add-edge" in cases:
        data, train = cora()
        net = trained(partial(nn.GCN, 1433, 16, 2, 7, dropout=0.5), data, train, 100)
    if "cora" in cases:
        yield row("Cora, GCN, budget 1", net, [data], 1)
    if "add-edge" in cases:
        added = partial(mdidm.audit, net, data, "add-edge", nodes=[0, 1, 2])
        yield audit_alone("Cora, GCN, `add-edge` at three nodes", added)
    if "transform" in cases:
        graphs, degrees = imdb(), OneHotDegree(135)
        batch = Batch.from_data_list([degrees(data) for data in graphs[1::5]])
        net = trained(partial(Classifier, nn.GCN, 136), batch, slice(None), 60)
        yield row("IMDB-BINARY, GCN, `OneHotDegree`, budget 1", net, graphs[::10], 1, degrees)
    if "mpnn" in cases:
        molecules = data_set("MUTAG")
        own = mdidm.MPNN.random(molecules).fit(molecules).model
        yield audit_alone("MUTAG, `MPNN`, budget 1", partial(mdidm.audit, own, molecules))


if __name__ == "__main__":
    header = ["Case", "Flips", "Equal verdicts", "Loop", "Audit", "Speed-up", "In the model"]
    every = ["mutag", "cora", "add-edge", "transform", "mpnn"]
    print_table([*header, "Distances"], rows(sys.argv[1:] or every))
