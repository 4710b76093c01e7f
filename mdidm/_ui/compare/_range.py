"""A certified range for mean-DIDM, offered while the exact run waits for its click."""

from functools import partial

from mdidm._charts import distance_colour
from mdidm._distances import MeanDIDM, Pair, bracket_effort, bracket_pair, quick_settings, seconds
from mdidm._text import duration, outward
from mdidm._types import Progress
from mdidm._ui import _jobs, _show
from mdidm._ui.compare._inputs import Shown


def _seconds(pair: Shown, metric: MeanDIDM) -> float:
    prepared = Pair(pair.g, pair.h, metric)
    return seconds(bracket_effort(prepared, quick_settings(prepared)).work)


def _range(pair: Shown, metric: MeanDIDM, progress: Progress) -> tuple[float, float]:
    prepared = Pair(pair.g, pair.h, metric)
    return bracket_pair(prepared, quick_settings(prepared), progress)


def offer(pair: Shown, metric: MeanDIDM, exact_seconds: float) -> None:
    inputs = pair.g, pair.h, metric
    if exact_seconds > 86400:
        _show.sentence("Graphs this dense are out of reach, for a Sinkhorn range too.")
        return
    estimate = _jobs.cached(("range seconds", *inputs), partial(_seconds, pair, metric))
    alone = f"Exact mean-DIDM alone takes about {duration(exact_seconds)}."
    if estimate > 0.8 * exact_seconds:
        _show.sentence(f"{alone} A Sinkhorn range would not be quicker on these graphs.")
        return
    _show.sentence(f"{alone} Sinkhorn is quicker here, and gives a range that is sure to hold it.")
    label, run = "A range for mean-DIDM", partial(_range, pair, metric)
    lower, upper = _jobs.compute(("range", *inputs), run, label, lambda: estimate)
    lines = ["Approximate: the exact distance is somewhere in this range."]
    colour = distance_colour("mean-didm")
    _show.tiles([_show.Tile("mean-DIDM, range", outward(lower, upper), lines, colour)])
