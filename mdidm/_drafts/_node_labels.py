"""What a node classifier needs beside the features: each node's class, and its split."""

import re
from collections.abc import Sequence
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
    """Return the columns that are called a class. Beside `x`, `y` is a coordinate."""
    names = [name for name in draft.nodes if _CLASS.fullmatch(words(name))]
    return [name for name in names if name.lower() != "y" or not {"x", "X"} & draft.nodes.keys()]


def _is_for_learning(draft: Draft) -> bool:
    """Return whether the nodes have a target, or a table of features such as `x[0]` or `f1`."""
    numbered = [re.fullmatch(r"(.*?) ?\d+", words(name)) for name in draft.nodes]
    stems = [match[1] for match in numbered if match]
    has_target = any(re.search(r"\b(target|y)\b", words(name)) for name in _classes(draft))
    return draft.array is not None or has_target or len(set(stems)) < len(stems)


def _class_column(drafts: Sequence[Draft], for_learning: bool, reading: Reading) -> str:
    """Return the column of the nodes' labels, or "none". Its rivals will not become features."""
    known = dict.fromkeys(name for draft in drafts for name in draft.nodes)
    declared = list(dict.fromkeys(name for draft in drafts for name in draft.class_columns))
    classes = list(dict.fromkeys(name for d in drafts if not d.features for name in _classes(d)))
    asked = reading.options.get("node-label")
    if asked not in (None, "none", *known):
        raise InputError(f"There is no node attribute {shown(asked)}. Use {listed(known)}.")
    given = [name for name in (asked, reading.like.get("node-label")) if name in known]
    if list(known) == ["label"] and not for_learning:
        classes = []  # it is the nodes' type or their name
    if not (declared or given or classes):
        return "none"
    likely = [name for name in declared if name in classes] or declared
    if for_learning and not declared:
        likely = classes
    default = None if len(likely) > 1 else next(iter(likely), "none")
    readings = {name: f"the column {shown(name)}" for name in [*declared, *classes, *given][:30]}
    readings["none"] = "the nodes have no labels"
    question = "What should a node classifier predict?"
    chosen = reading.choose("node-label", question, readings, default)
    for draft in drafts:
        draft.class_columns = [] if chosen == "none" else [*declared, *classes]
    return chosen


def take_node_labels(drafts: Sequence[Draft], reading: Reading) -> list[dict[str, list[Any]]]:
    """Remove the nodes' labels and splits from each draft; return them as arguments of `Graph`.

    A class column is the label where the data is made for learning: it has a table of features,
    a target or a split. Elsewhere it is an attribute like any other.
    """
    splits = [_splits(draft, reading) for draft in drafts]
    found: list[dict[str, list[Any]]] = [{"node_splits": own} if own else {} for own in splits]
    if any(splits):
        reading.note("The nodes have a split, which is kept as `node_splits`.")
    name = _class_column(drafts, any(splits) or any(map(_is_for_learning, drafts)), reading)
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
    """Warn of a class among the features, with which a model looks better than it is."""
    for name in _classes(draft):
        if name in chosen and (name.lower() != "label" or len(chosen) > 1):
            reading.warn(
                f"{shown(name)} looks like a class, and became a feature. If it is what a model "
                f"should predict, set the option node-label to {shown(name)}."
            )
