"""From `mdidm app` to the opening example's distances: `python -m benchmarks.start`.

The first start ever has an empty folder for Numba's machine code. The second finds it filled.
The baseline is a process that only imports the libraries.
"""

import asyncio
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mdidm
from benchmarks._common import print_table, timed
from benchmarks.load import opened, server

_IMPORT = "import numba, pandas, plotly.graph_objects, scipy.sparse, streamlit"
#: Too large a problem to be answered without the compiled solver.
_COMPILE = """import mdidm, numpy as np
g = mdidm.Graph(np.ones((90, 90)), np.random.rand(90, 2))
mdidm.distance(g, g)"""


async def visit(address: str) -> None:
    async with opened(address, {}):
        pass


def start(compiled: str) -> float:
    """Return the seconds until a visitor has her distances, with this folder of machine code."""
    begun = time.perf_counter()
    with server(NUMBA_CACHE_DIR=compiled) as (address, _):
        asyncio.run(visit(address))
        return time.perf_counter() - begun


def run(code: str, **environment: str) -> None:
    subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True)


def main() -> None:
    compileall.compile_dir(Path(mdidm.__file__).parent, quiet=1)
    baseline, _ = timed(lambda: run(_IMPORT), 3)
    with tempfile.TemporaryDirectory() as compiled:
        times = {"The first start ever": start(compiled)}
        # The server was ended at its first answer, which may be before it had compiled.
        run(_COMPILE, NUMBA_CACHE_DIR=compiled)
        times["A later start"] = start(compiled)
    rows = ([name, f"{took:.1f} s", f"{took / baseline:.1f}"] for name, took in times.items())
    print_table(["Start", "Time", "÷ importing the libraries"], rows)


if __name__ == "__main__":
    main()
