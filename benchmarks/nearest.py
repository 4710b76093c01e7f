"""HIV's ten nearest neighbours against its matrix: `python -m benchmarks.nearest [DISTANCE...]`.

The distances are mean-didm and tmd unless others are named. Linux only, for the peak memory.
"""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import mdidm
from benchmarks._common import data_path, peak_bytes, print_table, timed
from mdidm._distances import Metric, NeighbourSearch, Tiling, matrix_needs, resolve
from mdidm._types import Floats

SAMPLE, K = 4000, 10


def search(graphs: Sequence[mdidm.Graph], metric: Metric) -> tuple[Floats, int]:
    """`mdidm.nearest`, with the number of pairs that it solved."""
    job = NeighbourSearch(graphs, None, metric, K)
    job.run()
    return job.result()[0], job.solved


def rows(graphs: mdidm.Collection, metric: Metric) -> Iterator[Sequence[str]]:
    order = np.random.RandomState(0).permutation(len(graphs))
    mdidm.nearest(graphs[:50], metric=metric)  # loads the kernels
    whole, matrix = timed(partial(mdidm.pairwise, graphs[order[:SAMPLE]], metric=metric))
    expected = np.sort(matrix, axis=1)[:, 1 : K + 1].copy()
    del matrix
    sample_work = Tiling(graphs[order[:SAMPLE]], None, metric).work
    for n in (SAMPLE, len(graphs)):
        some = graphs[order[:n]]
        took, (distances, solved) = timed(partial(search, some, metric))
        if n == SAMPLE and not np.allclose(distances, expected, rtol=0, atol=1e-9):
            raise SystemExit("The search and the matrix disagree.")
        baseline = whole * Tiling(some, None, metric).work / sample_work
        yield (
            f"{metric.title}, {n:,} graphs",
            f"{baseline:,.0f} s",
            f"{took:.1f} s",
            f"{baseline / took:.1f}×",
            f"{solved / (n * (n - 1) / 2):.1%}",
            f"{matrix_needs(some, None, metric, K).seconds:.0f} s",
            f"{peak_bytes() / 1e9:.2f} GB",
        )


def main() -> None:
    graphs = mdidm.load_collection(data_path("molecules/HIV.csv.gz"))
    header = "Depth 2", "Matrix", "`nearest`", "Ratio", "Pairs solved", "Estimate", "Peak memory"
    names = sys.argv[1:] or ["mean-didm", "tmd"]
    print_table(header, (row for name in names for row in rows(graphs, resolve(name))))


if __name__ == "__main__":
    main()
