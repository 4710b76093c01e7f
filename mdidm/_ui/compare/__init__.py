"""The parts of the Compare page."""

from mdidm._ui.compare._answer import picture
from mdidm._ui.compare._inputs import inputs
from mdidm._ui.compare._route import ACCURACY_ROUTE
from mdidm._ui.compare._settings import look_at
from mdidm._ui.compare._views import views

__all__ = ["ACCURACY_ROUTE", "inputs", "look_at", "picture", "views"]
