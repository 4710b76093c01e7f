"""From the names at the ends of edges to numbered nodes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, positions, warn_of_spellings, warn_of_strays
from mdidm._graphs import Coded
from mdidm._io._cells import is_number
from mdidm._types import Ints

_SPELLED = re.compile(r"-?\d{1,15}\.0+|-?\d(\.\d+)?[eE]\+0?\d")
_WHOLE = re.compile(r"-?\d{1,18}")


def clean_ids(texts: Sequence[str]) -> list[str]:
    """Spreadsheets and NumPy write the id 7 as 7.0 or 7.000e+00."""
    plain = {
        text: str(int(float(text)))
        for text in set(texts)
        if ("." in text or "+" in text) and _SPELLED.fullmatch(text) and float(text).is_integer()
    }
    return [plain.get(text, text) for text in texts] if plain else list(texts)


def composed(value: Any) -> Any:
    """A text with each accented letter as one character, as in a table. Other values stay."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def compose_names(draft: Draft) -> None:
    """So that names and categories match across files, whatever their formats."""
    if draft.roles is not None:  # an export reads back to the letter
        return
    draft.ids = draft.ids and list(map(composed, draft.ids))
    draft.labels = list(map(composed, draft.labels)) if type(draft.labels) is list else draft.labels
    draft.nodes, draft.edges = (
        {composed(k): list(map(composed, v)) if type(v) is list else v for k, v in table.items()}
        for table in (draft.nodes, draft.edges)
    )


def are_whole(names: Any) -> bool:
    """Whether all these names are whole numbers."""
    return all(map(_WHOLE.fullmatch, names))


def ordered(names: Any) -> list[str]:
    """The distinct names: by size if they are numbers, and else as they first come."""
    distinct = list(dict.fromkeys(names))
    return sorted(distinct, key=int) if are_whole(distinct) else distinct


def numbered_draft(sources: Ints, targets: Ints, reading: Reading) -> Draft:
    """The graph of edges between whole numbers."""
    low, high = min(sources.min(), targets.min()), max(sources.max(), targets.max())
    if low >= 0 and high < 2 * len(sources):  # a table is faster than sorting, and leaner
        used = np.zeros(high + 1, dtype=bool)
        used[sources] = used[targets] = True
        numbers, place = np.flatnonzero(used), np.cumsum(used) - 1
        sources, targets = place[sources], place[targets]
    else:
        import pandas as pd

        numbers = np.sort(pd.unique(np.concatenate([pd.unique(sources), pd.unique(targets)])))
        sources, targets = map(pd.Index(numbers).get_indexer, (sources, targets))
    reading.admit(len(numbers))
    return Draft([len(numbers)], sources, targets, ids=list(map(str, numbers.tolist())))


def _nodes(names: Iterable[str], reading: Reading) -> list[str]:
    ids = ordered(names)
    reading.admit(len(ids))
    if not are_whole(ids):
        warn_of_strays(ids, "nodes", reading)
        warn_of_spellings(ids, "nodes", reading)
        if fraction := next((name for name in ids if "." in name and is_number(name)), None):
            reading.warn(f"The number {fraction} was read as a node's name. Is this a matrix?")
    return ids


def named_draft(
    sources: Sequence[str], targets: Sequence[str], reading: Reading, first: Sequence[str] = ()
) -> Draft:
    """The graph of edges between names. `first` are nodes too."""
    ids = _nodes(chain(first, chain.from_iterable(zip(sources, targets, strict=True))), reading)
    return Draft([len(ids)], positions(ids, sources), positions(ids, targets), ids=ids)


def coded_draft(sources: Coded, targets: Coded, reading: Reading) -> Draft:
    """Likewise for millions of edges, where only each distinct name is handled in Python."""
    import pandas as pd

    names = clean_ids([*sources.rows, *targets.rows])
    ends = np.column_stack([sources.codes, targets.codes + len(sources.rows)])
    ids = _nodes((names[code] for code in pd.unique(ends.ravel()).tolist()), reading)
    place = positions(ids, names)
    return Draft([len(ids)], place[ends[:, 0]], place[ends[:, 1]], ids=ids)


def collection_draft(
    owners: Sequence[str], sources: Sequence[str], targets: Sequence[str], reading: Reading
) -> Draft:
    """Likewise for edges of several graphs, in each of which a name may mean another node."""
    members: dict[str, list[str]] = {owner: [] for owner in ordered(owners)}
    for owner, source, target in zip(owners, sources, targets, strict=True):
        members[owner] += source, target
    members = {owner: ordered(names) for owner, names in members.items()}
    for names in members.values():
        reading.admit(len(names))
    keys = [(owner, name) for owner, names in members.items() for name in names]
    ends = [positions(keys, list(zip(owners, end, strict=True))) for end in (sources, targets)]
    draft = Draft(list(map(len, members.values())), ends[0], ends[1], graph_ids=list(members))
    draft.ids = [name for _, name in keys]
    warn_of_strays(draft.ids, "nodes", reading)
    warn_of_strays(owners, "graphs' ids", reading)
    return draft
