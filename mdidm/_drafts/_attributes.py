"""Tell numbers from categories, and choose the attributes that become features."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm._drafts._draft import Draft, Reading
from mdidm._drafts._encoding import DERIVED, category_text, derived, encode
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
#: So few values may be categories even if none of them repeats.
_FEW = 20
#: Columns of floats with NaN for a gap, and of strings with None for a gap.
Typed: TypeAlias = dict[str, NDArray[Any]]


@lru_cache(maxsize=10_000)
def words(name: str) -> str:
    """Return a name as words: `ModularityClass` and `modularity_class` are "modularity class"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def split_names(text: str) -> list[str]:
    """Return the names in an option's value, which are separated and quoted as in CSV."""
    try:
        return [name for name in next(csv.reader([text], skipinitialspace=True)) if name]
    except csv.Error:
        raise InputError(f"{shown(text)} is not a list of names separated by commas.") from None


def join_names(names: Iterable[str], among: Iterable[str] = ()) -> str:
    """Return names as an option's value. A whole vector `among` the columns goes by its name."""
    names = list(names)
    partial = {name.partition("[")[0] for name in set(among) - set(names)}
    whole = {name.partition("[")[0] for name in among if name.endswith("[0]")} - partial - {*names}
    short = (vector if (vector := name.partition("[")[0]) in whole else name for name in names)
    csv.writer(buffer := io.StringIO(), lineterminator="").writerow(dict.fromkeys(short))
    return buffer.getvalue()


def as_number(value: Any) -> float | None:
    """Return the number that a value is or spells, or None."""
    try:
        return None if isinstance(value, str) and "_" in value else float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def as_texts(values: Any) -> NDArray[Any]:
    """Return a column as categories: strings, with None for a gap."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    texts = [None if v is None or v != v or v == "" else category_text(v) for v in items]
    return np.array(texts, dtype=object)


def pooled(tables: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Return, for each name, its column in every table that has one."""
    found: dict[str, list[Any]] = {}
    for table in tables:
        for name, column in table.items():
            found.setdefault(name, []).append(column)
    return found


def _given_kinds(reading: Reading) -> dict[str, str]:
    """Return "numbers" or "categories" for each attribute whose kind is decided already."""
    return {
        name: kind
        for given in (reading.like, reading.options)
        for kind in ("numbers", "categories")
        for name in split_names(given.get(kind, ""))
    }


def _as_numbers(values: Any) -> Floats:
    if isinstance(values, np.ndarray):
        return np.asarray(values, dtype=np.float64)
    return np.array([as_number(value) for value in values], dtype=np.float64)


def _is_category(name: str, columns: Sequence[Any], given: str | None) -> bool:
    """Text is, and so are whole numbers that are quoted or whose heading says so."""
    cells = [cell for column in columns if not isinstance(column, np.ndarray) for cell in column]
    kinds = set(map(type, cells)) | {float for column in columns if isinstance(column, np.ndarray)}
    worded = any(isinstance(cell, str) and cell and as_number(cell) is None for cell in cells)
    if given == "categories" or bool in kinds or worded:
        return True
    quoted = str in kinds and not kinds & {int, float}
    if given or name.startswith(FEATURE) or not (quoted or _CATEGORY.search(words(name))):
        return False
    numbers = np.concatenate(list(map(_as_numbers, columns)))
    return bool(((numbers == np.floor(numbers)) | np.isnan(numbers)).all())


def typed(tables: Sequence[Mapping[str, Any]], reading: Reading) -> list[Typed]:
    """Return the tables with each attribute as numbers in all of them, or as categories in all."""
    kinds = _given_kinds(reading)
    convert = {}
    for name, columns in pooled(tables).items():
        given = kinds.get(name) or kinds.get(name.partition("[")[0])
        convert[name] = as_texts if _is_category(name, columns, given) else _as_numbers
    return [{name: convert[name](column) for name, column in table.items()} for table in tables]


def is_incidental(name: str, others: Any) -> bool:
    """Return whether an attribute is an id, a display name or a drawing instruction."""
    plain = words(name)
    if name.startswith(FEATURE) or _CATEGORY.search(plain):
        return False
    if plain in ("x", "y", "z"):  # alone, `x` is the usual name of a feature
        return any(key in others for key in ("x", "X", "x[0]")) and ("y" in others or "Y" in others)
    return bool(_IDENTITY.search(plain) or _DRAWING.search(plain))


