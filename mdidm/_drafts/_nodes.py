"""Give each node attribute its role: a split, the class to predict, the name or a feature."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mdidm._drafts import _columns
from mdidm._drafts._columns import FEATURE, Typed, as_texts, is_incidental, split_names, words
from mdidm._drafts._draft import Draft, Parts
from mdidm._drafts._reading import Ambiguous, Choice, Reading
from mdidm._errors import InputError
from mdidm._text import listed, shown
from mdidm._types import Floats, Ints

_CLASS = re.compile(r"(node |ml |true )?(class|classes|target|y|labels?)( label| id| name)?")
_SPLIT = re.compile(
    r"\b(?:(train)(?:ing)?(?: ?(?:and )?val(?:id|idation)?)?|(val)(?:id|idation)?|(test)(?:ing)?)"
    r"(?:set)?\b"
)
_SPLIT_HEADING = re.compile("split|splits|node split|data split|set|subset|dataset|fold|stage")
#: So few values may be categories even if none of them repeats.
_FEW = 20


def split_in(name: str) -> str | None:
    """Return the one of "train", "val" and "test" that a name such as `idx_valid` mentions.

    `train_val` is "train", as all that is not tested on. Such a mask only joins two others.
    """
    if re.search("train.*val", name) and re.search("mask|idx|index|indices", name):
        return None
    found = {"".join(groups) for groups in _SPLIT.findall(words(name))}
    return found.pop() if len(found) == 1 else None


def split_columns(table: Mapping[str, Any]) -> dict[str, list[str | None]]:
    """Return the columns that put each row into "train", "val" or "test", with those parts.

    They are the first whose heading says so, or else all that hold nothing but such names.
    """
    found = {}
    for name, values in table.items():
        if isinstance(values, np.ndarray) and values.dtype != object:
            continue
        texts = set(values) - {None, ""}
        is_headed = _SPLIT_HEADING.fullmatch(words(name))
        if not is_headed and not all(_SPLIT.fullmatch(words(str(text))) for text in texts):
            continue
        parts = {text: split_in(str(text)) for text in texts}
        named = set(parts.values())
        column = [parts.get(text) or text or None for text in values]
        if is_headed and named and (None not in named or {"train", "test"} <= named):
            return {name: column}
        if len(named) > 1 and None not in named:
            found[name] = column
    return found


def _take_splits(draft: Draft, reading: Reading) -> list[str | None] | None:
    """Remove the column of splits or the masks from the nodes, and return each node's part."""
    found = split_columns({k: v for k, v in draft.nodes.items() if words(k) != "group"})
    if len(found) == 1:
        name, splits = found.popitem()
        del draft.nodes[name]
        return splits
    splits = [None] * draft.n_nodes
    for name in list(draft.nodes):
        if re.search(r"\bmasks?$|^is ", words(name)) and (part := split_in(name)):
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
    stems = [match[1] for match in numbered if match and not is_incidental(match[0])]
    if "label" in classes:
        stems = [stem for stem in stems if stem in ("", "f") or _columns.names_features(stem)]
    has_target = any(re.search(r"\b(target|y)\b", name) for name in classes)
    return draft.array is not None or has_target or len(set(stems)) < len(stems)


def _class_column(drafts: Sequence[Draft], for_learning: bool, reading: Reading) -> str:
    """Return the column of the nodes' labels, or "none". Its rivals will not become features."""
    known = _columns.pooled(draft.nodes for draft in drafts)
    declared = list(dict.fromkeys(name for draft in drafts for name in draft.class_columns))
    classes = list(dict.fromkeys(name for d in drafts if not d.features for name in _classes(d)))
    if list(known) == ["label"] and not for_learning:
        classes = []  # it is the nodes' type or their name
    likely = [name for name in declared if name in classes] or declared
    for name in classes if for_learning and not declared else ():
        cells = [cell for column in known[name] for cell in column]
        are_names = len({cell for cell in cells if isinstance(cell, str)}) == len(cells)
        if name.lower() != "label" or not are_names:  # Gephi's `Label` names the nodes
            likely = [*likely, name]
    question = "What should a node classifier predict?"
    chosen = reading.choose_column("node-label", question, likely, declared + classes, known)
    for draft in drafts:
        draft.class_columns = [] if chosen == "none" else declared + classes
    return chosen


