"""What the visitor has chosen to look at on the Compare page."""

from collections.abc import Sequence

from mdidm._distances import METRICS
from mdidm._ui import Setting
from mdidm._view import check_path

_VIEWS = {
    "picture": "Just the picture",
    "depth": "Growth with depth",
    "network": "What a model sees",
    "numbers": "Numbers and formulas",
    "approximation": "Approximation",
}

VIEW = Setting.choice("compare.view", "View", _VIEWS)
METRIC = Setting.choice("compare.metric", "Distance", {name: name for name in METRICS})
COSTS = Setting.choice("compare.costs", "Heatmaps", {"total": "total", "increment": "increment"})
#: The cells that were taken apart, from the top down, each as [layer, row, column].
PATH: Setting[list[list[int]]] = Setting("compare.path", [], check_path)


def look_at(metric: str, cell: Sequence[int] | None = None) -> None:
    """After `show_in_compare`: choose a distance by name, and take (layer, row, column) apart."""
    METRIC.set(metric)
    VIEW.reset()
    PATH.set([] if cell is None else [list(map(int, cell))])
