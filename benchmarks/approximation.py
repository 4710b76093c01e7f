"""The bracket against the exact engine, in one run.

python -m benchmarks.approximation [--largest NODES]
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial

import mdidm
from benchmarks._common import print_table, timed
from mdidm._distances import SinkhornPair, seconds
from mdidm._generators import generate
from mdidm._text import outward
from mdidm._transport import Sinkhorn

#: Nodes, the chance of an edge within a block, and features. Between blocks it is a fifth.
CASES = (
    (300, 0.04, "random"),
    (50, 0.5, "random"),
    (100, 0.5, "random"),
    (200, 0.5, "random"),
    (200, 0.5, "one-hot"),
    (300, 0.5, "random"),
    (300, 0.5, "noisy"),
)
HEADER = "Nodes", "Degree", "Features", "Method", "Result", "Width", "Seconds", "Estimated", "Speed"


def rows(nodes: int, p: float, features: str) -> Iterator[list[str]]:
    g, h = (
        generate("block-model", seed, nodes=nodes, p=p, q=p / 5, features=features)
        for seed in (0, 1)
    )
    pair, case = (
        SinkhornPair(g, h, mdidm.MeanDIDM()),
        [str(nodes), f"{g.adjacency.nnz / nodes:.0f}"],
    )
    baseline, exact = timed(partial(mdidm.distance, g, h), 3)
    times = f"{baseline:.3g}", f"{seconds(pair.effort.work):.3g}"
    yield [*case, features, "exact", f"{exact:.4g}", "", *times, "1×"]
    for name, each in (("quick", pair.quick_settings()), ("default", Sinkhorn())):
        run = partial(mdidm.bracket, g, h, reg=each.reg, max_iter=each.max_iter)
        took, (lower, upper) = timed(run, 3)
        if not lower <= exact <= upper:
            raise SystemExit(f"The bracket {lower!r} to {upper!r} misses {exact!r}.")
        found = outward(lower, upper), f"{(upper - lower) / exact:.1%}"
        times = f"{took:.3g}", f"{seconds(pair.bracket_effort(each).work):.3g}"
        yield ["", "", "", name, *found, *times, f"{baseline / took:.1f}×"]


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=300, metavar="NODES")
    arguments = parser.parse_args(words)
    seconds(0)  # both kernels are loaded before any timing
    mdidm.bracket(generate("path"), generate("star"))
    cases = (case for case in CASES if case[0] <= arguments.largest)
    print_table(HEADER, (row for case in cases for row in rows(*case)))


if __name__ == "__main__":
    main()
