"""A certified range for mean-DIDM, offered where the exact run takes long."""

from mdidm._charts import distance_colour
from mdidm._distances import (
    MeanDIDM,
    Pair,
    bracket_effort,
    bracket_pair,
    law_entries,
    pair_needs,
    quick_settings,
    seconds,
)
from mdidm._graphs import Graph
from mdidm._text import duration, outward
from mdidm._types import Progress
from mdidm._ui import PATIENCE, NumberTile, cached, changed_options, compute, sentence, tiles
from mdidm._view import ViewContent

#: With fewer pairs of neighbours than this, the exact run is short without an estimate.
_QUICK = 1e8


def _seconds(g: Graph, h: Graph, metric: MeanDIDM) -> float:
    prepared = Pair(g, h, metric)
    return seconds(bracket_effort(prepared, quick_settings(prepared)).work)


def _range(g: Graph, h: Graph, metric: MeanDIDM, progress: Progress) -> tuple[float, float]:
    prepared = Pair(g, h, metric)
    return bracket_pair(prepared, quick_settings(prepared), progress)


def offer(subject: ViewContent, graphs: list[Graph], depth: int) -> None:
    """Offer the range, if exact mean-DIDM is on show and takes long."""
    g, h = graphs
    usable = subject.metrics(graphs, depth)[0]
    metric = next((each for each in usable if isinstance(each, MeanDIDM)), None)
    if metric is None or law_entries(metric, [g]) * law_entries(metric, [h]) * depth < _QUICK:
        return
    inputs = g, h, metric
    needs = cached(pair_needs, *inputs)
    exact_seconds = needs.seconds
    if exact_seconds <= PATIENCE:
        return
    if exact_seconds > 86400:
        sentence("Graphs this dense are out of reach, for a Sinkhorn range too.")
        return
    estimate = cached(_seconds, *inputs)
    alone = f"Exact mean-DIDM alone takes about {duration(exact_seconds)}."
    if estimate > 0.8 * exact_seconds:
        sentence(f"{alone} A Sinkhorn range is unlikely to be quicker on these graphs.")
        return
    sentence(f"{alone} Sinkhorn may be quicker here, and gives a range that is sure to hold it.")
    ends = compute(
        "A range for mean-DIDM", _range, *inputs, seconds=estimate, memory=2 * needs.memory
    )
    lines = [
        "Approximate: the exact distance is somewhere in this range.",
        *changed_options(metric),
    ]
    tiles([NumberTile("mean-DIDM, range", outward(*ends), lines, distance_colour("mean-didm"))])
