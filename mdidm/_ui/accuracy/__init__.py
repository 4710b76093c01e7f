"""The parts of the Accuracy page."""

from mdidm._ui.accuracy._answer import headline
from mdidm._ui.accuracy._inputs import experiment
from mdidm._ui.accuracy._views import growth_view, network_view, sweep_view

__all__ = ["experiment", "growth_view", "headline", "network_view", "sweep_view"]
