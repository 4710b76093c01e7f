"""`mdidm report`: the summary of a data set, and its shift test, as the Map page writes them."""

import argparse

from mdidm import analysis
from mdidm._cli import _shift
from mdidm._cli._inputs import input_paths
from mdidm._cli._outputs import Outputs, add_output_flag, printable, reporting

_FORMATS = (".html", ".json")


def configure_report(parser: argparse.ArgumentParser) -> None:
    _shift.add_flags(parser, _shift.FEWER_PERMUTATIONS, _shift.SAMPLE)
    add_output_flag(parser, _FORMATS)
    parser.add_argument("--json", action="store_true", help="print the JSON, not the summary")


def run_report(arguments: argparse.Namespace) -> int:
    inputs = input_paths(arguments.train, arguments.test, arguments.predictions)
    outputs = Outputs(arguments.output, _FORMATS, inputs)
    first, test, metric = _shift.inputs(arguments)
    shift = None
    if _shift.has_test_set(arguments, first) or arguments.alpha or arguments.predictions:
        shift = _shift.tested(arguments, first, test, metric)
    with reporting("Neighbours") as progress:
        neighbours = analysis.neighbours(first, metric, progress=progress)
    with reporting("Copies and conflicts") as progress:
        report = analysis.dataset_report(neighbours, shift, progress=progress)
    outputs.write({".html": report.to_html, ".json": report.to_json})
    print(report.to_json() if arguments.json else printable(report.summary))
    return _shift.status(arguments, shift)
