"""A network on the Map's own graphs: for a map of its own, or to predict labels."""

from functools import partial
from typing import Any

from mdidm import analysis
from mdidm._distances import MeanDIDM
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import MPNN, training_seconds
from mdidm._types import Progress
from mdidm._ui._network import (
    AGGREGATION_TITLES,
    ON_MAP,
    Network,
    chosen_network,
    design_at,
    model_setting,
)
from mdidm._ui._work import cached, compute


def network_of(graphs: Collection, depth: int) -> Network | None:
    """The network that the sidebar describes, if any."""
    if model_setting(ON_MAP).get() == "none":
        return None
    network = chosen_network(graphs, [MeanDIDM(depth)], place=ON_MAP)
    if cached(network.model.answers_nodes, graphs):
        raise InputError("This model answers for each node, and a map needs one row for a graph.")
    return network


def note_on(network: Network | None) -> str:
    if network is None:
        return ""
    what = "pooled node states" if isinstance(network.model, MPNN) else "outputs"
    note = (
        f"The map of {network.model.describe()} shows the Euclidean distances between its {what}."
    )
    if network.training:
        note += f" It was trained on the labels. {network.training.summary}"
    return note


def _predicted(
    graphs: Collection,
    found: analysis.Shift,
    tested: Collection,
    design: dict[str, Any],
    epochs: int,
    progress: Progress,
) -> Any:
    train = graphs[found.train]
    training = MPNN.random(train, **design).fit(
        train, epochs=epochs, held_out=0, on_epoch=lambda epoch, *_: progress(epoch / epochs)
    )
    return training.predict(tested[found.test])


def predictions_of(
    graphs: Collection, found: analysis.Shift, tested: Collection, variable: str
) -> tuple[Any, str, str]:
    """For the test graphs, which a script calls `variable`: labels, who gave them, and Python."""
    design, epochs = design_at(ON_MAP, "trained")
    design["depth"] = found.metric.depth
    seconds = partial(training_seconds, graphs, design["depth"], epochs, design["width"])
    labels = compute(
        "Training for the test", _predicted, graphs, found, tested, design, epochs, seconds=seconds
    )
    kind = AGGREGATION_TITLES[design["aggregation"]]
    code = (
        f"train = graphs[shift.train]\nnetwork = mdidm.MPNN.random(train, **{design!r})\n"
        f"training = network.fit(train, epochs={epochs}, held_out=0)\n"
        f"predictions = training.predict({variable}[shift.test])"
    )
    return labels, f"a {kind} model that mdidm trained on the training graphs alone", code
