"""Exact distances between attributed graphs, as message-passing networks see them.

The names in `__all__` are the public interface. Every module whose name starts with an underscore
is private and may change in any release.
"""

from mdidm._errors import InputError, SolverError
from mdidm._stability import stability
from mdidm._version import __version__
from mdidm.distances._bracket import bracket
from mdidm.distances._didm import DIDM
from mdidm.distances._mean_didm import MeanDIDM
from mdidm.distances._pair import Comparison, compare, distance
from mdidm.distances._pairwise import pairwise
from mdidm.distances._tmd import TMD
from mdidm.distances._wl import WL
from mdidm.distances._wl_histogram import WLHistogram
from mdidm.distances._wwl import WWL
from mdidm.graphs._collection import Collection
from mdidm.graphs._graph import Graph
from mdidm.io._load import load, load_collection
from mdidm.io._write import save
from mdidm.models._mpnn import MPNN
from mdidm.models._pyg import pyg_model
from mdidm.recipes._recipe import from_recipe

__all__ = [
    "DIDM",
    "MPNN",
    "TMD",
    "WL",
    "WWL",
    "Collection",
    "Comparison",
    "Graph",
    "InputError",
    "MeanDIDM",
    "SolverError",
    "WLHistogram",
    "__version__",
    "bracket",
    "compare",
    "distance",
    "from_recipe",
    "load",
    "load_collection",
    "pairwise",
    "pyg_model",
    "save",
    "stability",
]