def first_fault(raw: Any, values: NDArray[Any], kind: str | None = None) -> tuple[int, str] | None:
    """Return the first row that spoils a column of numbers, with the cause. A gap is no fault."""
    if values.dtype != object:
        for row in np.flatnonzero(~(np.abs(values) <= LARGEST)):
            if raw[row] is not None and raw[row] != "":
                return int(row), f"{values[row]:g}, not a finite number of at most {LARGEST:g}"
        return None
    numbers = {text: as_number(text) for text in dict.fromkeys(values.tolist()) if text is not None}
    strays = [text for text, number in numbers.items() if number is None]
    measured = 2 * len(strays) < len(numbers) and any(v and v % 1 for v in numbers.values())
    if strays and (measured or kind == "numbers"):
        return values.tolist().index(strays[0]), f"{shown(strays[0])}, among numbers"
    return None


def warn_of_slips(names: Iterable[str | None], what: str, reading: Reading) -> None:
    """Warn of a word among numbers, such as a unit, and of names such as "work" and "Work."."""
    times = Counter(filter(None, names))
    worded = [name for name in times if not _NUMERAL.fullmatch(name)]
    if worded and 3 * sum(map(times.__getitem__, worded)) <= times.total():
        reading.warn(f"Most {what} are numbers, but {shown(worded[0])} was read as one too.")
    seen: dict[str, str] = {}
    for name in worded:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if seen.setdefault(plain, name) != name:
            reading.warn(f"{shown(seen[plain])} and {shown(name)} were read as different {what}.")
            return


def is_total(column: Any) -> bool:
    """Return whether a column's last number is the sum of several above it."""
    numbers = np.nan_to_num(_as_numbers(column), posinf=0, neginf=0)
    return bool(np.count_nonzero(numbers) > 2 and np.isclose(numbers[-1], numbers[:-1].sum()))


def _is_free_text(texts: Sequence[str | None]) -> bool:
    """Return whether there are many values, which on average do not come twice."""
    return len(set(texts) - {None}) > max(_FEW, len(texts) / 2)


def _label_role(drafts: Sequence[Draft], label: str) -> str | None:
    """Return "name" or "category" for the nodes' labels, or None if either may be so."""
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
    """Return each draft's names of nodes. A `label` that only names them is removed."""
    keys = {key.lower(): key for draft in drafts for key in draft.nodes}
    label = keys.get("label", "")
    role = "category"
    if labelled := [d for d in drafts if label in d.nodes and label and d.features is None]:
        asked = label in split_names(reading.options.get("features", ""))
        readings = {"name": "the nodes' names", "category": "a feature, such as an atom type"}
        default = "category" if asked else _label_role(labelled, label)
        role = reading.choose("label", "What are the node labels?", readings, default)
    found: list[Sequence[str] | None] = []
    for draft in drafts:
        column = draft.nodes.get(keys["name"]) if "name" in keys else None
        if role == "name" and draft.features is None:
            column = draft.nodes.pop(label, column)
        if column is None:
            found.append(draft.ids)
            continue
        pairs = zip(as_texts(column), draft.node_ids, strict=True)
        found.append([name or own for name, own in pairs])
    return found


def _is_feature(name: str, owners: Sequence[tuple[Draft, Typed]], reading: Reading) -> bool:
    """Return whether an attribute is a feature by default. `owners` are the drafts that have it."""
    if any(is_incidental(name, table) or name in draft.class_columns for draft, table in owners):
        return False
    if any(first_fault(draft.nodes[name], table[name]) for draft, table in owners):
        return True  # so that it is refused, not dropped
    columns = [table[name] for _, table in owners]
    if columns[0].dtype == object:
        widest = max(len(set(column.tolist()) - {None}) for column in columns)
        if name.lower() == "label":
            return 0 < widest <= 2000
        return 0 < widest <= 200 and not _is_free_text(np.concatenate(columns).tolist())
    gaps = [draft.node(row) for draft, table in owners for row in _gaps(table[name])[:1]]
    if gaps and not np.isnan(np.concatenate(columns)).all():
        reading.warn(f"{shown(name)} is not a feature, because it is missing for {gaps[0]}.")
    return not gaps


def _may_be_remarks(name: str, owners: Sequence[tuple[Draft, Typed]]) -> bool:
    """Return whether an attribute is called so, or is text that only some nodes have."""
    texts = (table[name].tolist() for _, table in owners if table[name].dtype == object)
    return bool(_REMARK.search(words(name))) or any(None in column for column in texts)


