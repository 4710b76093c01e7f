"""Columns of attributes: what their names say, whether they are categories, and their encoding.

As a feature, a number stays one column under its attribute's name. A category becomes one-hot
columns named "attribute=value", which is how they are matched across graphs.
"""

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

from mdidm._drafts._reading import Reading
from mdidm._errors import InputError
from mdidm._limits import LARGEST, require_memory
from mdidm._text import listed, shown
from mdidm._types import Floats, Ints

#: Features that every graph offers, unless it has an attribute of the same name.
DERIVED = ("degree", "constant")
#: Exports name the column of a feature in this way.
FEATURE = "feature:"
#: Columns of floats with NaN for a gap, and of strings with None for a gap.
Typed: TypeAlias = dict[str, NDArray[Any]]

#: Whole numbers under such a name are categories.
_CATEGORY = re.compile(
    r"\b(labels?|group|class|type|category|community|cluster|department|dept|block|club|kind"
    r"|partition|module|element|atom|party|team|faction|gender|sex|race|role|conference"
    r"|relation|bond|sign|side|bipartite)( id| \d+)?$"
)
_ID_OR_DRAWING = re.compile(
    r"\b(id|uid|uuid|suid|key|index|name|title|url|mask|selected)$|^$"
    r"|^(r|g|b|pos|position|graphics|viz|shape|fill|style|fx|fy|vx|vy|lat|lon|lng|latitude"
    r"|longitude|coords?|coordinates)( \d+)?$|^(graphics|viz|position|style) "
    r"|\b(colou?r|size)( \d+)?$"
)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


@lru_cache(maxsize=10_000)
def words(name: str) -> str:
    """Return a name as words: `ModularityClass` and `modularity_class` are "modularity class"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def names_features(name: str) -> bool:
    """Return whether a column or an array is called what the field calls a table of features."""
    pattern = r"(node )?(x|feat(ure)?s?|attr(ibute)?s?|embeddings?)( matrix| feature amount \d+)?"
    return bool(re.fullmatch(pattern, words(name)))


def names_categories(name: str) -> bool:
    """Return whether an attribute has a name such as `label`, `group` or `element`."""
    return bool(_CATEGORY.search(words(name)))


def is_incidental(name: str, others: Any = ()) -> bool:
    """Return whether an attribute, beside `others`, is an id, a name or a drawing instruction."""
    plain = words(name)
    if name.startswith(FEATURE) or names_categories(name):
        return False
    if plain in ("x", "y", "z"):  # alone, `x` is the usual name of a feature
        return any(key in others for key in ("x", "X", "x[0]")) and ("y" in others or "Y" in others)
    return bool(_ID_OR_DRAWING.search(plain))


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


def as_number(value: Any) -> float | None:
    """Return the number that a value is or spells, or None."""
    try:
        return None if isinstance(value, str) and "_" in value else float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def as_numbers(values: Any) -> Floats:
    """Return a column as floats, with NaN for whatever is no number."""
    cells = values if isinstance(values, np.ndarray) else list(map(as_number, values))
    return np.asarray(cells, dtype=np.float64)


def category_text(value: Any) -> str:
    """Return the name of a category; 3 and 3.0 are the same one."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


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


def given_kinds(reading: Reading) -> dict[str, str]:
    """Return "numbers" or "categories" for each attribute whose kind is decided already."""
    return {
        name: kind
        for given in (reading.like, reading.options)
        for kind in ("numbers", "categories")
        for name in split_names(given.get(kind, ""))
    }


def _is_category(name: str, columns: Sequence[Any], given: str | None) -> bool:
    """Return whether columns hold text, or whole numbers that are quoted or called categories."""
    cells = [cell for column in columns if not isinstance(column, np.ndarray) for cell in column]
    kinds = set(map(type, cells)) | {float for column in columns if isinstance(column, np.ndarray)}
    worded = any(isinstance(cell, str) and cell and as_number(cell) is None for cell in cells)
    if given == "categories" or bool in kinds or worded:
        return True
    quoted = str in kinds and not kinds & {int, float}
    if given or name.startswith(FEATURE) or not (quoted or names_categories(name)):
        return False
    numbers = np.concatenate(list(map(as_numbers, columns)))
    return bool(((numbers == np.floor(numbers)) | np.isnan(numbers)).all())


