"""One cell of a cost matrix, as the sum that gives it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdidm._charts import node_labels, tex
from mdidm._distances import (
    UNMATCHED,
    ColourPart,
    EuclideanPart,
    ExplainedCost,
    MeanDIDM,
    Metric,
    Part,
    PreviousPart,
    TransportPart,
    compare,
    explain,
    feature_scale,
    resolve,
)
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graphs
from mdidm._text import count, number
from mdidm._transport import PADDED, PARTIAL
from mdidm._types import Progress
from mdidm.analysis._pair._overview import overview


def _term(part: Part, t: int, scale: float) -> str:
    if isinstance(part, PreviousPart):
        value, meaning = tex(part.cost, scale), rf"\text{{own cost }} D_{{{part.layer}}}[i,j]"
    elif isinstance(part, TransportPart):
        symbol = {PARTIAL: "U", PADDED: "M"}.get(part.rule.kind, "W")
        value = tex(part.plan.value, scale)
        meaning = rf"\text{{neighbours }} {symbol}(\,\cdot\,;\, D_{{{t - 1}}})"
    elif isinstance(part, EuclideanPart):
        what = "smoothed features" if t else "features"
        value, meaning = tex(part.value, scale), rf"\text{{distance between the {what}}}"
    else:
        what = ("colours " if t else "features ") + ("differ" if part.value else "agree")
        value, meaning = tex(part.value, 0), rf"\text{{{what}}}"
    weight = getattr(part, "weight", 1)
    factor = "" if weight == 1 else rf"{tex(weight, 0)} \times "
    return rf"{factor}\underbrace{{{value}}}_{{\textstyle {meaning}}}"


@dataclass(frozen=True, eq=False)
class CostBreakdown:
    """`value` is D_layer[row, column], for node `row` of the first graph and `column` of the other.

    `terms` are the numbers that add up to it.
    """

    layer: int
    row: int
    column: int
    value: float
    terms: tuple[float, ...]
    graphs: tuple[Graph, Graph] = field(repr=False)
    cell: ExplainedCost = field(repr=False)
    pictured: tuple[TransportPart | EuclideanPart | ColourPart, ...] = field(
        repr=False
    )  # one for each figure
    scale: float = field(repr=False)  # of the features, for telling rounding noise

    @property
    def equation(self) -> str:
        """The sum with its numbers in place, as LaTeX. It holds no names."""
        terms = r" \;+\; ".join(_term(part, self.layer, self.scale) for part in self.cell.parts)
        value = tex(self.value, self.scale)
        return rf"D_{{{self.layer}}}[i,j] \;=\; \mathbf{{{value}}} \;=\; {terms}"

    def sentence(self, part: int = 0) -> str:
        """What `plots.cell` shows for this part. There is a part for each separate relation."""
        shown = self.pictured[part]
        if isinstance(shown, ColourPart):
            verdict = "differ, which adds 1" if shown.value else "agree, which adds nothing"
            return f"A new colour stands for a colour and those of the neighbours. These {verdict}."
        if isinstance(shown, EuclideanPart):
            if isinstance(self.cell.parts[0], ColourPart):
                return "The first colours are the features. Any difference at all counts as 1."
            what = "features and their averages over each round" if self.layer else "features"
            end = "" if self.layer else " This is the bottom: every cost is built from these."
            return f"The two nodes' {what} are {number(shown.value, self.scale)} apart.{end}"
        under = "" if shown.relation is None else f"Relation {shown.relation or 'unlabelled'}. "
        if not len(shown.costs):
            return f"{under}Neither node has a neighbour, so there is nothing to move."
        edges = ", plus the cost of its edges" if shown.rule.tag_cost else ""
        return (
            f"{under}The cheapest way to turn i's neighbours into j's takes "
            f"{count(len(shown.costs), 'move')} and costs {number(shown.plan.value, self.scale)}. "
            f"Each cost is a cell of layer {self.layer - 1}{edges}."
        )

    @property
    def summary(self) -> str:
        """The sentences of all the parts."""
        return " ".join(map(self.sentence, range(len(self.pictured))))

    def below(self) -> list[tuple[str, tuple[int, int, int]]]:
        """The cells that this one is made of, each with its role, as (layer, row, column)."""
        cells = []
        for part in self.cell.parts:
            if isinstance(part, PreviousPart):
                cells.append(("Own cost", (part.layer, self.row, self.column)))
            elif isinstance(part, TransportPart):
                i, j = part.rows[part.plan.row], part.columns[part.plan.column]
                paid = np.where(
                    (i == UNMATCHED) | (j == UNMATCHED), -1, part.plan.mass * part.costs
                )
                if paid.max(initial=-1) >= 0:
                    k = paid.argmax()
                    cells.append(("Costliest move", (self.layer - 1, int(i[k]), int(j[k]))))
            elif isinstance(part, EuclideanPart) and self.layer:
                cells.append(("One round less", (self.layer - 1, self.row, self.column)))
        return cells

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each move between the two neighbourhoods."""
        import pandas as pd

        columns = ["relation", "neighbour of i", "neighbour of j", "mass", "cost", "mass × cost"]
        rows = [
            (part.relation, mine, theirs, mass, cost, mass * cost)
            for part in self.pictured
            if isinstance(part, TransportPart)
            for mine, theirs, mass, cost in zip(
                node_labels(self.graphs[0], part.rows[part.plan.row]),
                node_labels(self.graphs[1], part.columns[part.plan.column]),
                part.plan.mass,
                part.costs,
                strict=True,
            )
        ]
        frame = pd.DataFrame(rows, columns=columns)
        return frame if frame["relation"].notna().any() else frame.drop(columns="relation")


def take_apart(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    layer: int | None = None,
    row: int | None = None,
    column: int | None = None,
    *,
    progress: Progress | None = None,
) -> CostBreakdown:
    """Why node `row` of `g` and node `column` of `h` are as far apart as they are at `layer`.

    Only the neighbourhoods below that cell are solved. Without `layer` it is the last one, and
    without the nodes they are the plan's costliest pair. -1 stands for the blank.

    Examples
    --------
    The two nodes' features agree, and their neighbours' are 1 apart.

    >>> edge = [[0, 1], [1, 0]]
    >>> analysis.take_apart(Graph(edge, [0, 1]), Graph(edge, [0, 0]), layer=1, row=0, column=0)
    CostBreakdown(layer=1, row=0, column=0, value=1.0, terms=(0.0, 1.0))
    """
    metric, (g, h) = resolve(metric, None), as_graphs([g, h])
    if (row is None) != (column is None):
        raise InputError("Give both a row and a column, or neither.")
    if row is None or column is None:
        row, column = map(int, overview(compare(g, h, metric, progress=progress)).moves[0])
    layer = metric.depth if layer is None else layer
    cell = explain(g, h, metric, layer, row, column, progress)
    parts = cell.parts
    if not layer and isinstance(parts[0], ColourPart):  # the first colours are the features
        parts = explain(g, h, MeanDIDM(0), 0, row, column).parts
    pictured = tuple(part for part in parts if not isinstance(part, PreviousPart))
    terms, scale = tuple(float(part.value) for part in cell.parts), feature_scale([g, h])
    return CostBreakdown(layer, row, column, cell.value, terms, (g, h), cell, pictured, scale)
