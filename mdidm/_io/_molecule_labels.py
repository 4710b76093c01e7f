"""Which column of a table of molecules holds their labels."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from mdidm._drafts import Reading, as_number, is_incidental, split_in, words
from mdidm._errors import InputError
from mdidm._limits import LARGEST
from mdidm._text import count, listed, shown

#: Names that say "this is the label", the plainest first.
_LABELS = ("label", "y", "class", "target", "activity", "active")
_ID = re.compile(
    r"^(num|nr|n|row|idx|serial|unnamed \d+|fold)$|\b(cid|sid|cas|molregno|chemblid|number|no)$"
)
_GAPS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "?")
_MEASURED = re.compile(r"\b(measured|experiment\w*|expt?l?|observed|obs)\b")
#: What is computed from the molecule, or is about another column.
_DERIVED = re.compile(
    r"\b(pred|predict\w*|calc\w*|computed|estimated|simulated|uncertainty|error|std|sd|stdev"
    r"|mass|weight|mw|mol ?wt|number of|num|count|degree|surface area|t?psa|hb[ad]|year)\b"
)


def _numbers(column: Sequence[Any]) -> list[float] | None:
    """The numbers of a column that holds mostly numbers."""
    given = [value for value in column if value is not None]
    numbers = [number for number in map(as_number, given) if number is not None]
    return numbers if 2 * len(numbers) > len(given) else None


def _counts_rows(numbers: Sequence[float]) -> bool:
    rising = all(a.is_integer() and a < b for a, b in pairwise(numbers))
    return len(numbers) > 3 and rising and numbers[-1] - numbers[0] < 1.2 * len(numbers)


def _doubt(name: str, column: Sequence[Any]) -> int | None:
    """How far this column is from looking like the labels, or None if it cannot be them."""
    plain, numbers = words(name), _numbers(column)
    distinct = set(column) - {None}
    constant = len(distinct) == 1 and len(column) > 3
    # In a table of drugs and proteins, "target" is the protein's name or sequence.
    if plain in _LABELS and not constant and 0 < max(map(len, map(str, distinct)), default=0) <= 40:
        return _LABELS.index(plain) - len(_LABELS)
    if is_incidental(name, ()) or _ID.search(plain) or "smiles" in plain:
        return None
    if numbers is None:
        is_split = any(split_in(str(value)) for value in list(distinct)[:3])
        return 2 if len(distinct) == 2 < len(column) and not is_split else None
    if _counts_rows(numbers):
        return None
    if constant or _DERIVED.search(plain):
        return 3
    if _MEASURED.search(plain):
        return 0
    like_ids = 3 < len(distinct) == len(column) and all(x.is_integer() and x >= 0 for x in numbers)
    return 3 if like_ids else 1


def label_column(
    table: Mapping[str, Sequence[Any]], reading: Reading, *, guess: bool
) -> str | None:
    """The user's choice, a column called "label" or the like, or with `guess` the likeliest.

    Of several that are equally likely, the table's first column of numbers is taken. If that is
    none of them, nothing speaks for any one, and the user is asked.
    """
    asked = reading.options.get("target")
    if asked not in (None, "none", *table):
        raise InputError(f"There is no column {shown(asked)}. Use one of {listed(table)}.")
    if not table:
        return None
    doubts = {name: doubt for name in table if (doubt := _doubt(name, table[name])) is not None}
    ranked = sorted(doubts, key=doubts.__getitem__)
    best = [name for name in ranked if doubts[name] == doubts[ranked[0]]]
    default: str | None = best[0] if best and (guess or doubts[best[0]] < 0) else "none"
    if guess and len(best) > 1 and doubts[best[0]] >= 0:
        numeric = [k for k in table if not is_incidental(k, ()) and _numbers(table[k])]
        first = next((name for name in numeric if name in doubts), None)
        default = "none" if doubts[best[0]] == 2 else best[0] if best[0] == first else None
    offered = list(dict.fromkeys([*ranked, *table]))[:30] if default else best[:30]
    readings = {name: f"the column {shown(name)}" for name in offered} | {"none": "no labels"}
    chosen = reading.choose("target", "What are the molecules' labels?", readings, default)
    others = [name for name in ranked if name != chosen]
    if chosen == "none":
        # Such a column is text where its numbers are written as "(5.0)" or "5 mM".
        measured = [name for name in table if guess and _MEASURED.search(words(name))]
        if asked is None and (named := measured or others):
            tell = reading.warn if measured else reading.note
            tell(f"The molecules have no labels. The option target can name {listed(named)}.")
        return None
    if asked or (doubts[chosen] < 0 and (words(chosen) in _LABELS[:2] or not others)):
        reading.note(f"The molecules' labels come from {shown(chosen)}.")
    else:
        likely = [name for name in others if doubts[name] < 3]
        rivals = f", such as {listed(likely, 3)}" if likely else ""
        reading.warn(
            f"The molecules' labels are guessed to be the column {chosen[:80]!r}. "
            f"Set the option target to confirm it, or to another column{rivals}."
        )
    return chosen


def labels_in(
    name: str, column: Sequence[Any], places: Sequence[str], reading: Reading
) -> list[Any]:
    """A column as labels, with None for a gap. `places` says where each row is in the file."""
    numbers = _numbers(column)
    is_text = any(isinstance(value, str) for value in column)
    if numbers is None or (is_text and all(map(float.is_integer, numbers)) and len({*column}) < 20):
        # Classes, of which some may be called by numbers.
        return [None if str(value).lower() in _GAPS else value for value in column]
    labels = [None if value is None else as_number(value) for value in column]
    strays = [row for row, value in enumerate(column) if value is not None and labels[row] is None]
    if strays:
        reading.warn(
            f"{count(len(strays), 'value')} of {shown(name)} cannot be read as a number, first "
            f"{shown(column[strays[0]])} in {places[strays[0]]}. Those molecules have no label."
        )
    for label, place in zip(labels, places, strict=True):
        if label is not None and abs(label) > LARGEST:
            raise InputError(
                f"The label {shown(name)} in {place} is {label:g}, which is too large."
            )
    known = [None if label != label else label for label in labels]
    if all(label is not None and label.is_integer() and abs(label) < 2**53 for label in known):
        return [int(label or 0) for label in known]
    return known
