"""The order of one-hot columns."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from mdidm._drafts import are_numbers, in_order


def _sorted_within(names: Sequence[str], sort: Callable[[Iterable[str]], list[str]]) -> list[int]:
    """Return the columns, with each attribute's numbered categories sorted among their places."""
    groups: dict[str, dict[str, int]] = {}
    for column, name in enumerate(names):
        attribute, equals, category = name.partition("=")
        if equals:
            groups.setdefault(attribute, {})[category] = column
    order = list(range(len(names)))
    for columns in filter(are_numbers, groups.values()):
        for place, category in zip(columns.values(), sort(columns), strict=True):
            order[place] = columns[category]
    return order


def numeric_order(names: Sequence[str]) -> list[int]:
    """Return the columns, rearranged so that "label=2" comes before "label=10"."""
    return _sorted_within(names, in_order)


@lru_cache(maxsize=64)
def text_order(names: tuple[str, ...], unused: Collection[str]) -> tuple[int, ...]:
    """Return the columns without `unused`, with "label=10" before "label=2".

    The labels of a TU data set come before its attributes.
    """
    order = [column for column in _sorted_within(names, sorted) if names[column] not in unused]
    if all(re.match(r"attribute\[\d+\]$|label[=\[]", name) for name in names):
        order.sort(key=lambda column: names[column].startswith("attribute"))
    return tuple(order)


def united(lists: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """Return the names in any of the lists, in an order that does not depend on the lists'."""

    def padded(name: str) -> str:  # x[2] before x[10]
        return re.sub(r"\[([0-9]+)\]$", lambda entry: f"[{entry[1]:0>12}]", name)

    names = sorted(sorted({name for each in lists for name in each}), key=padded)
    return tuple(names[column] for column in numeric_order(names))
