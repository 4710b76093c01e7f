"""What an audit found out about one prediction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._graphs import Graph
from mdidm._perturbations import Step, after_steps
from mdidm._text import count, number
from mdidm._types import Floats, Ints
from mdidm.analysis._audit._edits import Edit, Space
from mdidm.analysis._audit._ruler import Ruler


def _said(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_said, value))})"
    return number(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Whether one prediction survives the edits of an audit.

    Attributes
    ----------
    status : "flips"; "safe", if every set of edits within the budget was tried; or "unknown".
    tie : whether it is unknown because the prediction, or an edited one, is a tie within rounding.
    safe_up_to : every set of this many edits was tried, and none flips or ties.
    edits, steps : the smallest flip found, or else the tie, as `Edit`s and as recipe steps.
    index, node, name : the graph's position; the node, for a node classifier; the user's name.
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
    node: int | None
    name: str
    prediction: Any
    new_prediction: Any
    label: Any
    correct: bool | None
    margin: float
    margin_after: float
    output: Floats
    output_after: Floats
    _space: Space
    _singles: tuple[Ints, Floats]
    _ruler: Ruler

    @property
    def graph(self) -> Graph:
        return self._space.graph

    @property
    def edited(self) -> Graph | None:
        """The graph after `steps`, or None if there are none."""
        return after_steps(self.graph, self.steps)[0] if self.steps else None

    @property
    def type_names(self) -> tuple[str, ...]:
        """The labels that a node's features can hold, as the audit names them."""
        return self._space.labels.shown if self._space.labels else ()

    @property
    def node_types(self) -> Ints:
        """Each node's position in `type_names`, or -1."""
        labels = self._space.labels
        return labels.of_node.copy() if labels else np.full(self.graph.n_nodes, -1)

    @cached_property
    def distance(self) -> float | None:
        """From the graph, or the node, to its flipped self. It is computed on first use."""
        flips = self.status == "flips"
        return self._ruler.measure(self._space, self.steps, self.node) if flips else None

    @property
    def closer_than(self) -> float | None:
        """The share of the graphs, or nodes, that are further from their nearest neighbour."""
        return None if self.distance is None else self._ruler.closer_than(self.distance)

    @property
    def distance_summary(self) -> str:
        """The flip's distance against the data set's own, or why it is 0; "" without a flip."""
        if self.distance is None:
            return ""
        edited = self.edited if self.node is None and not self.distance else None
        return self._ruler.sentence(self.distance, self.graph, edited)

    @property
    def summary(self) -> str:
        before, edits = _said(self.prediction), " and ".join(edit.text for edit in self.edits)
        proof = f"safe up to {count(self.safe_up_to, 'edit')}"
        margins = f"{number(self.margin, digits=3)} to {number(self.margin_after, digits=3)}"
        if self.status == "flips":
            change = f"turns {before} into {_said(self.new_prediction)} (margin {margins})"
            unproven = " Fewer edits may do." * (self.safe_up_to < len(self.edits) - 1)
            return f"{self.name}: {edits} {change}.{unproven}"
        if self.status == "safe":
            return f"{self.name}: the prediction {before} is {proof} (margin {margins} at worst)."
        if self.tie:
            cause = f"{edits} gives" if edits else "even without an edit, the prediction is"
            return f"{self.name}: {cause} a tie within rounding."
        search = "a search found no flip, which proves nothing"
        return f"{self.name}: {f'{proof}; beyond that, ' * bool(self.safe_up_to)}{search}."

    def to_frame(self) -> Any:
        """Each single edit that was tried, the most harmful first, and the margin that it leaves.

        For a node, only the edits that move its output. A tie has the margin 0.
        """
        import pandas as pd

        sets, margins = self._singles
        edits = [self._space.edit(index) for index in sets[:, 0]]
        return pd.DataFrame(
            {
                "edit": [edit.text for edit in edits],
                "kind": [edit.kind for edit in edits],
                "nodes": [edit.nodes for edit in edits],
                "margin": margins,
                "flips": margins < 0,
                "steps": [self._space.steps(each) for each in sets],
            }
        )

    def __repr__(self) -> str:
        return f"Verdict({self.summary})"
