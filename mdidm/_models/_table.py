"""A table of what a model answered elsewhere."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._io import read_output_table
from mdidm._models._model import Model
from mdidm._text import listed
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
    """Return the outputs in a table with a row for each key. `keys[k]` stands for `ids[k]`.

    A key whose id is empty is not needed: its row may be there or not.
    """
    needed = {key: name for key, name in zip(keys, ids, strict=True) if name}
    return Uploaded(tuple(needed.values()), read_output_table(data, keys, list(needed)))
