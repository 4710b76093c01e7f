"""Two sets of graphs that are held against each other, and so must have been read alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs._checks import is_missing
from mdidm._graphs._collection import Collection, as_collection
from mdidm._graphs._foreign import as_graphs, is_one_graph, members
from mdidm._graphs._graph import Graph
from mdidm._text import listed, shown

#: The readers' options that give other graphs from the same file, each with what it decides.
_DECISIVE = {
    "label": "what a node's label is",
    "duplicates": "what a repeated edge means",
    "negative": "what a negative weight means",
}


def has_test_part(graphs: Collection) -> bool:
    """Return whether the collection's own split has graphs to train on and graphs to test."""
    parts = set(graphs.attributes["split"].tolist()) if "split" in graphs.attributes else set()
    return "train" in parts and not parts.isdisjoint({"test", "val"})


def _decision(graphs: Sequence[Graph]) -> Mapping[str, str]:
    return graphs.decision if isinstance(graphs, Collection) else {}


def _keeps_hydrogens(graphs: Sequence[Graph]) -> bool:
    elements = (graph.node_attributes.get("element", ()) for graph in graphs)
    return _decision(graphs).get("hydrogens") == "keep" and any("H" in each for each in elements)


def _reading_differences(first: Sequence[Graph], second: Sequence[Graph]) -> Iterator[str]:
    mine = _decision(first)
    theirs = _decision(second)
    differing = {key for key in mine.keys() & theirs.keys() if mine[key] != theirs[key]}
    if "direction" in differing and any(graph.directed for graph in (*first, *second)):
        yield f"The first was read as {mine['direction']}, and the second as {theirs['direction']}."
    if "weight" in differing and "none" in (mine["weight"], theirs["weight"]):
        yield "One was read with edge weights, and the other without."
    if mine and theirs and _keeps_hydrogens(first) != _keeps_hydrogens(second):
        yield "Hydrogens are nodes in only one of them, unless the option hydrogens is 'fold'."
    for option in sorted(differing & _DECISIVE.keys()):
        yield (
            f"They differ in {_DECISIVE[option]}: the option {option} is {shown(mine[option])} for "
            f"the first, and {shown(theirs[option])} for the second."
        )


def _features(graphs: Sequence[Graph]) -> dict[str, str]:
    """Return the attributes that are features, each as "a number" or "a category"."""
    columns = {graph.feature_names or () for graph in graphs}
    parts = (name.partition("=") for names in columns for name in names)
    return {attribute: "a category" if equals else "a number" for attribute, equals, _ in parts}


def _holds(graphs: Sequence[Graph], attribute: str) -> bool:
    owners = (graph for graph in graphs if attribute in graph._node_attributes)
    return any(not all(map(is_missing, g.node_attributes[attribute].tolist())) for g in owners)


def _feature_differences(first: Sequence[Graph], second: Sequence[Graph]) -> Iterator[str]:
    """Yield the ways in which two sets' features were read differently.

    A column that one set merely lacks is no evidence, since it counts as 0 there.
    """
    mine = _features(first)
    theirs = _features(second)
    if not mine or not theirs:
        return
    for name in sorted(mine.keys() & theirs.keys()):
        if mine[name] != theirs[name]:
            yield f"{shown(name)} is {mine[name]} in the first, and {theirs[name]} in the second."
    if mine.keys() == theirs.keys():
        return
    unused = [_holds(second, name) for name in mine.keys() - theirs.keys()]
    unused += [_holds(first, name) for name in theirs.keys() - mine.keys()]
    chosen = [_decision(graphs).get("features") for graphs in (first, second)]
    chosen_apart = chosen[0] != chosen[1] if all(chosen) else mine.keys().isdisjoint(theirs)
    if any(unused) or chosen_apart:
        yield (
            f"The features of the first are {listed(sorted(mine))}, and those of the second are "
            f"{listed(sorted(theirs))}."
        )


def require_read_alike(first: Sequence[Graph], second: Sequence[Graph]) -> None:
    """Raise an InputError if distances between the two sets would measure how each was read."""
    if causes := [*_reading_differences(first, second), *_feature_differences(first, second)]:
        raise InputError(
            f"The two sets of graphs do not match. {' '.join(causes[:3])} Read both with the same "
            "options, or the second like the first: in Python with load_collection(..., "
            "like=first), and in the app by uploading it as the test collection."
        )


def as_two_sets(first: Any, second: Any) -> tuple[Sequence[Graph], Sequence[Graph] | None]:
    """Convert the arguments `graphs` and `others` by one decision, or check that they match.

    Plain sequences of `Graph` are taken as they are. `second` may be None.
    """
    if second is None:
        return as_graphs(first), None
    if not isinstance(first, Collection) and not isinstance(second, Collection):
        items = members(first, "graphs")
        graphs = as_graphs([*items, *members(second, "others")])
        return graphs[: len(items)], graphs[len(items) :]
    mine = first if isinstance(first, Collection) else as_graphs(first)
    theirs = second if isinstance(second, Collection) else as_graphs(second, "others")
    require_read_alike(mine, theirs)
    return tuple(mine), tuple(theirs)


def as_train_and_test(train: Any, test: Any) -> tuple[Collection, Collection]:
    """Convert two sets with their labels, by one decision where both are still to convert."""
    if isinstance(train, Collection) or isinstance(test, Collection):
        first = as_collection(train)
        second = as_collection(test, "test")
    else:
        items = [train] if is_one_graph(train) else members(train, "graphs")
        both = Collection([*items, *([test] if is_one_graph(test) else members(test, "test"))])
        first = _named(both[: len(items)], train)
        second = _named(both[len(items) :], test)
    require_read_alike(first, second)
    return first, second


def _named(part: Collection, given: Any) -> Collection:
    name = getattr(given, "name", None)
    return Collection(
        part, part.labels, attributes=part.attributes, name=name if isinstance(name, str) else ""
    )
