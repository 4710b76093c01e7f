"""gSpan's transactions: `t # graph`, then lines `v node label` and `e source target label`."""

import re

from mdidm._drafts import Draft, Reading, positions
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import Format
from mdidm._io._numbers import word_rows
from mdidm._text import shown


def _read(file: File, reading: Reading) -> list[Draft]:
    sizes: list[int] = []
    nodes: list[list[str]] = []
    keys, sources, targets, kinds, lines = [], [], [], [], []
    for line, row in word_rows(file.text):
        graph = len(sizes)
        if row[0] == "t":
            sizes.append(0)
            reading.unused("Words after a graph's number, which were ignored", row[3:4])
        elif row[0] == "v" and len(row) > 2 and sizes:
            sizes[-1] += 1
            keys.append(f"{row[1]} of graph {graph}")
            nodes.append(row)
        elif row[0] == "e" and len(row) in (3, 4):
            sources.append(f"{row[1]} of graph {graph}")
            targets.append(f"{row[2]} of graph {graph}")
            kinds.append(row[3] if len(row) > 3 else None)
            lines.append(line)
        else:
            raise InputError(f"Line {line}, {shown(' '.join(row))}, is no t, v or e line.")
    if any(len(row) > 3 for row in nodes):
        reading.warn("Words after a node's label were ignored.")
    sizes = sizes if sizes[-1] else sizes[:-1]  # `t # -1` ends the file
    for size in sizes:
        reading.admit(size)
    draft = Draft(sizes, positions(keys, sources, lines), positions(keys, targets, lines))
    draft.ids, draft.lines, draft.features = [row[1] for row in nodes], lines, ["label"]
    draft.nodes = {"label": [row[2] for row in nodes]}
    draft.edges = {"label": kinds} if any(kinds) else {}
    return [draft]


GSPAN = Format[File](
    "gSpan", lambda file: re.match(r"(#.*\n)*t\s[^\n]*\n\s*v\s+\d+\s+\S", file.head), _read
)
