"""`mdidm shift`: whether test graphs resemble training graphs."""

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from mdidm._cli import _inputs, _settings
from mdidm._cli._progress import reporting
from mdidm._distances import pairwise
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._types import Floats, Ints
from mdidm.analysis._collection import _shift
from mdidm.analysis._collection._duplicates import without_noise
from mdidm.analysis._collection._labels import pooled_labels, prediction_errors, read_predictions

_PERMUTATIONS = replace(_shift.PERMUTATIONS, default=999)
_ALPHA = Param("alpha", "Level", 0.05, 0, 1)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("train", metavar="TRAIN", help=_inputs.INPUT_HELP)
    add("test", metavar="TEST", nargs="?", help="likewise; or leave it out and give --split")
    add("--split", choices=list(_shift.SPLITS), help="test the largest of TRAIN, or random ones")
    add("--test-share", type=float, metavar="SHARE", help="for --split (default: 0.2)")
    add("--permutations", type=int, default=_PERMUTATIONS.default, metavar="N", help="default: 999")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--alpha", type=float, metavar="LEVEL", help="exit with status 1 if p is at most this")
    add(
        "--predictions",
        metavar="FILE",
        help="a model's label for each graph of TEST (with --split, of TRAIN), one on each line",
    )
    add("--json", action="store_true", help="print JSON, with every test graph")
    _settings.add_metric_flags(parser, "mean-didm", several=False)
    _inputs.add_reader_flags(parser)


def _check(arguments: argparse.Namespace) -> None:
    if (arguments.test is None) == (arguments.split is None):
        raise InputError("Give either a TEST collection or --split.")
    if arguments.test_share is not None and arguments.split is None:
        raise InputError("--test-share goes with --split.")
    _shift.SEED.check(arguments.seed)
    smallest = 1 / (1 + _PERMUTATIONS.check(arguments.permutations))
    if arguments.alpha is not None and _ALPHA.check(arguments.alpha) < smallest:
        raise InputError(
            f"With {arguments.permutations:,} permutations p is at least {smallest:.3g}, so "
            f"--alpha {arguments.alpha:g} would never be reached. Raise one of them."
        )


def _errors(path: str, first: Collection, tested: Collection, test: Ints) -> Floats:
    try:
        guesses = read_predictions(Path(path).read_bytes(), len(tested))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if tested.labels is None:
        raise InputError("The test graphs have no labels to hold the predictions against.")
    known = pooled_labels(first, tested)
    return prediction_errors(tested.labels[test], [guesses[i] for i in test], known)


def _trend(gaps: Floats, errors: Floats) -> dict[str, Any]:
    trend = _shift.error_trend(gaps, errors)
    columns = (each.tolist() for each in (trend.low, trend.high, trend.graphs, trend.error))
    return {
        "mean": float(errors.mean()),
        "spearman": None if np.isnan(trend.correlation) else trend.correlation,
        "bands": [
            {"from": low, "to": high, "graphs": graphs, "mean": mean}
            for low, high, graphs, mean in zip(*columns, strict=True)
        ],
    }


def _print(report: dict[str, Any], found: _shift.Shift) -> None:
    def some(graphs: list[int]) -> str:
        listed = ", ".join(map(str, graphs[:8])) + (", …" if len(graphs) > 8 else "")
        return count(len(graphs), "test graph") + (f" ({listed})" if graphs else "")

    low, middle, high = map(number, np.quantile(found.random, [0.025, 0.5, 0.975]))
    lines = [
        ("graphs", f"{report['train']:,} training, {report['test']:,} test"),
        ("wasserstein", f"{number(found.distance)} under {report['metric']}"),
        ("random splits", f"{middle} (95% of {len(found.random):,} from {low} to {high})"),
        ("p-value", number(found.p_value)),
        ("leaks", f"{some(report['leaks'])} at distance 0 from a training graph"),
    ]
    if np.isfinite(found.outlier_gap):
        beyond = f"further than {number(found.outlier_gap)} from every training graph"
        lines.append(("outliers", f"{some(report['outliers'])} {beyond}"))
    for band in report["error"]["bands"] if report["error"] else ():
        where = f"at {number(band['from'])} to {number(band['to'])}"
        lines.append(
            ("error", f"{number(band['mean'])} on {count(band['graphs'], 'graph')} {where}")
        )
    for key, text in lines:
        print(f"{key:<16}{text}")


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    (metric,) = _settings.chosen_metrics(arguments, ["mean-didm"])
    first = tested = _inputs.read_collection(arguments.train, arguments)
    if arguments.split:
        share = _shift.TEST_SHARE.default if arguments.test_share is None else arguments.test_share
        graphs, offset = list(first), 0
        train, test = _shift.split(first, arguments.split, float(share), arguments.seed)
    else:
        tested = _inputs.read_collection(arguments.test, arguments)
        graphs, offset = [*first, *tested], len(first)
        train, test = np.arange(len(first)), np.arange(len(tested))
        if warning := _shift.feature_warning(first, tested):
            print(warning, file=sys.stderr)
    errors = _errors(arguments.predictions, first, tested, test) if arguments.predictions else None
    for caveat in metric.caveats(graphs):
        print(caveat, file=sys.stderr)

    with reporting("Matrix") as progress:
        matrix = without_noise(pairwise(graphs, metric=metric, progress=progress), graphs)
    with reporting("Random splits") as progress:
        found = _shift.shift(
            matrix, train, test + offset, arguments.permutations, arguments.seed, progress
        )
    nearest = zip(test.tolist(), train[found.nearest].tolist(), found.gaps.tolist(), strict=True)
    report = {
        "metric": metric.name,
        "settings": asdict(metric),
        "train": len(train),
        "test": len(test),
        "wasserstein": found.distance,
        "random_splits": found.random.tolist(),
        "p_value": found.p_value,
        "nearest": [{"test": i, "train": j, "distance": gap} for i, j, gap in nearest],
        "leaks": test[found.leaks].tolist(),
        "outliers": test[found.outliers].tolist(),
        "error": None if errors is None else _trend(found.gaps, errors),
    }
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        _print(report, found)
    if arguments.alpha is not None and found.p_value <= arguments.alpha:
        print(f"Shift: p = {number(found.p_value)} ≤ {arguments.alpha:g}.", file=sys.stderr)
        return 1
    return 0
