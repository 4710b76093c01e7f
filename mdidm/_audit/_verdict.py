"""What an audit found out about one prediction, and how far a flip is from its graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._audit._edits import CandidateEdits, Edit
from mdidm._audit._molecules import MoleculeEdits
from mdidm._distances import Metric, distance, is_zero, nearest, node_distances, zero_reason
from mdidm._graphs import Collection, Graph, canonical_smiles
from mdidm._perturbations import Step, apply, derived_features, subgraph
from mdidm._results import Result, data_frame
from mdidm._text import count, number
from mdidm._types import Floats, Ints

#: The graphs or nodes whose nearest neighbour is sought, and the graphs that it is sought among.
_SOUGHT = 200
_AMONG = 2000
_NODE_PARAMS = ("node", "source", "target", "like_source", "like_target")


@dataclass(frozen=True, eq=False)
class FlipDistance:
    """The distance in which flips are measured, and the data set that gives it a scale."""

    metric: Metric
    graphs: Collection
    of_nodes: bool
    is_local: bool  # whether the distance between two nodes needs only what lies within its depth

    @cached_property
    def to_nearest(self) -> Floats:
        """The distance from each of a sample of the graphs, or nodes, to its nearest neighbour."""
        graphs = self.graphs
        total = graphs[0].n_nodes if self.of_nodes else len(graphs)
        order = np.random.RandomState(0).permutation(total)
        if total < 2:
            return np.zeros(0)
        if self.of_nodes:
            table = node_distances(graphs[0], graphs[0], self.metric, rows=order[:_SOUGHT])
            return np.sort(table, axis=1)[:, 1]
        if total <= _SOUGHT:
            return nearest(graphs, None, self.metric, k=1)[0][:, 0]
        others = [graphs[k] for k in order[:_AMONG]]
        return nearest(others[:_SOUGHT], others, self.metric, k=2)[0][:, 1]  # the first is itself

    def describe(self) -> str:
        sought = "nodes" if self.of_nodes else f"graphs, among up to {_AMONG:,}"
        scale = f"nearest neighbours are sought for up to {_SOUGHT} {sought}"
        return f"{self.metric.describe()}; {scale}"


def prediction_words(value: Any, is_amount: bool) -> str:
    """Return a prediction as it reads in a sentence, such as "class 1" or "-3.2"."""
    if isinstance(value, tuple):
        return f"({', '.join(number(each) for each in value)})"
    if isinstance(value, str):
        return value
    return number(value) if is_amount else f"class {value:g}"


@dataclass(frozen=True, eq=False)
class Verdict(Result):
    """Whether one prediction survives the edits of an audit.

    Attributes
    ----------
    status : "flips"; "safe", if every set of edits within the budget was tried; or "unknown".
    tie : whether it is unknown because the prediction, or an edited one, is a tie within rounding.
    safe_up_to : every set of this many edits was tried, and none flips or ties.
    edits, steps : the smallest flip found, or else the tie, as `Edit`s and as recipe steps.
    index, row, name : the graph's position; its row in the user's table; the user's name.
    node, link : the audited node, or the two ends of the audited link; else None.
    smiles : for a molecule, the canonical SMILES of `edited`; else None.
    prediction, new_prediction, label, correct : the last three are None where there is none.
    margin, margin_after : how far the output is from changing the prediction, before and after
        the most harmful edits found. It is negative once the prediction has changed.
    output, output_after : the model's outputs there.

    Examples
    --------
    >>> verdict = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3)).verdicts[0]
    >>> isinstance(verdict, analysis.Verdict), verdict.margin, verdict.margin_after
    (True, 0.5, -0.5)
    >>> verdict.edited.n_edges
    1
    """

    status: str
    tie: bool
    safe_up_to: int
    edits: tuple[Edit, ...]
    steps: tuple[Step, ...]
    index: int
    row: int
    node: int | None
    link: tuple[int, int] | None
    name: str
    prediction: Any
    new_prediction: Any
    label: Any
    correct: bool | None
    margin: float
    margin_after: float
    output: Floats
    output_after: Floats
    _is_amount: bool
    _candidates: CandidateEdits
    _singles: tuple[Ints, Floats]
    _flip_distance: FlipDistance

    @property
    def graph(self) -> Graph:
        """The unedited graph."""
        return self._candidates.graph

    @property
    def edited(self) -> Graph | None:
        """The graph after `steps`, or None if there are none."""
        return apply(self.graph, *self.steps).graph if self.steps else None

    @cached_property
    def smiles(self) -> str | None:
        edited = self.edited if isinstance(self._candidates, MoleculeEdits) else None
        return None if edited is None else canonical_smiles(edited)

    @property
    def _nodes(self) -> list[int]:
        """The nodes that the prediction is about; none if it is about the graph."""
        return list(self.link or ([] if self.node is None else [self.node]))

    @property
    def place(self) -> str:
        """The name of the audited node, or those of the link's ends; "" for a whole graph."""
        return " – ".join(self.graph.node_names[node] for node in self._nodes)

    @cached_property
    def distance(self) -> float | None:
        """From the graph, or the node, to its flipped self. It is computed on first use."""
        if self.status != "flips":
            return None
        metric = self._flip_distance.metric
        hops = metric.depth + 1 if self._flip_distance.is_local else None
        graph, steps, nodes = flip_neighbourhood(self, hops)
        after = apply(graph, *steps)
        if nodes:
            moved = [after.origin.tolist().index(node) for node in nodes]
            table = node_distances(graph, after.graph, metric, rows=nodes, columns=moved)
            value = float(table.diagonal().max())
        else:
            value = distance(graph, after.graph, metric)
        return 0.0 if is_zero(value, [graph, after.graph]) else value

    @property
    def closer_than(self) -> float | None:
        """The share of the graphs, or nodes, that are further from their nearest neighbour."""
        if self.distance is None or not len(usual := self._flip_distance.to_nearest):
            return None
        return float(np.mean(usual > self.distance * (1 + 1e-9) + 1e-12))

    @property
    def distance_summary(self) -> str:
        """The flip's distance against the data set's own, or why it is 0; "" without a flip."""
        metric = self._flip_distance.metric
        if self.distance is None:
            return ""
        if not self.distance:
            edited = None if self._nodes else self.edited
            why = metric.info.zero if edited is None else zero_reason(self.graph, edited, metric)
            return (
                f"This flip is at distance 0 under {metric.title} at depth {metric.depth}, so the "
                "model sees something that this distance does not, such as counts, edge features "
                f"or further hops. {why}"
            )
        size = f"{metric.title} {number(self.distance, digits=3)} at depth {metric.depth}"
        if (share := self.closer_than) is None:
            return f"The size of the change is {size}."
        noun = "nodes" if self._nodes else "graphs"
        if share >= 0.5:
            return (
                f"A small change for this data set ({size}): {share:.0%} of the {noun} differ "
                "more than that from their nearest neighbour."
            )
        return (
            f"A large change for this data set ({size}): {1 - share:.0%} of the {noun} have a "
            "neighbour that is as close or closer."
        )

    @property
    def summary(self) -> str:
        """The verdict as a sentence."""
        before = prediction_words(self.prediction, self._is_amount)
        edits = " and ".join(edit.text for edit in self.edits)
        proof = f"safe up to {count(self.safe_up_to, 'edit')}"
        if self.status == "flips":
            after = prediction_words(self.new_prediction, self._is_amount)
            text = f"{self.name}: {edits} changes the prediction from {before} to {after}."
            if self.smiles:
                text += f" The molecule becomes {self.smiles}"
            if self.safe_up_to < len(self.edits) - 1:
                text += " Fewer edits may do."
            return text
        if self.status == "safe":
            return f"{self.name}: the prediction, {before}, is {proof}."
        if self.tie:
            cause = f"{edits} gives" if edits else "even without an edit, the prediction is"
            return f"{self.name}: {cause} a tie within rounding."
        if not self._candidates.is_editable:
            return f"{self.name}: the molecule fails RDKit's checks, so it cannot be edited."
        search = "a search found no flip, which proves nothing"
        if self.safe_up_to:
            return f"{self.name}: {proof}; beyond that, {search}."
        return f"{self.name}: {search}."

    def to_frame(self) -> Any:
        """Return each single edit that was tried, the most harmful first, and the margin it leaves.

        For a node, only the edits that move its output. A tie has the margin 0.
        """
        sets, margins = self._singles
        edits = [self._candidates.edit(index) for index in sets[:, 0]]
        return data_frame(
            {
                "edit": [edit.text for edit in edits],
                "kind": [edit.kind for edit in edits],
                "nodes": [edit.nodes for edit in edits],
                "margin": margins,
                "flips": margins < 0,
                "steps": [self._candidates.steps(each) for each in sets],
            }
        )


def flip_neighbourhood(verdict: Verdict, hops: int | None) -> tuple[Graph, list[Step], list[int]]:
    """Return the subgraph within `hops` of the audited nodes, and the steps and those nodes in it.

    It includes the surroundings of a new edge. For a graph, a molecule or None, it is the whole.
    """
    edits = verdict._candidates
    if hops is None or not verdict._nodes or isinstance(edits, MoleculeEdits):
        return verdict.graph, list(verdict.steps), verdict._nodes
    added = [node for edit in verdict.edits if edit.kind == "add-edge" for node in edit.nodes]
    named = [node for edit in verdict.edits for node in (*edit.nodes, *(edit.like or ()))]
    within = edits.hops(np.array(verdict._nodes + added), hops) <= hops
    within[named] = True
    if "centrality" in derived_features(verdict.graph):  # it depends on the number of nodes
        within[:] = True
    position = (within.cumsum() - 1).tolist()
    steps = []
    for step in verdict.steps:
        params = {k: position[v] if k in _NODE_PARAMS else v for k, v in step["params"].items()}
        steps.append(step | {"params": params})
    part = subgraph(verdict.graph, np.flatnonzero(within))
    return part, steps, [position[node] for node in verdict._nodes]
