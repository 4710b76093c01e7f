"""What the visitor has chosen to look at on the Compare page."""

from mdidm._distances import METRICS
from mdidm._ui import Setting

_VIEWS = {
    "picture": "Just the picture",
    "why": "Take a cost apart",
    "depth": "Growth with depth",
    "network": "A network's view",
    "numbers": "Numbers",
}
#: The picture holds what "layers" and "plan" showed.
VIEW = Setting.choice(
    "compare.view", "View", _VIEWS, renamed={"layers": "picture", "plan": "picture"}
)
METRIC = Setting.choice("compare.metric", "Distance", {name: name for name in METRICS})
COSTS = Setting.choice("compare.costs", "Heatmaps", {"total": "total", "increment": "increment"})
