"""What each single edit does to a graph, and TMD's bounds for one edit."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import TMD, Metric
from mdidm._graphs import Graph
from mdidm._models import Model
from mdidm._perturbations import Edges
from mdidm._types import Floats, Ints, Progress, part_of
from mdidm.analysis._stability._gaps import clean_distances, gaps_between
from mdidm.analysis._stability._trials import Step, after, against_first

#: Edited graphs in memory at a time.
_CHUNK = 40


@dataclass(frozen=True, eq=False)
class Edits:
    """Dropping each node, then dropping each edge, then setting each node's features to 0."""

    graph: Graph
    edges: Ints

    @classmethod
    def of(cls, graph: Graph) -> "Edits":
        return cls(graph, Edges.of(graph).pairs)

    def __len__(self) -> int:
        return 2 * self.graph.n_nodes + len(self.edges)

    @property
    def parts(self) -> dict[str, slice]:
        n, m = self.graph.n_nodes, len(self.edges)
        return {
            "drop a node": slice(0, n),
            "drop an edge": slice(n, n + m),
            "zero a node's features": slice(n + m, 2 * n + m),
        }

    def steps(self) -> list[Step]:
        nodes, zeros = range(self.graph.n_nodes), ",".join("0" * self.graph.features.shape[1])
        each = [
            *(("drop-node", {"node": v}) for v in nodes),
            *(("drop-edge", {"source": u, "target": v}) for u, v in self.edges.tolist()),
            *(("set-features", {"node": v, "values": zeros}) for v in nodes),
        ]
        return [{"perturbation": name, "params": params, "seed": 0} for name, params in each]

    def ids(self) -> list[str]:
        names = [name[:40] for name in self.graph.node_names]
        return [
            *(f"without node {name}" for name in names),
            *(f"without edge {names[u]} – {names[v]}" for u, v in self.edges.tolist()),
            *(f"with zero features at node {name}" for name in names),
        ]


def why_no_edit_bounds(graph: Graph, metric: TMD) -> str | None:
    if not graph.equal_masses:
        return "TMD counts nodes, so it cannot take a graph with unequal node masses."
    if metric.normalized:
        return "The bounds for one edit do not hold for normalised TMD."
    if graph.directed:
        return "The bounds for one edit are proven for undirected graphs only."
    return None


def edit_bounds(edits: Edits, metric: TMD) -> Floats:
    """An edit at v shows in as many computation trees as there are walks from v.

    With λ_k the product of the outermost k weights, width_k(v) the number of walks of length k
    from v, and norm_t(v) = D_t[v, blank], sum over k:

        drop v           λ_k·width_k(v)·norm_{depth−k}(v)
        drop u–v         λ_{k+1}·(width_k(v)·norm_{depth−k−1}(u) + width_k(u)·norm_{depth−k−1}(v))
        move v by Δ      λ_k·width_k(v)·‖Δ‖
    """
    joined = (edits.graph.adjacency != 0).astype(np.float64)
    size = np.linalg.norm(edits.graph.features, axis=1)
    weights = [metric._weight(t) for t in range(1, metric.depth + 1)]
    widths, norms = [np.ones(len(size))], [size]
    for weight in weights:
        widths.append(joined @ widths[-1])
        norms.append(size + weight * (joined @ norms[-1]))
    lam, width, left = np.cumprod([1.0, *weights[::-1]]), np.array(widths), np.array(norms[::-1])
    u, v = edits.edges.T
    crossing = width[:-1, v] * left[1:, u] + width[:-1, u] * left[1:, v]
    return np.concatenate([lam @ (width * left), lam[1:] @ crossing, lam @ width * size])


@dataclass(frozen=True, eq=False)
class Fragility:
    """Each array runs over the edits. `tmd` and `tmd_bounds` are None where no bound is proven."""

    edits: Edits
    distances: Floats
    gaps: Floats
    tmd: Floats | None
    tmd_bounds: Floats | None


def fragility(
    subject: Model, graph: Graph, metric: Metric, tmd: TMD, progress: Progress | None = None
) -> Fragility:
    edits = Edits.of(graph)
    steps, ids, bounded = edits.steps(), edits.ids(), not why_no_edit_bounds(graph, tmd)
    metrics = list(dict.fromkeys([metric, *([tmd] if bounded else [])]))
    columns = []
    for start in range(0, len(steps), _CHUNK):
        stop = min(start + _CHUNK, len(steps))
        edited = [after(graph, [step]) for step in steps[start:stop]]
        names = [f"the graph {name}" for name in ("unchanged", *ids[start:stop])]
        trial = against_first([graph, *edited], names, {})
        ends = np.linspace(start, stop, len(metrics) + 1) / len(steps)
        parts = (part_of(progress, *ends[k : k + 2]) for k in range(len(metrics)))
        gaps = gaps_between(subject.outputs(trial.graphs, trial.ids), trial.pairs)
        columns.append([gaps, *(clean_distances(trial, m, next(parts)) for m in metrics)])
    table = np.hstack(columns)
    if not bounded:
        return Fragility(edits, table[1], table[0], None, None)
    return Fragility(edits, table[1], table[0], table[-1], edit_bounds(edits, tmd))
