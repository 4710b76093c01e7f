"""A table of what a model answered elsewhere."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._drafts import Reading
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._io import decode, split_text
from mdidm._models._model import Model
from mdidm._text import listed, shown
from mdidm._types import Floats, Progress


@dataclass(frozen=True, eq=False)
class Uploaded(Model):
    """What a model answered elsewhere, by the graphs' ids."""

    ids: tuple[str, ...]
    table: Floats

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.ids).encode() + self.table.tobytes()).hexdigest()

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        """`read_outputs` has matched the rows to the graphs."""

    def describe(self) -> str:
        return "uploaded outputs"

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        row = {name: k for k, name in enumerate(self.ids)}
        wanted = ids or [f"graph {k}" for k in range(len(graphs))]
        if missing := [name for name in wanted if name not in row]:
            raise InputError(f"The uploaded outputs have no row for {listed(missing)}.")
        return self.table[[row[name] for name in wanted]]


def read_outputs(data: bytes, ids: Sequence[str], keys: Sequence[str]) -> Uploaded:
    """A CSV of a key and then numbers, perhaps under a heading. `keys[k]` stands for `ids[k]`.

    A key whose id is empty is not needed: its row may be there or not.
    """
    cells = split_text(decode(data, Reading()), Reading())
    known, needed = set(keys), {key: name for key, name in zip(keys, ids, strict=True) if name}
    if cells.rows and cells.rows[0][0] not in known:  # a heading; a missing row is named below
        cells = cells.part(1)
    seen = Counter(cells.column(0))
    faults = {
        "Missing": [key for key in needed if key not in seen],
        "Repeated": [key for key, times in seen.items() if times > 1],
        "Unknown": [key for key in seen if key not in known],
    }
    if any(faults.values()):
        said = [
            f"{kind} ids ({len(some):,}): {listed(some)}." for kind, some in faults.items() if some
        ]
        if not known & set(seen):
            said.append("Ids belong in the first column, and change when the graphs' settings do.")
        raise InputError(" ".join(said))
    rows = {row[0]: _numbers(row, cells.delimiter) for row in cells.rows}
    first = next(iter(needed))
    for key, row in rows.items():
        if len(row) != len(rows[first]):
            raise InputError(
                f"The id {key} has {len(row)} outputs and {first} has {len(rows[first])}."
            )
    return Uploaded(tuple(needed.values()), np.array([rows[key] for key in needed]))


def _numbers(row: Sequence[str], delimiter: str) -> list[float]:
    numbers = []
    for cell in row[1:] or [""]:
        try:  # a spreadsheet that separates by semicolons writes decimal commas
            numbers.append(float(cell.replace(",", ".") if delimiter == ";" else cell))
        except ValueError:
            numbers.append(np.nan)
        if not abs(numbers[-1]) < 1e150:
            raise InputError(f"The id {row[0]} has {shown(cell)} where a finite number belongs.")
    return numbers
