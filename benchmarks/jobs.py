"""Ten heavy jobs at once: `python -m benchmarks.jobs [--nodes 2000] [--budget 600]`.

Ten visitors each open Compare on a large pair of their own. The server's memory is read 20 times a
second. An eleventh visitor moves a slider on the opening example meanwhile. The baseline is a
server with the default budget, which the jobs do not exhaust.
"""

import argparse
import asyncio
import time
from collections.abc import Iterator

import numpy as np
import psutil

from benchmarks._common import print_table
from benchmarks.load import opened, own_graph, server

JOBS = 10


async def heavy(address: str, nodes: int, seed: int) -> None:
    graph = own_graph("erdos-renyi", seed, nodes=nodes, p=2 / nodes, features="random")
    async with opened(address, {"a": graph, "distances": ["mean-didm"]}):
        pass


async def measure(address: str, process: psutil.Process, nodes: int) -> list[str]:
    await heavy(address, 320, JOBS)  # loads and compiles what the others need
    async with opened(address, {}) as light:
        sizes = [process.memory_info().rss]
        begun = time.perf_counter()
        waits: list[float] = []
        jobs = asyncio.gather(*(heavy(address, nodes, seed) for seed in range(JOBS)))

        async def slide() -> None:
            while not jobs.done():
                start = time.perf_counter()
                await light.slide(len(waits))
                waits.append(time.perf_counter() - start)
                await asyncio.sleep(1)

        sliding = asyncio.create_task(slide())
        while not jobs.done():
            sizes.append(process.memory_info().rss)
            await asyncio.sleep(0.05)
        finished = len(await jobs)
        took = time.perf_counter() - begun
        await sliding
    growth = f"{(max(sizes) - sizes[0]) / 1e6:,.0f} MB"
    return [f"{finished} of {JOBS}", f"{took:.0f} s", growth, f"{np.median(waits):.2f} s"]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--nodes", type=int, default=2000)
    parser.add_argument("--budget", type=int, default=600, help="MDIDM_JOBS_MB")
    arguments = parser.parse_args()
    budgets = {f"{arguments.budget:,} MB": str(arguments.budget), "the default": ""}

    def rows() -> Iterator[list[str]]:
        for name, budget in budgets.items():
            with server(MDIDM_JOBS_MB=budget, MDIDM_CACHE_MB="100") as (address, process):
                work = measure(address, process, arguments.nodes)
                yield [name, *asyncio.run(asyncio.wait_for(work, 1800))]

    print_table(["Budget", "Finished", "After", "Peak memory over idle", "A quick update"], rows())


if __name__ == "__main__":
    main()
