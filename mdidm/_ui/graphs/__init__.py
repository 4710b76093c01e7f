"""The parts of the Graphs page."""

from mdidm._ui.graphs._graph import sidebar
from mdidm._ui.graphs._overview import overview
from mdidm._ui.graphs._views import views

__all__ = ["overview", "sidebar", "views"]
