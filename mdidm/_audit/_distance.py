"""How far a flip is from its graph, and how that compares with the data set's own distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdidm._audit._edits import CandidateEdits
from mdidm._audit._molecule_edits import MoleculeEdits
from mdidm._distances import Metric, distance, is_zero, nearest, node_distances, zero_reason
from mdidm._graphs import Collection, Graph
from mdidm._perturbations import Step, apply, derived_features, subgraph
from mdidm._text import number
from mdidm._types import Floats, Ints

#: The graphs or nodes whose nearest neighbour is sought, and the graphs that it is sought among.
SOUGHT, AMONG = 200, 2000
_NODE_PARAMS = ("node", "source", "target", "like_source", "like_target")


def _sample(count: int, most: int) -> Ints:
    return np.random.RandomState(0).permutation(count)[:most]


@dataclass(frozen=True, eq=False)
class FlipDistance:
    """`local` says that the distance between two nodes needs only what lies within its depth,
    and `fits` that the distance is the model's own.
    """

    metric: Metric
    graphs: Collection
    of_nodes: bool
    local: bool
    fits: bool

    def describe(self) -> str:
        return f"{self.metric.title} at depth {self.metric.depth}"

    def measure(self, edits: CandidateEdits, steps: Sequence[Step], nodes: Sequence[int]) -> float:
        """Return the distance from a graph to what `steps` make of it.

        With `nodes`, it is the largest distance between one of these and itself afterwards.
        """
        graph, ends = edits.graph, np.array(nodes, dtype=np.int64)
        if len(ends) and self.local and not isinstance(edits, MoleculeEdits):
            graph, steps, ends = neighbourhood(edits, steps, ends, self.metric.depth + 1)
        done = apply(graph, *steps)
        edited = done.graph
        if not len(ends):
            value = distance(graph, edited, self.metric)
        else:
            after = [int(np.argmax(done.origin == node)) for node in ends]
            table = node_distances(graph, edited, self.metric, rows=ends, columns=after)
            value = float(table.diagonal().max())
        return 0.0 if is_zero(value, [graph, edited]) else value

    @cached_property
    def _nearest(self) -> Floats:
        """The distance from each of a sample of the graphs, or nodes, to its nearest neighbour."""
        if self.of_nodes:
            graph = self.graphs[0]
            rows = _sample(graph.n_nodes, SOUGHT)
            table = node_distances(graph, graph, self.metric, rows=rows)
            return np.sort(table, axis=1)[:, 1:2].ravel()
        if len(self.graphs) < 2:
            return np.zeros(0)
        if len(self.graphs) <= SOUGHT:
            return nearest(self.graphs, None, self.metric, k=1)[0][:, 0]
        others = [self.graphs[k] for k in _sample(len(self.graphs), AMONG)]
        return nearest(others[:SOUGHT], others, self.metric, k=2)[0][:, 1]  # the first is itself

    def closer_than(self, value: float) -> float | None:
        found = self._nearest
        return float(np.mean(found > value * (1 + 1e-9) + 1e-12)) if len(found) else None

    def reference(self) -> str:
        """What `closer_than` rests on."""
        noun = "nodes" if self.of_nodes else "graphs"
        total = self.graphs[0].n_nodes if self.of_nodes else len(self.graphs)
        among = f"the {total:,} {noun}"
        if not self.of_nodes and total > AMONG:
            among = f"a sample of {AMONG:,} of {among}"
        text = self.describe()
        if self.fits:
            text += ", with the options that fit the model"
        if total > 1:
            text += f"; nearest neighbours among {among}"
        if total > SOUGHT:
            text += f", for a sample of {SOUGHT}"
        return text

    def sentence(self, value: float, graph: Graph, edited: Graph | None) -> str:
        if not value:
            why = self.metric.info.zero
            if edited is not None:
                why = zero_reason(graph, edited, self.metric)
            return (
                f"This flip is at distance 0 under {self.describe()}, so the model sees something "
                f"that this distance does not, such as counts, edge features or further hops. {why}"
            )
        size = f"{self.metric.title} {number(value, digits=3)} at depth {self.metric.depth}"
        if (share := self.closer_than(value)) is None:
            return f"The size of the change is {size}."
        noun = "nodes" if self.of_nodes else "graphs"
        if share >= 0.5:
            return (
                f"A small change for this data set ({size}): {share:.0%} of the {noun} differ "
                "more than that from their nearest neighbour."
            )
        return (
            f"A large change for this data set ({size}): {1 - share:.0%} of the {noun} have a "
            "neighbour that is as close or closer."
        )


def neighbourhood(
    edits: CandidateEdits, steps: Sequence[Step], nodes: Ints, hops: int
) -> tuple[Graph, list[Step], Ints]:
    """Return the subgraph within `hops` of `nodes` or a new edge; `steps` and `nodes` in it."""
    named = [v for step in steps for key, v in step["params"].items() if key in _NODE_PARAMS]
    ends = [step["params"] for step in steps if step["perturbation"] == "add-edge"]
    seeds = np.array([*nodes, *(each[key] for each in ends for key in ("source", "target"))])
    near = np.union1d(np.flatnonzero(edits.hops(seeds, hops) <= hops), named)
    if "centrality" in derived_features(edits.graph):  # it depends on the number of nodes
        near = np.arange(edits.graph.n_nodes)

    def renumbered(step: Step) -> Step:
        params = step["params"]
        moved = {key: int(near.searchsorted(params[key])) for key in _NODE_PARAMS if key in params}
        return step | {"params": params | moved}

    return subgraph(edits.graph, near), [*map(renumbered, steps)], near.searchsorted(nodes)