def take_labels(drafts: Sequence[Draft], reading: Reading) -> list[Parts]:
    """Remove the nodes' labels and splits from each draft, and return them as arguments of `Graph`.

    A class column is the label where the data is made for learning: it has a table of features,
    a target or a split. Elsewhere it is an attribute like any other.
    """
    splits = [_take_splits(draft, reading) for draft in drafts]
    found: list[Parts] = [{"node_splits": own} if own else {} for own in splits]
    if any(splits):
        reading.note("The nodes have a split, which is kept as `node_splits`.")
    name = _class_column(drafts, any(splits) or any(map(_is_for_learning, drafts)), reading)
    if name == "none":
        return found
    columns = [as_texts(draft.nodes.get(name, ())).tolist() for draft in drafts]
    texts = [text for column in columns for text in column if text is not None]
    _columns.warn_of_slips(texts, "node labels", reading)
    numeric = None not in map(_columns.as_number, texts)
    for draft, column, parts in zip(drafts, columns, found, strict=True):
        if column:
            parts["node_labels"] = list(map(_columns.as_number, column)) if numeric else column
        if name not in split_names(reading.answer("features")):
            draft.nodes.pop(name, None)
            tell = reading.note if reading.answer("node-label") else reading.warn
            tell(f"The class in {shown(name)} is the nodes' label, not a feature.")
    return found


def _is_free_text(texts: Sequence[str | None]) -> bool:
    """Return whether there are many values, which on average do not come twice."""
    return len(set(texts) - {None}) > max(_FEW, len(texts) / 2)


def _label_role(drafts: Sequence[Draft], label: str) -> str | None:
    """Return "name" or "category" for the attribute `label`, or None if either may be so."""
    cells = [cell for draft in drafts for cell in draft.nodes[label]]
    columns = [as_texts(draft.nodes[label]).tolist() for draft in drafts]
    if any(isinstance(cell, float) and cell % 1 > 0 for cell in cells):
        return "category"
    if columns == [list(draft.ids or ()) for draft in drafts]:
        return "name"
    given = [list(filter(None, column)) for column in columns]
    distinct = len(set().union(*given))
    # A number names nothing, and nodes whose ids the user chose have their names already.
    named = all(draft.own_ids for draft in drafts) or not any(type(c) is str for c in cells)
    if distinct == sum(map(len, given)):
        return "category" if named and distinct <= _FEW else "name"
    repeats = any(len(set(column)) < len(column) for column in given)
    return "category" if (named or repeats) and not any(map(_is_free_text, given)) else None


def take_names(drafts: Sequence[Draft], reading: Reading) -> list[Sequence[str] | None]:
    """Return each draft's names of nodes. An attribute `label` that only names them is removed."""
    keys = {key.lower(): key for draft in drafts for key in draft.nodes}
    label = keys.get("label", "label")
    role = "category"
    if labelled := [draft for draft in drafts if label in draft.nodes and draft.features is None]:
        asked = label in split_names(reading.options.get("features", ""))
        readings = {"name": "the nodes' names", "category": "a feature, such as an atom type"}
        default = "category" if asked else _label_role(labelled, label)
        role = reading.choose("label", "What are the node labels?", readings, default)
    found = []
    for draft in drafts:
        names = draft.ids
        column = draft.nodes.get(keys.get("name", "name"))
        if role == "name" and draft.features is None:
            column = draft.nodes.pop(label, column)
        if column is not None:
            pairs = zip(as_texts(column), draft.node_ids, strict=True)
            names = [name or own for name, own in pairs]
        found.append(names)
    return found


def _is_feature(name: str, owners: Sequence[tuple[Draft, Typed]], reading: Reading) -> bool:
    """Return whether an attribute is a feature by default. `owners` are the drafts that have it."""
    if any(is_incidental(name, table) or name in draft.class_columns for draft, table in owners):
        return False
    if any(_columns.first_fault(draft.nodes[name], table[name]) for draft, table in owners):
        return True  # so that it is refused, not dropped
    values = np.concatenate([table[name] for _, table in owners])
    if values.dtype == object:
        widest = max(len(set(table[name].tolist()) - {None}) for _, table in owners)
        if name.lower() == "label":
            return 0 < widest <= 2000
        return 0 < widest <= 200 and not _is_free_text(values.tolist())
    gaps = [d.node(row) for d, table in owners for row in np.flatnonzero(np.isnan(table[name]))[:1]]
    if gaps and not np.isnan(values).all():
        reading.warn(f"{shown(name)} is not a feature, because it is missing for {gaps[0]}.")
    return not gaps


def _never_repeats(name: str, owners: Sequence[tuple[Draft, Typed]]) -> bool:
    """Return whether an attribute is text of which no value comes twice, such as an address."""
    is_text = owners[0][1][name].dtype == object
    if not is_text or name.startswith(FEATURE) or _columns.names_categories(name):
        return False
    texts = [text for _, table in owners for text in table[name].tolist() if text]
    if not 2 < len(texts) == len(set(texts)):
        return False
    # A word among numbers is a slip, which is reported as one.
    return len({_columns.as_number(text) is None for text in texts}) == 1


def _question_names(
    usable: list[str], doubtful: list[str], in_files: bool, reading: Reading
) -> None:
    """Ask whether the `doubtful` attributes are features. Those that a program set are."""
    doubt = f"No value of {listed(doubtful)} comes twice."
    if not in_files:
        reading.warn(f"{doubt} If those are names, choose other features with the option features.")
        return
    others = [name for name in usable if name not in doubtful]
    readings = {
        _columns.join_names(others, usable) or "degree": "names or remarks, not to be compared",
        _columns.join_names(usable, usable): "categories, to be used as features",
    }
    raise Ambiguous(Choice("features", f"{doubt} What are these values?", readings, None))


