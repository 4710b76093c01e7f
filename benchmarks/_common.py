"""What the benchmarks share: data, timing, memory and tables."""

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import mdidm

_Result = TypeVar("_Result")


def data_path(name: str) -> Path:
    path = Path(os.environ.get("MDIDM_TEST_DATA", ""), name)
    if not path.is_file():
        raise SystemExit(f"Set MDIDM_TEST_DATA to a folder that holds {name}.")
    return path


def data_file(name: str) -> Path:
    return data_path(f"tu/{name}.zip")


def data_set(name: str) -> mdidm.Collection:
    return mdidm.load_collection(data_file(name))


def timed(function: Callable[[], _Result], repeats: int = 1) -> tuple[float, _Result]:
    """Return the median wall-clock seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2], result


def peak_bytes() -> int:
    """Return this process's largest resident size, on Linux. getrusage counts its parent's too."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, a row at a time as the rows are measured."""
    print("\n| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
