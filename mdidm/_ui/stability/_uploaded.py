"""A model that stays with its owner: she downloads the graphs, and uploads its outputs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, are_molecules, canonical_smiles
from mdidm._io import Source, blame, tu_zip
from mdidm._labels import categories
from mdidm._models import Model, read_outputs
from mdidm._types import Floats
from mdidm._ui._reading import kept_file
from mdidm._ui._show import download, row
from mdidm._ui._work import Waiting, cached, compute
from mdidm._ui.stability._inputs import StabilityInputs
from mdidm._ui.stability._options import AuditedPart
from mdidm.analysis import edited_graphs, stability

_ID = re.compile(rb"g\d+-[0-9a-f]{6}")
_EXAMPLE = """import mdidm

model = mdidm.pyg_model(net)  # add transform=… if you preprocess your graphs
with open("outputs.csv", "w") as file:
    for graph in mdidm.load_collection("graphs.zip"):
        print(graph.name, *model(graph), sep=",", file=file)"""
_MOLECULE_EXAMPLE = """import csv

with open("molecules.csv") as given, open("outputs.csv", "w") as file:
    for row in csv.DictReader(given):
        print(row["id"], *predict(row["smiles"]), sep=",", file=file)  # `predict` is yours"""


class _Recorded(Exception):
    """Ends an analysis once its graphs are known."""


class _Recorder(Model):
    """Records the graphs and ids that an analysis asks about."""

    digest = ""

    def describe(self) -> str:
        return "uploaded outputs"

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        pass

    def outputs(self, graphs: Sequence[Graph], ids: Any = None, progress: Any = None) -> Floats:
        self.graphs = graphs
        self.ids = ids
        raise _Recorded


class _Download(NamedTuple):
    """The graphs of `stability` and then those of `audit`, and what each of the two calls them."""

    graphs: Collection
    paired: Sequence[str]
    edited: Sequence[str]
    classes: Sequence[str]


def _needed(
    graphs: Collection, pairing: dict[str, Any], audited: Collection, options: dict[str, Any]
) -> _Download:
    edited = edited_graphs(audited, **options)
    recorder = _Recorder()
    with suppress(_Recorded):
        stability(recorder, graphs, **pairing)
    every = Collection([*recorder.graphs, *edited])
    # The ids change with the graphs, so that old outputs cannot pass for new ones.
    named = (graph.replace(name=f"g{k}-{every.digest[:6]}") for k, graph in enumerate(every))
    classes = () if graphs.labels is None else categories(graphs.labels)[0]
    ids = list(edited.attributes["id"])
    return _Download(Collection(named, name="graphs"), recorder.ids, ids, classes)


def _read(file: Source, needed: _Download) -> tuple[Model, Model]:
    keys = [graph.name for graph in needed.graphs]
    with blame(file.name):
        if not any(key.encode() in file.data for key in keys[:50]) and _ID.search(file.data):
            raise InputError(
                "These outputs are for other graphs or other edits than those chosen now. Set the "
                "sidebar back to what it was, or download the graphs again and run your model on "
                "them."
            )
        read = partial(read_outputs, file.data, keys=keys, classes=needed.classes)
        paired = read([*needed.paired, *[""] * len(needed.edited)])
        return paired, read([*[""] * len(needed.paired), *needed.edited])


def _smiles(graphs: Collection) -> str:
    return "id,smiles\n" + "".join(f"{graph.name},{canonical_smiles(graph)}\n" for graph in graphs)


def page_models(
    inputs: StabilityInputs, pairing: dict[str, Any], part: AuditedPart
) -> tuple[Model, Model]:
    """Return the model for `stability` and that for `audit`, which differ only for uploads.

    For those, draw the download and the upload, and raise `Waiting` until the outputs are there.
    """
    if not inputs.is_uploaded:
        return inputs.model, inputs.model
    arguments = inputs.graphs, pairing, part.graphs, part.options
    needed = compute("The graphs to download", _needed, *arguments)
    is_chemical = cached(are_molecules, needed.graphs)
    left, right = st.columns(2, gap="medium")
    left.markdown(
        f"**Your code stays with you.** Download these {len(needed.graphs):,} raw graphs, which "
        "include every edit to be tried. Preprocess each as you did for training, run your model "
        "on it, and upload one row for each: its id, then its outputs."
    )
    with left, row():
        if is_chemical:
            download("The molecules (SMILES)", partial(_smiles, needed.graphs), "molecules.csv")
        download("The graphs (TU format)", partial(tu_zip, needed.graphs), "graphs.zip")
        ids = "".join(f"{graph.name},\n" for graph in needed.graphs)
        download("Their ids, in order", lambda: f"id,output\n{ids}", "ids.csv")
    with right:
        file = kept_file("The outputs", "stability outputs", type=["csv", "tsv", "txt"])
    if file is None:
        st.code(_MOLECULE_EXAMPLE if is_chemical else _EXAMPLE, language="python")
        raise Waiting
    return compute("Reading the outputs", _read, file, needed)
