"""Two graphs, their distances, and the reason for each."""

from mdidm._ui import _widgets
from mdidm._ui.compare import _answer, _drill, _inputs, _views

VIEWS = {
    "why": ("Take a cost apart", _drill.show),
    "layers": ("Costs by layer", _views.layers),
    "plan": ("Transport plan", _views.plan),
    "depth": ("Growth with depth", _views.by_depth),
    "network": ("A network's view", _views.network),
    "numbers": ("Numbers and code", _views.numbers),
}

names, depth = _inputs.sidebar()
pair = _inputs.pair()
_answer.graphs(pair)

metrics, refusals = _answer.usable(pair, names, depth)
views = _answer.measure(pair, metrics)
_answer.tiles(pair, views, refusals)
_answer.remarks(pair, views)

if views:
    chosen = _widgets.tabs({key: title for key, (title, _) in VIEWS.items()}, "compare.view")
    VIEWS[chosen][1](pair, views)
