"""A stability run's worst cases in words, and the whole run as JSON."""

import math
import platform
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from mdidm._text import count, number
from mdidm._types import Ints
from mdidm._version import __version__
from mdidm.analysis._stability._agreement import RESAMPLES
from mdidm.analysis._stability._gaps import Gaps

#: The pairs of each kind that a report lists.
LISTED = 10
_LIBRARIES = ("numpy", "scipy", "numba", "ot", "torch", "torch_geometric")


@dataclass(frozen=True, eq=False)
class Finding:
    key: str
    title: str
    sentence: str
    pairs: Ints  # the most telling first


def findings(result: Gaps, name: str) -> list[Finding]:
    summary, total = result.summaries[name], len(result.gaps)
    title, worst, flips = summary.metric.title, result._worst(name), result._flips(name)
    moved, mislabelled = result._at_zero(name)
    ranked = f"Every pair is at {title} 0, so there is no ratio."
    if len(worst):
        most, usual = (number(x, digits=3) for x in (summary.largest_ratio, summary.ratio_quantile))
        ranked = (
            f"The worst pair moves the output by {most} for each unit of {title}; 95% of the pairs "
            f"stay within {usual}."
        )
        if flips is not None and not result._subject.classes:
            ranked += " A prediction is the position of the largest output, counted from 0."
    if flips is None:
        flipped = "There is no prediction here: that takes one model with several outputs."
    elif len(flips):
        flipped = (
            f"The largest output changes place in {len(flips):,} of {count(total, 'pair')}. The "
            f"closest is at {title} {number(result.distances[name][flips[0]], digits=3)}."
        )
    else:
        flipped = "The largest output stays in its place in every pair."
    zero = f"Of {count(summary.zero_pairs, 'pair')} at {title} 0, "
    none = f"No pair is at {title} 0."
    outputs = f"{zero}the outputs differ in {len(moved):,}."
    outputs += f" The model sees something that {title} at this depth does not." * bool(len(moved))
    labels = f"{zero}the labels differ in {len(mislabelled):,}."
    labels += " No model that this distance bounds gets both right." * bool(len(mislabelled))
    found = [
        Finding("worst_pairs", "Largest gap ÷ distance", ranked, worst),
        Finding("flips", "Predictions that flip", flipped, worst[:0] if flips is None else flips),
        Finding(
            "zero_with_different_outputs",
            "Distance 0, outputs differ",
            outputs if summary.zero_pairs else none,
            moved,
        ),
        Finding(
            "zero_with_different_labels",
            "Distance 0, labels differ",
            labels if summary.zero_pairs else none,
            mislabelled,
        ),
    ]
    return found[:-1] if result._trial.labels is None else found


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _cases(result: Gaps, name: str, finding: Finding) -> dict[str, Any]:
    table = result._table(name, finding.pairs[:LISTED])
    keys = [key.lower().replace(" ", "_") for key in table]
    rows = [dict(zip(keys, row, strict=True)) for row in zip(*table.values(), strict=True)]
    return {"count": len(finding.pairs), "first": rows}


def record(result: Gaps, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    metrics, own = {}, {}
    for name, summary in result.summaries.items():
        figures = asdict(summary)
        own[name] = figures.pop("metric")
        metrics[name] = figures | {f.key: _cases(result, name, f) for f in findings(result, name)}
    loaded = {
        name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules
    }
    facts = {
        "pairs": len(result.gaps),
        "metrics": metrics,
        "notes": result.notes,
        "settings": {
            "model": result._subject.describe(),
            **(settings or {}),
            **result._trial.settings,
            "graphs_sha256": result._trial.digest,
            "resamples": RESAMPLES,
            "resampling_seed": result._seed,
            "distances": own,
        },
        "versions": {"mdidm": __version__, "python": platform.python_version(), **loaded},
    }
    plain: dict[str, Any] = _plain(facts)
    return plain
