"""Tell numbers from categories, and choose the attributes that become features."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._drafts._draft import Draft, Reading
from mdidm._drafts._encoding import category_text, derived, encode
from mdidm._errors import InputError
from mdidm._limits import LARGEST
from mdidm._text import listed, shown
from mdidm._types import Floats, Ints

#: Whole numbers under such a name are categories.
_CATEGORY = re.compile(
    r"\b(labels?|group|class|type|category|community|cluster|department|dept|block|club|kind"
    r"|partition|module|element|atom|party|team|faction|gender|sex|race|role|conference"
    r"|relation|bond|sign|side|bipartite)( id| \d+)?$"
)
_IDENTITY = re.compile(r"\b(id|uid|uuid|suid|key|index|name|title|url|mask|selected)$|^$")
_DRAWING = re.compile(
    r"^(r|g|b|pos|position|graphics|viz|shape|fill|style|fx|fy|vx|vy|lat|lon|lng|latitude"
    r"|longitude|coords?|coordinates)( \d+)?$|^(graphics|viz|position|style) "
    r"|\b(colou?r|size)( \d+)?$"
)
_REMARK = re.compile(r"\b(remarks?|comments?|notes?|description)$")
_NUMERAL = re.compile(r"-?[\d.]+(e[+-]?\d+)?")
#: Exports name the column of a feature in this way.
FEATURE = "feature:"


@lru_cache(maxsize=10_000)
def words(name: str) -> str:
    """`ModularityClass` and `modularity_class` are both "modularity class"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def split_names(text: str) -> list[str]:
    """The names in an option's value: separated by commas, and quoted as in CSV if need be."""
    try:
        return [name for name in next(csv.reader([text], skipinitialspace=True)) if name]
    except csv.Error:
        raise InputError(f"{shown(text)} is not a list of names separated by commas.") from None


def as_number(value: Any) -> float | None:
    """The number that a value is or spells, or None."""
    try:
        return None if isinstance(value, str) and "_" in value else float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def as_texts(values: Any) -> NDArray[Any]:
    """A column as categories: strings, with None for a gap."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    texts = [None if v is None or v != v or v == "" else category_text(v) for v in items]
    return np.array(texts, dtype=object)


def typed(name: str, values: Any, reading: Reading) -> NDArray[Any]:
    """Floats with NaN for a gap, or for a category strings with None for a gap."""
    if name in split_names(reading.options.get("categories", "")):
        return as_texts(values)
    kinds = {float} if isinstance(values, np.ndarray) else set(map(type, values))
    if bool in kinds:
        return as_texts(values)
    if isinstance(values, np.ndarray):
        numbers = np.asarray(values, dtype=np.float64)
    else:
        if any(isinstance(v, str) and v and as_number(v) is None for v in values):
            return as_texts(values)
        numbers = np.array([as_number(v) for v in values], dtype=np.float64)
    if name.startswith(FEATURE) or name in split_names(reading.options.get("numbers", "")):
        return numbers
    whole = (numbers == np.floor(numbers)) | np.isnan(numbers)
    quoted = str in kinds and not kinds & {int, float}
    if whole.all() and (quoted or _CATEGORY.search(words(name))):
        return as_texts(values)
    return numbers


def is_incidental(name: str, others: Any) -> bool:
    """Whether an attribute is an id, a display name or a drawing instruction."""
    plain = words(name)
    if name.startswith(FEATURE) or _CATEGORY.search(plain):
        return False
    if plain in ("x", "y", "z"):  # alone, `x` is the usual name of a feature
        return any(key in others for key in ("x", "X", "x[0]")) and ("y" in others or "Y" in others)
    return bool(_IDENTITY.search(plain) or _DRAWING.search(plain))


def first_fault(raw: Any, values: NDArray[Any]) -> tuple[int, str] | None:
    """The first row that spoils a column of numbers, with the cause. A gap is no fault."""
    if values.dtype != object:
        for row in np.flatnonzero(~(np.abs(values) <= LARGEST)):
            if raw[row] is not None and raw[row] != "":
                return int(row), f"{values[row]:g}, not a finite number of at most {LARGEST:g}"
        return None
    numbers = {text: as_number(text) for text in dict.fromkeys(values.tolist()) if text is not None}
    strays = [text for text, number in numbers.items() if number is None]
    if 0 < 2 * len(strays) < len(numbers) and any(v and v % 1 for v in numbers.values()):
        return values.tolist().index(strays[0]), f"{shown(strays[0])}, among numbers"
    return None


def warn_of_spellings(names: Iterable[str | None], what: str, reading: Reading) -> None:
    """Names such as "work" and "Work." may be meant as one. They stay apart, but not silently."""
    seen: dict[str, str] = {}
    for name in filter(None, names):
        plain = " ".join(name.casefold().rstrip(".").split())
        if len(plain) > 2 and seen.setdefault(plain, name) != name:
            reading.warn(f"{shown(seen[plain])} and {shown(name)} were read as different {what}.")
            return


def warn_of_strays(names: Iterable[str | None], what: str, reading: Reading) -> None:
    """A word among numbers is more likely a total, a second header or a slip than one of them."""
    given = [name for name in names if name is not None]
    odd = [name for name in given if not _NUMERAL.fullmatch(name)]
    if odd and 3 * len(odd) <= len(given):
        reading.warn(f"Most {what} are numbers, but {shown(odd[0])} was read as one too.")


def are_codes(values: Sequence[Any], ids: Sequence[str] | None) -> bool:
    """Whether labels are a few short codes other than the ids, even if none of them repeats."""
    texts = as_texts(values).tolist()
    short = all(text is not None and len(text) <= 2 for text in texts)
    return short and len(set(texts)) <= 20 and texts != list(ids or ())


def looks_like_categories(values: Sequence[Any]) -> bool:
    """Whether labels repeat as the kinds of nodes do, and not as the odd namesake does."""
    given = [v for v in as_texts(values).tolist() if v is not None]
    distinct = set(given)
    short = all(len(text) <= 2 for text in distinct) and len(distinct) <= 20
    return len(distinct) < len(given) and (short or 3 * len(distinct) <= 2 * len(given))


def take_names(draft: Draft, reading: Reading) -> Sequence[str] | None:
    """The nodes' display names. A `label` that only names the nodes leaves the attributes."""
    keys = {key.lower(): key for key in draft.nodes}
    label, column = keys.get("label"), None
    if label is not None and draft.features is None:
        asked = split_names(reading.options.get("features", ""))
        measured = any(isinstance(v, float) and v % 1 for v in draft.nodes[label])
        kinds = label in asked or measured or looks_like_categories(draft.nodes[label])
        if draft.own_ids or not any(isinstance(v, str) for v in draft.nodes[label]):
            kinds = kinds or are_codes(draft.nodes[label], draft.ids)
        readings = {"name": "the nodes' names", "category": "a feature, such as an atom type"}
        question = "What are the node labels?"
        if reading.choose("label", question, readings, "category" if kinds else "name") == "name":
            column = draft.nodes.pop(label)
    if column is None and "name" in keys:
        column = draft.nodes[keys["name"]]
    if column is None:
        return draft.ids
    ids = draft.ids or [str(index) for index in range(draft.n_nodes)]
    return [name or fallback for name, fallback in zip(as_texts(column), ids, strict=True)]


