"""Start the app: from the shell, or beside a script or notebook on its live objects."""

from mdidm._launcher._explore import explore
from mdidm._launcher._server import checked, serve

__all__ = ["checked", "explore", "serve"]