def _defaults(drafts: Sequence[Draft], tables: list[Typed], reading: Reading) -> list[list[str]]:
    """Return each draft's features: its format's, or else the attributes usable in all drafts."""
    pairs = list(zip(drafts, tables, strict=True))
    undecided = [(d, table) for d, table in pairs if d.features is None and d.array is None]
    owners = _columns.pooled(dict.fromkeys(pair[1], pair) for pair in undecided)
    usable = [name for name in owners if name.startswith(FEATURE)]
    usable = usable or [name for name in owners if _is_feature(name, owners[name], reading)]
    kinds = _columns.given_kinds(reading)
    if doubtful := [k for k in usable if k not in kinds and _never_repeats(k, owners[k])]:
        _question_names(usable, doubtful, not drafts[0].own_ids, reading)
    for name in usable:
        texts = [table[name].tolist() for _, table in owners[name] if table[name].dtype == object]
        is_remark = re.search(r"\b(remarks?|comments?|notes?|description)$", words(name))
        if is_remark or any(None in column for column in texts):
            reading.warn(
                f"The features include {shown(name)}, which may be remarks. The option features "
                "chooses others."
            )
        if _CLASS.fullmatch(words(name)) and (name.lower() != "label" or len(usable) > 1):
            reading.warn(
                f"{shown(name)} looks like a class, and became a feature. If it is what a model "
                f"should predict, set the option node-label to {shown(name)}."
            )
    is_usable = set(usable).__contains__
    return [
        list(draft.features or filter(is_usable, table if draft.features is None else ()))
        for draft, table in pairs
    ]


def choose_features(
    drafts: Sequence[Draft], tables: list[Typed], reading: Reading
) -> list[list[str]]:
    """Return the attributes that become each draft's features, or none if it keeps its array."""
    columns = _columns.pooled(tables)
    known = list(dict.fromkeys([*_columns.DERIVED, *columns]))
    wanted = split_names(reading.answer("features"))
    try:
        asked = _columns.expand(wanted, known)
    except InputError as error:
        if "features" in reading.options:
            raise
        raise InputError(
            f"These graphs are to be read like others, whose features are {listed(wanted)}. {error}"
        ) from None
    if asked:
        chosen = [[k for k in asked if k in table or k in _columns.DERIVED] for table in tables]
    else:
        chosen = _defaults(drafts, tables, reading)
    for draft, names in zip(drafts, chosen, strict=True):
        if draft.array is not None and not asked:
            names.clear()
        elif draft.array is not None and names:
            reading.warn("The file's table of features was left out, as others were chosen.")
        elif draft.array is None and not names:
            reading.note("No node attribute is usable as a feature, so each node has its degree.")
            names.append("degree")
    used = dict.fromkeys(asked or (name for names in chosen for name in names))
    if not asked:
        accounted = {*used, *(name for draft in drafts for name in draft.added_columns)}
        unused = [name for name in columns if name not in accounted and name.lower() != "name"]
        reading.unused("Node attributes that are kept but are not features", unused)
        if len(used) > 1 and "degree" not in columns:
            used.pop("degree", None)  # it stands in for the attributes that a graph lacks
    reading.settled["features"] = _columns.join_names(used, known)
    for kind, is_text in (("categories", True), ("numbers", False)):
        names = [name for name in columns if (columns[name][0].dtype == object) == is_text]
        names += [k for k in split_names(reading.options.get(kind, "")) if k not in columns]
        reading.settled[kind] = _columns.join_names(names, columns)
    return chosen


def node_features(
    draft: Draft, table: Typed, chosen: Sequence[str], degrees: Ints, reading: Reading
) -> tuple[Floats, list[str] | None]:
    """Return the features of a draft's nodes, shape (n, columns), and the names of the columns."""
    if not chosen:
        return draft.array, None
    kinds = _columns.given_kinds(reading)
    for name in filter(table.__contains__, chosen):
        values = table[name]
        fault = _columns.first_fault(draft.nodes[name], values, kinds.get(name))
        if fault is None and values.dtype != object and np.isnan(values).any():
            fault = int(np.argmax(np.isnan(values))), "missing"
        if fault is not None:
            raise InputError(
                f"The feature {shown(name)} of {draft.node(fault[0])} is {fault[1]}. "
                "Correct it, or choose other features."
            )
        if values.dtype == object:
            _columns.warn_of_slips(values.tolist(), f"values of {shown(name)}", reading)
            blanks = values.tolist().count(None)
            reading.count(f"Nodes without a {shown(name)}, whose columns for it are all 0", blanks)
    features, names = _columns.encode(_columns.derived(degrees) | table, chosen)
    return features, [name.removeprefix(FEATURE) for name in names]
