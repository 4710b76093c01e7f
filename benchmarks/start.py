"""From `mdidm app` to the opening example's distances: `python -m benchmarks.start`.

The first start ever has an empty folder for Numba's machine code. The second finds it filled.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks._common import print_table
from benchmarks.load import opened, server, trees

#: Too large a problem to be answered without the compiled solver.
_COMPILE = """import mdidm, numpy as np
g = mdidm.Graph(np.ones((90, 90)), np.random.rand(90, 2))
mdidm.distance(g, g)"""


async def visit(address: str) -> None:
    async with opened(address, {}):
        pass


def start(tree: Path, compiled: str) -> float:
    begun = time.perf_counter()
    with server(tree, {"NUMBA_CACHE_DIR": compiled}) as (address, _):
        asyncio.run(visit(address))
        return time.perf_counter() - begun


def both_starts(tree: Path) -> tuple[float, float]:
    subprocess.run([sys.executable, "-m", "compileall", "-q", tree / "mdidm"], check=True)
    with tempfile.TemporaryDirectory() as compiled:
        first = start(tree, compiled)
        # The server was ended at its first answer, which may be before it had compiled.
        variables = os.environ | {"PYTHONPATH": str(tree), "NUMBA_CACHE_DIR": compiled}
        subprocess.run([sys.executable, "-c", _COMPILE], cwd=tree, env=variables, check=True)
        return first, start(tree, compiled)


def main() -> None:
    times = {name: both_starts(tree) for name, tree in trees()}
    rows = ([name, *(f"{seconds:.1f} s" for seconds in each)] for name, each in times.items())
    print_table(["App", "First start ever", "Second start"], rows)
    now, then = times.values()
    print(f"\nThe first start shows its numbers {then[0] / now[0]:.1f} times as soon.")


if __name__ == "__main__":
    main()
