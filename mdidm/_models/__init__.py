"""One `Model` interface: our own networks, PyG modules, callables and tables of outputs."""

from mdidm._models._calling import Forward
from mdidm._models._design import READOUT_OF
from mdidm._models._ensemble import Ensemble
from mdidm._models._evidence import held_fixed, preprocessing_sign, require_raw
from mdidm._models._inspection import first_messages, hidden_bounds, layer_formula, layer_norms
from mdidm._models._model import Model
from mdidm._models._mpnn import ACTIVATION, MPNN, NORM, WIDTH, Training
from mdidm._models._outside import as_model, load_callable
from mdidm._models._pipeline import prepare, prepare_one, pyg_model, raw_graphs, with_inputs
from mdidm._models._prediction import DecisionRule, are_amounts, infer_rule, output_classes
from mdidm._models._preprocessed import Preprocessed, Transform
from mdidm._models._pyg import TorchModel, audited_links, own_links, with_links
from mdidm._models._separating import Separation, mean_options, mean_options_among, separate
from mdidm._models._table import read_outputs
from mdidm._models._training import EPOCHS, training_seconds

__all__ = [
    "ACTIVATION",
    "EPOCHS",
    "MPNN",
    "NORM",
    "READOUT_OF",
    "WIDTH",
    "DecisionRule",
    "Ensemble",
    "Forward",
    "Model",
    "Preprocessed",
    "Separation",
    "TorchModel",
    "Training",
    "Transform",
    "are_amounts",
    "as_model",
    "audited_links",
    "first_messages",
    "held_fixed",
    "hidden_bounds",
    "infer_rule",
    "layer_formula",
    "layer_norms",
    "load_callable",
    "mean_options",
    "mean_options_among",
    "output_classes",
    "own_links",
    "prepare",
    "prepare_one",
    "preprocessing_sign",
    "pyg_model",
    "raw_graphs",
    "read_outputs",
    "require_raw",
    "separate",
    "training_seconds",
    "with_inputs",
    "with_links",
]
