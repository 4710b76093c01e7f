"""One set of weights under three aggregations, on regular graphs whose nodes are all alike."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import Metric, distance
from mdidm._graphs import Graph
from mdidm._models import MPNN, READOUT_OF
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._types import Floats


@dataclass(frozen=True, eq=False)
class Verdict:
    recipes: tuple[Recipe, Recipe]
    graphs: tuple[Graph, Graph]
    model: MPNN
    messages: list[float]  # what each node of a graph receives in the first round
    outputs: Floats  # a row for each graph
    metric: Metric  # the distance that fits the aggregation
    distance: float

    @property
    def gap(self) -> float:
        return float(np.linalg.norm(self.outputs[0] - self.outputs[1]))


def _cycle(nodes: int) -> Recipe:
    return generated("cycle", nodes=nodes, features="constant")


PAIRS = {
    "c4-k4": (_cycle(4), generated("complete", nodes=4, features="constant")),
    "c3-c6": (_cycle(3), _cycle(6)),
    "c6-triangles": (_cycle(6), with_step(_cycle(3), "copies", count=2)),
}


def _message(model: MPNN, graph: Graph) -> float:
    wiring = model._design.wire(model._design.batch([graph]))
    return float((wiring.gather[0] @ wiring.features)[0, 0])


def verdict(pair: str, aggregation: str, seed: int = 0) -> Verdict:
    g, h = map(from_recipe, PAIRS[pair])
    model = MPNN.random([g, h], seed=seed).switch(aggregation, READOUT_OF[aggregation])
    messages, outputs = [_message(model, each) for each in (g, h)], np.array([model(g), model(h)])
    metric = MPNN.random(1, aggregation).metric
    return Verdict(PAIRS[pair], (g, h), model, messages, outputs, metric, distance(g, h, metric))
