"""The parts of the Stability page."""

from mdidm._ui.stability._gaps import gaps
from mdidm._ui.stability._inputs import open_view, sidebar
from mdidm._ui.stability._one_graph import about_model, fragility_map, sweeps
from mdidm._ui.stability._verdict import verdicts

__all__ = ["about_model", "fragility_map", "gaps", "open_view", "sidebar", "sweeps", "verdicts"]
