"""Flags that say how the user's model is fed and called."""

import argparse
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs import Collection, are_molecules
from mdidm._models import Model, TorchModel, as_model, load_callable


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that go with `--model`. Read them with `chosen_model`."""
    add = parser.add_argument_group("the model's inputs").add_argument
    add(
        "--transform",
        metavar="MODULE:NAME",
        help="your preprocessing, which is run again after each edit; for molecules, a function "
        "of a SMILES",
    )
    add(
        "--forward",
        metavar="MODULE:NAME",
        help="a function of your torch module and a batch, which returns the prediction",
    )
    add(
        "--fixed-features",
        action="store_true",
        help="say that the features do not depend on the edges",
    )


def code_of(arguments: argparse.Namespace) -> dict[str, str]:
    """Return the MODULE:NAME of each of the user's objects that was given, by its flag."""
    specs = {name: getattr(arguments, name) for name in ("model", "transform", "forward")}
    return {name: spec for name, spec in specs.items() if spec}


def chosen_model(
    arguments: argparse.Namespace, graphs: Collection | None
) -> tuple[Model | None, dict[str, Any]]:
    """Return the user's model, if any, and the keywords that go with it, as for `audit`."""
    objects = {name: load_callable(spec) for name, spec in code_of(arguments).items()}
    options: dict[str, Any] = {"fixed_features": arguments.fixed_features, **objects}
    if "model" not in objects:
        if objects:
            raise InputError(f"--{next(iter(objects))} needs a --model.")
        return None, options
    model = as_model(options.pop("model"), arguments.model)
    of_molecules = graphs is not None and are_molecules(graphs)
    if "transform" in objects and isinstance(model, TorchModel) and not of_molecules:
        from torch_geometric.transforms import Compose

        options["transform"] = Compose([objects["transform"]])  # which gets `Data`, not a `Graph`
    return model, options
