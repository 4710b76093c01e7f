"""The parts of the Map page."""

from mdidm._ui.map._clusters import clusters
from mdidm._ui.map._copies import copies
from mdidm._ui.map._inputs import VIEW, read_inputs
from mdidm._ui.map._overview import overview
from mdidm._ui.map._prediction import prediction
from mdidm._ui.map._shift import exports, shift

__all__ = [
    "VIEW",
    "clusters",
    "copies",
    "exports",
    "overview",
    "prediction",
    "read_inputs",
    "shift",
]
