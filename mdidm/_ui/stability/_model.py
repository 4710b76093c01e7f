"""The model that the Stability page tries: ours, the host's, or one that ran elsewhere."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm._charts import PALETTE
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._io import blame, tu_zip
from mdidm._models import (
    ACTIVATION,
    EPOCHS,
    MPNN,
    NORM,
    WIDTH,
    Ensemble,
    Model,
    Training,
    law_among,
    read_outputs,
)
from mdidm._params import SEED, Param
from mdidm._text import count
from mdidm._types import Progress
from mdidm._ui import _collections, _jobs, _show, _widgets
from mdidm._ui._network_host import hosted
from mdidm._ui.stability._source import KINDS as SOURCES
from mdidm._ui.stability._source import Source
from mdidm.analysis._collection._labels import are_amounts
from mdidm.analysis._stability._central import KINDS
from mdidm.analysis._stability._probes import Probed
from mdidm.analysis._stability._trials import Trial

_OURS = {"ten": "Ten random networks", "one": "One random network", "trained": "A trained network"}
AGGREGATIONS = {name: title for name, (title, _) in KINDS.items()}
_SETTINGS = (
    replace(WIDTH, high=256),
    ACTIVATION,
    NORM,
    replace(SEED, high=2**24, label="Seed of the weights"),
)
_BIAS = Param("bias", "Biases", True)
_MESSAGE_MAP = Param(
    "message_map", "Message map", False, help="A linear map on the neighbours' sum."
)
_SWITCHES = {
    "aggregation": ("Run the same weights with aggregation", AGGREGATIONS),
    "readout": ("and with readout", {"mean": "mean", "sum": "sum"}),
}


@dataclass(frozen=True)
class Choice:
    kind: str
    settings: dict[str, Any]  # of our networks; they also go into the report


@dataclass(frozen=True, eq=False)
class Chosen:
    subject: Model
    training: Training | None = None
    trained_on: str = ""


def pick() -> Choice:
    own = {"own": "Your model"} if (host := hosted()) and host.model else {}
    kinds = own | _OURS | {"upload": "Your model's outputs, as CSV"}
    kind = _widgets.choice("**Model**", kinds, "stability.model")
    if kind not in _OURS:
        return Choice(kind, {})
    aggregation = _widgets.choice("Aggregation", AGGREGATIONS, "stability.aggregation", pills=True)
    params = [*_SETTINGS, replace(_BIAS, default=aggregation != "sum")]
    params += [_MESSAGE_MAP] * (aggregation == "sum") + [replace(EPOCHS, high=5000)] * (
        kind == "trained"
    )
    keys = {p.name: f"stability.network.{p.name}" for p in params}
    keys["bias"] += f".{aggregation}"
    switches = {
        name: Param(name, label, "same", choices=("same", *titles))
        for name, (label, titles) in _SWITCHES.items()
    }
    fold = _widgets.fold("Its settings", "network")
    if fold.open:
        with fold:
            for param in params:
                _widgets.control(param, keys[param.name])
            for name, (label, titles) in _SWITCHES.items():
                _widgets.choice(label, {"same": "as built"} | titles, f"stability.switch.{name}")
    settings = {p.name: _widgets.value_of(p, keys[p.name]) for p in params}
    switched = {
        name: _widgets.value_of(p, f"stability.switch.{name}") for name, p in switches.items()
    }
    switch = {name: value for name, value in switched.items() if value != "same"}
    return Choice(kind, settings | {"aggregation": aggregation, "switch": switch})


def build(choice: Choice, source: Source, metrics: Sequence[Metric], trial: Trial | None) -> Chosen:
    """Training and uploads draw their parts here."""
    if choice.kind == "own":
        host = hosted()
        assert host and host.model
        subject = host.model
        _jobs.cached(("first call", subject, source.graph), partial(_try, subject, source))
        return Chosen(subject)
    if choice.kind == "upload":
        if trial is None:
            raise InputError(
                "Uploaded outputs serve the first two views. For this one, choose one of our "
                "networks, or start the app yourself with: mdidm app --model module:callable"
            )
        return Chosen(_uploaded(trial))
    settings, trained = dict(choice.settings), choice.kind == "trained"
    aggregation, switch, epochs = (
        settings.pop(key, 0) for key in ("aggregation", "switch", "epochs")
    )
    graphs, seed = source.graphs, settings.pop("seed")
    if trained and source.kind in ("central", "a"):
        graphs = _collections.built_in()
    settings |= law_among(metrics, aggregation, graphs)
    seed += 0 if trained else source.draw
    arguments = graphs, aggregation, metrics[0].depth, seed, 10 if choice.kind == "ten" else 1
    make = partial(Ensemble.random, *arguments, **settings)
    models, training = _jobs.cached(("networks", arguments, settings), make).models, None
    if trained:
        training = _trained(models[0], graphs, epochs, seed)
        models = (training.model,)
    models = tuple(model.switch(**switch) for model in models) if switch else models
    switched = Ensemble(models, training.classes if training else None)
    data = (graphs.name or "the collection") + ", and scored before the switch" * bool(switch)
    return Chosen(switched, training, data)


def _try(subject: Model, source: Source) -> None:
    """The page opens on our own graphs, whose features the host's model seldom takes."""
    try:
        subject.outputs([source.graph], [f"graph {source.single}"])
    except InputError as error:
        choose = f'choose "{SOURCES["pairs"]}" and ' if source.kind in ("central", "a") else ""
        raise InputError(
            f"{str(error).rstrip('.')}. That graph has "
            f"{count(source.graph.features.shape[1], 'feature column')}. To use graphs made for "
            f"your model, {choose}upload them in the sidebar."
        ) from None


