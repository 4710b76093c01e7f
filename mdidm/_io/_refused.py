"""Formats that mdidm knows by sight and does not read, so that it can say what they are."""

import re
from collections.abc import Sequence

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import Format

_CONVERT = "which is not read. Save the graph as GraphML."
_BINARY = {
    rb"mdidm workspace \d": "an mdidm workspace, not a graph. Open it in the app, as a workspace.",
    rb"\x80[\x02-\x05]": "a pickle, which is never opened. Load it in Python, and pass the object.",
    rb"\xd0\xcf\x11\xe0": "an old Office file. Save it as .xlsx or CSV.",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file, which is not read. Save it with the option -v7.",
    rb"\x89HDF": "an HDF5 file, which is not read. Save its arrays as .npz.",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file, which is not read. Save it as Parquet.",
    rb"SQLite format 3": "an SQLite database. Export its edges as CSV.",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard archive. Unpack it first.",
    rb"%PDF|\x89PNG|\xff\xd8\xff": "a picture or a PDF, not a graph.",
}
_COMMENTS = r"(?:\s|//.*\n|#.*\n|/\*(?s:.*?)\*/)*+"
_TEXT = {
    rf"(?i){_COMMENTS}(strict\s+)?(di)?graph\b\s*(\"[^\"]*\"|[\w.]+)?\s*\{{": f"DOT, {_CONVERT}",
    r"(?i)dl[ ,\n]+nr? ?=": f"UCINET DL, {_CONVERT}",
    r"nodedef>": f"GDF, {_CONVERT}",
    r"(#.*\n)*+LEDA\.GRAPH": f"a LEDA graph, {_CONVERT}",
    r"(\d+( [^\d\n].*)?\n)++#\n\d+ \d+": f"Trivial Graph Format, {_CONVERT}",
    r"(# \S+\n(\S+( [\d.]+)?\n)*+){2}": f"an LGL file, {_CONVERT}",
    r"(#.*\n)*+(\S+ 0\n)*+\S+ \d+\n\S+ \{.*\}\n": f"a multiline adjacency list, {_CONVERT}",
    r"(#.*\n)*+(@prefix |<\w+:\S+>\s+<\w+:\S+>\s.*\.\s)": "RDF. Save its triples as a table.",
    r"(NODE|(UN)?DIRECTED)\t\w+\n(cat=|NO_FEATURES)": "a LINQS .tab file. Use the set's .npz.",
    r"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull.",
    r"(?m)(.*\n){0,40}?(@<TRIPOS>|HETATM|ATOM {2,}\d)": "a MOL2 or PDB file. Save it as SDF.",
}


def _binary(file: File) -> str | None:
    return next((what for start, what in _BINARY.items() if re.match(start, file.data)), None)


def _text(file: File) -> str | None:
    return next((what for start, what in _TEXT.items() if re.match(start, file.head)), None)


def _refuse(file: File, reading: Reading) -> Sequence[Draft]:
    raise InputError(f"This is {_binary(file) or _text(file)}")


REFUSED_BINARY = Format[File]("", _binary, _refuse)
REFUSED_TEXT = Format[File]("", _text, _refuse)
