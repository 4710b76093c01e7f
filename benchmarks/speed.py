"""The engine against a textbook program, in one run: `python -m benchmarks.speed [PART...]`.

The parts are pairs, matrices, scaling and large. Run it on an idle machine.
"""

import os
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np

import mdidm
from benchmarks import _pot_loop
from benchmarks._common import data_set, peak_bytes, print_table, timed
from mdidm._distances import Metric, ResourceEstimate, matrix_needs, pair_needs, seconds
from mdidm._limits import threads

Rows = Iterator[Sequence[str]]

PAIRS = {"dense pair": (100, 0.5, 0.1), "sparse pair": (200, 0.04, 0.01)}
LARGE: dict[str, Callable[[], Sequence[mdidm.Graph]]] = {
    "sparse pair of 5,000 nodes": lambda: block_models(5000, 0.0016, 0.0004),
    "dense pair of 300 nodes": lambda: block_models(300, 0.5, 0.1),
    "one-hot block models of 1,500 nodes": lambda: [
        mdidm.generate("block-model", seed=s, nodes=1500, p=0.02, q=0.005) for s in (0, 1)
    ],
    "complete graphs of 1,100 and 1,000 nodes": lambda: [
        mdidm.Graph(1 - np.eye(n)) for n in (1100, 1000)
    ],
}
LOOPS = {"mean-didm": _pot_loop.mean_didm, "tmd": _pot_loop.tmd}
MATRICES: list[tuple[str, Metric]] = [
    ("MUTAG", mdidm.MeanDIDM(3)),
    ("MUTAG", mdidm.TMD(3)),
    ("PROTEINS", mdidm.MeanDIDM(2)),
]


def block_models(
    nodes: int, p: float, q: float, features: str = "random"
) -> tuple[mdidm.Graph, mdidm.Graph]:
    g, h = (
        mdidm.generate("block-model", seed=s, nodes=nodes, p=p, q=q, features=features)
        for s in (0, 1)
    )
    return g, h


def require_agreement(ours: float, theirs: float) -> None:
    if not abs(ours - theirs) <= 1e-9:
        raise SystemExit(f"The engine gives {ours!r} and the POT loop {theirs!r}.")


def pairs() -> Rows:
    """The loop and the engine take turns, so that a change in the machine's speed hits both."""
    yield "Depth 2", "POT loop", "mean-DIDM", "Estimate", "Ratio (range)", "DIDM", "TMD", "WL"
    for name, model in PAIRS.items():
        g, h = block_models(*model)
        rounds = []
        for _ in range(5):
            loop, expected = timed(partial(_pot_loop.mean_didm, g, h, 2))
            require_agreement(mdidm.distance(g, h), expected)
            calls = [partial(mdidm.distance, g, h, m) for m in ("mean-didm", "didm", "tmd", "wl")]
            turns = [[timed(call)[0] for call in calls] for _ in range(15)]
            rounds.append([loop, *np.median(turns, axis=0)])
        times = np.array(rounds)
        loop, ours = np.median(times[:, :2], axis=0)
        low, ratio, high = np.percentile(times[:, 0] / times[:, 1], [0, 50, 100])
        relative = (f"{each:.2f}×" for each in np.median(times[:, 2:] / times[:, 1:2], axis=0))
        spread = f"{ratio:,.0f}× ({low:,.0f} to {high:,.0f})"
        estimate = pair_needs(g, h, mdidm.MeanDIDM()).seconds
        yield name, f"{loop:.1f} s", f"{ours:.3f} s", f"{estimate:.3f} s", spread, *relative


def matrices() -> Rows:
    yield "All pairs", "POT loop, from a sample", "Engine", "Estimate", "Ratio", "Sum of the matrix"
    for name, metric in MATRICES:
        graphs, rng = data_set(name), np.random.RandomState(0)
        repeats = 5 if len(graphs) < 500 else 1
        ours, matrix = timed(partial(mdidm.pairwise, graphs, metric=metric), repeats)
        sizes, spent, cells = np.array([graph.n_nodes for graph in graphs]), 0.0, 0
        while spent < 8:
            i, j = rng.choice(len(graphs), 2, replace=False)
            loop = LOOPS[metric.name]
            took, expected = timed(partial(loop, graphs[i], graphs[j], metric.depth))
            require_agreement(matrix[i, j], expected)
            spent, cells = spent + took, cells + sizes[i] * sizes[j]
        # The loop's time goes with the pairs of nodes, and it too would solve only half the matrix.
        whole = spent / cells * (sizes.sum() ** 2 - (sizes**2).sum()) / 2
        title = f"{name}, {metric.title}, depth {metric.depth}"
        yield (
            title,
            f"{whole:,.0f} s",
            f"{ours:.3g} s",
            f"{matrix_needs(graphs, None, metric).seconds:.3g} s",
            f"{whole / ours:,.0f}×",
            f"{matrix.sum():.6f}",
        )


def scaling() -> Rows:
    yield "Graphs", "Time", "Per pair", "Peak allocation", "Output"
    for count in (400, 4000):
        graphs = [
            mdidm.generate("block-model", seed=seed, nodes=14, p=0.4, q=0.1)
            for seed in range(count)
        ]
        tracemalloc.start()
        mdidm.pairwise(graphs)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        took, matrix = timed(partial(mdidm.pairwise, graphs))
        each = f"{took / (count * (count - 1) / 2) * 1e6:.1f} µs"
        yield (
            f"{count:,}",
            f"{took:.1f} s",
            each,
            f"{peak / 1e6:.0f} MB",
            f"{matrix.nbytes / 1e6:.1f} MB",
        )


def _measured(name: str) -> tuple[float, float, ResourceEstimate, int]:
    seconds(0)
    job: Callable[..., object]
    needs: Callable[..., ResourceEstimate]
    given: tuple[Any, ...]
    if name.startswith("PROTEINS"):
        given, job, needs = (
            (data_set("PROTEINS"), None, mdidm.MeanDIDM(3)),
            mdidm.pairwise,
            matrix_needs,
        )
    else:
        given, job, needs = (*LARGE[name](), mdidm.MeanDIDM()), mdidm.compare, pair_needs
    wait, estimate = timed(partial(needs, *given))
    took, _ = timed(partial(job, *given))
    return took, wait, estimate, peak_bytes()


def large() -> Rows:
    """Linux only. Each job has a fresh process, whose whole resident memory counts."""
    yield "Job", "Time", "Estimate", "Time to estimate", "Peak memory", "Estimate"
    os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"  # or POT imports it, if it is installed
    for name in ("PROTEINS, all pairs, depth 3", *LARGE):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            took, wait, needs, peak = process.submit(_measured, name).result()
        times = (f"{each:.3g} s" for each in (took, needs.seconds, wait))
        yield name, *times, f"{peak / 1e9:.2f} GB", f"{needs.memory / 1e9:.2f} GB"


def main() -> None:
    parts = {part.__name__: part for part in (pairs, matrices, scaling, large)}
    seconds(0)  # loads the kernels
    print(f"{threads()} threads, {time.strftime('%Y-%m-%d')}")
    for name in sys.argv[1:] or parts:
        rows = parts[name]()
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
