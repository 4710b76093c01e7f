"""Exact distances between attributed graphs, as message-passing networks see them.

The public interface is the names in `__all__` here, in `mdidm.analysis` and in `mdidm.plots`.
Every name or module that starts with an underscore is private and may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from mdidm._distances import (
    DIDM,
    TMD,
    WL,
    WWL,
    Comparison,
    MeanDIDM,
    WLHistogram,
    bracket,
    compare,
    distance,
    nearest,
    node_distances,
    pairwise,
)
from mdidm._errors import InputError, SolverError
from mdidm._generators import generate
from mdidm._graphs import Collection, Graph, with_atom_features
from mdidm._io import load, load_collection, save
from mdidm._models import MPNN, pyg_model
from mdidm._perturbations import perturb
from mdidm._recipes import example_collection, example_molecules, from_recipe
from mdidm._version import __version__

__all__ = [
    "DIDM",
    "MPNN",
    "TMD",
    "WL",
    "WWL",
    "Collection",
    "Comparison",
    "Graph",
    "GraphDistance",
    "GraphKernel",
    "InputError",
    "MeanDIDM",
    "SolverError",
    "WLHistogram",
    "__version__",
    "analysis",
    "audit",
    "bracket",
    "compare",
    "distance",
    "example_collection",
    "example_molecules",
    "explore",
    "from_recipe",
    "generate",
    "load",
    "load_collection",
    "nearest",
    "node_distances",
    "pairwise",
    "perturb",
    "plots",
    "pyg_model",
    "save",
    "stability",
    "view",
    "with_atom_features",
]

#: Imported on first use, since they bring in scikit-learn, Plotly or Streamlit.
_LATE = {
    "stability": "analysis",
    "audit": "_audit",
    "GraphDistance": "_estimators",
    "GraphKernel": "_estimators",
    "explore": "_launcher",
    "view": "_view",
}

if _TYPE_CHECKING:
    from mdidm import analysis, plots
    from mdidm._audit import audit
    from mdidm._estimators import GraphDistance, GraphKernel
    from mdidm._launcher import explore
    from mdidm._view import view
    from mdidm.analysis import stability
else:

    def __getattr__(name: str) -> object:
        if name in ("analysis", "plots"):
            return _import_module(f"mdidm.{name}")
        if name in _LATE:
            return getattr(_import_module(f"mdidm.{_LATE[name]}"), name)
        raise AttributeError(f"module 'mdidm' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