def typed(tables: Sequence[Mapping[str, Any]], reading: Reading) -> list[Typed]:
    """Return the tables with each attribute as numbers in all of them, or as categories in all."""
    kinds = given_kinds(reading)
    convert = {}
    for name, columns in pooled(tables).items():
        given = kinds.get(name) or kinds.get(name.partition("[")[0])
        convert[name] = as_texts if _is_category(name, columns, given) else as_numbers
    return [{name: convert[name](column) for name, column in table.items()} for table in tables]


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
    if strays and (kind == "numbers" or (measured and kind is None)):
        return values.tolist().index(strays[0]), f"{shown(strays[0])}, among numbers"
    return None


def warn_of_slips(names: Iterable[str | None], what: str, reading: Reading) -> None:
    """Warn of a word among numbers, such as a unit, and of names such as "work" and "Work."."""
    times = Counter(filter(None, names))
    worded = [name for name in times if not _NUMBER.fullmatch(name)]
    if worded and 3 * sum(map(times.__getitem__, worded)) <= times.total():
        reading.warn(f"Most {what} are numbers, but {shown(worded[0])} was read as one too.")
    seen: dict[str, str] = {}
    for name in worded:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if seen.setdefault(plain, name) != name:
            reading.warn(f"{shown(seen[plain])} and {shown(name)} were read as different {what}.")
            return


def are_numbers(categories: Iterable[str]) -> bool:
    """Return whether every one of these categories is written as a number."""
    return all(map(_NUMBER.fullmatch, categories))


def in_order(categories: Iterable[str]) -> list[str]:
    """Return categories in numeric order if all are numbers, and else alphabetically."""
    texts = sorted(categories)
    return sorted(texts, key=float) if are_numbers(texts) else texts


def one_hot(name: str, values: NDArray[Any]) -> tuple[Floats, list[str]]:
    """Return one column for each category, `in_order`, and their names. A gap is a row of zeros."""
    texts = [None if v is None or v != v else category_text(v) for v in values.tolist()]
    position = {text: i for i, text in enumerate(in_order({t for t in texts if t is not None}))}
    what = f"One-hot coding the {len(position):,} values of {name!r}"
    require_memory(24 * len(texts) * len(position), what, "Choose one with fewer categories.")
    table = np.zeros((len(texts), len(position)))
    rows = [row for row, text in enumerate(texts) if text is not None]
    table[rows, [position[text] for text in texts if text is not None]] = 1
    return table, [f"{name}={text}" for text in position]


def encode(
    attributes: Mapping[str, NDArray[Any]], chosen: Sequence[str], categorical: Sequence[str] = ()
) -> tuple[Floats, list[str]]:
    """Return the features `chosen`, and their names. Numbers in `categorical` are categories."""
    if not chosen:
        raise InputError("Choose at least one attribute as a feature.")
    encoded = []
    for name in chosen:
        if name not in attributes:
            known = listed(attributes, 20)
            raise InputError(f"There is no attribute {name!r}. The graph has {known}.")
        values = attributes[name]
        if values.dtype == object or name in categorical:
            encoded.append(one_hot(name, values))
        elif np.isfinite(values).all():
            encoded.append((values[:, None].astype(np.float64), [name]))
        else:
            row = np.argmin(np.isfinite(values))
            raise InputError(f"Attribute {name!r} is missing or not finite in row {row}.")
    return np.hstack([table for table, _ in encoded]), [k for _, names in encoded for k in names]


def derived(degrees: Ints) -> Typed:
    """Return the columns of `DERIVED`, for nodes of these degrees."""
    return {"degree": degrees.astype(np.float64), "constant": np.ones(len(degrees))}
