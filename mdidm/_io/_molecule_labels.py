"""Which column of a table of molecules holds their labels."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from mdidm._drafts import (
    Reading,
    as_number,
    as_texts,
    holds_splits,
    is_incidental,
    split_names,
    warn_of_slips,
    words,
)
from mdidm._errors import InputError
from mdidm._io._cells import MISSING
from mdidm._io._molecule_files import MoleculeFile
from mdidm._limits import LARGEST
from mdidm._text import count, listed, shown

#: What a heading or a type says of a column, the strongest evidence for labels first.
_NAMED, _MEASURED, _PLAIN, _COMPUTED = range(4)
_LABEL_HEADINGS = ("label", "y", "class", "target", "activity", "active")
_ID_HEADING = re.compile(
    r"^(num|nr|n|row|idx|serial|unnamed \d+|fold)$|\b(cid|sid|cas|molregno|chemblid|number|no)$"
)
_MEASURED_HEADING = re.compile(r"\b(measured|experiment\w*|expt?l?|observed|obs)\b")
_COMPUTED_HEADING = re.compile(
    r"\b(pred|predict\w*|calc\w*|computed|estimated|simulated|uncertainty|error|std|sd|stdev"
    r"|mass|weight|mw|mol ?wt)\b"
)


def _is_numeric(column: Sequence[Any]) -> bool:
    """Return whether most of the values that are given are numbers."""
    given = [value for value in column if value is not None]
    return 2 * sum(as_number(value) is not None for value in given) > len(given)


def _counts_rows(column: Sequence[Any]) -> bool:
    steps = (isinstance(a, float) and b == a + 1 for a, b in pairwise(column))
    return len(column) > 3 and all(steps)


def _evidence(name: str, column: Sequence[Any]) -> int | None:
    """Return what speaks for a column as the labels, or None if it cannot be them."""
    heading = words(name)
    numeric = _is_numeric(column)
    distinct = set(column) - {None}
    # In a table of drugs and proteins, "target" is the protein's name or sequence.
    if distinct and heading in _LABEL_HEADINGS and (numeric or heading != "target"):
        return _NAMED
    if is_incidental(name, ()) or _ID_HEADING.search(heading) or "smiles" in heading:
        return None
    if not numeric:
        return _PLAIN if len(distinct) == 2 < len(column) and not holds_splits(column) else None
    if _counts_rows(column):
        return None
    if len(distinct) == 1 or _COMPUTED_HEADING.search(heading):
        return _COMPUTED
    return _MEASURED if _MEASURED_HEADING.search(heading) else _PLAIN


def label_column(files: Sequence[MoleculeFile], reading: Reading) -> str | None:
    """Return the user's choice, or the one column with the best evidence. A tie is a question.

    The fields of an SDF file are mostly descriptors, so only a heading makes one the labels.
    """
    ranks: dict[str, int | None] = {}
    for file in sorted(files, key=lambda file: len(file.texts)):  # the largest has the last word
        for name, column in file.columns.items():
            rank = None if name in file.spent else _evidence(name, column)
            ranks[name] = rank if name in file.data or rank == _NAMED else None
    if (asked := reading.options.get("target")) not in (None, "none", *ranks):
        raise InputError(f"There is no column {shown(asked)}. Use one of {listed(ranks)}.")
    wanted = reading.answer("target")
    if wanted:  # a test set may well lack its training set's labels
        wanted = wanted if wanted in ranks else "none"
    known = {name: rank for name, rank in ranks.items() if rank is not None}
    ranked = sorted(known, key=known.__getitem__)
    best = [name for name in ranked if known[name] == known[ranked[0]]]
    others = [name for file in files for name in file.columns if name not in file.spent]
    if not others and not wanted:
        return None
    default = wanted or (None if len(best) > 1 else next(iter(best), "none"))
    offered = list(dict.fromkeys([*ranked, *others])) if default else best
    readings = {name: f"the column {shown(name)}" for name in offered[:30]} | {"none": "no labels"}
    chosen = reading.choose("target", "What are the molecules' labels?", readings, default)
    if chosen == "none":
        # Such a column is text where its numbers are written as "(5.0)" or "5 mM".
        measured = [n for file in files for n in file.data if _MEASURED_HEADING.search(words(n))]
        if measured and not wanted:
            reading.warn(
                f"The molecules have no labels. The option target can name {listed(measured)}."
            )
        return None
    rivals = [name for name in ranked if name != chosen]
    if wanted or (known[chosen] == _NAMED and (words(chosen) in ("label", "y") or not rivals)):
        reading.note(f"The molecules' labels come from {shown(chosen)}.")
    else:
        example = f", such as {listed(rivals, 3)}" if rivals else ""
        reading.warn(
            f"The molecules' labels are guessed to be the column {chosen[:80]!r}. "
            f"If they are in another column{example}, name it in the option 'target'."
        )
    return chosen


def labels_in(
    name: str, column: Sequence[Any], places: Sequence[str], reading: Reading
) -> list[Any]:
    """Return a column as labels, with None for a gap. `places` says where each row is."""
    gaps = MISSING - {"none", "-"} | {"nan"}  # those two may well be classes
    given = [None if value is None or str(value).lower() in gaps else value for value in column]
    as_classes = name in split_names(reading.answer("categories"))
    if not _is_numeric(given) or (as_classes and any(isinstance(value, str) for value in given)):
        warn_of_slips(as_texts(given), "labels", reading)
        return given
    labels = [None if value is None else as_number(value) for value in given]
    strays = [row for row, value in enumerate(given) if value is not None and labels[row] is None]
    if strays:
        reading.warn(
            f"{count(len(strays), 'value')} of {shown(name)} cannot be read as a number, first "
            f"{shown(given[strays[0]])} in {places[strays[0]]}. Those molecules have no label. "
            "If the labels are classes, name their column in the option categories."
        )
    for label, place in zip(labels, places, strict=True):
        if label is not None and abs(label) > LARGEST:
            raise InputError(
                f"The label {shown(name)} in {place} is {label:g}, which is too large."
            )
    if all(label is not None and label.is_integer() and abs(label) < 2**53 for label in labels):
        return [int(label or 0) for label in labels]
    return labels
