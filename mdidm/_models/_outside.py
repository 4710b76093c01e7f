"""Find the user's own model, and give any model the one interface."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._callables import Function
from mdidm._models._ensemble import Ensemble
from mdidm._models._model import Model
from mdidm._models._mpnn import MPNN, Training
from mdidm._models._recognition._recognised import TracedModel
from mdidm._text import shown, told

_Function = Callable[[Graph], Any]


def _module(name: str) -> Any:
    # As for `python -m`, the user's own modules lie in the working folder, or beside her file.
    folder = str(Path(name).resolve().parent) if name.endswith(".py") else os.getcwd()
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if not name.endswith(".py"):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"_mdidm_model_{Path(name).stem}", name)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def load_callable(spec: str) -> _Function:
    """What "module:callable" or "file.py:callable" names. Only ever for the host's own code."""
    module, _, path = spec.rpartition(":")
    if not module or not path:
        raise InputError(f"--model must have the form module:callable, not {shown(spec)}.")
    try:
        found = _module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {module} failed: {told(error)}") from error
    for name in path.split("."):
        if not hasattr(found, name):
            raise InputError(f"{module} has no {shown(path)}.")
        found = getattr(found, name)
    if not callable(found):
        raise InputError(f"{spec} is a {type(found).__name__}, which cannot be called on a graph.")
    model: _Function = found
    return model


def as_model(model: Any, name: str = "") -> Model:
    """The `Model` for a network, a training run, a list of networks, a module or a function."""
    if isinstance(model, Model):
        return model
    if isinstance(model, Training):
        return model.model
    if isinstance(model, list | tuple) and model and all(isinstance(m, MPNN) for m in model):
        if len({each._design for each in model}) > 1:
            raise InputError("Networks that are tried side by side must have the same design.")
        return Ensemble(tuple(model))
    if isinstance(model, getattr(sys.modules.get("torch.nn"), "Module", ())):
        return TracedModel(model, name=name)
    if isinstance(model, type) and hasattr(model, "forward"):
        raise InputError(f"{model.__name__} is a class. Give a trained instance of it.")
    if not callable(model):
        raise InputError(f"The model must be callable on a graph, not a {type(model).__name__}.")
    return Function(model, name or getattr(model, "__name__", type(model).__name__))
