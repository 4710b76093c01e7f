"""What a network makes of a whole collection: its embeddings and its predictions."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from mdidm._graphs import Graph
from mdidm._models import MPNN, Training
from mdidm._types import Floats, Progress
from mdidm.analysis._collection._labels import are_amounts, name_of

EPOCHS = 200


def readouts(model: MPNN, graphs: Sequence[Graph]) -> Floats:
    """One row for each graph: the pooled node states, before the network's head."""
    return model._weights.forward(model._design.wire(model._design.batch(graphs))).head[0]


def trained(
    model: MPNN,
    graphs: Sequence[Graph],
    labels: NDArray[Any] | None,
    held_out: float,
    progress: Progress,
) -> Training:
    return model.fit(
        graphs,
        labels,
        regression=labels is not None and are_amounts(labels),
        epochs=EPOCHS,
        held_out=held_out,
        on_epoch=lambda epoch, *_: progress(epoch / EPOCHS),
    )


def training_seconds(graphs: Sequence[Graph], depth: int) -> float:
    """A rough estimate."""
    size = sum(graph.n_nodes + len(graph.weights) / 20 for graph in graphs)
    return EPOCHS * size * (depth + 0.2) * 4e-7


def predictions(training: Training, graphs: Sequence[Graph]) -> list[str]:
    """As a file of predictions would hold them."""
    outputs, classes = training.model._outputs(graphs), training.classes
    if classes is None:
        return [repr(value) for value in outputs[:, 0].tolist()]
    return [name_of(classes[index]) for index in outputs.argmax(axis=1)]
