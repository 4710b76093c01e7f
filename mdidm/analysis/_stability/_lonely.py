"""One faint edge at a lonely node, under each of mean aggregation's remedies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._distances import MeanDIDM
from mdidm._graphs import as_graph
from mdidm._models import Ensemble, mean_options
from mdidm._perturbations import Step, apply
from mdidm._text import number
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._stability._trials import against_first


@dataclass(frozen=True, eq=False, repr=False)
class LonelyNode:
    """A graph with a new node that has no edge, against the same with one edge of each weight.

    Attributes
    ----------
    distances, gaps : by remedy, over `weights`: mean-DIDM with that neighbour law, and the output
        gap of ten random mean networks with the same law, which it bounds.
    steps : the recipe steps that add the node and its faintest edge.
    """

    weights: Floats
    distances: Mapping[str, Floats]
    gaps: Mapping[str, Floats]
    steps: tuple[Step, Step]

    @property
    def summary(self) -> str:
        """How much of the jump at the faintest edge the best remedy leaves."""
        faintest = {title: values[0] for title, values in self.distances.items()}
        if not faintest["plain mean"]:
            return "Under the plain mean the new edge changes nothing here."
        best = min(faintest, key=faintest.__getitem__)
        plain, least = (number(faintest[title], digits=3) for title in ("plain mean", best))
        return (
            f"An edge of weight {self.weights[0]:g} changes mean-DIDM by {plain} with the plain "
            f"mean. The remedy “{best}” changes it least, by {least}."
        )

    def __repr__(self) -> str:
        return f"LonelyNode({self.summary})"

    def to_frame(self) -> Any:
        """One row for each remedy and weight."""
        import pandas as pd

        rows = (
            (title, *row)
            for title, distances in self.distances.items()
            for row in zip(self.weights, distances, self.gaps[title], strict=True)
        )
        return pd.DataFrame(rows, columns=["remedy", "weight", "distance", "gap"])


def lonely_node(
    graph: Any,
    depth: int = 2,
    *,
    share: float = 0.5,
    floor: float = 0.05,
    progress: Progress | None = None,
) -> LonelyNode:
    """A mean forgets how faint a node's only edge is, so it jumps. Which remedy stops that?

    The new node is like node 0, and is joined to the node least like it. `share` is for the lazy
    and the teleporting law, and `floor` is the degree floor.

    Examples
    --------
    >>> result = analysis.lonely_node(mdidm.generate("block-model", nodes=6))
    >>> min(result.distances, key=lambda remedy: result.distances[remedy][0])
    'degree floor 0.05'
    """
    graph, weights = as_graph(graph), np.geomspace(1e-3, 1, 10)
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
    unlike = int(np.linalg.norm(graph.features - graph.features[0], axis=1).argmax())
    add = {"perturbation": "add-node", "params": {"like": 0, "fixed_features": True}, "seed": 0}
    ends = {"source": unlike, "target": graph.n_nodes, "fixed_features": True}
    joins = [
        add | {"perturbation": "add-edge", "params": ends | {"weight": w}} for w in weights.tolist()
    ]
    alone = apply(graph, add).graph
    graphs = [alone, *(apply(alone, join).graph for join in joins)]
    trial, distances, gaps = against_first(graphs, [""] * len(graphs)), {}, {}
    for k, (title, metric) in enumerate(laws.items()):
        networks = Ensemble.random(graphs, "mean", depth, 0, **mean_options(metric, graphs))
        gaps[title] = trial.gaps(networks.outputs(graphs, trial.ids))
        part = part_of(progress, k / len(laws), (k + 1) / len(laws))
        distances[title] = trial.distances(metric, part)
    return LonelyNode(weights, distances, gaps, (add, joins[0]))
