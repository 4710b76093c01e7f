"""A look inside one of our networks, for the analyses and the pages."""

from typing import Any

from mdidm._distances import Comparison, compare
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._mpnn import MPNN
from mdidm._types import Floats, Progress


def first_messages(model: MPNN, graph: Graph) -> Floats:
    """What each node receives in the first round, before any weights."""
    wiring = model._design.wire([graph])
    received: Floats = wiring.gather[0] @ wiring.features
    return received[:-1]


def hidden_bounds(
    model: MPNN, g: Graph, h: Graph, progress: Progress | None = None
) -> tuple[list[Floats], list[Floats], Comparison, float]:
    """Both graphs' states by layer, the costs that bound their distances, and `model.bound`.

    The states' rows are the comparison's rows and columns, less the blank that may follow them.
    """
    if (model.aggregation, model.readout) != ("mean", "mean"):
        raise InputError("The bound node by node is proven for mean networks only.")
    design, weights = model._design, model._weights
    metric, _ = design.kind.bound(weights.norms(), ())
    result = compare(design.seen(g), design.seen(h), metric, progress=progress)
    return model._states(g), model._states(h), result, weights.head_norm() * result.distance


def layer_formula(model: MPNN) -> str:
    """One layer, in LaTeX."""
    design = model._design
    rest = r" + \bar e\,W_e" * bool(design.law.n_tags) + " + b" * design.biased
    return rf"h_t = \sigma(h_{{t-1}} W_s + {design.kind.symbol}\,h_{{t-1}} W_n{rest})"


def layer_norms(model: MPNN) -> list[dict[str, Any]]:
    """A table's rows: the spectral norms of each layer, and then of the head."""
    edges = model._design.law.n_tags
    rows: list[dict[str, Any]] = [
        {"layer": str(t), "‖W_s‖": n.own, "‖W_n‖": max(n.neighbours)}
        | ({"‖W_e‖": n.edge} if edges else {})
        for t, n in enumerate(model._weights.norms(), 1)
    ]
    return [*rows, {"layer": "head", "‖W_s‖": model._weights.head_norm()}]