def _defaults(draft: Draft, table: dict[str, NDArray[Any]], reading: Reading) -> list[str]:
    if draft.features is not None:
        return list(draft.features)
    if marked := [name for name in table if name.startswith(FEATURE)]:
        return marked
    chosen = []
    for name, values in table.items():
        if is_incidental(name, table):
            continue
        if first_fault(draft.nodes[name], values):
            chosen.append(name)  # so that it is refused, not dropped
        elif values.dtype == object:
            distinct = len(set(values.tolist()) - {None})
            free_text = distinct > 200 or distinct > max(20, len(values) / 2)
            if distinct and (not free_text or (name.lower() == "label" and distinct <= 2000)):
                chosen.append(name)
        elif not np.isnan(values).any():
            chosen.append(name)
        elif not np.isnan(values).all():
            gap = draft.node(int(np.argmax(np.isnan(values))))
            reading.warn(f"{shown(name)} is not a feature, because it is missing for {gap}.")
    if remarks := [name for name in chosen if _REMARK.search(words(name))]:
        reading.warn(f"The features include {listed(remarks)}. The option features chooses others.")
    return chosen


def expand(asked: Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns that the user means: a vector's name stands for all its entries."""
    chosen = []
    for name in asked:
        found = [key for key in known if key == name]
        found = found or [key for key in known if key.lower() == name.lower()]
        found = found or [key for key in known if key.startswith(name + "[")]
        if not found:
            raise InputError(f"There is no node attribute {shown(name)}. Use {listed(known, 20)}.")
        chosen += found
    return list(dict.fromkeys(chosen))


def node_features(
    draft: Draft, degrees: Ints, reading: Reading
) -> tuple[dict[str, NDArray[Any]], list[str], Floats, list[str] | None]:
    """The nodes' attributes, those that are features, the features and their columns' names."""
    table = {name: typed(name, values, reading) for name, values in draft.nodes.items()}
    offered = derived(degrees) | table
    chosen = expand(split_names(reading.options.get("features", "")), list(offered))
    if not chosen:
        chosen = _defaults(draft, table, reading) if draft.array is None else []
        used = set(chosen)
        unused = [name for name in table if name not in used and name.lower() != "name"]
        reading.unused("Node attributes that are kept but are not features", unused)
        if draft.array is not None:
            return table, [], draft.array, None
    elif draft.array is not None:
        reading.warn("The file's table of features was left out, as other features were chosen.")
    if not chosen:
        reading.note("No node attribute is usable as a feature, so each node has its degree.")
        chosen = ["degree"]
    for name in filter(table.__contains__, chosen):
        values = table[name]
        fault = first_fault(draft.nodes[name], values)
        if values.dtype == object and name in split_names(reading.options.get("categories", "")):
            fault = None
        if fault is None and values.dtype != object and np.isnan(values).any():
            fault = int(np.argmax(np.isnan(values))), "missing"
        if fault is not None:
            raise InputError(
                f"The feature {shown(name)} of {draft.node(fault[0])} is {fault[1]}. "
                "Correct it, or choose other features."
            )
        if values.dtype == object:
            warn_of_spellings(dict.fromkeys(values.tolist()), "categories", reading)
            gaps = values.tolist().count(None)
            reading.count(f"Nodes without a {shown(name)}, whose columns for it are all 0", gaps)
    features, names = encode(offered, chosen)
    return table, chosen, features, [name.removeprefix(FEATURE) for name in names]
