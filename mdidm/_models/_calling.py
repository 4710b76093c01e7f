"""Call a torch module's `forward` on plain arrays, and leave the module as it was."""

import inspect
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Tensors
from mdidm._text import listed
from mdidm._types import Floats

_USUAL = ("x", "edge_index", "edge_weight", "edge_attr", "edge_type", "batch", "ptr", "z", "pos")
_SYNONYMS = {"edge_weights": "edge_weight", "edge_types": "edge_type"}
_SYNONYMS |= dict.fromkeys(["edge_attrs", "edge_features", "edge_feat"], "edge_attr")
_SYNONYMS |= dict.fromkeys(["batch_index", "batch_idx"], "batch")
_SOME: list[tuple[str, ...]] = [(), ("x",), ("x", "edge_attr"), ("edge_attr",)]
#: Which tables get the other type of number, and which of those go as a vector, not as a column.
_FORMS = [(retyped, flat) for flat in _SOME for retyped in _SOME if set(flat) <= set(retyped)]
#: Aggregations that do not depend on the order of the edges.
_UNORDERED = {f"{kind}Aggregation" for kind in ("Sum", "Mean", "Max", "Min")}
#: The app's visitors share a module and its mode, and tracing one patches all of torch.
_LOCK = threading.RLock()


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Evaluation mode without gradients, and without the graph that a layer may have cached."""
    import torch

    with _LOCK, torch.no_grad():
        saved = []
        for part in module.modules():
            changes: dict[str, Any] = {"training": False}
            if getattr(part, "cached", None) is True:  # it would answer for the first graph it saw
                changes |= {name: None for name in vars(part) if name.startswith("_cached_")}
                changes["cached"] = False
            for name, value in changes.items():
                if getattr(part, name) is not value:
                    saved.append((part, name, getattr(part, name)))
                    setattr(part, name, value)
        try:
            yield
        finally:
            for part, name, value in saved:
                setattr(part, name, value)


def first_width(module: Any) -> int | None:
    """How many features the module's first layer takes, if it says so."""
    for part in module.modules():
        if hasattr(part, "num_embeddings"):
            return None
        width = getattr(part, "in_channels", getattr(part, "in_features", None))
        if isinstance(width, int) and width > 0:
            return width
    return None


def _parameters(module: Any) -> dict[str, bool]:
    """Each parameter of `forward`, and whether it is required."""
    if hasattr(module.forward, "schema"):  # TorchScript
        return {a.name: not a.has_default_value() for a in module.forward.schema.arguments[1:]}
    if hasattr(getattr(module, "signature", None), "param_dict"):  # PyG's Sequential
        return dict.fromkeys(module.signature.param_dict, True)
    found = inspect.signature(module.forward).parameters.values()
    return {
        p.name: p.default is p.empty
        for p in found
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }


def _edge_width(part: Any) -> Any:
    if type(part).__name__ == "GINEConv":
        return first_width(part.lin or part.nn)
    return getattr(part, "edge_dim", None)


