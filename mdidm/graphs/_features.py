"""From raw node attributes to features.

A number stays one column under its attribute's name. A category becomes one-hot columns named
"attribute=value", which is how they are matched across graphs.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._types import Floats, Ints
from mdidm.graphs import _align
from mdidm.graphs._graph import Graph

#: Features that every graph offers, unless it has an attribute of the same name.
DERIVED = ("degree", "constant")
SCALINGS = ("none", "standard", "range")


def category_text(value: Any) -> str:
    """The name of a category; 3 and 3.0 are the same one."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def one_hot(name: str, values: NDArray[Any]) -> tuple[Floats, list[str]]:
    """One column for each category, sorted by name. A gap is a row of zeros."""
    texts = [None if v is None or v != v else category_text(v) for v in values.tolist()]
    position = {text: i for i, text in enumerate(sorted({t for t in texts if t is not None}))}
    require_memory(
        24 * len(texts) * len(position),
        f"One-hot coding the {len(position):,} values of {name!r}",
        "Choose an attribute with fewer categories.",
    )
    table = np.zeros((len(texts), len(position)))
    rows = [row for row, text in enumerate(texts) if text is not None]
    table[rows, [position[text] for text in texts if text is not None]] = 1
    return table, [f"{name}={text}" for text in position]


def encode(
    attributes: Mapping[str, NDArray[Any]], chosen: Sequence[str], categorical: Sequence[str] = ()
) -> tuple[Floats, list[str]]:
    """The table and column names for `chosen`. Numbers named in `categorical` are categories."""
    if not chosen:
        raise InputError("Choose at least one attribute as a feature.")
    tables, names = [], []
    for name in chosen:
        if name not in attributes:
            known = ", ".join(map(repr, attributes))
            raise InputError(f"There is no attribute {name!r}. The graph has {known}.")
        values = attributes[name]
        if values.dtype == object or name in categorical:
            table, columns = one_hot(name, values)
        elif np.isfinite(values).all():
            table, columns = values[:, None].astype(np.float64), [name]
        else:
            row = int(np.argmin(np.isfinite(values)))
            raise InputError(f"Attribute {name!r} is missing or not finite in row {row}.")
        tables.append(table)
        names += columns
    return np.hstack(tables), names


def select(graph: Graph, chosen: Sequence[str], categorical: Sequence[str] = ()) -> Graph:
    """The graph with these attributes, or "degree" or "constant", as its features."""
    derived = {"degree": graph._degrees.astype(np.float64), "constant": np.ones(graph.n_nodes)}
    table, names = encode(derived | dict(graph.node_attributes), chosen, categorical)
    return graph._replace(features=table, feature_names=names)


def scaling(graphs: Sequence[Graph], kind: str) -> dict[str, Any] | None:
    """A shift and a unit for each column, as JSON, from statistics pooled over all of `graphs`.

    "standard" gives mean 0 and variance 1, "range" gives [0, 1]. One-hot and constant columns
    stay as they are. Returns None if nothing would change.
    """
    if kind not in SCALINGS:
        raise InputError(f"The scaling must be one of {', '.join(SCALINGS)}, not {kind!r}.")
    if kind == "none":
        return None
    tables, names = _align.node_features(graphs)
    pooled = np.vstack(tables)
    spread = np.ptp(pooled, axis=0)
    numeric = spread > 0
    if names is not None:
        binary = np.isin(pooled, (0, 1)).all(axis=0)
        numeric &= ~(binary & np.array(["=" in name for name in names]))
    if not numeric.any():
        return None
    shift, unit = pooled.min(axis=0), spread
    if kind == "standard":
        shift, unit = pooled.mean(axis=0), pooled.std(axis=0)
    return {
        "names": names and list(names),
        "shift": np.where(numeric, shift, 0).tolist(),
        "unit": np.where(numeric & (unit > 0), unit, 1).tolist(),
    }


def rescaled(graph: Graph, names: Sequence[str] | None, shift: Any, unit: Any) -> Graph:
    """The graph with features (x − shift) / unit, for the parts of a `scaling`."""
    wanted = None if names is None else tuple(names)
    table = _align.in_columns(graph.features, graph.feature_names, wanted)
    if not table.shape[1] == len(shift) == len(unit):
        raise InputError(f"The scaling does not fit a graph with {table.shape[1]} features.")
    features = (table - np.array(shift)) / np.array(unit)
    return graph._replace(features=features, feature_names=wanted or graph.feature_names)


def categories(table: Floats) -> Ints | None:
    """The hot column of each row if `table` is one-hot, or else None."""
    if np.isin(table, (0, 1)).all() and (table.sum(axis=1) == 1).all():
        return np.asarray(table.argmax(axis=1), dtype=np.int64)
    return None
