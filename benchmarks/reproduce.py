"""Reproduce the published k-medoids table, and classify three data sets with every distance.

    python benchmarks/reproduce.py [NAME ...]

Data sets come from $MDIDM_TEST_DATA/tu, or else are downloaded. Finished tiles are kept in the
user's cache folder, so a second run is quick.
"""

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import platformdirs

import mdidm
from mdidm import analysis
from mdidm._cli._outputs import reporting
from mdidm._distances._checkpoint import Checkpoint
from mdidm._distances._metric import Metric
from mdidm._distances._pairwise import Tiling, fill, restore
from mdidm._distances._registry import METRICS
from mdidm._types import Floats

#: NMI × 100 at depths 0 to 3, from Table 3 of Chuang and Jegelka (2022), whose L is depth + 1.
PUBLISHED = {
    "MUTAG": ("25.6 ± 8.1", "30.4 ± 8.9", "28.9 ± 7.3", "26.6 ± 5.4"),
    "PROTEINS": ("6.58 ± 0.56", "7.70 ± 0.90", "8.28 ± 0.67", "9.22 ± 0.01"),
    "ENZYMES": ("6.55 ± 0.81", "6.70 ± 1.11", "6.53 ± 0.65", "6.34 ± 0.60"),
}


def data_set(name: str) -> mdidm.Collection:
    folder = os.environ.get("MDIDM_TEST_DATA")
    return mdidm.load_collection(Path(folder, "tu", f"{name}.zip") if folder else name)


def matrix_of(graphs: mdidm.Collection, metric: Metric, cache: Path) -> Floats:
    tiling = Tiling(graphs, None, metric)
    checkpoint = Checkpoint.of(cache, graphs, None, metric)
    out = np.zeros(tiling.shape)
    with reporting(f"{graphs.name}, {metric.title}, depth {metric.depth}") as progress:
        fill(out, tiling, restore(out, tiling, checkpoint), progress, checkpoint=checkpoint)
    return out


def clustering_rows(data: Mapping[str, mdidm.Collection], cache: Path) -> Iterator[list[str]]:
    yield ["Data set", "Depth", "Published NMI", "Our NMI", "Our completeness"]
    for name, graphs in data.items():
        classes = len(set(np.asarray(graphs.labels).tolist()))
        for depth, published in enumerate(PUBLISHED[name]):
            matrix = matrix_of(graphs, mdidm.TMD(depth, weights=0.5), cache)
            found = analysis.cluster(matrix, classes, graphs.labels)
            scores = found.nmi, found.completeness
            ours = [f"{100 * each.mean():.2f} ± {100 * each.std():.2f}" for each in scores]
            yield [name, str(depth), published, *ours]


def accuracy_rows(graphs: mdidm.Collection, cache: Path) -> Iterator[list[str]]:
    yield ["Distance", "k-NN", "SVM", "Distinct graphs", "Cap"]
    for kind in METRICS.values():
        neighbours = analysis.neighbours(graphs, kind())
        found, knn = analysis.duplicates(neighbours), analysis.cross_validate(neighbours)
        svm = analysis.cross_validate(matrix_of(graphs, kind(), cache), "SVM", graphs.labels)
        scores = [f"{100 * each.score:.1f} ± {100 * each.spread:.1f}" for each in (knn, svm)]
        yield [
            kind.title,
            *scores,
            f"{found.n_distinct:,}",
            f"{100 * (found.best_accuracy or 0):.1f}",
        ]
    baseline = f"{100 * knn.baseline:.1f}"
    yield ["Majority class", baseline, baseline, "", ""]


def print_table(title: str, rows: Iterator[list[str]]) -> None:
    head = next(rows)
    print(f"### {title}\n\n| {' | '.join(head)} |\n|{' --- |' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PUBLISHED))
    home = os.environ.get("MDIDM_CACHE_DIR") or platformdirs.user_cache_dir("mdidm")
    parser.add_argument("--cache", type=Path, default=Path(home, "matrices"), metavar="FOLDER")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.names) - set(PUBLISHED):
        parser.error(f"there are no published figures for {', '.join(sorted(unknown))}")
    data = {name: data_set(name) for name in arguments.names or PUBLISHED}
    print_table("k-medoids with TMD", clustering_rows(data, arguments.cache))
    for name, graphs in data.items():
        print_table(f"{name}, {len(graphs):,} graphs", accuracy_rows(graphs, arguments.cache))


if __name__ == "__main__":
    main()
