"""The user's own model: a callable, or a table of what it answered."""

import importlib
import importlib.util
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mdidm._drafts import Reading
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._io import decode, split_text
from mdidm._models._model import Ensemble, Model
from mdidm._models._mpnn import MPNN
from mdidm._text import listed, shown
from mdidm._types import Floats, Progress

_Function = Callable[[Graph], Any]


def _module(name: str) -> Any:
    # As for `python -m`, the user's own modules lie in the working folder, or beside her file.
    folder = str(Path(name).resolve().parent) if name.endswith(".py") else os.getcwd()
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if not name.endswith(".py"):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"_mdidm_model_{Path(name).stem}", name)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def load_callable(spec: str) -> _Function:
    """What "module:callable" or "file.py:callable" names. Only ever for the host's own code."""
    module, _, path = spec.rpartition(":")
    if not module or not path:
        raise InputError(f"--model must have the form module:callable, not {shown(spec)}.")
    try:
        found = _module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {module} failed: {_told(error)}") from error
    for name in path.split("."):
        if not hasattr(found, name):
            raise InputError(f"{module} has no {shown(path)}.")
        found = getattr(found, name)
    if not callable(found):
        raise InputError(f"{spec} is a {type(found).__name__}, which cannot be called on a graph.")
    model: _Function = found
    return model


def _told(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:300]}"


def as_model(model: Any, name: str = "") -> Model:
    if isinstance(model, MPNN):
        return Ensemble((model,))
    if not callable(model):
        raise InputError(f"The model must be callable on a graph, not a {type(model).__name__}.")
    return Called(model, name or getattr(model, "__name__", type(model).__name__))


@dataclass(frozen=True)
class Called(Model):
    model: _Function
    name: str

    @property
    def digest(self) -> str:
        return f"{self.name}:{id(self.model)}"

    def describe(self) -> str:
        return self.name

    def outputs(
        self, graphs: Sequence[Graph], ids: Sequence[str], progress: Progress | None = None
    ) -> Floats:
        answers: list[Floats] = []
        for graph, name in zip(graphs, ids, strict=True):
            answers.append(self._answer(graph, name))
            if answers[-1].shape != answers[0].shape:
                raise InputError(
                    f"The model's output has shape {answers[-1].shape} on {name} and "
                    f"{answers[0].shape} on {ids[0]}. It must pool the nodes into one vector of "
                    "a fixed length."
                )
            if progress:
                progress(len(answers) / len(graphs))
        return np.stack(answers).reshape(len(graphs), -1)

    def _answer(self, graph: Graph, name: str) -> Floats:
        try:
            answer = self.model(graph)
        except (Exception, SystemExit) as error:
            hint = " Wrap a PyTorch Geometric model in mdidm.pyg_model."
            hint = hint if hasattr(self.model, "state_dict") else ""
            raise InputError(f"The model failed on {name}: {_told(error)}{hint}") from error
        try:
            tensor = hasattr(answer, "detach")
            values = np.asarray(answer.detach().cpu().double() if tensor else answer)
        except (TypeError, ValueError, RuntimeError):
            values = np.array(None)
        if values.dtype.kind not in "biuf" or not values.size:
            raise InputError(
                f"The model must return real numbers, and on {name} it returned "
                f"{repr(answer)[:60]}."
            )
        values = values.astype(np.float64)  # a copy, since a model may reuse its buffer
        if not (np.abs(values) < 1e150).all():
            what = "NaN" if np.isnan(values).any() else "an infinite or enormous value"
            raise InputError(f"The model returned {what} on {name}.")
        return values


@dataclass(frozen=True, eq=False)
class Uploaded(Model):
    """What a model answered elsewhere, by the graphs' ids."""

    ids: tuple[str, ...]
    table: Floats

    def describe(self) -> str:
        return "uploaded outputs"

    def outputs(
        self, graphs: Sequence[Graph], ids: Sequence[str], progress: Progress | None = None
    ) -> Floats:
        row = {name: k for k, name in enumerate(self.ids)}
        return self.table[[row[name] for name in ids]]


def read_outputs(data: bytes, ids: Sequence[str], keys: Sequence[str]) -> Uploaded:
    """A CSV of a key and then numbers, perhaps under a heading. `keys[k]` stands for `ids[k]`."""
    cells = split_text(decode(data), Reading())
    if cells.rows and cells.rows[0][0].lower() == "id":
        cells = cells.part(1)
    seen, wanted = Counter(cells.column(0)), set(keys)
    faults = {
        "Missing": [key for key in keys if key not in seen],
        "Repeated": [key for key, times in seen.items() if times > 1],
        "Unknown": [key for key in seen if key not in wanted],
    }
    if any(faults.values()):
        said = [
            f"{kind} ids ({len(some):,}): {listed(some)}." for kind, some in faults.items() if some
        ]
        if not wanted & set(seen):
            said.append("Ids belong in the first column, and change when the graphs' settings do.")
        raise InputError(" ".join(said))
    rows = {row[0]: _numbers(row, cells.delimiter) for row in cells.rows}
    for key in keys:
        if len(rows[key]) != len(rows[keys[0]]):
            raise InputError(
                f"The id {key} has {len(rows[key])} outputs and {keys[0]} has {len(rows[keys[0]])}."
            )
    return Uploaded(tuple(ids), np.array([rows[key] for key in keys]))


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
