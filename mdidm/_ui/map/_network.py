"""A network that is made for the Map's own graphs: for a map of its own, or to predict labels."""

from functools import partial
from typing import Any

from mdidm import analysis
from mdidm._graphs import Collection
from mdidm._models import MPNN, Training, training_seconds
from mdidm._params import SEED
from mdidm._types import Progress
from mdidm._ui._controls import fold
from mdidm._ui._network import AGGREGATION_TITLES, Network, trained_network
from mdidm._ui._settings import Setting
from mdidm._ui._work import cached, compute

_EPOCHS = 200
_KINDS = {"none": "None", "random": "Random", "trained": "Trained"}
KIND = Setting.choice("map.network", "Its weights", _KINDS, pills=True)
AGGREGATION = Setting.choice(
    "map.network.aggregation", "Aggregation", AGGREGATION_TITLES, pills=True
)
NETWORK_SEED = Setting.of("map.network.seed", SEED)


def network_control() -> None:
    with fold("A network's own map", "map.network", ":material/hub:"):
        for setting in KIND, AGGREGATION, NETWORK_SEED:
            setting.draw()


def _design(depth: int) -> tuple[str, int, int]:
    return AGGREGATION.get(), depth, NETWORK_SEED.get()


def network_of(graphs: Collection, depth: int) -> Network | None:
    """The network that the sidebar describes, if any."""
    if KIND.get() == "none":
        return None
    design = _design(depth)
    code = f"model = mdidm.MPNN.random(graphs, {repr(design)[1:-1]})"
    if KIND.get() == "random":
        return Network(cached(MPNN.random, graphs, *design), code)
    training = trained_network(graphs, *design, _EPOCHS)
    code += f".fit(graphs, epochs={_EPOCHS}, seed={design[2]}).model"
    return Network(training.model, code, training)


def note_on(network: Network | None) -> str:
    if network is None:
        return ""
    trained = (
        f" It was trained on the labels. {network.training.summary}" if network.training else ""
    )
    return (
        f"The network has {AGGREGATION_TITLES[AGGREGATION.get()]} aggregation, and its map shows "
        f"the Euclidean distances between its pooled node states.{trained}"
    )


def _predicted(
    graphs: Collection, found: analysis.Shift, tested: Collection, design: Any, progress: Progress
) -> Any:
    train = graphs[found.train]
    training: Training = MPNN.random(train, *design).fit(
        train, epochs=_EPOCHS, held_out=0, on_epoch=lambda epoch, *_: progress(epoch / _EPOCHS)
    )
    return training.predict(tested[found.test])


def predictions_of(
    graphs: Collection, found: analysis.Shift, tested: Collection, variable: str
) -> tuple[Any, str, str]:
    """For the test graphs, which a script calls `variable`: labels, who gave them, and Python."""
    design = _design(found.metric.depth)
    seconds = partial(training_seconds, graphs, found.metric.depth, _EPOCHS)
    labels = compute(
        "Training for the test", _predicted, graphs, found, tested, design, seconds=seconds
    )
    who = f"A {AGGREGATION_TITLES[design[0]]} network was trained on the training graphs alone."
    code = (
        f"train = graphs[shift.train]\nnetwork = mdidm.MPNN.random(train, {repr(design)[1:-1]})\n"
        f"training = network.fit(train, epochs={_EPOCHS}, held_out=0)\n"
        f"predictions = training.predict({variable}[shift.test])"
    )
    return labels, who, code
