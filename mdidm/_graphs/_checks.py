"""Turn what a caller passes to `Graph` into checked arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._errors import InputError
from mdidm._limits import LARGEST, require_memory
from mdidm._types import Floats, Sparse

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    """Return the array itself, made read-only."""
    array.setflags(write=False)
    return array


def numbers(values: Any, what: str) -> Floats:
    """Return a float copy of `values`."""
    try:
        array = np.asarray(values.toarray() if sparse.issparse(values) else values)
        if array.dtype.kind == "c":
            raise ValueError("it holds complex numbers")
        return np.array(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a rectangular array of real numbers: {error}") from None


def _first_unusable(values: Floats) -> tuple[int, str] | None:
    if -LARGEST <= values.min(initial=0) <= values.max(initial=0) <= LARGEST:  # with no copy
        return None
    bad = np.flatnonzero(~(np.abs(values) <= LARGEST))
    value = values.flat[bad[0]]
    if np.isfinite(value):
        return int(bad[0]), f"{value:g}, above the limit of {LARGEST:g}"
    return int(bad[0]), "NaN" if np.isnan(value) else "infinite"


def ends(matrix: Sparse) -> NDArray[np.int32]:
    """Return the rows of a CSR matrix's stored entries, above their columns."""
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return np.array([rows, matrix.indices], dtype=np.int32)


def adjacency(values: Any, what: str = "The adjacency matrix") -> Sparse:
    """Return a canonical CSR copy: sorted, without repeated or zero entries."""
    if not sparse.issparse(values):
        values = numbers(values, what)
    elif values.dtype.kind == "c":
        raise InputError(f"{what} holds complex numbers.")
    if values.shape in ((0,), (0, 0)):
        raise InputError("The graph has no nodes.")
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise InputError(f"{what} must be square, but its shape is {values.shape}.")
    require_memory(40 * values.shape[0], f"A graph of {values.shape[0]:,} nodes", "Use a part.")
    matrix = sparse.csr_array(values, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    fault = _first_unusable(matrix.data)
    if fault is None and (matrix.data < 0).any():
        first = int(np.argmax(matrix.data < 0))
        fault = first, f"negative ({matrix.data[first]:g}); give signed edges as two relations"
    if fault is not None:
        source, target = ends(matrix)[:, fault[0]]
        raise InputError(f"The weight of the edge from node {source} to {target} is {fault[1]}.")
    return matrix


def feature_table(values: Any, rows: int, owner: str) -> Floats:
    """Return one row of finite numbers for each node or edge."""
    table = numbers(values, f"The {owner} features")
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or len(table) != rows or table.shape[1] == 0:
        raise InputError(
            f"The {owner} features need one row for each of the {rows} {owner}s and at least one "
            f"column, but their shape is {table.shape}."
        )
    if fault := _first_unusable(table):
        row, column = divmod(fault[0], table.shape[1])
        raise InputError(f"Feature {column} of {owner} {row} is {fault[1]}.")
    table += 0.0  # -0.0 and 0.0 must fall in one class
    return read_only(table)


def masses(values: Any, n: int) -> Floats | None:
    """Return masses that sum to 1, shape (n,), or None for equal ones."""
    if values is None:
        return None
    given = numbers(values, "The masses")
    if given.shape != (n,):
        raise InputError(f"There are {n} nodes, but the masses have shape {given.shape}.")
    bad = np.flatnonzero(~((given > 0) & (given <= LARGEST)))
    if bad.size:
        raise InputError(f"The mass of node {bad[0]} is {given[bad[0]]:g}; it must be positive.")
    if (given == given[0]).all():
        return None
    # Dividing again would move the last digits of masses that were saved and read back.
    return read_only(given if abs(given.sum() - 1) < 1e-14 else given / given.sum())


def names(values: Iterable[Any], count: int, what: str, *, unique: bool) -> tuple[str, ...]:
    """Return the names as `count` strings, or raise an InputError."""
    texts = (values,) if isinstance(values, str) else tuple(map(str, values))
    if len(texts) != count:
        raise InputError(f"Expected {count} {what}, but got {len(texts)}.")
    if unique and len(set(texts)) < count:
        raise InputError(f"The {what} repeat {Counter(texts).most_common(1)[0][0]!r}.")
    return texts


def is_missing(value: Any) -> bool:
    """Return whether a value stands for a gap, as None and NaN do."""
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))


def column(values: Any, count: int, name: str) -> NDArray[Any]:
    """Return an attribute: floats with NaN for a gap, or else strings with None for a gap."""
    if hasattr(values, "detach"):  # a PyTorch tensor
        values = values.tolist()
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        result: NDArray[Any] = values.astype(np.float64)
    else:
        items = [None if is_missing(value) else value for value in values]
        if all(v is None or (isinstance(v, Real) and not isinstance(v, bool)) for v in items):
            result = numbers([np.nan if v is None else v for v in items], f"Attribute {name!r}")
        else:
            result = np.array([None if v is None else str(v) for v in items], dtype=object)
    if len(result) != count:
        raise InputError(f"Attribute {name!r} has {len(result)} values instead of {count}.")
    return read_only(result)


def relations(values: Any, matrix: Sparse) -> tuple[tuple[str, ...], Floats]:
    """Return the sorted names of the relations with an edge, and each edge's weight in each."""
    if isinstance(values, Mapping):
        found = names(values, len(values), "relation names", unique=True)
        parts = [
            adjacency(part, f"Relation {name!r}")
            for name, part in zip(found, values.values(), strict=True)
        ]
        if any(part.shape != matrix.shape for part in parts):
            raise InputError(f"Every relation must have the adjacency's shape, {matrix.shape}.")
        weights = np.zeros((matrix.nnz, len(parts)))
        if matrix.nnz:
            for index, part in enumerate(parts):
                weights[:, index] = part[tuple(ends(matrix))]
        stray = sum(part.nnz for part in parts) != np.count_nonzero(weights)
        if stray or not np.allclose(weights.sum(axis=1), matrix.data, rtol=1e-9, atol=0):
            raise InputError("The relations must add up to the adjacency matrix.")
    else:
        labels = names(values, matrix.nnz, "relation labels, one for each edge", unique=False)
        found = tuple(set(labels))
        require_memory(16 * matrix.nnz * len(found), "One table per relation", "Merge some.")
        position = {name: index for index, name in enumerate(found)}
        weights = np.zeros((matrix.nnz, len(found)))
        weights[np.arange(matrix.nnz), [position[label] for label in labels]] = matrix.data
    kept = sorted(np.flatnonzero(weights.any(axis=0)), key=lambda index: found[index])
    return tuple(found[index] for index in kept), read_only(np.ascontiguousarray(weights[:, kept]))
