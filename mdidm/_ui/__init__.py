"""The app: the frame and the shared parts of its pages, with a folder for each page.

Pages import the modules that they need. This door is for app.py and for what starts the app.
"""

from mdidm._ui._hosted import HOSTS, Hosted
from mdidm._ui._runtime import configure_address
from mdidm._ui._server import ALLOWED_HOSTS, HOME_ROUTE, MIDDLEWARE, lifespan
from mdidm._ui._shell import apologise, run_page
from mdidm._ui._show import guard
from mdidm._ui._visitor import HOST_HEADER

__all__ = [
    "ALLOWED_HOSTS",
    "HOME_ROUTE",
    "HOSTS",
    "HOST_HEADER",
    "MIDDLEWARE",
    "Hosted",
    "apologise",
    "configure_address",
    "guard",
    "lifespan",
    "run_page",
]
