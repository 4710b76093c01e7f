"""The central demonstration, for the three distances that come with a bound."""

from dataclasses import dataclass

import numpy as np

from mdidm._distances import resolve
from mdidm._types import Floats, Progress
from mdidm.analysis._stability import _central
from mdidm.analysis._stability._gaps import clean_distances, gaps_between

DRAWS = range(8)
#: By aggregation, the distance that fits it.
RULERS = {aggregation: resolve(name) for aggregation, (_, name) in _central.KINDS.items()}


@dataclass(frozen=True, eq=False)
class Draw:
    """A reference graph against each of the others. Every key is an aggregation."""

    distances: dict[str, Floats]  # by the ruler that fits it
    gaps: dict[str, Floats]
    slopes: dict[str, float]  # proven: gap ≤ slope × the fitting distance

    def spearman(self, network: str, ruler: str) -> float:
        return _central.spearman(self.distances[ruler], self.gaps[network])

    def steepest(self, network: str) -> int:
        """The pair with the largest gap for its distance."""
        return int(np.argmax(self.gaps[network] / self.distances[network]))


def measured(draw: int, progress: Progress | None = None) -> Draw:
    trial, distances, gaps, slopes = _central.family(draw), {}, {}, {}
    for aggregation, metric in RULERS.items():
        networks = _central.networks(trial, aggregation, [metric], draw)
        distances[aggregation] = clean_distances(trial, metric)
        gaps[aggregation] = gaps_between(networks.outputs(trial.graphs, trial.ids), trial.pairs)
        slope = networks.slope(metric, trial.graphs)
        assert slope is not None
        slopes[aggregation] = slope
        if progress:
            progress(len(slopes) / len(RULERS))
    return Draw(distances, gaps, slopes)
