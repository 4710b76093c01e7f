"""The distances, by name. The pages, the command line and the tests all read this list."""

from dataclasses import replace

from mdidm._errors import InputError
from mdidm.distances._didm import DIDM
from mdidm.distances._mean_didm import MeanDIDM
from mdidm.distances._metric import Metric
from mdidm.distances._tmd import TMD
from mdidm.distances._wl import WL
from mdidm.distances._wl_histogram import WLHistogram
from mdidm.distances._wwl import WWL

_ALL: tuple[type[Metric], ...] = (MeanDIDM, DIDM, TMD, WL, WLHistogram, WWL)

METRICS = {metric._about.name: metric for metric in _ALL}


def resolve(metric: str | Metric, depth: int | None = None) -> Metric:
    """The settings that a name or a settings object stands for, at `depth` if one is given."""
    if isinstance(metric, str) and metric in METRICS:
        return METRICS[metric]() if depth is None else METRICS[metric](depth)
    if isinstance(metric, Metric):
        return metric if depth is None else replace(metric, depth=depth)
    raise InputError(
        f"Unknown distance {repr(metric)[:60]}. Use one of {', '.join(METRICS)}, or a settings "
        "object such as mdidm.TMD(depth=3)."
    )
