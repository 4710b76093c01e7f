"""What a node classifier needs beside the features: each node's class, and its split."""

import re
from typing import Any

from mdidm._drafts._attributes import as_number, as_texts, split_names, warn_of_strays, words
from mdidm._drafts._draft import Draft, Reading
from mdidm._drafts._splits import split_column, split_in
from mdidm._errors import InputError
from mdidm._text import listed, shown

_CLASS = re.compile(r"(node |ml |true )?(class|classes|target|y|labels?)( label| id| name)?")


def _splits(draft: Draft, reading: Reading) -> list[str | None] | None:
    if column := split_column({k: v for k, v in draft.nodes.items() if words(k) != "group"}):
        del draft.nodes[column[0]]
        return column[1]
    splits: list[str | None] = [None] * draft.n_nodes
    for name in [name for name in draft.nodes if re.search(r"\bmasks?$|^is ", words(name))]:
        if part := split_in(name):
            for row, text in enumerate(as_texts(draft.nodes.pop(name))):
                if str(text).lower() in ("1", "true"):
                    if splits[row]:
                        reading.warn("Some nodes are in several splits, and got the first.")
                    splits[row] = splits[row] or part
    return splits if any(splits) else None


def _classes(draft: Draft) -> list[str]:
    """The columns that are called a class. Beside `x`, `y` is a coordinate."""
    names = [name for name in draft.nodes if _CLASS.fullmatch(words(name))]
    return [name for name in names if name.lower() != "y" or not {"x", "X"} & draft.nodes.keys()]


def take_node_labels(draft: Draft, reading: Reading) -> dict[str, list[Any]]:
    """The nodes' labels and splits, as arguments of `Graph`. Their columns leave the draft.

    A class column is the label where the file is made for learning: it has a table of features,
    or a split. Elsewhere it is an attribute like any other.
    """
    splits, classes = _splits(draft, reading), _classes(draft)
    found = {} if splits is None else {"node_splits": splits}
    if splits is not None:
        reading.note("The nodes have a split, which is kept as `node_splits`.")
    for_learning = draft.array is not None or splits is not None
    usual = draft.node_label or (classes[0] if classes and for_learning else "none")
    offered = [name for name in classes if draft.features is None and name.lower() != "label"]
    name = reading.options.get("node-label", usual)
    if offered or name != "none" or usual != "none" or (classes and len(draft.nodes) > 1):
        readings = {key: f"the column {shown(key)}" for key in [usual, *classes] if key != "none"}
        readings["none"] = "the nodes have no labels"
        reading.choose("node-label", "What should a node classifier predict?", readings, usual)
    if name == "none":
        return found
    if name not in draft.nodes:
        raise InputError(f"There is no node attribute {shown(name)}. Use {listed(draft.nodes)}.")
    texts = as_texts(draft.nodes[name]).tolist()
    warn_of_strays(texts, "node labels", reading)
    numeric = all(text is None or as_number(text) is not None for text in texts)
    if name not in split_names(reading.options.get("features", "")):
        del draft.nodes[name]
        tell = reading.note if "node-label" in reading.options else reading.warn
        tell(f"The class in {shown(name)} is the nodes' label, not a feature.")
    return found | {"node_labels": list(map(as_number, texts)) if numeric else texts}


def warn_of_classes(draft: Draft, chosen: list[str], reading: Reading) -> None:
    """A model that is given its answer as a feature looks better than it is."""
    for name in _classes(draft):
        if name in chosen and (name.lower() != "label" or len(chosen) > 1):
            reading.warn(
                f"{shown(name)} looks like a class, and became a feature. If it is what a model "
                f"should predict, set the option node-label to {shown(name)}."
            )
