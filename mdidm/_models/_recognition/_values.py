"""What a step of a traced `forward` can hold, and arithmetic among those."""

import operator
from types import SimpleNamespace
from typing import Any

import numpy as np

from mdidm._models._recognition._operations import Add, Affine, Operation, Unrecognised
from mdidm._types import Floats

ZERO = np.array(0.0)


class Input(str):
    """One of the data's attributes other than x, or something derived from its shapes."""


def as_array(tensor: Any) -> Floats:
    if tensor is None:
        return ZERO
    return np.array(
        tensor.detach().cpu().double().numpy() if hasattr(tensor, "detach") else tensor, float
    )


def arithmetic(name: str, a: Any, b: Any) -> Any:
    """Sums of values, and a value with a constant."""
    sign = np.array(-1.0 if name == "sub" else 1.0)
    if any(isinstance(each, Input | SimpleNamespace) for each in (a, b)):
        raise Unrecognised("it computes with the graph's size or with other attributes than x")
    if isinstance(a, Operation) and isinstance(b, Operation):
        if name in ("add", "sub"):
            return Add((a, Affine((b,), sign, ZERO)))
    elif not isinstance(a, Operation) and not isinstance(b, Operation):
        return getattr(operator, "matmul" if name == "mm" else name)(a, b)
    elif isinstance(a, Operation) and name in ("matmul", "mm") and np.ndim(b) == 2:
        return Affine((a,), b, ZERO)
    else:
        first = isinstance(a, Operation)
        x, constant = (a, as_array(b)) if first else (b, as_array(a))
        if constant.size == (1, *constant.shape)[-1]:  # the same for every row
            constant = constant.squeeze()
            if name in ("add", "sub") and first:
                return Affine((x,), np.array(1.0), sign * constant)
            if name in ("add", "sub"):
                return Affine((x,), sign, constant)
            if name == "mul" or (name == "truediv" and first):
                return Affine((x,), constant if name == "mul" else 1 / constant, ZERO)
    raise Unrecognised(f"nothing is known of its step {name}")
