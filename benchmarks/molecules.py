"""Reading HIV beside RDKit's own parsing, and k-NN beside Morgan fingerprints.

Run `python -m benchmarks.molecules [HIV] [FreeSolv] [ESOL] [BBBP]`, by default for all, with
MDIDM_TEST_DATA set to a folder that holds the MoleculeNet tables under molecules/.
"""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import mdidm
from benchmarks._common import print_table
from mdidm._graphs import quiet_rdkit, rdkit
from mdidm._types import Floats

FOLDER = Path(os.environ.get("MDIDM_TEST_DATA", ""), "molecules")
TABLES = {
    "FreeSolv": "FreeSolv_SAMPL.csv",
    "ESOL": "ESOL_delaney-processed.csv",
    "BBBP": "BBBP.csv",
}
NEIGHBOURS = 3

_MEASURE = """
import csv, gzip, json, sys, time, warnings
import mdidm
from benchmarks._common import peak_bytes
from mdidm._recipes import Workspace
from rdkit import Chem, rdBase
quiet, path, note = rdBase.BlockLogs(), sys.argv[1], ""
warnings.simplefilter("ignore")
{before}
start = time.process_time()
{work}
seconds = time.process_time() - start
print(json.dumps([seconds, peak_bytes() / 1e6, note]))
"""
_READINGS = {
    "RDKit's `MolFromSmiles` alone, keeping nothing": (
        "texts = [row['smiles'] for row in csv.DictReader(gzip.open(path, 'rt'))]",
        "for text in texts: Chem.MolFromSmiles(text)",
    ),
    "`load_collection`": ("", "graphs = mdidm.load_collection(path)"),
    "`load(index=0)`": ("", "mdidm.load(path, index=0)"),
    "`load_collection`, then into a workspace, saved": (
        "",
        "space = Workspace(); space.add(mdidm.load_collection(path)); saved = space.to_bytes()\n"
        "note = f'{space.size / 1e6:.0f} MB of the workspace; a file of {len(saved) / 1e6:.1f} MB'",
    ),
}


def reading() -> Iterator[list[str]]:
    """Each in a process of its own, for the sake of its peak memory."""
    baseline = 0.0
    for title, (before, work) in _READINGS.items():
        code = _MEASURE.format(before=before, work=work)
        output = subprocess.check_output([sys.executable, "-c", code, FOLDER / "HIV.csv.gz"])
        seconds, megabytes, note = json.loads(output)
        baseline = baseline or seconds
        yield [title, f"{seconds:.1f} s", f"{seconds / baseline:.2f}", f"{megabytes:.0f} MB", note]


def _morgan(molecules: list[Any]) -> Floats:
    from rdkit import DataStructs
    from rdkit.Chem import rdFingerprintGenerator

    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    prints = [generator.GetFingerprint(molecule) for molecule in molecules]
    rows = [
        DataStructs.BulkTanimotoSimilarity(each, prints, returnDistance=True) for each in prints
    ]
    return np.array(rows)


def _score(matrix: Floats, labels: Floats) -> str:
    """Leave one out. Neighbours that tie for the last place share it, so order plays no part."""
    from sklearn.metrics import roc_auc_score

    distances = matrix.round(9) + np.diag(np.full(len(matrix), np.inf))
    last = np.partition(distances, NEIGHBOURS - 1)[:, NEIGHBOURS - 1 : NEIGHBOURS]
    closer, tied = distances < last, distances == last
    left = NEIGHBOURS - closer.sum(axis=1, keepdims=True)
    predicted = (closer + tied * left / tied.sum(axis=1, keepdims=True)) @ labels / NEIGHBOURS
    if set(labels.tolist()) == {0, 1}:
        return f"{roc_auc_score(labels, predicted):.3f}"
    return f"{np.sqrt(np.mean((predicted - labels) ** 2)):.2f}"


def _zeros(matrix: Floats) -> str:
    return f"{np.count_nonzero(np.triu(matrix < 1e-9, 1)):,}"


def knn(names: list[str]) -> Iterator[list[str]]:
    sets = []
    for name in names:
        with warnings.catch_warnings(), quiet_rdkit():
            warnings.simplefilter("ignore")
            graphs = mdidm.load_collection(FOLDER / TABLES[name])
            molecules = [rdkit().MolFromSmiles(text) for text in graphs.attributes["smiles"]]
        sound = [index for index, molecule in enumerate(molecules) if molecule is not None]
        sets.append((graphs[sound], [molecules[index] for index in sound]))
    labels = [np.asarray(graphs.labels, dtype=float) for graphs, _ in sets]

    def row(title: str, atoms: str, matrices: list[Floats]) -> list[str]:
        return [title, atoms, *map(_score, matrices, labels), _zeros(matrices[0])]

    yield ["Molecules", "", *(f"{len(each):,}" for each in labels), ""]
    yield row("Morgan, radius 2, Tanimoto", "", [_morgan(molecules) for _, molecules in sets])
    for title, metric, rich in (
        ("mean-DIDM", mdidm.MeanDIDM(), False),
        ("mean-DIDM", mdidm.MeanDIDM(), True),
        ("mean-DIDM, `edge_cost=1`", mdidm.MeanDIDM(edge_cost=1), True),
        ("TMD", mdidm.TMD(), False),
        ("TMD", mdidm.TMD(), True),
    ):
        chosen = [
            mdidm.load_collection(graphs, features=None if rich else "element")
            for graphs, _ in sets
        ]
        matrices = [mdidm.pairwise(graphs, metric=metric) for graphs in chosen]
        yield row(title, "all five" if rich else "element", matrices)


if __name__ == "__main__":
    if not (FOLDER / "HIV.csv.gz").is_file():
        raise SystemExit("Set MDIDM_TEST_DATA to a folder that holds molecules/HIV.csv.gz.")
    asked = sys.argv[1:] or ["HIV", *TABLES]
    if "HIV" in asked:
        print_table(["HIV.csv.gz", "CPU time", "÷ RDKit", "Peak memory", "Size"], reading())
    if names := [name for name in TABLES if name in asked]:
        scores = [f"{name}, {'ROC AUC' if name == 'BBBP' else 'RMSE'}" for name in names]
        print_table(["Distance", "Atom features", *scores, f"{names[0]}'s pairs at 0"], knn(names))
