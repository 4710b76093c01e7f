"""What an audit found out about one prediction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._audit._distance import FlipDistance, neighbourhood
from mdidm._audit._edits import CandidateEdits, Edit
from mdidm._audit._molecule_edits import MoleculeEdits
from mdidm._graphs import Graph, canonical_smiles
from mdidm._perturbations import Step, apply
from mdidm._text import count, number
from mdidm._types import Floats, Ints


def prediction_words(value: Any, is_amount: bool) -> str:
    """Return a prediction as it reads in a sentence, such as "class 1" or "-3.2"."""
    if isinstance(value, tuple):
        return f"({', '.join(number(each) for each in value)})"
    if isinstance(value, str):
        return value
    return number(value) if is_amount else f"class {value:g}"


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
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
        return self._candidates.graph

    @property
    def edited(self) -> Graph | None:
        """The graph after `steps`, or None if there are none."""
        return apply(self.graph, *self.steps).graph if self.steps else None

    def neighbourhood(self, hops: int) -> tuple[Graph, list[Step]]:
        """Return the subgraph within `hops` of the audited node or link, and `steps` in it."""
        if not self._nodes or isinstance(self._candidates, MoleculeEdits):
            return self.graph, list(self.steps)
        return neighbourhood(self._candidates, self.steps, np.array(self._nodes), hops)[:2]

    @cached_property
    def smiles(self) -> str | None:
        edited = self.edited if isinstance(self._candidates, MoleculeEdits) else None
        return None if edited is None else canonical_smiles(edited)

    @property
    def _nodes(self) -> tuple[int, ...]:
        """The nodes that the prediction is about; none if it is about the graph."""
        return self.link or (() if self.node is None else (self.node,))

    @property
    def type_names(self) -> tuple[str, ...]:
        """The labels that a node's features can hold, as the audit names them."""
        return self._candidates.types.shown if self._candidates.types else ()

    @property
    def node_types(self) -> Ints:
        """Each node's position in `type_names`, or -1."""
        labels = self._candidates.types
        return labels.of_node.copy() if labels else np.full(self.graph.n_nodes, -1)

    @cached_property
    def distance(self) -> float | None:
        """From the graph, or the node, to its flipped self. It is computed on first use."""
        flips = self.status == "flips"
        return (
            self._flip_distance.measure(self._candidates, self.steps, self._nodes)
            if flips
            else None
        )

    @property
    def closer_than(self) -> float | None:
        """The share of the graphs, or nodes, that are further from their nearest neighbour."""
        return None if self.distance is None else self._flip_distance.closer_than(self.distance)

    @property
    def distance_summary(self) -> str:
        """The flip's distance against the data set's own, or why it is 0; "" without a flip."""
        if self.distance is None:
            return ""
        edited = None if self._nodes or self.distance else self.edited
        return self._flip_distance.sentence(self.distance, self.graph, edited)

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
        if isinstance(self._candidates, MoleculeEdits) and not self._candidates.is_valid:
            return f"{self.name}: the molecule fails RDKit's checks, so it cannot be edited."
        search = "a search found no flip, which proves nothing"
        if self.safe_up_to:
            return f"{self.name}: {proof}; beyond that, {search}."
        return f"{self.name}: {search}."

    def to_frame(self) -> Any:
        """Each single edit that was tried, the most harmful first, and the margin that it leaves.

        For a node, only the edits that move its output. A tie has the margin 0.
        """
        import pandas as pd

        sets, margins = self._singles
        edits = [self._candidates.edit(index) for index in sets[:, 0]]
        return pd.DataFrame(
            {
                "edit": [edit.text for edit in edits],
                "kind": [edit.kind for edit in edits],
                "nodes": [edit.nodes for edit in edits],
                "margin": margins,
                "flips": margins < 0,
                "steps": [self._candidates.steps(each) for each in sets],
            }
        )

    def __repr__(self) -> str:
        return f"Verdict({self.summary})"
