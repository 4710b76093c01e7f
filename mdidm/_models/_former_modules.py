"""Lets a pickle of release 0.1.0 find the classes of its network, which have moved since."""

import sys

from mdidm._models._columns import Columns
from mdidm._models._design import Design
from mdidm._models._layers._model_distance import ModelDistance as Aware
from mdidm._models._mpnn import MPNN, Training
from mdidm._models._weights import Dense, Layer, Weights

__all__ = ["MPNN", "Aware", "Columns", "Dense", "Design", "Layer", "Training", "Weights"]

for _name in ("", "._aware", "._columns", "._design", "._layers", "._mpnn", "._training"):
    sys.modules[f"mdidm.models{_name}"] = sys.modules[__name__]