def _trained(model: MPNN, graphs: Collection, epochs: int, seed: int) -> Training:
    slot = st.empty()
    regression = graphs.labels is not None and are_amounts(graphs.labels)

    def run(progress: Progress) -> Training:
        losses, due = np.full((epochs, 2), np.nan), time.monotonic()

        def on_epoch(epoch: int, training: float, held_out: float) -> None:
            nonlocal due
            losses[epoch] = training, held_out
            progress(epoch / epochs)
            if time.monotonic() >= due:
                # A Plotly chart would be torn down at each update; this one changes in place.
                curves = {"training graphs": losses[:, 0], "held-out graphs": losses[:, 1]}
                slot.line_chart(curves, x_label="epoch", y_label="loss", color=list(PALETTE[:2]))
                due = time.monotonic() + 0.3

        return model.fit(graphs, regression=regression, epochs=epochs, seed=seed, on_epoch=on_epoch)

    def seconds() -> float:
        """From one timed epoch."""
        wiring, start = model._design.wire(model._design.batch(graphs)), time.thread_time()
        done = model._weights.forward(wiring)
        model._weights.backward(wiring, done, done.output)
        return epochs * (time.thread_time() - start)

    training = _jobs.compute(("training", model, graphs, epochs, seed), run, "Training", seconds)
    slot.empty()
    return training


def _uploaded(trial: Trial) -> Model:
    probed = _jobs.cached(("probed", trial), partial(Probed.of, trial))
    template = "\n".join(["id,output", *(f"{key}," for key in probed.keys), ""])
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(
            f"**Your code stays with you.** Download these {len(probed.graphs):,} graphs, run your "
            "model on each, and upload one row for each: its id, then its outputs. A few graphs "
            "come twice, to check that the model is a function of the graph."
        )
        with st.container(horizontal=True):
            _show.download(
                "The graphs (TU format)", lambda: tu_zip(probed.collection()), "graphs.zip"
            )
            _show.download("Their ids, in order", lambda: template, "ids.csv")
    with right:
        upload = st.file_uploader(
            "The outputs", type=["csv", "tsv", "txt"], key="stability outputs"
        )
    kept = st.session_state.setdefault("uploaded outputs", {})  # an upload box forgets its file
    if upload is not None:
        with blame(upload.name):
            subject = read_outputs(upload.getvalue(), probed.ids, probed.keys)
        kept.clear()
        kept[trial.digest] = subject
    if trial.digest not in kept:
        st.code(
            "import mdidm\n\n"
            'with open("outputs.csv", "w") as file:\n'
            '    for graph in mdidm.load_collection("graphs.zip"):\n'
            '        print(graph.name, *model(graph), sep=",", file=file)',
            language="python",
        )
        raise _jobs.Waiting
    found: Model = kept[trial.digest]
    return found


def seconds_for(subject: Model, source: Source, calls: int) -> float:
    """About how long the host's model takes for this many graphs. Ours take next to nothing."""
    if not subject.doubted or not hasattr(subject, "model"):
        return 0.0
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.5:  # a cold call can take many times the usual
        start = time.monotonic()
        subject.outputs([source.graph], [f"graph {source.single}"])
        times.append(time.monotonic() - start)
    return calls * min(times)
