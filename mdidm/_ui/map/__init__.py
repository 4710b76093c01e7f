"""The parts of the Map page."""

from mdidm._ui.map._clusters import clusters
from mdidm._ui.map._copies import copies
from mdidm._ui.map._maps import maps
from mdidm._ui.map._neighbours import neighbours
from mdidm._ui.map._prediction import prediction
from mdidm._ui.map._scene import read_scene
from mdidm._ui.map._shift import shift
from mdidm._ui.map._summary import exports, summary

__all__ = [
    "clusters",
    "copies",
    "exports",
    "maps",
    "neighbours",
    "prediction",
    "read_scene",
    "shift",
    "summary",
]
