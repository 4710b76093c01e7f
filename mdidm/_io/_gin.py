"""The text format of GIN and DGCNN.

The number of graphs; then for each a line `nodes label`, and for each of its nodes a line
`tag degree neighbours... attributes...`.
"""

import re
from itertools import islice

import numpy as np

from mdidm._drafts import Draft, Reading, as_number, columns
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import Format
from mdidm._io._numbers import whole_number, word_rows


def _recognises(file: File) -> bool:
    start = re.match(r"\d+ *\n(\d{1,9})[ \t]+\S+ *\n", file.head)
    if not start:
        return False
    rows = [row for _, row in islice(word_rows(file.head), 2, 2 + min(int(start[1]), 10))]
    fits = [len(r) > 1 and r[1].isdecimal() and len(r) - 2 >= int(r[1][:9]) for r in rows]
    return bool(fits) and fits[0] and 2 * sum(fits) > len(fits)


def _read(file: File, reading: Reading) -> list[Draft]:
    rows = word_rows(file.text)
    line, (text,) = next(rows)
    declared = whole_number(text, line)
    nodes: list[dict[str, object]] = []
    sizes, labels, ends = [], [], []
    for line, head in rows:
        if len(head) != 2:
            raise InputError(f"Line {line} should hold a graph's number of nodes and its label.")
        size, start = whole_number(head[0], line), len(nodes)
        reading.admit(size)
        for line, row in islice(rows, size):
            stop = 2 + whole_number(row[1] if len(row) > 1 else "", line)
            neighbours = [whole_number(text, line) for text in row[2:stop]]
            numbers = list(map(as_number, row[stop:]))
            if len(row) < stop or max(neighbours, default=0) >= size or None in numbers:
                raise InputError(f"Line {line} is not a tag, a degree and that many neighbours.")
            ends += [(len(nodes), start + neighbour) for neighbour in neighbours]
            nodes.append({"label": row[0], "attribute": numbers})
        sizes.append(size)
        labels.append(int(head[1]) if re.fullmatch(r"-?\d{1,15}", head[1]) else as_number(head[1]))
    if len(sizes) != declared or len(nodes) != sum(sizes):
        raise InputError(f"Line 1 declares {declared:,} graphs. Is the file truncated?")
    sources, targets = np.array(ends, dtype=np.int64).reshape(-1, 2).T
    draft = Draft(sizes, sources, targets, None, nodes=columns(nodes), labels=labels)
    draft.features = list(draft.nodes)
    return [draft]


GIN = Format[File]("GIN text", _recognises, _read)
