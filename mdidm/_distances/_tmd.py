"""The Tree Mover's Distance of Chuang and Jegelka (2022), which fits sum aggregation."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from mdidm._distances._batch import Batch
from mdidm._distances._distributions import NeighbourDistributions, counts
from mdidm._distances._metric import Metric, MetricInfo, PreviousCost, Term, TransportCost
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._transport import PADDED, TransportRule
from mdidm._types import Floats

_WEIGHT = Param("weights", "Weight", 1.0, 0, 1e9)
_PARAMS = (
    Param(
        "weights",
        "Layer weights",
        "pascal",
        help="pascal, one number, or one number for each layer with commas between, innermost "
        "first.",
    ),
    Param(
        "epsilon",
        "ε of the Pascal weights",
        1.0,
        0,
        1e9,
        usual=(0, 2),
        step=0.05,
        help="How strongly the matching network weighs its neighbours.",
    ),
    Param("normalized", "Normalised (TMD*)", False, help="Divide each matching by its size."),
)


@dataclass(frozen=True)
class TMD(Metric):
    """The tree mover's distance: D_t[i,j] = D_0[i,j] + w_t·M(N(i), N(j); D_{t-1}).

    M pads the smaller set with blanks, which have zero features and no neighbours, and sums the
    cheapest one-to-one matching. The distance is M between the node sets.

    Parameters
    ----------
    depth : int, default 2
        The number of message-passing layers. The paper's L is `depth` + 1.
    weights : "pascal", float or sequence of float, default "pascal"
        One number, one for each layer (innermost first), or w_t = epsilon·t / (depth − t + 1).
    epsilon : float, default 1
        The factor of the "pascal" weights.
    normalized : bool, default False
        Divide every M by the padded size. This TMD* is no metric and bounds no model.
    """

    _: KW_ONLY
    weights: str | float | Sequence[float] = "pascal"
    epsilon: float = 1.0
    normalized: bool = False

    _counts = True
    info = MetricInfo(
        "tmd",
        "TMD",
        spelled="tree mover's distance",
        notices="Notices every node and edge, and size.",
        fits="models that sum neighbours",
        zero="The nodes pair off so that partners have the same computation tree to this depth, "
        "apart from nodes with zero features. No message-passing network of this depth without "
        "biases or edge weights can tell the graphs apart.",
        formula=r"D_t[i,j] = D_0[i,j] + w_t\, M(N(i),\, N(j);\, D_{t-1})",
        params=_PARAMS,
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [counts(batch)]

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        rule = TransportRule(PADDED, average=self.normalized)
        return [PreviousCost(0), TransportCost(rule, self.layer_weights()[t - 1])]

    def _final(self, batch: Batch) -> tuple[Floats, TransportRule]:
        return batch.relative_mass, TransportRule(PADDED, average=self.normalized)

    def layer_weights(self) -> list[float]:
        """Return the weights w_1 … w_depth, innermost layer first."""
        if isinstance(self.weights, str):
            return [self.epsilon * t / (self.depth - t + 1) for t in range(1, self.depth + 1)]
        return list(map(float, np.broadcast_to(self.weights, self.depth)))

    def _has_blank(self) -> bool:
        return True

    def at_depth(self, depth: int) -> "TMD":
        weights = self.weights[:depth] if isinstance(self.weights, tuple) else self.weights
        return replace(self, depth=depth, weights=weights)

    def _checked(self, param: Param) -> object:
        if param.name != "weights":
            return super()._checked(param)
        weights = _parsed(self.weights) if isinstance(self.weights, str) else self.weights
        if isinstance(weights, str):
            return weights
        if not isinstance(weights, Iterable):
            return _WEIGHT.check(weights)
        listed = tuple(_WEIGHT.check(weight) for weight in weights)
        if len(listed) != self.depth:
            raise InputError(f"TMD at depth {self.depth} needs as many weights, not {len(listed)}.")
        return listed

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        notes = super()._caveats(graphs)
        if any(not graph.features.any(axis=1).all() for graph in graphs):
            notes.append("Some nodes have all-zero features, which TMD cannot tell from padding.")
        if self.normalized:
            notes.append("Normalised TMD bounds no network and breaks the triangle inequality.")
        return notes


def _parsed(text: str) -> str | float | list[float]:
    """Parse weights as a flag or a text box gives them."""
    if text.strip().lower() == "pascal":
        return "pascal"
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"weights must be 'pascal', a number or a list of numbers, not {text[:60]!r}."
        ) from None
    return numbers[0] if len(numbers) == 1 else numbers
