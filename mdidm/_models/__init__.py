"""One `Model` interface: our own networks, PyG modules, functions and tables of outputs."""

from mdidm._models._architecture import READOUT_OF, mean_options, mean_options_among
from mdidm._models._black_box import audited_links, load_callable, own_links, read_outputs
from mdidm._models._calling import Forward
from mdidm._models._ensemble import Ensemble
from mdidm._models._evidence import held_fixed, preprocessing_sign, require_raw
from mdidm._models._model import Model
from mdidm._models._mpnn import (
    ACTIVATION,
    MPNN,
    NORM,
    WIDTH,
    Training,
    first_messages,
    hidden_bounds,
)
from mdidm._models._pipeline import (
    as_model,
    prepare,
    prepare_one,
    pyg_model,
    raw_graphs,
    with_inputs,
)
from mdidm._models._prediction import DecisionRule, are_amounts, infer_rule, output_classes
from mdidm._models._preprocessed import Preprocessed, Transform
from mdidm._models._pyg import TorchModel, with_links
from mdidm._models._separation import Separation, separate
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
