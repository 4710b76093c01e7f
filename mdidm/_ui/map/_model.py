"""A model on the Map's own graphs: for a map of its own, or to predict labels."""

from functools import partial
from typing import Any

from mdidm import analysis
from mdidm._distances import MeanDIDM
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import MPNN, training_seconds
from mdidm._types import Progress
from mdidm._ui._model_picker import (
    AGGREGATION_TITLES,
    ON_MAP,
    ChosenModel,
    build_model,
    design_at,
)
from mdidm._ui._work import cached, compute


def mapped_model(graphs: Collection, depth: int) -> ChosenModel:
    """Return the model that the sidebar describes, trained if it asks for that."""
    network = build_model(graphs, [MeanDIDM(depth)], place=ON_MAP)
    if cached(network.model.answers_nodes, graphs):
        raise InputError("This model answers for each node, and a map needs one row for a graph.")
    return network


def about_model(network: ChosenModel) -> str:
    """Say which distance a model gives."""
    what = "pooled node states" if isinstance(network.model, MPNN) else "outputs"
    text = f"This is the Euclidean distance between the {what} of {network.model.describe()}."
    if network.training:
        text += f" It was trained on the labels. {network.training.summary}"
    return text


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
    """Train a model and predict the test graphs, which the script calls `variable`.

    Returns the predictions, the model in words, and the lines for the script.
    """
    design, epochs = design_at(ON_MAP, "trained")
    design["depth"] = found.metric.depth
    seconds = partial(training_seconds, graphs, design["depth"], epochs, design["width"])
    labels = compute(
        "Training for the test", _predicted, graphs, found, tested, design, epochs, seconds=seconds
    )
    kind = AGGREGATION_TITLES[design["aggregation"]]
    code = (
        f"train = graphs[shift.train]\npredictor = mdidm.MPNN.random(train, **{design!r})\n"
        f"training = predictor.fit(train, epochs={epochs}, held_out=0)\n"
        f"predictions = training.predict({variable}[shift.test])"
    )
    return labels, f"a model with {kind} aggregation, trained on the training graphs alone", code
