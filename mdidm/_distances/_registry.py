"""The distances, by name. The pages, the command line and the tests all read this list."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mdidm._distances._didm import DIDM, MeanDIDM
from mdidm._distances._metric import Metric
from mdidm._distances._tmd import TMD
from mdidm._distances._wl import WL, WWL, WLHistogram
from mdidm._errors import InputError
from mdidm._graphs import Graph

_ALL: tuple[type[Metric], ...] = (MeanDIDM, DIDM, TMD, WL, WLHistogram, WWL)

METRICS = {metric.name: metric for metric in _ALL}
#: The distances shown unless others are chosen.
USUAL = ("mean-didm", "didm", "tmd", "wl")


def resolve(metric: str | Metric, depth: int | None = None) -> Metric:
    """Return the settings for a name or a settings object, at `depth` if one is given."""
    if isinstance(metric, str) and metric in METRICS:
        return METRICS[metric]() if depth is None else METRICS[metric](depth)
    if isinstance(metric, Metric):
        return metric if depth is None else replace(metric, depth=depth)
    raise InputError(
        f"Unknown distance {repr(metric)[:60]}. Use one of {', '.join(METRICS)}, or a settings "
        "object such as mdidm.TMD(depth=3)."
    )


def accepting(graphs: Sequence[Graph], names: Iterable[str] = USUAL) -> list[str]:
    """Return those of the named distances that take these graphs."""
    return [name for name in names if METRICS[name].accepts(graphs)]
