"""`.npy` and `.npz`."""

import io
import zipfile

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._arrays import graph_of, holds_graph
from mdidm._io._files import File, stem
from mdidm._io._format import Arrays, Format
from mdidm._io._layouts import from_array
from mdidm._io._npy import load_npy, load_npz


def _recognises(file: File) -> bool:
    if not file.data.startswith(b"PK\x03\x04"):
        return file.data.startswith(b"\x93NUMPY")
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:  # unpacking has opened it before
        return all(name.endswith(".npy") for name in archive.namelist())


def _read(file: File, reading: Reading) -> list[Draft | Arrays]:
    name = stem(file.name).lower()
    if file.data.startswith(b"PK"):
        arrays = load_npz(file.data, name, reading)
    elif (array := load_npy(file.data)) is None:
        raise InputError("The array holds pickled objects, which are never opened.")
    elif array.ndim == 3 and len(array) and array.shape[1] == array.shape[2]:
        return [from_array(matrix, reading) for matrix in array]
    else:
        arrays = {name: array}
    return [graph_of(arrays, reading) if holds_graph(arrays) else arrays]


NUMPY = Format[File]("NumPy", _recognises, _read)
