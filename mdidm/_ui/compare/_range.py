"""A certified range for mean-DIDM, offered while the exact run waits for its click."""

from mdidm._charts import distance_colour
from mdidm._distances import MeanDIDM, Pair, bracket_effort, bracket_pair, quick_settings, seconds
from mdidm._graphs import Graph
from mdidm._text import duration, outward
from mdidm._types import Progress
from mdidm._ui import Tile, cached, changed_options, compute, sentence, tiles
from mdidm._ui.compare._inputs import Shown


def _seconds(g: Graph, h: Graph, metric: MeanDIDM) -> float:
    prepared = Pair(g, h, metric)
    return seconds(bracket_effort(prepared, quick_settings(prepared)).work)


def _range(g: Graph, h: Graph, metric: MeanDIDM, progress: Progress) -> tuple[float, float]:
    prepared = Pair(g, h, metric)
    return bracket_pair(prepared, quick_settings(prepared), progress)


def offer(pair: Shown, metric: MeanDIDM, exact_seconds: float, memory: float) -> None:
    inputs = pair.g, pair.h, metric
    if exact_seconds > 86400:
        sentence("Graphs this dense are out of reach, for a Sinkhorn range too.")
        return
    estimate = cached(_seconds, *inputs)
    alone = f"Exact mean-DIDM alone takes about {duration(exact_seconds)}."
    if estimate > 0.8 * exact_seconds:
        sentence(f"{alone} A Sinkhorn range is unlikely to be quicker on these graphs.")
        return
    sentence(f"{alone} Sinkhorn may be quicker here, and gives a range that is sure to hold it.")
    ends = compute("A range for mean-DIDM", _range, *inputs, seconds=estimate, memory=2 * memory)
    lines = [
        "Approximate: the exact distance is somewhere in this range.",
        *changed_options(metric),
    ]
    tiles([Tile("mean-DIDM, range", outward(*ends), lines, distance_colour("mean-didm"))])
