"""The public readers. They import the machinery late, which keeps `import mdidm` fast."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from mdidm._graphs import Collection, Graph


def _joined(names: str | Sequence[str]) -> str:
    if isinstance(names, str):
        return names
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="", quoting=csv.QUOTE_ALL).writerow(names)
    return buffer.getvalue()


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
        Files, whose content decides the format; folders; NetworkX, SciPy, NumPy or PyTorch
        Geometric objects; or the name of a TU data set, which is downloaded once.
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
    from mdidm._io._paths import gather

    named = {"features": features, "categories": categories, "direction": direction}
    given = {k: _joined(v) for k, v in (named | {"weight": weight}).items() if v is not None}
    return gather(sources, {**(options or {}), **given})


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
    from mdidm._io._paths import pick

    collection = load_collection(
        *sources,
        features=features,
        categories=categories,
        direction=direction,
        weight=weight,
        options=options,
    )
    return pick(collection, index, "Choose one with index=0, or use load_collection.")
