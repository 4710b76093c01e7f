"""The functions of a row whose Lipschitz constant is known."""

from collections.abc import Callable
from math import sqrt
from typing import Any

#: By the name of the function or module, in lower case: the largest slope, given its settings.
_SLOPES: dict[str, Callable[[dict[str, Any]], float]] = {
    **dict.fromkeys(["relu", "relu6", "tanh", "hardtanh", "softsign", "abs"], lambda _: 1.0),
    "softplus": lambda _: 1.0,
    "sigmoid": lambda _: 0.25,
    "gelu": lambda _: 1.13,
    "silu": lambda _: 1.1,
    "mish": lambda _: 1.09,
    "selu": lambda _: 1.7581,
    "elu": lambda given: max(1.0, abs(given.get("alpha", 1.0))),
    "leakyrelu": lambda given: max(1.0, abs(given.get("negative_slope", 0.01))),
    "prelu": lambda given: max(1.0, float(given["weight"].detach().abs().max())),
}
#: The Jacobians are diag(p) − p·pᵀ and I − 1·pᵀ, so their norms are at most these.
_OVER_A_ROW: dict[str, Callable[[int], float]] = {"softmax": lambda _: 0.5, "logsoftmax": sqrt}


def lipschitz(name: str, settings: dict[str, Any]) -> Callable[[int], float] | None:
    """The constant, as a function of a row's width; None for any other function."""
    name = name.lower().replace("_", "")
    if name in _OVER_A_ROW:
        return _OVER_A_ROW[name] if settings.get("dim") in (None, 1, -1) else None
    return (lambda _: _SLOPES[name](settings)) if name in _SLOPES else None
