"""Small PyG models and graphs, and the plain loop that an audit has to agree with."""

from itertools import combinations

import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn = pytest.importorskip("torch_geometric.nn")
Data = pytest.importorskip("torch_geometric.data").Data

TYPES, BONDS, WIDTH = 3, 2, 8


def _mlp(size):
    return torch.nn.Sequential(
        torch.nn.Linear(size, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)
    )


LAYERS = {
    "GCN": lambda size: nn.GCNConv(size, WIDTH),
    "GraphSAGE": lambda size: nn.SAGEConv(size, WIDTH),
    "GIN": lambda size: nn.GINConv(_mlp(size)),
    "GAT": lambda size: nn.GATConv(size, WIDTH // 2, heads=2),
    "GINE": lambda size: nn.GINEConv(_mlp(size), edge_dim=BONDS),
}


class Net(torch.nn.Module):
    def __init__(self, layer, pooled=True, outputs=3, features=TYPES):
        super().__init__()
        torch.manual_seed(1)
        self.first, self.second = LAYERS[layer](features), LAYERS[layer](WIDTH)
        self.head, self.pooled = torch.nn.Linear(WIDTH, outputs), pooled
        self.bonds = layer == "GINE"

    def forward(self, x, edge_index, edge_attr=None, batch=None):
        for layer in (self.first, self.second):
            x = (layer(x, edge_index, edge_attr) if self.bonds else layer(x, edge_index)).tanh()
        return self.head(nn.global_mean_pool(x, batch) if self.pooled else x)


def answer(net, data):
    with torch.no_grad():
        return net(data.x, data.edge_index, data.edge_attr)


def centred(net, graphs):
    """Shift the head so that the classes compete, and some predictions are close."""
    net.head.bias.data -= torch.cat([answer(net, data) for data in graphs]).mean(0)
    return net


def random_data(rng, n, edges, directed=False, odd=False):
    """With `odd`, there are self-loops and parallel edges."""
    pairs = [(u, v) for u in range(n) for v in range(n) if u < v or (directed and u > v)]
    pairs = [pairs[k] for k in rng.permutation(len(pairs))[:edges]]
    bonds = rng.randint(BONDS, size=len(pairs)).tolist()
    if odd:
        pairs, bonds = [*pairs, pairs[0], (1, 1)], [*bonds, bonds[0], 0]
    rows = [(u, v, bond) for (u, v), bond in zip(pairs, bonds, strict=True)]
    rows += [(v, u, bond) for u, v, bond in rows if u != v and not directed]
    table = torch.tensor(rows, dtype=torch.long).reshape(-1, 3)[rng.permutation(len(rows))]
    x = torch.eye(TYPES)[rng.randint(TYPES, size=n)]
    return Data(
        x=x, edge_index=table[:, :2].T.contiguous(), edge_attr=torch.eye(BONDS)[table[:, 2]]
    )


def single_edits(data, kinds, directed=False):
    n, present = data.num_nodes, set(map(tuple, data.edge_index.T.tolist()))
    pairs = [(u, v) for u in range(n) for v in range(n) if u <= v or directed]
    bonds = sorted(set(data.edge_attr.argmax(1).tolist()))
    edits = [("drop-edge", *pair) for pair in pairs if pair in present]
    absent = [(u, v) for u, v in pairs if u != v and (u, v) not in present]
    edits += [("add-edge", *pair, bond) for pair in absent for bond in bonds]
    edits += [("drop-node", u) for u in range(n)]
    edits += [("set-label", u, k) for u in range(n) for k in range(TYPES) if not data.x[u, k]]
    return [edit for edit in edits if edit[0] in kinds]


def edited(data, edits, directed=False):
    """The edited `Data` and the nodes that it keeps, or None if the edits contradict each other."""
    places = [edit[:-1] for edit in edits if edit[0] in ("add-edge", "set-label")]
    x, nodes = data.x.clone(), list(range(data.num_nodes))
    rows = list(zip(*data.edge_index.tolist(), data.edge_attr.argmax(1).tolist(), strict=True))
    for kind, u, *rest in edits:
        if kind == "set-label":
            x[u] = torch.eye(TYPES)[rest[0]]
        elif kind == "drop-node":
            nodes.remove(u)
        elif kind == "add-edge":
            rows += [(u, *rest), (rest[0], u, rest[1])][: 1 if directed else 2]
        else:
            gone = [(u, rest[0]), (rest[0], u)][: 1 if directed else 2]
            rows = [row for row in rows if row[:2] not in gone]
    if not nodes or len(set(places)) < len(places):
        return None
    rows = [(nodes.index(u), nodes.index(v), k) for u, v, k in rows if u in nodes and v in nodes]
    table = torch.tensor(rows, dtype=torch.long).reshape(-1, 3)
    return Data(x[nodes], table[:, :2].T, torch.eye(BONDS)[table[:, 2]]), nodes


def plain_loop(net, data, kinds, budget, directed=False):
    """For each prediction, the fewest edits that flip it, or 0; and the least margin under one."""
    before = answer(net, data).argmax(1).tolist()
    fewest, least = np.zeros(len(before), int), np.full(len(before), np.inf)
    for size in range(1, budget + 1):
        for edits in combinations(single_edits(data, kinds, directed), size):
            if (size > 1 and fewest.all()) or (result := edited(data, edits, directed)) is None:
                continue
            cases = [0] if net.pooled else result[1]
            for case, row in zip(cases, answer(net, result[0]).tolist(), strict=True):
                margin = row.pop(before[case]) - max(row)
                if size == 1:
                    least[case] = min(least[case], margin)
                if margin < 0 and not fewest[case]:
                    fewest[case] = size
    return fewest, least
