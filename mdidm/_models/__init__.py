"""One `Model` interface: our own networks, PyG modules, callables and tables of outputs."""

from mdidm._models import _former_modules  # noqa: F401
from mdidm._models._design import READOUT_OF
from mdidm._models._ensemble import Ensemble
from mdidm._models._inspection import first_messages, hidden_bounds, layer_formula, layer_norms
from mdidm._models._model import Model
from mdidm._models._mpnn import ACTIVATION, MPNN, NORM, WIDTH, Training
from mdidm._models._outside import as_model, load_callable
from mdidm._models._pyg import TorchModel
from mdidm._models._recognition._recognised import pyg_model
from mdidm._models._separating import Separation, law_among, law_of, separate
from mdidm._models._table import read_outputs
from mdidm._models._training import EPOCHS, are_amounts, training_seconds

__all__ = [
    "ACTIVATION",
    "EPOCHS",
    "MPNN",
    "NORM",
    "READOUT_OF",
    "WIDTH",
    "Ensemble",
    "Model",
    "Separation",
    "TorchModel",
    "Training",
    "are_amounts",
    "as_model",
    "first_messages",
    "hidden_bounds",
    "law_among",
    "law_of",
    "layer_formula",
    "layer_norms",
    "load_callable",
    "pyg_model",
    "read_outputs",
    "separate",
    "training_seconds",
]
