"""Reading a large edge list beside pandas, and how soon files past the app's limits are refused.

Run: python -m benchmarks.reading. Each figure comes from a fresh process.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks._common import print_table

_MEASURE = """
import json, re, sys, time, warnings
import mdidm, pandas
from benchmarks._common import peak_bytes
from mdidm._io import Source, read
warnings.simplefilter("ignore")
path, outcome = sys.argv[1], "read"
start = time.perf_counter()
try:
    {call}
except mdidm.InputError as error:
    outcome = re.search(r"limit of [\\d,]+( \\w+)?|$", str(error))[0] or str(error)
seconds = time.perf_counter() - start
print(json.dumps([seconds, peak_bytes() / 1e6, outcome]))
"""
_UPLOAD = "read(Source(path, open(path, 'rb').read()), max_nodes=5000)"


def measured(call: str, path: Path, repeats: int = 1) -> tuple[float, float, str]:
    """The best seconds, the peak megabytes of the whole process (on Linux), and the outcome."""
    command = [sys.executable, "-c", _MEASURE.format(call=call), str(path)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return min(run[0] for run in runs), max(run[1] for run in runs), runs[0][2]


def edge_list(path: Path, nodes: int, line: str, header: str) -> Path:
    """49 MB of random edges."""
    rng = np.random.RandomState(0)
    with path.open("w") as file:
        file.write(header + "\n")
        while file.tell() < 48.9e6:
            columns = *rng.randint(nodes, size=(2, 5000)).tolist(), (rng.rand(5000) + 0.1).tolist()
            file.write("".join(map(line.format, *columns)))
    return path


def speeds(folder: Path) -> Iterator[list[str]]:
    for title, nodes, line, header in (
        ("numbers, 1,000,000 nodes", 10**6, "{},{}\n", "source,target"),
        ("numbers, 5,000 nodes", 5000, "{},{}\n", "source,target"),
        ("numbers and weights", 10**5, "{},{},{:.4f}\n", "source,target,weight"),
        ("names, 100,000 nodes", 10**5, "user{},user{}\n", "source,target"),
    ):
        path = edge_list(folder / "edges.csv", nodes, line, header)
        baseline = measured("pandas.read_csv(path)", path, 2)[0]
        seconds, megabytes, outcome = measured("mdidm.load(path, direction='undirected')", path, 2)
        assert outcome == "read", outcome
        ratio = seconds / baseline
        yield [
            title,
            f"{baseline:.2f} s",
            f"{seconds:.1f} s",
            f"{ratio:.1f}",
            f"{megabytes:.0f} MB",
        ]


def refusals(folder: Path) -> Iterator[list[str]]:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["Source", "Target"])
    for index in range(150_000):
        sheet.append([f"n{index}", f"n{index + 1}"])
    book.save(folder / "large.xlsx")
    with gzip.open(folder / "long.csv.gz", "wb") as file:
        for _ in range(100):
            file.write(b"1,2\n3,4\n" * 500_000)
    with gzip.open(folder / "wide.csv.gz", "wb") as file:
        for _ in range(6000):
            file.write(b"0," * 5999 + b"1\n")
    for title, path in (
        ("49 MB edge list", folder / "edges.csv"),
        (".xlsx of 150,000 rows", folder / "large.xlsx"),
        (".csv.gz that unpacks to 100 million lines", folder / "long.csv.gz"),
        (".csv.gz of a 6,000 × 6,000 matrix", folder / "wide.csv.gz"),
    ):
        seconds, megabytes, outcome = measured(_UPLOAD, path)
        yield [title, outcome, f"{seconds:.1f} s", f"{megabytes:.0f} MB"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        header = ["49 MB edge list", "`pandas.read_csv`", "`mdidm.load`", "Ratio", "Peak memory"]
        print_table(header, speeds(Path(name)))
        print_table(["Upload", "Refusal", "Time", "Peak memory"], refusals(Path(name)))


if __name__ == "__main__":
    main()
