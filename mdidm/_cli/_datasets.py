"""`mdidm shift` and `mdidm report`: the Map page's shift test, and its report on a data set."""

from argparse import ArgumentParser, Namespace

from mdidm import analysis
from mdidm._cli import _inputs
from mdidm._cli._outputs import Outputs, add_output_flag, printable, reporting, tell
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, has_test_part
from mdidm._limits import require_memory
from mdidm._params import Param
from mdidm._text import number

_ALPHA = Param("alpha", "Level", 0.05, 0, 1)
_PERMUTATIONS = Param("permutations", "Random splits", 999, 1, 10**6)
_SAMPLE = 5000
_FORMATS = (".html", ".json")
_NO_TEST_SET = "Give either a TEST collection or --split."


def _add_flags(parser: ArgumentParser, permutations: str, sample: str) -> None:
    """Add the flags of both commands. The last two arguments describe those flags' defaults."""
    add = parser.add_argument
    add("train", metavar="TRAIN", help=_inputs.INPUT_HELP)
    add("test", metavar="TEST", nargs="?", help="likewise; or leave it out to split TRAIN")
    how = "by TRAIN's own split column or folders (the default), its largest graphs, or chance"
    add("--split", choices=["column", "size", "random"], help=how)
    add("--test-share", type=float, metavar="SHARE", help="for --split (default: 0.2)")
    add("--permutations", type=int, metavar="N", help=f"random splits (default: {permutations})")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--sample", type=int, metavar="N", help=f"graphs in the test (default: {sample})")
    add("--alpha", type=float, metavar="LEVEL", help="exit with status 1 if p is at most this")
    labels = "a model's label for each graph of TEST (with --split, of TRAIN), one on each line"
    add("--predictions", metavar="FILE", help=labels)
    add("--json", action="store_true", help="print JSON, with every graph")
    _inputs.add_metric_flags(parser, "mean-didm", several=False)
    _inputs.add_reader_flags(parser)


def configure_shift(parser: ArgumentParser) -> None:
    _add_flags(parser, "999, or 199 beyond 1,000 graphs without --alpha", "all, if they fit")


def configure_report(parser: ArgumentParser) -> None:
    _add_flags(parser, "199", str(_SAMPLE))
    parser.set_defaults(permutations=199, sample=_SAMPLE)
    add_output_flag(parser, _FORMATS)


def _read(arguments: Namespace) -> tuple[Collection, Collection | None, Metric]:
    """Check the flags, and read the training graphs and any test collection."""
    if arguments.test is not None and arguments.split is not None:
        raise InputError(_NO_TEST_SET)
    if arguments.test_share is not None and arguments.split in (None, "column"):
        raise InputError("--test-share goes with --split size or --split random.")
    splits = 999 if arguments.permutations is None else _PERMUTATIONS.check(arguments.permutations)
    if arguments.alpha is not None and _ALPHA.check(arguments.alpha) < 1 / (1 + splits):
        raise InputError(
            f"With {splits:,} permutations p is at least {1 / (1 + splits):.3g}, so "
            f"--alpha {arguments.alpha:g} would never be reached. Raise one of them."
        )
    (metric,) = _inputs.chosen_metrics(arguments, ["mean-didm"])
    train = _inputs.read_collection(arguments.train, arguments)
    if arguments.test is None:
        return train, None, metric
    return train, _inputs.read_collection(arguments.test, arguments, like=train), metric


def _default_sample(graphs: int) -> int | None:
    try:
        require_memory(12.0 * graphs**2, "", "")
    except InputError:
        return _SAMPLE
    if graphs > _SAMPLE:
        tell(f"Testing all {graphs:,} graphs; --sample {_SAMPLE} is quicker.")
    return None


def _shift(
    arguments: Namespace, train: Collection, test: Collection | None, metric: Metric
) -> analysis.Shift:
    if not (arguments.test or arguments.split or "split" in train.attributes):
        raise InputError(_NO_TEST_SET)
    size = len(train) + len(test or ())
    permutations = 199 if size > 1000 and arguments.alpha is None else 999
    with reporting("Shift") as progress:
        return analysis.shift(
            train,
            test,
            metric,
            split=arguments.split,
            test_share=0.2 if arguments.test_share is None else arguments.test_share,
            permutations=arguments.permutations or permutations,
            seed=arguments.seed,
            sample=_default_sample(size) if arguments.sample is None else arguments.sample,
            predictions=arguments.predictions,
            progress=progress,
        )


def _status(arguments: Namespace, found: analysis.Shift | None) -> int:
    if found is None or arguments.alpha is None or found.p_value > arguments.alpha:
        return 0
    tell(f"Shift: p = {number(found.p_value)} ≤ {arguments.alpha:g}.")
    return 1


def run_shift(arguments: Namespace) -> int:
    found = _shift(arguments, *_read(arguments))
    text = found.to_json() if arguments.json else found.to_text()
    print(*map(printable, text.split("\n")), sep="\n")
    tell(*found.notes)
    return _status(arguments, found)


def run_report(arguments: Namespace) -> int:
    paths = _inputs.input_paths(arguments.train, arguments.test, arguments.predictions)
    outputs = Outputs(arguments.output, _FORMATS, paths)
    train, test, metric = _read(arguments)
    asks = arguments.test or arguments.split or arguments.alpha or arguments.predictions
    shift = _shift(arguments, train, test, metric) if asks or has_test_part(train) else None
    with reporting("Neighbours") as progress:
        neighbours = analysis.neighbours(train, metric, progress=progress)
    with reporting("Copies and conflicts") as progress:
        report = analysis.dataset_report(neighbours, shift, progress=progress)
    outputs.write({".html": report.to_html, ".json": report.to_json})
    print(report.to_json() if arguments.json else printable(report.summary))
    tell(*report.notes)
    return _status(arguments, shift)
