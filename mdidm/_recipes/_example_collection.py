"""The collections that need no download: a generated one, and molecules that RDKit installs."""

import csv
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from mdidm._errors import missing_extra
from mdidm._generators import below, generate, stream
from mdidm._graphs import Collection
from mdidm._io import Source, read
from mdidm._perturbations import perturb

_PER_CLASS = 18
_ASSAY = "CHEMBL2321810"


def example_collection(seed: int = 0) -> Collection:
    """Generate ninety graphs in five classes, all with the features "block=0" and "block=1".

    The blow-ups and the copies are made from the assortative graphs. mean-DIDM puts both at 0
    from their original, DIDM only the blow-ups, and TMD neither.

    Parameters
    ----------
    seed : int

    Returns
    -------
    graphs : Collection
    """
    rng = stream(seed, "collection")
    rows = []
    for _ in range(_PER_CLASS):
        own_seed = int(below(rng, 2**31, 1)[0])
        nodes = 10 + int(below(rng, 9, 1)[0])
        u, v = rng.random_sample(2).tolist()
        p = 0.55 + 0.35 * u
        assortative = generate("block-model", own_seed, nodes=nodes, p=p, q=0.05 + 0.15 * v)
        made = {
            "assortative": assortative,
            "mixed": generate("block-model", own_seed + 1, nodes=nodes, p=0.2 + 0.2 * v, q=p),
            "hubs": generate("hubs", own_seed, nodes=nodes, hubs=2 + int(2 * v), reach=p),
            "blow-up": perturb(assortative, "blow-up", factor=2),
            "copies": perturb(assortative, "copies", count=2),
        }
        rows.append(made)
    labels = [label for label in rows[0] for _ in rows]
    graphs = [
        row[label].replace(name=f"{label} {number}")
        for label in rows[0]
        for number, row in enumerate(rows, 1)
    ]
    attributes = {
        "density": [2 * g.n_edges / (g.n_nodes * (g.n_nodes - 1)) for g in graphs],
        "mean degree": [2 * g.n_edges / g.n_nodes for g in graphs],
        "largest degree": [g.degrees.max() for g in graphs],
    }
    return Collection(graphs, labels, attributes=attributes, name="Blocks, hubs and blow-ups")


def example_molecules_folder() -> Path | None:
    """Return the folder in which RDKit has installed the example molecules, if it has."""
    spec = find_spec("rdkit")
    if spec is None or spec.origin is None:
        return None
    folder = Path(spec.origin).parent / "Contrib" / "FreeWilson" / "data"
    return folder if (folder / f"{_ASSAY}.smi").is_file() else None


def example_molecules() -> Collection:
    """Return the 1,017 molecules of the ChEMBL assay CHEMBL2321810, labelled with their activity.

    They share one scaffold. The files come with RDKit, so this needs the `chem` extra.

    Returns
    -------
    molecules : Collection
    """
    folder = example_molecules_folder()
    if folder is None:
        raise missing_extra("The example molecules come with RDKit's package from PyPI", "chem")
    activities = dict(csv.reader((folder / f"{_ASSAY}_act.csv").read_text().splitlines()))
    rows = ["smiles,name,activity"]
    for line in (folder / f"{_ASSAY}.smi").read_text().splitlines():
        smiles, name = line.split()
        rows.append(f"{smiles},{name},{activities[name]}")
    table = Source("ChEMBL series.csv", "\n".join(rows).encode())
    return read(table, {"target": "activity"}).collection


#: The functions behind a recipe's source "builtin".
BUILT_IN: dict[str, Callable[[], Collection]] = {
    "mixed": example_collection,
    "chembl": example_molecules,
}