class Call:
    """How one module takes a graph. `parameters` is empty if it takes a `Data` object."""

    def __init__(self, module: Any) -> None:
        self._module, self.parameters = module, _parameters(module)
        self.required = [name for name, required in self.parameters.items() if required]
        takes_edges = "edge_index" in self.parameters
        if not takes_edges and len(self.required) < 2 and self.required != ["x"]:
            self.parameters, self.required = {}, []
        elif not takes_edges and not set(self.required) & set(_USUAL):
            raise InputError(
                f"forward needs {listed(self.required)}, which a graph does not supply. Wrap the "
                "model in a module whose forward takes one Data object."
            )
        parts = list(module.modules())
        kinds = {type(getattr(part, "aggr_module", None)).__name__ for part in parts}
        self._sorts = bool(kinds - _UNORDERED - {"NoneType"})
        self.edge_width: int | None = next(filter(None, map(_edge_width, parts)), None)
        self._form = _FORMS[0]
        #: Whether the first call left its inputs alone. If so, later ones are not copied.
        self._harmless: bool | None = None

    def role(self, parameter: str) -> str:
        """The attribute that a parameter stands for. A first one such as `h` is the features."""
        first = parameter == next(iter(self.parameters)) and "x" not in self.parameters
        return "x" if first and parameter not in _USUAL else _SYNONYMS.get(parameter, parameter)

    def __call__(self, union: Tensors, sizes: Sequence[int]) -> Floats:
        """Whole numbers go in their own type, or in the other kind if the module refuses that.

        A file has no types, so only the module can tell an embedding's indices from amounts.
        """
        order: Any = np.argsort(union.edge_index[1], kind="stable") if self._sorts else slice(None)
        arrays = {**union.whole, **union.nodes} | {k: a[order] for k, a in union.edges.items()}
        arrays |= {
            "edge_index": union.edge_index[:, order],
            "batch": np.repeat(np.arange(len(sizes)), sizes),
            "ptr": np.cumsum([0, *sizes]),
        }
        failures, outputs = [], []
        for form in dict.fromkeys([self._form, *_FORMS]):
            retyped, flat = form
            if not all(name in arrays and (arrays[name] % 1 == 0).all() for name in retyped):
                continue
            if any(arrays[name].shape[1:] != (1,) for name in flat):
                continue
            other = {
                k: arrays[k].astype(int if arrays[k].dtype.kind == "f" else float) for k in retyped
            }
            try:
                output = self._forward(arrays | other | {k: other[k][:, 0] for k in flat}, union)
            except (RuntimeError, IndexError, ValueError) as error:
                failures.append(error)
                continue
            # An embedding of a column has an axis too many, which can broadcast into nonsense.
            if output.ndim <= 2 or not retyped:
                self._form = form
                return output
            outputs.append(output)
        if outputs:
            return outputs[0]
        raise failures[0]

    def _forward(self, arrays: dict[str, Any], union: Tensors) -> Floats:
        import torch
        from torch_geometric.data import Batch

        like = next((p for p in self._module.parameters() if p.is_floating_point()), torch.zeros(0))

        copies: list[tuple[Any, Any]] = []

        def tensor(array: Any) -> Any:
            if array is None or array.dtype.kind == "U":
                return None if array is None else array.tolist()
            dtype = like.dtype if array.dtype.kind == "f" else None
            own = np.ascontiguousarray(array)
            if not (self._harmless and own.flags.writeable):
                own = own.copy()
                copies.append((array, own))
            return torch.as_tensor(own, dtype=dtype, device=like.device)

        if self.parameters:
            output = self._module(**{k: tensor(a) for k, a in self._named(arrays, union).items()})
        else:
            given = {name: tensor(array) for name, array in arrays.items()}
            size = {} if "x" in given else {"num_nodes": union.n_nodes}
            output = self._module(Batch(**given, **size))
        if not isinstance(output, torch.Tensor):
            raise InputError(f"forward must return one tensor, not a {type(output).__name__}.")
        if self._harmless is None:
            self._harmless = all(np.array_equal(*pair) for pair in copies)
        return np.array(output.cpu().double().numpy())

    def _named(self, arrays: dict[str, Any], union: Tensors) -> dict[str, Any]:
        """The arguments of `forward`. An optional one that the graph lacks keeps its default."""
        if "edge_weight" in self.required and "edge_weight" not in arrays:
            ones = np.ones(union.edge_index.shape[1])
            arrays = arrays | {"edge_weight": arrays.get(union.weight_name, ones)}
        named = {}
        for name, required in self.parameters.items():
            found = arrays.get(name, arrays.get(self.role(name)))
            if found is not None and (required or name != "y"):
                named[name] = found
            elif name in union.lost and (required or name != "y"):
                raise InputError(f"The model takes {name}, which is lost: {union.lost[name]}.")
            elif required and name == "edge_attr":
                named[name] = None
            elif required:
                raise InputError(f"forward needs {name!r}, which this graph does not have.")
        return named