def _gaps(numbers: Floats) -> list[int]:
    return list(np.flatnonzero(np.isnan(numbers)).tolist())


def _defaults(drafts: Sequence[Draft], tables: list[Typed], reading: Reading) -> list[list[str]]:
    """Return each draft's features: its format's, or else the attributes usable in all drafts."""
    pairs = list(zip(drafts, tables, strict=True))
    open_ = [(d, table) for d, table in pairs if d.features is None and d.array is None]
    owners = pooled(dict.fromkeys(pair[1], pair) for pair in open_)
    usable = {name for name in owners if name.startswith(FEATURE)}
    usable = usable or {name for name in owners if _is_feature(name, owners[name], reading)}
    if remarks := sorted(name for name in usable if _may_be_remarks(name, owners[name])):
        reading.warn(
            f"The features include {listed(remarks)}, which may be remarks. The option features "
            "chooses others."
        )
    return [
        [name for name in table if name in usable] if d.features is None else list(d.features)
        for d, table in pairs
    ]


def expand(asked: Sequence[str], known: Sequence[str]) -> list[str]:
    """Return the columns that the user means: a vector's name stands for all its entries."""
    chosen = []
    for name in asked:
        found = [key for key in known if key == name]
        found = found or [key for key in known if key.lower() == name.lower()]
        found = found or [key for key in known if key.startswith(name + "[")]
        if not found:
            raise InputError(f"There is no node attribute {shown(name)}. Use {listed(known, 20)}.")
        chosen += found
    return list(dict.fromkeys(chosen))


def choose_features(
    drafts: Sequence[Draft], tables: list[Typed], reading: Reading
) -> list[list[str]]:
    """Return the attributes that become each draft's features, or none if it keeps its array."""
    columns = pooled(tables)
    known = list(dict.fromkeys([*DERIVED, *columns]))
    wanted = split_names(reading.answer("features"))
    try:
        asked = expand(wanted, known)
    except InputError as error:
        if "features" in reading.options:
            raise
        raise InputError(
            f"These graphs are to be read like others, whose features are {listed(wanted)}. {error}"
        ) from None
    if asked:
        chosen = [[name for name in asked if name in table or name in DERIVED] for table in tables]
    else:
        chosen = _defaults(drafts, tables, reading)
        chosen = [names if d.array is None else [] for d, names in zip(drafts, chosen, strict=True)]
    for draft, names in zip(drafts, chosen, strict=True):
        if draft.array is not None and names:
            reading.warn("The file's table of features was left out, as others were chosen.")
        elif draft.array is None and not names:
            reading.note("No node attribute is usable as a feature, so each node has its degree.")
            names.append("degree")
    used = dict.fromkeys(asked or (name for names in chosen for name in names))
    if not asked:
        unused = [name for name in columns if name not in used and name.lower() != "name"]
        reading.unused("Node attributes that are kept but are not features", unused)
    if not asked and len(used) > 1 and not any("degree" in table for table in tables):
        used.pop("degree", None)  # it stands in for the attributes that a graph lacks
    reading.settled["features"] = join_names(used, known)
    for kind, is_text in (("categories", True), ("numbers", False)):
        names = [name for name in columns if (columns[name][0].dtype == object) == is_text]
        others = [
            name for name in split_names(reading.options.get(kind, "")) if name not in columns
        ]
        reading.settled[kind] = join_names([*names, *others], columns)
    return chosen


def node_features(
    draft: Draft, table: Typed, chosen: Sequence[str], degrees: Ints, reading: Reading
) -> tuple[Floats, list[str] | None]:
    """Return the features of a draft's nodes, and the names of their columns."""
    if not chosen:
        return draft.array, None
    kinds = _given_kinds(reading)
    for name in filter(table.__contains__, chosen):
        values = table[name]
        given = kinds.get(name)
        fault = None if given == "categories" else first_fault(draft.nodes[name], values, given)
        if fault is None and values.dtype != object and (gaps := _gaps(values)):
            fault = gaps[0], "missing"
        if fault is not None:
            raise InputError(
                f"The feature {shown(name)} of {draft.node(fault[0])} is {fault[1]}. "
                "Correct it, or choose other features."
            )
        if values.dtype == object:
            warn_of_slips(values.tolist(), f"values of {shown(name)}", reading)
            blanks = values.tolist().count(None)
            reading.count(f"Nodes without a {shown(name)}, whose columns for it are all 0", blanks)
    features, names = encode(derived(degrees) | table, chosen)
    return features, [name.removeprefix(FEATURE) for name in names]
