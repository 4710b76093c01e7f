"""How loose the proven bounds are on trained PyG networks."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
from torch_geometric import nn
from torch_geometric.data import Batch

import mdidm
from benchmarks._common import print_table
from benchmarks.audit import Classifier, mutag, trained


def rows() -> Iterator[list[str]]:
    data, order = mutag(), np.random.RandomState(0).permutation(188)
    graphs = [mdidm.Graph.from_pyg(data[k]) for k in order[:60]]
    for layers in (nn.GCN, nn.GraphSAGE, nn.GIN):
        net = trained(partial(Classifier, layers), Batch.from_data_list(data), order[:150], 200)
        model = mdidm.pyg_model(net)
        found = [model.looseness(g, mdidm.perturb(g, "drop-edge")) for g in graphs]
        gaps, bounds = np.array([(each.gap, each.bound) for each in found]).T
        # The margin, a difference of two logits, moves by at most √2 times the gap.
        margins = np.ptp(model.outputs(graphs), axis=1)
        worst = Counter(max(f.inflation, key=f.inflation.__getitem__) for f in found if f.inflation)
        yield [
            layers.__name__,
            str((gaps > bounds).sum()),
            f"{np.median(gaps[bounds > 0] / bounds[bounds > 0]):.2g}",
            f"{(np.sqrt(2) * bounds < margins).sum()} of {len(graphs)}",
            worst.most_common(1)[0][0],
        ]


if __name__ == "__main__":
    header = ["Network", "Broken", "Median gap ÷ bound", "Edits certified", "Inflated most by"]
    print_table(header, rows())
