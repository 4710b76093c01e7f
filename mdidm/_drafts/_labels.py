"""What a classifier needs beside the features: the nodes' classes, and the splits."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm._drafts._attributes import (
    as_number,
    as_texts,
    is_incidental,
    split_names,
    warn_of_slips,
    words,
)
from mdidm._drafts._draft import Draft, Reading
from mdidm._drafts._vectors import names_features
from mdidm._errors import InputError
from mdidm._text import listed, shown

_CLASS = re.compile(r"(node |ml |true )?(class|classes|target|y|labels?)( label| id| name)?")
_WORD = re.compile(r"\b(?:(train)(?:ing|val|valid)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:set)?\b")
_JOINED = re.compile(r"\btrain(ing)? ?(and )?val(id|idation)?\b")
_SELECTION = re.compile(r"\b(masks?|idx|index|indices|is)\b")
_COLUMN = re.compile("split|splits|node split|data split|set|subset|dataset|fold|stage|group")


def split_in(name: str) -> str | None:
    """Return the one of "train", "val" and "test" that a name such as `idx_valid` mentions.

    `train_val` is "train", as all that is not tested on. Such a mask only joins two others.
    """
    plain = words(name)
    if _JOINED.search(plain):
        return None if _SELECTION.search(plain) or "test" in plain.split() else "train"
    found = {"".join(groups) for groups in _WORD.findall(plain)}
    return found.pop() if len(found) == 1 else None


def without_split(name: str) -> str:
    """Return a name without its word for a split, such as `mutag` for `mutag_train`."""
    parts = re.split(r"([\W_]+)", name)
    return "".join(part for part in parts if not _WORD.fullmatch(part.lower())).strip("_-.+ ")


def holds_splits(values: Any) -> bool:
    """Return whether a column names several parts, such as "Train" and "Test", and nothing else."""
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OU":
        return False
    texts = set(values) - {None, ""}
    if not all(isinstance(text, str) and not without_split(text) for text in texts):
        return False
    parts = set(map(split_in, texts))
    return len(parts) > 1 and None not in parts


def split_column(table: Mapping[str, Any]) -> tuple[str, list[str | None]] | None:
    """Return the column that says to which part each row belongs, and those parts.

    Under a heading that does not say so, it is the one column that holds nothing else.
    """
    for name, values in table.items():
        if _COLUMN.fullmatch(words(name)) and len(values):
            texts = as_texts(values).tolist()
            parts = {text: split_in(text) for text in set(texts) if text is not None}
            if parts and (None not in parts.values() or {"train", "test"} <= set(parts.values())):
                return name, [parts.get(text) or text for text in texts]
    names = [name for name, values in table.items() if holds_splits(values)]
    if len(names) != 1:
        return None
    return names[0], [split_in(text) if text else None for text in table[names[0]]]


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
    """Return whether the nodes have a target, or a table of features such as `x[0]` or `f1`.

    Other numbered columns count only beside a class that is not `label`, which is often a name or
    an atom's type.
    """
    classes = list(map(words, _classes(draft)))
    numbered = [re.fullmatch(r"(.*?) ?\d+", words(name)) for name in draft.nodes]
    stems = [match[1] for match in numbered if match and not is_incidental(match[0], ())]
    if "label" in classes:
        stems = [stem for stem in stems if stem in ("", "f") or names_features(stem)]
    has_target = any(re.search(r"\b(target|y)\b", name) for name in classes)
    return draft.array is not None or has_target or len(set(stems)) < len(stems)


def _holds_names(drafts: Sequence[Draft], name: str) -> bool:
    """Return whether a column `label` has another text for each node, as Gephi's has."""
    cells = [cell for draft in drafts for cell in draft.nodes.get(name, ())]
    is_text = all(isinstance(cell, str) for cell in cells)
    return name.lower() == "label" and is_text and len(set(cells)) == len(cells)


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
        likely = [name for name in classes if not _holds_names(drafts, name)]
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
    warn_of_slips(texts, "node labels", reading)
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
