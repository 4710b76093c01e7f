"""One faint edge at a lonely node, under each of mean aggregation's remedies."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import MeanDIDM
from mdidm._graphs import Graph
from mdidm._models import Ensemble, law_of
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._stability._gaps import clean_distances, gaps_between
from mdidm.analysis._stability._trials import Step, after, against_first

WEIGHTS = np.geomspace(1e-3, 1, 10)


@dataclass(frozen=True, eq=False)
class Remedy:
    """Over WEIGHTS: the distance from the graph whose new node has no edge, and the output gap."""

    title: str
    metric: MeanDIDM
    distances: Floats
    gaps: Floats


def lonely_steps(graph: Graph, weight: float = 0.0) -> list[Step]:
    """Add a node like node 0, and join it with this weight to the node least like it."""
    unlike = int(np.linalg.norm(graph.features - graph.features[0], axis=1).argmax())
    edge = {"source": unlike, "target": graph.n_nodes, "weight": weight}
    steps = [("add-node", {"like": 0}), *([("add-edge", edge)] if weight else [])]
    return [{"perturbation": name, "params": params, "seed": 0} for name, params in steps]


def remedies(
    graph: Graph, depth: int, share: float, floor: float, progress: Progress | None = None
) -> list[Remedy]:
    """The gaps are those of ten random mean networks with each law, which the distance bounds."""
    laws = {
        "plain mean": MeanDIDM(depth),
        "isolated: blank": MeanDIDM(depth, isolated="blank"),
        "isolated: drop": MeanDIDM(depth, isolated="drop"),
        f"lazy {share:g}": MeanDIDM(depth, lazy=share),
        f"teleport {share:g}": MeanDIDM(depth, teleport=share),
        f"degree floor {floor:g}": MeanDIDM(depth, degree_floor=floor),
    }
    if not len(graph.weights):  # dropping would leave nothing
        del laws["isolated: drop"]
    graphs = [after(graph, lonely_steps(graph, weight)) for weight in (0.0, *WEIGHTS.tolist())]
    trial = against_first(graphs, [""] * len(graphs), {})
    found: list[Remedy] = []
    for title, metric in laws.items():
        networks = Ensemble.random(graphs, "mean", depth, 0, **law_of(metric, graphs))
        gaps = gaps_between(networks.outputs(graphs, trial.ids), trial.pairs)
        ends = len(found) / len(laws), (len(found) + 1) / len(laws)
        found.append(
            Remedy(title, metric, clean_distances(trial, metric, part_of(progress, *ends)), gaps)
        )
    return found
