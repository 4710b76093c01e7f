"""graph6 and sparse6: a graph on each line."""

import re

import numpy as np

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._files import File, base_name
from mdidm._io._format import Format


def _declared_nodes(code: str) -> int:
    digits = code[2:8] if code.startswith("~~") else code[1:4] if code[0] == "~" else code[0]
    return sum((ord(char) - 63) << (6 * place) for place, char in enumerate(digits[::-1]))


def _recognises(file: File) -> bool:
    """Whether the first line is graph6 or sparse6, and not merely a word."""
    head = file.head
    if base_name(file.name).lower().endswith((".smi", ".smiles", ".csv")):
        return False
    line = head.partition("\n")[0].strip()
    if line.startswith((">>graph6<<", ">>sparse6<<")) or re.fullmatch(r":[?-~]+|~[?-~]{20,}", line):
        return True
    if not re.fullmatch(r"[?-~]+", line) or not re.fullmatch(r"[?-~\s]+", head):
        return False
    return all(len(each.split()) < 2 for each in head.split("\n"))


def _read(file: File, reading: Reading) -> list[Draft]:
    import networkx as nx

    sizes: list[int] = []
    edges: list[tuple[int, int]] = []
    start = 0
    for number, line in enumerate(file.text.split("\n"), 1):
        code = re.sub(r"^>>(graph|sparse)6<<", "", line.strip())
        if not code:
            continue
        try:
            if not re.fullmatch(r":?[?-~]+", code):
                raise ValueError("it has other characters")
            reading.admit(_declared_nodes(code.removeprefix(":")))
            parse = nx.from_sparse6_bytes if code[0] == ":" else nx.from_graph6_bytes
            graph = parse(code.encode())
        except InputError:
            raise
        except (nx.NetworkXError, IndexError, ValueError) as error:
            raise InputError(f"Line {number} is truncated or is not graph6: {error}.") from None
        edges += [(start + u, start + v) for u, v in graph.edges()]
        sizes.append(len(graph))
        start += len(graph)
    if not sizes:
        raise InputError("The file holds no graph.")
    sources, targets = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    ids = [str(index) for size in sizes for index in range(size)]
    return [Draft(sizes, sources, targets, ids=ids, multigraph=True)]


GRAPH6 = Format[File]("graph6", _recognises, _read)
