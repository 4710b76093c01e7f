"""The parts of the Compare page."""

from mdidm._ui.compare._approximation import ACCURACY_ROUTE
from mdidm._ui.compare._picture import inputs, look_at, picture
from mdidm._ui.compare._views import views

__all__ = ["ACCURACY_ROUTE", "inputs", "look_at", "picture", "views"]
