"""The labels of a collection as classes or amounts, some of which may be missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._labels import categories
from mdidm._models import are_amounts
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Targets:
    """The labels of those graphs that have one."""

    graphs: Ints
    values: Floats  # amounts, or indices into `classes`
    classes: tuple[str, ...] | None  # None for amounts


def targets_of(labels: NDArray[Any] | None) -> Targets | None:
    """None if no graph has a label."""
    if labels is None:
        return None
    classes, values = (None, labels) if are_amounts(labels) else categories(labels)
    known = np.flatnonzero(np.isfinite(values) if classes is None else values >= 0)
    return Targets(known, values[known].astype(float), classes) if len(known) else None


def require_targets(labels: NDArray[Any] | None) -> Targets:
    if (targets := targets_of(labels)) is None:
        raise InputError("These graphs have no labels.")
    return targets


def checked_labels(labels: Any, graphs: int) -> NDArray[Any] | None:
    if labels is not None and np.shape(labels) != (graphs,):
        raise InputError(
            f"There are {graphs:,} graphs, but the labels have shape {np.shape(labels)}."
        )
    return None if labels is None else np.asarray(labels)
