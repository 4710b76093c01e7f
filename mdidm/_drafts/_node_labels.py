"""What a node classifier needs beside the features: each node's class, and its split."""

import re
from collections.abc import Sequence
from typing import Any

from mdidm._drafts._attributes import as_number, as_texts, split_names, warn_of_strays, words
from mdidm._drafts._draft import Draft, Reading
from mdidm._drafts._splits import split_column, split_in
from mdidm._drafts._vectors import names_features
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


def _has_feature_table(draft: Draft) -> bool:
    """Whether the features come as an array, or as numbered columns such as `x[0]` and `f1`."""
    numbered = [re.fullmatch(r"(.*?) ?\d+", words(name)) for name in draft.nodes]
    stems = [match[1] for match in numbered if match]
    return draft.array is not None or sum(s in ("", "f") or names_features(s) for s in stems) > 1


def _class_column(drafts: Sequence[Draft], for_learning: bool, reading: Reading) -> str:
    """The column of the nodes' labels, or "none"."""
    known = dict.fromkeys(name for draft in drafts for name in draft.nodes)
    declared = [draft.node_label for draft in drafts if draft.node_label]
    classes = list(dict.fromkeys(name for d in drafts if not d.features for name in _classes(d)))
    asked = reading.options.get("node-label")
    if asked not in (None, "none", *known):
        raise InputError(f"There is no node attribute {shown(asked)}. Use {listed(known)}.")
    given = [name for name in (asked, reading.like.get("node-label")) if name in known]
    if list(known) == ["label"] and not for_learning:
        classes = []  # it is the nodes' type or their name
    if not (declared or given or classes):
        return "none"
    default: str | None = declared[0] if declared else "none"
    if classes and for_learning and not declared:
        default = classes[0] if len(classes) == 1 else None
    readings = {name: f"the column {shown(name)}" for name in [*declared, *classes, *given]}
    readings["none"] = "the nodes have no labels"
    return reading.choose("node-label", "What should a node classifier predict?", readings, default)


def take_node_labels(drafts: Sequence[Draft], reading: Reading) -> list[dict[str, list[Any]]]:
    """Each draft's labels and splits of nodes, as arguments of `Graph`. Their columns leave it.

    A class column is the label where the data is made for learning: it has a table of features,
    or a split. Elsewhere it is an attribute like any other.
    """
    splits = [_splits(draft, reading) for draft in drafts]
    found: list[dict[str, list[Any]]] = [{"node_splits": own} if own else {} for own in splits]
    if any(splits):
        reading.note("The nodes have a split, which is kept as `node_splits`.")
    name = _class_column(drafts, any(splits) or any(map(_has_feature_table, drafts)), reading)
    if name == "none":
        return found
    columns = [as_texts(draft.nodes.get(name, ())).tolist() for draft in drafts]
    texts = [text for column in columns for text in column]
    warn_of_strays(texts, "node labels", reading)
    numeric = all(text is None or as_number(text) is not None for text in texts)
    for draft, column, parts in zip(drafts, columns, found, strict=True):
        if column:
            parts["node_labels"] = list(map(as_number, column)) if numeric else column
        if name not in split_names(reading.answer("features")):
            draft.nodes.pop(name, None)
            tell = reading.note if reading.answer("node-label") else reading.warn
            tell(f"The class in {shown(name)} is the nodes' label, not a feature.")
    return found


def warn_of_classes(draft: Draft, chosen: list[str], reading: Reading) -> None:
    """A model that is given its answer as a feature looks better than it is."""
    for name in _classes(draft):
        if name in chosen and (name.lower() != "label" or len(chosen) > 1):
            reading.warn(
                f"{shown(name)} looks like a class, and became a feature. If it is what a model "
                f"should predict, set the option node-label to {shown(name)}."
            )
