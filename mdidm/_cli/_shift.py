"""`mdidm shift`: whether test graphs resemble training graphs."""

import argparse
import json

import numpy as np

from mdidm import analysis
from mdidm._cli import _inputs
from mdidm._cli._outputs import printable, reporting, tell
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, has_test_part
from mdidm._limits import require_memory
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._types import Ints

_ALPHA = Param("alpha", "Level", 0.05, 0, 1)
_PERMUTATIONS = Param("permutations", "Random splits", 999, 1, 10**6)
SAMPLE = 5000
#: Beyond this many graphs, random splits are slow enough to take fewer.
_MANY_GRAPHS = 1000
FEWER_PERMUTATIONS = 199
_KINDS = {
    "copy": ("leaks", "found in the training set"),
    "undecided": ("undecided", "that may be in the training set"),
    "stereoisomer": ("stereoisomers", "with a stereoisomer in the training set"),
    "salt": ("salts", "with another salt of the same parent in the training set"),
    "lookalike": ("lookalikes", "at distance 0 from a different training graph"),
}


def add_flags(
    parser: argparse.ArgumentParser, permutations: int | None, sample: int | None
) -> None:
    """The inputs and settings of a shift test, which `mdidm report` takes too."""
    add = parser.add_argument
    add("train", metavar="TRAIN", help=_inputs.INPUT_HELP)
    add("test", metavar="TEST", nargs="?", help="likewise; or leave it out to split TRAIN")
    add(
        "--split",
        choices=["column", "size", "random"],
        help="by TRAIN's own split column or folders (the default), its largest graphs, or chance",
    )
    add("--test-share", type=float, metavar="SHARE", help="for --split (default: 0.2)")
    usual = f"999, or {FEWER_PERMUTATIONS} beyond {_MANY_GRAPHS:,} graphs without --alpha"
    add(
        "--permutations",
        type=int,
        default=permutations,
        metavar="N",
        help=f"random splits (default: {permutations or usual})",
    )
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add(
        "--sample",
        type=int,
        default=sample,
        metavar="N",
        help=f"graphs in the permutation test (default: {sample or 'all, if their matrix fits'})",
    )
    add("--alpha", type=float, metavar="LEVEL", help="exit with status 1 if p is at most this")
    add(
        "--predictions",
        metavar="FILE",
        help="a model's label for each graph of TEST (with --split, of TRAIN), one on each line",
    )
    _inputs.add_metric_flags(parser, "mean-didm", several=False)
    _inputs.add_reader_flags(parser)


def configure_shift(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, None, None)
    parser.add_argument("--json", action="store_true", help="print JSON, with every test graph")


def _permutations(arguments: argparse.Namespace, graphs: int = 0) -> int:
    if arguments.permutations is not None:
        return int(_PERMUTATIONS.check(arguments.permutations))
    if graphs > _MANY_GRAPHS and arguments.alpha is None:
        return FEWER_PERMUTATIONS
    return int(_PERMUTATIONS.default)


def inputs(arguments: argparse.Namespace) -> tuple[Collection, Collection | None, Metric]:
    """Check the flags, and read the training graphs and any test collection."""
    if arguments.test is not None and arguments.split is not None:
        raise InputError("Give either a TEST collection or --split.")
    if arguments.test_share is not None and arguments.split in (None, "column"):
        raise InputError("--test-share goes with --split size or --split random.")
    permutations = _permutations(arguments)
    smallest = 1 / (1 + permutations)
    if arguments.alpha is not None and _ALPHA.check(arguments.alpha) < smallest:
        raise InputError(
            f"With {permutations:,} permutations p is at least {smallest:.3g}, so "
            f"--alpha {arguments.alpha:g} would never be reached. Raise one of them."
        )
    (metric,) = _inputs.chosen_metrics(arguments, ["mean-didm"])
    first = _inputs.read_collection(arguments.train, arguments)
    if arguments.test is None:
        return first, None, metric
    return first, _inputs.read_collection(arguments.test, arguments, like=first), metric


def has_test_set(arguments: argparse.Namespace, first: Collection) -> bool:
    return bool(arguments.test or arguments.split or has_test_part(first))


def _sample(graphs: int) -> int | None:
    try:
        require_memory(12.0 * graphs**2, "", "")
    except InputError:
        return SAMPLE
    if graphs > SAMPLE:
        tell(f"Testing all {graphs:,} graphs; --sample {SAMPLE} is quicker.")
    return None


def tested(
    arguments: argparse.Namespace, first: Collection, test: Collection | None, metric: Metric
) -> analysis.Shift:
    """The test that the flags describe. Its notes go to standard error."""
    if not has_test_set(arguments, first) and "split" not in first.attributes:
        raise InputError("Give either a TEST collection or --split.")
    size = len(first) + len(test or ())
    with reporting("Shift") as progress:
        found = analysis.shift(
            first,
            test,
            metric,
            split=arguments.split,
            test_share=0.2 if arguments.test_share is None else arguments.test_share,
            permutations=_permutations(arguments, size),
            seed=arguments.seed,
            sample=_sample(size) if arguments.sample is None else arguments.sample,
            predictions=arguments.predictions,
            progress=progress,
        )
    tell(*found.notes)
    return found


def status(arguments: argparse.Namespace, found: analysis.Shift | None) -> int:
    if found is None or arguments.alpha is None or found.p_value > arguments.alpha:
        return 0
    tell(f"Shift: p = {number(found.p_value)} ≤ {arguments.alpha:g}.")
    return 1


def _print(found: analysis.Shift) -> None:
    def some(graphs: Ints) -> str:
        text = count(len(graphs), "test graph")
        if not len(graphs):
            return text
        more = ", …" if len(graphs) > 8 else ""
        return f"{text} ({', '.join(found.test_names[graphs[:8]])}{more})"

    low, middle, high = map(number, np.quantile(found.random, [0.025, 0.5, 0.975]))
    lines = [
        ("training set", f"{found.train_set} ({count(len(found.train), 'graph')})"),
        ("test set", f"{found.test_set} ({count(len(found.test), 'graph')})"),
        ("wasserstein", f"{number(found.distance)} under {found.metric.name}"),
        ("random splits", f"{middle} (95% of {len(found.random):,} from {low} to {high})"),
        ("p-value", number(found.p_value)),
        ("verdict", f"{found.verdict} at the 5% level"),
    ]
    for kind in found.relatives.titles():
        key, meaning = _KINDS[kind]
        lines.append((key, f"{some(found.of_kind(kind))} {meaning}"))
    if np.isfinite(found.outlier_gap):
        beyond = f"further than {number(found.outlier_gap)} from every training graph"
        lines.append(("outliers", f"{some(found.outliers)} {beyond}"))
    if found.predictor:
        lines.append(("predictions of", found.predictor))
    for band in found.error.bands if found.error else ():
        mean, start, end = (number(band[key]) for key in ("mean", "from", "to"))
        lines.append(("error", f"{mean} on {count(band['graphs'], 'graph')} at {start} to {end}"))
    for key, text in lines:
        print(f"{key:<16}{printable(text)}")


def run_shift(arguments: argparse.Namespace) -> int:
    found = tested(arguments, *inputs(arguments))
    if arguments.json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        _print(found)
    return status(arguments, found)
