"""One function and one frozen result for each question about a pair, a data set or a model."""

from mdidm.analysis._audit._audit import audit, edited_graphs
from mdidm.analysis._audit._edits import Edit
from mdidm.analysis._audit._result import Audit
from mdidm.analysis._audit._verdict import Verdict
from mdidm.analysis._pair._breakdown import CostBreakdown, take_apart
from mdidm.analysis._pair._growth import Growth, growth
from mdidm.analysis._pair._network import HiddenStates, SeparatingNetwork, hidden_states, separation
from mdidm.analysis._pair._overview import OrderedNodes, Overview, overview
from mdidm.analysis._pair._yardstick import Yardstick, yardstick
from mdidm.analysis._stability._demonstration import demonstration
from mdidm.analysis._stability._report import stability

__all__ = [
    "Audit",
    "CostBreakdown",
    "Edit",
    "Growth",
    "HiddenStates",
    "OrderedNodes",
    "Overview",
    "SeparatingNetwork",
    "Verdict",
    "Yardstick",
    "audit",
    "demonstration",
    "edited_graphs",
    "growth",
    "hidden_states",
    "overview",
    "separation",
    "stability",
    "take_apart",
    "yardstick",
]
