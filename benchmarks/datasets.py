"""Activity cliffs, copies and shift: `python -m benchmarks.datasets [cliffs] [regular] [shift]`.

`cliffs` takes the tables in $MDIDM_TEST_DATA/moleculeace, which come with the package MoleculeACE.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import mdidm
from benchmarks._common import data_path, print_table, timed
from mdidm import analysis

#: The three smallest sets of MoleculeACE.
TARGETS = "CHEMBL2835_Ki", "CHEMBL2047_EC50", "CHEMBL1871_Ki"
FIRST = 50
MOLECULES = 5000

Rows = Iterator[Sequence[str]]


def cliffs() -> Rows:
    yield "Data set", "Molecules", "Cliffs", f"Among the first {FIRST}", "Ratio", "With any gap"
    for target in TARGETS:
        path = data_path(f"moleculeace/{target}.csv")
        is_cliff = pd.read_csv(path)["cliff_mol"].to_numpy()
        neighbours = analysis.neighbours(mdidm.load_collection(path, options={"target": "y"}))
        shares = []
        for least in None, 0:
            rows = analysis.conflicts(neighbours, min_difference=least).rows
            shares.append(is_cliff[pd.unique(rows.ravel())[:FIRST]].mean())
        chance = is_cliff.mean()
        ratios = (f"{share / chance:.1f}×" for share in shares)
        yield target, f"{len(is_cliff):,}", f"{chance:.0%}", f"{shares[0]:.0%}", *ratios


def regular() -> Rows:
    yield "Graphs", "Copies", "`duplicates`", "For each graph"
    rng = np.random.RandomState(0)
    for n in 40, 160, 640:
        matrices = [nx.to_numpy_array(nx.random_regular_graph(3, 60, rng)) for _ in range(n)]
        for k in range(0, n, 10):
            order = rng.permutation(60)
            matrices[k + 1] = matrices[k][np.ix_(order, order)]
        neighbours = analysis.neighbours([mdidm.Graph(each, np.ones(60)) for each in matrices])
        took, found = timed(partial(analysis.duplicates, neighbours))
        if found.copies.tolist() != list(range(1, n, 10)) or len(found.undecided):
            raise SystemExit("The copies that were found are not those that were made.")
        yield str(n), str(len(found.copies)), f"{took:.2f} s", f"{1000 * took / n:.1f} ms"


def shift() -> Rows:
    yield "Features", "`mdidm matrix`", "`mdidm shift`", "Ratio"
    table = pd.read_csv(data_path("molecules/HIV.csv.gz")).sample(MOLECULES, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "molecules.csv")
        table[["smiles", "HIV_active"]].to_csv(path, index=False)

        def seconds(*words: str | Path) -> float:
            command = [sys.executable, "-m", "mdidm", *words]
            return timed(partial(subprocess.run, command, check=True, capture_output=True))[0]

        for features, flags in {"element": ["--features", "element"], "default": []}.items():
            matrix = seconds("matrix", path, *flags, "-o", Path(folder, f"{features}.npy"))
            test = seconds("shift", path, *flags, "--split", "random")
            yield features, f"{matrix:.0f} s", f"{test:.0f} s", f"{test / matrix:.1f}×"


def main() -> None:
    parts = {"cliffs": cliffs, "regular": regular, "shift": shift}
    for name in sys.argv[1:] or parts:
        rows = parts[name]()
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
