"""The parts of the Stability page."""

from mdidm._ui.stability._gaps_view import gaps
from mdidm._ui.stability._graph_views import fragility_map, sweeps
from mdidm._ui.stability._lab import open_view, sidebar
from mdidm._ui.stability._model_view import about_model
from mdidm._ui.stability._verdict_view import verdicts

__all__ = ["about_model", "fragility_map", "gaps", "open_view", "sidebar", "sweeps", "verdicts"]
