"""Exact distances between attributed graphs, as message-passing networks see them.

The names in `__all__` are the public interface. Every module whose name starts with an underscore
is private and may change in any release.
"""

from mdidm._errors import InputError, SolverError
from mdidm._version import __version__
from mdidm.graphs._collection import Collection
from mdidm.graphs._graph import Graph
from mdidm.recipes._recipe import from_recipe

__all__ = ["Collection", "Graph", "InputError", "SolverError", "__version__", "from_recipe"]
