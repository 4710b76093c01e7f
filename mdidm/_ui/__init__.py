"""The app's shared parts: settings, widgets, jobs and the frame of every page."""

from mdidm._ui._network_host import HOST_HEADER, HOSTS, Hosted
from mdidm._ui._picker import pick_collection, pick_graph
from mdidm._ui._python import copy_as_python
from mdidm._ui._server import MIDDLEWARE, lifespan
from mdidm._ui._settings import Setting
from mdidm._ui._shell import apologise, run_page
from mdidm._ui._show import guard
from mdidm._ui._sources import built

__all__ = [
    "HOSTS",
    "HOST_HEADER",
    "MIDDLEWARE",
    "Hosted",
    "Setting",
    "apologise",
    "built",
    "copy_as_python",
    "guard",
    "lifespan",
    "pick_collection",
    "pick_graph",
    "run_page",
]
