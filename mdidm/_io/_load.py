"""The public readers. They import the machinery late, which keeps `import mdidm` fast."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph


def _joined(names: str | Sequence[str]) -> str:
    if isinstance(names, str):
        return names
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="", quoting=csv.QUOTE_ALL).writerow(names)
    return buffer.getvalue()


def _gather(sources: Sequence[Any], *settings: Any) -> Collection:
    from mdidm._io._paths import gather

    *values, options, span = settings
    named = dict(zip(("features", "categories", "direction", "weight"), values, strict=True))
    given = {name: _joined(value) for name, value in named.items() if value is not None}
    return gather(sources, {**(options or {}), **given}, span)


def load_collection(
    *sources: Any,
    features: str | Sequence[str] | None = None,
    categories: str | Sequence[str] | None = None,
    direction: str | None = None,
    weight: str | None = None,
    options: Mapping[str, str] | None = None,
) -> Collection:
    """Read a sequence of graphs, with their `labels` where the data has any.

    Parameters
    ----------
    sources
        Files, whose content decides the format; folders; NetworkX, SciPy, NumPy, PyTorch
        Geometric or RDKit objects; or the name of a TU data set, which is downloaded once.
    features : names, optional
        The node attributes that become features, or "degree" or "constant". By default, all
        but ids, names, free text and drawing details.
    categories : names, optional
        Attributes whose numbers are categories.
    direction : "directed" or "undirected", optional
    weight : str, optional
        The edge attribute that holds the weights, or "none".
    options : mapping, optional
        Any other option that `mdidm info --help` lists, such as `{"header": "yes"}`.
        An ambiguous file raises an `InputError` that names the option to set.
    """
    return _gather(sources, features, categories, direction, weight, options, None)


def load(
    *sources: Any,
    index: int | None = None,
    features: str | Sequence[str] | None = None,
    categories: str | Sequence[str] | None = None,
    direction: str | None = None,
    weight: str | None = None,
    options: Mapping[str, str] | None = None,
) -> Graph:
    """Read one graph from one or more files, such as `load("edges.csv", "nodes.csv")`.

    `index` chooses a graph of a collection. The rest is as for `load_collection`.
    """
    is_index = isinstance(index, int | np.integer) and not isinstance(index, bool)
    if index is not None and not is_index:
        raise InputError(f"There is no graph {index!r}: the index must be a whole number.")
    span = None if index is None else (int(index), int(index) + 1 or None)
    graphs = _gather(sources, features, categories, direction, weight, options, span)
    if len(graphs) > 1:
        raise InputError(
            f"{graphs.name or 'The input'} holds {len(graphs):,} graphs. Choose one with index=0, "
            "or use load_collection."
        )
    return graphs[0]
