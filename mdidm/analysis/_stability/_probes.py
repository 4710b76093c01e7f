"""Check that a model is a function of the graph: the same twice, and after relabelling."""

from dataclasses import dataclass

import numpy as np

from mdidm._graphs import Graph
from mdidm._perturbations import apply, make_step
from mdidm._text import number
from mdidm._types import Floats
from mdidm.analysis._stability._trials import Trial

_PROBED = 5


@dataclass(frozen=True, eq=False)
class Probed:
    """A trial's graphs, then a few of them again, then those with their nodes in another order."""

    graphs: tuple[Graph, ...]
    ids: tuple[str, ...]
    chosen: tuple[int, ...]

    @classmethod
    def of(cls, trial: Trial) -> "Probed":
        chosen = sorted({int(k) for k in np.linspace(0, len(trial.graphs) - 1, _PROBED)})
        again = [trial.graphs[k] for k in chosen]
        shuffled = [
            apply(graph, make_step("relabel", seed)).graph for seed, graph in enumerate(again)
        ]
        ids = [f"{trial.ids[k]}, {how}" for how in ("again", "relabelled") for k in chosen]
        every = *trial.graphs, *again, *shuffled
        return cls(every, (*trial.ids, *ids), tuple(chosen))

    def fault(self, outputs: Floats, tolerance: float) -> str | None:
        """What shows that the model is no function of the graph, and its likely cause."""
        count, first = len(self.chosen), outputs[list(self.chosen)]
        # Relabelling gets a margin, since summing in another order changes the rounding.
        for rows, margin, what, cause in (
            (
                outputs[-2 * count : -count],
                1,
                "a second call",
                "The likely cause is dropout left on (call model.eval()), batch normalisation in "
                "training mode, or unseeded sampling.",
            ),
            (
                outputs[-count:],
                10,
                "relabelling the nodes",
                "The likely cause is a use of the nodes' order: their index as a feature, a "
                "flattened or first-node readout, ties in a sort, or the signs of eigenvectors.",
            ),
        ):
            moved = np.linalg.norm(rows - first, axis=1)
            if moved.max() > margin * tolerance * np.abs(outputs).max():
                return (
                    f"The model is not a function of the graph: on "
                    f"{self.ids[self.chosen[moved.argmax()]]}, {what} moves its output by "
                    f"{number(moved.max())}. {cause}"
                )
        return None
