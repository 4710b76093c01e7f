"""The parts of the Graphs page."""

from mdidm._ui.graphs._export import export_view
from mdidm._ui.graphs._features import features_view
from mdidm._ui.graphs._loaded import loaded_view
from mdidm._ui.graphs._overview import overview
from mdidm._ui.graphs._sidebar import sidebar
from mdidm._ui.graphs._tables import tables_view

__all__ = ["export_view", "features_view", "loaded_view", "overview", "sidebar", "tables_view"]
