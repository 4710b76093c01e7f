"""What a network does when its graph changes."""

from mdidm._ui import _widgets
from mdidm._ui.stability import _about_view, _graph_views, _lab, _pair_views

VIEWS = {
    "gaps": ("Gap against distance", _pair_views.scatter),
    "worst": ("Worst cases", _pair_views.worst),
    "sweeps": ("Sweeps", _graph_views.sweeps),
    "fragility": ("Fragility map", _graph_views.fragility),
    "lonely": ("Lonely nodes", _graph_views.lonely),
    "network": ("The network", _about_view.show),
}

chosen = _widgets.tabs({key: title for key, (title, _) in VIEWS.items()}, "stability.view")
lab = _lab.sidebar(pairs=chosen in ("gaps", "worst"))
VIEWS[chosen][1](lab)
